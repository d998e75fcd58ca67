"""Works out how a conditional flow began, if Keboola has made it from one of our legacy flows."""

from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.compare.three_way_merge import merge
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.kinds.configuration.live import LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.normal_form import comparable, in_same_terms
from kbc_iac.kinds.configuration.plan.find_migrations import superseded_flows
from kbc_iac.model.component_ids import other_form
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.live import AsPulled, Baseline
from kbc_iac.model.pull_notes import PullNote, attachment_digest


def with_converted_flows(live: LiveConfigs, history: VersionHistory) -> LiveConfigs:
    """Treats each such flow as if its first version had been pulled, so that any later edit is drift."""
    converted = {flow.content.key: flow for flow in _converted_flows(live, history)}
    return replace(live, resources={**live.resources, **converted}) if converted else live


def _converted_flows(live: LiveConfigs, history: VersionHistory) -> Iterator[LiveConfig]:
    for key in superseded_flows(live):
        old, new = live.resources.get(key), live.resources[other_form(key)]
        was_ours = (old.baseline or old.pulled) if old else live.entries_for(key)
        if not was_ours:
            continue
        number = 1  # of the version that Keboola's migration made
        if trashed_at := _trashed_by_rollback(new.content.key, live):
            # Keboola has made it over the one in the trash, so it may have that one's versions and metadata.
            new = replace(new, owner=None, record=None, baseline=None)
            number = trashed_at + 1 if new.version.number > trashed_at else 1
        is_known = new.owner or new.baseline or new.pulled
        flow = new.content
        if not is_known and (first := history.version(flow.key, number, flow.folder, disabled=False)):
            attachments = _copied_from(old or live.trash[key], new, live)
            note = PullNote(version=number, fingerprint="", attachments=attachments)
            new = replace(new, pulled=AsPulled(note, _without_drift(history.since(new, number, first), old)))
        yield new


def _without_drift(baseline: Baseline[Config], old: LiveConfig | None) -> Baseline[Config]:
    """Takes out what was changed outside before the conversion, so that it is drift of the new flow too."""
    if not (old and old.base and baseline.content):
        return baseline
    converted = replace(old.content, disabled=old.base.disabled, folder=old.base.folder)
    undone = merge(*(comparable(in_same_terms(side)) for side in (converted, baseline.content, old.base)))
    content = Config.from_document(baseline.content.key, undone.value)
    return baseline if undone.conflicts else replace(baseline, content=content)


def _trashed_by_rollback(key: ResourceKey, live: LiveConfigs) -> int | None:
    """Returns the version at which a rollback moved a flow to the trash, if that was our last change to it."""
    entries = live.entries_for(key)
    if entries and entries[-1].migration == "from" and not live.unfinished(key):
        return (entries[-1].version or 0) + 1
    return None


def _copied_from(old: LiveConfig, new: LiveConfig, live: LiveConfigs) -> tuple[str, ...]:
    """Returns the digests of the new flow's triggers and subscriptions that are copies of those that we manage."""
    ours = set(old.pulled.note.attachments if old.pulled else ())
    if old.record:
        ours.update(map(attachment_digest, (*old.record.triggers, *old.record.notifications)))
    listings = filter(None, (live.services.triggers, live.services.notifications))
    listed = {attachment_digest(item) for listing in listings for item in listing.get(new.content.key, ())}
    return tuple(sorted(ours & listed))
