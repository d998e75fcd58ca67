"""Works out the jobs that a configuration runs with its default values, and where each `{{ variable }}` is used."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kbc_iac.files.read_files import ProjectFiles
from kbc_iac.flows.prepare_job import Job, Placeholder, bodies_to_run, id_at, prepare_job, variables_config_of
from kbc_iac.flows.simulator.job_start_errors import job_start_error
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.address import Address
from kbc_iac.model.configuration import Row
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import JsonPath, dig


class DefaultJob(NamedTuple):
    row: str | None  # the row's id, if the configuration has rows
    job: Job
    uses: dict[str, list[Place]]  # where each `{{ name }}` is written, whether or not it is declared
    values_from: str | None  # the address of the default set of variable values
    failure: str | None


def default_jobs(
    resource: ConfigResource, row: Row | None, project: ProjectAfterApply, files: ProjectFiles
) -> Iterator[DefaultJob]:
    for row_id, body in bodies_to_run(resource.content, {"configRowIds": [row.id]} if row else None).items():
        job = prepare_job(body, project.configs)
        uses: dict[str, list[Place]] = {name: [] for name in job.declared or ()}
        seen: Counter[tuple[JsonPath, str]] = Counter()  # how often a tag has occurred in each string so far
        for placeholder in dict.fromkeys(job.placeholders()):
            tag = placeholder.tag
            if (name := tag.name if tag.kind == "vault" else tag.variable) is not None:
                start = resource.place(_written_at(placeholder.path, row_id, resource))
                places = _lines_with(placeholder, start, files)
                place = next(islice(places, seen[placeholder.path, tag.text], None), start)
                uses.setdefault(name, []).append(place)
                seen[placeholder.path, tag.text] += 1
        variables, default = variables_config_of(job, project.configs), id_at(body, "variables_values_id")
        values_from = None
        if variables and default:
            values_from = row_address(project.resources[variables.key], default)
        yield DefaultJob(row_id, job, uses, values_from, job_start_error(job, {}, project.configs))


def row_address(resource: ConfigResource, row_id: str) -> str:
    address = Address(resource.address)
    return address.part("sets" if address.is_part else "rows", resource.part_key(row_id) or row_id)


def _written_at(path: JsonPath, row_id: str | None, resource: ConfigResource) -> JsonPath:
    for index, row in enumerate(resource.content.rows):
        if row.id == row_id and dig(row.configuration, *path) is not None:
            return "rows", index, "configuration", *path
    return "configuration", *path


def _lines_with(placeholder: Placeholder, start: Place, files: ProjectFiles) -> Iterator[Place]:
    """Finds the lines of a file that contain a placeholder, from a given line on. Skips shared code placeholders."""
    if placeholder.snippet or start.line is None:
        return
    lines = enumerate(files.text(start.file).split("\n")[start.line - 1 :], start=start.line)
    yield from (Place(start.file, number) for number, line in lines if placeholder.tag.text in line)
