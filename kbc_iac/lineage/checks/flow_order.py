"""Finds a flow that runs a table's reader before its producer. The reader then gets the rows of the run before."""

from collections import defaultdict
from collections.abc import Iterator

from kbc_iac.flows.flow_graph import Task, reachable
from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.jobs import Job
from kbc_iac.model.check_findings import Findings, warning_at
from kbc_iac.model.desired import Resource


def check_flow_order(resource: Resource, data: DataFlow) -> Findings:
    flows = data.flows
    key = resource.content.key
    jobs = [(task, flows.jobs_of_task(key, task)) for task in flows.flow(key).jobs]
    tasks_of: dict[Job, list[Task]] = defaultdict(list)
    for task, started in jobs:
        for job in started:
            tasks_of[job].append(task)

    def name(task: Task) -> str:
        return resource.item_keys.get("tasks", {}).get(task.id, task.id)

    for reader, started in jobs:
        for table in dict.fromkeys(table for job in started for table in data.tables_read(job)):
            producers = [(job, task) for job in _producers(table, data) for task in tasks_of.get(job, ())]
            tasks = (task for _, task in producers)
            if any(task.phase == reader.phase or flows.runs_before(key, task, reader) for task in tasks):
                continue
            later = [
                (job, task)
                for job, task in producers
                if flows.runs_before(key, reader, task) and _surely_runs(task, job)
            ]
            if later and not _feeds(started, [job for job, _ in later], data):
                producer = name(later[0][1])
                message = f'task "{name(reader)}" reads {table} before task "{producer}" writes it'
                place = f'a phase after that of "{producer}"'
                hint = f"move it to {place}, or it gets the rows of the previous run"
                yield warning_at("read-before-write", message, hint, ("configuration", *reader.path), table)


def _producers(table: str, data: DataFlow) -> list[Job]:
    """Returns the jobs that fill a table, or that fill the table which an alias shows."""

    def sources(alias: str) -> Iterator[str]:
        return (job.inputs[0].table for job in data.graph.producers(alias) if job.id.kind == "alias")

    return [job for shown in sorted(reachable([table], sources)) for job in data.graph.producers(shown)]


def _surely_runs(task: Task, producer: Job) -> bool:
    """Says no for a default bucket when the task runs only some rows, since another row may write the table."""
    return bool(producer.outputs or producer.row or not task.spec.get("configRowIds"))


def _feeds(readers: list[Job], producers: list[Job], data: DataFlow) -> bool:
    """Says whether a producer needs what the readers write. Then reading the previous run's rows is the design."""
    made = data.graph.downstream(readers)
    return any(read.table in made for job in producers for read in data.graph.inputs(job))
