"""Whatever happens to any one write of an apply that mixes all kinds, the next run finishes it and no data is lost."""

import os
import random
import re
from dataclasses import dataclass

import pytest

from kbc_iac.sandbox import Quirks
from tests.support import mixed_project as mixed
from tests.support.faults import FAULTS, Tracker, fail_afterwards, load, naming, save, states_of
from tests.support.mixed_project import ARCHIVE, CUSTOMERS, EVENTS, ORDERS, RAW, REVENUE, ROWS, TEMPORARY
from tests.support.server import refusal
from tests.support.world import World, open_world

# A test that needs a run for each write tries a few. Set this to try them all, which takes many minutes.
IS_FULL = bool(os.environ.get("KBC_IAC_FULL_FAULT_MATRIX"))

WRITE_FAULTS = {
    "500": FAULTS["500"],
    "500-afterwards": fail_afterwards,
    "lost-reply": FAULTS["lost-reply"],
}
# A new column stays, and so does a greater length. A release is not in the journal: the next apply adopts the table.
_NOT_UNDONE = {
    **dict.fromkeys([ORDERS, CUSTOMERS], ("columns", "definition")),
    f"{RAW}.paid": ("definition",),  # it is its source's
    ARCHIVE: ("has_record",),
}
QUIRKS = {"usual": Quirks(), "opposite": Quirks.opposite()}


@dataclass
class Rehearsal:
    """The apply without faults: its writes, the states that it passed through, and its result."""

    world: World
    name: str
    before: dict
    states: dict = None
    writes: list = None
    result: dict = None

    def run(self, command="apply"):
        return self.world.run(command, "--auto-approve", "--parallelism", 1, "--lock-timeout", 0)

    def die_at(self, saved):
        load(self.world, saved)
        self.world.run("unlock", "--auto-approve").expect(0)

    def assert_can_go_on(self):
        plan = self.world.plan()
        assert plan["drift"] == []
        assert [change for change in plan["changes"] if change["blocked"]] == []
        assert [found for found in plan["diagnostics"] if found["severity"] == "error"] == []

    def assert_finished(self):
        world = self.world
        assert mixed.contents(world) == self.result
        world.assert_settled()
        assert_nothing_forced_or_leaked(world)
        snapshots = mixed.snapshots_in_journal(world)
        assert snapshots.keys() == {ORDERS, TEMPORARY}
        for table_id, ids in snapshots.items():
            assert_holds(mixed.rows_in_snapshot(world, ids[-1]), ROWS[table_id])


@pytest.fixture(scope="module", params=QUIRKS)
def rehearsal(request, tmp_path_factory):
    with open_world(tmp_path_factory.mktemp("project"), QUIRKS[request.param]) as world:
        mixed.prepare(world)
        one = Rehearsal(world, request.param, mixed.contents(world))
        one.states, requests = states_of(world, lambda: one.run().expect(0))
        one.writes = [name for name, call in requests.items() if call.is_write]
        one.result = mixed.contents(world)
        yield one


def some(names, seed, count=3):
    return list(names) if IS_FULL else random.Random(seed).sample(list(names), count)


def assert_holds(rows, expected):
    assert [{name: row.get(name) for name in expected[0]} for row in rows] == expected


def assert_nothing_forced_or_leaked(world):
    assert [call for call in world.server.calls if "force" in f"{call.query} {call.body}".lower()] == []
    stored = save(world)
    assert [password for password in mixed.PASSWORDS if password.encode() in stored] == []


def without_legacy(rows):
    return [{name: row[name] for name in row if name != "legacy"} for row in rows]


