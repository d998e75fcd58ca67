"""Collects what `kbc-iac explain` shows about one resource or row. Sensitive values are not yet masked here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.engine.load.source_lines import find_in_file
from kbc_iac.explain.default_jobs import DefaultJob, default_jobs, row_address
from kbc_iac.explain.placeholder_values import Substitution, substitutions
from kbc_iac.explain.task_variables import JobTask, explain_job_task
from kbc_iac.flows.flow_graph import Flow
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply, target_of
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Row
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Place, did_you_mean, fatal
from kbc_iac.model.json_values import JsonPath
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Scope


class Referrer(NamedTuple):
    address: str
    purpose: str  # as in `Link`
    place: Place


@dataclass(frozen=True)
class Explanation:
    address: str
    environment: str
    resource: ConfigResource
    row: Row | None  # set if the address names a row
    place: Place
    substitutions: list[Substitution]
    flow: Flow | None
    jobs: list[DefaultJob]
    job_tasks: list[JobTask]  # for a flow, its job tasks; for a configuration, the tasks that run it
    referrers: list[Referrer]  # the other resources that refer to this one


def explain(address: str, desired: DesiredConfigs, scope: Scope) -> Explanation:
    project = ProjectAfterApply(desired, None)
    resource, row = look_up(address, desired)
    config = resource.content
    path: JsonPath = ("rows", config.rows.index(row)) if row else ()
    is_flow = config.key.component in FLOWS
    is_job = config.key.component not in (*FLOWS, SCHEDULER, SHARED_CODE, VARIABLES)
    parts = _written_parts(resource, path, project, is_job=is_job)
    flow = project.flow(config.key) if is_flow else None
    own_tasks = [explain_job_task(task, resource, project) for task in flow.jobs] if flow else []
    return Explanation(
        address,
        desired.environment,
        resource,
        row,
        resource.place(path),
        substitutions(parts, scope),
        flow,
        list(default_jobs(resource, row, project, scope.files)) if is_job else [],
        list(_tasks_that_run(resource, row, project)) if is_job else own_tasks,
        [link for link in _referrers(resource, row, project) if not (is_job and link.purpose == "task")],
    )


def look_up(address: str, desired: DesiredConfigs) -> tuple[ConfigResource, Row | None]:
    address = normalize_accents(address)
    known: dict[str, tuple[ConfigResource, Row | None]] = {}
    for resource in desired.resources.values():
        known[resource.address] = resource, None
        if address.startswith(Address(resource.address).root):
            for row_id in resource.row_ids.values():
                known[row_address(resource, row_id)] = resource, resource.content.row(row_id)
    if address not in known:
        hint = did_you_mean(address, known, "an address is a kind and a file name, such as config.orders")
        raise fatal("unknown-address", f'no file defines "{address}"', hint)
    return known[address]


def _written_parts(
    resource: ConfigResource, path: JsonPath, project: ProjectAfterApply, *, is_job: bool
) -> Iterator[tuple[FileReport, JsonPath]]:
    """Yields the sections of files that a resource's values come from, each as (file, path within the file).

    If the resource runs as a job, that includes its parent configuration, variable values and shared code.
    """
    report, own_path = find_in_file(resource, path)
    yield report, own_path
    if not is_job:
        return
    yield from ((report, (key,)) for key in ("configuration", "blocks", "variables"))
    for link in links(resource.content, project.configs):
        is_used = not path or link.path[0] != "rows" or link.path[:2] == path
        linked = project.resources.get(link.target)
        if is_used and linked and link.part and (row := linked.content.row(link.part)):
            yield find_in_file(linked, ("rows", linked.content.rows.index(row)))


def _tasks_that_run(
    resource: ConfigResource, row: Row | None, project: ProjectAfterApply
) -> Iterator[JobTask]:
    for key, owner in project.resources.items():
        for task in project.flow(key).jobs if key.component in FLOWS else ():
            if target_of(task) == resource.content.key:
                job_task = explain_job_task(task, owner, project)
                if row is None or row.id in job_task.jobs:
                    yield job_task


def _referrers(resource: ConfigResource, row: Row | None, project: ProjectAfterApply) -> Iterator[Referrer]:
    for owner in project.resources.values():
        for link in links(owner.content, project.configs):
            if link.target == resource.content.key and link.part == (row.id if row else None):
                yield Referrer(owner.address, link.purpose, owner.place(link.path))
