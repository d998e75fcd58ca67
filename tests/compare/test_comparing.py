import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.differences import differences
from kbc_iac.compare.equality import same
from kbc_iac.compare.ignored_paths import keeping_ignored
from kbc_iac.compare.three_way_merge import includes_changes, merge
from kbc_iac.kinds.configuration.normal_form import comparable, fingerprint
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
scalars = st.sampled_from([None, True, 1, 1.0, 2, "", "a", "a\nb", "b\na\nc"])
keys = st.sampled_from(["id", "a", "__b", "script"])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
bodies = st.dictionaries(keys, values)


def flow(phase=(), task=(), wrapper=()):
    tasks = [{"id": "t", "phase": "p", "task": dict(task), **dict(wrapper)}]
    return Config(
        ResourceKey("keboola.flow", "f"),
        "F",
        configuration={"phases": [{"id": "p", **dict(phase)}], "tasks": tasks},
    )


def script(*elements):
    return Config(
        ResourceKey("x", "x"),
        "X",
        configuration={"parameters": {"blocks": [{"codes": [{"script": [*elements]}]}]}},
    )


def tasks(*places):
    listed = [{"id": task, "phase": phase} for phase, task in places]
    return Config(ResourceKey("keboola.orchestrator", "f"), "F", configuration={"tasks": listed})


DEFAULT_RETRY = {"strategy": "linear", "strategyParams": {"maxRetries": 3, "delay": 10}, "retryOn": []}
EQUAL = {
    "enabled": (flow(), flow(wrapper={"enabled": True})),
    "next": (flow(), flow(phase={"next": []})),
    "delay": (flow(task={"delay": 5}), flow(task={"delay": "5"})),
    "retry defaults": (flow(task={"retry": {}}), flow(task={"retry": DEFAULT_RETRY})),
    "constant": (flow(task={"source": {"type": "const"}}), flow(task={"source": {"type": "constant"}})),
    "interleaving": (tasks("a1", "b2", "a3"), tasks("a1", "a3", "b2")),
    "ends of a script": (script("a;"), script("\n a;\t")),
}
DIFFERENT = {
    "no retry": (flow(), flow(task={"retry": {}})),
    "no overrides": (flow(), flow(task={"variableOverrides": []})),
    "order in a phase": (tasks("a1", "a2"), tasks("a2", "a1")),
    "order of transitions": (
        flow({"next": [{"id": "a"}, {"id": "b"}]}),
        flow({"next": [{"id": "b"}, {"id": "a"}]}),
    ),
    "order of operands": tuple(
        flow({"next": [{"condition": {"operands": list(pair)}}]}) for pair in ("ab", "ba")
    ),
    "inside a script": (script("a b"), script("a  b")),
    "statement boundary": (script("a;", "b;"), script("a;\nb;")),
}


@pytest.mark.parametrize("name", EQUAL | DIFFERENT)
def test_equality(name):
    one, other = (EQUAL | DIFFERENT)[name]

    assert same(comparable(one), comparable(other)) == (name in EQUAL)
    assert (fingerprint(one, ()) == fingerprint(other, ())) == (name in EQUAL)


def test_a_fingerprint_derives_nothing_from_plaintext():
    one, other = (Config(ResourceKey("x", "x"), "X", configuration={"#key": text}) for text in "ab")

    assert fingerprint(one, ()) == fingerprint(other, ())


@seeded
@given(bodies, bodies)
def test_there_is_a_difference_exactly_when_two_are_not_the_same(before, after):
    assert bool(differences(before, after)) != same(before, after)


def test_an_inserted_item_is_one_difference():
    before, after = ({"list": [{"n": number} for number in numbers]} for numbers in ([1, 3], [1, 2, 3]))

    assert [(one.kind, one.path) for one in differences(before, after)] == [("added", ("list", 1))]


@seeded
@given(bodies, bodies)
def test_a_merge_with_one_changed_side_is_that_side(base, changed):
    for merged in (merge(base, base, changed), merge(base, changed, base)):
        assert same(merged.value, changed)
        assert not merged.conflicts


