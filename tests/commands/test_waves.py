"""Waves, `--keep-going`, and the warning of a secret that several projects get."""

import signal
import threading
from itertools import dropwhile

import pytest

from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.lease import holding_lease
from kbc_iac.keboola.session import Access, open_session
from tests.support.faults import Gate
from tests.support.files import flow
from tests.support.fleet import answering, is_change_in, limits, set_up, set_waves, written_to
from tests.support.server import refusal
from tests.support.storage import bucket, table
from tests.support.ui import Ui

NAMES = ["acme", "globex", "canary", "initech"]
EVERYWHERE = ("--env", "*", "--auto-approve")


@pytest.fixture
def fleet(world):
    return set_up(world, NAMES)


@pytest.fixture
def waves(fleet):
    set_waves(fleet, [["canary"], ["acme", "globex"]])
    return fleet


def assert_no_lease_is_held(world):
    for name in NAMES:
        world.run("unlock", "--env", name).expect(0, "Nobody holds the lease.")


def test_a_wave_goes_side_by_side_and_the_next_waits_for_it(waves):
    both = threading.Barrier(2, timeout=20)

    def meet(call, forward):
        if call.is_change and call.path.endswith("/configs") and call.token[9:] in ("acme", "globex"):
            both.wait()
        return forward()

    waves.server.intercept = meet
    run = waves.apply("--env", "*").expect(0, "Applied (4): canary, acme, globex, initech")

    wave_of = {"canary": 1, "acme": 2, "globex": 2, "initech": 3}
    order = [wave_of[call.token.removeprefix("token-of-")] for call in waves.server.writes]
    assert (order, both.broken) == (sorted(order), False)
    assert "Waves:\n  1. canary\n  2. acme, globex\n  3. initech\n" in run.out
    assert_no_lease_is_held(waves)


def test_every_line_of_a_wave_names_its_environment(fleet):
    set_waves(fleet, [["*"]])
    fleet.write({"raw.yaml": bucket(), "old.yaml": table("id")})
    fleet.apply("--env", "*")
    fleet.write({"old.yaml": table("id") | {"drop": True}})
    fleet.edit("orders.yaml", "limit: 1", "limit: 2")
    fleet.server.on(
        lambda call: is_change_in("globex")(call) and "orders" in call.path, lambda _: refusal(400)
    )

    run = fleet.run("apply", *EVERYWHERE, "-vv").expect(
        1, "acme:    took the snapshot", "globex:  failed  update"
    )

    results = run.out.partition("Wave 1 of 1: acme, globex, canary, initech\n")[2].partition("\n\n")[0]
    progress = dropwhile(lambda line: line.startswith("GET "), run.err.splitlines())  # those are the plan's
    assert {line.partition(":")[0] for line in (*results.splitlines(), *progress)} == set(NAMES)


def test_the_waves_are_shown_before_the_one_question(waves):
    with answering("no"):
        run = waves.run("apply", "--env", "*,!acme").expect(1, "Apply this to 3 environments, in 3 waves?")

    assert run.out.endswith("Waves:\n  1. canary\n  2. globex\n  3. initech\n")
    assert waves.server.writes == []


def test_a_failure_lets_its_wave_finish_and_stops_the_next(waves):
    waves.server.on(is_change_in("acme"), lambda _: refusal(400))

    waves.run("apply", *EVERYWHERE).expect(
        1, "Applied (2): canary, globex\nFailed (1): acme\nNot attempted (1): initech\n"
    )

    assert "initech" not in written_to(waves)
    waves.apply("--env", "*").expect(0, "Applied (2): acme, initech")


def test_the_question_says_which_wave_is_the_last(waves):
    del waves.environ["TOKEN_acme"]

    with answering("yes"):
        run = waves.run("apply", "--env", "*").expect(1, "acme:   error[missing-token]")

    assert (
        "stop after the wave of acme, which could not be planned, and leaves the 1 after it alone" in run.err
    )
    assert written_to(waves) == ["canary", "globex"]


def test_a_plan_that_went_stale_during_an_earlier_wave_is_refused(waves):
    waves.apply("--env", "*")
    waves.edit("orders.yaml", "limit: 1", "limit: 2")
    colleague = Ui(waves.sandbox, 101)

    def edit_first(forward):
        colleague.set_parameters("acme.ex/orders", limit=7)
        return forward()

    waves.server.on(is_change_in("canary"), edit_first)
    waves.run("apply", *EVERYWHERE).expect(1, "globex: error[stale-plan]")

    assert limits(waves) == [2, 7, 2, 1]


def test_a_lease_holds_back_only_its_own_environment(waves):
    with (
        open_session(Access(waves.url, "101", "token-of-globex")) as session,
        holding_lease(JournalStore(session), "A colleague", 0, threading.Event()),
    ):
        run = waves.run("apply", *EVERYWHERE, "--lock-timeout", 0.05)

    run.expect(1, "globex: error[locked]", "Applied (2): canary, acme\nFailed (1): globex")


