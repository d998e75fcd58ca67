"""A week in a team's life."""

from tests.github.team import ORDERS, REPORT
from tests.support.ui import COLLEAGUE


def test_from_a_pull_request_to_a_hotfix(team):
    hub, ui, keboola = team.hub, team.ui(), team.worlds["prod"].server

    # A pull request gets its comment, and a push updates it. Planning only reads.
    keboola.calls.clear()
    first = team.propose("limit", "orders.yaml", "limit: 10", "limit: 20")
    team.plan(first).expect("success")
    assert "limit: 20" in team.comment(first)
    team.amend(first, "orders.yaml", "limit: 20", "limit: 30")
    team.plan(first).expect("success")
    assert "limit: 30" in team.comment(first)
    assert "limit: 20" not in team.comment(first)
    assert keboola.writes == []

    # A second one is planned before the first is merged.
    second = team.propose("table", "report.yaml", "daily", "hourly")
    team.plan(second).expect("success")

    # The merge applies, and Keboola's history names the commit.
    commit = team.merge(first)
    assert "1 to update" in team.apply().expect("success").summary
    assert ui.parameters(ORDERS)["limit"] == 30
    assert commit in ui.get(ORDERS)["changeDescription"]

    # The second does not revert the first.
    team.merge(second, "squash")
    team.apply().expect("success")
    assert (ui.parameters(ORDERS)["limit"], ui.parameters(REPORT)["table"]) == (30, "hourly")

    # An edit in the UI opens an issue.
    ui.set_parameters(ORDERS, host="db-2")
    team.cron().expect("success")
    (issue,) = team.drift_issues()
    assert COLLEAGUE in issue["body"]
    assert "db-2" in issue["body"]

    # The pulled fix closes it.
    team.by_hand("drift", hotfix="shop-prod").expect("success")
    (hotfix,) = [one for one in hub.list_issues("open") if "pull_request" in one]
    team.merge(hotfix["number"], "rebase")
    assert "host: db-2" in team.files.read("orders.yaml")
    version = ui.get(ORDERS)["version"]
    team.apply().expect("success")
    team.cron().expect("success")
    assert issue["state"] == "closed"
    assert ui.get(ORDERS)["version"] == version
