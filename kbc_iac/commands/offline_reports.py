"""What can be learnt from the files alone: test results, explanations and diagrams."""

from dataclasses import replace

from kbc_iac.commands.project import Project
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.explain.explanation import Explanation, explain, look_up
from kbc_iac.flow_tests.results import Results
from kbc_iac.flow_tests.run_tests import run_tests
from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.kinds.configuration.diagrams import flow_diagram, project_diagram
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, map_leaves


def flow_test_results(project: Project, address: str | None) -> Results:
    desired, scope = project.compiled
    try:
        return run_tests(desired.of_kind(CONFIG), scope, project.workspace.settings, address)
    except KbcIacError as failure:
        raise KbcIacError(*Masker(desired.sensitive).diagnostics(failure.diagnostics)) from None


def explanation(project: Project, address: str) -> Explanation:
    desired, scope = project.compiled
    return explain(address, desired.of_kind(CONFIG), scope)


def diagram(project: Project, address: str | None) -> str:
    """Values are masked before they are drawn, since Mermaid's escapes would hide them from a search."""
    desired = project.desired.of_kind(CONFIG)
    masker = Masker(desired.sensitive)
    resource = look_up(address, desired)[0] if address else None
    if resource is None or resource.content.key.component not in FLOWS:
        around = file_address(resource.address) if resource else None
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
    """A project's diagram shows names, and the ids of what no file defines. Other ids must still match."""
    configs = desired.contents()
    targets = {link.target for config in configs.values() for link in links(config, configs)}
    shown = {target.id for target in targets - configs.keys()}

    def masked(config: Config) -> Config:
        document = map_leaves(
            config.document(), lambda value: _masked(value, masker) if str(value) in shown else value
        )
        return Config.from_document(config.key, {**document, "name": masker.text(config.name)})

    resources = {key: replace(one, content=masked(one.content)) for key, one in desired.resources.items()}
    return replace(desired, resources=resources)
