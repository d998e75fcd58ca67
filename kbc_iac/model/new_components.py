"""What the stack says of the components that the files use and the project does not use yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kbc_iac.model.live import Component


@dataclass(frozen=True)
class NewComponents:
    found: Mapping[str, Component] = field(default_factory=dict)
    missing: frozenset[str] = frozenset()
    catalog: frozenset[str] = frozenset()  # the stack's ids; read only if a component is missing
    unread: Mapping[str, str] = field(default_factory=dict)  # an id -> why asking for it failed
