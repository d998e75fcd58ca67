"""Lets long work say how far it has come. The command line shows that on a terminal."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

# Replaces the line of progress with a text, or erases it with "". Only the thread that has set this sees it.
SHOW_PROGRESS: ContextVar[Callable[[str], None] | None] = ContextVar("show_progress", default=None)

_Item = TypeVar("_Item")


@contextmanager
def step(title: str) -> Iterator[Callable[[str], None]]:
    """Shows a title until the block ends, and yields a function that replaces it. Steps inside it show nothing."""
    outer = SHOW_PROGRESS.get()
    show = outer or (lambda _: None)
    SHOW_PROGRESS.set(None)
    try:
        show(f"{title}...")
        yield show
    finally:
        SHOW_PROGRESS.set(outer)
        show("")


def with_progress(title: str, items: Collection[_Item]) -> Iterator[_Item]:
    """Yields the items as a step that shows the share that is done, as in "Reading the files... 40%"."""
    with step(title) as show:
        shown = 0
        for done, item in enumerate(items):
            if (percent := 100 * done // len(items)) != shown:
                show(f"{title}... {percent}%")
            shown = percent
            yield item
