"""Production and development branches."""

import time
from collections.abc import Iterator

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.replies import Branch, parsed
from kbc_iac.keboola.storage_api import step
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, error
from kbc_iac.model.json_values import dig

_PATIENCE = 1800  # seconds; a branch is a copy of every configuration


class Branches:
    def __init__(self, http: Http, api: str) -> None:
        self._http = http
        self._api = api

    def all(self) -> list[Branch]:
        reply = self._http.read(Request("list the branches", "GET", f"{self._api}/dev-branches"))
        return parsed(list[Branch], reply, "the branches")

    def named(self, name: str | None) -> Branch:
        """Production for None. A name never leads there, so that a git branch called Main cannot."""
        branches = self.all()
        for branch in branches:
            if branch.is_default if name is None else branch.name == name and not branch.is_default:
                return branch
        names = [branch.name for branch in branches if not branch.is_default]
        hint = did_you_mean(name or "", names, "`kbc-iac apply --branch NAME --create-branch` creates one")
        raise KbcIacError(error("unknown-branch", f'the project has no development branch "{name}"', hint))

    def exists(self, name: str) -> bool:
        return any(branch.name == name and not branch.is_default for branch in self.all())

    def create(self, name: str) -> None:
        operation = f'create the branch "{name}"'
        request = Request(operation, "POST", f"{self._api}/dev-branches", {"name": name})
        job = self._http.write(
            request, lambda: self.exists(name)
        )  # a name is unique, so a repeat is harmless
        for _ in polls(_PATIENCE):
            if job is None or dig(job, "status") == "success":
                return
            if dig(job, "status") == "error":  # the job fails, though each request succeeded
                raise ApiError(operation, str(dig(job, "error", "message")), transient=False)
            job = self._http.read(Request(operation, "GET", f"{self._api}/jobs/{step(str(dig(job, 'id')))}"))
        raise ApiError(operation, "Keboola is still at it", transient=True)


def polls(timeout: float | None) -> Iterator[None]:
    """Yields at once, then at growing intervals of up to 10 seconds, until the time is up."""
    started, pause = time.monotonic(), 0.05
    while True:
        yield
        if timeout is not None and time.monotonic() - started >= timeout:
            return
        time.sleep(pause)
        pause = min(pause * 2, 10)