def test_ctrl_c_frees_every_lease_and_the_summary_is_true(waves, start):
    waves.write({"nightly.yaml": flow("Nightly", "config.orders")})
    with Gate(waves.server, is_change_in("globex")) as gate:
        process = start("apply", *EVERYWHERE)
        gate.wait()
        next(line for line in process.stdout if line.startswith("acme:   Apply complete"))
        process.send_signal(signal.SIGINT)
        next(line for line in process.stdout if "Finishing the writes in flight" in line)
    rest = process.stdout.read()

    assert process.wait() == 1
    assert "Applied (2): canary, acme\nInterrupted (1): globex\nNot attempted (1): initech\n" in rest
    assert_no_lease_is_held(waves)
    waves.apply("--env", "*").expect(0, "Applied (2): globex, initech")


def test_ctrl_c_without_waves_is_no_failure(fleet, start):
    fleet.write({"nightly.yaml": flow("Nightly", "config.orders")})
    with Gate(fleet.server, is_change_in("globex")) as gate:
        process = start("apply", *EVERYWHERE)
        gate.wait()
        process.send_signal(signal.SIGINT)
        next(line for line in process.stdout if "Finishing the writes in flight" in line)
    rest = process.stdout.read()

    assert process.wait() == 1
    assert "Interrupted (1): globex\nNot attempted (2): canary, initech\nTo finish, apply again" in rest


def test_two_environments_of_one_project_take_turns(fleet):
    fleet.edit("kbc-iac.toml", '101\ntoken_env = "TOKEN_globex"', '100\ntoken_env = "TOKEN_acme"')
    set_waves(fleet, [["*"]])

    run = fleet.run("apply", *EVERYWHERE, "--lock-timeout", 0)

    run.expect(
        1, "  2. globex\n  globex waits for acme, which is the same project.", "globex: error[stale-plan]"
    )
    fleet.run("plan", "--env", "acme", "--detailed-exitcode").expect(0)


def test_sandboxes_are_not_taken_for_one_project(fleet):
    sandboxes = "[environments]\na.sandbox = true\nb.sandbox = true"
    fleet.write({"kbc-iac.toml": f'format = 1\nowner = "test"\nrollout.waves = [["*"]]\n{sandboxes}'})

    fleet.apply("--env", "*").expect(0, "Wave 1 of 1: a, b")


def share_and_link(sharer, linker, name="shared"):
    link = {"project": 100 + NAMES.index(sharer), "bucket": f"out.c-{name}"}
    return {
        f"{name}.yaml": bucket("out", share="organization-project", environments=[sharer]),
        f"from-{name}.yaml": bucket(link=link, environments=[linker]),
    }


def test_a_link_waits_for_the_share_in_its_wave(waves):
    waves.write(share_and_link("globex", "acme"))

    waves.apply("--env", "*").expect(0, "  2. globex\n  3. acme\n", "acme waits for globex, which shares")

    waves.run("drift", "--env", "*").expect(0)


def test_a_link_in_a_wave_before_its_share_is_pointed_out(waves):
    waves.write(share_and_link("initech", "canary"))

    waves.run("apply", "--env", "*").expect(1, "canary may fail: it comes before initech", "not-approved")


def test_projects_that_link_each_other_need_a_second_apply(waves):
    waves.write(share_and_link("globex", "acme") | share_and_link("acme", "globex", "other"))

    waves.run("apply", *EVERYWHERE).expect(1, "acme may fail: it comes before globex", "Failed (1): acme")

    waves.apply("--env", "*").expect(0, "acme waits for globex")


@pytest.mark.parametrize("layout", ["fleet", "waves"])
def test_keep_going_passes_a_failed_write_and_a_failed_plan(request, layout):
    world = request.getfixturevalue(layout)
    world.server.on(is_change_in("canary"), lambda _: refusal(400))
    del world.environ["TOKEN_acme"]

    with answering("yes"):
        run = world.run("apply", "--env", "*", "--keep-going")

    run.expect(1, "will skip acme, which could not be planned", "Applied (2): globex, initech\nFailed (2): ")
    assert "Not attempted" not in run.out
    assert limits(world) == [1, 1]


def test_keep_going_writes_nothing_where_a_change_is_blocked(fleet):
    fleet.apply("--env", "*", "--keep-going")
    Ui(fleet.sandbox, 100).set_parameters("acme.ex/orders", limit=7)
    fleet.edit("orders.yaml", "limit: 1", "limit: 2")
    fleet.server.calls.clear()

    fleet.run("apply", *EVERYWHERE, "--keep-going").expect(1, "error[blocked]", "Failed (1): acme")

    assert (written_to(fleet), limits(fleet)) == (NAMES[1:], [7, 2, 2, 2])


def test_one_secret_for_several_projects_is_named_before_the_question(fleet):
    fleet.edit("orders.yaml", "limit: 1", "'#key': '${secret.KEY}'")
    fleet.environ |= {
        "KBC_SECRET_KEY": "for-all",
        "KBC_SECRET_ACME__KEY": "own",
        "KBC_SECRET_GLOBEX__KEY": "",
    }

    asked = fleet.run("apply", "--env", "*").expect(1, "not-approved")

    assert "KBC_SECRET_KEY goes to 3 projects: globex, canary, initech" in asked.err
    assert "for-all" not in asked.text
    assert "shared-secret" not in fleet.run("apply", "--env", "acme,globex").text
    fleet.apply("--env", "*")
    fleet.edit("orders.yaml", "name: Orders", "name: Sales")
    assert "shared-secret" not in fleet.apply("--env", "*").text  # the ciphers are kept
