"""The column types of Snowflake and BigQuery: which spellings and lengths they accept, and what reads back."""

import re
from dataclasses import dataclass
from math import inf

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.quirks import Quirks

SNOWFLAKE, BIGQUERY = BACKENDS = ("snowflake", "bigquery")


@dataclass(frozen=True)
class _Type:
    name: str  # as it reads back
    basetype: str = "STRING"
    default_length: str = ""
    lengths: range | None = None  # for a length that is one number
    digits: tuple[int, int, int] | None = None  # the most before the point, after it, and in all
    has_inner_type: bool = False  # which is given as its length


def _spelt(native: _Type, *spellings: str) -> dict[str, _Type]:
    return dict.fromkeys((native.name, *spellings), native)


_INTEGERS = ("INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT")
_CHARS = ("CHAR", "CHARACTER", "NCHAR")
_TEXTS = ("STRING", "TEXT", "NVARCHAR", "NVARCHAR2", "CHAR VARYING", "CHARACTER VARYING", "NCHAR VARYING")
_ANY_SIZE = range(1, 2**63)

_TYPES = {
    SNOWFLAKE: {
        **dict.fromkeys(_INTEGERS, _Type("NUMBER", "NUMERIC", "38,0")),
        **_spelt(_Type("NUMBER", "NUMERIC", "38,0", digits=(38, 38, 38)), "NUMERIC", "DECIMAL", "DEC"),
        **_spelt(_Type("VARCHAR", "STRING", "16777216", range(1, 134217729)), *_TEXTS, *_CHARS),
        **_spelt(_Type("FLOAT", "FLOAT"), "FLOAT4", "FLOAT8", "DOUBLE", "DOUBLE PRECISION", "REAL"),
        **_spelt(_Type("BOOLEAN", "BOOLEAN")),
        **_spelt(_Type("DATE", "DATE")),
        **_spelt(_Type("TIMESTAMP_NTZ", "TIMESTAMP", "9", range(10)), "DATETIME", "TIMESTAMP"),
        **_spelt(_Type("TIMESTAMP_LTZ", "TIMESTAMP", "9", range(10))),
        **_spelt(_Type("TIMESTAMP_TZ", "TIMESTAMP", "9", range(10))),
        **_spelt(_Type("TIME", "STRING", "9", range(10))),
        **_spelt(_Type("BINARY", "STRING", "8388608", range(1, 8388609)), "VARBINARY"),
        **_spelt(_Type("VECTOR", has_inner_type=True)),
        **{name: _Type(name) for name in ("VARIANT", "OBJECT", "ARRAY", "GEOGRAPHY", "GEOMETRY")},
    },
    BIGQUERY: {
        **_spelt(_Type("INTEGER", "INTEGER"), "INT64", *_INTEGERS),
        **_spelt(_Type("NUMERIC", "NUMERIC", digits=(29, 9, 38)), "DECIMAL"),
        **_spelt(_Type("BIGNUMERIC", "NUMERIC", digits=(38, 38, 76)), "BIGDECIMAL"),
        **_spelt(_Type("FLOAT64", "FLOAT"), "FLOAT"),
        **_spelt(_Type("BOOL", "BOOLEAN"), "BOOLEAN"),
        **_spelt(_Type("DATE", "DATE")),
        **{name: _Type(name, lengths=_ANY_SIZE) for name in ("STRING", "BYTES")},
        **{name: _Type(name, "TIMESTAMP") for name in ("DATETIME", "TIME", "TIMESTAMP")},
        **{name: _Type(name, has_inner_type=True) for name in ("ARRAY", "STRUCT")},
        **{name: _Type(name) for name in ("JSON", "GEOGRAPHY", "INTERVAL")},
    },
}
_BASETYPES = ("STRING", "INTEGER", "NUMERIC", "FLOAT", "BOOLEAN", "DATE", "TIMESTAMP")


def native_of_basetype(backend: str, basetype: str) -> tuple[str, str]:
    """Returns the type and the length that a base type becomes."""
    if basetype.upper() not in _BASETYPES:
        raise _invalid(f'"{basetype}" is not a base type.')
    native = _TYPES[backend][basetype.upper()]
    return native.name, "38,9" if native.digits and backend == SNOWFLAKE else native.default_length


def native_type(backend: str, spelling: str, length: str, quirks: Quirks) -> tuple[str, str]:
    """Returns the type and the length that read back for the ones that were sent."""
    spelling = spelling.upper()
    if (backend, spelling) == (SNOWFLAKE, "TIMESTAMP") and not quirks.timestamp_is_ntz:
        spelling = "TIMESTAMP_LTZ"
    native = _TYPES[backend].get(spelling)
    if native is None:
        raise _invalid(f'"{spelling}" is not a type of {backend}.')
    if length or native.has_inner_type:
        return native.name, _checked_length(backend, native, length)
    if spelling in _CHARS and quirks.char_default_length_is_one:
        return native.name, "1"
    is_shown = {"TIME": quirks.time_has_default_length, "BINARY": quirks.binary_has_default_length}
    return native.name, native.default_length if is_shown.get(native.name, True) else ""


def basetype_of(backend: str, type_name: str, length: str) -> str:
    return "INTEGER" if (type_name, length) == ("NUMBER", "38,0") else _TYPES[backend][type_name].basetype


def can_resize(backend: str, type_name: str, old: str, new: str) -> bool:
    """Whether the backend can change a column's length in place. It can only make room."""
    native = _TYPES[backend][type_name]
    if native.digits:
        old_whole, old_scale = _whole_and_scale(old) if old else native.digits[:2]
        whole, scale = _whole_and_scale(new)
        return whole >= old_whole and (scale == old_scale if backend == SNOWFLAKE else scale >= old_scale)
    return native.lengths is not None and int(new) >= float(old or native.default_length or inf)


def _checked_length(backend: str, native: _Type, length: str) -> str:
    if native.has_inner_type and length:
        return length
    if native.lengths and re.fullmatch(r"[0-9]{1,19}", length) and int(length) in native.lengths:
        return str(int(length))
    if native.digits and re.fullmatch(r"[0-9]{1,2}(, ?[0-9]{1,2})?", length):
        whole, scale = _whole_and_scale(length)
        most_whole, most_scale, most = native.digits
        if 0 <= whole <= most_whole and scale <= most_scale and 1 <= whole + scale <= most:
            return f"{whole + scale},{scale}" if scale or backend == SNOWFLAKE else str(whole)
    raise _invalid(f'"{length}" is not a valid length for {native.name}.')


def _whole_and_scale(length: str) -> tuple[int, int]:
    """Returns how many digits a length such as `12,2` allows before the point, and after it."""
    precision, _, scale = length.partition(",")
    return int(precision) - int(scale or 0), int(scale or 0)


def _invalid(message: str) -> ApiError:
    return ApiError(400, message, "storage.tables.validation")
