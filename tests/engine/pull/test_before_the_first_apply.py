"""Pull, edit, plan: the edit is an update, and what somebody changes in Keboola after the pull is protected."""

import json
import shutil

import pytest

from tests.support.copies import decrypted, files_of
from tests.support.files import EXTRACTOR, paths

DB, FILE, NOTES = f"{EXTRACTOR}/918", "extractors/db.yaml", "kbc-iac.pulled"


@pytest.fixture
def pulled(world):
    servers = [{"name": name, "#key": world.ui.encrypt(f"key of {name}", EXTRACTOR)} for name in "ab"]
    world.ui.create(
        DB, name="Db", configuration={"parameters": {"limit": 1, "host": "h", "servers": servers}}
    )
    world.run("pull").expect(0, NOTES)
    return world


def keys(world):
    return {server["name"]: decrypted(server["#key"]) for server in world.ui.parameters(DB)["servers"]}


def test_an_edit_is_an_update_also_in_a_fresh_clone(pulled, tmp_path):
    pulled.edit(FILE, "limit: 1", "limit: 2")
    pulled.directory = shutil.copytree(
        pulled.directory, tmp_path / "clone", ignore=shutil.ignore_patterns(".*")
    )

    plan = pulled.run("plan", "--format", "json", "--detailed-exitcode").expect(2).json
    assert (paths(plan["changes"][0]), plan["drift"]) == (["configuration/parameters/limit"], [])
    assert pulled.server.writes == []
    pulled.apply()

    assert (pulled.ui.parameters(DB)["limit"], keys(pulled)) == (2, {"a": "key of a", "b": "key of b"})
    pulled.write({NOTES: None})
    pulled.assert_settled()


def test_a_second_pull_keeps_the_edit(pulled):
    pulled.edit(FILE, "limit: 1", "limit: 2")
    before = files_of(pulled)

    pulled.run("pull").expect(0, "no file changed")

    assert files_of(pulled) == before


@pytest.mark.parametrize("edit", ["limit: 1", "limit: 2"])
def test_a_later_change_in_keboola_is_protected_and_merges(pulled, edit):
    pulled.edit(FILE, "limit: 1", edit)
    pulled.ui.set_parameters(DB, host="hotfix")

    assert [drift["by"] for drift in pulled.plan()["drift"]] == ["colleague@example.com"]
    pulled.run("apply", "--auto-approve").expect(1, "after it was pulled")
    pulled.run("pull").expect(0)
    pulled.edit(FILE, "hotfix", "better")
    pulled.apply()

    assert [pulled.ui.parameters(DB)[name] for name in ("limit", "host")] == [int(edit[-1]), "better"]


def test_a_change_to_the_same_value_is_a_conflict_and_stays_blocked(pulled):
    pulled.edit(FILE, "limit: 1", "limit: 2")
    pulled.ui.set_parameters(DB, limit=3)
    before = files_of(pulled)

    pulled.run("pull").expect(1, "limit is 2 in the files and 3 in Keboola")

    assert (files_of(pulled), pulled.steps()) == (before, ["update config.db BLOCKED"])


UNVERSIONED = {
    "a folder": lambda ui: ui.set_metadata(DB, {"KBC.configuration.folderName": "Finance"}),
    "a trigger": lambda ui: (ui.create_tables("in.c-a.b"), ui.add_trigger(DB, "in.c-a.b")),
}


@pytest.mark.parametrize("change", UNVERSIONED.values(), ids=UNVERSIONED)
def test_a_later_change_that_makes_no_version_is_protected_too(pulled, change):
    pulled.edit(FILE, "limit: 1", "limit: 2")
    change(pulled.ui)

    assert pulled.steps() == ["update config.db BLOCKED"]
    pulled.run("pull").expect(0)
    assert paths(pulled.plan()["changes"][0]) == ["configuration/parameters/limit"]


