"""Buckets, tables and the vault go through the same commands as configurations."""

import json
import re
from contextlib import chdir

import pytest
from jsonschema_rs import Draft202012Validator

from kbc_iac.commands.make_plan import plan_project
from kbc_iac.commands.project import Workspace
from kbc_iac.github.plan_artifacts import PlanResults, public_plan
from kbc_iac.model.plan import PlanOptions
from kbc_iac.render.markdown import plans_markdown
from tests.sandbox.storage_api import RAW, TABLE, values
from tests.support.files import flow
from tests.support.storage import (
    ORDERS,
    add_second_environment,
    alias,
    bucket,
    codes,
    column,
    dropped,
    reader,
    table,
    vault,
)
from tests.support.world import run_command

FILES = {
    "raw.yaml": bucket(description="As loaded", share="organization"),
    "orders.yaml": table("id INT", "total NUMBER(12,2)", bucket="${ref.bucket.raw.id}", primary_key=["id"]),
    "view.yaml": alias("${ref.table.orders.id}", columns=["id"]),
    "settings.yaml": vault(region="eu", password="${secret.PASSWORD}"),
    "reader.yaml": reader("${ref.table.view.id}", where_column="id", where_values=["{{ vault.region }}"]),
}


@pytest.fixture
def project(usual):
    usual.write(FILES)
    usual.environ["KBC_SECRET_PASSWORD"] = "hunter2"
    return usual


def test_whatever_uses_a_table_comes_after_it_and_a_trigger_does_not_wait(project):
    project.write({"nightly.yaml": flow("Nightly", "config.reader", triggers=[{"tables": [ORDERS]}])})
    plan = project.plan()
    addresses = [change["address"] for change in plan["changes"] if change["resource_kind"] != "vault"]
    assert addresses == ["bucket.raw", "table.orders", "table.view", "config.reader", "flow.nightly"]
    assert {change["resource_kind"]: change["component"] for change in plan["changes"]} == {
        **dict.fromkeys(("bucket", "table", "vault")),
        "config": "keboola.flow",
    }
    assert codes(plan) == []
    project.apply()
    assert len(project.ui.triggers()) == 1
    project.assert_settled()


def test_only_brings_along_what_is_missing(project):
    assert project.steps("--only", "table.view") == [
        "create bucket.raw",
        "create table.orders",
        "create table.view",
    ]
    assert project.steps("--only", RAW) == ["create bucket.raw"]


def test_trap_14_nothing_is_written_under_a_branch_and_the_plan_says_so(project):
    project.apply("--branch", "try", "--create-branch").expect(
        0, "production-only", "table.orders", "vault.settings"
    )
    assert (project.storage.ids("buckets"), project.ui.call("GET", "/variables")) == ([], [])

    project.apply()
    project.write({"orders.yaml": table(drop=True), "view.yaml": None, "reader.yaml": reader("in.c-a.b")})
    project.write({"settings.yaml": None})
    project.server.calls.clear()
    project.apply("--branch", "try")
    assert [call for call in project.server.changes if "/components/" not in call.path] == []


def test_a_saved_plan_applies_without_the_files(project, tmp_path):
    project.run("plan", "--out", tmp_path / "first.plan").expect(0)
    project.write(dict.fromkeys(FILES))
    project.run("apply", "--plan", tmp_path / "first.plan").expect(0)
    project.write(FILES)
    project.assert_settled()

    project.write(
        {"orders.yaml": FILES["orders.yaml"] | {"columns": [column("id", "INT"), dropped("total")]}}
    )
    project.run("plan", "--out", tmp_path / "second.plan").expect(0)
    project.write(FILES)
    project.run("apply", "--plan", tmp_path / "second.plan").expect(0, "DATA WILL BE DESTROYED")
    assert project.storage("GET", TABLE)["columns"] == ["id"]


def test_variables_overrides_and_for_each_work(usual):
    usual.settings('[variables]\ncountries = ["cz", "sk"]\nlength = 5', "[environments.dev]\nsandbox = true")
    usual.write(
        {
            "sales.yaml": """
                kind: table
                for_each: ${var.countries}
                bucket: in.c-${each.key}
                name: sales
                columns:
                  - {name: id, type: INT}
                  - {name: note, type: "VARCHAR(${var.length})"}
                  - {name: debug, type: TEXT, environments: ["!prod"]}
                overrides:
                  prod:
                    columns:
                      - {name: id, type: DATE}
            """
        }
    )
    usual.apply("--env", "prod")
    assert sorted(usual.storage.ids("tables")) == ["in.c-cz.sales", "in.c-sk.sales"]  # created in parallel
    found = usual.storage.definitions("tables/in.c-sk.sales")
    assert {name: (one["type"], one.get("length")) for name, one in found.items()} == {
        "id": ("DATE", None),
        "note": ("VARCHAR", "5"),
    }


