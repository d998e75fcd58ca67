"""Sends requests. Reads are retried; a write whose outcome is unknown is settled by reading."""

import json
import logging
import random
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field

import httpx

from kbc_iac.keboola.api_errors import ApiError, cause_of, is_transient, json_of, retry_after
from kbc_iac.keboola.ctrl_c import CTRL_C
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json

ATTEMPTS = 6
ATTEMPTS_IF_ABSENT = 2  # every plan would wait for an optional service that a stack lacks
FIRST_PAUSE = 0.25  # seconds; doubles with each attempt
LONGEST_PAUSE = 60  # asked to wait longer than this, we give up and say why
TIMEOUT = httpx.Timeout(120, connect=10)

_LONGEST_CAUSE = 600
_GAVE_UP_WAITING = (408, 502, 504)
_UNKNOWN_AUTHORITY = (2, 18, 19, 20, 21)  # OpenSSL's codes for a missing issuer, or a self-signed certificate
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    operation: str  # completes "could not ..."
    method: str
    url: str
    body: Json = field(default=None, repr=False)
    query: Mapping[str, str | int | list[str]] | None = None
    with_token: bool = True
    holds_plaintext: bool = False  # an error may echo the request, so its text is not repeated
    is_optional: bool = False  # a plan can do without its answer


class UnansweredWriteError(ApiError):
    """Keboola itself has not answered, so it may still carry the write out."""


class _Brake:
    """A rate limit is on all of us, so a 429 holds every thread back."""

    def __init__(self) -> None:
        self._until = 0.0
        self.stop = CTRL_C  # ends every wait, once it is set

    def hold(self, seconds: float) -> None:
        self._until = max(self._until, time.monotonic() + seconds)

    def wait(self) -> bool:
        """Whether it had to."""
        seconds = self._until - time.monotonic()
        if seconds > 0:
            self.sleep(seconds)
        return seconds > 0

    def sleep(self, seconds: float) -> bool:
        """False if it was stopped."""
        return not self.stop.wait(seconds)


