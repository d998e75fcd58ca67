"""What buckets, tables and the vault cost in requests. The benchmark measures the time."""

import re
import threading
from collections import Counter

import pytest

from kbc_iac.keboola import storage_jobs
from tests.support import busy_project as busy
from tests.support.storage import bucket, table, vault

_OF_THESE_KINDS = re.compile("buckets|/tables|/variables")


def tables(count):
    typed = table("id INTEGER", "name VARCHAR(40)", primary_key=["id"])
    return {"raw.yaml": bucket()} | {f"t{n}.yaml": typed if n % 2 else table("id") for n in range(count)}


def requests_of(world, *command):
    world.server.calls.clear()
    world.run(*command).expect(0)
    return Counter(f"{call}?{call.query}" for call in world.server.calls)


def is_poll(call):
    return call.path.startswith("/v2/storage/jobs/")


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
    """Those are the ids of the tables and the keys of the vault, to which a configuration may refer."""
    world.ui.create_tables("in.c-raw.a")
    world.write({"db.yaml": busy.config("Database", **busy.attached("a", "x"))})
    world.apply()
    world.edit("db.yaml", "Database", "Renamed")
    requests = requests_of(world, command, *["--auto-approve"] * (command == "apply"))
    assert {name: count for name, count in requests.items() if _OF_THESE_KINDS.search(name)} == {
        "GET /v2/storage/tables?": plans,
        f"GET /variables/scoped/branch/{world.ui.branch_id('Main')}?": plans,
    }


def test_the_jobs_of_independent_tables_are_awaited_side_by_side(world):
    """No job's first poll is answered until all of them are being polled."""
    world.write(tables(8))
    together, polled = threading.Barrier(8), set()

    def hold(call, forward):
        if is_poll(call) and call.path not in polled:
            polled.add(call.path)
            together.wait(30)
        return forward()

    world.server.intercept = hold
    world.apply()
    assert (len(polled), together.broken) == (8, False)


def test_a_slow_job_is_reported_while_it_runs(world, monkeypatch):
    world.write(tables(1))
    monkeypatch.setattr(storage_jobs, "REPORT_EVERY", 0)
    assert "waiting to create the table in.c-raw.t0 (Storage job " in world.apply().err


def test_a_quick_job_is_not_reported(world, monkeypatch):
    world.write(tables(1))
    monkeypatch.setattr(storage_jobs, "REPORT_EVERY", storage_jobs.JOB_TIMEOUT)
    assert "waiting" not in world.apply().text
