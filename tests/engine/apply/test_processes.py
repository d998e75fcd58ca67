"""Real processes, real signals and a real terminal."""

import os
import signal
import threading

import pytest

from kbc_iac.keboola.http import LONGEST_PAUSE
from tests.support import busy_project as busy
from tests.support.busy_project import DB, config
from tests.support.faults import Gate, load, lose_reply, save
from tests.support.server import refusal
from tests.support.storage import alias, dropped, table, vault

pty = pytest.importorskip("pty", reason="needs POSIX signals and terminals")

APPLY = ("apply", "--auto-approve", "--parallelism", 1)
SIX = {f"c{number}.yaml": config(f"C{number}") for number in range(1, 7)}


def third_create(call):
    return '"configurationId": "c3"' in call.body


def kill_at(world, start, matches, *, after):
    with Gate(world.server, matches, after=after) as gate:
        process = start(*APPLY)
        gate.wait()
        process.kill()
        assert process.wait() == -signal.SIGKILL
        gate.drops = True
    return process


def test_killed_after_the_third_of_six_creates_the_next_apply_ends_with_six(world, start):
    world.write(SIX)
    process = kill_at(world, start, third_create, after=True)
    assert len(world.ui.configs()) == 3
    world.run(*APPLY, "--lock-timeout", 0).expect(1, "holds the lease", f"process {process.pid}")
    world.run("unlock", "--auto-approve").expect(0, "The lease is free")
    world.apply()
    assert [one["version"] for one in world.ui.configs().values()] == [1] * 6
    world.assert_settled()


def test_a_connection_that_drops_in_the_reply_to_a_create_makes_no_duplicate(world, start):
    world.write(SIX)
    world.server.on(third_create, lose_reply)
    output, _ = start(*APPLY).communicate()
    assert "Apply complete: 6 done" in output
    assert len(list(filter(third_create, world.server.calls))) == 1
    world.assert_settled()


@pytest.mark.parametrize(("end", "after"), [("/configs/old", True), ("/rows", True), ("/schedules", False)])
def test_a_killed_apply_is_finished_by_the_next(world, start, end, after):
    busy.prepare(world)
    beginning = save(world)
    world.apply()
    expected = busy.contents(world)
    load(world, beginning)
    kill_at(world, start, lambda call: call.is_change and call.path.endswith(end), after=after)
    world.run("unlock", "--auto-approve").expect(0, "The lease is free")
    world.apply()
    assert busy.contents(world) == expected
    world.assert_settled()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_write_in_flight_frees_the_lease_and_lists_the_rest(world, start, number):
    world.write(SIX)
    with Gate(world.server, third_create) as gate:
        process = start(*APPLY)
        gate.wait()
        process.send_signal(number)
        assert any("Finishing the writes in flight" in line for line in process.stdout)
    rest = process.stdout.read()
    assert process.wait() == 1
    assert sorted(world.ui.configs()) == [f"{DB}/c1", f"{DB}/c2", f"{DB}/c3"]
    assert all(text in rest for text in ("config.c4", "config.c5", "config.c6", "interrupted"))
    assert "Traceback" not in rest
    world.apply("--lock-timeout", 0)
    world.assert_settled()


@pytest.mark.parametrize(("typed", "code"), [(b"yes\n", 0), (b"no\n", 1), (b"\x04", 1)])
def test_only_yes_at_the_terminal_goes_ahead(world, start, typed, code):
    world.write(SIX)
    keyboard, terminal = pty.openpty()
    try:
        process = start("apply", stdin=terminal)
        os.write(keyboard, typed)
        output, _ = process.communicate(timeout=60)
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert "Apply this to prod?" in output
    assert (process.returncode, bool(world.server.writes)) == (code, code == 0)


@pytest.mark.parametrize("first", [lambda call: call.is_change, lambda call: '"rowId": "run-' in call.body])
def test_a_signal_ends_the_wait_for_a_rate_limit(world, start, first):
    """The limit lasts as long as any that is waited for, which is longer than this test waits."""
    world.write(SIX)
    is_limited = threading.Event()

    def limit(call, forward):
        if first(call):
            is_limited.set()
        return refusal(429, Retry_After=str(LONGEST_PAUSE)) if is_limited.is_set() else forward()

    world.server.intercept = limit
    process = start(*APPLY)
    assert is_limited.wait(60)
    process.terminate()
    output, _ = process.communicate(timeout=LONGEST_PAUSE / 2)
    assert (process.returncode, world.ui.configs()) == (1, {})
    assert "the lease expires by itself" in output
    assert "Traceback" not in output


def test_ctrl_c_ends_a_plan_whose_parallel_read_waits_for_a_rate_limit(world, start):
    world.write(SIX)
    is_limited = threading.Event()
    limit = refusal(429, Retry_After=str(LONGEST_PAUSE))
    world.server.on(lambda call: "/search/" in call.path, lambda _: (is_limited.set(), limit)[1])
    # Tests that run in the background would hand on their own deafness to Ctrl-C.
    process = start("plan", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert is_limited.wait(60)
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=LONGEST_PAUSE / 2)
    assert (process.returncode, output.strip()) == (1, "Interrupted.")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (table("a", "b", primary_key=["a"]), table("a", "b", primary_key=["b"])),
        (alias("in.c-raw.first"), alias("in.c-raw.second")),
        (vault(region="eu"), vault(region="us")),
    ],
)
def test_ctrl_c_leaves_no_gap_between_removing_something_and_putting_its_successor_there(
    world, start, old, new
):
    world.write({"first.yaml": table("a"), "second.yaml": table("a"), "changing.yaml": old})
    world.apply()
    world.write({"changing.yaml": new})
    with Gate(world.server, lambda call: call.method == "DELETE" and call.is_change) as gate:
        process = start(*APPLY)
        gate.wait()
        process.send_signal(signal.SIGINT)
        assert any("Finishing the writes in flight" in line for line in process.stdout)
    process.communicate()
    world.run("drift").expect(0)


def test_ctrl_c_stops_the_drop_of_a_column_also_after_a_change_of_key(world, start):
    world.write({"orders.yaml": table("a", "b", "old", primary_key=["a"])})
    world.apply()
    world.write({"orders.yaml": table("a", "b", dropped("old"), primary_key=["b"])})
    with Gate(world.server, lambda call: call.path.endswith("/snapshots")) as gate:
        process = start(*APPLY)
        gate.wait()
        process.send_signal(signal.SIGINT)
        assert any("Finishing the writes in flight" in line for line in process.stdout)
    process.communicate()
    assert "old" in world.ui.call("GET", "/v2/storage/tables/in.c-raw.orders")["columns"]
