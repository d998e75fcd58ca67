"""Texts such as `${vars.x}` that were meant as our placeholders, and stay as they are.

Shell scripts and JavaScript write `${...}` too, so a text must be close to ours, or name what the project has.
"""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from itertools import islice

from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.syntax.read.build_values import MAX_MISTAKES
from kbc_iac.templates.find_placeholders import opens_placeholder

_OURS = (
    "ours are ${var.X}, ${secret.X}, ${ref.ADDRESS.id}, ${ref.ADDRESS.default_bucket}, ${env.name} "
    "and ${file.PATH}"
)
_OPENING = re.compile(r"(?<!\$)\$\{\s*+(?P<word>\w++)(?P<separator>[.:])(?P<rest>[^\s{}]*+)")
_KIND = re.compile(r"vars?|variables?|secrets?|refs?|envs?|environment|files?|each|vra|rfe|evn|secert|flie")
_REFERENCE = re.compile(r"(?:\w+\.)?(config|flow)s?\.([^.]++)(.*)\.(id|default_bucket)", re.I)
_ADDRESS_ALONE = re.compile(r"\$\{\s*+(?:ref[.:])?(config|flow)\.([\w-]++)(\.rows\.[\w-]++)?\s*+\}", re.I)


def near_misses(
    text: str, addresses: Collection[str], variables: Collection[str], *, in_copy: bool
) -> Iterator[tuple[int, Diagnostic]]:
    """Each with its offset."""
    hints = (
        (match.start(), _hint(match, addresses, variables, in_copy=in_copy))
        for match in _OPENING.finditer(text)
        if not opens_placeholder(text, match.start(), in_copy=in_copy)
    )
    for start, hint in islice(((start, hint) for start, hint in hints if hint), MAX_MISTAKES):
        written = re.match(r"[^\n}]{0,60}\}?", text[start : start + 61])
        message = f"`{written and written[0]}` is not one of our placeholders, and stays as it is"
        yield start, warning("unknown-placeholder", message, hint)


def _hint(
    opening: re.Match[str], addresses: Collection[str], variables: Collection[str], *, in_copy: bool
) -> str | None:
    """None for a text that was not meant for us."""
    word, rest = opening["word"], opening["rest"]
    has_dot = opening["separator"] == "."  # a colon is common elsewhere, as in `${var:-x}` and `${env:HOME}`
    if word == "each" and not in_copy:
        hint = "${each...} works only in a file, row, schedule, phase or task that has `for_each`"
        return hint if rest.partition(".")[0] in ("key", "value") else None
    if reference := _REFERENCE.fullmatch(f"{word}.{rest}"):
        kind, key, parts, attribute = reference.groups()
        if address := _defined(kind, key, addresses):
            return f"write ${{ref.{address}{parts}.{attribute.lower()}}}"
    if alone := _ADDRESS_ALONE.match(opening.string, opening.start()):
        kind, key, row = alone.groups("")
        if address := _defined(kind, key, addresses):
            return f"write ${{ref.{address}{row}.id}}"
    if rest in variables and get_close_matches(word.lower(), ["var"], cutoff=0.7):
        return f"write ${{var.{rest}}}"
    return _OURS if has_dot and _KIND.fullmatch(word.lower()) else None


def _defined(kind: str, key: str, addresses: Collection[str]) -> str | None:
    """The address, if a file defines it as it is written or in small letters."""
    for address in (f"{kind.lower()}.{key}", f"{kind}.{key}".lower()):
        # A copy that `for_each` makes has its file's address, a hyphen and its key.
        if any(address[: end.start()] in addresses for end in re.finditer("-|$", address)):
            return address
    return None
