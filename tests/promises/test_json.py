"""The fields of `--format json`, which `plan`, `drift`, `validate`, `lineage` and `history` have."""

import json

import pytest

from tests.promises import situations
from tests.promises.pins import assert_kept, released, subject
from tests.support.files import config
from tests.support.lineage_files import EVERY_KIND_OF_EDGE
from tests.support.world import open_world

TYPES = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
}
USERS_VALUES = ("before", "after")
FIXED_WORDS = ("format", "action", "kind", "severity", "resource_kind", "blocked_code")


def facts(value, path=""):
    """Paths are written as jq takes them: `.changes[].address`."""
    name = path.rpartition(".")[2]
    if name in USERS_VALUES:
        yield f"{path}: is any value"
        return
    yield f"{path or '.'}: is {'null' if value is None else TYPES[type(value)]}"
    if name in FIXED_WORDS:
        yield f"{path}: can be {json.dumps(value)}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from facts(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from facts(item, f"{path}[]")


def assert_fields_kept(file, *reports):
    """A released field must not take a second type either, such as null."""
    known = set(map(subject, released(file)))
    today = {fact for report in reports for fact in facts(report)}
    assert_kept(file, today, breaks=lambda fact: ": is " in fact and subject(fact) in known)


def report_of(world, command, *arguments):
    return world.run(command, "--format", "json", *arguments).json


def prod_in_a_fleet(world, command, *arguments):
    report = report_of(world, command, "--env", "prod,local", *arguments)
    assert report["format"] == 1
    assert [entry["environment"] for entry in report["environments"]] == ["prod", "local"]
    return report["environments"][0]


alone_and_in_a_fleet = pytest.mark.parametrize("read", [report_of, prod_in_a_fleet])


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    with open_world(tmp_path_factory.mktemp("busy")) as world:
        situations.busy(world)
        situations.add_sandbox(world)
        yield world


@alone_and_in_a_fleet
@pytest.mark.parametrize("command", ["plan", "drift"])
def test_a_plan_keeps_its_fields(busy, command, read):
    assert_fields_kept("json_plan.txt", read(busy, command))


@pytest.mark.parametrize("command", ["plan", "drift"])
def test_a_plan_of_storage_and_the_vault_keeps_its_fields(world, command):
    """They have a file of their own, since a configuration's `component` must never be null, and theirs is."""
    situations.busy_storage(world)

    assert_fields_kept("json_storage.txt", report_of(world, command))


@alone_and_in_a_fleet
def test_what_is_not_managed_keeps_its_fields(busy, read):
    assert_fields_kept("json_unmanaged.txt", {"unmanaged": read(busy, "drift", "--unmanaged")["unmanaged"]})


@pytest.mark.parametrize("command", ["plan", "drift", "validate"])
def test_errors_keep_their_fields(world, command):
    situations.add_sandbox(world)
    world.write({"orders.yaml": config("${var.name}")})
    in_a_file = [report_of(world, command, "--env", "prod"), prod_in_a_fleet(world, command)]
    in_the_default_environment = report_of(world, command)
    situations.empty(world)
    without_a_project = report_of(world, command)

    for report in in_a_file:
        assert_fields_kept("json_errors.txt", report, without_a_project)
    assert_fields_kept("json_errors.txt", in_the_default_environment, in_a_file[0], without_a_project)


@alone_and_in_a_fleet
def test_lineage_keeps_its_fields(world, read):
    situations.add_sandbox(world)
    world.write(EVERY_KIND_OF_EDGE)

    assert_fields_kept("json_lineage.txt", read(world, "lineage"))


@alone_and_in_a_fleet
def test_history_keeps_its_fields(world, read):
    situations.add_sandbox(world)
    situations.every_kind_of_run(world)

    assert_fields_kept("json_history.txt", read(world, "history"))
