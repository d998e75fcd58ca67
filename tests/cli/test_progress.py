"""A terminal shows how far long work has come. Nothing of that stays on it, or reaches a log."""

import os
import re
import subprocess
from contextlib import suppress

import pytest

from tests.support.files import config

pty = pytest.importorskip("pty", reason="needs a terminal")


def on_terminal(start, *arguments):
    """All that the command writes to a terminal."""
    screen, terminal = pty.openpty()
    process = start(*arguments, stdout=terminal, stderr=terminal)
    os.close(terminal)
    written = b""
    with suppress(OSError):  # Linux's way to say that it has ended
        while chunk := os.read(screen, 4096):
            written += chunk
    os.close(screen)
    process.wait()
    return written.decode()


def left_on_screen(written):
    lines = []
    for line in re.sub(r"\x1b\[[\d;]*m", "", written).split("\n"):
        shown = ""
        for text in line.split("\r"):
            shown = text + shown[len(text) :]
        lines.append(shown.rstrip())
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("arguments", "steps"),
    [
        (["plan"], ["Reading the files... 50%", "Reading from Keboola...", "Describing the changes... 75%"]),
        (["plan", "-vv"], ["Reading from Keboola..."]),
        (["pull", "--new"], ["Converting to files...", "Checking tables and columns..."]),
        (["validate"], ["Checking the configurations... 25%"]),
    ],
)
def test_a_terminal_shows_each_step_and_keeps_only_the_result(world, start, arguments, steps):
    world.write({f"c{number}.yaml": config(f"C{number}") for number in range(4)})
    world.ui.create("keboola.ex-http/rates")

    written = on_terminal(start, *arguments)

    assert [step for step in steps if step not in written] == []
    assert not re.search(r"\.\.\.|%", left_on_screen(written))


def test_a_terminal_shows_that_a_module_is_being_downloaded(world, start, tmp_path):
    written = on_terminal(start, "module get", str(tmp_path), "--ref", "v1")
    assert "Downloading the module..." in written
    assert "Downloading" not in left_on_screen(written)


def test_an_error_takes_the_place_of_the_progress(world, start):
    world.settings(project_id=2)
    written = on_terminal(start, "plan")
    assert "Reading from Keboola..." in written
    assert left_on_screen(written) == world.run("plan").expect(1).err


def test_a_log_gets_no_progress(world, start):
    world.write({"a.yaml": config("A")})
    _, errors = start("plan", stderr=subprocess.PIPE).communicate()
    assert errors == ""


@pytest.mark.parametrize("variable", [{"CI": "true"}, {"TERM": "dumb"}])
def test_a_terminal_that_only_feeds_a_log_gets_no_progress(world, start, variable):
    world.environ |= variable
    written = on_terminal(start, "plan")
    assert "No changes." in written
    assert "Reading" not in written
