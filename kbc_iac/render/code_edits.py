"""Finds the code among a resource's differences, so that it can be counted, and shown apart from the fields."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbc_iac.engine.kind_display import Display, is_name
from kbc_iac.model.code_file import as_texts
from kbc_iac.model.json_values import Json, JsonPath, children, serialized
from kbc_iac.model.plan import Difference
from kbc_iac.syntax.code.languages import TEXT, Dialect
from kbc_iac.syntax.code.split_script import split_script
from kbc_iac.syntax.code.split_sql import count_statements


class CodeEdit(NamedTuple):
    path: JsonPath
    before: Json  # a script or a text; None if it is new
    after: Json  # None if it goes
    difference: Difference  # the difference that holds this edit


def is_code(display: Display, path: JsonPath, value: Json) -> bool:
    """Whether a value is a script, the text of a code file, or several lines in a programming language."""
    if isinstance(value, str):
        return path in display.code_files or ("\n" in value and display.language(path) is not None)
    return bool(as_texts(value)) and display.language(path) is not None


def is_edited_text(display: Display, difference: Difference) -> bool:
    """Whether a difference is best shown line by line: it is an edit of code, or of any text with several lines."""
    sides = (difference.before, difference.after)
    if all(isinstance(side, str) for side in sides):
        return "\n" in "".join(sides) or difference.path in display.code_files
    is_script = [isinstance(side, list) and is_code(display, difference.path, side) for side in sides]
    return difference.kind == "changed" and all(is_script)


def code_edits(display: Display, differences: Iterable[Difference]) -> list[CodeEdit]:
    """Lists the edited texts, and the code that is added or removed. Code that only moves is left out."""
    edits = []
    for difference in differences:
        path, before, after = difference.path, difference.before, difference.after
        if is_edited_text(display, difference):
            edits.append(CodeEdit(path, before, after, difference))
        elif difference.kind != "reordered":
            edits += (CodeEdit(at, code, None, difference) for at, code in code_in(display, path, before))
            edits += (CodeEdit(at, None, code, difference) for at, code in code_in(display, path, after))
    edits = _with_namesakes_joined(edits)
    removed = Counter(serialized(edit.before) for edit in edits if edit.after is None)
    added = Counter(serialized(edit.after) for edit in edits if edit.before is None) if removed else Counter()
    moved = {code for code in added if added[code] == removed[code]}
    if not moved:  # the usual case, which need not serialise every script again
        return edits

    def only_moves(edit: CodeEdit) -> bool:
        return None in (edit.before, edit.after) and serialized(edit.before or edit.after) in moved

    return [edit for edit in edits if not only_moves(edit)]


def _with_namesakes_joined(edits: Sequence[CodeEdit]) -> list[CodeEdit]:
    """Makes one edit of a code that is removed here and added there under the same name, as in another block."""
    removed = defaultdict[str, list[int]](list)
    added = defaultdict[str, list[int]](list)
    for index, edit in enumerate(edits):
        if None in (edit.before, edit.after) and is_name(name := _name_of_owner(edit)):
            (removed if edit.after is None else added)[name].append(index)
    joined = dict(enumerate(edits))
    for name, olds in removed.items():
        if len(olds) == len(added[name]) == 1:
            old, new = edits[olds[0]], edits[added[name][0]]
            if old.before != new.after:
                del joined[olds[0]]
                joined[added[name][0]] = new._replace(before=old.before)
    return list(joined.values())


def _name_of_owner(edit: CodeEdit) -> Json:
    """Returns the name beside a script that is inside an added or removed value."""
    value = edit.difference.before or edit.difference.after
    steps = edit.path[len(edit.difference.path) :]
    for step in steps[:-1]:
        value = dict(children(value))[step]
    return value.get("name") if steps and isinstance(value, dict) else None


def code_in(display: Display, path: JsonPath, value: Json) -> Iterator[tuple[JsonPath, Json]]:
    if is_code(display, path, value):
        yield path, value
    else:
        for step, child in children(value):
            yield from code_in(display, (*path, step), child)


def unit_of(language: Dialect) -> str:
    """Returns the noun by which code in a language is counted."""
    if language.is_sql:
        return "SQL statement"
    return "code line" if language is TEXT else f"{language.name} line"


def units_in(code: Json, language: Dialect) -> list[str]:
    """Splits SQL into statements, of which one element of a script may hold many, and other code into lines."""
    if language.is_sql:
        return [piece for piece in _sql_pieces(code, language) if count_statements(piece, language)]
    return [line for text in as_texts(code) for line in text.split("\n") if line.strip()]


def lone_comments_in(code: Json, language: Dialect) -> list[str]:
    """Returns the SQL comments that have no statement after them. Any other comment is a part of its statement."""
    pieces = _sql_pieces(code, language) if language.is_sql else []
    return [piece for piece in pieces if not count_statements(piece, language)]


def _sql_pieces(code: Json, language: Dialect) -> list[str]:
    return [piece for text in as_texts(code) for piece in split_script(text, language)]
