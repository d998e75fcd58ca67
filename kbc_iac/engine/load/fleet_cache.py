"""Lets a plan of many environments compile a file only once, since most files come out the same in all of them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.model.desired import Resource
from kbc_iac.syntax.schema_errors import Form


class CachedFile(NamedTuple):
    form: Form
    resources: list[Resource]


@dataclass
class FleetCache:
    """Files compiled for the first environment. Another environment reuses them if all its ids are the same."""

    ids: object = None
    files: dict[str, CachedFile] = field(default_factory=dict)
