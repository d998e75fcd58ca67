"""The planner's rules for buckets."""

from collections.abc import Iterator, Sequence
from typing import Any

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.kind_rules import Refusals
from kbc_iac.kinds.bucket.content import LINK, NAME, SHARE, BucketContent, default_name, has_default_name
from kbc_iac.kinds.storage.content import SettingPath, Settings
from kbc_iac.kinds.storage.rules import NEEDS_NEW_TABLE, StorageRules, still_linked
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.json_values import Json
from kbc_iac.model.plan import DataLoss
from kbc_iac.model.refusal import Refusal
from kbc_iac.model.storage_ids import bucket_key

SPECIFIC_USERS = "specific-users"  # a way of sharing that files cannot declare


class BucketRules(StorageRules[BucketContent]):
    set_after_create = (SHARE,)

    def also_compared(
        self, wanted: BucketContent, applied: Settings, actual: BucketContent
    ) -> Iterator[SettingPath]:
        yield LINK
        left_alone = {NAME: has_default_name(actual), SHARE: actual.settings.get(SHARE) == SPECIFIC_USERS}
        yield from (path for path in applied if not left_alone.get(path))

    def is_addition(self, path: SettingPath, actual: BucketContent) -> bool:
        if path == NAME:
            return has_default_name(actual)
        return path not in (SHARE, LINK, *actual.settings)

    def is_halfway(self, key: ResourceKey, path: SettingPath, value: Json, wanted: Json) -> bool:
        return path == NAME and wanted is None and value == default_name(key.id)

    def why_impossible(self, decision: Decision[Any]) -> Refusal | None:
        was_real = decision.intent.before.holds_data
        if was_real == decision.intent.wanted.holds_data:
            return None
        what = "a bucket of this project" if was_real else "a link"
        ways_out = ("undo the change to `link`", "use a new file with another id")
        return Refusal(NEEDS_NEW_TABLE, f"It is {what}, and that cannot change in place.", ways_out)

    def data_loss(self, decision: Decision[Any]) -> DataLoss | None:
        if decision.action != "delete" or not decision.intent.before.holds_data:
            return None
        tables = self.live.listing.tables_by_bucket.get(decision.key.id, [])
        counts = [table.rows_count for table in tables if table.source_table is None]
        rows = None if None in counts else sum(filter(None, counts))
        return DataLoss(f"the bucket {decision.key.id}", rows)

    def refusals(
        self, changes: Sequence[Decision[Any]], unselected: Sequence[Decision[Any]], deletions: int
    ) -> Refusals:
        for decision in changes:
            before, wanted = decision.intent.before, decision.intent.wanted
            if before and (wanted is None or SHARE in before.settings):
                linking = self.live.listing.projects_that_link(decision.key.id)
                if cut_off := projects_cut_off(linking, wanted and wanted.settings.get(SHARE)):
                    yield decision.key, still_linked("It", cut_off)

    def producers(self, content: Content) -> Iterator[ResourceKey]:
        """A project may link a bucket of its own, which must then be shared first."""
        link = content.settings.get(LINK) if isinstance(content, BucketContent) else None
        if link and str(link["project"]) == self.live.target.project_id:
            yield bucket_key(link["bucket"])

    def rank(self, key: ResourceKey) -> int:
        return -2  # before tables, which come before configurations


def projects_cut_off(linking: Sequence[int], share: Json) -> list[int]:
    """Returns those of the projects with a link that would lose their right to it."""
    if isinstance(share, str):  # the whole organization
        return []
    return [project for project in linking if not share or project not in share["projects"]]
