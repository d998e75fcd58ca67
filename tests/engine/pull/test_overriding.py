import json
import shutil

import pytest

from tests.support.copies import files_of
from tests.support.files import config

DB, DB_FILE = "keboola.ex-db-mysql/db", "extractors/db.yaml"
REVENUE, FLOW = "keboola.snowflake-transformation/revenue", "keboola.flow/nightly"


def replace(ui, key, old, new):
    body = json.dumps(ui.get(key)["configuration"])
    assert old in body
    ui.update(key, configuration=json.loads(body.replace(old, new)))


def append(world, text, file=DB_FILE):
    world.write({file: world.read(file) + text})


def assert_in_step(world):
    assert {step.split()[0] for step in world.steps()} <= {"record", "adopt"}


def in_dev(world):
    changes = world.plan("--env", "dev")["changes"]
    shutil.rmtree(world.directory / ".kbc-iac")
    return changes


def add_task(ui):
    body = ui.get(FLOW)["configuration"]
    body["tasks"].insert(1, {**body["tasks"][1], "id": "first", "name": "first"})
    ui.update(FLOW, configuration=body)


@pytest.mark.parametrize(
    ("hotfix", "file", "line"),
    [
        (lambda ui: ui.set_parameters(DB, limit=500), DB_FILE, "+ limit: 500"),
        (lambda ui: ui.set_parameters(DB, port=1), "kbc-iac.toml", "port = 1"),
        (lambda ui: ui.set_parameters(DB, "items", table="lines"), DB_FILE, "+ table: lines"),
        (lambda ui: ui.on("DELETE", DB, "/rows/items"), DB_FILE, "$remove: true"),
        (lambda ui: ui.on("POST", DB, "/rows", rowId="7", name="More"), DB_FILE, "+ environments: [prod]"),
        (lambda ui: ui.create("keboola.wr-sftp/9", name="Up"), "writers/up.yaml", "+ environments: [prod]"),
        (lambda ui: ui.delete(FLOW), "flows/nightly.yaml", '+ environments: ["!prod"]'),
        (add_task, "flows/nightly.yaml", "+ - {key: first, environments: [prod], run: config.revenue"),
        (lambda ui: replace(ui, REVENUE, "< 5", "< 6"), "transformations/revenue.prod.sql", "${var.schema}"),
    ],
)
def test_a_hotfix_stays_in_its_environment(shop, changed_lines, hotfix, file, line):
    dev = in_dev(shop)
    hotfix(shop.ui)
    assert line in "\n".join(changed_lines(shop, "pull", "--as-override", "--new")[file])
    assert "also reaches" not in shop.last.out
    assert in_dev(shop) == dev
    assert {step.split()[0] for step in shop.steps()} <= {"record", "adopt", "delete"}
    assert shop.plan()["drift"] == []


@pytest.mark.parametrize("flags", [[], ["--as-override"]])
def test_a_second_hotfix_edits_the_override_and_its_code(shop, changed_lines, flags):
    shop.ui.set_parameters(DB, limit=500)
    replace(shop.ui, REVENUE, "< 5", "< 6")
    shop.run("pull", "--as-override").expect(0)
    shop.apply()
    shop.ui.set_parameters(DB, limit=600)
    replace(shop.ui, REVENUE, "< 6", "< 7")
    changed = changed_lines(shop, "pull", *flags)
    assert list(changed) == [DB_FILE, "transformations/revenue.prod.sql"]
    assert changed[DB_FILE] == ["- limit: 500", "+ limit: 600"]
    assert "also reaches" not in shop.last.out
    assert_in_step(shop)


def test_a_plain_pull_puts_each_field_where_it_came_from(files, changed_lines):
    append(files, "overrides:\n  prod: {name: Live, disabled: false}  # ours\n")
    files.edit("kbc-iac.toml", "[environments.dev]", "[environments.far]\nsandbox = true\n[environments.dev]")
    files.edit("kbc-iac.toml", "port = 3306", 'port = 3306\nhost = "h"')
    append(files, "  far: {configuration: {parameters: {limit: 1}}}\n")
    files.apply()
    files.ui.update(DB, name="New")
    files.ui.set_parameters(DB, limit=500)
    assert [line for line in changed_lines(files, "pull")[DB_FILE] if line[0] == "+"] == [
        "+ limit: 500  # keep it small",
        "+ prod: {name: New, disabled: false}  # ours",
    ]
    files.last.expect(0, "also reaches dev with", "--as-override")


@pytest.mark.parametrize(
    ("tailoring", "hotfix", "cause"),
    [
        ("overrides: {'*': {name: All}}\n", lambda ui: ui.update(DB, name="New"), "overrides.*"),
        (
            "  - {for_each: [a, b], name: '${each.key} in ${env.name}'}\n",
            lambda ui: ui.on("PUT", DB, "/rows/a", name="New"),
            "may differ between environments",
        ),
    ],
)
def test_what_others_share_needs_an_override(files, changed_lines, tailoring, hotfix, cause):
    append(files, tailoring)
    files.apply()
    dev = in_dev(files)
    hotfix(files.ui)
    assert changed_lines(files, "pull", code=1) == {}
    files.last.expect(1, cause, '"New" in Keboola', "--as-override")
    files.run("pull", "--as-override").expect(0)
    assert in_dev(files) == dev
    assert_in_step(files)


