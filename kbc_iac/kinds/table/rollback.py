"""Undoes changes to tables. It never drops a table or a column, and says what it cannot bring back."""

from collections.abc import Iterator, Sequence

from kbc_iac.engine.rollback import Undo, earlier_resource
from kbc_iac.kinds.storage.content import COLUMNS
from kbc_iac.kinds.storage.live import LiveStorage
from kbc_iac.kinds.storage.records import StorageEntry
from kbc_iac.kinds.storage.rollback import earlier_content, entries_since
from kbc_iac.kinds.table.content import TableContent, TableResource
from kbc_iac.kinds.table.impossible_changes import impossible_changes
from kbc_iac.model.diagnostics import Diagnostic, warning

_RESTORE_BY_HAND = "to get at that data, create a new table from the snapshot in Keboola"


def undo(live: LiveStorage[TableContent], first_entries: Sequence[StorageEntry]) -> Undo:
    resources, warnings = {}, list[Diagnostic]()
    for first in first_entries:
        entries, existing = entries_since(first, live), live.resources.get(first.key)
        earlier = earlier_content(entries, live, TableContent)
        drops = [entry for entry in entries if entry.action == "delete" and entry.snapshot]
        snapshot = drops[-1].snapshot if drops else None
        if earlier is None or (existing is None and earlier.holds_data and not snapshot):
            if snapshot and not first.adds:
                message = f"the data that {first.address} had is in the snapshot {snapshot}"
                warnings.append(warning("beyond-rollback", message, _RESTORE_BY_HAND))
            continue
        if existing or snapshot:
            now = (
                existing.actual if existing else TableContent.from_document(first.key, drops[-1].before or {})
            )
            warnings += _lost_values(entries, earlier, now)
            earlier, kept = _reversible(earlier, now, live)
            hint = "after you revert the commit, run `kbc-iac pull` to write what stays into the file"
            warnings += (
                warning("beyond-rollback", f"{first.address} keeps a change. {why}", hint) for why in kept
            )
        resources[first.key] = TableResource(**vars(earlier_resource(first, earlier)), snapshot=snapshot)
    return Undo(resources, live, warnings)


def _lost_values(
    entries: Sequence[StorageEntry], earlier: TableContent, now: TableContent
) -> Iterator[Diagnostic]:
    for name in (name for name in earlier.part_ids if name not in now.part_ids):
        drops = (
            entry for entry in entries if entry.snapshot and name in (entry.before or {}).get(COLUMNS, ())
        )
        for entry in list(drops)[-1:]:
            message = (
                f"the column {name} of {entry.address} comes back empty: "
                f"its values are not back, and are in the snapshot {entry.snapshot}"
            )
            yield warning("beyond-rollback", message, _RESTORE_BY_HAND)


def _reversible(
    earlier: TableContent, now: TableContent, live: LiveStorage[TableContent]
) -> tuple[TableContent, list[str]]:
    """Returns the earlier table, but with the changes that Keboola cannot take back, and the reason for each."""
    backend, listed = live.listing.backend_of(now.bucket_id), live.listing.tables.get(now.key.id)
    has_rows = listed is None or listed.rows_count != 0
    impossible = list(impossible_changes(now, earlier, backend, has_rows=has_rows))
    kept = {change.path: now.settings.get(change.path) for change in impossible}
    return earlier.with_settings({**earlier.settings, **kept}), [change.reason for change in impossible]
