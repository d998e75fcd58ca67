"""Undoes changes to tables. It never drops a table or a column, and says what it cannot bring back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbc_iac.engine.rollback import Undo, earlier_resource
from kbc_iac.kinds.storage.live import LiveStorage
from kbc_iac.kinds.storage.records import StorageEntry
from kbc_iac.kinds.storage.rollback import earlier_content, entries_since
from kbc_iac.kinds.table.content import TableContent, TableResource
from kbc_iac.kinds.table.impossible_changes import impossible_changes
from kbc_iac.model.diagnostics import Diagnostic, warning

_RESTORE_BY_HAND = "to get at that data, create a new table from the snapshot in Keboola"
_PULL_LATER = "after you revert the commit, pull from this environment to write what stays into the file"


def undo(live: LiveStorage[TableContent], first_entries: Sequence[StorageEntry]) -> Undo:
    resources = {}
    warnings: list[Diagnostic] = []
    for first in (entry for entry in first_entries if not entry.adds):
        entries = entries_since(first, live)
        earlier = earlier_content(entries, live, TableContent)
        drops = _drops(entries)
        existing = live.resources.get(first.key)
        now = existing.actual if existing else None
        snapshot = None
        if earlier and drops and existing is None:
            restored = drops.pop(0)  # a later one is of a table that took its place
            now = TableContent.from_document(first.key, restored.before or {})
            snapshot = restored.snapshot
        elif existing and any(entry.action == "restore" for entry in entries):
            drops = drops[1:]  # an earlier rollback has restored that one
        warnings += _lost_tables(drops, existing.created if existing else None)
        warnings += _lost_columns(entries, now, live)
        if earlier and now:
            earlier, reasons = _reversible(earlier, now, live)
            kept = (f"{first.address} keeps a change. {reason}" for reason in reasons)
            warnings += (warning("beyond-rollback", message, _PULL_LATER) for message in kept)
        if earlier and (now or not earlier.holds_data):
            resources[first.key] = replace(earlier_resource(first, earlier, TableResource), snapshot=snapshot)
    return Undo(resources, live, warnings)


def _drops(entries: Sequence[StorageEntry]) -> list[StorageEntry]:
    """Returns the last attempt to drop each table that has had this id, oldest table first."""
    drops = (entry for entry in entries if entry.action == "delete" and entry.snapshot)
    return list({entry.record and entry.record.created: entry for entry in drops}.values())


def _lost_tables(drops: Sequence[StorageEntry], created: str | None) -> Iterator[Diagnostic]:
    for drop in drops:
        if drop.record and drop.record.created != created:  # or else the drop failed
            yield _only_in_snapshot(f"the rows that {drop.address} had are not back", drop)


def _lost_columns(
    entries: Sequence[StorageEntry], now: TableContent | None, live: LiveStorage[TableContent]
) -> Iterator[Diagnostic]:
    for entry in (entry for entry in entries if entry.snapshot):
        for name in entry.dropped_columns:
            may_have_failed = now and name in now.part_ids and entry in live.unfinished(entry.key)
            what = "may be gone" if may_have_failed else "are not back"
            loss = f"the column {name} of {entry.address} was dropped: its values {what}"
            yield _only_in_snapshot(loss, entry)


def _only_in_snapshot(loss: str, entry: StorageEntry) -> Diagnostic:
    return warning("beyond-rollback", f"{loss}, and are in the snapshot {entry.snapshot}", _RESTORE_BY_HAND)


def _reversible(
    earlier: TableContent, now: TableContent, live: LiveStorage[TableContent]
) -> tuple[TableContent, list[str]]:
    """Returns the earlier table, but with the changes that Keboola cannot take back, and the reason for each."""
    backend = live.listing.backend_of(now.bucket_id)
    listed = live.listing.tables.get(now.key.id)
    has_rows = listed is None or listed.rows_count != 0
    impossible = list(impossible_changes(now, earlier, backend, has_rows=has_rows))
    kept = {change.path: now.settings.get(change.path) for change in impossible}
    return earlier.with_settings({**earlier.settings, **kept}), [change.reason for change in impossible]
