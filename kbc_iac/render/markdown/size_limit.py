"""Cuts a Markdown report down to GitHub's size limit, and keeps the most important parts."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAlias

from kbc_iac.render.markdown.escape import code_block, join_lines
from kbc_iac.syntax.printable_text import counted

Diagrams: TypeAlias = tuple[tuple[str, str], ...]  # each is a caption and its Mermaid text

_MIN_DETAIL = 1_000  # bytes for a diff: a few readable diffs are better than a line or two of every diff


@dataclass(frozen=True)
class Collapsible:
    """A `<details>` block: a title in HTML, which the reader clicks to see notes, a diff and a diagram."""

    title: str
    notes: tuple[str, ...] = ()
    diff: tuple[str, ...] = ()
    diagrams: Diagrams = ()
    is_open: bool = False

    def title_only(self) -> str:
        return join_lines([f"<div>{self.title}</div>", ""])

    def in_full(self) -> str:
        return self._text(self.diff, self.diagrams)

    def cut_to(self, room: int) -> str:
        """Shortens the block to fit in `room` bytes, by dropping the diagrams and then the end of the diff."""
        if byte_size(text := self._text(self.diff)) <= room:
            return text
        counts = range(1, min(len(self.diff) - 1, room) + 1)
        count = bisect_right(counts, room, key=lambda count: byte_size(self._with_first_lines(count)))
        return self._with_first_lines(count) if count else self.title_only()

    def _with_first_lines(self, count: int) -> str:
        return self._text((*self.diff[:count], f"@@ {counted(len(self.diff) - count, 'more line')} cut @@"))

    def _text(self, diff: Sequence[str], diagrams: Diagrams = ()) -> str:
        if not (self.notes or diff or diagrams):
            return self.title_only()
        lines = [f"<details{' open' if self.is_open else ''}><summary>{self.title}</summary>", ""]
        for note in self.notes:
            lines += [note, ""]
        if diff:
            lines += [*code_block("diff", list(diff)), ""]
        for caption, diagram in diagrams:
            lines += [f"**{caption}**", ""] if caption else []
            lines += [*code_block("mermaid", diagram.splitlines()), ""]
        return join_lines([*lines, "</details>", ""])


@dataclass(frozen=True)
class Section:
    priority: int  # sections with a lower number get their room first
    heading: Sequence[str]
    entries: Sequence[str | Collapsible]  # a `str` is one line of Markdown
    only_repeats: bool = False  # whether other sections say the same, so that it is the first to go


def byte_size(text: str) -> int:
    """Returns the length in bytes. GitHub's limits count characters, so this errs on the safe side."""
    return len(text.encode())


def fit_report(opening: Sequence[str], sections: Sequence[Section], cut_notice: str, limit: int) -> str:
    """Assembles a report of at most `limit` bytes, with a notice if anything had to be left out.

    The opening and all headings always stay. The room that is left goes to the entries' titles, then to their details.
    """
    sections = [section for section in sections if section.entries]
    full_texts = _entry_texts(sections, Collapsible.in_full)
    if byte_size(report := _join_report(opening, sections, full_texts)) <= limit:
        return report
    full_texts = [
        texts for texts, section in zip(full_texts, sections, strict=True) if not section.only_repeats
    ]
    sections = [section for section in sections if not section.only_repeats]
    opening = [*opening, cut_notice, ""]
    room = limit - byte_size(_join_report(opening, sections, [[] for _ in sections]))
    if room < 0:
        raise ValueError(f"a limit of {limit} has no room for the summary")
    texts = _titles_that_fit(sections, room)
    _add_details(sections, full_texts, texts, limit - byte_size(_join_report(opening, sections, texts)))
    return _join_report(opening, sections, texts)


def _entry_texts(sections: Sequence[Section], render: Callable[[Collapsible], str]) -> list[list[str]]:
    return [
        [join_lines([entry]) if isinstance(entry, str) else render(entry) for entry in section.entries]
        for section in sections
    ]


def _titles_that_fit(sections: Sequence[Section], room: int) -> list[list[str]]:
    """Returns, for each section, as many of its entries' titles as fit. All sections share `room` bytes."""
    texts = _entry_texts(sections, Collapsible.title_only)
    ends = [list(accumulate(map(byte_size, titles), initial=0)) for titles in texts]
    for priority in sorted({section.priority for section in sections}):
        # These sections get equal shares. The smallest goes first, so that the others get what it does not use.
        peers = [index for index, section in enumerate(sections) if section.priority == priority]
        for done, index in enumerate(sorted(peers, key=lambda index: ends[index][-1])):
            count = bisect_right(ends[index], room // (len(peers) - done)) - 1
            del texts[index][count:]
            room -= ends[index][count]
    return texts


def _add_details(
    sections: Sequence[Section], full_texts: list[list[str]], texts: list[list[str]], room: int
) -> None:
    """Expands titles into full entries while there is room. Short entries go first, so a long one cannot use it all."""
    blocks = [
        (byte_size(full_texts[index][position]), index, position, entry)
        for index, section in enumerate(sections)
        for position, entry in enumerate(section.entries[: len(texts[index])])
        if isinstance(entry, Collapsible)
    ]
    for done, (full_size, index, position, block) in enumerate(sorted(blocks)):
        title_size = byte_size(texts[index][position])
        share = title_size + max(room // (len(blocks) - done), min(room, _MIN_DETAIL))
        texts[index][position] = full_texts[index][position] if full_size <= share else block.cut_to(share)
        room -= byte_size(texts[index][position]) - title_size


def _join_report(opening: Sequence[str], sections: Sequence[Section], texts: Sequence[list[str]]) -> str:
    parts = [join_lines(opening)]
    for section, shown in zip(sections, texts, strict=True):
        parts += [join_lines(section.heading), *shown]
        if not (shown and shown[-1].endswith("\n\n")):
            parts.append("\n")
        if missing := len(section.entries) - len(shown):
            parts.append(f"*{missing:,} more not shown.*\n\n")
    return "".join(parts)
