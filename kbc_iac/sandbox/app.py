"""The WSGI application, and the controls that set up what its API cannot."""

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import Request, Response

from kbc_iac.sandbox import api, snapshots
from kbc_iac.sandbox import fake_ciphers as cipher
from kbc_iac.sandbox import known_components as catalog
from kbc_iac.sandbox import stored_tokens as tokens
from kbc_iac.sandbox.api import job_queue as queue
from kbc_iac.sandbox.errors import ApiError, SandboxError
from kbc_iac.sandbox.projects import Project, put_project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document, Node, Store
from kbc_iac.sandbox.timestamps_and_ids import timestamp

PROJECT_ID = 1
TOKEN = "sandbox-token"

_DEFAULT_QUIRKS = Quirks()


class Sandbox:
    """A Keboola stack kept in the SQLite file at `path`, or in memory.

    A new one has the project `PROJECT_ID`, whose administrator has the token `TOKEN`.
    """

    def __init__(self, path: Path | None = None, *, quirks: Quirks = _DEFAULT_QUIRKS) -> None:
        self.quirks = quirks
        self._store = Store(path, _seed)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        request.max_form_memory_size = None
        try:
            with self._store.transaction() as root:
                status, payload = api.answer(request, root, self.quirks)
        except ApiError as error:
            status, payload = _refusal(error)
        except SandboxError as error:
            status, payload = _refusal(ApiError(500, str(error)))
        return _response(status, payload)(environ, start_response)

    def close(self) -> None:
        self._store.close()

    def add_project(self, id: int, name: str = "Sandbox", features: Sequence[str] = ()) -> None:
        """Add a project with no tokens. An existing one keeps its data and takes this name and features."""
        with self._store.transaction() as root:
            put_project(root, id, name, features)

    def add_token(
        self,
        token: str,
        *,
        project_id: int = PROJECT_ID,
        description: str = "sandbox",
        role: str | None = "admin",
        can_manage_buckets: bool | None = None,
        component_access: Sequence[str] = (),
        can_purge_trash: bool | None = None,
        can_manage_protected_default_branch: bool = False,
        can_create_jobs: bool = False,
        expired: bool = False,
    ) -> str:
        """Add or replace a token and return its id. With no `role` it is a token made for automation.

        Unless told otherwise, it manages buckets if it is neither read-only nor limited to some components,
        and purges the trash if its role is `admin` or `share`. One that manages the protected default branch
        gets no role.
        """
        if can_manage_buckets is None:
            can_manage_buckets = role != "readOnly" and not component_access
        with self._store.transaction() as root:
            added = tokens.Token(
                id=root.next_id(),
                digest=tokens.digest(token),
                project_id=Project.open(root, project_id).id,
                description=description,
                role=role,
                can_manage_buckets=can_manage_buckets,
                component_access=list(component_access),
                can_purge_trash=role in ("admin", "share") if can_purge_trash is None else can_purge_trash,
                can_manage_protected_default_branch=can_manage_protected_default_branch,
                can_create_jobs=can_create_jobs,
                expires=timestamp(-1) if expired else None,
            )
            if not tokens.is_programmatic(token):
                (root / "tokens" / added.digest).delete()  # a Storage token is in one project only
            added.save(root)
        return str(added.id)

    def add_component(self, component: Mapping[str, Any]) -> None:
        """List a component in the index, with the given `id` and any other fields, such as its schemas."""
        with self._store.transaction() as root:
            catalog.add(root, dict(component))

    def set_job_result(
        self, component: str, id: str, status: str, message: str = "", *, project_id: int = PROJECT_ID
    ) -> None:
        """Make the jobs of a configuration end with this status and message."""
        if status not in queue.FINAL_STATUSES:
            raise SandboxError(
                f'A job cannot end as "{status}". Use one of {", ".join(queue.FINAL_STATUSES)}.'
            )
        with self._store.transaction() as root:
            outcome = queue.outcome(Project.open(root, project_id), component, id)
            outcome.put({"status": status, "message": message})

    def load_snapshot(self, components: object, project_id: int = PROJECT_ID) -> None:
        """Add a snapshot's configurations to the default branch, all or none, and activate its schedules."""
        with self._store.transaction() as root:
            snapshots.load(root, Project.open(root, project_id), components, self.quirks)

    def snapshot(self, project_id: int = PROJECT_ID) -> list[Document]:
        """The live configurations of the default branch, as stored."""
        with self._store.transaction() as root:
            return snapshots.dump(root, Project.open(root, project_id), self.quirks)

    @staticmethod
    def decrypt(value: str) -> tuple[str, dict[str, str]]:
        """The plaintext of a cipher, and the query parameters it was encrypted with, such as `projectId`."""
        return cipher.decrypt(value)


def _seed(root: Node) -> None:
    put_project(root, PROJECT_ID, "Sandbox", ())
    tokens.Token(
        id=root.next_id(),
        digest=tokens.digest(TOKEN),
        project_id=PROJECT_ID,
        description="sandbox",
        role="admin",
        can_manage_buckets=True,
        can_purge_trash=True,
    ).save(root)


def _refusal(error: ApiError) -> tuple[int, Document]:
    exception_id = f"exception-{secrets.token_hex(16)}"
    return error.status, {"error": str(error), "code": error.code, "exceptionId": exception_id}


def _response(status: int, payload: Any) -> Response:
    if isinstance(payload, Response):
        return payload
    if status == 204:
        return Response(status=status)
    return Response(json.dumps(payload, separators=(",", ":")), status, mimetype="application/json")
