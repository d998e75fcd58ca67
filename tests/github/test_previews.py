"""`init --github --preview` gives each open pull request a development branch."""

import pytest
import yaml

from kbc_iac.github.check_workflows import check_workflows
from kbc_iac.github.targets import find_targets
from kbc_iac.github.workflow_templates import APPLY, PREVIEW
from kbc_iac.sandbox import TOKEN
from tests.github.hub import git
from tests.github.team import ORDERS, REPORT
from tests.support.files import config
from tests.support.server import refusal
from tests.support.storage import storage_of

LIMIT = ("orders.yaml", "limit: 10", "limit: 20")
FIRST = "kbc-iac-shop-pr-1"


@pytest.fixture
def team(team):
    team.files.sandbox.add_token("for-previews")
    team.hub.environments["shop-prod.preview"] = {"KBC_PREVIEW_TOKEN": "for-previews"}
    team.files.run("init", "--github", "--preview").expect(0)
    team.push("main")
    return team


def branches(team):
    return [branch["name"] for branch in team.ui().call("GET", "/v2/storage/dev-branches")][1:]


def in_branch(team, path="components/keboola.ex-db-mysql/configs/orders", method="GET", body=None):
    return team.ui().call(method, f"/v2/storage/branch/{team.ui().branch_id(FIRST)}/{path}", body)


def limit(team):
    return in_branch(team)["configuration"]["parameters"]["limit"]


def close(team, number):
    team.hub.pull(number)["state"] = "closed"


def test_a_branch_follows_its_pull_request_until_the_merge(team):
    team.hub.secrets["KBC_WRITE_TOKEN"] = TOKEN  # as on a plan without environment secrets
    number, before = team.propose("a$(branch)", *LIMIT), team.ui().configs()

    run = team.preview(number, "opened").expect("success")

    assert (branches(team), limit(team)) == ([FIRST], 20)
    assert f"`{FIRST}`" in run.summary
    assert TOKEN not in run.environs["preview", "shop-prod"].values()
    team.amend(number, "orders.yaml", "limit: 20", "limit: 30")
    team.preview(number).expect("success")
    assert (limit(team), team.ui().configs()) == (30, before)
    in_branch(team, "buckets", "POST", {"stage": "out", "name": "tried"})

    team.merge(number)
    team.preview(number, "closed").expect("success", "Deleted", "out.c-tried")

    assert (branches(team), team.ui().configs()) == ([], before)


def test_a_close_passes_if_there_never_was_a_branch(team):
    number = team.propose("limit", *LIMIT)
    close(team, number)
    team.files.server.calls.clear()
    team.preview(number, "closed").expect("success")
    assert team.files.server.writes == []


def test_runs_may_come_in_any_order(team):
    number = team.propose("limit", *LIMIT)
    first = team.preview(number).expect("success")
    team.amend(number, "orders.yaml", "limit: 20", "limit: 30")
    last = team.preview(number).expect("success")
    first.start().expect("success", "a newer commit")
    assert limit(team) == 30

    close(team, number)
    closing = team.preview(number, "closed").expect("success")
    last.start().expect("success", "is closed")
    assert branches(team) == []

    team.hub.pull(number)["state"] = "open"
    team.preview(number, "reopened").expect("success")
    closing.start().expect("success")
    assert limit(team) == 30
    concurrency = closing.definition["concurrency"]
    assert (concurrency["cancel-in-progress"], concurrency["queue"]) == ("false", "max")


def test_broken_files_fail_the_preview_but_not_the_close(team):
    number = team.propose("limit", *LIMIT)
    team.preview(number).expect("success")
    team.amend(number, "orders.yaml", "kind: config", "kind: [")
    team.preview(number).expect("failure", "orders.yaml")
    close(team, number)
    team.preview(number, "closed").expect("success")
    assert branches(team) == []


def test_a_branch_that_got_no_closing_run_goes_with_the_next_run_and_no_other_does(team):
    forgotten, waiting, number = (team.propose(name, *LIMIT) for name in ("a", "b", "c"))
    close(team, forgotten)
    kept = [f"kbc-iac-shop-pr-{waiting}", "kbc-iac-other-pr-1", f"{FIRST}-copy", "pr-1", "kbc-iac-shop-pr-99"]
    for name in (FIRST, *kept):
        storage_of(team.files)("POST", "dev-branches", {"name": name})

    by_hand = "`kbc-iac destroy --env prod --branch kbc-iac-shop-pr-99 shop`"
    team.preview(number).expect("success", "kbc-iac-shop-pr-99 was left as it is", by_hand)

    assert branches(team) == [*kept, "kbc-iac-shop-pr-3"]


def test_a_close_that_could_not_delete_its_branch_fails(team):
    number = team.propose("limit", *LIMIT)
    team.preview(number).expect("success")
    close(team, number)
    team.files.server.on(lambda call: call.method == "DELETE", lambda _: refusal(403))
    team.preview(number, "closed").expect("failure", "could not delete the branch")


def test_the_files_win_over_productions_drift_and_max_deletes(team):
    team.ui().set_parameters(ORDERS, limit=99)
    team.files.write({"report.yaml": None})
    team.files.edit("kbc-iac.toml", "format = 1", "format = 1\nmax_deletes = 0")

    team.preview(team.propose("limit", *LIMIT)).expect("success", "1 to delete")

    assert (limit(team), team.ui().parameters(ORDERS)["limit"]) == (20, 99)
    assert REPORT in team.ui().configs()


