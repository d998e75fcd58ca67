"""What the commands that write share: the question, the progress, and stopping cleanly."""

import gc
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from kbc_iac.cli.output import confirm, console, say
from kbc_iac.commands.apply_plan import carry_out, current_commit, holder_name
from kbc_iac.commands.project import Project
from kbc_iac.engine.apply.applier import ApplyOptions, check_ready, has_work
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.plan import Plan
from kbc_iac.render.terminal import print_outcome, print_result

STOPPING = "Finishing the writes in flight. Press Ctrl-C again to quit at once."

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def approve_and_apply(
    project: Project, session: Session, plan: Plan, auto_approve: bool, parallelism: int, lock_timeout: float
) -> int:
    """The exit code."""
    check_ready(KINDS, session, plan, project.workspace.environ)
    if not has_work(plan):
        return 0
    confirm(f"Apply this to {plan.environment}?", auto_approve=auto_approve)
    say(stderr=True)
    with stopping_on_signals(STOPPING) as stop:
        return 0 if apply_approved(project, session, plan, parallelism, lock_timeout, stop) else 1


def apply_approved(
    project: Project,
    session: Session,
    plan: Plan,
    parallelism: int,
    lock_timeout: float,
    stop: threading.Event,
) -> bool:
    """Whether every change was made."""
    workspace = project.workspace
    options = ApplyOptions(
        holder_name(workspace, session),
        workspace.environ,
        current_commit(workspace),
        parallelism,
        lock_timeout,
        stop,
        report=partial(print_result, console=console(stderr=True)),
    )
    with _collecting_often():
        outcome = carry_out(session, plan, options)
    say()
    print_outcome(outcome, console(), is_rollback=bool(plan.undoes))
    return outcome.succeeded


@contextmanager
def stopping_on_signals(notice: str) -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set the event. CI runners send one after the other, so only a second Ctrl-C kills."""
    stop = threading.Event()

    def ask_to_stop(number: int, _frame: object) -> None:
        if not stop.is_set():
            stop.set()  # first, so that no write starts after the notice
            say(notice, stderr=True)
        signal.signal(signal.SIGINT, signal.SIG_DFL if number == signal.SIGINT else ask_to_stop)

    previous = [signal.signal(number, ask_to_stop) for number in _SIGNALS]
    try:
        yield stop
    finally:
        for number, handler in zip(_SIGNALS, previous, strict=True):
            signal.signal(number, handler)


@contextmanager
def _collecting_often() -> Iterator[None]:
    """Unlike planning, each request leaves cycles behind, and an apply makes thousands."""
    thresholds = gc.get_threshold()
    gc.set_threshold(20_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
