"""What the planner has decided about one resource, before it is ordered and masked."""

from dataclasses import dataclass
from typing import Generic, NamedTuple

from kbc_iac.model.address import Address
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.journal import Action
from kbc_iac.model.live import Version
from kbc_iac.model.plan import BOOKKEEPING, AnyIntent, DataLoss, Difference
from kbc_iac.model.refusal import Refusal


class OutsideChange(NamedTuple):
    """A change made in Keboola outside kbc-iac, with its secrets not masked yet."""

    before: Content
    after: Content | None  # None if it was deleted
    versions: tuple[Version, ...] = ()
    extra_diff: tuple[Difference, ...] = ()  # what changed that is not part of the content
    can_be_overwritten: bool = True


@dataclass(frozen=True)
class Decision(Generic[AnyIntent]):
    key: ResourceKey
    address: Address
    intent: AnyIntent
    action: Action | None = None  # None if there is nothing to do
    refusal: Refusal | None = None
    drift: OutsideChange | None = None
    extra_diff: tuple[Difference, ...] = ()  # what will change that is not part of the content
    data_loss: DataLoss | None = None

    @property
    def changes_resource(self) -> bool:
        """Whether apply would change the resource itself, and not just its last-applied record."""
        return self.action is not None and self.action not in BOOKKEEPING
