"""A team's clone, its repository on GitHub, and its Keboola projects."""

import copy
import re
import shutil
from contextlib import ExitStack, closing, contextmanager

from kbc_iac.sandbox import TOKEN, Sandbox
from tests.github.hub import BOT, NAME, Hub, git, link
from tests.github.runner import SOURCE, Run
from tests.support.server import Server
from tests.support.short_cut import served
from tests.support.world import World

ORDERS, REPORT = "keboola.ex-db-mysql/orders", "keboola.wr-db-mysql/report"
READ_TOKEN = "token-of-a-reader"
PASSWORD = "correct horse"
FILES = {
    "orders.yaml": """
        kind: config
        component: keboola.ex-db-mysql
        name: Orders
        configuration:
          parameters:
            limit: 10
            host: db-1
            "#password": ${secret.DB_PASSWORD}
    """,
    "report.yaml": """
        kind: config
        component: keboola.wr-db-mysql
        name: Report
        configuration:
          parameters:
            table: daily
    """,
}


class Team:
    """The project is in the folder `shop`, and has been applied to each of its environments."""

    new_run = Run

    def __init__(self, clone, hub, worlds):
        self.clone, self.hub, self.worlds = clone, hub, worlds
        self.files = worlds["prod"]
        settings = 'format = 1\nowner = "shop"\n[environments.local]\nsandbox = true\n'
        for name, world in worlds.items():
            settings += (
                f'[environments.{name}]\nurl = "{world.url}"\nproject_id = 1\ntoken_env = "T_{name}"\n'
            )
            world.environ |= {f"T_{name}": TOKEN, "KBC_SECRET_DB_PASSWORD": PASSWORD, "KBC_IAC_ENV": name}
            hub.secrets[f"KBC_READ_TOKEN_SHOP_{name.upper()}"] = READ_TOKEN
            hub.environments[f"shop-{name}"] = {"KBC_WRITE_TOKEN": TOKEN, "KBC_SECRET_DB_PASSWORD": PASSWORD}
        self.files.write({"kbc-iac.toml": settings, **FILES})
        link(clone, hub.path, "ref: refs/heads/main")
        self.files.run("init", "--github", "--github-action", SOURCE).expect(0)
        self.push("main")

    def ui(self, name="prod"):
        return self.worlds[name].ui

    def push(self, branch):
        git(self.clone, "add", "--all")
        git(self.clone, "commit", "-q", "--allow-empty", "-m", f"Work on {branch}")
        self._publish(branch)

    def switch(self, branch="main"):
        git(self.clone, "checkout", "-q", "--detach", self.hub.branch(branch)["object"]["sha"])

    def propose(self, branch, *edit, source=NAME):
        """Opens a pull request with this edit, and whatever else is in the clone. Returns its number."""
        if edit:
            self.files.edit(*edit)
        self.push(branch)
        self.switch()
        return self.hub.open_pull(branch, branch, "main", by="dana", source=source)["number"]

    def amend(self, number, *edit):
        branch = self.hub.pull(number)["head"]["ref"]
        self.switch(branch)
        self.files.edit(*edit)
        self.push(branch)
        self.switch()

    def plan(self, number, **options):
        """The workflow runs on what a merge would give."""
        pull, ref = copy.deepcopy(self.hub.pull(number)), f"refs/pull/{number}/merge"
        sha = self._join(pull, "merge")
        self.switch()
        return self._run("plan", "pull_request", ref, sha, payload={"pull_request": pull}, **options)

    def preview(self, number, action="synchronize", **options):
        """Once it is merged, the workflow runs on the default branch."""
        pull, ref = copy.deepcopy(self.hub.pull(number)), f"refs/pull/{number}/merge"
        payload = {"action": action, "pull_request": pull}
        if pull["merged_at"]:
            return self._on_branch("preview", "pull_request", payload=payload, **options)
        sha = self._join(pull, "merge")
        self.switch()
        return self._run("preview", "pull_request", ref, sha, payload=payload, **options)

    def enqueue(self, number):
        """A merge queue checks the merge on a branch of its own."""
        ref, sha = (
            f"refs/heads/gh-readonly-queue/main/pr-{number}",
            self._join(self.hub.pull(number), "merge"),
        )
        self.switch()
        return self._run("plan", "merge_group", ref, sha, payload={"merge_group": {"head_sha": sha}})

    def merge(self, number, method="merge"):
        pull = self.hub.pull(number)
        pull |= {"merge_commit_sha": self._join(pull, method), "merged_at": "2026-01-31", "state": "closed"}
        self._publish("main")
        return pull["merge_commit_sha"]

    def apply(self, commit=None):
        """The run for a push of this commit, or of the newest."""
        if commit:
            return self._run("apply", "push", "refs/heads/main", commit)
        return self._on_branch("apply", "push")

    def cron(self):
        return self._on_branch("drift", "schedule")

    def by_hand(self, workflow, branch="main", **inputs):
        inputs = {name.replace("_", "-"): value for name, value in inputs.items()}
        return self._on_branch(workflow, "workflow_dispatch", branch, inputs=inputs)

    def comment(self, number):
        (ours,) = [one for one in self.hub.comments_on(number) if one["user"]["login"] == BOT]
        return ours["body"]

    def drift_issues(self):
        return [one for one in self.hub.list_issues("open") if one["title"].startswith("Keboola drift")]

    def _publish(self, branch):
        (self.hub.path / "refs/heads" / branch).write_text(f"{self._head()}\n")

    def _head(self):
        """On no branch, the file holds the commit itself."""
        head = (self.clone / ".git/HEAD").read_text().strip()
        return git(self.clone, "rev-parse", "HEAD") if head.startswith("ref:") else head

    def _join(self, pull, method):
        self.switch()
        head = pull["head"]["sha"]
        if method == "rebase":
            git(self.clone, "cherry-pick", f"HEAD..{head}")
        else:
            git(
                self.clone,
                "merge",
                "-q",
                "--no-commit",
                "--squash" if method == "squash" else "--no-ff",
                head,
            )
            git(self.clone, "commit", "-q", "--allow-empty", "-m", f"Merge {pull['title']}")
        return self._head()

    def _on_branch(self, workflow, event, branch="main", **options):
        sha = self.hub.branch(branch)["object"]["sha"]
        return self._run(workflow, event, f"refs/heads/{branch}", sha, **options)

    def _run(self, workflow, *arguments, **options):
        run = self.new_run(self.hub, f"kbc-iac-{workflow}.yml", *arguments, **options).start()
        left_behind = "".join(
            [run.log, run.summary, str(run.artifacts), str(self.hub.comments), str(self.hub.issues)]
        )
        for secret in (PASSWORD, TOKEN, READ_TOKEN, "job-token-", "KBC::"):
            assert secret not in left_behind
        return run


def digest_to_approve(run):
    return re.search(r"`approve` set to (\w+)", run.log)[1]


@contextmanager
def _open_world(directory, database):
    with closing(Sandbox(database)) as sandbox, served(server := Server(sandbox)) as url:
        yield World(directory, sandbox, server, url)


def applied_project(folder):
    """The data of a Keboola project that FILES have been applied to. Each environment starts as a copy."""
    with _open_world(folder / "shop", folder / "applied.sqlite") as world:
        world.sandbox.add_token(READ_TOKEN, role="readOnly")
        world.environ["KBC_SECRET_DB_PASSWORD"] = PASSWORD
        world.settings(owner="shop")
        world.write(FILES)
        world.apply()
    return folder / "applied.sqlite"


@contextmanager
def open_team(folder, applied, *environments):
    with ExitStack() as stack:
        copies = {name: shutil.copy(applied, folder / f"{name}.sqlite") for name in environments}
        worlds = {
            name: stack.enter_context(_open_world(folder / "clone/shop", copies[name])) for name in copies
        }
        hub = Hub(folder / "origin.git")
        hub.url = stack.enter_context(served(hub))
        yield Team(folder / "clone", hub, worlds)
