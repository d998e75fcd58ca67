"""Table triggers and notification subscriptions."""

import pytest

from tests.support.files import EXTRACTOR, config, flow, paths
from tests.support.server import refusal

TRIGGER = {"tables": ["in.c-raw.a"]}
ALERT = {"event": "job-failed", "to": ["team@example.com", "https://hooks.example.com/1"]}


def nightly(world, **fields):
    world.write({"nightly.yaml": flow("Nightly", "config.orders", **fields)})


def triggers(world):
    return sorted(
        ([table["tableId"] for table in one["tables"]], one["coolDownPeriodMinutes"])
        for one in world.ui.triggers()
    )


@pytest.fixture
def world(world):
    world.ui.create_tables("in.c-raw.a", "in.c-raw.b")
    world.write({"orders.yaml": config("Orders")})
    nightly(world, triggers=[TRIGGER], notifications=[ALERT])
    world.apply()
    return world


def test_they_are_created_for_the_flow_in_production(world):
    (trigger,) = world.ui.triggers()
    scopes = [{one["field"]: one["value"] for one in found["filters"]} for found in world.ui.subscriptions()]
    production = str(world.ui.call("GET", "/v2/storage/dev-branches")[0]["id"])

    assert (trigger["component"], trigger["configurationId"]) == ("keboola.flow", "nightly")
    assert sorted(world.ui.recipients()) == sorted(ALERT["to"])
    assert (
        scopes
        == [{"job.component.id": "keboola.flow", "job.configuration.id": "nightly", "branch.id": production}]
        * 2
    )
    world.assert_settled()


def test_a_changed_trigger_keeps_its_id_and_its_token_and_makes_no_version(world):
    (before,) = world.ui.triggers()
    token = world.sandbox.add_token("runner", role=None)
    world.ui.call("PUT", f"/v2/storage/triggers/{before['id']}", {"runWithTokenId": token})
    world.assert_settled()
    nightly(world, triggers=[{"tables": ["in.c-raw.b"], "cooldown_minutes": 9}], notifications=[ALERT])

    world.apply()

    assert [(one["id"], str(one["runWithTokenId"])) for one in world.ui.triggers()] == [(before["id"], token)]
    assert triggers(world) == [(["in.c-raw.b"], 9)]
    assert world.ui.get("keboola.flow/nightly")["version"] == 1
    world.assert_settled()


def test_a_token_can_be_named_later(world):
    token = world.sandbox.add_token("runner", role=None)
    nightly(world, triggers=[TRIGGER | {"token_id": token}], notifications=[ALERT])

    world.apply()

    assert [str(one["runWithTokenId"]) for one in world.ui.triggers()] == [token]
    world.assert_settled()


def test_a_persons_own_subscription_is_never_ours(world):
    world.ui.subscribe("keboola.flow/nightly", "me@example.com")
    world.assert_settled()

    nightly(world, notifications=[ALERT | {"to": "new@example.com"}])
    world.apply("--overwrite-drift")
    assert sorted(world.ui.recipients()) == ["me@example.com", "new@example.com"]
    assert world.ui.triggers() == []

    world.write({"nightly.yaml": None})
    world.apply()
    assert world.ui.recipients() == ["me@example.com"]


OUTSIDE = {
    "triggers/in.c-raw.a/cooldown_minutes": lambda ui: ui.call(
        "PUT", f"/v2/storage/triggers/{ui.triggers()[0]['id']}", {"coolDownPeriodMinutes": 60}
    ),
    "triggers/in.c-raw.a": lambda ui: ui.call("DELETE", f"/v2/storage/triggers/{ui.triggers()[0]['id']}"),
    "triggers/in.c-raw.a (2)": lambda ui: ui.add_trigger("keboola.flow/nightly", "in.c-raw.a"),
    "notifications/job-failed to team@example.com": lambda ui: ui.call(
        "DELETE",
        f"/project-subscriptions/{ui.subscriptions()[ui.recipients().index('team@example.com')]['id']}",
    ),
}


