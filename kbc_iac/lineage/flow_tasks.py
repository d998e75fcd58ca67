"""Which jobs a flow runs, and in which order."""

from collections.abc import Iterator
from functools import cache, cached_property

from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.flows.flow_graph import Flow, Task, reachable
from kbc_iac.flows.prepare_job import ids_in, key_run_by
from kbc_iac.lineage.graph import TableGraph
from kbc_iac.lineage.jobs import Job, JobId
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.content import ResourceKey


class FlowTasks:
    def __init__(self, graph: TableGraph) -> None:
        self._graph = graph
        self.flow = cache(self._flow)

    @cached_property
    def keys(self) -> list[ResourceKey]:
        """The flows that are enabled."""
        configs = self._graph.configs
        return [key for key in configs if key.component in FLOWS and not configs[key].disabled]

    def jobs_of_task(self, flow: ResourceKey, task: Task) -> list[Job]:
        """Returns the jobs that a task starts. If it runs a flow, those are all the jobs in that flow."""
        nested = reachable(self._flow_run_by(task), self._flows_run_by)
        tasks = [(flow, task), *((key, inner) for key in sorted(nested) for inner in self.flow(key).jobs)]
        return [job for key, each in tasks for job in self._own_jobs(key, each)]

    def jobs_of_flow(self, flow: ResourceKey) -> set[Job]:
        return {job for task in self.flow(flow).jobs for job in self.jobs_of_task(flow, task)}

    def replaced_values(self, job: Job) -> set[str]:
        """Returns those default values of a job's variables that some flow may replace."""
        if not job.variables:
            return set()
        names: set[str] = set()
        for flow in map(self.flow, self.keys):
            names.update(flow.setters)
            for spec in (task.spec for task in flow.jobs if key_run_by(task.spec) == job.key):
                if spec.get("variableValuesId") or spec.get("variableValuesData"):
                    names.update(job.variables)
        return {value for name, value in job.variables.items() if name in names and value}

    def runs_before(self, key: ResourceKey, first: Task, second: Task) -> bool:
        """Says whether a run of a flow can get to the second task after it has finished the first."""
        flow = self.flow(key)
        if not flow.legacy:
            return flow.leads_to(first.phase, second.phase)
        needs = {phase.id: flow.depends_on(phase) for phase in flow.phases}
        return first.phase in reachable(needs.get(second.phase or "", ()), lambda id_: needs.get(id_, ()))

    def _flow(self, key: ResourceKey) -> Flow:
        return Flow.of(self._graph.configs[key], FlowNames())

    def _own_jobs(self, flow: ResourceKey, task: Task) -> Iterator[Job]:
        if inline := self._graph.jobs.get(JobId(flow, "task", task.id)):
            yield inline
        elif (key := key_run_by(task.spec)).component not in FLOWS:
            rows = ids_in(task.spec.get("configRowIds"))
            jobs = (job for job in self._graph.jobs_by_key.get(key, ()) if job.id.kind == "job")
            yield from (job for job in jobs if not rows or job.row is None or job.row in rows)

    def _flow_run_by(self, task: Task) -> list[ResourceKey]:
        key = key_run_by(task.spec)
        return [key] if key.component in FLOWS and key in self._graph.configs else []

    def _flows_run_by(self, key: ResourceKey) -> Iterator[ResourceKey]:
        return (nested for task in self.flow(key).jobs for nested in self._flow_run_by(task))
