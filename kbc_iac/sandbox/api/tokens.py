"""Verifying, listing, creating and deleting Storage tokens."""

import secrets

from kbc_iac.sandbox import stored_tokens as tokens
from kbc_iac.sandbox.api.routes import STORAGE, Call, Routes
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_tokens import Token
from kbc_iac.sandbox.timestamps_and_ids import timestamp

routes = Routes()

_TOKENS = f"{STORAGE}/tokens"


@routes.add("GET", f"{_TOKENS}/verify")
def verify(call: Call) -> Document:
    project = call.project
    owner: Document = {
        "id": str(project.id) if call.quirks.owner_id_is_string else project.id,
        "name": project.name,
        "features": project.features,
        "defaultBackend": "snowflake",
        "limits": {},
    }
    reply = _shown(call.token) | {"owner": owner, "organization": {"id": "1"}}
    if call.quirks.verify_repeats_token and (secret := call.request.headers.get("X-StorageApi-Token")):
        reply["token"] = secret
    return reply


@routes.add("GET", _TOKENS)
def listing(call: Call) -> list[Document]:
    visible = tokens.of_project(call.root, call.project.id) if _manages_tokens(call.token) else [call.token]
    return [_shown(token) for token in visible]


@routes.add("GET", f"{_TOKENS}/<token_id>")
def detail(call: Call, token_id: str) -> Document:
    if token_id != str(call.token.id) and not _manages_tokens(call.token):
        raise access_denied()
    return _shown(_require_token(call, token_id))


@routes.add("POST", _TOKENS, 201)
def create(call: Call) -> Document:
    if not _manages_tokens(call.token):
        raise access_denied()
    fields = call.body("storage.tokens.validation")
    permissions = fields.object("bucketPermissions")
    token_id = call.root.next_id()
    secret = f"{call.project.id}-{token_id}-{secrets.token_hex(20)}"
    token = Token(
        id=token_id,
        digest=tokens.digest(secret),
        project_id=call.project.id,
        description=fields.text("description"),
        can_manage_buckets=fields.flag("canManageBuckets"),
        can_purge_trash=fields.flag("canPurgeTrash"),
        component_access=fields.texts("componentAccess"),
        bucket_permissions=permissions.given(*permissions.values),
        expires=timestamp(fields.number("expiresIn")) if "expiresIn" in fields else None,
    )
    token.save(call.root)
    return _shown(token) | {"token": secret}


@routes.add("DELETE", f"{_TOKENS}/<token_id>", 204)
def delete(call: Call, token_id: str) -> None:
    if not _manages_tokens(call.token):
        raise access_denied()
    token = _require_token(call, token_id)
    if token.is_master:
        raise ApiError(400, "A master token cannot be deleted.", "storage.tokens.validation")
    if any(trigger["runWithTokenId"] == token.id for trigger in (call.project.data / "triggers").all()):
        raise ApiError(
            400, "A trigger runs with this token.", "storage.tokens.cannotDeleteDueToOrchestration"
        )
    token.delete(call.root)


def find_token(call: Call, token_id: str) -> Token | None:
    return next(
        (each for each in tokens.of_project(call.root, call.project.id) if str(each.id) == token_id), None
    )


def _require_token(call: Call, token_id: str) -> Token:
    token = find_token(call, token_id)
    if token is None:
        raise ApiError(404, f'Token "{token_id}" not found.', "notFound")
    return token


def _manages_tokens(token: Token) -> bool:
    return token.role in ("admin", "share", "productionManager")


def _shown(token: Token) -> Document:
    shown: Document = {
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
        shown["componentAccess"] = token.component_access
    if token.is_master:
        shown["admin"] = {"id": token.id, "name": token.description, "role": token.role, "features": []}
    return shown
