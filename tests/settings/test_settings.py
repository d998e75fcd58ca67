import subprocess
import sys

import pytest

from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.settings.variable_values import resolve_variables

HEAD = 'format = 1\nowner = "me"\n'
LOCAL = "[environments.local]\nsandbox = true\n"
PROD = '[environments.prod]\nurl = "https://connection.keboola.com"\nproject_id = 7\n'

MISTAKES = {
    "no format": ('owner = "me"\n' + LOCAL, "unknown-format", None, "format = 1"),
    "newer format": ("\nformat = 2\nnovelty = 1\n", "unknown-format", 2, "upgrade"),
    "not TOML": (HEAD + "max_deletes = ten\n", "invalid-toml", 3, "quotes"),
    "owner": ('format = 1\nowner = "a b"\n' + LOCAL, "invalid-value", 2, "letters"),
    "misspelt key": (HEAD + "max_delete = 1\n" + LOCAL, "unknown-key", 3, '"max_deletes"'),
    "misspelt required key": ('format = 1\nowne = "me"\n' + LOCAL, "unknown-key", 2, '"owner"'),
    "misspelt in an environment": (HEAD + LOCAL + 'shedules = "off"\n', "unknown-key", 5, '"schedules"'),
    "after a long list": (HEAD + 'exclude = [\n"a",\n]\nx = [\n1,\n]\n' + LOCAL, "unknown-key", 6, "owner"),
    "no project id": (HEAD + '[environments.p]\nurl = "https://x"\n', "invalid-value", 3, "project_id"),
    "url and sandbox": (HEAD + PROD + "sandbox = true\n", "invalid-value", 3, "not both"),
    "neither": (HEAD + "[environments.p]\n", "invalid-value", 3, "sandbox"),
    "no environment": (HEAD + "[environments]\n", "no-environment", 3, "sandbox"),
    "path as a name": (HEAD + '[environments."../x"]\nsandbox = true\n', "invalid-value", 3, "letters"),
    "device as a name": (HEAD + "[environments.nul]\nsandbox = true\n", "invalid-value", 3, "rename"),
    "same name but for case": (HEAD + LOCAL + LOCAL.replace("local", "Local"), "invalid-value", 5, "rename"),
    "default": (HEAD + 'default_environment = "locl"\n' + LOCAL, "unknown-environment", 3, '"local"'),
    "schedules": (HEAD + LOCAL + "schedules = false\n", "invalid-value", 5, "'off'"),
    "version": (HEAD + LOCAL + "secret_versions = { A = 0 }\n", "invalid-value", 5, "at least 1"),
    "unquoted address": (HEAD + LOCAL + 'ids = { config.a = "1" }\n', "invalid-value", 5, "quotes"),
    "a time": (HEAD + "[variables]\nat = 10:00:00\n" + LOCAL, "invalid-value", 4, "quotes"),
    "deep": (HEAD + f"[variables]\nx = {'[' * 60}1{']' * 60}\n" + LOCAL, "invalid-value", 4, "nested"),
}


