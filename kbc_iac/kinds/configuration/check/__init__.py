"""Finds, before anything is written, what Keboola would store happily and then fail to run."""

from collections.abc import Iterator

from kbc_iac.kinds.configuration.check.cron import check_schedule
from kbc_iac.kinds.configuration.check.dangling_links import check_links
from kbc_iac.kinds.configuration.check.flow_jobs import check_flow_in_project
from kbc_iac.kinds.configuration.check.job_bodies import check_bodies, check_code_files, stored_bodies
from kbc_iac.kinds.configuration.check.job_placeholders import check_placeholders
from kbc_iac.kinds.configuration.check.parameter_schemas import Schemas
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.check.script_statements import check_scripts, check_snippets
from kbc_iac.kinds.configuration.check.sensitive_ids import check_sensitive_ids
from kbc_iac.kinds.configuration.check.table_mappings import check_mappings
from kbc_iac.kinds.configuration.check.unencrypted_secrets import check_unencrypted
from kbc_iac.kinds.configuration.check.variables_and_shared_code import check_declaration, check_library
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, NEVER_COPIED, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import Diagnostic, in_order
from kbc_iac.model.findings import Finding, Findings, to_diagnostics

__all__ = ["all_findings", "check"]


def check(desired: DesiredConfigs, live: LiveConfigs | None = None) -> tuple[Diagnostic, ...]:
    """Without `live`, whatever needs a configuration that no file defines is not judged."""
    return in_order(to_diagnostics(all_findings(desired, live)))


def all_findings(
    desired: DesiredConfigs, live: LiveConfigs | None = None
) -> Iterator[tuple[ConfigResource, Finding]]:
    """Every finding, allowed or not, with a path into its resource's document."""
    project = ProjectAfterApply(desired, live)
    schemas = Schemas(live.components if live else {})
    for resource in desired.resources.values():
        # A problem in a root body comes up once for every row that is laid over it.
        yield from ((resource, found) for found in dict.fromkeys(_findings(resource, project, schemas)))
    yield from check_sensitive_ids(desired)


def _findings(resource: ConfigResource, project: ProjectAfterApply, schemas: Schemas) -> Findings:
    config = resource.content
    component = config.key.component
    yield from check_links(config, project)
    yield from check_unencrypted(config, project.sensitive)
    if component in FLOWS:
        yield from check_flow_in_project(config, project)
    elif component == SCHEDULER:
        yield from check_schedule(config)
    elif component == VARIABLES:
        yield from check_declaration(config)
    elif component == SHARED_CODE:
        yield from check_library(config)
        yield from check_snippets(config)
        yield from check_code_files(resource)
    elif component not in NEVER_COPIED:
        yield from check_bodies(config)
        yield from check_mappings(config)
        for path, body in stored_bodies(config):
            yield from check_scripts(body, component, path)
        yield from _check_placeholders(config, project)
        yield from check_code_files(resource)
        yield from schemas.check(resource)


def _check_placeholders(config: Config, project: ProjectAfterApply) -> Findings:
    """Walking every body is slow in a large project, so a search of its text picks the few that need it."""
    bodies = dict(stored_bodies(config))
    if "{{" in config.text or any(
        "variables_id" in body or "shared_code_id" in body for body in bodies.values()
    ):
        yield from check_placeholders(config, project)
