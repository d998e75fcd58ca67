"""A second DELETE purges, so none is sent while an earlier one may still arrive."""

import pytest
from werkzeug import Response

from tests.support.faults import minutes_later, page
from tests.support.files import EXTRACTOR, config
from tests.support.server import refusal

KEY = f"{EXTRACTOR}/orders"
APPLY = ("apply", "--auto-approve", "--lock-timeout", 0)
NO_ANSWER = {
    "504": lambda _: refusal(504),
    "a proxy's 503": page(503),
    "a dropped connection": lambda _: Response(iter([b"{"]), headers={"Content-Length": "1000"}),
}


def is_delete(call):
    return call.method == "DELETE" and call.path.endswith("/configs/orders")


def deletes_sent(world):
    return sum(map(is_delete, world.server.calls))


def notes(world):
    (ledger,) = world.ui.on("GET", "keboola.variables/")
    return [row["id"] for row in ledger["rows"] if row["id"].startswith("delete-")]


@pytest.fixture
def world(world):
    world.write({"orders.yaml": config("Orders", ["a"]), "keep.yaml": config("Keep")})
    world.apply()
    world.write({"orders.yaml": None})
    return world


@pytest.mark.parametrize("fault", NO_ANSWER.values(), ids=NO_ANSWER)
def test_a_delete_that_got_no_answer_is_not_repeated_by_the_next_apply(world, fault):
    world.server.on(is_delete, fault)
    world.run(*APPLY).expect(1, "could not delete", "try again after")
    world.write({"keep.yaml": config("Renamed")})
    world.run(*APPLY).expect(1, "would purge", "1 done, 1 failed")
    assert deletes_sent(world) == 1

    world.ui.delete(KEY)  # it arrives after all
    assert list(world.ui.configs(trashed=True)) == [KEY]
    world.assert_settled()


def test_it_is_repeated_once_it_can_no_longer_arrive(world):
    world.server.on(is_delete, NO_ANSWER["504"])
    world.run(*APPLY).expect(1)
    with minutes_later(9):
        world.run(*APPLY).expect(1, "try again after")
    with minutes_later(11):
        world.apply()
    assert (list(world.ui.configs(trashed=True)), notes(world)) == ([KEY], [])


def test_an_edit_that_follows_an_unanswered_delete_does_not_hide_it(world):
    world.server.on(is_delete, lambda _: (world.ui.set_parameters(KEY, hotfix=1), refusal(504))[1])
    world.run(*APPLY).expect(1)
    world.run(*APPLY, "--overwrite-drift").expect(1, "would purge")


@pytest.mark.parametrize("status", [403, 500])
def test_a_delete_that_keboola_refused_is_repeated_at_once(world, status):
    world.server.on(is_delete, lambda _: refusal(status))
    world.run(*APPLY).expect(1)
    world.apply()
    assert (deletes_sent(world), notes(world)) == (2, [])


def test_a_token_that_cannot_purge_need_not_wait(world):
    world.sandbox.add_token("careful", can_purge_trash=False)
    world.environ["KBC_STORAGE_API_TOKEN"] = "careful"
    world.server.on(is_delete, NO_ANSWER["504"])
    world.run(*APPLY).expect(1)
    world.apply()
    assert (list(world.ui.configs(trashed=True)), notes(world)) == ([KEY], [])


def test_the_summary_says_to_wait(world):
    world.server.on(is_delete, NO_ANSWER["504"])
    for _ in range(2):
        assert "Run apply again" not in world.run(*APPLY).expect(1, "wait until the time given above").text


def test_a_delete_that_cannot_be_noted_either_leaves_the_lease_to_hold_the_next_run_back(world, caplog):
    world.server.on(
        lambda call: is_delete(call) or '"rowId": "delete-' in call.body, NO_ANSWER["504"], times=99
    )
    failed = world.run(*APPLY).expect(1, "held back only until the lease expires", "let nobody run apply")
    assert "will not wait" not in failed.text + caplog.text

    world.server.intercept = None
    world.run(*APPLY).expect(1, "holds the lease")
    assert (deletes_sent(world), notes(world)) == (1, [])
