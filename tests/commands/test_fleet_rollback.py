"""A rollback of several environments undoes one rollout, and nothing older."""

import re
import shlex
import subprocess

import pytest

from tests.support.fleet import answering, is_change_in, limits, set_up, set_waves, written_to
from tests.support.journal import commit, edit_runs
from tests.support.server import refusal
from tests.support.storage import bucket
from tests.support.ui import Ui

NAMES = ["canary", "acme", "globex", "initech"]


@pytest.fixture
def fleet(world):
    set_up(world, NAMES)
    world.first_commit = commit(world)
    world.apply("--env", "*")
    return world


def release(world, limit, *flags, env="*"):
    world.write({"orders.yaml": re.sub(r"limit: \d+", f"limit: {limit}", world.read("orders.yaml"))})
    return world.run("apply", "--env", env, "--auto-approve", *flags)


def roll_back(world, *flags, env="clients"):
    world.server.calls.clear()
    return world.run("rollback", "--env", env, "--auto-approve", *flags)


def commit_limit(world, limit):
    world.write({"orders.yaml": re.sub(r"limit: \d+", f"limit: {limit}", world.read("orders.yaml"))})
    return commit(world)


def follow_hint(world, run):
    (command,) = re.findall(r"`kbc-iac (rollback [^`]*)`", run.text)
    return world.run(*shlex.split(command), "--auto-approve")


def test_it_asks_once_goes_backwards_and_needs_no_files(fleet):
    commit_limit(fleet, 2)
    release(fleet, 2)
    fleet.write({"orders.yaml": "{ broken"})
    fleet.server.calls.clear()

    with answering("yes"):
        run = fleet.run("rollback", "--env", "clients")

    run.expect(
        0,
        "in all 4 environments",
        "Roll back 4 environments, in this order: initech, globex, acme, canary?",
        "Rolled back (4)",
    )
    assert run.text.count('Only "yes"') == run.text.count("revert the commit") == 1
    assert (written_to(fleet), limits(fleet)) == (NAMES[::-1], [1, 1, 1, 1])


def test_the_last_wave_goes_first(fleet):
    set_waves(fleet, [["canary"]])
    release(fleet, 2)

    roll_back(fleet).expect(0, "  1. acme, globex, initech\n  2. canary\n", "canary: Rollback complete")

    assert (written_to(fleet)[-1], limits(fleet)) == ("canary", [1, 1, 1, 1])


def test_environments_that_a_stopped_rollout_never_reached_are_left_alone(fleet):
    """Both rollouts are of one commit, as happens with edits that are not committed yet."""
    fleet.server.on(is_change_in("acme"), lambda _: refusal(400))
    release(fleet, 2).expect(1)

    roll_back(fleet).expect(0, "globex: not part of that rollout", "Left alone (2): globex, initech")

    assert (written_to(fleet), limits(fleet)) == (["acme", "canary"], [1, 1, 1, 1])


def test_each_rollback_goes_one_rollout_further_back(fleet):
    release(fleet, 2, env="acme,globex")
    release(fleet, 3, env="canary")

    for expected in ([1, 2, 2, 1], [1, 1, 1, 1], []):
        roll_back(fleet).expect(0)
        assert limits(fleet) == expected
    roll_back(fleet).expect(1, "nothing-to-roll-back")


def test_a_rollout_and_the_apply_that_finished_it_are_undone_together(fleet):
    token = fleet.environ.pop("TOKEN_globex")
    release(fleet, 2).expect(1)
    fleet.environ["TOKEN_globex"] = token
    release(fleet, 2).expect(0, "Applied (2)")

    roll_back(fleet).expect(0, "Rolled back (4)")

    assert limits(fleet) == [1, 1, 1, 1]


def test_a_later_change_to_one_environment_is_a_rollout_of_its_own(fleet):
    fleet.edit("orders.yaml", "kind:", "overrides: {acme: {configuration: {parameters: {limit: 5}}}}\nkind:")
    fleet.apply("--env", "*")
    fleet.edit(
        "orders.yaml", "overrides: {", "overrides: {globex: {configuration: {parameters: {limit: 6}}}, "
    )
    fleet.apply("--env", "*")

    roll_back(fleet).expect(0, "Rolled back (1): globex")

    assert limits(fleet) == [1, 5, 1, 1]