@pytest.mark.parametrize("path", OUTSIDE)
def test_an_outside_change_is_drift(world, path):
    OUTSIDE[path](world.ui)

    report = world.run("drift", "--format", "json").expect(2).json

    assert (report["changes"], [paths(one) for one in report["drift"]]) == ([], [[path]])
    world.apply("--overwrite-drift")
    assert (triggers(world), len(world.ui.recipients())) == ([(["in.c-raw.a"], 5)], 2)
    world.assert_settled()


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_they_are_rolled_back(world, change):
    nightly(
        world, triggers=[TRIGGER | {"cooldown_minutes": 9}], notifications=[ALERT | {"to": "new@example.com"}]
    )
    if change == "delete":
        world.write({"nightly.yaml": None})
    world.apply()
    assert triggers(world) != [(["in.c-raw.a"], 5)]

    world.run("rollback", "--auto-approve").expect(0)

    assert (triggers(world), sorted(world.ui.recipients())) == ([(["in.c-raw.a"], 5)], sorted(ALERT["to"]))
    nightly(world, triggers=[TRIGGER], notifications=[ALERT])
    world.assert_settled()


def test_a_trigger_waits_for_its_table(world):
    nightly(world, triggers=[{"tables": ["in.c-later.t"]}], notifications=[ALERT])

    world.apply().expect(0, "trigger-waiting", "in.c-later.t")
    assert triggers(world) == [(["in.c-raw.a"], 5)]

    world.ui.create_tables("in.c-later.t")
    world.apply()
    assert triggers(world) == [(["in.c-later.t"], 5)]


@pytest.mark.parametrize(
    ("name", "path"), [("triggers", "/triggers"), ("notifications", "/project-subscriptions")]
)
def test_what_the_token_may_not_read_is_not_checked(world, name, path):
    world.server.on(lambda call: call.path.endswith(path), lambda _: refusal(403), times=99)

    world.run("plan", "--detailed-exitcode").expect(0, f"{name} were not checked")
    world.run("drift").expect(1, f"{name} were not checked")

    nightly(world)
    world.server.calls.clear()
    world.run("apply", "--auto-approve").expect(1, "cannot be listed")
    assert world.server.writes == []


def test_a_token_without_a_role_is_refused_before_any_write(world):
    world.sandbox.add_token("automation", role=None)
    world.environ["KBC_STORAGE_API_TOKEN"] = "automation"
    nightly(world, triggers=[TRIGGER])
    world.server.calls.clear()

    world.run("apply", "--auto-approve").expect(1, "cannot change the notifications of flow.nightly")

    assert world.server.writes == []


def test_those_of_an_apply_that_broke_off_are_ours_and_can_be_rolled_back(world):
    before = triggers(world), sorted(world.ui.recipients())
    nightly(world, triggers=[{"tables": ["in.c-raw.b"]}], notifications=[ALERT | {"to": ["new@example.com"]}])
    world.server.on(lambda call: call.is_write and call.path.endswith("/metadata"), lambda _: refusal(400))
    world.run("apply", "--auto-approve").expect(1)

    run = world.run("rollback", "--auto-approve").expect(0)

    assert "outside" not in run.text
    assert (triggers(world), sorted(world.ui.recipients())) == before


def test_a_first_trigger_does_not_replace_one_that_was_added_while_apply_ran(world):
    def add_theirs(forward):
        world.ui.add_trigger(f"{EXTRACTOR}/orders", "in.c-raw.b")
        return forward()

    world.write({"orders.yaml": config("Renamed", triggers=[TRIGGER])})
    world.server.on(lambda call: call.is_change, add_theirs)

    world.run("apply", "--auto-approve").expect(1, "changed while apply ran")

    assert (["in.c-raw.b"], 5) in triggers(world)


