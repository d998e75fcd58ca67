"""One branch in eight requests, and a few more for each configuration that was changed outside."""

from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

from kbc_iac.engine.fetch import FetchRequest
from kbc_iac.keboola.replies import ComponentReply
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.fetch.cross_check_listings import read_listings
from kbc_iac.kinds.configuration.fetch.other_services import start_reading
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.kinds.configuration.live import Component, LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.record import config_entries
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.pull_notes import PullNote, PullNotes
from kbc_iac.model.records import OWNER_KEY

READERS = 16


def read_branch(session: Session, request: FetchRequest) -> LiveConfigs:
    """`request.confirming` costs a request or two for each component in which something is not as we left it."""
    owner, pulled = request.owner, request.pulled
    with ThreadPoolExecutor(READERS) as pool:
        scheduling = (
            pool.submit(lambda: session.scheduler.registrations()) if session.target.is_production else None
        )
        surroundings = start_reading(session, pool)
        listings = read_listings(session, request, pool)
        configs = listings.configs
        journal = tuple(run for run in listings.runs if run.owner == owner)
        # A run can die between creating a configuration and recording it.
        unrecorded = {
            entry.key
            for entry in config_entries(journal)
            if entry.action == "create" and OWNER_KEY not in listings.metadata.get(entry.key, {})
        }
        ours = [found for key, found in configs.items() if found.owner == owner or key in unrecorded]
        history = VersionHistory(session, owner, journal)
        configs |= _with_baselines(ours, history, pool)
        noted = [
            found for key, found in configs.items() if _goes_by_note(found, pulled.get(key), owner, session)
        ]
        configs |= _with_pulled(noted, pulled, history, pool)

        try:
            registrations = scheduling.result() if scheduling else None
        except KbcIacError:
            if "scheduler" in session.services and any(key.component == SCHEDULER for key in configs):
                raise
            registrations = {}  # with no such service or no such configuration, nothing is registered
        return LiveConfigs(
            session.target,
            configs,
            journal,
            {
                key: LiveConfig(reply.config(key), version=reply.version_info())
                for key, reply in listings.trash.items()
            },
            registrations,
            {reply.id: component_from(reply) for reply in listings.components},
            surroundings(),
        )


def _with_baselines(
    ours: list[LiveConfig], history: VersionHistory, pool: Executor
) -> dict[ResourceKey, LiveConfig]:
    changed = [found for found in ours if history.is_needed(found)]
    return {
        found.content.key: replace(found, baseline=baseline)
        for found, baseline in zip(changed, pool.map(history.baseline, changed), strict=True)
    }


def _goes_by_note(found: LiveConfig, note: PullNote | None, owner: str, session: Session) -> bool:
    """A record is newer than any note, unless its history is gone and a pull has followed."""
    if note is None or found.base or found.owner not in (None, owner):
        return False
    record = found.record
    return record is None or (record.branch == session.target.branch_id and record.version < note.version)


def _with_pulled(
    noted: list[LiveConfig], notes: PullNotes, history: VersionHistory, pool: Executor
) -> dict[ResourceKey, LiveConfig]:
    pulled = pool.map(history.as_pulled, noted, [notes[found.content.key] for found in noted])
    return {
        found.content.key: replace(found, pulled=state) for found, state in zip(noted, pulled, strict=True)
    }


def component_from(reply: ComponentReply) -> Component:
    schemas = (reply.configuration_schema, reply.configuration_row_schema)
    return Component(*(schema if isinstance(schema, dict) else {} for schema in schemas))
