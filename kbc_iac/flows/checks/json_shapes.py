"""Building blocks for checking JSON. A `Shape` is a function that yields one value's errors and warnings."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from kbc_iac.model.check_findings import Finding, Findings, error_at, quoted, warning_at
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonPath

Shape: TypeAlias = Callable[[Json, JsonPath], Findings]

_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a fraction",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    type(None): "null",
}


def label(path: JsonPath) -> str:
    field = next((step for step in reversed(path) if isinstance(step, str)), None)
    if field is None:
        return "the body"
    return f"`{field}`" if path[-1] == field else f"an item of `{field}`"


def wrong_type(value: Json, path: JsonPath, expected: str) -> Finding:
    needs_quotes = expected == "text" and isinstance(value, int | float)
    message = f"{label(path)} must be {expected}, not {_TYPE_NAMES[type(value)]}"
    return error_at("wrong-type", message, "put it in quotes" if needs_quotes else f"write {expected}", path)


def of_type(expected: str, *types: type) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        if type(value) not in types:
            yield wrong_type(value, path, expected)

    return check


ANYTHING = of_type("any JSON", *_TYPE_NAMES)
TEXT = of_type("text", str)
BOOLEAN = of_type("true or false", bool)


def non_empty(shape: Shape) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        if value in ("", []):
            yield error_at("invalid-value", f"{label(path)} is empty", "fill it in", path)
        else:
            yield from shape(value, path)

    return check


def or_null(shape: Shape) -> Shape:
    return lambda value, path: iter(()) if value is None else shape(value, path)


def one_of(*choices: str) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        if not isinstance(value, str):
            yield wrong_type(value, path, f"one of {quoted(choices)}")
        elif value not in choices:
            hint = did_you_mean(value, choices, f"write one of {quoted(choices)}")
            yield error_at("invalid-value", f'{label(path)} cannot be "{value}"', hint, path)

    return check


def list_of(item: Shape) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        if isinstance(value, list):
            for index, element in enumerate(value):
                yield from item(element, (*path, index))
        elif value != {}:
            yield wrong_type(value, path, "a list")

    return check


def fields(
    required: Mapping[str, Shape], optional: Mapping[str, Shape] | None = None, *, strict: bool = False
) -> Shape:
    """Builds a check for a JSON object's keys and values. An unknown key is a warning, or an error if `strict`."""
    known = {**required, **(optional or {})}

    def check(value: Json, path: JsonPath) -> Findings:
        if value == []:  # Keboola is written in PHP, and so returns an empty object as []
            value = {}
        if not isinstance(value, dict):
            yield wrong_type(value, path, "an object")
            return
        yield from (_missing_field(key, path) for key in required if key not in value)
        for key, item in value.items():
            if key in known:
                yield from known[key](item, (*path, key))
            elif strict:
                hint = did_you_mean(key, known, f"remove it; the keys here are {quoted(known)}")
                message = f"`{key}` is not allowed here, and makes jobs fail"
                yield error_at("forbidden-key", message, hint, (*path, key))
            else:
                hint = did_you_mean(key, known, "remove it, unless it is newer than kbc-iac")
                yield warning_at("unknown-key", f"`{key}` has no known meaning here", hint, (*path, key))

    return check


def by_field(field: str, shapes: Mapping[str, Shape]) -> Shape:
    """Builds a check for a JSON object that picks its rules by the value of one field, such as `type`."""

    def check(value: Json, path: JsonPath) -> Findings:
        if not isinstance(value, dict):
            yield wrong_type(value, path, "an object")
        elif field not in value:
            yield _missing_field(field, path)
        elif isinstance(value[field], str) and value[field] in shapes:
            yield from shapes[value[field]](value, path)
        else:
            yield from one_of(*shapes)(value[field], (*path, field))

    return check


def _missing_field(field: str, path: JsonPath) -> Finding:
    return error_at("missing-field", f"{label(path)} has no `{field}`", f"add `{field}`", path)
