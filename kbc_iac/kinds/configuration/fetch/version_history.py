"""Works out what was last applied to a configuration that has changed since, by reading its versions in Keboola."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from kbc_iac.compare.equality import same
from kbc_iac.compare.three_way_merge import merge
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.live import LiveConfig
from kbc_iac.kinds.configuration.normal_form import (
    OAUTH_POINTERS,
    comparable,
    fingerprint,
    has_python,
    indentation,
)
from kbc_iac.kinds.configuration.record_fields import ConfigRecord, config_entries
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.journal import Run
from kbc_iac.model.last_applied_record import mark
from kbc_iac.model.live import AsPulled, Baseline, Version
from kbc_iac.model.pull_notes import PullNote

_MOST_EDITS_READ = 20


def unchanged_baseline(live: LiveConfig) -> Baseline[Config] | None:
    """Returns the live configuration as the last-applied state if it is unchanged since that apply, or else None."""
    record = live.record
    if record is None or fingerprint(live.content, record.ignore) != record.fingerprint:
        return None
    is_moved = live.content.folder != record.folder
    content = replace(live.content, folder=record.folder) if is_moved else live.content
    return Baseline(content, matches_record=True)


class VersionHistory:
    def __init__(self, session: Session, owner: str, journal: Iterable[Run] = ()) -> None:
        self._storage = session.storage
        self._branch = session.target.branch_id
        self._mark = mark(owner)
        # For each configuration, the version that the last apply saw before it wrote.
        self._seen_by_apply = {entry.key: entry.version or 0 for entry in config_entries(journal)}

    def is_needed(self, live: LiveConfig) -> bool:
        """Says whether a configuration's version history must be read to find out what was last applied."""
        return not live.baseline or self._may_be_reindented(live) or self._may_have_overwritten(live)

    def baseline(self, live: LiveConfig) -> Baseline[Config] | None:
        """Returns what was last applied to a configuration and who edited it since, or None if it is unmanaged."""
        baseline = live.baseline or self._from_versions(live)
        if live.baseline and self._may_be_reindented(live):
            baseline = self._if_reindented(live) or baseline
        if baseline and baseline.content and self._may_have_overwritten(live):
            return self._with_overwritten_edit(live, baseline)
        return baseline

    def as_pulled(self, live: LiveConfig, note: PullNote) -> AsPulled[Config] | None:
        """Returns a configuration as it was when last pulled, or None if that version cannot be found here."""
        is_same = fingerprint(live.content, OAUTH_POINTERS) == note.fingerprint
        if not is_same or (live.version.number != note.version and has_python(live.content)):
            start = self.version(live.content.key, note.version, note.folder, disabled=note.disabled)
            if start is not None and fingerprint(start, OAUTH_POINTERS) == note.fingerprint:
                return AsPulled(note, self.since(live, note.version, start))
        return AsPulled(note, Baseline(replace(live.content, folder=note.folder))) if is_same else None

    def version(self, key: ResourceKey, number: int, folder: str, *, disabled: bool) -> Config | None:
        reply = self._storage.version(key, number)
        return replace(reply.config(key, disabled=disabled), folder=folder) if reply else None

    def outside_edits(self, live: LiveConfig) -> Iterator[tuple[Version, Config]]:
        """Yields the versions that were made outside kbc-iac since the last apply, newest first."""
        config, record = live.content, live.record
        if record is None:
            return
        versions = self._storage.versions_after(config.key, self._recorded_number(record))
        for version in reversed(versions[-_MOST_EDITS_READ:]):
            if not self._is_ours(version) and (edited := self._content_at(live, version.number, config)):
                yield version, replace(edited, triggers=config.triggers, notifications=config.notifications)

    def since(self, live: LiveConfig, number: int, start: Config) -> Baseline[Config]:
        """Replays kbc-iac's own later writes on an old version, to get the state that drift is measured from."""
        return self._replay(live, start, self._storage.versions_after(live.content.key, number))

    def _from_versions(self, live: LiveConfig) -> Baseline[Config] | None:
        record = live.record
        if live.owner is None:
            return self._without_record(live)
        if record and record.branch == self._branch and (start := self._recorded_content(live, record)):
            return self.since(live, record.version, start)
        return Baseline(None, (live.version,))

    def _recorded_content(self, live: LiveConfig, record: ConfigRecord) -> Config | None:
        """Fetches the version that was last applied. Returns None if it is gone or its content is not as recorded."""
        number = self._recorded_number(record)
        start = self.version(live.content.key, number, record.folder, disabled=record.disabled)
        return start if start and fingerprint(start, record.ignore) == record.fingerprint else None

    def _recorded_number(self, record: ConfigRecord) -> int:
        """Returns the number of the last-applied version. If it was applied in another branch, it is 1 in this one."""
        return record.version if record.branch == self._branch else 1

    def _may_be_reindented(self, live: LiveConfig) -> bool:
        """Says whether Python code may have been re-indented since the last apply, which a fingerprint can miss."""
        record = live.record
        has_new_version = record is not None and live.version.number != self._recorded_number(record)
        return has_new_version and has_python(live.content)

    def _if_reindented(self, live: LiveConfig) -> Baseline[Config] | None:
        record = live.record
        start = record and self._recorded_content(live, record)
        if record and start and indentation(start, record.ignore) != indentation(live.content, record.ignore):
            return self.since(live, self._recorded_number(record), start)
        return None

    def _last_known(self, live: LiveConfig) -> int:
        recorded = self._recorded_number(live.record) if live.record else 0
        return max(recorded, self._seen_by_apply[live.content.key])

    def _may_have_overwritten(self, live: LiveConfig) -> bool:
        """Says whether a write by kbc-iac may have overwritten someone's edit that no apply has seen."""
        has_gap = live.content.key in self._seen_by_apply and live.version.number > self._last_known(live) + 1
        return has_gap and (self._is_ours(live.version) or not live.baseline)

    def _with_overwritten_edit(self, live: LiveConfig, baseline: Baseline[Config]) -> Baseline[Config]:
        """Looks for an edit that a delayed write by kbc-iac overwrote, and notes that edit in the returned baseline."""
        config = live.content
        ignore = live.record.ignore if live.record else OAUTH_POINTERS
        versions = self._storage.versions_after(config.key, self._last_known(live))
        late = max((version.number for version in versions if self._is_ours(version)), default=0)
        edits = tuple(version for version in versions if version.number < late and not self._is_ours(version))
        if not edits:
            return baseline
        numbers = (edits[0].number - 1, edits[-1].number, late)
        states = [state for number in numbers if (state := self._content_at(live, number, config))]
        if len(states) < len(numbers):
            return baseline
        before, edited, written = (state.document() for state in states)
        with_edit = merge(written, config.document(), merge(before, edited, written).value).value
        intact = Config.from_document(config.key, with_edit)
        if same(comparable(intact, ignore), comparable(config, ignore)):
            return baseline
        outside = baseline.outside or edits
        return Baseline(baseline.content, outside, overwritten=intact, overwritten_version=edits[-1].number)

    def _without_record(self, live: LiveConfig) -> Baseline[Config] | None:
        versions = self._storage.versions_after(live.content.key, 0)
        if not versions or not self._is_ours(versions[0]):
            return None
        start = self._content_at(live, versions[0].number, live.content)
        return self._replay(live, replace(start, folder=""), versions[1:]) if start else Baseline(None)

    def _replay(self, live: LiveConfig, start: Config, versions: Sequence[Version]) -> Baseline[Config]:
        """Replays the versions that kbc-iac made on top of an old version, and lists the rest as outside edits.

        kbc-iac leaves such versions when an apply is killed before it saves the last-applied record.
        """
        versions = [version for version in versions if version.number <= live.version.number]
        outside = tuple(version for version in versions if not self._is_ours(version))
        if versions and not outside:
            return Baseline(replace(live.content, folder=start.folder))
        baseline = start
        for is_ours, group in groupby(versions, self._is_ours):
            if is_ours:
                span = [version.number for version in group]
                before = self._content_at(live, span[0] - 1, baseline)
                after = self._content_at(live, span[-1], baseline)
                if before is None or after is None:
                    return Baseline(None, outside)
                merged = merge(before.document(), after.document(), baseline.document())
                baseline = Config.from_document(start.key, merged.value)
        return Baseline(baseline, outside)

    def _content_at(self, live: LiveConfig, number: int, like: Config) -> Config | None:
        if number == live.version.number:
            return replace(live.content, folder=like.folder)
        return self.version(like.key, number, like.folder, disabled=like.disabled)

    def _is_ours(self, version: Version) -> bool:
        return version.note.startswith(self._mark)
