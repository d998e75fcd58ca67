"""Decides which hosts may receive a token or a secret."""

import re
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address

import httpx

from kbc_iac.model.diagnostics import fatal

ALLOWED_HOSTS_VARIABLE = "KBC_IAC_ALLOWED_HOSTS"

_KEBOOLA_HOSTS = ("*.keboola.com", "*.keboola.cloud")  # single-tenant stacks are under keboola.cloud


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def trusted_url(url: str, allowed_hosts: Collection[str]) -> httpx.URL:
    """Parses a URL, and raises an error unless its host is Keboola, this machine, or one that the user allowed."""
    # A pull request can edit kbc-iac.toml, so that file alone must not be able to send the token elsewhere.
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url)
        names = (parsed.host, parsed.netloc.decode())  # without the port, and with it
        if parsed.scheme in ("http", "https") and (is_loopback(parsed.host) or {*names} & {*allowed_hosts}):
            return parsed
        patterns = (*_KEBOOLA_HOSTS, *allowed_hosts)
        matches = any(_matches_wildcard(name, pattern) for name in names for pattern in patterns)
        if parsed.scheme == "https" and matches:
            return parsed
    message = f"{url} is not an https address under keboola.com or keboola.cloud, so nothing is sent there"
    wildcards = "there, *.example.com allows every https host under example.com"
    hint = f"correct the address, or name its host in {ALLOWED_HOSTS_VARIABLE}; {wildcards}"
    raise fatal("untrusted-host", message, hint)


def _matches_wildcard(host: str, pattern: str) -> bool:
    """Whether the host matches a wildcard pattern, as `api.example.com` matches `*.example.com`."""
    star, _, domain = pattern.partition(".")
    return star == "*" and bool(domain and re.fullmatch(rf"([a-z0-9_-]{{1,63}}\.)+{re.escape(domain)}", host))
