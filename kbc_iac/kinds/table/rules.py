"""The planner's rules for tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.engine.plan.kind_rules import Refusals
from kbc_iac.kinds.storage.content import COLUMNS, Path, Settings, is_same
from kbc_iac.kinds.storage.rules import (
    HOW_TO_DROP_UNMANAGED,
    NEEDS_NEW_TABLE,
    StorageRules,
    still_linked,
)
from kbc_iac.kinds.table.column_types import ColumnType, normal_text, of_basetype
from kbc_iac.kinds.table.content import ALIAS, PRIMARY_KEY, TableContent, TableResource
from kbc_iac.kinds.table.impossible_changes import impossible_changes
from kbc_iac.model.check_findings import Findings, note_at, warning_at
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import Json, dig
from kbc_iac.model.plan import DataLoss
from kbc_iac.model.refusal import Refusal

_NEW_TABLE_STEPS = (
    "undo that change",
    "declare a new table under another name, copy the data with a transformation, "
    "point the readers at it, and then give this one `drop: true`",
)


class TableRules(StorageRules[TableContent]):
    desired: Desired[TableResource]
    noun = "table"
    part_name = "column"

    # Comparing

    def normalized(self, content: TableContent) -> TableContent:
        backend, existing = (
            self.live.listing.backend_of(content.bucket_id),
            self.live.resources.get(content.key),
        )
        settings: dict[Path, Json] = {}
        for path, value in content.settings.items():
            if path[0] == COLUMNS and path[2:] in (("type",), ("basetype",)):
                written = of_basetype(backend, value) if path[2] == "basetype" else value
                live_type = existing.actual.column(path[1], "type") if existing else None
                settings[COLUMNS, path[1], "type"] = normal_text(
                    backend, _with_time_zone_of(live_type, written)
                )
            else:
                settings[path] = value
        return content.with_settings(settings)

    def also_compared(self, wanted: TableContent, applied: Settings, actual: TableContent) -> Iterator[Path]:
        yield ALIAS
        yield from ((COLUMNS, name, "type") for name in wanted.part_ids)  # untyped must be untyped there too
        for path in applied:
            if path[0] != COLUMNS:
                is_cleared = path != PRIMARY_KEY
            elif path[1] not in wanted.part_ids:
                is_cleared = self.is_dropped(wanted.key, path)
            elif path[2:] == ("nullable",):
                key = wanted.settings.get(PRIMARY_KEY, actual.primary_key)
                is_cleared = not (applied[path] or actual.settings.get(path) or path[1] in key)
            else:
                is_cleared = True
            if is_cleared:
                yield path

    def is_dropped(self, key: ResourceKey, path: Path) -> bool:
        resource = self.desired.resources.get(key)
        return resource is not None and path[0] == COLUMNS and path[1] in resource.dropped

    def is_addition(self, path: Path, actual: TableContent) -> bool:
        if path[0] == COLUMNS and path[1] not in actual.part_ids:
            return True
        return (path[0] == "metadata" or path[-1] == "description") and path not in actual.settings

    def is_halfway(self, key: ResourceKey, path: Path, value: Json, wanted: Json) -> bool:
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
        wanted, listing = decision.intent.wanted, self.live.listing
        actual, has_rows = (
            self.live.resources[decision.key].actual,
            bool(listing.tables[decision.key.id].rows_count),
        )
        impossible = impossible_changes(
            actual, wanted, listing.backend_of(wanted.bucket_id), has_rows=has_rows
        )
        reason = " ".join(change.reason for change in impossible)
        return (
            Refusal(NEEDS_NEW_TABLE, reason, _NEW_TABLE_STEPS)
            if reason and not decision.intent.leaves_drift
            else None
        )

    def data_loss(self, decision: Decision[Any]) -> DataLoss | None:
        table_id, rows = decision.key.id, self.live.listing.tables[decision.key.id].rows_count
        if decision.action == "delete":
            return DataLoss(f"the table {table_id}", rows) if decision.intent.before.holds_data else None
        names = dropped_columns(decision.intent.before, decision.intent.wanted)
        what = f"the column{'s' * (len(names) > 1)} {', '.join(names)} of {table_id}"
        return DataLoss(what, rows) if names else None

    def refusals(
        self, changes: Sequence[Decision[Any]], unselected: Sequence[Decision[Any]], deletions: int
    ) -> Refusals:
        after = {key: existing.actual for key, existing in self.live.resources.items()}
        after |= {decision.key: decision.intent.wanted for decision in changes}
        aliases: dict[str, list[TableContent]] = {}
        for table in filter(None, after.values()):
            aliases.setdefault(table.alias.get("source", ""), []).append(table)
        for decision in changes:
            if decision.intent.before:
                for refusal in self._refusals_for(decision, aliases.get(decision.key.id, [])):
                    yield decision.key, refusal

    def _refusals_for(self, decision: Decision[Any], aliases: Sequence[TableContent]) -> Iterator[Refusal]:
        """Yields what Keboola would refuse halfway. The planner itself finds the uses of a table or a named column."""
        actual, wanted = self.live.resources[decision.key].actual, decision.intent.wanted
        dropped = dropped_columns(decision.intent.before, wanted) if wanted else []
        if (dropped or not wanted) and (projects := self.live.listing.projects_that_link(actual.bucket_id)):
            is_shown = "columns" not in actual.alias  # an alias with its own columns is not shared
            yield from [still_linked("Its bucket", projects)] if is_shown else []
        if not wanted:
            return
        key = wanted.settings.get(PRIMARY_KEY, actual.primary_key)
        for name in set(dropped).intersection(key):
            yield _keep_column(
                f"Its column {name} is in the primary key.", "write a `primary_key` without it"
            )
        if dropped and not {*actual.part_ids, *wanted.part_ids}.difference(dropped):
            yield _keep_column("A table cannot lose its last column.", "drop the whole table")
        for alias in aliases:
            if not is_same(actual.alias, wanted.alias):
                reason = f"An alias cannot change while it has an alias of its own, here {alias.key.id}."
                yield Refusal(
                    "still-used", reason, ("point that one at the source table first", "undo the change")
                )
            if dropped and "columns" not in alias.alias:
                yield _keep_column(
                    f"The alias {alias.key.id} shows all its columns.", "give the alias `columns`"
                )
            if (
                set(key) != set(actual.primary_key)
                and dig(alias.alias, "filter", "column") in actual.primary_key
            ):
                reason = (
                    f"Its primary key cannot change while the alias {alias.key.id} filters on a column of it."
                )
                yield Refusal("still-used", reason, ("remove that filter first", "keep the key"))

    def rank(self, key: ResourceKey) -> int:
        return -1  # before configurations

    # Describing

    def findings(self, decision: Decision[Any]) -> Findings:
        yield from super().findings(decision)
        resource, existing = self.desired.resources[decision.key], self.live.resources.get(decision.key)
        if resource.drop or existing is None:
            return
        wanted, actual, applied = resource.content, existing.actual, existing.applied
        recorded = applied.part_ids if applied else []
        for name in resource.dropped:
            if name in actual.part_ids and name not in recorded:
                message = f"`drop` is ignored: the column {name} is not managed, so a job may have added it"
                yield warning_at(
                    "drop-ignored", message, f"remove the line; {HOW_TO_DROP_UNMANAGED}", (COLUMNS, name)
                )
        for name in recorded:
            if name in actual.part_ids and name not in (*wanted.part_ids, *resource.dropped):
                message = f"the column {name} is no longer in the file; it stays in {actual.key.id}, with its values"
                hint = f"to destroy it, write {{name: {name}, drop: true}} before you apply"
                yield note_at("data-stays", message, hint, (COLUMNS,))
        if applied and applied.primary_key and actual.primary_key and PRIMARY_KEY not in wanted.settings:
            message = f"`primary_key` is no longer in the file; {actual.key.id} keeps its key"
            yield note_at("data-stays", message, "to remove the key, write `primary_key: []`", ())
        if decision.action and wanted.has_descriptions and not (applied and applied.has_descriptions):
            message = f"after this apply, jobs no longer overwrite any description of {actual.key.id}"
            yield note_at(
                "descriptions-locked", message, "to leave them to jobs, remove every `description`", ()
            )


def dropped_columns(before: TableContent, wanted: TableContent) -> list[str]:
    return [name for name in before.part_ids if name not in wanted.part_ids]


def _with_time_zone_of(live_type: str | None, written: str) -> str:
    """Lets a plain TIMESTAMP match TIMESTAMP_LTZ or _TZ, since a setting of the Snowflake account picks one."""
    wanted, live = ColumnType.parse(written), ColumnType.parse(live_type or "")
    is_any = wanted.name == "TIMESTAMP" and live.name.startswith("TIMESTAMP_")
    return str(wanted._replace(name=live.name)) if is_any else written


def _keep_column(reason: str, way_out: str) -> Refusal:
    return Refusal("still-used", reason, (way_out, "remove `drop: true`"))
