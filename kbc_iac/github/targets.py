"""Finds the environments that the workflows deploy to, called targets. A sandbox environment is never a target."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from kbc_iac.commands.project import Project, Workspace
from kbc_iac.engine.load.module_manifest import MANIFEST_FILE
from kbc_iac.files.find_files import is_vendored_copy
from kbc_iac.github.current_job import Job
from kbc_iac.github.git import git
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.secrets import secret_name
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.settings.settings_files import SETTINGS_FILE
from kbc_iac.settings.settings_schema import Environment, Settings
from kbc_iac.settings.variable_values import ENVIRON_PREFIX

WRITE_TOKEN = "KBC_WRITE_TOKEN"  # the name of a secret that each GitHub environment sets to its own token
USER_TOKEN = "KBC_USER_TOKEN"  # the same for the second token, if the environment sets `user_token_env`
# A name of its own, so that no fallback can hand a pull request WRITE_TOKEN.
PREVIEW_TOKEN = "KBC_PREVIEW_TOKEN"


@dataclass(frozen=True)
class Target:
    root: Path
    directory: str  # relative to the repository's root, with forward slashes
    settings: Settings
    environment: Environment

    @property
    def name(self) -> str:
        """Returns the environment's name on GitHub: `prod`, or `sales-prod` for a project in the folder `sales`."""
        # The name depends on no other target, so adding a project never renames this one.
        return self.prefix + self.environment.name

    @property
    def prefix(self) -> str:
        """Returns `sales-` for a project in the folder `sales`, and nothing for one at the repository's root."""
        folder = re.sub("[^A-Za-z0-9_]+", "-", PurePosixPath(self.directory).name).strip("-")
        return folder and f"{folder}-"

    @property
    def has_waves(self) -> bool:
        return bool(self.settings.rollout.waves)

    @property
    def own_job(self) -> str:
        """Returns the id of the job that applies to it in a project without waves."""
        return f"apply-{self.name}"

    @property
    def preview_environment(self) -> str:
        """Returns the GitHub environment of its previews. No target has a dot in its name, so none shares it."""
        return f"{self.name}.preview"

    @property
    def read_token(self) -> str:
        """Returns the name of the GitHub secret that has the read-only token, such as `KBC_READ_TOKEN_PROD`."""
        return _as_secret_name(f"KBC_READ_TOKEN_{self.name}")

    @property
    def write_tokens(self) -> list[str]:
        return [WRITE_TOKEN, USER_TOKEN] if self.environment.user_token_env else [WRITE_TOKEN]

    @property
    def variable_secrets(self) -> dict[str, str]:
        """Maps each sensitive variable's name to the name of the GitHub secret that supplies its value."""
        names = sorted({*self.settings.sensitive, *self.environment.sensitive})
        return {name: _as_secret_name(f"KBC_SENSITIVE_{self.name}__{name}") for name in names}

    def config_secrets(self) -> list[str]:
        """Lists the `KBC_SECRET_...` variables that supply the secrets in this environment's resource files."""
        resources = self.project({}, WRITE_TOKEN).desired.resources.values()
        values = (value for resource in resources for value in resource.content.secrets.values())
        return [f"KBC_SECRET_{name}" for name in sorted(set(filter(None, map(secret_name, values))))]

    def project(self, environ: Mapping[str, str], token: str, branch: str | None = None) -> Project:
        """Opens the project, taking tokens and sensitive variables from GitHub secrets. `token` is a secret's name.

        A `branch` that does not exist is created by the apply.
        """
        secrets = self.variable_secrets
        renamed = {ENVIRON_PREFIX + name: environ.get(secret, "") for name, secret in secrets.items()}
        if self.environment.user_token_env:
            renamed[self.environment.user_token_env] = environ.get(USER_TOKEN, "")
        renamed[self.environment.token_env] = environ.get(token, "")
        directory, environ = self.root / self.directory, {**environ, **renamed}
        workspace = Workspace(directory, environ, branch=branch, create_branch=branch is not None)
        return Project(workspace, self.environment)


def project_directories(root: Path) -> list[str]:
    """Lists the repository's project folders, except hidden or ignored ones and those inside a copy of kbc-iac."""
    directories = [directory for directory in _all_directories(root) if not _is_vendored(root, directory)]
    return [directory for directory in directories if not _is_part_of_another(root, directory, directories)]


def _is_part_of_another(root: Path, directory: str, projects: Collection[str]) -> bool:
    """Whether a folder's kbc-iac.toml is an example that came with a module, or a file that a project includes."""
    if any((folder / MANIFEST_FILE).is_file() for folder in _folders_up_to(root, directory)):
        return True
    path = PurePosixPath(directory)
    for outer in (folder for folder in path.parents if str(folder) in projects):
        with suppress(KbcIacError):  # that project's own check reports it
            if str(path.relative_to(outer) / SETTINGS_FILE) in read_settings(root / outer).files.texts:
                return True
    return False


def vendored_targets(root: Path) -> list[Target]:
    """Lists the example environments inside a checked-in copy of kbc-iac. Older workflows have jobs for them."""
    return find_targets(root, [folder for folder in _all_directories(root) if _is_vendored(root, folder)])


def _is_vendored(root: Path, directory: str) -> bool:
    return any(map(is_vendored_copy, _folders_up_to(root, directory)))


def _folders_up_to(root: Path, directory: str) -> list[Path]:
    """Lists a folder and those above it, without the repository's root."""
    path = PurePosixPath(directory)
    return [root / folder for folder in (path, *path.parents) if folder.name]


def _all_directories(root: Path) -> list[str]:
    listed = git(
        root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", f":(glob)**/{SETTINGS_FILE}"
    )
    files = {PurePosixPath(file) for file in listed.split("\0") if (root / file).is_file()}
    return sorted(str(file.parent) for file in files if not any(part[0] == "." for part in file.parts))


def find_targets(root: Path, directories: Iterable[str] | None = None) -> list[Target]:
    """Lists the environments, except sandboxes, of the given project folders or of the whole repository, in order."""
    targets: dict[str, Target] = {}
    for directory in project_directories(root) if directories is None else directories:
        settings = read_settings(root / directory)
        for environment in settings.environments.values():
            if not environment.sandbox:
                target = Target(root, directory, settings, environment)
                if (first := targets.setdefault(target.read_token, target)) is not target:
                    raise _same_secret_error(first, target)
    return list(targets.values())


def find_target(root: Path, name: str) -> Target:
    targets = {target.name: target for target in find_targets(root)}
    if name not in targets:
        message = f'there is no environment "{name}"; there are: {", ".join(targets) or "none"}'
        raise fatal("unknown-environment", message)
    return targets[name]


def output_targets(job: Job) -> None:
    """Writes the environments' names to the step's `targets` output, so that the workflow runs a job for each."""
    if targets := find_targets(job.root):  # GitHub rejects an empty matrix
        job.set_output("targets", [target.name for target in targets])
    else:
        job.report("Every environment is a sandbox, so there is nothing to plan.")


def _as_secret_name(name: str) -> str:
    return re.sub("[^A-Z0-9]", "_", name.upper())


def _same_secret_error(*targets: Target) -> KbcIacError:
    both = " and ".join(f"{target.environment.name} in {target.directory}" for target in targets)
    message = f"{both} would share the secret {targets[0].read_token}"
    return fatal("ambiguous-environment", message, "rename a folder or an environment")
