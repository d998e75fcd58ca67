"""Sends each request directly or through a proxy, as HTTPS_PROXY, ALL_PROXY and NO_PROXY say.

httpx can read these itself. But it crashes on a value that it does not know, such as `[::1]` in NO_PROXY, even
where no request would use that value.
"""

import os
import ssl
import threading
from typing import NamedTuple
from urllib.request import getproxies

import httpx

from kbc_iac.keboola.allowed_hosts import is_loopback
from kbc_iac.model.diagnostics import KbcIacError, error

_NO_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=None)


class Proxy(NamedTuple):
    url: str  # may hold a password, so no message repeats it
    set_by: str


class ProxyAwareTransport(httpx.BaseTransport):
    """Safe to share between threads."""

    def __init__(self, tls_context: ssl.SSLContext) -> None:
        self._tls_context = tls_context
        self._routes: dict[tuple[str, bytes], tuple[Proxy | None, httpx.HTTPTransport]] = {}
        self._lock = threading.Lock()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        origin = request.url.scheme, request.url.netloc
        with self._lock:
            if origin not in self._routes:
                proxy = proxy_for(request.url)
                self._routes[origin] = proxy, self._transport(proxy)
        proxy, transport = self._routes[origin]
        try:
            return transport.handle_request(request)
        except httpx.TransportError as failure:
            if proxy:
                failure.args = (
                    f"{str(failure) or type(failure).__name__}; the proxy is set by {proxy.set_by}",
                )
            raise

    def close(self) -> None:
        for _, transport in self._routes.values():
            transport.close()

    def _transport(self, proxy: Proxy | None) -> httpx.HTTPTransport:
        if proxy is None:
            return httpx.HTTPTransport(self._tls_context, limits=_NO_LIMITS)
        try:
            url = httpx.URL(proxy.url)
            if url.raw_host.decode().encode("idna") and 0 <= (url.port or 0) < 2**16:
                return httpx.HTTPTransport(self._tls_context, limits=_NO_LIMITS, proxy=url)
        except ImportError:
            message = f"{proxy.set_by} names a SOCKS proxy, and the package for that is not installed"
            hint = "set HTTPS_PROXY to an http:// proxy, or install `socksio` beside kbc-iac"
            raise KbcIacError(error("unusable-proxy", message, hint)) from None
        except (httpx.InvalidURL, ValueError):
            pass
        message = f"{proxy.set_by} is not the address of a proxy that kbc-iac can use"
        raise KbcIacError(error("unusable-proxy", message, "write it as http://proxy.example.com:3128"))


def proxy_for(url: httpx.URL) -> Proxy | None:
    if url.scheme == "http" and is_loopback(url.host):
        return None  # or the proxy could read the token
    settings = getproxies()
    scheme = next(filter(settings.get, (url.scheme, "all")), None)
    if scheme is None or any(_is_exempt(url, entry.strip()) for entry in settings.get("no", "").split(",")):
        return None
    value = settings[scheme]
    variables = (
        name for name in os.environ if (name.lower(), os.environ[name]) == (f"{scheme}_proxy", value)
    )
    return Proxy(value if "://" in value else f"http://{value}", next(variables, "the system's settings"))


def _is_exempt(url: httpx.URL, entry: str) -> bool:
    """By one entry of NO_PROXY. An IPv6 address may come with brackets or without."""
    name = entry.lower().removeprefix(f"{url.scheme}://").removeprefix("all://").partition("/")[0]
    spellings = (url.host, f"[{url.host}]", url.netloc.decode())
    return name == "*" or any(f".{host}".endswith(f".{name.lstrip('.')}") for host in spellings if name)
