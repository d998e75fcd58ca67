"""Reads the journals of one or more environments. Nothing here writes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from kbc_iac.commands.connect import connect
from kbc_iac.commands.plan_fleet import MAX_AT_ONCE
from kbc_iac.commands.project import Project
from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import KbcIacError, diagnostics_of
from kbc_iac.model.history import History
from kbc_iac.model.journal import runs_in


def read_histories(projects: Sequence[Project]) -> list[History]:
    """Returns the runs of this owner in each environment, or the reason why they could not be read."""
    with Connections() as connections, ThreadPoolExecutor(MAX_AT_ONCE) as pool:
        return list(pool.map(lambda project: _read_history(project, connections), projects))


def _read_history(project: Project, connections: Connections) -> History:
    name = project.environment.name
    entry_types = {kind.name: kind.journal_entry_type for kind in KINDS.values()}
    try:
        with connect(project, connections) as session:
            store = JournalStore(session)
            rows = store.read() or store.read_from_trash()  # the next apply restores it
            runs = runs_in(rows, entry_types) if rows else ()
            return History(name, session.target, tuple(run for run in runs if run.owner == project.owner))
    except (KbcIacError, OSError) as error:
        return History(name, failure=diagnostics_of(error))
