"""A blocked change names a command. Typed as it is, with another environment as the default, it lifts the block."""

import re
import shlex

import pytest

from kbc_iac.sandbox import PROJECT_ID
from tests.support.files import EXTRACTOR, config

DB, PROD = f"{EXTRACTOR}/db", ("--env", "prod")


@pytest.fixture
def both(world, make_world):
    dev = f'[environments.dev]\nurl = "{make_world().url}"\nproject_id = {PROJECT_ID}\ntoken_env = "DEV"'
    world.settings(f'default_environment = "dev"\n{dev}')
    world.environ["DEV"] = world.environ["KBC_STORAGE_API_TOKEN"]
    world.write({"db.yaml": config("Db", parameters={"host": "dev", "limit": 1})})
    return world


def follow(world, hint, *more):
    command, *arguments = shlex.split(re.search("`kbc-iac (.*?)`", hint)[1])
    return world.run(command, *arguments, *more)


def blocked(world, code, *flags):
    [change] = world.plan(*PROD, *flags)["changes"]
    assert change["blocked_code"] == code
    return change["blocked"]


def create(world, key):
    world.ui.create(key, name="Db", configuration={"parameters": {"host": "prod", "limit": 1, "ssl": True}})


@pytest.mark.parametrize("twin", [DB, f"{EXTRACTOR}/918"])
def test_a_twin_that_differs(both, twin):
    create(both, twin)
    dev = both.plan()["digest"]
    if twin != DB:
        [namesake] = [
            found for found in both.plan(*PROD)["diagnostics"] if found["code"] == "unmanaged-namesake"
        ]
        follow(both, namesake["hint"]).expect(0, "config.db is 918")

    follow(both, blocked(both, "not-managed-yet")).expect(0)

    assert (both.steps(*PROD), both.plan()["digest"]) == (["adopt config.db"], dev)


def test_a_file_that_no_other_project_uses_just_takes_keboola_s_values(both):
    both.settings('default_environment = "local"\nenvironments.local.sandbox = true')
    create(both, DB)
    follow(both, blocked(both, "not-managed-yet")).expect(0)
    assert both.steps(*PROD) == ["adopt config.db"]
    assert not re.search(r"overrides|\$\{var", both.read("db.yaml"))


def test_the_files_win_over_a_twin(both):
    create(both, DB)
    assert "pass --overwrite-drift" in blocked(both, "not-managed-yet")
    both.apply(*PROD, "--overwrite-drift")
    assert both.ui.parameters(DB) == {"host": "dev", "limit": 1}


@pytest.mark.parametrize("code", ["conflict", "changed-after-pull"])
def test_a_change_on_both_sides(both, code):
    if code == "conflict":
        both.apply(*PROD)
    else:
        both.ui.create(DB, name="Db", configuration={"parameters": {"host": "dev", "limit": 1}})
        both.run("pull", *PROD).expect(0)
    both.edit("db.yaml", '"limit": 1', '"limit": 2')
    both.ui.set_parameters(DB, host="hotfix")
    follow(both, blocked(both, code)).expect(0)
    assert both.steps(*PROD) == ["update config.db"]


def test_a_change_of_the_same_field_says_that_pull_alone_will_not_do(both):
    both.apply(*PROD)
    both.edit("db.yaml", '"limit": 1', '"limit": 2')
    both.ui.set_parameters(DB, host="hotfix", limit=3)
    hint = blocked(both, "conflict")
    assert "Write Keboola's value in the file" in hint
    refused = follow(both, hint).expect(1, "`kbc-iac apply --env prod --overwrite-drift`")
    assert "limit is 2 in the files and 3 in Keboola" in refused.err

    both.edit("db.yaml", '"limit": 2', '"limit": 3')
    follow(both, hint).expect(0)
    assert both.steps(*PROD) == ["record config.db"]


def test_a_change_in_a_branch(both):
    branch = ("--branch", "Ann's fix")
    both.apply(*PROD, *branch, "--create-branch")
    both.edit("db.yaml", '"limit": 1', '"limit": 2')
    path = f"/v2/storage/branch/{both.ui.branch_id(branch[1])}/components/{EXTRACTOR}/configs/db"
    both.ui.call("PUT", path, {"name": "Renamed"})
    follow(both, blocked(both, "conflict", *branch)).expect(0)
    assert both.steps(*PROD, *branch) == ["update config.db"]


def test_deleting_what_was_changed_outside(both):
    both.apply(*PROD)
    both.write({"db.yaml": None})
    both.ui.set_parameters(DB, host="hotfix")
    follow(both, blocked(both, "deletes-drift"), "--auto-approve").expect(0)
    assert (both.steps(*PROD), both.ui.parameters(DB)["host"]) == ([], "hotfix")
