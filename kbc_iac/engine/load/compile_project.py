"""From a project's files to what they ask for in one environment.

The first pass learns every id. The second fills in references, and compiles the short forms.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.load.fleet_cache import CachedFile, FleetCache
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.engine.load.resource_file import ResourceFile
from kbc_iac.kinds.configuration.load.compile_file import compile_file
from kbc_iac.kinds.configuration.load.flow_step_ids import with_step_ids
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.diagnostics import (
    Diagnostic,
    KbcIacError,
    did_you_mean,
    error,
    has_errors,
    in_order,
    warning,
)
from kbc_iac.model.json_values import Json
from kbc_iac.settings.environment_filter import EnvironmentFilter
from kbc_iac.settings.settings_form import Environment, Settings
from kbc_iac.settings.variable_values import layer_variables
from kbc_iac.syntax.read.document import Document
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.expand import expand_file
from kbc_iac.templates.file_report import FileReport
from kbc_iac.templates.fill_placeholders import Scope
from kbc_iac.templates.misplaced_keys import check_misplaced_keys


def compile_project(
    sources: Sources,
    settings: Settings,
    environment: Environment,
    overrides: Mapping[str, str] = {},
    environ: Mapping[str, str] = {},
    shared: FleetCache | None = None,
) -> DesiredConfigs:
    """`overrides` are the `--var` values, and `environ` gives KBC_VAR_x. Raises with every mistake found."""
    return compile_with_scope(sources, settings, environment, overrides, environ, shared)[0]


def compile_with_scope(
    sources: Sources,
    settings: Settings,
    environment: Environment,
    overrides: Mapping[str, str],
    environ: Mapping[str, str],
    shared: FleetCache | None = None,
) -> tuple[DesiredConfigs, Scope]:
    """The scope tells what any placeholder stands for, also in a file that is no resource."""
    variables, diagnostics = layer_variables(settings, environment, overrides, environ)
    scope = Scope(
        environment.name,
        variables,
        sources.files,
        set_elsewhere=_declared(settings),
        file_addresses=sources.resources.keys(),
    )
    addresses = AddressBook(settings, environment, sources.unreadable)
    files, mistakes = _files_here(sources, settings, scope, addresses, shared.files if shared else {})
    diagnostics += mistakes
    clashes = [_learn_ids(address, file, sources, addresses) for address, file in files.items()]
    if shared and shared.files and (any(clashes) or shared.ids != addresses.ids):
        return compile_with_scope(sources, settings, environment, overrides, environ)
    scope.addresses = addresses
    resources = _compile_all(files, addresses, diagnostics, shared if shared and not shared.files else None)
    diagnostics += (*settings.warnings, *sources.problems, *addresses.stray_ids())
    if not addresses.unreadable:  # such a file may be the one that uses a variable
        diagnostics += _unused_variables(sources, settings, environment, overrides, scope)
    sensitive = {name: variable.value for name, variable in variables.items() if variable.sensitive}
    diagnostics = Masker(sensitive).diagnostics(diagnostics)
    if has_errors(diagnostics):
        raise KbcIacError(*diagnostics)
    resources = [with_step_ids(resource, environment.ids) for resource in resources]
    if environment.schedules == "off":
        resources = list(map(_with_schedule_off, resources))
    desired = DesiredConfigs(
        owner=settings.owner,
        environment=environment.name,
        resources={resource.content.key: resource for resource in resources},
        max_deletes=settings.max_deletes,
        overwrite_drift=environment.on_drift == "overwrite",
        secret_versions=environment.secret_versions,
        accepted_ciphers={name: tuple(digests) for name, digests in environment.accepted_ciphers.items()},
        sensitive=sensitive,
        warnings=in_order(diagnostics),
    )
    return desired, scope


def _files_here(
    sources: Sources,
    settings: Settings,
    scope: Scope,
    addresses: AddressBook,
    shared: Mapping[str, CachedFile],
) -> tuple[dict[str, ResourceFile | CachedFile], list[Diagnostic]]:
    """Each resource that this environment has, by address."""
    files: dict[str, ResourceFile | CachedFile] = {}
    documents: dict[str, Document] = {}
    diagnostics: list[Diagnostic] = []
    roster = settings.environment_filter
    for written_address, document in sources.resources.items():
        tailored = expand_file(written_address, document, scope, roster)
        diagnostics += _not_allowed(tailored.diagnostics, document.data.get("allow"))
        addresses.absent |= tailored.absent
        if has_errors(tailored.diagnostics):
            addresses.unreadable |= {written_address, f"{written_address}-*"}
            continue
        for address, data, trace in tailored.copies:
            if (first := documents.setdefault(address, document)) is document:
                is_shared = address in shared and data is document.data
                files[address] = (
                    shared[address] if is_shared else _read(FileReport(document, data, trace), scope, roster)
                )
            else:
                message = f"{first.file} and {document.file} both give the address {address}"
                hint = "a copy's address is the file's, a hyphen and its key: rename one of the files"
                diagnostics.append(error("duplicate-address", message, hint, document.place(("kind",))))
    return files, diagnostics


def _read(report: FileReport, scope: Scope, roster: EnvironmentFilter) -> ResourceFile:
    file = ResourceFile(report, scope)
    if not has_errors(report.diagnostics):  # an error may be about the same key
        check_misplaced_keys(report, roster)
    return file


def _learn_ids(
    address: str, file: ResourceFile | CachedFile, sources: Sources, addresses: AddressBook
) -> bool:
    """Whether a shared file clashes with another one here."""
    if isinstance(file, CachedFile):
        report = FileReport(sources.resources[address])
        addresses.add_file(address, file.form, report)
        return bool(report.diagnostics)
    if file.form:
        addresses.add_file(address, file.form, file.report)
    if not file.form or file.has_dropped_keys or not file.report.is_usable:
        addresses.unreadable.add(address)
    return False


def _compile_all(
    files: dict[str, ResourceFile | CachedFile],
    addresses: AddressBook,
    diagnostics: list[Diagnostic],
    to_fill: FleetCache | None,
) -> list[ConfigResource]:
    """Empties `files` as it goes, to keep a large project's memory down."""
    resources: list[ConfigResource] = []
    shareable: dict[str, CachedFile] = {}
    for address in list(files):
        file = files.pop(address)
        if isinstance(file, CachedFile):
            resources += file.resources
            continue
        compiled, found = _compile(address, file, addresses)
        resources += compiled
        diagnostics += found
        if to_fill and file.form and file.is_alike_everywhere:
            shareable[address] = CachedFile(file.form, compiled)
    if to_fill and not addresses.unreadable:
        to_fill.ids, to_fill.files = addresses.ids, shareable
    return resources


