"""No secret, sensitive value or token shows anywhere, whatever the server echoes."""

import json

import pytest
from werkzeug import Response

from kbc_iac.sandbox import TOKEN
from tests.support.busy_project import DB, config, row
from tests.support.faults import Tracker, load, save
from tests.support.server import refusal

# Any part of one gives it away, in any spelling.
SECRET, PLAINTEXT, SENSITIVE = 'canary-1"ž\n/canary-2', "canary-live", 'tweety-1"ž\n/tweety-2'
VARIABLES = "keboola.variables/vars"


def variables(**values):
    listed = [{"name": name, "value": value} for name, value in values.items()]
    return config("Vars", "keboola.variables", rows=[{"key": "set", "configuration": {"values": listed}}])


@pytest.fixture
def secretive(world):
    """An apply that writes a secret and a sensitive value, over a configuration with live plaintext."""
    world.settings('sensitive = ["hook"]\n[variables]\nhook = ""')
    world.environ |= {"KBC_SECRET_NEW": SECRET, "KBC_SECRET_OLD": "first", "KBC_VAR_hook": SENSITIVE}
    old = {"#old": "${secret.OLD}"}
    world.write({"db.yaml": config("Database", configuration={"parameters": old})})
    world.apply()
    world.ui.set_parameters(f"{DB}/db", **{"#old": PLAINTEXT})
    body = {"parameters": {**old, "hook": "${var.hook}"}}
    world.write(
        {"db.yaml": config("Database", configuration=body, rows=[row("a", **{"#new": "${secret.NEW}"})])}
    )
    return world


def assert_silent(text):
    assert [word for word in ("canary", "tweety", TOKEN) if word in text] == [], text


def test_nothing_shows_in_any_output_or_file(secretive):
    world, saved = secretive, secretive.directory / ".plan"
    commands = [
        *(
            (command, "--format", form)
            for command in ("plan", "drift")
            for form in ("text", "markdown", "json")
        ),
        ("plan", "--out", saved),
        ("apply", "--plan", saved),
        ("rollback", "--auto-approve"),
    ]
    for command in commands:
        run = world.run(*command, "-vv")
        assert run.code == (2 if command[0] == "drift" else 0), run.text
        assert "GET http" in run.err
        assert_silent(run.text)
    for path in world.directory.iterdir():
        assert_silent(path.read_text(encoding="utf-8"))
    assert b"canary-1" not in save(world)
    assert TOKEN.encode() not in save(world)
    assert {call.path for call in world.server.calls if "canary" in call.body} == {"/encrypt"}


@pytest.mark.parametrize("status", [400, 500])
def test_nothing_shows_when_any_request_is_echoed_in_an_error(secretive, status):
    world, beginning, rehearsal = secretive, save(secretive), Tracker()
    world.server.intercept = rehearsal
    world.apply()
    said = ""
    for name, call in rehearsal.seen.items():
        echo = f"ECHO {call.token} {call.body} {json.dumps(call.body)}"
        reply = Response(json.dumps({"error": echo, "exceptionId": echo}), status)
        load(world, beginning)
        world.server.intercept = tracker = Tracker({name: lambda _, reply=reply: reply})
        said += world.run("apply", "--auto-approve", "-vv").text
        assert tracker.fired == {name}
    assert "ECHO (hidden)" in said
    assert_silent(said)


def test_nothing_is_written_when_a_secret_cannot_be_encrypted(secretive):
    secretive.server.calls.clear()
    secretive.server.on(lambda call: call.path == "/encrypt", lambda _: refusal(500, "canary-1"), times=99)
    assert_silent(
        secretive.run("apply", "--auto-approve", "-vv").expect(1, "could not encrypt", "exception-7").text
    )
    assert secretive.server.writes == []


def test_a_plaintext_variable_that_is_on_its_way_out_is_not_written_again(world):
    world.write({"vars.yaml": variables(days="1")})
    world.apply()
    body = variables(days="1", **{"#key": PLAINTEXT})["rows"][0]["configuration"]
    world.ui.on("PUT", VARIABLES, "/rows/set", configuration=body)
    world.write({"vars.yaml": variables(days="2")})
    assert_silent(world.apply("--overwrite-drift").text)
    assert [call for call in world.server.writes if PLAINTEXT in call.body] == []
    world.assert_settled()
