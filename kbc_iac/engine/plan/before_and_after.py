"""The whole project, as it is now and as it would be after the plan."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

from kbc_iac.engine.kind import Kinds
from kbc_iac.engine.plan.kind_rules import Rules
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.links import Link
from kbc_iac.model.live import LiveResource

Contents = Mapping[ResourceKey, Content]


@dataclass(frozen=True)
class BeforeAndAfter:
    kinds: Kinds
    desired: Desired
    rules: Mapping[str, Rules[Any]]  # by kind
    addresses: Mapping[ResourceKey, Address]  # of everything that is in the files or is managed
    live: Mapping[ResourceKey, LiveResource]
    replaced: Set[ResourceKey]  # what a migration takes the place of, which gets no change of its own
    before: Contents
    after: Contents

    def links(self, content: Content, contents: Contents) -> Iterable[Link]:
        return self.kinds[content.key.kind].links(content, contents, to_kinds=self.rules)

    def producers(self, content: Content) -> set[ResourceKey]:
        return {key for rules in self.rules.values() for key in rules.producers(content)}