def test_a_pulled_trigger_and_subscription_can_be_edited(world):
    world.ui.create(DB, name="Db")
    UNVERSIONED["a trigger"](world.ui)
    world.ui.subscribe(DB, "old@example.com")
    world.run("pull").expect(0)
    assert "example.com" not in world.read(NOTES)
    world.edit(FILE, "old@", "new@")
    world.edit(FILE, "[in.c-a.b]", "[in.c-a.b]\n    cooldown_minutes: 9")

    world.apply()

    assert world.ui.recipients() == ["new@example.com"]
    assert [trigger["coolDownPeriodMinutes"] for trigger in world.ui.triggers()] == [9]


@pytest.mark.parametrize("name", ["DB_KEY", "RENAMED"])
def test_a_cipher_stays_with_its_item_when_the_list_and_the_secrets_are_rearranged(pulled, name):
    head, _, _ = pulled.read(FILE).partition("    servers:")
    servers = [{"name": "b", "#key": f"${{secret.{name}_2}}"}, {"name": "a", "#key": f"${{secret.{name}}}"}]
    pulled.write({FILE: f"{head}    servers: {json.dumps(servers)}\n"})

    pulled.apply()

    assert list(keys(pulled).items()) == [("b", "key of b"), ("a", "key of a")]


def test_a_saved_plan_a_branch_and_a_rollback_work_too(pulled, tmp_path):
    pulled.edit(FILE, "limit: 1", "limit: 2")
    pulled.apply("--branch", "try", "--create-branch")
    pulled.run("plan", "--out", tmp_path / "saved").expect(0)
    pulled.run("apply", "--plan", tmp_path / "saved").expect(0)
    assert pulled.ui.parameters(DB)["limit"] == 2

    pulled.run("rollback", "--auto-approve").expect(0)

    assert (pulled.ui.parameters(DB)["limit"], pulled.steps()) == (1, ["update config.db"])


def test_what_is_taken_out_of_the_files_stays_in_keboola_and_the_plan_says_so(world):
    target = {"componentId": EXTRACTOR, "configurationId": "918", "mode": "run"}
    timing = {"cronTab": "0 5 * * *", "timezone": "UTC", "state": "enabled"}
    world.ui.create(DB, name="Db")
    world.ui.create(f"{EXTRACTOR}/7", name="Other")
    world.ui.create("keboola.scheduler/5", configuration={"target": target, "schedule": timing})
    world.run("pull").expect(0)
    world.write({FILE: world.read(FILE).partition("schedules:")[0], "extractors/other.yaml": None})

    world.apply().expect(0, '("Other") was taken out', "keeps starting jobs")

    assert len(world.ui.configs()) == 3
    assert [found["message"].split()[0] for found in world.plan()["diagnostics"]] == ["keboola.scheduler/5"]


def test_notes_from_another_project_excuse_nothing(pulled, make_world):
    other = make_world()
    other.ui.create(DB, name="Db", configuration={"parameters": {"limit": 7}})
    shutil.copytree(pulled.directory, other.directory, dirs_exist_ok=True)
    other.settings()

    assert other.steps() == ["update config.db BLOCKED"]


def test_without_notes_pull_says_what_it_overwrote(pulled):
    pulled.write({NOTES: None})
    pulled.edit(FILE, "limit: 1", "limit: 2")

    pulled.run("plan").expect(1, "to replace the file's values")
    pulled.run("pull").expect(0, "overwritten", "limit was 2 in the files")

    assert pulled.steps() == ["adopt config.db"]


DAMAGE = {
    "a git conflict": ('    "prod"', '<<<<<<< HEAD\n    "prod"', f"{NOTES}:5: error[bad-pulled-file]"),
    "a wrong type": ('"version":1', '"version":[]', "error[bad-pulled-file]"),
    "a newer format": ('"format": 1', '"format": 2', "upgrade kbc-iac"),
}


@pytest.mark.parametrize(("old", "new", "message"), DAMAGE.values(), ids=DAMAGE)
def test_unusable_notes_are_an_error(pulled, old, new, message):
    pulled.edit(NOTES, old, new)

    for command in ("plan", "pull"):
        pulled.run(command).expect(1, message)
