"""Draws the Mermaid diagram for `graph`, with sensitive values masked."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.commands.project import Project
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.explain.explanation import look_up
from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.kinds import KINDS
from kbc_iac.kinds.configuration.data_flow import data_flow_of
from kbc_iac.kinds.configuration.diagrams import flow_diagram, project_diagram
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import Json, map_leaves
from kbc_iac.syntax.mermaid import Edge, Node
from kbc_iac.syntax.printable_text import short_list

_LINK_LABELS = {
    "input": "reads",
    "output": "writes",
    "trigger": "waits for",
    "alias": "shows",
    "parent": "is in",
}


def draw_diagram(project: Project, address: str | None) -> str:
    """Returns a Mermaid diagram of one flow, of another file and its neighbours, or of the whole project."""
    desired = project.desired
    configs = project.desired.of_kind(CONFIG)
    masker = Masker(desired.sensitive)  # mask before drawing: Mermaid's escapes would disguise a value
    other_files = {item.address.root for key, item in desired.resources.items() if key.kind != CONFIG}
    if address is None or Address(address).root in other_files:
        return _project_diagram(desired, masker, address and Address(address).root)
    resource = look_up(address, configs)[0]
    if resource.content.key.component not in FLOWS:
        return _project_diagram(desired, masker, resource.address.root)
    phase_ids, task_ids = (
        {masker.text(key): masker.text(part_id) for key, part_id in ids.items()}
        for ids in (resource.phase_ids, resource.task_ids)
    )
    body = map_leaves(resource.content.configuration, lambda value: _masked(value, masker))
    return flow_diagram(body, FlowNames(phase_ids, task_ids))


def _project_diagram(desired: Desired, masker: Masker, around: str | None) -> str:
    configs = _with_masked_labels(desired.of_kind(CONFIG), masker)
    other_nodes = _other_nodes(desired, masker)
    other_edges = _other_edges(desired)
    return project_diagram(configs, around, other_nodes, other_edges, _table_edges(desired, masker))


def _table_edges(desired: Desired, masker: Masker) -> Iterator[Edge]:
    """Yields an edge from each reader of tables to their producer. It parses only SQL that names a table's id."""
    data, _ = data_flow_of(desired)
    tables: dict[tuple[Address, Address, str], set[str]] = defaultdict(set)
    for job in data.graph.jobs.values():
        verb = "waits for" if job.id.kind == "trigger" else "reads"
        for table in data.tables_read(job):
            for producer in data.graph.producers(table):
                if job.key.kind == producer.key.kind == CONFIG:  # an alias has edges of its own
                    source, target = (desired.resources[each.key].address.root for each in (job, producer))
                    tables[source, target, verb].add(masker.text(table))
    for (source, target, verb), ids in tables.items():
        yield Edge(source, target, f"{verb} {short_list(sorted(ids), 3)}")


def _other_nodes(desired: Desired, masker: Masker) -> Iterator[Node]:
    """Yields a node for each file that is not a configuration's, such as a table's."""
    ids: dict[str, list[str]] = {}
    for key, resource in desired.resources.items():
        if key.kind != CONFIG:
            drop = " (drop)" if resource.drop else ""
            ids.setdefault(resource.address.root, []).append(masker.text(key.id) + drop)
    return (Node(address, address, [short_list(ids[address])], "cylinder") for address in ids)


def _other_edges(desired: Desired) -> Iterator[Edge]:
    """Yields the links that lead to those files. A table's id names its bucket too, and only one of them is drawn."""
    contents = {key: resource.content for key, resource in desired.resources.items()}
    others = {key for key in contents if key.kind != CONFIG}
    if not others:
        return
    for key, resource in desired.resources.items():
        drawn = set()
        for link in KINDS[key.kind].links(resource.content, contents):
            if link.target in others and (link.purpose != "bucket" or link.path not in drawn):
                drawn.add(link.path)
                target = desired.resources[link.target].address.root
                yield Edge(resource.address.root, target, _LINK_LABELS.get(link.purpose, "uses"))


def _masked(value: Json, masker: Masker) -> Json:
    is_hidden = type(value) in (str, int, float) and masker.text(str(value)) != str(value)
    return masker.text(str(value)) if is_hidden else value


def _with_masked_labels(desired: DesiredConfigs, masker: Masker) -> DesiredConfigs:
    """Masks sensitive values in the text that a project's diagram shows: names, and ids that no file defines."""
    configs = desired.contents()
    targets = {link.target for config in configs.values() for link in links(config, configs)}
    shown_ids = {target.id for target in targets - configs.keys()}  # other ids stay, so that links resolve

    def masked(config: Config) -> Config:
        document = map_leaves(
            config.document(), lambda value: _masked(value, masker) if str(value) in shown_ids else value
        )
        return Config.from_document(config.key, {**document, "name": masker.text(config.name)})

    resources = {key: replace(item, content=masked(item.content)) for key, item in desired.resources.items()}
    return replace(desired, resources=resources)
