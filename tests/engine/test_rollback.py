import shutil

import pytest

from tests.support.files import EXTRACTOR, config, flow, paths
from tests.support.journal import commit
from tests.support.server import refusal

KEY = f"{EXTRACTOR}/orders"
DAILY = {"key": "daily", "cron": "0 5 * * *"}
FIRST = {
    "orders.yaml": config(
        "Orders", ["b", "a"], parameters={"host": "1", "#key": "${secret.KEY}"}, folder="Shop"
    ),
    "old.yaml": config("Old", ["x"], parameters={"old": True}, schedules=[DAILY]),
    "nightly.yaml": flow("Nightly", "config.orders", "config.old"),
}
SECOND = {
    "orders.yaml": config(
        "Orders", ["b", "c"], parameters={"host": "2", "#key": "${secret.NEW}"}, description="Two"
    ),
    "old.yaml": None,
    "new.yaml": config("New"),
    "nightly.yaml": flow("Nightly", "config.orders", "config.new"),
}


def commit_and_apply(world, files, *flags):
    world.write(files)
    made = commit(world)
    world.apply(*flags)
    return made


def contents(world):
    def essence(one):
        return [one[field] for field in ("id", "name", "description", "isDisabled", "configuration", "state")]

    return {key: [essence(one), [*map(essence, one["rows"])]] for key, one in world.ui.configs().items()}


@pytest.fixture
def world(world):
    world.environ |= {"KBC_SECRET_KEY": "one", "KBC_SECRET_NEW": "two"}
    world.first_commit = commit_and_apply(world, FIRST)
    world.ui.on("PUT", KEY, "/rows/a/state", state={"cursor": 7})
    world.at_first = contents(world)
    return world


def test_the_commit_is_named_in_the_version_history(world):
    assert world.first_commit in world.ui.get(KEY)["currentVersion"]["changeDescription"]


def test_it_undoes_the_last_apply_with_no_files_and_no_secrets(world):
    commit_and_apply(world, SECOND)
    world.write({"orders.yaml": "{ broken"})
    del world.environ["KBC_SECRET_KEY"], world.environ["KBC_SECRET_NEW"]

    world.run("rollback").expect(1, "will be restored", "--auto-approve")
    world.run("rollback", "--auto-approve").expect(0, "revert the commit", "Table data is not rolled back")

    assert contents(world) == world.at_first
    assert list(world.ui.schedules()) == ["old-daily"]
    assert list(world.ui.configs(trashed=True)) == [f"{EXTRACTOR}/new"]
    world.write(FIRST | {"new.yaml": None})
    world.assert_settled()


def test_without_the_revert_the_next_apply_makes_the_changes_again(world):
    commit_and_apply(world, SECOND)
    world.run("rollback", "--auto-approve").expect(0)

    assert world.plan()["drift"] == []
    assert "restore config.new" in world.steps()
    world.apply()
    world.assert_settled()


def test_each_rollback_goes_one_apply_further_back(world):
    for host in "23":
        commit_and_apply(world, {"old.yaml": FIRST["old.yaml"] | {"name": host}})

    for expected in ("2", "Old"):
        world.run("rollback", "--auto-approve").expect(0)
        assert world.ui.get(f"{EXTRACTOR}/old")["name"] == expected
    world.run("rollback", "--auto-approve").expect(0)

    assert world.ui.configs() == {}
    world.run("rollback", "--auto-approve").expect(1, "nothing-to-roll-back")


def test_it_goes_back_to_a_commit(world):
    commit_and_apply(world, SECOND)
    commit_and_apply(
        world, {"new.yaml": config("Newer"), "newest.yaml": config("Newest", parameters={"x": 1})}
    )

    world.run("rollback", "--to", "nope", "--auto-approve").expect(
        1, "unknown-commit", world.first_commit[:12]
    )
    world.run("rollback", "--to", world.first_commit[:7], "--auto-approve").expect(0)

    assert contents(world) == world.at_first


def test_an_apply_that_broke_off_is_undone_with_the_one_that_finished_it(world):
    world.write(SECOND)
    world.server.on(lambda call: call.is_change and "keboola.flow" in call.path, lambda _: refusal(400))
    world.run("apply", "--auto-approve").expect(1)
    world.apply()

    world.run("rollback", "--auto-approve").expect(0)

    assert contents(world) == world.at_first


@pytest.mark.parametrize("is_pulled", [False, True])
def test_a_later_outside_change_is_respected(world, is_pulled):
    commit_and_apply(world, SECOND)
    world.ui.set_parameters(KEY, host="hotfix")
    if is_pulled:
        world.edit("orders.yaml", '"2"', '"hotfix"')
        world.apply()
    world.server.calls.clear()

    world.run("rollback", "--auto-approve").expect(1, "BLOCKED", "--overwrite-drift")
    assert world.server.writes == []

    world.run("rollback", "--auto-approve", "--overwrite-drift").expect(0)
    assert contents(world) == world.at_first


