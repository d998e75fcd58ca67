"""Column types as Snowflake and BigQuery show them. One type has many spellings: `INT` reads back as `NUMBER(38,0)`."""

import re
from functools import cache
from typing import NamedTuple

SNOWFLAKE, BIGQUERY = "snowflake", "bigquery"
BACKEND_NAMES = {SNOWFLAKE: "Snowflake", BIGQUERY: "BigQuery"}

_WRITTEN = re.compile(r"\s*([^(<]*?)\s*(?:\((.*)\)|<(.*)>)?\s*", re.DOTALL)
_FIELD_NAME_OR_WORD = re.compile(r"(?P<field>(?<=[(<,])\w+(?= ))|\w+")


class InvalidTypeError(ValueError):
    """The backend has no such type, or does not allow that length. The message says which."""


class ColumnType(NamedTuple):
    name: str
    length: str = ""  # such as "255" or "12,2", or the inner type of an ARRAY

    @classmethod
    def parse(cls, text: str) -> "ColumnType":
        """Splits a text such as `number(12, 2)` into `NUMBER` and `12,2`."""
        match = _WRITTEN.fullmatch(text)
        name, length = (match[1], match[2] or match[3] or "") if match else (text, "")
        return cls(" ".join(name.upper().split()), re.sub(r"\s*,\s*", ",", length.strip()))

    def __str__(self) -> str:
        return f"{self.name}({self.length})" if self.length else self.name


class _Native(NamedTuple):
    name: str
    default_length: str = ""
    sizes: range | None = None  # if its length is one number
    digits: tuple[int, int, int] | None = None  # the most before the point, after it, and in all
    has_inner_type: bool = False


def _spelt(native: _Native, *spellings: str) -> dict[str, _Native]:
    return dict.fromkeys((native.name, *spellings), native)


def _plain(*names: str) -> dict[str, _Native]:
    return {name: _Native(name) for name in names}


_INTEGERS = ("INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT")
_VARCHAR = _Native("VARCHAR", "16777216", range(1, 134_217_729))
_NATIVE = {
    SNOWFLAKE: {
        **_spelt(_Native("NUMBER", "38,0", digits=(38, 38, 38)), "NUMERIC", "DECIMAL", "DEC"),
        **dict.fromkeys(_INTEGERS, _Native("NUMBER", "38,0")),
        **_spelt(_VARCHAR, "STRING", "TEXT", "NVARCHAR", "NVARCHAR2"),
        **dict.fromkeys(("CHAR VARYING", "CHARACTER VARYING", "NCHAR VARYING"), _VARCHAR),
        **dict.fromkeys(("CHAR", "CHARACTER", "NCHAR"), _VARCHAR._replace(default_length="1")),
        **_spelt(_Native("FLOAT"), "FLOAT4", "FLOAT8", "DOUBLE", "DOUBLE PRECISION", "REAL"),
        **_spelt(_Native("TIMESTAMP_NTZ", "9", range(10)), "DATETIME", "TIMESTAMP"),
        **{name: _Native(name, "9", range(10)) for name in ("TIMESTAMP_LTZ", "TIMESTAMP_TZ", "TIME")},
        **_spelt(_Native("BINARY", "8388608", range(1, 8_388_609)), "VARBINARY"),
        **_spelt(_Native("VECTOR", has_inner_type=True)),
        **_plain("BOOLEAN", "DATE", "VARIANT", "OBJECT", "ARRAY", "GEOGRAPHY", "GEOMETRY"),
    },
    BIGQUERY: {
        **_spelt(_Native("INTEGER"), "INT64", *_INTEGERS),
        **_spelt(_Native("NUMERIC", digits=(29, 9, 38)), "DECIMAL"),
        **_spelt(_Native("BIGNUMERIC", digits=(38, 38, 76)), "BIGDECIMAL"),
        **_spelt(_Native("FLOAT64"), "FLOAT"),
        **_spelt(_Native("BOOL"), "BOOLEAN"),
        **{name: _Native(name, sizes=range(1, 2**63)) for name in ("STRING", "BYTES")},
        **{name: _Native(name, has_inner_type=True) for name in ("ARRAY", "STRUCT")},
        **_plain("DATE", "DATETIME", "TIME", "TIMESTAMP", "JSON", "GEOGRAPHY", "INTERVAL"),
    },
}


def spellings(backend: str) -> list[str]:
    return list(_NATIVE.get(backend, ()))


def of_basetype(backend: str, basetype: str) -> str:
    """Returns the type that one of Keboola's base types stands for. All but one are also spellings of that type."""
    return "NUMBER(38,9)" if (backend, basetype) == (SNOWFLAKE, "NUMERIC") else basetype