def test_a_variable_with_another_use_gives_way_to_the_value(files, changed_lines):
    files.edit(DB_FILE, "table: items", 'table: "${var.host}"')
    files.apply()
    files.ui.set_parameters(DB, host="replica")
    changed = changed_lines(files, "pull", "--as-override")
    assert (list(changed), changed[DB_FILE][-1]) == ([DB_FILE], "+ host: replica")
    assert_in_step(files)


def test_a_repeated_resource_gets_an_override_for_its_copy_and_cannot_be_renamed(world, changed_lines):
    world.write(
        {"x.yaml": "kind: config\ncomponent: keboola.ex-db-mysql\nid: db\nname: Old\nfor_each: [a]\n"}
    )
    world.apply()
    world.ui.update(DB, name="New")
    assert changed_lines(world, "pull") == {"x.yaml": ["+ copies:", "+ a:", "+ name: New"]}
    for address in ("config.x", "config.x-a"):
        world.run("mv", address, "config.y").expect(1, "cannot-move", "for_each")


def test_a_row_that_is_left_out_here_keeps_its_id_elsewhere(shop):
    shop.edit("kbc-iac.toml", "sandbox = true", 'sandbox = true\nids = { "config.db.rows.items" = "7" }')
    shop.ui.on("DELETE", DB, "/rows/items")
    shop.run("pull", "--as-override").expect(0)
    assert '"7"' in shop.read("kbc-iac.toml")


def test_mv_follows_a_key_into_overrides(files):
    append(
        files, "overrides:\n  prod: {rows: [{key: orders, disabled: true}], ignore: [/rows/orders/name]}\n"
    )
    task = "{key: orders, configRowIds: [items, orders]}, {key: more, run: config.db, $add: true}"
    append(
        files, f"overrides:\n  prod: {{phases: [{{key: extract, tasks: [{task}]}}]}}\n", "flows/nightly.yaml"
    )
    files.apply()
    files.run("mv", "config.db.rows.orders", "config.db.rows.sales").expect(0)
    files.run("mv", "config.db", "config.shop").expect(0)
    text = str(files_of(files))
    for expected in ("{key: sales, disabled", "/rows/sales/name", "[items, sales]", "more, run: config.shop"):
        assert expected in text
    assert_in_step(files)


def test_a_deleted_flow_takes_its_tests_along(shop, changed_lines):
    shop.write({"a.test.yaml": "flow: flow.nightly\n", "b.test.yaml": "flow: flow.other\n"})
    shop.ui.delete(FLOW)
    assert list(changed_lines(shop, "pull")) == ["a.test.yaml", "flows/nightly.yaml"]


@pytest.mark.parametrize("later", [[], [{"key": "last"}]])
def test_a_new_row_finds_its_place_after_the_copies_of_a_for_each(world, later):
    world.settings('default_environment = "prod"\nenvironments.dev.sandbox = true')
    rows = [{"for_each": ["a", "b"], "configuration": {"parameters": {"table": "${each.key}"}}}, *later]
    world.write({"db.yaml": config("Db", rows)})
    world.apply()
    dev = in_dev(world)
    world.ui.on("POST", DB, "/rows", rowId="7", name="New")
    world.ui.update(DB, rowsSortOrder=["a", "b", "7", *(row["key"] for row in later)])

    world.run("pull", "--as-override").expect(0)

    assert_in_step(world)
    assert (world.plan()["drift"], in_dev(world)) == ([], dev)


def test_a_deleted_row_that_another_environment_overrides_is_left_to_the_user(shop):
    append(shop, "overrides:\n  dev: {rows: [{key: items, name: Own}]}\n")
    shop.ui.on("DELETE", DB, "/rows/items")

    shop.run("pull").expect(1, 'it would break dev: `rows` has no "items" here')
    shop.run("pull", "--as-override").expect(0)


def test_rows_that_a_schedule_gains_go_in_the_override(files, changed_lines):
    files.edit("extractors/db.yaml", "rows:", 'schedules: [{key: daily, cron: "1 1 * * *"}]\nrows:')
    files.apply()
    body = files.ui.configs()["keboola.scheduler/db-daily"]["configuration"]
    body["target"]["configurationRowIds"] = ["orders"]
    files.ui.update("keboola.scheduler/db-daily", configuration=body)
    assert changed_lines(files, "pull", "--as-override") == {
        "extractors/db.yaml": [
            "+ overrides:",
            "+ prod:",
            "+ schedules:",
            "+ - {key: daily, rows: [orders]}",
        ]
    }
