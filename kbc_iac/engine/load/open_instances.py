"""Opens the instances of modules for one environment: finds each one's module, and fills in its inputs and outputs.

An instance is opened when its turn comes, or sooner if another reads one of its outputs. So file order never matters.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kbc_iac.engine.load.filled_file import FilledFile
from kbc_iac.engine.load.find_module import find_module
from kbc_iac.engine.load.instance_file import INSTANCE_LAYOUT, InstanceForm, read_inputs
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import KEY_RULE, is_key, normalize_accents
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, did_you_mean, error, fatal, has_errors
from kbc_iac.model.json_values import JsonPath, dig
from kbc_iac.settings.environment_filter import EnvironmentFilter
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.expand import Copy, InstanceOverrides, expand_file
from kbc_iac.templates.fill_placeholders import Scope
from kbc_iac.templates.find_placeholders import Placeholder
from kbc_iac.templates.instance import Instance, Passed, full_address, key_for_ids
from kbc_iac.templates.source_paths import InInstanceFile, TrackedValue, instance_file

MAX_INSTANCES = 5000
MAX_WAITING = 40  # instances that wait for one another's outputs

_CYCLE_HINT = "name the resource by its own address, as in ${ref.config.shop-db.id}, in place of an output"


@dataclass(eq=False)
class Level:
    """The files of the project, or those of one instance's module, with what gives their placeholders values."""

    scope: Scope
    documents: Mapping[str, Document]  # by their addresses in the project or the module
    overrides: InstanceOverrides = field(default_factory=dict)
    copies: list[Address] = field(default_factory=list)  # what the files expand to
    inner: list["Level"] = field(default_factory=list)  # the instances among those
    # The rest is set for an instance.
    file: FilledFile | None = None
    outputs: FilledFile | None = None
    own_overrides: list[tuple[str, TrackedValue]] = field(default_factory=list)  # by the address as written

    def inner_levels(self) -> Iterator["Level"]:
        for level in self.inner:
            yield from (level, *level.inner_levels())


class _Declared(NamedTuple):
    """An instance as its file declares it, before it is opened."""

    around: Level  # the one that has the file
    report: FileReport
    copy: Copy


