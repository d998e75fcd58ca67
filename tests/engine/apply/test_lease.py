"""The lease and the journal, and what keeps two applies apart."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from itertools import groupby
from unittest.mock import Mock

import pytest

import kbc_iac
from kbc_iac.engine.apply import journal, lease
from kbc_iac.sandbox import TOKEN
from tests.support.busy_project import config
from tests.support.faults import Gate
from tests.support.server import refusal

FILES = {f"{key}.yaml": config(key) for key in "abc"}


def ledger(world):
    (found,) = world.ui.on("GET", "keboola.variables/")
    return f"keboola.variables/{found['id']}"


def rows(world):
    found = world.ui.get(ledger(world))["rows"]
    return {row["id"]: json.loads(row["configuration"]["values"][0]["value"]) for row in found}


def add_lease(world, expires):
    value = json.dumps({"format": 1, "holder": "the night shift", "claim": "theirs", "expires": expires})
    body = {"values": [{"name": "kbc-iac", "value": value}]}
    world.ui.on("POST", ledger(world), "/rows", rowId="lease-000050", configuration=body)


def use(world, number=0):
    world.write({"first.yaml": config(f"First {number}")})
    world.apply()


def planned(world, token=TOKEN, **environ):
    """An apply that can run in a thread."""
    project = kbc_iac.load(world.directory, environ={"KBC_STORAGE_API_TOKEN": token, **environ})
    plan = kbc_iac.plan(project)
    return lambda: kbc_iac.apply(project, plan, parallelism=1, lock_timeout=60)


def is_renewal(call):
    return call.method == "PUT" and "/rows/lease-" in call.path


@pytest.mark.parametrize("contested", ["the ledger", "a free lease", "an expired lease"])
def test_two_applies_that_race_never_interleave(make_world, world, contested):
    if contested != "the ledger":
        use(world)
    if contested == "an expired lease":
        add_lease(world, "2020-01-01T00:00:00Z")
    applies = []
    for name in ("left", "right"):
        clone = make_world()
        clone.url = world.url
        clone.settings(owner=name)
        clone.write({f"{name}-{file}": content for file, content in FILES.items()})
        world.sandbox.add_token(name)
        applies.append(planned(clone, name))
    wanted = '"configurationId": "kbc-iac-' if contested == "the ledger" else '"rowId": "lease-'
    together, turns = threading.Barrier(2, timeout=60), []

    def collide(forward):
        together.wait()
        response = forward()
        turns.append(response.status_code)
        return response

    world.server.calls.clear()
    world.server.on(lambda call: wanted in call.body, collide, times=2)
    with ThreadPoolExecutor() as pool:
        assert all(outcome.succeeded for outcome in pool.map(lambda apply: apply(), applies))
    assert sorted(turns) == [201, 400]
    assert sorted(token for token, _ in groupby(call.token for call in world.server.changes)) == [
        "left",
        "right",
    ]


def test_of_two_processes_with_one_plan_the_second_waits_and_writes_nothing(world, start):
    world.write(FILES)
    with Gate(world.server, lambda call: call.is_change) as gate:
        first = start("apply", "--auto-approve")
        gate.wait()
        second = start("apply", "--auto-approve")
        assert any(f"process {first.pid}" in line for line in second.stdout)
    assert first.wait() == 0
    assert "stale" in second.stdout.read()
    assert second.wait() == 1
    assert len(world.server.changes) == 2 * len(FILES)


def test_a_plan_neither_waits_nor_writes(world):
    use(world)
    add_lease(world, "2999-01-01T00:00:00Z")
    world.write(FILES)
    world.server.calls.clear()
    assert len(world.steps()) == len(FILES)
    world.run("drift").expect(2)
    assert {call.method for call in world.server.calls} == {"GET"}


def test_a_held_lease_names_its_holder_until_it_is_unlocked(world):
    use(world)
    add_lease(world, "2999-01-01T00:00:00Z")
    world.write(FILES)
    world.server.calls.clear()
    world.run("apply", "--auto-approve", "--lock-timeout", 0.05).expect(1, "the night shift", "unlock")
    world.run("unlock").expect(1, "the night shift", "--auto-approve")
    assert world.server.writes == []
    world.run("unlock", "--auto-approve").expect(0)
    world.run("unlock").expect(0, "Nobody holds")
    world.apply("--lock-timeout", 0)


def test_a_lease_that_was_never_freed_expires(world, monkeypatch):
    world.server.on(is_renewal, lambda _: refusal(400))
    use(world)
    world.write(FILES)
    world.run("apply", "--auto-approve", "--lock-timeout", 0).expect(1, "holds the lease")
    monkeypatch.setattr(lease, "datetime", Mock(now=lambda zone: datetime.now(zone) + timedelta(minutes=1)))
    world.apply("--lock-timeout", 0)


@pytest.fixture
def renewing(world, monkeypatch):
    """Runs an apply whose first write lasts until two rounds of renewal are over, or renewal has given up."""
    monkeypatch.setattr(lease, "_RENEWAL_SHARE", 0.0005)
    over, renew_until = threading.Event(), lease.HeldLease.renew_until
    monkeypatch.setattr(lease.HeldLease, "renew_until", lambda *given: (renew_until(*given), over.set()))

    def run(renew):
        world.write(FILES)
        apply, writing, renewals = planned(world, GITHUB_RUN_ID="77"), threading.Event(), []

        def intercept(call, forward):
            if call.is_change:
                writing.set()
                over.wait(60)
            elif is_renewal(call) and writing.is_set() and not over.is_set():
                renewals.append(rows(world)["lease-000001"])
                if len(renewals) == 3:
                    over.set()
                return renew(forward)
            return forward()

        world.server.intercept = intercept
        return apply(), renewals

    return run


def test_the_lease_names_its_run_and_is_renewed(world, renewing):
    outcome, renewals = renewing(lambda forward: forward())
    assert outcome.succeeded
    assert "run 77" in renewals[0]["holder"]
    assert renewals[0]["expires"] < renewals[2]["expires"]
    assert rows(world)["lease-000001"]["expires"] is None


@pytest.mark.parametrize("cause", ["refused", "superseded"])
def test_writing_stops_when_the_lease_cannot_be_renewed(world, renewing, cause):
    def renew(forward):
        if cause == "refused":
            return refusal(400)
        add_lease(world, None)
        return forward()

    outcome, _ = renewing(renew)
    assert ["lease could not be renewed" in result.reason for result in outcome.results] == [True] * 3
    assert len(world.server.changes) == 1


def test_old_leases_and_runs_are_pruned(world, monkeypatch):
    monkeypatch.setattr(journal, "RUNS_KEPT", 2)
    for number in range(4):
        use(world, number)
    assert sorted(rows(world)) == ["lease-000004", "run-000003", "run-000004"]


def test_a_trashed_ledger_comes_back_with_its_journal(world):
    use(world)
    world.ui.delete(ledger(world))
    use(world, 1)
    assert sorted(rows(world)) == ["lease-000002", "run-000001", "run-000002"]


def test_a_rollback_gets_past_an_apply_that_changed_nothing(world):
    use(world)
    use(world, 1)
    world.write(FILES)
    world.server.on(lambda call: call.is_change, lambda _: refusal(400), times=3)
    world.run("apply", "--auto-approve").expect(1)
    for _ in range(2):
        world.run("rollback", "--auto-approve").expect(0)
    assert [one["name"] for one in world.ui.configs().values()] == ["First 0"]


@pytest.mark.parametrize(("seconds", "writes"), [(44, 6), (46, 1)])
def test_writing_stops_15_seconds_before_a_lease_that_was_not_renewed_expires(
    world, monkeypatch, seconds, writes
):
    """That margin is for a slow last request, and for the next holder's clock."""
    clock = [0]
    monkeypatch.setattr(lease, "time", Mock(monotonic=lambda: clock[0]))
    world.write(FILES)
    world.server.on(lambda call: call.is_change, lambda forward: (clock.insert(0, seconds), forward())[1])
    outcome = planned(world)()
    assert (outcome.succeeded, len(world.server.changes)) == (writes == 6, writes)


