import pytest

from tests.sandbox.storage_api import DEFINITION, ORDERS, TABLE, typed, values

COLUMNS = f"{TABLE}/columns"
INVALID = "storage.tables.validation"
CANNOT_ADD = "storage.tables.validation.cannotAddColumn"


@pytest.mark.parametrize(
    ("sent", "stored"),
    [("_abc-def--ghi_", "abc_def_ghi"), ("příliš drahé", "prilis_drahe"), ("a__b__", "a__b")],
)
def test_an_added_column_is_renamed_and_goes_last(storage, sent, stored):
    storage.table()
    storage("POST", COLUMNS, {"name": sent})
    assert storage("GET", TABLE)["columns"] == ["id", "status", stored]


@pytest.mark.parametrize(
    ("column", "code"),
    [
        ({"name": "ID"}, "storage.tables.columnAlreadyExists"),
        ({"name": "x" * 65}, "storage.tables.invalidColumnName"),
        ({"name": ""}, "storage.tables.invalidColumnName"),
        ({"name": "new", "basetype": "STRING"}, INVALID),
        ({"name": "new", "definition": {"description": "Allowed"}}, None),
    ],
)
def test_what_an_untyped_table_can_gain(storage, column, code):
    storage.table()
    assert storage.refusal("POST", COLUMNS, column) == code


@pytest.mark.parametrize(
    ("column", "rows", "on_snowflake", "on_bigquery"),
    [
        ({"name": "new"}, 0, INVALID, INVALID),
        (typed("new", "INT"), 1, None, None),
        (typed("new", "INT", nullable=False), 0, None, CANNOT_ADD),
        (typed("new", "INT", nullable=False), 1, CANNOT_ADD, CANNOT_ADD),
        (typed("new", "INT", nullable=False, default="0"), 1, None, CANNOT_ADD),
        (
            typed("new", "DATE", default="2026-01-01"),
            0,
            "storage.tables.invalidDefaultValueForType",
            CANNOT_ADD,
        ),
    ],
)
def test_what_a_typed_table_can_gain(storage, column, rows, on_snowflake, on_bigquery):
    for project, project_id, code in ((storage, 1, on_snowflake), (storage.on_bigquery(), 9, on_bigquery)):
        project.table(typed("id", "INT"))
        project.sandbox.load_rows(ORDERS, [{"id": 1}] * rows, project_id=project_id)
        assert project.refusal("POST", COLUMNS, column) == code


def test_a_dropped_column_takes_its_values_and_metadata_with_it(storage):
    storage.table(key=["id"])
    storage.tag(f"columns/{ORDERS}.status")
    storage.sandbox.load_rows(ORDERS, [{"id": "1", "status": "paid"}])
    assert storage.refusal("DELETE", f"{COLUMNS}/id") == "storage.tables.cannotDeletePrimaryKeyColumn"
    storage("DELETE", f"{COLUMNS}/status")
    storage.api("DELETE", f"{COLUMNS}/status", status=404)
    assert storage.refusal("DELETE", f"{COLUMNS}/id") == INVALID
    storage("POST", COLUMNS, {"name": "status"})
    assert storage.sandbox.rows(ORDERS) == [{"id": "1", "status": ""}]
    assert storage("GET", TABLE)["columnMetadata"] == []


CHANGES = {  # the column, the patch, and whether Snowflake and BigQuery can do it
    "longer": (typed("a", "STRING", "5"), {"length": "6"}, True, True),
    "shorter": (typed("a", "STRING", "5"), {"length": "4"}, False, False),
    "shorter than the default": (typed("a", "STRING"), {"length": "400"}, False, False),
    "more precision": (typed("a", "NUMERIC", "12,2"), {"length": "14,2"}, True, True),
    "more scale": (typed("a", "NUMERIC", "12,2"), {"length": "13,3"}, False, True),
    "scale at the cost of digits": (typed("a", "NUMERIC", "12,2"), {"length": "12,3"}, False, False),
    "to nullable": (typed("a", "DATE", nullable=False), {"nullable": True}, True, True),
    "to required": (typed("a", "DATE"), {"nullable": False}, True, False),
    "a new default": (typed("a", "INT"), {"default": "1"}, False, True),
    "no default": (typed("a", "INT", default="1"), {"default": None}, True, True),
    "no default if required": (
        typed("a", "INT", default="1", nullable=False),
        {"default": None},
        True,
        False,
    ),
    "another type": (typed("a", "INT"), {"type": "STRING"}, False, False),
}


