"""Reads a flow's JSON into phases, tasks and transitions, and answers which phase can lead to which.

Malformed items are skipped here; `checks/flow_schema.py` reports them.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import NamedTuple, Self, TypeVar

from kbc_iac.flows.expressions import FlowNames
from kbc_iac.flows.prepare_job import ids_in
from kbc_iac.model.check_findings import Finding
from kbc_iac.model.component_ids import LEGACY_FLOW
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in

NO_OP = "no_op"  # a variable that is set only so that its phase has a task, which Keboola's schema demands
DEFAULT_RETRY_PARAMS = {"maxRetries": 3, "delay": 10}

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_WILDCARD_OPERATORS = ("ALL_TASKS_IN_PHASE", "ANY_TASKS_IN_PHASE", "ANY_TASKS_IN_ANY_PHASE")

_Vertex = TypeVar("_Vertex", bound=Hashable)


@dataclass(frozen=True)
class Transition:
    path: JsonPath
    id: str | None
    goto: str | None
    condition: Json


@dataclass(frozen=True)
class Phase:
    path: JsonPath
    id: str
    transitions: list[Transition]


@dataclass(frozen=True)
class Task:
    path: JsonPath
    id: str
    phase: str | None
    enabled: bool
    kind: Json  # "job", "notification" or "variable" in a valid flow
    spec: JsonObject  # the object under the `task` key, with `componentId`, `configId` and so on

    def at(self, *steps: str | int) -> JsonPath:
        return (*self.path, "task", *steps)


class ConditionNode(NamedTuple):
    """One part of a flow's condition or computed variable: an operator, a function call or a value."""

    tree: JsonObject
    path: JsonPath
    phase: str | None  # the id of the phase in which the node is evaluated
    variable_task: Task | None  # None if the node is part of a transition's condition
    allows_wildcard: bool = False  # task("*") is valid only inside all_tasks_in_phase() and the like


class Flow:
    def __init__(self, body: Json, names: FlowNames, *, legacy: bool = False) -> None:
        self.body = body
        self.names = names
        self.legacy = legacy
        self.phases = [_phase(*item) for item in _with_ids(body, "phases")]
        self.tasks = [_task(*item, legacy=legacy) for item in _with_ids(body, "tasks")]
        self.transitions = [transition for phase in self.phases for transition in phase.transitions]
        self.tasks_by_id = {task.id: task for task in self.tasks}
        self.tasks_in: dict[str, list[Task]] = {phase.id: [] for phase in self.phases}
        for task in self.tasks:
            if task.phase in self.tasks_in:
                self.tasks_in[task.phase].append(task)
        self._next: dict[str, set[str]] = {phase.id: set() for phase in self.phases}
        for phase in self.phases:
            gotos = (transition.goto for transition in phase.transitions)
            self._next[phase.id].update(goto for goto in gotos if goto in self.tasks_in)
        self._later_phases: dict[str, set[str]] = {}

    @classmethod
    def of(cls, config: Config, names: FlowNames) -> Self:
        return cls(config.configuration, names, legacy=config.key.component == LEGACY_FLOW)

    @cached_property
    def start_phases(self) -> list[str]:
        """Lists the ids of the phases that no transition leads to. A valid conditional flow has exactly one."""
        targets = set().union(*self._next.values())
        return [phase for phase in self._next if phase not in targets]

    @cached_property
    def jobs(self) -> list[Task]:
        return [task for task in self.tasks if task.kind == "job" and task.enabled]

    @cached_property
    def setters(self) -> dict[str, list[Task]]:
        """Maps each flow variable's name to the enabled tasks that set the variable."""
        setters: dict[str, list[Task]] = {}
        for task in self.tasks:
            if task.kind == "variable" and task.enabled and isinstance(task.spec.get("name"), str):
                setters.setdefault(task.spec["name"], []).append(task)
        return setters

    @cached_property
    def nodes(self) -> list[ConditionNode]:
        """Lists every operator, function call and value in the flow's conditions and enabled variable tasks."""
        roots = [
            ConditionNode(transition.condition, (*transition.path, "condition"), phase.id, None)
            for phase in self.phases
            for transition in phase.transitions
        ]
        for task in chain.from_iterable(self.setters.values()):
            roots.append(ConditionNode(task.spec.get("source", {}), task.at("source"), task.phase, task))
        return [node for root in roots if isinstance(root.tree, dict) for node in nodes_under(root)]

    def depends_on(self, phase: Phase) -> list[str]:
        """Returns the ids of the phases that a legacy flow's phase waits for."""
        return ids_in(dig(self.body, *phase.path, "dependsOn"))

    def enabled_tasks(self, phase: Phase, kind: str) -> list[Task]:
        return [task for task in self.tasks_in[phase.id] if task.enabled and task.kind == kind]

    def readers(self, variable: str) -> list[ConditionNode]:
        nodes = (node for node in self.nodes if node.tree.get("type") == "variable")
        return [node for node in nodes if node.tree.get("value") == variable]

    def leads_to(self, earlier: str | None, later: str | None) -> bool:
        """Says whether a run can get from the first phase to the second by following one or more transitions."""
        if earlier not in self._next:
            return False
        if earlier not in self._later_phases:
            self._later_phases[earlier] = reachable(self._next[earlier], self._next.__getitem__)
        return later in self._later_phases[earlier]

    def reachable_phases(self, stopping_at: Set[str | None] = frozenset()) -> set[str]:
        """Returns the ids of the phases that a run can reach from the start, if it stops at any of the given phases."""
        return reachable(self.start_phases, lambda phase: () if phase in stopping_at else self._next[phase])

    def variables_at(self, job: Task) -> list[str]:
        """Lists the flow variables that may be set when a job starts: those from its phase or an earlier one."""
        return [
            name
            for name, tasks in self.setters.items()
            if any(task.phase == job.phase or self.leads_to(task.phase, job.phase) for task in tasks)
        ]

    def with_phase_or_task_key(self, finding: Finding) -> Finding:
        """Prefixes a finding's message with the phase or task that it is about, as in `task "orders": ...`."""
        match finding.path[:2], as_id(dig(self.body, *finding.path[:2], "id")):
            case ["phases", _], str(phase):
                return replace(finding, message=f'phase "{self.names.phase_key(phase)}": {finding.message}')
            case ["tasks", _], str(task):
                return replace(finding, message=f'task "{self.names.task_key(task)}": {finding.message}')
        return finding