@cache
def native_type(backend: str, written: str) -> ColumnType:
    """Returns a type as the backend shows it. Apply sends this form, so that no default of a stack can change it."""
    spelling, length = ColumnType.parse(written)
    native = _NATIVE.get(backend, {}).get(spelling)
    if native is None:
        raise InvalidTypeError(f'{BACKEND_NAMES.get(backend, backend)} has no type "{spelling}"')
    if native.has_inner_type and not length:
        raise InvalidTypeError(f"{spelling} needs its inner type in parentheses")
    if not length or native.has_inner_type:
        return ColumnType(native.name, length or native.default_length)
    return ColumnType(native.name, _checked_length(backend, spelling, native, length))


def normal_text(backend: str, written: str) -> str:
    """Returns `native_type` as text. A type that the backend lacks stays as it is, and a check reports it."""
    try:
        return str(native_type(backend, written))
    except InvalidTypeError:
        return written


@cache
def text_to_compare(backend: str, written: str, live_type: str | None) -> str:
    """Returns a file's type as `normal_text`, or as the live column spells it if that is the same type."""
    (name, length), live = ColumnType.parse(written), ColumnType.parse(live_type or "")
    # A setting of the Snowflake account picks LTZ, NTZ or TZ.
    if name == "TIMESTAMP" and live.name.startswith("TIMESTAMP_"):
        written = str(ColumnType(live.name, length))
    text = _with_tidy_inner_type(normal_text(backend, written))
    return live_type if live_type and _with_tidy_inner_type(live_type) == text else text


def _with_tidy_inner_type(text: str) -> str:
    """Turns `STRUCT(tags array < string >)` into `STRUCT(tags ARRAY<STRING>)`. The names of fields keep their case."""
    if not text.startswith(("ARRAY(", "STRUCT(", "VECTOR(")) or re.search("[`'\"]", text):
        return text
    text = re.sub(r" ?([(<,>)]) ?", r"\1", " ".join(text.split()))
    return _FIELD_NAME_OR_WORD.sub(lambda word: word["field"] or word[0].upper(), text)


def shortest_text(backend: str, normal: str) -> str:
    """Leaves out a length that is the default: `VARCHAR` for `VARCHAR(16777216)`."""
    name = ColumnType.parse(normal).name
    return name if normal_text(backend, name) == normal else normal


def can_grow(backend: str, old_text: str, new_text: str) -> bool:
    """Whether the backend can change a column from one type to the other. It can only make more room."""
    old, new = ColumnType.parse(old_text), ColumnType.parse(new_text)
    native = _NATIVE.get(backend, {}).get(old.name)
    if native is None or old.name != new.name or not re.fullmatch(r"[0-9]+(,[0-9]+)?", new.length):
        return False
    if native.digits:
        old_whole, old_scale = _whole_and_scale(old.length) if old.length else native.digits[:2]
        whole, scale = _whole_and_scale(new.length)
        return whole >= old_whole and (scale == old_scale if backend == SNOWFLAKE else scale >= old_scale)
    is_text = old.name in ("VARCHAR", "STRING")  # no source says that times or binary values can grow
    return is_text and old.length.isdecimal() and new.length.isdecimal() and int(new.length) > int(old.length)


def _checked_length(backend: str, spelling: str, native: _Native, length: str) -> str:
    what = f"on {BACKEND_NAMES[backend]}, {spelling}"
    if native.sizes:
        if re.fullmatch("[0-9]{1,19}", length) and int(length) in native.sizes:
            return str(int(length))
        raise InvalidTypeError(f"{what} takes a length from {native.sizes[0]} to {native.sizes[-1]}")
    if not native.digits:
        raise InvalidTypeError(f"{what} takes no length")
    most_whole, most_scale, most = native.digits
    if re.fullmatch("[0-9]{1,2}(,[0-9]{1,2})?", length):
        whole, scale = _whole_and_scale(length)
        if 0 <= whole <= most_whole and scale <= most_scale and 1 <= whole + scale <= most:
            return f"{whole + scale},{scale}" if scale or backend == SNOWFLAKE else str(whole)
    limits = f"at most {most_whole} of them before the point and {most_scale} after it"
    raise InvalidTypeError(f"{what} takes a length such as (12,2): from 1 to {most} digits, {limits}")


def _whole_and_scale(length: str) -> tuple[int, int]:
    """Returns how many digits a length allows before the point and after it: 10 and 2 for `12,2`."""
    precision, _, scale = length.partition(",")
    return int(precision) - int(scale or 0), int(scale or 0)
