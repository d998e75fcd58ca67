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


class KeptReport(NamedTuple):
    written: list[str]  # files
    removed: list[str]
    without_schema: list[str]  # components
    unknown: list[str]  # to this stack; another environment's may have them


def keep_schemas(project: Project) -> KeptReport:
    """Keeps the schemas for all environments, as this one's stack has them. If anything fails, nothing changes."""
    workspace, is_sandbox = project.workspace, project.environment.sandbox
    keys = (key for one in workspace.projects(["*"]) for key in one.compiled[0].of_kind(CONFIG).resources)
    in_use = sorted({key.component for key in keys} - FOR_COMPONENT.keys())
    old = KeptSchemas(workspace.directory)
    wanted = [
        name for name in in_use if not (is_sandbox and (kept := old.get(name)) and not kept.from_sandbox)
    ]
    with connect(project) as session, ThreadPoolExecutor(READERS) as pool:
        replies = dict(zip(wanted, pool.map(partial(component_detail, session), wanted), strict=True))
    fetched = {name: component_from(reply) for name, reply in replies.items() if reply}
    without_schema = [name for name, component in fetched.items() if not component.has_schema]
    texts = {
        kept_file(name): kept_text(Kept(one, is_sandbox)) for name, one in fetched.items() if one.has_schema
    }
    stale = [kept_file(name) for name in old.ids if name not in in_use or name in without_schema]
    stale = [file for file in stale if (workspace.directory / file).is_file()]  # unless we never named it so
    write_files(workspace.directory.resolve(), {**texts, **dict.fromkeys(stale)})
    return KeptReport(list(texts), stale, without_schema, [name for name in wanted if name not in fetched])
