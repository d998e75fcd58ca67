"""The client for GitHub's REST API."""

import time
from collections.abc import Iterator
from contextlib import suppress

import httpx

from kbc_iac.keboola.connection_pool import network_transport
from kbc_iac.keboola.http import check_certificate
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import Json, JsonObject, dig

BODY_LIMIT = 65_536  # the longest body that GitHub accepts for a comment or an issue
FIRST_PAUSE = 2.0

_ATTEMPTS = 4
_LONGEST_PAUSE = 120
_HINTS = {
    403: "check the job's `permissions`, and the repository's Settings > Actions > General",
    410: "turn Issues on in the repository's settings",
}


class GitHub:
    """A client for one repository. Each path is relative to the repository's API URL, such as `/issues`."""

    def __init__(self, api_url: str, repository: str, token: str) -> None:
        self._base = f"{api_url}/repos/{repository}"
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def get(self, path: str) -> Json:
        return self._send("GET", self._base + path).json()

    def post(self, path: str, **body: Json) -> Json:
        return self._send("POST", self._base + path, body).json()

    def patch(self, path: str, **body: Json) -> None:
        self._send("PATCH", self._base + path, body)

    def get_all(self, path: str, **query: str) -> Iterator[JsonObject]:
        """Yields every item of a list, following GitHub's pagination."""
        url: str | None = str(httpx.URL(self._base + path, params={**query, "per_page": "100"}))
        while url:
            response = self._send("GET", url)
            yield from response.json()
            url = response.links.get("next", {}).get("url")

    def _send(self, method: str, url: str, body: Json = None) -> httpx.Response:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                with httpx.Client(transport=network_transport(), timeout=30) as client:
                    response = client.request(method, url, json=body, headers=self._headers)
            except httpx.TransportError as failure:
                check_certificate(failure)
                response = httpx.Response(503, json={"message": f"no answer: {failure}"})
            if response.is_success:
                return response
            pause = _retry_delay(method, response, attempt)
            if pause is None or attempt == _ATTEMPTS:
                break
            time.sleep(pause)
        hint = _HINTS.get(response.status_code, "run the job again")
        message = f"GitHub refused {method} {httpx.URL(url).path}: {response.status_code} {_reason(response)}"
        raise fatal("github-error", message, hint)


def _retry_delay(method: str, response: httpx.Response, attempt: int) -> float | None:
    """Returns the seconds to wait before a retry, or None if a retry would not help or could post twice."""
    if response.status_code == 429 or (response.status_code == 403 and "rate limit" in response.text):
        retry_after = response.headers.get("Retry-After", "")
        return min(int(retry_after), _LONGEST_PAUSE) if retry_after.isdecimal() else 60
    return FIRST_PAUSE * attempt if response.is_server_error and method != "POST" else None


def _reason(response: httpx.Response) -> str:
    """Returns GitHub's error message with the first of its details, since the message alone may not say why."""
    with suppress(ValueError):
        answer = response.json()
        return ": ".join(filter(None, (dig(answer, "message"), dig(answer, "errors", 0, "message"))))
    return response.reason_phrase
