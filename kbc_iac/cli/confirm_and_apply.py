"""Asks for confirmation, applies a plan while it prints the progress, and stops cleanly on Ctrl-C."""

import gc
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from kbc_iac.cli.options import ApplyFlags
from kbc_iac.cli.output import confirm, console, say
from kbc_iac.commands.apply_plan import run_apply
from kbc_iac.commands.create_branch import in_new_branch
from kbc_iac.commands.project import Project
from kbc_iac.engine.apply.applier import check_ready, has_work
from kbc_iac.engine.plan.destroy import command_of
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.apply_outcome import Outcome
from kbc_iac.model.garbage_collection import rare_garbage_collection
from kbc_iac.model.journal import Rollout
from kbc_iac.model.plan import Plan
from kbc_iac.render.terminal import print_outcome, print_result

QUESTIONS = {"apply": "Apply this to", "rollback": "Roll back", "destroy": "Destroy this in"}
_STOPPING = "Finishing the writes in flight. Press Ctrl-C again to quit at once."
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def confirm_and_apply(project: Project, session: Session, plan: Plan, flags: ApplyFlags) -> int:
    """Checks that the plan can be applied, asks the user, and applies it. Returns the exit code."""
    check_ready(KINDS, session, plan, project.workspace.environ)
    if has_work(plan):
        question = f"{QUESTIONS[command_of(plan)]} {plan.environment}?"
        if session.is_preview:
            branch = session.target.branch_name
            question = f'Create the branch "{branch}" in {plan.environment}, and apply this there?'
        confirm(data_loss_warning([plan]) + question, auto_approve=flags.auto_approve)
    with create_missing_branch(project, session, plan) as (session, plan):
        if not has_work(plan):
            return 0
        say(stderr=True)
        with applying() as stop:
            return 0 if apply_with_progress(project, session, plan, flags, stop).succeeded else 1


def data_loss_warning(plans: Iterable[Plan]) -> str:
    """Returns the words to put before the question, if any of the plans destroys data."""
    destroys_data = any(change.data_loss for plan in plans for change in plan.changes)
    return "This DESTROYS DATA. " if destroys_data else ""


@contextmanager
def create_missing_branch(project: Project, session: Session, plan: Plan) -> Iterator[tuple[Session, Plan]]:
    """Creates the development branch if it does not exist yet, and yields the session and plan to apply there."""
    if not session.is_preview:
        yield session, plan
        return
    with in_new_branch(session, plan, project.workspace.environ) as session_and_plan:
        say(f'Created the branch "{session.target.branch_name}".', stderr=True)
        yield session_and_plan


def apply_with_progress(
    project: Project,
    session: Session,
    plan: Plan,
    flags: ApplyFlags,
    stop: threading.Event,
    rollout: Rollout | None = None,
) -> Outcome:
    """Applies an approved plan, and prints each result and the totals."""
    limits = {"parallelism": flags.parallelism, "lock_timeout": flags.lock_timeout}
    report = partial(print_result, console=console(stderr=True))
    outcome = run_apply(project, session, plan, rollout, stop=stop, report=report, **limits)
    say()
    print_outcome(outcome, console(), command_of(plan))
    return outcome


@contextmanager
def applying() -> Iterator[threading.Event]:
    """Sets the process up for writing to Keboola. Yields the event that asks the applies to stop."""
    gc.freeze()  # scanning the plan each time costs more than the garbage that is kept with it
    try:
        # Less rare than while planning, since every request leaves cycles behind.
        with rare_garbage_collection(20_000), stop_on_signals() as stop:
            yield stop
    finally:
        gc.unfreeze()


@contextmanager
def stop_on_signals(notice: str = _STOPPING) -> Iterator[threading.Event]:
    """Yields an event that is set on Ctrl-C or SIGTERM, so that work can stop cleanly. A second Ctrl-C kills."""
    stop = threading.Event()

    def ask_to_stop(number: int, _frame: object) -> None:
        if not stop.is_set():
            stop.set()  # first, so that no write starts after the notice
            say(notice, stderr=True)
        # CI runners send both SIGINT and SIGTERM, so a SIGTERM must not count as the second Ctrl-C.
        signal.signal(signal.SIGINT, signal.SIG_DFL if number == signal.SIGINT else ask_to_stop)

    previous = [signal.signal(number, ask_to_stop) for number in _SIGNALS]
    try:
        yield stop
    finally:
        for number, handler in zip(_SIGNALS, previous, strict=True):
            signal.signal(number, handler)
