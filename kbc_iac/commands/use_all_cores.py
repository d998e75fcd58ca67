"""Spreads work over the machine's cores by forking, since Python's threads share one core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import TypeVar

from kbc_iac.model.progress import SHOW_PROGRESS, with_progress

MAX_PROCESSES = 4  # each holds its own copy of whatever it touches

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_all_cores(work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item]) -> list[Result]:
    """Splits the items among the CPU cores, runs the work on each share, and returns all the results in order."""
    # Only a fork starts quickly enough to pay, and it is safe only on Linux and with no other thread.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" and threading.active_count() == 1 else 1
    count = max(1, min(cores, MAX_PROCESSES, len(items)))
    bounds = (len(items) * index // count for index in range(count + 1))
    first, *others = (items[start:end] for start, end in pairwise(bounds))
    with ExitStack() as stack:
        waiting = [stack.enter_context(_forked(partial(work, share))) for share in others]
        results = work(first)
        for wait in with_progress("Waiting for the other cores", waiting):
            results += wait()
        return results


@contextmanager
def _forked(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Starts the work in a new process, and yields a function that waits for the result."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def send() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches it too, and one message is enough
        receiver.close()  # or it would wait for ever for a parent that was killed
        SHOW_PROGRESS.set(None)  # the parent's share stands for all
        result = work()
        with suppress(BrokenPipeError):
            sender.send(result)

    def wait() -> Result:
        with suppress(EOFError, OSError):
            result: Result = receiver.recv()
            return result
        if process.pid:
            process.join()
        if process.exitcode == 1:
            raise RuntimeError("a forked process failed, and has printed its traceback")
        return work()  # the process could not start or was killed, as when memory is short

    process = multiprocessing.get_context("fork").Process(target=send)
    with receiver:
        with sender, suppress(OSError):
            process.start()
        try:
            yield wait
        finally:
            if process.pid:
                process.kill()
                process.join()
