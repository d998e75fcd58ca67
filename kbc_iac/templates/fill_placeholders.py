"""Replaces the placeholders in a text with their values."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Protocol

from kbc_iac.files.read_files import MAX_FILE_BYTES, ProjectFiles, included_path
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, fatal, located
from kbc_iac.model.json_values import Json, JsonPath, leaves, map_leaves
from kbc_iac.model.secrets import secret_name
from kbc_iac.settings.settings_files import SETTINGS_FILE
from kbc_iac.settings.variable_values import ENVIRON_PREFIX, Variable
from kbc_iac.syntax.source_text import SourceText
from kbc_iac.syntax.stray_marks import warn_of_marks
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.did_you_mean import Suggestions
from kbc_iac.templates.find_placeholders import EACH_KEY, Placeholder, scan
from kbc_iac.templates.for_each import each_value
from kbc_iac.templates.included_file import IncludedFile
from kbc_iac.templates.instance import Instance, Passed, PassedSecret, Pending
from kbc_iac.templates.placeholder_typos import ProjectNames
from kbc_iac.templates.source_paths import ForEachItem, InInstanceFile

MAX_PASSED_VALUES = 20_000
MISPLACED_SECRET = error(
    "misplaced-secret",
    "a secret can only be the whole value of a key that starts with #, or of a vault variable",
    'Keboola encrypts nothing else; write "#password": ${secret.NAME}',
)

_SECRET_IN_MODULE = error(
    "misplaced-secret",
    "a module cannot name a secret itself",
    'declare an input with `type = "secret"`, write ${var.NAME} here, and let the instance pass the secret',
)
_INVALID_SECRET_NAME = error(
    "invalid-value", "this is not a secret's name", "use letters, digits and _, and start with a letter"
)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""", re.DOTALL)
_INSIDE_QUOTES = {ord(character): f"\\x{ord(character):02x}" for character in "\\\"'\n\r\0"}


class Instances(Protocol):
    """All the instances of modules in one environment."""

    def scope_of(self, instance: Instance | None) -> "Scope": ...

    def scopes_of_file(self, file: str) -> list["Scope"]: ...

    def output(self, scope: "Scope", address: str, name: str) -> Passed: ...

    def where_set(self, scope: "Scope", placeholder: Placeholder) -> tuple[FileReport, JsonPath] | None: ...


@dataclass
class Scope:
    """Everything that gives placeholders their values in one environment, in the project or in one instance."""

    environment: str
    variables: Mapping[str, Variable | Passed]
    files: ProjectFiles
    instances: Instances = field(repr=False)
    names: ProjectNames = field(default_factory=ProjectNames)
    addresses: AddressBook | None = None  # None until every id is known
    used_variables: set[str] = field(default_factory=set)
    inserted: Counter[str] = field(default_factory=Counter)  # characters, by the file they go into
    suggestions: Suggestions = field(default_factory=Suggestions)
    # Caches `scan`, since every copy and every instance has the same texts.
    scanned: dict[tuple[str, bool, bool], list[str | Placeholder]] = field(default_factory=dict, repr=False)
    settings_file: str = SETTINGS_FILE  # the one that holds the environment's variables
    instance: Instance | None = None  # if set, the variables are its inputs

    def text(self, file: str) -> str:
        if self.instance:
            self.files.check_is_in_module(file, self.instance.folder)
        return self.files.text(file)


