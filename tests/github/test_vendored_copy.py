"""A repository may hold a copy of kbc-iac's source, which comes with example projects."""

import shutil

import pytest
import yaml

from kbc_iac.github.targets import find_targets
from kbc_iac.github.workflow_templates import APPLY, workflow_files
from tests.github.hub import git
from tests.github.team import FILES, ORDERS
from tests.support.world import REPOSITORY


def vendor(folder, example="shop"):
    shutil.copytree(
        REPOSITORY / "projects/shop", folder / "projects" / example, ignore=shutil.ignore_patterns(".*")
    )
    (folder / "kbc_iac").mkdir()
    for file in ("kbc_iac/__main__.py", "action.yml"):
        shutil.copy(REPOSITORY / file, folder / file)


@pytest.mark.parametrize(("folder", "job"), [(".", "apply-prod"), ("shop", "apply-shop-prod")])
def test_its_examples_are_neither_projects_nor_resources(world, tmp_path_factory, folder, job):
    root = tmp_path_factory.mktemp("repository")
    git(root, "init", "-q")
    vendor(root / "tools/iac")
    world.directory = root / folder
    world.settings()
    world.write(FILES)

    world.run("init", "--github", "--github-action", "./tools/iac").expect(0)

    assert list(yaml.safe_load((root / APPLY).read_text())["jobs"]) == ["check", job]
    assert world.steps() == ["create config.orders", "create config.report"]


def test_workflows_that_have_jobs_for_its_examples_still_apply(team):
    vendor(team.clone / "vendor", "example")
    targets = find_targets(team.clone, ["shop", "vendor/projects/example"])
    for name, text in workflow_files(targets, ["main"]).items():
        (team.clone / name).write_text(text)
    number = team.propose("limit", "orders.yaml", "limit: 10", "limit: 20")
    team.plan(number).expect("success")
    team.merge(number)

    team.apply().expect("success", "Skipped example-prod: it is an example")

    assert team.ui().parameters(ORDERS)["limit"] == 20