def test_the_undisturbed_apply_does_every_kind_of_write(rehearsal):
    buckets, tables = rehearsal.result["buckets"], rehearsal.result["tables"]
    assert {id: (one["displayName"], one["sharing"], one["source"]) for id, one in buckets.items()} == {
        RAW: ("Sources", "organization", None),
        "in.c-partner": ("partner", None, "out.c-rates"),
        "in.c-weather": ("weather", None, "out.c-weather"),
        "out.c-public": ("public", None, None),
        "out.c-reporting": ("Reports", "specific-projects", None),
        "out.c-undeclared": ("undeclared", None, None),
    }
    assert {id: (one["columns"], one["source"]) for id, one in tables.items()} == {
        ORDERS: (["id", "status", "total", "coupon", "paid_at"], None),
        CUSTOMERS: (["id", "region", "email"], None),
        ARCHIVE: (["id"], None),
        EVENTS: (["id"], None),
        REVENUE: (["day", "total"], None),
        "out.c-undeclared.notes": (["id", "text"], None),
        f"{RAW}.paid": (["id", "status"], ORDERS),
        f"{RAW}.short": (["id"], ORDERS),
        f"{RAW}.latest": (["id", "region", "email"], CUSTOMERS),
        f"{RAW}.days": (["day"], REVENUE),
    }
    assert [id for id in tables if not tables[id]["has_record"]] == [ARCHIVE, EVENTS]
    assert tables[CUSTOMERS]["primaryKey"] == ["id", "region"]
    assert [tables[f"{RAW}.{name}"]["aliasFilter"]["values"] for name in ("paid", "short")] == [
        ["sent"],
        ["paid"],
    ]
    assert [trigger[:2] for trigger in rehearsal.result["triggers"]] == [["nightly", REVENUE]]
    plain = {"region": "us", "currency": "EUR", "theirs": "kept"}
    assert rehearsal.result["vault"] == {"password": f"sealed {mixed.PASSWORDS[1]}", **plain}


def test_the_undisturbed_apply_keeps_all_that_no_file_declares(rehearsal):
    """Each other test ends by comparing the project with this one."""
    result, theirs = rehearsal.result, {"by-hand": "v", "by-job": "v"}
    assert result["buckets"][RAW]["metadata"] == {"team": "platform", **theirs}
    assert result["tables"][ORDERS]["metadata"] == {"team": "sales", **theirs}
    for table_id in (ORDERS, CUSTOMERS, ARCHIVE, EVENTS):
        assert_holds(result["rows"][table_id], without_legacy(ROWS[table_id]))
    load(rehearsal.world, list(rehearsal.states.values())[-1])
    rehearsal.assert_finished()


@pytest.mark.parametrize("fault", WRITE_FAULTS)
def test_an_apply_survives_a_fault_at_the_first_attempt_of_every_write(rehearsal, fault):
    world, faulted = rehearsal.world, set()

    def intercept(call, forward):
        if not call.is_write or call in faulted:
            return forward()
        faulted.add(call)
        return WRITE_FAULTS[fault](forward)

    load(world, rehearsal.states["the start"])
    for _ in rehearsal.writes:
        earlier = set(faulted)
        if run_with(rehearsal, intercept, lambda earlier=earlier: faulted - earlier):
            break
    rehearsal.assert_finished()


@pytest.mark.parametrize("fault", WRITE_FAULTS)
def test_an_apply_survives_a_fault_at_one_write(rehearsal, fault):
    for name in some(rehearsal.writes, f"{fault} {rehearsal.name}", 1):
        with naming(name):
            load(rehearsal.world, rehearsal.states["the start"])
            tracker = Tracker({name: WRITE_FAULTS[fault]})
            if not run_with(rehearsal, tracker, lambda tracker=tracker, name=name: [tracker.seen[name]]):
                rehearsal.run().expect(0)
            assert tracker.fired
            rehearsal.assert_finished()


def run_with(rehearsal, intercept, faulted):
    """Returns whether the apply got through. Only a write that is never sent twice may stop it."""
    server = rehearsal.world.server
    server.intercept, earlier = intercept, len(server.calls)
    run = rehearsal.run()
    server.intercept = None
    drops = [call.path for call in server.calls[earlier:] if is_drop(call)]
    assert len(drops) == len(set(drops))
    if run.code != 0:
        assert any(is_drop(call) or is_trigger(call) for call in faulted()), run.text
        run.expect(1, "could not ")
        rehearsal.assert_can_go_on()
    return run.code == 0