def _compile(
    address: str, file: ResourceFile, addresses: AddressBook
) -> tuple[list[ConfigResource], list[Diagnostic]]:
    report = file.report
    file.fill_references()
    resources = compile_file(address, file, file.form, addresses) if file.form and report.is_usable else []
    return resources, _not_allowed(report.diagnostics, file.form and file.form.allow)


def _not_allowed(diagnostics: list[Diagnostic], allow: Json) -> list[Diagnostic]:
    allowed = allow if isinstance(allow, list) else ()
    return [one for one in diagnostics if one.severity == "error" or one.code not in allowed]


def _declared(settings: Settings) -> set[str]:
    holders = (*settings.groups.values(), *settings.environments.values())
    return set(settings.variables).union(*(holder.variables for holder in holders))


def _unused_variables(
    sources: Sources, settings: Settings, environment: Environment, overrides: Mapping[str, str], scope: Scope
) -> Iterator[Diagnostic]:
    known = scope.used_variables | _declared(settings)
    known |= {  # used by what only other environments have
        name
        for name in {*overrides, *settings.sensitive, *environment.sensitive} - known
        if any(f"${{var.{name}}}" in document.text for document in sources.resources.values())
    }
    for name in sorted(overrides.keys() - known):
        message = f"--var {name} sets a variable that nothing declares or uses"
        yield error("unused-variable", message, did_you_mean(name, known, "remove it"))
    for path, names in (
        ((), settings.sensitive),
        (("environments", environment.name), environment.sensitive),
    ):
        for name in sorted(set(names) - known):
            message = f'`sensitive` lists "{name}", which nothing declares or uses'
            hint = did_you_mean(name, known, "remove it")
            yield warning("unused-variable", message, hint, settings.place(*path, "sensitive"))


def _with_schedule_off(resource: ConfigResource) -> ConfigResource:
    config = resource.content
    schedule = config.configuration.get("schedule")
    if config.key.component != SCHEDULER or not isinstance(schedule, dict):
        return resource
    body = {**config.configuration, "schedule": {**schedule, "state": "disabled"}}
    return replace(resource, content=replace(config, configuration=body))
