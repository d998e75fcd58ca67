"""Updates values that have placeholders, by editing the resource file, an included file or a variable."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.decompiled import Script
from kbc_iac.engine.pull.decompiled_to_text import DataWriter
from kbc_iac.engine.pull.inline_placeholders import Inliner
from kbc_iac.engine.pull.keep_placeholders import AmbiguousChangeError, change_text
from kbc_iac.engine.pull.pull_progress import FileEdit, PullState
from kbc_iac.files.read_files import included_path
from kbc_iac.model.diagnostics import KbcIacError, Place, fatal
from kbc_iac.model.json_values import Json, JsonObject, with_entry
from kbc_iac.settings.variable_values import ENVIRON_PREFIX, Variable
from kbc_iac.syntax.code.split_script import ScriptFile, split_script
from kbc_iac.templates.fill_placeholders import Interpolator, in_text
from kbc_iac.templates.find_placeholders import Placeholder, placeholders_in, scan


class TextUpdater:
    """Updates the texts of one resource file without losing their placeholders. May change code files and variables."""

    def __init__(
        self, state: PullState, edit: FileEdit, writer: DataWriter, inlined: Inliner | None = None
    ) -> None:
        """`inlined` is given for a copy or a module's resource, and has its code files and its inputs."""
        self._state = state
        self._edit = edit
        self._writer = writer
        self._directory = directory = state.directory
        self._files = directory.files
        self._variables = directory.variables
        self._frozen_files: set[str] = set()  # others use these too, so a change goes into a new file
        if inlined:
            self._files = directory.files.with_texts(inlined.stand_in_files)
            inputs = {name: Variable(value, "defaults", False) for name, value in inlined.inputs.items()}
            self._variables = directory.variables | inputs
        else:
            self._frozen_files = set(filter(directory.sources.module_of, directory.includes[edit.address]))
            if state.as_override:
                self._frozen_files |= _used_elsewhere(directory, edit.address)
        self.drops_variable = False  # whether Keboola's value has taken the place of a variable

    def update(self, written: str, wanted: str, place: Place) -> str:
        """Edits a text so that it gives the wanted value once its placeholders are filled in, and returns it."""
        value_of = partial(self._value, file=place.file)
        try:
            text, changed = change_text(written, wanted, value_of, self._writer.text)
        except AmbiguousChangeError as failure:
            raise _ambiguous(failure.args[0], place) from None
        for placeholder, value in changed:
            self.set_value(placeholder, value, place)
        return text

    def update_script(self, code: JsonObject, wanted: Script) -> Json:
        """Updates a file such as `orders.sql`. Returns the fields that must change in the YAML that includes it."""
        if "file" not in code:
            return self._writer.data({"file": wanted})
        file = included_path(self._edit.file, code["file"])
        split = code.get("split", True)
        written = self._files.text(file)
        if self.must_be_replaced(written, file):
            script = wanted.joined
            text = self._writer.text(script.text)
        else:
            script = _replace_statements(ScriptFile(self._fill(written, file), split), wanted)
            text = self.update(written, script.text, Place(file))
        path = self._writer.path_for_copy(file) if file in self._frozen_files else file
        self._edit.texts[path] = text
        fields: JsonObject = {} if path == file else {"file": self._writer.relative_path(path)}
        return fields if script.split == split else {**fields, "split": script.split}

    def must_be_replaced(self, written: str, file: str) -> bool:
        """Whether an override must use Keboola's value instead of a text's placeholders. Never for sensitive ones."""
        variables = list(self.variables_in(written, file))
        sensitive = self._directory.desired.sensitive
        if any(item.kind == "var" and item.argument in sensitive for item in variables):
            return False
        paths = (item.argument for item in placeholders_in(written) if item.kind == "file")
        drops_variable = self._edit.address in self._state.without_variables and bool(variables)
        self.drops_variable |= drops_variable
        return (
            (self._state.as_override and "${each." in written)
            or drops_variable
            or any(included_path(file, path) in self._frozen_files for path in paths)
        )

    def set_value(self, placeholder: Placeholder, value: Json, place: Place) -> None:
        """Gives a variable or an included file a new value."""
        if placeholder.kind == "file" and isinstance(value, str):
            file = included_path(place.file, placeholder.argument)
            written = self._files.text(file)
            ending = "\n" if written.endswith("\n") or value.endswith("\n") else ""
            self._edit.texts[file] = self.update(written, value + ending, Place(file))
        elif placeholder.kind == "var":
            name = placeholder.argument
            self._edit.variables[name] = value_for_variable(name, self._variables[name], value, place)
        else:
            raise _ambiguous(placeholder, place)

    def variables_in(self, text: str, file: str) -> Iterator[Placeholder]:
        """Yields the `${var.…}` and `${env.…}` placeholders in a text, and in the files that it includes."""
        for placeholder in placeholders_in(text):
            if placeholder.kind == "file":
                included = included_path(file, placeholder.argument)
                with suppress(KbcIacError):  # a key of Keboola's may be called `file` too
                    yield from self.variables_in(self._files.text(included), included)
            elif placeholder.kind in ("var", "env"):
                yield placeholder

    def _fill(self, written: str, file: str) -> str:
        return "".join(item if isinstance(item, str) else self._value(item, file) for item in scan(written))

    def _value(self, placeholder: Placeholder, file: str) -> str:
        if "${each." in placeholder.argument:
            raise _ambiguous(placeholder, Place(file))
        if placeholder.kind == "var":
            return in_text(self._variables[placeholder.argument].value)
        if placeholder.kind == "file":
            included = included_path(file, placeholder.argument)
            return self._fill(self._files.text(included).removesuffix("\n"), included)
        if placeholder.kind in ("ref", "env"):
            return Interpolator(self._directory.scope, file, []).text(str(placeholder))
        return str(placeholder)


