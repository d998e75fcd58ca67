"""Reads YAML and JSON as the same stream of parser events, each with its offsets in the text."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import yaml
from yaml import CBaseLoader

# The classes of PyYAML's events share no typed interface.
Event: TypeAlias = Any
NextEvent: TypeAlias = Callable[[], Event]

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}]+')


class _Mark(NamedTuple):
    index: int  # type: ignore[assignment]


def is_json(file: str) -> bool:
    return file.lower().endswith(".json")


def read_events(text: str, file: str) -> NextEvent:
    """Starts parsing YAML or JSON, and returns a function that gives the next PyYAML event on each call."""
    if is_json(file):
        json.loads(text, parse_int=str, parse_float=str)  # checks the grammar, so tokens are enough below
        return _json_events(text).__next__
    if not text.endswith("\n"):
        text += "\n"  # or a block scalar at the end would depend on how the file was saved
    if _SURROGATE_ESCAPE.search(text) and _stops_at_surrogate(text):
        return _events_with_surrogates(text).__next__
    next_event: NextEvent = CBaseLoader(text).get_event
    next_event()
    return next_event


def _stops_at_surrogate(text: str) -> bool:
    try:
        CBaseLoader(text).raw_scan()
    except yaml.MarkedYAMLError as failure:
        return "Unicode character escape" in str(failure.problem)
    return False


def _events_with_surrogates(text: str) -> Iterator[Event]:
    """Parses YAML that has an emoji escaped as in JSON. PyYAML's C parser refuses that, so this uses the slow one."""
    events = yaml.parse(text, yaml.BaseLoader)
    next(events)
    try:
        for event in events:
            if isinstance(event, yaml.ScalarEvent):
                units = event.value.encode("utf-16-le", "surrogatepass")
                event.value = units.decode("utf-16-le", "surrogatepass")
            yield event
    except (ValueError, OverflowError) as failure:
        raise yaml.MarkedYAMLError(problem="found invalid Unicode character escape code") from failure


def _json_events(text: str) -> Iterator[Event]:
    yield yaml.DocumentStartEvent()
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        marks: tuple[Any, Any] = _Mark(match.start()), _Mark(match.end())
        if token[0] == '"':
            yield yaml.ScalarEvent(None, None, (False, True), json.loads(token), *marks, style='"')
        elif token == "{":
            yield yaml.MappingStartEvent(None, None, True, *marks, flow_style=True)
        elif token == "[":
            yield yaml.SequenceStartEvent(None, None, True, *marks, flow_style=True)
        elif token == "}":
            yield yaml.MappingEndEvent(*marks)
        elif token == "]":
            yield yaml.SequenceEndEvent(*marks)
        elif token in ("NaN", "Infinity", "-Infinity"):
            raise json.JSONDecodeError("there is no such number", text, match.start())
        else:
            yield yaml.ScalarEvent(None, None, (True, False), token, *marks)
    yield yaml.DocumentEndEvent()
    yield yaml.StreamEndEvent()
