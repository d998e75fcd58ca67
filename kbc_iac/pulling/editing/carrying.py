"""Carries the difference between two drafts onto the data of the file that the first one came from."""

from typing import NamedTuple

from kbc_iac.compare.equality import same
from kbc_iac.compare.three_way_merge import interleaved
from kbc_iac.files.read_files import included_path
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, leaves
from kbc_iac.pulling.drafts import Default, Draft, Either, Fields, LongText, Script, fits_a_file, plain
from kbc_iac.pulling.editing.layers import Layers
from kbc_iac.pulling.editing.lists import positions
from kbc_iac.pulling.editing.texts import TextEditor
from kbc_iac.pulling.spelling import Speller
from kbc_iac.syntax.write.pair_list_items import pair_list_items
from kbc_iac.templates.find_placeholders import Placeholder, escape, scan

_ABSENT = object()
_BY_HAND = "make the change by hand"
_MOVABLE = {"tasks": "key", "codes": "name"}  # lists whose items move between lists, and what names them


class _Item(NamedTuple):
    written: Json
    before: Draft
    path: JsonPath


class Carrier:
    def __init__(self, file: str, layers: Layers, editor: TextEditor, speller: Speller) -> None:
        self._file = file
        self._layers = layers
        self._editor = editor
        self._speller = speller
        self._left: dict[tuple[str, str], _Item] = {}
        self._arrived: list[tuple[list[Json], int, tuple[str, str]]] = []

    def carry(self, before: Draft, after: Draft) -> JsonObject:
        data: JsonObject = self._value(self._layers.seen, before, after, ())
        for items, index, identity in self._arrived:
            moved = self._left.pop(identity, None)
            draft = items[index]
            items[index] = (
                self._value(moved.written, moved.before, draft, moved.path)
                if moved
                else self._speller.data(draft)
            )
        return data

    def _value(self, written: Json, before: Draft, after: Draft, path: JsonPath) -> Json:
        if _alike(before, after):
            return written
        before, after = (side.value if isinstance(side, Default) else side for side in (before, after))
        if isinstance(written, str) and self._editor.gives_way(written, self._layers.place(path)):
            return self._speller.data(after)
        if placeholder := _whole_placeholder(written):
            if placeholder.kind == "file" and not fits_a_file(plain(after)):
                self._check_no_variable(written, path)
                return self._speller.data(after)
            if not same(plain(before), plain(after)):
                self._editor.set(placeholder, plain(after), self._layers.place(path))
            return written
        if isinstance(before, Either) and isinstance(after, Either) and isinstance(written, dict):
            before, after = self._forms(written, before, after, path)
        if isinstance(after, dict) and (isinstance(before, dict) or before == []):
            is_object = isinstance(written, dict)
            return self._fields(written if is_object else {}, before or {}, after, path)
        if all(isinstance(side, list) for side in (written, before, after)):
            return self._items(written, before, after, path)
        if isinstance(written, str) and isinstance(after, str | LongText):
            return self._editor.text(written, plain(after), self._layers.place(path))
        if after is not None:
            self._check_no_variable(written, path)
        return self._speller.data(after)

    def _forms(
        self, written: JsonObject, before: Either, after: Either, path: JsonPath
    ) -> tuple[Fields, Fields]:
        if not any(mark in written for mark in before.marks):
            return before.raw, after.raw
        for key in before.best.keys() - after.best.keys():
            if key in before.marks:
                self._check_no_variable(written.get(key), (*path, key))
        return before.best, after.best

    def _fields(self, written: JsonObject, before: Fields, after: Fields, path: JsonPath) -> JsonObject:
        fields = dict(written)
        for key in {**before, **after}:
            old, new, name = before.get(key, _ABSENT), after.get(key, _ABSENT), escape(key)
            if _alike(old, new):
                continue
            if new is _ABSENT:
                fields.pop(name, None)
                if isinstance(old, Script):
                    fields.pop("split", None)
            elif isinstance(new, Script):
                fields |= self._script(written, new)
            elif name in written and old is not _ABSENT:
                fields[name] = self._value(written[name], old, new, (*path, name))
                if isinstance(new, Default) and fields[name] in ({}, [], "", None):
                    del fields[name]
            elif isinstance(old, dict) and isinstance(new, dict):  # implied, as a retry's defaults are
                fields[name] = self._fields({}, old, new, (*path, name))
            elif not isinstance(new, Default):
                fields[name] = self._speller.data(new)
        order = interleaved(list(written), [name for name in map(escape, after) if name in fields])
        return {name: fields[name] for name in order if name in fields} | fields

    def _script(self, written: JsonObject, wanted: Script) -> JsonObject:
        if "file" not in written:
            spelled: JsonObject = self._speller.data({"file": wanted})
            return spelled
        old, split = included_path(self._file, written["file"]), written.get("split", True)
        file, is_split = self._editor.script(old, wanted, split=split)
        moved: JsonObject = {} if file == old else {"file": self._speller.relative(file)}
        return moved if is_split == split else {**moved, "split": is_split}

    def _items(
        self, written: list[Json], before: list[Draft], after: list[Draft], path: JsonPath
    ) -> list[Json]:
        places = positions(written, plain(before))
        matches = pair_list_items(plain(before), plain(after))
        kept = dict(zip(matches, after, strict=True))
        for index, draft in enumerate(before):
            if index not in places and not _alike(draft, kept.get(index, _ABSENT)):
                message = "the item that changed is not written out in this list"
                hint = f"{_BY_HAND}, or run `kbc-iac pull --as-override` to make it in this environment alone"
                raise KbcIacError(error("cannot-edit", message, hint, self._layers.place(path)))
            if index not in kept and (identity := _identity(draft, path)):
                self._left[identity] = _Item(written[places[index]], draft, (*path, places[index]))
        # An item goes by its position in the file, and a new one by its position in `after`, counted down.
        items = {at: written[at] for at in set(range(len(written))).difference(places.values())}
        order = []
        for number, (match, draft) in enumerate(zip(matches, after, strict=True), 1):
            if match is None:
                order.append(-number)
                items[-number] = draft if _identity(draft, path) else self._speller.data(draft)
            elif match in places:
                order.append(at := places[match])
                items[at] = self._value(written[at], before[match], draft, (*path, at))
        result = [items[at] for at in interleaved(order, [at for at in range(len(written)) if at in items])]
        self._arrived += (
            (result, at, identity) for at, item in enumerate(result) if (identity := _identity(item, path))
        )
        return result

    def _check_no_variable(self, written: Json, path: JsonPath) -> None:
        """Writing such a value anew would put this environment's values in a file that all of them share."""
        for at, value in leaves(written, path):
            text = f"${{file.{value}}}" if at[-1] == "file" else str(value)
            for placeholder in self._editor.variables_in(text, self._file):
                message = f"this has to be written in another form, which would lose {placeholder}"
                raise KbcIacError(error("cannot-edit", message, _BY_HAND, self._layers.place(path)))


def _alike(one: Draft, other: Draft) -> bool:
    if one is _ABSENT or other is _ABSENT:
        return one is other
    return same(plain(one, defaults=True), plain(other, defaults=True))


def _whole_placeholder(written: Json) -> Placeholder | None:
    match scan(written) if isinstance(written, str) else ():
        case [Placeholder(kind="var" | "file" | "env") as placeholder]:
            return placeholder
    return None


def _identity(draft: Draft, path: JsonPath) -> tuple[str, str] | None:
    group = str(path[-1])
    is_movable = group in _MOVABLE and isinstance(draft, Either)
    return (group, str(dig(draft.raw, _MOVABLE[group]))) if is_movable else None
