"""A flow's body, read leniently for the rules: whatever has the wrong shape is left out."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from kbc_iac.flows.expressions import FlowNames
from kbc_iac.model.diagnostics import Finding
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in

AGGREGATES = ("ALL_TASKS_IN_PHASE", "ANY_TASKS_IN_PHASE", "ANY_TASKS_IN_ANY_PHASE")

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
    kind: Json
    spec: JsonObject  # the inner `task`

    def at(self, *steps: str | int) -> JsonPath:
        return (*self.path, "task", *steps)


class Node(NamedTuple):
    """One node of a condition, or of a variable's source."""

    tree: JsonObject
    path: JsonPath
    phase: str | None  # where it is evaluated
    setter: Task | None  # the variable task that it belongs to, if not to a transition
    in_aggregate: bool = False


class Flow:
    def __init__(self, body: Json, names: FlowNames, *, legacy: bool = False) -> None:
        self.body = body
        self.names = names
        self.legacy = legacy
        self.phases = [_phase(*found) for found in _with_ids(body, "phases")]
        self.tasks = [_task(*found, legacy=legacy) for found in _with_ids(body, "tasks")]
        self.tasks_by_id = {task.id: task for task in self.tasks}
        self.tasks_in: dict[str, list[Task]] = {phase.id: [] for phase in self.phases}
        for task in self.tasks:
            if task.phase in self.tasks_in:
                self.tasks_in[task.phase].append(task)
        self._successors: dict[str, set[str]] = {phase.id: set() for phase in self.phases}
        for phase in self.phases:
            gotos = (transition.goto for transition in phase.transitions)
            self._successors[phase.id].update(goto for goto in gotos if goto in self.tasks_in)
        self._after: dict[str, set[str]] = {}

    @cached_property
    def entries(self) -> list[str]:
        """The phases that no transition leads to. A flow starts at the only one."""
        targets = set().union(*self._successors.values())
        return [phase for phase in self._successors if phase not in targets]

    @cached_property
    def jobs(self) -> list[Task]:
        return [task for task in self.tasks if task.kind == "job" and task.enabled]

    @cached_property
    def setters(self) -> dict[str, list[Task]]:
        """The enabled variable tasks, by the name that they set."""
        setters: dict[str, list[Task]] = {}
        for task in self.tasks:
            if task.kind == "variable" and task.enabled and isinstance(task.spec.get("name"), str):
                setters.setdefault(task.spec["name"], []).append(task)
        return setters

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node that a run may evaluate."""
        roots = [
            Node(transition.condition, (*transition.path, "condition"), phase.id, None)
            for phase in self.phases
            for transition in phase.transitions
        ]
        for tasks in self.setters.values():
            roots += [
                Node(task.spec.get("source", {}), task.at("source"), task.phase, task) for task in tasks
            ]
        return [node for root in roots if isinstance(root.tree, dict) for node in nodes_under(root)]

    def readers(self, variable: str) -> list[Node]:
        nodes = (node for node in self.nodes if node.tree.get("type") == "variable")
        return [node for node in nodes if node.tree.get("value") == variable]

    def leads_to(self, earlier: str | None, later: str | None) -> bool:
        """Whether one or more transitions lead from one phase to the other."""
        if earlier not in self._successors:
            return False
        if earlier not in self._after:
            self._after[earlier] = reachable(self._successors[earlier], self._successors.__getitem__)
        return later in self._after[earlier]

    def visited(self, stopping_at: Set[str | None] = frozenset()) -> set[str]:
        """The phases that a run can come to, if it never leaves those in `stopping_at`."""
        return reachable(self.entries, lambda phase: () if phase in stopping_at else self._successors[phase])

    def variables_at(self, job: Task) -> list[str]:
        """The flow variables that may be set when a job starts: those of its own phase too."""
        return [
            name
            for name, tasks in self.setters.items()
            if any(task.phase == job.phase or self.leads_to(task.phase, job.phase) for task in tasks)
        ]

    def with_phase_or_task_key(self, finding: Finding) -> Finding:
        """The finding, opening with the key of the phase or task that it lies in."""
        match finding.path[:2], as_id(dig(self.body, *finding.path[:2], "id")):
            case ["phases", _], str(phase):
                return replace(finding, message=f'phase "{self.names.phase_key(phase)}": {finding.message}')
            case ["tasks", _], str(task):
                return replace(finding, message=f'task "{self.names.task_key(task)}": {finding.message}')
        return finding


def as_id(value: Json) -> str | None:
    """Keboola compares ids as text."""
    return str(value) if type(value) in (str, int) else None


def task_kind(spec: Json) -> Json:
    """Some flows in production have job tasks with no `type`."""
    return spec.get("type", "job" if "componentId" in spec else None) if isinstance(spec, dict) else None


def nodes_under(top: Node) -> Iterator[Node]:
    pending = [top]
    while pending:
        yield (node := pending.pop())
        inside = node.in_aggregate or node.tree.get("operator") in AGGREGATES
        for index, operand in reversed(list(objects_in(node.tree.get("operands")))):
            path = (*node.path, "operands", index)
            pending.append(node._replace(tree=operand, path=path, in_aggregate=inside))


def reachable(starts: Iterable[_Vertex], successors: Callable[[_Vertex], Iterable[_Vertex]]) -> set[_Vertex]:
    seen = set(starts)
    pending = list(seen)
    while pending:
        fresh = set(successors(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return seen


def _with_ids(body: Json, field: str) -> Iterator[tuple[JsonPath, str, JsonObject]]:
    for index, item in objects_in(dig(body, field)):
        if (item_id := as_id(item.get("id"))) is not None:
            yield (field, index), item_id, item


def _phase(path: JsonPath, phase_id: str, phase: JsonObject) -> Phase:
    transitions = [
        Transition(
            (*path, "next", index), as_id(step.get("id")), as_id(step.get("goto")), step.get("condition")
        )
        for index, step in objects_in(phase.get("next"))
    ]
    return Phase(path, phase_id, transitions)


def _task(path: JsonPath, task_id: str, wrapper: JsonObject, *, legacy: bool) -> Task:
    spec = wrapper["task"] if isinstance(wrapper.get("task"), dict) else {}
    kind = "job" if legacy else task_kind(spec)
    return Task(path, task_id, as_id(wrapper.get("phase")), wrapper.get("enabled") is not False, kind, spec)
