"""Projects for commands to run on. Each function gives a new `world` the state that it is named for."""

import json

from tests.support.files import EXTRACTOR, config, flow
from tests.support.journal import commit, edit_runs
from tests.support.server import refusal

SQL = "keboola.snowflake-transformation"
READS_A_MISSING_TABLE = {"storage": {"input": {"tables": [{"source": "in.c-no.such", "destination": "t"}]}}}


def flow_test(status):
    return {"flow": "flow.nightly", "cases": [{"name": "Runs", "expect": {"status": status}}]}


def empty(world):
    world.write({"kbc-iac.toml": None})


def new(world):
    world.write(
        {
            "orders.yaml": config("Orders", parameters={"limit": 1}),
            "nightly.yaml": flow("Nightly", "config.orders"),
            "nightly.test.yaml": flow_test("success"),
        }
    )


def applied(world):
    new(world)
    world.apply()


def drifted(world):
    applied(world)
    world.ui.set_parameters(f"{EXTRACTOR}/orders", limit=2)


def conflicting(world):
    drifted(world)
    world.edit("orders.yaml", '"limit": 1', '"limit": 3')


def invalid(world):
    new(world)
    world.write({"orders.yaml": config("${var.name}")})


def failing(world):
    """The flow's test fails, the job fails, and Keboola refuses the next update."""
    applied(world)
    world.write({"nightly.test.yaml": flow_test("error"), "orders.yaml": config("Renamed")})
    world.sandbox.set_job_result(EXTRACTOR, "orders", "error", "Connection refused")
    world.server.on(lambda call: call.is_change and call.method == "PUT", lambda _: refusal(400), 99)


def mistaken_test(world):
    new(world)
    case = {"name": "Runs", "expect": {"tasks": {"orders": {"rows": {"other": {"code": "a"}}}}}}
    world.write({"nightly.test.yaml": {"flow": "flow.nightly", "cases": [case]}})


def secret(world):
    world.write({"orders.yaml": config("Orders", parameters={"#password": "${secret.DB}"})})


def unreadable(world):
    """Keboola refuses the lists that a plan can do without."""
    attached = {
        "triggers": [{"tables": ["in.c-no.such"]}],
        "notifications": [{"event": "job-failed", "to": "team@example.com"}],
    }
    body = READS_A_MISSING_TABLE | {"parameters": {"key": "{{ vault.key }}"}}
    world.write({"orders.yaml": config("Orders", configuration=body, **attached)})
    lists = ("/tables", "/variables", "/triggers", "-subscriptions")
    world.server.on(lambda call: any(name in call.path for name in lists), lambda _: refusal(403), 99)


def fleet(world):
    """`prod` and the sandbox `local`, with nothing applied yet."""
    new(world)
    add_sandbox(world)
    snapshot = [{"id": EXTRACTOR, "configurations": [{"id": "1", "name": "Theirs", "configuration": {}}]}]
    world.write({".snapshot.json": json.dumps(snapshot)})


def add_sandbox(world):
    world.settings('default_environment = "prod"', "[environments.local]\nsandbox = true")


def library(statement):
    rows = [{"key": "utc", "configuration": {"code_content": [statement]}}]
    return config("Library", rows, "keboola.shared-code", configuration={"componentId": SQL})


def busy(world):
    """Its plan has every action, every kind of drift and of difference, findings, and what is not managed."""
    codes = [{"name": "Zone", "shared": "config.library.rows.utc"}]
    before = {f"{key}.yaml": config(key) for key in ("restored", "deleted", "recorded", "lost", "moved")} | {
        "updated.yaml": config("Updated", ["a", "b", "c"], parameters={"changed": [1], "removed": 1}),
        "blocked.yaml": config("Blocked", parameters={"limit": 1}),
        "library.yaml": library("SELECT 1;"),
        "report.yaml": config("Report", component=SQL, blocks=[{"name": "Build", "codes": codes}]),
    }
    world.settings(owner="another-team")
    world.write({"theirs.yaml": config("Theirs")})
    world.apply()
    world.settings()
    world.write(before | {"theirs.yaml": None})
    world.apply()
    world.write({"restored.yaml": None})
    world.apply()
    world.ui.set_parameters(f"{EXTRACTOR}/blocked", limit=2)
    world.ui.set_parameters(f"{EXTRACTOR}/deleted", limit=2)
    world.ui.delete(f"{EXTRACTOR}/lost")
    world.ui.create(f"{EXTRACTOR}/adopted", configuration={"parameters": {}})
    world.ui.create(f"{EXTRACTOR}/nobodys")
    world.ui.set_metadata(f"{EXTRACTOR}/moved", {"KBC.configuration.folderName": "Old"})  # makes no version
    after = {
        "created.yaml": config("Created", configuration=READS_A_MISSING_TABLE),
        "adopted.yaml": config("adopted", id="adopted"),
        "deleted.yaml": None,
        "recorded.yaml": config("recorded", protect=True),
        "updated.yaml": config("Updated", ["b", "a"], parameters={"changed": [2], "added": 1}),
        "blocked.yaml": config("Blocked", parameters={"limit": 3}),
        "library.yaml": library("SELECT 2;"),
    }
    world.write(before | after)
    world.server.on(lambda call: "/triggers" in call.path, lambda _: refusal(403), 99)  # a note with no file


def table(*columns, **fields):
    return {"kind": "table", "bucket": "out.c-shop", "columns": list(columns), **fields}


def stored(world):
    """A bucket, a table and a vault variable are applied."""
    world.write(
        {
            "shop.yaml": {"kind": "bucket", "stage": "out"},
            "orders.yaml": table("id"),
            "settings.yaml": {"kind": "vault", "variables": {"region": "eu"}},
        }
    )
    world.apply()


def released_table(world):
    stored(world)
    world.write({"orders.yaml": None})


def dropped_table(world):
    stored(world)
    world.write({"orders.yaml": table("id", drop=True)})


def retyped_table(world):
    stored(world)
    world.write({"orders.yaml": table({"name": "id", "type": "DATE"})})


def busy_storage(world):
    """Its plan has every kind, a release, a drop, a blocked change, and drift."""
    world.write({"released.yaml": table("id"), "dropped.yaml": table("id")})
    world.write({"tagged.yaml": table("id", metadata={"team": "finance"})})
    retyped_table(world)
    world.sandbox.load_rows("out.c-shop.dropped", [{"id": "1"}])
    tag = {"provider": "user", "metadata": [{"key": "team", "value": "sales"}]}
    world.ui.call("POST", "/v2/storage/tables/out.c-shop.tagged/metadata", tag)
    world.write(
        {
            "released.yaml": None,
            "dropped.yaml": table("id", drop=True),
            "shop.yaml": {"kind": "bucket", "stage": "out", "description": "Reports"},
            "settings.yaml": {"kind": "vault", "variables": {"region": "us"}},
        }
    )


def every_kind_of_run(world):
    """Its journal has a run of an early release, an apply of a commit, a destroy and a rollback."""
    stored(world)
    edit_runs(world.ui, by=None, rollout=None)
    commit(world)
    world.write({"customers.yaml": config("Customers")})
    world.apply()
    world.write({"customers.yaml": config("Renamed")})
    world.apply()
    for command in ("destroy", "rollback"):
        world.run(command, "--auto-approve").expect(0)
