"""Generated projects: pipelines of ten configurations, as a snapshot for the sandbox, and files of tables."""

import random
from collections import defaultdict
from itertools import pairwise

from kbc_iac.sandbox.fake_ciphers import encrypt

EXTRACTOR = "keboola.ex-db-mysql"
WRITER = "keboola.wr-db-pgsql"
SQL = "keboola.snowflake-transformation"
PYTHON = "keboola.python-transformation-v2"
_COLUMNS = ["id", "customer_id", "created_at", "status", "total", "currency"]
_TYPES = ["INTEGER", "INTEGER", "TIMESTAMP", "VARCHAR(20)", '"NUMBER(12,2)"', "VARCHAR(3)"]
_TABLES_PER_BUCKET = 100


def storage_files(tables):
    """Typed tables with a key and a description, and their buckets. No two files are alike."""
    files = {}
    for number in range(tables):
        files |= _table_files(f"area_{number // _TABLES_PER_BUCKET}", f"table_{number}")
    return files


def pipeline_tables(pipelines):
    """The files of each pipeline's bucket, and of the table that its writer reads."""
    return {
        name: text
        for number in range(pipelines)
        for name, text in _table_files(f"pipeline-{number}", "marts").items()
    }


def _table_files(bucket, table):
    columns = "".join(f"  - {{name: {a}, type: {b}}}\n" for a, b in zip(_COLUMNS, _TYPES, strict=True))
    return {
        f"storage/{bucket}.yaml": f"kind: bucket\nstage: out\ndescription: The tables of {bucket}\n",
        f"storage/{bucket}-{table}.yaml": (
            f"kind: table\nbucket: ${{ref.bucket.{bucket}.id}}\nname: {table}\n"
            f"description: The {table} of {bucket}\nprimary_key: [id]\ncolumns:\n{columns}"
        ),
    }


def snapshot(pipelines):
    rng = random.Random(pipelines)
    components = defaultdict(list)
    for number in range(pipelines):
        for component, config in _pipeline(number, rng):
            components[component].append(config)
    return [{"id": name, "name": name, "configurations": configs} for name, configs in components.items()]


def _pipeline(number, rng):
    ids = [str(100_000_000 + number * 10 + offset) for offset in range(10)]
    sources, (variables, clean, marts, model, writer, flow, schedule) = ids[:3], ids[3:]
    name, out = f"Pipeline {number}", f"out.c-pipeline-{number}"
    for index, source in enumerate(sources):
        yield EXTRACTOR, _extractor(source, f"{name} source {index}", rng.randint(3, 7))
    declared = {"variables": [{"name": "days", "type": "string"}]}
    values = _config("1", "Default", {"values": [{"name": "days", "value": "7"}]})
    yield "keboola.variables", _config(variables, f"{name} variables", declared, [values])
    inputs = [f"{_bucket(source)}.table_0" for source in sources]
    links = {"variables_id": variables, "variables_values_id": "1"}
    yield (
        SQL,
        _config(
            clean, f"{name} clean", _transformation(inputs, f"{out}.clean", _sql(clean, "{{ days }}")) | links
        ),
    )
    yield (
        SQL,
        _config(marts, f"{name} marts", _transformation([f"{out}.clean"], f"{out}.marts", _sql(marts, "30"))),
    )
    script = [
        "\n".join(f'frame["{column}"] = frame["{column}"].fillna(0).astype(str)' for column in _COLUMNS * 4)
    ]
    yield PYTHON, _config(model, f"{name} model", _transformation([f"{out}.marts"], f"{out}.model", script))
    yield WRITER, _writer(writer, f"{name} reports", [f"{out}.marts", f"{out}.model"])
    stages = [
        [(EXTRACTOR, one) for one in sources],
        [(SQL, clean)],
        [(SQL, marts)],
        [(PYTHON, model)],
        [(WRITER, writer)],
    ]
    yield "keboola.flow", _config(flow, name, _flow(stages))
    timing = {"cronTab": f"{number % 60} 5 * * *", "timezone": "UTC", "state": "enabled"}
    target = {"componentId": "keboola.flow", "configurationId": flow, "mode": "run"}
    yield "keboola.scheduler", _config(schedule, f"{name} schedule", {"schedule": timing, "target": target})


def _config(config_id, name, body, rows=None):
    return {"id": config_id, "name": name, "configuration": body} | ({"rows": rows} if rows else {})


def _bucket(extractor):
    return f"in.c-keboola-ex-db-mysql-{extractor}"


def _database(component):
    password = encrypt("benchmark", {"projectId": "1", "componentId": component})
    return {
        "parameters": {
            "db": {"host": "db.example.com", "port": 3306, "user": "keboola", "#password": password}
        }
    }


def _extractor(config_id, name, tables):
    def row(table):
        parameters = {
            "table": {"schema": "shop", "tableName": table},
            "columns": _COLUMNS,
            "outputTable": f"{_bucket(config_id)}.{table}",
            "primaryKey": ["id"],
            "incremental": True,
        }
        return _config(table.replace("_", "-"), table, {"parameters": parameters})

    return _config(config_id, name, _database(EXTRACTOR), [row(f"table_{index}") for index in range(tables)])


def _writer(config_id, name, tables):
    def row(index, table):
        items = [
            {"name": column, "dbName": column, "type": "varchar", "nullable": True} for column in _COLUMNS
        ]
        storage = {"input": {"tables": [{"source": table, "destination": f"{table}.csv"}]}}
        return _config(
            str(index), table, {"parameters": {"tableId": table, "items": items}, "storage": storage}
        )

    return _config(config_id, name, _database(WRITER), [row(*numbered) for numbered in enumerate(tables)])


def _sql(name, days):
    """No two scripts are alike, so that nothing is gained by remembering one."""
    columns = ",\n  ".join(f'"{column}"' for column in _COLUMNS)
    tables = ["in_0", *(f"t{name}_{step}" for step in range(1, 8)), "result"]
    return [
        f'CREATE TABLE "{made}" AS\nSELECT\n  {columns}\nFROM "{source}"\n'
        f'WHERE "created_at" > DATEADD(day, -{days}, CURRENT_DATE());'
        for source, made in pairwise(tables)
    ]


def _transformation(inputs, output, script):
    return {
        "parameters": {"blocks": [{"name": "Build", "codes": [{"name": "Main", "script": script}]}]},
        "storage": {
            "input": {
                "tables": [{"source": table, "destination": f"in_{n}"} for n, table in enumerate(inputs)]
            },
            "output": {"tables": [{"source": "result", "destination": output}]},
        },
    }


def _flow(stages):
    phases, tasks = [], []
    for index, jobs in enumerate(stages):
        phase = f"phase-{index}"
        status = [{"type": "phase", "phase": phase, "value": "status"}, {"type": "const", "value": "success"}]
        condition = {"type": "operator", "operator": "EQUALS", "operands": status}
        onward = [
            {"id": f"{phase}-ok", "condition": condition, "goto": f"phase-{index + 1}"},
            {"id": f"{phase}-end", "goto": None},
        ]
        phases.append(
            {"id": phase, "name": f"Phase {index}"} | ({"next": onward} if index < len(stages) - 1 else {})
        )
        for component, config_id in jobs:
            job = {"type": "job", "componentId": component, "configId": config_id, "mode": "run"}
            tasks.append({"id": f"task-{config_id}", "name": f"Run {config_id}", "phase": phase, "task": job})
    return {"phases": phases, "tasks": tasks}
