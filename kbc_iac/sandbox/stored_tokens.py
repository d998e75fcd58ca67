"""Stores the sandbox's tokens and their rights, and authenticates requests. Only a token's hash is stored."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from werkzeug import Request

from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_PROGRAMMATIC = ("kbc_pat_", "kbc_at_")


@dataclass(frozen=True, kw_only=True)
class Token:
    id: int
    digest: str
    project_id: int
    description: str
    role: str | None = None  # set only for a user's personal (master) token
    can_manage_buckets: bool = False
    can_purge_trash: bool = False
    can_manage_protected_default_branch: bool = False
    can_create_jobs: bool = False
    component_access: Sequence[str] = ()
    bucket_permissions: dict[str, str] = field(default_factory=dict)
    expires: str | None = None
    membership: bool | None = None  # whether its user is in the organization; None leaves that to the role

    def __post_init__(self) -> None:
        if self.can_manage_protected_default_branch:  # in Keboola, a personal token never has this right
            object.__setattr__(self, "role", None)

    @property
    def is_master(self) -> bool:
        return self.role is not None

    @property
    def is_organization_member(self) -> bool:
        is_member = self.role in ("admin", "share") if self.membership is None else self.membership
        return self.is_master and is_member

    @property
    def is_expired(self) -> bool:
        return self.expires is not None and self.expires <= timestamp()

    @property
    def sees_everything(self) -> bool:
        return self.can_manage_buckets or self.role == "readOnly"

    @property
    def as_creator(self) -> Document:
        return {"id": self.id, "description": self.description}

    def sees_component(self, component: str) -> bool:
        return self.sees_everything or component in self.component_access

    def sees_bucket(self, bucket_id: str) -> bool:
        return self.sees_everything or bucket_id in self.bucket_permissions

    def require_component(self, component: str) -> None:
        if not self.sees_component(component):
            raise access_denied()

    def require_writer(self) -> None:
        if self.role == "readOnly":
            raise access_denied()

    def require_role(self, *roles: str) -> None:
        if self.role not in roles:
            raise ApiError(403, f'Role "{self.role or "none"}" is insufficient for this operation.')

    def save(self, root: Node) -> None:
        stored = asdict(self)
        if self.membership is None:  # left out, so that an earlier release can still open the file
            del stored["membership"]
        (root / "tokens" / self.digest / self.project_id).put(stored)

    def delete(self, root: Node) -> None:
        (root / "tokens" / self.digest / self.project_id).delete()


def hash_token(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def is_programmatic(secret: str) -> bool:
    """Whether the token starts with `kbc_pat_` or `kbc_at_`. Such a token can be valid in several projects."""
    return secret.startswith(_PROGRAMMATIC)


def project_tokens(root: Node, project_id: int) -> list[Token]:
    return [Token(**stored) for stored in (root / "tokens").all() if stored["project_id"] == project_id]


def authenticate(root: Node, request: Request) -> Token:
    matches = _find_tokens(root, request)
    if not matches:
        raise ApiError(401, "Invalid access token", "storage.tokenInvalid")
    token = Token(**matches[0])
    if token.is_expired:
        raise ApiError(401, "Access token expired", "storage.tokenExpired")
    return token


def _find_tokens(root: Node, request: Request) -> list[Document]:
    if secret := request.headers.get("X-StorageApi-Token"):
        return [] if is_programmatic(secret) else (root / "tokens" / hash_token(secret)).all()
    secret = request.headers.get("Authorization", "").removeprefix("Bearer ")
    project_id = request.headers.get("X-KBC-ProjectId", "")
    stored = (root / "tokens" / hash_token(secret) / project_id).get()
    return [stored] if stored and is_programmatic(secret) else []
