"""Renames keys in the settings where they stand. An item's place in a variable decides the order of the copies."""

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress

from kbc_iac.engine.move.for_each_sources import ItemKey, item_key
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.syntax.read_toml import parse_toml
from kbc_iac.syntax.scalars import double_quoted

# A mark is a number, since that is valid wherever a key can stand: bare, in quotes, and as an item of a list.
_MARK_PREFIX = "7319054862"
_MARK = re.compile(_MARK_PREFIX + "([0-9]{7})")
_BARE_KEY = re.compile("[A-Za-z0-9_-]+")
# An address has dots, so as a key it is always in quotes.
_QUOTED_KEY = re.compile(r"""(?:^|(?<=[\s{,.]))("(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')(?=[ \t]*=)""")


def rename_ids(text: str, rename: Callable[[str], str]) -> str:
    """Renames the addresses in every `ids` table."""

    def follow(found: re.Match[str]) -> str:
        with suppress(tomllib.TOMLDecodeError):  # it may be in a comment
            (address,) = tomllib.loads(f"{found[0]} = 0")
            if (renamed := rename(address)) != address:
                return _quoted(renamed, found[0][0])
        return found[0]

    return _QUOTED_KEY.sub(follow, text)


def rename_item(text: str, file: str, variable: JsonPath, old: str, new: str) -> str:
    """Renames an item in every value of a variable: its default, and those of groups and environments.

    TOML has many ways to write a key. So each occurrence of the old key is replaced with a numbered mark, and the
    marks that the parser then finds among the variable's items are the ones to rename.
    """
    word = re.compile(rf"(?<![\w:-]){re.escape(old)}(?![\w:-])")
    spans = [found.span() for found in word.finditer(text)]
    numbers = iter(range(len(spans)))
    settings = parse_toml(word.sub(lambda _: f"{_MARK_PREFIX}{next(numbers):07}", text), file)
    is_in_list = {
        int(mark[1]): isinstance(collection, list)
        for variables in _variable_tables(settings)
        for collection in _find(variables, variable, old)
        for item in collection
        if (mark := _MARK.fullmatch(item_key(item)))
    }
    for number in sorted(is_in_list, reverse=True):
        start, end = spans[number]
        if text[start - 1] in "\"'":
            text = text[: start - 1] + _quoted(new, text[start - 1]) + text[end + 1 :]
        else:
            is_bare = new.isascii() and (_is_number(new) if is_in_list[number] else _BARE_KEY.fullmatch(new))
            text = text[:start] + (new if is_bare else double_quoted(new)) + text[end:]
    return text


def _variable_tables(settings: JsonObject) -> Iterator[Json]:
    sections = [settings, *settings.get("groups", {}).values(), *settings.get("environments", {}).values()]
    return (section.get("variables") for section in sections)


def _find(value: Json, path: JsonPath, old: str) -> Iterator[Json]:
    """Yields the lists and tables at a path. A step may itself be the marked word, and so be there more than once."""
    if not isinstance(value, dict | list):
        return
    if not path:
        yield value
    elif isinstance(value, dict) or isinstance(path[0], ItemKey):
        children = value.items() if isinstance(value, dict) else ((item_key(item), item) for item in value)
        for name, child in children:
            if normalize_accents(_MARK.sub(lambda _: old, name)) == path[0]:
                yield from _find(child, path[1:], old)


def _is_number(key: str) -> bool:
    return key.isdigit() and str(int(key)) == key


def _quoted(key: str, quote: str) -> str:
    return f"'{key}'" if quote == "'" and quote not in key else double_quoted(key)
