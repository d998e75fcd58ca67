"""What the planner asks a kind. The defaults suit a resource with no versions, no trash and no links."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic

from kbc_iac.compare.equality import canonical
from kbc_iac.compare.ignored_paths import keeping_ignored, without_ignored
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.keep_or_rotate_secrets import WithCiphers, with_ciphers
from kbc_iac.model.content import Content, ResourceKey, SameContent
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import JsonObject, Pointer, digest
from kbc_iac.model.last_applied_record import Record
from kbc_iac.model.links import Link
from kbc_iac.model.live import Live, LiveResource
from kbc_iac.model.plan import PlanOptions
from kbc_iac.model.refusal import Refusal

Refusals = Iterable[tuple[ResourceKey, Refusal]]


class Rules(Generic[SameContent]):
    """One kind's rules for one plan. Like the planner, they only compute."""

    part_name = "part"  # what messages call one of `Content.part_ids`

    def __init__(
        self,
        desired: Desired[Resource[SameContent]],
        live: Live[LiveResource[SameContent]],
        options: PlanOptions,
    ) -> None:
        self.desired = desired  # only this kind's resources
        self.live = live
        self.options = options
        self.overwrites_drift = options.overwrite_drift or desired.overwrite_drift
        self.waiting: list[Diagnostic] = []  # those of `warnings` about what `to_apply` leaves for later
        self.has_unread_parts = False  # whether something that is managed could not be read

    # Comparing

    def to_apply(self, resource: Resource[SameContent]) -> SameContent:
        """Returns the resource's content, without any part that cannot be applied here and now."""
        return resource.content

    def ignored_paths(self, key: ResourceKey) -> tuple[Pointer, ...]:
        """Returns the paths that are neither compared nor overwritten."""
        if resource := self.desired.resources.get(key):
            return resource.ignore
        record = self.live.resources[key].record
        return record.ignore if record else ()

    def with_live_values(
        self, wanted: SameContent, existing: LiveResource, applied: Content | None, ignore: Sequence[Pointer]
    ) -> WithCiphers[SameContent]:
        """Copies into `wanted` what only Keboola knows, so that it shows as no change: ignored values and ciphers."""
        wanted = keeping_ignored(wanted, existing.content, ignore)
        return with_ciphers(wanted, existing, applied, self.desired, self.options.rotate_secrets)

    def comparable(self, content: SameContent, ignore: Sequence[Pointer] = ()) -> JsonObject:
        """Returns the normal form of either side: contents that mean the same give equal documents."""
        return without_ignored(content.document(), ignore)

    def last_applied(self, existing: LiveResource[SameContent]) -> SameContent | None:
        return existing.base

    def matches_record(self, content: SameContent, record: Record) -> bool:
        """Whether the record describes `content`. Asked only when `last_applied` returns None."""
        return False

    def is_record_current(self, record: Record, decision: Decision[Any]) -> bool:
        """For a resource that equals its file: whether its record can stay as it is."""
        intent = decision.intent
        is_as_recorded = bool(intent.existing.baseline and intent.existing.baseline.matches_record)
        settings = (decision.address, intent.protect, intent.ignore)
        return is_as_recorded and (record.address, record.protect, record.ignore) == settings

    def adjust(self, decision: Decision) -> Decision:
        """Has the last word on a decision, such as restoring from the trash in place of creating."""
        return decision

    # Ordering and guarding

    def links(self, content: SameContent, contents: Mapping[ResourceKey, Any]) -> Iterable[Link]:
        """Yields each id of another resource in `content`. `contents` is the project around it."""
        return ()

    def producers(self, content: SameContent) -> Iterable[ResourceKey]:
        """Yields the resources whose output `content` reads. Unlike links, these may form a loop."""
        return ()

    def rank(self, key: ResourceKey) -> int:
        """A lower rank comes earlier in the plan, unless a link says otherwise."""
        return 0

    def refusals(
        self, changes: Sequence[Decision[Any]], unselected: Sequence[Decision[Any]], deletions: int
    ) -> Refusals:
        """Yields this kind's own reasons to block changes. `unselected` is what `--only` has left out."""
        return ()

    # Describing

    def digest(self, decision: Decision[Any]) -> str:
        """Returns a digest of both sides, so that a reviewed change is never applied to something else.

        Saved plans and pull request comments keep it, so it must not change between releases.
        """
        intent = decision.intent
        contents = (intent.before, intent.wanted)
        sides = [side and self.comparable(side.without_plaintext(), intent.ignore) for side in contents]
        secrets = sorted((use.name, use.version) for use in intent.secrets)
        return digest(canonical([decision.action, decision.key, sides, secrets, intent.lifts_protect]))

    def affected(
        self, decision: Decision[Any], after: Mapping[ResourceKey, Content]
    ) -> Iterable[ResourceKey]:
        """Yields the other resources that will behave differently, though they are not written."""
        return ()

    def warnings(self, decisions: Sequence[Decision[Any]]) -> Iterable[Diagnostic]:
        return ()

    def can_be_managed(self, key: ResourceKey) -> bool:
        """Whether `drift --unmanaged` should list this live resource if no file defines it."""
        return True