def as_number(value: Json) -> Decimal | None:
    is_number = type(value) in (int, float, str) and _NUMBER.fullmatch(str(value))
    return Decimal(str(value)) if is_number else None


def as_id(value: Json) -> str | None:
    """Returns a phase or task id as text, since Keboola treats 1 and "1" as one id. Other types give None."""
    return str(value) if type(value) in (str, int) else None


def task_kind(spec: Json) -> Json:
    """Returns a task's `type`. Real flows have job tasks with no `type`, so a `componentId` implies "job"."""
    return spec.get("type", "job" if "componentId" in spec else None) if isinstance(spec, dict) else None


def nodes_under(top: ConditionNode) -> Iterator[ConditionNode]:
    pending = [top]
    while pending:
        yield (node := pending.pop())
        inside = node.allows_wildcard or node.tree.get("operator") in _WILDCARD_OPERATORS
        for index, operand in reversed(list(objects_in(node.tree.get("operands")))):
            path = (*node.path, "operands", index)
            pending.append(node._replace(tree=operand, path=path, allows_wildcard=inside))


def reachable(starts: Iterable[_Vertex], successors: Callable[[_Vertex], Iterable[_Vertex]]) -> set[_Vertex]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        unseen = set(successors(pending.pop())) - seen
        seen |= unseen
        pending += unseen
    return seen


def _with_ids(body: Json, field: str) -> Iterator[tuple[JsonPath, str, JsonObject]]:
    for index, item in objects_in(dig(body, field)):
        if (item_id := as_id(item.get("id"))) is not None:
            yield (field, index), item_id, item


def _phase(path: JsonPath, phase_id: str, phase: JsonObject) -> Phase:
    transitions = []
    for index, step in objects_in(phase.get("next")):
        step_id, goto = as_id(step.get("id")), as_id(step.get("goto"))
        transitions.append(Transition((*path, "next", index), step_id, goto, step.get("condition")))
    return Phase(path, phase_id, transitions)


def _task(path: JsonPath, task_id: str, task: JsonObject, *, legacy: bool) -> Task:
    spec = task["task"] if isinstance(task.get("task"), dict) else {}
    kind = "job" if legacy else task_kind(spec)
    return Task(path, task_id, as_id(task.get("phase")), task.get("enabled") is not False, kind, spec)
