"""Hands a request for a served sandbox straight to it, since a socket would double the time of most tests.

A command that runs as a process of its own still uses the socket.
"""

from contextlib import contextmanager
from unittest import mock

import httpx

from kbc_iac.commands.open_sandbox import wsgi_transport
from kbc_iac.sandbox import serve

_served = {}  # by port
_over_a_socket = httpx.Client.send


@contextmanager
def served(application):
    with serve(application) as url:
        port = httpx.URL(url).port
        _served[port] = wsgi_transport(application)
        try:
            yield url
        finally:
            del _served[port]


def short_cut():
    return mock.patch.object(httpx.Client, "send", _send)


def _send(client, request, **options):
    direct = _served.get(request.url.port) if request.url.host == "127.0.0.1" else None
    if direct is None or client.is_closed:
        return _over_a_socket(client, request, **options)
    response = direct.handle_request(request)
    body = b"".join(response.stream)
    if len(body) < int(response.headers.get("Content-Length", 0)):
        raise httpx.RemoteProtocolError(
            "peer closed connection without sending complete message body", request=request
        )
    return httpx.Response(response.status_code, headers=response.headers, content=body, request=request)
