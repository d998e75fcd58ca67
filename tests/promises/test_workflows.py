"""The workflows that a release wrote still run, since teams upgrade kbc-iac without writing them again.

Each folder in `released/workflows/` is the `.github` that the commit of its name wrote for the project below.
"""

import re
import shutil
import tomllib
from importlib.metadata import EntryPoint

import pytest
import yaml

from kbc_iac import cli
from kbc_iac.sandbox import TOKEN
from tests.github.team import ORDERS, REPORT, applied_project, digest_to_approve, open_team
from tests.promises.pins import RELEASED
from tests.support.world import REPOSITORY

RELEASES = sorted((RELEASED / "workflows").iterdir())


def has_waves_and_previews(release):
    return (release / "workflows/kbc-iac-preview.yml").exists()


@pytest.fixture(scope="module")
def applied(tmp_path_factory):
    return applied_project(tmp_path_factory.mktemp("applied"))


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def team(request, tmp_path, applied):
    """The project uses every kind of secret that a workflow passes."""
    with open_team(tmp_path, applied, "test", "prod") as team:
        sensitive = 'sensitive = ["table"]\n[variables]\ntable = "stand-in"\n[environments.local]'
        team.files.edit("kbc-iac.toml", "[environments.local]", sensitive)
        if request.param.name != "8f30e34":  # which had no second token
            team.files.edit("kbc-iac.toml", '"T_prod"', '"T_prod"\nuser_token_env = "USER_TOKEN"')
        if has_waves_and_previews(request.param):
            team.files.edit("kbc-iac.toml", "format = 1", 'format = 1\nrollout.waves = [["*"]]')
        team.files.edit("report.yaml", "daily", "${var.table}")
        team.hub.secrets |= {f"KBC_SENSITIVE_SHOP_{name}__TABLE": "daily" for name in ("TEST", "PROD")}
        shutil.rmtree(team.clone / ".github")
        shutil.copytree(request.param, team.clone / ".github")
        team.push("main")
        yield team


def limits(team):
    return {name: team.ui(name).parameters(ORDERS)["limit"] for name in team.worlds}


def test_a_pull_request_is_planned_and_applied(team):
    number = team.propose("limit", "orders.yaml", "limit: 10", "limit: 20")

    planned = team.plan(number).expect("success")
    team.merge(number)
    team.apply().expect("success")

    assert {name: list(files) for name, files in planned.artifacts.items()} == {
        "kbc-iac-plan-shop-test": ["shop-test.json"],
        "kbc-iac-plan-shop-prod": ["shop-prod.json"],
    }
    # After an upgrade, apply reads this line in the comments that the earlier release wrote.
    assert re.match(r"<!-- kbc-iac plan \w{40} shop-test=\w{16} shop-prod=\w{16} -->\n", team.comment(number))
    assert limits(team) == {"test": 20, "prod": 20}
    assert team.ui().parameters(REPORT)["table"] == "daily"


def test_drift_is_reported_then_pulled_or_undone_by_hand(team):
    team.ui().set_parameters(ORDERS, limit=77)

    team.cron().expect("success")
    team.by_hand("drift", hotfix="shop-prod", as_override=True).expect("success")

    (issue,) = team.drift_issues()
    assert re.match(r"<!-- kbc-iac drift shop-prod \w+ -->\n", issue["body"])
    (hotfix,) = [issue for issue in team.hub.list_issues("open") if "pull_request" in issue]
    assert "No other environment changes" in hotfix["body"]

    team.files.edit("kbc-iac.toml", "format = 1", "format = 1\nmax_deletes = 0")
    team.files.write({"report.yaml": None})
    team.push("main")
    cipher = team.ui().parameters(ORDERS)["#password"]
    inputs = {"only": "*-prod", "overwrite_drift": True, "allow_deletes": "1", "rotate_secrets": "DB_*"}

    stopped = team.by_hand("apply", **inputs).expect("failure", "not-reviewed")
    team.by_hand("apply", approve=digest_to_approve(stopped), **inputs).expect("success")

    assert limits(team) == {"test": 10, "prod": 10}
    assert team.ui().parameters(ORDERS)["#password"] != cipher
    assert [name for name in team.worlds if REPORT in team.ui(name).configs()] == ["test"]


@pytest.mark.parametrize(
    "team", list(filter(has_waves_and_previews, RELEASES)), indirect=True, ids=lambda release: release.name
)
def test_a_preview_comes_and_goes(team):
    team.hub.environments["shop-test.preview"] = {"KBC_PREVIEW_TOKEN": TOKEN}
    number = team.propose("limit", "orders.yaml", "limit: 10", "limit: 20")

    # After an upgrade, a close finds by this name the branch that the earlier release made.
    team.preview(number, "opened").expect("success", 'Created the branch "kbc-iac-shop-pr-1"')
    team.merge(number)
    team.preview(number, "closed").expect("success", "Deleted the development branch")


def test_the_action_at_the_root_needs_no_input_and_installs_the_command():
    """The released workflows use it with no `with`, and then call `kbc-iac`."""
    action = yaml.safe_load((REPOSITORY / "action.yml").read_text("utf-8"))
    scripts = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))["project"]["scripts"]

    inputs = action.get("inputs", {}).items()
    assert [name for name, rules in inputs if rules.get("required") and "default" not in rules] == []
    assert EntryPoint("kbc-iac", scripts["kbc-iac"], "console_scripts").load() is cli.main
