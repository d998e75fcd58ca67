"""The error for a failed Keboola request: its message, its hint, and whether a retry could help."""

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
        had_no_effect: bool = False,
    ) -> None:
        hint = _HINTS.get(status or 0, "this may be temporary; try again" if transient else "")
        super().__init__(error("api-error", f"could not {operation}: {cause}", hint))
        self.status = status
        self.transient = transient
        self.retry_after = retry_after
        self.had_no_effect = had_no_effect or status == 429  # True only when that is certain

    @property
    def is_not_found(self) -> bool:
        return self.status == 404 and not self.transient


def json_of(response: httpx.Response) -> Json:
    """Returns the reply's JSON, or None if the reply is empty or is not JSON, such as a proxy's error page."""
    try:
        return response.json()
    except ValueError:
        return None


def describe_failure(response: httpx.Response, *, quote_server: bool) -> str:
    """Describes a failed request, as in "Keboola answered 400". `quote_server` adds Keboola's own message."""
    body = json_of(response)
    cause = f"Keboola answered {response.status_code}"
    if response.is_redirect:
        return f"{cause}, and redirects are not followed; check the environment's url"
    if response.is_success:
        return f"{cause}, but not with JSON"
    if quote_server and (text := dig(body, "error") or dig(body, "reason")):
        cause += f": {text}"
    # Show only a plain id. Any other text could quote the request, and so a secret.
    exception_id = re.fullmatch(r"[\w.:-]+", str(dig(body, "exceptionId") or ""))
    return f"{cause} (exceptionId {exception_id[0]})" if exception_id else cause


def is_transient(response: httpx.Response) -> bool:
    """Whether the failure is likely to be temporary, so that sending the request again could succeed."""
    status = response.status_code
    if status == 409:
        return bool(dig(json_of(response), "code") == _ROW_DEADLOCK)
    if status == 404:  # a 404 page from a proxy does not mean that the object is missing in Keboola
        return bool(response.content) and json_of(response) is None
    # 501 means "not supported in this branch". A 2xx reply gets here only if it is not JSON, so a proxy sent it.
    return status in (408, 423, 429) or (status >= 500 and status != 501) or response.is_success


def retry_after(response: httpx.Response) -> float:
    header = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(int(header))
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
    return 0
