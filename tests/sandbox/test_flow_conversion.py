"""The sandbox's copy of Keboola's converter, observed through the API under both sets of quirks."""

from unittest.mock import ANY

import pytest

from kbc_iac.sandbox import SandboxError
from tests.sandbox.legacy_flows import (
    FLOW,
    LEGACY,
    SCHEDULER,
    add_legacy,
    add_schedule,
    configs,
    graph,
    runs,
    schedule_body,
    task,
)
from tests.sandbox.storage_api import RAW

NEW = f"{configs(FLOW)}/f"
CONVERTED = {"f": "converted"}


@pytest.fixture
def api(storage):
    return storage.api


def everything(api):
    paths = ("/schedules", "triggers", "/project-subscriptions")
    return api.listed("include=configuration"), [api("GET", path) for path in paths]


def add_trigger(storage, token_id, *tables, flow_id="f"):
    for name in tables:
        definition = {"name": name, "columns": [{"name": "id"}]}
        storage("POST", f"buckets/{RAW}/tables-definition", definition)
    trigger = {"component": LEGACY, "configurationId": flow_id, "coolDownPeriodMinutes": 5}
    watched = [f"{RAW}.{name}" for name in tables]
    return storage("POST", "triggers", trigger | {"runWithTokenId": token_id, "tableIds": watched})


def subscribe(api, event, flow_id="f", branch=None):
    wanted = {"job.component.id": LEGACY, "job.configuration.id": flow_id, "branch.id": branch}
    filters = [{"field": field, "value": value} for field, value in wanted.items() if value]
    recipient = {"channel": "email", "address": "ops@example.com"}
    return api("POST", "/project-subscriptions", {"event": event, "recipient": recipient, "filters": filters})


def called_component(api, path):
    return api("GET", path)["configuration"]["tasks"][0]["task"]["componentId"]


def test_a_chain_becomes_a_new_flow_of_the_same_id_and_the_old_one_is_disabled(api):
    body = graph([2], []) | {"legacyConfigId": "9"}
    body["phases"][0]["behavior"] = {"onError": "stop"}
    body["tasks"][0] = task(11, 1, {"configRowIds": ["r"]}, enabled=True, continueOnFailure=False)
    old = add_legacy(api, body=body, description="Loads")
    api.tag(old, "kbc-iac.record", "ours")

    assert api.sandbox.convert_flows() == CONVERTED

    new, job = api("GET", NEW), {"type": "job", "mode": "run", "configId": "7"}
    assert new["configuration"] == {
        "legacyConfigId": "9",
        "phases": [
            {"id": "1", "name": "Phase"},
            {"id": "2", "name": "Phase", "next": [{"id": ANY, "goto": "1"}]},
        ],
        "tasks": [task("11", "1", job | {"configRowIds": ["r"]}, enabled=True), task("12", "2", job)],
    }
    assert (new["name"], new["description"], new["version"], new["isDisabled"]) == (
        "Orders",
        "Loads",
        1,
        False,
    )
    assert str(new["creatorToken"]["id"]) not in [token["id"] for token in api("GET", "tokens")]
    assert api("GET", f"{NEW}/metadata") == []
    assert (api("GET", old)["isDisabled"], api("GET", old)["configuration"]) == (True, body)


def test_tolerated_tasks_become_a_condition_on_their_phase(api):
    tasks = [task(11, 1, continueOnFailure=True), task(12, 1), task(21, 2, continueOnFailure=True)]
    add_legacy(api, body=graph([], [1]) | {"tasks": tasks})

    api.sandbox.convert_flows()

    operator, end = {"type": "operator", "operator": "CONTINUE_ON_FAILURE"}, {"id": ANY, "goto": None}
    assert [phase["next"] for phase in api("GET", NEW)["configuration"]["phases"]] == [
        [{"id": ANY, "goto": "2", "condition": operator | {"phase": "1", "tasks": ["11"]}}, end],
        [{"id": ANY, "goto": None, "condition": operator | {"phase": "2", "tasks": ["21"]}}, end],
    ]


