"""The client for Keboola's Job Queue: starts a job and reads its status."""

import re

from kbc_iac.keboola.http import Http, Request, quote_id
from kbc_iac.keboola.replies import Body, Reply, Text, parse_reply
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonObject, dig
from kbc_iac.model.live import Target

_RUNNING = ("created", "waiting", "processing", "terminating")
_QUOTED_SECRET = re.compile(r'(Value )".*"( is not an encrypted value)', re.DOTALL)


class Job(Reply):
    id: str
    status: str
    is_finished: bool = False
    parent_run_id: Text = ""
    result: Body | None = None

    @property
    def message(self) -> str:
        """Returns the message that the job ended with. If Keboola quotes an unencrypted secret, it is hidden."""
        return _QUOTED_SECRET.sub(r'\1"(hidden)"\2', str(dig(self.result, "message") or ""))


class Queue:
    def __init__(self, http: Http, url: str, target: Target) -> None:
        self._http = http
        self._url = url
        self._target = target

    def start(self, key: ResourceKey, extra_fields: JsonObject) -> Job:
        """Starts a job for a configuration. If the reply is lost, looks for the new job instead of starting another."""
        earlier_ids = {job.id for job in self._latest_jobs(key)}
        started: list[Job] = []

        def has_landed() -> bool:
            jobs = self._latest_jobs(key)
            started.extend(job for job in jobs if job.id not in earlier_ids and not job.parent_run_id)
            return bool(started)

        branch = {} if self._target.is_production else {"branchId": self._target.branch_id}
        body = {"component": key.component, "config": key.id, "mode": "run", **branch, **extra_fields}
        request = Request(f"start {key}", "POST", f"{self._url}/jobs", body)
        reply = self._http.write(request, has_landed, only_once=True)
        return started[0] if started else parse_reply(Job, reply, "the new job")

    def job(self, job_id: str) -> Job:
        request = Request(f"read job {job_id}", "GET", f"{self._url}/jobs/{quote_id(job_id)}")
        return parse_reply(Job, self._http.read(request), f"job {job_id}")

    def running_jobs(self, key: ResourceKey) -> list[Job]:
        """Returns those of a configuration's latest jobs that have not ended."""
        return [job for job in self._latest_jobs(key) if job.status in _RUNNING]

    def _latest_jobs(self, key: ResourceKey) -> list[Job]:
        query = {
            "component": key.component,
            "configId": key.id,
            "branchId": self._target.branch_id,
            "sortBy": "id",
            "sortOrder": "desc",
            "limit": "20",
        }
        return self._http.read_list(Job, f"the jobs of {key}", f"{self._url}/search/jobs", query)
