"""`$item`, `$before` and `$after`: an override for one item of a list that has no keys."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.kinds import KINDS
from kbc_iac.kinds.configuration.load.file_kinds import LAYOUT
from kbc_iac.templates.overrides import OverrideMerger

A, B, C = {"name": "a", "n": 1}, {"name": "b", "n": 1}, {"name": "c", "db": {"host": "h", "port": 1}}


def with_override(
    project, patches, items="[{name: a, n: 1}, {name: b, n: 1}, {name: c, db: {host: h, port: 1}}]"
):
    override = f"overrides:\n  local:\n    configuration:\n      list:\n        {patches}"
    return project.config("x", f"configuration: {{list: {items}}}\n{override}")


@pytest.mark.parametrize(
    ("patches", "expected"),
    [
        ("[{$item: {name: b}, n: 2}]", [A, B | {"n": 2}, C]),
        ("[{$item: {db: {port: 1}}, $remove: true}]", [A, B]),
        ("[{$item: {name: a}, $replace: {z: 1}}]", [{"z": 1}, B, C]),
        ("[{$item: {name: a}, name: b}, {$item: {name: b}, name: a}]", [B, A, C]),
        ("[{$add: true, z: 1}]", [A, B, C, {"z": 1}]),
        ("[{$add: true, $before: {name: a}, z: 1}, {$item: {name: c}, $after: {z: 1}}]", [{"z": 1}, C, A, B]),
        ("[{name: b, n: 2}]", [B | {"n": 2}]),
        ("[{$match: {name: b}}, {$after: 1}]", [{"$match": {"name": "b"}}, {"$after": 1}]),
    ],
)
def test_only_a_list_with_markers_merges(project, patches, expected):
    assert with_override(project, patches).body("config.x")["list"] == expected


def test_a_plain_value_names_itself(project):
    patches = "[{$item: a, $remove: true}, {$item: d, $add: true, $after: b}, {$item: 1, $replace: 2}]"
    assert with_override(project, patches, "[a, b, 1, true]").body("config.x")["list"] == ["b", "d", 2, True]


@pytest.mark.parametrize(
    ("patches", "code"),
    [
        ("[{$item: {name: z}, n: 2}]", "stray-override"),
        ("[{$item: {name: z}, $remove: true}]", "stray-override"),
        ("[{$item: {name: a}, $after: {name: a}}]", "stray-override"),
        ("[{$item: {n: 1}, n: 2}]", "ambiguous-override"),
        ("[{$add: true, $before: {n: 1}}]", "ambiguous-override"),
        ("[{$item: {}, n: 2}]", "invalid-value"),
        ("[{$item: null, n: 2}]", "invalid-value"),
        ("[{$item: {name: a}, n: 2}, {name: b}]", "invalid-value"),
        ("[{$item: {name: a}, $add: true}]", "invalid-value"),
        ("[{$item: {name: a}, $remove: true, n: 1}]", "invalid-value"),
        ("[{$item: {name: a}, $before: {name: c}, $after: {name: b}}]", "invalid-value"),
    ],
)
def test_a_marker_that_does_not_name_one_item_is_an_error_at_its_line(project, patches, code):
    assert [(found[0], found[2] in (8, 9)) for found in with_override(project, patches).mistakes()] == [
        (code, True)
    ]


def test_one_column_of_a_table_with_bare_names():
    merger = OverrideMerger(KINDS.file_kinds["table"].layout)
    before, after = ["id", "day", "total"], ["id", "fee", {"name": "day", "type": "DATE"}]
    assert merger.between({"columns": before}, {"columns": after})["columns"] == [
        {"$item": "fee", "$add": True, "$after": "id"},
        {"name": "day", "type": "DATE"},
        {"name": "total", "$remove": True},
    ]


def test_one_trigger_is_found_by_its_tables():
    before = [{"tables": ["in.c-a.a"], "cooldown": 5}, {"tables": ["in.c-a.b"], "cooldown": 5}]
    after = [before[0], before[1] | {"cooldown": 9}]
    patches = OverrideMerger(LAYOUT).between({"triggers": before}, {"triggers": after})["triggers"]
    assert patches == [{"$item": {"tables": ["in.c-a.b"]}, "cooldown": 9}]


def test_items_that_nothing_tells_apart_are_written_whole():
    assert OverrideMerger(LAYOUT).between({"list": [A, A, C]}, {"list": [A, C]}) == {"list": [A, C]}


_NAMES = st.lists(st.sampled_from("abcdefg"), unique=True, min_size=1)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(_NAMES, _NAMES, st.sampled_from(["key", "source"]))
def test_items_with_names_are_never_copied_whatever_their_order(old, new, field):
    before, after = (
        {"list": [{field: name, "copied": name} for name in ["z", *names][::-1]]} for names in (old, new)
    )
    merger = OverrideMerger(LAYOUT)
    override = merger.between(before, after)
    assert merger.apply(before, override) == after
    assert {patch["copied"] for patch in override.get("list", ()) if "copied" in patch} == set(new) - set(old)
