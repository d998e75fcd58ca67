"""The Job Queue's endpoints. A job does no work: its status advances one step each time the job is read."""

from kbc_iac.sandbox.api.routes import Call, route
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.projects import Project
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_configurations import Configs
from kbc_iac.sandbox.timestamps_and_ids import timestamp

FINAL_STATUSES = ("success", "warning", "error", "cancelled", "terminated")

_SEARCH_FIELDS = {"component": "component", "configId": "config", "branchId": "branchId", "status": "status"}


def preset_result(project: Project, component: str, config_id: str) -> Node:
    """Returns the place in the database that says how this configuration's jobs will end: a status and a message."""
    return project.data / "outcomes" / component / config_id


@route("POST", "/jobs", 201)
def create(call: Call) -> Document:
    fields = call.body()
    component, config_id = fields.required("component"), fields.required("config")
    branch = call.project.branch(fields.text("branchId") or "default")
    _require_right_to_run(call, component, fields.text("branchId"))
    _require_runnable(call.configs_in(branch), component, config_id, fields)
    job_id = str(call.root.next_id())
    job: Document = fields.values | {
        "id": job_id,
        "runId": job_id,
        "parentRunId": "",
        "component": component,
        "config": config_id,
        "mode": fields.text("mode", "run"),
        "branchId": str(branch.id),
        "type": "standard",
        "status": "created",
        "isFinished": False,
        "url": f"{call.origin}/jobs/{job_id}",
        "createdTime": timestamp(),
        "startTime": None,
        "endTime": None,
        "durationSeconds": 0,
        "result": [],
    }
    (call.project.data / "jobs" / job_id).put(job)
    return job


@route("GET", "/jobs/<job_id>")
def poll(call: Call, job_id: str) -> Document:
    node = call.project.data / "jobs" / job_id
    job = node.require(f'Job "{job_id}"')
    if job["status"] == "created":
        job.update(status="processing", startTime=timestamp())
    elif job["status"] == "terminating":
        _finish(job, "terminated", "Job has been terminated.")
    elif job["status"] == "processing":
        preset = preset_result(call.project, job["component"], job["config"]).get()
        _finish(job, **preset or {"status": "success", "message": "Component processing finished."})
    node.put(job)
    return job


@route("POST", "/jobs/<job_id>/kill")
def kill(call: Call, job_id: str) -> Document:
    node = call.project.data / "jobs" / job_id
    job = node.require(f'Job "{job_id}"')
    _require_right_to_run(call, job["component"], job["branchId"])
    if not job["isFinished"]:
        job["status"] = "terminating"
        node.put(job)
    return job


@route("GET", "/search/jobs")
def search(call: Call) -> list[Document]:
    query = call.query()
    wanted = {_SEARCH_FIELDS[name]: value for name, value in query.given(*_SEARCH_FIELDS).items()}
    jobs = [job for job in (call.project.data / "jobs").all() if wanted.items() <= job.items()]
    return query.page(jobs if query.text("sortOrder") == "asc" else jobs[::-1])


def _finish(job: Document, status: str, message: str) -> None:
    error = {"error": {"type": "user"}} if status == "error" else {}
    job.update(status=status, isFinished=True, endTime=timestamp(), result={"message": message, **error})


def _require_right_to_run(call: Call, component: str, branch_id: str) -> None:
    call.token.require_writer()
    call.token.require_component(component)
    if call.project.is_protected and (call.token.is_master or not call.token.can_create_jobs):
        call.require_role_for_branch(branch_id)


def _require_runnable(configs: Configs, component: str, config_id: str, fields: Fields) -> None:
    mode = fields.text("mode", "run")
    if mode not in ("run", "debug", "forceRun"):
        raise fields.invalid('"mode" must be run, debug or forceRun.')
    try:
        config = configs.require_live(component, config_id)
    except ApiError as error:
        raise fields.invalid(f"Cannot resolve job parameters: {error}") from None
    if config["isDisabled"] and mode != "forceRun":
        raise fields.invalid(f'Configuration "{config_id}" of component "{component}" is disabled.')
