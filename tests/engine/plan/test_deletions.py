"""What stands between a removed file and a deleted configuration."""

import pytest

from tests.support.files import EXTRACTOR, config, flow, row

KEY = f"{EXTRACTOR}/orders"
ORDERS = config("Orders", ["a", "b"], parameters={"host": "h"}, folder="Shop")


@pytest.fixture
def world(world):
    world.write({"orders.yaml": ORDERS, "keep.yaml": config("Keep")})
    world.apply()
    return world


def refused(world, *texts, flags=()):
    world.server.calls.clear()
    world.run("plan", *flags).expect(1, "BLOCKED", *texts)
    world.run("apply", "--auto-approve", *flags).expect(1)
    assert world.server.writes == []


def test_what_we_deleted_returns_from_the_trash_with_its_state(world):
    world.ui.on("PUT", KEY, "/rows/a/state", state={"cursor": 7})
    world.write({"orders.yaml": None})
    world.apply()
    assert list(world.ui.configs(trashed=True)) == [KEY]

    world.write({"orders.yaml": ORDERS | {"name": "Back", "folder": None}})
    assert world.steps() == ["restore config.orders"]
    world.apply()

    assert (world.ui.get(KEY)["name"], world.ui.on("GET", KEY, "/rows/a")["state"]) == ("Back", {"cursor": 7})
    world.assert_settled()


def test_our_old_deletion_does_not_excuse_someone_elses(world):
    for file in (None, ORDERS):
        world.write({"orders.yaml": file})
        world.apply()

    world.ui.delete(KEY)

    assert (world.steps(), [one["kind"] for one in world.plan()["drift"]]) == ([], ["deleted"])


def test_protect_outlives_the_file_and_covers_rows(world):
    world.write({"orders.yaml": ORDERS | {"protect": True}})
    world.apply()

    for protect in (True, False):
        world.write({"orders.yaml": ORDERS | {"protect": protect, "rows": [row("a")]}})
        refused(world, "protected")
    world.write({"orders.yaml": None})
    refused(world, "protected", flags=["--allow-deletes", 9, "--overwrite-drift"])


def test_one_that_was_changed_outside_is_not_deleted_unasked(world):
    world.ui.set_parameters(KEY, host="fixed")
    world.write({"orders.yaml": None})

    refused(world, "changed outside")
    assert world.steps("--overwrite-drift") == ["delete config.orders"]


JOB = {"type": "job", "componentId": EXTRACTOR, "configId": "orders"}
USES = {
    "a flow": ("keboola.flow", {"tasks": [{"task": JOB}]}),
    "a schedule": ("keboola.scheduler", {"target": {"componentId": EXTRACTOR, "configurationId": "orders"}}),
    "a reader of its bucket": (
        "keboola.wr-db-mysql",
        {"parameters": {"table": "in.c-keboola-ex-db-mysql-orders.a"}},
    ),
}


@pytest.mark.parametrize(("component", "body"), USES.values(), ids=USES)
def test_what_an_unmanaged_configuration_uses_is_not_deleted(world, component, body):
    world.ui.create(f"{component}/theirs", configuration=body)
    world.write({"orders.yaml": None})

    refused(world, f"still used by {component}/theirs")


@pytest.mark.parametrize("removed", ["daily", "ads-daily"])
def test_neither_of_two_writers_of_one_default_bucket_is_deleted_while_it_is_read(world, removed):
    for key, component in {"daily": "keboola.ex-facebook-ads", "ads-daily": "keboola.ex-facebook"}.items():
        world.sandbox.add_component({"id": component})
        world.write({f"{key}.yaml": {"kind": "config", "component": component, "name": key}})
    world.write({"keep.yaml": config("Keep", parameters={"table": "in.c-keboola-ex-facebook-ads-daily.a"})})
    world.apply()
    world.write({f"{removed}.yaml": None})

    refused(world, "still used by config.keep")


