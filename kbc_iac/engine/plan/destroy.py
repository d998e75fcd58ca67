"""What sets `destroy` apart from a plan for a directory with no files."""

from collections.abc import Set
from dataclasses import dataclass

from kbc_iac.engine.plan.decision import Decision
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.plan import Plan, PlanOptions, ShownPlan
from kbc_iac.model.storage_ids import BUCKET, TABLE, VAULT


@dataclass(frozen=True)
class DestroyOptions(PlanOptions):
    """Marks a plan as that of `destroy`. It is a class apart because saved plans store `PlanOptions`."""

    protected: Set[ResourceKey] = frozenset()  # by the files, even if that has not been applied yet


def command_of(plan: ShownPlan) -> str:
    """Returns the command that carries a plan out: apply, rollback or destroy."""
    if not isinstance(plan, Plan):
        return "apply"
    if isinstance(plan.options, DestroyOptions):
        return "destroy"
    return "rollback" if plan.undoes else "apply"


def sparing_data(decision: Decision) -> Decision:
    """Leaves Storage and the vault alone. Removing the file of an alias, a link or a variable would delete it."""
    if decision.key.kind not in (BUCKET, TABLE, VAULT):
        return decision
    return Decision(decision.key, decision.address, decision.intent, "release")
