"""Decides where in a project's file the override of one copy or one module's resource goes."""

from itertools import takewhile
from typing import NamedTuple

from kbc_iac.compare.differences import differences
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content
from kbc_iac.model.json_values import JsonPath


class OverridePlace(NamedTuple):
    directory: Directory
    owner: Address  # the file that makes the resource
    copy: JsonPath  # ("copies", "eu"), if that file has `for_each`
    resource: JsonPath  # ("resources", "config.db"), if it is an instance

    @classmethod
    def of(cls, directory: Directory, address: Address) -> "OverridePlace":
        owner, instance = directory.file_of(address), directory.report(address).instance
        made, resource = address, JsonPath()
        if instance:
            *_, outermost = instance.and_parents()
            made, resource = outermost.address, ("resources", outermost.own_address(address))
        is_copy = "for_each" in directory.documents[owner].data
        return cls(
            directory, owner, ("copies", made.key.removeprefix(f"{owner.key}-")) if is_copy else (), resource
        )

    def path(self, *, is_only_here: bool) -> JsonPath:
        """If this environment has an override of its own already, the change joins that, since it is merged last."""
        return self._start(is_only_here, (*self.copy, *self.resource))

    def path_of_input(self, name: str, *, is_only_here: bool) -> JsonPath:
        is_only_here |= self.directory.is_overridden(self.owner, ("inputs", name))
        return self._start(is_only_here, (*self.copy, "inputs", name))

    def _start(self, is_only_here: bool, path: JsonPath) -> JsonPath:
        is_only_here |= self.directory.is_overridden(self.owner, path)
        return ("overrides", self.directory.environment_name, *path) if is_only_here else path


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
    """A path ends at a list whose items have no ids, since their positions cannot be compared."""
    paths = (found.path for found in differences(first.document(), second.document()))
    return [tuple(takewhile(lambda step: isinstance(step, str), path)) for path in paths]
