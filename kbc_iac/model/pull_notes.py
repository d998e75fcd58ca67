"""What `pull` writes to kbc-iac.pulled about each resource that has no record in Keboola yet.

A plan tells your edits from other people's by comparing both with what was last applied. Before the first
apply, it compares them with what was pulled. Every later release must be able to read these notes.
"""

from collections.abc import Mapping
from typing import TypeAlias

from pydantic import BaseModel, ConfigDict

from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.json_values import JsonObject, digest, without_keys
from kbc_iac.model.last_applied_record import SecretEntry


class PullNote(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")

    version: int
    fingerprint: str
    folder: str = ""
    disabled: bool = False
    secrets: tuple[SecretEntry, ...] = ()
    attachments: tuple[str, ...] = ()  # digests, since a notification can hold a webhook URL


PullNotes: TypeAlias = Mapping[ResourceKey, PullNote]
NO_NOTES: PullNotes = {}


def attachment_digest(item: JsonObject) -> str:
    """Returns the digest of a trigger or notification, leaving out the token, which differs by environment."""
    return digest(without_keys(item, "token_id"))[:16]


def fingerprint_note(content: Content) -> PullNote:
    """Returns the note for a resource that has no versions. It can only show that nothing has changed since."""
    return PullNote(version=0, fingerprint=digest(content.without_plaintext().document()))
