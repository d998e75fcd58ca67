"""Prints the plans of several environments as one report. A change that they share is shown only once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from rich.console import Console

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import serialized
from kbc_iac.model.plan import Drift, PlanAttempt, ShownChange, ShownPlan
from kbc_iac.render import summary, terminal
from kbc_iac.render.group_environments import (
    ChangeKey,
    Group,
    change_key,
    group_items,
    summarize_environments,
)
from kbc_iac.render.impact import impact_entries
from kbc_iac.render.terminal import BLANK, Styled, paragraph, section
from kbc_iac.syntax.printable_text import counted

_Item = TypeVar("_Item")


def print_fleet_plan(attempts: Sequence[PlanAttempt], console: Console, *, full: bool = False) -> None:
    fleet = _FleetReport(attempts, full)
    plans = list(fleet.plans.values())
    total = f"In {counted(len(plans), 'environment')}. {summary.plan_sentence(summary.count_changes(*plans))}"
    terminal.print_styled(
        console,
        fleet.heading(),
        fleet.overview(summary.visible_changes),
        fleet.drift(summary.plan_drift_advice(*plans)),
        section("Changes", fleet.changes()),
        fleet.findings_and_failures("Could not be planned"),
        section("Deletions", fleet.deletions()),
        section("Impact", fleet.impact()),
        section("Summary", fleet.environments(_change_keys, "change")),
        paragraph(
            (total if plans else None, "bold"),
            (summary.metadata_sentence(*plans), "dim"),
            (_name_list("Changed or deleted outside", [plan for plan in plans if plan.drift]), "magenta"),
            (_name_list("Cannot be applied", [plan for plan in plans if not plan.can_apply]), "bold red"),
            (_name_list("Could not be planned", fleet.failed), "bold red"),
        ),
    )


def print_waves(waves: Sequence[Sequence[str]], notes: Sequence[str], console: Console) -> None:
    lines = [f"  {number}. {', '.join(names)}" for number, names in enumerate(waves, 1)]
    styled = [*((line, "none") for line in lines), *((f"  {note}", "yellow") for note in notes)]
    terminal.print_styled(console, section("Waves", styled))


def print_fleet_drift(
    attempts: Sequence[PlanAttempt], console: Console, *, unmanaged: bool = False, full: bool = False
) -> None:
    fleet = _FleetReport(attempts, full)
    counts = summary.count_drift(*fleet.plans.values())
    unchecked = [attempt for attempt in attempts if not (attempt.plan and attempt.plan.is_conclusive)]
    terminal.print_styled(
        console,
        fleet.heading(),
        fleet.overview(summary.drift_and_changes),
        fleet.drift(summary.drift_advice(*fleet.plans.values())),
        section(summary.NOT_YET_APPLIED, fleet.changes()),
        section(summary.PENDING_DELETIONS, fleet.deletions()),
        fleet.unmanaged() if unmanaged else (),
        fleet.findings_and_failures("Could not be checked"),
        section("Summary", fleet.environments(_difference_keys, "difference")),
        paragraph(
            (summary.drift_sentence(counts, is_complete=not unchecked), "bold"),
            (_name_list("The check is not complete", unchecked), "bold red"),
        ),
    )


class _FleetReport:
    def __init__(self, attempts: Sequence[PlanAttempt], full: bool) -> None:
        self.full = full
        self.names = [attempt.environment for attempt in attempts]
        self.plans = {attempt.environment: attempt.plan for attempt in attempts if attempt.plan}
        self.failed = [attempt for attempt in attempts if not attempt.plan]

    def heading(self) -> Iterator[Styled]:
        yield f"{counted(len(self.names), 'environment')}: {', '.join(self.names)}", "bold"
        losses = group_items(self._per_plan(lambda plan: list(terminal.data_loss_lines(plan))))
        yield from terminal.data_loss_section([f"{group.first}, {self._where(group)}" for group in losses])

    def overview(self, items_of: Callable[[ShownPlan], Sequence[ShownChange | Drift]]) -> list[Styled]:
        groups = group_items(self._per_plan(items_of), change_key)
        lines = ((terminal.overview_line(group.first), self._where(group)) for group in groups)
        return terminal.overview([(f"{text} ({where})", style) for (text, style), where in lines])

    def drift(self, advice: str) -> Iterator[Styled]:
        groups = group_items(self._per_plan(lambda plan: plan.drift), change_key)
        drifts = [(group.first, [*self._about(group), *_authors(group)]) for group in groups]
        return terminal.drift_sections(drifts, advice, self.full)

    def changes(self) -> Iterator[Styled]:
        for group in group_items(self._per_plan(summary.visible_changes), change_key):
            yield from terminal.change_lines(group.first, self._about(group), self.full)

    def findings_and_failures(self, failures_title: str) -> Iterator[Styled]:
        failures = {attempt.environment: attempt.failure for attempt in self.failed}
        yield from section("Findings", self._diagnostics(self._per_plan(lambda plan: plan.diagnostics)))
        yield from section(failures_title, self._diagnostics(failures))

    def deletions(self) -> Iterator[Styled]:
        for group in group_items(self._per_plan(lambda plan: list(terminal.deletion_lines(plan.changes)))):
            text, style = group.first
            yield text if summary.ROWS_HAVE_NO_TRASH in text else f"{text}, {self._where(group)}", style

    def impact(self) -> Iterator[Styled]:
        entries = self._per_plan(lambda plan: list(impact_entries(plan.impact, self.full)))
        for group in group_items(entries, keep_order=True):
            yield from terminal.impact_lines(group.first, f", {self._where(group)}")

    def unmanaged(self) -> Iterator[Styled]:
        for name, plan in self.plans.items():
            yield from section(f"Not managed in {name}", terminal.unmanaged_lines(plan))

    def environments(
        self, keys_of: Callable[[ShownPlan], Sequence[ChangeKey]], noun: str
    ) -> Iterator[Styled]:
        """Yields a line for each group of environments with identical changes, then a line for each failure."""
        for position, (names, phrase) in enumerate(summarize_environments(self._per_plan(keys_of), noun)):
            is_largest_group = position == 0 and len(names) > 1
            label = counted(len(names), "environment") if is_largest_group else ", ".join(names)
            yield f"  {label}: {phrase}", "none"
        first_errors = {attempt.environment: attempt.failure[:1] for attempt in self.failed}
        for group in group_items(first_errors, lambda diagnostic: diagnostic.message):
            yield f"  {', '.join(group.by_environment)}: {group.first.message}", "bold red"

    def _per_plan(self, items_of: Callable[[ShownPlan], Sequence[_Item]]) -> dict[str, Sequence[_Item]]:
        return {name: items_of(plan) for name, plan in self.plans.items()}

    def _diagnostics(self, by_environment: Mapping[str, Sequence[Diagnostic]]) -> Iterator[Styled]:
        for group in group_items(by_environment):
            yield from (BLANK, *terminal.diagnostic_lines([group.first]), (f"  {self._where(group)}", "cyan"))

    def _about(self, group: Group[ShownChange] | Group[Drift]) -> Iterator[Styled]:
        """Yields the lines under a shared change's headline: which environments have it, and the resource's name."""
        yield f"  {self._where(group)}", "cyan"
        yield terminal.identity_line(group.first)
        items = group.by_environment.values()
        if len({(item.id, item.name, serialized(item.comparison.after)) for item in items}) > 1:
            first_environment = next(iter(group.by_environment))
            yield f"  the name, id and unchanged fields are those of {first_environment}", "dim"

    def _where(self, group: Group[Any]) -> str:
        """Says briefly which environments are in the group: "in a, b", or "in 28 environments: all but c"."""
        names = list(group.by_environment)
        others = [name for name in self.names if name not in group.by_environment]
        if not others and len(names) > 1:
            return f"in all {len(names):,} environments"
        if len(others) < len(names) - 1:
            return f"in {len(names):,} environments: all but {', '.join(others)}"
        return f"in {', '.join(names)}"


def _authors(group: Group[Drift]) -> Iterator[Styled]:
    for name, drift in group.by_environment.items():
        yield from ((f"  {name}: {text.lstrip()}", style) for text, style in terminal.version_lines(drift))


def _change_keys(plan: ShownPlan) -> list[ChangeKey]:
    return list(map(change_key, summary.visible_changes(plan)))


def _difference_keys(plan: ShownPlan) -> list[ChangeKey]:
    waiting = ((str(diagnostic.file), diagnostic.message) for diagnostic in plan.waiting)
    return [*map(change_key, plan.drift), *_change_keys(plan), *waiting]


def _name_list(title: str, members: Sequence[ShownPlan | PlanAttempt]) -> str | None:
    return f"{title}: {', '.join(member.environment for member in members)}." if members else None
