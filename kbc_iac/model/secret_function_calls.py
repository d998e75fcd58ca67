"""Recognises Generic Extractor's references and function calls, which can be under a `#` key yet not be secrets.

For example `{"attr": "#password"}`, or `{"function": "concat", "args": ["Bearer ", {"attr": "#token"}]}`.
An argument can still be a password, so only text that is known to be harmless counts as public.
"""

import re

from kbc_iac.model.json_values import Json, JsonObject, serialized

_DATE_FUNCTIONS = ("date", "strtotime", "string_to_date", "time")
_FUNCTIONS = (
    *_DATE_FUNCTIONS,
    *("base64_encode", "concat", "ifempty", "implode", "sprintf"),
    *("hash", "hash_hmac", "md5", "md5_encode", "sha1"),
)
# The text around a secret in a header or a signature: punctuation, `%s`, a scheme or an algorithm.
_AROUND_A_SECRET = re.compile(
    r"(?:[\s:;,=&?/|.\"'+_-]|%(?:\d\$)?[sd]|(?:bearer|basic|token|oauth|api|key|apikey|x|md5|sha\d+)(?![a-z\d]))*+",
    re.IGNORECASE,
)
_PATH = r"#?\w[\w.#-]*"
_REFERENCES = {
    "attr": re.compile(r"#\w[\w-]*"),
    "param": re.compile(_PATH),
    "response": re.compile(_PATH),
    "time": re.compile("currentStart|previousStart"),
    "authorization": re.compile(rf"clientId|nonce|timestamp|data\.{_PATH}"),
}


def is_reference(value: JsonObject, document_text: str) -> bool:
    """Whether the object only points to a value elsewhere, as `{"attr": "#password"}` does."""
    if len(value) != 1:
        return False
    [(kind, name)] = value.items()
    if kind not in _REFERENCES or not isinstance(name, str):
        return False
    is_defined = kind == "attr" and f"{serialized(name.rpartition('.')[2])}:" in document_text
    return is_defined or _REFERENCES[kind].fullmatch(name) is not None


def function_called(value: JsonObject) -> str | None:
    name: str | None = value.get("function")
    return name if value.keys() <= {"function", "args"} and name in _FUNCTIONS else None


def is_public_in_call(function: str, value: Json) -> bool:
    """Whether a value in a function call (the function's name or an argument) is safe to show."""
    return value == function or function in _DATE_FUNCTIONS or bool(_AROUND_A_SECRET.fullmatch(str(value)))
