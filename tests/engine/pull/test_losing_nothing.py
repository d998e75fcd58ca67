"""A pull gives no secret away, and drops nothing that a person wrote without saying so."""

import pytest
import tomli

from kbc_iac.engine.edit.settings_editor import SettingsEditor
from kbc_iac.settings.settings_files import SettingsFiles
from tests.support.files import EXTRACTOR, config
from tests.support.server import refusal

DB = f"{EXTRACTOR}/db"


def applied(world, parameters, **fields):
    world.write({"db.yaml": config("D", parameters=parameters, **fields)})
    world.apply()


def test_a_conflict_shows_no_secret_wherever_it_stands(world):
    applied(world, {"a": 1})
    world.edit("db.yaml", '"a": 1', '"a": 2')
    world.ui.set_parameters(DB, a={"#login": {"key": "canary"}, "c": world.ui.encrypt("x", EXTRACTOR)})
    shown = world.run("pull").expect(1, "conflict").text
    assert "canary" not in shown
    assert "KBC::" not in shown


@pytest.mark.parametrize(
    ("value", "hotfix"),
    [
        ('"stand-in"', {"a": "canary-new"}),
        ('""', {"a": "canary-new"}),
        ('"canary-old"', {"b": "bot_canary-old"}),
        ('{ token = "canary-old" }', {"b": "canary-old"}),
    ],
)
def test_a_sensitive_value_is_neither_written_nor_shown(world, changed_lines, value, hotfix):
    world.settings(f'sensitive = ["x"]\n[variables]\nx = {value}')
    applied(world, {"a": "${var.x}"})
    world.ui.set_parameters(DB, **hotfix)
    assert changed_lines(world, "pull", code=1) == {}
    assert "canary" not in world.last.expect(1, "sensitive variable").text


def test_a_finding_is_allowed_where_an_override_hides_the_files_list(world):
    applied(world, {}, overrides={"prod": {"allow": ["structured-secret"]}})
    world.ui.update(DB, configuration={"parameters": {}, "odd": 1})
    world.run("pull").expect(0, "unknown-root-key")
    assert world.steps() == ["record config.db"]


def test_a_directory_with_files_only_for_others_is_not_an_empty_one(world, changed_lines):
    world.settings('default_environment = "prod"\n[environments.dev]\nsandbox = true')
    world.write({"db.yaml": config("D", environments=["dev"])})
    world.ui.create(f"{EXTRACTOR}/other")
    assert changed_lines(world, "pull") == {}
    world.last.expect(0, "1 more in Keboola")


@pytest.mark.parametrize("flags", [[], ["--as-override"]])
def test_an_overwritten_edit_is_shown_in_full(world, flags):
    edit = "x" * 400 + "end"
    world.ui.create(DB, name="D", configuration={"parameters": {"a": "old"}})
    world.write({"db.yaml": config("D", parameters={"a": edit})})
    world.run("pull", *flags).expect(0, "overwritten", edit)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ('variables.x = [\n  "a", # kept\n  "b",\n]', ["first", "a", "c", "d"]),
        ("[environments.p.variables.x]\na = 1 # kept\nb = 2\nc = 3", {"a": 1, "b": True, "d": {"e": [1]}}),
        ("[[environments.p.variables.x]]\na = 1 # kept\nb = 2", [{"a": 1, "b": 3}]),
        ("variables = { x = { a = 1, b = 2 } } # kept", {"a": 1, "c": 3}),
        ("variables = {\n  y = 1, # kept\n}", 2),
        ("variables = { y = 1 # kept\n}", 2),
    ],
)
def test_a_variable_changes_without_losing_the_comments_in_it(written, value):
    settings = SettingsEditor(SettingsFiles({"a.toml": f"[environments.p]\n{written}\n"}))
    settings.set("p", "variables", "x", value)
    assert "# kept" in settings.changed_texts["a.toml"]
    assert tomli.loads(settings.changed_texts["a.toml"])["environments"]["p"]["variables"]["x"] == value


def test_without_history_an_overwritten_notification_is_shown_too(world):
    applied(world, {"a": 1}, notifications=[{"event": "job-failed", "to": "old@example.com"}])
    world.edit("db.yaml", "old@example.com", "new@example.com")
    world.ui.set_parameters(DB, a=2)
    world.server.on(lambda call: "/versions/" in call.path, lambda _: refusal(404), times=99)
    world.run("pull").expect(0, "overwritten", "new@example.com")
