"""Lists, finds and creates the branches of a project."""

import time
from collections.abc import Iterator

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import Http, Request, quote_id
from kbc_iac.keboola.replies import Branch
from kbc_iac.model.diagnostics import did_you_mean, fatal
from kbc_iac.model.json_values import dig

_CREATE_TIMEOUT = 1800  # seconds; creating a branch copies every configuration, which can be slow


class Branches:
    def __init__(self, http: Http, api: str) -> None:
        self._http = http
        self._api = api

    def all(self) -> list[Branch]:
        return self._http.read_list(Branch, "the branches", f"{self._api}/dev-branches")

    def named(self, name: str | None) -> Branch:
        """Returns the development branch called `name`, or the production branch if `name` is None."""
        branches = self.all()
        for branch in branches:  # no name selects production, so a git branch called Main cannot deploy there
            if branch.is_default if name is None else branch.name == name and not branch.is_default:
                return branch
        names = [branch.name for branch in branches if not branch.is_default]
        hint = did_you_mean(name or "", names, "`kbc-iac apply --branch NAME --create-branch` creates one")
        raise fatal("unknown-branch", f'the project has no development branch "{name}"', hint)

    def exists(self, name: str) -> bool:
        return any(branch.name == name and not branch.is_default for branch in self.all())

    def create(self, name: str) -> None:
        operation = f'create the branch "{name}"'
        request = Request(operation, "POST", f"{self._api}/dev-branches", {"name": name})
        job = self._http.write(request, lambda: self.exists(name))  # names are unique, so a retry is harmless
        for _ in poll_until_timeout(_CREATE_TIMEOUT):
            if job is None or dig(job, "status") == "success":
                return
            if dig(job, "status") == "error":  # the job can fail even though every request succeeded
                raise ApiError(operation, str(dig(job, "error", "message")), transient=False)
            url = f"{self._api}/jobs/{quote_id(str(dig(job, 'id')))}"
            job = self._http.read(Request(operation, "GET", url))
        raise ApiError(operation, "Keboola has not finished yet", transient=True)


def poll_until_timeout(timeout: float | None) -> Iterator[None]:
    """Yields once for each turn of a polling loop, until the timeout. The pauses between grow to 10 seconds."""
    started, pause = time.monotonic(), 0.05
    while True:
        yield
        if timeout is not None and time.monotonic() - started >= timeout:
            return
        time.sleep(pause)
        pause = min(pause * 2, 10)
