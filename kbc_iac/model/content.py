"""What every kind of resource has: a key that names it in Keboola, and content that can be compared."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

from typing_extensions import TypeVar

from kbc_iac.model.json_values import Json, JsonObject, JsonPath, serialized
from kbc_iac.model.secrets import is_plaintext, secrets_in_document, with_secrets

CONFIG = "config"  # the kind of a configuration or a flow
KIND_PREFIX = "kind:"  # no component's id has a colon


class ResourceKey(NamedTuple):
    """Identifies a resource in Keboola, such as `ResourceKey("keboola.ex-db-mysql", "orders")`.

    Only configurations have a component. Other kinds use `of_kind`, which puts `kind:NAME` in that field.
    """

    component: str
    id: str

    @classmethod
    def of_kind(cls, kind: str, resource_id: str) -> Self:
        return cls(f"{KIND_PREFIX}{kind}", resource_id)

    @property
    def kind(self) -> str:
        name = self.component.removeprefix(KIND_PREFIX)
        return CONFIG if name == self.component else name

    def __str__(self) -> str:
        return f"{self.component.removeprefix(KIND_PREFIX)}/{self.id}"


@dataclass(frozen=True)
class Content(ABC):
    """The managed fields of one resource, in the same form whether they come from the files or from Keboola."""

    key: ResourceKey
    name: str

    @abstractmethod
    def document(self) -> JsonObject:
        """Returns all the fields but the key, as JSON. Paths in diffs, findings and `ignore` point into this JSON.

        It shares nested values with this object, so copy them before you change them.
        """

    @classmethod
    @abstractmethod
    def from_document(cls, key: ResourceKey, document: JsonObject) -> Self: ...

    @cached_property
    def text(self) -> str:
        """The resource as JSON text, which is much quicker to search than nested values."""
        return serialized(self.document())

    @cached_property
    def secrets(self) -> Mapping[JsonPath, Json]:
        """The resource's secrets by their paths. A secret is the value of a key that starts with `#`."""
        return secrets_in_document(self.document(), self.text) if '"#' in self.text else {}

    def with_secrets(self, secrets: Mapping[JsonPath, Json]) -> Self:
        return self.from_document(self.key, with_secrets(self.document(), secrets)) if secrets else self

    def without_plaintext(self) -> Self:
        """Returns a copy with unencrypted secrets blanked out, so that no hash is ever computed from one."""
        blanks = {path: "plaintext" for path, value in self.secrets.items() if is_plaintext(value)}
        return self.with_secrets(blanks)

    def decrypted_by(self, path: JsonPath) -> str | None:
        """Returns the id of the component that must be able to decrypt a secret, or None if any component may."""
        return None

    @property
    def part_ids(self) -> Collection[str]:
        """The ids of parts, such as rows, that can be linked to and whose removal counts as a deletion."""
        return ()

    def part_name(self, part_id: str) -> str:
        return ""

    @property
    def webhooks(self) -> Collection[str]:
        """The resource's webhook URLs. Anyone can post to such a URL, so a plan hides it unless a file has it."""
        return ()

    @property
    def search_names(self) -> list[str]:
        """The names by which `--only` can select this resource, besides its address."""
        return [self.name, str(self.key)]


AnyContent = TypeVar("AnyContent", bound=Content, default=Content, covariant=True)  # for classes
SameContent = TypeVar("SameContent", bound=Content)  # for functions


class _HasKey(Protocol):
    @property
    def key(self) -> ResourceKey: ...


_Keyed = TypeVar("_Keyed", bound=_HasKey)


def of_kind(kind: str, items: Iterable[_Keyed]) -> list[_Keyed]:
    return [item for item in items if item.key.kind == kind]
