"""The Job Queue service."""

import re

from kbc_iac.keboola.http import Http, Request
from kbc_iac.keboola.replies import Body, Reply, Text, parsed
from kbc_iac.keboola.storage_api import step
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonObject, dig
from kbc_iac.model.live import Target

_QUOTED_SECRET = re.compile(r'(Value )".*"( is not an encrypted value)', re.DOTALL)


class Job(Reply):
    id: str
    status: str
    is_finished: bool = False
    parent_run_id: Text = ""
    result: Body | None = None

    @property
    def message(self) -> str:
        """A job that meets an unencrypted secret quotes it in its error."""
        return _QUOTED_SECRET.sub(r'\1"(hidden)"\2', str(dig(self.result, "message") or ""))


class Queue:
    def __init__(self, http: Http, url: str, target: Target) -> None:
        self._http = http
        self._url = url
        self._target = target

    def start(self, key: ResourceKey, more: JsonObject) -> Job:
        """A repeated request would start a second job, so a lost reply is settled by looking for a new one."""
        earlier = {job.id for job in self._latest(key)}
        started: list[Job] = []

        def has_landed() -> bool:
            started.extend(
                job for job in self._latest(key) if job.id not in earlier and not job.parent_run_id
            )
            return bool(started)

        branch = {} if self._target.is_production else {"branchId": self._target.branch_id}
        body = {"component": key.component, "config": key.id, "mode": "run", **branch, **more}
        reply = self._http.write(
            Request(f"start {key}", "POST", f"{self._url}/jobs", body), has_landed, only_once=True
        )
        return started[0] if started else parsed(Job, reply, "the new job")

    def job(self, job_id: str) -> Job:
        what = f"job {job_id}"
        return parsed(
            Job, self._http.read(Request(f"read {what}", "GET", f"{self._url}/jobs/{step(job_id)}")), what
        )

    def _latest(self, key: ResourceKey) -> list[Job]:
        what = f"the jobs of {key}"
        query = {
            "component": key.component,
            "configId": key.id,
            "branchId": self._target.branch_id,
            "sortBy": "id",
            "sortOrder": "desc",
            "limit": "20",
        }
        return parsed(
            list[Job],
            self._http.read(Request(f"list {what}", "GET", f"{self._url}/search/jobs", query=query)),
            what,
        )
