"""The two commands that rewrite the files: pull and mv."""

from kbc_iac.commands.connect import connect
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.fetch import ProjectFetcher
from kbc_iac.engine.load.pull_notes_file import PULLED_FILE
from kbc_iac.engine.move.plan_move import Moved, plan_move
from kbc_iac.engine.pull.finish_pull import Pulled
from kbc_iac.engine.pull.kind_puller import PullOptions
from kbc_iac.engine.pull.plan_pull import plan_pull
from kbc_iac.files.write_files import write_files
from kbc_iac.kinds import KINDS


def pull(project: Project, options: PullOptions) -> Pulled:
    workspace, environment = project.workspace, project.environment.name
    directory = _directory(workspace, environment)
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
    directory = _directory(workspace, next(iter(workspace.settings.environments)))
    moved = plan_move(KINDS, directory, old, new)
    write_files(directory.files.root, moved.texts, moved.moved_from)
    return moved


def _directory(workspace: Workspace, environment: str) -> Directory:
    return Directory(
        workspace.sources, workspace.settings, environment, workspace.overrides, workspace.environ
    )
