"""Writes the workflows into a repository."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path

from kbc_iac.commands.init_project import write_new
from kbc_iac.github.git import git
from kbc_iac.github.targets import Target, find_targets, project_directories
from kbc_iac.github.workflow_templates import ACTION, ACTIONLINT, action_file, actionlint_file, workflow_files
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import dig
from kbc_iac.settings.settings_form import SETTINGS_FILE

_SOURCE = re.compile(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*")
_ON_GITHUB = re.compile(r"\w+://(?:[^@/]+@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?")


def install(directory: Path, source: str | None, *, force: bool) -> list[str]:
    """For every project in the repository that holds `directory`. Says what it did, and what is left to do."""
    if source is not None and not _SOURCE.fullmatch(source):
        hint = "write it as OWNER/REPOSITORY@COMMIT, or as ./FOLDER for a copy in this repository"
        raise KbcIacError(error("invalid-value", f'"{source}" does not name an action', hint))
    root, directories = _repository(directory)
    targets, branches = find_targets(root, directories), _default_branches(root)
    wanted = workflow_files(targets, branches)
    present = {name: (root / name).read_bytes() for name in (*wanted, ACTION) if (root / name).exists()}
    present = {name: content.replace(b"\r\n", b"\n") for name, content in present.items()}
    if present.get(ACTION) == action_file(None).encode():
        del present[ACTION]
    if source or ACTION not in present:  # a version that the team has chosen stays
        wanted[ACTION] = action_file(source or _installed_from())
    if not any(root.glob(".github/actionlint.y*ml")):  # the team's own settings stay
        wanted[ACTIONLINT] = actionlint_file()
    changed = {name: text for name, text in wanted.items() if present.get(name) != text.encode()}
    if not force and (in_the_way := [name for name in changed if name in present]):
        message = f"no workflow was written, because it would change {', '.join(in_the_way)}"
        raise KbcIacError(
            error("would-overwrite", message, "add --force, then review the result with git diff")
        )

    advice = [f"A push to {' or '.join(branches)} applies. On GitHub, set these secrets:"]
    advice += [line for target in targets for line in _secrets_of(target)]
    if not targets:
        advice = [
            "There are only sandboxes, so the workflows only check the files. Add an environment later."
        ]
    if wanted.get(ACTION) == action_file(None):
        advice.append(
            "The workflows cannot run yet: they install kbc-iac from a GitHub repository, and this copy does not "
            "know of one. Run this again with --github-action OWNER/REPOSITORY@COMMIT."
        )
    written = [f"Wrote {path}" for path in write_new(root, changed)]
    return [*(written or ["The workflows are up to date."]), *advice]


def holds_projects(directory: Path) -> bool:
    """Also true of a repository's root when its projects are in folders."""
    if (directory / SETTINGS_FILE).exists():
        return True
    return (directory / ".git").exists() and bool(project_directories(directory))


def _repository(directory: Path) -> tuple[Path, list[str]]:
    """Its root and its projects. Outside git, the directory is taken for the root of one to come."""
    directory = directory.resolve()
    root = next((folder for folder in (directory, *directory.parents) if (folder / ".git").exists()), None)
    return (root, project_directories(root)) if root else (directory, ["."])


def _default_branches(root: Path) -> list[str]:
    with suppress(KbcIacError, OSError):
        return [git(root, "symbolic-ref", "refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")]
    return ["main", "master"]


def _installed_from() -> str | None:
    """pip and uv record the repository and the commit of a package that they took from git."""
    origin = json.loads(distribution("kbc-iac").read_text("direct_url.json") or "{}")
    repository, commit = _ON_GITHUB.fullmatch(origin.get("url", "")), dig(origin, "vcs_info", "commit_id")
    return f"{repository[1]}@{commit}" if repository and commit and "subdirectory" not in origin else None


def _secrets_of(target: Target) -> Iterator[str]:
    of_repository = ", ".join([target.read_token, *target.variables.values()])
    yield f"  {of_repository} in the repository; {', '.join(target.write_tokens)} in its environment {target.name}"
    if secrets := target.secrets():
        yield f"    and there, but only when Keboola lacks one or you rotate it: {', '.join(secrets)}"
