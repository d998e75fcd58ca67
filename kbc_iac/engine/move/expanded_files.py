"""Lists the files, copies and keyed parts that each environment sees, with the place where each is written."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from kbc_iac.engine.edit.project_in_memory import Directory, part_key
from kbc_iac.engine.load.expand_project import ExpandedProject
from kbc_iac.engine.load.open_instances import Level
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError, Place
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.expand import expand_file
from kbc_iac.templates.fill_placeholders import Interpolator, Scope
from kbc_iac.templates.find_placeholders import EACH_KEY
from kbc_iac.templates.instance import full_address
from kbc_iac.templates.source_paths import ForEachItem, instance_file


@dataclass(frozen=True, eq=False)
class UnfilledFile:
    """A file, a copy of one or an instance, as one environment sees it. Its placeholders are not filled in."""

    address: Address
    report: FileReport
    scope: Scope
    made_by: "UnfilledFile | None"  # the instance, if it is in a module

    @property
    def data(self) -> JsonObject:
        return self.report.unfilled_data

    @property
    def copy_key(self) -> str | None:
        return each.key if (each := self.report.each(())) else None

    @property
    def file_address(self) -> Address:
        """The address without the copy's key: `config.api` for `config.api-eu`."""
        return Address(self.address.removesuffix(f"-{self.copy_key}")) if self.copy_key else self.address

    def and_instances(self) -> Iterator["UnfilledFile"]:
        """Yields itself, then the instances that it is in, from the inside out."""
        yield self
        if self.made_by:
            yield from self.made_by.and_instances()

    def in_own_module(self, address: str) -> str:
        """Returns an address as this instance's module writes it: `config.db` for `config.shop-db`."""
        return address.replace(f".{self.address.key}-", ".", 1)

    def written(self, path: JsonPath) -> Json:
        document, source = self.report.written_at(path)
        return dig(document.data, *source)

    def interpolator(self, path: JsonPath) -> Interpolator:
        own = Interpolator(self.scope, self.report.document.file, [])
        return own.for_values_in(self.report.instance_file(path))

    @cached_property
    def copies(self) -> Collection[JsonPath]:
        """The path of each copy that a `for_each` has made, in order. The file itself is `()`."""
        source_map = self.report.source_map
        return dict.fromkeys(
            path
            for path, source in source_map.sources.items()
            if (path in source_map.items or (instance_file(source) and self.report.each(path)))
            and dig(self.written(path), "for_each") is not None
        )

    def copy_around(self, path: JsonPath) -> JsonPath | None:
        """Returns the path of the copy whose item `${each...}` stands for at this path."""
        around = (path[:length] for length in range(len(path), -1, -1))
        return next(filter(self.copies.__contains__, around), None)

    @cached_property
    def parts(self) -> list["Part"]:
        """The file itself, and its rows, phases and other parts that have a key."""
        return [Part(self, path) for path in ((), *self._part_paths(self.data, (), ""))]

    def _part_paths(self, owner: JsonObject, path: JsonPath, parent: str) -> Iterator[JsonPath]:
        layout = self.report.layout
        problems = self.report.diagnostics
        strays = {(problem.file, problem.line) for problem in problems if problem.code == "stray-override"}
        for group in filter(layout.keyed_lists.__contains__, layout.part_lists.get(parent, ())):
            for index, part in objects_in(owner.get(group)):
                at = (*path, group, index)
                if not (strays and self.report.place(at) in strays):
                    yield at
                    yield from self._part_paths(part, at, group)


@dataclass(frozen=True)
class Part:
    """A file itself, or an item of one of its lists, such as a row or a phase."""

    file: UnfilledFile
    path: JsonPath

    @property
    def data(self) -> JsonObject:
        fields: JsonObject = dig(self.file.data, *self.path)
        return fields

    @property
    def each(self) -> ForEachItem | None:
        return self.file.report.each(self.path)

    @property
    def place(self) -> Place:
        return self.file.report.place(self.path)

    @cached_property
    def written_key(self) -> str:
        """Its key with the placeholders, such as `load-${each.key}`."""
        if not self.path:
            return self.file.file_address.key + f"-{EACH_KEY}" * bool(self.each)
        if self.path in self.file.copies:
            return str(self.file.written(self.path).get("key", EACH_KEY))
        return part_key(self.data)

    @cached_property
    def address(self) -> Address:
        return self._address_for(self.each)

    def address_with(self, each_key: str) -> Address:
        """Returns the address that it would have if its item of the `for_each` had another key."""
        each = self.each
        if each is None:
            return self.address
        value = each_key if str(each.value) == each.key else each.value
        if isinstance(value, dict) and str(value.get("key")) == each.key:
            value = {**value, "key": each_key}
        return self._address_for(each._replace(key=each_key, value=value))

    def _address_for(self, each: ForEachItem | None) -> Address:
        key = self.written_key
        if "${" in key:
            with suppress(KbcIacError):  # compiling reports it
                key = normalize_accents(self.file.interpolator(self.path).text(key, each))
        owner = self.file.address
        return owner.part(str(self.path[-2]), key) if self.path else Address.of_file(owner.kind, key)


def expand_everywhere(directory: Directory) -> list[UnfilledFile]:
    """Expands the project for every environment. Files with mistakes count too: a rename by hand leaves some."""
    return [file for there in directory.in_all_environments for file in _expand(there)]


def _expand(directory: Directory) -> Iterator[UnfilledFile]:
    project = directory.expand()
    instances: dict[Address | None, UnfilledFile] = {}
    for address, level in project.instances.levels.items():  # an instance comes before those inside it
        instance = level.scope.instance
        if instance and level.file:
            around = instances[instance.parent.address] if instance.parent else None
            scope = project.instances.scope_of(instance.parent)
            instances[address] = UnfilledFile(instance.address, level.file.report, scope, around)
            yield instances[address]
        reports = {copy: project.files[copy] for copy in level.copies if copy.kind != MODULE}
        reports |= _files_with_mistakes(directory, project, level)
        for copy, report in reports.items():
            yield UnfilledFile(copy, report, level.scope, instances.get(address))


def _files_with_mistakes(
    directory: Directory, project: ExpandedProject, level: Level
) -> Iterator[tuple[Address, FileReport]]:
    """Expands again the files that `ExpandedProject` has left out."""
    instance, environments = level.scope.instance, directory.settings.environment_filter
    for written, document in level.documents.items():
        file = full_address(instance, written)
        if file.kind != MODULE and file in project.addresses.unreadable:
            layout = directory.sources.layouts[file.kind]
            expanded = expand_file(file, document, layout, level.scope, environments, level.overrides)
            for copy, data, source_map, _ in expanded.copies:
                yield copy, FileReport(document, layout, data, source_map, instance, expanded.diagnostics)
