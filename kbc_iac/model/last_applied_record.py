"""The record of the last apply, kept in each resource's metadata, not a state file. Later releases must read it."""

from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import Json, JsonObject, Pointer

RECORD_FORMAT = 1
OWNER_KEY = "kbc-iac.owner"
RECORD_KEY = "kbc-iac.applied"
MARK_START = "kbc-iac["  # unlike the record, a change description is saved in the same request as the change
NOBODY = "(forgotten)"  # an owner; metadata cannot be deleted in a development branch, only overwritten


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Stored(Frozen):
    """Anything that we keep in Keboola as JSON text."""

    format: int = RECORD_FORMAT

    newest_format: ClassVar[int] = RECORD_FORMAT


class _FormatOnly(Frozen):
    format: int


class SecretEntry(Frozen):
    """Links a secret's name to a hash of its encrypted value. Nothing here is derived from the plaintext."""

    name: str
    version: int
    cipher: str  # a digest of the cipher


class Record(Stored):
    """What we last applied to a resource, kept in its metadata. A kind adds its own fields in a subclass."""

    address: str
    id: str  # a copy made in the UI may inherit the metadata, and is not ours
    branch: str
    fingerprint: str  # a digest of the content
    protect: bool = False
    ignore: tuple[Pointer, ...] = ()  # what the fingerprint leaves out
    secrets: tuple[SecretEntry, ...] = ()

    def has(self, fields: JsonObject) -> bool:
        return all(getattr(self, name) == value for name, value in fields.items())


AnyStored = TypeVar("AnyStored", bound=Stored)


def parse_stored(model: type[AnyStored], text: Json, context: object = None) -> AnyStored | None:
    """Parses JSON that kbc-iac stored in Keboola. Returns None if it is damaged. Raises if a newer release wrote it."""
    try:
        written_as = _FormatOnly.model_validate_json(text).format
        if written_as <= model.newest_format:
            return model.model_validate_json(text, context=context)
    except ValidationError:
        return None
    message = f"this project holds kbc-iac's records in format {written_as}"
    message += f", and this release reads {model.newest_format}"
    raise fatal("newer-format", message, "upgrade kbc-iac")


def ownership(owner: str, record: Record | None) -> dict[str, str]:
    """Returns the metadata that marks a resource as managed: its owner and its last-applied record."""
    # Keboola may refuse an empty value, so a missing record is stored as `{}`.
    return {OWNER_KEY: owner, RECORD_KEY: record.model_dump_json() if record else "{}"}


def mark(owner: str) -> str:
    """Returns the prefix of our change descriptions, such as `kbc-iac[shop]`, which shows that a version is ours."""
    return f"{MARK_START}{owner}]"
