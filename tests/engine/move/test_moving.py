import pytest

from tests.support.copies import files_of

LONG_VARIABLES = 'default: usual\n  sets: [{key: usual, values: {multiplier: "42"}}]'


def assert_only_records_change(world):
    assert {step.split()[0] for step in world.steps()} <= {"record"}


def test_a_resource_is_renamed_with_every_reference(shop, changed_lines):
    shop.edit("kbc-iac.toml", "sandbox = true", 'sandbox = true\nids = { "config.db.rows.items" = "7" }')
    changed = changed_lines(shop, "mv", "config.db", "config.orders")
    assert sorted(changed) == [
        "extractors/db.yaml",
        "extractors/orders.yaml",
        "flows/nightly.yaml",
        "kbc-iac.toml",
        "transformations/revenue.sql",
        "transformations/revenue.yaml",
    ]
    assert "config.db" not in str(files_of(shop))
    assert "# The orders database.\nkind: config\ncomponent: keboola.ex-db-mysql\nid: db\n" in shop.read(
        "extractors/orders.yaml"
    )
    assert_only_records_change(shop)


def test_a_flows_tests_follow_it(shop):
    shop.write({"flows/nightly.test.yaml": "flow: flow.nightly  # this one\ncases: []\n"})
    shop.run("mv", "flow.nightly", "flow.daily").expect(0, 'keeps the id "nightly"')
    assert shop.read("flows/nightly.test.yaml") == "flow: flow.daily  # this one\ncases: []\n"
    assert_only_records_change(shop)


@pytest.mark.parametrize(
    ("old", "expected"),
    [
        ("config.db.rows.orders", ["key: new", "configRowIds: [new]", "/rows/new/name"]),
        ("flow.nightly.schedules.morning", ["key: new, id: nightly-morning"]),
        ("config.revenue.variables.sets.usual", ["default: new", "variableValuesId: new"]),
    ],
)
def test_a_part_is_renamed(files, old, expected):
    files.edit("transformations/revenue.yaml", 'values: {multiplier: "42"}', LONG_VARIABLES)
    files.edit("flows/nightly.yaml", "variableValuesId: default", "variableValuesId: usual")
    files.edit("extractors/db.yaml", "rows:", "ignore: [/rows/orders/name]\nrows:")
    files.apply()
    files.run("mv", old, old.rpartition(".")[0] + ".new").expect(0)
    for text in expected:
        assert text in "".join(files_of(files).values())
    assert_only_records_change(files)


def test_a_schedule_keeps_its_id_in_an_environment_that_gives_its_flow_another(files):
    files.edit("kbc-iac.toml", "# ours", '\nids = { "flow.nightly" = "55" }')
    files.apply()
    files.run("mv", "flow.nightly.schedules.morning", "flow.nightly.schedules.early").expect(0)
    assert '"flow.nightly.schedules.early" = "55-morning"' in files.read("kbc-iac.toml")
    assert_only_records_change(files)


def test_after_a_file_was_renamed_by_hand(shop):
    (shop.directory / "flows/nightly.yaml").rename(shop.directory / "flows/daily.yaml")
    shop.run("plan").expect(1, "mv flow.nightly flow.daily")
    shop.run("mv", "flow.nightly", "flow.daily").expect(0)
    assert_only_records_change(shop)


def test_references_that_a_rename_by_hand_left_behind_are_mended(shop):
    (shop.directory / "extractors/db.yaml").rename(shop.directory / "extractors/orders.yaml")
    shop.edit("flows/nightly.yaml", "config.db", "config.orders")
    shop.run("mv", "config.db", "config.orders").expect(0)
    assert_only_records_change(shop)


@pytest.mark.parametrize("key", ["lines", "Order_Lines"])
def test_the_command_that_a_plan_prints_for_a_renamed_row_works(shop, key):
    shop.edit("extractors/db.yaml", "key: items", f"key: {key}")
    (blocked,) = (change["blocked"] for change in shop.plan()["changes"])
    shop.run("mv", *blocked.split("`")[1].split()[2:]).expect(0)
    assert f"key: {key}\n    id: items\n" in shop.read("extractors/db.yaml")
    assert_only_records_change(shop)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("config.db", "config.revenue", "exists already"),
        ("config.db", "flow.db", "only the last step"),
        ("config.dbs", "config.other", 'did you mean "config.db"'),
        ("config.db", "config.a/b", "cannot be a key"),
        ("config.db", "config.DB", "is taken"),
        ("config.db", "config.nul", "not allowed on Windows"),
        ("flow.nightly.triggers.a", "flow.nightly.triggers.b", "not an address that can be renamed"),
        ("config.db.rows.nothing", "config.db.rows.other", "no file defines"),
    ],
)
def test_a_rename_that_cannot_be_made_changes_nothing(files, changed_lines, old, new, message):
    assert changed_lines(files, "mv", old, new, code=1) == {}
    assert message in files.last.err
