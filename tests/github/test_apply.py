import re

import pytest

from kbc_iac.sandbox import Sandbox
from tests.github.team import ORDERS, REPORT, digest_to_approve

LIMIT = ("orders.yaml", "limit: 10", "limit: 20")


def merged(team, branch, *edit):
    number = team.propose(branch, *edit)
    team.plan(number)
    team.merge(number)


def limit(team, environment="prod"):
    return team.ui(environment).parameters(ORDERS)["limit"]


def test_environments_go_in_the_declared_order_and_the_first_failure_stops_the_rest(fleet):
    merged(fleet, "limit", *LIMIT)
    secrets = fleet.hub.environments["shop-test"]
    token, secrets["KBC_WRITE_TOKEN"] = secrets["KBC_WRITE_TOKEN"], "revoked"
    run = fleet.apply().expect("failure")
    assert run.results == {"check": "success", "apply-shop-test": "failure", "apply-shop-prod": "skipped"}
    assert limit(fleet) == 10
    secrets["KBC_WRITE_TOKEN"] = token
    run.start().expect("success")
    assert (limit(fleet, "test"), limit(fleet)) == (20, 20)


def test_a_plan_that_went_stale_stops_until_it_is_approved(team):
    first, second = team.propose("limit", *LIMIT), team.propose("name", "orders.yaml", "Orders", "Sales")
    team.plan(first)
    team.plan(second)
    team.merge(first)
    team.apply().expect("success")
    team.merge(second)
    stopped = team.apply().expect("failure", "pull request 2 did not show this plan")
    assert "Sales" in stopped.summary
    team.by_hand("apply", approve="0123456789abcdef").expect("failure")
    assert team.ui().get(ORDERS)["name"] == "Orders"
    team.by_hand("apply", approve=digest_to_approve(stopped)).expect("success")
    assert (team.ui().get(ORDERS)["name"], limit(team)) == ("Sales", 20)


def test_a_merge_whose_run_was_dropped_is_not_lost(fleet):
    merged_first, merged_next = (
        fleet.propose("limit", *LIMIT),
        fleet.propose("table", "report.yaml", "daily", "hourly"),
    )
    fleet.plan(merged_next)
    fleet.merge(merged_first)
    fleet.merge(merged_next)
    fleet.apply().expect("failure", "did not show this plan")
    digests = re.search(r"\*\*approve\*\* set to `(.*)`", fleet.by_hand("plan").expect("success").summary)[1]
    fleet.by_hand("apply", approve=digests).expect("success")
    assert (limit(fleet), fleet.ui().parameters(REPORT)["table"]) == (20, "hourly")


def test_merges_that_waited_in_the_queue_are_each_applied_with_their_own_review(team):
    numbers = [team.propose("limit", *LIMIT), team.propose("table", "report.yaml", "daily", "hourly")]
    for number in numbers:
        team.plan(number)
    for commit in [team.merge(number) for number in numbers]:
        run = team.apply(commit).expect("success", "1 to update")
        assert run.definition["concurrency"]["queue"] == "max"
    assert (limit(team), team.ui().parameters(REPORT)["table"]) == (20, "hourly")


def test_a_direct_push_is_not_reviewed_but_an_empty_plan_needs_no_review(team):
    team.apply().expect("success", "No changes")
    team.files.edit(*LIMIT)
    team.push("main")
    team.apply().expect("failure", "this commit came with no pull request")
    assert limit(team) == 10


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda comment: comment.update(user={"login": "dana"}), id="someone else's comment"),
        pytest.param(lambda comment: comment.update(body=f"Dana said:\n{comment['body']}"), id="a quotation"),
    ],
)
def test_only_the_first_line_of_our_own_comment_counts(team, spoil):
    merged(team, "limit", *LIMIT)
    spoil(*team.hub.comments.values())
    team.apply().expect("failure", "has no plan for its last commit")
    assert limit(team) == 10


