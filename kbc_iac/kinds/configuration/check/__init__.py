"""Lists the checks. They find what Keboola would store without complaint, and then fail to run.

To add a check, write a function that takes a configuration and the project and yields findings (see
model/check_findings.py), and put it in a list below. check_plan.py also runs the checks that look at a plan's changes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from kbc_iac.kinds.configuration.check import (
    blank_secrets,
    cron,
    dangling_links,
    flow_jobs,
    job_placeholders,
    job_runner_rules,
    missing_in_project,
    oauth,
    parameter_schemas,
    scripts,
    sensitive_values_in_ids,
    silent_notifications,
    table_mappings,
    unencrypted_secrets,
    variables_and_shared_code,
)
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.live import Component, LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.check_findings import Finding, Findings, to_diagnostics
from kbc_iac.model.component_ids import (
    FLOW,
    LEGACY_FLOW,
    NEVER_COPIED,
    SCHEDULER,
    SHARED_CODE,
    VARIABLES,
)
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import Diagnostic, in_order
from kbc_iac.model.progress import with_progress

Check = Callable[[Config, ProjectAfterApply], Findings]

FOR_ALL: Sequence[Check] = (dangling_links.check_links, unencrypted_secrets.check_unencrypted_secrets)
# For extractors, writers, transformations and applications: any component that is not in the next table.
FOR_JOBS: Sequence[Check] = (
    job_runner_rules.check_bodies,
    table_mappings.check_mappings,
    scripts.check_scripts,
    job_placeholders.check_placeholders,
    scripts.check_code_files,
    parameter_schemas.check_parameters,
)
FOR_COMPONENT: dict[str, Sequence[Check]] = {
    FLOW: (flow_jobs.check_flow_in_project, silent_notifications.check_warning_subscriptions),
    LEGACY_FLOW: (flow_jobs.check_flow_in_project,),
    SCHEDULER: (cron.check_schedule,),
    VARIABLES: (variables_and_shared_code.check_variables,),
    SHARED_CODE: (
        variables_and_shared_code.check_shared_code,
        scripts.check_shared_code_statements,
        scripts.check_code_files,
    ),
    **dict.fromkeys(NEVER_COPIED, ()),
}
# These compare any configuration with the live project, so `plan` runs them and `validate` does not.
FOR_ENVIRONMENT: Sequence[Callable[[Config, missing_in_project.TargetEnvironment], Findings]] = (
    missing_in_project.check_input_tables,
    missing_in_project.check_vault_keys,
    missing_in_project.check_ciphers,
    missing_in_project.check_name_is_free,
    missing_in_project.check_library_id,
    blank_secrets.check_blank_secrets,
    oauth.check_authorisation,
    missing_in_project.check_component_exists,
)


def check(desired: DesiredConfigs, live: LiveConfigs | None = None) -> tuple[Diagnostic, ...]:
    """Checks the files. Without `live`, a link to a configuration that no file defines is assumed to be right."""
    return in_order(to_diagnostics(all_findings(desired, live)))


def all_findings(
    desired: DesiredConfigs, live: LiveConfigs | None = None
) -> Iterator[tuple[ConfigResource, Finding]]:
    """Runs the checks, and yields each finding with its resource. It includes findings that `allow` would hide."""
    project = ProjectAfterApply(desired, live)
    for key, resource in with_progress("Checking the configurations", desired.resources.items()):
        checks = (*FOR_ALL, *FOR_COMPONENT.get(key.component, FOR_JOBS))
        findings = (finding for run in checks for finding in run(resource.content, project))
        # A problem in the configuration's own body is found again for each of its rows, so drop the repeats.
        yield from ((resource, finding) for finding in dict.fromkeys(findings))
    yield from sensitive_values_in_ids.check_sensitive_ids(desired)


def check_kept_schemas(desired: DesiredConfigs, components: Mapping[str, Component]) -> Iterator[Diagnostic]:
    """Checks `parameters` offline, against the schemas that a plan would get from Keboola."""
    project = ProjectAfterApply(desired, None)
    project.components = components
    for key, resource in desired.resources.items():
        if key.component not in FOR_COMPONENT:
            findings = parameter_schemas.check_parameters(resource.content, project)
            yield from to_diagnostics((resource, finding) for finding in findings)


def check_environment(environment: missing_in_project.TargetEnvironment) -> Iterator[Diagnostic]:
    """Checks that the live project has what the files need, such as input tables and vault keys."""
    for resource in environment.resources.values():
        for run in FOR_ENVIRONMENT:
            yield from to_diagnostics((resource, finding) for finding in run(resource.content, environment))
    yield from missing_in_project.skipped_check_notes(environment)
