"""Buckets, tables, jobs and vault variables still work as the releases before typed tables stored them."""

import json
import sqlite3
from contextlib import closing

import pytest

from kbc_iac.sandbox import Quirks, Sandbox
from tests.sandbox.storage_api import DEFINITION, EVERYTHING, ORDERS, RAW, TABLE, StorageApi

CREATED = "2026-01-02T03:04:05+0000"
BRANCH_ID = 101
BUCKET = {
    "id": RAW,
    "name": "c-raw",
    "displayName": "Raw data",
    "stage": "in",
    "description": "Old",
    "backend": "snowflake",
    "isReadOnly": False,
    "idBranch": BRANCH_ID,
    "created": CREATED,
    "metadata": [],
}
OLD_TABLE = {
    "id": ORDERS,
    "name": "orders",
    "displayName": "orders",
    "bucket": BUCKET,
    "columns": ["id", "_note"],
    "primaryKey": ["id"],
    "isTyped": False,
    "isAlias": False,
    "rowsCount": 0,
    "created": CREATED,
    "metadata": [],
    "columnMetadata": [],
}
JOB = {
    "id": 50,
    "status": "waiting",
    "url": "http://localhost/v2/storage/jobs/50",
    "operationName": "tableDefinitionCreate",
    "operationParams": [],
    "createdTime": CREATED,
    "results": OLD_TABLE,
}
VARIABLE = {
    "hash": "01kdz0000000000000000000aa",
    "key": "region",
    "value": "eu",
    "flags": [],
    "attributes": {},
}
DOCUMENTS = {
    "": {"id": 1, "name": "Sandbox", "features": [], "default_branch_id": BRANCH_ID},
    f'"branch""{BRANCH_ID}""buckets""{RAW}"': BUCKET,
    f'"branch""{BRANCH_ID}""tables""{ORDERS}"': OLD_TABLE,
    '"storage-jobs""50"': JOB,
    f'"vault""{VARIABLE["hash"]}"': VARIABLE,
}


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "dev.sqlite"
    Sandbox(path).close()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for place, document in DOCUMENTS.items():
            db.execute(
                "REPLACE INTO documents VALUES (?, ?)",
                [f'"project""1"{place}', json.dumps(document, separators=(",", ":"))],
            )
    return path


def test_everything_reads_as_it_did(connect, file):
    api = connect(file)
    [bucket], [table] = api("GET", "buckets?include=metadata"), api("GET", f"{EVERYTHING},buckets")
    assert bucket.items() >= BUCKET.items()
    assert table.items() >= (OLD_TABLE | {"bucket": table["bucket"]}).items()
    assert table["bucket"]["id"] == RAW
    assert api.finish(JOB) == OLD_TABLE
    assert api("GET", "/variables") == [VARIABLE]


def test_an_old_table_can_be_changed_shared_and_made_again(connect, file):
    storage = StorageApi(connect(file))
    storage("POST", f"{TABLE}/columns", {"name": "total"})
    storage("PUT", DEFINITION, {"description": "New"})
    storage.sandbox.load_rows(ORDERS, [{"id": "1", "_note": "", "total": "5"}])
    [linked] = storage.linked_from(2)("GET", EVERYTHING)
    assert (linked["columns"], linked["rowsCount"]) == (["id", "_note", "total"], 1)
    storage("DELETE", f"{TABLE}?force=true")
    assert storage.table()["created"] > CREATED


def test_an_old_variable_is_known_by_its_key_whatever_its_hash(connect, file):
    again = {"key": "region", "value": "us"}
    connect(file)("POST", "/variables", again, status=400)
    api = connect(file, Quirks(vault_create_overwrites=True))
    created = api("POST", "/variables", again)
    assert api("GET", "/variables") == [created]
