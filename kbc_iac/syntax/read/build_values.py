"""Builds plain data from parser events. Every file passes through here, so the loops are kept tight."""

import json
from collections.abc import Iterator
from sys import intern

from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, StreamEndEvent

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.syntax import scalars
from kbc_iac.syntax.read.missing_quotes import CONDITION_KEYS, find_cut_condition, guess_corrections
from kbc_iac.syntax.read.parser_events import Event, NextEvent, read_events
from kbc_iac.syntax.scalars import CURLY_QUOTES, TYPED_STARTS, is_ambiguous_number, parse_scalar
from kbc_iac.syntax.source_text import SourceText

MAX_DEPTH = 100
MAX_ALIAS_EXPANSION = 1_000_000  # characters of JSON that one file's aliases may copy
MAX_EVENTS = 2_000_000  # keys and values, and the two ends of each list and mapping
MAX_MISTAKES = 100  # in one file, after which the rest of it is not read

_STANDARD_TAG = "tag:yaml.org,2002:"
_TAG_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "int": (int,),
    "float": (float, int),
    "bool": (bool,),
    "null": (type(None),),
    "map": (dict,),
    "seq": (list,),
}


def too_deep(source: SourceText, line: int) -> Diagnostic:
    message = f"values are nested more than {MAX_DEPTH} levels deep"
    return source.error(line, "nesting-too-deep", message, "flatten the structure")


