"""`--strict`, and `strict = true` in the settings."""

import pytest

import kbc_iac
from tests.support.pipelines import DAILY, daily, extractor, writer


@pytest.fixture
def broken(world):
    world.write(extractor() | daily() | writer("total"))
    return world


@pytest.mark.parametrize(
    "command", [["validate"], ["plan"], ["apply", "--auto-approve"]], ids=lambda line: line[0]
)
def test_it_makes_a_warning_an_error(broken, command):
    broken.run(*command, "--strict").expect(1, "error[unknown-column]")
    broken.settings("strict = true")
    broken.run(*command).expect(1, "error[unknown-column]")
    assert broken.server.writes == []

    broken.run(*command, "--no-strict").expect(0, "warning[unknown-column]")


def test_the_python_api_follows_the_settings(broken):
    broken.settings("strict = true")
    project = kbc_iac.load(broken.directory, environ=broken.environ)

    assert not kbc_iac.plan(project).can_apply
    assert kbc_iac.plan(project, strict=False).can_apply


def test_an_accepted_finding_passes(broken):
    broken.write(writer("total", allow=[f"unknown-column:{DAILY}.total"]))

    broken.apply("--strict")


def test_what_only_an_apply_or_a_job_can_clear_stays_a_warning(world):
    world.write(writer(oauth=True, triggers=[{"tables": [DAILY]}]))

    plan = world.run("plan", "--strict", "--format", "json").expect(0).json

    assert {found["code"] for found in plan["diagnostics"]} == {
        "missing-table",
        "not-authorised",
        "starts-unauthorised",
        "trigger-waiting",
    }
    world.apply("--strict")


def test_it_stops_neither_a_drift_check_nor_a_rollback(broken):
    broken.write(
        {"report.yaml": writer("total")["report.yaml"] | {"schedules": [{"key": "s", "cron": "* 5 * * *"}]}}
    )
    broken.apply()
    broken.settings("strict = true")

    broken.run("drift").expect(0, "warning[unusual-cron]")
    broken.run("rollback", "--auto-approve").expect(0)


def test_a_strict_plan_can_be_saved_and_applied(world, tmp_path):
    world.write(extractor() | daily())

    world.run("plan", "--strict", "--out", tmp_path / "plan.json").expect(0)

    world.run("apply", "--plan", tmp_path / "plan.json").expect(0, "Apply complete")