def test_only_selects_the_schedule_of_a_flow_that_is_already_gone(world):
    world.write({"a.yaml": flow("A", "config.keep") | {"schedules": [{"key": "b", "cron": "0 6 * * *"}]}})
    world.apply()
    world.ui.delete("keboola.flow/a")
    world.write({"a.yaml": None, "orders.yaml": None})

    assert world.steps("--only", "flow.a") == ["delete flow.a.schedules.b"]


def test_a_row_that_a_flow_names_is_not_deleted(world):
    world.ui.create("keboola.flow/theirs", configuration={"tasks": [{"task": JOB | {"configRowIds": ["b"]}}]})

    world.write({"orders.yaml": ORDERS | {"rows": [row("a")]}})
    refused(world, "Its row b is still used")
    world.write({"orders.yaml": ORDERS | {"rows": [row("b")]}})
    world.apply()


def test_only_cannot_delete_from_under_an_unselected_user(world):
    world.write({"a.yaml": flow("A", "config.orders", "config.keep")})
    world.apply()
    world.write({"a.yaml": flow("A", "config.keep"), "orders.yaml": None})

    refused(world, "still used by flow.a", flags=["--only", "config.orders"])
    assert world.steps() == ["update flow.a", "delete config.orders"]


def test_rows_count_towards_max_deletes(world):
    world.settings("max_deletes = 2")
    world.write({"orders.yaml": ORDERS | {"rows": []}, "keep.yaml": None})

    refused(world, "--allow-deletes 3")
    refused(world, "--allow-deletes 3", flags=["--allow-deletes", 2])
    world.apply("--allow-deletes", 3)


def test_an_empty_directory_deletes_nothing(world):
    world.write({"orders.yaml": None, "keep.yaml": None})

    refused(world, "nothing would remain")
    world.apply("--allow-deletes", 2)
    assert world.ui.configs() == {}


RENAMES = {
    "a file": ({"orders.yaml": None, "sales.yaml": ORDERS}, "kbc-iac mv config.orders config.sales"),
    "a file and its name": (
        {"orders.yaml": None, "sales.yaml": ORDERS | {"name": "Sales"}},
        "kbc-iac mv config.orders",
    ),
    "an id": ({"orders.yaml": ORDERS | {"id": "new"}}, "Put the old id back"),
    "a row": (
        {"orders.yaml": ORDERS | {"rows": [row("a"), row("b") | {"key": "c"}]}},
        "kbc-iac mv config.orders.rows.b config.orders.rows.c",
    ),
}


@pytest.mark.parametrize(("files", "way_out"), RENAMES.values(), ids=RENAMES)
def test_a_rename_is_not_taken_for_a_delete_and_a_create(world, files, way_out):
    world.write(files)

    refused(world, way_out)
    world.apply("--allow-deletes", 1)
    world.assert_settled()


def test_an_unrelated_delete_and_create_go_ahead(world):
    world.write({"orders.yaml": None, "sales.yaml": config("Sales", parameters={"host": "other"})})

    assert world.steps() == ["create config.sales", "delete config.orders"]


def test_a_forgotten_resource_and_its_parts_stay_in_keboola(world):
    world.write({"orders.yaml": ORDERS | {"variables": {"values": {"x": "1"}}}})
    world.apply()
    before = world.ui.configs()
    world.write({"orders.yaml": None})

    world.run("forget", "config.orders").expect(1, "--auto-approve")
    world.run("forget", "config.order", "--auto-approve").expect(1, 'did you mean "config.orders"')
    world.run("forget", "config.orders", "--auto-approve").expect(0, "config.orders.variables")

    world.assert_settled()
    assert world.ui.configs() == before


def test_a_row_added_outside_is_a_conflict_and_not_a_deletion_to_allow(world):
    world.ui.on("POST", KEY, "/rows", rowId="theirs")
    world.write({"orders.yaml": ORDERS | {"name": "New", "protect": True}})

    assert "protected" not in world.plan()["changes"][0]["blocked"]
    refused(world, "protected", flags=["--overwrite-drift"])
