"""Escapes users' text for Markdown, so that GitHub does not turn it into mentions, links or formatting.

GitHub looks for mentions, issue numbers, links and emoji after it has parsed the Markdown, so backslashes do not
help. It does not look inside code, so everything except plain words is written as code.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from kbc_iac.syntax.printable_text import printable, safe_log_line, shortened

_MAX_NAME = 200
_MAX_MESSAGE = 1_500
_TOO_MANY_TICKS = re.compile("`{80,}")  # GitHub reads no code span that opens with more than 80
_PLACE = re.compile(r"\([^()]+:\d+\)")  # such as (revenue.sql:12)
_TOKEN = re.compile(rf'`[^`]+`[.,:;?]?(?!\S)|"[^"]*"\S*|{_PLACE.pattern}(?!\S)|\S+')
_ALREADY_CODE = re.compile(r"`[^`]+`[.,:;?]?")
_PLAIN_WORD = re.compile(r"(?!.*www\.)\(?(?:[^\W\d_]+(?:['-][^\W\d_]+)*|\d{1,6})\)?[.,:;?]?")


def code(text: str, length: int = _MAX_NAME) -> str:
    """Returns the text as inline code, cut to `length` characters. The text may itself have backticks."""
    content = _TOO_MANY_TICKS.sub("`…`", shortened(printable(text), length)) or " "
    ticks = _ticks(content, 1)
    padding = " " if content.strip() and {content[0], content[-1]} & {"`", " "} else ""
    return f"{ticks}{padding}{content}{padding}{ticks}"


def html_code(text: str) -> str:
    """Returns the text as inline code for a line of HTML, where GitHub does not parse backticks."""
    return f"<code>{html.escape(shortened(printable(text), _MAX_NAME), quote=False)}</code>"


def html_prose(message: str) -> str:
    """Escapes a message for a line of HTML: all but plain words become inline code."""
    return _escaped(message, _PLAIN_WORD.fullmatch, html_code)


def prose(message: str) -> str:
    """Escapes a message for Markdown: all but plain words become inline code. The result must not start a line."""
    return _escaped(message, _is_safe, lambda text: code(text, _MAX_MESSAGE))


def _escaped(message: str, is_plain: Callable[[str], object], as_code: Callable[[str], str]) -> str:
    tokens = _TOKEN.findall(shortened(printable(message), _MAX_MESSAGE))
    parts: list[str] = []
    for is_safe, run in groupby(tokens, lambda token: bool(is_plain(token))):
        parts += run if is_safe else (_as_span(text, as_code) for text in _separate_things(run))
    return " ".join(parts)


def _separate_things(tokens: Iterable[str]) -> Iterator[str]:
    """Joins neighbouring tokens, but keeps apart a place, and each quoted name of a list."""
    joined: list[str] = []
    for token in tokens:
        if joined and (_PLACE.fullmatch(token) or _PLACE.fullmatch(joined[-1]) or joined[-1].endswith('",')):
            yield " ".join(joined)
            joined = []
        joined.append(token)
    yield " ".join(joined)


def _as_span(text: str, as_code: Callable[[str], str]) -> str:
    if _PLACE.fullmatch(text):
        return f"({as_code(text[1:-1])})"
    bare = text.rstrip(".,;:") or text
    return as_code(bare) + text.removeprefix(bare)


def code_block(language: str, lines: list[str]) -> list[str]:
    ticks = _ticks("\n".join(lines), 3)
    return [f"{ticks}{language}", *lines, ticks]


def table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def join_lines(lines: Iterable[str]) -> str:
    """Joins lines into text, and escapes any line that a CI runner would take for a command if it were logged."""
    return "".join(f"{safe_log_line(line)}\n" for line in lines)


def _is_safe(token: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(token) or _ALREADY_CODE.fullmatch(token))


def _ticks(content: str, at_least: int) -> str:
    """Returns enough backticks to enclose the content as code: more than it has in a row itself."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", content))])
