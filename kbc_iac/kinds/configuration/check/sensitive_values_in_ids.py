"""Warns when an address or an id contains a sensitive value, as can happen when `pull` makes a key from a name."""

import re
import unicodedata
from collections.abc import Iterator

from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.check_findings import Finding
from kbc_iac.model.json_values import leaves

_SHORTEST = 3  # in letters and digits; a shorter value would match some key by chance
_SHORTEST_INSIDE_WORD = 8
_LONGEST = 24  # only this many letters are compared, since a key or an id may have been cut short


def check_sensitive_ids(desired: DesiredConfigs) -> Iterator[tuple[ConfigResource, Finding]]:
    variables = {
        words: path[0]
        for path, value in leaves(dict(desired.sensitive))
        if type(value) in (str, int) and len("".join(words := _words(str(value)))) >= _SHORTEST
    }
    if not variables:
        return
    # The loader has already warned about the files where a placeholder puts such a value into an id.
    reported = {warning.file for warning in desired.warnings if warning.code == "sensitive-id"}
    hint = "rename it with `kbc-iac mv`, or change the id"
    for resource in desired.resources.values():
        ids = (resource.row_ids, resource.phase_ids, resource.task_ids)
        names = [resource.address.removeprefix(f"{resource.address.kind}."), resource.content.key.id]
        names += (name for id_by_key in ids for pair in id_by_key.items() for name in pair)
        shown = [_words(name) for name in names]
        for words, variable in variables.items():
            if any(_contains(name, words) for name in shown) and resource.file not in reported:
                in_file_name = _contains(_words(resource.file or ""), words)
                what = "the name of a file" if in_file_name else "a key or an id"
                value = f'the value of the sensitive variable "{variable}"'
                message = f"{what} holds {value}, and is never masked"
                yield resource, Finding("warning", "sensitive-id", message, hint, (), hides_file=in_file_name)


def _contains(name: tuple[str, ...], value: tuple[str, ...]) -> bool:
    """Says whether a name contains a sensitive value. Short values match only whole words: `art` is not in `cart`."""
    letters = "".join(value)
    if len(letters) >= _SHORTEST_INSIDE_WORD:
        return letters[:_LONGEST] in "".join(name)
    return letters in name or f" {' '.join(value)} " in f" {' '.join(name)} "


def _words(text: str) -> tuple[str, ...]:
    """Splits text into lower-case words without accents, since `pull` drops accents when it makes a key."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return tuple(re.findall(r"[^\W_]+", "".join(char for char in letters if not unicodedata.combining(char))))
