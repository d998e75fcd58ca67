"""A quick model of GitHub's runner, which fails on any part of a workflow that it does not know.

It has what act lacks: each job's permissions and environment secrets, forks and re-runs. It installs nothing and
starts no kbc-iac process, which `tests/github/act/` does.
"""

import fnmatch
import io
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import count
from pathlib import Path
from unittest import mock

import yaml

from kbc_iac import cli
from tests.github.expressions import should_run, text_of, value_of
from tests.github.hub import NAME, git, link

SOURCE = f"example/kbc-iac@{'5' * 40}"  # stands for this checkout

_JOB_KEYS = "name needs if runs-on timeout-minutes permissions outputs strategy environment steps"
_LEAVE_ARGUMENTS = '#!/bin/sh\nprintf "%s\\0" "$@" > "$RUNNER_TEMP/arguments"'


def _known(definition, keys):
    assert set(definition) <= set(keys.split()), f"unknown: {set(definition) - set(keys.split())}"
    return definition


def read_yaml(text):
    return yaml.load(text, yaml.BaseLoader)  # `on` and `false` stay text


@dataclass
class Run:
    """One run of a workflow. Bash runs every step, but for speed it hands kbc-iac's arguments to this process."""

    hub: object
    workflow: str
    event: str
    ref: str
    sha: str
    payload: dict = field(default_factory=dict)
    inputs: dict = field(default_factory=dict)
    actor: str = "dana"
    attempt: int = 0
    id: int = field(default_factory=count(42).__next__)  # a re-run keeps it

    def start(self):
        self.attempt += 1
        self.results, self.artifacts, self.log, self.summary = {}, {}, "", ""
        self.text = git(self.hub.path, "show", f"{self.sha}:.github/workflows/{self.workflow}")
        self.definition = _known(read_yaml(self.text), "name on permissions concurrency env jobs")
        trigger = self.definition["on"][self.event]
        if self.event in ("push", "pull_request", "merge_group"):
            assert "main" in _known(trigger, "branches types")["branches"]
        if "action" in self.payload:
            assert self.payload["action"] in trigger.get("types", ["opened", "synchronize", "reopened"])
        declared = trigger["inputs"] if self.event == "workflow_dispatch" and trigger else {}
        assert set(self.inputs) <= set(declared)
        self.given = {name: one.get("default", "") for name, one in declared.items()} | self.inputs
        self.run_jobs()
        return self

    def run_jobs(self):
        self.environs = {}  # by job and target: the variables that its steps saw
        jobs, done = self.definition["jobs"], {}
        needs = {name: job.get("needs", []) for name, job in jobs.items()}
        needs = {name: [needed] if isinstance(needed, str) else needed for name, needed in needs.items()}
        for name in TopologicalSorter(needs).static_order():
            done[name] = self._job(
                name, _known(jobs[name], _JOB_KEYS), {one: done[one] for one in needs[name]}
            )
            self.results[name] = done[name]["result"]

    def expect(self, conclusion, *texts):
        assert ("failure" if "failure" in self.results.values() else "success") == conclusion, self.log
        for text in texts:
            assert text in self.log
        return self

    @property
    def is_trusted(self):
        head = self.payload.get("pull_request", {}).get("head")
        return self.actor != "dependabot[bot]" and (head is None or head["repo"]["full_name"] == NAME)

    def _job(self, name, job, needs):
        github = {"ref": self.ref, "event": self.payload, "repository": NAME}
        contexts = {"needs": needs, "inputs": self.given, "github": github}
        if not should_run(job, all(one["result"] == "success" for one in needs.values()), contexts):
            return {"result": "skipped"}
        legs = [{}]
        if strategy := job.get("strategy"):
            assert _known(strategy, "fail-fast matrix")["fail-fast"] == "false"
            ((key, values),) = strategy["matrix"].items()
            values = values if isinstance(values, list) else value_of(values, contexts)
            legs = [{key: value} for value in reversed(values)]  # no order is promised
            assert legs, "an empty matrix is an error"
        outcomes = []
        for leg in legs:
            with tempfile.TemporaryDirectory() as folder:
                machine = _Machine(self, job, Path(folder), contexts | {"matrix": leg})
                outcomes.append(machine.work())
                self.environs[name, leg.get("target")] = machine.seen
        return {
            "result": "success" if all(ok for ok, _ in outcomes) else "failure",
            "outputs": outcomes[-1][1],
        }


