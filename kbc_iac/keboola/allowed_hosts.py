"""Where a token or a secret may be sent."""

import re
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address

import httpx

from kbc_iac.model.diagnostics import KbcIacError, error

ALLOWED_HOSTS_VARIABLE = "KBC_IAC_ALLOWED_HOSTS"

_KEBOOLA_HOSTS = ("*.keboola.com", "*.keboola.cloud")  # single-tenant stacks are under the second


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def trusted_url(url: str, allowed_hosts: Collection[str]) -> httpx.URL:
    """A pull request can edit the settings, so they alone must not be able to send the token elsewhere."""
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url)
        names = (parsed.host, parsed.netloc.decode())  # without the port, and with it
        if parsed.scheme in ("http", "https") and (is_loopback(parsed.host) or {*names} & {*allowed_hosts}):
            return parsed
        patterns = (*_KEBOOLA_HOSTS, *allowed_hosts)
        if parsed.scheme == "https" and any(
            _is_under(name, pattern) for name in names for pattern in patterns
        ):
            return parsed
    raise KbcIacError(
        error(
            "untrusted-host",
            f"{url} is not an https address under keboola.com or keboola.cloud, so nothing is sent there",
            f"correct the address, or name its host in {ALLOWED_HOSTS_VARIABLE}; "
            "there, *.example.com allows every https host under example.com",
        )
    )


def _is_under(host: str, pattern: str) -> bool:
    """For a pattern such as `*.example.com`."""
    star, _, domain = pattern.partition(".")
    return star == "*" and bool(domain and re.fullmatch(rf"([a-z0-9_-]{{1,63}}\.)+{re.escape(domain)}", host))
