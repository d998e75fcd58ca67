"""Checks SQL, Python and R code: empty code files, and `script` lists that a transformation would refuse."""

from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.resource import code_paths, stored_bodies
from kbc_iac.model.check_findings import Findings, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.syntax.code.languages import ORACLE, REDSHIFT, SNOWFLAKE, Dialect, dialect_of
from kbc_iac.syntax.code.split_sql import count_statements

_ONE_STATEMENT_AT_A_TIME = (SNOWFLAKE, REDSHIFT, ORACLE)
_NO_CODE = ('"script":[]', '"script":[""]', '"code_content":[]', '"code_content":[""]')


def check_code_files(config: Config, project: ProjectAfterApply) -> Findings:
    """Warns about an empty code file, which is usually an accident. An empty `script` in YAML is deliberate."""
    if not any(text in config.text for text in _NO_CODE):
        return
    resource = project.resources[config.key]
    for path in code_paths(config):
        if dig(config.document(), *path) in ([], [""]) and resource.place(path).file != resource.file:
            message = f"the file is empty, so {resource.address} gets no code from it"
            yield warning_at("empty-code-file", message, "put the code back, or stop naming the file", path)


def check_scripts(config: Config, project: ProjectAfterApply) -> Findings:
    for path, body in stored_bodies(config):
        yield from check_scripts_in(body, config.key.component, path)


def check_scripts_in(body: Json, component: str, start: JsonPath) -> Findings:
    if "transformation" not in component:
        return
    for code in codes_in(body):
        if code.path[-1] != "script":
            continue
        path = (*start, *code.path)
        if isinstance(code.script, list):
            yield from _check_all_are_texts(code.script, path)
            yield from _check_statements(code.script, dialect_of(component), path)
        elif code.script != {}:
            message = "`script` must be a list, or the job fails"
            hint = "write `script: [...]`, or use `blocks` with `file: NAME`, which splits the code for you"
            yield warning_at("script-not-a-list", message, hint, path)


def check_shared_code_statements(library: Config, project: ProjectAfterApply) -> Findings:
    dialect = dialect_of(str(library.configuration.get("componentId")))
    for index, row in enumerate(library.rows):
        code = row.configuration.get("code_content")
        elements = code if isinstance(code, list) else [code]
        yield from _check_statements(elements, dialect, ("rows", index, "configuration", "code_content"))


def _check_all_are_texts(script: list[Json], path: JsonPath) -> Findings:
    for index, element in enumerate(script):
        if not isinstance(element, str):
            message = f"`script` must be a list of texts, and element {index + 1} is not a text"
            hint = 'write each element in quotes, such as `script: ["SELECT 1;", "SELECT 2;"]`'
            yield warning_at("script-not-a-list", message, hint, (*path, index))


def _check_statements(elements: list[Json], dialect: Dialect, path: JsonPath) -> Findings:
    """Warns about a script element with several statements, if the database runs only one at a time."""
    if dialect not in _ONE_STATEMENT_AT_A_TIME:
        return
    for index, element in enumerate(elements):
        has_inner_semicolon = isinstance(element, str) and ";" in element.rstrip()[:-1]
        if has_inner_semicolon and (count := count_statements(element, dialect)) > 1:
            message = f"this element of the script has {count} statements, and {dialect.name} takes only one"
            hint = "give each statement an element of its own; a code's `file` is split for you"
            yield warning_at("several-statements", message, hint, (*path, index))
