"""Several environments, planned together."""

from dataclasses import dataclass

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.plan import Plan


@dataclass(frozen=True)
class Attempt:
    """One environment's plan. `failure` is why there is none or, beside a plan, why apply would refuse it."""

    environment: str
    plan: Plan | None = None
    failure: tuple[Diagnostic, ...] = ()
