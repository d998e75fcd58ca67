"""Gives placeholders their values, in one text at a time."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

from kbc_iac.files.read_files import MAX_FILE_BYTES, ProjectFiles, included_path
from kbc_iac.model.component_ids import default_bucket
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, located
from kbc_iac.model.json_values import Json
from kbc_iac.model.secrets import secret_name
from kbc_iac.settings.variable_values import ENVIRON_PREFIX, Variable
from kbc_iac.syntax.source_text import SourceText
from kbc_iac.templates.address_book import AddressBook
from kbc_iac.templates.did_you_mean import Suggestions
from kbc_iac.templates.find_placeholders import EACH_KEY, Placeholder, scan
from kbc_iac.templates.for_each import each_value
from kbc_iac.templates.placeholder_typos import near_misses
from kbc_iac.templates.source_paths import ForEachItem

MISPLACED_SECRET = error(
    "misplaced-secret",
    "a secret can only be the whole value of a key that starts with #",
    'Keboola encrypts nothing else; write "#password": ${secret.NAME}',
)

_INVALID_SECRET_NAME = error(
    "invalid-value", "this is not a secret's name", "use letters, digits and _, and start with a letter"
)
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""", re.DOTALL)
_INSIDE_QUOTES = {ord(character): f"\\x{ord(character):02x}" for character in "\\\"'\n\r\0"}


@dataclass
class Scope:
    """What placeholders can name."""

    environment: str
    variables: Mapping[str, Variable]
    files: ProjectFiles
    addresses: AddressBook | None = None  # None until every id is known
    set_elsewhere: Collection[str] = ()  # the variables of any environment
    file_addresses: Collection[str] = ()  # of any environment, before `for_each` makes copies
    used_variables: set[str] = field(default_factory=set)
    inserted: Counter[str] = field(default_factory=Counter)  # characters, into all copies of each file
    suggestions: Suggestions = field(default_factory=Suggestions)


@dataclass(frozen=True)
class IncludedFile:
    """A file's text with its placeholders filled in."""

    file: str
    pieces: tuple[tuple[str, bool], ...] = field(repr=False)  # with whether each is the file's own text

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)

    def line_at(self, offset: int) -> int:
        """The line in the file, however many lines the values before it brought."""
        line = 1
        for text, is_own in self.pieces:
            line += text.count("\n", 0, max(offset, 0)) if is_own else 0
            offset -= len(text)
        return line


class _Site(NamedTuple):
    """Where a placeholder stands."""

    file: str
    each: ForEachItem | None


