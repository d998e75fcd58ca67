"""The client for the vault, whose variables jobs read as `{{ vault.KEY }}`."""

from collections.abc import Mapping

from pydantic import Field

from kbc_iac.keboola.http import Http, Request, quote_id
from kbc_iac.keboola.replies import Body, Many, Reply, Text

ENCRYPTED = "encrypted"  # a flag

_PAGE_SIZE = 100  # the most that the service gives


class VaultVariable(Reply):
    hash: str = ""  # its id, which says nothing about its value
    key: str
    value: Text = Field("", repr=False)
    flags: Many[str] = ()
    attributes: Body = Field(default_factory=dict)
    group: str | None = None

    @property
    def is_project_wide(self) -> bool:
        """Whether it is for every branch, and does not belong to an OAuth authorization."""
        return not self.attributes and "oauthCredentialsId" not in self.flags


class Vault:
    def __init__(self, http: Http, url: str) -> None:
        self._http = http
        self._url = f"{url}/variables"

    def keys_in_branch(self, branch_id: str) -> frozenset[str]:
        url = f"{self._url}/scoped/branch/{quote_id(branch_id)}"
        variables = self._http.read_list(VaultVariable, "the vault's keys", url, optional=True)
        return frozenset(variable.key for variable in variables)

    def all(self, query: Mapping[str, str] = {}) -> list[VaultVariable]:
        variables: list[VaultVariable] = []
        while True:  # the reply has no total, so only a short page shows the end
            page_query: dict[str, str | int] = {**query, "limit": _PAGE_SIZE, "offset": len(variables)}
            page = self._http.read_list(VaultVariable, "the vault's variables", self._url, page_query)
            variables += page
            if len(page) < _PAGE_SIZE:
                return variables

    def find(self, key: str) -> VaultVariable | None:
        """Reads the project-wide variable with this key."""
        listed = self.all({"key": key})
        return next((found for found in listed if found.key == key and found.is_project_wide), None)

    def create(self, variable: VaultVariable) -> None:
        """Creates a project-wide variable. If the key is taken, some stacks overwrite it, and others refuse."""

        def has_landed() -> bool:
            found = self.find(variable.key)
            return found is not None and found.value == variable.value

        body = variable.model_dump(include={"key", "value", "flags", "group"}, exclude_none=True)
        operation = f"write the vault variable {variable.key}"
        is_secret = ENCRYPTED in variable.flags
        request = Request(operation, "POST", self._url, body, has_plaintext_secrets=is_secret)
        self._http.write(request, has_landed)

    def delete(self, variable: VaultVariable) -> None:
        url = f"{self._url}/{quote_id(variable.hash)}"
        request = Request(f"delete the vault variable {variable.key}", "DELETE", url)
        self._http.write(request, lambda: self.find(variable.key) is None)
