"""Every check that needs no token."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kbc_iac.commands.project import Project, Workspace
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.flow_tests.find_tests import find_tests
from kbc_iac.kinds import KINDS
from kbc_iac.model.content import CONFIG
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, in_order
from kbc_iac.settings.settings_form import Settings
from kbc_iac.templates.fill_placeholders import Scope


def validate(workspace: Workspace) -> tuple[Diagnostic, ...]:
    """What stands in the way of a plan, which a flow test never does."""
    return each_once(findings_by_environment(workspace, (), with_tests=False))


def findings_by_environment(
    workspace: Workspace, patterns: Sequence[str], *, with_tests: bool
) -> dict[str, tuple[Diagnostic, ...]]:
    """With no patterns, in every environment. Mistakes in the settings belong to none, which is called ""."""
    try:
        projects = workspace.projects(patterns or ["*"])
    except KbcIacError as failure:
        return {"": failure.diagnostics}
    tests = find_tests(workspace.directory, workspace.settings) if with_tests else []
    return {one.environment.name: in_order(_findings(one, tests)) for one in projects}


def each_once(findings: Mapping[str, Sequence[Diagnostic]]) -> tuple[Diagnostic, ...]:
    """A finding that only some environments have says which."""
    names = list(findings)
    seen_in: dict[Diagnostic, list[str]] = {}
    for name in names:
        for found in findings[name]:
            seen_in.setdefault(found, []).append(name)
    return in_order(
        found
        if where == names or found.message.endswith(f'environment "{where[0]}"')
        else replace(found, message=f"{found.message} (in {', '.join(where)})")
        for found, where in seen_in.items()
    )


def _findings(project: Project, tests: list[str]) -> list[Diagnostic]:
    try:
        desired, scope = project.compiled
    except KbcIacError as failure:
        return list(failure.diagnostics)
    in_tests = _test_mistakes(tests, desired, scope, project.workspace.settings) if tests else ()
    return Masker(desired.sensitive).diagnostics(
        [
            *desired.warnings,
            *(found for kind in KINDS.values() for found in kind.validate(desired)),
            *in_tests,
        ]
    )


def _test_mistakes(
    files: list[str], desired: Desired, scope: Scope, settings: Settings
) -> Sequence[Diagnostic]:
    from kbc_iac.flow_tests.flow_under_test import flows_by_address
    from kbc_iac.flow_tests.read_tests import read_suites

    try:
        suites, _ = read_suites(files, scope, settings, flows_by_address(desired.of_kind(CONFIG)))
    except KbcIacError as failure:
        return failure.diagnostics
    return [found for suite in suites for found in suite.report.diagnostics]
