"""Decides where in a project's file the override of one copy or one module's resource goes."""

from itertools import takewhile
from typing import NamedTuple

from kbc_iac.compare.differences import differences
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content
from kbc_iac.model.json_values import JsonPath, dig


class OverridePlace(NamedTuple):
    directory: Directory
    owner: Address  # the file that makes the resource
    copy: JsonPath  # ("copies", "eu"), if that file has `for_each`
    resource: JsonPath  # ("resources", "config.db"), if it is an instance

    @classmethod
    def of(cls, directory: Directory, address: Address) -> "OverridePlace":
        owner = directory.file_of(address)
        copy: JsonPath = ()
        resource: JsonPath = ()
        made = address  # what the owner's file makes: the resource itself, or the instance that has it
        if instance := directory.report(address).instance:
            *_, outermost = instance.and_parents()
            made = outermost.address
            resource = ("resources", outermost.own_address(address))
        if "for_each" in directory.documents[owner].data:
            copy = ("copies", made.key.removeprefix(f"{owner.key}-"))
        return cls(directory, owner, copy, resource)

    def path(self, *, is_only_here: bool) -> JsonPath:
        return self._in_file((*self.copy, *self.resource), is_only_here)

    def path_of_input(self, name: str, *, is_only_here: bool) -> JsonPath:
        path = (*self.copy, "inputs", name)
        return self._in_file(path, is_only_here or self._is_overridden(("inputs", name)))

    def _in_file(self, path: JsonPath, is_only_here: bool) -> JsonPath:
        # What this environment overrides already must change in its override, since that is merged last.
        if is_only_here or self._is_overridden(path):
            return ("overrides", self.directory.environment_name, *path)
        return path

    def _is_overridden(self, path: JsonPath) -> bool:
        overrides = self.directory.file_overrides(self.owner).values()
        return any(dig(override, *path) is not None for override in overrides)


def differs_elsewhere(directory: Directory, address: Address, before: Content, after: Content) -> bool:
    """Whether another environment has a value of its own for what has changed, which a shared override would undo."""
    changed = _differing_fields(before, after)
    for there in directory.in_other_environments:
        if there.errors:  # as when a variable is supplied only in CI, so nothing is known
            return True
        others = [item.content for item in there.desired.resources.values() if item.address == address]
        # It may use another version of the module.
        if not (others or there.address_book.is_explained(address)):
            return True
        own = (path for other in others for path in _differing_fields(before, other))
        if any(first[: len(second)] == second[: len(first)] for first in own for second in changed):
            return True
    return False


def _differing_fields(first: Content, second: Content) -> list[JsonPath]:
    """Returns the paths that differ, each cut off at a list without ids, whose positions cannot be compared."""
    paths = (found.path for found in differences(first.document(), second.document()))
    return [tuple(takewhile(lambda step: isinstance(step, str), path)) for path in paths]
