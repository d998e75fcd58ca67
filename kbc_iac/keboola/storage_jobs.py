"""Sends a write that Storage carries out later, in a job, and waits for that job."""

import logging
import time
from collections.abc import Iterator

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import HasLanded, Http, Request, quote_id
from kbc_iac.model.json_values import Json, dig

FIRST_POLL = 0.05  # seconds; each pause is half as long again as the one before
JOB_TIMEOUT = 1800  # a job that copies data, or a whole branch, can be slow
LOST_JOB_TIMEOUT = 10  # how long to watch for the effect of a job whose id never arrived
REPORT_EVERY = 10

_LONGEST_POLL = 3
_UNFINISHED = ("waiting", "processing")

_log = logging.getLogger(__name__)


def run_job(
    http: Http, api: str, request: Request, has_landed: HasLanded, *, only_once: bool = False
) -> Json:
    """Sends a write and waits until it is done. Returns the job's results, or None if its reply was lost.

    Some calls answer at once on one backend and with a job on another, so both are accepted.
    """
    was_repeated = False

    def check_before_repeating() -> bool:
        nonlocal was_repeated
        was_repeated = True
        return has_landed()

    try:
        job = http.write(request, check_before_repeating, only_once=only_once)
    except ApiError as failure:
        may_be_running = only_once and failure.transient and not failure.had_no_effect
        if may_be_running and any(has_landed() for _ in poll_until_timeout(LOST_JOB_TIMEOUT)):
            return None
        raise
    if dig(job, "status") is None:
        return job
    job = _wait_for(job, http, api, request.operation)
    if dig(job, "status") == "success":
        return job.get("results")
    if was_repeated and has_landed():  # an earlier attempt, whose reply was lost, has done the work
        return None
    cause = http.redact(f"Storage job {dig(job, 'id')} failed: {dig(job, 'error', 'message')}")
    raise ApiError(http.redact(request.operation), cause, transient=False)


def _wait_for(job: Json, http: Http, api: str, operation: str) -> Json:
    job_id = str(job.get("id"))
    started = time.monotonic()
    reports = 0
    for _ in poll_until_timeout(JOB_TIMEOUT):
        if dig(job, "status") in _UNFINISHED:
            job = http.read(Request(operation, "GET", f"{api}/jobs/{quote_id(job_id)}"))
        if dig(job, "status") not in _UNFINISHED:
            return job
        if (waited := time.monotonic() - started) >= (reports + 1) * REPORT_EVERY:
            reports += 1
            _log.warning("waiting %s (Storage job %s, %d s)", http.redact(f"to {operation}"), job_id, waited)
    raise ApiError(http.redact(operation), f"Storage job {job_id} has not finished yet", transient=True)


def poll_until_timeout(timeout: float | None) -> Iterator[None]:
    """Yields once for each turn of a polling loop, until the timeout. The pauses between grow to a few seconds."""
    started = time.monotonic()
    pause = FIRST_POLL
    while True:
        yield
        if timeout is not None and time.monotonic() - started >= timeout:
            return
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_POLL)