def test_an_apply_that_is_refused_a_write_is_finished_by_the_next(rehearsal):
    """Unlike a process that dies, it goes on with the other changes."""
    for name in some(rehearsal.writes, f"refusal {rehearsal.name}"):
        with naming(name):
            load(rehearsal.world, rehearsal.states["the start"])
            rehearsal.world.server.intercept = Tracker({name: lambda _: refusal(400)})
            rehearsal.run()
            rehearsal.world.server.intercept = None
            rehearsal.world.run("unlock", "--auto-approve").expect(0)
            rehearsal.assert_can_go_on()
            rehearsal.run().expect(0)
            rehearsal.assert_finished()


def is_drop(call):
    return call.method == "DELETE" and re.search("/(buckets|tables|columns)/[^/]+$", call.path)


def is_trigger(call):
    return call.method == "POST" and call.path.endswith("/triggers")


def test_an_apply_survives_dying_before_or_after_each_write(rehearsal):
    for state in some(rehearsal.states, f"apply {rehearsal.name}"):
        with naming(state):
            rehearsal.die_at(rehearsal.states[state])
            rehearsal.assert_can_go_on()
            rehearsal.run().expect(0)
            rehearsal.assert_finished()


def test_a_rollback_after_dying_at_any_write_loses_no_row(rehearsal):
    for state in some(rehearsal.states, f"rollback {rehearsal.name}"):
        with naming(state):
            roll_back_from(rehearsal, state)


def roll_back_from(rehearsal, state):
    world, expected = rehearsal.world, dict(ROWS)
    rehearsal.die_at(rehearsal.states[state])
    if REVENUE in mixed.rows(world):  # a job has filled the new table meanwhile
        expected[REVENUE] = [{"day": "2026-01-31", "total": "13.50"}]
        world.sandbox.load_rows(REVENUE, expected[REVENUE])
    is_begun = mixed.runs_in_journal(world)[1:] != []  # or else it undoes the apply before
    run = rehearsal.run("rollback").expect(0)
    assert_nothing_forced_or_leaked(world)
    rows = mixed.rows(world)
    if rows[ORDERS][0]["legacy"] != ROWS[ORDERS][0]["legacy"]:
        snapshot = mixed.snapshots_in_journal(world)[ORDERS][-1]
        run.expect(0, f"its values are not back, and are in the snapshot {snapshot}")
        assert_holds(mixed.rows_in_snapshot(world, snapshot), ROWS[ORDERS])
        expected[ORDERS] = without_legacy(ROWS[ORDERS])
    for table_id in expected:
        assert_holds(rows.get(table_id, []), expected[table_id])
    if is_begun:
        assert_is_back(mixed.contents(world), rehearsal.before)


def assert_is_back(now, before):
    for part in ("live", "triggers", "vault"):
        assert now[part] == before[part]
    for part in ("buckets", "tables"):
        for id, was in before[part].items():
            stays = dict.fromkeys(_NOT_UNDONE.get(id, ()))
            assert (id, now[part].get(id, {}) | stays) == (id, was | stays)
    orders = now["tables"][ORDERS]["definition"]
    columns = {column["name"]: column["definition"] for column in orders["columns"]}
    assert not any(one.get("description") for one in (orders, columns["status"]))
    assert columns["total"]["nullable"] is False


def test_a_rollback_survives_dying_before_or_after_each_write(rehearsal):
    world = rehearsal.world
    load(world, list(rehearsal.states.values())[-1])
    states, _ = states_of(world, lambda: rehearsal.run("rollback").expect(0))
    result = mixed.contents(world)
    assert_is_back(result, rehearsal.before)
    assert result["rows"][TEMPORARY] == ROWS[TEMPORARY]
    # Its last two writes close its run and free the lease. From there, a rollback undoes the apply before.
    for state in some(list(states)[:-2], f"undo {rehearsal.name}"):
        with naming(state):
            rehearsal.die_at(states[state])
            rehearsal.run("rollback").expect(0)
            assert mixed.contents(world) == result