@pytest.mark.parametrize("variable", ["GITHUB_RUN_ID", "CI_PIPELINE_ID"])
def test_the_jobs_of_one_pipeline_are_one_rollout(fleet, variable):
    fleet.environ[variable] = "42"
    for limit, name in ((2, "canary"), (3, "canary"), (3, "acme")):
        release(fleet, limit, env=name)
    del fleet.environ[variable]

    roll_back(fleet).expect(0, "Rolled back (2): acme, canary")

    assert limits(fleet) == [1, 1, 1, 1]


@pytest.mark.parametrize(("flags", "halfway"), [((), [2, 2, 2, 1]), (("--keep-going",), [1, 1, 2, 1])])
def test_running_a_failed_rollback_again_finishes_it_and_goes_no_further(fleet, flags, halfway):
    release(fleet, 2)
    fleet.server.on(is_change_in("globex"), lambda _: refusal(400))

    roll_back(fleet, *flags).expect(1, "Failed (1): globex", "run the same rollback again")
    assert limits(fleet) == halfway

    roll_back(fleet, *flags).expect(0)
    assert limits(fleet) == [1, 1, 1, 1]


def test_a_later_outside_change_blocks_only_its_own_environment(fleet):
    release(fleet, 2)
    Ui(fleet.sandbox, 103).set_parameters("acme.ex/orders", limit=7)

    roll_back(fleet, "--keep-going").expect(1, "BLOCKED", "Failed (1): initech")

    assert limits(fleet) == [1, 1, 1, 7]


def test_a_journal_that_cannot_be_read_may_hold_the_last_rollout(fleet):
    release(fleet, 2, env="canary")
    del fleet.environ["TOKEN_canary"]

    roll_back(fleet, "--keep-going").expect(1, "missing-token", "unknown-rollout", "--env 'clients,!canary'")

    assert fleet.server.writes == []


def test_applies_from_before_rollouts_were_noted_are_undone_one_at_a_time(fleet):
    release(fleet, 2)
    for day in range(1, 5):
        edit_runs(Ui(fleet.sandbox, 99 + day), rollout=None, at=f"2020-01-0{day}T00:00:00+00:00")

    roll_back(fleet).expect(0, "Left alone (3)")
    assert limits(fleet) == [2, 2, 2, 1]


def test_a_share_is_withdrawn_by_a_second_rollback_once_its_link_is_gone(fleet):
    link = {"project": 100, "bucket": "out.c-shared"}
    shared = bucket("out", environments=["canary"])
    fleet.write({"shared.yaml": shared})
    fleet.apply("--env", "*")
    fleet.write({"shared.yaml": shared | {"share": "organization-project"}})
    fleet.write({"linked.yaml": bucket(link=link, environments=["acme"])})
    fleet.apply("--env", "*")

    roll_back(fleet).expect(1, "Rolled back (1): acme", "Failed (1): canary")
    roll_back(fleet).expect(0, 'share: "organization-project" -> null', "Rolled back (1): canary")


def test_one_project_is_rolled_back_once(fleet):
    release(fleet, 2)
    fleet.edit("kbc-iac.toml", '102\ntoken_env = "TOKEN_globex"', '101\ntoken_env = "TOKEN_acme"')

    roll_back(fleet).expect(0, "globex: it is the same project as acme")

    assert limits(fleet) == [1, 1, 2, 1]


def test_it_goes_back_to_a_commit_wherever_something_came_after_it(fleet):
    good = commit(fleet)
    release(fleet, 2, env="canary,acme")
    commit(fleet)
    release(fleet, 3, env="canary,initech")

    roll_back(fleet, "--to", good[:8]).expect(0, "Left alone (2): acme, globex", "Rolled back (2)")

    assert limits(fleet) == [2, 2, 1, 1]
    roll_back(fleet, "--to", good[:8]).expect(0, "There is nothing to undo.")
    roll_back(fleet, "--to", fleet.first_commit).expect(0, "Left alone (2): globex, initech")
    assert limits(fleet) == [1, 1, 1, 1]
    roll_back(fleet, "--to", fleet.first_commit).expect(0, "There is nothing to undo.")


def test_to_takes_no_run_and_no_unknown_commit(fleet):
    roll_back(fleet, "--to", "run-1").expect(1, "each environment numbers its own runs")
    roll_back(fleet, "--to", "nope").expect(1, "unknown-commit", fleet.first_commit[:12])
    roll_back(fleet, "--to", fleet.first_commit).expect(0, "There is nothing to undo.")

    assert fleet.server.writes == []


