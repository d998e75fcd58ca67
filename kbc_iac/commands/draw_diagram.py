"""Draws the Mermaid diagram for `graph`, with sensitive values masked."""

from dataclasses import replace

from kbc_iac.commands.project import Project
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.explain.explanation import look_up
from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.kinds.configuration.diagrams import flow_diagram, project_diagram
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG
from kbc_iac.model.json_values import Json, map_leaves


def draw_diagram(project: Project, address: str | None) -> str:
    """Returns a Mermaid diagram of one flow, of one configuration and its neighbours, or of the whole project."""
    desired = project.desired.of_kind(CONFIG)
    masker = Masker(desired.sensitive)  # mask before drawing: Mermaid's escapes would disguise a value
    resource = look_up(address, desired)[0] if address else None
    if resource is None or resource.content.key.component not in FLOWS:
        around = resource.address.root if resource else None
        return project_diagram(_with_masked_labels(desired, masker), around)
    phase_ids, task_ids = (
        {masker.text(key): masker.text(part_id) for key, part_id in ids.items()}
        for ids in (resource.phase_ids, resource.task_ids)
    )
    body = map_leaves(resource.content.configuration, lambda value: _masked(value, masker))
    return flow_diagram(body, FlowNames(phase_ids, task_ids))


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
