"""The kinds of resource that kbc-iac manages. Each is one folder here, and one line in this list."""

from kbc_iac.engine.kind import Kind, Kinds
from kbc_iac.kinds.bucket.kind import BucketKind
from kbc_iac.kinds.configuration.kind import ConfigurationKind
from kbc_iac.kinds.table.kind import TableKind
from kbc_iac.kinds.vault.kind import VaultKind

_ALL: list[Kind] = [
    ConfigurationKind(),
    BucketKind(),
    TableKind(),
    VaultKind(),
]
KINDS = Kinds({kind.name: kind for kind in _ALL})
