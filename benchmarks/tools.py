"""The same jobs, done by kbc-iac and by Keboola's kbagent. Each works on a project of its own."""

import json
import os
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure
from kbc_iac.model.component_ids import is_journal_store
from kbc_iac.model.content import ResourceKey

CHANGES = 10
PROGRAM = Path(sys.executable).with_name("kbc-iac")
_API_PLAN = "import sys, kbc_iac; print(kbc_iac.plan(kbc_iac.load(sys.argv[1], 'prod')).has_changes)"


class Ours:
    def __init__(self, stack, folder, snapshot):
        self.owner = "benchmark"
        self._stack = stack
        self._snapshot = snapshot
        self._tree = folder / "tree"
        self._environ = {}
        self._environments = {}
        self._add_environment("prod", snapshot)

    def help(self):
        return measure(self._stack, [PROGRAM, "--help"], {}, "Usage")

    def pull(self):
        shutil.rmtree(self._tree, ignore_errors=True)
        self._write_settings()
        return self._run("pull", "--env", "prod", expect="added")

    def settle(self):
        self._set_secrets()
        self._run("apply", "--env", "prod", "--auto-approve")

    def write(self, files):
        for name, text in files.items():
            (self._tree / name).parent.mkdir(parents=True, exist_ok=True)
            (self._tree / name).write_text(text, encoding="utf-8")

    def configurations(self):
        """What the project holds now, as a snapshot without kbc-iac's journal."""
        listing = self._stack.sandbox.snapshot(self._environments["prod"])
        for component in listing:
            configs = component["configurations"]
            configs[:] = (c for c in configs if not is_journal_store(ResourceKey(component["id"], c["id"])))
        return listing

    def apply(self, *arguments):
        return self._run("apply", "--env", "prod", "--auto-approve", *arguments, expect="Apply complete")

    def plan(self):
        return self._run("plan", "--env", "prod", "--detailed-exitcode", expect="No changes")

    def plan_on_one_core(self):
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})  # only this thread's, which a child inherits
        try:
            return self.plan()
        finally:
            os.sched_setaffinity(0, cores)

    def plan_from_python(self):
        return measure(self._stack, [sys.executable, "-c", _API_PLAN, self._tree], self._environ, "False")

    def plan_sql(self):
        """Plans to rename a column in one transformation, which breaks the next one."""
        file = next(file for file in sorted(self._tree.rglob("*.sql")) if "{{ days }}" in file.read_text())
        text = file.read_text()
        file.write_text('"currency" AS "money"'.join(text.rsplit('"currency"', 1)))
        measured = self._run("plan", "--env", "prod", expect="unknown-column")
        file.write_text(text)
        return measured

    def change(self):
        _raise_ports(self._tree, "*.yaml")
        return self._run("apply", "--env", "prod", "--auto-approve", expect=f"{CHANGES} done")

    def create(self):
        """Creates the configurations alone, since kbagent cannot create a table."""
        name = self._add_environment(f"empty{len(self._environments)}", ())
        with TemporaryDirectory() as aside:
            shutil.move(self._tree / "storage", aside)
            measured = self._run("apply", "--env", name, "--auto-approve", expect="Apply complete")
            shutil.move(Path(aside, "storage"), self._tree)
        return measured

    def make_fleet(self, count):
        """Each client has a database host of its own, so half of the files differ between them."""
        for file in self._tree.rglob("*.yaml"):
            file.write_text(file.read_text().replace("host: db.example.com", "host: ${env.name}.example.com"))
        for number in range(count):
            theirs = json.dumps(self._snapshot).replace("db.example.com", f"client{number}.example.com")
            self._add_environment(f"client{number}", json.loads(theirs))
        self._run("apply", "--env", "client*", "--auto-approve")

    def plan_fleet(self, pattern):
        return self._run("plan", "--env", pattern, "--detailed-exitcode")

    def change_fleet(self, pattern, expect):
        """Applies one change to each client. The port is a new one, so every client that is applied differs."""
        _raise_ports(self._tree, "*.yaml", 1)
        return self._run("apply", "--env", pattern, "--auto-approve", expect=expect)

    def _set_secrets(self):
        texts = (file.read_text(encoding="utf-8") for file in self._tree.rglob("*.yaml"))
        self._environ |= {
            f"KBC_SECRET_{name}": "x" for text in texts for name in re.findall(r"secret\.(\w+)", text)
        }

    def _add_environment(self, name, snapshot):
        self._environments[name], self._environ[f"TOKEN_{name}"] = self._stack.new_project(snapshot)
        self._write_settings()
        return name

    def _write_settings(self):
        tables = (
            f'[environments.{name}]\nurl = "{self._stack.url}"\nproject_id = {number}\ntoken_env = "TOKEN_{name}"\n'
            for name, number in self._environments.items()
        )
        self._tree.mkdir(parents=True, exist_ok=True)
        top = f'format = 1\nowner = "{self.owner}"\n[rollout]\nwaves = [["*"]]\n'
        (self._tree / "kbc-iac.toml").write_text(top + "".join(tables))

    def _run(self, command, *arguments, expect=""):
        return measure(self._stack, [PROGRAM, command, self._tree, *arguments], self._environ, expect)


class Peer:
    def __init__(self, stack, folder, snapshot, program):
        self._stack = stack
        self._program = program
        self._folder = folder
        self._tree = folder / "tree"
        self._copies = 0
        self._environ = {
            "HOME": str(folder),
            "KBAGENT_CONFIG_DIR": str(folder / "config"),
            # Or it updates itself, and sends telemetry.
            "KBAGENT_AUTO_UPDATE": "false",
            "KBAGENT_SKIP_UPDATE": "1",
            "KBAGENT_DISABLE_TELEMETRY": "1",
            "DO_NOT_TRACK": "1",
        }
        folder.mkdir(parents=True)
        self._add_project("prod", snapshot)
        self.pull()

    def help(self):
        return measure(self._stack, [self._program, "--help"], self._environ, "Usage")

    def pull(self):
        shutil.rmtree(self._tree, ignore_errors=True)
        self._tree.mkdir()
        self._sync("init")
        return self._sync("pull", "--no-jobs", "--no-storage")

    def plan(self):
        return self._sync("diff", expect='"modified": 0')

    def change(self):
        _raise_ports(self._tree, "_config.yml")
        return self._sync("diff", expect=f'"modified": {CHANGES}').then(
            self._sync("push", expect=f'"updated": {CHANGES}')
        )

    def create(self):
        self._copies += 1
        name = self._add_project(f"empty{self._copies}", ())
        return self._run(
            "sync", "clone", "--target", name, "--source", self._tree, "--target-dir", self._folder / name
        )

    def _add_project(self, name, snapshot):
        self._environ["KBC_TOKEN"] = self._stack.new_project(snapshot)[1]
        self._run("project", "add", "--project", name, "--url", self._stack.url)
        del self._environ["KBC_TOKEN"]
        return name

    def _sync(self, command, *arguments, expect=""):
        return self._run("sync", command, "--project", "prod", "-d", self._tree, *arguments, expect=expect)

    def _run(self, *arguments, expect=""):
        return measure(self._stack, [self._program, "--json", *arguments], self._environ, expect)


def _raise_ports(tree, pattern, count=CHANGES):
    texts = ((file, file.read_text(encoding="utf-8")) for file in sorted(tree.rglob(pattern)))
    for file, text in [(file, text) for file, text in texts if " port: " in text][:count]:
        file.write_text(
            re.sub(r"(?<= port: )\d+", lambda port: str(int(port[0]) + 1), text), encoding="utf-8"
        )
