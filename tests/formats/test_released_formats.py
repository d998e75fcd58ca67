"""What an earlier release stored still opens, whole. A sample is never changed: a new format gets a new folder.

Each holds a project, a sandbox after two applies (`limit` 0, then 1), and a plan saved for `limit` 2.
"""

import shutil
from pathlib import Path

import pytest

from tests.support.world import run_command

SAMPLES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=SAMPLES, ids=lambda sample: f"format {sample.name}")
def run(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "project"))
    Path(".kbc-iac").mkdir()
    Path("sandbox.sqlite").rename(".kbc-iac/local.sqlite")
    return lambda *arguments: run_command(arguments, {}).expect(0)


def pending(run, *arguments):
    plan = run("plan", "--format", "json", *arguments).json
    return plan["changes"] + plan["drift"]


def test_the_files_still_match_their_records(run):
    assert pending(run) == []


def test_the_saved_plan_applies(run):
    run("apply", "--plan", "saved.plan")

    assert pending(run, "--var", "limit=2") == []


def test_the_journal_rolls_back(run):
    run("rollback", "--auto-approve")

    assert pending(run, "--var", "limit=0") == []


@pytest.mark.parametrize("run", [Path(__file__).parent / "migration"], indirect=True)
def test_a_journal_with_migrations_opens(run):
    """Keboola converted flow.theirs, and one apply then took that over and migrated flow.ours."""
    assert pending(run) == []
    changes = run("history", "--format", "json").json["runs"][0]["changes"]
    assert [one["address"] for one in changes if one["action"] == "migrate"] == [
        *("flow.ours", "flow.theirs", "flow.theirs.schedules.daily")
    ]
    run("rollback", "--auto-approve").expect(0, "flow.ours will be migrated: a legacy flow again")
