"""Opens the sandbox of an environment with `sandbox = true`. Its data is a SQLite file in .kbc-iac/."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import httpx

from kbc_iac.commands.project import Project
from kbc_iac.keboola.session import Access
from kbc_iac.model.component_ids import LEGACY_FLOW
from kbc_iac.model.content import CONFIG
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import did_you_mean, fatal
from kbc_iac.sandbox import PROJECT_ID, TOKEN, Sandbox, SandboxError

DATA_FOLDER = ".kbc-iac"


@contextmanager
def open_sandbox(project: Project) -> Iterator[Sandbox]:
    if not project.environment.sandbox:
        message = f"the environment {project.environment.name} is not a sandbox"
        raise fatal("not-a-sandbox", message, "choose one with `sandbox = true`")
    folder = project.workspace.directory / DATA_FOLDER
    folder.mkdir(exist_ok=True)
    (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    try:
        with closing(Sandbox(folder / f"{project.environment.name}.sqlite")) as sandbox:
            yield sandbox
    except SandboxError as failure:
        raise fatal("sandbox-error", str(failure)) from None


@contextmanager
def sandbox_access(project: Project) -> Iterator[Access]:
    """Yields connection settings whose requests go straight to the sandbox in this process, with no socket."""
    with open_sandbox(project) as sandbox:
        yield Access("http://localhost", str(PROJECT_ID), TOKEN, transport=wsgi_transport(sandbox))


def wsgi_transport(application: WSGIApplication) -> httpx.BaseTransport:
    def with_raw_path(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # WSGI wants the path's bytes as Latin-1, and httpx hands over decoded text.
        path = environ["PATH_INFO"].encode().decode("latin-1")
        return application({**environ, "PATH_INFO": path}, start_response)

    return httpx.WSGITransport(with_raw_path)


def legacy_flow_id(project: Project, name: str) -> str:
    """Returns the id of the legacy flow at an address. A name with no dot is an id already, and reads no file."""
    if "." not in name:
        return name
    resources = project.desired.of_kind(CONFIG).resources
    ids = {str(flow.address): key.id for key, flow in resources.items() if key.component == LEGACY_FLOW}
    address = normalize_accents(name)
    if address not in ids:
        hint = "give the address of a flow with `legacy: true`, or its id"
        if all(resource.address != address for resource in resources.values()):
            hint = did_you_mean(address, ids, hint)
        raise fatal("unknown-address", f'no file defines a legacy flow "{name}"', hint)
    return ids[address]


def read_snapshot(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as failure:
        message = f"{path} is not JSON: {failure}"
        raise fatal("invalid-json", message, "give a saved listing of components") from None
