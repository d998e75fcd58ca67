"""Finds the secrets in a document. Keboola encrypts the value of each key that starts with `#`.

Desired content has the text `${secret.NAME}` there. Only apply reads the secret's value.
"""

import re
from collections.abc import Callable, Mapping

from kbc_iac.model.json_values import (
    Json,
    JsonObject,
    JsonPath,
    by_index,
    children,
    item_ids,
    serialized,
    with_value,
)
from kbc_iac.model.secret_function_calls import function_called, is_public_in_call, is_reference

SECRET_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
STRUCTURED_SECRET = re.compile(r'"#(?:[^"\\]|\\.)*+":[\[{]')  # in serialized JSON

_CONTAINERS = (dict, list)
_REFERENCE = re.compile(rf"\$\{{secret\.({SECRET_NAME})\}}")
_CIPHER = re.compile(
    r"KBC::(?:Component|ProjectWide|Project|Config|ProjectWideBranchType|BranchType|BranchTypeConfig)?"
    r"Secure(?:KV|GKMS)?::|KBC::(?:Component|ComponentProject)?Encrypted=="
)
_RUNTIME_PLACEHOLDER = re.compile(r"\{\{\s*(?:vault\.)?[A-Za-z0-9_-]+\s*\}\}")


def secret_reference(name: str) -> str:
    return f"${{secret.{name}}}"


def secret_name(value: Json) -> str | None:
    """Returns NAME if the value is `${secret.NAME}`."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return match[1] if match else None


def is_cipher(value: Json) -> bool:
    return isinstance(value, str) and _CIPHER.match(value) is not None


def is_plaintext(value: Json) -> bool:
    """Whether the value of a `#` key is an unencrypted secret. Empty values and placeholders are not."""
    if not isinstance(value, str):
        return value is not None
    is_placeholder = secret_name(value) or _RUNTIME_PLACEHOLDER.fullmatch(value)
    return not (value == "" or is_cipher(value) or is_placeholder)


def secrets_in(value: Json) -> dict[JsonPath, Json]:
    """Finds the secrets in JSON, by path: each scalar under a `#` key, and each variable whose name starts with `#`.

    Paths name list items by id where they have one, so they survive a reorder.
    """
    return dict(_find_secrets(value))


def secrets_in_document(document: JsonObject, text: str) -> dict[JsonPath, Json]:
    """Finds a resource's secrets, by path. For speed, skips the rows if the JSON text shows that they have none."""
    marks = text.count('"#')
    in_root = secrets_in({"configuration": document.get("configuration")}) if marks else {}
    return in_root if len(in_root) == marks else secrets_in(document)


def with_secrets(value: Json, secrets: Mapping[JsonPath, Json]) -> Json:
    """Returns a copy of the JSON with new values at the given paths. Unchanged branches are shared, not copied."""
    for path, secret in secrets.items():
        value = with_value(value, by_index(value, path), secret)
    return value


def map_secrets(value: Json, convert: Callable[[JsonPath, Json], Json]) -> Json:
    return with_secrets(value, {path: convert(path, secret) for path, secret in _find_secrets(value)})


def map_unusual_secrets(value: Json, convert: Callable[[JsonPath, Json], Json]) -> Json:
    """Converts secrets in unusual places: encrypted values under ordinary keys, and values nested under a `#` key.

    A Generic Extractor reference or function call under a `#` key is not a secret, but its arguments may be.
    """
    text = serialized(value)
    if '"KBC::' not in text and not STRUCTURED_SECRET.search(text):  # the usual case
        return value
    usual_paths = {by_index(value, path) for path in secrets_in(value)}

    def walked(item: Json, path: JsonPath, function: str | None, *, is_hidden: bool) -> Json:
        if is_hidden and isinstance(item, dict):
            is_hidden = not is_reference(item, text)
            function = function_called(item)
        if isinstance(item, dict):
            return {
                key: walked(child, (*path, key), function, is_hidden=is_hidden or key.startswith("#"))
                for key, child in item.items()
            }
        if isinstance(item, list):
            steps = enumerate(item) if is_hidden else children(item)  # the id may be the secret
            return [walked(child, (*path, step), function, is_hidden=is_hidden) for step, child in steps]
        is_public = isinstance(item, bool) or (function and is_public_in_call(function, item))
        is_secret = is_cipher(item) or (is_hidden and not is_public and is_plaintext(item))
        return convert(path, item) if is_secret and by_index(value, path) not in usual_paths else item

    return walked(value, (), None, is_hidden=False)


def unusual_secrets_in(value: Json) -> dict[JsonPath, Json]:
    """Finds secrets in unusual places: encrypted values under ordinary keys, and values nested under a `#` key."""
    secrets: dict[JsonPath, Json] = {}
    map_unusual_secrets(value, secrets.setdefault)
    return secrets


def _find_secrets(value: Json) -> list[tuple[JsonPath, Json]]:
    """Finds each secret and its path. This runs on every configuration, so it builds a path only for a secret."""
    secrets: list[tuple[JsonPath, Json]] = []
    if isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, _CONTAINERS):
                for path, secret in _find_secrets(item):
                    secrets.append(((key, *path), secret))
            elif key[:1] == "#" or (key == "value" and _is_secret_variable(value)):
                secrets.append(((key,), item))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, _CONTAINERS):
                for path, secret in _find_secrets(item):
                    secrets.append(((index, *path), secret))
        if secrets and (ids := item_ids(value)):
            return [((ids[int(path[0])], *path[1:]), secret) for path, secret in secrets]
    return secrets


def _is_secret_variable(fields: JsonObject) -> bool:
    return len(fields) == 2 and str(fields.get("name")).startswith("#")
