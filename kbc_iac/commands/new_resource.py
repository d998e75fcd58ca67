"""Starts the file of a new configuration or flow."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from kbc_iac.commands.connect import connect
from kbc_iac.commands.editor_schemas import refresh_resource_schema
from kbc_iac.commands.kept_schemas import Kept, KeptSchemas, kept_file, kept_text
from kbc_iac.commands.project import Project, Workspace
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import NewFiles
from kbc_iac.files.read_files import is_reserved_on_windows, relative_path
from kbc_iac.files.write_files import write_files
from kbc_iac.keboola.components import component_detail, listed_components
from kbc_iac.keboola.replies import ComponentReply
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.check import FOR_COMPONENT
from kbc_iac.kinds.configuration.fetch.read_branch import component_from
from kbc_iac.kinds.configuration.new.first_text import (
    ConfigText,
    code_text,
    component_title,
    flow_text,
    has_code,
)
from kbc_iac.kinds.configuration.pull.choose_file_and_folder import suggest_file
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import (
    FLOW,
    FLOWS,
    LEGACY_FLOW,
    NEVER_COPIED,
    SCHEDULER,
    SHARED_CODE,
    VARIABLES,
)
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.derived_ids import KEY_RULE, is_key, normalize_accents
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, fatal
from kbc_iac.model.secrets import secret_name
from kbc_iac.syntax.code.languages import dialect_of

_MAX_KEY_BYTES = 200  # a file's name has at most 255
_WRITTEN_ANOTHER_WAY = {
    SCHEDULER: "write `schedules` in the file of what it starts",
    VARIABLES: "write `variables` in the file of what uses them",
    SHARED_CODE: "see `Shared code` in the manual's page on resource files",
}


@dataclass(frozen=True)
class Started:
    address: Address
    files: Sequence[str]  # the resource's own comes first
    to_do: Sequence[str]
    secrets: Sequence[str] = ()
    notes: Sequence[str] = ()


class SeveralComponentsError(KbcIacError):
    """The user gave only part of a component's name."""

    def __init__(self, words: str, matches: Mapping[str, str]) -> None:
        hint = f"give a whole id, such as {next(iter(matches))}"
        super().__init__(*fatal("unknown-component", f'no component has the id "{words}"', hint).diagnostics)
        self.matches = matches


def find_components(project: Project, words: str) -> dict[str, str]:
    """Returns the title of each component that has all the words in its id or its name."""
    with _connect(project) as session:
        listed = listed_components(session)
    if matches := _matches(listed, words):
        return matches
    raise _unknown_component(project, listed, words)


def start_resource(workspace: Workspace, environment: str | None, component: str, key: str) -> Started:
    component = FLOW if component == "flow" else component
    key = normalize_accents(key)
    _check_arguments(component, key)
    # Any environment will do for looking at the files. One is chosen only to ask Keboola.
    directory = workspace.in_memory()
    resources = _resources(workspace)
    files = NewFiles(directory, ResourceIndex({}, {}, lambda content, address: ("", {})), {})
    address, file = _choose_file(files, directory, resources, component, key)
    if component in FLOWS:
        configs = (one for one in resources if one.content.key.kind == CONFIG)
        runnable = [one.address for one in configs if one.content.key.component not in FOR_COMPONENT]
        text = flow_text(key, list(dict.fromkeys(runnable)), legacy=component == LEGACY_FLOW)
        _write(directory, {file: text})
        return Started(address, [file], [f"give the first phase its tasks in {file}"])
    kept, is_new, notes = _describe(workspace, environment, component)
    texts: dict[str, str] = {}
    to_do: list[str] = []
    code_file = None
    if has_code(component, kept.component):
        code_file = files.code_path(file, "main", dialect_of(component).extension)
        texts[code_file] = code_text(component)
        to_do.append(f"write the code in {code_file}")
    secrets = (value for one in resources for value in one.content.secrets.values())
    writer = ConfigText(key, {(secret_name(value) or "").upper() for value in secrets})
    relative = code_file and relative_path(file, code_file)
    texts = {file: writer.text(component, kept.component, relative), **texts}
    if writer.blanks:
        to_do.insert(0, f"fill in {', '.join(dict.fromkeys(writer.blanks))} in {file}")
    if is_new and kept.component.has_schema:
        texts[kept_file(component)] = kept_text(kept)
    _write(directory, texts)
    if kept_file(component) in texts:
        refresh_resource_schema(workspace.directory)
    return Started(address, list(texts), to_do or [f"look through {file}"], writer.secrets, notes)


def _check_arguments(component: str, key: str) -> None:
    is_file_name = not (is_reserved_on_windows(key) or set(key) & set('<>:"|'))
    if not (is_key(key) and is_file_name and len(key.encode()) <= _MAX_KEY_BYTES):
        hint = "choose a short, plain one, such as orders" + ("" if is_key(key) else f"; {KEY_RULE}")
        raise fatal("invalid-address", f'"{key}" cannot be a key and the name of a file', hint)
    if component in NEVER_COPIED:
        message = f"a file cannot describe {component}: it is {NEVER_COPIED[component]}"
        raise fatal("unmanaged-component", message, "`kbc-iac new WORD` lists the components with that word")
    if component in _WRITTEN_ANOTHER_WAY:
        raise fatal("invalid-value", f"{component} has a short form", _WRITTEN_ANOTHER_WAY[component])


