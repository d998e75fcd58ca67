"""Sends HTTP requests to Keboola, with retries, rate limiting and secrets kept out of error messages."""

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
from urllib.parse import quote

import httpx

from kbc_iac.keboola.api_errors import ApiError, describe_failure, is_transient, json_of, retry_after
from kbc_iac.keboola.ctrl_c import CTRL_C
from kbc_iac.keboola.replies import Shape, parse_reply
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import Json
from kbc_iac.model.output_label import OUTPUT_LABEL

ATTEMPTS = 6
ATTEMPTS_IF_ABSENT = 2  # fewer, or every plan would wait for an optional service that the stack does not have
FIRST_PAUSE = 0.25  # seconds; doubles with each attempt
LONGEST_PAUSE = 60  # seconds; if Retry-After asks for a longer wait, the request fails instead
TIMEOUT = httpx.Timeout(120, connect=10)

_MAX_CAUSE_LENGTH = 600
_GATEWAY_STATUSES = (408, 502, 504)
_UNKNOWN_AUTHORITY = (2, 18, 19, 20, 21)  # OpenSSL's codes for a missing issuer, or a self-signed certificate
_log = logging.getLogger(__name__)

HasLanded = Callable[[], bool]  # reads from Keboola, and returns whether a write has taken effect
Query = Mapping[str, str | int | list[str]]


@dataclass(frozen=True)
class Request:
    operation: str  # for errors, which start with "could not": for example "list the branches"
    method: str
    url: str
    body: Json = field(default=None, repr=False)
    query: Query | None = None
    with_token: bool = True
    has_plaintext_secrets: bool = False  # if so, Keboola's error text is not shown: it may quote the request
    is_optional: bool = False  # a plan can be made without the reply


class UnansweredWriteError(ApiError):
    """Raised when Keboola never answered a write, as after a timeout. The write may still take effect."""


class _SharedPause:
    """Makes all threads wait when one hits Keboola's rate limit, since the limit counts all their requests."""

    def __init__(self) -> None:
        self._until = 0.0
        self.stop = CTRL_C  # setting this event ends every wait

    def extend(self, seconds: float) -> None:
        self._until = max(self._until, time.monotonic() + seconds)

    def wait(self) -> bool:
        """Waits until the shared pause is over, and returns whether there was any time left to wait."""
        seconds = self._until - time.monotonic()
        if seconds > 0:
            self.sleep(seconds)
        return seconds > 0

    def sleep(self, seconds: float) -> bool:
        """Sleeps for this long, and returns False if the sleep was cut short, for example by Ctrl-C."""
        return not self.stop.wait(seconds)


