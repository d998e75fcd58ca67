"""Finds what Markdown, git or a web page has left in a file, whatever the file's language."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.syntax.source_text import SourceText

_FENCES = ("```", "~~~")
_FENCE_IN_MARGIN = re.compile(r"\n(?=```)")
_QUOTED_WORDS = re.compile(r'"[^"\n]+"')
_OPENS_TEXT = re.compile(r"""(?<!\w)['"]|/\*|\$\$""")  # a string or a comment, in any of the languages
# In any other included file, such as a description or a prompt, a fence may be meant.
_CODE_FILES = (".sql", ".py", ".r", ".json", ".yaml", ".yml", ".toml")
_CONFLICT = re.compile(r"^<{7}(?!\S)", re.MULTILINE)


def find_fence(source: SourceText, stopped_at: int | None = None) -> Diagnostic | None:
    """Reports a Markdown fence on the first line, the last, the line on which a parser stopped, or after plain prose.

    Anywhere else it may be part of a text, such as a description.
    """
    text = source.text
    last_line = text.rstrip().rfind("\n") + 1
    if (content := text.lstrip()).startswith(_FENCES):
        line = source.line_at(len(text) - len(content))
    elif stopped_at and source.line(stopped_at).lstrip().startswith(_FENCES):
        line = stopped_at
    elif (fence := _FENCE_IN_MARGIN.search(text)) and _is_prose(text[: fence.start()]):
        line = source.line_at(fence.end())
    elif text.startswith(_FENCES, last_line):
        line = source.line_at(last_line)
    else:
        return None
    message = "this line is a Markdown fence, as in text that is copied from a chat or a README"
    return source.error(line, "markdown-fence", message, "keep only the lines between the fences")


def _is_prose(text: str) -> bool:
    return not _OPENS_TEXT.search(_QUOTED_WORDS.sub("", text))


def find_conflicts(source: SourceText) -> Iterator[Diagnostic]:
    if "<<<<<<<" in source.text:  # far quicker than the search
        message = "git left a merge conflict here"
        hint = "keep the lines that you want, and remove the <<<<<<<, ======= and >>>>>>> lines"
        for marker in _CONFLICT.finditer(source.text):
            yield source.error(source.line_at(marker.start()), "merge-conflict", message, hint)


def warn_of_marks(included: SourceText) -> Iterator[Diagnostic]:
    """Only warns, since nothing parses an included file, and such a line may be meant."""
    fence = find_fence(included) if included.file.lower().endswith(_CODE_FILES) else None
    marks = (fence, next(find_conflicts(included), None))
    return (replace(mark, severity="warning") for mark in marks if mark)


def find_mark_at(source: SourceText, offset: int) -> Diagnostic | None:
    """Reports the fence, or the character that no editor shows, that has stopped a parser at this offset."""
    line, character = source.line_at(offset), source.text[offset : offset + 1]
    if fence := find_fence(source, line):
        return fence
    if character == "\xa0":
        return no_break_space_error(source, line)
    is_invisible = not character.isprintable() and character not in "\t\r\n"
    return invisible_character_error(source, offset) if is_invisible else None


def no_break_space_error(source: SourceText, line: int) -> Diagnostic:
    message = "this line holds a no-break space (U+00A0) in place of an ordinary one"
    return source.error(line, "no-break-space", message, "type the spaces on this line again")


def invisible_character_error(source: SourceText, offset: int) -> Diagnostic:
    code = ord(source.text[offset])
    hint = f"remove it, or write \\u{code:04x} inside double quotes"
    if code == 0:
        hint = f"save the file as UTF-8, not UTF-16; otherwise {hint}"
    message = f"this line holds the invisible character U+{code:04X}"
    return source.error(source.line_at(offset), "control-character", message, hint)
