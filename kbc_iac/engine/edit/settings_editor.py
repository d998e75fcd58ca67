"""Edits each setting in the file that holds it, and keeps the comments and layout."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import tomlkit
from tomlkit.items import Array, InlineTable, Table

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.equality import identical
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import Json, serialized
from kbc_iac.settings.settings_files import SettingsFiles


class SettingsEditor:
    def __init__(self, files: SettingsFiles) -> None:
        self._files = files
        self._documents: dict[str, Any] = {}  # by file, parsed on first use

    @property
    def changed_texts(self) -> dict[str, str]:
        texts = {file: tomlkit.dumps(document) for file, document in self._documents.items()}
        return {file: text for file, text in texts.items() if text != self._files.texts[file]}

    def set(self, environment: str, table: str, name: str, value: Json) -> None:
        path = ("environments", environment, table)
        if files := self._files.files_with(*path, name):
            _update_all([self._section(file, environment)[table] for file in files], name, value)
        else:
            _set_entry(self._section(self._files.file_of(*path), environment), table, name, value)

    def set_all(self, environment: str, table: str, values: Mapping[str, Json]) -> None:
        """Sets plain values in an environment's table. New ones get a line each, since there may be hundreds."""
        path = ("environments", environment, table)
        file = self._files.file_of(*path)
        section = self._section(file, environment)
        has_header = _has_header(section.get(table, section))
        added = {}
        for name, value in values.items():
            if has_header and name not in section.get(table, ()) and not self._files.files_with(*path, name):
                added[name] = value
            else:
                self.set(environment, table, name, value)
        self._add_lines(file, section, path, added)

    def set_defaults(self, values: Mapping[str, Json]) -> None:
        """Adds plain values to `[variables]`."""
        file = self._files.file_of("variables")
        document = self._document(file)
        if "variables" not in document or _has_header(document["variables"]):
            self._add_lines(file, document, ("variables",), values)
        else:
            for name, value in values.items():
                _set_entry(document, "variables", name, value)

    def _add_lines(self, file: str, section: Any, path: tuple[str, ...], added: Mapping[str, Json]) -> None:
        if not added:
            return
        header = "" if path[-1] in section else f"\n[{'.'.join(path)}]\n"
        written = tomlkit.dumps(self._document(file)).removesuffix("\n") + "\n"
        section.setdefault(path[-1], {}).update(added)
        # tomlkit finds the place, but goes below the comment that belongs to the next table.
        at = _before_first_change(written, tomlkit.dumps(self._document(file)))
        self._documents[file] = tomlkit.parse(written[:at] + header + tomlkit.dumps(added) + written[at:])

    def rename_ids(self, old: str, new: str | None, only_in: str | None = None) -> None:
        """Renames an address and its parts in the `ids` tables. A new name of None removes them."""
        for file, table in self._files.tables.items():
            for name, environment in table.get("environments", {}).items():
                if only_in in (None, name) and ("ids" in environment or file in self._documents):
                    _rename_entries(self._section(file, name).get("ids", {}), old, new)

    def _document(self, file: str) -> Any:
        if file not in self._documents:
            self._documents[file] = tomlkit.parse(self._files.texts[file])
        return self._documents[file]

    def _section(self, file: str, environment: str) -> Any:
        return self._document(file)["environments"][environment]


def _before_first_change(old: str, new: str) -> int:
    """Returns the offset of the first line that differs, or of the comments and blank lines just above it."""
    unchanged = sum(takewhile(bool, map(eq, old.splitlines(), new.splitlines())))
    lines = old.splitlines(keepends=True)[:unchanged]
    while lines and _is_blank_or_comment(lines[-1]):
        lines.pop()
    return sum(map(len, lines))


def _is_blank_or_comment(line: str) -> bool:
    return line.strip()[:1] in ("", "#")


def _has_header(table: Any) -> bool:
    return isinstance(table, Table) and not table.is_super_table()


def _set_entry(section: Any, table: str, name: str, value: Json) -> None:
    entries = section.get(table)
    entry = f"{tomlkit.key(name).as_string()} = {_inline(value).as_string()}"
    # An inline table is parsed again from text, since tomlkit adds to one without the usual spaces.
    if entries is None or (isinstance(entries, InlineTable) and name not in entries):
        written = "{}" if entries is None else entries.as_string()
        section[table] = tomlkit.value(_with_entry(written, entry))
    else:
        _update_all([entries], name, value)


def _rename_entries(ids: Any, old: str, new: str | None) -> None:
    for address in list(ids):
        if f"{normalize_accents(address)}.".startswith(f"{old}."):
            pinned = ids.pop(address)
            if new is not None:
                ids[new + normalize_accents(address).removeprefix(old)] = pinned


def _with_entry(inline_table: str, entry: str) -> str:
    """Adds an entry to an inline TOML table. In a multi-line table it goes first, as the last line may be a comment."""
    inside = inline_table[1:-1]
    if "\n" in inside:
        opening, _, rest = inside.partition("\n")
        if _is_blank_or_comment(opening):
            return f"{{{opening}\n  {entry},\n{rest}}}"
        return f"{{ {entry},{inside}}}"
    return f"{{ {', '.join(filter(None, [inside.strip().removesuffix(','), entry]))} }}"


def _update_all(parents: Sequence[Any], name: str, new: Json) -> None:
    """Sets a key in a table that several files may add to. `parents` has that table from each of the files."""
    holders = [parent for parent in parents if name in parent]
    if not holders:
        parents[0][name] = _inline(new)
    elif len(holders) > 1 and isinstance(new, dict):
        pieces = [holder[name] for holder in holders]
        for piece in pieces:
            for key in piece.keys() - new.keys():
                del piece[key]
        for key, value in new.items():
            _update_all(pieces, key, value)
    else:
        _update(holders[0], name, holders[0].unwrap()[name], new)
        for holder in holders[1:]:
            del holder[name]


def _update(parent: Any, step: str | int, old: Json, new: Json) -> None:
    """Updates a TOML value in place. Only the fields and items that differ are touched, so other comments survive."""
    if identical(old, new):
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
