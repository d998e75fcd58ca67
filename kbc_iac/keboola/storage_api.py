"""The client for the Storage API: reads and writes one branch's configurations, rows, versions and metadata."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import HasLanded, Http, Request, quote_id
from kbc_iac.keboola.replies import (
    ComponentReply,
    ConfigReply,
    MetadataEntry,
    SearchHit,
    VersionReply,
    parse_reply,
)
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.model.live import Version

_PAGE_SIZE = 100


class Storage:
    """Reads and writes the configurations of one branch. For the `has_landed` argument, see `Http.write`."""

    def __init__(self, http: Http, branch_url: str) -> None:
        self._http = http
        self._url = branch_url

    def with_http(self, http: Http) -> "Storage":
        return Storage(http, self._url)

    def components(self, *, trashed: bool = False) -> list[ComponentReply]:
        """Lists each component that has configurations, together with those configurations and their rows."""
        what = "the trash" if trashed else "the project's configurations"
        query = {"include": "configuration,rows"} | ({"isDeleted": "true"} if trashed else {})
        return self._http.read_list(ComponentReply, what, f"{self._url}/components", query)

    def configs_of(self, component: str, *, trashed: bool = False) -> list[ConfigReply]:
        what = f"the {'trash' if trashed else 'configurations'} of {component}"
        query = {"isDeleted": "true"} if trashed else None
        return self._http.read_list(ConfigReply, what, self._configs_url(component), query)

    def metadata_of_all(self, keys: Sequence[str]) -> dict[ResourceKey, dict[str, str]]:
        """Reads the values of these metadata keys for all configurations of the branch, in one request."""
        what = "the configurations' metadata"
        url = f"{self._url}/search/component-configurations"
        query = {f"metadataKeys[{index}]": key for index, key in enumerate(keys)}
        request = Request(f"read {what}", "GET", url, query={"include": "filteredMetadata", **query})
        return {
            ResourceKey(hit.id_component, hit.configuration_id): {e.key: e.value for e in hit.metadata}
            for hit in parse_reply(list[SearchHit], self._http.read(request), what)
        }

    def config(self, key: ResourceKey) -> ConfigReply | None:
        """Reads a configuration. Returns None if it does not exist or is in the trash."""
        return _parse_config(self._http.find(Request(f"read {key}", "GET", self._config_url(key))), key)

    def version(self, key: ResourceKey, number: int) -> ConfigReply | None:
        """Reads one version of a configuration. Returns None if it is missing or comes without its content."""
        url = f"{self._config_url(key)}/versions/{number}"
        reply = _parse_config(self._http.find(Request(f"read version {number} of {key}", "GET", url)), key)
        # A caller would take missing content for empty content, and a rollback would empty the configuration.
        return reply if reply and reply.has_fields("configuration", "rows") else None

    def versions_after(self, key: ResourceKey, number: int) -> list[Version]:
        """Lists the versions of a configuration that are newer than version `number`, oldest first."""
        versions: list[Version] = []
        while True:
            page = self.newest_versions(key, _PAGE_SIZE, offset=len(versions))
            versions += page
            if len(page) < _PAGE_SIZE or page[-1].number <= number + 1:
                newer = {version.number: version for version in versions if version.number > number}
                return sorted(newer.values(), key=lambda version: version.number)

    def newest_versions(self, key: ResourceKey, count: int, offset: int = 0) -> list[Version]:
        """Lists up to `count` versions, newest first. The list is empty for a configuration in the trash."""
        what = f"the versions of {key}"
        url = f"{self._config_url(key)}/versions"
        reply = self._http.find(Request(f"list {what}", "GET", url, query={"limit": count, "offset": offset}))
        return [item.as_version(item.version) for item in parse_reply(list[VersionReply], reply or [], what)]

    def metadata(self, key: ResourceKey) -> dict[str, MetadataEntry]:
        what = f"the metadata of {key}"
        reply = self._http.read(Request(f"read {what}", "GET", f"{self._config_url(key)}/metadata"))
        return {entry.key: entry for entry in parse_reply(list[MetadataEntry], reply, what)}

    def create(self, key: ResourceKey, fields: JsonObject, has_landed: HasLanded) -> ConfigReply | None:
        body = _write_body(fields, configurationId=key.id)
        request = Request(f"create {key}", "POST", self._configs_url(key.component), body)
        return _parse_if_complete(self._http.write(request, has_landed), key, "name", "configuration")

    def update(self, key: ResourceKey, fields: JsonObject, has_landed: HasLanded) -> ConfigReply | None:
        request = Request(f"update {key}", "PUT", self._config_url(key), _write_body(fields))
        return _parse_if_complete(self._http.write(request, has_landed), key, "name", "configuration", "rows")

    def trash(self, key: ResourceKey, has_landed: HasLanded) -> None:
        # Never repeated: if the first DELETE was only slow, a second would purge the configuration for good.
        request = Request(f"delete {key}", "DELETE", self._config_url(key))
        self._http.write(request, has_landed, only_once=True)

    def restore_if_trashed(self, key: ResourceKey) -> bool:
        """Restores the configuration if it is in the trash, and returns whether it was there."""
        # Trying is the only sure way to find out. Creating a configuration over a trashed one would drop its rows.
        try:
            self.restore(key, expects_404=True)
        except ApiError as failure:
            if not failure.is_not_found:
                raise
            return False
        return True

    def restore(self, key: ResourceKey, *, expects_404: bool = False) -> None:
        request = Request(f"restore {key}", "POST", f"{self._config_url(key)}/restore")
        self._http.write(request, lambda: self.config(key) is not None, expects_404=expects_404)

    def roll_back(self, key: ResourceKey, number: int, fields: JsonObject, has_landed: HasLanded) -> None:
        url = f"{self._config_url(key)}/versions/{number}/rollback"
        self._http.write(Request(f"roll {key} back to version {number}", "POST", url, fields), has_landed)

    def create_row(self, key: ResourceKey, row_id: str, fields: JsonObject, has_landed: HasLanded) -> None:
        url = f"{self._config_url(key)}/rows"
        body = _write_body(fields, rowId=row_id)
        self._http.write(Request(f"create row {row_id} of {key}", "POST", url, body), has_landed)

    def update_row(self, key: ResourceKey, row_id: str, fields: JsonObject, has_landed: HasLanded) -> None:
        url = self._row_url(key, row_id)
        body = _write_body(fields)
        self._http.write(Request(f"update row {row_id} of {key}", "PUT", url, body), has_landed)

    def delete_row(self, key: ResourceKey, row_id: str, fields: JsonObject, has_landed: HasLanded) -> None:
        request = Request(f"delete row {row_id} of {key}", "DELETE", self._row_url(key, row_id), fields)
        self._http.write(request, has_landed)

    def set_metadata(self, key: ResourceKey, values: Mapping[str, str]) -> None:
        def has_landed() -> bool:
            return values.items() <= {name: entry.value for name, entry in self.metadata(key).items()}.items()

        body = {"metadata": [{"key": name, "value": value} for name, value in values.items()]}
        request = Request(f"write the metadata of {key}", "POST", f"{self._config_url(key)}/metadata", body)
        self._http.write(request, has_landed)

    def delete_metadata(self, key: ResourceKey, entry: MetadataEntry) -> None:
        url = f"{self._config_url(key)}/metadata/{quote_id(entry.id)}"
        request = Request(f"remove {entry.key} from {key}", "DELETE", url)
        self._http.write(request, lambda: entry.key not in self.metadata(key))

    def _configs_url(self, component: str) -> str:
        return f"{self._url}/components/{quote_id(component)}/configs"

    def _config_url(self, key: ResourceKey) -> str:
        return f"{self._configs_url(key.component)}/{quote_id(key.id)}"

    def _row_url(self, key: ResourceKey, row_id: str) -> str:
        return f"{self._config_url(key)}/rows/{quote_id(row_id)}"


def _write_body(fields: JsonObject, **ids: str) -> JsonObject:
    """Builds a request's body. `configuration` is sent as JSON text, or Storage would store each `{}` as `[]`."""
    body = {"configuration": json.dumps(fields["configuration"])} if "configuration" in fields else {}
    return {**ids, **fields, **body}


def _parse_config(reply: Json, key: ResourceKey) -> ConfigReply | None:
    return None if reply is None else parse_reply(ConfigReply, reply, str(key))


def _parse_if_complete(reply: Json, key: ResourceKey, *fields: str) -> ConfigReply | None:
    """Parses the configuration that Keboola returned after a write. Returns None if a needed field is missing."""
    with suppress(ApiError):
        if (config := _parse_config(reply, key)) and config.has_fields(*fields):
            return config
    return None
