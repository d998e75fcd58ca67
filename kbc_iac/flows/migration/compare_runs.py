"""Simulates a legacy flow and its conditional form over the outcomes of their tasks, and says what differs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import combinations
from random import Random

from kbc_iac.flows.flow_graph import Flow, reachable
from kbc_iac.flows.simulator import JobOutcome, Run, Scenario, simulate
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.model.check_findings import quoted
from kbc_iac.model.json_values import dig

MOST_TASKS_COMBINED = 8  # up to this many tasks, every combination of failures is run
SAMPLE = 200

_START = datetime(2026, 1, 1, tzinfo=UTC)
_FAILS = [[JobOutcome("user_error")]]


@dataclass
class Compared:
    runs: int = 0
    is_exhaustive: bool = True
    differences: list[str] = field(default_factory=list)  # in which jobs run, what they wait for, or failing
    waits_longer: bool = False  # whether a job would wait for one that ran beside it
    lost_order: str | None = None  # a job that would no longer wait for one that it needs
    assumptions: set[Assumption] = field(default_factory=set)


def compare_runs(legacy: Flow, conditional: Flow) -> Compared:
    tasks = [task.id for task in legacy.jobs]
    result = Compared(is_exhaustive=len(tasks) <= MOST_TASKS_COMBINED)
    _compare_order(legacy, conditional, result)
    examples: dict[str, str] = {}  # the simplest of each kind of difference
    for failing in _all_failures(tasks) if result.is_exhaustive else _sample_of_failures(legacy):
        old, new = (run_with_failures(flow, failing) for flow in (legacy, conditional))
        result.runs += 1
        result.assumptions |= old.assumptions | new.assumptions
        for kind, difference in _differences(legacy, old, new):
            examples.setdefault(kind, f"{_if_failing(legacy, failing)}, {difference}")
    result.differences += examples.values()
    return result


def run_with_failures(flow: Flow, failing: Iterable[str]) -> Run:
    return simulate(flow, {}, Scenario(_START, dict.fromkeys(failing, _FAILS)))


def tolerated_jobs(legacy: Flow) -> list[str]:
    return [task.id for task in legacy.jobs if dig(legacy.body, *task.path, "continueOnFailure") is True]


def _all_failures(tasks: Sequence[str]) -> Iterator[Sequence[str]]:
    return (failing for count in range(len(tasks) + 1) for failing in combinations(tasks, count))


def _sample_of_failures(legacy: Flow) -> list[Sequence[str]]:
    """Returns no failure, every single one, and random mixes. Few tasks that stop the flow fail, so runs get far."""
    tasks, tolerated = [task.id for task in legacy.jobs], tolerated_jobs(legacy)
    random = Random(0)
    mixes = (
        tuple(task for task in tasks if random.random() < (0.5 if task in tolerated else 2 / len(tasks)))
        for _ in range(SAMPLE)
    )
    return sorted(dict.fromkeys([(), *((task,) for task in tasks), tuple(tolerated), *mixes]), key=len)


def _if_failing(legacy: Flow, failing: Sequence[str]) -> str:
    if not failing:
        return "if no job fails"
    return f"if {_names(legacy, failing)} {'fails' if len(failing) == 1 else 'fail'}"


def _differences(legacy: Flow, old: Run, new: Run) -> Iterator[tuple[str, str]]:
    before, after = _jobs(old), _jobs(new)
    if lost := [task for task in before if task not in after]:
        yield "fewer jobs", f"{_names(legacy, lost)} would no longer run"
    if added := [task for task in after if task not in before]:
        yield "more jobs", f"{_names(legacy, added)} would now run"
    if new.status != ("success" if old.status == "warning" else old.status):
        yield "status", f"the flow would end as {new.status}, and not as {old.status}"


def _compare_order(legacy: Flow, conditional: Flow, result: Compared) -> None:
    """Compares what each job waits for. The runs alone would miss a wait for a job that is allowed to fail."""
    waits = {phase.id: legacy.depends_on(phase) for phase in legacy.phases}
    earlier = {phase: reachable(waits[phase], waits.__getitem__) for phase in waits}
    visits = run_with_failures(conditional, ()).visits
    turn = {run.task.id: number for number, visit in enumerate(visits) for run in visit.tasks}
    jobs = [task for task in legacy.jobs if task.id in turn]
    for task in jobs:
        name = _names(legacy, [task.id])
        before = [other.id for other in jobs if other.phase in earlier[str(task.phase)]]
        now = [other.id for other in jobs if turn[other.id] < turn[task.id]]
        if lost := [other for other in before if other not in now]:
            result.lost_order = f"{name} would no longer wait for {_names(legacy, lost)}"
        if added := [other for other in now if other not in before]:
            result.waits_longer = True
            result.differences.append(f"{name} would also wait for {_names(legacy, added)}")


def _jobs(run: Run) -> list[str]:
    return [task.task.id for task in run.tasks if task.task.kind == "job"]


def _names(flow: Flow, tasks: Iterable[str]) -> str:
    return quoted(map(flow.names.task_key, tasks))
