"""Fits a report into a size, by giving room to what matters most first."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from kbc_iac.render.markdown.escape import fenced, joined
from kbc_iac.syntax.printable_text import counted

_USEFUL_FOLD = 1_000  # better some diffs that can be read than a line or two of each


@dataclass(frozen=True)
class Fold:
    """A title in HTML, and the detail that opens under it."""

    title: str
    notes: tuple[str, ...] = ()
    diff: tuple[str, ...] = ()
    diagram: tuple[str, ...] = ()
    is_open: bool = False

    def brief(self) -> str:
        return joined([f"<div>{self.title}</div>", ""])

    def whole(self) -> str:
        return self._text(self.diff, self.diagram)

    def within(self, room: int) -> str:
        """Without the diagram, and with as much of the diff as fits."""
        if size(text := self._text(self.diff)) <= room:
            return text
        most = min(len(self.diff) - 1, room)
        count = bisect_right(range(1, most + 1), room, key=lambda count: size(self._start(count)))
        return self._start(count) if count else self.brief()

    def _start(self, count: int) -> str:
        return self._text((*self.diff[:count], f"@@ {counted(len(self.diff) - count, 'more line')} cut @@"))

    def _text(self, diff: Sequence[str], diagram: Sequence[str] = ()) -> str:
        lines = [f"<details{' open' if self.is_open else ''}><summary>{self.title}</summary>", ""]
        for note in self.notes:
            lines += [note, ""]
        for language, content in (("diff", diff), ("mermaid", diagram)):
            if content:
                lines += [*fenced(language, list(content)), ""]
        return joined([*lines, "</details>", ""])


@dataclass(frozen=True)
class Section:
    rank: int  # sections of a lower rank get their room first
    heading: Sequence[str]
    entries: Sequence[str | Fold]  # a line of Markdown, or a fold


def size(text: str) -> int:
    """In bytes, which is never less than GitHub's count of characters."""
    return len(text.encode())


def fit(opening: Sequence[str], sections: Sequence[Section], cut_notice: str, limit: int) -> str:
    """The opening and every heading always stay. Then come the entries by rank, and their detail last."""
    sections = [section for section in sections if section.entries]
    wholes = [[_whole(entry) for entry in section.entries] for section in sections]
    if size(text := _assembled(opening, sections, wholes)) <= limit:
        return text
    opening = [*opening, cut_notice, ""]
    room = limit - size(_assembled(opening, sections, [[] for _ in sections]))
    if room < 0:
        raise ValueError(f"a limit of {limit} has no room for the summary")
    texts = _briefs(sections, room)
    _add_detail(sections, wholes, texts, limit - size(_assembled(opening, sections, texts)))
    return _assembled(opening, sections, texts)


def _whole(entry: str | Fold) -> str:
    return entry.whole() if isinstance(entry, Fold) else joined([entry])


def _brief(entry: str | Fold) -> str:
    return entry.brief() if isinstance(entry, Fold) else joined([entry])


def _briefs(sections: Sequence[Section], room: int) -> list[list[str]]:
    """The first entries of each section. Sections of a rank share alike, and small ones leave their rest."""
    texts = [[_brief(entry) for entry in section.entries] for section in sections]
    ends = [list(accumulate(map(size, briefs), initial=0)) for briefs in texts]
    for rank in sorted({section.rank for section in sections}):
        peers = [index for index, section in enumerate(sections) if section.rank == rank]
        for served, index in enumerate(sorted(peers, key=lambda index: ends[index][-1])):
            count = bisect_right(ends[index], room // (len(peers) - served)) - 1
            del texts[index][count:]
            room -= ends[index][count]
    return texts


def _add_detail(
    sections: Sequence[Section], wholes: list[list[str]], texts: list[list[str]], room: int
) -> None:
    """Small folds first, so that one long diff cannot crowd out the others."""
    folds = [
        (size(wholes[index][position]), index, position, entry)
        for index, section in enumerate(sections)
        for position, entry in enumerate(section.entries[: len(texts[index])])
        if isinstance(entry, Fold)
    ]
    for served, (whole_size, index, position, fold) in enumerate(sorted(folds)):
        taken = size(texts[index][position])
        share = taken + max(room // (len(folds) - served), min(room, _USEFUL_FOLD))
        texts[index][position] = wholes[index][position] if whole_size <= share else fold.within(share)
        room -= size(texts[index][position]) - taken


def _assembled(opening: Sequence[str], sections: Sequence[Section], texts: Sequence[list[str]]) -> str:
    return joined(opening) + "".join(
        part for section, shown in zip(sections, texts, strict=True) for part in _section(section, shown)
    )


def _section(section: Section, shown: list[str]) -> Iterator[str]:
    yield joined(section.heading)
    yield from shown
    if not (shown and shown[-1].endswith("\n\n")):
        yield "\n"
    if missing := len(section.entries) - len(shown):
        yield f"*{missing:,} more not shown.*\n\n"
