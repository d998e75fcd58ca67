"""Warns when a flow that a plan changes or deletes is running now."""

from collections.abc import Iterable, Sequence

from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, note, warning
from kbc_iac.model.plan import ShownChange
from kbc_iac.syntax.printable_text import short_list


def changed_flows(changes: Iterable[ShownChange], desired: Desired) -> list[ShownChange]:
    """Returns the changes to existing flows, but not to those whose file allows the warning."""
    return [
        change
        for change in changes
        if change.component in FLOWS and change.action in ("update", "migrate", "delete")
        if change.key not in desired.resources or "flow-running" not in desired.resources[change.key].allow
    ]


def flow_is_running(change: ShownChange, job_ids: Sequence[str]) -> Diagnostic:
    jobs = f"{'job' if len(job_ids) == 1 else 'jobs'} {short_list(job_ids, 3)}"
    message = f"{change.address} is running now ({jobs}), and this plan {change.action}s it"
    hint = "wait until it ends, or its later tasks may run with what this plan changes"
    if change.replaces:
        hint = "apply refuses until it ends, since the new flow could start while the old one still runs"
    return warning("flow-running", message, hint, change.place)


def jobs_not_checked(reason: str) -> Diagnostic:
    return note("jobs-not-checked", f"could not see whether the changed flows are running: {reason}")
