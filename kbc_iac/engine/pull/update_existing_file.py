"""Edits a change from Keboola into the data of an existing file, and leaves the rest as the user wrote it."""

from typing import Protocol, TypeAlias

from kbc_iac.compare.equality import same
from kbc_iac.compare.three_way_merge import interleaved
from kbc_iac.engine.pull.decompiled import (
    Decompiled,
    Default,
    Fields,
    LongText,
    Script,
    ShortOrRaw,
    survives_in_a_file,
    without_markers,
)
from kbc_iac.engine.pull.decompiled_to_text import DataWriter
from kbc_iac.engine.pull.update_values_with_placeholders import TextUpdater
from kbc_iac.model.diagnostics import Place, fatal
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, leaves
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.templates.find_placeholders import Placeholder, escape, scan

_Matches: TypeAlias = list[int | None]  # for each item of a new list, its index in the old one

_ABSENT = object()
_BY_HAND = "make the change by hand"
_CONDITIONS = ("for_each", "environments")


class EditableFile(Protocol):
    """A resource file as one environment sees it, or one copy or module's resource that the file makes."""

    document: Document
    seen: JsonObject  # the data to edit

    def place(self, path: JsonPath) -> Place: ...


class Copies(Protocol):
    """Takes over the list items that a `for_each` makes."""

    def in_list(self, path: JsonPath, compiled: list[Json]) -> tuple[dict[int, int], dict[int, JsonPath]]:
        """Returns, by index in a compiled list, the file's index of each item that it has, and each copy's path."""

    def update(self, copy: JsonPath, before: Decompiled, after: Decompiled | None) -> None: ...


class DataUpdater:
    """Compares a resource before and after a change in Keboola, and makes the same change in its file's data."""

    def __init__(
        self, file: EditableFile, texts: TextUpdater, writer: DataWriter, copies: Copies | None = None
    ) -> None:
        self._file = file
        self._texts = texts
        self._writer = writer
        self._copies = copies
        # An item that leaves one list and enters another has moved, and keeps how it was written.
        self._left: dict[str, tuple[Json, Decompiled, JsonPath]] = {}  # by identity
        self._entered: list[tuple[list[Json], int]] = []

    def update(self, before: Decompiled, after: Decompiled) -> JsonObject:
        data: JsonObject = self._value(self._file.seen, before, after, ())
        for items, index in self._entered:
            if moved := self._left.pop(items[index].identity, None):
                written, old, path = moved
                items[index] = self._value(written, old, items[index], path)
            else:
                items[index] = self._writer.data(items[index])
        return data

    # From here on, `written` is a value as the file has it, and `before` is that value compiled and decompiled.
    def _value(self, written: Json, before: Decompiled, after: Decompiled, path: JsonPath) -> Json:
        if _is_same(before, after):
            return written
        before, after = (side.value if isinstance(side, Default) else side for side in (before, after))
        if isinstance(written, str) and self._texts.must_be_replaced(written, self._file.document.file):
            return self._writer.data(after)
        if placeholder := _whole_placeholder(written):
            wanted = without_markers(after)
            if placeholder.kind == "file" and not survives_in_a_file(wanted):
                self._check_no_variable(written, path)
                return self._writer.data(after)
            if not same(without_markers(before), wanted):
                self._texts.set_value(placeholder, wanted, self._file.place(path))
            return written
        if isinstance(before, ShortOrRaw) and isinstance(after, ShortOrRaw) and isinstance(written, dict):
            before, after = self._in_written_form(written, before, after, path)
        if isinstance(after, dict) and (isinstance(before, dict) or before == []):
            return self._fields(written if isinstance(written, dict) else {}, before or {}, after, path)
        if all(isinstance(side, list) for side in (written, before, after)):
            return self._items(written, before, after, path)
        if isinstance(written, str) and isinstance(after, str | LongText):
            return self._texts.update(written, without_markers(after), self._file.place(path))
        if after is not None:
            self._check_no_variable(written, path)
        return self._writer.data(after)

    def _in_written_form(self, written: Json, before: ShortOrRaw, after: ShortOrRaw, path: JsonPath) -> Json:
        if not any(key in written for key in before.short_keys):
            return before.raw, after.raw
        for key in before.short_keys:
            if key in before.best and key not in after.best:
                self._check_no_variable(written.get(key), (*path, key))
        return before.best, after.best

    def _fields(self, written: JsonObject, before: Fields, after: Fields, path: JsonPath) -> JsonObject:
        fields = dict(written)
        for key in {**before, **after}:
            old, new = before.get(key, _ABSENT), after.get(key, _ABSENT)
            if _is_same(old, new):
                continue
            name = escape(key)
            if new is _ABSENT:
                fields.pop(name, None)
                if isinstance(old, Script):
                    fields.pop("split", None)
            elif isinstance(new, Script):
                fields |= self._texts.update_script(written, new)
            elif name in written and old is not _ABSENT:
                fields[name] = self._value(written[name], old, new, (*path, name))
                if isinstance(new, Default) and fields[name] in ({}, [], "", None):
                    del fields[name]
            elif isinstance(old, dict) and isinstance(new, dict):  # implied, as a retry's defaults are
                fields[name] = self._fields({}, old, new, (*path, name))
            elif not isinstance(new, Default):
                fields[name] = self._writer.data(new)
        order = interleaved(list(written), [name for name in map(escape, after) if name in fields])
        return {name: fields[name] for name in order if name in fields} | fields

    def _items(self, written: list[Json], before: list[Json], after: list[Json], path: JsonPath) -> Json:
        compiled = without_markers(before)
        positions = _written_positions(written, compiled)
        matches = pair_list_items(compiled, without_markers(after))
        if self._copies:
            written_out, paths = self._copies.in_list(path, compiled)
            positions |= written_out
            matches, after = _hand_over_copies(self._copies, paths, before, after, matches)
        kept = dict(zip(matches, after, strict=True))
        for index, item in enumerate(before):
            if index not in positions and not _is_same(item, kept.get(index, _ABSENT)):
                message = "the item that changed is not written out in this list"
                hint = f"{_BY_HAND}, or pull again with --as-override to make it in this environment alone"
                raise fatal("cannot-edit", message, hint, self._file.place(path))
            if index not in kept and _identity(item):
                self._left[item.identity] = (written[positions[index]], item, (*path, positions[index]))
        # The key of an item is its position in the file. A new item has its position in `after`, made negative.
        items = {at: written[at] for at in set(range(len(written))).difference(positions.values())}
        order = []
        for number, (match, item) in enumerate(zip(matches, after, strict=True), 1):
            if match is None:
                order.append(-number)
                items[-number] = item if _identity(item) else self._writer.data(item)
            elif match in positions:
                order.append(at := positions[match])
                items[at] = self._value(written[at], before[match], item, (*path, at))
        result = [items[at] for at in interleaved(order, [at for at in range(len(written)) if at in items])]
        self._entered += ((result, at) for at, item in enumerate(result) if _identity(item))
        return result

    def _check_no_variable(self, written: Json, path: JsonPath) -> None:
        """Raises if a value that is about to be replaced uses a variable, which other environments would then lose."""
        for at, value in leaves(written, path):
            text = f"${{file.{value}}}" if at[-1] == "file" else str(value)
            for placeholder in self._texts.variables_in(text, self._file.document.file):
                message = f"this has to be written in another form, which would lose {placeholder}"
                raise fatal("cannot-edit", message, _BY_HAND, self._file.place(path))


