"""An apply from start to end: check, encrypt, take the lease, confirm, journal, write."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from kbc_iac.engine.apply.encrypt_secrets import Sealer, supplied_secrets
from kbc_iac.engine.apply.journal import begin_run, finish_run
from kbc_iac.engine.apply.lease import holding_lease
from kbc_iac.engine.apply.lease_and_journal_store import Ledger
from kbc_iac.engine.apply.retry_messages import how_to_retry
from kbc_iac.engine.apply.run_in_parallel import Stages, StoppedError
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.apply.pending_deletes import PendingDeletes
from kbc_iac.kinds.configuration.apply.size_limits import size_refusals
from kbc_iac.kinds.configuration.apply.steps import Steps
from kbc_iac.kinds.configuration.apply.triggers_and_notifications import attachment_refusals
from kbc_iac.kinds.configuration.apply.write_requests import Pen
from kbc_iac.model.apply_outcome import Outcome, Result
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error
from kbc_iac.model.plan import BOOKKEEPING, Plan
from kbc_iac.model.records import Action, mark


@dataclass(frozen=True)
class ApplyOptions:
    holder: str  # who is applying, for whoever has to wait
    environ: Mapping[str, str] = field(repr=False)  # supplies the secrets
    commit: str | None = None
    parallelism: int = 16
    lock_timeout: float = 300
    stop: threading.Event = field(default_factory=threading.Event)
    report: Callable[[Result], None] = lambda _: None


class Reviewed(Protocol):
    """A change as someone saw it, in this run or in a saved plan."""

    @property
    def key(self) -> ResourceKey: ...
    @property
    def address(self) -> str: ...
    @property
    def action(self) -> Action: ...
    @property
    def digest(self) -> str: ...


def apply_plan(
    session: Session, plan: Plan, plan_again: Callable[[], Plan], options: ApplyOptions
) -> Outcome:
    """`plan_again` reads the live project afresh, and plans the same configurations."""
    secrets = check_ready(session, plan, options.environ)
    if not has_work(plan):
        return Outcome()
    session.http.stop_waiting_when(options.stop)
    session.user_http.stop_waiting_when(options.stop)
    sealer, ledger, owner = Sealer(session, secrets), Ledger(session), plan.desired.owner
    sealer.prepare(plan.changes)
    with holding_lease(ledger, options.holder, options.lock_timeout, options.stop) as lease:

        def before_write() -> None:
            if options.stop.is_set():
                raise StoppedError
            lease.check()

        plan = replace(confirmed(plan.changes, plan_again()), saved_as=plan.saved_as)
        sealer.prepare(plan.changes)
        run = begin_run(ledger, plan, lease.number, options.commit)
        guarded = session.guarded(before_write)
        deletes = PendingDeletes(session, ledger, lease)
        deletes.prune()
        pen = Pen(
            guarded.storage, mark(owner), _note(plan, options.commit), deletes, is_rollback=bool(plan.undoes)
        )
        # Only the first apply to a branch, which may create thousands, takes the lists of the trash at their word.
        steps = [
            Steps(
                change,
                guarded,
                pen,
                sealer,
                owner,
                may_be_trashed=lease.number > 1 or change.key in plan.desired.pulled,
            )
            for change in plan.changes
        ]
        outcome = Stages(steps, options.stop, options.report).run(options.parallelism)
        if run is not None and outcome.succeeded:
            finish_run(ledger, run)
        return outcome


def has_work(plan: Plan) -> bool:
    """A rollback with nothing left to change must still be journalled, or the next would stop at the same run."""
    return bool(plan.changes or plan.undoes)


def check_ready(session: Session, plan: Plan, environ: Mapping[str, str]) -> dict[str, str]:
    """Raises every reason why the plan cannot be applied, or returns the secrets that it needs."""
    problems = [
        *_refusals(plan),
        *(_missing_rights(session) if has_work(plan) else ()),
        *_missing_role(session, plan),
        *attachment_refusals(session, plan),
        *size_refusals(plan),
    ]
    try:
        secrets = supplied_secrets(plan.changes, plan.environment, environ)
    except KbcIacError as missing:
        raise KbcIacError(*problems, *missing.diagnostics) from None
    if problems:
        raise KbcIacError(*problems)
    return secrets


def check_digest(plan: Plan, expected: str | None) -> None:
    if expected not in (None, plan.digest):
        message = f"the plan's digest is {plan.digest}, not {expected}: it is not the plan that was reviewed"
        raise KbcIacError(error("unexpected-digest", message, "nothing was changed; review the plan above"))


def check_rights(session: Session) -> None:
    if problems := _missing_rights(session):
        raise KbcIacError(*problems)


def confirmed(reviewed: Iterable[Reviewed], fresh: Plan) -> Plan:
    """The fresh plan, if it changes exactly what was reviewed."""
    then = {change.key: change for change in reviewed if change.action not in BOOKKEEPING}
    now = {change.key: change for change in fresh.changes if change.action not in BOOKKEEPING}
    drifted = {ResourceKey(drift.component, drift.id): drift for drift in fresh.drift}
    moved = []
    for key, change in {**now, **then}.items():
        if key not in then or key not in now or then[key].digest != now[key].digest:
            message = f"the plan is stale: {change.address} has changed since it was made"
            if key in drifted and drifted[key].diff:
                message += f", at {', '.join('/'.join(map(str, one.path)) for one in drifted[key].diff)}"
            again = how_to_retry(is_rollback=bool(fresh.undoes))
            moved.append(error("stale-plan", message, f"nothing was changed; {again}"))
    if problems := moved or _refusals(fresh):
        raise KbcIacError(*problems)
    return fresh


def _missing_rights(session: Session) -> list[Diagnostic]:
    token = session.token
    if token.role == "readOnly":
        return [
            error("read-only-token", "the token can only read", "use a token that may write configurations")
        ]
    if (
        token.is_project_protected
        and session.target.is_production
        and not token.can_manage_protected_default_branch
    ):
        hint = "use a token with canManageProtectedDefaultBranch"
        return [error("protected-branch", "production is protected, and the token may not write to it", hint)]
    return []


def _missing_role(session: Session, plan: Plan) -> list[Diagnostic]:
    token = session.user_token
    schedules = [change.address for change in plan.changes if change.intent.registration == "required"]
    if schedules:
        session.service_url("scheduler")  # raises where the stack has none
    if not schedules or token.may_schedule:
        return []
    return [
        error(
            "cannot-schedule",
            f'the token has the role "{token.role}", which may not activate or stop schedules: {", ".join(schedules)}',
            session.role_hint,
        )
    ]


def _refusals(plan: Plan) -> list[Diagnostic]:
    blocked = [
        error(
            "blocked",
            f"cannot {change.action} {change.address}",
            change.blocked,
            Place(change.file) if change.file else None,
        )
        for change in plan.changes
        if change.blocked
    ]
    return [*(found for found in plan.diagnostics if found.severity == "error"), *blocked]


def _note(plan: Plan, commit: str | None) -> str:
    if plan.undoes:
        return f"{mark(plan.desired.owner)} rollback"
    return f"{mark(plan.desired.owner)} apply" + (f" of commit {commit}" if commit else "")
