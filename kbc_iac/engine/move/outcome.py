"""The result of a rename, the check that it changes nothing in Keboola, and the errors of any rename."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.model.address import Address
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, fatal
from kbc_iac.model.json_values import JsonPath, dig, leaves
from kbc_iac.syntax.printable_text import short_list


@dataclass(frozen=True)
class Moved:
    address: str
    texts: Mapping[str, str | None]  # by file; None removes the file
    pinned: str | None  # the id that had to be written
    moved_from: Mapping[str, str] = field(default_factory=dict)  # a file's new path -> its old path
    folder_left: str | None = None  # the folder of its code files, if that could not move too
    others: Sequence[tuple[str, str]] = ()  # the old and new address of all else that has the same key
    has_overrides: bool = False  # whether overrides were written to keep what came from the old key


def check_unchanged(before: list[Directory], after: list[Directory], hint: str) -> None:
    for old, new in zip(before, after, strict=True):
        for resource in old.changed_in(new):
            place = resource.place(_first_change(resource, new.desired.resources.get(resource.content.key)))
            message = f"the rename would change {resource.address} in {old.environment_name}"
            raise fatal("cannot-move", message, hint, place)


def _first_change(old: Resource, new: Resource | None) -> JsonPath:
    if new is None:
        return ()
    now = new.content.document()
    changed = (path for path, value in leaves(old.content.document()) if dig(now, *path) != value)
    # An id only follows from another value.
    return min(changed, key=lambda path: path[-1] == "id", default=())


def already_exists(new: Address) -> KbcIacError:
    return fatal("duplicate-address", f"{new} exists already", "choose another key")


def unknown_address(
    old: Address, new: Address, known: Iterable[str], keys: Sequence[str] = ()
) -> KbcIacError:
    """The hint is the closest of the known addresses, or else the keys that the list has."""
    otherwise = "give the address that it has now, or had before you renamed it"
    hint = did_you_mean(old, known, f"the keys there are {short_list(keys)}" if keys else otherwise)
    return fatal("unknown-address", f"no file defines {old} or {new}", hint)


def nothing_to_move(old: Address, new: Address) -> KbcIacError:
    message = f"there is no {old}, and {new} has its `id` written and nothing left to rewrite"
    return fatal("nothing-to-move", message, "if its id has changed, put the old one back")