def _hand_over_copies(
    copies: Copies, paths: dict[int, JsonPath], before: list[Json], after: list[Json], matches: _Matches
) -> tuple[_Matches, list[Json]]:
    """Passes each changed or removed copy to `copies`. Returns `matches` and `after` as if none had changed."""
    matches, after = list(matches), list(after)
    for index, path in paths.items():
        if index in matches:
            at = matches.index(index)
            if not _is_same(before[index], after[at]):
                copies.update(path, before[index], after[at])
                after[at] = before[index]
        else:
            copies.update(path, before[index], None)
            earlier = (at for at, match in enumerate(matches) if match is not None and match < index)
            at = max(earlier, default=-1) + 1
            matches.insert(at, index)
            after.insert(at, before[index])
    return matches, after


def _is_same(first: Decompiled, second: Decompiled) -> bool:
    if first is _ABSENT or second is _ABSENT:
        return first is second
    return same(without_markers(first, defaults=True), without_markers(second, defaults=True))


def _whole_placeholder(written: Json) -> Placeholder | None:
    match scan(written) if isinstance(written, str) else ():
        case [Placeholder(kind="var" | "file" | "env") as placeholder]:
            return placeholder
    return None


def _identity(item: Decompiled) -> str | None:
    return item.identity if isinstance(item, ShortOrRaw) else None


def _written_positions(written: list[Json], compiled: list[Json]) -> dict[int, int]:
    """Maps each index in a compiled list to the same item's index in the file. Skips copies made by `for_each`."""
    is_conditional = any(dig(item, key) is not None for item in written for key in _CONDITIONS)
    if len(written) == len(compiled) and not is_conditional:
        return {index: index for index in range(len(written))}
    positions = {label_of(item): index for index, item in enumerate(written) if dig(item, "for_each") is None}
    labels = enumerate(map(label_of, compiled))
    return {index: positions[label] for index, label in labels if label is not None and label in positions}


def label_of(item: Json) -> str | None:
    labels = (str(item[key]) for key in ("key", "id", "name") if isinstance(item, dict) and key in item)
    return next(labels, item if isinstance(item, str) else None)  # a bare name, as in `columns: [id]`
