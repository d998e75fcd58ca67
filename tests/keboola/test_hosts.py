"""Which addresses may get the token. Nothing here opens a connection."""

import pytest

from kbc_iac.keboola.allowed_hosts import trusted_url
from kbc_iac.model.diagnostics import KbcIacError

ALLOWED = ["*.acme.example", "*.ports.example:8443", "exact.example"]


@pytest.mark.parametrize(
    "url",
    [
        "https://connection.north-europe.azure.keboola.com",
        "https://connection.acme.keboola.cloud",
        "https://Encryption.ACME.keboola.cloud:443/",
        "https://queue.acme.example",
        "https://queue.eu.acme.example:8443",
        "https://queue.ports.example:8443",
        "http://exact.example",
    ],
)
def test_keboolas_domains_and_what_is_allowed_are_trusted(url):
    assert trusted_url(url, ALLOWED).host in url.lower()


@pytest.mark.parametrize(
    "url",
    [
        "http://connection.acme.keboola.cloud",
        "https://connection.notkeboola.cloud",
        "https://connection.keboola.cloud.other.example",
        "https://connection.keboola-cloud",
        "https://connection.keboola.cloud@other.example",
        "https://other.example/.keboola.cloud",
        "https://other.example#.keboola.cloud",
        "https://other.example\\.keboola.cloud",
        "https://other.example%2f.keboola.cloud",
        "https://connection.kebооla.cloud",
        "https://connection..keboola.cloud",
        "https://xn--.keboola.cloud",
        "http://queue.acme.example",
        "https://acme.example",
        "https://queue.notacme.example",
        "https://queue.acme.example.other.example",
        "https://queue.ports.example:9000",
        "https://under.exact.example",
    ],
)
def test_look_alikes_are_refused(url):
    with pytest.raises(KbcIacError, match="untrusted-host"):
        trusted_url(url, ALLOWED)


@pytest.mark.parametrize("entry", ["*", "*.", "*.*", "*example", ".example"])
@pytest.mark.parametrize("url", ["https://other.example", "https://other.example."])
def test_an_entry_that_names_no_domain_allows_nothing(entry, url):
    with pytest.raises(KbcIacError, match="untrusted-host"):
        trusted_url(url, [entry])
