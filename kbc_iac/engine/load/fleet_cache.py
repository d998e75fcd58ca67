"""Most files compile to the same resources in every environment, so a fleet compiles them once."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.model.desired import Resource
from kbc_iac.syntax.schema_errors import Form


class CachedFile(NamedTuple):
    form: Form
    resources: list[Resource]


@dataclass
class FleetCache:
    """The first environment fills the cache. Another uses the cache if every address has the same id there."""

    ids: object = None
    files: dict[str, CachedFile] = field(default_factory=dict)
