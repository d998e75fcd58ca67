"""Runs an apply: checks the plan, encrypts secrets, takes the lease, plans again, writes the journal, makes changes."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from kbc_iac.engine.apply.encrypt_secrets import Encryptor, supplied_secrets
from kbc_iac.engine.apply.journal import RunJournal, journal_too_large, run_of
from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.kind_writer import ApplyContext, Steps
from kbc_iac.engine.apply.lease import HeldLease, holding_lease
from kbc_iac.engine.apply.run_again_messages import how_to_retry
from kbc_iac.engine.apply.run_in_parallel import ParallelRunner, StoppedError
from kbc_iac.engine.kind import Kind, Kinds
from kbc_iac.keboola.session import Session
from kbc_iac.model.apply_outcome import Outcome, Result
from kbc_iac.model.content import Content, ResourceKey, of_kind
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error, fatal
from kbc_iac.model.journal import Rollout, area_row_id
from kbc_iac.model.last_applied_record import Stored, mark
from kbc_iac.model.plan import BOOKKEEPING, Change, Plan, ReviewedChange


@dataclass(frozen=True)
class ApplyOptions:
    holder: str  # who is applying; shown to anyone who has to wait for the lease
    environ: Mapping[str, str] = field(repr=False)  # supplies the secrets
    commit: str | None = None
    rollout: Rollout | None = None
    delivers_commit: bool = False
    parallelism: int = 16
    lock_timeout: float = 300
    stop: threading.Event = field(default_factory=threading.Event)
    report: Callable[[Result], None] = lambda _: None


def apply_plan(
    kinds: Kinds, session: Session, plan: Plan, plan_again: Callable[[], Plan], options: ApplyOptions
) -> Outcome:
    """Makes a plan's changes in Keboola. First takes the lease and plans again, to be sure the plan is not stale."""
    encryptor = check_ready(kinds, session, plan, options.environ)
    if not has_work(plan):
        return Outcome()
    session.http.stop_waiting_when(options.stop)
    session.user_http.stop_waiting_when(options.stop)
    encryptor.prepare(to_encrypt(kinds, plan))
    store = JournalStore(session)
    with holding_lease(store, options.holder, options.lock_timeout, options.stop) as lease:

        def before_write() -> None:
            if options.stop.is_set():
                raise StoppedError
            lease.check()

        plan = replace(confirm_unchanged(plan.changes, plan_again()), saved_as=plan.saved_as)
        encryptor.prepare(to_encrypt(kinds, plan))
        plan = replace(plan, changes=tuple(map(encryptor.for_change, plan.changes)))
        _mark_areas(kinds, plan, store, lease)
        origin = {
            "by": session.token.description,
            "commit": options.commit,
            "rollout": options.rollout,
            "delivers_commit": options.delivers_commit,
        }
        journal = RunJournal(store, run_of(kinds, plan, lease.number, **origin))
        description = _change_description(plan, options.commit)
        guarded, finishing = session.guarded(before_write), session.guarded(lease.check)
        context = ApplyContext(plan, guarded, finishing, description, encryptor, store, lease, journal)
        steps: dict[ResourceKey, Steps] = {}
        for kind, changes in _by_kind(kinds, plan):
            steps |= kind.writer.steps(changes, context)
        outcome = ParallelRunner(plan.changes, steps, options.stop, options.report).run(options.parallelism)
        for finish in context.at_end:
            finish()
        if outcome.succeeded:
            journal.finish()
        return outcome


def has_work(plan: Plan) -> bool:
    """Whether applying the plan would write anything. A rollback always does, since it is noted in the journal."""
    return bool(plan.changes or plan.undoes)


