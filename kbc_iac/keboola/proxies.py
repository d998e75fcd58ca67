"""Sends each request directly or through a proxy, as HTTPS_PROXY, ALL_PROXY and NO_PROXY say.

httpx can read these variables itself, but crashes on a value that it does not understand, such as `[::1]` in
NO_PROXY, even if no request would use that value.
"""

import os
import ssl
import threading
from typing import NamedTuple
from urllib.request import getproxies

import httpx

from kbc_iac.keboola.allowed_hosts import is_loopback
from kbc_iac.model.diagnostics import fatal

_NO_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=None)


class Proxy(NamedTuple):
    url: str  # may contain a password, so never put this in a message
    set_by: str  # for messages: the environment variable's name, or "the system's settings"


class ProxyAwareTransport(httpx.BaseTransport):
    """An httpx transport that chooses a proxy, or none, for each host. Threads can share it."""

    def __init__(self, tls_context: ssl.SSLContext) -> None:
        self._tls_context = tls_context
        self._routes: dict[tuple[str, bytes], tuple[Proxy | None, httpx.HTTPTransport]] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        origin = request.url.scheme, request.url.netloc
        with self._lock:
            if origin not in self._routes:
                proxy = proxy_for(request.url)
                self._routes[origin] = proxy, self._new_transport(proxy)
        proxy, transport = self._routes[origin]
        try:
            return transport.handle_request(request)
        except httpx.TransportError as failure:
            if proxy:
                cause = str(failure) or type(failure).__name__
                failure.args = (f"{cause}; the proxy is set by {proxy.set_by}",)
            raise

    def close(self) -> None:
        for _, transport in self._routes.values():
            transport.close()

    def _new_transport(self, proxy: Proxy | None) -> httpx.HTTPTransport:
        if proxy is None:
            return httpx.HTTPTransport(self._tls_context, limits=_NO_LIMITS)
        try:
            url = httpx.URL(proxy.url)
            if url.raw_host.decode().encode("idna") and 0 <= (url.port or 0) < 2**16:
                return httpx.HTTPTransport(self._tls_context, limits=_NO_LIMITS, proxy=url)
        except ImportError:
            message = f"{proxy.set_by} names a SOCKS proxy, and the package for that is not installed"
            hint = "set HTTPS_PROXY to an http:// proxy, or install `socksio` beside kbc-iac"
            raise fatal("unusable-proxy", message, hint) from None
        except (httpx.InvalidURL, ValueError):
            pass
        message = f"{proxy.set_by} is not the address of a proxy that kbc-iac can use"
        raise fatal("unusable-proxy", message, "write it as http://proxy.example.com:3128")


def proxy_for(url: httpx.URL) -> Proxy | None:
    """Returns the proxy to use for `url`, or None to connect directly."""
    if url.scheme == "http" and is_loopback(url.host):
        return None  # the request is not encrypted, so a proxy could read the token
    settings = getproxies()
    scheme = next(filter(settings.get, (url.scheme, "all")), None)
    if scheme is None or any(_matches_no_proxy(url, entry) for entry in settings.get("no", "").split(",")):
        return None
    value, variable = settings[scheme], f"{scheme}_proxy"
    variables = (name for name in os.environ if name.lower() == variable and os.environ[name] == value)
    return Proxy(value if "://" in value else f"http://{value}", next(variables, "the system's settings"))


def _matches_no_proxy(url: httpx.URL, entry: str) -> bool:
    """Whether one entry of NO_PROXY matches the URL's host. An IPv6 address may be given with or without brackets."""
    name = entry.strip().lower().removeprefix(f"{url.scheme}://").removeprefix("all://").partition("/")[0]
    host_forms = (url.host, f"[{url.host}]", url.netloc.decode())
    return name == "*" or any(f".{host}".endswith(f".{name.lstrip('.')}") for host in host_forms if name)
