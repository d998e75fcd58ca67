"""Finds the mistakes that the YAML parser would miss or describe badly."""

import re
from bisect import bisect_right
from contextlib import suppress
from itertools import islice

import yaml

from kbc_iac.model.diagnostics import Diagnostic, Place, warning
from kbc_iac.syntax.read.build_values import MAX_MISTAKES
from kbc_iac.syntax.read.missing_quotes import commented_secret_error, secret_keys
from kbc_iac.syntax.read.parser_events import is_json, read_events
from kbc_iac.syntax.scalars import UNPRINTABLE
from kbc_iac.syntax.source_text import SourceText
from kbc_iac.syntax.stray_marks import find_conflicts, invisible_character_error

_YAML_CONTROL = re.compile(f"[{UNPRINTABLE}]")
_JSON_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_SECOND_BYTE_ORDER_MARK = re.compile("\ufeff")  # the parser would skip it, and be off by one in every offset
_HASH_BEFORE_WORD = re.compile(r"#(?<=[ \t]#)\w")
_HASH_IN_LINE = re.compile(r"(?<=\S)[ \t]++#(\w)")
_HASH_KEY = re.compile(r"#\w[\w./-]*+[ \t]*+:")


def find_damage(source: SourceText) -> list[Diagnostic]:
    """Reports control characters and git conflict markers, which must be fixed before a file can be parsed."""
    problems = list(islice(find_conflicts(source), MAX_MISTAKES))
    pattern = _JSON_CONTROL if is_json(source.file) else _YAML_CONTROL
    if control := pattern.search(source.text) or _SECOND_BYTE_ORDER_MARK.match(source.text):
        problems.append(invisible_character_error(source, control.start()))
    return problems


def find_commented_secrets(source: SourceText, before: int) -> list[Diagnostic]:
    """Reports secret keys written without quotes, such as `#password: x`, which YAML would drop as comments."""
    if is_json(source.file):
        return []
    lines = {source.line_at(match.start()) for match in _HASH_KEY.finditer(source.text, 0, before)}
    suspects = [(line, match) for line in sorted(lines) for match in secret_keys(source.line(line))]
    if not suspects:
        return []
    edges = _scalar_edges(source, source.start_of(suspects[-1][0] + 1))
    problems = []
    for line, match in suspects:
        line_start = source.start_of(line)
        offset = line_start + match.start(1)
        edge = bisect_right(edges, offset)
        if edge % 2:
            continue
        # Only punctuation lies between the last scalar and a key; a `#` there began a comment already.
        gap_start = max(line_start, edges[edge - 1] if edge else 0)
        if source.text.find("#", gap_start, offset) < 0 and gap_start <= line_start + match.start():
            problems.append(commented_secret_error(source, line, match[1]))
    return problems[:MAX_MISTAKES]


def find_cut_values(source: SourceText) -> list[Diagnostic]:
    """Warns of unquoted values that YAML cuts short at a `#`: `name: Report #2` is read as "Report"."""
    if is_json(source.file) or not _HASH_BEFORE_WORD.search(source.text):
        return []
    problems: list[Diagnostic] = []
    next_event = read_events(source.text, source.file)
    while type(event := next_event()) is not yaml.StreamEndEvent and len(problems) < MAX_MISTAKES:
        is_plain = type(event) is yaml.ScalarEvent and not event.style
        comment = is_plain and _HASH_IN_LINE.match(source.text, event.end_mark.index)
        # After one word, as in `port: 22 #default`, it is most likely a comment.
        if comment and (comment[1].isdigit() or len(event.value.split()) != 1):
            message = 'YAML reads " #" as the start of a comment, so this value ends there'
            hint = "put the value in quotes; if it is meant as a comment, add a space after the #"
            place = Place(source.file, source.line_at(event.end_mark.index))
            problems.append(warning("unquoted-hash", message, hint, place))
    return problems


def _scalar_edges(source: SourceText, before: int) -> list[int]:
    """Lists where each YAML scalar starts and ends, as [start, end, start, ...], up to an offset or a syntax error."""
    edges = []
    with suppress(yaml.YAMLError):
        next_event = read_events(source.text, source.file)
        while type(event := next_event()) is not yaml.StreamEndEvent:
            start, end = event.start_mark.index, event.end_mark.index
            if start > before:
                break
            if type(event) is yaml.ScalarEvent and start < end:
                edges += [start, end]
    return edges
