"""The token that a new trigger runs with must exist in the project, and never expire."""

import json

import pytest
from werkzeug import Response

from tests.support.files import config
from tests.support.server import refusal

FIRST, SECOND = {"tables": ["in.c-raw.a"]}, {"tables": ["in.c-raw.b"]}


def set_triggers(world, *triggers):
    world.write({"orders.yaml": config("Orders", triggers=list(triggers))})


@pytest.fixture
def world(world):
    world.ui.create_tables("in.c-raw.a", "in.c-raw.b")
    return world


def test_a_token_that_expires_can_change_a_trigger_but_adds_none_that_would_run_with_it(world):
    pinned = FIRST | {"token_id": world.sandbox.add_token("runner", role=None)}
    expiring = world.ui.call("POST", "/v2/storage/tokens", {"canManageBuckets": True, "expiresIn": 3600})
    world.environ["KBC_STORAGE_API_TOKEN"] = expiring["token"]
    set_triggers(world, pinned)
    world.apply()
    set_triggers(world, pinned, SECOND)
    world.server.calls.clear()

    world.run("apply", "--auto-approve").expect(1, "cannot-attach", "`token_id`")

    assert world.server.writes == []
    set_triggers(world, SECOND)
    world.apply()
    world.assert_settled()


@pytest.mark.parametrize(
    ("look_up", "cause"),
    [
        (lambda _: refusal(404), "not among the project's Storage tokens"),
        (lambda forward: Response(json.dumps(forward().json | {"expires": "2030-01-01"})), "which expires"),
    ],
    ids=["unknown", "expires"],
)
def test_a_programmatic_token_serves_only_if_its_id_names_a_lasting_storage_token(world, look_up, cause):
    token_id = world.sandbox.add_token("kbc_pat_dana")
    world.environ["KBC_STORAGE_API_TOKEN"] = "kbc_pat_dana"
    set_triggers(world, FIRST)
    world.server.on(lambda call: call.path.endswith(f"/tokens/{token_id}"), look_up)

    world.run("apply", "--auto-approve").expect(1, "cannot-attach", cause)

    assert world.server.writes == []
    world.apply()
    assert [str(trigger["runWithTokenId"]) for trigger in world.ui.triggers()] == [token_id]
