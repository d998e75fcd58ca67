"""Checks that every configuration or row that another configuration names by id exists."""

from dataclasses import replace

from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.links import links
from kbc_iac.model.check_findings import Finding, Findings, error_at, warning_at
from kbc_iac.model.component_ids import NEVER_COPIED
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import dig
from kbc_iac.model.links import Link


def check_links(config: Config, project: ProjectAfterApply) -> Findings:
    for link in links(config, project.configs):
        target = project.configs.get(link.target)
        if target is None and link.part is None and project.is_complete:
            yield _warn_if_disabled(_missing_target(link), config)
        elif target is not None and link.part is not None and target.row(link.part) is None:
            message = f'{project.name(link.target)} has no row "{link.part}"'
            resource = project.resources.get(link.target)
            takes_keys = link.purpose in ("task", "schedule")
            rows = resource.row_ids if resource and takes_keys else target.part_ids
            hint = did_you_mean(link.part, rows, "add the row, or remove the link")
            yield _warn_if_disabled(error_at("dangling-link", message, hint, link.path), config)


def _missing_target(link: Link) -> Finding:
    message = f"{link.target} is neither in the files nor in the project"
    if what := NEVER_COPIED.get(link.target.component):
        hint = f"create it in Keboola: it is {what}"
        return warning_at("missing-external-target", message, hint, link.path)
    hint = "correct the id, add a file for it, or remove the link"
    return error_at("dangling-link", message, hint, link.path)


def _warn_if_disabled(finding: Finding, config: Config) -> Finding:
    """Turns the finding into a warning if its link is in a disabled task or row, where it cannot fail a job."""
    match finding.path:
        case ["configuration", "tasks", int(task), *_]:
            disabled = dig(config.configuration, "tasks", task, "enabled") is False
        case ["rows", int(row), *_]:
            disabled = config.rows[row].disabled
        case _:
            disabled = False
    return replace(finding, severity="warning") if disabled else finding
