"""State and ignored values stay with the thing that they belong to, however the files are rearranged."""

import pytest

from tests.support.copies import decrypted
from tests.support.files import EXTRACTOR, config, paths, row

A, B = config("Orders", parameters={"table": "orders"}), config("Refunds", parameters={"table": "refunds"})
KEY = f"{EXTRACTOR}/a"


def blocked(world):
    return {change["address"]: change["blocked"] for change in world.plan()["changes"] if change["blocked"]}


RENAMED = {  # the files, and the ids that keep each one's state
    "swapped": ({"a.yaml": B, "b.yaml": A}, {"a": "b", "b": "a"}),
    "swapped, with new names": (
        {"a.yaml": B | {"name": "X"}, "b.yaml": A | {"name": "Y"}},
        {"a": "b", "b": "a"},
    ),
    "a chain": ({"a.yaml": None, "b.yaml": A, "c.yaml": B}, {"b": "a", "c": "b"}),
    "one over another": ({"a.yaml": None, "b.yaml": A}, {"b": "a"}),
}


@pytest.mark.parametrize(("files", "ids"), RENAMED.values(), ids=RENAMED)
def test_files_renamed_by_hand_are_refused_with_a_way_out_that_works(world, files, ids):
    world.write({"a.yaml": A, "b.yaml": B})
    world.apply()
    world.write(files)

    reasons = " ".join(blocked(world).values())
    for key, old_id in ids.items():
        assert f'Write `id: "{old_id}"` in config.{key}' in reasons
        world.write({f"{key}.yaml": files[f"{key}.yaml"] | {"id": old_id}})
    world.apply()

    assert world.ui.parameters(KEY) == {"table": "orders"}
    world.assert_settled()


def test_a_new_file_does_not_inherit_the_state_of_the_one_whose_name_it_takes(world):
    world.write({"a.yaml": A})
    world.apply()
    world.write({"a.yaml": B, "old.yaml": A})

    assert 'Write `id: "a"` in config.old' in blocked(world)["config.a"]
    assert "config.a has another id" in blocked(world)["config.a"]
    world.write({"old.yaml": A | {"allow": ["looks-renamed"]}})
    assert world.steps() == ["update config.a", "create config.old"]


@pytest.mark.parametrize("flags", [("--only", "config.a"), ("--allow-deletes", 5)])
def test_no_flag_lets_a_swap_through(world, flags):
    world.write({"a.yaml": A, "b.yaml": B})
    world.apply()
    world.write({"a.yaml": B, "b.yaml": A})

    world.run("apply", "--auto-approve", *flags).expect(1, "looks like a rename")

    world.write({"a.yaml": B | {"allow": ["looks-renamed"]}})
    world.apply()
    world.run("rollback", "--auto-approve").expect(0)


@pytest.mark.parametrize("has_names", [True, False])
def test_rows_whose_keys_are_swapped_are_refused(world, has_names):
    x, y = (
        {field: value for field, value in row(key).items() if has_names or field != "name"} for key in "xy"
    )
    world.write({"a.yaml": config("A", [x, y])})
    world.apply()
    world.write({"a.yaml": config("A", [x | {"key": "y"}, y | {"key": "x"}])})

    assert 'Write `id: "x"` in config.a.rows.y' in blocked(world)["config.a"]


NO_RENAMES = {
    "only the names are swapped": {"a.yaml": A | {"name": "Refunds"}, "b.yaml": B | {"name": "Orders"}},
    "a copy is kept, and the original edited": {
        "a.yaml": config("Orders", parameters={"table": "new"}),
        "old.yaml": A | {"name": "Orders, as it was"},
    },
    "a copy takes the name": {"a.yaml": A | {"name": "Old"}, "copy.yaml": A},
    "a successor takes the name": {
        "a.yaml": A | {"name": "Old", "disabled": True},
        "b.yaml": B | {"name": "Orders"},
    },
    "a successor takes the name of a deleted one": {"a.yaml": None, "b.yaml": B | {"name": "Orders"}},
    "each keeps its name, and gets the other's settings": {
        "a.yaml": B | {"name": "Orders"},
        "b.yaml": A | {"name": "Refunds"},
    },
    "a copy": {"copy.yaml": A},
}


@pytest.mark.parametrize("files", NO_RENAMES.values(), ids=NO_RENAMES)
def test_other_edits_to_several_files_go_ahead(world, files):
    world.write({"a.yaml": A, "b.yaml": B})
    world.apply()
    world.write(files)

    assert blocked(world) == {}


def servers(field, names, pointers, **fields):
    items = [{field: name, "port": 22, "token": "", **fields} for name in names]
    ignore = [f"/parameters/servers/{step}/token" for step in pointers]
    return {"a.yaml": config("A", parameters={"servers": items}, ignore=ignore)}


def tokens(world, field):
    live = world.ui.parameters(KEY)["servers"]
    return {server[field]: server["token"] and decrypted(server["token"]) for server in live}


@pytest.fixture(params=["name", "host"], ids=["items with names", "items without"])
def field(request, world):
    """Two list items with a cipher each, under a key that has no #."""
    items = [{request.param: name, "port": 22, "token": world.ui.encrypt(name, EXTRACTOR)} for name in "xy"]
    world.ui.create(KEY, name="A", configuration={"parameters": {"servers": items}})
    world.write(servers(request.param, "xy", "01"))
    world.apply()
    return request.param


@pytest.mark.parametrize(
    "names", ["yx", "nxy", "y"], ids=["reversed", "a new first item", "the first removed"]
)
def test_an_ignored_value_is_not_left_at_its_position(world, field, names):
    world.write(servers(field, names, "01"))
    assert "write * in place of the position" in blocked(world)["config.a"]

    world.write(servers(field, names, "*"))
    world.apply()

    assert tokens(world, field) == {name: "" if name == "n" else name for name in names}
    world.assert_settled()


def test_an_item_that_takes_the_place_of_another_does_not_get_its_ignored_value(world, field):
    world.write(servers(field, "ny", "*"))

    assert "could end up on another item" in blocked(world)["config.a"]


def test_a_new_item_that_resembles_a_removed_one_does_not_get_its_ignored_value(world):
    def file(*items):
        listed = [{"host": host, "port": 22, "user": user, "token": ""} for host, user in items]
        return {"a.yaml": config("A", parameters={"servers": listed}, ignore=["/parameters/servers/*/token"])}

    world.write(file("xu", "yv"))
    world.apply()
    world.ui.set_parameters(
        KEY, servers=[item | {"token": "set"} for item in world.ui.parameters(KEY)["servers"]]
    )
    world.write(file("yv", "nu"))

    assert "could end up on another item" in blocked(world)["config.a"]


def test_items_that_stay_in_place_can_be_edited_and_added_to(world, field):
    world.write(servers(field, "xyn", "01", timeout=5))

    world.apply()

    assert tokens(world, field) == {"x": "x", "y": "y", "n": ""}


def test_a_new_items_ignored_value_is_written_and_so_is_shown(world, field):
    world.write(servers(field, "xyn", "*", token="first"))

    (change,) = world.plan()["changes"]

    assert paths(change) == ["configuration/parameters/servers/2"]
    assert change["diff"][0]["after"]["token"] == "first"
