"""Endpoints for development branches. A branch starts as a copy of production, and does not follow later changes."""

from kbc_iac.sandbox.api.metadata import branch_entries, save_branch_entries
from kbc_iac.sandbox.api.routes import STORAGE, Call, route
from kbc_iac.sandbox.api.storage_jobs import job_route, report_as_job
from kbc_iac.sandbox.api.vault import drop_branch_variables
from kbc_iac.sandbox.errors import ApiError, EarlyError, access_denied
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import with_new_ids

_BRANCHES = f"{STORAGE}/dev-branches"
_VALIDATION = "devBranch.validation"


@route("GET", _BRANCHES)
def list_all(call: Call) -> list[Document]:
    return call.project.branches.all()


@route("GET", f"{_BRANCHES}/<branch_id>")
def get(call: Call, branch_id: str) -> Document:
    return call.project.branch_detail(branch_id)


@route("POST", _BRANCHES, 202)
def create(call: Call) -> Document:
    _require_user(call)
    fields = call.body(_VALIDATION)
    name = _unused_name(call, fields.required("name"))
    creator = {"id": call.token.id, "name": call.token.description}
    created = call.project.add_branch(call.root.next_id(), name, fields.text("description"), creator)
    branch = call.project.branch(created["id"])
    copies = call.configs_in(branch)
    for config in call.configs.all():
        copies.copy_from_default(config)
    save_branch_entries(branch, with_new_ids(branch_entries(call.branch), call.root))
    return report_as_job(call, "devBranchCreate", created)


@route("PUT", f"{_BRANCHES}/<branch_id>")
def update(call: Call, branch_id: str) -> Document:
    _require_user(call)
    branch = call.project.branch_detail(branch_id)
    fields = call.body(_VALIDATION)
    name = fields.text("name") or branch["name"]
    if name != branch["name"]:
        if branch["isDefault"]:
            raise fields.invalid("The default branch cannot be renamed.")
        branch["name"] = _unused_name(call, name)
    branch["description"] = fields.text("description", branch["description"])
    (call.project.branches / branch["id"]).put(branch)
    return branch


@job_route("DELETE", f"{_BRANCHES}/<branch_id>", "devBranchDelete")
def delete(call: Call, branch_id: str) -> None:
    _require_user(call)
    branch = call.project.branch(branch_id)
    if branch.is_default:
        raise EarlyError("The default branch cannot be deleted.", _VALIDATION)
    creator = call.project.branch_detail(branch_id)["creatorToken"]
    if call.token.role == "guest" and creator["id"] != call.token.id:
        raise access_denied()
    for bucket in call.storage.buckets():  # a branch's jobs can make buckets in production, and stamp them
        if bucket.stamped_branch == str(branch.id) and (current := call.storage.bucket(bucket.id)):
            call.storage.drop_bucket(current)
    if call.quirks.branch_delete_drops_variables:
        drop_branch_variables(call, branch.id)
    branch.data.delete()
    (call.project.branches / branch.id).delete()


def _require_user(call: Call) -> None:
    call.token.require_writer()
    if not call.token.is_master or call.token.role == "productionManager":
        raise access_denied()


def _unused_name(call: Call, name: str) -> str:
    if any(branch["name"] == name for branch in call.project.branches.all()):
        raise ApiError(400, f'A branch named "{name}" already exists.', "devBranch.duplicateName")
    return name
