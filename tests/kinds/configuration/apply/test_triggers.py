"""A trigger has no id of our choosing and no branch, so a careless write doubles it or changes production."""

import pytest

from kbc_iac.kinds.configuration.plan import triggers_and_notifications as attachments
from tests.support.files import config
from tests.support.server import refusal

BRANCH = ("--branch", "try")
WATCHING = config("Orders", triggers=[{"tables": ["in.c-raw.a"]}])
NOTIFYING = {"notifications": [{"event": "job-failed", "to": "team@example.com"}]}


@pytest.fixture
def world(world):
    world.ui.create_tables("in.c-raw.a", "in.c-raw.b")
    world.write({"orders.yaml": WATCHING | NOTIFYING, "keep.yaml": config("Keep")})
    return world


@pytest.mark.parametrize("path", ["/v2/storage/triggers", "/project-subscriptions"])
def test_a_create_that_arrives_late_leaves_no_twin(world, path):
    late = []
    world.server.on(lambda call: str(call) == f"POST {path}", lambda go: (late.append(go), refusal(504))[1])
    world.run("apply", "--auto-approve").expect(1, "504")
    late[0]()
    world.apply()
    assert (len(world.ui.triggers()), len(world.ui.subscriptions())) == (1, 1)


@pytest.mark.parametrize(
    "files",
    [
        {"orders.yaml": WATCHING | {"name": "Tried", "triggers": [{"tables": ["in.c-raw.b"]}]}},
        {"orders.yaml": None},
        {"new.yaml": WATCHING | {"name": "New"}},
    ],
    ids=["changed", "deleted", "created"],
)
def test_no_trigger_or_subscription_is_written_from_a_branch(world, files):
    world.apply()
    world.write(files)
    world.server.calls.clear()
    world.apply(*BRANCH, "--create-branch")
    world.run("rollback", "--auto-approve", *BRANCH).expect(0)
    assert [str(call) for call in world.server.writes if "branch" not in call.path] == []


def test_apply_writes_none_from_a_branch_even_if_the_plan_asks_for_it(world, monkeypatch):
    monkeypatch.setattr(attachments, "_in_a_branch", lambda *_: None)
    world.apply(*BRANCH, "--create-branch").expect(0, "in.c-raw.a")
    assert (world.ui.triggers(), world.ui.subscriptions()) == ([], [])
