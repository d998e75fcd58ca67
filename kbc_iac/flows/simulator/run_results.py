"""What happened in a simulated run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.flows.flow_graph import Phase, Task, Transition
from kbc_iac.flows.prepare_job import Job, as_text
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.scenario import JobOutcome
from kbc_iac.model.json_values import Json, JsonObject

TaskStatus: TypeAlias = Literal["success", "user_error", "application_error", "terminated"]
FlowStatus: TypeAlias = Literal["success", "warning", "error", "terminated"]


class Reading(NamedTuple):
    """An operand, and the value that it had."""

    node: JsonObject
    value: Json


class Evaluation(NamedTuple):
    value: Json
    readings: tuple[Reading, ...] = ()
    problem: str | None = None  # why it has no value


@dataclass(frozen=True)
class TaskRun:
    task: Task
    status: TaskStatus = "success"
    message: str = ""
    evaluation: Evaluation | None = None  # of a variable task
    attempts: tuple[JobOutcome, ...] = ()  # none where the job was never created
    job: JsonObject | None = None  # the last attempt, as conditions read it
    bodies: Mapping[str | None, Job] = field(default_factory=dict)  # by row id; none for an unknown target


class Decision(NamedTuple):
    transition: Transition
    evaluation: Evaluation | None  # the default has none
    taken: bool


@dataclass(frozen=True)
class Visit:
    phase: Phase
    status: TaskStatus
    tasks: tuple[TaskRun, ...]
    decisions: list[Decision] = field(default_factory=list)


@dataclass
class Run:
    status: FlowStatus = "success"
    reason: str = ""  # why it did not succeed
    is_complete: bool = True  # not if Keboola would refuse it, or if it would never end
    visits: list[Visit] = field(default_factory=list)
    variables: JsonObject = field(default_factory=dict)
    reads_date: bool = False
    assumptions: set[Assumption] = field(default_factory=set)

    @property
    def tasks(self) -> list[TaskRun]:
        return [task for visit in self.visits for task in visit.tasks]

    def fail(self, reason: str, status: FlowStatus = "error") -> None:
        self.status, self.reason = status, reason

    def abandon(self, reason: str) -> None:
        self.fail(reason)
        self.is_complete = False


def recipients_of(task: Task) -> list[str]:
    listed = task.spec.get("recipients")
    items = listed if isinstance(listed, list) else ()
    return [as_text(item.get("address") if isinstance(item, dict) else item) for item in items]
