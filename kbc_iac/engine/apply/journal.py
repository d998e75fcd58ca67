"""The journal: what each run set out to change, and what was there before."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from kbc_iac.engine.apply.lease_and_journal_store import Ledger
from kbc_iac.kinds.configuration.apply.triggers_and_notifications import changed_attachments
from kbc_iac.kinds.configuration.normal_form import fingerprint
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.plan import BOOKKEEPING, Change, Plan
from kbc_iac.model.records import RUN_ROW, JournalEntry, Run, runs_in

RUNS_KEPT = 20  # for each owner

_log = logging.getLogger(__name__)


def begin_run(ledger: Ledger, plan: Plan, number: int, commit: str | None) -> Run | None:
    """Written before the first change. A run that only updates our records leaves nothing to undo."""
    if not (plan.has_changes or plan.undoes):
        return None
    run = run_of(plan, number, commit)
    ledger.add(_row_id(run), f"Apply by {run.owner}", run)
    return run


def run_of(plan: Plan, number: int, commit: str | None) -> Run:
    return Run(
        number=number,
        owner=plan.desired.owner,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        commit=commit,
        undoes=plan.undoes,
        saved_plan=plan.saved_as,
        entries=_entries(plan.changes),
    )


def finish_run(ledger: Ledger, run: Run) -> None:
    try:
        ledger.update(_row_id(run), run.model_copy(update={"finished": True}))
        if run.number > RUNS_KEPT and (rows := ledger.read()):
            own = [other for other in runs_in(rows) if other.owner == run.owner]
            ledger.prune(map(_row_id, own[:-RUNS_KEPT]))
    except KbcIacError as failure:
        _log.warning(
            "%s; the changes were made, but the journal does not say so", failure.diagnostics[0].message
        )


def _entries(changes: Sequence[Change]) -> tuple[JournalEntry, ...]:
    return tuple(_entry(change) for change in changes if change.action not in BOOKKEEPING)


def _entry(change: Change) -> JournalEntry:
    entry = JournalEntry(
        component=change.component,
        id=change.id,
        address=change.address,
        action=change.action,
        attaching={name: wanted for name, (_, wanted) in changed_attachments(change).items()},
    )
    found = change.intent.found
    if found is None:
        return entry
    return entry.model_copy(
        update={
            "version": found.version.number,
            # The trash need not list all of a configuration.
            "fingerprint": None if change.action == "restore" else fingerprint(found.content, ()),
            "folder": found.content.folder,
            "disabled": found.content.disabled,
            "triggers": found.content.triggers,
            "notifications": found.content.notifications,
            "owner": found.owner,
            "record": found.record,
        }
    )


def _row_id(run: Run) -> str:
    """A run has the number of the lease that it held, so no two share one."""
    return f"{RUN_ROW}{run.number:06d}"
