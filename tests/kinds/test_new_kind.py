"""A new kind is one folder and one line in a list: with no other change, it gets every command."""

import pickle

import pytest

import kbc_iac
from kbc_iac.kinds import KINDS
from tests.kinds.note_kind import NoteKind
from tests.support.files import config

METADATA = "/v2/storage/branch/default/metadata"


@pytest.fixture(autouse=True)
def _one_line_in_the_list(monkeypatch):
    monkeypatch.setitem(KINDS, "note", NoteKind())


@pytest.fixture
def applied(world):
    world.write({"welcome.yaml": note("Hello"), "orders.yaml": config("Orders")})
    world.apply()
    return world


def note(value, **fields):
    return {"kind": "note", "value": value, **fields}


def notes(world):
    entries = world.ui.call("GET", METADATA)
    return {entry["key"][5:]: entry["value"] for entry in entries if entry["key"].startswith("note.")}


def edit_in_keboola(world, note_id, value):
    world.ui.call("POST", METADATA, {"metadata": [{"key": f"note.{note_id}", "value": value}]})


def test_it_is_created_updated_and_deleted_beside_configurations(applied):
    assert notes(applied) == {"welcome": "Hello"}
    applied.assert_settled()

    applied.write({"welcome.yaml": note("Hi"), "orders.yaml": config("All orders")})
    applied.run("plan").expect(0, "~ note.welcome will be updated", "note/welcome", 'value: "Hello" -> "Hi"')
    applied.run("plan", "--format", "markdown").expect(0, "note.welcome", '+ value: "Hi"')
    assert applied.steps("--only", "note.*") == ["update note.welcome"]
    applied.apply()
    assert notes(applied) == {"welcome": "Hi"}

    applied.write({"welcome.yaml": None})
    assert "trash" not in applied.run("plan").expect(0, "- note.welcome will be DELETED").out
    applied.apply()
    assert notes(applied) == {}
    applied.assert_settled()


def test_it_gets_variables_copies_overrides_and_references(world):
    world.settings('[variables]\nteams = ["eu", "us"]')
    overrides = {"prod": {"value": "${each.key} reads ${ref.config.orders.id}"}}
    world.write(
        {
            "team.yaml": note("unused", for_each="${var.teams}", overrides=overrides),
            "orders.yaml": config("Orders", description="See ${ref.note.team-eu.id}"),
        }
    )
    world.apply()
    assert notes(world) == {"team-eu": "eu reads orders", "team-us": "us reads orders"}
    assert [live["description"] for live in world.ui.configs().values()] == ["See team-eu"]


def test_a_plan_of_it_can_be_pickled(world):
    world.write({"welcome.yaml": note("Hello")})
    plan = kbc_iac.plan(kbc_iac.load(world.directory, environ=world.environ))
    assert pickle.loads(pickle.dumps(plan)) == plan


def test_a_mistake_in_its_file_has_a_line(world):
    world.write({"welcome.yaml": "kind: note\nvaleu: Hello\n"})
    world.run("validate").expect(1, "welcome.yaml:2", 'did you mean "value"?')


def test_drift_is_kept_and_a_conflict_is_blocked(applied):
    edit_in_keboola(applied, "welcome", "Hotfix")
    applied.run("drift").expect(2, "! note.welcome was changed outside", '"Hello" -> "Hotfix"')
    assert applied.steps() == []

    applied.write({"welcome.yaml": note("Hi")})
    assert applied.steps() == ["update note.welcome BLOCKED"]
    applied.apply("--overwrite-drift")
    assert notes(applied) == {"welcome": "Hi"}


def test_it_is_adopted_protected_and_forgotten(world):
    edit_in_keboola(world, "welcome", "Hello")
    world.run("drift", "--unmanaged").expect(0, "note/welcome")
    world.write({"welcome.yaml": note("Hello", protect=True), "orders.yaml": config("Orders")})
    assert world.steps("--only", "note.welcome") == ["adopt note.welcome"]
    world.apply()

    world.write({"welcome.yaml": None})
    assert world.steps() == ["delete note.welcome BLOCKED"]
    world.run("forget", "note.welcome", "--auto-approve").expect(0)
    world.assert_settled()
    assert notes(world) == {"welcome": "Hello"}


def test_a_saved_plan_applies_unless_it_is_stale(applied, tmp_path):
    applied.write({"welcome.yaml": note("Hi")})
    applied.run("plan", "--out", tmp_path / "plan.json").expect(0)
    edit_in_keboola(applied, "welcome", "Hotfix")
    applied.run("apply", "--plan", tmp_path / "plan.json").expect(1, "stale-plan")

    edit_in_keboola(applied, "welcome", "Hello")
    applied.run("apply", "--plan", tmp_path / "plan.json").expect(0)
    assert notes(applied) == {"welcome": "Hi"}


def test_one_rollback_undoes_both_kinds(applied):
    applied.write(
        {"welcome.yaml": note("Hi"), "extra.yaml": note("New"), "orders.yaml": config("All orders")}
    )
    applied.apply()
    applied.run("rollback", "--auto-approve").expect(0)
    assert notes(applied) == {"welcome": "Hello"}
    assert [live["name"] for live in applied.ui.configs().values()] == ["Orders"]


def test_a_release_without_the_kind_still_plans_but_does_not_roll_it_back(applied, monkeypatch):
    monkeypatch.delitem(KINDS, "note")
    applied.write({"welcome.yaml": None})
    applied.assert_settled()
    applied.run("rollback", "--auto-approve").expect(1, "newer-format", '"note"', "upgrade kbc-iac")
    assert notes(applied) == {"welcome": "Hello"}
