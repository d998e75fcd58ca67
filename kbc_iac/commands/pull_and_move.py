"""The two commands that rewrite the files: pull and mv."""

from kbc_iac.commands.connect import connect
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.engine.fetch import fetch_project
from kbc_iac.engine.load.pulled_file import PULLED_FILE
from kbc_iac.files.write_files import write_files
from kbc_iac.kinds import KINDS
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.model.content import CONFIG
from kbc_iac.model.pull_notes import PullNotes
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.moving import Moved, plan_move
from kbc_iac.pulling.puller import Pulled, PullOptions, plan_pull
from kbc_iac.pulling.renaming import Address


def pull(project: Project, options: PullOptions) -> Pulled:
    directory = _directory(project.workspace, project.environment.name)
    owner = directory.desired.owner
    with connect(project) as session:
        live = fetch_project(KINDS, session, owner, project.pulled, confirming=()).by_kind[CONFIG]
        pulled = plan_pull(directory, live, VersionHistory(session, owner).outside_edits, options)
    write_files(directory.sources.files.root, {**pulled.texts, **_with_notes(project, pulled.notes)})
    return pulled


def move(workspace: Workspace, old: str, new: str) -> Moved:
    directory = _directory(workspace, next(iter(workspace.settings.environments)))
    moved = plan_move(directory, Address.parse(old), Address.parse(new))
    write_files(directory.sources.files.root, moved.texts, moved.moved_from)
    return moved


def _with_notes(project: Project, new: PullNotes) -> dict[str, str]:
    """The new text of kbc-iac.pulled, if it changes."""
    workspace = project.workspace
    file = workspace.pulled_file.with_notes(project.environment.name, workspace.branch, new)
    return {PULLED_FILE: file.text()} if new else {}


def _directory(workspace: Workspace, environment: str) -> Directory:
    return Directory(
        workspace.sources, workspace.settings, environment, workspace.overrides, workspace.environ
    )
