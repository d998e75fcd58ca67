"""Findings about a user's files or project, and the errors that stop a command."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from kbc_iac.model.close_names import closest_name
from kbc_iac.model.derived_ids import normalize_accents

RETYPE_ACCENT = "an accent in it is stored apart from its letter, as in text copied on a Mac: type it again"

Severity: TypeAlias = Literal["error", "warning", "note"]

_INSTANCES_SHOWN = 3


class InstanceName(NamedTuple):
    """Says which instance of a module something is about, since they all share the module's files."""

    address: str  # such as module.shop
    file: str  # the project's own file that makes the instance, also if it is nested in another
    inside: tuple[str, ...] = ()  # the addresses of the instances that it is nested in

    def __str__(self) -> str:
        return f"{self.address} ({self.file})"


class Place(NamedTuple):
    file: str  # relative to the project directory, with forward slashes
    line: int | None = None

    @property
    def instance(self) -> InstanceName | None:
        return vars(self).get("instance") if type(self) is _PlaceInModule else None

    def for_instance(self, instance: InstanceName | None) -> "Place":
        if instance is None:
            return Place(*self)
        place = _PlaceInModule(*self)
        vars(place)["instance"] = instance
        return place


class _PlaceInModule(Place):
    """Holds the instance beside the pair, since scripts may unpack a change's `place` into a file and a line."""


def location(place: Place) -> str:
    written = f"{place.file}:{place.line}" if place.line else place.file
    return f"{written} for {place.instance.address}" if place.instance else written


class LinesDown(int):
    """The last step of a path that points to one line of a multi-line text. `LinesDown(2)` is the third line."""


@dataclass(frozen=True)
class Diagnostic:
    """An error, warning or note for the user, with a hint and the file and line that it is about."""

    severity: Severity
    code: str  # stable: users search for it and list it under `allow`
    message: str
    hint: str = ""
    file: str | None = None
    line: int | None = None
    instance: InstanceName | None = None

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.file, self.line) if part)
        head = f"{place} {self.severity}[{self.code}]: {self.message}".lstrip()
        head += f"\n  for: {self.instance}" if self.instance else ""
        return f"{head}\n  hint: {self.hint}" if self.hint else head


class KbcIacError(Exception):
    """The error that stops a command. It carries one or more diagnostics to show the user."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics = in_order(diagnostics)
        super().__init__("\n".join(map(str, self.diagnostics)))

    def __reduce__(self) -> tuple[type["KbcIacError"], tuple[Diagnostic, ...]]:
        """Lets the error be pickled, as between processes. It arrives as a plain KbcIacError."""
        return KbcIacError, self.diagnostics


def error(code: str, message: str, hint: str = "", place: Place | None = None) -> Diagnostic:
    return located(Diagnostic("error", code, message, hint), place)


def fatal(code: str, message: str, hint: str = "", place: Place | None = None) -> KbcIacError:
    """Returns the exception for a single error: `raise fatal(...)`."""
    return KbcIacError(error(code, message, hint, place))


def warning(code: str, message: str, hint: str = "", place: Place | None = None) -> Diagnostic:
    return located(Diagnostic("warning", code, message, hint), place)


def note(code: str, message: str, hint: str = "", place: Place | None = None) -> Diagnostic:
    return located(Diagnostic("note", code, message, hint), place)


def diagnostics_of(failure: KbcIacError | OSError) -> tuple[Diagnostic, ...]:
    if isinstance(failure, KbcIacError):
        return failure.diagnostics
    return (error("file-error", f"{failure.filename or 'cannot write the output'}: {failure.strerror}"),)


def located(diagnostic: Diagnostic, place: Place | None) -> Diagnostic:
    """Gives the diagnostic this file and line, unless it has a file already."""
    if diagnostic.file or place is None:
        return diagnostic
    return replace(diagnostic, file=place.file, line=place.line, instance=place.instance)


def in_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Sorts diagnostics by file and line, and drops duplicates."""
    unique = dict.fromkeys(diagnostics)
    return tuple(sorted(unique, key=lambda diagnostic: (diagnostic.file or "", diagnostic.line or 0)))


def group_instances(diagnostics: Iterable[Diagnostic]) -> Iterator[tuple[Diagnostic, str]]:
    """Yields each diagnostic once, with the names of the instances that have it. A module may have hundreds."""
    groups: dict[Diagnostic, list[str]] = {}
    for diagnostic in diagnostics:
        names = groups.setdefault(replace(diagnostic, instance=None), [])
        if diagnostic.instance:
            names.append(str(diagnostic.instance))
    for diagnostic, names in groups.items():
        more = f" and {len(names) - _INSTANCES_SHOWN:,} more" if names[_INSTANCES_SHOWN:] else ""
        yield diagnostic, ", ".join(names[:_INSTANCES_SHOWN]) + more


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity == "error" for diagnostic in diagnostics)


def did_you_mean(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    choices = list(choices)
    if (composed := normalize_accents(word)) != word and composed in choices:
        return RETYPE_ACCENT
    closest = closest_name(word, choices)
    return f'did you mean "{closest}"?' if closest else otherwise
