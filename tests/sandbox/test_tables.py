import pytest

from kbc_iac.sandbox import SandboxError
from tests.sandbox.storage_api import EVERYTHING, ORDERS, RAW, TABLE, StorageApi, typed, values

CREATE = f"buckets/{RAW}/tables-definition"
KEY = f"{TABLE}/primary-key"


def test_the_listing_states_types_only_as_metadata(api):
    storage = StorageApi(api).with_bucket()
    storage.table(typed("total", "DECIMAL", "12", default=5), typed("id", "INT"), key=["id"])
    [table] = storage("GET", EVERYTHING)
    assert ("definition" in table, "bucket" in table, table["columns"]) == (False, False, ["total", "id"])
    stated = {
        name: {key.removeprefix("KBC.datatype."): value for key, value in values(entries, "storage").items()}
        for name, entries in table["columnMetadata"].items()
    }
    assert stated == {
        "id": {"type": "NUMBER", "length": "38,0", "basetype": "INTEGER", "nullable": ""},
        "total": {"type": "NUMBER", "length": "12,0", "basetype": "NUMERIC", "nullable": "1", "default": "5"},
    }
    assert list(storage.definitions()) == ["id", "total"]
    api("GET", "tables?include=definition", status=400)


def test_an_untyped_table_has_a_definition_too(api):
    table = StorageApi(api).with_bucket().table("id")
    assert (table["isTyped"], table["columnMetadata"]) == (False, [])
    assert table["definition"]["columns"] == [{"name": "id", "definition": []}]


INVALID = {
    "no columns": {"columns": []},
    "a dot in the name": {"name": "a.b"},
    "a long name": {"name": "x" * 97},
    "a key in another case": {"primaryKeysNames": ["ID"]},
    "a nullable key": {"columns": [typed("id", "INT", nullable=True)], "primaryKeysNames": ["id"]},
    "typed and untyped": {"columns": [typed("id", "INT"), {"name": "a"}]},
    "names that differ in case": {"columns": [{"name": "id"}, {"name": "ID"}]},
    "a leading underscore": {"columns": [{"name": "_id"}]},
    "a reserved name": {"columns": [{"name": "xmin"}]},
    "a length without a type": {"columns": [{"name": "id", "definition": {"length": "5"}}]},
    "clustering on Snowflake": {"clustering": {"fields": ["id"]}},
}


@pytest.mark.parametrize("wrong", INVALID.values(), ids=INVALID)
def test_an_invalid_table_is_refused(storage, wrong):
    body = {"name": "orders", "columns": [{"name": "id"}]} | wrong
    assert (storage.refusal("POST", CREATE, body), storage.ids("tables")) == ("storage.tables.validation", [])


def test_bigquery_keeps_partitioning(storage):
    table = storage.on_bigquery().table(typed("day", "DATE"), timePartitioning={"type": "DAY"})
    assert table["definition"]["timePartitioning"] == {"type": "DAY"}


def test_a_new_name_clashes_with_an_id_and_with_a_display_name(storage):
    storage.table()
    storage("PUT", TABLE, {"displayName": "sales"})
    for name in ("orders", "sales"):
        body = {"name": name, "columns": [{"name": "id"}]}
        assert storage.refusal("POST", CREATE, body) == "storage.buckets.tableAlreadyExists"
    storage("PUT", f"{TABLE}?async=true", {"displayName": "old"})
    storage.table(id=f"{RAW}.sales")
    assert storage.refusal("PUT", TABLE, {"displayName": "sales"}) == "storage.buckets.tableAlreadyExists"


def test_a_bucket_lists_only_its_own_tables(storage):
    storage.with_bucket("in.c-raw2").table(id="in.c-raw2.orders")
    storage.table()
    assert storage.ids(f"buckets/{RAW}/tables") == [ORDERS]


def test_duplicates_that_arrive_between_two_keys_stop_the_second(storage):
    storage.table(typed("id", "INT"), typed("status", "TEXT"), key=["id"])
    storage.sandbox.load_rows(ORDERS, [{"id": 1, "status": "new"}, {"id": 1, "status": "paid"}])
    assert storage.sandbox.rows(ORDERS) == [{"id": 1, "status": "paid"}]
    for _ in range(2):
        storage("DELETE", KEY)
    storage.sandbox.load_rows(ORDERS, [{"id": 1, "status": "sent"}])
    assert storage.refusal("POST", KEY, {"columns": ["id"]}) == "storage.tables.primaryKeyDuplicateValues"
    assert storage.refusal("POST", KEY, {"columns": ["nothing"]}) == "storage.validation.primaryKey"
    storage("POST", KEY, {"columns": ["status"]})
    table = storage("GET", TABLE)
    assert (table["primaryKey"], table["rowsCount"]) == (["status"], 2)
    assert [column["nullable"] for column in storage.definitions().values()] == [False, True]


