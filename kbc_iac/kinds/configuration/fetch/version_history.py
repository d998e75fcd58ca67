"""Works out what we last applied from a configuration's versions, where live no longer matches it."""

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
    holds_python,
    indentation,
)
from kbc_iac.kinds.configuration.record import ConfigRecord, config_entries
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.journal import Run
from kbc_iac.model.live import AsPulled, Baseline, Version
from kbc_iac.model.pull_notes import PullNote
from kbc_iac.model.records import mark

_MOST_EDITS_READ = 20


def unchanged_baseline(found: LiveConfig) -> Baseline[Config] | None:
    record = found.record
    if record is None or fingerprint(found.content, record.ignore) != record.fingerprint:
        return None
    is_moved = found.content.folder != record.folder
    return Baseline(
        replace(found.content, folder=record.folder) if is_moved else found.content, matches_record=True
    )


class VersionHistory:
    def __init__(self, session: Session, owner: str, journal: Iterable[Run] = ()) -> None:
        self._storage = session.storage
        self._branch = session.target.branch_id
        self._mark = mark(owner)
        # The newest version of each configuration that an apply has seen before it wrote.
        self._seen = {entry.key: entry.version or 0 for entry in config_entries(journal)}

    def is_needed(self, found: LiveConfig) -> bool:
        """Whether the record's fingerprint alone cannot tell what has happened to it."""
        return not found.baseline or self._may_be_reindented(found) or self._may_have_overwritten(found)

    def baseline(self, found: LiveConfig) -> Baseline[Config] | None:
        """None if it is not ours after all."""
        baseline = found.baseline or self._from_versions(found)
        if found.baseline and self._may_be_reindented(found):
            baseline = self._reindented(found) or baseline
        if baseline and baseline.content and self._may_have_overwritten(found):
            return self._with_overwritten_edit(found, baseline)
        return baseline

    def as_pulled(self, found: LiveConfig, note: PullNote) -> AsPulled[Config] | None:
        """None if no version is what the note says, as when it was made in another project."""
        is_same = fingerprint(found.content, OAUTH_POINTERS) == note.fingerprint
        if not is_same or (found.version.number != note.version and holds_python(found.content)):
            start = self.version(found.content.key, note.version, note.folder, disabled=note.disabled)
            if start is not None and fingerprint(start, OAUTH_POINTERS) == note.fingerprint:
                return AsPulled(note, self.since(found, note.version, start))
        return AsPulled(note, Baseline(replace(found.content, folder=note.folder))) if is_same else None

    def version(self, key: ResourceKey, number: int, folder: str, *, disabled: bool) -> Config | None:
        reply = self._storage.version(key, number)
        return replace(reply.config(key, disabled=disabled), folder=folder) if reply else None

    def outside_edits(self, found: LiveConfig) -> Iterator[tuple[Version, Config]]:
        """The versions that others have made since the record, newest first, each read only when it is asked for."""
        config, record = found.content, found.record
        versions = self._storage.versions_after(config.key, self._recorded_number(record)) if record else []
        for version in reversed(versions[-_MOST_EDITS_READ:]):
            if not self._is_ours(version) and (edited := self._at(found, version.number, config)):
                yield version, replace(edited, triggers=config.triggers, notifications=config.notifications)

    def since(self, found: LiveConfig, number: int, start: Config) -> Baseline[Config]:
        """`start`, which is version `number`, with our own later versions played onto it."""
        return self._replay(found, start, self._storage.versions_after(found.content.key, number))

    def _from_versions(self, found: LiveConfig) -> Baseline[Config] | None:
        record = found.record
        if found.owner is None:
            return self._unrecorded(found)
        if record is not None and record.branch == self._branch and (start := self._recorded(found, record)):
            return self.since(found, record.version, start)
        return Baseline(None, (found.version,))

    def _recorded(self, found: LiveConfig, record: ConfigRecord) -> Config | None:
        """The version that the record describes, if it can still be read."""
        number = self._recorded_number(record)
        start = self.version(found.content.key, number, record.folder, disabled=record.disabled)
        return start if start and fingerprint(start, record.ignore) == record.fingerprint else None

    def _recorded_number(self, record: ConfigRecord) -> int:
        """A branch gets a copy of production's record, but its versions start again from 1."""
        return record.version if record.branch == self._branch else 1

    def _may_be_reindented(self, found: LiveConfig) -> bool:
        """A fingerprint cannot see Python's indentation, but changing that makes a version."""
        record = found.record
        has_moved = record is not None and found.version.number != self._recorded_number(record)
        return has_moved and holds_python(found.content)

    def _reindented(self, found: LiveConfig) -> Baseline[Config] | None:
        record = found.record
        start = record and self._recorded(found, record)
        if (
            record
            and start
            and indentation(start, record.ignore) != indentation(found.content, record.ignore)
        ):
            return self.since(found, self._recorded_number(record), start)
        return None

    def _last_known(self, found: LiveConfig) -> int:
        recorded = self._recorded_number(found.record) if found.record else 0
        return max(recorded, self._seen[found.content.key])

    def _may_have_overwritten(self, found: LiveConfig) -> bool:
        """Whether a write of ours may have followed a version that no apply has seen."""
        return (
            found.content.key in self._seen
            and found.version.number > self._last_known(found) + 1
            and (self._is_ours(found.version) or not found.baseline)
        )

    def _with_overwritten_edit(self, found: LiveConfig, baseline: Baseline[Config]) -> Baseline[Config]:
        """A write that timed out can still land later, and undo what someone has edited meanwhile."""
        config, ignore = found.content, found.record.ignore if found.record else OAUTH_POINTERS
        versions = self._storage.versions_after(config.key, self._last_known(found))
        late = max((version.number for version in versions if self._is_ours(version)), default=0)
        edits = tuple(version for version in versions if version.number < late and not self._is_ours(version))
        numbers = (edits[0].number - 1, edits[-1].number, late) if edits else ()
        states = [state.document() for number in numbers if (state := self._at(found, number, config))]
        if len(states) < 3:
            return baseline
        before, edited, written = states
        with_edit = merge(written, config.document(), merge(before, edited, written).value).value
        intact = Config.from_document(config.key, with_edit)
        if same(comparable(intact, ignore), comparable(config, ignore)):
            return baseline
        return Baseline(
            baseline.content,
            baseline.outside or edits,
            overwritten=intact,
            overwritten_version=edits[-1].number,
        )

    def _unrecorded(self, found: LiveConfig) -> Baseline[Config] | None:
        versions = self._storage.versions_after(found.content.key, 0)
        if not versions or not self._is_ours(versions[0]):
            return None
        start = self._at(found, versions[0].number, found.content)
        return self._replay(found, replace(start, folder=""), versions[1:]) if start else Baseline(None)

    def _replay(self, found: LiveConfig, start: Config, versions: Sequence[Version]) -> Baseline[Config]:
        """A version with our mark is from a run that died before its record. It excuses its own changes only."""
        versions = [version for version in versions if version.number <= found.version.number]
        outside = tuple(version for version in versions if not self._is_ours(version))
        if versions and not outside:
            return Baseline(replace(found.content, folder=start.folder))
        baseline = start
        for is_ours, group in groupby(versions, self._is_ours):
            if is_ours:
                span = [version.number for version in group]
                before, after = self._at(found, span[0] - 1, baseline), self._at(found, span[-1], baseline)
                if before is None or after is None:
                    return Baseline(None, outside)
                merged = merge(before.document(), after.document(), baseline.document())
                baseline = Config.from_document(start.key, merged.value)
        return Baseline(baseline, outside)

    def _at(self, found: LiveConfig, number: int, like: Config) -> Config | None:
        if number == found.version.number:
            return replace(found.content, folder=like.folder)
        return self.version(like.key, number, like.folder, disabled=like.disabled)

    def _is_ours(self, version: Version) -> bool:
        return version.note.startswith(self._mark)
