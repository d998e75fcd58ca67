"""`copies`, and `for_each` and `environments` on input and output mappings."""

import pytest

from tests.support.files import config
from tests.support.modules import created, mistakes

DEV = "[environments.dev]\nsandbox = true\n"


def test_a_copy_has_its_own_override_which_wins_over_the_environment_s(world):
    api = config(
        "API",
        for_each=["eu", "us", "cn"],
        copies={"us": {"name": "Own ${each.key}"}, "cn": {"$remove": True}},
    )
    api["overrides"] = {"prod": {"name": "Prod", "copies": {"eu": {"description": "Here"}}}}
    world.write({"api.yaml": api})

    assert {address: (copy["name"], copy["description"]) for address, copy in created(world).items()} == {
        "config.api-eu": ("Prod", "Here"),
        "config.api-us": ("Own us", ""),
    }


def test_a_copy_of_a_row_has_its_own_override(world):
    copies = {"b": {"name": "Own"}, "c": {"$remove": True}}
    world.write(
        {"db.yaml": config("D", [{"for_each": ["a", "b", "c"], "key": "t-${each.key}", "copies": copies}])}
    )

    assert [row["name"] for row in created(world)["config.db"]["rows"]] == ["t-a", "Own"]


@pytest.mark.parametrize(
    ("rest", "found"),
    [
        ("for_each: ${var.regions}\ncopies: {us: {name: U}}", []),
        ("for_each: ${var.regions}\ncopies: {su: {name: U}}", ["unused-override api.yaml:5"]),
        ("for_each: [eu]\ncopies: {us: {name: U}}", ["unused-override api.yaml:5"]),
        ("for_each: [eu]\ncopies: [eu]", ["invalid-value api.yaml:5"]),
        ("for_each: [eu]\ncopies: {eu: {for_each: [a]}}", ["misplaced-key api.yaml:5"]),
        ("copies: {eu: {name: E}}", ["misplaced-key api.yaml:4"]),
        ("rows: [{key: a, copies: {a: {}}}]", ["misplaced-key api.yaml:4"]),
    ],
)
def test_mistakes_in_copies(world, rest, found):
    world.settings(f'[variables]\nregions = ["eu"]\n{DEV}variables = {{ regions = ["us"] }}')
    world.write({"api.yaml": f"kind: config\ncomponent: acme.ex\nname: N\n{rest}"})

    assert mistakes(world) == found


def test_mappings_take_for_each_and_environments(world):
    world.settings(DEV)
    tables = [
        {"for_each": ["a", "b"], "source": "in.c-x.${each.key}", "copies": {"b": {"destination": "other"}}},
        {"source": "in.c-x.test", "environments": ["dev"]},
    ]
    body = {"storage": {"input": {"tables": tables}}}
    world.write({"writer.yaml": config("W", [{"key": "r", "configuration": body}], configuration=body)})

    prod, dev = (created(world, name)["config.writer"] for name in ("prod", "dev"))

    expected = [{"source": "in.c-x.a"}, {"source": "in.c-x.b", "destination": "other"}]
    assert prod["configuration"]["storage"]["input"]["tables"] == expected
    assert dev["rows"][0]["configuration"]["storage"]["input"]["tables"] == [
        *expected,
        {"source": "in.c-x.test"},
    ]
