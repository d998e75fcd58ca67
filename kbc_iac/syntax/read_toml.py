"""Parses TOML text, and checks the format number that each of our TOML files starts with."""

from collections.abc import Callable

import tomli

from kbc_iac.model.diagnostics import Place, fatal
from kbc_iac.model.json_values import JsonObject


def parse_toml(text: str, file: str) -> JsonObject:
    try:
        return tomli.loads(text)
    except (ValueError, RecursionError) as failure:
        message = f"this is not valid TOML: {getattr(failure, 'msg', 'a value is too long or too deep')}"
        hint = "text, also 006, needs straight quotes; spaces must be ordinary ones; a key is written once"
        raise fatal("invalid-toml", message, hint, Place(file, getattr(failure, "lineno", None))) from None


def check_format(data: JsonObject, known: int, noun: str, place: Callable[[], Place]) -> None:
    """Raises for an unknown `format`. Call it before validating, as other formats may have other keys."""
    written = data.get("format")
    if type(written) is int and written == known:
        return
    if type(written) is int and written > known:
        message, hint = f"{noun} has format {written}, and this release reads {known}", "upgrade kbc-iac"
    else:
        message, hint = "the file does not name a known format", f"start the file with `format = {known}`"
    raise fatal("unknown-format", message, hint, place())
