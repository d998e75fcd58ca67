"""`history`, and going back to one of its runs."""

import shutil
from datetime import datetime

import pytest

from tests.support.files import EXTRACTOR, config
from tests.support.fleet import set_up
from tests.support.journal import commit, edit_runs
from tests.support.server import refusal
from tests.support.storage import bucket
from tests.support.world import REPOSITORY, run_command


def apply_names(world, *names):
    for name in names:
        world.write({"orders.yaml": config(name)})
        world.apply()


def name_now(world):
    return world.ui.get(f"{EXTRACTOR}/orders")["name"]


def runs(world):
    return world.run("history", "--format", "json").expect(0).json["runs"]


def test_it_lists_each_run_newest_first_and_only_reads(world):
    world.sandbox.add_token("of-the-ci", description="CI\x1b[2J")
    world.environ["KBC_STORAGE_API_TOKEN"] = "of-the-ci"
    world.write({"raw.yaml": bucket()})
    first = commit(world)
    apply_names(world, "One", "Two")
    world.run("rollback", "--auto-approve").expect(0)
    world.write({"orders.yaml": "{ broken"})
    world.server.calls.clear()

    text, (rollback, undone, oldest) = world.run("history").expect(0).out, runs(world)

    assert world.server.writes == []
    assert f'run-3: rollback of run-2 at {rollback["at"]} by "CI\\u001b[2J"\n  update config.orders\n' in text
    assert f"run-2: apply of commit {first[:12]} at" in text
    assert "  undone by run-3\n" in text
    assert datetime.fromisoformat(oldest.pop("at")).tzinfo
    assert oldest.pop("rollout") != undone["rollout"]
    assert oldest == {
        "number": 1, "kind": "apply", "by": "CI\x1b[2J", "commit": first,
        "finished": True, "undoes": [], "undone_by": None,
        "changes": [
            {"address": "bucket.raw", "action": "create", "resource_kind": "bucket", "component": None,
             "id": "in.c-raw"},
            {"address": "config.orders", "action": "create", "resource_kind": "config", "component": EXTRACTOR,
             "id": "orders"},
        ],
    }  # fmt: skip
    assert (rollback["kind"], rollback["undoes"], undone["undone_by"]) == ("rollback", [2], 3)


def test_a_project_with_no_run_of_this_owner(world):
    world.run("history").expect(0, "holds no apply")
    assert world.server.writes == []

    apply_names(world, "One")
    world.settings(owner="another")
    report = world.run("history", "--format", "json").expect(0).json
    assert report == {"format": 1, "environment": "prod", "runs": [], "diagnostics": []}


def test_a_long_run_is_cut_and_one_that_failed_says_so(world):
    world.write({f"c{number:02}.yaml": config("C") for number in range(12)})
    world.server.on(lambda call: call.is_change, lambda _: refusal(400))
    world.run("apply", "--auto-approve").expect(1)

    assert "config.c11" not in world.run("history").expect(0, "not finished", "and 2 more").out
    world.run("history", "--full").expect(0, "create config.c11")


def test_a_journal_in_the_trash_shows(world):
    apply_names(world, "One")
    world.ui.delete(f"keboola.variables/kbc-iac-{world.ui.branch_id('Main')}")

    assert len(runs(world)) == 1


def test_errors_are_json_too(world):
    del world.environ["KBC_STORAGE_API_TOKEN"]
    world.write({"orders.yaml": config("One")})
    for broken, code in (({}, "missing-token"), ({"kbc-iac.toml": "["}, "invalid-toml")):
        world.write(broken)
        report = world.run("history", "--format", "json").expect(1, code).json
        assert report == world.plan()


def test_several_environments_show_even_if_one_fails(world):
    set_up(world, ["a", "b", "c"]).apply("--env", "*")
    del world.environ["TOKEN_b"]

    a, b, c = world.run("history", "--env", "*", "--format", "json").expect(1).json["environments"]

    assert a["runs"][0]["rollout"] == c["runs"][0]["rollout"] is not None
    assert b["diagnostics"][0]["code"] == "missing-token"
    assert world.run("history", "--env", "*").expect(1, "missing-token").out.count("run-1: apply") == 2


def test_a_journal_of_the_first_release_shows(tmp_path):
    project = shutil.copytree(REPOSITORY / "tests/formats/1", tmp_path / "project")
    (project / ".kbc-iac").mkdir()
    (project / "sandbox.sqlite").rename(project / ".kbc-iac/local.sqlite")

    run_command(["history", str(project)], {}).expect(0, "run-2: apply", "update config.orders")
    found = run_command(["history", str(project), "--format", "json"], {}).json["runs"]

    assert [(run["number"], run["by"], run["rollout"]) for run in found] == [(2, None, None), (1, None, None)]


@pytest.mark.parametrize("to", ["1", "run-1"])
def test_rollback_goes_back_to_a_run(world, to):
    apply_names(world, "One", "Two", "Three")

    world.run("rollback", "--to", to.replace("1", "9")).expect(
        1, "unknown-commit", "`kbc-iac history --env prod`"
    )
    world.run("rollback", "--to", to, "--auto-approve").expect(0)

    assert name_now(world) == "One"


def test_digits_that_start_a_commit_still_mean_that_commit(world):
    apply_names(world, "One", "Two", "Three")
    edit_runs(world.ui, 2, commit="1" * 40)

    world.run("rollback", "--to", "1", "--auto-approve").expect(0, "taken as run-2", "write --to run-1")
    assert name_now(world) == "Two"

    world.run("rollback", "--to", "run-1", "--auto-approve").expect(0)
    assert name_now(world) == "One"


def test_an_apply_stands_again_once_its_rollback_is_undone(world):
    apply_names(world, "One", "Two")
    world.run("rollback", "--auto-approve").expect(0)

    world.run("rollback", "--to", "run-2", "--auto-approve").expect(0)

    assert (name_now(world), [run["undone_by"] for run in runs(world)]) == ("Two", [None, 4, None, None])
    world.run("rollback", "--auto-approve").expect(0)
    assert name_now(world) == "One"
