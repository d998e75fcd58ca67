"""What differs on Windows, as far as another system can show it."""

import os

import pytest

from kbc_iac import api
from kbc_iac.files.read_files import is_reserved_on_windows
from kbc_iac.sandbox import TOKEN
from tests.support.files import EXTRACTOR, config


def windows_environ(variables):
    """As `os._createenviron` makes it there."""
    return os._Environ({name.upper(): value for name, value in variables.items()}, str.upper, str, str, str)


def test_variables_secrets_and_the_token_are_found_though_their_names_are_in_capitals(world):
    world.settings('sensitive = ["webHook"]\n[variables]\ndbPort = 1', 'token_env = "my_token"')
    parameters = {
        "port": "${var.dbPort}",
        "hook": "${var.webHook}",
        "host": "${var.undeclared}",
        "#key": "${secret.api_key}",
    }
    world.write({"db.yaml": config("Database", parameters=parameters)})
    variables = {"KBC_VAR_dbPort": "2", "KBC_VAR_webHook": "canary", "KBC_VAR_undeclared": "h"}
    environ = windows_environ(variables | {"my_token": TOKEN, "KBC_SECRET_api_key": "value"})

    project = api.load(world.directory, environ=environ)
    api.apply(project, api.plan(project))

    live = world.ui.get(f"{EXTRACTOR}/db")["configuration"]["parameters"]
    assert live.pop("#key").startswith("KBC::")
    assert live == {"port": 2, "hook": "canary", "host": "h"}
    assert (project.sensitive, list(project.desired.warnings)) == ({"webHook": "canary"}, [])


def test_where_case_matters_a_name_in_another_case_is_warned_of(world):
    world.settings("[variables]\nport = 1")
    world.write({"db.yaml": config("Database", parameters={"port": "${var.port}"})})
    world.environ["KBC_VAR_PORT"] = "2"

    world.apply().expect(0, "variable-case", "set KBC_VAR_port instead")
    assert world.ui.get(f"{EXTRACTOR}/db")["configuration"]["parameters"] == {"port": 1}

    world.environ["KBC_VAR_port"] = "2"
    assert world.plan()["diagnostics"] == []


@pytest.mark.parametrize(
    "name", ["nul", "CON.yaml", "aux.test.yaml", "Com1.sql", "lpt³", "prn .txt", "conin$"]
)
def test_the_names_of_devices_are_reserved(name):
    assert is_reserved_on_windows(name)


@pytest.mark.parametrize("name", ["null", "con-db.yaml", "com10.sql", "my.aux", "com.yaml"])
def test_similar_names_are_not(name):
    assert not is_reserved_on_windows(name)
