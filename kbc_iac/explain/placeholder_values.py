"""Finds the `${...}` placeholders in a resource's files, with the value of each and where that value is set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.engine.load.instance_file import INSTANCE_LAYOUT
from kbc_iac.files.read_files import included_path
from kbc_iac.model.diagnostics import Place, location
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.settings.variable_values import ENVIRON_PREFIX, Variable
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Instances, Interpolator, Scope
from kbc_iac.templates.find_placeholders import EACH_KEY, Placeholder, placeholders_in
from kbc_iac.templates.instance import PassedSecret
from kbc_iac.templates.source_paths import ForEachItem


@dataclass(frozen=True)
class Substitution:
    placeholder: str
    value: Json = field(repr=False)  # None for `${file...}`, and for a secret, whose value is never read
    source: str
    made_of: Sequence["Substitution"] = ()  # for a module's input or output: the placeholders in its value
    places: list[Place] = field(default_factory=list)


def substitutions(parts: Iterable[tuple[FileReport, JsonPath]], scope: Scope) -> list[Substitution]:
    """Lists the `${...}` placeholders in some sections of files and in the files they include, with their values."""
    unique: dict[tuple[str, str, str], Substitution] = {}
    for use in (use for report, part in parts for use in _uses(report, part, scope.instances)):
        found = _trace(use)
        entry = unique.setdefault((found.placeholder, found.source, repr(found.value)), found)
        if use.place not in entry.places:
            entry.places.append(use.place)
    return list(unique.values())


class _Use(NamedTuple):
    placeholder: Placeholder
    place: Place
    each: ForEachItem | None
    scope: Scope

    @property
    def name(self) -> str:
        """Returns the placeholder's name, such as `region` in `${var.region}`, with any `for_each` key filled in."""
        written = self.placeholder.argument
        return written.replace(EACH_KEY, self.each.key) if self.each else written


def _placeholders(text: str, each: ForEachItem | None, scope: Scope) -> list[Placeholder]:
    return placeholders_in(text, in_for_each=bool(each), in_module=bool(scope.instance))


def _uses(report: FileReport, part: JsonPath, instances: Instances) -> Iterator[_Use]:
    yield from _uses_in_for_each(report, part, instances.scope_of(report.instance))
    for path, text in _strings(dig(report.unfilled_data, *part), part):
        if "${" not in text and path[-1] != "file":
            continue
        outer, (document, source) = report.instance_file(path), report.written_at(path)
        each, scope = report.each(path), instances.scope_of(outer.around if outer else report.instance)
        for placeholder in _placeholders(text, each, scope):
            yield from _with_included(_Use(placeholder, document.place(source), each, scope))
        layout = INSTANCE_LAYOUT if outer else report.layout
        if path[-1] == "file" and text in layout.code_files(document.data):
            file_name = Interpolator(scope, document.file, []).text(text, each)
            yield from _uses_in_file(included_path(document.file, file_name), each, scope)


def _uses_in_for_each(report: FileReport, part: JsonPath, scope: Scope) -> Iterator[_Use]:
    """Yields the placeholders used in `for_each:` lines. It reads the original file, as expansion removes that key."""
    for copy in report.source_map.items:
        if part[: len(copy)] == copy[: len(part)]:
            source = (*report.source_map.source(copy), "for_each")
            if isinstance(text := dig(report.document.data, *source), str):
                each = report.each(copy[:-1]) if copy else None
                for placeholder in _placeholders(text, each, scope):
                    yield _Use(placeholder, report.document.place(source), each, scope)


def _uses_in_file(file: str, each: ForEachItem | None, scope: Scope) -> Iterator[_Use]:
    text = scope.text(file)
    for placeholder in _placeholders(text, each, scope):
        place = Place(file, text.count("\n", 0, placeholder.start) + 1)
        yield from _with_included(_Use(placeholder, place, each, scope))


def _with_included(use: _Use) -> Iterator[_Use]:
    yield use
    if use.placeholder.kind == "file":
        yield from _uses_in_file(included_path(use.place.file, use.name), use.each, use.scope)


def _strings(value: Json, path: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), key
            yield from _strings(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*path, index))


def _trace(use: _Use) -> Substitution:
    kind, written, scope = use.placeholder.kind, str(use.placeholder), use.scope
    if kind == "secret":
        return Substitution(written, None, "a secret, which apply reads only when it has to write it")
    if kind == "file":
        return Substitution(written, None, f"the text of {included_path(use.place.file, use.name)}")
    value = Interpolator(scope, use.place.file, []).value(written, use.each)
    variable = scope.variables[use.name] if kind == "var" else None
    if isinstance(variable, Variable):
        return Substitution(written, value, f"set by {_layer(variable, use.name, scope)}")
    if variable or use.placeholder.is_output:
        return _through_module(use, None if isinstance(value, PassedSecret) else value)
    if use.each and (kind == "each" or use.name != use.placeholder.argument):
        return Substitution(written, value, f'for the item "{use.each.key}" of a for_each')
    return Substitution(written, value, "")


def _through_module(use: _Use, value: Json) -> Substitution:
    written, scope = str(use.placeholder), use.scope
    if not (found := scope.instances.where_set(scope, use.placeholder._replace(argument=use.name))):
        return Substitution(written, value, "an input that has its default")
    report, path = found
    document, source = report.written_at(path)
    noun = "an output" if use.placeholder.is_output else "an input"
    set_at = location(document.place(source))
    return Substitution(written, value, f"{noun}, set at {set_at}", substitutions([found], scope))


def _layer(variable: Variable, name: str, scope: Scope) -> str:
    layers = {
        "defaults": f"[variables] in {variable.file}",
        "group": f"[groups.{variable.group}] in {variable.file}",
        "environment": f"[environments.{scope.environment}] in {variable.file}",
        "KBC_VAR": f"{ENVIRON_PREFIX}{name}",
        "--var": "--var",
    }
    return layers[variable.layer]
