"""The client against a mock transport, on a clock that only pretends."""

from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import httpx
import pytest

from kbc_iac.keboola import http
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.session import Access, open_session
from kbc_iac.model.diagnostics import KbcIacError

STACK = "https://connection.keboola.com"
READ, WRITE = Request("read it", "GET", STACK), Request("write it", "PUT", STACK, {})


def never_pressed(seconds):
    http.time.sleep(seconds)
    return False


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept)))
    monkeypatch.setattr(http, "CTRL_C", SimpleNamespace(wait=never_pressed))
    monkeypatch.setattr(http, "FIRST_PAUSE", 1)
    return slept


def reply(status, body=None, **headers):
    return httpx.Response(
        status, json=body or {}, headers={k.replace("_", "-"): v for k, v in headers.items()}
    )


def scripted(*answers):
    """A client that gets these answers and then success, and the requests that it sent."""
    sent, left = [], list(answers)

    def answer(request):
        sent.append(request)
        found = left.pop(0) if left else reply(200, {"ok": True})
        if isinstance(found, Exception):
            raise found
        return found

    return Http(httpx.Client(transport=httpx.MockTransport(answer)), {}, []), sent


@pytest.mark.parametrize(
    "failure",
    [
        *map(reply, (408, 429, 500, 502, 503, 504)),
        reply(409, {"code": "storage.components.configurations.versionConflict"}),
        *(httpx.Response(status, html="<h1>Proxy</h1>") for status in (200, 404)),
        httpx.ReadTimeout(""),
        httpx.ConnectError("refused"),
    ],
    ids=repr,
)
def test_a_passing_failure_is_retried(failure):
    client, sent = scripted(failure)
    assert (client.find(READ), len(sent)) == ({"ok": True}, 2)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 409, 501])
def test_a_final_failure_names_the_operation_and_the_exception(status):
    client, sent = scripted(reply(status, {"error": "No way", "exceptionId": "exception-9"}))
    with pytest.raises(KbcIacError, match=f"could not read it: .*{status}: No way .*exception-9"):
        client.read(READ)
    assert len(sent) == 1


def test_pauses_double_with_jitter_and_then_it_gives_up(pauses):
    client, sent = scripted(*[httpx.ReadTimeout("")] * 99)
    with pytest.raises(KbcIacError, match=r"no answer from connection\.keboola\.com \(ReadTimeout"):
        client.read(READ)
    shares = {pause / 2**attempt for attempt, pause in enumerate(pauses)}
    assert (len(sent), len(shares)) == (6, 5)
    assert all(0.5 <= share <= 1 for share in shares)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(pauses, as_date):
    header = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True) if as_date else "50"
    scripted(reply(503, Retry_After=header))[0].read(READ)
    assert pauses == [pytest.approx(50, abs=10)]


def test_a_long_maintenance_is_not_waited_for(pauses):
    client, _ = scripted(reply(503, {"reason": "Moving the project"}, Retry_After="559"))
    with pytest.raises(KbcIacError, match="Moving the project"):
        client.read(READ)
    assert pauses == []


def test_a_429_holds_back_the_others_and_a_held_write_looks_again_first(pauses, monkeypatch):
    client, _ = scripted(reply(429, Retry_After="30"))
    events = []

    def another_thread_comes(_seconds):
        monkeypatch.setattr(
            http.time, "sleep", lambda seconds: (events.append(seconds), pauses.append(seconds))
        )
        client.guarded(lambda: events.append("send")).write(WRITE, lambda: events.append("look"))

    monkeypatch.setattr(http.time, "sleep", another_thread_comes)
    client.read(READ)
    assert events == [30, "look", "send"]


@pytest.mark.parametrize(("landed", "sends"), [(True, 1), (False, 2)])
def test_a_write_that_timed_out_is_settled_by_reading_and_each_attempt_is_guarded(landed, sends):
    (client, sent), checks = scripted(httpx.ReadTimeout("")), []
    client.guarded(lambda: checks.append(len(sent))).write(WRITE, lambda: landed)
    assert (checks, len(sent)) == (list(range(sends)), sends)


@pytest.mark.parametrize(
    ("failure", "is_repeated"),
    [(httpx.ConnectError(""), True), (reply(429), True), (httpx.ReadTimeout(""), False), (reply(503), False)],
    ids=repr,
)
def test_a_write_that_must_not_happen_twice_is_repeated_only_if_it_was_not_heard(failure, is_repeated):
    client, sent = scripted(failure)
    with nullcontext() if is_repeated else pytest.raises(KbcIacError):
        client.write(WRITE, lambda: False, only_once=True)
    assert len(sent) == 1 + is_repeated


def stack(sent, url=STACK, *, token="token", service=STACK, allowed=(), redirect=None):
    replies = {
        "/v2/storage": {"services": [{"id": name, "url": service} for name in ("encryption", "scheduler")]},
        "/v2/storage/tokens/verify": {"canManageBuckets": True, "owner": {"id": 1}},
        "/v2/storage/dev-branches": [{"id": 5, "isDefault": True}],
    }

    def answer(request):
        sent.append(request)
        return reply(307, Location=redirect) if redirect else reply(200, replies[request.url.path])

    return open_session(Access(url, "1", token, allowed, httpx.MockTransport(answer)))


UNTRUSTED = [
    "http://connection.keboola.com",
    "https://keboola.com.example",
    "https://connection.keboola.com@other.example",
    "https://other.example/.keboola.com",
    "https://localhost.example",
    "connection.keboola.com",
]


@pytest.mark.parametrize("url", UNTRUSTED)
def test_nothing_is_sent_to_another_host(url):
    sent = []
    with pytest.raises(KbcIacError, match="untrusted-host"), stack(sent, url):
        pass
    assert sent == []
    with stack(sent, service=url) as session:
        sent.clear()
        for use in (
            lambda: session.scheduler.registrations(),
            lambda: session.encryption.encrypt(["x"], None),
        ):
            with pytest.raises(KbcIacError, match="untrusted-host"):
                use()
    assert sent == []


@pytest.mark.parametrize("url", [STACK, "http://127.0.0.1:8000", "http://localhost", "https://named.example"])
def test_keboola_loopback_and_named_hosts_are_trusted_and_requests_time_out(url):
    sent = []
    with stack(sent, url, allowed=["named.example"]):
        assert {request.url.host for request in sent} == {httpx.URL(url).host}
        assert all(sent[-1].extensions["timeout"].values())


def test_a_redirect_is_not_followed():
    sent = []
    with pytest.raises(KbcIacError, match="redirects are not"), stack(sent, redirect="https://other.example"):
        pass
    assert {request.url.host for request in sent} == {"connection.keboola.com"}


def test_a_programmatic_token_goes_as_a_bearer_with_the_project():
    sent = []
    with stack(sent, token="kbc_pat_x"):
        names = ("Authorization", "X-KBC-ProjectId", "X-StorageApi-Token")
        assert list(map(sent[-1].headers.get, names)) == ["Bearer kbc_pat_x", "1", None]


def test_a_service_is_reached_under_the_path_that_the_index_gives():
    with stack([], service=f"{STACK}/services/one/") as session:
        assert session.service_url("scheduler") == f"{STACK}/services/one"
