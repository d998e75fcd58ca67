"""Random edits to a list, and what a merge of two edited lists may give. It uses none of the product's code."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

REPEATED = "commit"


class Item(NamedTuple):
    tag: str
    ours: bool = False  # whether that side has edited it
    theirs: bool = False


class Shape(NamedTuple):
    spell: Callable  # items to JSON
    read: Callable
    repeats: bool


def _statement(item):
    if item.tag == REPEATED:
        return "COMMIT;"
    columns, condition = ("id, ours" if item.ours else "id"), ("theirs" if item.theirs else "TRUE")
    return f"CREATE TABLE {item.tag} AS\nSELECT {columns}\nFROM source\nWHERE {condition};"


def _read_statement(text):
    found = re.match(r"CREATE TABLE (\w+)", text)
    return Item(found[1], ", ours" in text, "WHERE theirs" in text) if found else Item(REPEATED)


def _objects(naming):
    def spell(item):
        marks = {"limit": 5} if item.ours else {}
        return naming(item.tag) | marks | ({"where_column": "status"} if item.theirs else {})

    def read(item):
        return Item(
            next(item[key] for key in ("destination", "sheet") if key in item),
            "limit" in item,
            "where_column" in item,
        )

    return (lambda items: list(map(spell, items))), (lambda values: list(map(read, values)))


def _table(tag):
    return {"source": f"in.c-shop.{tag}", "destination": tag}


SHAPES = {
    "tables": Shape(*_objects(_table), repeats=False),
    "tables that repeat": Shape(*_objects(_table), repeats=True),
    "objects with no name": Shape(*_objects(lambda tag: {"sheet": tag, "mode": "full"}), repeats=True),
    "statements": Shape(
        lambda items: list(map(_statement, items)),
        lambda texts: list(map(_read_statement, texts)),
        repeats=True,
    ),
    "lines": Shape(
        lambda items: "\n".join(
            f"run({item.tag}{' ours' * item.ours}{' theirs' * item.theirs})" for item in items
        ),
        lambda text: [
            Item(tag, "ours" in marks, "theirs" in marks) for tag, marks in re.findall(r"\((\w+)(.*)\)", text)
        ],
        repeats=True,
    ),
}


def starting_items(dice, shape):
    items = [Item(f"t{number}") for number in range(dice.randint(3, 6))]
    for _ in range(dice.choice([0, 2, 3]) if shape.repeats else 0):
        items.insert(dice.randint(0, len(items)), Item(REPEATED))
    return items


def edited(dice, items, side):
    """After one or two steps, each of which adds, removes, moves, edits or replaces an item."""
    items = list(items)
    for step in range(dice.randint(1, 2)):
        verb, at = (
            dice.choice(["add", "remove", "move", "edit", "edit", "replace"]),
            dice.randrange(len(items)),
        )
        new = Item(REPEATED if Item(REPEATED) in items and dice.random() < 0.3 else f"new_{side[0]}{step}")
        if verb == "add":
            items.insert(dice.randint(0, len(items)), new)
        elif verb == "remove":
            del items[at]
        elif verb == "move":
            items.insert(dice.randrange(len(items)), items.pop(at))
        elif verb == "replace":
            items[at] = new
        elif items[at].tag != REPEATED:
            items[at] = items[at]._replace(**{side: True})
    return items


def expected_counts(base, ours, theirs):
    """Each way to count the items of a right merge. There is none where an item was both edited and removed."""
    old, mine, yours = (
        {item.tag: item for item in side if item.tag != REPEATED} for side in (base, ours, theirs)
    )
    items = Counter()
    for tag in mine | yours:
        if tag in mine and tag in yours:
            items[Item(tag, mine[tag].ours, yours[tag].theirs)] = 1
        elif tag not in old:
            items[(mine | yours)[tag]] = 1
        elif (mine | yours)[tag] != old[tag]:
            return []
    before, *after = (side.count(Item(REPEATED)) for side in (base, ours, theirs))
    changes = [count - before for count in after]
    totals = {sum(changes), *([max(changes, key=abs)] if changes[0] * changes[1] > 0 else [])}
    return [items + Counter({Item(REPEATED): before + total}) for total in totals]
