"""The two commands that rewrite the files: pull and mv."""

from kbc_iac.commands.connect import connect
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.fetch import ProjectFetcher
from kbc_iac.engine.load.pull_notes_file import PULLED_FILE
from kbc_iac.engine.move.outcome import Moved
from kbc_iac.engine.move.plan_move import plan_move
from kbc_iac.engine.pull.finish_pull import Pulled
from kbc_iac.engine.pull.kind_puller import PullOptions
from kbc_iac.engine.pull.plan_pull import plan_pull
from kbc_iac.files.write_files import write_files
from kbc_iac.kinds import KINDS
from kbc_iac.model.content import CONFIG
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, fatal


def pull(project: Project, options: PullOptions) -> Pulled:
    workspace = project.workspace
    environment = project.environment.name
    directory = workspace.in_memory(environment)
    owner = directory.desired.owner  # compiles the files, so that a mistake in them is reported first
    with connect(project) as session:
        fetcher = ProjectFetcher(KINDS, session, owner, project.pulled, confirming=())
        live = fetcher.finish(directory.desired.resources, options.areas)
        pulled = plan_pull(KINDS, directory, live, session, options)
    notes = workspace.pulled_file.with_notes(environment, workspace.branch, pulled.notes)
    notes_file = {PULLED_FILE: notes.text()} if pulled.notes else {}
    write_files(directory.files.root, {**pulled.texts, **notes_file})
    return pulled


def move(workspace: Workspace, old: str, new: str) -> Moved:
    directory = workspace.in_memory()
    moved = plan_move(KINDS, directory, old, new)
    if directory.sources.tests:
        _check_tests_follow(directory, directory.with_texts(moved.texts), old)
    write_files(directory.files.root, moved.texts, moved.moved_from)
    return moved


def _check_tests_follow(before: Directory, after: Directory, old: str) -> None:
    """Raises if a test file would still have the old key, as when a placeholder gives it."""
    for was, will_be in zip(before.in_all_environments, after.in_all_environments, strict=True):
        mistakes = _mistakes_in_tests(will_be)
        if not mistakes or was.errors:  # after a rename by hand, the tests may not have been readable before
            continue
        already_broken = {mistake.file for mistake in _mistakes_in_tests(was)}
        for mistake in mistakes:
            if mistake.file not in already_broken:
                message = f"a test names {old} in a way that cannot be followed. After the rename, {mistake.message}"
                hint = "write the key out in the test, and an address in the task's `run`; then run mv again"
                raise fatal("cannot-move", message, hint, Place(str(mistake.file), mistake.line))


def _mistakes_in_tests(directory: Directory) -> list[Diagnostic]:
    from kbc_iac.flow_tests.flow_under_test import flows_by_address
    from kbc_iac.flow_tests.read_tests import read_suites

    desired = directory.desired
    try:
        flows = flows_by_address(desired.of_kind(CONFIG))
        read_suites(directory.sources.tests, directory.scope, directory.settings, flows)
    except KbcIacError as failure:
        errors = [found for found in failure.diagnostics if found.severity == "error"]
        return Masker(desired.sensitive).diagnostics(errors)
    return []
