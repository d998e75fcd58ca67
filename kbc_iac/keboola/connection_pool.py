"""Keeps connections open from one session to the next, because a TLS handshake takes longer than a request."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import httpx

from kbc_iac.keboola.http import TIMEOUT
from kbc_iac.keboola.proxies import ProxyAwareTransport
from kbc_iac.model.diagnostics import fatal

_tls_context = cache(httpx.create_ssl_context)  # reading the certificates is slow


class Connections(ExitStack):
    """A thread-safe pool of HTTP clients. Each client is lent to one session at a time, and stores no token."""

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
            client = self.enter_context(self._new_client())
        try:
            yield client
        finally:
            client.cookies.clear()
            idle.append(client)

    def _new_client(self) -> httpx.Client:
        transport = self._transport or network_transport()
        return httpx.Client(transport=transport, timeout=TIMEOUT, headers={"User-Agent": "kbc-iac"})


def network_transport() -> httpx.BaseTransport:
    """Returns a transport that uses this machine's proxy settings and trusted certificates."""
    try:
        return ProxyAwareTransport(_tls_context())
    except OSError as failure:
        if failure.filename or not (file := os.environ.get("SSL_CERT_FILE")):
            raise
        message = f"SSL_CERT_FILE names {file}, from which no certificate can be read: {failure.strerror}"
        hint = "set it to a file of certificates in PEM format, or unset it"
        raise fatal("unusable-certificates", message, hint) from None
