"""Lists, finds and creates the branches of a project."""

from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.replies import Branch
from kbc_iac.keboola.storage_jobs import run_job
from kbc_iac.model.diagnostics import did_you_mean, fatal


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
        # Names are unique, so a retry is harmless.
        run_job(self._http, self._api, request, lambda: self.exists(name))
