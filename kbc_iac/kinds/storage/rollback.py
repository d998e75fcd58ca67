"""Works out from the journal what a bucket or table was like before the runs that are being undone."""

from collections.abc import Sequence

from kbc_iac.kinds.storage.content import COLUMNS, AnyStorage, SettingPath
from kbc_iac.kinds.storage.live import LiveStorage
from kbc_iac.kinds.storage.records import StorageEntry
from kbc_iac.model.json_values import Json


def entries_since(first: StorageEntry, live: LiveStorage[AnyStorage]) -> Sequence[StorageEntry]:
    entries = live.entries_for(first.key)
    return entries[next(index for index, entry in enumerate(entries) if entry is first) :]


def earlier_content(
    entries: Sequence[StorageEntry], live: LiveStorage[AnyStorage], content_type: type[AnyStorage]
) -> AnyStorage | None:
    """Returns each setting as it was before the first entry that knows it, or None if nothing can be put back."""
    key = entries[0].key
    existing = live.resources.get(key)
    was_dropped = any(entry.action == "delete" for entry in entries)
    unfinished = live.unfinished(key)
    # A run that replaces a link or an alias can stop between the delete and the create.
    begun = (content_type.from_document(key, entry.before or {}) for entry in unfinished)
    may_come_back = was_dropped or not all(before.holds_data for before in begun)
    if entries[0].adds or (existing is None and not may_come_back):
        return None
    is_begun = bool(unfinished) and not was_dropped
    if existing and not (existing.baseline or is_begun or live.unrecorded(key, existing.record)):
        return None  # it was forgotten, or a job has made another with this id
    settings: dict[SettingPath, Json] = {}
    for entry in reversed(entries):
        before = content_type.from_document(key, entry.before or {})
        wanted = content_type.from_document(key, entry.wanted or {})
        settings |= {**dict.fromkeys(wanted.settings), **before.settings}
    # A column that the runs added stays, so none of its settings is put back.
    kept = (path for path in settings if path[0] != COLUMNS or settings[path[:2]])
    return content_type.of(key, {path: settings[path] for path in kept})
