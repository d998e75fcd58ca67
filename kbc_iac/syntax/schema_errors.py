"""Turns pydantic's validation errors into plain messages. None quotes the value, which may be a secret."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from kbc_iac.model.check_findings import Finding
from kbc_iac.model.close_names import closest_name
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import RETYPE_ACCENT, KbcIacError, Place, did_you_mean, error
from kbc_iac.model.json_values import JsonObject, JsonPath

_MAPPING = ("must be a mapping of keys to values", "an empty one is written {}")
_NUMBER = ("must be a whole number", "write it without quotes")
_CUT_AT_COMMA = "inside { }, a comma ends a value: if this is the rest of one, put that value in quotes"
_EXPECTATIONS = {
    "bool_type": ("must be true or false", "write one of those two words, without quotes"),
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "greater_than_equal": ("must be at least {ge}", "raise it"),
    "int_type": _NUMBER,
    "int_parsing": _NUMBER,
    "int_from_float": _NUMBER,
    "list_type": ("must be a list", "write [a, b], or [] for an empty one"),
    "literal_error": ("must be {expected}", "write one of those"),
    "string_too_short": ("cannot be empty", "give it a value"),
    "too_short": ("cannot be empty", "give it an item"),
    "string_type": ("must be text", "put it in quotes"),
}


class Form(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid", defer_build=True)


_AnyForm = TypeVar("_AnyForm", bound=Form)


class FormError(ValueError):
    """Raised when a field's value is invalid. The complaint, such as "is not a URL", follows the field's name."""

    def __init__(self, complaint: str, hint: str) -> None:
        super().__init__(complaint)
        self.complaint, self.hint = complaint, hint


def must_match(pattern: str, complaint: str, hint: str) -> AfterValidator:
    def check(text: str) -> str:
        if re.fullmatch(pattern, text):
            return text
        raise FormError(complaint, RETYPE_ACCENT if re.fullmatch(pattern, normalize_accents(text)) else hint)

    return AfterValidator(check)


def validated(model: type[_AnyForm], data: JsonObject, place: Callable[[JsonPath], Place]) -> _AnyForm:
    """Returns the data as that form, or raises with every mistake in it."""
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        findings = describe_errors(failure.errors(), model)
        errors = (error(found.code, found.message, found.hint, place(found.path)) for found in findings)
        raise KbcIacError(*errors) from None


def describe_errors(errors: Sequence[ErrorDetails], model: type[BaseModel]) -> Iterator[Finding]:
    misspelt = {
        (*details["loc"][:-1], closest_name(str(details["loc"][-1]), _allowed_keys(model, details["loc"])))
        for details in errors
        if details["type"] == "extra_forbidden"
    }
    for details in errors:
        if details["type"] != "missing" or details["loc"] not in misspelt:
            yield _finding(details, model)


def dotted(path: JsonPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def _finding(details: ErrorDetails, model: type[BaseModel]) -> Finding:
    path = tuple(step for step in details["loc"] if step != "[key]")
    name = f"`{dotted(path)}`"
    if details["type"] == "extra_forbidden":
        key, keys = str(path[-1]), _allowed_keys(model, path)
        is_cut = details["input"] is None and " " in key  # as in {description: Paid, with tax}
        hint = did_you_mean(key, keys, _CUT_AT_COMMA if is_cut else f"the keys here are {', '.join(keys)}")
        return Finding("error", "unknown-key", f"{name} is not a known key", hint, path)
    if details["type"] == "missing":
        return Finding("error", "missing-key", f"{name} is missing", f"add `{path[-1]}`", path)
    if details["input"] is None and details["type"] == "string_type":
        hint = 'give it a value; for the word null, write "null" in quotes'
        return Finding("error", "invalid-value", f"{name} has no value", hint, path)
    context = details.get("ctx", {})
    if isinstance(failure := context.get("error"), FormError):
        complaint, hint = failure.complaint, failure.hint
    elif details["type"] in _EXPECTATIONS:
        complaint, hint = _EXPECTATIONS[details["type"]]
        complaint = complaint.format_map(context)
        hint = _other_spelling(details["input"], context.get("expected", "")) or hint
    else:
        complaint, hint = "cannot have this value", details["msg"]
    return Finding("error", "invalid-value", f"{name} {complaint}", hint, path)


def _other_spelling(given: object, expected: str) -> str | None:
    """Returns a hint if a word is one of those expected, listed as in "'in' or 'out'", but for case or spaces."""
    for choice in re.findall("'([^']+)'", expected):
        if isinstance(given, str) and given.strip().lower() == choice.lower():
            return f'write exactly "{choice}": case and spaces matter'
    return None


def _allowed_keys(model: type[BaseModel], path: JsonPath) -> list[str]:
    for step in path[:-1]:
        model = next(_models_in(_annotations(model).get(str(step))), model)
    return list(_annotations(model))


def _annotations(model: type[BaseModel]) -> dict[str, object]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
