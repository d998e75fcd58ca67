"""`kbc-iac init --github`: writes the workflow files into a repository, and lists the secrets to set."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

from kbc_iac.commands.init_project import write_generated
from kbc_iac.github.choose_previews import chosen_previews, kept_previews
from kbc_iac.github.git import git
from kbc_iac.github.targets import PREVIEW_TOKEN, Target, find_targets, project_directories
from kbc_iac.github.workflow_templates import ACTION, ACTIONLINT, action_file, actionlint_file, workflow_files
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import dig
from kbc_iac.settings.settings_files import SETTINGS_FILE

_ACTION_SOURCE = re.compile(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*")
_GITHUB_URL = re.compile(r"\w+://(?:[^@/]+@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?")
_NO_SOURCE = (
    "The workflows cannot run yet: they install kbc-iac from a GitHub repository, and this copy does not "
    "know of one. Run this again with --github-action OWNER/REPOSITORY@COMMIT."
)


def install(
    directory: Path, source: str | None, *, force: bool, preview: bool = False, preview_in: str | None = None
) -> list[str]:
    """Writes workflows for all projects in the repository that contains `directory`. Returns the lines to print."""
    if source is not None and not _ACTION_SOURCE.fullmatch(source):
        hint = "write it as OWNER/REPOSITORY@COMMIT, or as ./FOLDER for a copy in this repository"
        raise fatal("invalid-value", f'"{source}" does not name an action', hint)
    root, directories = _find_repository(directory)
    targets, branches = find_targets(root, directories), _default_branches(root)
    previewed = (
        chosen_previews(root, directory, targets, preview_in) if preview else kept_previews(root, targets)
    )
    wanted = workflow_files(targets, branches, previewed)
    existing = _existing_files(root, [*wanted, ACTION])
    if source or ACTION not in existing:  # otherwise keep the version of kbc-iac that the team chose
        wanted[ACTION] = action_file(source or _installed_from())
    if not any(root.glob(".github/actionlint.y*ml")):  # keep the team's own actionlint settings
        wanted[ACTIONLINT] = actionlint_file()
    changed = {name: text for name, text in wanted.items() if existing.get(name) != text.encode()}
    if not force and (conflicts := [name for name in changed if name in existing]):
        message = f"no workflow was written, because it would change {', '.join(conflicts)}"
        hint = "add --force, then review the result with git diff"
        raise fatal("would-overwrite", message, hint)

    advice = list(_advice(targets, branches, previewed))
    if wanted.get(ACTION) == action_file(None):
        advice.append(_NO_SOURCE)
    written = [f"Wrote {path}" for path in write_generated(root, changed)]
    return [*(written or ["The workflows are up to date."]), *advice]


def has_projects(directory: Path) -> bool:
    """Whether `directory` is a project, or is the root of a git repository that has projects in its folders."""
    if (directory / SETTINGS_FILE).exists():
        return True
    return (directory / ".git").exists() and bool(project_directories(directory))


def _find_repository(directory: Path) -> tuple[Path, list[str]]:
    """Returns the repository's root and its project folders. Outside git, `directory` counts as the root."""
    directory = directory.resolve()
    root = next((folder for folder in (directory, *directory.parents) if (folder / ".git").exists()), None)
    return (root, project_directories(root)) if root else (directory, ["."])


def _existing_files(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Reads the files that only --force may change. Git may have given them CRLF, which is no difference."""
    present = (name for name in names if (root / name).exists())
    existing = {name: (root / name).read_bytes().replace(b"\r\n", b"\n") for name in present}
    if existing.get(ACTION) == action_file(None).encode():  # it only asks for a source, so nothing is lost
        del existing[ACTION]
    return existing


def _default_branches(root: Path) -> list[str]:
    with suppress(KbcIacError, OSError):
        return [git(root, "symbolic-ref", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")]
    return ["main", "master"]


def _installed_from() -> str | None:
    """Returns `OWNER/REPOSITORY@COMMIT` if pip or uv installed this copy of kbc-iac from GitHub, or else None."""
    origin = json.loads(distribution("kbc-iac").read_text("direct_url.json") or "{}")
    repository, commit = _GITHUB_URL.fullmatch(origin.get("url", "")), dig(origin, "vcs_info", "commit_id")
    return f"{repository[1]}@{commit}" if repository and commit and "subdirectory" not in origin else None


def _advice(targets: Sequence[Target], branches: Sequence[str], previewed: Sequence[Target]) -> Iterator[str]:
    if not targets:
        yield "There are only sandboxes, so the workflows only check the files. Add an environment later."
        return
    yield f"A push to {' or '.join(branches)} applies. On GitHub, set these secrets:"
    for target in targets:
        yield from _describe_secrets(target)
    for target in previewed:
        yield from _describe_preview(target)


def _describe_secrets(target: Target) -> Iterator[str]:
    in_repository = ", ".join([target.read_token, *target.variable_secrets.values()])
    yield f"  {in_repository} in the repository; {', '.join(target.write_tokens)} in its environment {target.name}"
    if secrets := target.config_secrets():
        yield f"    also in that environment, but only to create or rotate them in Keboola: {', '.join(secrets)}"


def _describe_preview(target: Target) -> Iterator[str]:
    yield f"Each pull request gets a development branch in {target.name}, once you set a user's token as:"
    yield f"  {PREVIEW_TOKEN} in the environment {target.preview_environment}"
    if secrets := target.config_secrets():
        yield f"    also in that environment, but only to create or rotate them in a branch: {', '.join(secrets)}"
    yield (
        "  WARNING: anyone who can push a branch to this repository can then use that token. Unless its default "
        f"branch is protected, they can change all of project {target.environment.project_id}, production included."
    )