@dataclass
class Interpolator:
    """Fills in the `${...}` placeholders of one resource file. It raises all of a text's errors at once."""

    scope: Scope
    file: str
    diagnostics: list[Diagnostic]  # warnings about included files are added to this list
    postponed: int = 0  # how many references have been left for the second pass
    reads_environment: bool = False  # whether a variable or ${env.name} was used
    sensitive_reads: list[str] = field(default_factory=list)  # each use of a sensitive variable
    last_included: IncludedFile | None = None  # by a `${file...}`
    _is_nested: bool = False

    def for_values_in(self, file: InInstanceFile | None) -> "Interpolator":
        """Returns the interpolator for what an instance writes under `resources`: it has that file's own scope."""
        if file is None:
            return self
        return Interpolator(self.scope.instances.scope_of(file.around), file.document.file, self.diagnostics)

    def scan(self, text: str, each: ForEachItem | None) -> list[str | Placeholder]:
        in_module = self.scope.instance is not None
        if (pieces := self.scope.scanned.get(key := (text, each is not None, in_module))) is None:
            pieces = self.scope.scanned[key] = scan(text, in_for_each=each is not None, in_module=in_module)
        return pieces

    def value(self, text: str, each: ForEachItem | None = None, *, is_expression: bool = False) -> Json:
        """Fills in a text's placeholders. A text that is just one placeholder keeps the value's type, such as list."""
        pieces = self.scan(text, each)
        if len(pieces) == 1 and isinstance(pieces[0], Placeholder):
            value = self._look_up(pieces[0], self.file, each)
            return deepcopy(value) if isinstance(value, dict | list) else value
        to_text = _in_expression(pieces) if is_expression else _as_text
        return "".join(self._fill(pieces, self.file, each, to_text))

    def text(self, text: str, each: ForEachItem | None = None) -> str:
        return "".join(self._fill(self.scan(text, each), self.file, each, _as_text))

    def include(self, file: str, each: ForEachItem | None = None) -> IncludedFile:
        text = self.scope.text(file)
        self._count(text)
        if "\0" in text:
            message = "the file holds NUL characters, as UTF-16 does"
            raise fatal("not-utf-8", message, "save it as UTF-8", Place(file))
        source = SourceText(file, text)
        self.diagnostics += warn_of_marks(source)
        if "${" not in text:
            return IncludedFile(file, ((text, True),))

        def place(offset: int) -> Place:
            return Place(file, source.line_at(offset))

        self.diagnostics += (located(typo, place(offset)) for offset, typo in self.find_typos(text, each))
        pieces = self.scan(text, each)
        texts = self._fill(pieces, file, each, _as_text, place)
        is_own = (isinstance(piece, str) for piece in pieces)
        return IncludedFile(file, tuple(zip(texts, is_own, strict=True)))

    def find_typos(self, text: str, each: ForEachItem | None) -> Iterator[tuple[int, Diagnostic]]:
        if text.count("${") == sum(isinstance(piece, Placeholder) for piece in self.scan(text, each)):
            return iter(())
        return self.scope.names.find_typos(text, in_for_each=bool(each))

    def _fill(
        self,
        pieces: list[str | Placeholder],
        file: str,
        each: ForEachItem | None,
        to_text: Callable[[Json, Placeholder], str],
        place: Callable[[int], Place] | None = None,
    ) -> list[str]:
        texts: list[str] = []
        errors: list[Diagnostic] = []
        for piece in pieces:
            if isinstance(piece, str):
                texts.append(piece)
                continue
            try:
                texts.append(to_text(self._look_up(piece, file, each), piece))
            except KbcIacError as failure:
                errors += [located(err, place(piece.start)) if place else err for err in failure.diagnostics]
        if len(texts) < len(pieces):
            raise KbcIacError(*errors)
        return texts

    def _look_up(self, placeholder: Placeholder, file: str, each: ForEachItem | None) -> Json:
        self.reads_environment |= placeholder.kind in ("var", "env")
        if each:
            placeholder = placeholder._replace(argument=placeholder.argument.replace(EACH_KEY, each.key))
        match placeholder.kind:
            case "each" if each:
                value = self._passed(each_value(each, placeholder.argument))
                if origin := each.key_from if placeholder.argument == "key" else each.value_from:
                    self.sensitive_reads.append(origin)
            case "var":
                value = self._variable(placeholder.argument)
            case "ref" if placeholder.is_output:
                value = self._output(placeholder)
            case "module" if self.scope.instance:
                value = self.scope.instance.key
            case "ref":
                value = self._reference(placeholder)
            case "file":
                return self._file_text(included_path(file, placeholder.argument), each)
            case "env":
                value = self.scope.environment
            case _ if self.scope.instance:
                raise KbcIacError(_SECRET_IN_MODULE)
            case _:
                is_named = secret_name(str(placeholder))
                raise KbcIacError(MISPLACED_SECRET if is_named else _INVALID_SECRET_NAME)
        self._count(value)
        return value

    def _count(self, value: Json) -> None:
        inserted = self.scope.inserted
        if inserted[self.file] <= MAX_FILE_BYTES:  # past the limit, even measuring would take too long
            inserted[self.file] += len(str(value))
        if inserted[self.file] > MAX_FILE_BYTES:
            message = f"placeholders and code files insert more than {MAX_FILE_BYTES >> 20} MB into this file"
            raise fatal("too-large", message, "Keboola stores 4 MB a body", Place(self.file))

    def _variable(self, name: str) -> Json:
        self.scope.used_variables.add(name)
        if name in self.scope.variables:
            return self._read(name, self.scope.variables[name])
        if self.scope.instance:
            otherwise = "a module sees only its inputs; declare it under [inputs] in kbc-iac.module.toml"
            hint = self.scope.suggestions.hint(name, self.scope.variables, otherwise)
            raise fatal("unknown-variable", f'the module has no input "{name}"', hint)
        message = f'the variable "{name}" has no value in the environment "{self.scope.environment}"'
        otherwise = f"set it in {self.scope.settings_file}, in {ENVIRON_PREFIX}{name} or with --var"
        if name in self.scope.names.variables:
            raise fatal("unknown-variable", message, f"other environments set it; {otherwise}")
        hint = self.scope.suggestions.hint(name, self.scope.variables, otherwise)
        raise fatal("unknown-variable", message, hint)

    def _output(self, placeholder: Placeholder) -> Json:
        address, _, name = placeholder.argument.rpartition(".")
        self.reads_environment = True
        return self._read(name, self.scope.instances.output(self.scope, address, name))

    def _read(self, name: str, variable: Variable | Passed) -> Json:
        if variable.sensitive:
            self.sensitive_reads.append(name)
        if not isinstance(variable, Passed):
            return variable.value
        if isinstance(variable.value, dict | list) and _holds_too_many(variable.value):
            message = f'"{name}" passes more than {MAX_PASSED_VALUES:,} values into or out of a module'
            raise fatal("too-large", message, "keep data in a table")
        return self._passed(variable.value)

    def _passed(self, value: Json) -> Json:
        """Fills in the references in a value that has passed into or out of a module, or leaves them for later."""
        if type(value) in (str, int, bool):
            return value
        if self.scope.addresses is not None:
            return map_leaves(value, lambda leaf: leaf.fill() if isinstance(leaf, Pending) else leaf)
        self.postponed += any(isinstance(leaf, Pending) for _, leaf in leaves(value))
        return value

    def _reference(self, placeholder: Placeholder) -> str:
        if self.scope.addresses is None:
            self.postponed += 1
            return str(placeholder)
        address, _, attribute = placeholder.argument.rpartition(".")
        if self.scope.instance:
            address = self.scope.addresses.seen_from(self.scope.instance, address)
        target = self.scope.addresses[address]
        return target.id if attribute == "id" else target.attribute(address, attribute)

    def _file_text(self, file: str, each: ForEachItem | None) -> str:
        if self._is_nested:
            message = "a file that ${file...} includes cannot include another"
            raise fatal("nested-include", message, "include both from the resource file")
        self._is_nested = True
        try:
            # Editors end a file with a line break, so the last one is dropped. To keep one, write two.
            written = self.scope.text(file)
            self.last_included = self.include(file, each)
            text = self.last_included.text
            return text[:-1] if written.endswith("\n") else text
        finally:
            self._is_nested = False


