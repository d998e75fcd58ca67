"""Whatever happens to any one request, the next run finishes the job and nothing is lost."""

import os
import re
from dataclasses import dataclass

import pytest

from tests.support import busy_project as busy
from tests.support.busy_project import DB, STATE
from tests.support.faults import FAULTS, Tracker, load, minutes_later, naming, save, states_of
from tests.support.world import World, open_world

SHARES = 4
# Requests this far apart are faulted in the same run. Set it to 1000 to give each a run of its own.
STRIDE = int(os.environ.get("KBC_IAC_FAULT_STRIDE", "12"))


@dataclass
class Rehearsal:
    """A command's run without faults: its requests, the states that it passed through, and its result."""

    world: World
    command: str
    files: dict
    states: dict
    requests: dict
    result: dict

    def run(self):
        return self.world.run(self.command, "--auto-approve", "--parallelism", 1, "--lock-timeout", 0)

    def finish(self):
        """Only a delete that may be on its way makes the next run wait."""
        run = self.run()
        if run.code != 0:
            run.expect(1, "an earlier run got no answer to its delete")
            with minutes_later(11):
                self.run().expect(0)
        return run.code == 0

    def start_from(self, state):
        load(self.world, self.states[state])
        busy.set_files(self.world, self.files)

    def assert_finished(self):
        assert busy.contents(self.world) == self.result
        busy.assert_no_plaintext_stored(self.world)
        self.world.assert_settled()


@pytest.fixture(scope="module")
def rehearsals(tmp_path_factory):
    with open_world(tmp_path_factory.mktemp("project")) as world:
        busy.prepare(world)
        found = {"before": busy.contents(world)}
        for command, files in (("apply", busy.AFTER), ("rollback", busy.BEFORE)):
            one = found[command] = Rehearsal(world, command, files, {}, {}, {})
            busy.set_files(world, files)
            one.states, one.requests = states_of(world, lambda one=one: one.run().expect(0))
            one.result = busy.contents(world)
        yield found


def test_the_undisturbed_apply_does_every_kind_of_write(rehearsals):
    live, trash, schedules, triggers, recipients = rehearsals["apply"].result.values()
    assert triggers == [["nightly", "in.c-raw.a", 9], ["nightly", "in.c-raw.b", 9]]
    assert recipients == ["y@example.com"]
    assert sorted(key.split("/")[1] for key in live) == [
        *("archive", "db", "library", "nightly", "nightly-morning", "report", "report-variables")
    ]
    assert {key: one["state"] for key, one in trash.items()} == {
        f"{DB}/old": STATE,
        "keboola.scheduler/nightly-evening": None,
    }
    assert [one[0] for one in schedules] == ["nightly-morning"]
    db = live[f"{DB}/db"]
    assert (db["folder"], db["state"]) == ("Sources", STATE)
    assert db["configuration"] == {"parameters": {"#password": f"sealed {busy.SECRETS['DB']}"}}
    assert [(row["configuration"]["parameters"], row["state"]) for row in db["rows"]] == [
        ({"table": "c"}, STATE),
        ({"table": "d", "#key": f"sealed {busy.SECRETS['TABLE']}"}, None),
        ({"table": "a", "limit": 5}, STATE),
    ]
    assert live[f"{DB}/archive"]["rows"][0]["state"] == STATE


def test_the_undisturbed_rollback_brings_everything_back(rehearsals):
    before, after = rehearsals["before"], rehearsals["rollback"].result
    assert after | {"trash": None} == before | {"trash": None}


@pytest.mark.parametrize("command", ["apply", "rollback"])
def test_reads_change_nothing_so_dying_at_one_is_dying_after_the_last_write(rehearsals, command):
    rehearsal = rehearsals[command]
    rehearsal.start_from("the start")
    world, last, moved = rehearsal.world, [save(rehearsal.world)], []

    def watch(call, forward):
        response = forward()
        if call.is_write:
            last[0] = save(world)
        elif save(world) != last[0]:
            moved.append(call)
        return response

    world.server.intercept = watch
    rehearsal.run().expect(0)
    assert moved == []
    assert len(world.server.writes) == len(rehearsal.states) - 1


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("fault", FAULTS)
def test_an_apply_survives_a_fault_at_each_request(rehearsals, fault, share):
    survive(rehearsals["apply"], FAULTS[fault], STRIDE, share)


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.parametrize("fault", ["500", "lost-reply"])
def test_a_rollback_survives_a_fault_at_each_request(rehearsals, fault, share):
    survive(rehearsals["rollback"], FAULTS[fault], STRIDE, share)


def survive(rehearsal, fault, stride, share):
    names = list(rehearsal.requests)
    batches = [names[first::stride] for first in range(share, min(stride, len(names)), SHARES)]
    while batches:
        batch = batches.pop()
        # A retry takes the next number, so two of a kind could be one request faulted twice over.
        if twice := [name for name in batch if preceding(name) in batch]:
            batches.append(twice)
            batch = [name for name in batch if name not in twice]
        with naming(batch):
            fired = run_with_faults(rehearsal, dict.fromkeys(batch, fault))
            assert fired, "no fault fired"
        if unreached := [name for name in batch if name not in fired]:  # an earlier fault was in their way
            batches.append(unreached)


def preceding(name):
    request, _, number = name.rpartition("#")
    return f"{request}#{int(number) - 1}"


def run_with_faults(rehearsal, faults):
    world, tracker = rehearsal.world, Tracker(faults)
    rehearsal.start_from("the start")
    world.server.intercept = tracker
    run = rehearsal.run()
    world.server.intercept = None
    deletes = [call.path for call in world.server.changes if is_trashing(call)]
    if any(is_trashing(tracker.seen[name]) for name in tracker.fired):
        assert len(deletes) == len(set(deletes)) or FAULTS["429"] in faults.values()
    elif not any(is_attaching(tracker.seen[name]) for name in tracker.fired):
        run.expect(0)  # everything else may be sent again
    if run.code != 0:
        assert re.search("could not (delete|create a trigger|subscribe)", run.expect(1).text)
        assert world.plan()["drift"] == []
        assert rehearsal.finish() or FAULTS["html-502"] in faults.values()
    rehearsal.assert_finished()
    return tracker.fired


def is_attaching(call):
    return call.method == "POST" and call.path.endswith(("/triggers", "/project-subscriptions"))


def is_trashing(call):
    return call.method == "DELETE" and call.path.split("/")[-2] == "configs"


@pytest.mark.parametrize("share", range(SHARES))
def test_an_apply_survives_dying_before_or_after_each_request(rehearsals, share):
    rehearsal = rehearsals["apply"]
    for state in list(rehearsal.states)[share::SHARES]:
        with naming(state):
            rehearsal.start_from(state)
            assert rehearsal.world.plan()["drift"] == []
            rehearsal.world.run("unlock", "--auto-approve").expect(0)
            rehearsal.run().expect(0)
            rehearsal.assert_finished()


@pytest.mark.parametrize("share", range(SHARES))
def test_a_rollback_survives_dying_before_or_after_each_request(rehearsals, share):
    rehearsal = rehearsals["rollback"]
    # Its last two writes close its run and free the lease. From there, a rollback undoes the apply before.
    for state in list(rehearsal.states)[:-2][share::SHARES]:
        with naming(state):
            rehearsal.start_from(state)
            rehearsal.world.run("unlock", "--auto-approve").expect(0)
            rehearsal.run().expect(0)
            rehearsal.assert_finished()