def _resources(workspace: Workspace) -> list[Resource]:
    """Returns the resources of all environments. A mistake in another file need not stop a new one."""
    resources: list[Resource] = []
    for project in workspace.projects(["*"]):
        with suppress(KbcIacError):
            resources += project.compiled[0].resources.values()
    return resources


def _choose_file(
    files: NewFiles, directory: Directory, resources: Sequence[Resource], component: str, key: str
) -> tuple[Address, str]:
    suggestion = suggest_file(Config(ResourceKey(component, key), key), key)
    address = Address.of_file(suggestion.kind, key)
    taken: dict[str, str | None] = dict.fromkeys(directory.sources.unreadable, "a file that has a mistake")
    taken |= {one.address: one.file for one in resources}
    taken |= {name: document.file for name, document in directory.documents.items()}
    for name, where in taken.items():
        if name.casefold() == address.casefold():
            raise fatal("duplicate-address", f"{name} exists already, in {where}", "choose another key")
    if (free := files.reserve(suggestion)) != address:
        message = f"{posixpath.join(posixpath.dirname(files.paths[free]), key)}.yaml exists or is excluded"
        raise fatal("would-overwrite", message, "choose another key")
    return address, files.paths[address]


def _describe(workspace: Workspace, environment: str | None, component: str) -> tuple[Kept, bool, list[str]]:
    """Returns what is known about a component, whether that differs from what is kept, and notes for the user."""
    kept = KeptSchemas(workspace.directory).get(component)
    if kept and not kept.from_sandbox:
        return kept, False, []
    project = workspace.project(environment)
    is_sandbox = project.environment.sandbox
    with _connect(project) as session:
        # A stack's list leaves out private components, and a sandbox describes any id at all.
        reply = component_detail(session, component) if component.strip(". ") else None
        listed = listed_components(session) if is_sandbox or not reply else []
    is_made_up = is_sandbox and all(one.id != component for one in listed)
    if (reply is None or is_made_up) and (matches := _matches(listed, component)):
        raise SeveralComponentsError(component, matches)
    if reply is None or (is_made_up and ("." not in component or " " in component)):
        raise _unknown_component(project, listed, component)
    described = component_from(reply)
    notes = []
    if is_made_up:
        similar = did_you_mean(component, [one.id for one in listed], "a real environment has its schema.")
        notes.append(f"The sandbox does not know {component}, so the file has no parameters; {similar}")
    elif is_sandbox and described.has_schema:
        notes.append("The sandbox knows only the main parameters of this component.")
    elif not (described.has_schema or described.defaults or has_code(component, described)):
        notes.append(f"{component} has no schema. To see its parameters, set one up in the UI and `pull` it.")
    if "deprecated" in described.flags:
        notes.append(f"Keboola marks {component} as deprecated.")
    fetched = Kept(described, is_sandbox)
    return fetched, fetched != kept, notes


@contextmanager
def _connect(project: Project) -> Iterator[Session]:
    with ExitStack() as stack:
        try:
            session = stack.enter_context(connect(project))
        except KbcIacError as failure:
            problem = failure.diagnostics[0]
            environments = project.workspace.settings.environments
            sandbox = next((name for name, one in environments.items() if one.sandbox), None)
            if problem.code != "missing-token" or sandbox is None:
                raise
            hint = f"{problem.hint}; or pass --env {sandbox} for the few components that the sandbox knows"
            raise KbcIacError(replace(problem, hint=hint)) from None
        yield session


def _matches(listed: Sequence[ComponentReply], words: str) -> dict[str, str]:
    return {
        one.id: component_title(one.id, one.name)
        for one in sorted(listed, key=lambda one: one.id)
        if one.id not in FOR_COMPONENT and not {"deprecated", "excludeFromNewList"} & set(one.flags)
        if all(word in f"{one.id} {one.name}".casefold() for word in words.casefold().split())
    }


def _unknown_component(project: Project, listed: Sequence[ComponentReply], words: str) -> KbcIacError:
    hint = "`kbc-iac new` lists them all"
    if project.environment.sandbox:
        hint = "the sandbox knows only a few, which `kbc-iac new` lists; give a whole id, or --env for a real project"
    hint = did_you_mean(words, [one.id for one in listed], hint)
    return fatal("unknown-component", f'no component has "{words}" in its id or its name', hint)


def _write(directory: Directory, texts: Mapping[str, str]) -> None:
    """Writes the files, unless they would add an error to some environment, such as an id that is taken."""
    after = directory.with_texts(texts)
    for one in (after, *after.in_other_environments):
        before = replace(directory, environment_name=one.environment_name)
        if added := [problem for problem in one.errors if problem not in before.errors]:
            message = f"{next(iter(texts))} was not written, since it would be an error: {added[0].message}"
            raise fatal(added[0].code, message, "choose another key, or write the file by hand")
    write_files(directory.files.root, texts)
