"""Finds the tasks and schedules that write `keboola.orchestrator` out. Those that use an address need no edit."""

from collections.abc import Collection, Iterator

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.load.source_lines import find_in_file
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import FLOW, FLOWS, LEGACY_FLOW, SCHEDULER
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonPath, dig
from kbc_iac.model.links import Link
from kbc_iac.syntax.read.document import Document


def calls_in(directory: Directory) -> Iterator[tuple[ConfigResource, Link]]:
    """Yields each task and schedule that starts a flow, as a link from the resource that has it."""
    for key, resource in directory.desired.resources.items():
        for link in links(resource.content, {}) if key.component in (*FLOWS, SCHEDULER) else ():
            if link.target.component in FLOWS and link.part is None:
                yield resource, link


def repointed(
    directory: Directory, flows: Collection[ResourceKey]
) -> Iterator[tuple[Document, JsonPath, str]]:
    """Yields each place in the files that starts one of these legacy flows by its component, and its new text."""
    for resource, link in calls_in(directory):
        if link.target in flows:
            report, path = find_in_file(resource, (*link.path[:-1], "componentId"))
            document, path = report.written_at(path)
            component, slash, rest = str(dig(document.data, *path)).partition("/")
            if component == LEGACY_FLOW:
                yield document, path, f"{FLOW}{slash}{rest}"
