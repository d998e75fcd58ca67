"""What is sent as a column's type, and what reads back on Snowflake and on BigQuery. None is a refusal."""

import pytest

from tests.sandbox.storage_api import RAW, StorageApi, typed

BASETYPES = [
    ("STRING", "VARCHAR 16777216", "STRING"),
    ("INTEGER", "NUMBER 38,0", "INTEGER"),
    ("NUMERIC", "NUMBER 38,9", "NUMERIC"),
    ("FLOAT", "FLOAT", "FLOAT64"),
    ("BOOLEAN", "BOOLEAN", "BOOL"),
    ("DATE", "DATE", "DATE"),
    ("TIMESTAMP", "TIMESTAMP_NTZ 9", "TIMESTAMP"),
    ("VARCHAR", None, None),
]
TYPES = [
    ("bigint", None, "NUMBER 38,0", "INTEGER"),
    ("INT64", None, None, "INTEGER"),
    ("INT", "10", None, None),
    ("NUMERIC", None, "NUMBER 38,0", "NUMERIC"),
    ("DECIMAL", 12, "NUMBER 12,0", "NUMERIC 12"),
    ("NUMERIC", "12,0", "NUMBER 12,0", "NUMERIC 12"),
    ("NUMERIC", "38,9", "NUMBER 38,9", "NUMERIC 38,9"),
    ("NUMERIC", "30", "NUMBER 30,0", None),
    ("NUMERIC", "12,10", "NUMBER 12,10", None),
    ("NUMERIC", "39,9", None, None),
    ("NUMERIC", "2,3", None, None),
    ("NUMERIC", "0", None, None),
    ("BIGDECIMAL", "76,38", None, "BIGNUMERIC 76,38"),
    ("STRING", "134217728", "VARCHAR 134217728", "STRING 134217728"),
    ("STRING", "134217729", None, "STRING 134217729"),
    ("STRING", "0", None, None),
    ("Char Varying", None, "VARCHAR 16777216", None),
    ("NCHAR", None, "VARCHAR 1", None),
    ("DOUBLE PRECISION", None, "FLOAT", None),
    ("FLOAT", "8", None, None),
    ("DATETIME", None, "TIMESTAMP_NTZ 9", "DATETIME"),
    ("TIMESTAMP", "0", "TIMESTAMP_NTZ 0", None),
    ("TIMESTAMP_TZ", "10", None, None),
    ("DATE", "1", None, None),
    ("VARBINARY", "8", "BINARY 8", None),
    ("BYTES", "8", None, "BYTES 8"),
    ("VECTOR", "INT, 3", "VECTOR INT, 3", None),
    ("ARRAY", None, "ARRAY", None),
    ("ARRAY", "STRING", None, "ARRAY STRING"),
]


def read_back(api, column):
    snowflake = StorageApi(api).with_bucket()
    for storage in (snowflake, snowflake.on_bigquery()):
        table, _ = storage.attempt(
            "POST", f"buckets/{RAW}/tables-definition", {"name": "t", "columns": [column]}
        )
        definition = table and table["definition"]["columns"][0]["definition"]
        yield definition and f"{definition['type']} {definition.get('length', '')}".strip()


@pytest.mark.parametrize(("basetype", "on_snowflake", "on_bigquery"), BASETYPES)
def test_a_base_type(api, basetype, on_snowflake, on_bigquery):
    assert list(read_back(api, {"name": "a", "basetype": basetype})) == [on_snowflake, on_bigquery]


@pytest.mark.parametrize(("spelling", "length", "on_snowflake", "on_bigquery"), TYPES)
def test_a_native_type(api, spelling, length, on_snowflake, on_bigquery):
    assert list(read_back(api, typed("a", spelling, length))) == [on_snowflake, on_bigquery]


def test_the_type_wins_over_the_base_type(api):
    assert list(read_back(api, typed("a", "DATE") | {"basetype": "STRING"})) == ["DATE", "DATE"]
