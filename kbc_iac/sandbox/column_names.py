"""Keboola's rules for the name of a column."""

import re
import unicodedata

from kbc_iac.sandbox.errors import ApiError

_VALID = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_-]{0,62}[A-Za-z0-9])?")
_RESERVED = ("oid", "tableoid", "xmin", "xmax", "cmin", "cmax", "ctid")


def rewrite_name(name: str) -> str:
    """Returns the name that an added column gets: `_žlutý-kůň` becomes `zluty_kun`."""
    letters = unicodedata.normalize("NFKD", name)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"[^A-Za-z0-9_]+", "_", plain).strip("_")


def require_valid_name(name: str, code: str) -> str:
    if not _VALID.fullmatch(name) or name.lower() in _RESERVED:
        raise ApiError(400, f'"{name}" is not a valid column name.', code)
    return name