@dataclass
class Interpolator:
    """Serves one resource file. A text that cannot be filled in raises, with every mistake in it."""

    scope: Scope
    file: str
    diagnostics: list[Diagnostic]  # takes the warnings about included files
    postponed: int = 0  # how many references have been left for the second pass
    reads_environment: bool = False  # its name, or a variable
    sensitive_reads: list[str] = field(default_factory=list)  # the variable's name, for each such value
    _is_nested: bool = False

    def value(self, text: str, each: ForEachItem | None = None, *, is_expression: bool = False) -> Json:
        """A text that is one placeholder keeps the type of its value."""
        pieces = scan(text, in_copy=bool(each))
        if len(pieces) == 1 and isinstance(pieces[0], Placeholder):
            return deepcopy(self._look_up(pieces[0], _Site(self.file, each)))
        spell = _in_expression(pieces) if is_expression else _as_text
        return "".join(self._fill(pieces, _Site(self.file, each), spell))

    def text(self, text: str, each: ForEachItem | None = None) -> str:
        return "".join(self._fill(scan(text, in_copy=bool(each)), _Site(self.file, each), _as_text))

    def include(self, file: str, each: ForEachItem | None = None) -> IncludedFile:
        text = self.scope.files.text(file)
        self._count(text)
        if "\0" in text:
            message = "the file holds NUL characters, as UTF-16 does"
            raise KbcIacError(error("not-utf-8", message, "save it as UTF-8", Place(file)))
        if "${" not in text:
            return IncludedFile(file, ((text, True),))
        source = SourceText(file, text)

        def place(offset: int) -> Place:
            return Place(file, source.line_at(offset))

        self.diagnostics += (located(found, place(offset)) for offset, found in self.near_misses(text, each))
        pieces = scan(text, in_copy=bool(each))
        texts = self._fill(pieces, _Site(file, each), _as_text, place)
        is_own = (isinstance(piece, str) for piece in pieces)
        return IncludedFile(file, tuple(zip(texts, is_own, strict=True)))

    def near_misses(self, text: str, each: ForEachItem | None) -> Iterator[tuple[int, Diagnostic]]:
        return near_misses(text, self.scope.file_addresses, self.scope.set_elsewhere, in_copy=bool(each))

    def _fill(
        self,
        pieces: list[str | Placeholder],
        site: _Site,
        spell: Callable[[Json, Placeholder], str],
        place: Callable[[int], Place] | None = None,
    ) -> list[str]:
        texts, mistakes = [], []
        for piece in pieces:
            if isinstance(piece, str):
                texts.append(piece)
                continue
            try:
                texts.append(spell(self._look_up(piece, site), piece))
            except KbcIacError as failure:
                mistakes += [
                    located(one, place(piece.start)) if place else one for one in failure.diagnostics
                ]
        if len(texts) < len(pieces):
            raise KbcIacError(*mistakes)
        return texts

    def _look_up(self, placeholder: Placeholder, site: _Site) -> Json:
        self.reads_environment |= placeholder.kind in ("var", "env")
        if site.each:
            placeholder = placeholder._replace(argument=placeholder.argument.replace(EACH_KEY, site.each.key))
        match placeholder.kind:
            case "each" if site.each:
                value = each_value(site.each, placeholder.argument)
                if origin := site.each.key_from if placeholder.argument == "key" else site.each.value_from:
                    self.sensitive_reads.append(origin)
            case "var":
                value = self._variable(placeholder.argument)
            case "ref":
                value = self._reference(placeholder)
            case "file":
                return self._file_text(included_path(site.file, placeholder.argument), site.each)
            case "env":
                value = self.scope.environment
            case _:
                is_named = secret_name(str(placeholder))
                raise KbcIacError(MISPLACED_SECRET if is_named else _INVALID_SECRET_NAME)
        self._count(value)
        return value

    def _count(self, value: Json) -> None:
        inserted = self.scope.inserted
        if inserted[self.file] <= MAX_FILE_BYTES:  # past it, even measuring would take too long
            inserted[self.file] += len(str(value))
        if inserted[self.file] > MAX_FILE_BYTES:
            message = (
                f"placeholders and code files insert more than {MAX_FILE_BYTES // 2**20} MB into this file"
            )
            raise KbcIacError(error("too-large", message, "Keboola stores 4 MB a body", Place(self.file)))

    def _variable(self, name: str) -> Json:
        self.scope.used_variables.add(name)
        if name in self.scope.variables:
            if self.scope.variables[name].sensitive:
                self.sensitive_reads.append(name)
            return self.scope.variables[name].value
        message = f'the variable "{name}" has no value in the environment "{self.scope.environment}"'
        otherwise = f"set it in kbc-iac.toml, in {ENVIRON_PREFIX}{name} or with --var"
        is_known = name in self.scope.set_elsewhere
        hint = (
            f"other environments set it; {otherwise}"
            if is_known
            else self.scope.suggestions.hint(name, self.scope.variables, otherwise)
        )
        raise KbcIacError(error("unknown-variable", message, hint))

    def _reference(self, placeholder: Placeholder) -> str:
        if self.scope.addresses is None:
            self.postponed += 1
            return str(placeholder)
        address, _, attribute = placeholder.argument.rpartition(".")
        addressee = self.scope.addresses[address]
        if attribute == "id":
            return addressee.id
        if addressee.row is not None:
            message = f"{address} is a row, and only a configuration has a default bucket"
            raise KbcIacError(error("invalid-reference", message, "name the row's configuration"))
        return default_bucket(addressee.key)

    def _file_text(self, file: str, each: ForEachItem | None) -> str:
        if self._is_nested:
            message = "a file that ${file...} includes cannot include another"
            raise KbcIacError(error("nested-include", message, "include both from the resource file"))
        self._is_nested = True
        try:
            # Editors end a file with a line break. A value that needs one has two in its file.
            written = self.scope.files.text(file)
            text = self.include(file, each).text
            return text[:-1] if written.endswith("\n") else text
        finally:
            self._is_nested = False


def _as_text(value: Json, placeholder: Placeholder) -> str:
    if isinstance(value, dict | list):
        message = (
            f"{placeholder} is a {'list' if isinstance(value, list) else 'table'}, and is used in a text"
        )
        raise KbcIacError(error("variable-not-text", message, "use it as a whole value, or make it text"))
    return value if isinstance(value, str) else json.dumps(value)


def _in_expression(pieces: list[str | Placeholder]) -> Callable[[Json, Placeholder], str]:
    """A value becomes part of the quoted text around it, or else one constant: never more syntax."""
    written = "".join(piece for piece in pieces if isinstance(piece, str))
    positions = dict(_positions(pieces))
    # With a space after it, a quote that is never closed holds the text's end too.
    edges = [
        edge for quoted in _QUOTED.finditer(f"{written} ") for edge in (quoted.start() + 1, quoted.end())
    ]

    def spell(value: Json, placeholder: Placeholder) -> str:
        if bisect_right(edges, positions[placeholder]) % 2 == 0:
            return json.dumps(value, ensure_ascii=False)
        return _as_text(value, placeholder).translate(_INSIDE_QUOTES)

    return spell


def _positions(pieces: list[str | Placeholder]) -> Iterator[tuple[Placeholder, int]]:
    """Where each placeholder stands among the literal pieces alone."""
    position = 0
    for piece in pieces:
        if isinstance(piece, str):
            position += len(piece)
        else:
            yield piece, position
