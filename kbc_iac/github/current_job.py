"""The running GitHub Actions job: reads its variables and event, and writes its log, summary and outputs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from kbc_iac.github.api_client import GitHub
from kbc_iac.model.diagnostics import Diagnostic, fatal
from kbc_iac.model.json_values import Json, dig
from kbc_iac.render.github_annotations import github_annotations
from kbc_iac.render.markdown.escape import code, join_lines, prose

SUMMARY_LIMIT = 1_000_000  # GitHub drops a step's whole summary if it is over 1 MiB
REPORT_LIMIT = SUMMARY_LIMIT // 2  # for a plan in a summary; leaves room for the result that follows the plan
MAX_LISTED = 100  # the most findings or test lines to put in a summary; the log has them all


@dataclass(frozen=True)
class Job:
    environ: Mapping[str, str] = field(repr=False)

    def __getitem__(self, name: str) -> str:
        if not self.environ.get(name):
            hint = "this command is a step of the workflows that `kbc-iac init --github` writes"
            raise fatal("not-in-workflow", f"{name} is not set", hint)
        return self.environ[name]

    def is_set(self, name: str) -> bool:
        return bool(self.environ.get(name, "").strip())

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
        """Returns the pull request that started this run, as it was then, or None if no pull request started it."""
        return json.loads(Path(self["GITHUB_EVENT_PATH"]).read_bytes()).get("pull_request")

    @property
    def is_denied_secrets(self) -> bool:
        """Whether GitHub gives this run no secrets, as happens for a pull request from a fork or from Dependabot."""
        return self.pull_request is not None and (
            dig(self.pull_request, "head", "repo", "full_name") != self["GITHUB_REPOSITORY"]
            or self["GITHUB_ACTOR"] == "dependabot[bot]"
        )

    def check_is_current(self) -> None:
        """Raises if this run is not on the default branch, or is a re-run of a commit that is no longer the latest."""
        branch = self.github.get("")["default_branch"]
        hint = f"start a new run of this workflow on {branch}"
        if self["GITHUB_REF"] != f"refs/heads/{branch}":
            raise fatal("wrong-branch", f"this runs only on the default branch, {branch}", hint)
        if self["GITHUB_RUN_ATTEMPT"] != "1":
            tip = self.github.get(f"/git/ref/heads/{quote(branch)}")["object"]["sha"]
            if tip != self["GITHUB_SHA"]:
                message = f"this is a re-run of {self['GITHUB_SHA'][:7]}, and {branch} is now at {tip[:7]}"
                raise fatal("old-commit", message, hint)

    def log(self, *lines: str) -> None:
        print(join_lines(lines), end="", flush=True)

    def report(self, sentence: str) -> None:
        """Writes a sentence to both the log and the job's summary."""
        self.log(sentence)
        self.summarize(sentence)

    def annotate(self, diagnostics: Sequence[Diagnostic], directory: str = ".") -> None:
        """Shows errors, warnings and notes as GitHub annotations, and in the summary. Paths start at `directory`."""
        print(github_annotations(diagnostics, directory), end="", flush=True)
        if self.is_set("GITHUB_STEP_SUMMARY"):
            for diagnostic in diagnostics[:MAX_LISTED]:
                place = f" in {code(diagnostic.file)}" if diagnostic.file else ""
                hint = f"<br>Hint: {prose(diagnostic.hint)}" if diagnostic.hint else ""
                self.summarize(f"- **{diagnostic.severity}**{place}: {prose(diagnostic.message)}{hint}")

    def summarize(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", f"{markdown}\n\n")

    def set_output(self, name: str, value: Json) -> None:
        self._append("GITHUB_OUTPUT", f"{name}={json.dumps(value)}\n")

    def _append(self, path_variable: str, text: str) -> None:
        with Path(self[path_variable]).open("a", encoding="utf-8") as stream:
            stream.write(text)