def test_transitions_and_schedules_get_other_ids_in_each_project(storage):
    ids = set()
    for project_id, api in {1: storage.api, 2: storage.project(2).api}.items():
        add_legacy(api)
        add_schedule(api)
        assert api.sandbox.convert_flows(project_id=project_id) == CONVERTED
        ids.add(api("GET", NEW)["configuration"]["phases"][0]["next"][0]["id"])
        ids.add(api("GET", f"/schedules?componentId={FLOW}")[0]["configurationId"])
    assert len(ids) == 4


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (graph([], [1], [1, 2]), 'the phase "3" waits for several phases'),
        (graph([], [1], [1]), 'several phases wait for the phase "1"'),
        (graph([], []), "several phases come first"),
        (graph([], [3], [2]), "its phases wait for each other"),
        (graph([1]), "its phases wait for each other"),
        (graph([9]), 'the phase "1" waits for one that does not exist'),
        ({}, "it has no phase"),
        (graph([]) | {"tasks": []}, 'the phase "1" has no enabled task'),
        (graph([]) | {"tasks": [task(11, 1, enabled=False)]}, 'the phase "1" has no enabled task'),
        (graph([]) | {"tasks": [task(11, 9)]}, 'the task "11" is in a phase that does not exist'),
        (graph([]) | {"tasks": [task(11, 1), task("11", 1)]}, "two tasks have the same id"),
        (graph([]) | {"tasks": [task(11, 1, {"mode": "debug"})]}, 'the task "11" has the mode "debug"'),
        (graph([]) | {"tasks": 5}, '"tasks" must be a list.'),
        (graph([]) | {"tasks": [None]}, 'Expected an object in "tasks".'),
    ],
)
def test_a_refused_flow_is_left_as_it_is(api, body, reason):
    add_legacy(api, body=body)
    add_schedule(api)
    before = everything(api)

    assert api.sandbox.convert_flows() == {"f": f"refused: {reason}"}
    assert everything(api) == before


def test_a_flow_of_that_id_makes_it_skip_and_leave_the_old_one_enabled(api):
    add_legacy(api)
    add_schedule(api)
    api.create("f", component=FLOW)
    before = everything(api)

    assert api.sandbox.convert_flows() == {"f": "skipped: a conditional flow of this id exists"}
    assert everything(api) == before


def test_a_flow_of_that_id_in_the_trash_is_taken_over(api):
    add_legacy(api)
    api("DELETE", api.create("f", component=FLOW))

    assert api.sandbox.convert_flows() == CONVERTED
    assert len(api("GET", NEW)["configuration"]["phases"]) == 2


def test_a_disabled_flow_gives_a_disabled_one(api):
    old = add_legacy(api, isDisabled=True)

    api.sandbox.convert_flows()

    assert (api("GET", NEW)["isDisabled"], api("GET", old)["version"]) == (True, 1)


def test_nothing_is_converted_on_a_protected_default_branch(api):
    add_legacy(api)
    api.sandbox.add_project(1, features=["protected-default-branch"])

    assert api.sandbox.convert_flows() == {"f": "refused: the default branch is protected"}
    assert api("GET", configs(FLOW)) == []


def test_only_the_named_flows_are_converted_and_none_if_one_is_unknown(api):
    add_legacy(api)
    add_legacy(api, "g")
    add_legacy(api, "in-branch", branch=api.new_branch())
    api("DELETE", add_legacy(api, "trashed"))

    for unknown in ("in-branch", "trashed"):
        with pytest.raises(SandboxError, match=f'"{unknown}". Its legacy flows are: f, g.'):
            api.sandbox.convert_flows("g", unknown)
    assert api.sandbox.convert_flows("f", "f") == CONVERTED
    assert [flow["id"] for flow in api("GET", configs(FLOW))] == ["f"]


def test_a_schedule_is_cloned_on_the_old_token_and_the_old_one_stays_active(api):
    add_legacy(api)
    add_schedule(api)
    add_schedule(api, "other", "g")
    api.create("broken", component=SCHEDULER, configuration={"target": "f"})
    before = api("GET", "/schedules")

    api.sandbox.convert_flows()

    *old, new = api("GET", "/schedules")
    assert old == before
    assert new["tokenId"] == before[0]["tokenId"]
    clone = api("GET", f"{configs(SCHEDULER)}/{new['configurationId']}")
    assert clone["configuration"] == schedule_body(component=FLOW)


