"""A sensitive variable whose secret is not set gets the stand-in value of kbc-iac.toml."""

import pytest

from tests.github.team import ORDERS, REPORT, digest_to_approve

SECRET, REAL = "KBC_SENSITIVE_SHOP_PROD__HOOK", "https://hooks.example/s3cret"
WARNING = f"the secret {SECRET} is not set"


def declare_hook(team, stand_in="stand-in"):
    declared = f'sensitive = ["hook"]\n[variables]\nhook = "{stand_in}"\n[environments.local]'
    team.files.edit("kbc-iac.toml", "[environments.local]", declared)
    team.files.run("init", "--github", "--force").expect(0)


def apply_hook(team, value, written="${var.hook}"):
    team.files.edit("report.yaml", "daily", written)
    team.files.apply("--var", f"hook={value}")
    team.push("main")


def table(team):
    return team.ui().parameters(REPORT)["table"]


@pytest.mark.parametrize(
    ("stand_in", "written"),
    [("stand-in", "${var.hook}"), ("", "${var.hook}"), ("https://hooks.example", "POST ${var.hook} now")],
)
def test_a_reviewed_plan_does_not_replace_the_real_value(team, stand_in, written):
    declare_hook(team, stand_in)
    apply_hook(team, REAL, written)
    number = team.propose("limit", "orders.yaml", "limit: 10", "limit: 20")
    team.plan(number).expect("success")
    assert WARNING in team.comment(number).replace("`", "")
    team.merge(number)

    stopped = team.apply().expect("failure", WARNING, "a different one in config.report")

    assert (REAL in table(team), team.ui().parameters(ORDERS)["limit"]) == (True, 10)
    team.by_hand("apply", approve=digest_to_approve(stopped)).expect("success", WARNING)
    assert table(team) == written.replace("${var.hook}", stand_in)


def test_a_real_value_that_is_kept_in_git_is_still_applied_and_pulled(team):
    declare_hook(team, REAL)
    apply_hook(team, REAL)
    team.files.write({"copy.yaml": team.files.read("report.yaml")})
    number = team.propose("copy", "report.yaml", "Report", "Summary")
    team.plan(number)
    team.merge(number)

    team.apply().expect("success", "::warning title=sensitive-not-set::")

    assert team.ui().get(REPORT)["name"] == "Summary"
    team.ui().set_parameters(ORDERS, limit=77)
    team.by_hand("drift", hotfix="shop-prod").expect("success", "The hotfix is in")


def test_drift_names_the_secret_and_no_hotfix_commits_the_real_value(team):
    declare_hook(team)
    apply_hook(team, REAL)
    team.ui().set_parameters(ORDERS, host=REAL)

    team.by_hand("drift", hotfix="shop-prod").expect("failure", "could commit the real value")

    (issue,) = team.hub.issues.values()
    assert WARNING in issue["body"].replace("`", "")
    assert REAL not in issue["body"]
    assert [branch.name for branch in (team.hub.path / "refs/heads").iterdir()] == ["main"]


def test_there_is_no_warning_if_the_variable_is_not_used_or_its_secret_is_set(team):
    declare_hook(team)
    team.push("main")
    assert "sensitive-not-set" not in team.apply().expect("success").log
    apply_hook(team, REAL)
    team.hub.secrets[SECRET] = REAL
    assert "sensitive-not-set" not in team.apply().expect("success").log
