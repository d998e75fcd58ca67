"""Describes each transformation language (its quotes, comments and blocks), so that code can be split."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

_Blocks: TypeAlias = Literal["snowflake", "bigquery", "plsql", "tsql"]


class Span(NamedTuple):
    """A kind of quote or comment, inside which a semicolon does not end a statement."""

    kind: str  # "quote" or "comment"
    opening: str  # a regular expression
    rest: str  # a regular expression for everything after the opening, the closing mark included


@dataclass(frozen=True)
class Dialect:
    name: str
    extension: str  # such as ".sql"
    comment: str  # the line comment marker, as in `-- kbc-iac: split`
    spans: tuple[Span, ...] = ()  # empty for every language but SQL
    blocks: _Blocks | None = None  # which syntax of BEGIN ... END blocks the language has

    @property
    def is_sql(self) -> bool:
        return bool(self.spans)

    @property
    def spans_regex(self) -> str:
        """Matches a quote or a comment as a group such as `quote_2`. One that is left open also sets `unclosed_2`."""
        return "|".join(
            f"(?P<{span.kind}_{index}>(?:{span.opening})(?:{span.rest}|(?P<unclosed_{index}>.*)))"
            for index, span in enumerate(self.spans)
        )


def _quote(mark: str, *, backslash: bool = False, prefix: str = "") -> Span:
    body = rf"[^{mark}\\]++|\\." if backslash else f"[^{mark}]++"
    return Span("quote", prefix + mark, f"(?:{body}|{mark}{mark})*+{mark}")


def _line_comment(opening: str) -> Span:
    return Span("comment", opening, r"[^\n]*+")


def _sql(name: str, *spans: Span, blocks: _Blocks | None = None, nests_comments: bool = False) -> Dialect:
    # To the regex, a comment that holds another looks unclosed. The scanner then counts its levels.
    comment = Span("comment", r"/\*", r"(?:[^/*]++|/(?!\*)|\*(?!/))*+\*/" if nests_comments else r".*?\*/")
    return Dialect(name, ".sql", "--", (_line_comment("--"), comment, *spans), blocks)


_STRING = _quote("'")
_BACKSLASH_STRING = _quote("'", backslash=True)
_NAME = _quote('"')
_BRACKETED_NAME = Span("quote", r"\[", r"(?:[^\]]++|\]\])*+\]")
_DOLLARS = Span("quote", r"\$\$", r".*?\$\$")
_TAGGED_DOLLARS = Span("quote", r"(?<![\w$])\$(?P<tag>[A-Za-z_]\w*+)\$", r".*?\$(?P=tag)\$")
_POSTGRES = (_quote("'", backslash=True, prefix=r"(?<=\b[eE])"), _STRING, _NAME, _DOLLARS, _TAGGED_DOLLARS)
_MYSQL = (_line_comment("#"), _BACKSLASH_STRING, _quote('"', backslash=True))
_TRIPLE_QUOTES = [
    Span("quote", mark * 3, rf"(?:[^{mark}\\]++|\\.|{mark}(?!{mark * 2}))*+{mark * 3}") for mark in "'\""
]
_BRACKETS = (("[", "]"), ("(", ")"), ("{", "}"), ("<", ">"))
_ORACLE_QUOTES = [
    *(Span("quote", rf"(?<=\b[qQ])'\{left}", rf".*?\{right}'") for left, right in _BRACKETS),
    Span("quote", r"(?<=\b[qQ])'(?P<mark>\S)", r".*?(?P=mark)'"),
]

# In a path such as @stage/a#1.csv or file:///tmp/*.csv, `#`, `//` and `/*` do not start a comment.
_PATH = Span("quote", "@|://", r"""[^\s;,()'"]*+""")

# Snowflake itself has no `#` comments, but Keboola strips them before it sends the SQL, so they count here.
SNOWFLAKE = _sql(
    "Snowflake", _line_comment("#|//"), _PATH, _BACKSLASH_STRING, _NAME, _DOLLARS, blocks="snowflake"
)
BIGQUERY = _sql("BigQuery", *_TRIPLE_QUOTES, *_MYSQL, _quote("`", backslash=True), blocks="bigquery")
REDSHIFT = _sql("Redshift", _BACKSLASH_STRING, _NAME, _DOLLARS, _TAGGED_DOLLARS, nests_comments=True)
SYNAPSE = _sql("Synapse", _STRING, _NAME, _BRACKETED_NAME, blocks="tsql", nests_comments=True)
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
    """Returns the language of a component's scripts, judged by its id: R for `keboola.r-transformation-v2`."""
    words = component.lower().rpartition(".")[2].split("-")
    return next((dialect for word, dialect in _BY_WORD.items() if word in words), TEXT)
