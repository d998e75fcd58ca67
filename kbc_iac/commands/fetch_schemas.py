"""Fetches the schemas of the components that a project uses, for `schema --components`."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from kbc_iac.commands.connect import connect
from kbc_iac.commands.kept_schemas import Kept, KeptSchemas, kept_file, kept_text
from kbc_iac.commands.project import Project
from kbc_iac.engine.fetch import READERS
from kbc_iac.files.write_files import write_files
from kbc_iac.keboola.components import component_detail
from kbc_iac.kinds.configuration.check import FOR_COMPONENT
from kbc_iac.kinds.configuration.fetch.read_branch import component_from
from kbc_iac.model.content import CONFIG


class FetchedSchemas(NamedTuple):
    written: list[str]  # files
    removed: list[str]
    without_schema: list[str]  # components
    unknown: list[str]  # to this stack; another environment's may have them


def fetch_schemas(project: Project) -> FetchedSchemas:
    """Asks this environment about the components of all environments, and keeps their schemas: all or none."""
    workspace = project.workspace
    is_sandbox = project.environment.sandbox
    keys = (key for one in workspace.projects(["*"]) for key in one.compiled[0].of_kind(CONFIG).resources)
    in_use = sorted({key.component for key in keys} - FOR_COMPONENT.keys())
    old = KeptSchemas(workspace.directory)
    wanted = in_use
    if is_sandbox:  # its stand-ins must not replace Keboola's own schemas
        wanted = [name for name in in_use if not (kept := old.get(name)) or kept.from_sandbox]
    with connect(project) as session, ThreadPoolExecutor(READERS) as pool:
        replies = dict(zip(wanted, pool.map(partial(component_detail, session), wanted), strict=True))
    fetched = {name: component_from(reply) for name, reply in replies.items() if reply}
    without_schema = [name for name, component in fetched.items() if not component.has_schema]
    texts = {
        kept_file(name): kept_text(Kept(one, is_sandbox)) for name, one in fetched.items() if one.has_schema
    }
    stale = [kept_file(name) for name in old.ids if name not in in_use or name in without_schema]
    # `kept_file` does not lead back to a file that someone else has put there, such as `a b.json`.
    stale = [file for file in stale if (workspace.directory / file).is_file()]
    write_files(workspace.directory.resolve(), {**texts, **dict.fromkeys(stale)})
    unknown = [name for name in wanted if name not in fetched]
    return FetchedSchemas(list(texts), stale, without_schema, unknown)
