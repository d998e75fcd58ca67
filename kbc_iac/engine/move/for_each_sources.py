"""Finds where the list or table of a `for_each` is written: in a file, or in a variable of the settings."""

from typing import NamedTuple

from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.settings.variable_values import Variable
from kbc_iac.templates.find_placeholders import Placeholder, scan


class ItemKey(str):
    """A step into a list or a table that finds an item by its key. Its position may differ between environments."""

    __slots__ = ()


class Source(NamedTuple):
    file: str | None  # None for a variable, whose name is then the first step
    path: JsonPath


def source_of(file: UnfilledFile, copy: JsonPath) -> Source | None:
    """Returns the source of the `for_each` that has made a copy, or None if no file of the project has it."""
    document, path = file.report.written_at(copy)
    outer = file.copy_around(copy[:-1]) if copy else None
    here = Source(document.file, (*path, "for_each"))
    return _follow(file, copy, here, dig(file.written(copy), "for_each"), outer)


def _follow(
    file: UnfilledFile, path: JsonPath, here: Source, written: Json, outer: JsonPath | None
) -> Source | None:
    """Follows a placeholder to the list or table behind it. `outer` is the copy that `${each...}` stands for."""
    if not isinstance(written, str):
        return here
    interpolator = file.interpolator(path)
    each = None if outer is None else file.report.each(outer)
    match scan(written, in_for_each=True):
        case [Placeholder(kind="var", argument=name)]:
            name = name.replace("${each.key}", each.key) if each else name
            if instance := interpolator.scope.instance:
                owner = next(item for item in file.and_instances() if item.address == instance.address)
                return _input(owner, name)
            variable = interpolator.scope.variables.get(name)
            return Source(None, (name,)) if isinstance(variable, Variable) and variable.file else None
        case [Placeholder(kind="each", argument=argument)] if each and outer is not None:
            if source := source_of(file, outer):
                return Source(source.file, (*source.path, ItemKey(each.key), *argument.split(".")[1:]))
    return None


def _input(instance: UnfilledFile, name: str) -> Source | None:
    path = ("inputs", name)
    if (written := dig(instance.data, *path)) is None:  # it has its default
        return None
    document, source = instance.report.written_at(path)
    return _follow(instance, path, Source(document.file, source), written, instance.copy_around(()))


def item_key(item: Json) -> str:
    """Returns the key that an item of a list gives a `for_each`."""
    return normalize_accents(str(item.get("key") if isinstance(item, dict) else item))


def path_in(data: Json, path: JsonPath) -> JsonPath:
    """Replaces each `ItemKey` in a path with the item's position, or with its name as the table spells it."""
    steps: list[str | int] = []
    for step in path:
        if isinstance(step, ItemKey) and isinstance(data, list):
            step = next((index for index, item in enumerate(data) if item_key(item) == step), step)
        elif isinstance(step, ItemKey) and isinstance(data, dict):
            step = next((name for name in data if normalize_accents(name) == step), step)
        steps.append(step)
        data = dig(data, step)
    return tuple(steps)
