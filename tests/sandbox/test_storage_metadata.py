import pytest

from tests.sandbox.storage_api import ORDERS, RAW, TABLE, typed, values

COLUMN = f"columns/{ORDERS}.id"
ENTRY = {"key": "k", "value": "v"}
INVALID_PROVIDER = "storage.metadata.invalidProvider"


@pytest.mark.parametrize("path", [f"buckets/{RAW}", TABLE, COLUMN])
def test_an_entry_is_set_by_provider_and_key_and_deleted_by_id(storage, path):
    storage.table()
    for provider, value in (("user", "1"), ("kbc-iac", "2"), ("user", "3")):
        storage.tag(path, "k", value, provider)
    first, second = storage("GET", f"{path}/metadata")
    assert [(one["provider"], one["value"]) for one in (first, second)] == [("user", "3"), ("kbc-iac", "2")]
    storage("DELETE", f"{path}/metadata/{first['id']}")
    assert storage.refusal("DELETE", f"{path}/metadata/{first['id']}") == "storage.metadata.notFound"
    assert storage("GET", f"{path}/metadata") == [second]
    for provider in (None, "100%"):
        body = {"provider": provider, "metadata": [ENTRY]}
        assert storage.refusal("POST", f"{path}/metadata", body) == INVALID_PROVIDER


@pytest.mark.parametrize(
    "columns", [{"id": [ENTRY]}, [[ENTRY | {"columnName": "id"}]]], ids=["named", "listed"]
)
def test_the_tables_call_can_set_the_metadata_of_columns(storage, columns):
    storage.table()
    reply = storage("POST", f"{TABLE}/metadata", {"provider": "user", "columnsMetadata": columns})
    assert (reply["metadata"], values(reply["columnsMetadata"]["id"], "user")) == ([], {"k": "v"})


def test_a_form_gets_a_bare_list(storage):
    storage.table()
    form = {"provider": "user", "metadata[0][key]": "k", "metadata[0][value]": "v"}
    assert values(storage.api("POST", f"{TABLE}/metadata", data=form, status=201), "user") == {"k": "v"}


def test_the_servers_provider_is_reserved_only_on_a_typed_table(storage):
    storage.table(typed("id", "INT"))
    storage.table(id=f"{RAW}.untyped")
    body = {"provider": "storage", "metadata": [ENTRY]}
    for path in (TABLE, COLUMN):
        assert storage.api("POST", f"{path}/metadata", body, status=403)["code"] == INVALID_PROVIDER
    stated = storage("GET", f"{COLUMN}/metadata")[0]
    assert storage.refusal("DELETE", f"{COLUMN}/metadata/{stated['id']}") == INVALID_PROVIDER
    assert storage.refusal("POST", f"tables/{RAW}.untyped/metadata", body) is None