class _Machine:
    def __init__(self, run, job, folder, contexts):
        self.run, self.job, self.folder = run, job, folder
        self.workspace, self.temp = folder / "workspace", folder / "temp"
        self.temp.mkdir()
        hub, permissions = run.hub, job["permissions"]
        environment, self.seen = text_of(job.get("environment", ""), contexts), {}
        secrets = hub.secrets | hub.environments.get(environment, {}) if run.is_trusted else {}
        self.token = hub.new_token(permissions if run.is_trusted else dict.fromkeys(permissions, "read"))
        github = contexts["github"] | {"token": self.token}
        self.contexts = contexts | {"github": github, "secrets": secrets, "steps": {}}
        self.contexts["runner"] = {"temp": str(self.temp)}
        (folder / "event.json").write_text(json.dumps(run.payload))
        self.environ = {
            "PATH": os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath]),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTOR": run.actor,
            "GITHUB_API_URL": hub.url,
            "GITHUB_EVENT_NAME": run.event,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_REF": run.ref,
            "GITHUB_REF_NAME": run.ref.split("/", 2)[2],
            "GITHUB_REPOSITORY": NAME,
            "GITHUB_RUN_ATTEMPT": str(run.attempt),
            "GITHUB_RUN_ID": str(run.id),
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_SHA": run.sha,
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "GITHUB_WORKSPACE": str(self.workspace),
            **self._texts(run.definition.get("env", {}), self.contexts),
        }

    def work(self):
        ok = self._steps(self.job["steps"], self.contexts)
        return ok, self._texts(self.job.get("outputs", {}), self.contexts)

    def _texts(self, written, contexts):
        return {name: text_of(value, contexts) for name, value in written.items()}

    def _steps(self, steps, contexts):
        ok = True
        for step in steps:
            if not should_run(step, ok, contexts):
                continue
            if "uses" in step:
                given = self._texts(_known(step, "uses with if").get("with", {}), contexts)
                ok &= self._use(step["uses"], {name.replace("-", "_"): text for name, text in given.items()})
            else:
                ok &= self._shell(_known(step, "id run env shell"), contexts)
        return ok

    def _use(self, action, given):
        if action == SOURCE:
            self._install()
            return True
        if action.startswith("./"):
            assert not given
            text = (self.workspace / action / "action.yml").read_text("utf-8")
            runs = _known(read_yaml(text), "name description runs")["runs"]
            assert runs["using"] == "composite"
            return self._steps(runs["steps"], {})
        {
            "actions/checkout": self._checkout,
            "actions/upload-artifact": self._upload,
            "actions/download-artifact": self._download,
        }[action.partition("@")[0]](**given)
        return True

    def _shell(self, step, contexts):
        assert "${{" not in step["run"], "text from outside must not become part of a script"
        assert step.get("shell", "bash") == "bash"
        environ = self.environ | self._texts(step.get("env", {}), contexts)
        self.seen |= environ
        output, summary, arguments = self.folder / "output", self.folder / "summary", self.temp / "arguments"
        output.write_text("")
        summary.write_text("")
        line = ["bash", "-e", "-c", step["run"]]
        done = subprocess.run(line, cwd=self.workspace, env=environ, capture_output=True, encoding="utf-8")
        code, log = done.returncode, io.StringIO()
        if arguments.exists():
            with (
                mock.patch.dict(os.environ, environ, clear=True),
                chdir(self.workspace),
                redirect_stdout(log),
                redirect_stderr(log),
            ):
                code = cli.execute(arguments.read_text().split("\0")[:-1])
            arguments.unlink()
        self.run.log += f"\n$ {step['run']}\n{done.stdout}{done.stderr}{log.getvalue()}"
        assert "Traceback" not in done.stderr, done.stderr
        assert summary.stat().st_size <= 2**20
        self.run.summary += summary.read_text(encoding="utf-8")
        if "id" in step:
            outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
            contexts["steps"][step["id"]] = {"outputs": outputs}
        return code == 0

    def _checkout(self, persist_credentials):
        assert persist_credentials == "false"
        link(self.workspace, self.run.hub.path, self.run.sha)
        (self.workspace / ".git/shallow").write_text(f"{self.run.sha}\n")
        if self.job["permissions"]["contents"] != "write":
            with (self.workspace / ".git/config").open("a") as config:
                config.write("pushurl = refused\n")
        git(self.workspace, "read-tree", "-u", "--reset", "HEAD")

    def _upload(self, name, path, overwrite, retention_days):
        assert name not in self.run.artifacts
        if files := {file.name: file.read_bytes() for file in Path(path).glob("*")}:
            self.run.artifacts[name] = files

    def _download(self, pattern, path, merge_multiple):
        assert merge_multiple == "true"
        for name in fnmatch.filter(self.run.artifacts, pattern):
            Path(path).mkdir(exist_ok=True)
            for file, content in self.run.artifacts[name].items():
                Path(path, file).write_bytes(content)

    def _install(self):
        program = self.temp / "bin/kbc-iac"
        program.parent.mkdir()
        program.write_text(_LEAVE_ARGUMENTS)
        program.chmod(0o755)
        self.environ["PATH"] = os.pathsep.join([str(program.parent), self.environ["PATH"]])
