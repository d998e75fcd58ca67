"""Spreads work over the machine's cores, which Python's threads cannot do."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

MAX_PROCESSES = 4  # each holds its own copy of whatever it touches

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_shares(work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """What `work(items)` gives. It must be safe to repeat: the share of a process that dies is done here."""
    count = max(1, min(_usable_cores(), MAX_PROCESSES, len(items)))
    own, *others = (
        items[len(items) * index // count : len(items) * (index + 1) // count] for index in range(count)
    )
    with ExitStack() as stack:
        waiting = [stack.enter_context(_started(work, share)) for share in others]
        return work(own) + [result for collect in waiting for result in collect()]


def _usable_cores() -> int:
    """Only a fork starts quickly enough to pay, and it is safe only on Linux and with no other thread."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and threading.active_count() == 1 else 1


@contextmanager
def _started(
    work: Callable[[Sequence[Item]], list[Result]], share: Sequence[Item]
) -> Iterator[Callable[[], list[Result]]]:
    """Yields the function that waits for the results."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches it too, and one message is enough
        receiver.close()  # or it would wait for ever for a parent that was killed
        with suppress(Exception):  # it comes up again when the parent does this share
            sender.send(work(share))

    def collect() -> list[Result]:
        with suppress(EOFError, OSError):
            return list(receiver.recv())
        return work(share)

    process = multiprocessing.get_context("fork").Process(target=send)
    with receiver:
        with sender, suppress(OSError):  # no room for one more process
            process.start()
        try:
            yield collect
        finally:
            if process.pid:
                process.kill()
                process.join()
