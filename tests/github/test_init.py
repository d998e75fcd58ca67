import json
from types import SimpleNamespace

import pytest
import yaml

from kbc_iac.github import install_workflows as installing
from kbc_iac.github import workflow_templates as workflows
from kbc_iac.github.check_workflows import check_workflows
from kbc_iac.github.targets import find_targets
from kbc_iac.github.workflow_templates import ACTION, ACTIONLINT, APPLY, DRIFT, PLAN
from tests.github.hub import git
from tests.github.runner import SOURCE
from tests.support.world import REPOSITORY

COMMIT = "1" * 40


@pytest.fixture
def project(world, tmp_path):
    """In a folder of the repository at `tmp_path`."""
    git(tmp_path, "init", "-q")
    world.directory = tmp_path / "My shop"
    world.settings()
    return world


def environment(name):
    return f'[environments.{name}]\nurl = "https://connection.keboola.com"\nproject_id = 2\n'


def test_our_own_workflows_are_what_init_writes():
    directories = sorted(
        f"projects/{file.parent.name}" for file in REPOSITORY.glob("projects/*/kbc-iac.toml")
    )
    files = workflows.workflow_files(find_targets(REPOSITORY, directories), ["main"])
    files |= {ACTION: workflows.action_file("./"), ACTIONLINT: workflows.actionlint_file()}
    for name, text in files.items():
        ours = (REPOSITORY / name).read_text(encoding="utf-8").replace('["main", "master"]', '["main"]')
        assert ours == text, "run `kbc-iac init --github --force`"


def test_an_existing_project_gets_workflows_at_the_root_of_its_repository(project, tmp_path):
    settings = project.read("kbc-iac.toml")
    git(tmp_path, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    project.run("init", "--github", "--github-action", SOURCE).expect(0, "KBC_READ_TOKEN_MY_SHOP_PROD")
    assert project.read("kbc-iac.toml") == settings
    assert f"uses: {SOURCE}\n" in (tmp_path / ACTION).read_text()
    assert 'branches: ["trunk"]' in (tmp_path / APPLY).read_text()
    project.directory = tmp_path
    project.run("init", "--github").expect(0, "up to date")
    assert not (tmp_path / "kbc-iac.toml").exists()


def test_a_new_project_outside_git_gets_both(world, tmp_path):
    world.directory = tmp_path
    world.run("init", "--github", "--url", "https://connection.keboola.com", "--project-id", 7).expect(0)
    assert list(yaml.safe_load(world.read(APPLY))["jobs"]) == ["check", "apply-prod"]


def test_nothing_is_overwritten_unasked(project, tmp_path):
    project.run("init", "--github", "--github-action", SOURCE)
    (tmp_path / DRIFT).write_text("# mine")
    (tmp_path / PLAN).unlink()
    project.run("init", "--github").expect(1, DRIFT, "--force")
    assert ((tmp_path / DRIFT).read_text(), (tmp_path / PLAN).exists()) == ("# mine", False)
    project.run("init", "--github", "--force").expect(0)
    assert "cron" in (tmp_path / DRIFT).read_text()
    assert SOURCE in (tmp_path / ACTION).read_text()


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (
            {"url": "https://github.com/acme/tool.git", "vcs_info": {"commit_id": COMMIT}},
            f"acme/tool@{COMMIT}",
        ),
        ({"url": "ssh://git@github.com/acme/tool", "vcs_info": {"commit_id": COMMIT}}, f"acme/tool@{COMMIT}"),
        ({"url": "https://gitlab.com/acme/tool", "vcs_info": {"commit_id": COMMIT}}, None),
        ({"url": "file:///home/dana/tool", "dir_info": {}}, None),
        (None, None),
    ],
)
def test_the_source_is_worked_out_or_asked_for(project, tmp_path, monkeypatch, origin, source):
    installed = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr(installing, "distribution", lambda _: installed)
    run = project.run("init", "--github").expect(0)
    (step,) = yaml.safe_load((tmp_path / ACTION).read_text())["runs"]["steps"]
    assert step.get("uses") == source
    assert ("cannot run yet" in run.out) == (source is None)
    if source is None:
        project.run("init", "--github", "--github-action", SOURCE).expect(0, ACTION)


@pytest.mark.parametrize("name", ["actionlint.yaml", "actionlint.yml"])
def test_a_teams_own_actionlint_settings_stay(project, tmp_path, name):
    project.write({f"../.github/{name}": "# mine"})
    project.run("init", "--github", "--force").expect(0)
    assert [file.read_text() for file in tmp_path.glob(".github/actionlint.*")] == ["# mine"]


def test_bad_input_is_explained(project):
    project.run("init", "--github", "--github-action", "https://github.com/a/b").expect(
        1, "OWNER/REPOSITORY@"
    )
    project.run("init", "--force").expect(1, "go with --github")
    project.settings(environment=environment("eu-1") + environment("eu_1"))
    project.run("init", "--github").expect(1, "would share the secret")


@pytest.mark.parametrize(
    ("top", "complaints"),
    [
        (environment("a") + environment("b"), []),
        (
            environment("b") + environment("a"),
            ["job apply-My-shop-b that needs check", "-a that needs", "-prod that"],
        ),
        (
            environment("a"),
            ["job apply-My-shop-prod that needs apply-My-shop-a", "apply-My-shop-b has no environment"],
        ),
        (
            environment("c") + environment("a") + environment("b"),
            [
                "pass KBC_READ_TOKEN_MY_SHOP_C",
                "pass KBC_READ_TOKEN_MY_SHOP_C",
                "-c that needs",
                "-a that needs",
            ],
        ),
    ],
    ids=["unchanged", "reordered", "removed", "added"],
)
def test_workflows_that_fell_behind_the_environments_are_found(project, tmp_path, top, complaints):
    project.settings(environment("a") + environment("b"))
    project.run("init", "--github")
    project.settings(top)
    for complaint, found in zip(complaints, check_workflows(tmp_path, find_targets(tmp_path)), strict=True):
        assert complaint in found.message
