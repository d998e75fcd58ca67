"""Proxy and certificate variables, with a stack and a proxy on loopback."""

import select
import socket
import socketserver
import ssl
import sys
import threading
from contextlib import contextmanager, suppress

import httpx
import pytest
import trustme
from werkzeug.serving import make_server

from kbc_iac.keboola import connection_pool as connections
from kbc_iac.keboola.proxies import proxy_for


class Tunnel(socketserver.StreamRequestHandler):
    """Leads every CONNECT to the test's own stack."""

    def handle(self):
        self.server.requests.append(self.rfile.readline().decode().split()[:2])
        while self.rfile.readline().strip():
            pass
        with socket.create_connection(self.server.stack) as stack, suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {stack: self.connection, self.connection: stack}
            while data := (sender := select.select(list(other), [], [])[0][0]).recv(65536):
                other[sender].sendall(data)


@contextmanager
def running(server):
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


@pytest.fixture(autouse=True)
def _own_certificates():
    connections._tls_context.cache_clear()
    yield
    connections._tls_context.cache_clear()


@pytest.fixture
def proxy(world, tmp_path):
    """Also moves the world's stack to https."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    world.environ["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
    with (
        running(make_server("127.0.0.1", 0, world.server, threaded=True, ssl_context=context)) as stack,
        running(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel)) as proxy,
    ):
        proxy.stack, proxy.requests = stack.server_address, []
        proxy.address = f"127.0.0.1:{proxy.server_address[1]}"
        world.url = f"https://127.0.0.1:{stack.port}"
        world.settings()
        yield proxy


@pytest.mark.parametrize(
    ("variables", "is_used"),
    [
        ({"NO_PROXY": "localhost,[::1]"}, False),
        ({"HTTPS_PROXY": "http://{}", "NO_PROXY": "localhost,[::1],fd00::/8,a:b"}, True),
        ({"https_proxy": "{}", "ALL_PROXY": "socks5://{}", "HTTP_PROXY": "ftp://{}"}, True),
        ({"ALL_PROXY": "socks5://{}", "NO_PROXY": "[::1], 127.0.0.1"}, False),
    ],
)
def test_a_value_that_no_request_needs_does_no_harm(world, proxy, variables, is_used):
    world.environ |= {name: value.format(proxy.address) for name, value in variables.items()}

    world.run("plan").expect(0)

    through_proxy = {("CONNECT", world.url.removeprefix("https://"))} if is_used else set()
    assert set(map(tuple, proxy.requests)) == through_proxy


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ALL_PROXY", "socks5://me:hunter2@{}"),
        ("all_proxy", "socks4://me:hunter2@{}"),
        ("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:port"),
        ("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:99999"),
        ("HTTPS_PROXY", "http://me:hunter2@"),
        ("HTTPS_PROXY", "http://me:hunter2@a..b"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_named_and_not_bypassed(world, proxy, monkeypatch, variable, value):
    monkeypatch.setitem(sys.modules, "socksio", None)
    world.environ[variable] = value.format(proxy.address)

    refusal = world.run("plan").expect(1, "unusable-proxy", variable)

    assert "hunter2" not in refusal.text
    assert (world.server.calls, proxy.requests) == ([], [])


def test_a_proxy_that_is_down_is_named(world, proxy):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        world.environ["HTTPS_PROXY"] = f"http://127.0.0.1:{not_listening.getsockname()[1]}"

        world.run("plan").expect(1, "HTTPS_PROXY")


@pytest.mark.parametrize("name", ["missing.pem", "kbc-iac.toml"])
def test_a_file_without_certificates_is_named(world, proxy, name):
    world.environ["SSL_CERT_FILE"] = str(world.directory / name)

    world.run("plan").expect(1, "SSL_CERT_FILE", name)


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("", "http://127.0.0.1:8000", True),
        ("", "https://queue.acme.example", False),
        ("other.example,*", "https://queue.acme.example", True),
        ("ACME.example", "https://queue.acme.example", True),
        (".acme.example", "https://queue.acme.example", True),
        ("acme.example", "https://queue.notacme.example", False),
        ("https://queue.acme.example", "https://queue.acme.example", True),
        ("http://queue.acme.example", "https://queue.acme.example", False),
        ("acme.example:8443", "https://acme.example:8443", True),
        ("acme.example:8443", "https://acme.example:9000", False),
        ("::1", "https://[::1]:8443", True),
        ("[::1]", "https://[::1]:8443", True),
    ],
)
def test_which_requests_skip_the_proxy(monkeypatch, no_proxy, url, is_direct):
    for scheme in ("all", "http", "https"):
        monkeypatch.setenv(f"{scheme}_proxy", "http://proxy.example")
    monkeypatch.setenv("no_proxy", no_proxy)

    assert (proxy_for(httpx.URL(url)) is None) == is_direct
