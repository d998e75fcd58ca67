"""Builds the sections of a Markdown report. An entry that several environments share is listed only once."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from types import MappingProxyType
from typing import TypeAlias, TypeVar

from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, Severity, group_instances
from kbc_iac.model.plan import Drift, ShownChange, ShownPlan
from kbc_iac.render import summary
from kbc_iac.render.change_summary import summarize
from kbc_iac.render.diff_lines import diff_lines
from kbc_iac.render.group_environments import group_items
from kbc_iac.render.impact import ImpactEntry, impact_entries
from kbc_iac.render.markdown.escape import code, html_code, html_prose, prose
from kbc_iac.render.markdown.size_limit import Collapsible, Diagrams, Section
from kbc_iac.syntax.printable_text import counted, short_list

_Entry = TypeVar("_Entry", str, Collapsible)
Failures: TypeAlias = Mapping[str, Sequence[Diagnostic]]  # why each of these environments has no plan

NO_FAILURES: Failures = MappingProxyType({})
DATA_LOSS, SUMMARY, URGENT, ORDINARY = range(4)  # a report that is too long loses ORDINARY entries first
_MAX_LISTED = 10
_ACTION_ORDER = ("migrate", "update", "restore", "create", "delete", "adopt", "record", "release")


@dataclass(frozen=True)
class Sections:
    plans: Sequence[ShownPlan]
    failures: Failures
    full: bool  # whether to show all of a long create or delete

    def overview(self, *, with_drift: bool = False) -> Section:
        def lines_of(plan: ShownPlan) -> Iterator[str]:
            yield from map(_overview_line, plan.drift if with_drift else ())
            yield from map(_overview_line, _by_action(plan))

        lines = self._bullets(self._per_plan(lines_of))
        heading = [f"### {summary.OVERVIEW}", ""]
        return Section(ORDINARY, heading, lines if len(lines) > 1 else [], only_repeats=True)

    def failed(self, title: str) -> Section:
        entries = {name: _findings(diagnostics) for name, diagnostics in self.failures.items()}
        return Section(URGENT, [f"### {title}", ""], self._bullets(entries))

    def data_loss(self) -> Section:
        heading = [f"### :warning: {summary.DATA_LOSS}", "", summary.STORAGE_HAS_NO_TRASH, ""]
        return Section(DATA_LOSS, heading, self._bullets(self._per_plan(_data_losses)))

    def blocked(self) -> Section:
        return Section(URGENT, ["### Blocked", ""], self._bullets(self._per_plan(_blocked)))

    def deletions(self, title: str) -> Section:
        deletes_rows = summary.count_changes(*self.plans)["deleted_rows"]
        warning = [summary.ROWS_HAVE_NO_TRASH, ""] if deletes_rows else []
        return Section(URGENT, [f"### {title}", "", *warning], self._bullets(self._per_plan(_deletions)))

    def changes(self, title: str) -> Section:
        entries = self._per_plan(lambda plan: (_change(change, self.full) for change in _by_action(plan)))
        return Section(ORDINARY, [f"### {title}", ""], self._collapsibles(entries))

    def drift(self, advice: str, *, is_open: bool) -> Iterator[Section]:
        """Yields the report's sections "Changed outside" and "Deleted outside". The advice is shown only once."""
        intro = [prose(advice), ""]
        for kind, title in summary.DRIFT_TITLES.items():
            entries = {
                plan.environment: [
                    _drift(drift, is_open, self.full) for drift in plan.drift if drift.kind == kind
                ]
                for plan in self.plans
            }
            if blocks := self._collapsibles(entries):
                yield Section(URGENT if is_open else ORDINARY, [f"### {title}", "", *intro], blocks)
                intro = []

    def errors(self) -> Section:
        return Section(URGENT, ["### Errors", ""], self._findings("error"))

    def warnings(self) -> Section:
        return Section(ORDINARY, ["### Warnings and notes", ""], self._findings("warning", "note"))

    def impact(self) -> Section:
        entries = self._per_plan(lambda plan: map(_impact, impact_entries(plan.impact, self.full)))
        blocks = (
            replace(block, title=block.title + self._where(names, html_code))
            for block, names in group_items(entries, keep_order=True)
        )
        return Section(URGENT, ["### Impact", ""], list(blocks))

    def unmanaged(self) -> Section:
        return Section(ORDINARY, ["### Not managed here", ""], self._bullets(self._per_plan(_unmanaged)))

    def _findings(self, *severities: Severity) -> list[str]:
        def findings_of(plan: ShownPlan) -> Iterator[str]:
            return _findings(finding for finding in plan.diagnostics if finding.severity in severities)

        return self._bullets(self._per_plan(findings_of))

    def _per_plan(self, entries_of: Callable[[ShownPlan], Iterable[_Entry]]) -> dict[str, Iterable[_Entry]]:
        return {plan.environment: entries_of(plan) for plan in self.plans}

    def _bullets(self, by_environment: Mapping[str, Iterable[str]]) -> list[str]:
        bullets = []
        for entry, names in group_items(by_environment, keep_order=True):
            first, *rest = entry.split("\n")
            bullets.append("<br>".join([f"- {first}{self._where(names, code)}", *rest]))
        return bullets

    def _collapsibles(self, by_environment: Mapping[str, Iterable[Collapsible]]) -> list[Collapsible]:
        """Merges the blocks that are equal in several environments, and keeps one resource's blocks together."""
        by_address: dict[str, list[Collapsible]] = {}
        for block, names in group_items(by_environment, keep_order=True):
            title = block.title + self._where(names, html_code)
            action_and_address = block.title.partition("</code>")[0]
            by_address.setdefault(action_and_address, []).append(replace(block, title=title))
        return [block for variants in by_address.values() for block in variants]

    def _where(self, names: Collection[str], escape: Callable[[str], str]) -> str:
        """Returns a suffix that names environments, such as " · in dev, prod". Empty if the report has only one."""
        all_names = [*(plan.environment for plan in self.plans), *self.failures]
        if len(all_names) == 1:
            return ""
        others = [name for name in all_names if name not in names]
        if not others:
            return f" · in all {len(all_names)} environments"
        if len(others) < len(names) and len(names) > 3:
            return f" · in {len(names)} environments, all but {_short_list(others, escape)}"
        return f" · in {_short_list(names, escape)}"