@pytest.mark.parametrize(("column", "patch", "on_snowflake", "on_bigquery"), CHANGES.values(), ids=CHANGES)
def test_what_each_backend_can_change_in_place(storage, column, patch, on_snowflake, on_bigquery):
    for project, is_possible in ((storage, on_snowflake), (storage.on_bigquery(), on_bigquery)):
        before = project.table(column)["definition"]
        code = project.refusal("PUT", DEFINITION, {"columns": [{"name": "a", **patch}]})
        has_changed = project("GET", TABLE)["definition"] != before
        assert (code, has_changed) == (None if is_possible else INVALID, is_possible)


def test_a_dropped_default_reads_back_differently_on_each_backend(storage):
    for project, shown in ((storage, None), (storage.on_bigquery(), "NULL")):
        project.table(typed("a", "INT", default="1"))
        project("PUT", f"{COLUMNS}/a/definition", {"default": None})
        assert project.definitions()["a"].get("default") == shown


def test_a_patch_that_changes_nothing_is_a_400_and_an_unknown_column_a_404(storage):
    storage.table(typed("a", "NUMBER", "12,0"))
    same = {"isDescriptionSystemManaged": True, "columns": [{"name": "a", "length": "12", "nullable": True}]}
    assert "No table definition changes" in storage.api("PUT", DEFINITION, same, status=400)["error"]
    storage.api("PUT", DEFINITION, {"columns": [{"name": "b", "nullable": True}]}, status=404)
    assert storage.refusal("PUT", f"{COLUMNS}/a/definition", {"length": "12"}) is None


def test_a_patch_that_fails_leaves_its_earlier_columns_changed(storage):
    storage.table(typed("a", "NUMBER", "12"), typed("b", "INT"))
    storage.sandbox.load_rows(ORDERS, [{"a": 1, "b": None}])
    patch = {"columns": [{"name": "a", "length": "38"}, {"name": "b", "nullable": False}]}
    assert storage.refusal("PUT", DEFINITION, patch) == INVALID
    a, b = storage("GET", TABLE)["definition"]["columns"]
    assert (a["definition"]["length"], a["basetype"], b["definition"]["nullable"]) == (
        "38,0",
        "INTEGER",
        True,
    )


@pytest.mark.parametrize("column", ["id", typed("id", "INT")], ids=["untyped", "typed"])
def test_descriptions_are_mirrored_into_metadata_and_never_back(storage, column):
    def mirrored():
        paths = (TABLE, f"columns/{ORDERS}.id")
        return [
            values(storage("GET", f"{path}/metadata"), "storage").get("KBC.description") for path in paths
        ]

    storage.table(column)
    patch = {"description": "Orders", "columns": [{"name": "id", "description": "Key"}]}
    storage("PUT", DEFINITION, patch | {"isDescriptionSystemManaged": False})
    storage.tag(TABLE, "KBC.description", "By hand")
    table = storage("GET", TABLE)
    assert (table["definition"]["description"], table["isDescriptionSystemManaged"]) == ("Orders", False)
    assert (storage.definitions()["id"]["description"], mirrored()) == ("Key", ["Orders", "Key"])
    storage("PUT", DEFINITION, {"description": None, "columns": [{"name": "id", "description": ""}]})
    assert mirrored() == [None, None]
