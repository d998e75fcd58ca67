"""Finds the `${...}` placeholders in a resource's files, with the value of each and where that value is set."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.engine.load.parse_files import included_files
from kbc_iac.files.read_files import included_path
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.settings.variable_values import ENVIRON_PREFIX
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.fill_placeholders import Interpolator, Scope
from kbc_iac.templates.find_placeholders import EACH_KEY, Placeholder, placeholders_in
from kbc_iac.templates.source_paths import ForEachItem


@dataclass(frozen=True)
class Substitution:
    placeholder: str
    value: Json = field(repr=False)  # None for `${file...}`, and for a secret, whose value is never read
    source: str
    places: list[Place] = field(default_factory=list)


def substitutions(parts: Iterable[tuple[FileReport, JsonPath]], scope: Scope) -> list[Substitution]:
    """Lists the `${...}` placeholders in some sections of files and in the files they include, with their values."""
    unique: dict[tuple[str, str, str], Substitution] = {}
    for use in (use for report, part in parts for use in _uses(report, part, scope)):
        written, (value, source) = str(use.placeholder), _value_and_source(use, scope)
        entry = unique.setdefault((written, source, repr(value)), Substitution(written, value, source))
        if use.place not in entry.places:
            entry.places.append(use.place)
    return list(unique.values())


class _Use(NamedTuple):
    placeholder: Placeholder
    place: Place
    each: ForEachItem | None

    @property
    def name(self) -> str:
        """Returns the placeholder's name, such as `region` in `${var.region}`, with any `for_each` key filled in."""
        written = self.placeholder.argument
        return written.replace(EACH_KEY, self.each.key) if self.each else written


def _uses(report: FileReport, part: JsonPath, scope: Scope) -> Iterator[_Use]:
    document = report.document
    yield from _uses_in_for_each(report, part)
    included = included_files(document, scope.files, report.layout)
    for path, text in _strings(dig(report.unfilled_data, *part), part):
        each = report.each(path)
        for placeholder in placeholders_in(text, in_for_each=bool(each)):
            yield from _with_included(_Use(placeholder, report.place(path), each), scope)
        if path[-1] == "file" and included_path(document.file, text) in included:
            file_name = Interpolator(scope, document.file, []).text(text, each)
            yield from _uses_in_file(included_path(document.file, file_name), each, scope)


def _uses_in_for_each(report: FileReport, part: JsonPath) -> Iterator[_Use]:
    """Yields the placeholders used in `for_each:` lines. It reads the original file, as expansion removes that key."""
    for copy in report.source_map.items:
        if part[: len(copy)] == copy[: len(part)]:
            source = (*report.source_map.source(copy), "for_each")
            if isinstance(text := dig(report.document.data, *source), str):
                each = report.each(copy[:-1]) if copy else None
                for placeholder in placeholders_in(text, in_for_each=bool(each)):
                    yield _Use(placeholder, report.document.place(source), each)


def _uses_in_file(file: str, each: ForEachItem | None, scope: Scope) -> Iterator[_Use]:
    text = scope.files.text(file)
    for placeholder in placeholders_in(text, in_for_each=bool(each)):
        place = Place(file, text.count("\n", 0, placeholder.start) + 1)
        yield from _with_included(_Use(placeholder, place, each), scope)


def _with_included(use: _Use, scope: Scope) -> Iterator[_Use]:
    yield use
    if use.placeholder.kind == "file":
        yield from _uses_in_file(included_path(use.place.file, use.name), use.each, scope)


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


def _value_and_source(use: _Use, scope: Scope) -> tuple[Json, str]:
    kind, name = use.placeholder.kind, use.name
    if kind == "secret":
        return None, "a secret, which apply reads only when it has to write it"
    if kind == "file":
        return None, f"the text of {included_path(use.place.file, name)}"
    value = Interpolator(scope, use.place.file, []).value(str(use.placeholder), use.each)
    if kind != "var":
        is_of_item = kind == "each" or name != use.placeholder.argument
        return value, f'for the item "{use.each.key}" of a for_each' if use.each and is_of_item else ""
    variable = scope.variables[name]
    layers = {
        "defaults": f"[variables] in {variable.file}",
        "group": f"[groups.{variable.group}] in {variable.file}",
        "environment": f"[environments.{scope.environment}] in {variable.file}",
        "KBC_VAR": f"{ENVIRON_PREFIX}{name}",
        "--var": "--var",
    }
    return value, f"set by {layers[variable.layer]}"
