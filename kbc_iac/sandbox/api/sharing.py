"""Endpoints that share a bucket and stop sharing it. Each share replaces the whole audience."""

from kbc_iac.sandbox.api.links import reaches_project
from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.api.storage_access import BUCKET, require_bucket, require_production_bucket
from kbc_iac.sandbox.api.storage_jobs import asks_for_job, job_route
from kbc_iac.sandbox.api.storage_json import bucket_detail
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.projects import organization_projects
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tokens import project_tokens

_VALIDATION = "storage.buckets.validation"


@job_route("POST", f"{BUCKET}/share-organization", "bucketShareToOrganization")
def share_with_members(call: Call, bucket_id: str) -> Document:
    return _share(call, _shareable_bucket(call, bucket_id), "organization", {})


@job_route("POST", f"{BUCKET}/share-organization-project", "bucketShareToOrganizationProject")
def share_with_all_projects(call: Call, bucket_id: str) -> Document:
    return _share(call, _shareable_bucket(call, bucket_id), "organization-project", {})


@job_route("POST", f"{BUCKET}/share-to-projects", "bucketShareToProjects")
def share_with_projects(call: Call, bucket_id: str) -> Document:
    bucket = _shareable_bucket(call, bucket_id)
    projects = organization_projects(call.root, call.project.organization)
    known = {str(project.id): {"id": project.id, "name": project.name} for project in projects}
    targets = _read_targets(call, "targetProjectIds", known, "targetProjectIdsAreNotPartOfOrganization")
    return _share(call, bucket, "specific-projects", {"projects": targets})


@job_route("POST", f"{BUCKET}/share-to-users", "bucketShareToAdmins")
def share_with_users(call: Call, bucket_id: str) -> Document:
    """The sandbox has no accounts. A user is a personal token, and its description stands for the e-mail address."""
    bucket = _shareable_bucket(call, bucket_id)
    known = {
        name: {"id": token.id, "name": token.description, "email": token.description}
        for project in organization_projects(call.root, call.project.organization)
        for token in project_tokens(call.root, project.id)
        if token.is_master
        for name in (str(token.id), token.description)
    }
    targets = _read_targets(call, "targetUsers", known, "targetAdminsAreNotPartOfOrganization")
    return _share(call, bucket, "specific-users", {"users": targets})


@job_route("DELETE", f"{BUCKET}/share", "bucketRemoveShare")
def unshare(call: Call, bucket_id: str) -> Document:
    bucket = _shareable_bucket(call, bucket_id)
    if bucket.links:
        raise ApiError(400, f'Bucket "{bucket_id}" is still linked.', "storage.buckets.alreadyLinked")
    return _share(call, bucket, None, {})


@job_route("DELETE", f"{BUCKET}/links/<project_id>", "bucketForceUnlink", 204, when=asks_for_job)
def force_unlink(call: Call, bucket_id: str, project_id: str) -> None:
    links = [link for link in _shareable_bucket(call, bucket_id).links if str(link["project"]) == project_id]
    if not links:
        raise ApiError(400, f'Project {project_id} does not link "{bucket_id}".', _VALIDATION)
    storage, linked = call.storage.follow(links[0])
    storage.drop_bucket(linked)


def _shareable_bucket(call: Call, bucket_id: str) -> Bucket:
    if not (call.token.is_organization_member or call.token.role == "share"):
        raise access_denied("Only a member of the organization, or a user with the share role, can do this.")
    call.require_role_for_branch(str(call.branch.id))
    bucket = require_bucket(call, bucket_id)
    require_production_bucket(call, bucket, _VALIDATION)
    if bucket.source:
        raise ApiError(400, f'Bucket "{bucket_id}" is a link, so it cannot be shared.', _VALIDATION)
    return bucket


def _read_targets(call: Call, field: str, known: dict[str, Document], code: str) -> list[Document]:
    fields = call.body(_VALIDATION)
    names = dict.fromkeys(fields.texts(field))
    if not names:
        raise fields.invalid(f'"{field}" is required.')
    if unknown := [name for name in names if name not in known]:
        raise ApiError(422, f"Not part of the organization: {', '.join(unknown)}.", f"storage.buckets.{code}")
    return [known[name] for name in names]


def _share(call: Call, bucket: Bucket, sharing: str | None, audience: Document) -> Document:
    bucket.sharing, bucket.audience = sharing, audience
    call.storage.save_bucket(bucket)
    if not call.quirks.narrowed_share_keeps_links:
        for storage, linked in map(call.storage.follow, bucket.links):
            if not reaches_project(call, bucket, storage.project):
                storage.drop_bucket(linked)
    return bucket_detail(call, require_bucket(call, bucket.id))
