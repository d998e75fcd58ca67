"""Passes Ctrl-C on to worker threads that are waiting to retry a request. Python interrupts only the main thread."""

import signal
import threading

CTRL_C = threading.Event()


def end_pauses_on_ctrl_c() -> None:
    """Installs a Ctrl-C handler that also ends all retries for good. Use it only in a process that then exits."""

    def interrupt(_number: int, _frame: object) -> None:
        CTRL_C.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores Ctrl-C
        signal.signal(signal.SIGINT, interrupt)
