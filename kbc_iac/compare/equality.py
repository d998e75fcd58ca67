"""Decides whether two JSON values are equal once Keboola has stored them."""

import json

from kbc_iac.model.json_values import Json, serialized


def same(first: Json, second: Json) -> bool:
    """Says whether two values are equal, ignoring what Keboola loses: key order, `1` or `1.0`, and `{}` or `[]`."""
    if first is second:
        return True
    texts = serialized(first), serialized(second)
    return texts[0] == texts[1] or _normalized(texts[0]) == _normalized(texts[1])


def canonical(value: Json) -> str:
    """Returns a value as JSON text. Two values get the same text exactly when `same` calls them equal."""
    return _normalized(serialized(value))


def parse_number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _normalized(text: str) -> str:
    if "{}" not in text and ".0" not in text and "e+" not in text:
        return text
    return serialized(json.loads(text, object_hook=lambda fields: fields or [], parse_float=parse_number))