def value_for_variable(name: str, variable: Variable, value: Json, place: Place | None = None) -> Json:
    """Returns a variable's new value as the settings should have it. Raises if pull may not set that variable."""
    if isinstance(value, str) and not isinstance(variable.value, str):
        with suppress(ValueError):  # a number inside a text stays a number
            if type(parsed := json.loads(value)) is type(variable.value) and json.dumps(parsed) == value:
                value = parsed
    if variable.layer in ("KBC_VAR", "--var"):
        source = f"{ENVIRON_PREFIX}{name}" if variable.layer == "KBC_VAR" else f"--var {name}"
        shown = "the live value" if variable.sensitive else json.dumps(value, ensure_ascii=False)
        hint = f"set that to {shown}"
        raise fatal("cannot-edit", f"the value comes from {source}", hint, place)
    if variable.sensitive:
        message = f"the value comes from the sensitive variable {name}, which pull never writes"
        hint = f"supply Keboola's value as {ENVIRON_PREFIX}{name}, or set it by hand, and pull again"
        raise fatal("cannot-edit", message, hint, place)
    return value


def _used_elsewhere(directory: Directory, address: str) -> set[str]:
    """Returns the files that other resources or environments use, which an override must leave as they are."""
    files = {file for file, users in directory.users.items() if users != [address]}
    if directory.shared_with(address):
        document = directory.documents[address]
        for_others = with_entry(document.data, ("overrides", directory.environment_name), None)
        files |= directory.sources.included_files(replace(document, data=for_others))
    return files


def _ambiguous(placeholder: Placeholder, place: Place) -> KbcIacError:
    message = f"it is not clear how much of the change belongs to {placeholder}"
    hint = "change its value, or the text around it, by hand"
    return fatal("cannot-edit", message, hint, place)


def _replace_statements(file: ScriptFile, wanted: Script) -> ScriptFile:
    """Edits a script to have the wanted statements. Keeps its layout, unless it would then split differently."""
    old = split_script(file.text, wanted.dialect, split=file.split)
    new = split_script(wanted.joined.text, wanted.dialect, split=wanted.joined.split)
    text = file.text
    spans = []
    end = 0
    for statement in old:
        start = text.find(statement, end)
        end = start + len(statement)
        spans.append((start, end))
    for verb, first, stop, new_first, new_stop in reversed(Alignment(old, new).get_opcodes()):
        if verb != "equal" and spans:
            text = _splice(text, spans, first, stop, new[new_first:new_stop])
    is_right = split_script(text, wanted.dialect, split=file.split) == new
    return ScriptFile(text, file.split) if is_right else wanted.joined


def _splice(text: str, spans: list[tuple[int, int]], first: int, stop: int, statements: list[str]) -> str:
    """Replaces a range of statements in a script's text with new ones, and returns the new text."""
    if stop - first == len(statements):
        for (start, end), statement in reversed(list(zip(spans[first:stop], statements, strict=True))):
            text = text[:start] + statement + text[end:]
        return text
    joined = "\n\n".join(statements)
    if first == stop:
        at = spans[first - 1][1] if first else spans[0][0]
        return text[:at] + (f"\n\n{joined}" if first else f"{joined}\n\n") + text[at:]
    start, end = spans[first][0], spans[stop - 1][1]
    if not statements and stop < len(spans):
        end = spans[stop][0]
    elif not statements and first:
        start = spans[first - 1][1]
    return text[:start] + joined + text[end:]
