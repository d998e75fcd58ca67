"""Reads a branch: its configurations, trash and journal, and what Keboola's other services know about them."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

from kbc_iac.engine.fetch import READERS, FetchRequest
from kbc_iac.keboola.replies import ComponentReply
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.triggers_and_notifications import TriggerOrSubscription
from kbc_iac.kinds.configuration.fetch.converted_flows import with_converted_flows
from kbc_iac.kinds.configuration.fetch.cross_check_listings import read_listings
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.kinds.configuration.form_schema import as_object
from kbc_iac.kinds.configuration.live import Component, Items, LiveConfig, LiveConfigs, OtherServices
from kbc_iac.kinds.configuration.record_fields import config_entries
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.model.last_applied_record import OWNER_KEY
from kbc_iac.model.pull_notes import PullNote
from kbc_iac.model.triggers_and_notifications import sorted_by_id


def read_branch(session: Session, request: FetchRequest) -> LiveConfigs:
    """Reads the branch in eight requests, plus a few for each configuration that was changed outside kbc-iac.

    `request.confirming` adds one or two for each component with a configuration that does not match a record.
    """
    owner, pulled = request.owner, request.pulled
    with ThreadPoolExecutor(READERS) as pool:
        is_production = session.target.is_production
        scheduling = pool.submit(lambda: session.scheduler.registrations()) if is_production else None
        services = _start_reading_services(session, pool)
        listings = read_listings(session, request, pool)
        configs = listings.configs
        journal = tuple(run for run in listings.runs if run.owner == owner)
        # An apply can be killed after it creates a configuration and before it stores the record.
        created = (entry.key for entry in config_entries(journal) if entry.action == "create")
        unrecorded = {key for key in created if OWNER_KEY not in listings.metadata.get(key, {})}
        ours = [live for key, live in configs.items() if live.owner == owner or key in unrecorded]
        history = VersionHistory(session, owner, journal)
        changed = [live for live in ours if history.is_needed(live)]
        for live, baseline in zip(changed, pool.map(history.baseline, changed), strict=True):
            configs[live.content.key] = replace(live, baseline=baseline)
        noted = [key for key in configs if _uses_pull_note(configs[key], pulled.get(key), owner, session)]
        states = pool.map(lambda key: history.as_pulled(configs[key], pulled[key]), noted)
        for key, state in zip(noted, states, strict=True):
            configs[key] = replace(configs[key], pulled=state)

        try:
            registrations = scheduling.result() if scheduling else None
        except KbcIacError:
            if "scheduler" in session.services and any(key.component == SCHEDULER for key in configs):
                raise
            registrations = {}  # without a Scheduler, or without any schedule, nothing is registered
        trash = {
            key: LiveConfig(reply.config(key), version=reply.version_info())
            for key, reply in listings.trash.items()
        }
        components = {reply.id: component_from(reply) for reply in listings.components}
        branch = LiveConfigs(
            session.target,
            configs,
            journal,
            trash,
            registrations,
            components,
            services(),
            kept_rows=listings.kept_rows,
        )
        return with_converted_flows(branch, history)


def _uses_pull_note(live: LiveConfig, note: PullNote | None, owner: str, session: Session) -> bool:
    """Says whether to measure drift from the last `pull`, because no later or still readable apply is known."""
    if note is None or live.base or live.owner not in (None, owner):
        return False
    record = live.record
    return record is None or (record.branch == session.target.branch_id and record.version < note.version)


def component_from(reply: ComponentReply) -> Component:
    schemas = as_object(reply.configuration_schema), as_object(reply.configuration_row_schema)
    defaults = as_object(reply.empty_configuration), as_object(reply.empty_configuration_row)
    return Component(*schemas, *defaults, reply.flags)


def _start_reading_services(session: Session, pool: Executor) -> Callable[[], OtherServices]:
    """Starts reading tables, vault keys, triggers and notifications, and returns a function that waits for them."""
    readers: dict[str, Callable[[], Json]] = {
        # Production's, which jobs in a development branch can read too.
        "tables": lambda: session.tables.outlines(session.target.project_id),
        "vault": lambda: session.vault.keys_in_branch(session.readable_branch_id),
    }
    if session.target.is_production:
        readers["triggers"] = lambda: _by_configuration(session.triggers.all())
        readers["notifications"] = lambda: _by_configuration(session.subscriptions.all())
    futures = {name: pool.submit(reader) for name, reader in readers.items()}

    def collect() -> OtherServices:
        read, unread = {}, {}
        for name, future in futures.items():
            try:
                read[name] = future.result()
            except KbcIacError as failure:  # a service that is missing or refuses does not fail the plan
                unread[name] = failure.diagnostics[0].message
        return OtherServices(**read, unread=unread)

    return collect


def _by_configuration(listed: Iterable[TriggerOrSubscription]) -> dict[ResourceKey, Items]:
    items: dict[ResourceKey, list[JsonObject]] = {}
    for entry in listed:
        items.setdefault(entry.owner, []).append(entry.item)
    return {owner: sorted_by_id(owned) for owner, owned in items.items()}
