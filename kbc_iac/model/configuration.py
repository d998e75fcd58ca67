"""A Keboola configuration: the one shape that files and the live project are both read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from kbc_iac.model.json_values import Json, JsonObject, JsonPath, serialized
from kbc_iac.model.secrets import secrets_in_document, with_secrets

ATTACHMENTS = ("triggers", "notifications")


class ConfigKey(NamedTuple):
    """Two components may use the same id, so it takes both to name a configuration."""

    component: str
    id: str

    def __str__(self) -> str:
        return f"{self.component}/{self.id}"


@dataclass(frozen=True)
class Row:
    id: str
    name: str = ""
    description: str = ""
    disabled: bool = False
    configuration: JsonObject = field(default_factory=dict, repr=False)

    def document(self) -> JsonObject:
        return dict(vars(self))


@dataclass(frozen=True)
class Config:
    """What we manage of a configuration. Its `state` belongs to running jobs, and is never read."""

    key: ConfigKey
    name: str
    description: str = ""
    disabled: bool = False
    folder: str = ""
    configuration: JsonObject = field(default_factory=dict, repr=False)
    rows: tuple[Row, ...] = ()
    # Keboola keeps these apart from the configuration, with no versions. See `attachments`.
    triggers: tuple[JsonObject, ...] = ()
    notifications: tuple[JsonObject, ...] = field(default=(), repr=False)

    @cached_property
    def text(self) -> str:
        """Its document as JSON. Searching this is far quicker than walking that."""
        return serialized(self.document())

    @cached_property
    def secrets(self) -> Mapping[JsonPath, Json]:
        return secrets_in_document(self.document(), self.text) if '"#' in self.text else {}

    def with_secrets(self, secrets: Mapping[JsonPath, Json]) -> Self:
        return self.from_document(self.key, with_secrets(self.document(), secrets)) if secrets else self

    def row(self, row_id: str) -> Row | None:
        return next((row for row in self.rows if row.id == row_id), None)

    def document(self) -> JsonObject:
        """As one JSON object: what diffs, findings and `ignore` pointers have paths into.

        It shares its bodies with this value, so copy before you change them.
        """
        return {
            "name": self.name,
            "description": self.description,
            "disabled": self.disabled,
            "folder": self.folder,
            "configuration": self.configuration,
            "rows": [row.document() for row in self.rows],
            **{name: list(items) for name in ATTACHMENTS if (items := getattr(self, name))},
        }

    @classmethod
    def from_document(cls, key: ConfigKey, document: JsonObject) -> Self:
        lists = {name: tuple(document.get(name, ())) for name in ATTACHMENTS}
        return cls(key, **{**document, **lists, "rows": tuple(Row(**row) for row in document["rows"])})
