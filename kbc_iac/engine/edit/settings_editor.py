"""Edits kbc-iac.toml, and keeps its comments and layout."""

from collections.abc import Mapping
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
        section = self._document["environments"][environment]
        entries = section.get(table)
        entry = f"{tomlkit.key(name).as_string()} = {_inline(value).as_string()}"
        # An inline table is parsed again from text, since tomlkit adds to one without the usual spaces.
        if entries is None or (isinstance(entries, InlineTable) and name not in entries):
            written = "{}" if entries is None else entries.as_string()
            section[table] = tomlkit.value(_with_entry(written, entry))
        elif name in entries:
            _update(entries, name, entries.unwrap()[name], value)
        else:
            entries[name] = _inline(value)

    def set_ids(self, environment: str, ids: Mapping[str, str]) -> None:
        """Adds entries to an environment's `ids` table. Each gets a line of its own, since there may be hundreds."""
        section = self._document["environments"][environment]
        table = section.get("ids", section)
        has_header = isinstance(table, Table) and not table.is_super_table()
        added = {}
        for address, pinned in ids.items():
            if has_header and address not in section.get("ids", ()):
                added[address] = pinned
            else:
                self.set(environment, "ids", address, pinned)
        if not added:
            return
        header = "" if "ids" in section else f"\n[environments.{environment}.ids]\n"
        written = self.text.removesuffix("\n") + "\n"
        section.setdefault("ids", {}).update(added)
        # tomlkit finds the place, but goes below the comment that belongs to the next table.
        lines = written.splitlines(keepends=True)
        lines = lines[: sum(takewhile(bool, map(eq, written.splitlines(), self.text.splitlines())))]
        at = sum(map(len, dropwhile(lambda line: line.strip()[:1] in ("", "#"), reversed(lines))))
        self._document = tomlkit.parse(written[:at] + header + tomlkit.dumps(added) + written[at:])

    def rename_ids(self, old: str, new: str | None, only_in: str | None = None) -> None:
        """Renames an address and its parts in the `ids` tables of kbc-iac.toml. A new name of None removes them."""
        for name, environment in self._document["environments"].items():
            for address in list(environment.get("ids", ())) if only_in in (None, name) else ():
                if f"{normalize_accents(address)}.".startswith(f"{old}."):
                    pinned = environment["ids"].pop(address)
                    if new is not None:
                        environment["ids"][new + normalize_accents(address).removeprefix(old)] = pinned


def _with_entry(inline_table: str, entry: str) -> str:
    """Adds an entry to an inline TOML table. In a multi-line table it goes first, as the last line may be a comment."""
    inside = inline_table[1:-1]
    if "\n" in inside:
        opening, _, rest = inside.partition("\n")
        is_bare = opening.strip()[:1] in ("", "#")
        return f"{{{opening}\n  {entry},\n{rest}}}" if is_bare else f"{{ {entry},{inside}}}"
    return f"{{ {', '.join(filter(None, [inside.strip().removesuffix(','), entry]))} }}"


def _update(parent: Any, step: str | int, old: Json, new: Json) -> None:
    """Updates a TOML value in place. Only the fields and items that differ are touched, so other comments survive."""
    if serialized(old) == serialized(new):
        return
    written = parent[step]
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - new.keys():
            del written[key]
        for key, value in new.items():
            if key in old:
                _update(written, key, old[key], value)
            else:
                written[key] = _inline(value)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(new):
            _update(written, index, old[index], value)
    elif isinstance(written, Array) and isinstance(new, list):
        opcodes = Alignment(list(map(serialized, old)), list(map(serialized, new))).get_opcodes()
        for _, start, end, new_start, new_end in reversed([code for code in opcodes if code[0] != "equal"]):
            for index in reversed(range(start, end)):
                del written[index]
            for value in reversed(new[new_start:new_end]):
                written.insert(start, _inline(value))
    else:
        parent[step] = _inline(new)


def _inline(value: Json) -> Any:
    """Returns a value as TOML on one line, so that it fits wherever the old value was."""
    if isinstance(value, dict):
        table: InlineTable = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return tomlkit.item(value)
