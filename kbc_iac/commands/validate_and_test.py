"""Validates the files and runs the flow tests. Neither needs a token."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from kbc_iac.commands.kept_schemas import KeptSchemas
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.kinds import KINDS
from kbc_iac.model.content import CONFIG
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, in_order
from kbc_iac.model.strict_mode import as_strict

if TYPE_CHECKING:
    from kbc_iac.flow_tests.results import Results


def validate(workspace: Workspace) -> tuple[Diagnostic, ...]:
    """Checks the files for every environment. Flow tests are not checked, since a broken test never stops a plan."""
    return merge_findings(findings_by_environment(workspace, (), with_tests=False))


def findings_by_environment(
    workspace: Workspace, patterns: Sequence[str], *, with_tests: bool, strict: bool | None = None
) -> dict[str, tuple[Diagnostic, ...]]:
    """Validates the files, and returns the findings by environment name. Errors in kbc-iac.toml are listed under ""."""
    try:
        projects = workspace.projects(patterns or ["*"])
    except KbcIacError as failure:
        return {"": failure.diagnostics}
    tests = list(workspace.sources.tests) if with_tests else []
    kept = KeptSchemas(workspace.directory)
    findings = {project.environment.name: in_order(_findings(project, tests, kept)) for project in projects}
    is_strict = workspace.settings.strict if strict is None else strict
    return {name: as_strict(found) for name, found in findings.items()} if is_strict else findings


def merge_findings(findings: Mapping[str, Sequence[Diagnostic]]) -> tuple[Diagnostic, ...]:
    """Merges the findings of all environments into one list, adding "(in dev)" to a finding that only dev has."""
    seen_in: dict[Diagnostic, list[str]] = {}
    for name, diagnostics in findings.items():
        for finding in diagnostics:
            seen_in.setdefault(finding, []).append(name)
    return in_order(
        finding
        if names == list(findings) or finding.message.endswith(f'environment "{names[0]}"')
        else replace(finding, message=f"{finding.message} (in {', '.join(names)})")
        for finding, names in seen_in.items()
    )


def run_flow_tests(project: Project, address: str | None) -> "Results":
    """Runs the tests of one flow, or of all flows. Sensitive values are masked in any error."""
    from kbc_iac.flow_tests.run_tests import run_tests

    workspace = project.workspace
    desired, scope = project.compiled
    try:
        return run_tests(workspace.sources.tests, desired.of_kind(CONFIG), scope, workspace.settings, address)
    except KbcIacError as failure:
        raise KbcIacError(*Masker(desired.sensitive).diagnostics(failure.diagnostics)) from None


def _findings(project: Project, tests: list[str], kept: KeptSchemas) -> list[Diagnostic]:
    try:
        desired, _ = project.compiled
    except KbcIacError as failure:
        return list(failure.diagnostics)
    in_tests = _test_file_findings(project, tests) if tests else ()
    in_resources = [finding for kind in KINDS.values() for finding in kind.validate(desired)]
    in_parameters = _parameter_findings(desired, kept) if kept.ids else ()
    findings = [*desired.warnings, *in_resources, *in_parameters, *in_tests]
    return Masker(desired.sensitive).diagnostics(findings)


def _parameter_findings(desired: Desired, kept: KeptSchemas) -> Sequence[Diagnostic]:
    from kbc_iac.kinds.configuration.check import check_kept_schemas

    configs = desired.of_kind(CONFIG)
    in_use = {key.component for key in configs.resources}
    return [*check_kept_schemas(configs, kept.components(in_use)), *kept.problems(in_use)]


def _test_file_findings(project: Project, files: list[str]) -> Sequence[Diagnostic]:
    from kbc_iac.flow_tests.flow_under_test import flows_by_address
    from kbc_iac.flow_tests.read_tests import read_suites

    desired, scope = project.compiled
    flows = flows_by_address(desired.of_kind(CONFIG))
    try:
        suites, _ = read_suites(files, scope, project.workspace.settings, flows)
    except KbcIacError as failure:
        return failure.diagnostics
    return [finding for suite in suites for finding in suite.report.diagnostics]
