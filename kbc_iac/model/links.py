"""Links between resources."""

from collections.abc import Mapping
from typing import NamedTuple

from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.json_values import JsonPath


class Link(NamedTuple):
    """A reference by id from one resource to another, such as from a flow's task to the configuration that it runs."""

    purpose: str  # such as "task" or "variables"
    target: ResourceKey
    part: str | None  # the id of a row, if it names one
    path: JsonPath  # where the id is written, in the document of the resource that has the link

    def resolves_in(self, contents: Mapping[ResourceKey, Content]) -> bool:
        target = contents.get(self.target)
        return target is not None and (self.part is None or self.part in target.part_ids)
