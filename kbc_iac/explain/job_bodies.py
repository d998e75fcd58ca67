"""The jobs of a configuration that is started with no parameters, and where their variables are used."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kbc_iac.files.read_files import ProjectFiles
from kbc_iac.flows.prepare_job import Job, Placeholder, bodies_to_run, id_at, prepare_job, variables_config_of
from kbc_iac.flows.simulator.job_start_errors import job_start_error
from kbc_iac.kinds.configuration.check.project_after_apply import Project
from kbc_iac.kinds.configuration.load.file_forms import part_address
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Row
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import JsonPath, dig


class Body(NamedTuple):
    row: str | None  # its id
    job: Job
    uses: dict[str, list[Place]]  # of each `{{ name }}`, declared or not
    values_from: str | None  # the address of the default set
    failure: str | None


def bodies_of(
    resource: ConfigResource, row: Row | None, project: Project, files: ProjectFiles
) -> Iterator[Body]:
    for row_id, body in bodies_to_run(resource.content, {"configRowIds": [row.id]} if row else None).items():
        job = prepare_job(body, project.configs)
        uses: dict[str, list[Place]] = {name: [] for name in job.declared or ()}
        earlier: Counter[tuple[JsonPath, str]] = Counter()  # lines of one text that have the same tag
        for placeholder in dict.fromkeys(job.placeholders()):
            tag = placeholder.tag
            if (name := tag.name if tag.kind == "vault" else tag.variable) is not None:
                start = resource.place(_written_at(placeholder.path, row_id, resource))
                places = _lines_with(placeholder, start, files)
                uses.setdefault(name, []).append(
                    next(islice(places, earlier[placeholder.path, tag.text], None), start)
                )
                earlier[placeholder.path, tag.text] += 1
        declaration, default = variables_config_of(job, project.configs), id_at(body, "variables_values_id")
        values_from = (
            row_address(project.resources[declaration.key], default) if declaration and default else None
        )
        yield Body(row_id, job, uses, values_from, job_start_error(job, {}, project.configs))


def row_address(resource: ConfigResource, row_id: str) -> str:
    key = next((key for key, other in resource.row_ids.items() if other == row_id), row_id)
    is_part = resource.address != file_address(resource.address)
    return part_address(resource.address, "sets" if is_part else "rows", key)


def _written_at(path: JsonPath, row_id: str | None, resource: ConfigResource) -> JsonPath:
    for index, row in enumerate(resource.content.rows):
        if row.id == row_id and dig(row.configuration, *path) is not None:
            return "rows", index, "configuration", *path
    return "configuration", *path


def _lines_with(placeholder: Placeholder, start: Place, files: ProjectFiles) -> Iterator[Place]:
    """A statement is placed at its first line. What shared code brings stays at the line that inserts it."""
    if placeholder.snippet or start.line is None:
        return
    lines = enumerate(files.text(start.file).split("\n")[start.line - 1 :], start=start.line)
    yield from (Place(start.file, number) for number, line in lines if placeholder.tag.text in line)
