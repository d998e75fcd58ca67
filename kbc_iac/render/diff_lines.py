"""Turns the differences in one resource into indented diff lines, for both the terminal and Markdown."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from kbc_iac.engine.kind_display import Display, Label, word
from kbc_iac.model.json_values import Json, JsonPath, children, dig
from kbc_iac.model.plan import Difference, ResourceDiff
from kbc_iac.render.code_diff import CodeLine, DiffLine, Sign, code_diff, code_lines, script_lines, text_lines
from kbc_iac.render.summary import display_of, field_differences, without_empty_fields
from kbc_iac.syntax.printable_text import as_json, counted

_CONTEXT_FIELDS = 2  # unchanged fields to show beside a changed field
_SHORT = 60  # the most characters of values to put on one line


def diff_lines(item: ResourceDiff, *, arrows: bool) -> list[DiffLine]:
    """Returns the lines that show how a resource changed. `arrows` puts short edits on one line: `~ port: 1 -> 2`."""
    writer = _DiffWriter(display_of(item), arrows)
    return list(writer.diff_children((), item.comparison.after, field_differences(item.comparison)))


@dataclass(frozen=True)
class _DiffWriter:
    display: Display
    arrows: bool

    def diff_children(
        self, path: JsonPath, value: Json, differences: Sequence[Difference], in_label: Collection[str] = ()
    ) -> Iterator[DiffLine]:
        """Yields the diff lines for the contents of an object or list, with a few unchanged fields as context."""
        depth = len(path)
        by_step: dict[str | int, list[Difference]] = {}
        for difference in differences:
            by_step.setdefault(difference.path[depth], []).append(difference)
        by_name = dict(children(value))
        neighbours = []  # the unchanged fields beside a changed field
        has_changed_field = any(len(difference.path) == depth + 1 for difference in differences)
        if path and isinstance(value, dict) and has_changed_field:
            neighbours = [key for key in value if key not in by_step and key not in in_label]
        context = [key for key in neighbours if _is_short(value[key])][:_CONTEXT_FIELDS]
        for key in context:
            yield from self._whole_value(" ", (*path, key), value[key], in_list=False)
        for step, below in by_step.items():
            child = dig(value, step) if isinstance(step, int) else by_name.get(step)
            yield from self._diff_child((*path, step), child, below, in_list=_is_item(value, step, below[0]))
        if hidden := len(neighbours) - len(context):
            yield DiffLine(" ", depth, f"({counted(hidden, 'unchanged field')})")

    def _diff_child(
        self, path: JsonPath, value: Json, differences: Sequence[Difference], *, in_list: bool
    ) -> Iterator[DiffLine]:
        """Yields the diff lines for one field or list item, including the changes nested inside it."""
        at_path = [difference for difference in differences if difference.path == path]
        for difference in at_path:
            if difference.kind == "added":
                yield from self._whole_value("+", path, difference.after, in_list=in_list)
            elif difference.kind == "removed":
                yield from self._whole_value("-", path, difference.before, in_list=in_list)
            elif difference.kind == "changed":
                yield from self._changed_value(path, difference.before, difference.after, in_list=in_list)
        reorders = [difference for difference in at_path if difference.kind == "reordered"]
        deeper = [difference for difference in differences if difference.path != path]
        if deeper or reorders:
            label = self._label(path, value, in_list)
            yield DiffLine(" ", len(path) - 1, f"{label.text}:")
            for difference in reorders:
                old, new = (
                    ", ".join(word(self.display.item_key(path, item_id)) for item_id in ids)
                    for ids in (difference.before, difference.after)
                )
                yield from self._old_and_new(len(path), "(order)", old, new)
            yield from self.diff_children(path, value, deeper, label.fields)

    def _changed_value(
        self, path: JsonPath, before: Json, after: Json, *, in_list: bool
    ) -> Iterator[DiffLine]:
        label, depth = self._label(path, after, in_list).text, len(path) - 1
        if self._is_script(path, before) and self._is_script(path, after):
            yield DiffLine(" ", depth, f"{label}:")
            yield from code_diff(script_lines(before), script_lines(after), depth + 1)
        elif isinstance(before, str) and isinstance(after, str) and "\n" in before + after:
            yield DiffLine(" ", depth, f"{label}:")
            yield from code_diff(text_lines(before), text_lines(after), depth + 1)
        elif self._fits_a_line(path, before) and self._fits_a_line(path, after):
            old, new = self.display.value(path, before), self.display.value(path, after)
            if old == new:  # two conditions can print alike, if a phase's key was once another phase's id
                old, new = as_json(before), as_json(after)
            yield from self._old_and_new(depth, label, old, new)
        else:
            yield from self._whole_value("-", path, before, in_list=in_list)
            yield from self._whole_value("+", path, after, in_list=in_list)

    def _old_and_new(self, depth: int, label: str, old: str, new: str) -> Iterator[DiffLine]:
        if self.arrows and len(old) + len(new) <= _SHORT:
            yield DiffLine("~", depth, f"{label}: {old} -> {new}")
        else:
            yield DiffLine("-", depth, f"{label}: {old}")
            yield DiffLine("+", depth, f"{label}: {new}")

    def _whole_value(self, sign: Sign, path: JsonPath, value: Json, *, in_list: bool) -> Iterator[DiffLine]:
        """Yields the lines that show a whole value, each marked with the same sign, such as `+`."""
        label, depth = self._label(path, value, in_list), len(path) - 1
        if self._fits_a_line(path, value):
            yield DiffLine(sign, depth, f"{label.text}: {self.display.value(path, value)}")
        elif code := self._as_code(path, value):
            yield DiffLine(sign, depth, f"{label.text}:")
            yield from code_lines(sign, code, depth + 1)
        else:
            shown = without_empty_fields(value) if self.display.is_row(path) else value
            fields = [(step, child) for step, child in children(shown) if step not in label.fields]
            yield DiffLine(sign, depth, f"{label.text}:" if fields else label.text)
            for step, child in fields:
                yield from self._whole_value(sign, (*path, step), child, in_list=isinstance(value, list))

    def _fits_a_line(self, path: JsonPath, value: Json) -> bool:
        if self._as_code(path, value):
            return False
        if isinstance(value, list):
            return not any(isinstance(item, dict | list) for item in value) and len(as_json(value)) <= _SHORT
        return not (isinstance(value, dict) and value) or self.display.is_expression(path, value)

    def _label(self, path: JsonPath, value: Json, in_list: bool) -> Label:
        return self.display.item(path, value) if in_list else self.display.field(path)

    def _is_script(self, path: JsonPath, value: Json) -> bool:
        is_list_of_texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return is_list_of_texts and self.display.is_script(path)

    def _as_code(self, path: JsonPath, value: Json) -> list[CodeLine]:
        """Returns the lines of a script or a multi-line text, and an empty list for any other value."""
        if self._is_script(path, value):
            return script_lines([statement.lstrip("\r\n").rstrip() for statement in value])
        return text_lines(value) if isinstance(value, str) and "\n" in value else []


def _is_item(parent: Json, step: str | int, difference: Difference) -> bool:
    """Whether a path step leads to a list item rather than a field. An empty `[]` from Keboola may really be `{}`."""
    if parent:
        return isinstance(parent, list)
    return isinstance(step, int) or str(dig(difference.before, "id")) == step


def _is_short(value: Json) -> bool:
    if not value or isinstance(value, dict | list):
        return False
    return "\n" not in str(value) and len(str(value)) <= _SHORT
