"""Lists with moves, duplicates and edits on both sides."""

import random
from collections import Counter
from itertools import combinations

import pytest

from kbc_iac.compare.three_way_merge import includes_changes, merge
from tests.support.list_edits import SHAPES, edited, expected_counts, starting_items


def table(name, **fields):
    return {"source": f"in.c-shop.{name}", "destination": name, **fields}


def code(name, *script):
    return {"name": name, "script": list(script)}


ORDERS, CUSTOMERS, REFUNDS = map(table, ("orders", "customers", "refunds"))
FILTERED = table("orders", where_column="status")
A, B, D, N, COMMIT = (f"CREATE TABLE {name} AS SELECT 1;" if name else "COMMIT;" for name in [*"abdn", ""])
LONG = "CREATE TABLE a AS\nSELECT id\nFROM orders\nWHERE paid;"

COMBINED = {  # base, ours, theirs, merged
    "an edit follows its table": (
        [ORDERS, CUSTOMERS],
        [FILTERED, CUSTOMERS],
        [CUSTOMERS, ORDERS],
        [CUSTOMERS, FILTERED],
    ),
    "both add a table": ([ORDERS], [ORDERS, CUSTOMERS], [ORDERS, REFUNDS], [ORDERS, REFUNDS, CUSTOMERS]),
    "one adds a table where the other removes one": (
        [ORDERS, CUSTOMERS],
        [ORDERS, CUSTOMERS, REFUNDS],
        [ORDERS],
        [ORDERS, REFUNDS],
    ),
    "two fields of a table": (
        [ORDERS],
        [FILTERED],
        [table("orders", limit=5)],
        [table("orders", where_column="status", limit=5)],
    ),
    "an edit follows a renamed code": (
        [code("Old", A, B), code("Other", D)],
        [code("Old", A, N), code("Other", D)],
        [code("Other", D), code("New", A, B)],
        [code("Other", D), code("New", A, N)],
    ),
    "an edit beside two codes of one name": (
        [code("Same", A), code("Same", B), code("Own", A, D)],
        [code("Same", A), code("Same", B), code("Own", N, D)],
        [code("Same", A), code("Same", B), code("Own", A, B)],
        [code("Same", A), code("Same", B), code("Own", N, B)],
    ),
    "neighbouring statements": ([A, B], [f"{A} -- 1", B], [A, f"{B} -- 2"], [f"{A} -- 1", f"{B} -- 2"]),
    "two lines of a statement": (
        [LONG, B],
        [LONG.replace("id", "id, day", 1), B],
        [LONG.replace("paid", "sent"), B],
        [LONG.replace("id", "id, day", 1).replace("paid", "sent"), B],
    ),
    "each adds a COMMIT": (
        [A, B, COMMIT, D],
        [A, COMMIT, B, COMMIT, D],
        [A, B, COMMIT, D, COMMIT],
        [A, COMMIT, B, COMMIT, D, COMMIT],
    ),
}

