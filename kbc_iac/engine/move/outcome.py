"""What a rename comes to, and the check that it changes nothing in Keboola."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.model.address import Address
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import JsonPath, dig, leaves


@dataclass(frozen=True)
class Moved:
    address: str
    texts: Mapping[str, str | None]  # by file; None removes the file
    moved_from: Mapping[str, str]  # a file's new path -> its old path
    pinned: str | None  # the id that had to be written
    folder_left: str | None  # the folder of its code files, if that could not move too
    others: Sequence[tuple[str, str]] = ()  # the old and new address of all else that has the same key
    has_overrides: bool = False  # whether overrides were written to keep what came from the old key


def compile_everywhere(directory: Directory) -> list[Directory]:
    """Compiles the project for every environment, and returns the results. Raises if any of them has errors."""
    environments = [replace(directory, environment_name=name) for name in directory.settings.environments]
    return [there for there in environments if there.desired]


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


def nothing_to_move(old: Address, new: Address) -> KbcIacError:
    message = f"there is no {old}, and {new} has its `id` written and nothing left to rewrite"
    return fatal("nothing-to-move", message, "if its id has changed, put the old one back")
