"""Follows a page of the manual as a reader would, in an empty folder that holds a copy of projects/.

From top to bottom:

- a block whose first line is a comment with a file's name is saved as that file;
- a `diff` block that starts the same way edits that file;
- in a `console` block each `$ command` is run, and must print what follows it. A line `...` stands for
  lines that are left out. Each must succeed, unless a comment such as `<!-- exits with 2 -->` is above the block;
- `<!-- given: NAME -->` runs the function of that name in `situations.py`, for what a reader cannot type.

Nothing else is run. No token is set, so no command can reach a real project.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from difflib import SequenceMatcher
from functools import partial
from itertools import groupby
from pathlib import Path
from unittest import mock

from kbc_iac import cli
from tests.docs.situations import SITUATIONS
from tests.support.world import REPOSITORY

_STEP = re.compile(
    r"^<!-- given: (?P<given>.*?) -->$"
    r"|^(?P<opening>(?:<!-- exits with (?P<code>\d) -->\n)?```(?P<language>\w*)\n)(?P<body>.*?)^```$",
    re.M | re.S,
)
_FILE_NAME = re.compile(r"(?:#|--) ([\w./-]+\.\w+)\n")
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_DIGEST = re.compile(r"\b[0-9a-f]{16}\b")  # differs from run to run, as the ciphers that it covers do
_SNAPSHOT = re.compile(r"(?<=the snapshot )\d+")
_LEFT_OUT = "..."


def with_real_output(page, folder):
    """The page's text, with each output that is out of date replaced by what the command printed."""
    shutil.copytree(REPOSITORY / "projects", folder / "projects", ignore=shutil.ignore_patterns(".*"))
    reader = _Reader(folder)
    with chdir(folder):
        return _STEP.sub(reader.follow, page)


class _Reader:
    def __init__(self, home):
        self._home = home.resolve()
        self._environ = {"PATH": os.environ["PATH"], "GIT_CEILING_DIRECTORIES": str(self._home.parent)}

    def follow(self, step):
        if step["given"]:
            SITUATIONS[step["given"]]()
        elif step["language"] == "console":
            body = _COMMAND.sub(partial(self._refresh, int(step["code"] or 0)), step["body"])
            return f"{step['opening']}{body}```"
        elif named := _FILE_NAME.match(step["body"]):
            path = Path(named[1])
            text = _edited(path, step["body"]) if step["language"] == "diff" else step["body"]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return step[0]

    def _refresh(self, expected_code, example):
        command, shown = example.groups()
        code, output = self._run(command)
        assert code == expected_code, f"$ {command}\n{output}"
        lines = refreshed(shown.splitlines(), _repeatable(output.replace(str(self._home), "/home/you")))
        return "".join(f"{line}\n" for line in (f"$ {command}", *lines))

    def _run(self, command):
        """The exit code, and both streams as a terminal would show them."""
        match shlex.split(command):
            case ["cd", folder]:
                os.chdir(folder)
                return 0, ""
            case ["export", assignment]:
                self._environ.update([assignment.split("=", 1)])
                return 0, ""
            case ["kbc-iac", *arguments]:  # in this process, which saves half a second each time
                output = io.StringIO()
                with (
                    mock.patch.dict(os.environ, self._environ, clear=True),
                    mock.patch.object(sys, "stdin", io.StringIO()),
                    redirect_stdout(output),
                    redirect_stderr(output),
                ):
                    return cli.execute(arguments), output.getvalue()
            case words:
                pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                done = subprocess.run(words, env=self._environ, text=True, **pipes)
                return done.returncode, done.stdout


def _edited(path, diff):
    lines = diff.splitlines()[1:]
    before = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("+"))
    after = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("-"))
    text = path.read_text("utf-8")
    assert text.count(before) == 1, f"{path} should hold these lines once:\n{before}"
    return text.replace(before, after)


def _repeatable(output):
    """Its lines, without what differs from run to run: times, snapshots' ids, and the order in which writes end."""
    lines = _SNAPSHOT.sub("48213", _TIME.sub("2026-03-02T09:30:00", output)).splitlines()
    runs = groupby(lines, lambda line: line.startswith("done "))
    return [line for is_progress, run in runs for line in (sorted(run) if is_progress else run)]


def refreshed(shown, real):
    """`shown` if it agrees with `real`. Otherwise `real`, with about the same parts left out."""
    pattern = "".join(r"(?:.*\n)+?" if line == _LEFT_OUT else re.escape(f"{line}\n") for line in shown)
    if re.fullmatch(_DIGEST.sub("DIGEST", pattern), _DIGEST.sub("DIGEST", "\n".join([*real, ""]))):
        return shown
    lines = []
    for _, start, end, real_start, real_end in SequenceMatcher(None, shown, real, False).get_opcodes():
        old, new = shown[start:end], real[real_start:real_end]
        if _LEFT_OUT in old:
            head, tail = old.index(_LEFT_OUT), old[::-1].index(_LEFT_OUT)
            if len(new) > head + tail:
                new = [*new[:head], _LEFT_OUT, *new[len(new) - tail :]]
        lines += new
    return lines
