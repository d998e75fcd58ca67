"""Explains why the parser stopped, in the user's terms.

A guess at the cause is tried before it is reported: the line is corrected, and the parser must then get
further. That also uncovers the next mistake, so that one run reports them all.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError
from kbc_iac.syntax.read.build_values import ValueBuilder, too_deep
from kbc_iac.syntax.read.hidden_yaml_mistakes import find_commented_secrets
from kbc_iac.syntax.read.missing_quotes import (
    LONGEST_CORRECTED_LINE,
    commented_secret_error,
    guess_corrections,
    secret_keys,
    with_secret_keys_quoted,
)
from kbc_iac.syntax.source_text import SourceText
from kbc_iac.syntax.stray_marks import find_fence, find_mark_at, no_break_space_error

_MAX_CORRECTIONS = 20
_TAB_IN_MARGIN = re.compile(r"[ -]*+\t")
_NO_BREAK_SPACE = re.compile(r"[ -]*+(?:[^:]*+:)?\xa0")

_HINTS = {
    "escape": "inside double quotes a backslash starts an escape: double it, or use single quotes",
    "quoted scalar": "close the quote that opens on line {opened}",
    "flow mapping": "check the commas, quotes and closing brace of the {{ on line {opened}",
    "flow sequence": "check the commas, quotes and closing bracket of the [ on line {opened}",
    "simple key": "line {opened} needs a colon and a space after its key, or more indentation",
}
_USUAL_HINT = "check that this line is indented like its neighbours, and put text with punctuation in quotes"


class _Failure(NamedTuple):
    line: int
    opened: int  # the line on which the unfinished construct starts
    offset: int
    problem: str
    context: str

    def is_past(self, earlier: "_Failure", corrected_line: int) -> bool:
        return self.line > corrected_line and (self.line, self.opened) != (earlier.line, earlier.opened)


def json_error(source: SourceText, failure: json.JSONDecodeError) -> Diagnostic:
    if mark := find_mark_at(source, failure.pos):
        return mark
    problem = failure.msg.removesuffix(" at").removesuffix(" starting")
    message = f"this is not valid JSON: {problem[0].lower()}{problem[1:]} (column {failure.colno})"
    hint = "JSON needs double quotes around keys and text, and allows no comments and no trailing comma"
    return source.error(source.line_at(failure.pos), "invalid-json", message, hint)


def yaml_errors(source: SourceText) -> list[Diagnostic]:
    errors: list[Diagnostic] = []
    failure, mistakes = _try_parse(source)
    if failure and (fence := find_fence(source, failure.line)):
        return [fence]
    while failure and len(errors) < _MAX_CORRECTIONS:
        if white_space := _wrong_white_space(source, failure):
            errors.append(white_space)
            break
        for diagnostic, corrected in _guesses(source, failure):
            next_failure, next_mistakes = _try_parse(corrected)
            if not next_failure or next_failure.is_past(failure, diagnostic.line or 0):
                errors.append(diagnostic)
                source, failure, mistakes = corrected, next_failure, next_mistakes
                break
        else:
            errors.append(_generic_error(source, failure))
            break
    return errors + mistakes + find_commented_secrets(source, failure.offset if failure else len(source.text))


def _try_parse(source: SourceText) -> tuple[_Failure | None, list[Diagnostic]]:
    builder = ValueBuilder(source)
    try:
        builder.document()
    except KbcIacError as refusal:
        return None, list(refusal.diagnostics)
    except yaml.MarkedYAMLError as stop:
        offset = stop.problem_mark.index if stop.problem_mark else 0
        opened = source.line_at(stop.context_mark.index if stop.context_mark else offset)
        failure = _Failure(source.line_at(offset), opened, offset, stop.problem or "", stop.context or "")
        return failure, builder.mistakes
    return None, builder.mistakes


def _guesses(source: SourceText, failure: _Failure) -> Iterator[tuple[Diagnostic, SourceText]]:
    for number in range(failure.line, max(0, failure.line - _MAX_CORRECTIONS), -1):
        line = source.line(number)
        if len(line) > LONGEST_CORRECTED_LINE:
            continue
        if key := next(secret_keys(line), None):
            corrected = source.with_line(number, with_secret_keys_quoted(line))
            yield commented_secret_error(source, number, key[1]), corrected
        if number in (failure.line, failure.opened):
            for correction in guess_corrections(line):
                yield correction.diagnostic(source, number), source.with_line(number, correction.line)


def _wrong_white_space(source: SourceText, failure: _Failure) -> Diagnostic | None:
    if source.text.startswith("\t", failure.offset) or _TAB_IN_MARGIN.match(source.line(failure.line)):
        message = "YAML does not allow a tab for indentation"
        return source.error(failure.line, "tab-indentation", message, "indent with spaces, here and below")
    for number in (failure.line, failure.opened, max(1, failure.line - 1)):
        if _NO_BREAK_SPACE.match(source.line(number)):
            return no_break_space_error(source, number)
    return None


def _generic_error(source: SourceText, failure: _Failure) -> Diagnostic:
    if "nesting depth" in failure.problem:  # the parser reads ahead, and may reach its own limit first
        return too_deep(source, failure.line)
    cause = f"{failure.problem} {failure.context}".strip()
    hint = next((hint for sign, hint in _HINTS.items() if sign in cause), _USUAL_HINT)
    line = failure.opened if "simple key" in cause or "end of stream" in cause else failure.line
    message = f"this is not valid YAML: {cause}"
    return source.error(line, "invalid-yaml", message, hint.format(opened=failure.opened))
