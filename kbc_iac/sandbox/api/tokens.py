"""Endpoints that verify, list, create and delete Storage tokens."""

import secrets

from kbc_iac.sandbox.api.routes import STORAGE, Call, route
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_tokens import Token, hash_token, project_tokens
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_TOKENS = f"{STORAGE}/tokens"


@route("GET", f"{_TOKENS}/verify")
def verify(call: Call) -> Document:
    project = call.project
    owner: Document = {
        "id": str(project.id) if call.quirks.owner_id_is_string else project.id,
        "name": project.name,
        "features": project.features,
        "defaultBackend": project.backend,
        "limits": {},
    }
    reply = _show_token(call.token) | {"owner": owner, "organization": {"id": str(project.organization)}}
    if call.quirks.verify_repeats_token and (secret := call.request.headers.get("X-StorageApi-Token")):
        reply["token"] = secret
    return reply


@route("GET", _TOKENS)
def list_all(call: Call) -> list[Document]:
    visible = project_tokens(call.root, call.project.id) if _manages_tokens(call.token) else [call.token]
    return [_show_token(token) for token in visible]


@route("GET", f"{_TOKENS}/<token_id>")
def get(call: Call, token_id: str) -> Document:
    if token_id != str(call.token.id) and not _manages_tokens(call.token):
        raise access_denied()
    return _show_token(_require_token(call, token_id))


@route("POST", _TOKENS, 201)
def create(call: Call) -> Document:
    if not _manages_tokens(call.token):
        raise access_denied()
    fields = call.body("storage.tokens.validation")
    permissions = fields.object("bucketPermissions")
    token_id = call.root.next_id()
    secret = f"{call.project.id}-{token_id}-{secrets.token_hex(20)}"
    token = Token(
        id=token_id,
        digest=hash_token(secret),
        project_id=call.project.id,
        description=fields.text("description"),
        can_manage_buckets=fields.flag("canManageBuckets"),
        can_purge_trash=fields.flag("canPurgeTrash"),
        component_access=fields.texts("componentAccess"),
        bucket_permissions=permissions.given(*permissions.values),
        expires=timestamp(fields.number("expiresIn")) if "expiresIn" in fields else None,
    )
    token.save(call.root)
    return _show_token(token) | {"token": secret}


@route("DELETE", f"{_TOKENS}/<token_id>", 204)
def delete(call: Call, token_id: str) -> None:
    if not _manages_tokens(call.token):
        raise access_denied()
    token = _require_token(call, token_id)
    if token.is_master:
        raise ApiError(400, "A master token cannot be deleted.", "storage.tokens.validation")
    if any(trigger["runWithTokenId"] == token.id for trigger in (call.project.data / "triggers").all()):
        code = "storage.tokens.cannotDeleteDueToOrchestration"
        raise ApiError(400, "A trigger runs with this token.", code)
    token.delete(call.root)


def find_token(call: Call, token_id: str) -> Token | None:
    tokens = project_tokens(call.root, call.project.id)
    return next((token for token in tokens if str(token.id) == token_id), None)


def _require_token(call: Call, token_id: str) -> Token:
    token = find_token(call, token_id)
    if token is None:
        raise ApiError(404, f'Token "{token_id}" not found.', "notFound")
    return token


def _manages_tokens(token: Token) -> bool:
    return token.role in ("admin", "share", "productionManager")


def _show_token(token: Token) -> Document:
    reply: Document = {
        "id": str(token.id),
        "description": token.description,
        "isMasterToken": token.is_master,
        "canManageBuckets": token.can_manage_buckets,
        "canManageTokens": _manages_tokens(token),
        "canPurgeTrash": token.can_purge_trash,
        "canManageProtectedDefaultBranch": token.can_manage_protected_default_branch,
        "canCreateJobs": token.can_create_jobs,
        "expires": token.expires,
        "isExpired": token.is_expired,
        "isDisabled": False,
        "bucketPermissions": token.bucket_permissions or [],
    }
    if token.component_access:
        reply["componentAccess"] = token.component_access
    if token.is_master:
        reply["admin"] = {
            "id": token.id,
            "name": token.description,
            "role": token.role,
            "features": [],
            "isOrganizationMember": token.is_organization_member,
        }
    return reply
