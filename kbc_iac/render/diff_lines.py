"""A comparison as nested lines, the same for the terminal and for Markdown."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from kbc_iac.engine.display import Display, Label, word
from kbc_iac.model.json_values import Json, JsonPath, children, dig
from kbc_iac.model.plan import Difference, ResourceDiff
from kbc_iac.render.code_diff import CodeLine, Line, Sign, code_diff, listing, script_lines, text_lines
from kbc_iac.render.summary import display_of, field_differences, without_defaults
from kbc_iac.syntax.printable_text import as_json, counted

_CONTEXT_FIELDS = 2
_SHORT = 60  # characters of values that still read well on one line


def diff_lines(subject: ResourceDiff, *, arrows: bool) -> list[Line]:
    """With `arrows`, a short value changes on one line: `~ port: 1 -> 2`. Without, it takes a - and a +."""
    writer = _Writer(display_of(subject), arrows)
    return list(writer.inside((), subject.comparison.after, field_differences(subject.comparison)))


@dataclass(frozen=True)
class _Writer:
    display: Display
    arrows: bool

    def inside(
        self, path: JsonPath, value: Json, differences: Sequence[Difference], told: Collection[str] = ()
    ) -> Iterator[Line]:
        """The differences below `path`, where the new side holds `value`, and a few of their neighbours."""
        depth = len(path)
        by_step: dict[str | int, list[Difference]] = {}
        for difference in differences:
            by_step.setdefault(difference.path[depth], []).append(difference)
        by_name = dict(children(value))
        neighbours = []
        if path and isinstance(value, dict) and any(len(found.path) == depth + 1 for found in differences):
            neighbours = [key for key in value if key not in by_step and key not in told]
        context = [key for key in neighbours if _is_short(value[key])][:_CONTEXT_FIELDS]
        for key in context:
            yield from self._whole(" ", (*path, key), value[key], in_list=False)
        for step, below in by_step.items():
            child = dig(value, step) if isinstance(step, int) else by_name.get(step)
            yield from self._child((*path, step), child, below, in_list=_is_item(value, step, below[0]))
        if hidden := len(neighbours) - len(context):
            yield Line(" ", depth, f"({counted(hidden, 'unchanged field')})")

    def _child(
        self, path: JsonPath, value: Json, differences: Sequence[Difference], *, in_list: bool
    ) -> Iterator[Line]:
        here = [found for found in differences if found.path == path]
        for found in here:
            if found.kind == "added":
                yield from self._whole("+", path, found.after, in_list=in_list)
            elif found.kind == "removed":
                yield from self._whole("-", path, found.before, in_list=in_list)
            elif found.kind == "changed":
                yield from self._changed(path, found.before, found.after, in_list=in_list)
        reorders = [found for found in here if found.kind == "reordered"]
        deeper = [found for found in differences if found.path != path]
        if deeper or reorders:
            label = self._label(path, value, in_list)
            yield Line(" ", len(path) - 1, f"{label.text}:")
            for found in reorders:
                old, new = self._order(path, found.before), self._order(path, found.after)
                yield from self._replaced(len(path), "(order)", old, new)
            yield from self.inside(path, value, deeper, label.fields)

    def _changed(self, path: JsonPath, before: Json, after: Json, *, in_list: bool) -> Iterator[Line]:
        label, depth = self._label(path, after, in_list).text, len(path) - 1
        if code := self._both_as_code(path, before, after):
            yield Line(" ", depth, f"{label}:")
            yield from code_diff(*code, depth + 1)
        elif self._fits_a_line(path, before) and self._fits_a_line(path, after):
            old, new = self.display.value(path, before), self.display.value(path, after)
            if old == new:  # two trees can read alike: a key may be what another phase had as its id
                old, new = as_json(before), as_json(after)
            yield from self._replaced(depth, label, old, new)
        else:
            yield from self._whole("-", path, before, in_list=in_list)
            yield from self._whole("+", path, after, in_list=in_list)

    def _replaced(self, depth: int, label: str, old: str, new: str) -> Iterator[Line]:
        if self.arrows and len(old) + len(new) <= _SHORT:
            yield Line("~", depth, f"{label}: {old} -> {new}")
        else:
            yield Line("-", depth, f"{label}: {old}")
            yield Line("+", depth, f"{label}: {new}")

    def _whole(self, sign: Sign, path: JsonPath, value: Json, *, in_list: bool) -> Iterator[Line]:
        label, depth = self._label(path, value, in_list), len(path) - 1
        if self._fits_a_line(path, value):
            yield Line(sign, depth, f"{label.text}: {self.display.value(path, value)}")
        elif code := self._as_code(path, value):
            yield Line(sign, depth, f"{label.text}:")
            yield from listing(sign, code, depth + 1)
        else:
            shown = without_defaults(value) if self.display.is_row(path) else value
            listed = [(step, child) for step, child in children(shown) if step not in label.fields]
            yield Line(sign, depth, f"{label.text}:" if listed else label.text)
            for step, child in listed:
                yield from self._whole(sign, (*path, step), child, in_list=isinstance(value, list))

    def _fits_a_line(self, path: JsonPath, value: Json) -> bool:
        if self._as_code(path, value):
            return False
        if isinstance(value, list):
            return not any(isinstance(item, dict | list) for item in value) and len(as_json(value)) <= _SHORT
        return not (isinstance(value, dict) and value) or self.display.is_expression(path, value)

    def _label(self, path: JsonPath, value: Json, in_list: bool) -> Label:
        return self.display.item(path, value) if in_list else self.display.field(path)

    def _is_script(self, path: JsonPath, value: Json) -> bool:
        return (
            self.display.is_script(path)
            and isinstance(value, list)
            and all(isinstance(item, str) for item in value)
        )

    def _as_code(self, path: JsonPath, value: Json) -> list[CodeLine]:
        if self._is_script(path, value):
            return script_lines([statement.lstrip("\r\n").rstrip() for statement in value])
        return text_lines(value) if isinstance(value, str) and "\n" in value else []

    def _both_as_code(
        self, path: JsonPath, before: Json, after: Json
    ) -> tuple[list[CodeLine], list[CodeLine]] | None:
        if self._is_script(path, before) and self._is_script(path, after):
            return script_lines(before), script_lines(after)
        if isinstance(before, str) and isinstance(after, str) and "\n" in before + after:
            return text_lines(before), text_lines(after)
        return None

    def _order(self, path: JsonPath, ids: list[str]) -> str:
        return ", ".join(word(self.display.item_key(path, item_id)) for item_id in ids)


def _is_item(holder: Json, step: str | int, difference: Difference) -> bool:
    """Whether a step leads into a list. An emptied holder cannot tell, as Keboola turns `{}` into `[]`."""
    if holder:
        return isinstance(holder, list)
    return isinstance(step, int) or str(dig(difference.before, "id")) == step


def _is_short(value: Json) -> bool:
    if not value or isinstance(value, dict | list):
        return False
    return "\n" not in str(value) and len(str(value)) <= _SHORT
