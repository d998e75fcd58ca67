"""The languages of transformations, as far as cutting code into script elements needs to know them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

_Blocks: TypeAlias = Literal["snowflake", "bigquery", "plsql", "tsql"]


class Span(NamedTuple):
    """Text in which a semicolon ends nothing. Both parts are regular expressions."""

    what: str
    opening: str
    rest: str


@dataclass(frozen=True)
class Dialect:
    name: str
    extension: str  # with its dot
    comment: str  # starts the line that forces a boundary
    spans: tuple[Span, ...] = ()  # only SQL has them
    blocks: _Blocks | None = None

    @property
    def is_sql(self) -> bool:
        return bool(self.spans)


def _quote(mark: str, *, backslash: bool = False, prefix: str = "") -> Span:
    body = rf"[^{mark}\\]++|\\." if backslash else f"[^{mark}]++"
    return Span("quote", prefix + mark, f"(?:{body}|{mark}{mark})*+{mark}")


def _line_comment(opening: str) -> Span:
    return Span("comment", opening, r"[^\n]*+")


def _nested_comment(levels: int) -> str:
    """The rest of a comment that may hold others. One that goes deeper counts as never closed."""
    inner = rf"|/\*{_nested_comment(levels - 1)}" if levels else ""
    return rf"(?:[^/*]++|/(?!\*)|\*(?!/){inner})*+\*/"


def _sql(name: str, *spans: Span, blocks: _Blocks | None = None, nests_comments: bool = False) -> Dialect:
    comment = Span("comment", r"/\*", _nested_comment(10) if nests_comments else r".*?\*/")
    return Dialect(name, ".sql", "--", (_line_comment("--"), comment, *spans), blocks)


_STRING = _quote("'")
_BACKSLASH_STRING = _quote("'", backslash=True)
_NAME = _quote('"')
_DOLLARS = Span("quote", r"\$\$", r".*?\$\$")
_TAGGED_DOLLARS = Span("quote", r"(?<![\w$])\$(?P<tag>[A-Za-z_]\w*+)\$", r".*?\$(?P=tag)\$")
_POSTGRES = (_quote("'", backslash=True, prefix=r"(?<=\b[eE])"), _STRING, _NAME, _DOLLARS, _TAGGED_DOLLARS)
_MYSQL = (_line_comment("#"), _BACKSLASH_STRING, _quote('"', backslash=True))
_TRIPLE_QUOTES = [
    Span("quote", mark * 3, rf"(?:[^{mark}\\]++|\\.|{mark}(?!{mark * 2}))*+{mark * 3}") for mark in "'\""
]
_ORACLE_QUOTES = [
    *(
        Span("quote", rf"(?<=\b[qQ])'\{opening}", rf".*?\{closing}'")
        for opening, closing in ("[]", "()", "{}", "<>")
    ),
    Span("quote", r"(?<=\b[qQ])'(?P<mark>\S)", r".*?(?P=mark)'"),
]

# @stage/a#1.csv or file:///tmp/*.csv, in which nothing starts a comment.
_PATH = Span("quote", "@|://", r"""[^\s;,()'"]*+""")

# Outside quotes and paths a `#` is never valid Snowflake. Keboola strips it as a comment, and so it is one.
SNOWFLAKE = _sql(
    "Snowflake", _line_comment("#|//"), _PATH, _BACKSLASH_STRING, _NAME, _DOLLARS, blocks="snowflake"
)
BIGQUERY = _sql("BigQuery", *_TRIPLE_QUOTES, *_MYSQL, _quote("`", backslash=True), blocks="bigquery")
REDSHIFT = _sql("Redshift", _BACKSLASH_STRING, _NAME, _DOLLARS, _TAGGED_DOLLARS, nests_comments=True)
SYNAPSE = _sql(
    "Synapse",
    _STRING,
    _NAME,
    Span("quote", r"\[", r"(?:[^\]]++|\]\])*+\]"),
    blocks="tsql",
    nests_comments=True,
)
ORACLE = _sql("Oracle", *_ORACLE_QUOTES, _STRING, _NAME, blocks="plsql")
DUCKDB = _sql("DuckDB", *_POSTGRES, nests_comments=True)
POSTGRESQL = _sql("PostgreSQL", *_POSTGRES, nests_comments=True)
MYSQL = _sql("MySQL", *_MYSQL, _quote("`"))
SQL = _sql("SQL", *_POSTGRES)
PYTHON = Dialect("Python", ".py", "#")
R = Dialect("R", ".r", "#")
TEXT = Dialect("text", ".txt", "#")

_BY_WORD = {
    "python": PYTHON,
    "r": R,
    "snowflake": SNOWFLAKE,
    "bigquery": BIGQUERY,
    "redshift": REDSHIFT,
    "synapse": SYNAPSE,
    "oracle": ORACLE,
    "duckdb": DUCKDB,
    "mysql": MYSQL,
    **dict.fromkeys(("pgsql", "postgres", "postgresql"), POSTGRESQL),
    **dict.fromkeys(("exasol", "teradata", "sql"), SQL),
}


def dialect_of(component: str) -> Dialect:
    """The language of a component's scripts, from the words of an id like keboola.r-transformation-v2."""
    words = component.lower().rpartition(".")[2].split("-")
    return next((dialect for word, dialect in _BY_WORD.items() if word in words), TEXT)
