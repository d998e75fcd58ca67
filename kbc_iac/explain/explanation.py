"""Gathers all that the files say about one address. It holds sensitive values, which its report masks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.engine.load.source_lines import part_of
from kbc_iac.explain.job_bodies import Body, bodies_of, row_address
from kbc_iac.explain.placeholder_values import Substitution, substitutions
from kbc_iac.explain.task_variables import Start, start_of
from kbc_iac.flows.checks import Flow
from kbc_iac.kinds.configuration.check.project_after_apply import Project, target_of
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Row
from kbc_iac.model.derived_ids import composed
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import KbcIacError, Place, did_you_mean, error
from kbc_iac.model.json_values import JsonPath
from kbc_iac.templates.file_report import Report
from kbc_iac.templates.fill_placeholders import Scope


class User(NamedTuple):
    address: str
    kind: str
    place: Place


@dataclass(frozen=True)
class Explanation:
    address: str
    environment: str
    resource: ConfigResource
    row: Row | None  # where the address names one
    place: Place
    substitutions: list[Substitution]
    flow: Flow | None
    bodies: list[Body]
    starts: list[Start]  # a flow's own job tasks; for a configuration, the tasks that run it
    users: list[User]  # what else links to it


def explain(address: str, desired: DesiredConfigs, scope: Scope) -> Explanation:
    project = Project(desired, None)
    resource, row = look_up(address, desired)
    config = resource.content
    path: JsonPath = ("rows", config.rows.index(row)) if row else ()
    is_flow = config.key.component in FLOWS
    is_job = config.key.component not in (*FLOWS, SCHEDULER, SHARED_CODE, VARIABLES)
    parts = _written_parts(resource, path, project, is_job=is_job)
    flow = project.flow(config.key) if is_flow else None
    own_starts = [start_of(task, resource, project) for task in flow.jobs] if flow else []
    return Explanation(
        address,
        desired.environment,
        resource,
        row,
        resource.place(path),
        substitutions(parts, scope),
        flow,
        list(bodies_of(resource, row, project, scope.files)) if is_job else [],
        list(_starts_of(resource, row, project)) if is_job else own_starts,
        [user for user in _users(resource, row, project) if not (is_job and user.kind == "task")],
    )


def look_up(address: str, desired: DesiredConfigs) -> tuple[ConfigResource, Row | None]:
    address = composed(address)
    known: dict[str, tuple[ConfigResource, Row | None]] = {}
    for resource in desired.resources.values():
        known[resource.address] = resource, None
        if address.startswith(file_address(resource.address)):
            for row_id in resource.row_ids.values():
                known[row_address(resource, row_id)] = resource, resource.content.row(row_id)
    if address not in known:
        hint = did_you_mean(address, known, "an address is a kind and a file name, such as config.orders")
        raise KbcIacError(error("unknown-address", f'no file defines "{address}"', hint))
    return known[address]


def _written_parts(
    resource: ConfigResource, path: JsonPath, project: Project, *, is_job: bool
) -> Iterator[tuple[Report, JsonPath]]:
    """A job's body is also made of the root under its row, and of the values and code that it links to."""
    report, own = part_of(resource, path)
    yield report, own
    if not is_job:
        return
    yield from ((report, (key,)) for key in ("configuration", "blocks", "variables"))
    for one in links(resource.content, project.configs):
        is_used = not path or one.path[0] != "rows" or one.path[:2] == path
        linked = project.resources.get(one.target)
        if is_used and linked and one.part and (row := linked.content.row(one.part)):
            yield part_of(linked, ("rows", linked.content.rows.index(row)))


def _starts_of(resource: ConfigResource, row: Row | None, project: Project) -> Iterator[Start]:
    for key, holder in project.resources.items():
        for task in project.flow(key).jobs if key.component in FLOWS else ():
            if target_of(task) == resource.content.key:
                start = start_of(task, holder, project)
                if row is None or row.id in start.jobs:
                    yield start


def _users(resource: ConfigResource, row: Row | None, project: Project) -> Iterator[User]:
    for holder in project.resources.values():
        for one in links(holder.content, project.configs):
            if one.target == resource.content.key and one.part == (row.id if row else None):
                yield User(holder.address, one.purpose, holder.place(one.path))
