"""The generated workflows, run by act. `make test` does not collect this file; `make test-workflows` runs it."""

import pytest

from kbc_iac.github.workflow_templates import APPLY
from kbc_iac.sandbox import TOKEN
from tests.github.act.act_run import ActRun, act
from tests.github.hub import git
from tests.github.team import ORDERS, Team, digest_to_approve, open_team
from tests.support.ui import COLLEAGUE

LIMIT = ("orders.yaml", "limit: 10", "limit: 20")


@pytest.fixture(autouse=True)
def _run_by_act(monkeypatch):
    monkeypatch.setattr(Team, "new_run", ActRun)


@pytest.fixture
def agency(tmp_path, applied):
    """The first wave is the canary, which is last in the settings. The second is the two others."""
    with open_team(tmp_path, applied, "acme", "prod", "canary") as team:
        team.files.edit("kbc-iac.toml", "format = 1", 'format = 1\nrollout.waves = [["canary"], ["*"]]')
        team.files.run("init", "--github", "--force").expect(0)
        team.push("main")
        yield team


def updated(team):
    return [name for name in team.worlds if team.ui(name).parameters(ORDERS)["limit"] == 20]


def record_changes(team):
    """Returns a list that gets an environment's name at each change to it."""
    names = []

    def recorder(name):
        def intercept(call, forward):
            if call.is_change:
                names.append(name)
            return forward()

        return intercept

    for name, world in team.worlds.items():
        world.server.intercept = recorder(name)
    return names


def test_a_pull_request_gets_its_comment_and_the_merge_applies_it_in_waves(agency):
    number, changed = agency.propose("limit", *LIMIT), record_changes(agency)

    agency.plan(number).expect("success")

    assert "limit: 20" in agency.comment(number)
    assert "in all 3 environments" in agency.comment(number)
    assert changed == []

    commit = agency.merge(number)
    run = agency.apply().expect("success")

    assert updated(agency) == ["acme", "prod", "canary"]
    assert set(changed) == set(agency.worlds)
    assert changed == sorted(changed, key=lambda name: name != "canary")
    assert f"Applied {commit[:7]} to shop-prod." in run.summary
    assert commit in agency.ui().get(ORDERS)["changeDescription"]


def test_a_plan_that_moved_after_its_review_stops_the_rollout_until_it_is_approved(agency):
    agency.files.edit("kbc-iac.toml", '"T_canary"', '"T_canary"\non_drift = "overwrite"')
    number = agency.propose("limit", *LIMIT)
    agency.plan(number).expect("success")
    agency.merge(number)
    agency.ui("canary").update(ORDERS, name="Theirs")

    run = agency.apply().expect("failure", "nothing was applied to shop-canary", "did not show this plan")

    assert run.results == {"check": "success", "wave-shop-1": "failure", "wave-shop-2": "skipped"}
    assert updated(agency) == []
    agency.by_hand("apply", approve=digest_to_approve(run)).expect("success")
    assert updated(agency) == ["acme", "prod", "canary"]


def test_drift_opens_an_issue_which_closes_once_the_hotfix_is_merged(team):
    team.ui().set_parameters(ORDERS, host="db-2")

    assert team.cron().results == {"list": "success", "drift": "success", "hotfix": "skipped"}

    (issue,) = team.drift_issues()
    assert COLLEAGUE in issue["body"]
    assert "db-2" in issue["body"]

    team.by_hand("drift", hotfix="shop-prod").expect("success")
    (pull,) = [one for one in team.hub.list_issues("open") if "pull_request" in one]
    assert git(team.hub.path, "diff", "--numstat", "main", pull["head"]["ref"]) == "1\t1\tshop/orders.yaml"
    team.merge(pull["number"])
    team.apply().expect("success", "to shop-prod.")
    assert issue["state"] == "open"

    team.cron().expect("success")

    assert issue["state"] == "closed"


def test_a_mistake_fails_the_pull_request_and_still_gets_a_comment(team):
    number = team.propose("typo", "orders.yaml", "db-1", "${var.hots}")

    run = team.plan(number).expect("failure", "::error file=shop/orders.yaml,line=7,")

    assert run.results == {"check": "failure", "plan": "failure", "report": "success"}
    assert "The offline checks failed" in team.comment(number)
    assert "hots" in team.comment(number)


def test_a_preview_comes_and_goes(team):
    team.hub.environments["shop-prod.preview"] = {"KBC_PREVIEW_TOKEN": TOKEN}
    team.files.run("init", "--github", "--preview").expect(0)
    team.push("main")
    number = team.propose("limit", *LIMIT)

    def branches():
        return [branch["name"] for branch in team.ui().call("GET", "/v2/storage/dev-branches")][1:]

    team.preview(number, "opened").expect("success")
    assert (branches(), updated(team)) == (["kbc-iac-shop-pr-1"], [])
    team.merge(number)
    team.preview(number, "closed").expect("success")
    assert branches() == []


def test_act_still_refuses_the_queue_key(team, tmp_path):
    """Once this fails, stop taking that line out in `ActRun`, and say so in the manual."""
    done = act(tmp_path, "--validate", f"--workflows={team.clone / APPLY}")
    assert done.returncode != 0
    assert "Unknown Property queue" in done.stdout
