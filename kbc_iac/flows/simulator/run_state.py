"""The changing state of a simulated run: the clock, and the latest result of each phase and task."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from kbc_iac.flows.flow_graph import Flow, Phase, Task
from kbc_iac.flows.prepare_job import Configs
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.run_results import Run, TaskRun, TaskStatus, Visit
from kbc_iac.flows.simulator.run_values import RunValues, values_of_run
from kbc_iac.flows.simulator.scenario import NestedFlow, Scenario

_WORST_FIRST: tuple[TaskStatus, ...] = ("terminated", "application_error", "user_error")
CENTURY = 100 * 365 * 86400  # seconds; the clock stops here, so that an absurd delay cannot overflow a date


class RunState:
    def __init__(
        self,
        flow: Flow,
        configs: Configs,
        scenario: Scenario,
        given: RunValues | None,
        run_flow: Callable[["RunState"], None],
    ) -> None:
        self.flow = flow
        self.configs = configs
        self.scenario = scenario
        self.values = values_of_run(flow, configs, given)
        self.run_flow = run_flow  # for nested flows; importing it would make a cycle
        self.running_flows = [flow]  # this one, and those that it runs inside
        self.run = Run(flow)
        self.elapsed = 0.0  # seconds
        self.has_repeated_delays = False
        self.jobs_created = 0
        self.phases: dict[str, Visit] = {}
        self.tasks: dict[str, TaskRun] = {}
        self.visit_counts: Counter[str | None] = Counter()
        self.set_in_this_phase: set[str] = set()

    def nested(self, nested: NestedFlow, task: Task, started: float) -> "RunState":
        """Returns the state in which the flow that a task runs starts. The clock and the job ids go on."""
        scenario = replace(self.scenario, outcomes=nested.outcomes)
        given = self.values.passed_down(task.spec)
        state = RunState(nested.flow, self.configs, scenario, given, self.run_flow)
        state.running_flows += self.running_flows
        state.elapsed = started
        state.has_repeated_delays = self.has_repeated_delays
        state.jobs_created = self.jobs_created
        return state

    def assume(self, assumption: Assumption) -> None:
        self.run.assumptions.add(assumption)

    def moment(self, elapsed: float) -> datetime:
        start = self.scenario.start
        return (start.astimezone(UTC) + timedelta(seconds=min(elapsed, CENTURY))).astimezone(start.tzinfo)

    def finish_phase(self, phase: Phase, tasks: Sequence[TaskRun]) -> Visit:
        failures = [status for status in _WORST_FIRST if any(task.status == status for task in tasks)]
        if len(failures) > 1:
            self.assume(Assumption.WORST_STATUS)
        if not tasks:
            self.assume(Assumption.EMPTY_PHASE)
        visit = self.phases[phase.id] = Visit(phase, failures[0] if failures else "success", tuple(tasks))
        self.tasks.update((task.task.id, task) for task in tasks)
        self.visit_counts[phase.id] += 1
        self.set_in_this_phase.clear()
        self.run.visits.append(visit)
        return visit

    def fail_at(self, visit: Visit) -> None:
        reason = f'the phase "{self.flow.names.phase_key(visit.phase.id)}" failed, and nothing handles that'
        self.run.fail(reason, "terminated" if visit.status == "terminated" else "error")
