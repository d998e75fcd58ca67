"""Finds the tables of linked buckets, and their originals in the projects that share them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbc_iac.kinds.bucket.content import LINK
from kbc_iac.lineage_report.project_nodes import ProjectNodes, ProjectTable
from kbc_iac.lineage_report.view import JobNode
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.storage_ids import BUCKET, bucket_of


class LinkedTable(NamedTuple):
    original: ProjectTable | None  # None if its project is not among the chosen environments
    table: ProjectTable
    link: JobNode
    place: Place


def linked_tables(projects: Sequence[ProjectNodes]) -> Iterator[LinkedTable]:
    # A project's id is unique only within its stack.
    by_id = {(_stack(project), project.environment.project_id): project for project in projects}
    for project in projects:
        for key, bucket in project.desired.of_kind(BUCKET).resources.items():
            if bucket.drop or not (link := bucket.content.settings.get(LINK)):
                continue
            sharing = by_id.get((_stack(project), link["project"]))
            names = _names_in(key.id, project) | (_names_in(link["bucket"], sharing) if sharing else set())
            for name in sorted(names):
                original = ProjectTable(sharing, f"{link['bucket']}.{name}") if sharing else None
                table = ProjectTable(project, f"{key.id}.{name}")
                yield LinkedTable(original, table, project.link(bucket), project.place_in(bucket, LINK))


def _stack(project: ProjectNodes) -> str:
    return (project.environment.url or "").rstrip("/")


def _names_in(bucket: str, project: ProjectNodes) -> set[str]:
    return {table.rpartition(".")[2] for table in project.table_ids if bucket_of(table) == bucket}
