"""The clients for Keboola's Encryption and Scheduler services."""

from collections.abc import Sequence

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import HasLanded, Http, Request, quote_id
from kbc_iac.keboola.replies import Registration
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.secrets import is_cipher


class Encryption:
    def __init__(self, http: Http, url: str, project_id: str) -> None:
        self._http = http
        self._url = url
        self._project_id = project_id

    def encrypt(self, plaintexts: Sequence[Json], component: str | None) -> list[str]:
        """Encrypts secrets so that only this project can use them, and only one component if that is given."""
        body = {f"#{index}": plaintext for index, plaintext in enumerate(plaintexts)}
        query = {"projectId": self._project_id} | ({"componentId": component} if component else {})
        operation = f"encrypt the secrets for {component or 'the project'}"
        url = f"{self._url}/encrypt"
        request = Request(operation, "POST", url, body, query, with_token=False, has_plaintext_secrets=True)
        reply = self._http.read(request)
        ciphers = [dig(reply, name) for name in body]
        if not all(map(is_cipher, ciphers)):
            raise ApiError(operation, "the reply does not have a cipher for each secret", transient=False)
        return ciphers


class Scheduler:
    """Activates and deactivates schedules. The service has no branches, so every call acts on production."""

    def __init__(self, http: Http, url: str) -> None:
        self._http = http
        self._url = url

    def registrations(self) -> dict[str, JsonObject]:
        """Lists the active schedules. Maps the id of each schedule's configuration to its timing and what it runs."""
        replies = self._http.read_list(Registration, "the schedules", f"{self._url}/schedules")
        return {item.configuration_id: {"schedule": item.schedule, "target": item.target} for item in replies}

    def register(self, config_id: str, has_landed: HasLanded) -> None:
        body = {"configurationId": config_id}
        request = Request(f"activate schedule {config_id}", "POST", f"{self._url}/schedules", body)
        self._http.write(request, has_landed)

    def unregister(self, config_id: str) -> None:
        url = f"{self._url}/configurations/{quote_id(config_id)}"
        request = Request(f"deactivate schedule {config_id}", "DELETE", url)
        self._http.write(request, lambda: config_id not in self.registrations())