def check_ready(kinds: Kinds, session: Session, plan: Plan, environ: Mapping[str, str]) -> Encryptor:
    """Checks that a plan can be applied, and raises with every problem if not. Returns an encryptor for its secrets."""
    problems = _errors_and_refusals(plan)
    if has_work(plan):
        problems += _missing_rights(session)
    for kind, changes in _by_kind(kinds, plan):
        problems += kind.writer.obstacles(session, changes, plan.desired)
    problems += journal_too_large(run_of(kinds, plan, 0))
    secrets, unusable = supplied_secrets(to_encrypt(kinds, plan), plan.environment, environ)
    if problems or unusable:
        raise KbcIacError(*problems, *unusable)
    return Encryptor(session, secrets)


def to_encrypt(kinds: Kinds, plan: Plan) -> Iterator[tuple[str, Content]]:
    """Yields the address and content of everything that the plan writes."""
    for change in plan.changes:
        writer = kinds[change.key.kind].writer
        if change.action not in BOOKKEEPING and (content := writer.content_to_encrypt(change)):
            yield change.address, content


def check_digest(plan: Plan, expected: str | None) -> None:
    if expected not in (None, plan.digest):
        message = f"the plan's digest is {plan.digest}, not {expected}: it is not the plan that was reviewed"
        raise fatal("unexpected-digest", message, "nothing was changed; review the plan above")


def check_rights(session: Session) -> None:
    if problems := _missing_rights(session):
        raise KbcIacError(*problems)


def confirm_unchanged(reviewed: Iterable[ReviewedChange], fresh: Plan) -> Plan:
    """Returns the fresh plan if it makes exactly the reviewed changes, and raises `stale-plan` if not."""
    then = {change.key: change for change in reviewed if change.action not in BOOKKEEPING}
    now = {change.key: change for change in fresh.changes if change.action not in BOOKKEEPING}
    drift_diffs = {drift.key: drift.diff for drift in fresh.drift}
    stale = []
    for key, change in {**now, **then}.items():
        if key not in then or key not in now or then[key].digest != now[key].digest:
            message = f"the plan is stale: {change.address} has changed since it was made"
            if diff := drift_diffs.get(key):
                message += f", at {', '.join('/'.join(map(str, difference.path)) for difference in diff)}"
            retry = how_to_retry(is_rollback=bool(fresh.undoes))
            stale.append(error("stale-plan", message, f"nothing was changed; {retry}"))
    if problems := stale or _errors_and_refusals(fresh):
        raise KbcIacError(*problems)
    return fresh


def _by_kind(kinds: Kinds, plan: Plan) -> Iterator[tuple[Kind, list[Change]]]:
    return ((kind, changes) for name, kind in kinds.items() if (changes := of_kind(name, plan.changes)))


def _mark_areas(kinds: Kinds, plan: Plan, store: JournalStore, lease: HeldLease) -> None:
    """Notes which areas this directory manages, so that later plans read them even if the files there are gone."""
    owner = plan.desired.owner
    for area in sorted({kind.area for kind, _ in _by_kind(kinds, plan) if kind.area}):
        if not lease.rows_at_start.row(row_id := area_row_id(owner, area)):
            store.add(row_id, f"{owner} manages {area}", Stored())


def _missing_rights(session: Session) -> list[Diagnostic]:
    token = session.token
    if token.role == "readOnly":
        hint = "use a token that may write configurations"
        return [error("read-only-token", "the token can only read", hint)]
    is_protected = token.is_project_protected and session.target.is_production
    if is_protected and not token.can_manage_protected_default_branch:
        hint = "use a token with canManageProtectedDefaultBranch"
        return [error("protected-branch", "production is protected, and the token may not write to it", hint)]
    return []


def _errors_and_refusals(plan: Plan) -> list[Diagnostic]:
    blocked = [
        error("blocked", f"cannot {change.action} {change.address}", change.blocked, change.place)
        for change in plan.changes
        if change.blocked
    ]
    return [*(diagnostic for diagnostic in plan.diagnostics if diagnostic.severity == "error"), *blocked]


def _change_description(plan: Plan, commit: str | None) -> str:
    if plan.undoes:
        return f"{mark(plan.desired.owner)} rollback"
    return f"{mark(plan.desired.owner)} apply" + (f" of commit {commit}" if commit else "")
