"""Storage's asynchronous jobs. A job keeps the request that started it, and carries it out later.

The sandbox has no worker thread. A job ends when it is polled for the second time, or when a few more requests have
reached its project, so it also ends if nobody polls it.
"""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, TypeVar

from kbc_iac.sandbox.api.routes import STORAGE, Call, StartedJob, route
from kbc_iac.sandbox.errors import ApiError, EarlyError, JobError
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_tokens import Token
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_REQUESTS_UNTIL_DONE = 3
_WORK: dict[str, Callable[..., Any]] = {}

_F = TypeVar("_F", bound=Callable[..., Any])


def asks_for_job(call: Call, **_: str) -> bool:
    return call.query().flag("async")


def job_route(
    method: str, path: str, operation: str, status: int = 202, *, when: Callable[..., bool] | None = None
) -> Callable[[_F], _F]:
    """Declares an endpoint whose handler runs as a job, and returns the job's results.

    If `when` says no to a request, the handler runs at once, and the reply has the given `status`.
    """

    def register(handler: _F) -> _F:
        def endpoint(call: Call, **arguments: str) -> Any:
            if when and not when(call, **arguments):
                return handler(call, **arguments)
            return _start(call, operation, arguments)

        _WORK[operation] = handler
        route(method, path, status)(endpoint)
        return handler

    return register


def report_as_job(call: Call, operation: str, results: Document | None = None) -> StartedJob:
    """Starts a job for work that is already done."""
    return _enqueue(call, operation, {"results": results or []})


def advance_jobs(call: Call) -> None:
    """Counts one more request for each unfinished job of the project, and ends those that have waited enough."""
    for queued in (call.project.data / "unfinished-jobs").all():
        if queued["requests_left"] > 1:
            queued["requests_left"] -= 1
            (call.project.data / "unfinished-jobs" / queued["id"]).put(queued)
        else:
            _finish_if_due(call, _require_job(call, queued["id"]))


@route("GET", f"{STORAGE}/jobs")
def list_all(call: Call) -> list[Document]:
    query = call.query()
    jobs = reversed((call.project.data / "storage-jobs").all())
    matching = (job for job in jobs if query.text("storage_job_status") in ("", job["status"]))
    return query.page(list(map(_show_job, matching)))


@route("GET", f"{STORAGE}/jobs/<job_id>")
def poll(call: Call, job_id: str) -> Document:
    job = _require_job(call, job_id)
    if job["status"] == "waiting":
        job["status"] = "processing"
        _save(call, job)
    elif job["status"] == "processing":
        _finish_if_due(call, job)
    return _show_job(job)


def _start(call: Call, operation: str, arguments: dict[str, str]) -> StartedJob:
    _rehearse(call, operation, arguments)
    order = {
        "token": asdict(call.token),
        "branch_id": call.branch_id,
        "body": call.body_values,
        "query": call.query_values,
        "arguments": arguments,
    }
    if call.quirks.storage_job_works_later:
        return _enqueue(call, operation, {}, order)
    return _enqueue(call, operation, _carry_out(call, operation, order))


def _rehearse(call: Call, operation: str, arguments: dict[str, str]) -> None:
    """Does the work and undoes it, to raise the errors that Keboola finds before it starts a job."""
    try:
        with call.root.savepoint(keep=False):
            _WORK[operation](call, **arguments)
    except ApiError as error:
        may_come_late = error.status == 400 and not isinstance(error, EarlyError)
        if not (isinstance(error, JobError) or (may_come_late and call.quirks.refusal_is_failed_job)):
            raise


def _enqueue(call: Call, operation: str, outcome: Document, order: Document | None = None) -> StartedJob:
    job_id = call.root.next_id()
    job = {
        "id": job_id,
        "status": "waiting",
        "url": f"{call.origin}{STORAGE}/jobs/{job_id}",
        "operationName": operation,
        "operationParams": [],
        "createdTime": timestamp(),
        "creatorToken": call.token.as_creator,
        "results": [],
    }
    _save(call, job | outcome)
    waits = {"requests_left": _REQUESTS_UNTIL_DONE, "not_before": time.time() + call.job_seconds}
    (call.project.data / "unfinished-jobs" / job_id).put({"id": job_id, "order": order, **waits})
    return StartedJob(job)


def _finish_if_due(call: Call, job: Document) -> None:
    node = call.project.data / "unfinished-jobs" / job["id"]
    queued = node.get()  # a job from an earlier release has no entry, and its work is done
    if queued and time.time() < queued["not_before"]:
        return
    if queued and queued["order"]:
        job |= _carry_out(call, job["operationName"], queued["order"])
    job["status"] = "error" if "error" in job else "success"
    _save(call, job)
    node.delete()


def _carry_out(current: Call, operation: str, order: Document) -> Document:
    """Does a job's work with the rights of the token that ordered it. Returns its `results` or its `error`."""
    call = Call(current.request, current.root, current.quirks, current.job_seconds, order["branch_id"])
    call.token, call.project = Token(**order["token"]), current.project
    call.body_values, call.query_values = order["body"], order["query"]
    try:
        with call.root.savepoint():
            try:
                return {"results": _WORK[operation](call, **order["arguments"]) or []}
            except JobError as failure:  # caught inside the savepoint, so what the job has done so far stays
                return _failed(failure)
    except ApiError as error:
        return _failed(error)


def _failed(error: ApiError) -> Document:
    return {"error": {"code": error.code, "message": str(error)}}


def _require_job(call: Call, job_id: str | int) -> Document:
    return (call.project.data / "storage-jobs" / job_id).require(f'Job "{job_id}"', "notFound")


def _save(call: Call, job: Document) -> None:
    (call.project.data / "storage-jobs" / job["id"]).put(job)


def _show_job(job: Document) -> Document:
    if job["status"] in ("success", "error"):
        return job
    return {name: value for name, value in job.items() if name != "error"} | {"results": []}