class ValueBuilder:
    """Parses one YAML or JSON file into dicts and lists, collecting mistakes such as duplicate keys on the way."""

    def __init__(self, source: SourceText) -> None:
        self.mistakes: list[Diagnostic] = []
        self.has_ambiguous_numbers = False
        self._source = source
        self._next = read_events(source.text, source.file)
        if len(source.text) > MAX_EVENTS:  # counting costs time, and a smaller file cannot hold many more
            self._next = _limit_events(self._next, source).__next__
        self._anchors: dict[str, Json] = {}
        self._expanded = 0

    def document(self) -> Json:
        if type(self._next()) is StreamEndEvent:
            return None
        data = self._value(self._next(), 0)
        self._next()
        while type(start := self._next()) is not StreamEndEvent:
            content = self._next()
            # A `---` with nothing after it loses nothing.
            if content.start_mark.index != content.end_mark.index or type(content) is not ScalarEvent:
                hint = "give each document a file of its own"
                self._report(start, "several-documents", "a second document starts here", hint)
                break
            self._next()
        return data

    def _value(self, event: Event, depth: int) -> Json:
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
            if value[:1] in TYPED_STARTS and not event.style and not event.tag:
                value = self._parse_scalar(event)
        elif kind is AliasEvent:
            return self._copy_alias(event, depth)
        elif depth >= MAX_DEPTH:
            raise KbcIacError(*self.mistakes, too_deep(self._source, self._line(event)))
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.tag:
            value = self._apply_tag(event, value)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> JsonObject:
        next_event = self._next
        mapping: JsonObject = {}
        merged: JsonObject | None = None
        while type(key_event := next_event()) is not MappingEndEvent:
            if type(key_event) is not ScalarEvent:
                self._skip_entry(key_event, depth)
                continue
            key = intern(key_event.value)  # every file has the same keys
            if key_event.tag or key_event.anchor:
                self._value(key_event, depth)
            event = next_event()
            if key == "<<" and not key_event.style and not key_event.tag:
                if merged is not None:
                    hint = "merge several mappings with one key: <<: [*first, *second]"
                    self._report_duplicate(key_event, hint)
                merged = self._read_merge(event, depth)
                continue
            if key in mapping:
                self._report_duplicate(key_event, "remove or rename one of them")
            if key in CONDITION_KEYS:
                self._check_condition(event)
            elif "#" in key:
                self._check_quotes(key_event)
            mapping[key] = self._value(event, depth)
        return merged | mapping if merged else mapping

    def _parse_scalar(self, event: Event) -> Json:
        try:
            value = parse_scalar(event.value)
            if type(value) is float and is_ambiguous_number(event.value):
                self.has_ambiguous_numbers = True
            return value
        except scalars.AmbiguousNullError:
            message = "an unquoted NULL or Null could mean no value, or the word itself"
            hint = "write null for no value, or put the word in quotes"
            self._report(event, "ambiguous-null", message, hint)
        except ValueError:
            message = "this number is too large or too small to be stored"
            self._report(event, "number-out-of-range", message, "if it is text, put it in quotes")
        return None

    def _apply_tag(self, event: Event, value: Json) -> Json:
        name = event.tag.removeprefix(_STANDARD_TAG)
        if name in _TAG_TYPES and name != "str" and isinstance(value, str):
            value = self._parse_scalar(event)
        if type(value) not in _TAG_TYPES.get(name, ()):
            message = "YAML reads a leading ! as a tag, and this one is unknown or does not fit its value"
            hint = "remove the tag; if it is text, put the value in quotes"
            self._report(event, "unknown-tag", message, hint)
        return value

    def _copy_alias(self, alias: Event, depth: int) -> Json:
        if alias.anchor not in self._anchors:
            message = "YAML reads a leading * as an alias, and no value above has this anchor"
            hint = "mark an earlier value with &name; if it is text, put the value in quotes"
            self._report(alias, "unknown-alias", message, hint)
            return {}
        value = self._anchors[alias.anchor]
        text = json.dumps(value, ensure_ascii=False)
        self._expanded += len(text)
        if self._expanded > MAX_ALIAS_EXPANSION:
            message = f"aliases expand to more than {MAX_ALIAS_EXPANSION:,} characters"
            self._report(alias, "aliases-too-large", message, "use fewer aliases, or split the file")
            raise KbcIacError(*self.mistakes)
        if depth + _depth_of(value) > MAX_DEPTH:
            raise KbcIacError(*self.mistakes, too_deep(self._source, self._line(alias)))
        return json.loads(text)

    def _read_merge(self, event: Event, depth: int) -> JsonObject:
        value = self._value(event, depth)
        mappings = value if isinstance(value, list) else [value]
        if not all(isinstance(mapping, dict) for mapping in mappings):
            hint = 'write <<: *name, or "<<" in quotes for an ordinary key'
            self._report(event, "invalid-merge", "only mappings can be merged with <<", hint)
            return {}
        merged: JsonObject = {}
        for mapping in mappings:
            for key, item in mapping.items():
                merged.setdefault(key, item)
        return merged

    def _skip_entry(self, key: Event, depth: int) -> None:
        line, start = self._line(key), key.start_mark.index
        is_template = self._source.text[max(0, start - 1) : start + 1] == "{{"
        if is_template and (correction := next(guess_corrections(self._source.line(line)), None)):
            self._add(correction.diagnostic(self._source, line))
        else:
            message = "a key must be text, not a list, a mapping or an alias"
            self._report(key, "invalid-key", message, "if it is text, put it in quotes")
        self._value(key, depth)
        self._value(self._next(), depth)

    def _check_condition(self, event: Event) -> None:
        is_plain = type(event) is ScalarEvent and not event.style
        start, end = event.start_mark.index, event.end_mark.index
        if is_plain and (cut := find_cut_condition(self._source, start, end)):
            self._add(cut)

    def _check_quotes(self, key: Event) -> None:
        if not key.style and key.value[0] in CURLY_QUOTES and key.value[1] == "#":
            message = "the quotes around this # key are typographic, so its value would not be encrypted"
            self._report(key, "curly-quotes", message, 'use straight ones: "')

    def _report_duplicate(self, key: Event, hint: str) -> None:
        line = self._line(key)
        is_name = key.value.startswith("#") or self._source.may_show(line)
        name = f"the key {scalars.double_quoted(key.value)}" if is_name else "this key"
        self._report(key, "duplicate-key", f"{name} is written twice in one mapping", hint)

    def _line(self, event: Event) -> int:
        return self._source.line_at(event.start_mark.index)

    def _report(self, event: Event, code: str, message: str, hint: str) -> None:
        self._add(self._source.error(self._line(event), code, message, hint))

    def _add(self, mistake: Diagnostic) -> None:
        self.mistakes.append(mistake)
        if len(self.mistakes) >= MAX_MISTAKES:
            raise KbcIacError(*self.mistakes)


def _limit_events(next_event: NextEvent, source: SourceText) -> Iterator[Event]:
    for _ in range(MAX_EVENTS):
        yield next_event()
    message = f"the file holds more than {MAX_EVENTS:,} keys and values"
    hint = "if it is data, list it under `exclude` in kbc-iac.toml"
    raise KbcIacError(source.error(1, "too-large", message, hint))


def _depth_of(value: Json) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth_of, value.values() if isinstance(value, dict) else value), default=0)
