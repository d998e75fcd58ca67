"""The planner's rules for tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.kind_rules import Refusals
from kbc_iac.kinds.storage.content import COLUMNS, SettingPath, Settings
from kbc_iac.kinds.storage.rules import HOW_TO_DROP_UNMANAGED, NEEDS_NEW_TABLE, StorageRules
from kbc_iac.kinds.table.column_types import of_basetype, text_to_compare
from kbc_iac.kinds.table.content import ALIAS, PRIMARY_KEY, TableContent, TableResource, dropped_columns
from kbc_iac.kinds.table.guards import find_refusals
from kbc_iac.kinds.table.impossible_changes import impossible_changes
from kbc_iac.model.check_findings import Findings, note_at, warning_at
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import Json, dig
from kbc_iac.model.plan import DataLoss
from kbc_iac.model.refusal import Refusal

_NEW_TABLE_STEPS = (
    "make the file say what Keboola has",
    "declare a new table under another name, copy the data with a transformation, "
    "point the readers at it, and then drop this one",
)


class TableRules(StorageRules[TableContent]):
    desired: Desired[TableResource]
    part_name = "column"

    # Comparing

    def normalized(self, content: TableContent) -> TableContent:
        backend = self.live.listing.backend_of(content.bucket_id)
        existing = self.live.resources.get(content.key)
        settings: dict[SettingPath, Json] = {}
        for path, value in content.settings.items():
            if path[2:] in (("type",), ("basetype",)):
                written = of_basetype(backend, value) if path[2] == "basetype" else value
                live_type = existing.actual.column(path[1], "type") if existing else None
                settings[COLUMNS, path[1], "type"] = text_to_compare(backend, written, live_type)
            else:
                settings[path] = value
        return content.with_settings(settings)

    def also_compared(
        self, wanted: TableContent, applied: Settings, actual: TableContent
    ) -> Iterator[SettingPath]:
        yield ALIAS
        yield from (path for path in applied if self._is_cleared(path, applied[path], wanted, actual))
        # A column that has no type in the file must have none in Keboola.
        to_drop = (name for name in actual.part_ids if self.is_dropped(wanted.key, (COLUMNS, name)))
        yield from ((COLUMNS, name, "type") for name in (*wanted.part_ids, *to_drop))

    def _is_cleared(
        self, path: SettingPath, applied: Json, wanted: TableContent, actual: TableContent
    ) -> bool:
        """Whether apply clears a setting once it leaves the file. A column and the primary key stay."""
        if path[0] != COLUMNS:
            return path != PRIMARY_KEY
        if path[1] not in wanted.part_ids:
            return self.is_dropped(wanted.key, path)
        if path[2:] == ("nullable",):
            is_key = path[1] in wanted.settings.get(PRIMARY_KEY, actual.primary_key)
            return applied is False and actual.settings.get(path) is False and not is_key
        return True

    def is_dropped(self, key: ResourceKey, path: SettingPath) -> bool:
        resource, existing = self.desired.resources.get(key), self.live.resources[key]
        if resource is None or path[0] != COLUMNS or path[1] not in resource.dropped:
            return False
        is_managed = existing.applied is not None and path[1] in existing.applied.part_ids
        return is_managed and not self._may_be_added_again(key, path[1])

    def _may_be_added_again(self, key: ResourceKey, name: str) -> bool:
        """Whether an apply set out to drop this column and stopped, and a job has loaded the table since."""
        last_load = self.live.listing.tables[key.id].last_load
        return any(
            entry.snapshot and entry.last_load != last_load and name in entry.dropped_columns
            for entry in self.live.unrecorded(key, self.live.resources[key].record)
        )

    def is_addition(self, path: SettingPath, actual: TableContent) -> bool:
        if path[0] == COLUMNS and path[1] not in actual.part_ids:
            return True
        return (path[0] == "metadata" or path[-1] == "description") and path not in actual.settings

    def is_halfway(self, key: ResourceKey, path: SettingPath, value: Json, wanted: Json) -> bool:
        if path == ALIAS:  # its columns and its filter change one by one
            return bool(dig(value, "source") == dig(wanted, "source"))
        if path[2:] == ("nullable",):  # how Keboola shows it once `nullable: false` is cleared
            return wanted is None and value is True
        return path == PRIMARY_KEY and value == []

    # Deciding

    def adjust(self, decision: Decision[Any]) -> Decision[Any]:
        resource = self.desired.resources.get(decision.key)
        is_restore = decision.action == "create" and resource and resource.snapshot
        return super().adjust(replace(decision, action="restore") if is_restore else decision)

    def why_impossible(self, decision: Decision[Any]) -> Refusal | None:
        actual = self.live.resources[decision.key].actual
        backend = self.live.listing.backend_of(actual.bucket_id)
        has_rows = bool(self.live.listing.tables[actual.key.id].rows_count)
        impossible = impossible_changes(actual, decision.intent.wanted, backend, has_rows=has_rows)
        reason = " ".join(change.reason for change in impossible)
        return Refusal(NEEDS_NEW_TABLE, reason, _NEW_TABLE_STEPS) if reason else None

    def data_loss(self, decision: Decision[Any]) -> DataLoss | None:
        table_id = decision.key.id
        rows = self.live.listing.tables[table_id].rows_count
        if decision.action == "delete":
            return DataLoss(f"the table {table_id}", rows) if decision.intent.before.holds_data else None
        names = dropped_columns(decision.intent.before, decision.intent.wanted)
        what = f"the column{'s' * (len(names) > 1)} {', '.join(names)} of {table_id}"
        return DataLoss(what, rows) if names else None

    def refusals(
        self, changes: Sequence[Decision[Any]], unselected: Sequence[Decision[Any]], deletions: int
    ) -> Refusals:
        return find_refusals(changes, self.live) if changes else ()

    def rank(self, key: ResourceKey) -> int:
        return -1  # before configurations

    # Describing

    def findings(self, decision: Decision[Any]) -> Findings:
        yield from super().findings(decision)
        resource, existing = self.desired.resources[decision.key], self.live.resources.get(decision.key)
        if resource.drop or existing is None:
            return
        actual, applied = existing.actual, existing.applied
        for name in resource.dropped:
            if name in actual.part_ids and not self.is_dropped(decision.key, (COLUMNS, name)):
                message = f"`drop` is ignored: the column {name} is not managed, so a job may have added it"
                hint = f"remove the line; {HOW_TO_DROP_UNMANAGED}"
                yield warning_at("drop-ignored", message, hint, (COLUMNS, name))
        if applied:
            yield from _what_stays(resource, applied, actual)
        had_descriptions = applied and applied.has_descriptions
        if decision.action and resource.content.has_descriptions and not had_descriptions:
            message = f"after this apply, jobs no longer overwrite any description of {actual.key.id}"
            hint = "to leave them to jobs, remove every `description`"
            yield note_at("descriptions-locked", message, hint, ())


def _what_stays(resource: TableResource, applied: TableContent, actual: TableContent) -> Findings:
    wanted, table_id = resource.content, actual.key.id
    for name in applied.part_ids:
        if name in actual.part_ids and name not in wanted.part_ids and name not in resource.dropped:
            message = f"the column {name} is no longer in the file; it stays in {table_id}, with its values"
            hint = f"to destroy it, write {{name: {name}, drop: true}} before you apply"
            yield note_at("data-stays", message, hint, (COLUMNS,))
    if applied.primary_key and actual.primary_key and PRIMARY_KEY not in wanted.settings:
        message = f"`primary_key` is no longer in the file; {table_id} keeps its key"
        yield note_at("data-stays", message, "to remove the key, write `primary_key: []`", ())
