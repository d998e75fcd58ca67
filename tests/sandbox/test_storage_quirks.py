"""Each switch for buckets, tables and the vault is observed through the API, alone, in both positions."""

import pytest

from kbc_iac.sandbox import Quirks
from tests.sandbox.storage_api import DEFINITION, EVERYTHING, ORDERS, RAW, TABLE, StorageApi, typed

BUCKET = f"buckets/{RAW}"
PAID = {"column": "status", "values": ["paid"]}
OBSERVERS = {}


def observes(function):
    OBSERVERS[function.__name__] = function


def read_back(storage, spelling, **definition):
    storage.table(typed("a", spelling, **definition))
    return storage.definitions()["a"]


def variable(storage, key="k", **fields):
    return storage.api("POST", "/variables", {"key": key, "value": "v", **fields})


@observes
def metadata_id_is_number(storage):
    return isinstance(storage.tag(BUCKET)[0]["id"], int)


@observes
def link_accepts_metadata(storage):
    body = {"provider": "user", "metadata": [{"key": "k", "value": "v"}]}
    code = storage.linked_from(2).refusal("POST", "buckets/in.c-linked/metadata", body)
    assert storage("GET", BUCKET)["metadata"] == []
    return code is None


@observes
def storage_job_works_later(storage):
    storage.api("POST", f"{BUCKET}/share-organization", status=202)
    return storage("GET", BUCKET)["sharing"] is None


@observes
def refusal_is_failed_job(storage):
    return storage.api.http.post(f"/v2/storage/{BUCKET}/tables-definition", json={}).status_code == 202


@observes
def listing_has_sharing_parameters(storage):
    assert storage("POST", f"{BUCKET}/share-to-projects", {"targetProjectIds": [1]})["sharingParameters"]
    return "sharingParameters" in storage("GET", "buckets")[0]


@observes
def listing_has_alias_filter(storage):
    storage.table()
    assert "aliasFilter" in storage("GET", storage.alias(aliasFilter=PAID))
    return "aliasFilter" in storage("GET", EVERYTHING)[1]


@observes
def listing_has_description_flag(storage):
    assert storage.table()["isDescriptionSystemManaged"] is True
    return "isDescriptionSystemManaged" in storage("GET", EVERYTHING)[0]


@observes
def listing_has_column_types(storage):
    assert storage.table(typed("a", "INT"))["columnMetadata"]
    return storage("GET", EVERYTHING)[0]["columnMetadata"] != []


@observes
def ids_differing_in_case_coexist(storage):
    storage.table()
    storage.attempt("POST", "buckets", {"name": "RAW"})
    storage.attempt("POST", f"{BUCKET}/tables-definition", {"name": "ORDERS", "columns": [{"name": "a"}]})
    assert len(storage.ids("buckets")) == len(storage.ids("tables"))
    return len(storage.ids("tables")) == 2


@observes
def forced_bucket_delete_drops_aliases(storage):
    storage.table()
    storage.with_bucket("out.c-views").alias(bucket="out.c-views")
    storage.attempt("DELETE", f"{BUCKET}?force=true")
    return storage.ids("tables") == []


@observes
def narrowed_share_keeps_links(storage):
    kept, left_out = storage.linked_from(2), storage.linked_from(3)
    storage("POST", f"{BUCKET}/share-to-projects", {"targetProjectIds": [2]})
    assert kept.ids("buckets") == ["in.c-linked"]
    return left_out.ids("buckets") == ["in.c-linked"]


@observes
def automation_token_links_specific_projects(storage):
    robot = storage.project(2).using(project_id=2, role=None)
    storage("POST", f"{BUCKET}/share-to-projects", {"targetProjectIds": [2]})
    return robot.refusal("POST", "buckets", robot.link_body()) is None


@observes
def empty_table_count_is_null(storage):
    return storage.table()["rowsCount"] is None


@observes
def untyped_definition_is_empty(storage):
    return storage.table()["definition"] == []


@observes
def table_create_keeps_dashes(storage):
    table = storage.table("a-b", key=["a-b"])
    assert table["columns"] == table["primaryKey"]
    return table["columns"] == ["a-b"]


@observes
def table_create_keeps_descriptions(storage):
    table = storage.table(typed("a", "INT", description="Column"), description="Table")
    assert ("description" in table["definition"]) == ("description" in storage.definitions()["a"])
    return "description" in table["definition"]


@observes
def definition_update_needs_branch(storage):
    storage.table()
    storage("PUT", DEFINITION, {"description": "With"})
    return storage.refusal("PUT", f"{TABLE}/definition", {"description": "Without"}) == 404


@observes
def write_permission_can_alter(storage):
    storage.table()
    secret = storage("POST", "tokens", {"bucketPermissions": {RAW: "write"}})["token"]
    storage.api.http.headers["X-StorageApi-Token"] = secret
    return storage.refusal("POST", f"{TABLE}/columns", {"name": "new"}) is None


@observes
def new_primary_key_replaces_old(storage):
    storage.table(key=["id"])
    storage.attempt("POST", f"{TABLE}/primary-key", {"columns": ["status"]})
    return storage("GET", f"tables/{ORDERS}")["primaryKey"] == ["status"]


@observes
def primary_key_order_kept(storage):
    return storage.table(key=["status", "id"])["primaryKey"] == ["status", "id"]


@observes
def alias_can_gain_filter(storage):
    storage.table()
    return storage.refusal("POST", f"{storage.alias()}/alias-filter", PAID) is None


@observes
def char_default_length_is_one(storage):
    return read_back(storage, "CHAR")["length"] == "1"


@observes
def time_has_default_length(storage):
    return read_back(storage, "TIME").get("length") == "9"


@observes
def binary_has_default_length(storage):
    return read_back(storage, "BINARY").get("length") == "8388608"


@observes
def timestamp_is_ntz(storage):
    return read_back(storage, "TIMESTAMP")["type"] == "TIMESTAMP_NTZ"


@observes
def text_default_is_quoted(storage):
    return read_back(storage, "TEXT", default="new")["default"] == "'new'"


@observes
def vault_create_overwrites(storage):
    variable(storage)
    storage.api.http.post("/variables", json={"key": "k", "value": "new"})
    [only] = storage.api("GET", "/variables")
    return only["value"] == "new"


@observes
def encrypted_flag_encrypts(storage):
    return variable(storage, flags=["encrypted"])["value"].startswith("KBC::")


@observes
def empty_attributes_are_list(storage):
    return variable(storage)["attributes"] == []


@observes
def vault_lists_oldest_first(storage):
    created = [variable(storage, "old"), variable(storage, "new")]
    return storage.api("GET", "/variables") == created


@observes
def branch_sees_production_variables(storage):
    variable(storage, attributes={"branchId": storage.ids("dev-branches")[0]})
    return storage.api("GET", f"/variables/scoped/branch/{storage.api.new_branch()}") != []


@observes
def branch_delete_drops_variables(storage):
    branch = storage.api.new_branch()
    shared = variable(storage)
    variable(storage, attributes={"branchId": branch})
    storage("DELETE", f"dev-branches/{branch}")
    return storage.api("GET", "/variables") == [shared]


@pytest.mark.parametrize("value", [True, False])
@pytest.mark.parametrize("name", OBSERVERS)
def test_a_switch_does_what_it_says(connect, name, value):
    storage = StorageApi(connect(quirks=Quirks(**{name: value}))).with_bucket()
    assert OBSERVERS[name](storage) is value
