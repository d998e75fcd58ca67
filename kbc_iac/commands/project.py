"""A project directory, seen from one of its environments."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from kbc_iac.engine.load.compile_project import compile_project
from kbc_iac.engine.load.fleet_cache import FleetCache
from kbc_iac.engine.load.parse_files import Sources, read_sources
from kbc_iac.engine.load.pull_notes_file import PulledFile, read_pulled_file
from kbc_iac.kinds import KINDS
from kbc_iac.model.desired import Desired
from kbc_iac.model.json_values import Json
from kbc_iac.model.live import Target
from kbc_iac.model.pull_notes import PullNotes
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.settings.settings_schema import Environment, Settings
from kbc_iac.settings.variable_values import resolve_variables
from kbc_iac.templates.fill_placeholders import Scope

if TYPE_CHECKING:
    from kbc_iac.engine.edit.project_in_memory import Directory

_LARGE = 200  # files


@dataclass(frozen=True)
class Workspace:
    """A project directory with the command line's flags. Files are read on first use, once for all environments."""

    directory: Path
    environ: Mapping[str, str] = field(repr=False)
    overrides: Mapping[str, str] = field(default_factory=dict, repr=False)
    branch: str | None = None  # a development branch, in place of production
    create_branch: bool = False

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.directory)

    @cached_property
    def sources(self) -> Sources:
        return read_sources(self.directory, self.settings, KINDS.file_kinds)

    @cached_property
    def pulled_file(self) -> PulledFile:
        return read_pulled_file(self.directory)

    @cached_property
    def is_large(self) -> bool:
        """Whether the project has so many files that loading them probably takes longer than a request to Keboola."""
        patterns = ("[!.]*.y*ml", "[!.]*/**/*.y*ml")
        files = (file for pattern in patterns for file in self.directory.glob(pattern))
        return any(islice(files, _LARGE, None))

    def in_memory(self, environment: str | None = None) -> "Directory":
        """Returns the files for a command that edits them, as one environment sees them: by default the first."""
        from kbc_iac.engine.edit.project_in_memory import Directory

        name = environment or next(iter(self.settings.environments))
        return Directory(self.sources, self.settings, name, self.overrides, self.environ)

    def project(self, environment: str | None) -> "Project":
        return Project(self, self.settings.environment(environment))

    def projects(self, patterns: Sequence[str]) -> list["Project"]:
        environments = self.settings.select(patterns)
        cache = FleetCache() if len(environments) > 1 else None
        return [Project(self, environment, cache) for environment in environments]


@dataclass(frozen=True)
class Project:
    """A project directory together with one chosen environment, such as prod."""

    workspace: Workspace
    environment: Environment
    _cache: FleetCache | None = field(default=None, repr=False, compare=False)

    @property
    def owner(self) -> str:
        return self.workspace.settings.owner

    @cached_property
    def desired(self) -> Desired:
        return replace(self.compiled[0], pulled=self.pulled)

    @property
    def pulled(self) -> PullNotes:
        return self.workspace.pulled_file.notes(self.environment.name, self.workspace.branch)

    @cached_property
    def compiled(self) -> tuple[Desired, Scope]:
        """The compiled files, and the values of their placeholders, which flow tests use too."""
        sources, settings = self.workspace.sources, self.workspace.settings
        overrides, environ = self.workspace.overrides, self.workspace.environ
        return compile_project(sources, settings, self.environment, overrides, environ, self._cache)

    @cached_property
    def sensitive(self) -> dict[str, Json]:
        """The values of the sensitive variables. Reads no resource file, so a rollback works even if one is broken."""
        overrides, environ = self.workspace.overrides, self.workspace.environ
        variables = resolve_variables(self.workspace.settings, self.environment, overrides, environ)
        return {name: variable.value for name, variable in variables.items() if variable.sensitive}


def project_key(workspace: Workspace, environment: str, target: Target) -> Hashable:
    """Returns a value that is equal for two environments if they are one project. Sandboxes only look alike."""
    is_sandbox = workspace.settings.environments[environment].sandbox
    return environment if is_sandbox else (target.host, target.project_id)
