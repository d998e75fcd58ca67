"""Checks that an environment has what the files need and do not define: tables, vault keys, components and so on."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.live import LiveConfigs, NewComponents
from kbc_iac.kinds.configuration.resource import DesiredConfigs, stored_bodies
from kbc_iac.lineage.read_mappings import Mappings, default_buckets
from kbc_iac.model.check_findings import Findings, error_at, warning_at
from kbc_iac.model.component_ids import SHARED_CODE
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, did_you_mean, note
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import Json, JsonPath, dig, leaves, objects_in
from kbc_iac.model.secrets import is_cipher
from kbc_iac.model.storage_ids import VAULT_PLACEHOLDER, bucket_of

_FOR_ANY_PROJECT = ("KBC::ComponentSecure", "KBC::Secure")


class TargetEnvironment(ProjectAfterApply):
    """The Keboola project that a plan is for. It caches facts that checks share, such as which tables exist."""

    def __init__(self, desired: DesiredConfigs, live: LiveConfigs, new_components: NewComponents) -> None:
        super().__init__(desired, live)
        self.environment_name = desired.environment
        self.live = live
        self.new_components = new_components
        # A managed configuration that has no file is about to be deleted, so it is left out.
        unmanaged = {key: config.content for key, config in live.resources.items() if not config.baseline}
        self.remaining = {**unmanaged, **desired.contents()}

    @cached_property
    def outputs(self) -> set[str]:
        """The tables and buckets that the project's configurations will write to after apply."""
        outputs = set(self.live.services.new_links)
        for key, config in self.remaining.items():
            outputs |= default_buckets(key)
            for mappings in (Mappings(key.component, body) for _, body in stored_bodies(config)):
                outputs.update(mappings.buckets(), mappings.output_tables())
        return outputs

    @cached_property
    def tables_by_bucket(self) -> dict[str, list[str]]:
        tables: dict[str, list[str]] = {}
        for table in sorted({*(self.live.services.tables or ()), *self.outputs}):
            tables.setdefault(bucket_of(table), []).append(table)
        return tables

    @cached_property
    def live_secrets(self) -> set[object]:
        return {value for config in self.live.contents().values() for value in config.secrets.values()}

    @cached_property
    def unmanaged_by_component_and_name(self) -> dict[tuple[str, str], list[str]]:
        keys: dict[tuple[str, str], list[str]] = {}
        for key, config in sorted(self.live.resources.items()):
            if not (config.owner or config.baseline or key in self.resources):
                keys.setdefault((key.component, config.content.name), []).append(str(key))
        return keys

    @cached_property
    def unauthorised(self) -> set[ResourceKey]:
        """The configurations that lack a needed OAuth authorisation, except those with `allow: [not-authorised]`."""
        needing = (key for key, resource in self.resources.items() if resource.oauth)
        unauthorised = (key for key in needing if not self._is_authorised(key))
        return {key for key in unauthorised if "not-authorised" not in self.resources[key].allow}

    def _is_authorised(self, key: ResourceKey) -> bool:
        bodies = stored_bodies(self.live.resources[key].content) if key in self.live.resources else ()
        return any(dig(body, "authorization", "oauth_api") for _, body in bodies)


def check_input_tables(config: Config, environment: TargetEnvironment) -> Findings:
    if (tables := environment.live.services.tables) is None:
        return
    for path, source in _sources(config):
        if not isinstance(source, str) or "{{" in source or source in tables:
            continue
        if environment.outputs.isdisjoint({source, bucket_of(source)}):
            message = f"the input table {source} does not exist, and nothing in the project writes it"
            in_same_bucket = environment.tables_by_bucket.get(bucket_of(source), [])
            hint = did_you_mean(source, in_same_bucket, "load it first, or correct the name")
            yield warning_at("missing-table", message, hint, path)


def check_vault_keys(config: Config, environment: TargetEnvironment) -> Findings:
    if (vault := environment.live.services.vault) is None:
        return
    for path, key in _vault_keys(config):
        if key not in vault:
            hint = did_you_mean(key, vault, "declare it in a file with `kind: vault`")
            yield warning_at("missing-vault-key", f'the vault has no "{key}"', hint, path)


