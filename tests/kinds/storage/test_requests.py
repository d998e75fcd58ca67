"""What buckets, tables and the vault cost in requests. The benchmark measures the time."""

import re
import threading
from collections import Counter
from contextlib import suppress

import pytest

from kbc_iac.keboola import storage_jobs
from tests.support import busy_project as busy
from tests.support.storage import bucket, storage_of, table, vault

_OF_THESE_KINDS = re.compile("buckets|/tables|/variables")


def tables(count):
    typed = table("id INTEGER", "name VARCHAR(40)", primary_key=["id"])
    return {"raw.yaml": bucket()} | {f"t{n}.yaml": typed if n % 2 else table("id") for n in range(count)}


def requests_of(world, *command):
    world.server.calls.clear()
    world.run(*command).expect(0)
    return Counter(f"{call}?{call.query}" for call in world.server.calls)


def test_a_clean_plan_makes_the_same_requests_for_10_tables_as_for_200(world):
    world.environ["KBC_SECRET_PASSWORD"] = "secret"
    found = []
    for count in (10, 200):
        world.write(tables(count) | {"settings.yaml": vault(password="${secret.PASSWORD}")})
        world.apply()
        found.append(requests_of(world, "plan", "--detailed-exitcode"))
    assert found[0] == found[1]


@pytest.mark.parametrize(("command", "plans"), [("plan", 1), ("pull", 1), ("apply", 2)])
def test_a_project_that_declares_none_of_them_reads_only_what_its_checks_need(world, command, plans):
    """Those are the tables with their columns, and the keys of the vault, to which a configuration may refer."""
    world.ui.create_tables("in.c-raw.a")
    world.write({"db.yaml": busy.config("Database", **busy.attached("a", "x"))})
    world.apply()
    world.edit("db.yaml", "Database", "Renamed")
    requests = requests_of(world, command, *["--auto-approve"] * (command == "apply"))
    assert {name: count for name, count in requests.items() if _OF_THESE_KINDS.search(name)} == {
        "GET /v2/storage/tables?include=columns": plans,
        f"GET /variables/scoped/branch/{world.ui.branch_id('Main')}?": plans,
    }


@pytest.mark.parametrize("step", ["jobs/", "buckets/", "tables/"])
def test_independent_tables_are_created_side_by_side(world, step):
    """No first read of a job, a bucket or a table is answered until all eight have asked."""
    world.write({f"t{n}.yaml": table("id", bucket=f"in.c-area{n}") for n in range(8)})
    together, asked = threading.Barrier(8), set()

    def hold(call, forward):
        if call.method == "GET" and call.path.startswith(f"/v2/storage/{step}") and call.path not in asked:
            asked.add(call.path)
            with suppress(threading.BrokenBarrierError):
                together.wait(20)
        return forward()

    world.server.intercept = hold
    world.apply()
    assert (len(asked), together.broken) == (8, False)


def test_the_tables_of_a_bucket_share_one_read_of_it(world):
    storage_of(world).with_bucket()
    world.write({f"t{n}.yaml": table("id") for n in range(3)})
    requests = requests_of(world, "apply", "--auto-approve", "--parallelism", 1)
    assert requests["GET /v2/storage/buckets/in.c-raw?"] == 1


def test_a_slow_job_is_reported_while_it_runs(world, monkeypatch):
    world.write(tables(1))
    monkeypatch.setattr(storage_jobs, "REPORT_EVERY", 0)
    assert "waiting to create the table in.c-raw.t0 (Storage job " in world.apply().err


def test_a_quick_job_is_not_reported(world, monkeypatch):
    world.write(tables(1))
    monkeypatch.setattr(storage_jobs, "REPORT_EVERY", storage_jobs.JOB_TIMEOUT)
    assert "waiting" not in world.apply().text
