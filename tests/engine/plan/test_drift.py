"""Changes made outside: seen, attributed, and never undone unasked."""

from datetime import datetime

import pytest

from kbc_iac.sandbox import Quirks
from tests.support.files import EXTRACTOR, config, flow, paths
from tests.support.server import refusal
from tests.support.ui import COLLEAGUE

KEY = f"{EXTRACTOR}/orders"
ORDERS = config(
    "Orders", ["b", "a"], parameters={"host": "h", "limit": 1, "ui": {"tab": 1}}, ignore=["/parameters/ui"]
)


@pytest.fixture(params=[Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def world(request, make_world):
    world = make_world(quirks=request.param)
    world.write({"orders.yaml": ORDERS})
    world.apply()
    return world


def authorise(ui):
    ui.update(KEY, configuration=ui.get(KEY)["configuration"] | {"authorization": {"oauth_api": {"id": "9"}}})


SEEN = {
    "configuration/parameters/limit": lambda ui: ui.set_parameters(KEY, limit=2),
    "disabled": lambda ui: ui.update(KEY, isDisabled=True),
    "rows": lambda ui: ui.update(KEY, rowsSortOrder=["a", "b"]),
    "rows/new": lambda ui: ui.on("POST", KEY, "/rows", rowId="new"),
    "rows/a": lambda ui: ui.on("DELETE", KEY, "/rows/a"),
    "rows/a/disabled": lambda ui: ui.on("PUT", KEY, "/rows/a", isDisabled=True),
    "folder": lambda ui: ui.set_metadata(KEY, {"KBC.configuration.folderName": "Mine"}),
}
UNSEEN = {
    "job state": lambda ui: ui.on("PUT", KEY, "/state", state={"cursor": 1}),
    "authorisation": authorise,
    "an ignored path": lambda ui: ui.set_parameters(KEY, ui={"tab": 2}),
    "another tool's metadata": lambda ui: ui.set_metadata(KEY, {"KBC.MCP.createdBy": "true"}),
    "an edit and its revert": lambda ui: [ui.set_parameters(KEY, limit=limit) for limit in (2, 1)],
    "a workspace": lambda ui: ui.create("keboola.sandboxes/1"),
}


@pytest.mark.parametrize("path", SEEN)
def test_an_outside_change_is_reported_and_left_alone(world, path):
    SEEN[path](world.ui)
    world.write({"users.yaml": config("Users")})
    before = world.ui.get(KEY)

    world.apply()

    report = world.run("drift", "--format", "json").expect(2).json
    assert (report["changes"], [paths(drift) for drift in report["drift"]]) == ([], [[path]])
    assert world.ui.get(KEY) == before
    world.apply("--overwrite-drift")
    world.assert_settled()


@pytest.mark.parametrize("edit", UNSEEN.values(), ids=UNSEEN)
def test_what_belongs_to_the_environment_is_no_drift(world, edit):
    edit(world.ui)

    world.run("drift").expect(0)
    world.assert_settled()


def test_an_update_keeps_what_belongs_to_the_environment(world):
    authorise(world.ui)
    world.ui.set_parameters(KEY, ui={"tab": 2})
    world.edit("orders.yaml", '"h"', '"new"')

    world.apply()

    assert world.ui.get(KEY)["configuration"] == {
        "parameters": {"host": "new", "limit": 1, "ui": {"tab": 2}},
        "authorization": {"oauth_api": {"id": "9"}},
    }


def test_drift_says_who_when_and_why_to_a_token_that_only_reads(world):
    world.ui.set_parameters(KEY, limit=2, note="Too slow at night")
    world.sandbox.add_token("reader", role="readOnly")
    world.environ["KBC_STORAGE_API_TOKEN"] = "reader"

    (drift,) = world.run("drift", "--format", "json").expect(2).json["drift"]

    assert (drift["by"], drift["note"]) == (COLLEAGUE, "Too slow at night")
    assert datetime.fromisoformat(drift["at"]).utcoffset() is not None
    assert (drift["diff"][0]["before"], drift["diff"][0]["after"]) == (1, 2)


def test_unapplied_files_are_a_difference_but_no_outside_change(world):
    world.edit("orders.yaml", '"h"', '"new"')

    report = world.run("drift", "--format", "json").expect(2).json

    assert (len(report["changes"]), report["drift"]) == (1, [])


def test_drift_that_could_not_check_exits_1(world):
    world.ui.set_parameters(KEY, limit=2)
    world.server.on(lambda call: "/versions" in call.path, lambda _: refusal(500), times=99)

    report = world.run("drift", "--format", "json").expect(1).json

    assert [found["code"] for found in report["diagnostics"]] == ["api-error"]


def test_unmanaged_configurations_are_listed_on_request(world):
    world.ui.create(f"{EXTRACTOR}/theirs")
    world.ui.create("keboola.sandboxes/1")

    report = world.run("drift", "--format", "json", "--unmanaged").expect(0).json

    assert [one["id"] for one in report["unmanaged"]] == ["theirs"]


def test_changed_on_both_sides_is_blocked_until_the_files_agree(world):
    world.ui.set_parameters(KEY, limit=2)
    world.edit("orders.yaml", '"h"', '"new"')
    world.server.calls.clear()

    world.run("apply", "--auto-approve").expect(1, "kbc-iac pull", "--overwrite-drift")
    assert world.server.writes == []

    world.edit("orders.yaml", '"limit": 1', '"limit": 2')
    world.apply()
    assert world.ui.parameters(KEY) == {"host": "new", "limit": 2, "ui": {"tab": 1}}


def test_a_hotfix_that_the_files_took_over_can_be_reverted_in_the_files(world):
    world.ui.set_parameters(KEY, limit=2)
    world.edit("orders.yaml", '"limit": 1', '"limit": 2')
    assert world.steps() == ["record config.orders"]
    world.apply()

    world.edit("orders.yaml", '"limit": 2', '"limit": 1')

    assert world.steps() == ["update config.orders"]


def test_an_environment_can_let_the_files_win(world):
    world.ui.set_parameters(KEY, limit=2)
    world.settings(environment='on_drift = "overwrite"')

    world.apply()

    assert world.ui.parameters(KEY)["limit"] == 1


def test_without_history_every_difference_counts_as_outside(world):
    world.ui.set_parameters(KEY, limit=2)
    world.server.on(lambda call: "/versions/" in call.path, lambda _: refusal(404), times=99)
    assert (world.steps(), [paths(one) for one in world.plan()["drift"]]) == (
        [],
        [["configuration/parameters/limit"]],
    )

    world.edit("orders.yaml", '"limit": 1', '"limit": 2')
    world.edit("orders.yaml", '"h"', '"new"')

    assert world.steps() == ["update config.orders BLOCKED"]


def test_protect_reaches_the_record_of_a_drifted_configuration(world):
    world.ui.set_parameters(KEY, limit=2)
    world.write({"orders.yaml": ORDERS | {"protect": True}, "users.yaml": config("Users")})
    world.apply()
    assert len(world.plan()["drift"]) == 1

    world.write({"orders.yaml": None})

    assert "protected" in world.plan("--overwrite-drift")["changes"][0]["blocked"]


def test_deleted_outside_comes_back_only_on_request(world):
    world.ui.on("PUT", KEY, "/rows/a/state", state={"cursor": 7})
    world.ui.delete(KEY)

    (drift,) = world.run("drift", "--format", "json").expect(2).json["drift"]
    assert (drift["kind"], drift["by"], world.steps()) == ("deleted", COLLEAGUE, [])

    world.write({"a.yaml": flow("A", "config.orders")})
    assert world.steps() == ["create flow.a BLOCKED"]
    assert world.steps("--overwrite-drift") == ["restore config.orders", "create flow.a"]
    world.apply("--overwrite-drift")
    assert world.ui.on("GET", KEY, "/rows/a")["state"] == {"cursor": 7}
    world.assert_settled()


def test_a_schedule_that_lost_its_registration_is_drift_and_is_registered_again(world):
    world.write({"orders.yaml": ORDERS | {"schedules": [{"key": "daily", "cron": "0 5 * * *"}]}})
    world.apply()
    world.ui.call("DELETE", "/configurations/orders-daily")

    report = world.run("drift", "--format", "json").expect(2).json

    assert [paths(one) for one in report["drift"] + report["changes"]] == [["registered"], ["registered"]]
    world.apply()
    assert list(world.ui.schedules()) == ["orders-daily"]


def test_a_tag_that_only_the_schedule_has_is_registered(world):
    world.write({"orders.yaml": ORDERS | {"schedules": [{"key": "daily", "cron": "0 5 * * *"}]}})
    world.apply()
    key = "keboola.scheduler/orders-daily"
    body = world.ui.get(key)["configuration"]
    world.ui.update(key, configuration=body | {"target": body["target"] | {"tag": "1.2"}})
    world.run("pull").expect(0)

    assert [paths(one) for one in world.plan()["changes"]] == [["registered"]]


def test_a_legacy_flow_that_keboola_migrated_is_not_enabled_again(world):
    old = {
        "kind": "flow",
        "legacy": True,
        "name": "Old",
        "phases": [{"key": "p", "tasks": [{"key": "t", "run": "config.orders"}]}],
    }
    world.write({"old.yaml": old})
    world.apply()
    world.ui.update("keboola.orchestrator/old", isDisabled=True)
    world.ui.create("keboola.flow/9", name="Old")

    world.apply()
    assert world.ui.get("keboola.orchestrator/old")["isDisabled"]

    world.run("pull", "--new").expect(0)
    world.write({"old.yaml": None})
    assert sorted(step.split()[0] for step in world.steps()) == ["adopt", "delete"]
