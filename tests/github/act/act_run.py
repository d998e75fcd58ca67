"""Runs a workflow with act, on this machine and with no container."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from kbc_iac.sandbox import serve
from tests.github.act.git_server import git_server
from tests.github.hub import NAME
from tests.github.runner import SOURCE, Run, read_yaml
from tests.support.world import REPOSITORY

_STAND_INS = Path(__file__).parent / "actions"
_SOURCE_FILES = ("action.yml", "pyproject.toml", "uv.lock", "README.md", "LICENSE")
_QUEUE = re.compile(r"^  queue: max\b.*\n", re.MULTILINE)
_FLAGS = (
    "--platform=ubuntu-latest=-self-hosted",
    "--container-daemon-socket=-",
    "--no-cache-server",
    "--artifact-server-addr=127.0.0.1",  # with no path, it does not start at all
    "--action-offline-mode",
    "--no-skip-checkout",
    "--insecure-secrets",  # they are dummies, and masking would hide a leak from the tests
    "--json",
)


def act(folder, *arguments):
    """Starts act in an empty folder that is also its home, so that it reads nobody's settings."""
    environ = {name: value for name, value in os.environ.items() if name.startswith("UV_")} | {
        "PATH": os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath]),
        "HOME": str(folder),
        "LANG": "C.UTF-8",
        "TERM": "dumb",  # act gives each step a terminal, and GitHub does not
        "GIT_TERMINAL_PROMPT": "0",  # or git, if it has no token, waits there for a password
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": f"unix://{folder}/no-docker",  # or it looks for a socket
        "GOMAXPROCS": "1",  # its jobs share the map of local repositories, with no lock
    }
    program = shutil.which("act")
    assert program, "run this as `make test-workflows`"
    line = [program, *_FLAGS, *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(line, cwd=folder, env=environ, stdin=subprocess.DEVNULL, timeout=300, **output)


class ActRun(Run):
    """act has no environments and no permissions, so all jobs get the same secrets and the same token."""

    def run_jobs(self):
        with tempfile.TemporaryDirectory() as name, serve(git_server(self.hub)) as git_url:
            folder = Path(name).resolve()
            (folder / "artifacts").mkdir()
            # The only edit. act refuses a file that has this key, and it ignores all of `concurrency`.
            (folder / self.workflow).write_text(_QUEUE.sub("", self.text), "utf-8")
            (folder / "event.json").write_text(json.dumps(self._event()))
            done = act(
                folder,
                self.event,
                f"--workflows={self.workflow}",
                "--eventpath=event.json",
                f"--actor={self.actor}",
                *_options("env", self._variables(folder, git_url)),
                *_options("secret", self._secrets()),
                *_options("local-repository", self._actions(folder)),
            )
            self.artifacts = {str(file): file.read_bytes() for file in folder.glob("artifacts/*/*")}
        self._read_log(done.stdout)
        assert (done.returncode != 0) == ("failure" in self.results.values()), self.log
        assert "Traceback" not in self.log

    def _event(self):
        inputs = {name: str(value).lower() if value is True else value for name, value in self.inputs.items()}
        return self.payload | {"inputs": inputs} if inputs else self.payload

    def _variables(self, folder, git_url):
        return {
            "GITHUB_API_URL": self.hub.url,
            "GITHUB_SERVER_URL": git_url,  # which is also where act asks for an action that has no stand-in
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_REF": self.ref,
            "GITHUB_RUN_ID": self.id,
            "GITHUB_RUN_ATTEMPT": self.attempt,
            "SHA_REF": self.sha,
            "ARTIFACTS": folder / "artifacts",
            "INSTALLED_UV": Path(sys.executable).with_name("uv"),
            "UV_OFFLINE": "1",
            "UV_TOOL_DIR": "${{ runner.temp }}/tools",  # as if each job had a machine of its own
            # uv finds a package in its cache by the index, which the user's uv.toml may name.
            "XDG_CONFIG_HOME": os.environ.get("XDG_CONFIG_HOME", Path.home() / ".config"),
        }

    def _secrets(self):
        token = self.hub.new_token(dict.fromkeys(("contents", "issues", "pull-requests"), "write"))
        secrets = self.hub.secrets | {"GITHUB_TOKEN": token}
        for of_environment in self.hub.environments.values():
            secrets |= of_environment
        return secrets

    def _actions(self, folder):
        """Maps each action to a folder. kbc-iac's own is real, and is copied to leave out .venv."""
        source = folder / "source"
        shutil.copytree(REPOSITORY / "kbc_iac", source / "kbc_iac", ignore=shutil.ignore_patterns("*.pyc"))
        for name in _SOURCE_FILES:
            shutil.copy(REPOSITORY / name, source)
        actions, own = {SOURCE: source}, read_yaml((source / "action.yml").read_text("utf-8"))["runs"]
        for step in (step for job in (own, *self.definition["jobs"].values()) for step in job["steps"]):
            if "@" in step.get("uses", ""):
                actions[step["uses"]] = stand_in = _STAND_INS / step["uses"].partition("@")[0]
                known = read_yaml((stand_in / "action.yml").read_text("utf-8"))["inputs"]
                assert set(step.get("with", {})) <= set(known), f"{stand_in} lacks an input"
        return actions

    def _read_log(self, output):
        """A job that act does not mention was skipped. A matrix has failed if one of its jobs has."""
        self.results = dict.fromkeys(self.definition["jobs"], "skipped")
        for line in output.splitlines():
            entry = json.loads(line) if line.startswith("{") else {"msg": line}
            if entry.get("command") == "summary":
                self.summary += entry["content"]
            elif _is_worth_reading(entry):
                self.log += f"[{entry.get('job', 'act').strip()}] {entry['msg'].rstrip()}\n"
            if "jobResult" in entry and self.results[entry["jobID"]] != "failure":
                self.results[entry["jobID"]] = entry["jobResult"]


def _is_worth_reading(entry):
    """Keeps what the steps printed and what went wrong, and drops act's account of its own work."""
    printed = entry.get("raw_output") or entry.get("command") == "notice"
    return printed or entry.get("level") != "info" or entry.get("stepResult") == "failure"


def _options(flag, values):
    return [f"--{flag}={name}={value}" for name, value in values.items()]
