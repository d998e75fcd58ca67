"""Describes which lists in a kind of file take `for_each`, `environments` and overrides. By default, none do."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kbc_iac.model.json_values import JsonObject, JsonPath, leaves, objects_in


def _never(path: JsonPath) -> bool:
    return False


def _no_files(data: JsonObject) -> Iterable[str]:
    return ()


def code_files_in_overrides(data: JsonObject) -> Iterable[str]:
    """Yields each `file` that is written under `overrides`, `copies` or an instance's `resources`."""
    overrides = [data.get(name) for name in ("overrides", "copies", "resources")]
    overrides += (row.get("copies") for _, row in objects_in(data.get("rows")))
    for path, value in leaves(overrides):
        if path[-1] == "file" and {"configuration", "inputs"}.isdisjoint(path[2:]) and isinstance(value, str):
            yield value


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    # The lists whose items take `environments`, by the list that they are in. "" is the top of the file.
    part_lists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    keyed_lists: Collection[str] = ()  # the part lists whose items have a `key`, and so take `for_each` too
    # Lists in Keboola's own JSON whose items take `for_each` and `environments`, by the part list that they are in.
    raw_lists: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    referenced_lists: Collection[str] = ()  # a typo in a reference to an item of these lists gets a hint
    # The field by which an override finds an item that has no `key`, such as {"columns": "name"}.
    merge_by: Mapping[str, str] = field(default_factory=dict)
    bare_names: Collection[str] = ()  # those of these lists in which that field alone can stand for an item
    id_parents: frozenset[str] = frozenset()  # the fields inside which a `key` or an `id` names a part
    address_fields: Collection[str] = ()  # fields that hold an address with no `${ref…}` around it
    user_named: Collection[str] = ()  # mappings whose keys the user chooses, such as `metadata`
    third_party: Collection[str] = ()  # fields whose content others define, so it may have its own `for_each`
    # Top-level fields in which ${secret.NAME} needs no `#` key. The compiled document must still give it one.
    secret_fields: Collection[str] = ()
    # No lambdas here: a plan holds its files' layouts, and users can pickle a plan.
    is_expression: Callable[[JsonPath], bool] = _never  # if so, inserted values are quoted
    code_files: Callable[[JsonObject], Iterable[str]] = _no_files  # lists the paths that a file names
