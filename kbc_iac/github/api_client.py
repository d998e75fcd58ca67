"""The part of GitHub's REST API that the workflows use."""

import time
from collections.abc import Iterator
from contextlib import suppress

import httpx

from kbc_iac.keboola.connection_pool import network_transport
from kbc_iac.keboola.http import check_certificate
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json, JsonObject, dig

BODY_LIMIT = 65_536  # of a comment or an issue
FIRST_PAUSE = 2.0

_ATTEMPTS = 4
_LONGEST_PAUSE = 120
_BOT = "github-actions[bot]"
_HINTS = {
    403: "check the job's `permissions`, and the repository's Settings > Actions > General",
    410: "turn Issues on in the repository's settings",
}


class GitHub:
    """Paths start at the repository."""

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

    def every(self, path: str, **query: str) -> Iterator[JsonObject]:
        """The items of all pages."""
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
            pause = _pause(method, response, attempt)
            if pause is None or attempt == _ATTEMPTS:
                break
            time.sleep(pause)
        hint = _HINTS.get(response.status_code, "run the job again")
        message = f"GitHub refused {method} {httpx.URL(url).path}: {response.status_code} {_reason(response)}"
        raise KbcIacError(error("github-error", message, hint))


def marker(kind: str, *words: str) -> str:
    """The hidden first line of what we post."""
    return f"<!-- kbc-iac {' '.join((kind, *words))} -->\n"


def marked(post: JsonObject, kind: str) -> list[str] | None:
    """The words of its marker, if a comment or an issue is ours. Users' text never reaches its first line."""
    match (post.get("body") or "").partition("\n")[0].split():
        case ["<!--", "kbc-iac", found, *words, "-->"] if (
            found == kind and dig(post, "user", "login") == _BOT
        ):
            return list(words)
    return None


def _pause(method: str, response: httpx.Response, attempt: int) -> float | None:
    """None if trying again is of no use, or could post twice."""
    if response.status_code == 429 or (response.status_code == 403 and "rate limit" in response.text):
        asked = response.headers.get("Retry-After", "")
        return min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else 60
    return FIRST_PAUSE * attempt if response.is_server_error and method != "POST" else None


def _reason(response: httpx.Response) -> str:
    """The message of a 422 is only "Validation Failed"; its first error says why."""
    with suppress(ValueError):
        answer = response.json()
        return ": ".join(filter(None, (dig(answer, "message"), dig(answer, "errors", 0, "message"))))
    return response.reason_phrase
