"""A small module and its instances, as files for a `World`."""

import kbc_iac

MANIFEST = """
    format = 1

    [inputs]
    host = { type = "string", description = "The replica" }
    port = { type = "number", default = 3306 }
    tables = { type = "list", default = ["orders"] }
    password = { type = "secret", default = "" }

    [outputs]
    bucket = "${ref.config.db.default_bucket}"
    tables = "${var.tables}"
"""
DATABASE = """
    kind: config
    component: keboola.ex-db-mysql
    name: MySQL (${module.key})
    configuration:
      parameters:
        db: {host: "${var.host}", port: "${var.port}", "#password": "${var.password}", user: reader}
    rows:
      - for_each: ${var.tables}
        configuration:
          parameters:
            table: ${each.key}
            outputTable: ${ref.config.db.default_bucket}.${each.key}
"""
LOAD = """
    kind: flow
    name: Load ${module.key}
    phases:
      - key: main
        tasks:
          - {key: db, run: config.db}
    schedules:
      - {key: night, cron: "0 3 * * *", timezone: UTC}
"""
MYSQL = {
    "modules/mysql/kbc-iac.module.toml": MANIFEST,
    "modules/mysql/db.yaml": DATABASE,
    "modules/mysql/load.yaml": LOAD,
}


def instance(source="modules/mysql", inputs=None, **fields):
    return {
        "kind": "module",
        "source": source,
        "inputs": {"host": "db"} if inputs is None else inputs,
        **fields,
    }


def module(folder, files, inputs="", outputs=""):
    manifest = f"format = 1\n[inputs]\n{inputs}\n[outputs]\n{outputs}\n"
    return {f"{folder}/{name}": text for name, text in {"kbc-iac.module.toml": manifest, **files}.items()}


def created(world, environment="prod"):
    """What the files compile to, by address."""
    resources = kbc_iac.load(world.directory, environment, environ=world.environ).desired.resources
    return {resource.address: resource.content.document() for resource in resources.values()}


def mistakes(world):
    """Each finding of `validate` as `CODE FILE:LINE`, and the instance if it names one."""
    found = world.run("validate", "--format", "json").json["diagnostics"]
    assert all(finding["hint"] for finding in found)
    instances = (f" {finding['instance']['address']}" if "instance" in finding else "" for finding in found)
    return [f"{finding['code']} {finding['file']}:{finding['line']}{next(instances)}" for finding in found]
