"""Writes vault variables to files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.decompiled import Decompiled, Secret
from kbc_iac.engine.pull.kind_puller import Keys, Puller
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import NewFile, NewFiles
from kbc_iac.kinds.vault.check import findings
from kbc_iac.kinds.vault.content import VARIABLES, Variable
from kbc_iac.kinds.vault.fetch import LiveVault
from kbc_iac.model.address import Address
from kbc_iac.model.check_findings import Finding
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.json_values import JsonPath
from kbc_iac.model.pull_notes import PullNote, fingerprint_note
from kbc_iac.model.secrets import secret_name
from kbc_iac.model.storage_ids import VAULT

_NEW_FILE = NewFile(VAULT, "settings", [VAULT])
_OTHER = "a variable of an OAuth authorization, or one with other attributes"


class VaultPuller(Puller[Variable]):
    live: LiveVault

    def __post_init__(self) -> None:
        self.live = cast(LiveVault, self.rules.live)  # which knows the plain values that are secrets

    def skipped(self) -> dict[ResourceKey, str]:
        reasons = super().skipped()
        for variable in self.live.contents().values():
            if secret_name(variable.value):
                reasons[variable.key] = "a file would read its value as the name of a secret"
        if VAULT not in self.options.areas or self.options.as_override:
            return reasons
        for other in (other for other in self.directory.in_other_environments if not other.errors):
            for key in self.without_file() & other.desired.resources.keys():
                reasons[key] = f"{other.environment_name} declares it already; import it with --as-override"
        return reasons

    def likely_address(self, content: Variable) -> Address:
        return Address.of_file(VAULT, _NEW_FILE.key).part(VARIABLES, content.name)

    def place(self, keys: Sequence[ResourceKey], files: NewFiles, editable: Keys, raw: Keys) -> None:
        """Adds the variables to the first vault file, or else to a new one."""
        in_files = (files.index.addresses[key].root for key in editable if key.kind == VAULT)
        file = min((address for address in in_files if address in self.directory.documents), default=None)
        for key in keys:
            file = file or files.reserve(_NEW_FILE)
            files.index.add(key, file.part(VARIABLES, key.id))

    def decompile(self, address: Address, index: ResourceIndex) -> Decompiled:
        values = {index.addresses[key].key: index.contents[key].value for key in index.by_file[address]}
        variables = {name: Secret(value) if secret_name(value) else value for name, value in values.items()}
        return {"kind": VAULT, VARIABLES: variables}

    def secret_words(self, content: Variable, path: JsonPath, index: ResourceIndex) -> list[str]:
        return []  # its address has the variable's key already

    def note(self, key: ResourceKey, pulled: Variable, after: Directory) -> PullNote | None:
        variable = self.live.resources[key].content
        return None if variable.is_secret else fingerprint_note(variable)

    def findings(self, desired: Desired) -> Iterable[tuple[Resource, Finding]]:
        return findings(desired)

    def report(self, after: Directory) -> Mapping[str, Iterable[str]]:
        others = self.live.others if VAULT in self.options.areas else []
        described = [(key, f"a variable of branch {branch}" if branch else _OTHER) for key, branch in others]
        return {"Skipped in the vault": [f"{key}: {what}" for key, what in sorted(described)]}
