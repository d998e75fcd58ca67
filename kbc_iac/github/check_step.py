"""The `check` step, which needs no token: validates the files, runs the flow tests and checks the workflows."""

from contextlib import suppress

from kbc_iac.commands.project import Project, Workspace
from kbc_iac.commands.validate_and_test import merge_findings, run_flow_tests, validate
from kbc_iac.flow_tests.terminal_report import results_lines
from kbc_iac.github.check_workflows import check_workflows
from kbc_iac.github.current_job import MAX_LISTED, Job
from kbc_iac.github.targets import find_targets, output_targets, project_directories
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error, has_errors, note
from kbc_iac.render.indented_lines import masked_lines, report_masker
from kbc_iac.render.markdown.escape import code, code_block, join_lines
from kbc_iac.syntax.printable_text import counted

_NO_SECRETS = note(
    "not-planned",
    "Only the offline checks ran, because GitHub gives no secrets to a pull request from a fork or Dependabot",
    "to see the plan before merging, push these commits to a branch of this repository and open a pull request",
)


def check_files(job: Job) -> bool:
    """Runs the offline checks, and returns whether all passed. Also outputs the environments for later jobs to plan."""
    workspaces = {path: Workspace(job.root / path, job.environ) for path in project_directories(job.root)}
    valid = [path for path, workspace in workspaces.items() if _is_valid(job, path, workspace)]
    passed = [path for path in valid if _passes_tests(job, path, workspaces[path])]
    if job.is_denied_secrets:
        job.annotate([_NO_SECRETS])
    else:
        with suppress(KbcIacError):  # an unreadable kbc-iac.toml was already reported above
            output_targets(job)  # even if the files have errors, so that the comment drops its older plan
    all_valid = len(valid) == len(workspaces)
    if all_valid and (errors := list(check_workflows(job.root, find_targets(job.root, valid)))):
        raise KbcIacError(*errors)
    return len(passed) == len(workspaces)


def _is_valid(job: Job, directory: str, workspace: Workspace) -> bool:
    findings = validate(workspace)
    verdict = "not valid" if has_errors(findings) else "valid"
    job.report(f"### The files in {code(directory)} are {verdict}, with {counted(len(findings), 'finding')}")
    job.annotate(findings, directory)
    return not has_errors(findings)


def _passes_tests(job: Job, directory: str, workspace: Workspace) -> bool:
    """Runs and reports a project's flow tests in every environment, and returns whether they all passed."""
    reports: dict[tuple[str, ...], list[str]] = {}
    failures = {}
    for project in workspace.projects(["*"]):  # a test may apply to only some environments
        name = project.environment.name
        lines, failures[name] = _run_tests(project)
        if lines:
            reports.setdefault(lines, []).append(name)
    for lines, names in reports.items():  # identical reports are shown once
        job.report(f"Flow tests in {', '.join(map(code, names))}:")
        job.log(*lines)
        job.summarize(join_lines(code_block("text", list(lines[-MAX_LISTED:]))))
    job.annotate(merge_findings(failures), directory)
    return not any(failures.values())


def _run_tests(project: Project) -> tuple[tuple[str, ...], list[Diagnostic]]:
    """Runs one environment's flow tests. Returns the lines to print, and an error for each failure."""
    try:
        results = run_flow_tests(project, None)
    except KbcIacError as failure:
        return (), list(failure.diagnostics)
    masker = report_masker(project.sensitive)
    lines = tuple(text for text, _ in masked_lines(results_lines(results), masker)) if results.cases else ()
    return lines, [
        error("test-failed", masker.text(f"{case.name}: {message}"), place=place)
        for case in results.cases
        for place, message in case.failures
    ]
