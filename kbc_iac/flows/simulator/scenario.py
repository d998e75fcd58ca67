"""What the world does during a run: the time, and how each job ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from kbc_iac.model.json_values import JsonObject

OutcomeStatus: TypeAlias = Literal[
    "success", "warning", "user_error", "application_error", "terminated", "cancelled", "not_created"
]


@dataclass(frozen=True)
class JobOutcome:
    """How one attempt at a job ends."""

    status: OutcomeStatus = "success"
    message: str = ""
    duration: float = 0
    job: JsonObject = field(default_factory=dict)  # laid over the job that conditions read


@dataclass(frozen=True)
class Scenario:
    start: datetime  # in the time zone of `date()`
    endings: Mapping[str, Sequence[Sequence[JobOutcome]]]  # by task id, then visit, then attempt

    def ending(self, task_id: str, visit: int, attempt: int) -> JobOutcome:
        """The last visit and the last attempt stand for all later ones."""
        visits = self.endings.get(task_id, [[JobOutcome()]])
        attempts = visits[min(visit, len(visits) - 1)]
        return attempts[min(attempt, len(attempts) - 1)]