@pytest.mark.parametrize(("text", "code", "line", "advice"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_has_a_line_and_a_way_out(project, text, code, line, advice):
    failure = project.write("kbc-iac.toml", text).failure()
    assert [(found.code, found.file, found.line) for found in failure.diagnostics] == [
        (code, "kbc-iac.toml", line)
    ]
    assert advice in str(failure)


def test_a_pasted_token_is_not_repeated(project):
    failure = project.settings(local='token_env = "123-456-abcdef"').failure()
    assert "never the token" in str(failure)
    assert "abcdef" not in str(failure)


def test_a_directory_that_is_not_a_project_points_to_init_or_pull(tmp_path):
    with pytest.raises(KbcIacError, match=r"no-settings(.|\n)*kbc-iac init"):
        read_settings(tmp_path)
    (tmp_path / ".keboola").mkdir()
    (tmp_path / ".keboola/manifest.json").write_text("{}")
    with pytest.raises(KbcIacError, match=r"foreign-format(.|\n)*kbc-iac pull"):
        read_settings(tmp_path)


def test_choosing_an_environment(project):
    def settings(text):
        return read_settings(project.write("kbc-iac.toml", HEAD + text).directory)

    assert settings(PROD).environment(None).name == "prod"
    assert settings('default_environment = "local"\n' + PROD + LOCAL).environment(None).name == "local"
    with pytest.raises(KbcIacError, match="choose an environment: prod, local"):
        settings(PROD + LOCAL).environment(None)
    with pytest.raises(KbcIacError, match='did you mean "prod"'):
        settings(PROD + LOCAL).environment("prd")


def test_settings_reach_desired(project):
    local = (
        'on_drift = "overwrite"\nsensitive = ["b"]\nsecret_versions = {A = 2}\naccepted_ciphers = {A = ["d"]}'
    )
    desired = project.settings(
        'max_deletes = 3\nsensitive = ["a"]\nvariables = {a=1, b=2, c=3}', local
    ).load()
    assert (desired.owner, desired.environment, desired.max_deletes) == ("test", "local", 3)
    assert desired.overwrite_drift
    assert (desired.secret_versions, desired.accepted_ciphers) == ({"A": 2}, {"A": ("d",)})
    assert desired.sensitive == {"a": 1, "b": 2}


def test_reading_settings_does_not_import_yaml(project):
    code = (
        "import sys, pathlib; from kbc_iac.settings.read_settings import read_settings;"
        "read_settings(pathlib.Path(sys.argv[1])); sys.exit('yaml' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, project.directory], check=False).returncode == 0


def test_the_strongest_layer_sets_a_variable(project):
    project.settings("variables = {a=1, b=1, c=1, d=1, e=2024-01-31}", "variables = {b=2, c=2, d=2}")
    settings = read_settings(project.directory)
    environ = {"KBC_VAR_a": "", "KBC_VAR_c": "3", "KBC_VAR_d": "3", "KBC_VAR_f": "3", "HOME": "/"}
    variables = resolve_variables(settings, settings.environment(None), {"d": "4"}, environ)
    assert {name: (one.value, one.layer) for name, one in variables.items()} == {
        "a": (1, "defaults"),
        "b": (2, "environment"),
        "c": (3, "KBC_VAR"),
        "d": (4, "--var"),
        "e": ("2024-01-31", "defaults"),
        "f": ("3", "KBC_VAR"),
    }


@pytest.mark.parametrize(
    ("declared", "text", "expected"),
    [
        ("1", "2.5", 2.5),
        ("true", "false", False),
        ('"1"', "007", "007"),
        ("[1]", '["a"]', ["a"]),
        ("{}", "{}", {}),
    ],
)
def test_an_override_takes_the_declared_type(project, declared, text, expected):
    project.settings(f"variables = {{x = {declared}}}").config("a", "configuration:\n  x: ${var.x}")
    assert repr(project.body("config.a", overrides={"x": text})["x"]) == repr(expected)


@pytest.mark.parametrize(
    ("declared", "text"), [("1", "ten"), ("1", "true"), ("1", "NaN"), ("true", "1"), ("[1]", "a")]
)
def test_an_override_of_another_type_is_refused(project, declared, text):
    project.settings(f"variables = {{x = {declared}}}")
    assert project.mistakes(overrides={"x": text}) == [("invalid-override", None, None)]


@pytest.mark.parametrize(("text", "codes"), [("1.10", ["ambiguous-number"]), ("1.3", [])])
def test_an_override_that_loses_its_spelling_gets_a_warning(project, text, codes):
    project.settings("variables = {x = 1.2}").config("a", "description: v${var.x}")
    assert [found.code for found in project.load(environ={"KBC_VAR_x": text}).warnings] == codes


def test_an_override_must_be_declared_or_used(project):
    project.settings("variables = {db_port = 1}").config("a", "description: ${var.used}")
    assert project.resources(overrides={"used": "x", "db_port": "2"})["config.a"].content.description == "x"
    assert 'did you mean "db_port"' in str(project.failure(overrides={"used": "x", "db_prot": "2"}))


def test_a_misspelt_sensitive_name_is_a_warning(project):
    (found,) = project.settings('sensitive = ["hok"]\nvariables = {hook = "x"}').load().warnings
    assert (found.code, found.line, found.hint) == ("unused-variable", 3, 'did you mean "hook"?')