class Http:
    """Safe to share between threads."""

    def __init__(self, client: httpx.Client, credentials: Mapping[str, str], hidden: Iterable[str]) -> None:
        self._client = client
        self._credentials = credentials
        self._hidden = [_echo_of(text) for text in sorted(hidden, key=len, reverse=True) if text]
        self._brake = _Brake()
        self._before_write: Callable[[], None] = lambda: None

    def guarded(self, before_write: Callable[[], None]) -> "Http":
        """The same client, but each attempt at a write first calls `before_write`, which may raise."""
        twin = copy(self)
        twin._before_write = before_write
        return twin

    def stop_waiting_when(self, stop: threading.Event) -> None:
        """From then on, this client and its guarded twins neither pause nor try a request again."""
        self._brake.stop = stop

    def read(self, request: Request) -> Json:
        """For a request that changes nothing."""
        attempt = 0
        while True:
            self._brake.wait()
            try:
                return self._send(request)
            except ApiError as failure:
                seems_absent = request.is_optional and failure.status in (None, 404)
                attempts = ATTEMPTS_IF_ABSENT if seems_absent else ATTEMPTS
                if not _may_pass(failure) or attempt + 1 >= attempts or not self._pause(failure, attempt):
                    raise
                attempt += 1

    def find(self, request: Request) -> Json:
        """Like `read`, but None for a 404."""
        try:
            return self.read(request)
        except ApiError as failure:
            if not failure.is_not_found:
                raise
            return None

    def write(
        self,
        request: Request,
        has_landed: Callable[[], bool],
        *,
        only_once: bool = False,
        expects_404: bool = False,
    ) -> Json:
        """The reply, or None if it was lost. Any error can follow a write that succeeded.

        With `only_once`, it is sent again only if it was certainly not looked at.
        With `expects_404`, that answer to the first attempt is raised at once, with nothing read.
        """
        attempt = 0
        while True:
            # What the caller read before a wait is out of date, and `has_landed` reads it again.
            if self._brake.wait() and has_landed():
                return None
            self._before_write()
            try:
                return self._send(request)
            except ApiError as failure:
                if expects_404 and failure.is_not_found and attempt == 0:
                    raise
                may_retry = _may_pass(failure) and self._pause(failure, attempt)
                if failure.status not in (401, 403) and _settle(has_landed, failure, only_once=only_once):
                    return None
                attempt += 1
                if not may_retry or attempt == ATTEMPTS or (only_once and not failure.was_unheard):
                    raise

    def scrubbed(self, text: str) -> str:
        """Without the token, or anything else that must not be repeated."""
        for hidden in self._hidden:
            text = hidden.sub("(hidden)", text)
        return text

    def _send(self, request: Request) -> Json:
        headers = dict(self._credentials) if request.with_token else {}
        content = None
        if request.body is not None:
            headers["Content-Type"], content = "application/json", json.dumps(request.body)
        try:
            response = self._client.request(
                request.method, request.url, params=request.query, headers=headers, content=content
            )
        except httpx.RequestError as failure:
            check_certificate(failure)
            cause = f"no answer from {failure.request.url.host} ({str(failure) or type(failure).__name__})"
            was_unheard = isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout)
            kind = ApiError if was_unheard or request.method == "GET" else UnansweredWriteError
            raise kind(
                self.scrubbed(request.operation),
                self.scrubbed(cause),
                transient=True,
                was_unheard=was_unheard,
            ) from None
        _log.debug("%s %s: %d", request.method, self.scrubbed(request.url), response.status_code)
        if response.is_success and ((reply := json_of(response)) is not None or _is_bare_success(response)):
            return reply
        kind = UnansweredWriteError if request.method != "GET" and _is_from_gateway(response) else ApiError
        raise kind(
            self.scrubbed(request.operation),
            self.scrubbed(cause_of(response, quote_server=not request.holds_plaintext))[:_LONGEST_CAUSE],
            response.status_code,
            transient=is_transient(response),
            retry_after=retry_after(response),
        )

    def _pause(self, failure: ApiError, attempt: int) -> bool:
        """False if it was stopped."""
        pause = max(failure.retry_after, FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1))
        _log.info("%s; waiting %.1f s", failure.diagnostics[0].message, pause)
        if failure.status == 429:
            self._brake.hold(pause)
        return self._brake.sleep(pause)


def check_certificate(failure: httpx.RequestError) -> None:
    """Raises if the server's certificate was refused, which no retry would change."""
    cause: BaseException | None = failure
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        message = f"the certificate of {failure.request.url.host} is not trusted: {cause.verify_message}"
        hint = (
            "if your company or its proxy signs certificates, set SSL_CERT_FILE to a PEM file "
            "that holds its authority's certificate and the public authorities'"
            if cause.verify_code in _UNKNOWN_AUTHORITY
            else "check the address, and this machine's clock"
        )
        raise KbcIacError(error("untrusted-certificate", message, hint)) from None


def _echo_of(text: str) -> re.Pattern[str]:
    """Matches the text also when it comes back JSON-escaped, once or more."""

    def spellings(character: str) -> str:
        escaped = re.escape(json.dumps(character)[1:-1]).replace(r"\\", r"\\+")
        return rf"(?:\\*{re.escape(character)}|{escaped})"

    return re.compile("".join(map(spellings, text)))


def _is_bare_success(response: httpx.Response) -> bool:
    return not response.content and response.request.method != "GET"


def _is_from_gateway(response: httpx.Response) -> bool:
    """Keboola's own errors are JSON, and come once it is done with the request."""
    is_foreign = json_of(response) is None and not response.is_client_error
    return response.status_code in _GAVE_UP_WAITING or is_foreign


def _may_pass(failure: ApiError) -> bool:
    return failure.transient and failure.retry_after <= LONGEST_PAUSE


def _settle(has_landed: Callable[[], bool], failure: ApiError, *, only_once: bool) -> bool:
    try:
        return has_landed()
    except KbcIacError as other:
        # That the write may still land matters more than whatever the read found.
        if isinstance(other, ApiError) or (only_once and isinstance(failure, UnansweredWriteError)):
            raise failure from None
        raise