def check_ciphers(config: Config, environment: TargetEnvironment) -> Findings:
    """Warns about an encrypted value that is new to the project. If it came from another, jobs cannot decrypt it."""
    if "KBC::" not in config.text:
        return
    message = "this cipher is new to the project; if it was copied from another, jobs cannot decrypt it"
    hint = "write ${secret.NAME} instead, and apply encrypts it for each environment"
    for path, value in leaves(config.document()):
        is_for_one_project = is_cipher(value) and not value.startswith(_FOR_ANY_PROJECT)
        if is_for_one_project and value not in environment.live_secrets:
            yield warning_at("copied-cipher", message, hint, path)


def check_name_is_free(config: Config, environment: TargetEnvironment) -> Findings:
    """Warns when a new configuration has the name of an unmanaged one, since they may be the same thing."""
    address = environment.resources[config.key].address
    if config.key in environment.live.resources or address.is_part:
        return
    if keys := environment.unmanaged_by_component_and_name.get((config.key.component, config.name)):
        message = f"{address} is new here, but has the same name as the unmanaged {', '.join(keys)}"
        pull = hinted_command(environment.environment_name, environment.live.target, "pull")
        hint = f"if that is the same thing, run {pull} to pair them, or apply makes a second one"
        yield warning_at("unmanaged-namesake", message, hint, ("name",))


def check_library_id(config: Config, environment: TargetEnvironment) -> Findings:
    """Warns when a new library of shared code does not have the id that Keboola's UI looks for."""
    key, made_for = config.key, config.configuration.get("componentId")
    if key.component != SHARED_CODE or not isinstance(made_for, str):
        return
    live = environment.live
    if key in live.resources or key in live.trash or key.id.isdigit():  # only Keboola gives numeric ids
        return
    usual = ResourceKey(SHARED_CODE, f"shared-codes.{made_for.rpartition('.')[2]}")
    if key != usual:
        message = f"Keboola's UI will not show this new library: it looks only for the id {usual.id}"
        is_taken = usual in environment.remaining
        hint = "move the rows to the library that has that id" if is_taken else f"write `id: {usual.id}`"
        yield warning_at("shared-code-id", message, hint, ("id",))


def check_component_exists(config: Config, environment: TargetEnvironment) -> Findings:
    """Reports a component that the Keboola stack does not have. It only warns unless two requests both say so."""
    component = config.key.component
    new = environment.new_components
    is_not_found = component in new.missing
    is_unlisted = new.catalog and component not in new.catalog
    if is_not_found or (is_unlisted and component in new.unread):
        message = f"this stack has no component {component}"
        hint = did_you_mean(component, new.catalog, "copy its id from the address of its page in the UI")
        finding = error_at("unknown-component", message, hint, ("component",))
        yield finding if is_not_found and is_unlisted else replace(finding, severity="warning")


def skipped_check_notes(environment: TargetEnvironment) -> Iterator[Diagnostic]:
    """Yields a note for each check that was skipped because its data could not be read from Keboola."""
    for name, what, uses in (("tables", "input tables", _sources), ("vault", "vault keys", _vault_keys)):
        cause = environment.live.services.unread.get(name)
        if cause and any(any(uses(resource.content)) for resource in environment.resources.values()):
            yield note(f"{name}-not-checked", f"{what} were not checked: {cause}")
    for component, cause in environment.new_components.unread.items():
        yield note("components-not-checked", f"the component {component} was not checked: {cause}")


def _sources(config: Config) -> Iterator[tuple[JsonPath, Json]]:
    for path, body in stored_bodies(config):
        for index, mapping in objects_in(dig(body, "storage", "input", "tables")):
            yield (*path, "storage", "input", "tables", index, "source"), mapping.get("source")


def _vault_keys(config: Config) -> Iterator[tuple[JsonPath, str]]:
    if "vault." not in config.text:
        return
    for root, body in stored_bodies(config):
        for path, value in leaves(body, root):
            yield from ((path, key) for key in VAULT_PLACEHOLDER.findall(str(value)))
