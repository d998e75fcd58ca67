"""The `Sandbox` class: the WSGI application, plus methods that set up what the API cannot, such as projects."""

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import Request, Response

from kbc_iac.sandbox import api, component_catalog, fake_ciphers, snapshots, table_rows
from kbc_iac.sandbox.api.job_queue import FINAL_STATUSES, preset_result
from kbc_iac.sandbox.column_types import BACKENDS
from kbc_iac.sandbox.errors import ApiError, SandboxError
from kbc_iac.sandbox.flow_conversion import converter
from kbc_iac.sandbox.projects import Project, put_project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document, Node, Store
from kbc_iac.sandbox.stored_tokens import Token, hash_token, is_programmatic
from kbc_iac.sandbox.timestamps_and_ids import timestamp

PROJECT_ID = 1
TOKEN = "sandbox-token"

_DEFAULT_QUIRKS = Quirks()


class Sandbox:
    """A fake Keboola stack. Its data is kept in the SQLite file at `path`, or in memory if there is no path.

    A new sandbox has one project, `PROJECT_ID`, with one admin token, `TOKEN`. No Storage job ends sooner than
    `job_seconds` after it started.
    """

    def __init__(
        self, path: Path | None = None, *, quirks: Quirks = _DEFAULT_QUIRKS, job_seconds: float = 0.0
    ) -> None:
        self.quirks = quirks
        self._job_seconds = job_seconds
        self._store = Store(path, _seed)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        request.max_form_memory_size = None
        try:
            with self._store.transaction() as root:
                try:
                    status, payload = api.handle_request(request, root, self.quirks, self._job_seconds)
                except ApiError as error:
                    status, payload = _error_reply(error)
        except SandboxError as error:
            status, payload = _error_reply(ApiError(500, str(error)))
        return _response(status, payload)(environ, start_response)

    def close(self) -> None:
        self._store.close()

    def add_project(
        self,
        id: int,
        name: str = "Sandbox",
        features: Sequence[str] = (),
        *,
        backend: str = "snowflake",
        organization: int = 1,
    ) -> None:
        """Adds a project with no tokens. If the project exists, these settings change and its content stays.

        The feature `disable-legacy-bucket-prefix` belongs to the stack, so it applies to every project.
        """
        if backend not in BACKENDS:
            raise SandboxError(f'The sandbox has no backend "{backend}". Use {" or ".join(BACKENDS)}.')
        with self._store.transaction() as root:
            put_project(root, id, name, features, backend=backend, organization=organization)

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
        is_organization_member: bool | None = None,
    ) -> str:
        """Adds or replaces a token, and returns its id. Pass `role=None` for a token that belongs to no user.

        By default it can manage buckets, unless its role is `readOnly` or it has `component_access`. The roles
        `admin` and `share` can purge the trash, and are members of the organization. A token that can manage the
        protected branch never has a user.
        """
        if can_manage_buckets is None:
            can_manage_buckets = role != "readOnly" and not component_access
        with self._store.transaction() as root:
            added = Token(
                id=root.next_id(),
                digest=hash_token(token),
                project_id=Project.open(root, project_id).id,
                description=description,
                role=role,
                can_manage_buckets=can_manage_buckets,
                component_access=list(component_access),
                can_purge_trash=role in ("admin", "share") if can_purge_trash is None else can_purge_trash,
                can_manage_protected_default_branch=can_manage_protected_default_branch,
                can_create_jobs=can_create_jobs,
                expires=timestamp(-1) if expired else None,
                membership=is_organization_member,
            )
            if not is_programmatic(token):
                (root / "tokens" / added.digest).delete()  # a Storage token belongs to only one project
            added.save(root)
        return str(added.id)

    def add_component(self, component: Mapping[str, Any]) -> None:
        """Adds a component to the catalog. `component` needs an `id`, and may have other fields, such as schemas."""
        with self._store.transaction() as root:
            component_catalog.add_component(root, dict(component))

    def set_job_result(
        self, component: str, id: str, status: str, message: str = "", *, project_id: int = PROJECT_ID
    ) -> None:
        """Makes every job of this configuration end with the given status and message."""
        if status not in FINAL_STATUSES:
            raise SandboxError(f'A job cannot end as "{status}". Use one of {", ".join(FINAL_STATUSES)}.')
        with self._store.transaction() as root:
            node = preset_result(Project.open(root, project_id), component, id)
            node.put({"status": status, "message": message})

    def load_rows(self, table_id: str, rows: list[Document], *, project_id: int = PROJECT_ID) -> None:
        """Loads rows into a table of production, as an incremental job does.

        A row replaces one with the same primary key, and an unknown column is added to the table. Nothing is loaded
        if a row lacks a column, or has None in one that is not nullable.
        """
        with self._store.transaction() as root:
            table_rows.load_rows(table_rows.production_table(root, project_id, table_id), rows)

    def rows(self, table_id: str, *, project_id: int = PROJECT_ID) -> list[Document]:
        """Returns the rows that a table, an alias or a linked table of production shows."""
        with self._store.transaction() as root:
            return table_rows.read_rows(table_rows.production_table(root, project_id, table_id))

    def load_snapshot(self, components: object, project_id: int = PROJECT_ID) -> None:
        """Loads a JSON listing of configurations into production, and activates schedules. An error undoes it all."""
        with self._store.transaction() as root:
            snapshots.load(root, Project.open(root, project_id), components, self.quirks)

    def snapshot(self, project_id: int = PROJECT_ID) -> list[Document]:
        """Exports production's configurations, without the trash, as a listing that `load_snapshot` can load."""
        with self._store.transaction() as root:
            return snapshots.dump(root, Project.open(root, project_id), self.quirks)

    def convert_flows(self, *ids: str, project_id: int = PROJECT_ID) -> dict[str, str]:
        """Converts these legacy flows of production, or all if none is given, as Keboola's converter does.

        Returns for each id "converted", "skipped: WHY" or "refused: WHY". If an id is unknown, nothing changes.
        """
        with self._store.transaction() as root:
            return converter.convert_flows(root, Project.open(root, project_id), ids, self.quirks)

    @staticmethod
    def decrypt(value: str) -> tuple[str, dict[str, str]]:
        """Decrypts a value that a sandbox encrypted. Returns the text and its scope, such as `{"projectId": "1"}`."""
        return fake_ciphers.decrypt(value)


def _seed(root: Node) -> None:
    put_project(root, PROJECT_ID, "Sandbox", ())
    Token(
        id=root.next_id(),
        digest=hash_token(TOKEN),
        project_id=PROJECT_ID,
        description="sandbox",
        role="admin",
        can_manage_buckets=True,
        can_purge_trash=True,
    ).save(root)


def _error_reply(error: ApiError) -> tuple[int, Document]:
    exception_id = f"exception-{secrets.token_hex(16)}"
    return error.status, {"error": str(error), "code": error.code, "exceptionId": exception_id}


def _response(status: int, payload: Any) -> Response:
    if isinstance(payload, Response):
        return payload
    if status == 204:
        return Response(status=status)
    return Response(json.dumps(payload, separators=(",", ":")), status, mimetype="application/json")
