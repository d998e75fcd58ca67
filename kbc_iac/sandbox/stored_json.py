"""What becomes of a `configuration` or a `state` on its way into Storage and out again."""

import json
from typing import Any

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document

_MAX_BYTES = 4 * 1024 * 1024


def received(field: str, sent: Any, quirks: Quirks) -> Document:
    """The body to store, from JSON text or a native object."""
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
        return {key: php_array(item) for key, item in body.items()}
    return body


def shown(body: Document, quirks: Quirks) -> Any:
    if not body and quirks.empty_body_is_list:
        return []
    if quirks.key_order_kept and not quirks.whole_floats_become_integers:
        return body
    return _rewritten(body, quirks)


def same(left: Any, right: Any, quirks: Quirks) -> bool:
    """Whether a reader could not tell the two apart. Compared as text, because in Python `True == 1`."""
    return json.dumps(_rewritten(left, quirks)) == json.dumps(_rewritten(right, quirks))


def php_array(value: Any) -> Any:
    """PHP has one type for maps and lists: an object that is empty or keyed 0, 1, ... turns into a list."""
    if isinstance(value, list):
        return [php_array(item) for item in value]
    if not isinstance(value, dict):
        return value
    if all(key == str(position) for position, key in enumerate(value)):
        return [php_array(item) for item in value.values()]
    return {key: php_array(item) for key, item in value.items()}


def _rewritten(value: Any, quirks: Quirks) -> Any:
    if isinstance(value, dict):
        # MySQL's JSON columns put short keys first.
        keys = list(value) if quirks.key_order_kept else sorted(value, key=lambda key: (len(key), key))
        return {key: _rewritten(value[key], quirks) for key in keys}
    if isinstance(value, list):
        return [_rewritten(item, quirks) for item in value]
    if quirks.whole_floats_become_integers and isinstance(value, float) and value.is_integer():
        return int(value)
    return value
