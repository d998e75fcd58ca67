"""Shows a value that is added or removed as a whole: with every field, or as an outline."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from kbc_iac.engine.kind_display import Display, Label
from kbc_iac.model.json_values import Json, JsonPath, children, leaves
from kbc_iac.render.code_diff import DiffLine, Sign, code_lines, lines_of
from kbc_iac.render.code_edits import is_code, unit_of, units_in
from kbc_iac.render.summary import without_empty_fields
from kbc_iac.syntax.code.languages import TEXT
from kbc_iac.syntax.printable_text import as_json, counted, shortened

SHORT = 60  # the most characters of values to put on one line
_OUTLINE_WIDTH = 100
_MAX_PARTS = 50  # in one list of an outline; parts are things like rows, tasks and columns
_MAX_OTHERS = 15


@dataclass(frozen=True)
class ValueWriter:
    display: Display

    def in_full(self, sign: Sign, path: JsonPath, value: Json, *, in_list: bool) -> Iterator[DiffLine]:
        """Yields a line for every field, each with the same sign. Code is only counted, as it is shown apart."""
        label = self.label(path, value, in_list)
        depth = len(path) - 1
        if self.fits_a_line(path, value) or is_code(self.display, path, value):
            yield DiffLine(sign, depth, f"{label.text}: {self._one_line(path, value)}")
        elif isinstance(value, str):
            yield DiffLine(sign, depth, f"{label.text}:")
            yield from code_lines(sign, lines_of(value), depth + 1)
        else:
            shown = without_empty_fields(value) if self.display.is_row(path) else value
            fields = [(step, child) for step, child in children(shown) if step not in label.fields]
            yield DiffLine(sign, depth, f"{label.text}:" if fields else label.text)
            for step, child in fields:
                yield from self.in_full(sign, (*path, step), child, in_list=isinstance(value, list))

    def outline(self, sign: Sign, path: JsonPath, value: Json, *, in_list: bool) -> Iterator[DiffLine]:
        """Yields a line for each setting that is not empty, and a single line for each item of a list."""
        label = self.label(path, value, in_list)
        depth = len(path) - 1
        if self._is_one_value(path, value):
            text = shortened(self._one_line(path, value), _OUTLINE_WIDTH)
            yield DiffLine(sign, depth, f"{label.text}: {text}")
            return
        fields = _filled_fields(value, label.fields)
        yield DiffLine(sign, depth, f"{label.text}:" if fields else label.text)
        limit = _MAX_PARTS if self._holds_parts(path, value) else _MAX_OTHERS
        vital = self.display.vital_fields(value)
        fields.sort(key=lambda field: field[0] not in vital)
        shown = [
            (step, child)
            for index, (step, child) in enumerate(fields)
            if index < limit or step in vital or any(self._vital_phrases((*path, step), child))
        ]
        for step, child in shown:
            if step in vital:
                yield DiffLine(sign, depth + 1, self._phrase((*path, step), child))
            elif isinstance(value, list) and not self._stays_open((*path, step), child):
                yield self._item_line(sign, (*path, step), child)
            else:
                yield from self.outline(sign, (*path, step), child, in_list=isinstance(value, list))
        if len(fields) > len(shown):
            yield DiffLine(sign, depth + 1, f"({len(fields) - len(shown):,} more)")

    def fits_a_line(self, path: JsonPath, value: Json) -> bool:
        if is_code(self.display, path, value) or (isinstance(value, str) and "\n" in value):
            return False
        if isinstance(value, list):
            return not any(isinstance(item, dict | list) for item in value) and len(as_json(value)) <= SHORT
        return not (isinstance(value, dict) and value) or self.display.is_expression(path, value)

    def label(self, path: JsonPath, value: Json, in_list: bool) -> Label:
        return self.display.item(path, value) if in_list else self.display.field(path)

    def _one_line(self, path: JsonPath, value: Json) -> str:
        if not is_code(self.display, path, value):
            return self.display.value(path, value)
        language = self.display.language(path) or TEXT
        file = self.display.code_files.get(path)
        size = counted(len(units_in(value, language)), unit_of(language))
        return f"({size} in {file.name})" if file else f"({size})"

    def _is_one_value(self, path: JsonPath, value: Json) -> bool:
        if isinstance(value, list):
            return not any(isinstance(item, dict | list) for item in value)
        return not isinstance(value, dict) or self.display.is_expression(path, value)

    def _holds_parts(self, path: JsonPath, value: Json) -> bool:
        return any(self.display.part((*path, step)) for step, _ in children(value))

    def _stays_open(self, path: JsonPath, item: Json) -> bool:
        """Whether an outline shows a list item's fields, as it does for a block of codes."""
        lists = ((step, child) for step, child in children(item) if isinstance(child, list))
        has_parts = any(self._holds_parts((*path, step), child) for step, child in lists)
        return self._is_one_value(path, item) or (has_parts and self.display.part(path) is not None)

    def _item_line(self, sign: Sign, path: JsonPath, item: Json) -> DiffLine:
        label = self.display.item(path, item)
        essentials = self.display.essentials(path, item)
        fields = _filled_fields(item, label.fields)
        others = ", ".join(self._flattened(path, item, label.fields, essentials.fields))
        # A lone value is not cut: it is a condition, say, or a file's name.
        if not (len(fields) == 1 and self._is_one_value((*path, fields[0][0]), fields[0][1])):
            others = shortened(others, _OUTLINE_WIDTH)
        text = ", ".join(filter(None, [essentials.text, *self._vital_phrases(path, item), others]))
        return DiffLine(sign, len(path) - 1, f"{label.text}: {text}" if text else label.text)

    def _phrase(self, path: JsonPath, value: Json) -> str:
        return f"{self.display.field(path).text}: {self._one_line(path, value)}"

    def _vital_phrases(self, path: JsonPath, value: Json) -> Iterator[str]:
        """Yields what filters or deletes data, at any depth. In a list of several items, it says in which."""
        vital = self.display.vital_fields(value)
        for step, child in children(value):
            at = (*path, step)
            phrases = [self._phrase(at, child)] if step in vital else list(self._vital_phrases(at, child))
            if phrases and isinstance(value, list) and len(value) > 1:
                yield f"{self.display.item(at, child).text} ({', '.join(phrases)})"
            else:
                yield from phrases

    def _flattened(
        self, path: JsonPath, parent: Json, in_label: Collection[str], leave_out: Collection[str]
    ) -> Iterator[str]:
        """Yields `key: value` for the other values, at any depth. A list of several objects is only counted."""
        vital = self.display.vital_fields(parent)
        for step, value in _filled_fields(parent, in_label):
            at = (*path, step)
            if step in leave_out or step in vital or value is False:
                continue
            if self._is_one_value(at, value):
                yield self._phrase(at, value)
            elif isinstance(value, list) and len(value) > 1:
                if noun := self.display.part((*at, 0)):
                    yield counted(len(value), noun)
                else:
                    yield f"{self.display.field(at).text}: ({len(value):,} items)"
            else:
                yield from self._flattened(at, value, (), leave_out)


def _filled_fields(value: Json, in_label: Collection[str]) -> list[tuple[str | int, Json]]:
    return [
        (step, child)
        for step, child in children(value)
        if step not in in_label and any(leaf not in (None, "") for _, leaf in leaves(child))
    ]
