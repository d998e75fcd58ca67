"""Shows the journal, newest run first, as text or as JSON."""

from collections.abc import Iterator

from kbc_iac.model.content import CONFIG
from kbc_iac.model.history import History
from kbc_iac.model.journal import JournalEntry, Run, undone_by
from kbc_iac.model.json_values import JsonObject
from kbc_iac.render import summary
from kbc_iac.render.json_report import REPORT_FORMAT, diagnostics_json
from kbc_iac.render.terminal import BLANK, Styled
from kbc_iac.syntax.printable_text import as_json

_CHANGES_SHOWN = 10


def history_lines(history: History, *, full: bool) -> Iterator[Styled]:
    where = summary.target_name(history.target) if history.target else "the journal could not be read"
    yield f"Environment {history.environment}: {where}", "bold"
    if history.target and not history.runs:
        yield from (BLANK, ("The journal holds no apply from this directory.", "none"))
    undone = undone_by(history.runs)
    for run in reversed(history.runs):
        by = f" by {as_json(run.by)}" if run.by else ""
        yield from (BLANK, (f"run-{run.number}: {run_name(run)} at {run.at}{by}", "bold"))
        if run.number in undone:
            yield f"  undone by run-{undone[run.number]}", "magenta"
        if not run.finished:
            yield "  not finished: some of these changes may not have been made", "yellow"
        shown = run.changes if full else run.changes[:_CHANGES_SHOWN]
        yield from ((f"  {entry.action} {entry.address}", "none") for entry in shown)
        if hidden := len(run.changes) - len(shown):
            yield f"  and {hidden:,} more; --full lists them", "dim"


def run_name(run: Run) -> str:
    """Says what a run was, such as "apply of commit 1a2b" or "rollback of run-7"."""
    if run.undoes:
        return f"rollback of {', '.join(f'run-{number}' for number in run.undoes)}"
    return f"apply of commit {run.applied_commit[:12]}" if run.applied_commit else run.command


def history_json(history: History) -> JsonObject:
    if history.failure:
        return diagnostics_json(history.failure, history.environment)
    undone = undone_by(history.runs)
    runs = [_run_json(run, undone.get(run.number)) for run in reversed(history.runs)]
    return {"format": REPORT_FORMAT, "environment": history.environment, "runs": runs, "diagnostics": []}


def _run_json(run: Run, rollback: int | None) -> JsonObject:
    return {
        "number": run.number,
        "kind": run.command,
        "at": run.at,
        "by": run.by,
        "commit": run.commit,
        "rollout": run.rollout.id if run.rollout else None,
        "finished": run.finished,
        "undoes": list(run.undoes),
        "undone_by": rollback,
        "changes": list(map(_change_json, run.changes)),
    }


def _change_json(entry: JournalEntry) -> JsonObject:
    return {
        "address": entry.address,
        "action": entry.action,
        "resource_kind": entry.key.kind,
        "component": entry.component if entry.key.kind == CONFIG else None,
        "id": entry.id,
    }
