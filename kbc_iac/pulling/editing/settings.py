"""Edits kbc-iac.toml, and keeps its comments and layout."""

from collections.abc import Iterable, Mapping
from itertools import dropwhile, takewhile
from operator import eq
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable, Table

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import Json, serialized


class SettingsEditor:
    def __init__(self, text: str) -> None:
        self._document: Any = tomlkit.parse(text)

    @property
    def text(self) -> str:
        return tomlkit.dumps(self._document)

    def set(self, environment: str, table: str, name: str, value: Json) -> None:
        holder = self._document["environments"][environment]
        entries = holder.get(table)
        entry = f"{tomlkit.key(name).as_string()} = {_item(value).as_string()}"
        # An inline table is parsed anew, since tomlkit adds to one without the usual spaces.
        if entries is None or (isinstance(entries, InlineTable) and name not in entries):
            holder[table] = tomlkit.value(
                _with_entry("{}" if entries is None else entries.as_string(), entry)
            )
        elif name in entries:
            _update(entries, name, entries.unwrap()[name], value)
        else:
            entries[name] = _item(value)

    def set_ids(self, environment: str, ids: Mapping[str, str]) -> None:
        """A first `ids` gets a table of its own, with a line for each. There may be hundreds."""
        holder = self._document["environments"][environment]
        table = holder.get("ids", holder)
        has_header = isinstance(table, Table) and not table.is_super_table()
        added = {
            address: one
            for address, one in ids.items()
            if has_header and address not in holder.get("ids", ())
        }
        for address in (address for address in ids if address not in added):
            self.set(environment, "ids", address, ids[address])
        if not added:
            return
        header = "" if "ids" in holder else f"\n[environments.{environment}.ids]\n"
        written = self.text.removesuffix("\n") + "\n"
        holder.setdefault("ids", {}).update(added)
        # tomlkit finds the place, but goes below the comment that belongs to the next table.
        lines = written.splitlines(keepends=True)
        lines = lines[: sum(takewhile(bool, map(eq, written.splitlines(), self.text.splitlines())))]
        at = sum(map(len, dropwhile(lambda line: line.strip()[:1] in ("", "#"), reversed(lines))))
        self._document = tomlkit.parse(written[:at] + header + tomlkit.dumps(added) + written[at:])

    def rename_ids(self, renamed: Mapping[str, str | None], only_in: str | None = None) -> None:
        """Also renames the parts of each address. None removes its entries."""
        for name, environment in self._document["environments"].items():
            for address in list(environment.get("ids", ())) if only_in in (None, name) else ():
                for old in _owners(normalize_accents(address), renamed):
                    pinned, new = environment["ids"].pop(address), renamed[old]
                    if new is not None:
                        environment["ids"][new + normalize_accents(address).removeprefix(old)] = pinned


def _with_entry(inline_table: str, entry: str) -> str:
    """In a table of several lines it goes first, since the last line may end in a comment."""
    inside = inline_table[1:-1]
    if "\n" in inside:
        opening, _, rest = inside.partition("\n")
        is_bare = opening.strip()[:1] in ("", "#")
        return f"{{{opening}\n  {entry},\n{rest}}}" if is_bare else f"{{ {entry},{inside}}}"
    return f"{{ {', '.join(filter(None, [inside.strip().removesuffix(','), entry]))} }}"


def _update(holder: Any, step: str | int, old: Json, new: Json) -> None:
    """Changes only the fields and items that differ, so that the comments of the others stay."""
    if serialized(old) == serialized(new):
        return
    written = holder[step]
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - new.keys():
            del written[key]
        for key, value in new.items():
            if key in old:
                _update(written, key, old[key], value)
            else:
                written[key] = _item(value)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(new):
            _update(written, index, old[index], value)
    elif isinstance(written, Array) and isinstance(new, list):
        changes = Alignment(list(map(serialized, old)), list(map(serialized, new))).get_opcodes()
        for _, start, end, new_start, new_end in reversed([one for one in changes if one[0] != "equal"]):
            for index in reversed(range(start, end)):
                del written[index]
            for value in reversed(new[new_start:new_end]):
                written.insert(start, _item(value))
    else:
        holder[step] = _item(new)


def _owners(address: str, candidates: Iterable[str]) -> list[str]:
    return [one for one in candidates if f"{address}.".startswith(f"{one}.")][:1]


def _item(value: Json) -> Any:
    """On one line, so that it fits wherever the old value stood."""
    if isinstance(value, dict):
        table: InlineTable = tomlkit.inline_table()
        table.update({key: _item(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    return tomlkit.item(value)
