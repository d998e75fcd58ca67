"""A stand-in for one repository on GitHub: a real git repository, and the REST calls that we make."""

import json
import os
import subprocess
from itertools import count
from urllib.parse import urlencode

from werkzeug import Request, Response
from werkzeug.exceptions import abort
from werkzeug.routing import Map, Rule

NAME = "acme/data"
BOT = "github-actions[bot]"

_GIT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
_ROUTES = Map(
    Rule(f"/repos/{NAME}{path}", methods=[method], endpoint=(handler, scope))
    for method, path, handler, scope in [
        ("GET", "", "repository", "metadata"),
        ("GET", "/git/ref/heads/<path:branch>", "branch", "contents"),
        ("GET", "/commits/<sha>/pulls", "pulls_of_commit", "pull-requests"),
        ("GET", "/pulls", "list_pulls", "pull-requests"),
        ("GET", "/pulls/<int:number>", "pull", "pull-requests"),
        ("POST", "/pulls", "open_pull", "pull-requests"),
        ("GET", "/issues", "list_issues", "issues"),
        ("POST", "/issues", "open_issue", "issues"),
        ("PATCH", "/issues/<int:number>", "edit_issue", "issues"),
        ("GET", "/issues/<int:number>/comments", "comments_on", None),
        ("POST", "/issues/<int:number>/comments", "comment", None),
        ("PATCH", "/issues/comments/<int:id>", "edit_comment", None),
    ]
)


def git(folder, *arguments):
    line = [
        "git",
        "-c",
        "user.name=Dana",
        "-c",
        "user.email=dana@example.com",
        "-c",
        "maintenance.auto=false",
        *arguments,
    ]
    done = subprocess.run(line, cwd=folder, env=_GIT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def link(folder, origin, head):
    """Makes `folder` a clone that keeps its objects in `origin`, so that nothing has to be fetched or pushed."""
    store = folder / ".git"
    (store / "refs").mkdir(parents=True)
    (store / "objects").symlink_to(origin / "objects")
    (store / "HEAD").write_text(f"{head}\n")
    (store / "config").write_text(f'[remote "origin"]\nurl = "{origin}"\n')


def _refuse(status, message, **more):
    abort(Response(json.dumps({"message": message, **more}), status))


class Hub:
    """Issues and pull requests share their numbers, and one list."""

    def __init__(self, path):
        self.path, self.url = path, None
        git(path.parent, "init", "-q", "--bare", "--template=", "--initial-branch=main", str(path))
        self.secrets, self.environments = {}, {}
        self.issues, self.comments, self.writes, self.refusals = {}, {}, [], []
        self._tokens, self._ids = {}, count(1)

    def new_token(self, permissions):
        token = f"job-token-{next(self._ids)}"
        self._tokens[f"Bearer {token}"] = {"metadata": "read", **permissions}
        return token

    def knows(self, token):
        return f"Bearer {token}" in self._tokens

    @Request.application
    def __call__(self, request):
        if self.refusals:
            return self.refusals.pop(0)
        (handler, scope), arguments = _ROUTES.bind_to_environ(request.environ).match()
        scope = scope or self._scope_of_comments(**arguments)
        granted = self._tokens[request.headers["Authorization"]].get(scope)
        if granted != "write" and (granted, request.method) != ("read", "GET"):
            _refuse(403, "Resource not accessible by integration")
        query = request.args.to_dict()
        page, size = int(query.pop("page", 1)), min(int(query.pop("per_page", 30)), 100)
        if request.method != "GET":
            if len(request.json.get("body", "")) > 65_536:
                _refuse(422, "Validation Failed", errors=[{"message": "Body is too long"}])
            self.writes.append(handler)
            arguments |= request.json
        answer, headers = getattr(self, handler)(**arguments, **query), {}
        if isinstance(answer, list):
            if len(answer) > page * size:
                following = urlencode(query | {"page": page + 1, "per_page": size})
                headers["Link"] = f'<{request.base_url}?{following}>; rel="next"'
            answer = answer[(page - 1) * size : page * size]
        return Response(json.dumps(answer), headers=headers, content_type="application/json")

    def _scope_of_comments(self, number=None, id=None):
        issue = self.issues[number or self.comments[id]["number"]]
        return "pull-requests" if "pull_request" in issue else "issues"

    def repository(self):
        return {"default_branch": "main"}

    def branch(self, branch):
        return {"object": {"sha": (self.path / "refs/heads" / branch).read_text().strip()}}

    def pulls_of_commit(self, sha):
        return [issue for issue in self.issues.values() if issue.get("merge_commit_sha") == sha]

    def list_pulls(self, state, head):
        return [one for one in self.list_issues(state) if one.get("head", {}).get("label") == head]

    def pull(self, number):
        pull = self.issues.get(number) or _refuse(404, "Not Found")
        if pull["state"] == "open":
            pull["head"] |= self.branch(pull["head"]["ref"])["object"]
        return pull

    def open_pull(self, title, head, base, body="", by=BOT, source=NAME):
        pull = self.open_issue(title, body, by)
        pull |= {"pull_request": {}, "merged_at": None, "base": {"ref": base}}
        pull["head"] = {"ref": head, "label": f"{source.split('/')[0]}:{head}", "repo": {"full_name": source}}
        return self.pull(pull["number"])

    def list_issues(self, state):
        return [issue for issue in reversed(self.issues.values()) if issue["state"] == state]

    def open_issue(self, title, body, by=BOT):
        number = len(self.issues) + 1
        self.issues[number] = {
            "number": number,
            "title": title,
            "body": body and body.strip(),
            "state": "open",
            "user": {"login": by},
            "html_url": f"https://github.example/{NAME}/issues/{number}",
        }
        return self.issues[number]

    def edit_issue(self, number, **fields):
        self.issues[number] |= fields
        return self.issues[number]

    def comments_on(self, number):
        return [comment for comment in self.comments.values() if comment["number"] == number]

    def comment(self, number, body, by=BOT):
        id = next(self._ids)
        self.comments[id] = {"id": id, "number": number, "body": body, "user": {"login": by}}
        return self.comments[id]

    def edit_comment(self, id, body):
        self.comments[id]["body"] = body
        return self.comments[id]