@pytest.mark.parametrize(("state", "is_active"), [("enabled", False), ("disabled", True)])
def test_a_clone_is_not_activated_unless_the_old_schedule_is_both_enabled_and_active(api, state, is_active):
    add_legacy(api)
    api("PUT", add_schedule(api, activate=is_active), {"configuration": schedule_body(state=state)})

    api.sandbox.convert_flows()

    assert api("GET", configs(SCHEDULER))[1]["configuration"] == schedule_body(component=FLOW, state=state)
    assert api("GET", f"/schedules?componentId={FLOW}") == []


def test_a_schedule_that_cannot_be_activated_undoes_the_flow(api):
    add_legacy(api)
    api("PUT", add_schedule(api), {"configuration": schedule_body(cronTab="daily")})
    before = everything(api)

    assert api.sandbox.convert_flows()["f"].startswith('refused: the schedule "s" cannot be activated')
    assert everything(api) == before


def test_triggers_are_cloned_with_the_tables_that_are_left(storage, api):
    add_legacy(api)
    token_id = api.sandbox.add_token("machine", role=None)
    source = add_trigger(storage, token_id, "kept", "dropped")
    add_trigger(storage, token_id, "gone")
    add_trigger(storage, token_id, "other", flow_id="g")
    for name in ("dropped", "gone"):
        storage("DELETE", f"tables/{RAW}.{name}")
    before = api("GET", "triggers")

    api.sandbox.convert_flows()

    *old, clone = api("GET", "triggers")
    assert old == before
    own = {"id": ANY, "lastRun": ANY, "creatorToken": api("GET", NEW)["creatorToken"]}
    assert clone == source | own | {"component": FLOW, "tables": [{"tableId": f"{RAW}.kept"}]}


def test_a_trigger_on_the_token_of_a_person_undoes_only_that_flow(storage, api):
    old = add_legacy(api)
    add_legacy(api, "g")
    add_schedule(api)
    trigger = add_trigger(storage, api("GET", "tokens/verify")["id"], "orders")

    refusal = f"refused: the trigger {trigger['id']} runs with a person's token"
    assert api.sandbox.convert_flows() == {"f": refusal, "g": "converted"}
    assert [flow["id"] for flow in api("GET", configs(FLOW))] == ["g"]
    assert len(api("GET", configs(SCHEDULER))) == len(api("GET", "/schedules")) == 1
    assert not api("GET", old)["isDisabled"]


def test_subscriptions_are_cloned_except_for_warnings_and_deleted_branches(storage, api):
    add_legacy(api)
    deleted = api.new_branch("deleted")
    cloned = [subscribe(api, "job-failed"), subscribe(api, "job-succeeded", branch=api.new_branch())]
    subscribe(api, "job-succeeded-with-warning")
    subscribe(api, "job-failed", branch=deleted)
    subscribe(api, "job-failed", "g")
    storage("DELETE", f"dev-branches/{deleted}")
    before = api("GET", "/project-subscriptions")

    api.sandbox.convert_flows()

    component = {"field": "job.component.id", "value": FLOW, "operator": "=="}
    clones = [old | {"id": ANY, "filters": [component, *old["filters"][1:]]} for old in cloned]
    assert api("GET", "/project-subscriptions") == before + clones


def test_parents_of_both_kinds_are_pointed_at_the_new_flow(api):
    add_legacy(api, "12")
    parents = [add_legacy(api, body=runs(12)), api.create("p", component=FLOW, configuration=runs("12"))]
    unrelated = add_legacy(api, "unrelated", runs("f"))

    api.sandbox.convert_flows("12")

    assert [called_component(api, parent) for parent in parents] == [FLOW, FLOW]
    assert api("GET", unrelated)["version"] == 1


@pytest.mark.parametrize(("child", "component"), [(graph([]), FLOW), (graph([], []), LEGACY)])
def test_a_converted_parent_follows_a_child_only_if_that_is_converted_too(api, child, component):
    add_legacy(api, body=runs("child"))
    add_legacy(api, "child", child)

    api.sandbox.convert_flows()

    assert called_component(api, NEW) == component


@pytest.mark.parametrize(("is_disabled", "component"), [(False, FLOW), (True, LEGACY)])
def test_parents_follow_a_flow_that_was_there_already_unless_it_was_given_up(api, is_disabled, component):
    add_legacy(api)
    api.create("f", component=FLOW, isDisabled=is_disabled)
    parent = api.create("parent", component=FLOW, configuration=runs("f"))

    api.sandbox.convert_flows()

    assert called_component(api, parent) == component
