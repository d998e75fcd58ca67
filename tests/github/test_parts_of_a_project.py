"""Included settings files and modules belong to their project, whatever they hold."""

import pytest
import yaml

from kbc_iac.github.workflow_templates import APPLY
from tests.github.hub import git
from tests.github.team import ORDERS


@pytest.mark.parametrize("file", ["environments/prod.toml", "clients/prod/kbc-iac.toml"])
def test_a_change_to_an_included_file_is_planned_and_applied(team, file):
    main, _, prod = team.files.read("kbc-iac.toml").partition("[environments.prod]")
    included = f"[environments.prod]{prod}variables.limit = 10\n"
    team.files.write({"kbc-iac.toml": f'include = ["{file}"]\nvariables.limit = 5\n{main}', file: included})
    team.files.edit("orders.yaml", "limit: 10", "limit: ${var.limit}")
    team.push("main")
    number = team.propose("limit", file, "limit = 10", "limit = 20")

    team.plan(number).expect("success")
    team.merge(number)
    team.apply().expect("success")

    assert team.ui().parameters(ORDERS)["limit"] == 20


def test_a_new_clients_file_makes_the_workflows_outdated(team):
    team.files.edit("kbc-iac.toml", "format = 1", 'format = 1\ninclude = ["environments/*.toml"]')
    team.files.write(
        {"environments/new.toml": f'[environments.new]\nurl = "{team.files.url}"\nproject_id = 2\n'}
    )
    team.plan(team.propose("new")).expect("failure", "does not pass KBC_READ_TOKEN_SHOP_NEW")


@pytest.mark.parametrize("example", ["modules/source", "modules/source/examples/demo"])
def test_a_project_that_came_with_a_module_is_not_deployed(world, example):
    git(world.directory, "init", "-q")
    world.write({"modules/source/kbc-iac.module.toml": "format = 1\n"})
    world.write({f"{example}/kbc-iac.toml": world.read("kbc-iac.toml")})

    world.run("init", "--github").expect(0)

    assert list(yaml.safe_load(world.read(APPLY))["jobs"]) == ["check", "apply-prod"]
