"""One apply that does every write of every kind, over a project in which jobs have left their data."""

import json
import re

from tests.sandbox.storage_api import values
from tests.support import busy_project as busy
from tests.support.storage import bucket, column, dropped, storage_of

RAW, SCRATCH, REPORTING = "in.c-raw", "in.c-scratch", "out.c-reporting"
ORDERS, CUSTOMERS, ARCHIVE, EVENTS = (
    f"{RAW}.{name}" for name in ("orders", "customers", "archive", "events")
)
TEMPORARY, REVENUE = f"{SCRATCH}.temporary", f"{REPORTING}.revenue"
PARTNER = 2
PASSWORDS = ("canary-first-3e7a", "canary-second-81d4")

# `coupon` is a job's column, and `events` a job's table.
ROWS = {
    ORDERS: [
        {"id": "1", "status": "paid", "total": "9.50", "legacy": "a", "coupon": "XMAS"},
        {"id": "2", "status": "sent", "total": "4.00", "legacy": "b", "coupon": ""},
    ],
    CUSTOMERS: [{"id": "1", "region": "eu"}, {"id": "2", "region": "us"}],
    ARCHIVE: [{"id": "7"}],
    EVENTS: [{"id": "8"}],
    TEMPORARY: [{"id": "9"}],
}


def link(source):
    return bucket(link={"project": PARTNER, "bucket": f"out.c-{source}"})


def table(*columns, bucket="${ref.bucket.raw.id}", **fields):
    return {"kind": "table", "bucket": bucket, "columns": columns, **fields}


def alias(source, columns=None, status=None):
    fields = {"columns": columns, "filter": status and {"column": "status", "values": [status]}}
    fields = {"source": f"${{ref.table.{source}.id}}"} | {name: one for name, one in fields.items() if one}
    return {"kind": "table", "bucket": "${ref.bucket.raw.id}", "alias": fields}


def vault(**variables):
    return {"kind": "vault", "variables": {"password": "${secret.PASSWORD}", **variables}}


_IN_SCRATCH = table("id", bucket="${ref.bucket.scratch.id}")

BEFORE = {
    "raw.yaml": bucket(name="Raw", description="As it came", metadata={"team": "data", "stale": "yes"}),
    "scratch.yaml": bucket(),
    "public.yaml": bucket("out", name="Everyone", share="organization"),
    "partner.yaml": link("prices"),
    "unwanted.yaml": link("stock"),
    "orders.yaml": table(
        column("id", "INTEGER"),
        column("status", "VARCHAR(10)"),
        column("total", "NUMBER(10,2)", nullable=False),
        column("legacy", "VARCHAR(10)"),
        primary_key=["id"],
        metadata={"team": "data", "stale": "yes"},
    ),
    "customers.yaml": table("id", "region", primary_key=["id"]),
    "archive.yaml": table("id"),
    "temporary.yaml": _IN_SCRATCH,
    "paid.yaml": alias("orders", ["id", "total"], "paid"),
    "short.yaml": alias("orders", ["id"]),
    "latest.yaml": alias("archive") | {"metadata": {"team": "data"}},
    "unused.yaml": alias("temporary"),
    "settings.yaml": vault(region="eu", obsolete="yes"),
    "db.yaml": busy.config("Database", configuration={"parameters": {"host": "old"}}),
}
AFTER = {
    "raw.yaml": bucket(name="Sources", metadata={"team": "platform"}, share="organization"),
    "scratch.yaml": bucket(drop=True),
    "public.yaml": bucket("out"),
    "reporting.yaml": bucket("out", name="Reports", description="For finance", share={"projects": [PARTNER]}),
    "partner.yaml": link("rates"),
    "weather.yaml": link("weather"),
    "orders.yaml": table(
        column("id", "INTEGER"),
        column("status", "VARCHAR(40)", description="Where it is"),
        column("total", "NUMBER(14,2)"),
        column("paid_at", "DATE", description="Empty until then"),
        dropped("legacy"),
        primary_key=["id"],
        description="One row for each order",
        metadata={"team": "sales"},
    ),
    "customers.yaml": table("id", "region", "email", primary_key=["id", "region"]),
    "temporary.yaml": _IN_SCRATCH | {"drop": True},
    "revenue.yaml": table(
        column("day", "DATE"),
        column("total", "NUMBER(12,2)", description="Paid orders only"),
        bucket="${ref.bucket.reporting.id}",
        primary_key=["day"],
        description="One row for each day",
        metadata={"team": "finance"},
    ),
    "notes.yaml": table("id", "text", bucket="out.c-undeclared"),
    "paid.yaml": alias("orders", ["id", "status"], "sent"),
    "short.yaml": alias("orders", ["id"], "paid"),
    "latest.yaml": alias("customers") | {"metadata": {"team": "sales"}},
    "days.yaml": alias("revenue", ["day"]) | {"metadata": {"team": "finance"}},
    "settings.yaml": vault(region="us", currency="EUR"),
    "db.yaml": busy.config("Database", configuration={"parameters": {"into": "${ref.table.orders.id}"}}),
    "nightly.yaml": busy.flow([{"run": "config.db"}]) | {"triggers": [{"tables": [REVENUE]}]},
}


