"""Compiling environments together gives what compiling each alone gives."""

from itertools import permutations

import pytest

from kbc_iac.commands.project import Workspace
from kbc_iac.model.diagnostics import KbcIacError
from tests.support.files import config, flow

SETTINGS = """
[environments.plain]
sandbox = true
variables = { host = "a", id = "x" }
[environments.quiet]
sandbox = true
schedules = "off"
variables = { host = "b", id = "x" }
[environments.twin]
sandbox = true
variables = { host = "c", id = "x" }
ids = { "config.fixed" = "9" }
[environments.clash]
sandbox = true
variables = { host = "d", id = "fixed" }
"""
SQL = "keboola.snowflake-transformation"
FILES = {
    "a.yaml": config("A", id="${var.id}"),
    "fixed.yaml": config("Fixed", ["a"]),
    "nightly.yaml": flow("Nightly", "config.fixed", schedules=[{"key": "daily", "cron": "0 5 * * *"}]),
    "named.yaml": config("In ${env.name}"),
    "special.yaml": config("Usual", overrides={"quiet": {"name": "Special"}}),
    "report.yaml": config(
        "Report", component=SQL, blocks=[{"name": "b", "codes": [{"name": "c", "file": "c.sql"}]}]
    ),
    "c.sql": "USE ${var.host};",
}


def compiled(project):
    try:
        return project.desired
    except KbcIacError as failure:
        return failure.diagnostics


@pytest.mark.parametrize("order", list(permutations(["plain", "quiet", "twin", "clash"], 2)), ids="-".join)
def test_no_environment_sees_anything_of_another(world, order):
    world.settings(SETTINGS)
    world.write(FILES)
    together = {one.environment.name: one for one in Workspace(world.directory, {}).projects(order)}

    results = [compiled(together[name]) for name in order]

    assert results == [compiled(Workspace(world.directory, {}).project(name)) for name in order]
