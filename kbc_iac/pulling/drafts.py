"""A draft is a resource file's data before it is spelled out: JSON, with these markers in it.

Its texts are Keboola's own, with nothing escaped and no file named yet. So two drafts of one resource
can be compared, and the difference carried onto a file that a person has written in their own way.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from kbc_iac.model.json_values import Json, JsonPath
from kbc_iac.syntax.code.languages import TEXT
from kbc_iac.syntax.code.split_script import Dialect, ScriptFile, join_script

Draft: TypeAlias = Any
Fields: TypeAlias = dict[str, Draft]


@dataclass(frozen=True)
class Default:
    """What a file means when it leaves the key out."""

    value: Draft


@dataclass(frozen=True)
class Either:
    """Two ways to write one thing. A file that has any key of `marks` uses the short one."""

    short: Fields | None  # None where it would lose something
    raw: Fields
    marks: tuple[str, ...]

    @property
    def best(self) -> Fields:
        return self.raw if self.short is None else self.short


@dataclass(frozen=True)
class Ref:
    id: str
    address: str
    prefix: str = ""  # of a name that ends in the id


@dataclass(frozen=True)
class Secret:
    reference: str


@dataclass(frozen=True)
class Script:
    """Under a `file` key: the elements of a script, which live in a code file."""

    elements: list[str]
    dialect: Dialect
    name: str
    joined: ScriptFile


@dataclass(frozen=True)
class LongText:
    """A value that is easier to edit in a file of its own."""

    text: str
    name: str
    extension: str


class NumericId(int):
    """A link that Keboola holds as a number. A file needs `!!int` to say so."""


def fits_a_file(value: Json) -> bool:
    """Reading a file changes some characters, such as a carriage return."""
    return isinstance(value, str) and join_script([value], TEXT) is not None


def unless(default: Json, value: Draft) -> Draft:
    return Default(value) if type(value) is type(default) and value == default else value


def named_after(name: Draft, target: Draft) -> Draft:
    """Keboola's UI ends some names in an id, and a twin's name then ends in the twin's."""
    if isinstance(name, str) and isinstance(target, Ref) and any(map(str.isdigit, target.id)):
        prefix = name.removesuffix(target.id)
        if prefix != name and prefix.endswith(("-", "/", " ")):
            return replace(target, prefix=prefix)
    return name


def unless_empty(fields: Fields) -> Draft:
    return Default(fields) if all(isinstance(value, Default) for value in fields.values()) else fields


def plain(draft: Draft, *, defaults: bool = False) -> Json:
    """Without markers. With `defaults`, what is left out still shows, and differs from what is written."""
    match draft:
        case dict():
            kept = (item for item in draft.items() if defaults or not isinstance(item[1], Default))
            return {key: plain(value, defaults=defaults) for key, value in kept}
        case list():
            return [plain(item, defaults=defaults) for item in draft]
        case Default(value):
            return {"default": plain(value, defaults=True)} if defaults else plain(value)
        case Either():
            return plain(draft.best, defaults=defaults)
        case Ref():
            return draft.prefix + draft.id
        case Secret(value) | Script(value) | LongText(value):
            return value
    return draft


def in_raw_form(draft: Draft) -> Draft:
    match draft:
        case Either():
            return in_raw_form(draft.raw)
        case dict():
            return {key: in_raw_form(value) for key, value in draft.items()}
        case list():
            return [in_raw_form(item) for item in draft]
    return draft


def with_value(holder: Json, path: JsonPath, value: Draft) -> Draft:
    """A copy with `value` at `path`, sharing all that is not on the way."""
    if not path:
        return value
    copy = holder.copy()
    copy[path[0]] = with_value(holder[path[0]], path[1:], value)
    return copy
