"""The checks that need no token: the files, the flow tests, and the workflows themselves."""

from contextlib import suppress

from kbc_iac.commands.offline_reports import flow_test_results
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.commands.validate_files import each_once, validate
from kbc_iac.flow_tests.terminal_report import results_lines
from kbc_iac.github.runner_job import MAX_LISTED, Job
from kbc_iac.github.targets import find_targets, offer_targets, project_directories
from kbc_iac.github.workflow_templates import outdated
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error, has_errors, note
from kbc_iac.render.indented_lines import finished, report_masker
from kbc_iac.render.markdown.escape import code, fenced, joined
from kbc_iac.syntax.printable_text import counted

_NO_SECRETS = note(
    "not-planned",
    "Only the offline checks ran, because GitHub gives no secrets to a pull request from a fork or Dependabot",
    "to see the plan before merging, push these commits to a branch of this repository and open a pull request",
)


def check_files(job: Job) -> bool:
    """Whether all passed. Also gives the environments to the job matrix."""
    workspaces = {one: Workspace(job.root / one, job.environ) for one in project_directories(job.root)}
    valid = [one for one, workspace in workspaces.items() if _is_valid(job, one, workspace)]
    tested = [one for one in valid if _passes_tests(job, one, workspaces[one])]
    if job.is_denied_secrets:
        job.announce([_NO_SECRETS])
    else:
        with suppress(KbcIacError):  # settings that cannot be read have been reported
            offer_targets(job)  # also with errors, which must replace an older plan
    if len(valid) == len(workspaces) and (behind := list(outdated(job.root, find_targets(job.root, valid)))):
        raise KbcIacError(*behind)
    return len(tested) == len(workspaces)


def _is_valid(job: Job, directory: str, workspace: Workspace) -> bool:
    found = validate(workspace)
    verdict = "not valid" if has_errors(found) else "valid"
    job.tell(f"### The files in {code(directory)} are {verdict}, with {counted(len(found), 'finding')}")
    job.announce(found, directory)
    return not has_errors(found)


def _passes_tests(job: Job, directory: str, workspace: Workspace) -> bool:
    """In every environment, since a flow or its test may be meant for only some. Equal results show once."""
    reports: dict[tuple[str, ...], list[str]] = {}
    failures = {}
    for project in workspace.projects(["*"]):
        name = project.environment.name
        lines, failures[name] = _test(project)
        if lines:
            reports.setdefault(lines, []).append(name)
    for lines, names in reports.items():
        job.tell(f"Flow tests in {', '.join(map(code, names))}:")
        job.log(*lines)
        job.summarize(joined(fenced("text", list(lines[-MAX_LISTED:]))))
    job.announce(each_once(failures), directory)
    return not any(failures.values())


def _test(project: Project) -> tuple[tuple[str, ...], list[Diagnostic]]:
    """The report, if there were tests to run, and what failed."""
    try:
        results = flow_test_results(project, None)
    except KbcIacError as failure:
        return (), list(failure.diagnostics)
    masker = report_masker(project.sensitive)
    lines = tuple(text for text, _ in finished(results_lines(results), masker)) if results.cases else ()
    return lines, [
        error("test-failed", masker.text(f"{case.name}: {message}"), place=place)
        for case in results.cases
        for place, message in case.failures
    ]