def prepare(world):
    """Leaves `BEFORE` live with what jobs have added to it, and `AFTER` in the files."""
    storage = storage_of(world)
    partner = storage.project(PARTNER)
    for name in ("prices", "stock", "rates", "weather"):
        partner.with_bucket(f"out.c-{name}")("POST", f"buckets/out.c-{name}/share-organization-project")
    _apply_next(world, BEFORE, 1)
    world.apply()
    storage.table("id", id=EVENTS)
    for table_id, rows in ROWS.items():
        world.sandbox.load_rows(table_id, rows)
    for path in (f"buckets/{RAW}", f"tables/{ORDERS}"):
        storage.tag(path, "by-hand")
        storage.tag(path, "by-job", provider=busy.DB)
    world.ui.call("POST", "/variables", {"key": "theirs", "value": "kept"})
    _apply_next(world, AFTER, 2)


def _apply_next(world, files, version):
    world.environ["KBC_SECRET_PASSWORD"] = PASSWORDS[version - 1]
    world.settings("max_deletes = 20", f"secret_versions = {{ PASSWORD = {version} }}")
    busy.set_files(world, files)


def rows(world):
    """The rows of each table that holds its own."""
    tables = storage_of(world)("GET", "tables")
    return {one["id"]: world.sandbox.rows(one["id"]) for one in tables if not one["isAlias"]}


def contents(world):
    """Everything that matters of the project, without the times and ids in which two runs differ."""
    storage = storage_of(world)

    def essence(path, *fields):
        one = storage("GET", path)
        source = one.get("sourceBucket") or one.get("sourceTable") or {}
        return {field: one.get(field) for field in fields} | {
            "source": source.get("id"),
            "metadata": values(one["metadata"], "user") | values(one["metadata"], busy.DB),
            "has_record": bool(values(one["metadata"], "kbc-iac")),
        }

    of_bucket = ("displayName", "sharing", "sharingParameters")
    of_table = ("columns", "primaryKey", "definition", "aliasFilter", "isDescriptionSystemManaged")
    variables = {one["key"]: one["value"] for one in world.ui.call("GET", "/variables")}
    opened = re.sub(
        r'KBC::[^"]+', lambda m: f"sealed {world.sandbox.decrypt(m[0])[0]}", json.dumps(variables)
    )
    return busy.contents(world) | {
        "buckets": {id: essence(f"buckets/{id}", *of_bucket) for id in storage.ids("buckets")},
        "tables": {id: essence(f"tables/{id}", *of_table) for id in storage.ids("tables")},
        "rows": rows(world),
        "vault": json.loads(opened),
    }


def runs_in_journal(world):
    store = world.ui.get(f"keboola.variables/kbc-iac-{world.ui.branch_id('Main')}")
    texts = {row["id"]: row["configuration"]["values"][0]["value"] for row in store["rows"]}
    return [json.loads(texts[id]) for id in sorted(texts) if id.startswith("run-")]


def snapshots_in_journal(world):
    """The ids of the snapshots that the journal names, for each table, oldest first."""
    found = {}
    for run in runs_in_journal(world):
        for entry in run["entries"]:
            if entry.get("snapshot"):
                found.setdefault(entry["id"], []).append(entry["snapshot"])
    return found


def rows_in_snapshot(world, snapshot):
    """Restores it as a new table, as a user would."""
    body = {"snapshotId": snapshot, "name": f"restored_{snapshot}"}
    return world.sandbox.rows(storage_of(world)("POST", f"buckets/{RAW}/tables-async", body)["id"])