def test_the_hint_to_leave_one_out_keeps_the_selection(fleet):
    release(fleet, 2, env="!canary")
    release(fleet, 3, env="canary")
    fleet.environ["KBC_IAC_ENV"] = "acme,globex,initech"
    del fleet.environ["TOKEN_globex"]

    follow_hint(fleet, fleet.run("rollback").expect(1, "unknown-rollout")).expect(0)

    assert limits(fleet) == [3, 1, 2, 1]


def test_a_commit_is_one_rollout_however_many_commands_delivered_it(fleet):
    commit_limit(fleet, 2)
    token = fleet.environ.pop("TOKEN_acme")
    release(fleet, 2).expect(1)
    release(fleet, 2, env="globex").expect(0)
    fleet.environ["TOKEN_acme"] = token
    release(fleet, 2).expect(0, "Applied (2): acme, initech")

    assert "still on" not in roll_back(fleet).expect(0, "Rolled back (4)").text

    assert limits(fleet) == [1, 1, 1, 1]


@pytest.mark.parametrize(("limit", "flags"), [(3, ()), (2, ("--var", "a=2")), (2, ("--only", "config.*"))])
def test_an_apply_that_is_not_just_the_commit_goes_alone_and_the_rest_is_named(fleet, limit, flags):
    fleet.write({"kbc-iac.toml": fleet.read("kbc-iac.toml") + '\n[variables]\na = "1"'})
    bad = commit_limit(fleet, 2)
    release(fleet, 2, env="canary")
    release(fleet, limit, *flags, env="acme").expect(0)

    run = roll_back(fleet).expect(0, "Rolled back (1): acme", f"canary is still on commit {bad[:12]}")

    assert (limits(fleet), "in all 1" in run.text) == ([2, 1, 1, 1], False)
    follow_hint(fleet, run).expect(0)
    assert limits(fleet) == [1, 1, 1, 1]


def test_a_second_apply_of_a_commit_is_a_rollout_of_its_own(fleet):
    Ui(fleet.sandbox, 101).set_parameters("acme.ex/orders", limit=7)
    release(fleet, 1, "--overwrite-drift").expect(0)

    assert "still on" not in roll_back(fleet).expect(0, "Rolled back (1): acme").text

    assert limits(fleet) == [1, 7, 1, 1]


def test_an_older_commit_that_arrived_late_stays(fleet):
    commit_limit(fleet, 2)
    release(fleet, 2, env="canary")
    good = commit_limit(fleet, 3)
    release(fleet, 3, env="canary")
    subprocess.check_call(["git", "checkout", "--quiet", "HEAD~"], cwd=fleet.directory)
    release(fleet, 2, env="acme")
    commit_limit(fleet, 4)
    release(fleet, 4)

    roll_back(fleet, "--to", good).expect(0)

    assert limits(fleet) == [3, 2, 1, 1]


def test_a_journal_that_begins_after_the_commit_stops_it_before_any_write(world):
    set_up(world, NAMES)
    good = commit(world)
    release(world, 1, env="!initech")
    commit_limit(world, 2)
    release(world, 2)

    refused = roll_back(world, "--to", good).expect(1, "the journal of initech does not go back")

    assert world.server.writes == []
    follow_hint(world, refused).expect(0)
    assert limits(world) == [1, 1, 1, 2]


@pytest.mark.parametrize(("env", "has_to"), [("clients", True), ("acme", True), ("clients", False)])
def test_a_destroy_is_no_apply_of_its_commit(fleet, env, has_to):
    fleet.run("destroy", "--env", "acme", "--auto-approve").expect(0)
    fleet.run("history", "--env", "acme").expect(0, "run-2: destroy at")

    run = roll_back(fleet, *["--to", fleet.first_commit] * has_to, env=env).expect(0, "the destroy at")

    assert (limits(fleet), "revert" in run.text, "still on" in run.text) == ([1, 1, 1, 1], False, False)


def test_an_unknown_commit_is_not_offered_just_because_a_rollback_ran_at_it(fleet):
    release(fleet, 2)
    never_applied = commit(fleet)
    roll_back(fleet).expect(0)

    assert never_applied[:12] not in roll_back(fleet, "--to", "nope").expect(1, "unknown-commit").text


def test_a_conflict_names_the_environment_to_pull(fleet):
    release(fleet, 2)
    Ui(fleet.sandbox, 101).set_parameters("acme.ex/orders", limit=7)

    roll_back(fleet, env="acme").expect(1, "`kbc-iac pull --env acme`", "Rollback undoes what was changed")
