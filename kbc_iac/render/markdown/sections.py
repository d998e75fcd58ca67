"""The sections of a report. What several environments have in common is listed once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, Severity
from kbc_iac.model.plan import Drift, ShownChange, ShownPlan
from kbc_iac.render import summary
from kbc_iac.render.diff_lines import diff_lines
from kbc_iac.render.markdown.escape import code, html_code, prose
from kbc_iac.render.markdown.size_limit import Fold, Section
from kbc_iac.syntax.printable_text import counted

_Entry = TypeVar("_Entry", str, Fold)

SUMMARY, URGENT, ORDINARY = range(3)  # ranks
_MAX_LISTED = 10
_ACTION_ORDER = ("update", "restore", "create", "delete", "adopt", "record")


@dataclass(frozen=True)
class Sections:
    plans: Sequence[ShownPlan]
    failures: Mapping[str, Sequence[Diagnostic]]

    def failed(self, title: str) -> Section:
        found = {name: map(_finding, diagnostics) for name, diagnostics in self.failures.items()}
        return Section(URGENT, [f"### {title}", ""], self._lines(found))

    def blocked(self) -> Section:
        return Section(URGENT, ["### Blocked", ""], self._lines(self._each(_blocked)))

    def deletions(self, title: str) -> Section:
        warning = [summary.ROWS_HAVE_NO_TRASH, ""] if summary.tally(*self.plans)["deleted_rows"] else []
        return Section(URGENT, [f"### {title}", "", *warning], self._lines(self._each(_deletions)))

    def changes(self, title: str) -> Section:
        return Section(ORDINARY, [f"### {title}", ""], self._folds(self._each(_changes)))

    def drift(self, *, is_open: bool) -> Iterator[Section]:
        """A section for each kind. The first one says the ways out."""
        ways_out = [summary.DRIFT_WAYS_OUT, ""]
        for kind, title in summary.DRIFT_TITLES.items():
            if folds := self._folds(self._each(partial(_drifts, kind=kind, is_open=is_open))):
                yield Section(URGENT if is_open else ORDINARY, [f"### {title}", "", *ways_out], folds)
                ways_out = []

    def errors(self) -> Section:
        return Section(URGENT, ["### Errors", ""], self._findings("error"))

    def warnings(self) -> Section:
        return Section(ORDINARY, ["### Warnings and notes", ""], self._findings("warning", "note"))

    def unmanaged(self) -> Section:
        return Section(ORDINARY, ["### Not managed here", ""], self._lines(self._each(_unmanaged)))

    def _findings(self, *severities: Severity) -> list[str]:
        def of(plan: ShownPlan) -> Iterator[str]:
            return (_finding(found) for found in plan.diagnostics if found.severity in severities)

        return self._lines(self._each(of))

    def _each(self, entries: Callable[[ShownPlan], Iterable[_Entry]]) -> dict[str, Iterable[_Entry]]:
        return {plan.environment: entries(plan) for plan in self.plans}

    def _lines(self, found: Mapping[str, Iterable[str]]) -> list[str]:
        lines = []
        for entry, names in _merged(found).items():
            first, *rest = entry.split("\n")
            lines.append("<br>".join([f"- {first}{self._where(names, code)}", *rest]))
        return lines

    def _folds(self, found: Mapping[str, Iterable[Fold]]) -> list[Fold]:
        """Where environments differ in one resource, its variants stand together."""
        by_title: dict[str, list[Fold]] = {}
        for fold, names in _merged(found).items():
            placed = replace(fold, title=fold.title + self._where(names, html_code))
            by_title.setdefault(fold.title, []).append(placed)
        return [fold for variants in by_title.values() for fold in variants]

    def _where(self, names: Sequence[str], spell: Callable[[str], str]) -> str:
        everywhere = [*(plan.environment for plan in self.plans), *self.failures]
        if len(everywhere) == 1:
            return ""
        others = [name for name in everywhere if name not in names]
        if not others:
            return f" · in all {len(everywhere)} environments"
        if len(others) < len(names) and len(names) > 3:
            return f" · in {len(names)} environments, all but {_listed(others, spell)}"
        return f" · in {_listed(names, spell)}"


def _merged(found: Mapping[str, Iterable[_Entry]]) -> dict[_Entry, list[str]]:
    """Each entry, and the environments that have it."""
    merged: dict[_Entry, list[str]] = {}
    for environment, entries in found.items():
        for entry in dict.fromkeys(entries):
            merged.setdefault(entry, []).append(environment)
    return merged


def _listed(names: Sequence[str], spell: Callable[[str], str]) -> str:
    listed = ", ".join(map(spell, names[:_MAX_LISTED]))
    return f"{listed} and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else listed


def _blocked(plan: ShownPlan) -> Iterator[str]:
    """One guard can block thousands of changes, so each reason is given once."""
    addresses: dict[tuple[str, str], list[str]] = {}
    for change in plan.changes:
        if change.blocked:
            addresses.setdefault((change.action, change.blocked), []).append(change.address)
    for (action, reason), blocked in addresses.items():
        yield f"**{action}** {_listed(blocked, code)}: {prose(reason)}"


def _deletions(plan: ShownPlan) -> Iterator[str]:
    for change in plan.changes:
        for row in summary.deleted_rows(change):
            name = f" {code(row['name'])}" if row.get("name") else ""
            yield f"**delete row**{name} (id {code(row['id'])}) of {code(change.address)}"
    for change in plan.changes:
        if change.action == "delete":
            yield f"**delete** {code(change.address)} named {code(change.name)}"


def _changes(plan: ShownPlan) -> Iterator[Fold]:
    for change in sorted(summary.visible_changes(plan), key=lambda each: _ACTION_ORDER.index(each.action)):
        action = f"{change.action} (blocked)" if change.blocked else change.action
        notes = [_identity(change)]
        if change.affects:
            notes.append(f"Affects {_listed(change.affects, code)}.")
        title = f"<b>{summary.SIGNS.get(change.action, '~')} {action}</b> {html_code(change.address)}"
        yield Fold(title, tuple(notes), _diff(change), _diagram(change))


def _drifts(plan: ShownPlan, kind: str, is_open: bool) -> Iterator[Fold]:
    return (_drift(drift, is_open) for drift in plan.drift if drift.kind == kind)


def _drift(drift: Drift, is_open: bool) -> Fold:
    title = f"<b>{drift.kind}</b> {html_code(drift.address)}"
    if authors := list(dict.fromkeys(version.by for version in drift.versions if version.by)):
        title += f" by {_listed(authors, html_code)}"
    notes = [_identity(drift)]
    if earlier := drift.versions[:-_MAX_LISTED]:
        notes.append(f"After {counted(len(earlier), 'earlier version')}:")
    for version in drift.versions[-_MAX_LISTED:]:
        note = f": {code(version.note)}" if version.note else ""
        notes.append(f"Version {version.number} by {code(version.by)} at {code(version.at)}{note}")
    if drift.kind == "deleted":
        return Fold(title, tuple(notes), is_open=is_open)
    if not drift.versions:
        notes.append(summary.NO_VERSION)
    return Fold(title, tuple(notes), _diff(drift), _diagram(drift), is_open)


def _identity(subject: ShownChange | Drift) -> str:
    file = f", in {code(subject.file)}" if subject.file else ""
    return f"Named {code(subject.name)}, {code(str(subject.key))}{file}."


def _diff(subject: ShownChange | Drift) -> tuple[str, ...]:
    return tuple(map(str, diff_lines(subject, arrows=False)))


def _diagram(subject: ShownChange | Drift) -> tuple[str, ...]:
    return tuple(summary.display_of(subject).diagram().splitlines())


def _finding(found: Diagnostic) -> str:
    place = ":".join(str(part) for part in (found.file, found.line) if part)
    head = f"**{found.severity}** {code(found.code)}" + (f" at {code(place)}" if place else "")
    return f"{head}: {prose(found.message)}" + (f"\nHint: {prose(found.hint)}" if found.hint else "")


def _unmanaged(plan: ShownPlan) -> Iterator[str]:
    for config in plan.unmanaged:
        owner = f", owned by {code(config.owner)}" if config.owner else ""
        yield f"{code(str(ResourceKey(config.component, config.id)))} named {code(config.name)}{owner}"
