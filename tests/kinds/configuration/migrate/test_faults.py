"""A kill or a lost reply at any write: each schedule and trigger starts one enabled flow, and the next run finishes."""

from dataclasses import dataclass

import pytest

from tests.support.faults import Tracker, load, lose_reply, minutes_later, naming, states_of
from tests.support.migration import NEW, NIGHTLY, OLD, all_start, set_up, starters, subscribers
from tests.support.server import refusal
from tests.support.world import World, open_world


@dataclass
class Rehearsal:
    world: World
    command: str
    file: str
    flow: str  # the one that runs in the end
    states: dict | None = None
    requests: dict | None = None

    def run(self):
        return self.world.run(self.command, "--auto-approve", "--parallelism", 1, "--lock-timeout", 0)

    def start_from(self, state):
        load(self.world, self.states[state])
        self.world.write({"nightly.yaml": self.file})

    def assert_one_flow_runs(self):
        enabled = {key for key, config in self.world.ui.configs().items() if not config["isDisabled"]}
        working = [starter for starter, flow in starters(self.world.ui) if flow in enabled]
        assert working == [starter for starter, _ in all_start(None)]

    def assert_finished(self):
        assert starters(self.world.ui) == all_start(self.flow)
        assert subscribers(self.world.ui, self.flow) == ["ops@example.com"]
        flows = {key: one["isDisabled"] for key, one in self.world.ui.configs().items() if key in (OLD, NEW)}
        assert flows == ({OLD: True, NEW: False} if self.flow == NEW else {OLD: False})
        self.world.assert_settled()


@pytest.fixture(scope="module")
def rehearsals(tmp_path_factory):
    with open_world(tmp_path_factory.mktemp("project")) as world:
        set_up(world).run("migrate").expect(0)
        conditional = world.read("nightly.yaml")
        found = {
            "apply": Rehearsal(world, "apply", conditional, NEW),
            "rollback": Rehearsal(world, "rollback", NIGHTLY, OLD),
            "apply again": Rehearsal(world, "apply", conditional, NEW),
            "take over": Rehearsal(world, "apply", conditional, NEW),
        }
        for name, one in found.items():
            if name == "take over":
                found["apply"].start_from("the start")
                assert world.sandbox.convert_flows() == {"nightly": "converted"}
            world.write({"nightly.yaml": one.file})
            one.states, one.requests = states_of(world, lambda one=one: one.run().expect(0))
            one.assert_finished()
        yield found


@pytest.fixture
def rehearsal(request, rehearsals):
    return rehearsals[request.param]


@pytest.mark.parametrize("rehearsal", ["apply", "rollback", "apply again", "take over"], indirect=True)
def test_a_kill_after_any_write(rehearsal):
    # A rollback's last two writes close its run and free the lease. From there, one undoes the apply before.
    for state in list(rehearsal.states)[: -2 if rehearsal.command == "rollback" else None]:
        with naming(state):
            rehearsal.start_from(state)
            rehearsal.assert_one_flow_runs()
            if rehearsal.command == "apply":
                assert rehearsal.world.plan()["drift"] == []
            rehearsal.world.run("unlock", "--auto-approve").expect(0)
            rehearsal.run().expect(0)
            rehearsal.assert_finished()


@pytest.mark.parametrize("rehearsal", ["apply", "rollback", "take over"], indirect=True)
def test_a_lost_reply_to_any_write(rehearsal):
    for name in (name for name, call in rehearsal.requests.items() if call.is_write):
        with naming(name):
            rehearsal.start_from("the start")
            rehearsal.world.server.intercept = tracker = Tracker({name: lose_reply})
            rehearsal.run().expect(0)
            assert tracker.fired == {name}
            rehearsal.assert_finished()


@pytest.mark.parametrize("rehearsal", ["apply", "take over"], indirect=True)
def test_a_refusal_of_any_change(rehearsal):
    for name in (name for name, call in rehearsal.requests.items() if call.is_change):
        with naming(name):
            rehearsal.start_from("the start")
            rehearsal.world.server.intercept = Tracker({name: lambda _: refusal(400)})
            rehearsal.run().expect(1, "incomplete")
            rehearsal.world.server.intercept = None
            rehearsal.assert_one_flow_runs()
            with minutes_later(11):
                rehearsal.run().expect(0)
            rehearsal.assert_finished()


def test_a_killed_migration_can_be_rolled_back(rehearsals):
    forth, back = rehearsals["apply"], rehearsals["rollback"]
    first_change = next(
        index for index, name in enumerate(forth.states) if name.endswith("keboola.flow/configs")
    )
    for state in list(forth.states)[first_change:]:
        with naming(state):
            forth.start_from(state)
            forth.world.run("unlock", "--auto-approve").expect(0)
            forth.world.write({"nightly.yaml": NIGHTLY})
            back.run().expect(0)
            back.assert_finished()


def test_an_apply_after_a_killed_rollback_migrates_again(rehearsals):
    back, forth = rehearsals["rollback"], rehearsals["apply"]
    for state in back.states:
        with naming(state):
            back.start_from(state)
            back.world.run("unlock", "--auto-approve").expect(0)
            back.world.write({"nightly.yaml": forth.file})
            forth.run().expect(0)
            forth.assert_finished()
