"""Exit codes, and the forms of arguments and variables that click does not know, such as `[DIR] OLD NEW`."""

import pytest

from tests.promises import situations
from tests.promises.pins import released
from tests.support.world import run_command

CASES = [line.split(maxsplit=3) for line in released("exit_codes.txt")]


@pytest.mark.parametrize("situation", dict.fromkeys(case[0] for case in CASES))
def test_commands_keep_their_exit_codes(world, monkeypatch, situation):
    getattr(situations, situation)(world)
    monkeypatch.chdir(world.directory)

    for _, exit_code, error, line in (case for case in CASES if case[0] == situation):
        variables, _, arguments = line.partition("kbc-iac ")
        environ = world.environ | dict(variable.split("=") for variable in variables.split())
        run = run_command(arguments.split(), environ)

        assert run.code == int(exit_code), f"`{line}` exits with {run.code}, not {exit_code}:\n{run.text}"
        assert error == "-" or error in run.text, f"`{line}` no longer reports {error}:\n{run.text}"


def test_the_exit_code_reaches_the_shell(world):
    situations.new(world)

    with world.start("plan", "--detailed-exitcode") as process:
        output, _ = process.communicate()

    assert process.returncode == 2, output
