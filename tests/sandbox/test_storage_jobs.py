from types import SimpleNamespace

import pytest

from kbc_iac.sandbox import Quirks
from kbc_iac.sandbox.api import storage_jobs
from tests.sandbox.storage_api import ORDERS, RAW, TABLE, StorageApi

CREATE = f"buckets/{RAW}/tables-definition", {"name": "orders", "columns": [{"name": "id"}]}


@pytest.fixture
def api(connect):
    return StorageApi(connect()).with_bucket().api


def statuses(api, job, polls):
    return [api("GET", f"jobs/{job['id']}")["status"] for _ in range(polls)]


def test_a_job_ends_at_the_second_poll(api):
    job = api("POST", *CREATE, status=202)
    assert (job["status"], job["operationName"]) == ("waiting", "tableDefinitionCreate")
    assert statuses(api, job, 2) == ["processing", "success"]
    assert api("GET", f"jobs/{job['id']}")["results"]["id"] == ORDERS


def test_a_job_that_nobody_polls_ends_even_if_every_request_fails(api):
    api("POST", *CREATE)
    assert [api.http.get(f"/v2/storage/{TABLE}").status_code for _ in range(3)] == [404, 404, 200]


def test_a_repeated_request_is_accepted_and_its_job_fails(api):
    first, second = (api("POST", *CREATE, status=202) for _ in range(2))
    assert "error" not in api("GET", f"jobs/{second['id']}")
    failed = api("GET", f"jobs/{second['id']}")
    assert (failed["status"], failed["error"]["code"]) == ("error", "storage.buckets.tableAlreadyExists")
    assert "already exists" in failed["error"]["message"]
    assert [job["id"] for job in api("GET", "jobs")] == [second["id"], first["id"]]
    assert api("GET", "jobs?storage_job_status=error") == [failed]


def test_a_job_meets_the_project_as_it_is_by_then(api):
    job = api("POST", *CREATE)
    api("DELETE", f"buckets/{RAW}")
    assert statuses(api, job, 2)[-1] == "error"
    assert api("GET", "tables") == []


def test_a_job_keeps_the_rights_of_the_token_that_started_it(api):
    job = api("POST", *CREATE)
    assert statuses(api.using(role="readOnly"), job, 2)[-1] == "success"


def test_missing_rights_and_objects_never_start_a_job(connect):
    api = StorageApi(connect(quirks=Quirks(refusal_is_failed_job=True))).with_bucket().api
    api.using(role="readOnly")("POST", *CREATE, status=403)
    api("DELETE", f"{TABLE}?async=true", status=404)
    assert api("GET", "jobs") == []


def test_a_job_ends_no_sooner_than_job_seconds(connect, monkeypatch):
    clock = SimpleNamespace(time=lambda: 1000)
    monkeypatch.setattr(storage_jobs, "time", clock)
    api = StorageApi(connect(job_seconds=2)).with_bucket().api
    job = api("POST", *CREATE)
    clock.time = lambda: 1001.9
    assert (statuses(api, job, 5), api("GET", "tables")) == (["processing"] * 5, [])
    clock.time = lambda: 1002
    assert len(api("GET", "tables")) == 1


def test_an_unfinished_job_outlives_the_sandbox(connect, tmp_path):
    first = StorageApi(connect(tmp_path / "dev.sqlite")).with_bucket().api
    job = first("POST", *CREATE)
    first.sandbox.close()
    assert connect(tmp_path / "dev.sqlite").finish(job)["id"] == ORDERS
