"""Creates a development branch, once the plan for it has been approved."""

from kbc_iac.applying.applier import confirmed
from kbc_iac.keboola.session import Session
from kbc_iac.model.diagnostics import KbcIacError, note
from kbc_iac.model.plans import Plan
from kbc_iac.operations.pipeline import plan_changes


def create_branch_for(session: Session, plan: Plan) -> tuple[Session, Plan]:
    """A session in the new branch, and the same plan made there."""
    session = session.create_branch()
    try:
        return session, confirmed(plan.changes, plan_changes(session, plan.desired, plan.options))
    except KbcIacError as failure:
        # Somebody else may be working in it already, so it is not deleted.
        message = f'the branch "{session.target.branch_name}" now exists, and this run changed nothing in it'
        kept = note("branch-created", message, "run apply again, or delete the branch in Keboola")
        raise KbcIacError(*failure.diagnostics, kept) from None
