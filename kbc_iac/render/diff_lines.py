"""Turns the differences in one resource into indented diff lines, for both the terminal and Markdown."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from kbc_iac.engine.kind_display import Display, word
from kbc_iac.model.json_values import Json, JsonPath, children, dig, item_ids
from kbc_iac.model.plan import Difference, Drift, ResourceDiff
from kbc_iac.render.code_diff import DiffLine, Sign, code_diff, lines_of
from kbc_iac.render.code_edits import CodeEdit, code_edits, is_edited_text
from kbc_iac.render.summary import display_of, shown_differences
from kbc_iac.render.value_lines import SHORT, ValueWriter
from kbc_iac.syntax.printable_text import as_json, counted

_CONTEXT_FIELDS = 2  # unchanged fields to show beside a changed field
_MAX_WHOLE = 25  # a resource or a row that comes or goes is outlined if it has more lines than this
_OUTLINE_NOTE = DiffLine(" ", 0, "(summarised: --full shows everything)")


def diff_lines(item: ResourceDiff, *, arrows: bool, full: bool = False) -> list[DiffLine]:
    """Returns the lines that show how a resource changed: first its fields, and then its code.

    `arrows` puts short edits on one line: `~ port: 1 -> 2`. `full` shows all of a long create or delete.
    """
    display = display_of(item)
    differences = shown_differences(item.comparison)
    if item.comparison.before and item.comparison.after:
        wholes = [[edit] for edit in differences if display.is_row(edit.path) and edit.kind != "changed"]
    else:
        wholes = [list(differences)]
    plain = _DiffWriter(display, arrows)
    long = [whole for whole in wholes if not full and any(islice(plain.lines(whole), _MAX_WHOLE, None))]
    writer = _DiffWriter(display, arrows, outlined={edit.path for whole in long for edit in whole})
    return [*writer.lines(differences), *([_OUTLINE_NOTE] if long else [])]


@dataclass(frozen=True)
class _DiffWriter(ValueWriter):
    arrows: bool
    outlined: Collection[JsonPath] = ()

    def lines(self, differences: Sequence[Difference]) -> Iterator[DiffLine]:
        fields = [edit for edit in differences if not is_edited_text(self.display, edit)]
        yield from self._diff_children((), self.display.subject.comparison.after, fields)
        in_full = (edit for edit in differences if edit.path not in self.outlined)
        yield from chain.from_iterable(map(self._code, code_edits(self.display, in_full)))

    def _code(self, edit: CodeEdit) -> Iterator[DiffLine]:
        """Yields the diff of a script or a text, headed by its file and line, or else by its place in the resource."""
        is_drift = isinstance(self.display.subject, Drift)  # then the file has the old lines
        in_file = edit.before if is_drift else edit.after
        file = self.display.code_files.get(edit.path) if in_file else None

        def heading(old_index: int, new_index: int) -> str:
            if file:
                return f"{file.name}:{file.line(old_index if is_drift else new_index)}"
            title = _title(self.display, edit)
            return f"{title}, line {new_index + 1}" if edit.before and edit.after else title

        yield from code_diff(lines_of(edit.before), lines_of(edit.after), heading)
        if edit.before != edit.after and edit.path in self.display.subject.comparison.masked_edits:
            yield DiffLine("~", 0, "(another change is in a masked value)")

    def _diff_children(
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
        if not in_list and (keys := self._keys_down_to_parts(path, value, differences)):
            _, *inside = self._diff_child((*path, *keys), dig(value, *keys), differences, in_list=False)
            yield DiffLine(" ", len(path) - 1, f"{'.'.join(word(str(key)) for key in (path[-1], *keys))}:")
            yield from (line._replace(depth=line.depth - len(keys)) for line in inside)
            return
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
            label = self.label(path, value, in_list)
            yield DiffLine(" ", len(path) - 1, f"{label.text}:")
            items = dict(children(value)) | dict(enumerate(value or ()))  # by id, and by index
            for difference in reorders:
                old, new = (
                    ", ".join(self.display.item_name((*path, item_id), items.get(item_id)) for item_id in ids)
                    for ids in (difference.before, difference.after)
                )
                yield from self._old_and_new(len(path), "(order)", old, new)
            yield from self._diff_children(path, value, deeper, label.fields)

    def _keys_down_to_parts(self, path: JsonPath, value: Json, differences: Sequence[Difference]) -> JsonPath:
        """Returns the keys down to a list of mappings or the like, if all differences are in it. They share a line."""
        end = path
        while isinstance(value, dict):
            steps = {difference.path[len(end) : len(end) + 1] for difference in differences}
            if len(steps) > 1 or () in steps:
                return ()
            end += steps.pop()
            value = value.get(end[-1])
        is_inside = all(edit.path != end or edit.kind == "reordered" for edit in differences)
        has_parts = isinstance(value, list) and item_ids(value) is None and self.display.part((*end, 0))
        return end[len(path) :] if is_inside and has_parts else ()

    def _changed_value(
        self, path: JsonPath, before: Json, after: Json, *, in_list: bool
    ) -> Iterator[DiffLine]:
        label = self.label(path, after, in_list).text
        depth = len(path) - 1
        if self.fits_a_line(path, before) and self.fits_a_line(path, after):
            old, new = self.display.value(path, before), self.display.value(path, after)
            if old == new:  # keys and names can be alike where the ids differ
                old, new = as_json(before), as_json(after)
            yield from self._old_and_new(depth, label, old, new)
        else:
            yield from self._whole_value("-", path, before, in_list=in_list)
            yield from self._whole_value("+", path, after, in_list=in_list)

    def _old_and_new(self, depth: int, label: str, old: str, new: str) -> Iterator[DiffLine]:
        if self.arrows and len(old) + len(new) <= SHORT:
            yield DiffLine("~", depth, f"{label}: {old} -> {new}")
        else:
            yield DiffLine("-", depth, f"{label}: {old}")
            yield DiffLine("+", depth, f"{label}: {new}")

    def _whole_value(self, sign: Sign, path: JsonPath, value: Json, *, in_list: bool) -> Iterator[DiffLine]:
        write = self.outline if path in self.outlined else self.in_full
        return write(sign, path, value, in_list=in_list)


def _title(display: Display, edit: CodeEdit) -> str:
    """Names code by the list items that it is in, such as `block "Build", code "Revenue"`, or else by its path."""
    labels = []
    value = display.subject.comparison.after
    for length, step in enumerate(edit.path, 1):
        in_list = isinstance(value, list) or display.part(edit.path[:length]) is not None
        if edit.path[:length] == edit.difference.path:
            value = edit.difference.before if edit.after is None else edit.difference.after
        else:
            value = dig(value, step) if isinstance(step, int) else dict(children(value)).get(step)
        if in_list and isinstance(value, dict):
            labels.append(display.item(edit.path[:length], value).text)
    if not labels:
        return ".".join(word(str(step)) for step in edit.path)
    return ", ".join([*labels, word(str(edit.path[-1]))] if isinstance(value, str) else labels)


def _is_item(parent: Json, step: str | int, difference: Difference) -> bool:
    """Whether a path step leads to a list item rather than a field. An empty `[]` from Keboola may really be `{}`."""
    if parent:
        return isinstance(parent, list)
    return isinstance(step, int) or str(dig(difference.before, "id")) == step


def _is_short(value: Json) -> bool:
    if not value or isinstance(value, dict | list):
        return False
    return "\n" not in str(value) and len(str(value)) <= SHORT
