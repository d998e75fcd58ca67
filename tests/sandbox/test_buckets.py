import pytest

from kbc_iac.sandbox import SandboxError
from tests.sandbox.storage_api import ORDERS, RAW, TABLE, values

BUCKET = f"buckets/{RAW}"


def test_the_server_adds_the_prefix_even_to_a_name_that_has_it(api):
    bucket = api("POST", "buckets", {"name": "c-raw", "stage": "out"}, status=201)
    assert (bucket["id"], bucket["name"], bucket["displayName"]) == ("out.c-c-raw", "c-c-raw", "c-raw")
    assert api("GET", "/v2/storage")["features"] == []


def test_a_stack_can_do_without_the_prefix(api):
    api.sandbox.add_project(2, features=["disable-legacy-bucket-prefix"])
    assert api("GET", "/v2/storage")["features"] == ["disable-legacy-bucket-prefix"]
    assert api("POST", "buckets", {"name": "raw"})["id"] == "in.raw"


@pytest.mark.parametrize(
    "wrong", [{"name": "a.b"}, {"name": ""}, {"stage": "sys"}, {"backend": "mysql"}, {"displayName": "A b"}]
)
def test_an_invalid_bucket_is_refused(api, wrong):
    assert api("POST", "buckets", {"name": "raw"} | wrong, status=400)["code"] == "storage.buckets.validation"


def test_a_display_name_is_unique_in_its_stage(storage):
    storage.with_bucket("out.c-raw").with_bucket("in.c-other")
    taken = {"displayName": "raw"}
    assert storage.refusal("POST", "buckets", {"name": "new"} | taken) == "storage.buckets.alreadyExists"
    assert storage.refusal("PUT", "buckets/in.c-other", taken) == "storage.buckets.alreadyExists"
    assert storage("PUT", BUCKET, taken)["displayName"] == "raw"


def test_an_update_needs_the_display_name_and_cannot_change_the_description(storage):
    assert storage.refusal("PUT", BUCKET, {"color": "red"}) == "storage.buckets.validation"
    storage("PUT", f"{BUCKET}?async=true", {"displayName": "Raw", "color": "red", "description": "New"})
    bucket = storage("PUT", BUCKET, {"displayName": "Raw"})
    assert (bucket["displayName"], bucket["color"], bucket["description"]) == ("Raw", "red", "")
    assert storage("PUT", BUCKET, {"displayName": "Raw", "color": None})["color"] is None


def test_a_bucket_has_its_projects_backend_unless_it_names_one(storage):
    other = storage.on_bigquery().with_bucket("in.c-snow", backend="snowflake")
    assert other("GET", "tokens/verify")["owner"]["defaultBackend"] == "bigquery"
    assert [bucket["backend"] for bucket in other("GET", "buckets")] == ["bigquery", "snowflake"]
    with pytest.raises(SandboxError, match="no backend"):
        storage.project(2, backend="mysql")


def test_the_listing_has_only_what_is_included(storage):
    storage.tag(BUCKET)
    [bare], [full] = storage("GET", "buckets"), storage("GET", "buckets?include=metadata,linkedBuckets")
    assert full.keys() - bare.keys() == {"metadata", "linkedBy"}
    assert values(full["metadata"], "user") == {"k": "v"}
    storage.api("GET", "buckets?include=tables", status=400)


@pytest.mark.parametrize("query", ["async=false", "async=true"])
def test_a_bucket_with_tables_goes_only_by_force(storage, query):
    storage.table()
    storage.sandbox.load_rows(ORDERS, [{"id": "1", "status": "paid"}])
    assert storage.refusal("DELETE", f"{BUCKET}?{query}") == "buckets.deleteNotEmpty"
    storage("DELETE", f"{BUCKET}?{query}&force=true")
    assert storage.refusal("GET", BUCKET) == "storage.buckets.notFound"
    assert storage.with_bucket().ids("tables") == []
    storage.table()
    assert storage.sandbox.rows(ORDERS) == []


def test_what_is_made_again_within_a_second_has_a_new_creation_time(storage):
    seen = []
    for _ in range(3):
        seen.append((storage.table()["created"], storage("GET", BUCKET)["created"]))
        storage("DELETE", f"{BUCKET}?force=true")
        storage.with_bucket()
    assert [len(set(times)) for times in zip(*seen, strict=True)] == [3, 3]


def test_a_branch_has_a_space_of_its_own_and_cannot_share(storage):
    storage.table()
    branch = f"branch/{storage.api.new_branch()}"
    assert storage.ids(f"{branch}/buckets") == storage.ids(f"{branch}/tables") == []
    assert storage.refusal("GET", f"{branch}/{TABLE}") == "storage.tables.notFound"
    storage("POST", f"{branch}/buckets", storage.name_for(RAW))
    storage("POST", f"{branch}/{BUCKET}/tables-definition", {"name": "new", "columns": [{"name": "id"}]})
    assert (storage.ids(f"{branch}/tables"), storage.ids("tables")) == ([f"{RAW}.new"], [ORDERS])
    assert storage.refusal("POST", f"{branch}/{BUCKET}/share-organization") == "storage.buckets.validation"


def test_a_bucket_stamped_with_a_branch_is_kept_apart_and_goes_with_it(storage):
    branch = storage.api.new_branch()
    storage.with_bucket("in.c-kept").tag("buckets/in.c-kept", "KBC.createdBy.branch.id", str(branch), "user")
    storage.table()
    other = storage.linked_from(2)
    storage.tag(BUCKET, "KBC.createdBy.branch.id", str(branch), "system")
    assert storage.refusal("POST", f"{BUCKET}/share-organization") == "storage.buckets.validation"
    alias = {"sourceTable": ORDERS}
    assert storage.refusal("POST", "buckets/in.c-kept/table-aliases", alias) == "storage.buckets.invalidAlias"
    storage("DELETE", f"dev-branches/{branch}")
    assert (storage.ids("buckets"), storage.ids("tables"), other.ids("buckets")) == (["in.c-kept"], [], [])


@pytest.mark.parametrize(("permission", "code"), [("read", "accessDenied"), ("write", None)])
def test_a_permission_on_one_bucket_reaches_no_further(storage, permission, code):
    storage.with_bucket("in.c-other").table()
    secret = storage("POST", "tokens", {"bucketPermissions": {RAW: permission}})["token"]
    storage.api.http.headers["X-StorageApi-Token"] = secret
    assert storage.ids("buckets") == [RAW]
    entry = {"provider": "user", "metadata": [{"key": "k", "value": "v"}]}
    assert [storage.refusal("POST", f"{path}/metadata", entry) for path in (BUCKET, TABLE)] == [code, code]
    assert (
        storage.refusal("POST", f"{BUCKET}/tables-definition", {"name": "t", "columns": [{"name": "a"}]})
        == code
    )
    assert storage.refusal("POST", "buckets", {"name": "new"}) == "accessDenied"
    assert storage.refusal("DELETE", f"{BUCKET}?force=true") == "accessDenied"