def test_the_comment_must_be_for_the_last_commit(team):
    number = team.propose("limit", *LIMIT)
    team.plan(number)
    team.amend(number, "orders.yaml", "kind:", "# A remark.\nkind:")
    team.merge(number)
    team.apply().expect("failure", "has no plan for its last commit")


def test_a_review_counts_only_for_a_merge_into_the_default_branch(team):
    number = team.propose("limit", *LIMIT)
    team.plan(number)
    team.merge(number)
    # As if it had been merged into another branch, whose commit was then pushed to the default one.
    team.hub.pull(number)["base"]["ref"] = "staging"
    team.apply().expect("failure", "this commit came with no pull request")
    assert limit(team) == 10


def test_a_rerun_of_an_old_commit_reverts_nothing_even_when_its_digest_fits(team):
    merged(team, "up", *LIMIT)
    old = team.apply().expect("success")
    merged(team, "down", "orders.yaml", "limit: 20", "limit: 10")
    team.apply().expect("success")
    old.start().expect("failure", "start a new run")
    assert limit(team) == 10


def test_a_manual_run_of_another_branch_is_refused(team):
    team.propose("limit", *LIMIT)
    team.by_hand("apply", branch="limit").expect("failure", "only on the default branch")


def test_a_manual_run_rotates_a_secret_in_the_chosen_environment(fleet):
    def password(environment):
        return Sandbox.decrypt(fleet.ui(environment).parameters(ORDERS)["#password"])[0]

    for secrets in fleet.hub.environments.values():
        secrets["KBC_SECRET_DB_PASSWORD"] = "battery staple"
    fleet.by_hand("apply", rotate_secrets="DB_*", only="prod").expect("failure", "matches no environment")
    fleet.by_hand("apply", rotate_secrets="DB_*", only="*-prod").expect("success")
    assert (password("test"), password("prod")) == ("correct horse", "battery staple")


def test_a_rotation_carries_no_unreviewed_change_with_it(team):
    team.files.edit(*LIMIT)
    team.push("main")
    team.by_hand("apply", rotate_secrets="*").expect("failure", "nothing was applied")
    assert limit(team) == 10


def test_a_blocked_deletion_needs_a_manual_run(team):
    team.files.write({"report.yaml": None})
    merged(team, "drop", "kbc-iac.toml", "format = 1", "format = 1\nmax_deletes = 0")
    team.apply().expect("failure", "cannot delete config.report")
    team.by_hand("apply", allow_deletes="1").expect("success")
    assert REPORT not in team.ui().configs()


def test_undoing_drift_is_approved_like_any_plan(team):
    team.ui().set_parameters(ORDERS, limit=99)
    stopped = team.by_hand("apply", overwrite_drift=True).expect("failure")
    assert "This plan undoes what was done outside" in stopped.summary
    team.by_hand("apply", overwrite_drift=True, approve=digest_to_approve(stopped)).expect("success")
    assert limit(team) == 10


def test_a_protected_default_branch_gets_its_schedule_from_the_second_token(team):
    sandbox = team.files.sandbox
    sandbox.add_project(1, features=["protected-default-branch"])
    sandbox.add_token("privileged", role=None, can_manage_protected_default_branch=True)
    sandbox.add_token("manager", role="productionManager")
    team.hub.environments["shop-prod"] |= {"KBC_WRITE_TOKEN": "privileged", "KBC_USER_TOKEN": "manager"}
    team.files.edit("kbc-iac.toml", "token_env", 'user_token_env = "MANAGER"\ntoken_env')
    team.files.run("init", "--github", "--force").expect(
        0, "KBC_WRITE_TOKEN, KBC_USER_TOKEN in its environment"
    )
    merged(team, "daily", "orders.yaml", "kind:", 'schedules: [{key: daily, cron: "0 5 * * *"}]\nkind:')

    team.apply().expect("success")

    assert len(team.ui().call("GET", "/schedules")) == 1
