"""What a page of the manual takes as given: a project that exists already, or a colleague's edit in the UI."""

import os
import re
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from kbc_iac.sandbox import Sandbox
from tests.support.ui import Ui
from tests.support.world import run_command

_SECRETS = {
    "KBC_SECRET_DB_PASSWORD": "demo",
    "KBC_SECRET_REPORTS_PASSWORD": "demo",
    "KBC_SECRET_S3_KEY": "demo",
}


def _run(*arguments):
    run_command(arguments, _SECRETS).expect(0)


def _replace(file, pattern, replacement):
    text, count = re.subn(pattern, replacement, Path(file).read_text("utf-8"), flags=re.MULTILINE)
    assert count
    Path(file).write_text(text, encoding="utf-8")


def _use_sandboxes():
    """In place of every real project that kbc-iac.toml names."""
    _replace("kbc-iac.toml", r"^url = .*\nproject_id = .*\n(token_env = .*\n)?", "sandbox = true\n")


@contextmanager
def _ui(environment):
    Path(".kbc-iac").mkdir(exist_ok=True)
    with closing(Sandbox(Path(f".kbc-iac/{environment}.sqlite"))) as sandbox:
        yield Ui(sandbox)


def _build_in_the_ui(environment, first_id, host):
    extractor, transformation, flow = (str(first_id + offset) for offset in range(3))
    with _ui(environment) as ui:
        database = {"host": host, "#password": ui.encrypt("demo", "keboola.ex-db-mysql")}
        body = {"parameters": {"db": database}}
        ui.create(f"keboola.ex-db-mysql/{extractor}", name="Orders", configuration=body)

        code = {"name": "Total", "script": ['CREATE TABLE "revenue" AS SELECT SUM("total") FROM "orders";']}
        orders = {"source": f"in.c-keboola-ex-db-mysql-{extractor}.orders", "destination": "orders"}
        body = {
            "parameters": {"blocks": [{"name": "Build", "codes": [code]}]},
            "storage": {"input": {"tables": [orders]}},
        }
        ui.create(f"keboola.snowflake-transformation/{transformation}", name="Revenue", configuration=body)

        job = {"type": "job", "mode": "run", "componentId": "keboola.ex-db-mysql", "configId": extractor}
        task = {"id": "orders", "name": "Orders", "phase": "extract", "task": job}
        body = {"phases": [{"id": "extract", "name": "Extract"}], "tasks": [task]}
        ui.create(f"keboola.flow/{flow}", name="Nightly", configuration=body)


def _prod_was_built_in_the_ui():
    _use_sandboxes()
    _build_in_the_ui("prod", 918273, "db.example.com")


def _dev_and_prod_were_built_in_the_ui():
    Path("shop").mkdir()
    os.chdir("shop")
    sandboxes = "[environments.dev]\nsandbox = true\n[environments.prod]\nsandbox = true\n"
    Path("kbc-iac.toml").write_text(f'format = 1\nowner = "shop"\n{sandboxes}', encoding="utf-8")
    _build_in_the_ui("dev", 405060, "db.dev.example.com")
    _build_in_the_ui("prod", 918273, "db.example.com")


def _prod_has_a_legacy_flow():
    Path("legacy-shop").mkdir()
    os.chdir("legacy-shop")
    settings = 'format = 1\nowner = "shop"\n[environments.prod]\nsandbox = true\n'
    Path("kbc-iac.toml").write_text(settings, encoding="utf-8")
    phases = [
        {"id": 1, "name": "Extract", "dependsOn": []},
        {"id": 2, "name": "Publish", "dependsOn": [1]},
    ]
    tasks = []
    with _ui("prod") as ui:
        for number, (name, phase) in enumerate([("Orders", 1), ("Ads", 1), ("Report", 2)], 11):
            component, config_id = f"keboola.{'ex-http' if phase == 1 else 'wr-aws-s3'}", str(918200 + number)
            ui.create(f"{component}/{config_id}", name=name)
            job = {"componentId": component, "configId": config_id, "mode": "run"}
            flags = {"continueOnFailure": name == "Ads", "enabled": True}
            tasks.append({"id": number, "name": name, "phase": phase, "task": job, **flags})
        body = {"phases": phases, "tasks": tasks}
        ui.create("keboola.orchestrator/918273", name="Nightly", configuration=body)
        timing = {"cronTab": "15 5 * * *", "timezone": "UTC", "state": "enabled"}
        target = {"componentId": "keboola.orchestrator", "configurationId": "918273", "mode": "run"}
        body = {"schedule": timing, "target": target}
        ui.create("keboola.scheduler/918274", name="Nightly: daily", configuration=body)
        ui.call("POST", "/schedules", {"configurationId": "918274"})


def _the_legacy_flow_is_applied_afresh():
    Path("afresh").mkdir()
    os.chdir("afresh")
    _prod_has_a_legacy_flow()
    _run("pull")
    _run("apply", "--auto-approve")


def _a_repository_holds_the_shop():
    subprocess.run(["git", "init", "--quiet", "--initial-branch", "main", "repository"], check=True)
    os.chdir("repository")
    _run("init", "shop", "--url", "https://connection.keboola.com/admin/projects/1234")


def _the_shop_is_applied():
    os.chdir("projects/shop")
    _use_sandboxes()
    _run("apply", "--env", "prod", "--auto-approve")


def _the_agency_is_applied():
    os.chdir("projects/agency")
    _run("apply", "--env", "*", "--auto-approve")


def _a_colleague_changes_the_database():
    with _ui("prod") as ui:
        database = ui.parameters("keboola.ex-db-mysql/orders-db")["db"] | {"database": "shop_replica"}
        ui.set_parameters("keboola.ex-db-mysql/orders-db", note="The primary is overloaded", db=database)


def _the_old_table_is_applied_and_filled():
    _run("apply", "--env", "prod", "--auto-approve")
    with closing(Sandbox(Path(".kbc-iac/prod.sqlite"))) as sandbox:
        rows = [{"day": f"2025-01-{day:02}", "total": "100", "note": ""} for day in range(1, 32)]
        sandbox.load_rows("out.c-shop.old_totals", rows)


SITUATIONS = {
    "prod was built in the UI": _prod_was_built_in_the_ui,
    "dev and prod were built in the UI": _dev_and_prod_were_built_in_the_ui,
    "prod has a legacy flow": _prod_has_a_legacy_flow,
    "the legacy flow is applied afresh": _the_legacy_flow_is_applied_afresh,
    "a repository holds the shop": _a_repository_holds_the_shop,
    "the shop is applied": _the_shop_is_applied,
    "the agency is applied": _the_agency_is_applied,
    "a colleague changes the database": _a_colleague_changes_the_database,
    "the old table is applied and filled": _the_old_table_is_applied_and_filled,
}
