"""What the files ask for, where nobody else has touched the project."""

import pytest
from werkzeug import Response

from kbc_iac.sandbox import Quirks
from tests.support.files import EXTRACTOR, config, flow, paths, row

KEY = f"{EXTRACTOR}/orders"
ORDERS = config("Orders", ["b", "a"], parameters={"host": "h", "port": 1})
USERS = config("Users", parameters={"table": "users"})
MORNING = {"key": "morning", "cron": "15 5 * * *"}
READER = config("Reader", parameters={"source": "${ref.config.orders.default_bucket}.a"})

SCENARIOS = {  # applied earlier, files now, the steps expected
    "a target is created first": (
        {},
        {"a": flow("A", "config.orders", schedules=[MORNING]), "orders": ORDERS},
        ["create config.orders", "create flow.a", "create flow.a.schedules.morning"],
    ),
    "a bucket's producer is created first": (
        {},
        {"a": READER, "orders": ORDERS},
        ["create config.orders", "create config.a"],
    ),
    "two that read each other's buckets are created": (
        {},
        {"a": READER, "orders": config("Orders", parameters={"source": "${ref.config.a.default_bucket}.x"})},
        ["create config.orders", "create config.a"],
    ),
    "a user is deleted first": (
        {"z": flow("Z", "config.orders", schedules=[MORNING]), "orders": ORDERS, "users": USERS},
        {"users": USERS},
        ["delete flow.z.schedules.morning", "delete flow.z", "delete config.orders"],
    ),
    "key order and 1.0 are no change": (
        {"orders": ORDERS},
        {"orders": config("Orders", ["b", "a"], parameters={"port": 1.0, "host": "h"})},
        [],
    ),
    "true is not 1": (
        {"orders": ORDERS},
        {"orders": config("Orders", ["b", "a"], parameters={"host": "h", "port": True})},
        ["update config.orders"],
    ),
    "an empty list is an empty object": (
        {"users": config("Users", parameters={"x": {}})},
        {"users": config("Users", parameters={"x": []})},
        [],
    ),
    "rows are reordered": (
        {"orders": ORDERS},
        {"orders": ORDERS | {"rows": [row("a"), row("b")]}},
        ["update config.orders"],
    ),
    "a row goes in the middle, and another goes away": (
        {"orders": config("Orders", ["c", "b", "a"])},
        {"orders": config("Orders", ["c", "z", "a"])},
        ["update config.orders"],
    ),
    "fields that were removed are cleared": (
        {"users": USERS | {"description": "Old\n", "disabled": True, "folder": "Finance"}},
        {"users": USERS},
        ["update config.users"],
    ),
    "the folder changes": (
        {"users": USERS | {"folder": "Finance"}},
        {"users": USERS | {"folder": "Sales"}},
        ["update config.users"],
    ),
    "a schedule is turned off": (
        {"users": USERS | {"schedules": [MORNING]}},
        {"users": USERS | {"schedules": [MORNING | {"enabled": False}]}},
        ["update config.users.schedules.morning"],
    ),
    "a file with a pinned id is renamed": (
        {"users": USERS},
        {"people": USERS | {"id": "users"}},
        ["record config.people"],
    ),
    "protect is only recorded": (
        {"users": USERS},
        {"users": USERS | {"protect": True}},
        ["record config.users"],
    ),
    "ids that need quoting in a URL": (
        {"users": config("Users", [{"id": "..", "key": "up"}, {"id": "a b?#%", "key": "odd"}], id="ž ?")},
        {"users": config("Users", [{"id": "a b?#%", "key": "odd", "disabled": True}], id="ž ?")},
        ["update config.users"],
    ),
}


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
@pytest.mark.parametrize(("earlier", "now", "expected"), SCENARIOS.values(), ids=SCENARIOS)
def test_apply_converges(make_world, quirks, earlier, now, expected):
    world = make_world(quirks=quirks)
    world.write({f"{key}.yaml": file for key, file in earlier.items()})
    world.apply()
    world.write({f"{key}.yaml": now.get(key) for key in earlier | now})
    world.server.calls.clear()

    assert world.steps() == expected
    assert world.server.writes == []
    world.apply()
    world.assert_settled()


def test_json_has_the_changed_field(world):
    world.write({"orders.yaml": ORDERS})
    world.apply()
    world.edit("orders.yaml", '"port": 1', '"port": 2')

    plan = world.plan()

    (change,) = plan["changes"]
    assert (plan["format"], plan["environment"]) == (1, "prod")
    assert (change["component"], change["id"], change["blocked"]) == (EXTRACTOR, "orders", None)
    assert change["diff"] == [
        {"kind": "changed", "path": ["configuration", "parameters", "port"], "before": 1, "after": 2}
    ]


def test_only_what_differs_is_written(world):
    world.write({"orders.yaml": ORDERS, "users.yaml": USERS})
    world.apply()
    world.ui.on("PUT", KEY, "/rows/a/state", state={"cursor": 7})
    world.edit("orders.yaml", '"table": "a"', '"table": "aa"')
    world.server.calls.clear()

    world.apply()

    assert [str(call).split("/orders")[-1] for call in world.server.changes] == ["/rows/a", "/metadata"]
    assert world.ui.on("GET", KEY, "/rows/a")["state"] == {"cursor": 7}