def test_a_hotfix_that_the_apply_overwrote_comes_back_as_drift(world):
    world.ui.set_parameters(KEY, host="hotfix")
    world.apply("--overwrite-drift")

    world.run("rollback", "--auto-approve").expect(0)

    assert world.ui.parameters(KEY)["host"] == "hotfix"
    assert (world.steps(), [paths(one) for one in world.plan()["drift"]]) == (
        [],
        [["configuration/parameters/host"]],
    )


def test_an_apply_whose_journal_was_not_closed_is_not_taken_for_part_of_an_unrelated_one(world):
    world.server.on(lambda call: call.method == "PUT" and "/rows/run-" in call.path, lambda _: refusal(400))
    commit_and_apply(world, {"old.yaml": FIRST["old.yaml"] | {"name": "Kept"}})
    commit_and_apply(world, {"new.yaml": config("New")})

    world.run("rollback", "--auto-approve").expect(0, "1 done")

    assert world.ui.get(f"{EXTRACTOR}/old")["name"] == "Kept"


def test_the_journal_is_read_even_from_the_trash(world):
    commit_and_apply(world, SECOND)
    world.ui.delete(f"keboola.variables/kbc-iac-{world.ui.branch_id('Main')}")

    world.run("rollback", "--auto-approve").expect(0)

    assert contents(world) == world.at_first


def test_a_value_that_was_ignored_until_the_apply_comes_back(make_world):
    world = make_world()
    world.write({"orders.yaml": config("Orders", parameters={"host": "ours"}, ignore=["/parameters/host"])})
    world.apply()
    world.ui.set_parameters(KEY, host="theirs")
    world.write({"orders.yaml": config("Orders", parameters={"host": "ours"})})
    world.apply()

    world.run("rollback", "--auto-approve").expect(0)

    assert world.ui.parameters(KEY) == {"host": "theirs"}


def test_an_apply_that_broke_off_and_was_completed_is_not_undone_with_the_next(make_world):
    world = make_world()
    world.write({"orders.yaml": config("First")})
    world.server.on(lambda call: call.is_write and call.path.endswith("/metadata"), lambda _: refusal(400))
    world.run("apply", "--auto-approve").expect(1)
    world.apply()
    world.write({"orders.yaml": config("Second")})
    world.apply()

    world.run("rollback", "--auto-approve").expect(0)

    assert world.ui.get(KEY)["name"] == "First"


def test_a_rollback_that_fails_says_to_run_rollback_again(world):
    commit_and_apply(world, SECOND)
    world.server.on(lambda call: call.is_change, lambda _: refusal(400))

    failed = world.run("rollback", "--auto-approve").expect(1, "Rollback incomplete", "Run rollback again")

    assert "apply again" not in failed.text
    world.run("rollback", "--auto-approve").expect(0)
    assert contents(world) == world.at_first


def test_bringing_many_rows_back_reads_few_versions(make_world):
    world, keys = make_world(), [f"r{number}" for number in range(32)]
    world.write({"orders.yaml": config("Orders", keys)})
    world.apply()
    world.ui.on("PUT", KEY, "/rows/r9/state", state={"cursor": 7})
    before = contents(world)
    world.write({"orders.yaml": config("Orders", ["r0", "added"])})
    world.apply("--allow-deletes", 99)
    world.server.calls.clear()

    world.run("rollback", "--auto-approve").expect(0)

    assert contents(world) == before
    assert sum(call.method == "GET" and "/versions/" in call.path for call in world.server.calls) <= 10
    assert not any('"rowId": "added"' in call.body for call in world.server.changes)


def test_a_rollback_that_meets_an_edit_speaks_of_rollback(world):
    def edit_first(forward):
        world.ui.set_parameters(KEY, host="theirs")
        return forward()

    commit_and_apply(world, {"orders.yaml": FIRST["orders.yaml"] | {"name": "Renamed"}})
    world.server.on(lambda call: call.is_change, edit_first)

    failed = world.run("rollback", "--auto-approve").expect(1, "while rollback ran", "; run rollback again")

    assert "plan again" not in failed.text


def test_it_says_that_a_rollback_is_complete(world):
    commit_and_apply(world, SECOND)

    run = world.run("rollback", "--auto-approve").expect(0, "Rollback complete: ")

    assert "Apply complete" not in run.text


def test_it_does_not_say_to_revert_a_commit_that_lacks_the_edits(world):
    world.write(SECOND)
    world.apply()

    run = world.run("rollback", "--auto-approve").expect(0, "Now undo the edits in your files too")

    assert "revert" not in run.text


def test_it_names_no_commit_if_the_apply_had_none(world):
    shutil.rmtree(world.directory / ".git")
    world.write(SECOND)
    world.apply()

    run = world.run("rollback", "--auto-approve").expect(0, "Now undo the edits in your files too")

    assert "commit" not in run.text
