"""An item that moves is still the same item, in the summary and in the diff."""

import pytest

from tests.render.test_quick_review import SNOWFLAKE, applied, headings, inputs, mapping, sql
from tests.support.files import config

SCRIPTS = {f"{name}.sql": f"SELECT '{name}1';\nSELECT '{name}2';\n" for name in "abc"}
EDIT = {"a.sql": SCRIPTS["a.sql"].replace("a2", "new")}


def blocks(**codes):
    listed = [
        {"name": block, "codes": [{"name": name, "file": f"{name}.sql"} for name in names]}
        for block, names in codes.items()
    ]
    return {"t.yaml": config("T", component=SNOWFLAKE, blocks=listed)}


def summary(world):
    (change,) = world.plan()["changes"]
    return change["summary"]


@pytest.mark.parametrize(
    ("before", "after", "moves"),
    [
        (blocks(B="abc"), blocks(B="cba"), "codes reordered"),
        (blocks(B="abc"), blocks(B="bca"), "codes reordered"),
        (blocks(A="a", B="b", C="c"), blocks(C="c", B="b", A="a"), "blocks reordered"),
        (blocks(B="abc"), blocks(A="a", B="bc"), "1 block added, 1 code moved"),
        (blocks(A="a", B="bc"), blocks(B="bca"), "1 block removed, 1 code moved"),
        (blocks(A="ab", B="c"), blocks(A="b", B="ca"), "1 code moved"),
    ],
)
def test_a_code_that_moves_shows_only_its_edit(world, before, after, moves):
    applied(world, before | SCRIPTS, after)
    assert summary(world) == moves
    assert headings(world.run("plan").out) == []

    world.write(EDIT)
    assert summary(world) == f"1 SQL statement changed, {moves}"
    output = world.run("plan").expect(0, "  > SELECT 'a1';\n    - > SELECT 'a2';\n    + > SELECT 'new';").out
    assert headings(output) == ["a.sql:2"]


def test_the_new_order_is_shown_by_a_saved_plan_too(world, tmp_path):
    applied(world, blocks(B="abc") | SCRIPTS, blocks(B="cba"))
    world.run("plan", "--out", tmp_path / "saved").expect(0, "(order): a, b, c -> c, b, a")
    world.run("apply", "--plan", tmp_path / "saved").expect(0, "(order): a, b, c -> c, b, a")


def test_json_has_no_reordering_of_items_that_have_no_id(world):
    applied(world, blocks(B="ab") | SCRIPTS, blocks(B="ba"))
    (change,) = world.plan()["changes"]
    assert [(entry["kind"], entry["path"][-1]) for entry in change["diff"]] == [("added", 0), ("removed", 1)]


def test_inputs_that_swap_places_are_not_changed(world):
    a, b, c = map(mapping, "abc")
    applied(world, inputs(a, b, c), inputs(c, b, a | {"limit": 5}))
    assert summary(world) == "1 input changed, inputs reordered"


def test_a_move_does_not_hide_or_reveal_a_sensitive_value(world):
    world.settings('sensitive = ["hidden"]')
    world.environ["KBC_VAR_hidden"] = "the-first-value"
    applied(world, blocks(B="abc") | SCRIPTS | {"a.sql": "SELECT '${var.hidden}';"}, blocks(B="bca"))
    world.environ["KBC_VAR_hidden"] = "the-second-value"
    assert "-value" not in world.run("plan").expect(0, "codes reordered, a masked value changed").text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT 1;\nSELECT 2;\n-- note\n", "1 comment added"),
        ("SELECT 1;\n-- SELECT 2;\n", "1 SQL statement removed, 1 comment added"),
    ],
)
def test_a_comment_is_no_statement(world, text, expected):
    applied(world, sql("SELECT 1;\nSELECT 2;\n"), sql(text))
    assert summary(world) == expected
