"""Creates a development branch, once the plan for it has been approved."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from kbc_iac.commands.make_plan import plan_in_session
from kbc_iac.engine.apply.applier import check_ready, confirm_unchanged, to_encrypt
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.diagnostics import KbcIacError, note
from kbc_iac.model.plan import Plan


@contextmanager
def in_new_branch(session: Session, plan: Plan, environ: Mapping[str, str]) -> Iterator[tuple[Session, Plan]]:
    """Creates the development branch, and yields a session in it and the plan made again there."""
    # Try to encrypt the secrets first, so that a failure leaves no branch behind.
    check_ready(KINDS, session, plan, environ).prepare(to_encrypt(KINDS, plan))
    session = session.create_branch()
    try:
        yield session, confirm_unchanged(plan.changes, plan_in_session(session, plan.desired, plan.options))
    except KbcIacError as failure:
        # Say that the branch stays. It is not deleted, since somebody else may already be working in it.
        message = f'the branch "{session.target.branch_name}" now exists, and this run changed nothing in it'
        kept = note("branch-created", message, "run apply again, or delete it with `destroy --branch`")
        raise KbcIacError(*failure.diagnostics, kept) from None
