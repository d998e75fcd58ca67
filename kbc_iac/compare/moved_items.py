"""Finds merge conflicts over a SQL statement or a table mapping that has moved from one list to another.

Suppose that the files move a statement to another code, and someone deletes it in Keboola. Each of the two
codes then merges cleanly on its own, and the deleted statement would come back.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.compare.match_list_items import SCRIPT_FIELDS, name_of
from kbc_iac.compare.merge_sequences import allowed_counts, edited_and_deleted
from kbc_iac.model.json_values import Json, JsonPath, children


class _Movable(NamedTuple):
    name: str  # a statement's text, or a table's source and destination
    is_statement: bool
    list_path: JsonPath


def conflicting_moves(base: Json, ours: Json, theirs: Json, merged: Json) -> list[JsonPath]:
    """Finds the lists where a merge went wrong over a moved item: it was duplicated, or came back after deletion."""
    sides = [list(_movables(side, ())) for side in (base, ours, theirs, merged)]
    old, our, their, new = (Counter(item.name for item in side) for side in sides)
    surplus = {name for name in old if new[name] > max(allowed_counts(old[name], our[name], their[name]))}
    statements = [{item.name: item.name for item in side if item.is_statement} for side in sides[:3]]
    edited = edited_and_deleted(*statements)
    by_us, by_them = (set[int]().union(*(edited.get(name, ()) for name in side)) for side in (our, their))
    surplus |= {name for name, originals in edited.items() if originals - (by_us & by_them)}
    return list(dict.fromkeys(item.list_path for item in sides[3] if item.name in surplus))


def _movables(value: Json, path: JsonPath) -> Iterator[_Movable]:
    for step, child in children(value):
        if isinstance(child, list) and step in SCRIPT_FIELDS:
            yield from (_Movable(text, True, (*path, step)) for text in child if isinstance(text, str))
        elif isinstance(child, list) and step == "tables":
            side = "input" if "input" in path else "output"
            names = filter(None, map(name_of, child))
            yield from (_Movable(f"{side} {name}", False, (*path, step)) for name in names)
        else:
            yield from _movables(child, (*path, step))
