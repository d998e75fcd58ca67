"""What kbc-iac relies on in buckets and tables. `keboola.official` is Keboola's own client."""

import time
from types import SimpleNamespace

import pytest
from requests import HTTPError


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    """Keboola's client waits four seconds or more between two polls."""
    monkeypatch.setattr("kbcstorage.jobs.time", SimpleNamespace(sleep=lambda _: time.sleep(0.05)))


def finish(keboola, job):
    return keboola.official.jobs.block_until_completed(job["id"])


def start_table(keboola, *columns):
    body = {"name": "orders", "primaryKeysNames": ["id"], "columns": columns or [{"name": "id"}]}
    return keboola("POST", f"{keboola.storage}/buckets/{keboola.bucket}/tables-definition", body, status=202)


def create_table(keboola, *columns):
    keboola.official.buckets.create(keboola.id)
    return finish(keboola, start_table(keboola, *columns))["results"]["id"]


def test_the_official_client_creates_lists_and_deletes_a_bucket(keboola):
    client = keboola.official.buckets
    assert client.create(keboola.id, description="Contract")["id"] == keboola.bucket
    assert client.detail(keboola.bucket)["description"] == "Contract"
    assert keboola.bucket in [bucket["id"] for bucket in client.list()]
    finish(keboola, start_table(keboola))
    with pytest.raises(HTTPError, match="400"):
        client.delete(keboola.bucket, asynchronous=False)
    client.delete(keboola.bucket, force=True)
    with pytest.raises(HTTPError, match="404"):
        client.detail(keboola.bucket)


def test_a_table_is_listed_without_its_definition(keboola):
    client = keboola.official
    table_id = create_table(
        keboola, {"name": "id", "basetype": "INTEGER"}, {"name": "day", "basetype": "DATE"}
    )
    [listed] = client.buckets.list_tables(keboola.bucket, include=["columns"])
    assert (listed["columns"], listed["isTyped"], "definition" in listed) == (["id", "day"], True, False)
    assert table_id in [table["id"] for table in client.tables.list(include=["metadata"])]
    entries = client.tables.detail(table_id)["columnMetadata"]["id"]
    stated = {entry["key"]: entry["value"] for entry in entries if entry["provider"] == "storage"}
    assert (stated["KBC.datatype.basetype"], stated["KBC.datatype.nullable"]) == ("INTEGER", "")
    client.tables.delete(table_id)
    assert client.buckets.list_tables(keboola.bucket) == []


def test_a_taken_table_name_fails_the_job(keboola):
    create_table(keboola)
    job = start_table(keboola)
    assert finish(keboola, job)["error"]["code"] == "storage.buckets.tableAlreadyExists"
    assert keboola.official.jobs.status(job["id"]) == "error"


def test_table_metadata_is_set_by_provider_and_key(keboola):
    table_id, client = create_table(keboola), keboola.official.tables.metadata
    client.create(table_id, "user", [{"key": "k", "value": "1"}])
    on_column = [[{"columnName": "id", "key": "unit", "value": "none"}]]
    reply = client.create(table_id, "kbc-iac", [{"key": "k", "value": "2"}], on_column)
    assert [entry["value"] for entry in reply["columnsMetadata"]["id"]] == ["none"]
    by_provider = {entry["provider"]: entry for entry in reply["metadata"]}
    client.delete(table_id, str(by_provider["user"]["id"]))
    assert [(entry["provider"], entry["value"]) for entry in client.list(table_id)] == [("kbc-iac", "2")]


def test_a_snapshot_brings_back_a_deleted_table(keboola):
    table_id, client = create_table(keboola), keboola.official.tables
    started = keboola("POST", f"{keboola.storage}/tables/{table_id}/snapshots", {}, status=202)
    snapshot_id = finish(keboola, started)["results"]["id"]
    client.delete(table_id)
    restored = finish(keboola, client.create_raw(keboola.bucket, "orders", snapshot_id=snapshot_id))
    finish(keboola, keboola("DELETE", f"{keboola.storage}/snapshots/{snapshot_id}", status=202))
    assert client.detail(restored["results"]["id"])["primaryKey"] == ["id"]


def test_jobs_are_listed(keboola):
    keboola.official.buckets.create(keboola.id)
    job = finish(keboola, start_table(keboola))
    assert job["id"] in [listed["id"] for listed in keboola.official.jobs.list()]
