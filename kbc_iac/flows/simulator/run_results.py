"""The output of a simulated run: the phases visited, the tasks run and the transitions taken."""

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


class Operand(NamedTuple):
    """One operand of a condition, such as `task("orders").status`, with the value that it had."""

    node: JsonObject
    value: Json


class Evaluation(NamedTuple):
    value: Json
    operands: tuple[Operand, ...] = ()
    problem: str | None = None  # why the tree could not be evaluated


@dataclass(frozen=True)
class TaskRun:
    task: Task
    status: TaskStatus = "success"
    message: str = ""
    evaluation: Evaluation | None = None  # only a variable task has one
    attempts: tuple[JobOutcome, ...] = ()  # empty if the job was never created
    job: JsonObject | None = None  # the `job` object that conditions read, from the last attempt
    bodies: Mapping[str | None, Job] = field(default_factory=dict)  # by row id; empty if none is in the files


class Decision(NamedTuple):
    transition: Transition
    evaluation: Evaluation | None  # None for the default transition, which has no condition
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
    reason: str = ""  # why the run did not succeed
    is_complete: bool = True  # False if Keboola would refuse the run, or if the run would never end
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
