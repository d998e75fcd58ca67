"""The columns of a table, as far as they are known."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from kbc_iac.model.json_values import JsonPath

_TIMESTAMP = "_timestamp"  # Storage keeps this column in every table, and no job writes it
# Keboola rewrites any other name as it loads the table.
_KEPT_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_]*[A-Za-z0-9])?")


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...] = ()
    is_complete: bool = False  # whether `names` has them all
    case_matters: bool = False  # it is known to matter only for what Snowflake writes
    # Set if the only other columns are those that Keboola renames, such as `net total`: their letters and digits.
    renamed: frozenset[str] = frozenset()
    paths: Mapping[str, JsonPath] = field(default_factory=dict, compare=False)  # where a job names each

    def has(self, name: str) -> bool:
        return name in self.names or (not self.case_matters and name.lower() in map(str.lower, self.names))

    @property
    def is_closed(self) -> bool:
        """Whether it is known that the table has no other columns. Only then can one be missing."""
        return self.is_complete or bool(self.renamed)

    def lacks(self, name: str) -> bool:
        return self.is_closed and not (name == _TIMESTAMP or self.has(name) or _letters(name) in self.renamed)


UNKNOWN = Columns()


def as_loaded(
    paths: Mapping[str, JsonPath], *, is_complete: bool = True, case_matters: bool = False
) -> Columns:
    """Returns a job's columns as Storage gets them. A name that Keboola would rewrite is not predicted."""
    kept = {name: path for name, path in paths.items() if _KEPT_NAME.fullmatch(name)}
    renamed = frozenset(map(_letters, paths.keys() - {*kept, _TIMESTAMP}))
    if not (is_complete and paths and all(letters.isascii() and letters for letters in renamed)):
        return Columns(tuple(kept), False, case_matters, paths=kept)
    return Columns(tuple(kept), not renamed, case_matters, renamed, kept)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name))).lower()
