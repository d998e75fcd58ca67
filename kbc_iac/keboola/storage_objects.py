"""What the clients for buckets and for tables share: reading one, deleting one, and its metadata."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Generic, TypeVar

from pydantic import AfterValidator

from kbc_iac.keboola.http import HasLanded, Http, Request, quote_id
from kbc_iac.keboola.replies import Many, MetadataEntry, Reply, Text, in_utc, parse_reply
from kbc_iac.keboola.storage_jobs import run_job
from kbc_iac.model.json_values import Json

_Time = Annotated[Text, AfterValidator(lambda time: in_utc(time) or time)]


def values_of(provider: str, entries: Sequence[MetadataEntry]) -> dict[str, str]:
    """Returns the metadata that one provider, such as `user`, has written."""
    return {entry.key: entry.value for entry in entries if entry.provider == provider}


class StorageObject(Reply):
    """A bucket or a table."""

    id: str
    created: _Time = ""  # tells it from an earlier one with the same id
    metadata: Many[MetadataEntry] = ()


AnyObject = TypeVar("AnyObject", bound=StorageObject)


class StorageObjects(Generic[AnyObject]):
    """Acts on production, unless `api` is a branch's URL.

    No request sends `force`, so Keboola refuses whatever would destroy something else too.
    """

    noun: str
    reply_type: type[AnyObject]
    listing_includes: str

    def __init__(self, http: Http, api: str) -> None:
        self._http = http
        self._api = api

    def all(self) -> list[AnyObject]:
        url = f"{self._api}/{self.noun}s"
        query = {"include": self.listing_includes}
        return self._http.read_list(self.reply_type, f"the {self.noun}s", url, query)

    def find(self, object_id: str) -> AnyObject | None:
        what = f"the {self.noun} {object_id}"
        reply = self._http.find(Request(f"read {what}", "GET", self._url(object_id)))
        return None if reply is None else parse_reply(self.reply_type, reply, what)

    def delete(self, target: AnyObject) -> None:
        def is_gone() -> bool:
            now = self.find(target.id)
            return now is None or now.created != target.created

        # Never repeated: a second DELETE could hit what a job has just created under the same id.
        operation = f"delete the {self.noun} {target.id}"
        request = Request(operation, "DELETE", self._url(target.id), query={"async": "true"})
        self._run(request, is_gone, only_once=True)

    def set_metadata(self, object_id: str, provider: str, values: Mapping[str, str]) -> None:
        body = {"provider": provider, "metadata": [{"key": key, "value": values[key]} for key in values]}
        url = f"{self._url(object_id)}/metadata"
        request = Request(f"write the metadata of {object_id}", "POST", url, body)
        self._http.write(request, lambda: values.items() <= self._metadata(object_id, provider).items())

    def delete_metadata(self, object_id: str, entry: MetadataEntry) -> None:
        url = f"{self._url(object_id)}/metadata/{quote_id(entry.id)}"
        request = Request(f"remove {entry.key} from {object_id}", "DELETE", url)
        self._http.write(request, lambda: entry.key not in self._metadata(object_id, entry.provider))

    def _metadata(self, object_id: str, provider: str) -> dict[str, str]:
        found = self.find(object_id)
        return values_of(provider, found.metadata if found else ())

    def _run(self, request: Request, has_landed: HasLanded, *, only_once: bool = False) -> Json:
        return run_job(self._http, self._api, request, has_landed, only_once=only_once)

    def _url(self, object_id: str) -> str:
        return f"{self._api}/{self.noun}s/{quote_id(object_id)}"