def test_nothing_to_do_writes_nothing(world):
    world.write({"orders.yaml": ORDERS})
    world.apply()
    world.server.calls.clear()

    world.run("apply").expect(0, "No changes.")

    assert world.server.writes == []


def test_an_equal_configuration_is_adopted_without_a_version(world):
    world.ui.create(f"{EXTRACTOR}/users", name="Users", configuration=USERS["configuration"])
    world.write({"users.yaml": USERS})

    assert world.steps() == ["adopt config.users"]
    world.run("plan", "--detailed-exitcode").expect(0, "No changes.")
    world.apply()

    assert world.ui.get(f"{EXTRACTOR}/users")["version"] == 1
    world.assert_settled()


def test_a_different_one_is_not_adopted_unasked(world):
    world.ui.create(f"{EXTRACTOR}/users", name="Theirs", configuration=USERS["configuration"])
    world.write({"users.yaml": USERS})

    assert paths(world.plan()["changes"][0]) == ["name"]
    world.run("apply", "--auto-approve").expect(1, "not managed yet", "--overwrite-drift")
    assert world.server.writes == []
    world.apply("--overwrite-drift")
    world.assert_settled()


def test_another_owners_configuration_is_taken_over_only_on_request(world):
    world.write({"users.yaml": USERS})
    world.apply()
    world.settings(owner="other")
    world.edit("users.yaml", "Users", "People")

    world.run("apply", "--auto-approve", "--overwrite-drift").expect(1, "owned-elsewhere", "--take-over test")
    assert world.steps("--take-over", "test") == ["update config.users"]
    world.apply("--take-over", "test")

    world.assert_settled()
    world.settings(owner="test")
    world.write({"users.yaml": None})
    assert world.steps() == []


def test_a_copy_that_inherits_our_metadata_is_not_ours(make_world):
    world = make_world(quirks=Quirks(copy_has_metadata=True))
    world.write({"users.yaml": USERS})
    world.apply()

    world.ui.on("POST", f"{EXTRACTOR}/users", "/versions/1/create", name="My copy")

    world.assert_settled()


@pytest.mark.parametrize("glob", ["config.users", "Us*", f"{EXTRACTOR}/users", "folder:[A] team"])
def test_only_selects(world, glob):
    world.write({"orders.yaml": ORDERS, "users.yaml": USERS | {"folder": "[A] team", "schedules": [MORNING]}})

    assert world.steps("--only", glob) == ["create config.users", "create config.users.schedules.morning"]


def test_only_brings_a_missing_target_and_nothing_else(world):
    world.write({"orders.yaml": ORDERS, "users.yaml": USERS, "a.yaml": flow("A", "config.orders")})

    assert world.steps("--only", "flow.a") == ["create config.orders", "create flow.a"]
    world.run("plan", "--only", "flow.b").expect(1, "matches nothing", 'did you mean "flow.a"')


def test_changed_shared_code_lists_its_users(world):
    def user(snippet):
        codes = [{"name": "c", "shared": f"config.library.rows.{snippet}"}]
        return config(
            snippet, component="keboola.snowflake-transformation", blocks=[{"name": "b", "codes": codes}]
        )

    library = config(
        "Library", [{"key": key, "file": f"{key}.sql"} for key in "ab"], component="keboola.shared-code"
    )
    library["configuration"] = {"componentId": "keboola.snowflake-transformation"}
    world.write(
        {
            "library.yaml": library,
            "a.sql": "USE a;",
            "b.sql": "USE b;",
            "a.yaml": user("a"),
            "b.yaml": user("b"),
        }
    )
    world.apply()
    world.write({"b.sql": "USE c;"})

    assert [change["affects"] for change in world.plan()["changes"]] == [["config.b"]]


def test_an_ignored_value_that_is_written_at_first_is_shown_and_in_the_digest(world):
    def plan(*rows):
        world.write({"users.yaml": config("Users", rows, ignore=["/rows/*/configuration/parameters/since"])})
        return world.plan()

    plan("a")
    world.apply()
    reviewed, other = (plan("a", row("b", since=since)) for since in ("2020", "1999"))

    assert reviewed["changes"][0]["diff"][0]["after"]["configuration"] == {"parameters": {"since": "2020"}}
    assert reviewed["digest"] != other["digest"]


def test_a_scheduler_configuration_without_a_schedule_is_not_registered(world):
    world.write(
        {
            "odd.yaml": {
                "kind": "config",
                "component": "keboola.scheduler",
                "name": "Odd",
                "allow": ["missing-field"],
            }
        }
    )

    world.apply()

    assert world.ui.schedules() == {}
    world.assert_settled()


def test_a_stack_without_a_scheduler_is_found_out_before_any_write(world):
    world.write({"users.yaml": USERS | {"schedules": [MORNING]}})
    world.server.on(lambda call: call.path == "/v2/storage", lambda _: Response('{"services": []}'))

    world.run("apply", "--auto-approve").expect(1, "no scheduler service")

    assert world.server.writes == []
