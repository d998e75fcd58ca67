"""Imitates how Storage parses, stores and returns the JSON in a `configuration` or `state` field."""

import json
from typing import Any

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document

_MAX_BYTES = 4 * 1024 * 1024


def parse_body(field: str, sent: Any, quirks: Quirks) -> Document:
    """Validates a `configuration` or `state`, sent as JSON text or as an object, and returns what to store."""
    invalid = ApiError(400, f"Invalid {field} body format.", f"validation.invalid{field.title()}Format")
    try:
        body = json.loads(sent) if isinstance(sent, str) else sent
        size = len(json.dumps(body, separators=(",", ":"), allow_nan=False))
    except ValueError:
        raise invalid from None
    if body == []:
        return {}
    if not isinstance(body, dict):
        raise invalid
    if size > _MAX_BYTES:
        raise ApiError(400, f"The {field} is larger than 4 MB.", "storage.components.validation")
    if quirks.native_body_loses_empty_objects and not isinstance(sent, str):
        return {key: as_php_array(item) for key, item in body.items()}
    return body


def show_body(body: Document, quirks: Quirks) -> Any:
    """Prepares a stored `configuration` or `state` for a reply. A quirk may, for example, reorder its keys."""
    if not body and quirks.empty_body_is_list:
        return []
    if quirks.key_order_kept and not quirks.whole_floats_become_integers:
        return body
    return _apply_quirks(body, quirks)


def is_same_json(left: Any, right: Any, quirks: Quirks) -> bool:
    """Whether the two values would look the same in a reply. Compares JSON text, because in Python `True == 1`."""
    return json.dumps(_apply_quirks(left, quirks)) == json.dumps(_apply_quirks(right, quirks))


def as_php_array(value: Any) -> Any:
    """Converts objects to lists wherever PHP would: `{}` becomes `[]`, and `{"0": "a"}` becomes `["a"]`."""
    if isinstance(value, list):
        return [as_php_array(item) for item in value]
    if not isinstance(value, dict):
        return value
    if all(key == str(position) for position, key in enumerate(value)):
        return [as_php_array(item) for item in value.values()]
    return {key: as_php_array(item) for key, item in value.items()}


def _apply_quirks(value: Any, quirks: Quirks) -> Any:
    if isinstance(value, dict):
        # MySQL's JSON columns put short keys first.
        keys = list(value) if quirks.key_order_kept else sorted(value, key=lambda key: (len(key), key))
        return {key: _apply_quirks(value[key], quirks) for key in keys}
    if isinstance(value, list):
        return [_apply_quirks(item, quirks) for item in value]
    if quirks.whole_floats_become_integers and isinstance(value, float) and value.is_integer():
        return int(value)
    return value