def test_a_renewal_waits_for_a_write_to_the_journal(world, monkeypatch):
    monkeypatch.setattr(lease, "_RENEWAL_SHARE", 0.0001)
    renewed, overlaps = threading.Event(), []

    def intercept(call, forward):
        if is_renewal(call):
            renewed.set()
        elif call.is_write and "run-" in call.path + call.body:
            renewed.clear()
            overlaps.append(renewed.wait(0.2))
        return forward()

    world.server.intercept = intercept
    use(world)
    assert overlaps == [False, False]


@pytest.mark.parametrize(("seconds", "may_write"), [(44, True), (46, False)])
def test_the_margin_holds_after_a_renewal_and_counts_from_when_it_was_sent(
    world, monkeypatch, seconds, may_write
):
    clock, renew_until = [0], lease.HeldLease.renew_until
    monkeypatch.setattr(lease, "time", Mock(monotonic=lambda: clock[0]))
    writing, renewed = threading.Event(), threading.Event()

    def renew_once(held, _done):
        writing.wait(60)
        clock[0] = 12
        renew_until(held, Mock(wait=Mock(side_effect=[False, True])))
        clock[0] = 12 + seconds
        renewed.set()

    def intercept(call, forward):
        if call.is_change:
            writing.set()
            renewed.wait(60)
        elif is_renewal(call):
            clock[0] += 10  # a slow answer
        return forward()

    monkeypatch.setattr(lease.HeldLease, "renew_until", renew_once)
    world.write(FILES)
    world.server.intercept = intercept
    assert (planned(world)().succeeded, len(world.server.changes)) == (may_write, 6 if may_write else 1)
