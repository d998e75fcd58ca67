"""Expands a project to the files that one environment sees: each copy of a `for_each`, and each file of an instance."""

from collections.abc import Iterator, Mapping
from functools import partial

from kbc_iac.engine.load.open_instances import Level, OpenInstances, TooLargeError
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, did_you_mean, error, has_errors, warning
from kbc_iac.model.json_values import Json
from kbc_iac.settings.settings_schema import Environment, Settings
from kbc_iac.settings.variable_values import Variable
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.expand import expand_file
from kbc_iac.templates.fill_placeholders import Scope
from kbc_iac.templates.instance import full_address
from kbc_iac.templates.placeholder_typos import ProjectNames
from kbc_iac.templates.read_for_each import Size

MAX_FROM_MODULES = Size(copies=50_000, bytes=64 * 2**20)  # their files, and the copies in those


class ExpandedProject:
    def __init__(
        self,
        sources: Sources,
        settings: Settings,
        environment: Environment,
        variables: Mapping[str, Variable],
    ) -> None:
        self._sources = sources
        self._environments = settings.environment_filter
        self._size = Size()  # of all that modules have made
        self.addresses = AddressBook(settings, environment, sources.unreadable)
        self.files: dict[Address, FileReport] = {}
        self.diagnostics: list[Diagnostic] = []
        names = ProjectNames(_values_by_variable(settings), sources.resources, sources.layouts)
        settings_file = settings.files.file_of("environments", environment.name, "variables")
        scope_with = partial(
            Scope, environment.name, variables, sources.files, names=names, settings_file=settings_file
        )
        self.instances = OpenInstances(sources, self._environments, self.addresses, scope_with)
        try:
            self.instances.open_all()
            for level in self.instances.levels.values():
                self._add_files(level)
        except TooLargeError as failure:
            raise KbcIacError(failure.diagnostic) from None
        for level in self.instances.levels.values():
            self.diagnostics += self._stray_overrides(level)

    def _add_files(self, level: Level) -> None:
        instance = level.scope.instance
        for written, document in level.documents.items():
            if (file := full_address(instance, written)).kind == MODULE:
                continue
            layout = self._sources.layouts[file.kind]
            expanded = expand_file(file, document, layout, level.scope, self._environments, level.overrides)
            if expanded.diagnostics:
                found = FileReport(document, instance=instance, diagnostics=expanded.diagnostics).findings()
                self.diagnostics += not_allowed(found, document.data.get("allow"))
            self._count(level, Size(1 + expanded.size.copies, len(document.text) + expanded.size.bytes))
            self.addresses.absent |= expanded.absent
            if has_errors(expanded.diagnostics):
                self.addresses.unreadable |= {file, f"{file}-*"}
                continue
            for address, data, source_map, _ in expanded.copies:
                report = FileReport(document, layout, data, source_map, instance)
                if (first := self.files.setdefault(address, report)) is report:
                    self.addresses.files[address] = instance
                    level.copies.append(address)
                else:
                    self.diagnostics.append(_duplicate(address, first, report, level))

    def _count(self, level: Level, size: Size) -> None:
        if level.file is None:
            return
        self._size = total = Size(self._size.copies + size.copies, self._size.bytes + size.bytes)
        if total.copies > MAX_FROM_MODULES.copies or total.bytes > MAX_FROM_MODULES.bytes:
            limit = f"{MAX_FROM_MODULES.copies:,} files and copies, or {MAX_FROM_MODULES.bytes >> 20} MB"
            raise TooLargeError(limit, level.file.report)

    def _stray_overrides(self, level: Level) -> Iterator[Diagnostic]:
        """Reports each address under an instance's `resources` that its module does not make."""
        instance = level.scope.instance
        if not (instance and level.file and level.own_overrides):
            return
        made = self._made_in(level)
        for written, override in level.own_overrides:
            address = full_address(instance, written)
            # With a hyphen, it finds a file whose copies exist only in other environments.
            if address in made or any(map(self.addresses.is_explained, (address, f"{address}-"))):
                continue
            own = [instance.own_address(name) for name in made]
            otherwise = f"write the address as the module has it: {', '.join(own[:10])}"
            hint = did_you_mean(written, own, otherwise)
            document, source = level.file.report.split_source(override.source)
            message = f'the module makes no "{written}" for this override to change'
            # The items of a `for_each` may differ between environments, so that may be meant for another.
            if not any(address.startswith(f"{name}-") for name, is_repeated in made.items() if is_repeated):
                yield error("stray-override", message, hint, document.place(source))
            elif "overrides" in source or len(self._environments.environments) == 1:
                yield warning("unused-override", message, hint, document.place(source))

    def _made_in(self, level: Level) -> dict[str, bool]:
        """Returns the addresses that an instance and those in it make, and whether each is a file with `for_each`."""
        made: dict[str, bool] = {}
        for inner in (level, *level.inner_levels()):
            for name, document in inner.documents.items():
                made[full_address(inner.scope.instance, name)] = "for_each" in document.data
            made |= dict.fromkeys(inner.copies, False)
        return made


def not_allowed(problems: list[Diagnostic], allow: Json) -> Iterator[Diagnostic]:
    """Leaves out the warnings and notes that a file lists under `allow`."""
    allowed = allow if isinstance(allow, list) else ()
    return (problem for problem in problems if problem.severity == "error" or problem.code not in allowed)


def _values_by_variable(settings: Settings) -> dict[str, list[Json]]:
    values: dict[str, list[Json]] = {}
    layers = (*settings.groups.values(), *settings.environments.values())
    for variables in (settings.variables, *(layer.variables for layer in layers)):
        for name, value in variables.items():
            values.setdefault(name, []).append(value)
    return values


def _duplicate(address: Address, first: FileReport, second: FileReport, level: Level) -> Diagnostic:
    def maker(report: FileReport) -> str:
        return f"{report.instance.name}" if report.instance else report.document.file

    if level.file and first.instance is not second.instance:
        message = f"{maker(first)} and {maker(second)} both give the address {address}"
        hint = "a resource's key is its instance's, a hyphen and its own: rename one of the files"
        return error("duplicate-address", message, hint, level.file.report.place(("kind",)))
    message = f"{first.document.file} and {second.document.file} both give the address {address}"
    hint = "a copy's address is the file's, a hyphen and its key: rename one of the files"
    return error("duplicate-address", message, hint, second.place(("kind",)))
