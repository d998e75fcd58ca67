"""Puts triggers and notifications into their configurations, so that they are planned like any other field."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from kbc_iac.kinds.configuration.live import Items, LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.record_fields import ConfigRecord
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, other_form
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, note, warning
from kbc_iac.model.json_values import JsonObject, without_keys
from kbc_iac.model.live import Baseline
from kbc_iac.model.pull_notes import PullNote, attachment_digest


def with_triggers_and_notifications(desired: DesiredConfigs, live: LiveConfigs) -> LiveConfigs:
    """Adds triggers and notifications to each live configuration, and to its last-applied state."""

    def fill_in(configs: Mapping[ResourceKey, LiveConfig]) -> dict[ResourceKey, LiveConfig]:
        return {key: _filled_in(stored, desired.resources.get(key), live) for key, stored in configs.items()}

    return replace(live, resources=fill_in(live.resources), trash=fill_in(live.trash))


def as_recorded(config: Config, record: ConfigRecord) -> Config:
    """Returns a configuration with the folder, triggers and notifications that were last applied to it."""
    triggers = _with_live_tokens(record.triggers, config.triggers)
    return replace(config, folder=record.folder, triggers=triggers, notifications=record.notifications)


def postponed_changes(
    desired: DesiredConfigs, live: LiveConfigs
) -> dict[ResourceKey, tuple[Config, Diagnostic]]:
    """Finds configurations whose triggers or notifications must wait. Maps each to what to apply now, and why."""
    postpone = _until_tables_exist if live.target.is_production else _in_a_branch
    results = {key: postpone(resource, live) for key, resource in desired.resources.items()}
    return {key: result for key, result in results.items() if result}


def _in_a_branch(resource: ConfigResource, live: LiveConfigs) -> tuple[Config, Diagnostic] | None:
    config = resource.content
    stored = live.resources.get(config.key)
    triggers, notifications = (stored.content.triggers, stored.content.notifications) if stored else ((), ())
    if (config.triggers, config.notifications) == (triggers, notifications):
        return None
    message = f"the triggers and notifications of {resource.address} are left alone in a branch"
    reason = note("production-only", message, place=resource.place(()))
    return replace(config, triggers=triggers, notifications=notifications), reason


def _until_tables_exist(resource: ConfigResource, live: LiveConfigs) -> tuple[Config, Diagnostic] | None:
    config = resource.content
    tables = live.services.tables
    if tables is None or not config.triggers:
        return None
    stored = live.resources.get(config.key)
    now = stored.content.triggers if stored else ()
    if config.key.component in FLOWS and (old := live.resources.get(other_form(config.key))):
        now = (*now, *old.content.triggers)  # a migration moves them, even if a table is gone
    new = [trigger for trigger in config.triggers if trigger["id"] not in _by_id(now)]
    waiting = [trigger for trigger in new if not tables.keys() >= set(trigger["tables"])]
    if not waiting:
        return None
    missing = sorted({table for trigger in waiting for table in trigger["tables"]} - tables.keys())
    message = f"a trigger of {resource.address} is not applied yet: there is no table {', '.join(missing)}"
    hint = "Keboola can watch only a table that exists; apply again once a job has made it"
    reason = warning("trigger-waiting", message, hint, resource.place(("triggers",)))
    # A trigger that was removed from the files stays for now, since the waiting trigger may be its replacement.
    applied = _by_id(stored.record.triggers if stored and stored.record else now)
    ready = _by_id(trigger for trigger in config.triggers if trigger not in waiting)
    return replace(config, triggers=_in_id_order(applied | ready)), reason


def _filled_in(stored: LiveConfig, resource: ConfigResource | None, live: LiveConfigs) -> LiveConfig:
    key = stored.content.key
    for name in TRIGGERS_AND_NOTIFICATIONS:
        recorded: Items = getattr(stored.record, name) if stored.record else ()
        listing: Mapping[ResourceKey, Items] | None = getattr(live.services, name)
        if not (recorded or key in (listing or ()) or (stored.pulled and stored.pulled.note.attachments)):
            continue
        in_files: Items = getattr(resource.content, name) if resource else ()
        if stored.pulled:
            recorded = _as_pulled(stored.pulled.note, [*(listing or {}).get(key, ()), *in_files])
        now = applied = recorded  # if the service could not be read, assume that nothing has changed
        if listing is not None:
            attempts = _unrecorded_writes(live, key, name, recorded)
            select = _managed_triggers if name == "triggers" else _managed_notifications
            now = select(listing.get(key, ()), [*recorded, *chain(*attempts), *in_files])
            applied = _last_applied(recorded, attempts, now)
        stored = _with_items(stored, name, now, applied)
    return stored


def _as_pulled(note: PullNote, candidates: Sequence[JsonObject]) -> Items:
    """Picks out the triggers or notifications that the last `pull` saw, by the hashes that it saved."""
    pulled = _by_id(item for item in candidates if attachment_digest(item) in note.attachments)
    return _managed_triggers(_in_id_order(pulled), ())


def _with_items(stored: LiveConfig, name: str, now: Items, applied: Items) -> LiveConfig:
    def fill_in(baseline: Baseline[Config]) -> Baseline[Config]:
        return replace(
            baseline,
            content=baseline.content and _with_field(baseline.content, name, applied),
            overwritten=baseline.overwritten and _with_field(baseline.overwritten, name, now),
        )

    return replace(
        stored,
        content=_with_field(stored.content, name, now),
        baseline=stored.baseline and fill_in(stored.baseline),
        pulled=stored.pulled and replace(stored.pulled, baseline=fill_in(stored.pulled.baseline)),
    )


def _with_field(config: Config, name: str, items: Items) -> Config:
    return replace(config, triggers=items) if name == "triggers" else replace(config, notifications=items)


def _managed_triggers(listed: Items, ours: Sequence[JsonObject]) -> Items:
    """Removes `token_id` from live triggers, unless kbc-iac sets it, since tokens differ between environments."""
    pinned = {item["id"] for item in ours if "token_id" in item}
    return tuple(item if item["id"] in pinned else without_keys(item, "token_id") for item in listed)


def _managed_notifications(listed: Items, ours: Sequence[JsonObject]) -> Items:
    """Picks out the live notifications that kbc-iac manages. The rest are people's personal subscriptions."""
    ids = {item["id"] for item in ours}
    return tuple(item for item in listed if item["id"] in ids)