class OpenInstances:
    def __init__(
        self,
        sources: Sources,
        environments: EnvironmentFilter,
        addresses: AddressBook,
        scope: Callable[["OpenInstances"], Scope],
    ) -> None:
        self._sources = sources
        self._environments = environments
        self._addresses = addresses
        self.project = Level(scope(self), sources.resources)
        self.levels: dict[Address | None, Level] = {}  # by the instance's address
        self._reports: list[FileReport] = []
        self._files: dict[Address, tuple[Level, Document]] = {}  # instance files that are not expanded yet
        self._declared: dict[Address, _Declared] = {}  # each instance that the expanded ones make
        self._unopened: dict[Address, None] = {}  # an ordered set
        self._waiting: list[Address] = []  # those being opened, each for an output of the next

    def open_all(self) -> None:
        self._add(self.project)
        while self._files or self._unopened:
            if self._files:
                self._expand(next(iter(self._files)))
            else:
                self._open(next(iter(self._unopened)))

    def finish(self) -> Iterator[Diagnostic]:
        """Yields the mistakes in the instances' files and outputs. Call it once every id is known."""
        for file in filter(None, (level.file for level in self.levels.values())):
            file.check_references()
        for outputs in filter(None, (level.outputs for level in self.levels.values())):
            # An output may name what this instance leaves out, as long as nothing reads it.
            found = outputs.report.diagnostics
            found_by_readers = list(found)
            outputs.check_references()
            found[:] = (
                item for item in found if item.code != "not-in-environment" or item in found_by_readers
            )
        return (problem for report in self._reports for problem in report.findings())

    def scope_of(self, instance: Instance | None) -> Scope:
        return self._level(instance).scope

    def scopes_of_file(self, file: str) -> list[Scope]:
        """Returns the project's scope, or for a file in a module that of each of its instances."""
        folder = self._sources.module_of(file)
        scopes = (level.scope for level in self.levels.values())
        return [scope for scope in scopes if (scope.instance and scope.instance.folder) == folder]

    def _instance_at(self, scope: Scope, written: str) -> Level:
        """Returns the instance at an address that a file has written, and opens it if it is not open yet."""
        address = full_address(scope.instance, written)
        while address not in self._declared and (file := self._file_that_may_make(address, scope)):
            self._expand(file)
        if address in self._waiting:
            chain = " -> ".join([*self._waiting[self._waiting.index(address) :], address])
            raise fatal("module-cycle", f"these instances need each other's outputs: {chain}", _CYCLE_HINT)
        if address in self._declared and self._declared[address].around.scope is scope:
            if address in self._unopened:
                self._open(address)
            if address in self.levels:
                return self.levels[address]
        if self._addresses.is_explained(address):
            self._addresses.look_up(address)  # raises
        own = (name for name, declared in self._declared.items() if declared.around.scope is scope)
        names = [
            *(map(scope.instance.own_address, own) if scope.instance else own),
            *self._level(scope.instance).documents,
        ]
        hint = did_you_mean(written, names, "an instance's address is `module`, a dot and its file's name")
        raise fatal("unknown-address", f'no file defines "{written}"', hint)

    def output(self, scope: Scope, address: str, name: str) -> Passed:
        outputs, name = self._find_output(scope, address, name)
        values = outputs.data["outputs"] if outputs else {}
        if not outputs or name not in values:
            listed = f"its outputs are {', '.join(values)}"
            hint = did_you_mean(name, values, listed if values else "add it under [outputs] in the module")
            raise fatal("unknown-output", f'{address} has no output "{name}"', hint)
        if any(path[1] == name for path in outputs.report.failed):
            raise KbcIacError  # it is reported in the module
        return outputs.passed_on("outputs", name)

    def where_set(self, scope: Scope, placeholder: Placeholder) -> tuple[FileReport, JsonPath] | None:
        """Finds where an input or an output gets its value. Returns None for an input that has its default."""
        if placeholder.kind == "var":
            file, path = self._level(scope.instance).file, ("inputs", placeholder.argument)
        else:
            address, _, name = placeholder.argument.rpartition(".")
            file, name = self._find_output(scope, address, name)
            path = ("outputs", name)
        return (file.report, path) if file and dig(file.data, *path) is not None else None

    def _find_output(self, scope: Scope, address: str, written: str) -> tuple[FilledFile | None, str]:
        """Returns an instance's outputs, and the name of one of them with its accents as the module stores them."""
        outputs = self._instance_at(scope, address).outputs
        is_declared = outputs and written in outputs.data["outputs"]
        return outputs, written if is_declared else normalize_accents(written)

    def _level(self, instance: Instance | None) -> Level:
        return self.levels[instance.address if instance else None]

    def _file_that_may_make(self, address: Address, scope: Scope) -> Address | None:
        files = (file for file, (level, _) in self._files.items() if level.scope is scope)
        return next((file for file in files if f"{address}-".startswith(f"{file}-")), None)

    def _add(self, level: Level) -> None:
        instance = level.scope.instance
        self.levels[instance.address if instance else None] = level
        for written, document in level.documents.items():
            if written.startswith(f"{MODULE}."):
                address = full_address(instance, written)
                if address in self._files:  # so that the clash is found
                    self._expand(address)
                self._files[address] = level, document

    def _expand(self, file: Address) -> None:
        level, document = self._files.pop(file)
        scope = level.scope
        expanded = expand_file(file, document, INSTANCE_LAYOUT, scope, self._environments, level.overrides)
        self._reports.append(FileReport(document, instance=scope.instance, diagnostics=expanded.diagnostics))
        for absent in expanded.absent:
            self._mark(self._addresses.absent, absent.removesuffix("-*"))
        if has_errors(expanded.diagnostics):
            self._mark(self._addresses.unreadable, file)
            return
        for copy in expanded.copies:
            report = FileReport(document, INSTANCE_LAYOUT, copy.data, copy.source_map, scope.instance)
            self._reports.append(report)
            if len(self._declared) >= MAX_INSTANCES:
                raise TooLargeError(f"{MAX_INSTANCES:,} instances", report)
            if first := self._declared.get(copy.address):
                files = f"{first.report.document.file} and {document.file}"
                message = f"{files} both give the address {copy.address}"
                report.error(("kind",), "duplicate-address", message, "rename one of the files")
                self._mark(self._addresses.unreadable, copy.address)
            else:
                self._declared[copy.address] = _Declared(level, report, copy)
                self._unopened[copy.address] = None
                level.copies.append(copy.address)

    def _open(self, address: Address) -> None:
        if len(self._waiting) >= MAX_WAITING:
            message = f"more than {MAX_WAITING} instances wait in a chain for one another's outputs"
            raise fatal("too-large", message, "name the resource by its own address, in place of an output")
        del self._unopened[address]
        self._waiting.append(address)
        if not self._add_instance(*self._declared[address]):
            self._mark(self._addresses.unreadable, address)
        self._waiting.pop()

    def _add_instance(self, around: Level, report: FileReport, copy: Copy) -> Level | None:
        """Fills in an instance's inputs and outputs, and adds its level. Returns None if its file has errors."""
        file = FilledFile(report, around.scope)
        form = file.validate(InstanceForm)
        if not (form and (module := find_module(self._sources, report, form.source))):
            return None
        inputs = read_inputs(file, form, module.manifest.inputs)
        file.check_numbers()
        key = self._key(copy.address, form, report)
        if report.failed or has_errors(report.diagnostics):
            return None
        instance = Instance(copy.address, key, module.folder, report.document.file, around.scope.instance)
        self._addresses.unreadable |= {full_address(instance, address) for address in module.unreadable}
        names = replace(
            around.scope.names,
            variables=dict.fromkeys(inputs, ()),
            file_addresses=module.resources,
            in_module=True,
        )
        scope = replace(around.scope, variables=inputs, names=names, used_variables=set(), instance=instance)
        level = Level(scope, module.resources, file=file, own_overrides=list(_overrides_in(copy, report)))
        level.overrides = _with_overrides(around.overrides, instance, level.own_overrides)
        around.inner.append(level)
        self._add(level)
        self._reports.append(outputs := FileReport(module.outputs, instance=instance))
        level.outputs = FilledFile(outputs, scope)
        return level

    def _key(self, address: Address, form: InstanceForm, report: FileReport) -> str:
        parent = report.instance
        if form.key is None:
            return key_for_ids(parent, address)
        if not is_key(form.key):
            report.error(("key",), "invalid-value", f'"{form.key}" cannot be a key', KEY_RULE)
        return normalize_accents(f"{parent.key}-{form.key}" if parent else form.key)

    def _mark(self, addresses: set[str], instance: str) -> None:
        """Adds an instance to a set of addresses, with all that it may make."""
        key = Address(instance).key
        addresses |= {instance, *(Address.of_file(kind, f"{key}-*") for kind in self._sources.layouts)}


