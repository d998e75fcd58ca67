"""Storage's asynchronous jobs. The work is done at once, but a client must poll twice before it sees the result."""

from kbc_iac.sandbox.api.routes import STORAGE, Call, route
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.timestamps_and_ids import timestamp


def start_storage_job(call: Call, operation: str, results: Document | None = None) -> Document:
    job_id = call.root.next_id()
    job = {
        "id": job_id,
        "status": "waiting",
        "url": f"{call.origin}{STORAGE}/jobs/{job_id}",
        "operationName": operation,
        "operationParams": [],
        "createdTime": timestamp(),
        "results": results or [],
    }
    (call.project.data / "storage-jobs" / job_id).put(job)
    return _show_job(job)


@route("GET", f"{STORAGE}/jobs/<job_id>")
def poll(call: Call, job_id: str) -> Document:
    node = call.project.data / "storage-jobs" / job_id
    job = node.require(f'Job "{job_id}"', "notFound")
    job["status"] = "processing" if job["status"] == "waiting" else "success"
    node.put(job)
    return _show_job(job)


def _show_job(job: Document) -> Document:
    return job if job["status"] == "success" else job | {"results": []}
