"""Passes Ctrl-C on to worker threads that are waiting to retry a request. Python interrupts only the main thread."""

import signal
import threading

CTRL_C = threading.Event()


def end_pauses_on_ctrl_c() -> None:
    """Makes Ctrl-C also stop all retries, for good. Call this only in a process that exits on Ctrl-C."""

    def interrupt(_number: int, _frame: object) -> None:
        CTRL_C.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores Ctrl-C
        signal.signal(signal.SIGINT, interrupt)
