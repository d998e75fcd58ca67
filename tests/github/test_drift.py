import pytest

from tests.github.hub import git
from tests.github.team import ORDERS
from tests.support.server import refusal


def test_an_issue_is_edited_only_when_the_drift_changes(fleet):
    fleet.cron().expect("success")
    assert fleet.hub.writes == []
    fleet.ui().set_parameters(ORDERS, limit=77)
    fleet.cron().expect("success")
    fleet.cron().expect("success")
    assert fleet.hub.writes == ["open_issue"]
    fleet.ui().set_parameters(ORDERS, limit=88)
    fleet.ui("test").set_parameters(ORDERS, limit=99)
    fleet.cron().expect("success")
    issues = {issue["title"]: issue["body"] for issue in fleet.drift_issues()}
    assert "limit: 88" in issues.pop("Keboola drift in shop-prod")
    assert "limit: 99" in issues.pop("Keboola drift in shop-test")
    assert sorted(fleet.hub.writes) == ["edit_issue", "open_issue", "open_issue"]


def test_the_issue_is_found_among_many_and_lookalikes_are_left_alone(team):
    team.ui().set_parameters(ORDERS, limit=77)
    team.cron()
    (ours,) = team.drift_issues()
    team.hub.open_issue("A copy", ours["body"], by="dana")
    team.hub.open_pull("A pull request", "main", "main", ours["body"])
    for _ in range(100):
        team.hub.open_issue("Something else", None, by="dana")
    team.ui().set_parameters(ORDERS, limit=10)
    team.cron().expect("success")
    assert team.hub.list_issues("closed") == [ours]


def test_a_check_that_fails_is_loud_and_closes_nothing(team):
    team.ui().set_parameters(ORDERS, limit=77)
    team.cron()
    team.ui().set_parameters(ORDERS, limit=10)
    team.hub.secrets["KBC_READ_TOKEN_SHOP_PROD"] = "revoked"
    team.cron().expect("failure", "::error ")
    assert team.hub.writes == ["open_issue"]


def test_a_plan_with_errors_is_a_check_that_failed(team):
    team.files.edit("kbc-iac.toml", '"shop"', '"another-owner"')
    team.push("main")
    team.cron().expect("failure", "::error ")
    assert team.hub.writes == []


def test_a_check_that_saw_only_a_part_fails_and_closes_nothing_but_reports_what_it_saw(team):
    team.files.edit("orders.yaml", "kind:", "notifications: [{event: job-failed, to: a@example.com}]\nkind:")
    team.files.apply()
    team.push("main")
    team.files.server.on(lambda call: call.path.endswith("-subscriptions"), lambda _: refusal(403), 99)
    for limit in (77, 10):
        team.ui().set_parameters(ORDERS, limit=limit)
        run = team.cron().expect("failure", "::error title=drift-not-checked::")
        assert "notifications were not checked" in run.summary
        assert team.hub.writes == ["open_issue"]


@pytest.mark.parametrize(
    ("as_override", "says", "in_test"),
    [(False, "it also changes `shop-test`.", 77), (True, "No other environment changes", 10)],
)
def test_a_hotfix_says_whom_it_reaches_and_can_be_kept_to_its_environment(fleet, as_override, says, in_test):
    fleet.ui().set_parameters(ORDERS, limit=77)
    fleet.by_hand("drift", hotfix="shop-prod", as_override=as_override).expect("success")
    (pull,) = [one for one in fleet.hub.issues.values() if "pull_request" in one]
    assert says in pull["body"]
    fleet.switch(pull["head"]["ref"])
    fleet.worlds["test"].apply()
    assert fleet.ui("test").parameters(ORDERS)["limit"] == in_test


def test_asking_twice_for_a_hotfix_gives_one_pull_request_with_only_that_change(team):
    team.by_hand("drift", hotfix="shop-prod").expect("success", "already have everything")
    team.ui().set_parameters(ORDERS, limit=77)
    team.by_hand("drift", hotfix="shop-prod").expect("success").start().expect("success", "The hotfix is in")
    (pull,) = [one for one in team.hub.issues.values() if "pull_request" in one]
    assert git(team.hub.path, "diff", "--numstat", "main", pull["head"]["ref"]) == "1\t1\tshop/orders.yaml"
    assert "close and reopen" in pull["body"]


def test_a_mistyped_hotfix_names_the_environments(team):
    team.by_hand("drift", hotfix="prod").expect("failure", "there are: shop-prod")
