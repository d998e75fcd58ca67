"""The Storage API: one branch's configurations, rows, versions and metadata."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import quote

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.replies import (
    ComponentReply,
    ConfigReply,
    MetadataEntry,
    SearchHit,
    VersionReply,
    parsed,
)
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.model.live import Version

_PAGE = 100

Check = Callable[[], bool]


class Storage:
    """Each write takes a check that reads whether it has landed: see `Http.write`."""

    def __init__(self, http: Http, branch_url: str) -> None:
        self._http = http
        self._url = branch_url

    def through(self, http: Http) -> "Storage":
        return Storage(http, self._url)

    def components(self, *, trashed: bool = False) -> list[ComponentReply]:
        what = "the trash" if trashed else "the project's configurations"
        query = {"include": "configuration,rows"} | ({"isDeleted": "true"} if trashed else {})
        reply = self._http.read(Request(f"list {what}", "GET", f"{self._url}/components", query=query))
        return parsed(list[ComponentReply], reply, what)

    def configs_of(self, component: str, *, trashed: bool = False) -> list[ConfigReply]:
        what = f"the {'trash' if trashed else 'configurations'} of {component}"
        query = {"isDeleted": "true"} if trashed else None
        reply = self._http.read(Request(f"list {what}", "GET", self._configs(component), query=query))
        return parsed(list[ConfigReply], reply, what)

    def metadata_of_all(self, keys: Sequence[str]) -> dict[ResourceKey, dict[str, str]]:
        what, url = "the configurations' metadata", f"{self._url}/search/component-configurations"
        query = {"include": "filteredMetadata"} | {
            f"metadataKeys[{index}]": key for index, key in enumerate(keys)
        }
        hits = parsed(
            list[SearchHit], self._http.read(Request(f"read {what}", "GET", url, query=query)), what
        )
        return {
            ResourceKey(hit.id_component, hit.configuration_id): {
                entry.key: entry.value for entry in hit.metadata
            }
            for hit in hits
        }

    def config(self, key: ResourceKey) -> ConfigReply | None:
        """None also for one in the trash."""
        return _config(self._http.find(Request(f"read {key}", "GET", self._config(key))), key)

    def version(self, key: ResourceKey, number: int) -> ConfigReply | None:
        """None also if it comes without its content, or a rollback to it would empty the configuration."""
        url = f"{self._config(key)}/versions/{number}"
        reply = _config(self._http.find(Request(f"read version {number} of {key}", "GET", url)), key)
        return reply if reply and reply.tells("configuration", "rows") else None

    def versions_after(self, key: ResourceKey, number: int) -> list[Version]:
        """Oldest first."""
        found: list[Version] = []
        while True:
            page = self.newest_versions(key, _PAGE, offset=len(found))
            found += page
            if len(page) < _PAGE or page[-1].number <= number + 1:
                newer = {version.number: version for version in found if version.number > number}
                return [newer[each] for each in sorted(newer)]

    def newest_versions(self, key: ResourceKey, count: int, offset: int = 0) -> list[Version]:
        """Newest first. One in the trash has none."""
        what, url = f"the versions of {key}", f"{self._config(key)}/versions"
        reply = self._http.find(Request(f"list {what}", "GET", url, query={"limit": count, "offset": offset}))
        return [one.of_version(one.version) for one in parsed(list[VersionReply], reply or [], what)]

    def metadata(self, key: ResourceKey) -> dict[str, MetadataEntry]:
        what = f"the metadata of {key}"
        reply = self._http.read(Request(f"read {what}", "GET", f"{self._config(key)}/metadata"))
        return {entry.key: entry for entry in parsed(list[MetadataEntry], reply, what)}

    def create(self, key: ResourceKey, fields: JsonObject, has_landed: Check) -> ConfigReply | None:
        request = Request(
            f"create {key}", "POST", self._configs(key.component), _wire(fields, configurationId=key.id)
        )
        return _written(self._http.write(request, has_landed), key, "name", "configuration")

    def update(self, key: ResourceKey, fields: JsonObject, has_landed: Check) -> ConfigReply | None:
        request = Request(f"update {key}", "PUT", self._config(key), _wire(fields))
        return _written(self._http.write(request, has_landed), key, "name", "configuration", "rows")

    def trash(self, key: ResourceKey, has_landed: Check) -> None:
        # A second DELETE would purge it for good, even if the first is merely slow.
        self._http.write(Request(f"delete {key}", "DELETE", self._config(key)), has_landed, only_once=True)

    def restore_if_trashed(self, key: ResourceKey) -> bool:
        """The one sure way to tell whether it is in the trash. Creating it there would drop its rows."""
        try:
            self.restore(key, expects_404=True)
        except ApiError as failure:
            if not failure.is_not_found:
                raise
            return False
        return True

    def restore(self, key: ResourceKey, *, expects_404: bool = False) -> None:
        request = Request(f"restore {key}", "POST", f"{self._config(key)}/restore")
        self._http.write(request, lambda: self.config(key) is not None, expects_404=expects_404)

    def roll_back(self, key: ResourceKey, number: int, fields: JsonObject, has_landed: Check) -> None:
        url = f"{self._config(key)}/versions/{number}/rollback"
        self._http.write(Request(f"roll {key} back to version {number}", "POST", url, fields), has_landed)

    def create_row(self, key: ResourceKey, row_id: str, fields: JsonObject, has_landed: Check) -> None:
        url = f"{self._config(key)}/rows"
        self._http.write(
            Request(f"create row {row_id} of {key}", "POST", url, _wire(fields, rowId=row_id)), has_landed
        )

    def update_row(self, key: ResourceKey, row_id: str, fields: JsonObject, has_landed: Check) -> None:
        self._http.write(
            Request(f"update row {row_id} of {key}", "PUT", self._row(key, row_id), _wire(fields)), has_landed
        )

    def delete_row(self, key: ResourceKey, row_id: str, fields: JsonObject, has_landed: Check) -> None:
        self._http.write(
            Request(f"delete row {row_id} of {key}", "DELETE", self._row(key, row_id), fields), has_landed
        )

    def set_metadata(self, key: ResourceKey, values: Mapping[str, str]) -> None:
        def has_landed() -> bool:
            return values.items() <= {name: entry.value for name, entry in self.metadata(key).items()}.items()

        body = {"metadata": [{"key": name, "value": value} for name, value in values.items()]}
        self._http.write(
            Request(f"write the metadata of {key}", "POST", f"{self._config(key)}/metadata", body), has_landed
        )

    def delete_metadata(self, key: ResourceKey, entry: MetadataEntry) -> None:
        request = Request(
            f"remove {entry.key} from {key}", "DELETE", f"{self._config(key)}/metadata/{step(entry.id)}"
        )
        self._http.write(request, lambda: entry.key not in self.metadata(key))

    def _configs(self, component: str) -> str:
        return f"{self._url}/components/{step(component)}/configs"

    def _config(self, key: ResourceKey) -> str:
        return f"{self._configs(key.component)}/{step(key.id)}"

    def _row(self, key: ResourceKey, row_id: str) -> str:
        return f"{self._config(key)}/rows/{step(row_id)}"


def step(name: str) -> str:
    """One step of a URL's path. A row called `..` must not address its configuration."""
    return name.replace(".", "%2E") if name in (".", "..") else quote(name, safe="")


def _wire(fields: JsonObject, **ids: str) -> JsonObject:
    """Sent as JSON text, a body keeps its `{}`. Sent as an object, each would be stored as `[]`."""
    body = {"configuration": json.dumps(fields["configuration"])} if "configuration" in fields else {}
    return {**ids, **fields, **body}


def _config(reply: Json, key: ResourceKey) -> ConfigReply | None:
    return None if reply is None else parsed(ConfigReply, reply, str(key))


def _written(reply: Json, key: ResourceKey, *fields: str) -> ConfigReply | None:
    """The write succeeded, so a reply that does not tell these fields is as good as a lost one."""
    with suppress(ApiError):
        if (config := _config(reply, key)) and config.tells(*fields):
            return config
    return None
