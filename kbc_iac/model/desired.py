"""What the files ask for in one environment, compiled to Keboola's JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, Place
from kbc_iac.model.json_values import Json, JsonPath, Pointer
from kbc_iac.model.pull_notes import PullNotes


@dataclass(frozen=True)
class Resource:
    """One configuration. A file gives one, and one more for its variables and for each schedule."""

    address: str  # config.orders, config.orders.variables, flow.nightly.schedules.morning
    content: Config
    place: Callable[[JsonPath], Place] = field(compare=False, repr=False)  # of a path in its document
    file: str | None = field(default=None, compare=False)  # None in a rollback, where it comes from history
    protect: bool = False
    oauth: bool = False  # it needs authorising in each environment
    ignore: tuple[Pointer, ...] = ()
    allow: frozenset[str] = frozenset()
    # Ours to Keboola's: key -> id.
    row_ids: Mapping[str, str] = field(default_factory=dict)
    phase_ids: Mapping[str, str] = field(default_factory=dict)
    task_ids: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Desired:
    owner: str
    environment: str
    resources: Mapping[ResourceKey, Resource]
    max_deletes: int = 10
    overwrite_drift: bool = False
    secret_versions: Mapping[str, int] = field(default_factory=dict)
    # Secret name -> digests of ciphers that were set in Keboola, and that `pull` accepted.
    accepted_ciphers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    sensitive: Mapping[str, Json] = field(default_factory=dict, repr=False)  # variable name -> value to mask
    warnings: tuple[Diagnostic, ...] = ()
    pulled: PullNotes = field(default_factory=dict, repr=False)

    def configs(self) -> dict[ResourceKey, Config]:
        return {key: resource.content for key, resource in self.resources.items()}


def file_address(address: str) -> str:
    """The address of the file that holds a part: `flow.nightly` for `flow.nightly.schedules.morning`."""
    return ".".join(address.split(".")[:2])
