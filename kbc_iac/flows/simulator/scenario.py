"""The input of a simulated run: the start time, the values given to the run, and how each job ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from kbc_iac.flows.flow_graph import Flow
from kbc_iac.model.json_values import JsonObject

OutcomeStatus: TypeAlias = Literal[
    "success", "warning", "user_error", "application_error", "terminated", "cancelled", "not_created"
]
Outcomes: TypeAlias = Mapping[str, Sequence[Sequence["JobOutcome"]]]  # by task id, then visit, then attempt


@dataclass(frozen=True)
class NestedFlow:
    flow: Flow
    outcomes: Outcomes


@dataclass(frozen=True)
class JobOutcome:
    status: OutcomeStatus = "success"
    message: str = ""
    duration: float = 0
    job: JsonObject = field(default_factory=dict)  # merged over the `job` object that conditions read
    inside: NestedFlow | None = None  # if set, a run of that flow decides the status and the duration


@dataclass(frozen=True)
class Scenario:
    start: datetime  # `date()` uses its time zone
    outcomes: Outcomes
    # The caller's variableValuesData or variableValuesId. With {}, those at the flow's root apply.
    values: JsonObject | None = None

    def outcome(self, task_id: str, visit: int, attempt: int) -> JobOutcome:
        """Looks up how an attempt at a job ends: success by default. If a list runs out, its last entry repeats."""
        visits = self.outcomes.get(task_id, [[JobOutcome()]])
        attempts = visits[min(visit, len(visits) - 1)]
        return attempts[min(attempt, len(attempts) - 1)]
