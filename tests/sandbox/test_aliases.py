import pytest

from tests.sandbox.storage_api import ORDERS, RAW, TABLE, typed, values

CREATE = f"buckets/{RAW}/table-aliases"
VIEW = f"{RAW}.view"
PAID = {"column": "status", "values": ["paid"]}
REFERENCED = "storage.tables.cannotDeleteReferencedColumn"


def test_an_alias_is_made_at_once_on_snowflake_and_by_a_job_on_bigquery(storage):
    for project, status in ((storage, 201), (storage.on_bigquery(), 202)):
        project.table()
        reply = project.api("POST", CREATE, {"sourceTable": ORDERS, "name": "view"}, status=status)
        assert reply.get("operationName") == ("aliasCreate" if status == 202 else None)


def test_an_alias_has_the_key_and_the_types_of_its_source(storage):
    storage.table(typed("id", "INT"), key=["id"])
    alias = storage("GET", storage.alias())
    assert (alias["isAlias"], alias["isTyped"], alias["primaryKey"]) == (True, True, ["id"])
    assert alias["columnMetadata"] == []
    assert values(alias["sourceTable"]["columnMetadata"]["id"], "storage")["KBC.datatype.type"] == "NUMBER"
    assert storage.refusal("DELETE", f"tables/{VIEW}/primary-key") == "storage.tables.aliasImportNotAllowed"


@pytest.mark.parametrize(
    ("wrong", "code"),
    [
        ({"name": None}, "storage.buckets.tableAlreadyExists"),
        ({"sourceTable": f"{RAW}.missing"}, "storage.tables.notFound"),
        ({"sourceTable": "in.c-big.orders"}, "storage.buckets.invalidAlias"),
        ({"sourceTable": f"{RAW}.paid"}, "storage.buckets.invalidAlias"),
        ({"aliasColumns": ["missing"]}, "storage.tables.columnNotExists"),
        ({"aliasFilter": PAID | {"operator": "gt"}}, "storage.tables.validation"),
    ],
)
def test_an_invalid_alias_is_refused(storage, wrong, code):
    storage.table()
    storage.alias("paid", aliasFilter=PAID)
    storage.with_bucket("in.c-big", backend="bigquery").table(id="in.c-big.orders")
    assert storage.refusal("POST", CREATE, {"sourceTable": ORDERS, "name": "view"} | wrong) == code


def test_a_filter_selects_rows_and_hides_their_count(storage):
    storage.table()
    storage.sandbox.load_rows(ORDERS, [{"id": "1", "status": "paid"}, {"id": "2", "status": "new"}])
    path = storage.alias(aliasFilter=PAID, aliasColumns=["id"])
    alias = storage("GET", path)
    assert (alias["aliasFilter"], alias["rowsCount"]) == (PAID | {"operator": "eq"}, None)
    assert storage.sandbox.rows(VIEW) == [{"id": "1"}]
    storage("POST", f"{path}/alias-filter", {"operator": "ne"})
    assert storage.sandbox.rows(VIEW) == [{"id": "2"}]
    storage("DELETE", f"{path}/alias-filter")
    assert storage("GET", path)["rowsCount"] == 2


def test_the_column_calls_edit_an_alias_only_while_it_does_not_follow_its_source(storage):
    storage.table()
    path = storage.alias()
    assert storage.refusal("DELETE", f"{path}/columns/id") == "storage.tables.validation"
    storage("DELETE", f"{path}/alias-columns-auto-sync")
    for name in ("total", "day"):
        storage("POST", f"{TABLE}/columns", {"name": name})
    storage("POST", f"{path}/columns", {"name": "day"})
    storage("DELETE", f"{path}/columns/id")
    alias = storage("GET", path)
    assert (alias["columns"], alias["aliasColumnsAutoSync"]) == (["status", "day"], False)
    storage("POST", f"{path}/alias-columns-auto-sync")
    assert storage("GET", path)["columns"] == ["id", "status", "total", "day"]


def test_force_drops_only_a_column_that_no_alias_names(storage):
    storage.table("id", "status", "total", "day", key=["status"])
    storage.alias("narrow", aliasColumns=["id"])
    storage.alias("paid", aliasFilter=PAID)
    storage.alias("large", aliasFilter={"column": "total", "values": [100]})
    assert storage.refusal("DELETE", f"{TABLE}/columns/day") == REFERENCED
    codes = [
        storage.refusal("DELETE", f"{TABLE}/columns/{name}?force=true") for name in ("id", "total", "day")
    ]
    assert codes == [REFERENCED, REFERENCED, None]
    code = storage.refusal("DELETE", f"{TABLE}/primary-key")
    assert code == "storage.tables.cannotRemoveReferencedColumnFromPrimaryKey"


def test_an_alias_of_an_alias_freezes_it_and_goes_with_the_table(storage):
    storage.table()
    first = storage.alias()
    storage.alias("second", source=VIEW)
    assert storage.refusal("DELETE", f"{first}/alias-columns-auto-sync") == "storage.tables.validation"
    assert storage.refusal("DELETE", f"{TABLE}?async=true") == "tables.cannotDeletedTableWithAliases"
    storage("DELETE", f"{TABLE}?async=true&force=true")
    assert storage.ids("tables") == []