class Http:
    """Sends requests with one token, and retries those that fail for a temporary reason. Threads can share it."""

    def __init__(self, client: httpx.Client, credentials: Mapping[str, str], hidden: Iterable[str]) -> None:
        self._client = client
        self._credentials = credentials
        self._hidden = [_pattern_with_escapes(text) for text in sorted(hidden, key=len, reverse=True) if text]
        self._shared_pause = _SharedPause()
        self._before_write: Callable[[], None] = lambda: None
        # Noted now, since the threads that share this client do not inherit it.
        self._log = logging.LoggerAdapter(_log, {"label": OUTPUT_LABEL.get()})

    def guarded(self, before_write: Callable[[], None]) -> "Http":
        """Returns a copy of this client that runs a check before each attempt to write. The check may raise."""
        guarded = copy(self)
        guarded._before_write = before_write
        return guarded

    def stop_waiting_when(self, stop: threading.Event) -> None:
        """Makes this client and its copies stop waiting and retrying as soon as the event is set."""
        self._shared_pause.stop = stop

    def read(self, request: Request) -> Json:
        """Sends a request that changes nothing, retries temporary failures, and returns the reply's JSON."""
        attempt = 0
        while True:
            self._shared_pause.wait()
            try:
                return self._send(request)
            except ApiError as failure:
                seems_absent = request.is_optional and failure.status in (None, 404)
                attempts = ATTEMPTS_IF_ABSENT if seems_absent else ATTEMPTS
                if not _can_retry(failure) or attempt + 1 >= attempts or not self._pause(failure, attempt):
                    raise
                attempt += 1

    def read_list(
        self, model: type[Shape], what: str, url: str, query: Query | None = None, *, optional: bool = False
    ) -> list[Shape]:
        """Fetches a list and parses each item. `what` is the list's name in errors, such as "the branches"."""
        reply = self.read(Request(f"list {what}", "GET", url, query=query, is_optional=optional))
        return parse_reply(list[model], reply, what)  # type: ignore[valid-type]  # built at run time

    def find(self, request: Request) -> Json:
        """Sends a request that changes nothing, and returns the reply's JSON, or None if Keboola answers 404."""
        try:
            return self.read(request)
        except ApiError as failure:
            if not failure.is_not_found:
                raise
            return None

    def write(
        self, request: Request, has_landed: HasLanded, *, only_once: bool = False, expects_404: bool = False
    ) -> Json:
        """Sends a write. Returns the reply's JSON, or None if the write took effect but there is no reply.

        Even a successful write can end in an error, so `has_landed` is called before retrying or giving up.
        With `only_once`, the write is retried only if it certainly had no effect.
        With `expects_404`, a 404 on the first attempt is raised at once, without calling `has_landed`.
        """
        attempt = 0
        while True:
            # After a wait, what the caller read earlier is out of date. `has_landed` reads it again.
            if self._shared_pause.wait() and has_landed():
                return None
            self._before_write()
            try:
                return self._send(request)
            except ApiError as failure:
                if expects_404 and failure.is_not_found and attempt == 0:
                    raise
                may_retry = _can_retry(failure) and self._pause(failure, attempt)
                if failure.status not in (401, 403) and _landed(has_landed, failure, only_once=only_once):
                    return None
                attempt += 1
                if not may_retry or attempt == ATTEMPTS or (only_once and not failure.had_no_effect):
                    raise

    def redact(self, text: str) -> str:
        for hidden in self._hidden:
            text = hidden.sub("(hidden)", text)
        return text

    def _send(self, request: Request) -> Json:
        headers = dict(self._credentials) if request.with_token else {}
        content = None
        if request.body is not None:
            headers["Content-Type"] = "application/json"
            content = json.dumps(request.body)
        try:
            response = self._client.request(
                request.method, request.url, params=request.query, headers=headers, content=content
            )
        except httpx.RequestError as failure:
            check_certificate(failure)
            cause = f"no answer from {failure.request.url.host} ({str(failure) or type(failure).__name__})"
            had_no_effect = isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout)
            error_type = ApiError if had_no_effect or request.method == "GET" else UnansweredWriteError
            operation, cause = self.redact(request.operation), self.redact(cause)
            raise error_type(operation, cause, transient=True, had_no_effect=had_no_effect) from None
        self._log.debug("%s %s: %d", request.method, self.redact(request.url), response.status_code)
        response.stream = httpx.ByteStream(b"")  # or a reference cycle keeps the reply in memory
        reply = json_of(response)
        if response.is_success and (reply is not None or (request.method != "GET" and not response.content)):
            return reply
        may_still_land = request.method != "GET" and _is_from_gateway(response)
        cause = describe_failure(response, quote_server=not request.has_plaintext_secrets)
        raise (UnansweredWriteError if may_still_land else ApiError)(
            self.redact(request.operation),
            self.redact(cause)[:_MAX_CAUSE_LENGTH],
            response.status_code,
            transient=is_transient(response),
            retry_after=retry_after(response),
        )

    def _pause(self, failure: ApiError, attempt: int) -> bool:
        """Waits before the next attempt. Returns False if the wait was cut short, for example by Ctrl-C."""
        pause = max(failure.retry_after, FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1))
        self._log.info("%s; waiting %.1f s", failure.diagnostics[0].message, pause)
        if failure.status == 429:
            self._shared_pause.extend(pause)
        return self._shared_pause.sleep(pause)


def quote_id(name: str) -> str:
    """Escapes an id for use in a URL's path. Even `..` is escaped, so that it cannot lead to the parent path."""
    return name.replace(".", "%2E") if name in (".", "..") else quote(name, safe="")


def check_certificate(failure: httpx.RequestError) -> None:
    """Raises a fatal error if the request failed because the server's TLS certificate is not trusted."""
    cause: BaseException | None = failure
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        message = f"the certificate of {failure.request.url.host} is not trusted: {cause.verify_message}"
        hint = (
            "if your company or its proxy signs certificates, set SSL_CERT_FILE to a PEM file "
            "with the certificates of that authority and of the public authorities"
            if cause.verify_code in _UNKNOWN_AUTHORITY
            else "check the address, and this machine's clock"
        )
        raise fatal("untrusted-certificate", message, hint) from None


def _pattern_with_escapes(text: str) -> re.Pattern[str]:
    """Returns a pattern that matches `text`, even after it has been JSON-escaped one or more times."""

    def plain_or_escaped(character: str) -> str:
        escaped = re.escape(json.dumps(character)[1:-1]).replace(r"\\", r"\\+")
        return rf"(?:\\*{re.escape(character)}|{escaped})"

    return re.compile("".join(map(plain_or_escaped, text)))


def _is_from_gateway(response: httpx.Response) -> bool:
    """Whether this error came from a gateway or proxy, so that Keboola may still be working on the request."""
    # Keboola's own errors are JSON.
    is_other_page = json_of(response) is None and not response.is_client_error
    return response.status_code in _GATEWAY_STATUSES or is_other_page


def _can_retry(failure: ApiError) -> bool:
    return failure.transient and failure.retry_after <= LONGEST_PAUSE


def _landed(has_landed: HasLanded, failure: ApiError, *, only_once: bool) -> bool:
    """Checks whether a write took effect even though its request failed."""
    try:
        return has_landed()
    except KbcIacError as read_failure:
        # Report the write's error: that the write may still take effect matters more than the read's error.
        if isinstance(read_failure, ApiError) or (only_once and isinstance(failure, UnansweredWriteError)):
            raise failure from None
        raise
