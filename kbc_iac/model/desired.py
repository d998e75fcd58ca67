"""What the files ask for in one environment, compiled to Keboola's JSON."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from typing_extensions import TypeVar

from kbc_iac.model.address import Address
from kbc_iac.model.code_file import CodeFile
from kbc_iac.model.content import AnyContent, ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, InstanceName, Place
from kbc_iac.model.json_values import Json, JsonPath, Pointer
from kbc_iac.model.pull_notes import PullNotes


@dataclass(frozen=True)
class Resource(Generic[AnyContent]):
    """One resource as the files define it. A file can define several, such as a flow and its schedule."""

    address: Address
    content: AnyContent
    place: Callable[[JsonPath], Place] = field(compare=False, repr=False)  # finds a value's file and line
    file: str | None = field(default=None, compare=False)  # None in a rollback, which reads no files
    protect: bool = False
    ignore: tuple[Pointer, ...] = ()
    allow: frozenset[str] = frozenset()
    drop: bool = False  # the file says `drop: true`: the resource is to be destroyed, data and all
    # Finds the code file that a script or a text was read from. None if the resource has no such file.
    code_file: Callable[[JsonPath], CodeFile | None] | None = field(default=None, compare=False, repr=False)
    instance: InstanceName | None = field(default=None, compare=False, kw_only=True)  # if a module makes it

    def files(self) -> Iterator[str]:
        """Yields the resource's own file, and any code files that it includes."""
        yield self.place(()).file

    @property
    def item_keys(self) -> Mapping[str, Mapping[str, str]]:
        """Maps the ids of list items to the readable keys that a diff shows: `{"phases": {"123": "extract"}}`."""
        return {}

    def part_key(self, part_id: str) -> str:
        """Returns the key that the file has for one of `Content.part_ids`. It is empty if there is none."""
        return ""


AnyResource = TypeVar("AnyResource", bound=Resource, default=Resource, covariant=True)


@dataclass(frozen=True)
class Desired(Generic[AnyResource]):
    owner: str
    environment: str
    resources: Mapping[ResourceKey, AnyResource]
    max_deletes: int = 10
    overwrite_drift: bool = False
    strict: bool = False
    shares_files: bool = True  # whether the files may describe another project too
    secret_versions: Mapping[str, int] = field(default_factory=dict)
    # Secret name -> digests of ciphers that were set in Keboola, and that `pull` accepted.
    accepted_ciphers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    sensitive: Mapping[str, Json] = field(default_factory=dict, repr=False)  # variable name -> value to mask
    warnings: tuple[Diagnostic, ...] = ()
    pulled: PullNotes = field(default_factory=dict, repr=False)

    def contents(self: "Desired[Resource[AnyContent]]") -> dict[ResourceKey, AnyContent]:
        """Returns the content of each resource that is to exist, so not of those with `drop: true`."""
        return {key: resource.content for key, resource in self.resources.items() if not resource.drop}

    def of_kind(self, kind: str) -> "Desired[Any]":
        """Returns a copy that has only the resources of one kind."""
        resources = {key: resource for key, resource in self.resources.items() if key.kind == kind}
        return replace(self, resources=resources)
