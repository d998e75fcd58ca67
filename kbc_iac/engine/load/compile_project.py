"""Compiles a project's files to the resources that one environment should have.

The first pass learns every id. The second fills in references, and lets each kind compile its files.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.load.expand_project import ExpandedProject, not_allowed
from kbc_iac.engine.load.fleet_cache import CachedFile, FleetCache
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.model.address import Address
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import (
    Diagnostic,
    KbcIacError,
    did_you_mean,
    error,
    fatal,
    has_errors,
    in_order,
    warning,
)
from kbc_iac.model.progress import with_progress
from kbc_iac.settings.settings_schema import Environment, Settings
from kbc_iac.settings.variable_values import layer_variables
from kbc_iac.templates.address_book import Definition
from kbc_iac.templates.fill_placeholders import Scope
from kbc_iac.templates.misplaced_keys import check_misplaced_keys


def compile_project(
    sources: Sources,
    settings: Settings,
    environment: Environment,
    overrides: Mapping[str, str] = {},  # the values of --var
    environ: Mapping[str, str] = {},
    cache: FleetCache | None = None,
) -> tuple[Desired[Any], Scope]:
    """Compiles the files for one environment. Returns the desired resources, and the values of all placeholders."""
    variables, diagnostics = layer_variables(settings, environment, overrides, environ)
    project = ExpandedProject(sources, settings, environment, variables)
    scope = project.instances.project.scope
    addresses = project.addresses
    compiler = _Compiler(sources, project, diagnostics)
    compiler.read_files(settings, cache.files if cache else {})
    has_clash = compiler.register_ids()
    if cache and cache.files and (has_clash or cache.ids != addresses.ids):
        return compile_project(sources, settings, environment, overrides, environ)
    resources = compiler.compile_files(cache if cache and not cache.files else None)
    diagnostics += (*project.diagnostics, *project.instances.finish())
    diagnostics += (*settings.warnings, *sources.problems, *addresses.check_ids_setting())
    if not addresses.unreadable:  # an unreadable file may be the one that uses a variable
        diagnostics += _unused_variables(sources, settings, environment, overrides, scope)
    sensitive = {name: variable.value for name, variable in variables.items() if variable.sensitive}
    diagnostics = Masker(sensitive).diagnostics(diagnostics)
    if has_errors(diagnostics):
        raise KbcIacError(*diagnostics)
    resources = [sources.kinds[item.address.kind].for_environment(item, environment) for item in resources]
    desired = Desired(
        owner=settings.owner,
        environment=environment.name,
        resources={resource.content.key: resource for resource in resources},
        max_deletes=settings.max_deletes,
        overwrite_drift=environment.on_drift == "overwrite",
        strict=settings.strict,
        shares_files=settings.shares_files(environment),
        secret_versions=environment.secret_versions,
        accepted_ciphers={name: tuple(digests) for name, digests in environment.accepted_ciphers.items()},
        sensitive=sensitive,
        warnings=in_order(diagnostics),
    )
    return desired, scope


class _Compiler:
    def __init__(self, sources: Sources, project: ExpandedProject, diagnostics: list[Diagnostic]) -> None:
        self._kinds = sources.kinds
        self._project = project
        self._diagnostics = diagnostics
        self._addresses = project.addresses
        self._files: dict[Address, ResourceFile | CachedFile] = {}

    def read_files(self, settings: Settings, cached: Mapping[str, CachedFile]) -> None:
        """Fills in each file's placeholders, except for `${ref.…}`, and validates the result."""
        for address, report in with_progress("Filling in the variables", self._project.files.items()):
            if address in cached and report.is_as_written:
                self._files[address] = cached[address]
                continue
            scope = self._project.instances.scope_of(report.instance)
            self._files[address] = ResourceFile(address, self._kinds[address.kind].form, report, scope)
            if not has_errors(report.diagnostics):  # an error may be about the same key
                check_misplaced_keys(report, settings.environment_filter)

    def register_ids(self) -> bool:
        """Registers the id of every resource under its address. Returns whether a cached file's id is a duplicate."""
        addresses = self._addresses
        for level in self._project.instances.levels.values():
            level.scope.addresses = addresses
        # A kind whose ids are made from references, as a table's is from its bucket, goes after the others.
        late = [name for name, kind in self._kinds.items() if kind.id_references]
        turns = {name: turn for turn, name in enumerate(late, 1)}
        has_clash = False
        for address in sorted(self._files, key=lambda address: turns.get(address.kind, 0)):
            file, kind = self._files[address], self._kinds[address.kind]
            if isinstance(file, CachedFile):
                report = self._project.files[address]
                kind.register_ids(Definition(address, report), file.form, addresses)
                has_clash |= bool(report.diagnostics)
                continue
            file.fill_references(only=kind.id_references)
            if file.form:
                kind.register_ids(Definition(address, file.report), file.form, addresses)
            if file.has_dropped_keys or not file.report.is_usable:
                addresses.unreadable.add(address)
        return has_clash

    def compile_files(self, cache_to_fill: FleetCache | None) -> list[Resource]:
        resources: list[Resource] = []
        reusable: dict[str, CachedFile] = {}
        for address in with_progress("Compiling the files", list(self._files)):
            file = self._files.pop(address)  # keeps a large project's memory down
            compiled = file.resources if isinstance(file, CachedFile) else self._compile(file)
            resources += compiled
            if cache_to_fill and isinstance(file, ResourceFile) and file.form and file.is_same_everywhere:
                reusable[address] = CachedFile(file.form, compiled)
        if cache_to_fill and not self._addresses.unreadable:
            cache_to_fill.ids = self._addresses.ids
            cache_to_fill.files = reusable
        return resources

    def _compile(self, file: ResourceFile) -> list[Resource]:
        file.fill_references()
        resources = self._resources_in(file) if file.form and file.report.is_usable else []
        self._diagnostics += not_allowed(file.report.findings(), file.form and file.form.allow)
        return resources

    def _resources_in(self, file: ResourceFile) -> list[Resource]:
        kind, form = self._kinds[file.address.kind], file.form
        resources = list(kind.compile(file, form, self._addresses))
        file.check_numbers()
        if not resources:
            return []
        for index, text in enumerate(form.ignore):
            with file.report.at("ignore", index):
                # Keboola may store an accent the other way, and the value must still be left alone.
                # Matching paths more loosely instead would change the fingerprints that are stored.
                for spelling in dict.fromkeys((text, normalize("NFC", text), normalize("NFD", text))):
                    pointer = kind.ignored_path(resources[0], _parse_pointer(spelling))
                    resources[0] = replace(resources[0], ignore=(*resources[0].ignore, pointer))
        instance = file.report.instance.name if file.report.instance else None
        if not (form.protect or form.allow or instance):
            return resources
        allow = frozenset(form.allow)
        return [replace(item, protect=form.protect, allow=allow, instance=instance) for item in resources]


def _parse_pointer(text: str) -> tuple[str, ...]:
    if not text.startswith("/") or text.endswith("/"):
        message = f'"{text}" is not a JSON Pointer to a value'
        raise fatal("invalid-pointer", message, "write it as /configuration/parameters/NAME")
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:])


def _unused_variables(
    sources: Sources, settings: Settings, environment: Environment, overrides: Mapping[str, str], scope: Scope
) -> Iterator[Diagnostic]:
    known = scope.used_variables | settings.variable_names
    known |= {  # variables that are used only in other environments
        name
        for name in {*overrides, *settings.sensitive, *environment.sensitive} - known
        if any(f"${{var.{name}}}" in document.text for document in sources.resources.values())
    }
    for name in sorted(overrides.keys() - known):
        message = f"--var {name} sets a variable that nothing declares or uses"
        yield error("unused-variable", message, did_you_mean(name, known, "remove it"))
    for path, layer in (((), settings), (("environments", environment.name), environment)):
        for name in sorted(set(layer.sensitive) - known):
            message = f'`sensitive` lists "{name}", which nothing declares or uses'
            hint = did_you_mean(name, known, "remove it")
            yield warning("unused-variable", message, hint, settings.place(*path, "sensitive"))
