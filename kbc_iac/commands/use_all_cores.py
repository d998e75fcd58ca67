"""Spreads work over the machine's cores, which Python's threads cannot do."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TypeVar

from kbc_iac.model.diagnostics import KbcIacError

MAX_PROCESSES = 4  # each holds its own copy of whatever it touches

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """Only a fork starts quickly enough to pay, and it is safe only on Linux and with no other thread."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and threading.active_count() == 1 else 1


def in_shares(work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """What `work(items)` gives."""
    count = max(1, min(usable_cores(), MAX_PROCESSES, len(items)))
    own, *others = (
        items[len(items) * index // count : len(items) * (index + 1) // count] for index in range(count)
    )
    with ExitStack() as stack:
        waiting = [stack.enter_context(forked(partial(work, share))) for share in others]
        return work(own) + [result for collect in waiting for result in collect()]


@contextmanager
def forked(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Yields the function that waits for the result. If the process dies, that does the work again, here."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches it too, and one message is enough
        receiver.close()  # or it would wait for ever for a parent that was killed
        with suppress(Exception):  # any other comes up again when the parent does the work
            try:
                sender.send(work())
            except KbcIacError as failure:
                sender.send(failure)

    def collect() -> Result:
        try:
            outcome: Result | KbcIacError = receiver.recv()
        except (EOFError, OSError):
            return work()
        if isinstance(outcome, KbcIacError):
            raise outcome
        return outcome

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
