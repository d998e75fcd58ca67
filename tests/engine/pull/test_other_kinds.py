"""A kind gets `pull` by naming a `Puller`, and `mv` with nothing at all."""

import pytest

from kbc_iac.engine.pull.decompiled import omit_if
from kbc_iac.engine.pull.kind_puller import Puller
from kbc_iac.kinds import KINDS
from tests.kinds.note_kind import NoteKind
from tests.support.copies import files_of
from tests.support.files import EXTRACTOR, config

WELCOME = """
    # Shown on the first page.
    kind: note
    value: Hello ${var.team}, see ${ref.config.orders.id}  # keep it short
"""


@pytest.fixture
def kind(monkeypatch):
    class PulledNoteKind(NoteKind):
        puller_type = Puller

    monkeypatch.setitem(KINDS, "note", PulledNoteKind())
    return PulledNoteKind


@pytest.fixture
def applied(world, kind):
    top = 'default_environment = "prod"\n[variables]\nteam = "sales"\n[environments.dev]\nsandbox = true'
    world.settings(top)
    world.write({"welcome.yaml": WELCOME, "orders.yaml": config("Orders")})
    world.apply()
    return world


def set_in_keboola(world, **values):
    metadata = [{"key": f"note.{note_id}", "value": value} for note_id, value in values.items()]
    world.ui.call("POST", "/v2/storage/branch/default/metadata", {"metadata": metadata})


def test_it_is_imported_beside_configurations(world, kind):
    set_in_keboola(world, Price="Costs ${var.x}")
    world.ui.create(f"{EXTRACTOR}/1", name="Orders")
    world.run("pull").expect(0, "+ extractors/orders.yaml", "+ note/price.yaml")
    assert world.read("note/price.yaml") == "kind: note\nid: Price\nvalue: Costs $${var.x}\n"
    assert sorted(world.steps()) == ["adopt config.orders", "adopt note.price"]


def test_one_function_changes_how_it_is_written(world, kind):
    class ShortPuller(Puller):
        def decompile(self, address, index):
            data = super().decompile(address, index)
            return {**data, "id": omit_if(address.key, data["id"])}

    kind.puller_type = ShortPuller
    set_in_keboola(world, welcome="Hello")
    world.run("pull").expect(0)
    assert world.read("note/welcome.yaml") == "kind: note\nvalue: Hello\n"


def test_only_selects_it(world, kind):
    set_in_keboola(world, first="1st", second="2nd")
    world.ui.create(f"{EXTRACTOR}/1", name="Orders")
    world.run("pull", "--only", "note.first").expect(0, "Not managed here: 2 more")
    assert set(files_of(world)) == {"kbc-iac.toml", "note/first.yaml"}


def test_drift_is_merged_around_comments_and_placeholders(applied, changed_lines):
    set_in_keboola(applied, welcome="Hello sales, now see orders")
    assert changed_lines(applied, "pull") == {
        "welcome.yaml": [
            "- value: Hello ${var.team}, see ${ref.config.orders.id}  # keep it short",
            "+ value: Hello ${var.team}, now see ${ref.config.orders.id}  # keep it short",
        ]
    }
    applied.apply()
    applied.assert_settled()


def test_a_change_on_both_sides_is_a_conflict(applied, changed_lines):
    set_in_keboola(applied, welcome="Goodbye")
    applied.edit("welcome.yaml", "Hello", "Hi")
    assert changed_lines(applied, "pull", code=1) == {}
    assert "note.welcome was changed on both sides" in applied.last.err


def test_drift_can_become_an_override(applied, changed_lines):
    set_in_keboola(applied, welcome="Hello sales, now see orders")
    assert changed_lines(applied, "pull", "--as-override") == {
        "welcome.yaml": [
            "+ overrides:",
            "+ prod:",
            "+ value: Hello ${var.team}, now see ${ref.config.orders.id}",
        ]
    }


def test_a_kind_without_a_puller_is_left_alone(applied, kind, changed_lines):
    kind.puller_type = None
    set_in_keboola(applied, welcome="Goodbye", unmanaged="New")
    assert changed_lines(applied, "pull", "--new") == {}
    assert applied.last.text == "Pulled from prod: no file changed.\n"


def test_a_kind_without_a_puller_does_not_change_through_a_shared_variable(applied, kind, changed_lines):
    kind.puller_type = None
    applied.write({"orders.yaml": config("Orders", configuration={"parameters": {"team": "${var.team}"}})})
    applied.apply()
    applied.ui.set_parameters(f"{EXTRACTOR}/orders", team="finance")
    assert changed_lines(applied, "pull", code=1) == {}
    assert "the value comes from ${var.team}, and note.welcome would change with it" in applied.last.err


def test_mv_keeps_its_id_and_renames_references_across_kinds(applied, kind):
    kind.puller_type = None
    applied.write({"orders.yaml": config("Orders", description="See ${ref.note.welcome.id}")})
    applied.apply()
    applied.run("mv", "note.welcome", "note.greeting").expect(0, 'keeps the id "welcome"')
    applied.run("mv", "config.orders", "config.sales").expect(0)
    assert "${ref.note.greeting.id}" in applied.read("sales.yaml")
    assert "${ref.config.sales.id}" in applied.read("greeting.yaml")
    assert sorted(applied.steps()) == ["record config.sales", "record note.greeting"]
    applied.run("mv", "note.greeting.rows.a", "note.greeting.rows.b").expect(1, "invalid-address")