MERGES = {  # base, ours, theirs, merged
    "fields": ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 1}, {"a": 2}),
    "lines": ("a\nb\nc", "A\nb\nc", "a\nB\nc", "A\nB\nc"),
    "items": ([1, 2, 3], [0, 1, 2, 3], [1, 2], [0, 1, 2]),
    "items with ids": (
        [{"id": 1}, {"id": 2}],
        [{"id": 1, "x": 1}, {"id": 2}],
        [{"id": 2}, {"id": 3}, {"id": 1}],
        [{"id": 2}, {"id": 3}, {"id": 1, "x": 1}],
    ),
}


@pytest.mark.parametrize(("base", "ours", "theirs", "expected"), MERGES.values(), ids=MERGES)
def test_separate_changes_combine(base, ours, theirs, expected):
    assert merge(base, ours, theirs) == (expected, ())
    assert includes_changes(base, expected, theirs)
    assert not includes_changes(base, ours, theirs)


@pytest.mark.parametrize(("ours", "theirs"), [({"a": 2}, {"a": 3}), ({}, {"a": 3}), ({"a": 2}, {})])
def test_a_conflict_is_named_and_keeps_ours(ours, theirs):
    assert merge({"a": 1}, ours, theirs) == (ours, (("a",),))


def test_a_wildcard_keeps_each_rows_own_live_value():
    def with_rows(**cursors):
        return Config(
            ResourceKey("x", "x"),
            "X",
            rows=tuple(Row(key, configuration={"at": at}) for key, at in cursors.items()),
        )

    kept = keeping_ignored(
        with_rows(new=0, a=0, b=0), with_rows(b=2, a=1), [("rows", "*", "configuration", "at")]
    )

    assert kept == with_rows(new=0, a=1, b=2)


@pytest.mark.parametrize(
    ("files", "live", "kept"),
    [
        (
            [{"name": "new"}, {"name": "b"}, {"name": "a", "limit": 1}],
            [{"name": "a", "at": 1}, {"name": "b", "at": 2}],
            [{"name": "new"}, {"name": "b", "at": 2}, {"name": "a", "limit": 1, "at": 1}],
        ),
        ([{"name": "b"}], [{"name": "a", "at": 1}, {"name": "b"}], [{"name": "b"}]),
        ([{"name": "edited"}], [{"name": "a", "at": 1}], [{"name": "edited", "at": 1}]),
        ({"b": {}}, {"a": {"name": "a", "at": 1}, "b": {"at": 2}}, {"b": {"at": 2}}),
    ],
)
def test_an_ignored_value_stays_with_its_own_item(files, live, kept):
    def holding(tables):
        return Config(ResourceKey("c", "x"), "X", configuration={"tables": tables})

    pointer = ("configuration", "tables", "*", "at")

    assert keeping_ignored(holding(files), holding(live), [pointer]) == holding(kept)


LONG = [f"line {number}" for number in range(20_000)]
ALIGNED = {  # before, after, how many items stay
    "every second one changed": (
        LONG,
        [line if number % 2 else "x" for number, line in enumerate(LONG)],
        10_000,
    ),
    "edits far apart": (LONG, ["new", *LONG[:9000], *LONG[9001:], "new"], 19_999),
    "all alike but the ends": (["a"] * 20_000, ["b", *["a"] * 19_998, "b"], 19_998),
    "all alike, and one more": (["a"] * 20_000, ["b", *["a"] * 20_000], 20_000),
}


@pytest.mark.parametrize(("before", "after", "kept"), ALIGNED.values(), ids=ALIGNED)
def test_long_lists_are_lined_up(before, after, kept):
    equal = [bounds for verb, *bounds in Alignment(before, after).get_opcodes() if verb == "equal"]

    assert all(before[old:old_end] == after[new:new_end] for old, old_end, new, new_end in equal)
    assert sum(old_end - old for old, old_end, _, _ in equal) == kept
