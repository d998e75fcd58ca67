"""The changing state of a simulated run: the clock, and the latest result of each phase and task."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from kbc_iac.flows.flow_graph import Flow, Phase
from kbc_iac.flows.prepare_job import Configs
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.flows.simulator.run_results import Run, TaskRun, TaskStatus, Visit
from kbc_iac.flows.simulator.scenario import Scenario

_WORST_FIRST: tuple[TaskStatus, ...] = ("terminated", "application_error", "user_error")
_CENTURY = 100 * 365 * 86400  # seconds; the clock stops here, so that an absurd delay cannot overflow a date


class RunState:
    def __init__(self, flow: Flow, configs: Configs, scenario: Scenario) -> None:
        self.flow = flow
        self.configs = configs
        self.scenario = scenario
        self.run = Run()
        self.elapsed = 0.0  # seconds
        self.has_repeated_delays = False
        self.jobs_created = 0
        self.phases: dict[str, Visit] = {}
        self.tasks: dict[str, TaskRun] = {}
        self.visit_counts: Counter[str | None] = Counter()
        self.set_in_this_phase: set[str] = set()

    def assume(self, assumption: Assumption) -> None:
        self.run.assumptions.add(assumption)

    def moment(self, elapsed: float) -> datetime:
        start = self.scenario.start
        return (start.astimezone(UTC) + timedelta(seconds=min(elapsed, _CENTURY))).astimezone(start.tzinfo)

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
