"""Modules: how long 100 instances of a module of ten resources take to load, next to the same as plain files."""

import re
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

import click

from benchmarks.measuring import measure, median
from benchmarks.projects import EXTRACTOR, WRITER
from benchmarks.stack import open_stack
from benchmarks.tools import PROGRAM

INSTANCES = 100
CONFIGS_PER_INSTANCE = 11  # a flow's schedule is a configuration too
_SOURCES = ("shop", "crm", "billing")
_SETTINGS = 'format = 1\nowner = "benchmark"\n[environments.local]\nsandbox = true\n'
_MANIFEST = """format = 1
description = "Loads three databases, and reports on them every night"

[inputs]
host = { type = "string", description = "The replica" }
port = { type = "number", default = 3306 }
tables = { type = "list" }
days = { type = "number" }
cron = { type = "string" }
incremental = { type = "boolean", default = true }
password = { type = "secret" }

[outputs]
bucket = "${ref.config.shop.default_bucket}"
"""
_INSTANCE = """kind: module
source: ../modules/pipeline
inputs:
  host: {host}
  tables: [{tables}]
  days: {days}
  cron: "{cron}"
  password: {password}
"""
_DATABASE = """kind: config
component: {component}
name: {key} of ${{module.key}}
configuration:
  parameters:
    db:
      host: ${{var.host}}
      port: ${{var.port}}
      database: {key}
      user: keboola
      "#password": ${{var.password}}
rows:
"""
_TABLE_ROW = """    configuration:
      parameters:
        table: {{schema: shop, tableName: "{table}"}}
        columns: [id, created_at, total]
        outputTable: ${{ref.config.{key}.default_bucket}}.{table}
        primaryKey: [id]
        incremental: ${{var.incremental}}
"""
_REPORT_ROW = """  - key: report
    configuration:
      parameters: {{tableId: report}}
      storage: {{input: {{tables: [{{source: "{source}", destination: report.csv}}]}}}}
"""
_TRANSFORMATION = """kind: config
component: keboola.snowflake-transformation
name: {key} of ${{module.key}}
configuration:
  parameters:
    blocks:
      - name: Build
        codes:
          - name: Main
            script:
              - CREATE TABLE "result" AS SELECT "id", "total" FROM "source" WHERE "total" > ${{var.days}};
  storage:
    input: {{tables: [{{source: "{source}", destination: source}}]}}
    output: {{tables: [{{source: result, destination: "out.c-${{module.key}}.{key}"}}]}}
"""


def measure_modules(runs):
    click.echo("\n| Job | kbc-iac | Memory | CPU time |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as name, open_stack(Path(name), "127.0.0.1", 0) as stack:
        trees = [_write(Path(name, "plain"), plain_files()), _write(Path(name, "modular"), module_files())]
        # Only what `kbc_iac.load` does: the checks and the plan that follow know nothing of modules.
        script = "import sys, kbc_iac; print(len(kbc_iac.load(sys.argv[1]).desired.resources), 'resources')"
        loaded = f"{INSTANCES * CONFIGS_PER_INSTANCE} resources"
        jobs = {
            "load": lambda tree: measure(stack, [sys.executable, "-c", script, tree], {}, loaded),
            "validate": lambda tree: measure(stack, [PROGRAM, "validate", tree], {}),
        }
        for job, run in jobs.items():
            plain, modular = map(median, zip(*([*map(run, trees)] for _ in range(runs)), strict=True))
            _row(f"{job} {INSTANCES * 10:,} plain files", plain)
            _row(f"{job} {INSTANCES} instances: {modular.seconds / plain.seconds:.2f} times as long", modular)


def module_files(instances=INSTANCES):
    looped = "  - for_each: ${var.tables}\n"
    resources = _resources(lambda key: looped + _TABLE_ROW.format(key=key, table="${each.key}"))
    files = {f"modules/pipeline/{key}.yaml": text for key, text in resources.items()}
    files["modules/pipeline/kbc-iac.module.toml"] = _MANIFEST
    return files | {f"pipelines/p{n}.yaml": _INSTANCE.format(**_inputs(n)) for n in range(instances)}


def plain_files():
    """What the instances make, written out as a user without modules would."""
    return dict(file for number in range(INSTANCES) for file in _written_out(number))


def _written_out(number):
    values, instance = _inputs(number) | {"port": 3306, "incremental": "true"}, f"p{number}"

    def rows(key):
        tables = values["tables"].split(", ")
        return "".join(f"  - key: {table}\n{_TABLE_ROW.format(key=key, table=table)}" for table in tables)

    for key, template in _resources(rows).items():
        text = re.sub(r"\$\{var\.(\w+)\}", lambda match: str(values[match[1]]), template)
        text = re.sub(r"\bconfig\.", f"config.{instance}-", text).replace("${module.key}", instance)
        yield f"pipelines/{instance}/{instance}-{key}.yaml", text


def _inputs(number):
    """No two instances are alike, so that nothing is gained by remembering one."""
    return {
        "host": f"db{number}.example.com",
        "tables": ", ".join(f"table_{index}" for index in range(3 + number % 5)),
        "days": number + 1,
        "cron": f"{number % 60} 5 * * *",
        "password": f"${{secret.PASSWORD_{number}}}",
    }


def _resources(rows_of):
    """Three extractors, four transformations, two writers and a flow, each of which refers to the one before."""
    texts = {key: _DATABASE.format(component=EXTRACTOR, key=key) + rows_of(key) for key in _SOURCES}
    source, steps = "${ref.config.shop.default_bucket}.table_0", ("clean", "joined", "marts", "summary")
    for key in steps:
        texts[key] = _TRANSFORMATION.format(key=key, source=source)
        source = f"out.c-${{module.key}}.{key}"
    for key in ("reports", "archive"):
        texts[key] = _DATABASE.format(component=WRITER, key=key) + _REPORT_ROW.format(source=source)
    flow = "kind: flow\nname: Nightly ${module.key}\nphases:\n"
    phases = (_SOURCES, *zip(steps), ("reports", "archive"))
    for keys, following in zip_longest(phases, phases[1:]):
        onward = f"    next: [{{goto: {following[0]}}}]\n" if following else ""
        flow += f"  - key: {keys[0]}\n{onward}    tasks:\n"
        flow += "".join(f"      - {{key: run-{key}, run: config.{key}}}\n" for key in keys)
    return texts | {"nightly": flow + 'schedules:\n  - {key: night, cron: "${var.cron}"}\n'}


def _write(tree, files):
    for name, text in (files | {"kbc-iac.toml": _SETTINGS}).items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text, encoding="utf-8")
    return tree


def _row(title, cost):
    click.echo("| " + " | ".join([title, *cost.cells()[:2], f"{cost.cpu_seconds:.2f} s"]) + " |")
