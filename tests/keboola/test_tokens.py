"""A token that does not fit stops an apply before its first write."""

from unittest.mock import Mock

import pytest

from kbc_iac.engine.apply import lease
from tests.support.busy_project import config
from tests.support.server import refusal

FILES = {"db.yaml": config("Database", schedules=[{"key": "daily", "cron": "0 5 * * *"}])}


def use_token(world, token="other", **rights):
    world.write(FILES)
    world.sandbox.add_token(token, **rights)
    world.environ["KBC_STORAGE_API_TOKEN"] = token


@pytest.mark.parametrize(
    ("rights", "cause", "plan_exit"),
    [
        ({"project_id": 200}, "wrong-project", 1),
        ({"role": None, "component_access": ["keboola.ex-db-mysql"]}, "limited-token", 1),
        ({"expired": True}, "401", 1),
        ({"role": "readOnly"}, "read-only-token", 0),
        ({"role": None}, "cannot-schedule", 0),
        ({"role": "guest"}, "cannot-schedule", 0),
    ],
)
def test_an_unfit_token_writes_nothing(world, rights, cause, plan_exit):
    world.sandbox.add_project(200)
    use_token(world, **rights)
    world.run("plan").expect(plan_exit)
    world.run("apply", "--auto-approve").expect(1, cause)
    assert world.server.writes == []


def test_protected_production_needs_its_own_right(world):
    world.sandbox.add_project(1, features=["protected-default-branch"])
    use_token(world, role="developer")
    world.run("apply", "--auto-approve").expect(1, "protected-branch")
    assert world.server.writes == []
    use_token(world, role="productionManager")
    world.run("apply", "--auto-approve").expect(1, "protected-branch")
    use_token(world, role="productionManager", can_manage_protected_default_branch=True)  # so it has no role
    world.run("apply", "--auto-approve").expect(1, "cannot-schedule", "user_token_env", "productionManager")
    assert world.server.writes == []


def use_second_token(world, token="of-a-user", **rights):
    world.settings(environment='user_token_env = "SECOND"')
    world.sandbox.add_token(token, **rights)
    world.environ["SECOND"] = token


@pytest.mark.parametrize(
    ("features", "role"), [(["protected-default-branch"], "productionManager"), ([], "admin")]
)
def test_a_second_token_changes_schedules_triggers_and_notifications_and_nothing_else(world, features, role):
    world.ui.create_tables("in.c-raw.a")
    world.sandbox.add_project(1, features=features)
    use_token(world, role=None, can_manage_protected_default_branch=bool(features))
    use_second_token(world, role=role)
    alert = {"event": "job-failed", "to": "team@example.com"}
    attached = {"triggers": [{"tables": ["in.c-raw.a"]}], "notifications": [alert]}
    world.write({"db.yaml": FILES["db.yaml"] | attached})

    world.apply()
    world.assert_settled()
    world.run("rollback", "--auto-approve").expect(0)

    by_second = [call for call in world.server.writes if call.token == "of-a-user"]
    assert [call.method for call in by_second] == ["POST"] * 3 + ["DELETE"] * 3
    assert not [call for call in by_second if "/components/" in call.path]
    assert world.ui.triggers() == world.ui.subscriptions() == []


@pytest.mark.parametrize(
    ("rights", "cause"),
    [
        ({"project_id": 200}, "the second token belongs to project 200"),
        ({"expired": True}, "verify the second token"),
        ({"role": "guest"}, "cannot-schedule"),
    ],
)
def test_an_unfit_second_token_writes_nothing(world, rights, cause):
    world.sandbox.add_project(200)
    use_token(world, role=None)
    use_second_token(world, **rights)
    world.run("apply", "--auto-approve").expect(1, cause)
    assert world.server.writes == []
    del world.environ["SECOND"]
    world.run("plan").expect(0)


def test_no_error_repeats_the_second_token(world):
    use_token(world, role=None)
    use_second_token(world, "s3cret-token")
    world.server.on(
        lambda call: str(call) == "POST /schedules", lambda _: refusal(403, "s3cret-token is bad")
    )
    world.run("apply", "--auto-approve").expect(1, "(hidden) is bad")


def test_a_programmatic_token_can_apply(world):
    use_token(world, "kbc_pat_other")
    world.apply()
    world.assert_settled()


def test_the_second_token_stops_writing_too_when_the_lease_runs_out(world, monkeypatch):
    use_token(world, role=None)
    use_second_token(world)
    clock = Mock(**{"monotonic.return_value": 0})
    monkeypatch.setattr(lease, "time", clock)

    def an_hour_passes(forward):
        clock.monotonic.return_value = 3600
        return forward()

    world.server.on(lambda call: call.is_change and "keboola.scheduler" in call.path, an_hour_passes)
    world.run("apply", "--auto-approve").expect(1, "the lease could not be renewed")
    assert world.ui.call("GET", "/schedules") == []


def test_the_hint_names_the_second_tokens_variable_when_it_is_empty(world):
    use_token(world, role="guest")
    world.settings(environment='user_token_env = "SECOND"')
    refused = world.run("apply", "--auto-approve").expect(
        1, "cannot-schedule", "set SECOND to", "it is empty"
    )
    assert "user_token_env" not in refused.text
