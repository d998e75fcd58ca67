"""Puts triggers and notifications into their configurations, so that they are planned like any other field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from kbc_iac.kinds.configuration.live import LiveConfig, LiveConfigs, OtherServices
from kbc_iac.kinds.configuration.record import ConfigRecord
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, note, warning
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.live import Baseline
from kbc_iac.model.pull_notes import PullNote, attachment_digest

Items = tuple[JsonObject, ...]


def with_triggers_and_notifications(desired: DesiredConfigs, live: LiveConfigs) -> LiveConfigs:
    """The live project, where each configuration and its baseline hold the attachments that concern us."""

    def attach(configs: Mapping[ResourceKey, LiveConfig]) -> dict[ResourceKey, LiveConfig]:
        return {key: _attached(found, desired.resources.get(key), live) for key, found in configs.items()}

    return replace(live, resources=attach(live.resources), trash=attach(live.trash))


def as_recorded(config: Config, record: ConfigRecord) -> Config:
    """With the record's word on all that has no versions."""
    triggers = _with_live_tokens(record.triggers, config.triggers)
    return replace(config, folder=record.folder, triggers=triggers, notifications=record.notifications)


def hold_back_attachments(
    desired: DesiredConfigs, live: LiveConfigs
) -> dict[ResourceKey, tuple[Config, Diagnostic]]:
    """Finds triggers and notifications that cannot be applied now. Returns each config without them, and why."""
    hold_back = _until_tables_exist if live.target.is_production else _in_a_branch
    return {
        key: result for key, resource in desired.resources.items() if (result := hold_back(resource, live))
    }


def _in_a_branch(resource: ConfigResource, live: LiveConfigs) -> tuple[Config, Diagnostic] | None:
    config, found = resource.content, live.resources.get(resource.content.key)
    triggers, notifications = (found.content.triggers, found.content.notifications) if found else ((), ())
    if (config.triggers, config.notifications) == (triggers, notifications):
        return None
    message = f"the triggers and notifications of {resource.address} are left alone in a branch"
    finding = note("production-only", message, place=resource.place(()))
    return replace(config, triggers=triggers, notifications=notifications), finding


def _until_tables_exist(resource: ConfigResource, live: LiveConfigs) -> tuple[Config, Diagnostic] | None:
    config, found = resource.content, live.resources.get(resource.content.key)
    now = found.content.triggers if found else ()
    waiting = config.triggers and _waiting(config.triggers, now, live.services)
    if not waiting:
        return None
    missing = sorted(
        {table for one in waiting for table in one["tables"]}.difference(live.services.tables or ())
    )
    finding = warning(
        "trigger-waiting",
        f"a trigger of {resource.address} is not applied yet: there is no table {', '.join(missing)}",
        "Keboola can watch only a table that exists; apply again once a job has made it",
        resource.place(("triggers",)),
    )
    # One that has left the files stays, since the one that waits may be its successor.
    applied = _by_id(found.record.triggers if found and found.record else now)
    ready = _by_id(tuple(one for one in config.triggers if one not in waiting))
    return replace(config, triggers=tuple(one for _, one in sorted((applied | ready).items()))), finding


def _attached(found: LiveConfig, resource: ConfigResource | None, live: LiveConfigs) -> LiveConfig:
    key = found.content.key
    for name in TRIGGERS_AND_NOTIFICATIONS:
        recorded: Items = getattr(found.record, name) if found.record else ()
        listing: Mapping[ResourceKey, Items] | None = getattr(live.services, name)
        if not (recorded or key in (listing or ()) or (found.pulled and found.pulled.note.attachments)):
            continue
        in_files: Items = getattr(resource.content, name) if resource else ()
        if found.pulled:
            recorded = _noted(found.pulled.note, [*(listing or {}).get(key, ()), *in_files])
        now = applied = recorded  # what could not be read is taken to be as we left it
        if listing is not None:
            attempts = _attempts(live, key, name, recorded)
            now = _CONCERNING_US[name](listing.get(key, ()), [*recorded, *chain(*attempts), *in_files])
            applied = _last_applied(recorded, attempts, now)
        found = _with_items(found, name, now, applied)
    return found


