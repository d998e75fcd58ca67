"""Output that cannot be written ends in exit code 1, with one error."""

import io
import subprocess
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock

import pytest

from kbc_iac import cli
from tests.support.files import config, flow

FULL = Path("/dev/full")
ERROR = "error[file-error]: cannot write the output: No space left on device"

pytestmark = pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")


@pytest.fixture
def world(world):
    world.settings('default_environment = "prod"\n[environments.local]\nsandbox = true')
    world.write({"orders.yaml": config("Orders"), "nightly.yaml": flow("Nightly", "config.orders")})
    return world


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{command} --format {output_format} --env {environments}"
            for command in ("plan", "drift")
            for output_format in ("text", "json", "markdown")
            for environments in ("prod", "prod,local")
        ),
        "apply --auto-approve",
        "apply --auto-approve --env prod,local",
        "validate",
        "validate --format json",
        "explain config.orders",
        "graph",
        "lineage",
        "lineage --format html",
        "pull",
        "schema",
        "mv config.orders config.sales",
        "--help",
        "--version",
    ],
)
def test_a_full_standard_output(world, monkeypatch, line):
    monkeypatch.chdir(world.directory)
    errors, full = io.StringIO(), FULL.open("w")

    with (
        mock.patch.dict("os.environ", world.environ, clear=True),
        redirect_stdout(full),
        redirect_stderr(errors),
    ):
        code = cli.execute(line.split())
    with suppress(OSError):
        full.close()

    assert (code, errors.getvalue().strip(), world.server.writes) == (1, ERROR, [])


def test_python_adds_nothing_as_it_exits(world):
    with FULL.open("w") as full:
        process = world.start("plan", "--detailed-exitcode", stdout=full, stderr=subprocess.PIPE)

    assert (process.communicate()[1].strip(), process.returncode) == (ERROR, 1)


@pytest.mark.parametrize(
    ("line", "result"),
    [("plan --no-such-option", ""), ("plan --env nowhere --format json", '"unknown-environment"')],
)
def test_a_full_standard_error(world, line, result):
    with FULL.open("w") as full:
        process = world.start(*line.split(), stderr=full)

    assert result in process.communicate()[0]
    assert process.returncode == 1
