"""A certificate that cannot be trusted is refused at the first attempt."""

import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import trustme
from werkzeug.serving import make_server


@contextmanager
def behind_tls(world, certificate):
    """Yields a list with an item for each handshake."""
    context, handshakes = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    certificate.configure_cert(context)
    context.sni_callback = lambda *_: handshakes.append(1)
    server = make_server("127.0.0.1", 0, world.server, threaded=True, ssl_context=context)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    world.url = f"https://127.0.0.1:{server.port}"
    world.settings()
    try:
        yield handshakes
    finally:
        server.shutdown()
        thread.join()


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


def plan_trusting(world, authority, tmp_path):
    """In a process of its own, since the certificates are read once."""
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    world.environ["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
    with world.start("plan") as process:
        return process.communicate()[0]


def test_an_unknown_authority_fails_at_once_and_the_hint_works(world, authority, tmp_path):
    with behind_tls(world, authority.issue_cert("127.0.0.1")) as handshakes:
        world.run("plan").expect(1, "untrusted-certificate", "127.0.0.1", "SSL_CERT_FILE")
        assert len(handshakes) == 2  # the first two requests go out together
        assert "No changes" in plan_trusting(world, authority, tmp_path)


def test_an_expired_certificate_is_not_blamed_on_its_authority(world, authority, tmp_path):
    with behind_tls(world, authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC))):
        output = plan_trusting(world, authority, tmp_path)
    assert "certificate has expired" in output
    assert "SSL_CERT_FILE" not in output
