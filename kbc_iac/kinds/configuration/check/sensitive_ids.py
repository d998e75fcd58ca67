"""Sensitive values that are spelt out in an address or an id, as when `pull` makes a key from a name."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.findings import Finding, warning_at
from kbc_iac.model.json_values import leaves

_SHORTEST = 3  # letters and digits; a shorter value is a word of some key by chance
_SHORTEST_INSIDE_WORD = 8
_LONGEST = 24  # a key or an id may have been cut short


def check_sensitive_ids(desired: DesiredConfigs) -> Iterator[tuple[ConfigResource, Finding]]:
    variables = {
        words: path[0]
        for path, value in leaves(dict(desired.sensitive))
        if type(value) in (str, int) and len("".join(words := _words(str(value)))) >= _SHORTEST
    }
    # The loader has found those that a placeholder brings in.
    reported = {found.file for found in desired.warnings if found.code == "sensitive-id"}
    for resource in desired.resources.values() if variables else ():
        ids = (resource.row_ids, resource.phase_ids, resource.task_ids)
        names = [
            resource.address.partition(".")[2],
            resource.content.key.id,
            *(name for one in ids for pair in one.items() for name in pair),
        ]
        shown = [_words(name) for name in names]
        for words, variable in variables.items():
            if any(_holds(name, words) for name in shown) and resource.file not in reported:
                is_in_file_name = _holds(_words(resource.file or ""), words)
                what = "the name of a file" if is_in_file_name else "a key or an id"
                message = (
                    f'{what} holds the value of the sensitive variable "{variable}", and is never masked'
                )
                found = warning_at(
                    "sensitive-id", message, "rename it with `kbc-iac mv`, or change the id", ()
                )
                yield resource, replace(found, hides_file=is_in_file_name)


def _holds(name: tuple[str, ...], value: tuple[str, ...]) -> bool:
    """A short value must be whole words: `acme` is in `orders-acme`, but `art` is not in `cart`."""
    letters = "".join(value)
    if len(letters) >= _SHORTEST_INSIDE_WORD:
        return letters[:_LONGEST] in "".join(name)
    return letters in name or f" {' '.join(value)} " in f" {' '.join(name)} "


def _words(text: str) -> tuple[str, ...]:
    """Without accents, which `pull` drops when it makes a key."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return tuple(re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))))
