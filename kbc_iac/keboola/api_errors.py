"""A request that failed, and what can be said about it."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json, dig

_ROW_DEADLOCK = "storage.components.configurations.versionConflict"
_HINTS = {
    401: "the token is wrong, has expired, or belongs to another stack",
    403: "the token lacks the right to do this",
    503: "Keboola is under maintenance or overloaded; try again later",
}


class ApiError(KbcIacError):
    def __init__(
        self,
        operation: str,
        cause: str,
        status: int | None = None,
        *,
        transient: bool,
        retry_after: float = 0,
        was_unheard: bool = False,
    ) -> None:
        hint = _HINTS.get(status or 0, "this may pass; try again" if transient else "")
        super().__init__(error("api-error", f"could not {operation}: {cause}", hint))
        self.status = status
        self.transient = transient
        self.retry_after = retry_after
        self.was_unheard = was_unheard or status == 429  # the request certainly had no effect

    @property
    def is_not_found(self) -> bool:
        return self.status == 404 and not self.transient


def json_of(response: httpx.Response) -> Json:
    """None for a reply that is empty, or that a proxy wrote."""
    try:
        return response.json()
    except ValueError:
        return None


def cause_of(response: httpx.Response, *, quote_server: bool) -> str:
    body = json_of(response)
    cause = f"Keboola answered {response.status_code}"
    if response.is_redirect:
        return f"{cause}, and redirects are not followed; check the environment's url"
    if response.is_success:
        return f"{cause}, but not with JSON"
    if quote_server and (text := dig(body, "error") or dig(body, "reason")):
        cause += f": {text}"
    # Anything but a plain id could be an echo of the request.
    exception_id = re.fullmatch(r"[\w.:-]+", str(dig(body, "exceptionId") or ""))
    return f"{cause} (exceptionId {exception_id[0]})" if exception_id else cause


def is_transient(response: httpx.Response) -> bool:
    status = response.status_code
    if status == 409:
        return bool(dig(json_of(response), "code") == _ROW_DEADLOCK)
    if status == 404:  # a proxy's page says nothing about what Keboola holds
        return bool(response.content) and json_of(response) is None
    # 501 means "not in this branch". A success that is not JSON came from something in between.
    return status in (408, 423, 429) or (status >= 500 and status != 501) or response.is_success


def retry_after(response: httpx.Response) -> float:
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(int(header))
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    return 0