def _noted(note: PullNote, candidates: Sequence[JsonObject]) -> Items:
    """The note has only digests, so what was pulled is looked up among what is live or in the files."""
    pulled = _by_id(tuple(item for item in candidates if attachment_digest(item) in note.attachments))
    return _our_view_of_triggers(tuple(pulled[name] for name in sorted(pulled)), ())


def _with_items(found: LiveConfig, name: str, now: Items, applied: Items) -> LiveConfig:
    def attach(baseline: Baseline[Config]) -> Baseline[Config]:
        return replace(
            baseline,
            content=baseline.content and _holding(baseline.content, name, applied),
            overwritten=baseline.overwritten and _holding(baseline.overwritten, name, now),
        )

    return replace(
        found,
        content=_holding(found.content, name, now),
        baseline=found.baseline and attach(found.baseline),
        pulled=found.pulled and replace(found.pulled, baseline=attach(found.pulled.baseline)),
    )


def _holding(config: Config, name: str, items: Items) -> Config:
    return replace(config, triggers=items) if name == "triggers" else replace(config, notifications=items)


def _our_view_of_triggers(listed: Items, ours: Sequence[JsonObject]) -> Items:
    """Unless we named a trigger's token, that belongs to the environment."""
    pinned = {one["id"] for one in ours if "token_id" in one}
    return tuple(
        {field: value for field, value in one.items() if field != "token_id" or one["id"] in pinned}
        for one in listed
    )


def _our_subscriptions(listed: Items, ours: Sequence[JsonObject]) -> Items:
    """Any other is somebody's own."""
    ids = {one["id"] for one in ours}
    return tuple(one for one in listed if one["id"] in ids)


_CONCERNING_US = {"triggers": _our_view_of_triggers, "notifications": _our_subscriptions}


def _attempts(live: LiveConfigs, key: ResourceKey, name: str, recorded: Items) -> list[Items]:
    """What runs set out to leave, and broke off before they had recorded it."""
    newest_first = (one.attaching[name] for one in reversed(live.unfinished(key)) if name in one.attaching)
    return list(takewhile(lambda attempt: attempt != recorded, newest_first))


def _last_applied(recorded: Items, attempts: Sequence[Items], now: Items) -> Items:
    """The record, and each step of an attempt that was carried out."""
    applied, seen = _by_id(_with_live_tokens(recorded, now)), _by_id(now)
    for attempt in attempts:
        meant = _by_id(_with_live_tokens(attempt, now))
        applied = {name: one for name, one in applied.items() if name in meant or name in seen}
        applied |= {name: one for name, one in meant.items() if one == seen.get(name)}
    return tuple(applied[name] for name in sorted(applied))


def _by_id(items: Items) -> dict[str, JsonObject]:
    return {one["id"]: one for one in items}


def _with_live_tokens(applied: Items, now: Items) -> Items:
    """A token that the files name for the first time was not changed outside, whatever it is."""
    tokens = {one["id"]: {"token_id": one["token_id"]} for one in now if "token_id" in one}
    return tuple(tokens.get(one["id"], {}) | one for one in applied)


def _waiting(wanted: Items, now: Items, around: OtherServices) -> Items:
    if around.tables is None:
        return ()
    existing = _by_id(now)
    return tuple(
        one for one in wanted if one["id"] not in existing and not around.tables.issuperset(one["tables"])
    )


def unread_attachments(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[Diagnostic]:
    configs = [
        *desired.contents().values(),
        *(found.content for found in live.resources.values() if found.baseline),
    ]
    for name in TRIGGERS_AND_NOTIFICATIONS:
        if cause := live.services.unread.get(name):
            if any(getattr(config, name) for config in configs):
                yield warning(f"{name}-not-checked", f"{name} were not checked: {cause}")
            elif name == "triggers":  # one may have been added; a stranger's subscription would not count
                yield note(f"{name}-not-checked", f"{name} were not checked: {cause}")