def test_bigquery_wants_required_key_columns_and_ignores_duplicates(storage):
    storage = storage.on_bigquery()
    storage.table(typed("id", "INT", nullable=False), typed("status", "STRING"))
    storage.sandbox.load_rows(ORDERS, [{"id": 1, "status": "new"}] * 2, project_id=9)
    assert storage.refusal("POST", KEY, {"columns": ["status"]}) == "storage.validation.primaryKey"
    assert storage.refusal("POST", KEY, {"columns": ["id"]}) is None


def test_a_load_adds_the_columns_that_it_brings(storage):
    storage.table(typed("id", "INT"))
    storage.sandbox.load_rows(ORDERS, [{"id": 1}])
    storage.sandbox.load_rows(ORDERS, [{"ID": 2, "paid-on": "Monday"}])
    assert storage.sandbox.rows(ORDERS) == [{"id": 1, "paid_on": None}, {"id": 2, "paid_on": "Monday"}]
    assert storage.definitions()["paid_on"] == {"type": "VARCHAR", "nullable": True, "length": "16777216"}


@pytest.mark.parametrize(
    ("table", "row", "message"),
    [
        (ORDERS, {"extra": 1}, 'lacks the column "id"'),
        (ORDERS, {"id": None}, "not nullable"),
        (f"{RAW}.view", {"id": 1}, "is an alias"),
        (f"{RAW}.missing", {"id": 1}, "has no table"),
    ],
)
def test_a_load_that_fails_changes_nothing(storage, table, row, message):
    before = storage.table(typed("id", "INT", nullable=False))
    storage.alias()
    with pytest.raises(SandboxError, match=message):
        storage.sandbox.load_rows(table, [row])
    assert storage("GET", TABLE) == before


def test_a_snapshot_outlives_its_bucket_and_brings_everything_back(storage):
    storage.table(typed("id", "INT"), typed("status", "TEXT"), key=["id"])
    storage.tag(TABLE, "owner", "us")
    storage.tag(f"columns/{ORDERS}.id", "unit", "none")
    storage.sandbox.load_rows(ORDERS, [{"id": 1, "status": "paid"}])
    before = storage("GET", TABLE)
    snapshot = storage("POST", f"{TABLE}/snapshots", {"description": "Before"})["id"]
    assert storage.ids(f"{TABLE}/snapshots") == [snapshot]
    storage("DELETE", f"buckets/{RAW}?force=true")
    assert storage.refusal("GET", f"{TABLE}/snapshots") == "storage.tables.notFound"
    assert storage("GET", f"snapshots/{snapshot}")["table"]["columns"] == ["id", "status"]

    restore = f"buckets/{RAW}/tables-async", {"snapshotId": snapshot, "name": "orders"}
    after = storage.with_bucket()("POST", *restore)
    assert (after["definition"], after["rowsCount"]) == (before["definition"], 1)
    assert after["created"] != before["created"]
    assert values(after["metadata"] + after["columnMetadata"]["id"], "user") == {
        "owner": "us",
        "unit": "none",
    }
    assert storage.sandbox.rows(ORDERS) == [{"id": 1, "status": "paid"}]
    assert storage.ids(f"{TABLE}/snapshots") == []
    assert storage.refusal("POST", *restore) == "storage.buckets.tableAlreadyExists"
    storage("DELETE", f"snapshots/{snapshot}")
    assert storage.refusal("POST", *restore) == "notFound"


def test_the_snapshot_of_an_alias_holds_no_data(storage):
    storage.table()
    storage.sandbox.load_rows(ORDERS, [{"id": "1", "status": "paid"}])
    snapshot = storage("POST", f"{storage.alias(aliasColumns=['id'])}/snapshots")["id"]
    copy = storage("POST", f"buckets/{RAW}/tables-async", {"snapshotId": snapshot, "name": "copy"})
    assert (copy["columns"], copy["isAlias"], storage.sandbox.rows(copy["id"])) == (["id"], False, [])
