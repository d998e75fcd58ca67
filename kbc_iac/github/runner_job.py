"""The running job: what the runner tells it, and the files that it answers in."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from kbc_iac.github.api_client import GitHub
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error
from kbc_iac.model.json_values import Json, dig
from kbc_iac.render.github_annotations import github_annotations
from kbc_iac.render.markdown.escape import code, joined, prose

SUMMARY_LIMIT = 1_000_000  # a step's summary is dropped whole if it is over 1 MiB
REPORT_LIMIT = SUMMARY_LIMIT // 2  # where what became of a plan is written after it
MAX_LISTED = 100  # findings or lines in a summary; the log has them all


@dataclass(frozen=True)
class Job:
    environ: Mapping[str, str] = field(repr=False)

    def __getitem__(self, name: str) -> str:
        if not self.environ.get(name):
            hint = "this command is a step of the workflows that `kbc-iac init --github` writes"
            raise KbcIacError(error("not-in-workflow", f"{name} is not set", hint))
        return self.environ[name]

    def has(self, secret: str) -> bool:
        return bool(self.environ.get(secret, "").strip())

    @property
    def root(self) -> Path:
        return Path(self["GITHUB_WORKSPACE"])

    @property
    def url(self) -> str:
        return f"{self['GITHUB_SERVER_URL']}/{self['GITHUB_REPOSITORY']}/actions/runs/{self['GITHUB_RUN_ID']}"

    @cached_property
    def github(self) -> GitHub:
        return GitHub(self["GITHUB_API_URL"], self["GITHUB_REPOSITORY"], self["GITHUB_TOKEN"])

    @cached_property
    def pull_request(self) -> Json:
        """As it was when the run started. None for other events."""
        return json.loads(Path(self["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request")

    @property
    def is_denied_secrets(self) -> bool:
        """Forks and Dependabot get none of the repository's, and a GITHUB_TOKEN that only reads."""
        return self.pull_request is not None and (
            dig(self.pull_request, "head", "repo", "full_name") != self["GITHUB_REPOSITORY"]
            or self["GITHUB_ACTOR"] == "dependabot[bot]"
        )

    def check_is_current(self) -> None:
        """A manual run can be of any branch, and a re-run keeps its old commit."""
        branch = self.github.get("")["default_branch"]
        hint = f"start a new run of this workflow on {branch}"
        if self["GITHUB_REF"] != f"refs/heads/{branch}":
            raise KbcIacError(error("wrong-branch", f"this runs only on the default branch, {branch}", hint))
        if self["GITHUB_RUN_ATTEMPT"] != "1":
            tip = self.github.get(f"/git/ref/heads/{quote(branch)}")["object"]["sha"]
            if tip != self["GITHUB_SHA"]:
                message = f"this is a re-run of {self['GITHUB_SHA'][:7]}, and {branch} is now at {tip[:7]}"
                raise KbcIacError(error("old-commit", message, hint))

    def log(self, *lines: str) -> None:
        print(joined(lines), end="", flush=True)

    def tell(self, sentence: str) -> None:
        """In the log and in the summary."""
        self.log(sentence)
        self.summarize(sentence)

    def announce(self, found: Sequence[Diagnostic], directory: str = ".") -> None:
        """As annotations, and in the summary. `directory` is that of the project whose files they name."""
        print(github_annotations(found, directory), end="", flush=True)
        if self.has("GITHUB_STEP_SUMMARY"):
            for one in found[:MAX_LISTED]:
                place = f" in {code(one.file)}" if one.file else ""
                hint = f"<br>Hint: {prose(one.hint)}" if one.hint else ""
                self.summarize(f"- **{one.severity}**{place}: {prose(one.message)}{hint}")

    def summarize(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", f"{markdown}\n\n")

    def set_output(self, name: str, value: Json) -> None:
        self._append("GITHUB_OUTPUT", f"{name}={json.dumps(value)}\n")

    def _append(self, file: str, text: str) -> None:
        with Path(self[file]).open("a", encoding="utf-8") as stream:
            stream.write(text)
