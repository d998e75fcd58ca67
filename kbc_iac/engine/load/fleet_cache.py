"""Most files compile to the same thing in every environment, so a fleet compiles them once."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.kinds.configuration.load.file_forms import ConfigForm, FlowForm
from kbc_iac.kinds.configuration.resource import ConfigResource


class CachedFile(NamedTuple):
    """A file that compiled without a finding, is not tailored, and names no variable and no environment."""

    form: ConfigForm | FlowForm
    resources: list[ConfigResource]


@dataclass
class FleetCache:
    """Filled by the first environment that compiles, for the others of the same sources.

    Ids are all else that such a file can depend on, so it holds wherever every address has the same one.
    """

    ids: object = None
    files: dict[str, CachedFile] = field(default_factory=dict)
