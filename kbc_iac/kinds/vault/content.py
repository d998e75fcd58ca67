"""A vault variable, what kbc-iac stores about it, and how a plan shows it."""

from dataclasses import dataclass, field
from typing import Self

from kbc_iac.engine.kind_display import Display
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.journal import JournalEntry
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.last_applied_record import Record, SecretEntry
from kbc_iac.model.secrets import is_cipher, is_plaintext
from kbc_iac.model.storage_ids import vault_key

VARIABLES = "variables"


@dataclass(frozen=True)
class Variable(Content):
    value: str = field(repr=False)
    is_secret: bool

    @classmethod
    def of(cls, name: str, value: str, *, is_secret: bool = False) -> Self:
        return cls(vault_key(name), name, value, is_secret or is_cipher(value))

    def document(self) -> JsonObject:
        # The engine treats a `#` key as a secret.
        return {"#value" if self.is_secret else "value": self.value}

    @classmethod
    def from_document(cls, key: ResourceKey, document: JsonObject) -> Self:
        """If the document has both keys, as when `pull` lays one document over another, the last one counts."""
        last_key, value = list(document.items())[-1]
        return cls.of(key.id, value, is_secret=last_key == "#value")

    @property
    def is_unencrypted_secret(self) -> bool:
        return self.is_secret and is_plaintext(self.value)


class VaultRecord(Record):
    """A variable has no metadata, so this is a row of the journal. Every later release must read it."""

    owner: str
    run: int  # the apply that stored it, so that no two records are equal
    value: str  # for a secret, its cipher


class VaultEntry(JournalEntry):
    record: VaultRecord | None = None
    before: str | None = None  # None also for a secret that Keboola held unencrypted
    # What the change writes, so that an apply that stops before it stores the record leaves no drift.
    wanted: str | None = None
    secrets: tuple[SecretEntry, ...] = ()

    may_replace = True


class VariableDisplay(Display):
    noun = "vault variable"
