"""Ctrl-C interrupts only the main thread, which then waits for the others. This ends their pauses too."""

import signal
import threading

CTRL_C = threading.Event()


def end_pauses_on_ctrl_c() -> None:
    """For a process that ends on Ctrl-C: from then on, no request is tried again."""

    def interrupt(_number: int, _frame: object) -> None:
        CTRL_C.set()
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
        signal.signal(signal.SIGINT, interrupt)