def test_a_developers_token_will_do_with_a_protected_default_branch(team):
    team.files.sandbox.add_project(1, features=["protected-default-branch"])
    team.files.sandbox.add_token("developer", role="developer")
    team.hub.environments["shop-prod.preview"]["KBC_PREVIEW_TOKEN"] = "developer"
    number = team.propose("limit", *LIMIT)
    team.preview(number).expect("success", "1 to update")
    close(team, number)
    team.preview(number, "closed").expect("success", "Deleted")


def test_a_fork_dependabot_and_a_missing_token_reach_no_project(team):
    fork, own = team.propose("theirs", *LIMIT, source="stranger/data"), team.propose("limit", *LIMIT)
    team.files.server.calls.clear()

    assert team.preview(fork).results == {"preview": "skipped"}
    team.preview(own, actor="dependabot[bot]").expect("success", "No preview")
    del team.hub.environments["shop-prod.preview"]
    team.preview(own).expect("success", "did not get the secret KBC_PREVIEW_TOKEN")

    assert team.files.server.calls == []


@pytest.fixture
def project(world, tmp_path):
    """It has dev and prod, in the folder `shop`."""
    git(tmp_path, "init", "-q")
    (world.directory / "kbc-iac.toml").unlink()
    world.directory = tmp_path / "shop"
    world.settings('[environments.dev]\nurl = "https://connection.keboola.com"\nproject_id = 2')
    return world


def previewed(root):
    return yaml.safe_load((root / PREVIEW).read_text())["jobs"]["preview"]["strategy"]["matrix"]["target"]


def complaints(root):
    return [found.message for found in check_workflows(root, find_targets(root))]


def test_the_environment_is_chosen_and_its_risk_is_said(project, tmp_path):
    project.run("init", "--github", "--preview").expect(1, "shop-dev, shop-prod", "pass --env NAME")
    project.run("init", "--github", "--preview", "--env", "deb").expect(1, 'no environment "deb"', "shop-dev")
    project.run("init", "--preview").expect(1, "goes with --github")
    assert not (tmp_path / ".github").exists()
    project.run("init", "--github").expect(0)
    without = (tmp_path / APPLY).read_bytes()

    run = project.run("init", "--github", "--preview", "--env", "dev")

    run.expect(0, "KBC_PREVIEW_TOKEN in the environment shop-dev.preview", "anyone who can push", "project 2")
    assert (previewed(tmp_path), (tmp_path / APPLY).read_bytes()) == (["shop-dev"], without)


def test_a_later_init_keeps_the_choice_until_the_workflow_is_deleted(project, tmp_path):
    project.run("init", "--github", "--preview", "--env", "dev").expect(0)
    (tmp_path / PREVIEW).write_bytes(
        b"\xef\xbb\xbf" + (tmp_path / PREVIEW).read_bytes().replace(b"\n", b"\r\n")
    )
    project.write({"db.yaml": config("DB", parameters={"#key": "${secret.KEY}"})})
    assert "the workflow does not pass KBC_SECRET_KEY" in complaints(tmp_path)

    for again in ([], ["--preview"]):
        project.run("init", "--github", "--force", *again).expect(0, "anyone who can push")
        assert (previewed(tmp_path), complaints(tmp_path)) == (["shop-dev"], [])

    (tmp_path / PREVIEW).unlink()
    project.run("init", "--github", "--force").expect(0)
    assert not (tmp_path / PREVIEW).exists()


def test_previews_never_move_to_another_environment_unasked(project, tmp_path):
    project.run("init", "--github", "--preview", "--env", "dev").expect(0)
    project.settings()

    assert "previewed in shop-dev, and there is no such" in complaints(tmp_path)[-1]
    project.run("init", "--github", "--force").expect(1, PREVIEW, "--preview --env NAME")
    (tmp_path / PREVIEW).write_text("jobs: [")
    project.run("init", "--github", "--force").expect(1, f"{PREVIEW}:")

    project.run("init", "--github", "--force", "--preview", "--env", "prod").expect(0)
    assert previewed(tmp_path) == ["shop-prod"]


def test_each_project_of_a_repository_makes_its_own_choice(project, tmp_path):
    project.run("init", "--github", "--preview", "--env", "prod").expect(0)
    project.write({"../web/kbc-iac.toml": project.read("kbc-iac.toml")})
    project.directory = tmp_path
    project.run("init", "--github", "--force", "--preview", "--env", "dev").expect(1, "shop-dev, web-dev")

    for name in ("web-dev", "shop-dev"):
        project.run("init", "--github", "--force", "--preview", "--env", name).expect(0)

    assert previewed(tmp_path) == ["shop-dev", "web-dev"]


def test_a_preview_needs_a_real_project(project, tmp_path):
    project.directory = tmp_path / "new"
    project.run("init", "--github", "--preview").expect(1, "--url")
    assert not project.directory.exists()
    project.run("init").expect(0)
    project.run("init", "--github", "--preview").expect(1, "only sandboxes")