def test_a_take_over_does_not_undo_a_trigger_that_was_added_outside(world):
    world.ui.add_trigger(f"{EXTRACTOR}/orders", "in.c-raw.b")
    world.settings(owner="heir")

    assert world.steps("--take-over", "test") == ["update config.orders BLOCKED", "adopt flow.nightly"]


def test_a_trigger_that_waits_counts_as_a_difference_and_holds_back_no_other(world):
    waiting = {"tables": ["in.c-later.t"]}
    nightly(world, triggers=[TRIGGER | {"cooldown_minutes": 60}, waiting], notifications=[ALERT])

    world.apply()

    assert triggers(world) == [(["in.c-raw.a"], 60)]
    world.run("drift").expect(2, "1 not yet applied", "trigger-waiting")
    world.run("plan", "--detailed-exitcode").expect(0)


def test_a_persons_subscription_that_says_what_ours_does_outlives_ours(world):
    world.ui.subscribe("keboola.flow/nightly", "team@example.com")
    nightly(world, triggers=[TRIGGER])

    world.apply()

    assert world.ui.recipients() == ["team@example.com"]
    world.assert_settled()


def test_a_persons_subscription_for_every_branch_is_not_taken_for_ours_even_on_a_retry(world):
    world.ui.subscribe("keboola.flow/nightly", "team@example.com", every_branch=True)
    theirs = world.ui.subscriptions()[-1]
    nightly(world, triggers=[TRIGGER])
    world.server.on(lambda call: call.is_change and call.path.endswith("/metadata"), lambda _: refusal(400))
    world.run("apply", "--auto-approve").expect(1)

    world.apply()

    assert world.ui.subscriptions() == [theirs]


def test_a_subscription_for_every_branch_is_pulled_and_made_again_as_it_was(world):
    world.ui.subscribe(f"{EXTRACTOR}/orders", "me@example.com", every_branch=True)
    theirs = world.ui.subscriptions()[-1]
    world.run("pull", "--new").expect(0)
    world.apply()
    world.ui.call("DELETE", f"/project-subscriptions/{theirs['id']}")

    world.apply("--overwrite-drift")

    assert "every_branch" in world.read("orders.yaml")
    assert world.ui.subscriptions()[-1]["filters"] == theirs["filters"]


def test_a_webhook_in_the_files_shows_in_full_beside_one_that_it_starts_with(world):
    nightly(world, triggers=[TRIGGER], notifications=[ALERT | {"to": "https://hooks.example.com/1/v2"}])

    assert sorted(paths(world.plan()["changes"][0])) == [
        f"notifications/job-failed to {to}"
        for to in ("(webhook 1)", "https://hooks.example.com/1/v2", "team@example.com")
    ]


def test_a_rollback_says_that_a_trigger_comes_back_with_its_token(world):
    nightly(world, notifications=[ALERT])
    world.apply()

    world.run("rollback", "--auto-approve").expect(0, "comes back running with this token")


@pytest.mark.parametrize("where", ["notification", "task"])
def test_a_webhook_is_not_shown_when_it_leaves_with_its_sensitive_variable(world, where):
    task = {"key": "tell", "notify": ["${var.hook}"], "title": "Done"}
    fields = {
        "notification": {"notifications": [ALERT | {"to": "${var.hook}"}]},
        "task": {"phases": [{"key": "only", "tasks": [task]}]},
    }
    world.settings('sensitive = ["hook"]')
    world.environ["KBC_VAR_hook"] = "https://hooks.example.com/canary"
    world.write({"other.yaml": flow("Other", "config.orders") | fields[where]})
    world.apply()
    world.settings()
    del world.environ["KBC_VAR_hook"]
    world.write({"other.yaml": flow("Other", "config.orders")})

    for command in (
        ["plan", "--format", "markdown"],
        ["apply", "--auto-approve"],
        ["rollback", "--auto-approve"],
    ):
        assert "canary" not in world.run(*command).expect(0, "(webhook 1)").text
