"""The client for buckets, their sharing and their links."""

from collections.abc import Collection

from kbc_iac.keboola.http import HasLanded, Http, Request
from kbc_iac.keboola.replies import Flag, Many, Maybe, Reply, Text
from kbc_iac.keboola.storage_objects import StorageObject, StorageObjects
from kbc_iac.model.json_values import Json, JsonObject

SPECIFIC_PROJECTS = "specific-projects"

_NO_PREFIX_FEATURE = "disable-legacy-bucket-prefix"


class Project(Reply):
    id: int


class BucketInProject(Reply):
    id: str
    project: Project


class _Audience(Reply):
    projects: Many[Project] = ()


class Bucket(StorageObject):
    display_name: Text = ""
    backend: Text = ""
    id_branch: str | None = None
    sharing: str | None = None
    sharing_parameters: Maybe[_Audience] = None  # a listing may leave it out
    source_bucket: Maybe[BucketInProject] = None  # set if this bucket is a link
    linked_by: Many[BucketInProject] = ()
    has_external_schema: Flag = False

    @property
    def share(self) -> Json:
        """Who may link the bucket, as a file writes it: `organization`, or `{"projects": [2001]}`."""
        if self.sharing != SPECIFIC_PROJECTS:
            return self.sharing
        return {"projects": [project.id for project in (self.sharing_parameters or _Audience()).projects]}

    @property
    def link(self) -> JsonObject | None:
        source = self.source_bucket
        return {"project": source.project.id, "bucket": source.id} if source else None


class Buckets(StorageObjects[Bucket]):
    noun = "bucket"
    reply_type = Bucket
    listing_includes = "metadata,linkedBuckets"

    def __init__(self, http: Http, api: str, stack_features: Collection[str]) -> None:
        super().__init__(http, api)
        self._prefix = "" if _NO_PREFIX_FEATURE in stack_features else "c-"  # Keboola adds it to a new name
        self._backends: dict[str, str] = {}

    def backend_of(self, bucket_id: str) -> str | None:
        """Returns None if there is no such bucket. A backend never changes, so it is not read again."""
        if bucket_id not in self._backends and (bucket := self.find(bucket_id)):
            self._backends[bucket_id] = bucket.backend
        return self._backends.get(bucket_id)

    def can_create(self, bucket_id: str) -> bool:
        """Whether some name gives this id. On most stacks, the name `sales` can only become `in.c-sales`."""
        return bucket_id.partition(".")[2].startswith(self._prefix)

    def linkable(self) -> list[JsonObject]:
        """Lists the buckets that this token may link, in the form of `Bucket.link`."""
        shared = self._http.read_list(BucketInProject, "the shared buckets", f"{self._api}/shared-buckets")
        return [{"project": bucket.project.id, "bucket": bucket.id} for bucket in shared]

    def create(self, bucket_id: str, display_name: str | None = None, link: JsonObject | None = None) -> None:
        """Creates a bucket, or a link to a shared one. It is no error if that exists already."""

        def exists() -> bool:
            bucket = self.find(bucket_id)
            return bucket is not None and bucket.link == link

        stage, _, name = bucket_id.partition(".")
        body: JsonObject = {"stage": stage, "name": name.removeprefix(self._prefix)}
        query = None
        if display_name:
            body["displayName"] = display_name
        if link:
            body |= {"sourceProjectId": link["project"], "sourceBucketId": link["bucket"]}
            query = {"async": "true"}
        request = Request(f"create the bucket {bucket_id}", "POST", f"{self._api}/buckets", body, query)
        self._run(request, exists)

    def set_display_name(self, bucket_id: str, name: str, has_landed: HasLanded) -> None:
        operation = f"change the display name of {bucket_id}"
        self._run(Request(operation, "PUT", self._url(bucket_id), {"displayName": name}), has_landed)

    def share(self, bucket_id: str, share: Json, has_landed: HasLanded) -> None:
        """Replaces the bucket's whole audience with one in the form of `Bucket.share`. None stops sharing it."""
        url = f"{self._url(bucket_id)}/share"
        operation = f"share {bucket_id}"
        if share is None:
            request = Request(f"stop sharing {bucket_id}", "DELETE", url)
        elif isinstance(share, str):
            request = Request(operation, "POST", f"{url}-{share}")
        else:
            body = {"targetProjectIds": share["projects"]}
            request = Request(operation, "POST", f"{url}-to-projects", body)
        self._run(request, has_landed)
