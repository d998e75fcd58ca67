"""The project directory as `pull` finds it, seen from one environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from kbc_iac.compare.equality import same
from kbc_iac.engine.load.compile_project import compile_project
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.files.find_files import TEST_SUFFIXES, FileFilter, find_files
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.desired import file_address
from kbc_iac.settings.read_settings import parse_settings
from kbc_iac.settings.settings_form import SETTINGS_FILE, Environment, Settings
from kbc_iac.settings.variable_values import Variable, resolve_variables


@dataclass(frozen=True)
class Directory:
    sources: Sources
    settings: Settings
    environment_name: str
    overrides: Mapping[str, str] = field(repr=False)
    environ: Mapping[str, str] = field(repr=False)

    @property
    def environment(self) -> Environment:
        return self.settings.environments[self.environment_name]

    @cached_property
    def desired(self) -> DesiredConfigs:
        return compile_project(self.sources, self.settings, self.environment, self.overrides, self.environ)[0]

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return resolve_variables(self.settings, self.environment, self.overrides, self.environ)

    @property
    def settings_text(self) -> str:
        return self.sources.files.text(SETTINGS_FILE)

    @cached_property
    def includes(self) -> dict[str, set[str]]:
        """The other files of each resource, by its address."""
        return {address: self.sources.included_files(one) for address, one in self.sources.resources.items()}

    @cached_property
    def users(self) -> dict[str, list[str]]:
        """The addresses of the resources that each file is, or is part of."""
        users: dict[str, list[str]] = {}
        for address, document in self.sources.resources.items():
            for file in (document.file, *self.includes[address]):
                users.setdefault(file, []).append(address)
        return users

    @cached_property
    def others(self) -> list["Directory"]:
        """The same files, seen from each other environment."""
        names = (name for name in self.settings.environments if name != self.environment_name)
        return [replace(self, environment_name=name) for name in names]

    @cached_property
    def test_files(self) -> list[str]:
        files, _ = find_files(self.sources.files.root, FileFilter(self.settings.exclude))
        return [file for file in files if file.lower().endswith(TEST_SUFFIXES)]

    def sharing(self, address: str) -> list[Environment]:
        """The other environments that a file is meant for."""
        patterns = self.sources.resources[address].data.get("environments", ["*"])
        chosen = self.settings.select(list(map(str, patterns)))
        return [one for one in chosen if one.name != self.environment_name]

    def definer(self, resource: ConfigResource) -> str:
        """The address of the file that defines it. A copy that `for_each` makes has an address of its own."""
        address = file_address(resource.address)
        return address if address in self.sources.resources else self.users[str(resource.file)][0]

    def with_texts(self, texts: Mapping[str, str | None]) -> "Directory":
        """In memory only."""
        settings = texts.get(SETTINGS_FILE)
        return replace(
            self,
            sources=self.sources.with_texts(texts),
            settings=self.settings if settings is None else parse_settings(settings),
        )


def changed_resources(before: DesiredConfigs, after: DesiredConfigs) -> list[ConfigResource]:
    """Those that come, go, or compile to something else."""
    old, new = before.resources, after.resources
    return [
        old.get(key) or new[key]
        for key in sorted(old.keys() | new.keys())
        if key not in old
        or key not in new
        or not same(old[key].content.document(), new[key].content.document())
    ]
