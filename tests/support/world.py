"""A project directory, a sandbox on loopback, and the command line between them."""

import io
import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from unittest import mock

from kbc_iac import cli
from kbc_iac.sandbox import PROJECT_ID, TOKEN, Quirks, Sandbox
from tests.support.server import Server
from tests.support.short_cut import served
from tests.support.ui import Ui

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        return self.out + self.err

    def expect(self, code, *texts):
        assert self.code == code, self.text
        for text in texts:
            assert text in self.text
        return self


def run_command(arguments, environ):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.dict(os.environ, environ, clear=True),
        mock.patch.object(sys, "stdin", io.StringIO()),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        code = cli.execute(arguments)
    return Run(code, out.getvalue(), err.getvalue())


class World:
    """Its one environment is `prod`. `environ` is all that a command sees of the shell."""

    def __init__(self, directory, sandbox, server, url):
        self.directory = directory
        self.sandbox = sandbox
        self.server = server
        self.url = url
        self.ui = Ui(sandbox)
        self.environ = {"KBC_STORAGE_API_TOKEN": TOKEN, "PATH": os.environ["PATH"]}
        self.settings()

    def settings(self, top="", environment="", *, owner="test", project_id=PROJECT_ID):
        """Writes kbc-iac.toml, with more lines at its top level and in its environment."""
        prod = f'[environments.prod]\nurl = "{self.url}"\nproject_id = {project_id}\n{dedent(environment)}\n'
        self.write({"kbc-iac.toml": f'format = 1\nowner = "{owner}"\n{dedent(top)}\n{prod}'})

    def write(self, files):
        """Text is dedented, None removes the file, and anything else is written as JSON, which is YAML too."""
        for name, content in files.items():
            path = self.directory / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                text = (
                    dedent(content).lstrip("\n")
                    if isinstance(content, str)
                    else json.dumps(content, indent=2)
                )
                path.write_text(text, encoding="utf-8", newline="")

    def read(self, name):
        return (self.directory / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        assert old in self.read(name)
        (self.directory / name).write_text(self.read(name).replace(old, new), encoding="utf-8")

    def run(self, command, *arguments):
        return run_command([command, str(self.directory), *map(str, arguments)], self.environ)

    def start(self, command, *arguments, **options):
        """The command as a process of its own."""
        line = [sys.executable, "-m", "kbc_iac", *command.split(), str(self.directory), *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(line, env=self.environ, text=True, **pipes | options)

    def plan(self, *arguments):
        return self.run("plan", "--format", "json", *arguments).json

    def steps(self, *arguments):
        """The plan as lines such as `create config.orders` and `delete config.old BLOCKED`."""
        plan = self.plan(*arguments)
        assert [found for found in plan["diagnostics"] if found["severity"] == "error"] == []
        return [
            f"{one['action']} {one['address']}" + " BLOCKED" * bool(one["blocked"]) for one in plan["changes"]
        ]

    def apply(self, *arguments):
        return self.run("apply", "--auto-approve", *arguments).expect(0)

    def assert_settled(self):
        """Nothing to change, nothing to record, and no drift."""
        plan = self.run("plan", "--format", "json").expect(0).json
        assert (plan["changes"], plan["drift"]) == ([], [])


@contextmanager
def open_world(directory, quirks=None):
    with closing(Sandbox(quirks=quirks or Quirks())) as sandbox:
        server = Server(sandbox)
        with served(server) as url:
            yield World(directory, sandbox, server, url)
