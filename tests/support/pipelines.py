"""Files for jobs that read and write tables, and a view of what a command says about them."""

from itertools import pairwise

from tests.support.files import config

SNOWFLAKE = "keboola.snowflake-transformation"
BIGQUERY = "keboola.google-bigquery-transformation"
PYTHON = "keboola.python-transformation-v2"
WRITER = "keboola.wr-db-pgsql"
SHEETS = "keboola.wr-google-sheets"
RAW, DAILY, COPY = "in.c-raw.orders", "out.c-shop.daily", "out.c-shop.copy"
DATA_CODES = {
    "invalid-mapping",
    "unmapped-table",
    "missing-output",
    "unknown-column",
    "read-before-write",
    "table-mismatch",
    "dropped-column",
    "orphaned-table",
}
DAILY_SQL = """
    CREATE TABLE "daily" AS
    SELECT
      "day",
      COUNT(*) AS "orders",
      SUM("total") AS "revenue"
    FROM "orders"
    GROUP BY 1;
"""


def mapped(reads=(), writes=()):
    """A table is its id, or `(id, more keys)`. In the workspace it has the last part of its id as its name."""

    def mappings(tables, id_key, name_key):
        pairs = (table if isinstance(table, tuple) else (table, {}) for table in tables)
        return {"tables": [{id_key: id_, name_key: id_.rpartition(".")[2], **more} for id_, more in pairs]}

    return {
        "input": mappings(reads, "source", "destination"),
        "output": mappings(writes, "destination", "source"),
    }


def transformation(key, code, reads=(), writes=(), component=SNOWFLAKE, **fields):
    """Two files: KEY.yaml, and its code."""
    file = f"{key}.{'py' if component == PYTHON else 'sql'}"
    blocks = [{"name": "Build", "codes": [{"name": "Main", "file": file}]}]
    body = {"configuration": {"storage": mapped(reads, writes)}, "blocks": blocks}
    return {f"{key}.yaml": config(key.title(), component=component) | body | fields, file: code}


def daily(code=DAILY_SQL, reads=(RAW,), writes=(DAILY,), **fields):
    return transformation("daily", code, reads, writes, **fields)


def export(*columns, table=DAILY, **mapping):
    """The body of a database writer's row."""
    items = [
        {"name": name, "dbName": name, "type": "text"} if isinstance(name, str) else name for name in columns
    ]
    return {"parameters": {"tableId": table, "items": items}, "storage": mapped([(table, mapping)])}


def writer(*columns, key="report", table=DAILY, mapping=None, **fields):
    row = {"key": "main", "configuration": export(*columns, table=table, **mapping or {})}
    return {f"{key}.yaml": config(key.title(), [row], WRITER, **fields)}


def sheet(table=DAILY):
    return {"parameters": {"tables": [{"tableId": table}]}, "storage": mapped([table])}


def extractor(*columns, **fields):
    parameters = {"table": {"tableName": "orders"}, "outputTable": RAW, "columns": list(columns)}
    return {
        "db.yaml": config("DB", [{"key": "orders", "configuration": {"parameters": parameters}}], **fields)
    }


def in_phases(*addresses, legacy=False, **fields):
    """A flow with one task in each phase. A task may be given whole."""
    tasks = [{"key": one.partition(".")[2], "run": one} if isinstance(one, str) else one for one in addresses]
    phases = [{"key": f"p{number}", "tasks": [task]} for number, task in enumerate(tasks)]
    for earlier, later in pairwise(phases):
        if legacy:
            later["depends_on"] = [earlier["key"]]
        else:
            earlier["next"] = [{"goto": later["key"]}]
    return {
        "kind": "flow",
        "name": "Flow",
        "phases": phases,
        **({"legacy": True} if legacy else {}),
        **fields,
    }


def alarms(world, command="validate", *arguments):
    """The findings about data, each as `CODE FILE`."""
    return [f"{found['code']} {found['file']}" for found in findings(world, command, *arguments)]


def findings(world, command="validate", *arguments):
    report = world.run(command, "--format", "json", *arguments).json
    assert [found for found in report["diagnostics"] if found["severity"] == "error"] == []
    return [found for found in report["diagnostics"] if found["code"] in DATA_CODES]


def line_of(world, found):
    return world.read(found["file"]).splitlines()[found["line"] - 1].strip()


def impact(world, *arguments):
    """The plan's impact as `{"dropped TABLE.COLUMN": ["breaks ADDRESS", "reaches COMPONENT/ID"]}`."""

    def reader(entry):
        name = entry["address"] or f"{entry['component']}/{entry['id']}"
        return f"{'breaks' if entry['breaks'] else 'reaches'} {name}"

    return {
        f"{entry['change']} {'.'.join(filter(None, [entry['table'], entry['column']]))}": [
            *map(reader, entry["readers"])
        ]
        for entry in world.plan(*arguments)["impact"]
    }
