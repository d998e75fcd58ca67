"""The interface that the planner uses for each kind. The defaults suit a resource with no versions, trash or links."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic

from kbc_iac.compare.equality import canonical
from kbc_iac.compare.ignored_paths import keeping_ignored, without_ignored
from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.keep_or_rotate_secrets import WithCiphers, secret_entries, with_ciphers
from kbc_iac.model.content import Content, ResourceKey, SameContent
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import JsonObject, Pointer, digest
from kbc_iac.model.last_applied_record import RECORD_FORMAT, Record
from kbc_iac.model.live import Live, LiveResource
from kbc_iac.model.plan import Intent, PlanOptions
from kbc_iac.model.refusal import Refusal

Refusals = Iterable[tuple[ResourceKey, Refusal]]


class Rules(Generic[SameContent]):
    """Tells the planner how to compare, order and guard the resources of one kind. Makes no requests."""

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
        # For each resource that is migrated, the live one whose place it takes. That one gets no change of its own.
        self.replaces: Mapping[ResourceKey, ResourceKey] = {}
        self.waiting: list[Diagnostic] = []  # the warnings about parts that cannot be applied yet
        self.has_unread_parts = False  # whether something that is managed could not be read

    # Comparing

    def to_apply(self, resource: Resource[SameContent]) -> SameContent:
        """Returns the resource's content, without any part that cannot be applied here and now."""
        return resource.content

    def ignored_paths(self, key: ResourceKey) -> tuple[Pointer, ...]:
        """Returns the paths that are neither compared nor overwritten."""
        if resource := self.desired.resources.get(key):
            return resource.ignore
        existing = self.live.resources.get(key)
        return existing.record.ignore if existing and existing.record else ()

    def with_live_values(
        self, wanted: SameContent, existing: LiveResource, applied: Content | None, ignore: Sequence[Pointer]
    ) -> WithCiphers[SameContent]:
        """Copies ignored values and encrypted secrets from Keboola into the desired content, so they show no diff."""
        wanted = keeping_ignored(wanted, existing.content, ignore)
        return with_ciphers(wanted, existing, applied, self.desired, self.options.rotate_secrets)

    def comparable(self, content: SameContent, ignore: Sequence[Pointer] = ()) -> JsonObject:
        """Normalizes content for comparing, so that two contents that mean the same give equal JSON."""
        return without_ignored(content.document(), ignore)

    def overwrites_drift(self, key: ResourceKey) -> bool:
        return self.options.overwrite_drift or self.desired.overwrite_drift

    def last_applied(self, existing: LiveResource[SameContent]) -> SameContent | None:
        return existing.base

    def matches_record(self, content: SameContent, record: Record) -> bool:
        """Whether this content is what was last applied, judging by the record alone. Used if the history is gone."""
        return False

    def is_record_current(self, record: Record, decision: Decision[Any]) -> bool:
        """Whether the last-applied record needs no update. Called only when Keboola already matches the file."""
        existing = self.live.resources[decision.key]
        branch = self.live.target.branch_id
        fields = record_fields(decision.address, decision.intent, existing.content, branch)
        is_unchanged = bool(existing.baseline and existing.baseline.matches_record)
        return is_unchanged and record.has(fields)

    def deleted_outside(self, key: ResourceKey) -> LiveResource[SameContent] | None:
        """Returns the last known state of a resource that is not live, if someone else deleted it."""
        gone = self.live.gone.get(key)
        return None if gone is None or self.live.unrecorded(key, gone.record) else gone

    def holds_data(self, content: SameContent) -> bool:
        """Whether deleting this resource would destroy data. If so, only `drop: true` deletes it."""
        return False

    def adjust(self, decision: Decision) -> Decision:
        """Lets a kind change the planner's decision, for example to restore from the trash instead of creating."""
        return decision

    # Ordering and guarding

    def producers(self, content: Content) -> Iterable[ResourceKey]:
        """Yields the resources of this kind whose data `content` reads. Unlike links, these may form a loop."""
        return ()

    def is_retired(self, key: ResourceKey) -> bool:
        """Whether a live resource is only what a migration has left behind, so that its links hold nothing back."""
        return False

    def rank(self, key: ResourceKey) -> int:
        """Returns a number for sorting changes. A lower number comes first, unless a link needs another order."""
        return 0

    def refusals(
        self, changes: Sequence[Decision[Any]], unselected: Sequence[Decision[Any]], deletions: int
    ) -> Refusals:
        """Yields the changes that this kind blocks, each with the reason. `unselected` were left out by `--only`."""
        return ()

    # Describing

    def command(self, name: str, *arguments: str) -> str:
        """Writes out a command for a hint, such as `kbc-iac pull --env prod`."""
        return hinted_command(self.desired.environment, self.live.target, name, *arguments)

    def digest(self, decision: Decision[Any]) -> str:
        """Returns a hash of a change's before and after, so that apply can confirm it is the change that was reviewed.

        Saved plans and pull request comments keep the hash, so it must not change between releases.
        """
        intent = decision.intent
        contents = (intent.before, intent.wanted)
        sides = [side and self.comparable(side.without_plaintext(), intent.ignore) for side in contents]
        secrets = sorted((use.name, use.version) for use in intent.secrets)
        return digest(canonical([decision.action, decision.key, sides, secrets, intent.lifts_protect]))

    def sides_to_show(self, decision: Decision[Any]) -> tuple[SameContent | None, SameContent | None]:
        """Returns the before and after of a change's diff."""
        return decision.intent.before, decision.intent.wanted

    def affected(
        self, decision: Decision[Any], after: Mapping[ResourceKey, Content]
    ) -> Iterable[ResourceKey]:
        """Yields the other resources that will behave differently after a change, though apply does not write them."""
        return ()

    def warnings(self, decisions: Sequence[Decision[Any]]) -> Iterable[Diagnostic]:
        return ()

    def can_be_managed(self, key: ResourceKey) -> bool:
        """Whether `drift --unmanaged` should list this live resource if no file defines it."""
        return True


def record_fields(address: str, intent: Intent, written: Content, branch: str) -> JsonObject:
    """Returns the fields that every kind's last-applied record has, except the fingerprint."""
    return {
        "format": RECORD_FORMAT,
        "address": address,
        "id": written.key.id,
        "branch": branch,
        "protect": intent.protect,
        "ignore": intent.ignore,
        "secrets": secret_entries(intent.secrets, written),
    }
