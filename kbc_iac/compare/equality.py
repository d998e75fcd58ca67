"""Decides whether two JSON values are equal: as written, or once Keboola has stored them."""

import json

from kbc_iac.model.json_values import Json, serialized


def identical(first: Json, second: Json) -> bool:
    """Says whether two JSON values differ at most in key order. Unlike `==`, it tells 1 from 1.0 and from true."""
    return first is second or serialized(first) == serialized(second)


def same(first: Json, second: Json) -> bool:
    """Says whether two JSON values are equal in Keboola, where key order is ignored, 1 is 1.0, and `{}` is `[]`."""
    if first is second:
        return True
    texts = serialized(first), serialized(second)
    return texts[0] == texts[1] or _normalized(texts[0]) == _normalized(texts[1])


def canonical(value: Json) -> str:
    """Serializes a value to normalized JSON, so that values which Keboola treats as equal get identical text."""
    return _normalized(serialized(value))


def parse_number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number


def _normalized(text: str) -> str:
    if "{}" not in text and ".0" not in text and "e+" not in text:
        return text
    return serialized(json.loads(text, object_hook=lambda fields: fields or [], parse_float=parse_number))
