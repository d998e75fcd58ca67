"""Checks the `{{ placeholders }}` that Keboola replaces with variables or shared code when a job starts."""

from dataclasses import dataclass, replace

from kbc_iac.flows.mustache import Tag
from kbc_iac.flows.prepare_job import (
    SNIPPET_PLACEHOLDER,
    Job,
    Placeholder,
    bodies_to_run,
    id_at,
    ids_in,
    prepare_job,
    shared_code_config_of,
    takes_shared_code,
    variable_values_in,
    variables_config_of,
)
from kbc_iac.kinds.configuration.check.project_after_apply import ProjectAfterApply
from kbc_iac.kinds.configuration.check.variables_and_shared_code import check_values_cover
from kbc_iac.kinds.configuration.resource import stored_bodies
from kbc_iac.model.check_findings import Findings, error_at, warning_at
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonPath, dig, leaves

_KEEP_BRACES = "to keep braces as text, put {{=<< >>=}} before them and <<={{ }}=>> after"
_NO_DOTS = "use a name without a dot"
_BROKEN = {
    "section": "is a Mustache section, and those never work in Keboola",
    "unclosed": "is never closed",
    "unmatchable": "can match no variable: a name holds no quote, slash, line break or non-ASCII letter",
}
# Mapping fields that take a boolean, a number or a choice. Keboola checks their type before it fills in variables.
_TYPED_MAPPING_FIELDS = frozenset(
    {
        *("days", "limit", "use_view", "overwrite", "keep_internal_timestamp_column"),
        *("read_only_storage_access", "incremental", "write_always", "has_header"),
        *("is_permanent", "is_public", "is_encrypted", "notify"),
        *("where_operator", "load_type", "delete_where_operator"),
    }
)


def check_placeholders(config: Config, project: ProjectAfterApply) -> Findings:
    bodies = dict(stored_bodies(config))
    has_links = any("variables_id" in body or "shared_code_id" in body for body in bodies.values())
    if not has_links and "{{" not in config.text:  # true of most, and walking every body is slow
        return
    row_paths = {row.id: ("rows", index, "configuration") for index, row in enumerate(config.rows)}
    for row_id, body in bodies_to_run(config).items():
        own: JsonPath = ("configuration",) if row_id is None else row_paths[row_id]
        job = prepare_job(body, project.configs)
        for finding in (*_check_default_values(job, project), *check_job(job, config.key.component, project)):
            start = own if dig(bodies[own], *finding.path) is not None else ("configuration",)
            yield replace(finding, path=(*start, *finding.path))
        yield from _check_inherited_values(bodies[own], job, own, project)


def check_job(job: Job, component: str | None, project: ProjectAfterApply) -> Findings:
    """Checks the placeholders of one job. The paths of the findings start at the job's body."""
    library = shared_code_config_of(job, project.configs)
    if library and (made_for := library.configuration.get("componentId")) not in (None, component):
        message = f"{project.name(library.key)} is shared code for {made_for}"
        hint = f"use a library made for {component}"
        yield warning_at("foreign-shared-code", message, hint, ("shared_code_id",))
    yield from _check_text_beside_snippets(job)
    checker = _PlaceholderChecker(job, library, variables_config_of(job, project.configs))
    for placeholder in job.placeholders():
        lines_down = 0 if placeholder.snippet else placeholder.lines_down
        yield from (replace(finding, lines_down=lines_down) for finding in checker.check(placeholder))


def _check_default_values(job: Job, project: ProjectAfterApply) -> Findings:
    if job.declared is None:
        return
    declaration = variables_config_of(job, project.configs)
    default = id_at(job.body, "variables_values_id")
    if default is None:
        message = "the variables have no default values, so a job fails unless it is given some"
        yield warning_at("no-default-values", message, "set `variables_values_id`", ("variables_id",))
    # If the variables are defined in the files, `check_variables` reports this.
    elif declaration and declaration.key not in project.resources and (row := declaration.row(default)):
        yield from check_values_cover(declaration, row, ("variables_values_id",))


def _check_inherited_values(own_body: Json, job: Job, path: JsonPath, project: ProjectAfterApply) -> Findings:
    """Reports a row that has its own variables, but inherits the id of a set of values that they do not have."""
    if "variables_id" not in own_body or "variables_values_id" in own_body:
        return
    declaration = variables_config_of(job, project.configs)
    default = id_at(job.body, "variables_values_id")
    if declaration and default and not declaration.row(default):
        message = f'the row inherits the values "{default}", which {project.name(declaration.key)} lacks'
        hint = "set `variables_values_id` here too"
        yield error_at("dangling-link", message, hint, (*path, "variables_id"))