def _holds_too_many(value: Json) -> bool:
    values = [value]
    for item in values:  # it grows on the way
        if isinstance(item, dict | list):
            values += item.values() if isinstance(item, dict) else item
        if len(values) > MAX_PASSED_VALUES:
            return True
    return False


def in_text(value: Json) -> str:
    """Returns what a placeholder with this value gives inside a longer text, such as `true` for True."""
    return value if isinstance(value, str) else json.dumps(value)


def _as_text(value: Json, placeholder: Placeholder) -> str:
    if isinstance(value, PassedSecret):
        raise KbcIacError(MISPLACED_SECRET)
    if isinstance(value, dict | list):
        shape = "list" if isinstance(value, list) else "table"
        message = f"{placeholder} is a {shape}, and is used in a text"
        raise fatal("variable-not-text", message, "use it as a whole value, or make it text")
    return in_text(value)


def _in_expression(pieces: list[str | Placeholder]) -> Callable[[Json, Placeholder], str]:
    """Returns a function that quotes values for a flow expression, so that a value cannot change its syntax."""
    written = "".join(piece for piece in pieces if isinstance(piece, str))
    positions = dict(_positions(pieces))
    # The added space makes an unclosed quote cover a placeholder at the very end too.
    quotes = _QUOTED.finditer(f"{written} ")
    edges = [edge for quoted in quotes for edge in (quoted.start() + 1, quoted.end())]

    def to_text(value: Json, placeholder: Placeholder) -> str:
        if bisect_right(edges, positions[placeholder]) % 2 == 0:
            if any(isinstance(leaf, PassedSecret) for _, leaf in leaves(value)):
                raise KbcIacError(MISPLACED_SECRET)
            return json.dumps(value, ensure_ascii=False)
        return _as_text(value, placeholder).translate(_INSIDE_QUOTES)

    return to_text


def _positions(pieces: list[str | Placeholder]) -> Iterator[tuple[Placeholder, int]]:
    """Yields each placeholder with the length of the literal text that comes before it."""
    position = 0
    for piece in pieces:
        if isinstance(piece, str):
            position += len(piece)
        else:
            yield piece, position
