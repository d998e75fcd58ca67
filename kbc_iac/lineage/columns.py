"""The columns of a table, as far as they are known."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from kbc_iac.model.json_values import JsonPath

_TIMESTAMP = "_timestamp"  # Storage keeps this column in every table, and no job writes it
# Keboola rewrites any other name as it loads the table.
_KEPT_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_]*[A-Za-z0-9])?")


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...] = ()
    is_complete: bool = False  # only then can a column be missing
    case_matters: bool = False  # it is known to matter only for what Snowflake writes
    paths: Mapping[str, JsonPath] = field(default_factory=dict, compare=False)  # where a job names each

    def has(self, name: str) -> bool:
        return name in self.names or (not self.case_matters and name.lower() in map(str.lower, self.names))

    def lacks(self, name: str) -> bool:
        return self.is_complete and name != _TIMESTAMP and not self.has(name)


UNKNOWN = Columns()


def as_loaded(
    paths: Mapping[str, JsonPath], *, is_complete: bool = True, case_matters: bool = False
) -> Columns:
    """Returns a job's columns as Storage gets them. A name that Keboola would rewrite is not predicted."""
    kept = {name: path for name, path in paths.items() if _KEPT_NAME.fullmatch(name)}
    is_predictable = bool(kept) and paths.keys() <= {*kept, _TIMESTAMP}
    return Columns(tuple(kept), is_complete and is_predictable, case_matters, kept)
