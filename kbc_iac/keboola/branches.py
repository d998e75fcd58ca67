"""Lists, finds, creates and deletes the branches of a project."""

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import Http, Request, quote_id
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
        for branch in branches:
            # Production is never found by its name, so a git branch called Main cannot deploy there.
            if name == (None if branch.is_default else branch.name):
                return branch
        names = [branch.name for branch in branches if not branch.is_default]
        hint = did_you_mean(name or "", names, "`kbc-iac apply --branch NAME --create-branch` creates one")
        raise fatal("unknown-branch", f'the project has no development branch "{name}"', hint)

    def url(self, branch: Branch) -> str:
        """Returns the start of the URLs of what is in a branch."""
        return f"{self._api}/branch/{quote_id(branch.id)}"

    def exists(self, name: str) -> bool:
        return any(branch.name == name and not branch.is_default for branch in self.all())

    def create(self, name: str) -> None:
        operation = f'create the branch "{name}"'
        request = Request(operation, "POST", f"{self._api}/dev-branches", {"name": name})
        # Names are unique, so a retry is harmless.
        run_job(self._http, self._api, request, lambda: self.exists(name))

    def delete(self, branch: Branch) -> None:
        """Deletes a development branch with its buckets. It is no error if someone else is quicker."""

        def is_gone() -> bool:
            return all(other.id != branch.id for other in self.all())

        url = f"{self._api}/dev-branches/{quote_id(branch.id)}"
        request = Request(f'delete the branch "{branch.name}"', "DELETE", url)
        try:  # a retry names the same id, so it cannot hit a new branch with that name
            run_job(self._http, self._api, request, is_gone)
        except ApiError as failure:
            # A job also fails if someone else has just deleted the branch. Any other error is real.
            if failure.status is not None or failure.transient or not is_gone():
                raise
