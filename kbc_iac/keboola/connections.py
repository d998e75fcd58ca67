"""Open connections, kept from one session for the next: a TLS handshake costs more than a request."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import httpx

from kbc_iac.keboola.hosts import is_loopback
from kbc_iac.keboola.http import TIMEOUT

_tls_context = cache(httpx.create_ssl_context)  # reading the certificates is slow


class Connections(ExitStack):
    """Safe to share between threads. A client serves one session at a time, and holds no token."""

    def __init__(self, transport: httpx.BaseTransport | None = None) -> None:
        super().__init__()
        self._transport = transport
        self._idle: dict[httpx.URL, list[httpx.Client]] = {}

    @contextmanager
    def client(self, stack_url: httpx.URL) -> Iterator[httpx.Client]:
        idle = self._idle.setdefault(stack_url, [])
        try:
            client = idle.pop()
        except IndexError:
            client = self.enter_context(self._new(stack_url))
        try:
            yield client
        finally:
            client.cookies.clear()
            idle.append(client)

    def _new(self, url: httpx.URL) -> httpx.Client:
        return httpx.Client(
            transport=self._transport,
            verify=self._transport is not None or _tls_context(),
            timeout=TIMEOUT,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            headers={"User-Agent": "kbc-iac"},
            # Plain HTTP to this machine must not take the token through a proxy.
            trust_env=not (url.scheme == "http" and is_loopback(url.host)),
        )
