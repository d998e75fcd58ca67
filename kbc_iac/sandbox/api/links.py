"""Who may link a shared bucket, and the endpoint that lists such buckets. A link is made by creating a bucket."""

from kbc_iac.sandbox.api.routes import BRANCH, Call, route
from kbc_iac.sandbox.api.storage_json import brief_bucket, show_project
from kbc_iac.sandbox.branch_storage import Storage
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.projects import Project, organization_projects
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_buckets import Bucket
from kbc_iac.sandbox.stored_tokens import project_tokens


@route("GET", f"{BRANCH}/shared-buckets")
def list_shared(call: Call) -> list[Document]:
    return [_show_shared(storage, bucket) for storage, bucket in _linkable(call)]


def _show_shared(storage: Storage, bucket: Bucket) -> Document:
    tables = (view.table for view in storage.tables(bucket) if view.is_shareable)
    shown = [{"id": table.id, "name": table.name, "displayName": table.display_name} for table in tables]
    return brief_bucket(bucket) | {
        "project": show_project(storage),
        "sharingParameters": bucket.audience or [],
        "tables": shown,
    }


def link_to_source(call: Call, bucket: Bucket, fields: Fields) -> None:
    """Turns a new bucket into a link to the shared bucket that the request names."""
    if not call.branch.is_default:
        raise fields.invalid("A bucket cannot be linked in a development branch.")
    wanted = (fields.required("sourceProjectId"), fields.required("sourceBucketId"))
    by_id = {(str(storage.project.id), shared.id): (storage, shared) for storage, shared in _linkable(call)}
    if wanted not in by_id:
        raise access_denied("You do not have permission to link this bucket.")
    storage, source = by_id[wanted]
    if any(link["project"] == call.project.id for link in source.links):
        raise ApiError(400, f'This project already links "{source.id}".', "storage.buckets.alreadyLinked")
    bucket.source = {"project": storage.project.id, "bucket": source.id}
    bucket.backend, bucket.description = source.backend, source.description
    source.links.append({"project": call.project.id, "bucket": bucket.id})
    storage.save_bucket(source)


def require_right_to_unlink(call: Call, source: Document) -> None:
    if not _is_right_sort_of_token(call, call.storage.follow(source)[1]):
        raise access_denied("You do not have permission to unlink this bucket.")


def reaches_project(call: Call, bucket: Bucket, project: Project) -> bool:
    """Whether a shared bucket's audience includes the project, or one of its users."""
    if bucket.sharing == "specific-projects":
        return any(target["id"] == project.id for target in bucket.audience["projects"])
    if bucket.sharing == "specific-users":
        users = {token.description for token in project_tokens(call.root, project.id) if token.is_master}
        return not users.isdisjoint(_named_users(bucket))
    return bucket.sharing is not None


def _linkable(call: Call) -> list[tuple[Storage, Bucket]]:
    projects = organization_projects(call.root, call.project.organization)
    return [
        (storage, bucket)
        for storage in (Storage(call.root, project, project.branch()) for project in projects)
        for bucket in storage.buckets()
        if reaches_project(call, bucket, call.project)
        and _is_right_sort_of_token(call, bucket)
        and (bucket.sharing != "specific-users" or call.token.description in _named_users(bucket))
    ]


def _is_right_sort_of_token(call: Call, shared: Bucket) -> bool:
    if shared.sharing == "organization":
        return call.token.is_organization_member
    if shared.sharing == "specific-projects" and call.quirks.automation_token_links_specific_projects:
        return call.token.sees_everything
    return call.token.sees_everything if shared.sharing == "organization-project" else call.token.is_master


def _named_users(bucket: Bucket) -> list[str]:
    return [user["email"] for user in bucket.audience["users"]]
