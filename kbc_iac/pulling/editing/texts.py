"""Changes values that hold placeholders: in a resource file, in its code files, or in a variable."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from kbc_iac.files.read_files import ProjectFiles, included_path
from kbc_iac.model.component_ids import default_bucket
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError, Place, error
from kbc_iac.model.json_values import Json
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.drafts import Script
from kbc_iac.pulling.editing.scripts import with_elements
from kbc_iac.pulling.editing.templates import AmbiguousError, Template
from kbc_iac.pulling.spelling import Speller
from kbc_iac.settings.variable_values import ENVIRON_PREFIX
from kbc_iac.syntax.code.split_script import ScriptFile
from kbc_iac.templates.find_placeholders import Placeholder, placeholders_in


@dataclass(frozen=True)
class Overriding:
    """What must stay as it is while a change is kept to one environment."""

    shared_files: Collection[str] = ()
    variables: bool = False  # giving them new values has been tried, and changed too much
    each: bool = False


class TextEditor:
    """Serves one resource, and collects what changes beyond its own file."""

    def __init__(self, directory: Directory, catalog: Catalog, speller: Speller, fixed: Overriding) -> None:
        self._fixed = fixed
        self.texts: dict[str, str] = {}
        self.variables: dict[str, Json] = {}
        self._directory = directory
        self._files: ProjectFiles = directory.sources.files
        self._catalog = catalog  # as the files are now
        self._speller = speller

    def text(self, written: str, wanted: str, place: Place) -> str:
        return self._changed(self._template(written, place.file), wanted, place)

    def script(self, file: str, wanted: Script, *, split: bool) -> tuple[str, bool]:
        """Gives the file and the `split` that the code has from now on."""
        written = self._files.text(file)
        if self.gives_way(written, Place(file)):
            text, split = self._speller.text(wanted.joined.text), wanted.joined.split
        else:
            template = self._template(written, file)
            edited = with_elements(ScriptFile(template.filled, split), wanted)
            text, split = self._changed(template, edited.text, Place(file)), edited.split
        file = self._speller.copy_of(file) if file in self._fixed.shared_files else file
        self.texts[file] = text
        return file, split

    def gives_way(self, written: str, place: Place) -> bool:
        """Whether Keboola's value is to be written out in place of this text. A sensitive one never is."""
        variables = list(self.variables_in(written, place.file))
        sensitive = self._directory.desired.sensitive
        if any(one.kind == "var" and one.argument in sensitive for one in variables):
            return False
        files = (
            included_path(place.file, one.argument) for one in placeholders_in(written) if one.kind == "file"
        )
        return (
            (self._fixed.each and "${each." in written)
            or (self._fixed.variables and bool(variables))
            or any(file in self._fixed.shared_files for file in files)
        )

    def set(self, placeholder: Placeholder, value: Json, place: Place) -> None:
        """Gives a variable or an included file a new value."""
        if placeholder.kind == "file" and isinstance(value, str):
            file = included_path(place.file, placeholder.argument)
            written = self._files.text(file)
            ending = "\n" if written.endswith("\n") or value.endswith("\n") else ""
            self.texts[file] = self.text(written, value + ending, Place(file))
        elif placeholder.kind == "var":
            self._set_variable(placeholder.argument, value, place)
        else:
            raise _ambiguous(placeholder, place)

    def variables_in(self, text: str, file: str) -> Iterator[Placeholder]:
        """Those that differ by environment, also in the files that the text includes."""
        for placeholder in placeholders_in(text):
            if placeholder.kind == "file":
                included = included_path(file, placeholder.argument)
                with suppress(KbcIacError):  # a key of Keboola's may be called `file` too
                    yield from self.variables_in(self._files.text(included), included)
            elif placeholder.kind in ("var", "env"):
                yield placeholder

    def _changed(self, template: Template, wanted: str, place: Place) -> str:
        try:
            text, holes = template.changed_to(wanted, self._speller.text)
        except AmbiguousError as failure:
            raise _ambiguous(failure.placeholder, place) from None
        for hole in holes:
            self.set(hole.placeholder, hole.value, place)
        return text

    def _set_variable(self, name: str, value: Json, place: Place) -> None:
        variable = self._directory.variables[name]
        if isinstance(value, str) and not isinstance(variable.value, str):
            with suppress(ValueError):  # a number inside a text stays a number
                parsed = json.loads(value)
                value = (
                    parsed if type(parsed) is type(variable.value) and json.dumps(parsed) == value else value
                )
        if variable.layer in ("KBC_VAR", "--var"):
            given = f"{ENVIRON_PREFIX}{name}" if variable.layer == "KBC_VAR" else f"--var {name}"
            shown = "the live value" if variable.sensitive else json.dumps(value, ensure_ascii=False)
            raise KbcIacError(
                error("cannot-edit", f"the value comes from {given}", f"set that to {shown}", place)
            )
        if variable.sensitive:
            message = f"the value comes from the sensitive variable {name}, which pull never writes"
            hint = f"supply Keboola's value as {ENVIRON_PREFIX}{name}, or set it by hand, and pull again"
            raise KbcIacError(error("cannot-edit", message, hint, place))
        self.variables[name] = value

    def _template(self, written: str, file: str) -> Template:
        return Template(written, lambda placeholder: self._value(placeholder, file))

    def _value(self, placeholder: Placeholder, file: str) -> str:
        if "${each." in placeholder.argument:
            raise _ambiguous(placeholder, Place(file))
        if placeholder.kind == "var":
            value = self._directory.variables[placeholder.argument].value
            return value if isinstance(value, str) else json.dumps(value)
        if placeholder.kind == "file":
            included = included_path(file, placeholder.argument)
            return self._template(self._files.text(included).removesuffix("\n"), included).filled
        if placeholder.kind == "ref":
            address, _, attribute = normalize_accents(placeholder.argument).rpartition(".")
            return (
                self._catalog.ids[address]
                if attribute == "id"
                else default_bucket(self._catalog.keys[address])
            )
        return self._directory.environment.name if placeholder.kind == "env" else str(placeholder)


def _ambiguous(placeholder: Placeholder, place: Place) -> KbcIacError:
    message = f"it is not clear how much of the change belongs to {placeholder}"
    return KbcIacError(
        error("cannot-edit", message, "change its value, or the text around it, by hand", place)
    )
