"""Parses TOML text, and checks the format number that each of our TOML files starts with."""

from collections.abc import Callable

import tomli

from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, fatal
from kbc_iac.model.json_values import JsonObject
from kbc_iac.syntax.source_text import SourceText
from kbc_iac.syntax.stray_marks import find_conflicts, find_mark_at


def parse_toml(text: str, file: str) -> JsonObject:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as failure:
        raise KbcIacError(_syntax_error(SourceText(file, text), failure)) from None
    except (ValueError, RecursionError):
        message = "this is not valid TOML: a value is too long or too deep"
        raise fatal("invalid-toml", message, "put a long number in quotes", Place(file)) from None


def _syntax_error(source: SourceText, failure: tomli.TOMLDecodeError) -> Diagnostic:
    if mark := next(find_conflicts(source), None) or find_mark_at(source, failure.pos):
        return mark
    if source.text[failure.pos : failure.pos + 1].isascii():
        hint = "text, also 006, needs quotes; a key is written once"
    else:
        hint = 'a key or a text with accents needs quotes, and only straight ones will do: "café" = "olé"'
    return source.error(failure.lineno, "invalid-toml", f"this is not valid TOML: {failure.msg}", hint)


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
