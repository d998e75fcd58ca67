import pytest

from tests.support.files import config, flow
from tests.support.server import refusal


def is_job_search(call):
    return "/search/jobs" in call.path


def start(world, flow_id="nightly"):
    return world.ui.call("POST", "/jobs", {"component": "keboola.flow", "config": flow_id})["id"]


def codes(world):
    return [finding["code"] for finding in world.plan()["diagnostics"]]


@pytest.fixture
def edited(world):
    flows = {f"{key}.yaml": flow(key.title(), "config.orders") for key in ("nightly", "hourly")}
    world.write({"orders.yaml": config("Orders"), **flows})
    world.apply()
    world.edit("nightly.yaml", "Nightly", "Renamed")
    return world


def test_a_changed_flow_is_reported_while_it_runs_and_its_digest_stays(edited):
    digest = edited.plan()["digest"]
    job = start(edited)
    message = f"nightly.yaml: warning[flow-running]: flow.nightly is running now (job {job})"
    edited.run("plan").expect(0, message, "this plan updates it", digest)
    while not edited.ui.call("GET", f"/jobs/{job}")["isFinished"]:
        pass
    assert codes(edited) == []


def test_a_deleted_flow_is_reported_and_an_unchanged_one_is_not(edited):
    start(edited, "hourly")
    assert codes(edited) == []
    edited.write({"hourly.yaml": None})
    edited.run("plan").expect(0, "flow.hourly is running now", "this plan deletes it")


def test_a_saved_plan_and_a_rollback_look_again(edited, tmp_path):
    edited.run("plan", "--out", tmp_path / "saved").expect(0)
    start(edited)
    edited.run("apply", "--plan", tmp_path / "saved").expect(0, "warning[flow-running]")
    edited.run("rollback", "--auto-approve").expect(0, "warning[flow-running]")


def test_a_file_can_allow_it(edited):
    start(edited)
    edited.write({"nightly.yaml": flow("Renamed", "config.orders", allow=["flow-running"])})
    assert codes(edited) == []


def test_no_jobs_are_read_unless_an_existing_flow_changes(edited):
    edited.edit("nightly.yaml", "Renamed", "Nightly")
    edited.write({"orders.yaml": config("Renamed"), "new.yaml": flow("New", "config.orders")})
    edited.apply()
    assert not any(map(is_job_search, edited.server.calls))


def test_a_token_that_cannot_read_jobs_can_still_plan_and_apply(edited):
    edited.server.on(is_job_search, lambda _: refusal(403), times=100)
    assert codes(edited) == ["jobs-not-checked"]
    edited.run("plan", "--detailed-exitcode").expect(2)
    edited.apply()


def test_a_job_in_production_does_not_run_in_a_branch(edited):
    start(edited)
    assert "flow-running" not in edited.apply("--branch", "try", "--create-branch").text
    edited.edit("nightly.yaml", "Renamed", "Again")
    assert "flow-running" not in edited.run("plan", "--branch", "try").expect(0).text