def test_an_override_finds_a_column_that_is_a_bare_name(usual):
    usual.write({"orders.yaml": table("id", "old")})
    usual.apply()
    usual.write({"orders.yaml": table("id", "old", overrides={"prod": {"columns": [dropped("old")]}})})
    usual.apply()
    assert usual.storage("GET", TABLE)["columns"] == ["id"]


def test_a_sensitive_value_is_never_shown(usual):
    usual.settings('sensitive = ["who"]\n[variables]\nwho = "very-private"')
    who = "${var.who}"
    usual.write({"a.yaml": table(column("id", description=who), metadata={"a": who}), "b.yaml": vault(a=who)})
    assert "very-private" not in usual.run("plan", "--format", "json").text + usual.apply().text


@pytest.mark.parametrize("old", ["bucket.raw", "table.orders", "vault.settings"])
def test_mv_keeps_the_ids(project, old):
    project.apply()
    project.run("mv", old, f"{old}2").expect(0)
    assert {step.split()[0] for step in project.steps()} == {"record"}
    project.apply()
    project.assert_settled()


def test_forget_leaves_a_table_that_is_later_dropped_out_of_every_report(project):
    project.apply()
    project.run("forget", "table.view", "--auto-approve").expect(0)
    assert values(project.storage("GET", "tables/in.c-raw.view")["metadata"], "kbc-iac") == {}
    project.write({"view.yaml": None, "reader.yaml": None})
    project.apply()
    project.storage("DELETE", "tables/in.c-raw.view")
    project.assert_settled()


def test_another_directory_needs_to_take_over(project):
    project.apply()
    project.settings(owner="other")
    assert codes(project.plan()) == ["owned-elsewhere"] * 6
    project.apply("--take-over", "test")
    project.assert_settled()
    project.settings()
    project.write(dict.fromkeys(FILES))
    project.assert_settled()


def test_the_graph_shows_what_uses_what(project):
    text = project.run("graph").expect(0).out
    names = dict(re.findall(r"(n\d+)\W+b>([\w.]+)", text))
    edges = {
        (names[one], label, names[other])
        for one, label, other in re.findall(r'(n\d+) -->\|"(.+)"\| (n\d+)', text)
    }
    assert edges == {
        ("table.orders", "is in", "bucket.raw"),
        ("table.view", "is in", "bucket.raw"),
        ("table.view", "shows", "table.orders"),
        ("config.reader", "reads", "table.view"),
        ("config.reader", "uses", "vault.settings"),
    }
    assert "config.reader" not in project.run("graph", "table.orders").expect(0, "table.view").out
    with chdir(project.directory):
        run_command(["graph", "table.orders"], {}).expect(0, "table.view")
    project.run("explain", "table.orders").expect(1, "kbc-iac graph table.orders")


def test_an_editor_accepts_the_files_and_refuses_a_typo(project, tmp_path):
    project.run("schema", "--out", tmp_path).expect(0)
    validator = Draft202012Validator(json.loads((tmp_path / "resource.json").read_text()))
    more = [
        table("id", dropped("old")),
        table(column("id", basetype="string")),
        bucket(share={"projects": [1, "${var.other}"]}),
        bucket(link={"project": 1, "bucket": RAW}),
    ]
    assert all(map(validator.is_valid, [*FILES.values(), *more]))
    assert not any(map(validator.is_valid, [table(colums=["id"]), bucket(share="all"), table({"nam": "id"})]))


def test_a_fleet_shows_each_environments_loss_first(usual):
    add_second_environment(usual)
    usual.write({"orders.yaml": table("id")})
    usual.apply("--env", "*")
    usual.sandbox.load_rows(ORDERS, [{"id": "1"}], project_id=2)
    usual.write({"orders.yaml": table(drop=True), "reader.yaml": reader("in.c-a.b")})
    for form in ("text", "markdown"):
        text = usual.run("plan", "--env", "*", "--format", form).out
        assert (
            text.index("DATA WILL BE DESTROYED")
            < text.index("0 rows")
            < text.index("1 row")
            < text.index("config.reader")
        )


def test_the_comment_on_a_pull_request_keeps_the_loss_however_long_the_plan_is(project, tmp_path):
    project.apply()
    project.write(
        {"orders.yaml": FILES["orders.yaml"] | {"columns": [column("id", "INT"), dropped("total")]}}
    )
    project.write({f"t{number}.yaml": table("id") for number in range(60)})
    plan = plan_project(Workspace(project.directory, project.environ).project("prod"), PlanOptions())
    PlanResults(plans=[public_plan(plan, "prod")]).save(tmp_path, "prod")
    comment = plans_markdown(PlanResults.gather(tmp_path, ["prod"]).plans, limit=2000)
    assert ("DATA WILL BE DESTROYED" in comment, "the column total" in comment, "table.t59" in comment) == (
        True,
        True,
        False,
    )


def test_an_apply_of_configurations_alone_stores_nothing_that_the_first_release_cannot_read(usual):
    usual.storage.with_bucket().table()
    usual.write({"reader.yaml": reader()})
    usual.apply()
    assert not [call for call in usual.server.writes if "keep-" in call.body or "kind:" in call.body]
