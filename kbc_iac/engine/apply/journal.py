"""Writes the journal: what each run is about to change, and what was there before."""

import json
import logging
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.kind import Kind, Kinds
from kbc_iac.engine.plan.destroy import command_of
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error
from kbc_iac.model.journal import MIGRATION_FORMAT, RUN_ROW, JournalEntry, Run, row_body, runs_in
from kbc_iac.model.json_values import Json
from kbc_iac.model.last_applied_record import RECORD_FORMAT
from kbc_iac.model.plan import BOOKKEEPING, Change, Plan

RUNS_KEPT = 20  # for each owner
LARGEST_ROW = 4 * 1024 * 1024

_log = logging.getLogger(__name__)


def run_of(kinds: Kinds, plan: Plan, number: int, **origin: Any) -> Run:
    """Builds the journal's note of a plan. `origin` has the fields that say where it came from, such as `commit`."""
    planned = (change for change in plan.changes if change.action not in BOOKKEEPING)
    changes = (half for change in planned for half in kinds[change.key.kind].writer.split(change))
    return Run(
        format=MIGRATION_FORMAT if any(change.replaces for change in plan.changes) else RECORD_FORMAT,
        number=number,
        owner=plan.desired.owner,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        undoes=plan.undoes,
        destroys=command_of(plan) == "destroy",
        saved_plan=plan.saved_as,
        entries=tuple(_entry(kinds[change.key.kind], change) for change in changes),
        **origin,
    )


def _entry(kind: Kind, change: Change) -> JournalEntry:
    fields = {name: getattr(change, name) for name in ("component", "id", "address", "action")}
    if existing := change.intent.existing:
        fields |= {"owner": existing.owner, "record": existing.record}
    return kind.journal_entry_type(**fields, **kind.writer.journal_fields(change))


def journal_too_large(run: Run) -> Iterator[Diagnostic]:
    if (size := len(json.dumps(row_body(run)))) > LARGEST_ROW:
        yield error(
            "too-large",
            f"the journal of these changes would take {size:,} bytes, and Keboola stores {LARGEST_ROW:,} in a row",
            "roll back fewer applies at a time" if run.undoes else "apply them in parts, with --only",
        )


class RunJournal:
    """Keeps one run in the journal: stores it before the first change, and updates it as the run goes on."""

    def __init__(self, store: JournalStore, run: Run) -> None:
        self._store, self._run = store, run
        self._amending = threading.Lock()
        self._is_stored = bool(run.entries or run.undoes)  # a run with nothing to undo is left out
        if self._is_stored:
            store.add(_row_id(run), f"Apply by {run.owner}", run)

    def amend(self, key: ResourceKey, **fields: Json) -> None:
        """Adds to a change's entry what is known only now, such as the id of a snapshot. Raises if it cannot."""
        with self._amending:
            entries = (old.model_copy(update=fields) if old.key == key else old for old in self._run.entries)
            self._run = self._run.model_copy(update={"entries": tuple(entries)})
            self._store.update(_row_id(self._run), self._run)

    def finish(self) -> None:
        """Marks the run as finished, and deletes this owner's oldest runs from the journal."""
        store, run = self._store, self._run
        if not self._is_stored:
            return
        try:
            store.update(_row_id(run), run.model_copy(update={"finished": True}))
            if run.number > RUNS_KEPT and (rows := store.read()):
                own_runs = [stored for stored in runs_in(rows) if stored.owner == run.owner]
                store.prune(map(_row_id, own_runs[:-RUNS_KEPT]))
        except KbcIacError as failure:
            cause = failure.diagnostics[0].message
            _log.warning("%s; the changes were made, but the journal does not say so", cause)


def _row_id(run: Run) -> str:
    """Returns the id of the journal row for a run. It is unique, because a run takes the number of its lease."""
    return f"{RUN_ROW}{run.number:06d}"
