"""Serves the sandbox over HTTP, on 127.0.0.1 only."""

import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import TcpWSGIServer

from kbc_iac.sandbox.errors import SandboxError

_HOST = "127.0.0.1"
_THREADS = 64
_CONNECTIONS = 500


class _Workers(ThreadPoolExecutor):
    """A thread pool that starts threads on demand. Waitress's own pool starts them all at once, which is slow."""

    def add_task(self, channel: HTTPChannel) -> None:
        self.submit(channel.service)


@contextmanager
def serve(app: WSGIApplication, port: int = 0) -> Iterator[str]:
    """Serves `app` from background threads and yields its URL. Port 0 means any free port."""
    try:
        listener = socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        raise SandboxError(f"Cannot listen on {_HOST}:{port}: {error}. Choose another port.") from error
    sockets: dict[int, Any] = {}
    workers = _Workers(_THREADS, thread_name_prefix="sandbox")
    server = TcpWSGIServer(
        app,
        sockets,
        _sock=listener,
        bind_socket=False,
        dispatcher=workers,  # type: ignore[arg-type]  # the server only calls add_task
        connection_limit=_CONNECTIONS,
        log_socket_errors=False,
    )
    stopping = threading.Event()

    def listen() -> None:
        while not stopping.is_set():
            wasyncore.loop(timeout=1, use_poll=True, map=sockets, count=1)

    loop = threading.Thread(target=listen, name="sandbox", daemon=True)
    loop.start()
    try:
        yield f"http://{_HOST}:{listener.getsockname()[1]}"
    finally:
        stopping.set()
        server.pull_trigger()
        loop.join()
        # Close the connections before stopping the workers: a worker may be waiting for its client to read.
        for channel in [sock for sock in sockets.values() if isinstance(sock, HTTPChannel)]:
            channel.handle_close()
        workers.shutdown(cancel_futures=True)
        server.close()
