"""A project's files, compiled for one environment. Edits to them can be tried out in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from kbc_iac.compare.equality import same
from kbc_iac.engine.edit.settings_editor import SettingsEditor
from kbc_iac.engine.load.compile_project import compile_project
from kbc_iac.engine.load.expand_project import ExpandedProject
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.engine.load.source_lines import find_in_file
from kbc_iac.files.read_files import ProjectFiles
from kbc_iac.model.address import Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError
from kbc_iac.model.json_values import JsonObject, JsonPath, dig, objects_in
from kbc_iac.settings.read_settings import settings_from
from kbc_iac.settings.settings_files import SettingsFiles
from kbc_iac.settings.settings_schema import Environment, Settings
from kbc_iac.settings.variable_values import Variable, resolve_variables
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Scope


@dataclass(frozen=True)
class Directory:
    """The project's files as one environment sees them. They are compiled on first use."""

    sources: Sources
    settings: Settings
    environment_name: str
    overrides: Mapping[str, str] = field(repr=False)  # the values of --var
    environ: Mapping[str, str] = field(repr=False)

    @property
    def environment(self) -> Environment:
        return self.settings.environments[self.environment_name]

    @property
    def documents(self) -> Mapping[str, Document]:
        """Each resource file, by its address."""
        return self.sources.resources

    @property
    def files(self) -> ProjectFiles:
        return self.sources.files

    @cached_property
    def _compiled(self) -> tuple[Desired[Any], Scope]:
        return compile_project(self.sources, self.settings, self.environment, self.overrides, self.environ)

    @property
    def desired(self) -> Desired[Any]:
        return self._compiled[0]

    @property
    def scope(self) -> Scope:
        return self._compiled[1]

    @property
    def address_book(self) -> AddressBook:
        return cast(AddressBook, self._compiled[1].addresses)

    @cached_property
    def errors(self) -> list[Diagnostic]:
        """The errors from compiling the files for this environment, or an empty list if there are none."""
        try:
            _ = self.desired
        except KbcIacError as failure:
            return [diagnostic for diagnostic in failure.diagnostics if diagnostic.severity == "error"]
        return []

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return resolve_variables(self.settings, self.environment, self.overrides, self.environ)

    @cached_property
    def includes(self) -> dict[str, set[str]]:
        """The code files and other files that each resource file includes, by its address."""
        return {address: self.sources.included_files(file) for address, file in self.documents.items()}

    @cached_property
    def users(self) -> dict[str, list[str]]:
        """Maps each file's path to the addresses of the resources that are defined in that file or include it."""
        users: dict[str, list[str]] = {}
        for address, document in self.documents.items():
            for file in (document.file, *self.includes[address]):
                users.setdefault(file, []).append(address)
        return users

    @cached_property
    def in_other_environments(self) -> list["Directory"]:
        names = (name for name in self.settings.environments if name != self.environment_name)
        return [replace(self, environment_name=name) for name in names]

    @property
    def in_all_environments(self) -> list["Directory"]:
        return [self, *self.in_other_environments]

    def compile_everywhere(self) -> list["Directory"]:
        """Like `in_all_environments`, but raises if the files have errors in any of them."""
        for there in self.in_all_environments:
            _ = there.desired
        return self.in_all_environments

    def shared_with(self, address: str) -> list[Environment]:
        """Returns the other environments that use the file at this address."""
        patterns = self.documents[address].data.get("environments", ["*"])
        environments = self.settings.select(list(map(str, patterns)))
        return [environment for environment in environments if environment.name != self.environment_name]

    def defined_in(self, resource: Resource) -> str:
        return self.file_of(resource.address.root)

    def file_of(self, address: str) -> Address:
        """Returns the file that makes an address: `config.api` for `config.api-eu`, or an instance's own file."""
        if address in self.documents:
            return Address(address)
        report = self.report(address)
        file = report.instance.name.file if report.instance else report.document.file
        return Address(self.users[file][0])

    def report(self, address: str) -> FileReport:
        """Returns a file, a copy or a module's file as this environment sees it."""
        return self._reports[address]

    @cached_property
    def _reports(self) -> dict[str, FileReport]:
        return {item.address.root: find_in_file(item, ())[0] for item in self.desired.resources.values()}

    def expanded(self, address: Address) -> FileReport:
        """Like `report`, but compiles nothing, so it works even if a reference leads nowhere."""
        return self.expand().files[address]

    def expand(self) -> ExpandedProject:
        return ExpandedProject(self.sources, self.settings, self.environment, self.variables)

    def file_overrides(self, address: str) -> dict[str, JsonObject]:
        """Returns the entries of a file's `overrides` that apply to this environment, by name, glob or group."""
        overrides = self.documents[address].data.get("overrides", {})
        select = self.settings.environment_filter.select
        return {name: overrides[name] for name in overrides if self.environment_name in select([name])}

    def definition_path(self, address: Address) -> JsonPath | None:
        """Finds a resource or part in its file, and returns the path to it, such as `("rows", 2)`, or None."""
        if address.root not in self.documents:
            return None
        value = self.documents[address.root].data
        path = []
        for step in address.part_steps:
            positions = {part_key(item): index for index, item in objects_in(value)}
            path.append(positions.get(step, step))
            value = dig(value, path[-1])
        return None if value is None else tuple(path)

    def settings_editor(self) -> SettingsEditor:
        return SettingsEditor(self.settings.files)

    def with_texts(self, texts: Mapping[str, str | None]) -> "Directory":
        """Returns a copy of the project in which some files have new text, or are removed (None). Writes nothing."""
        if not texts:
            return self  # which may be compiled already
        old = self.settings.files.texts
        new = {file: texts.get(file) or text for file, text in old.items()}
        settings = self.settings if new == old else settings_from(SettingsFiles(new))
        return replace(self, sources=self.sources.with_texts(texts), settings=settings)

    def with_ids(self, ids: Mapping[str, str]) -> "Directory":
        """Returns a copy of the project in which this environment's `ids` table has these entries too."""
        settings = self.settings_editor()
        settings.set_all(self.environment_name, "ids", ids)
        return self.with_texts(settings.changed_texts)

    def changed_in(self, after: "Directory") -> list[Resource]:
        """Compares two versions of the project, and returns the resources that were added, removed or changed."""
        old, new = self.desired.resources, after.desired.resources
        in_both = old.keys() & new.keys()
        kept = {key for key in in_both if same(old[key].content.document(), new[key].content.document())}
        return [old.get(key) or new[key] for key in sorted((old.keys() | new.keys()) - kept)]


def part_key(part: JsonObject) -> str:
    """Returns the name that a row or other part has in addresses: its `key` field, or else its `id`."""
    return normalize_accents(str(part.get("key", part.get("id"))))