IN_DOUBT = {  # base, ours, theirs
    "a table edited, and removed": (
        [ORDERS, CUSTOMERS],
        [FILTERED, CUSTOMERS],
        [table("customers", limit=5), REFUNDS],
    ),
    "a table edited, and replaced": ([ORDERS], [FILTERED], [REFUNDS]),
    "a table renamed, and removed": (
        [ORDERS, CUSTOMERS],
        [ORDERS | {"destination": "o"}, CUSTOMERS],
        [CUSTOMERS],
    ),
    "a table renamed twice": ([ORDERS], [ORDERS | {"destination": "o"}], [ORDERS | {"destination": "p"}]),
    "an item with no name edited, and replaced": (
        [{"sheet": "a", "mode": "full"}],
        [{"sheet": "a", "mode": "append"}],
        [{"sheet": "b", "mode": "full"}],
    ),
    "a statement moved, and removed": ([A, B, D], [B, D, A], [B, D]),
    "a statement moved and edited, and removed": ([A, B, D], [B, D, f"{A} -- now last"], [B, D]),
    "a statement moved to two places": ([A, B, D, N], [B, A, D, N], [B, D, N, A]),
    "a statement added in two places": ([A, B], [N, A, B], [A, B, N]),
    "a code added in two places": (
        [code("a", A)],
        [code("n", N), code("a", A)],
        [code("a", A), code("n", N)],
    ),
    "moves among repeated statements": (
        [A, B, COMMIT, COMMIT, COMMIT, D],
        [B, COMMIT, COMMIT, A, COMMIT, D],
        [A, B, COMMIT, D, COMMIT, COMMIT],
    ),
    "a statement moved to another code, and removed": (
        [code("one", A, B), code("two", D)],
        [code("one", B), code("two", D, A)],
        [code("one", B), code("two", D)],
    ),
    "a statement moved to another code and edited, and removed": (
        [code("one", A, B), code("two", D)],
        [code("one", B), code("two", D, f"{A} -- edited")],
        [code("one", B), code("two", D)],
    ),
    "a statement moved to two other codes": (
        [code("one", A, B), code("two", D)],
        [code("one", B), code("two", D, A)],
        [code("one", B), code("two", D), code("three", A)],
    ),
    "a code moved to another block, and removed": (
        [{"name": "x", "codes": [code("one", A), code("two", B)]}, {"name": "y", "codes": []}],
        [{"name": "x", "codes": [code("two", B)]}, {"name": "y", "codes": [code("one", A)]}],
        [{"name": "x", "codes": [code("two", B)]}, {"name": "y", "codes": []}],
    ),
    "a code edited, and its name given to a new one": (
        [code("step 1", A, COMMIT)],
        [code("step 1", A, COMMIT, N)],
        [code("step 1", B, COMMIT), code("step 2", A, COMMIT)],
    ),
    "a table moved to another row, and removed": (
        [{"id": 1, "tables": [ORDERS, CUSTOMERS]}, {"id": 2, "tables": []}],
        [{"id": 1, "tables": [CUSTOMERS]}, {"id": 2, "tables": [ORDERS]}],
        [{"id": 1, "tables": [CUSTOMERS]}, {"id": 2, "tables": []}],
    ),
    "two tables added under one destination": (
        [CUSTOMERS],
        [CUSTOMERS, ORDERS],
        [CUSTOMERS, REFUNDS | {"destination": "orders"}],
    ),
    "a line moved, and removed": ("a()\nb()\nc()", "b()\nc()\na()", "b()\nc()"),
    "a statement edited, and swapped with its like": (
        [LONG, LONG.replace("orders", "refunds")],
        [LONG.replace("paid", "sent"), LONG.replace("orders", "refunds")],
        [LONG.replace("orders", "refunds"), LONG],
    ),
}


@pytest.mark.parametrize(("base", "ours", "theirs", "expected"), COMBINED.values(), ids=COMBINED)
def test_edits_that_do_not_meet_combine(base, ours, theirs, expected):
    assert merge(base, ours, theirs) == (expected, ())
    assert includes_changes(base, expected, theirs)


@pytest.mark.parametrize(("base", "ours", "theirs"), IN_DOUBT.values(), ids=IN_DOUBT)
def test_doubt_is_a_conflict(base, ours, theirs):
    assert merge(base, ours, theirs).conflicts
    assert merge(base, theirs, ours).conflicts


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_no_edit_is_lost_or_lands_on_another_item(shape):
    merged_cleanly = 0
    for seed in range(600):
        dice = random.Random(seed)
        base = starting_items(dice, shape)
        ours, theirs = edited(dice, base, "ours"), edited(dice, base, "theirs")
        merged = merge(*(shape.spell(side) for side in (base, ours, theirs)))
        if merged.conflicts:
            continue
        merged_cleanly += 1
        result = shape.read(merged.value)

        assert Counter(result) in expected_counts(base, ours, theirs), seed
        tags = [[item.tag for item in side] for side in (base, ours, theirs, result)]
        for pair in combinations([tag for tag in tags[0] if all(side.count(tag) == 1 for side in tags)], 2):
            _, *in_order = (side.index(pair[0]) < side.index(pair[1]) for side in tags)
            assert in_order[2] == (in_order[0] and in_order[1]), seed
    assert merged_cleanly > 200
