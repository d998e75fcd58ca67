"""Will it run here? What the files need of one environment, and cannot put there themselves."""

import re
from collections.abc import Iterator
from functools import cached_property

from kbc_iac.kinds.configuration.check.blank_secrets import check_blanks
from kbc_iac.kinds.configuration.check.job_bodies import stored_bodies
from kbc_iac.kinds.configuration.check.oauth import check_authorisation
from kbc_iac.kinds.configuration.check.output_tables import names_for_bucket_of, outputs_of
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.component_ids import SHARED_CODE, bucket_name
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import Diagnostic, did_you_mean, note
from kbc_iac.model.findings import Findings, to_diagnostics, warning_at
from kbc_iac.model.json_values import dig, leaves, objects_in
from kbc_iac.model.secrets import is_cipher

_VAULT_KEY = re.compile(r"(?<!\{)\{\{\s*vault\.([A-Za-z0-9_-]+)\s*\}\}")
_FOR_ANY_PROJECT = ("KBC::ComponentSecure", "KBC::Secure")


def check_readiness(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[Diagnostic]:
    readiness = _Readiness(desired, live)
    yield from to_diagnostics(
        (one, found) for one in desired.resources.values() for found in readiness.findings(one)
    )
    yield from to_diagnostics(check_authorisation(desired, live))
    for name, what in (("tables", "input tables"), ("vault", "vault keys")):
        if name in readiness.needed and (cause := live.services.unread.get(name)):
            yield note(f"{name}-not-checked", f"{what} were not checked: {cause}")


class _Readiness:
    def __init__(self, desired: DesiredConfigs, live: LiveConfigs) -> None:
        self._live = live
        self._in_files = desired.resources
        # What is ours and has no file is about to be deleted, and then writes no table.
        others = {key: found.content for key, found in live.resources.items() if not found.baseline}
        self._configs = {**others, **desired.contents()}
        self.needed: set[str] = set()

    def findings(self, resource: ConfigResource) -> Findings:
        config = resource.content
        yield from self._input_tables(config)
        if "vault." in config.text:
            yield from self._vault_keys(config)
        if "KBC::" in config.text:
            yield from self._ciphers(config)
        if config.key not in self._live.resources and resource.address == file_address(resource.address):
            yield from self._namesakes(resource)
        if config.key.component == SHARED_CODE:
            yield from self._library_id(config)
        if resource.ignore:
            yield from check_blanks(resource, self._live.resources.get(config.key))

    def _input_tables(self, config: Config) -> Findings:
        tables = self._live.services.tables
        for path, body in stored_bodies(config):
            for index, mapping in objects_in(dig(body, "storage", "input", "tables")):
                self.needed.add("tables")
                source = mapping.get("source")
                if tables is None or not isinstance(source, str) or "{{" in source or source in tables:
                    continue
                if self._outputs.isdisjoint({source, *names_for_bucket_of(source)}):
                    yield warning_at(
                        "missing-table",
                        f"the input table {source} does not exist, and nothing in the project writes it",
                        did_you_mean(
                            source, self._in_bucket_of(source), "load it first, or correct the name"
                        ),
                        (*path, "storage", "input", "tables", index, "source"),
                    )

    def _in_bucket_of(self, table: str) -> list[str]:
        return self._by_bucket.get(table.rpartition(".")[0], [])

    @cached_property
    def _by_bucket(self) -> dict[str, list[str]]:
        known: dict[str, list[str]] = {}
        for table in sorted({*(self._live.services.tables or ()), *self._outputs}):
            known.setdefault(table.rpartition(".")[0], []).append(table)
        return known

    @cached_property
    def _outputs(self) -> set[str]:
        outputs = {bucket_name(key) for key in self._configs}
        for config in self._configs.values():
            for _, body in stored_bodies(config):
                outputs.update(outputs_of(body))
        return outputs

    def _vault_keys(self, config: Config) -> Findings:
        vault = self._live.services.vault
        for root, body in stored_bodies(config):
            for path, value in leaves(body, root):
                for key in _VAULT_KEY.findall(str(value)):
                    self.needed.add("vault")
                    if vault is not None and key not in vault:
                        hint = did_you_mean(key, vault, "add it to the project's vault")
                        yield warning_at("missing-vault-key", f'the vault has no "{key}"', hint, path)

    def _ciphers(self, config: Config) -> Findings:
        """Nothing tells which project a cipher is for. One that this project has never held is suspect."""
        for path, value in leaves(config.document()):
            if (
                is_cipher(value)
                and not value.startswith(_FOR_ANY_PROJECT)
                and value not in self._live_secrets
            ):
                message = (
                    "this cipher is new to the project; if it was copied from another, jobs cannot decrypt it"
                )
                hint = "write ${secret.NAME} instead, and apply encrypts it for each environment"
                yield warning_at("copied-cipher", message, hint, path)

    @cached_property
    def _live_secrets(self) -> set[object]:
        return {value for found in self._live.resources.values() for value in found.content.secrets.values()}

    def _namesakes(self, resource: ConfigResource) -> Findings:
        if ids := self._unmanaged.get((resource.content.key.component, resource.content.name)):
            message = (
                f"{resource.address} is new here, but its name is that of the unmanaged {', '.join(ids)}"
            )
            hint = "if that is the same thing, run `kbc-iac pull` to pair them, or apply makes a second one"
            yield warning_at("unmanaged-namesake", message, hint, ("name",))

    @cached_property
    def _unmanaged(self) -> dict[tuple[str, str], list[str]]:
        """By component and name."""
        named: dict[tuple[str, str], list[str]] = {}
        for key, found in sorted(self._live.resources.items()):
            if not (found.owner or found.baseline or key in self._in_files):
                named.setdefault((key.component, found.content.name), []).append(str(key))
        return named

    def _library_id(self, library: Config) -> Findings:
        """A library that exists keeps its id. One of digits was given by Keboola, so it exists somewhere."""
        made_for, key = library.configuration.get("componentId"), library.key
        exists = key in self._live.resources or key in self._live.trash or key.id.isdigit()
        if exists or not isinstance(made_for, str):
            return
        usual = ResourceKey(SHARED_CODE, f"shared-codes.{made_for.rpartition('.')[2]}")
        if key != usual:
            message = f"Keboola's UI will not show this new library: it looks only for the id {usual.id}"
            is_taken = usual in self._configs
            hint = "move the rows to the library that has that id" if is_taken else f"write `id: {usual.id}`"
            yield warning_at("shared-code-id", message, hint, ("id",))
