"""Reads and validates the fields of a request, whether they come as JSON, as a form or in the query string."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from werkzeug import Request

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_json import as_php_array

_FLAGS = {"1": True, "true": True, "0": False, "false": False, "": False}
_PAGE_SIZE = 100

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Fields:
    """A request's fields, read as leniently as Keboola reads them. A null field counts as omitted."""

    values: Document
    code: str | None = None  # the error code to reply with when a field is invalid
    status: int = 400

    def __contains__(self, name: str) -> bool:
        return self.values.get(name) is not None

    def invalid(self, message: str) -> ApiError:
        return ApiError(self.status, message, self.code)

    def text(self, name: str, default: str = "") -> str:
        return self._text(name, self.values[name]) if name in self else default

    def required(self, name: str) -> str:
        if not self.text(name):
            raise self.invalid(f'"{name}" is required.')
        return self.text(name)

    def given(self, *names: str) -> dict[str, str]:
        """Returns the named fields as text, leaving out any that are omitted or empty."""
        return {name: self.text(name) for name in names if self.text(name)}

    def flag(self, name: str) -> bool:
        flag = _FLAGS.get(str(self.values[name]).lower()) if name in self else False
        if flag is None:
            raise self.invalid(f'"{name}" must be true or false.')
        return flag

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name, str(default))
        if not re.fullmatch(r"[0-9]{1,10}", text):
            raise self.invalid(f'"{name}" must be a whole number.')
        return int(text)

    def texts(self, name: str) -> list[str]:
        return [self._text(name, item) for item in self._list(name)]

    def words(self, name: str) -> set[str]:
        """Splits a comma-separated field, such as `include=configuration,rows`."""
        return set(self.text(name).split(",")) - {""}

    def object(self, name: str) -> "Fields":
        return self._object(name, self.values.get(name) or {})

    def objects(self, name: str) -> list["Fields"]:
        return [self._object(name, item) for item in self._list(name)]

    def page(self, items: Sequence[_Item], size: int = _PAGE_SIZE) -> list[_Item]:
        return list(items[self.number("offset") :][: self.number("limit", size)])

    def allow_only(self, *names: str) -> None:
        if extra := sorted(self.values.keys() - set(names)):
            raise self.invalid(f'"{extra[0]}" was not expected.')

    def _text(self, name: str, value: Any) -> str:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise self.invalid(f'"{name}" must be text.')
        return str(value)

    def _list(self, name: str) -> list[Any]:
        value = self.values[name] if name in self else []
        if not isinstance(value, list):
            raise self.invalid(f'"{name}" must be a list.')
        return value

    def _object(self, name: str, value: Any) -> "Fields":
        if not isinstance(value, dict):
            raise self.invalid(f'Expected an object in "{name}".')
        return Fields(value, self.code, self.status)


def json_body(request: Request) -> Any:
    try:
        return json.loads(request.get_data())
    except ValueError:
        raise ApiError(400, "The request body is not valid JSON.") from None


def body_values(request: Request) -> Document:
    if not request.is_json:
        return parse_php_form(request.form.items(multi=True))
    values = json_body(request) if request.get_data() else {}
    if not isinstance(values, dict):
        raise ApiError(400, "The request body must be a JSON object.")
    return values


def parse_php_form(pairs: Iterable[tuple[str, str]]) -> Document:
    """Turns form fields into nested data as PHP does: `a[b]=1` becomes `{"a": {"b": "1"}}`. Later values win."""
    values: Document = {}
    for name, value in pairs:
        *parents, last = name.replace("]", "").split("[")
        target = values
        for parent in parents:
            key = parent or str(len(target))
            if not isinstance(target.get(key), dict):
                target[key] = {}
            target = target[key]
        target[last or str(len(target))] = value
    return {name: as_php_array(value) for name, value in values.items()}
