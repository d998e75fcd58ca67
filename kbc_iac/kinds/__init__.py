"""The kinds of resource that kbc-iac manages. Each is one folder here, and one line in this list."""

from kbc_iac.engine.kind import Kind, Kinds
from kbc_iac.kinds.configuration.kind import ConfigurationKind

_ALL: list[Kind] = [
    ConfigurationKind(),
]
KINDS = Kinds({kind.name: kind for kind in _ALL})
