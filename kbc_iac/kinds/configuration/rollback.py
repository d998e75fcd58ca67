"""Reads back, from Keboola's versions and trash, what configurations looked like before an apply."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from kbc_iac.engine.fetch import READERS
from kbc_iac.engine.rollback import Undo, earlier_resource
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.fetch.cross_check_listings import disagreement
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.kinds.configuration.live import LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS, fingerprint
from kbc_iac.kinds.configuration.plan.find_migrations import is_half_migrated
from kbc_iac.kinds.configuration.record_fields import ConfigEntry
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import LEGACY_FLOW, other_form
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, error, warning
from kbc_iac.model.live import Baseline


def undo(session: Session, owner: str, live: LiveConfigs, entries: Sequence[ConfigEntry]) -> Undo:
    with ThreadPoolExecutor(READERS) as pool:
        looked_up = list(pool.map(partial(_look_up, live, VersionHistory(session, owner)), entries))
    resources = {}
    warnings: list[Diagnostic] = []
    current = dict(live.resources)
    staying = {entry.key for entry in entries if not entry.adds}
    for entry, (earlier, existing) in zip(entries, looked_up, strict=True):
        if existing:
            current[entry.key] = existing
        if entry.adds:
            continue
        if earlier:
            # If the conditional flow stays, it is Keboola's, and has copies of the triggers.
            is_superseded = _was_migrated(entry.key, live) and other_form(entry.key) in staying
            wanted = entry.model_copy(update={"triggers": ()}) if is_superseded else entry
            resources[entry.key] = _resource(wanted, earlier, live)
            warnings += _rollback_limits(wanted, live)
        elif _was_migrated(entry.key, live):
            message = f"{entry.address} cannot go back: the legacy flow {entry.key} or its history is gone"
            hint = "keep the conditional flow, and undo the rest in the files"
            warnings.append(error("beyond-rollback", message, hint))
    return Undo(resources, replace(live, resources=current), warnings)


def _look_up(
    live: LiveConfigs, history: VersionHistory, entry: ConfigEntry
) -> tuple[Config | None, LiveConfig | None]:
    """Returns a configuration as it was before a journalled change (or as first created), and as it is now.

    The live one gets a baseline in which every later outside edit is drift, even if it was pulled and applied.
    """
    existing = live.resources.get(entry.key)
    if existing is None:  # versions cannot be read in the trash
        trashed = live.trash.get(entry.key)
        return replace(trashed.content, folder=entry.folder) if trashed else None, None
    was_migrated = _was_migrated(entry.key, live)
    # It has since been forgotten, or taken over by another owner.
    if existing.baseline is None and (existing.owner or not was_migrated):
        return None, None
    number = entry.version or 1
    earlier = history.version(entry.key, number, entry.folder, disabled=entry.disabled)
    if earlier is not None and entry.fingerprint not in (None, fingerprint(earlier, ())):
        if not any(later.action == "create" for later in live.entries_for(entry.key)[1:]):
            raise disagreement(f"version {number} of {entry.key} is not what the journal says it was")
        earlier = None  # it was purged and created again, and its versions started over
    if earlier is None:
        return None, replace(existing, baseline=Baseline(None))
    folder = existing.record.folder if existing.record else entry.folder
    baseline = history.since(existing, number, replace(earlier, folder=folder))
    if was_migrated and baseline.content:  # disabling may leave no version to show that it was ours
        baseline = replace(baseline, content=replace(baseline.content, disabled=existing.content.disabled))
    return earlier, replace(existing, baseline=baseline)


def _was_migrated(key: ResourceKey, live: LiveConfigs) -> bool:
    """Whether this is a legacy flow whose place an apply has given to a conditional flow."""
    entries = live.entries_for(key) if key.component == LEGACY_FLOW else []
    return bool(entries) and (entries[-1].migration == "from" or is_half_migrated(key, live))


def _resource(entry: ConfigEntry, earlier: Config, live: LiveConfigs) -> ConfigResource:
    """Builds the resource that a rollback restores. A path is ignored only if it was ignored both then and now."""
    existing = live.resources.get(entry.key)
    ignore = entry.record.ignore if entry.record else OAUTH_POINTERS
    if existing and existing.record:
        ignore = tuple(pointer for pointer in ignore if pointer in existing.record.ignore)
    config = replace(earlier, triggers=entry.triggers, notifications=entry.notifications)
    return replace(earlier_resource(entry, config, ConfigResource), ignore=ignore)


def _rollback_limits(entry: ConfigEntry, live: LiveConfigs) -> Iterator[Diagnostic]:
    """Warns about what a rollback cannot put back exactly as it was."""
    if entry.action == "update" and entry.key in live.trash:
        message = f"{entry.address} can only come back as it was when it was deleted"
        yield warning("beyond-rollback", message, "revert the commits and apply to finish the job")
    triggers = live.services.triggers
    gets_them_back = _was_migrated(entry.key, live) and other_form(entry.key) in live.resources
    owners = [entry.key, other_form(entry.key)] if gets_them_back else [entry.key]
    existing = [trigger for key in owners for trigger in (triggers or {}).get(key, ())]
    creates_trigger = triggers is not None and len(entry.triggers) > len(existing)
    if creates_trigger and any("token_id" not in trigger for trigger in entry.triggers):
        message = f"a trigger of {entry.address} comes back running with this token, whichever it had before"
        yield warning("beyond-rollback", message, "to choose its token, give it a `token_id` in the file")