class TooLargeError(Exception):
    """Stops loading at once, also from inside a placeholder, whose errors are otherwise collected."""

    def __init__(self, limit: str, report: FileReport) -> None:
        message = f"the modules make more than {limit}"
        super().__init__(message)
        self.diagnostic = error("too-large", message, "split the project", report.place(("source",)))


def _overrides_in(copy: Copy, report: FileReport) -> Iterator[tuple[str, TrackedValue]]:
    own_file = InInstanceFile.of(report.document, report.instance, report.each(()))
    for layer in copy.resources:
        if not isinstance(layer.value, dict):
            message = "`resources` must map each address in the module to the fields that differ there"
            hint = "write `resources: {config.KEY: {name: Other}}`"
            report.error(("resources",), "invalid-value", message, hint)
        source = layer.source if instance_file(layer.source) else (own_file, *layer.source)
        yield from layer._replace(source=source).fields().items()


def _with_overrides(
    outer: InstanceOverrides, instance: Instance, own: list[tuple[str, TrackedValue]]
) -> InstanceOverrides:
    if not own:
        return outer
    overrides: dict[str, list[TrackedValue]] = {}
    for written, override in own:
        overrides.setdefault(full_address(instance, written), []).append(override)
    return {**outer, **{address: [*found, *outer.get(address, ())] for address, found in overrides.items()}}