def _check_text_beside_snippets(job: Job) -> Findings:
    if not job.snippets:
        return
    for path, text in leaves(job.body):
        if (rows := job.snippets_for(text)) and takes_shared_code(dig(job.body, *path[:-1])):
            rest = SNIPPET_PLACEHOLDER.sub(lambda match: "" if match[1] in job.snippets else match[0], text)
            if rest.replace(";", "").strip():
                code = f'shared code "{rows[0]}"'
                message = f"{code} replaces this whole element, so the text beside it never runs"
                yield warning_at("text-beside-shared-code", message, "give it a code of its own", path)


@dataclass(frozen=True)
class _PlaceholderChecker:
    job: Job
    library: Config | None
    declaration: Config | None

    def check(self, placeholder: Placeholder) -> Findings:
        tag, path, snippet, _ = placeholder
        shown = _shortened(tag) + (f' in shared code "{snippet}"' if snippet else "")
        yield from _check_typed_field(shown, path)
        if self._is_shared_code(tag):
            yield from self._check_shared_code(tag, shown, path)
        elif self.job.declared is not None:
            yield from _check_syntax(tag, shown, path)
            if self.declaration and tag.variable is not None:
                yield from self._check_variable(tag, self.declaration, shown, path)
        elif SNIPPET_PLACEHOLDER.fullmatch(tag.text):
            message = f"{shown} stays as it is written, because no variables are declared"
            hint = "declare it under `variables`; a flow variable only replaces a declared one"
            yield warning_at("literal-placeholder", message, hint, path)

    def _is_shared_code(self, tag: Tag) -> bool:
        if tag.kind != "variable" or tag.name in self.job.values or tag.name in (self.job.declared or ()):
            return False
        return self._is_listed(tag) or bool(self.library and self.library.row(tag.name))

    def _is_listed(self, tag: Tag) -> bool:
        return tag.name in ids_in(dig(self.job.body, "shared_code_row_ids"))

    def _check_shared_code(self, tag: Tag, shown: str, path: JsonPath) -> Findings:
        if tag.name in self.job.snippets:
            problem = "stands where nothing is inserted"
            hint = "make it an element of a list of texts, such as `script`; snippets do not nest"
        elif not self._is_listed(tag):
            problem = "names shared code that is not listed"
            hint = f'add "{tag.name}" to `shared_code_row_ids`'
        elif not id_at(self.job.body, "shared_code_id"):
            problem, hint = "names shared code, but no library is linked", "set `shared_code_id`"
        else:
            return
        yield error_at("shared-code-not-inserted", f"{shown} {problem}", hint, path)

    def _check_variable(self, tag: Tag, declaration: Config, shown: str, path: JsonPath) -> Findings:
        declared = self.job.declared or ()
        # Without default values, a job may be started with any of the stored sets.
        stored = (variable_values_in(row.configuration) for row in declaration.rows)
        value_sets = [self.job.values] if self.job.values else stored
        if tag.variable in declared:
            if tag.variable != tag.name:
                message = f'{shown} is read as a path into "{tag.variable}", and becomes empty'
                yield warning_at("vanishing-placeholder", message, _NO_DOTS, path)
        elif any(tag.variable in values for values in value_sets):
            message = f"{shown} has a value but no declaration"
            yield warning_at("undeclared-variable", message, "declare it", path)
        else:
            message = f'{shown} is not declared, so the job fails with "Missing values for placeholders"'
            hint = did_you_mean(tag.name, declared, f"declare it; {_KEEP_BRACES}")
            hint = _NO_DOTS if tag.name in declared else hint
            yield error_at("undeclared-placeholder", message, hint, path)


def _check_typed_field(shown: str, path: JsonPath) -> Findings:
    if path[:1] == ("storage",) and len(path) in (3, 5) and path[-1] in _TYPED_MAPPING_FIELDS:
        message = f"`{path[-1]}` takes no free text, so {shown} probably fails the job"
        hint = "write the value itself, or ${var.NAME}, which keeps its type"
        yield warning_at("placeholder-in-typed-field", message, hint, path)


def _check_syntax(tag: Tag, shown: str, path: JsonPath) -> Findings:
    if tag.kind in _BROKEN:
        yield error_at("broken-placeholder", f"{shown} {_BROKEN[tag.kind]}", _KEEP_BRACES, path)
    elif tag.kind == "vanishing":
        yield warning_at("vanishing-placeholder", f"{shown} is removed without an error", _KEEP_BRACES, path)
    elif tag.kind == "unescaped":
        message = f"{shown} is not escaped for JSON, so a quote in its value fails the job"
        yield warning_at("unescaped-placeholder", message, "write two braces on each side", path)


def _shortened(tag: Tag) -> str:
    start = tag.text.partition("\n")[0][:40]
    return f"`{start}`" if start == tag.text else f"`{start}...`"
