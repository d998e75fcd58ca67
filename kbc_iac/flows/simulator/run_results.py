"""The output of a simulated run: the phases visited, the tasks run and the transitions taken."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.flows.flow_graph import Flow, Phase, Task, Transition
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
    has_run_values: bool = False  # whether the run's values took the place of the task's own
    nested_runs: Mapping[int, "Run"] = field(default_factory=dict)  # by index in `attempts`

    @property
    def last_nested_run(self) -> "Run | None":
        return self.nested_runs.get(len(self.attempts) - 1)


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
    flow: Flow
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

    @property
    def phase_keys(self) -> list[str]:
        """The phases that it has visited, in order."""
        return [self.flow.names.phase_key(visit.phase.id) for visit in self.visits]

    @property
    def notification_keys(self) -> list[str]:
        """The tasks that have sent a notification, in order."""
        sent = (run.task for run in self.tasks if run.task.kind == "notification")
        return [self.flow.names.task_key(task.id) for task in sent]

    def with_nested_runs(self) -> Iterator["Run"]:
        """Yields this run, and every run inside it at any depth."""
        yield self
        for task in self.tasks:
            for nested in task.nested_runs.values():
                yield from nested.with_nested_runs()

    def fail(self, reason: str, status: FlowStatus = "error") -> None:
        self.status, self.reason = status, reason

    def abandon(self, reason: str) -> None:
        self.fail(reason)
        self.is_complete = False


def recipients_of(task: Task) -> list[str]:
    listed = task.spec.get("recipients")
    items = listed if isinstance(listed, list) else ()
    return [as_text(item.get("address") if isinstance(item, dict) else item) for item in items]
