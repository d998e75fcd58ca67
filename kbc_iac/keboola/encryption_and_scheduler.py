"""The Encryption and Scheduler services."""

from collections.abc import Callable, Sequence

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.replies import Registration, parsed
from kbc_iac.keboola.storage_api import step
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.secrets import is_cipher


class Encryption:
    def __init__(self, http: Http, url: str, project_id: str) -> None:
        self._http = http
        self._url = url
        self._project_id = project_id

    def encrypt(self, plaintexts: Sequence[Json], component: str | None) -> list[str]:
        """Ciphers for this project, and for one component or any."""
        body = {f"#{index}": plaintext for index, plaintext in enumerate(plaintexts)}
        query = {"projectId": self._project_id} | ({"componentId": component} if component else {})
        operation = f"encrypt the secrets for {component or 'the project'}"
        url = f"{self._url}/encrypt"
        reply = self._http.read(
            Request(operation, "POST", url, body, query, with_token=False, holds_plaintext=True)
        )
        ciphers = [dig(reply, name) for name in body]
        if not all(map(is_cipher, ciphers)):
            raise ApiError(operation, "the reply does not hold a cipher for each", transient=False)
        return ciphers


class Scheduler:
    """It knows no branches: whatever it is told acts on production."""

    def __init__(self, http: Http, url: str) -> None:
        self._http = http
        self._url = url

    def registrations(self) -> dict[str, JsonObject]:
        """By the id of the scheduler configuration."""
        reply = self._http.read(Request("list the schedules", "GET", f"{self._url}/schedules"))
        return {
            found.configuration_id: {"schedule": found.schedule, "target": found.target}
            for found in parsed(list[Registration], reply, "the schedules")
        }

    def register(self, config_id: str, has_landed: Callable[[], bool]) -> None:
        body = {"configurationId": config_id}
        self._http.write(
            Request(f"activate schedule {config_id}", "POST", f"{self._url}/schedules", body), has_landed
        )

    def unregister(self, config_id: str) -> None:
        request = Request(
            f"deactivate schedule {config_id}", "DELETE", f"{self._url}/configurations/{step(config_id)}"
        )
        self._http.write(request, lambda: config_id not in self.registrations())