def _short_list(names: Collection[str], escape: Callable[[str], str]) -> str:
    return short_list(list(map(escape, names)), _MAX_LISTED)


def _blocked(plan: ShownPlan) -> Iterator[str]:
    """Yields a line for each action and reason that is blocked, since one reason can block thousands of changes."""
    addresses: dict[tuple[str, str], list[str]] = {}
    for change in plan.changes:
        if change.blocked:
            addresses.setdefault((change.action, change.blocked), []).append(change.address)
    for (action, reason), blocked in addresses.items():
        yield f"**{action}** {_short_list(blocked, code)}: {prose(reason)}"


def _data_losses(plan: ShownPlan) -> Iterator[str]:
    return (f"{code(change.address)}: **{prose(loss)}**" for change, loss in summary.data_losses(plan))


def _deletions(plan: ShownPlan) -> Iterator[str]:
    for change in plan.changes:
        for row in summary.deleted_rows(change):
            name = f" {code(row['name'])}" if row.get("name") else ""
            yield f"**delete row**{name} (id {code(row['id'])}) of {code(change.address)}"
    for change in plan.changes:
        if change.action == "delete":
            yield f"**delete** {code(change.address)} named {code(change.name)}"
        elif change.data_loss:
            yield f"**drop** {prose(change.data_loss.what)}"


def _by_action(plan: ShownPlan) -> list[ShownChange]:
    return sorted(summary.visible_changes(plan), key=lambda change: _ACTION_ORDER.index(change.action))


def _overview_line(item: ShownChange | Drift) -> str:
    what = f"{item.kind} outside" if isinstance(item, Drift) else item.action + summary.alarms(item)
    return f"**{what}** {code(item.address)}{_summary(item, prose)}"


def _summary(item: ShownChange | Drift, escape: Callable[[str], str]) -> str:
    return f": {escape(text)}" if (text := summarize(item)) else ""


def _change(change: ShownChange, full: bool) -> Collapsible:
    notes = list(filter(None, [_identity(change), summary.replacement_note(change, code)]))
    if change.affects:
        notes.append(f"Affects {_short_list(change.affects, code)}.")
    action = f"{summary.SIGNS.get(change.action, '~')} {change.action}{summary.alarms(change)}"
    title = f"<b>{action}</b> {html_code(change.address)}{_summary(change, html_prose)}"
    return Collapsible(title, tuple(notes), *_diff_and_diagrams(change, full))


def _drift(drift: Drift, is_open: bool, full: bool) -> Collapsible:
    title = f"<b>{drift.kind}</b> {html_code(drift.address)}"
    if authors := list(dict.fromkeys(version.by for version in drift.versions if version.by)):
        title += f" by {_short_list(authors, html_code)}"
    title += _summary(drift, html_prose)
    notes = [_identity(drift)]
    if earlier := drift.versions[:-_MAX_LISTED]:
        notes.append(f"After {counted(len(earlier), 'earlier version')}:")
    for version in drift.versions[-_MAX_LISTED:]:
        note = f": {code(version.note)}" if version.note else ""
        notes.append(f"Version {version.number} by {code(version.by)} at {code(version.at)}{note}")
    if drift.kind == "deleted":
        return Collapsible(title, tuple(notes), is_open=is_open)
    if not drift.versions:
        notes.append(summary.NO_VERSION)
    return Collapsible(title, tuple(notes), *_diff_and_diagrams(drift, full), is_open)


def _impact(entry: ImpactEntry) -> Collapsible:
    lines = (*(f"- {line}" for line in entry.breaks), *(f"  {line}" for line in entry.other_lines))
    return Collapsible(html_prose(entry.title), diff=lines, is_open=entry.is_alarm)


def _identity(item: ShownChange | Drift) -> str:
    file = f", in {summary.where_written(item, code)}" if item.file else ""
    return f"Named {code(item.name)}, {code(str(item.key))}{file}."


def _diff_and_diagrams(item: ShownChange | Drift, full: bool) -> tuple[tuple[str, ...], Diagrams]:
    diagrams = tuple(summary.display_of(item).diagrams().items())
    return tuple(map(str, diff_lines(item, arrows=False, full=full))), diagrams


def _findings(findings: Iterable[Diagnostic]) -> Iterator[str]:
    return starmap(_finding, group_instances(findings))


def _finding(finding: Diagnostic, instances: str) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    head = f"**{finding.severity}** {code(finding.code)}" + (f" at {code(place)}" if place else "")
    head += f", for {code(instances)}" if instances else ""
    return f"{head}: {prose(finding.message)}" + (f"\nHint: {prose(finding.hint)}" if finding.hint else "")


def _unmanaged(plan: ShownPlan) -> Iterator[str]:
    for config in plan.unmanaged:
        owner = f", owned by {code(config.owner)}" if config.owner else ""
        yield f"{code(str(ResourceKey(config.component, config.id)))} named {code(config.name)}{owner}"