def _unrecorded_writes(live: LiveConfigs, key: ResourceKey, name: str, recorded: Items) -> list[Items]:
    """Returns the triggers or notifications that each unfinished apply tried to write, newest apply first."""
    entries = reversed(live.unfinished(key))
    newest_first = (entry.attaching[name] for entry in entries if name in entry.attaching)
    return list(takewhile(lambda attempt: attempt != recorded, newest_first))


def _last_applied(recorded: Items, attempts: Sequence[Items], now: Items) -> Items:
    """Returns the last-applied triggers or notifications, including changes that unfinished applies did make."""
    applied = _by_id(_with_live_tokens(recorded, now))
    seen = _by_id(now)
    for attempt in attempts:
        intended = _by_id(_with_live_tokens(attempt, now))
        applied = {key: item for key, item in applied.items() if key in intended or key in seen}
        applied |= {key: item for key, item in intended.items() if item == seen.get(key)}
    return _in_id_order(applied)


def _by_id(items: Iterable[JsonObject]) -> dict[str, JsonObject]:
    return {item["id"]: item for item in items}


def _in_id_order(by_id: Mapping[str, JsonObject]) -> Items:
    return tuple(by_id[item_id] for item_id in sorted(by_id))


def _with_live_tokens(applied: Items, now: Items) -> Items:
    """Fills in missing `token_id`s of last-applied triggers from the live ones, so that setting one is not drift."""
    tokens = {item["id"]: {"token_id": item["token_id"]} for item in now if "token_id" in item}
    return tuple(tokens.get(item["id"], {}) | item for item in applied)


def not_checked_warnings(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[Diagnostic]:
    managed = (stored.content for stored in live.resources.values() if stored.baseline)
    configs = [*desired.contents().values(), *managed]
    for name in TRIGGERS_AND_NOTIFICATIONS:
        if cause := live.services.unread.get(name):
            if any(getattr(config, name) for config in configs):
                yield warning(f"{name}-not-checked", f"{name} were not checked: {cause}")
            elif name == "triggers":  # a trigger added outside would be drift, but a notification would not
                yield note(f"{name}-not-checked", f"{name} were not checked: {cause}")
