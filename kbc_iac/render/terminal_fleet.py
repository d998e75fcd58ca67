"""The plans of several environments for a terminal: each distinct change once, and then the outliers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from rich.console import Console

from kbc_iac.model.json_values import serialized
from kbc_iac.model.plan import Drift, PlanAttempt, ShownChange, ShownPlan
from kbc_iac.render import summary, terminal
from kbc_iac.render.group_environments import Likeness, Shared, cohorts, distinct, likeness
from kbc_iac.render.terminal import BLANK, Styled, section
from kbc_iac.syntax.printable_text import counted

_Item = TypeVar("_Item")


def print_fleet_plan(attempts: Sequence[PlanAttempt], console: Console) -> None:
    fleet = _Fleet(attempts)
    terminal.print_styled(
        console,
        fleet.heading(),
        fleet.drift(),
        section("Changes", fleet.changes()),
        section("Findings", fleet.findings()),
        section("Could not be planned", fleet.failures()),
        section("Deletions", fleet.deletions()),
        section("Summary", fleet.outliers(_changes, "change")),
        fleet.plan_conclusion(),
    )


def print_fleet_drift(attempts: Sequence[PlanAttempt], console: Console, *, unmanaged: bool = False) -> None:
    fleet = _Fleet(attempts)
    terminal.print_styled(
        console,
        fleet.heading(),
        fleet.drift(),
        section(summary.NOT_YET_APPLIED, fleet.changes()),
        section(summary.PENDING_DELETIONS, fleet.deletions()),
        fleet.unmanaged() if unmanaged else (),
        section("Findings", fleet.findings()),
        section("Could not be checked", fleet.failures()),
        section("Summary", fleet.outliers(_differences, "difference")),
        fleet.drift_conclusion(),
    )


class _Fleet:
    def __init__(self, attempts: Sequence[PlanAttempt]) -> None:
        self._attempts = attempts
        self._plans: Mapping[str, ShownPlan] = {one.environment: one.plan for one in attempts if one.plan}
        self._unplanned = {one.environment: one.failure for one in attempts if not one.plan}

    def heading(self) -> list[Styled]:
        names = ", ".join(one.environment for one in self._attempts)
        return [(f"{counted(len(self._attempts), 'environment')}: {names}", "bold")]

    def changes(self) -> Iterator[Styled]:
        for shared in distinct(self._each(summary.visible_changes), likeness):
            yield from terminal.change_lines(shared.first, self._about(shared))

    def drift(self) -> Iterator[Styled]:
        found = distinct(self._each(lambda plan: plan.drift), likeness)
        for kind, title in summary.DRIFT_TITLES.items():
            of_kind = (shared for shared in found if shared.first.kind == kind)
            yield from section(title, (line for shared in of_kind for line in self._drift(shared)))
        if found:
            yield from (BLANK, (summary.DRIFT_WAYS_OUT, "none"))

    def findings(self) -> Iterator[Styled]:
        for shared in distinct(self._each(lambda plan: plan.diagnostics), lambda found: found):
            yield from (BLANK, *terminal.diagnostic_lines([shared.first]), self._where(shared))

    def failures(self) -> Iterator[Styled]:
        for shared in distinct(self._unplanned, lambda found: found):
            yield from (BLANK, *terminal.diagnostic_lines([shared.first]), self._where(shared))

    def deletions(self) -> Iterator[Styled]:
        lines = self._each(lambda plan: list(terminal.deletion_lines(plan.changes)))
        for shared in distinct(lines, lambda line: line):
            text, style = shared.first
            is_remark = summary.ROWS_HAVE_NO_TRASH in text
            yield text if is_remark else f"{text}, {self._where(shared)[0].lstrip()}", style

    def unmanaged(self) -> Iterator[Styled]:
        for name, plan in self._plans.items():
            yield from section(f"Not managed in {name}", terminal.unmanaged_lines(plan.unmanaged))

    def outliers(self, subjects_of: Callable[[ShownPlan], Sequence[Likeness]], noun: str) -> Iterator[Styled]:
        for position, (names, words) in enumerate(cohorts(self._each(subjects_of), noun)):
            is_bulk = position == 0 and len(names) > 1
            yield f"  {counted(len(names), 'environment') if is_bulk else ', '.join(names)}: {words}", "none"
        reasons = {name: [failure[0].message] for name, failure in self._unplanned.items() if failure}
        for shared in distinct(reasons, str):
            yield f"  {', '.join(shared.by_environment)}: {shared.first}", "bold red"

    def plan_conclusion(self) -> Iterator[Styled]:
        counts = summary.tally(*self._plans.values())
        yield BLANK
        if bookkeeping := summary.bookkeeping_sentence(*self._plans.values()):
            yield bookkeeping, "dim"
        if self._plans:
            yield f"In {counted(len(self._plans), 'environment')}. {summary.plan_sentence(counts)}", "bold"
        if drifted := [name for name, plan in self._plans.items() if plan.drift]:
            yield f"Changed or deleted outside: {', '.join(drifted)}.", "magenta"
        yield from _listed("Cannot be applied", [n for n, plan in self._plans.items() if not plan.can_apply])
        yield from _listed("Could not be planned", list(self._unplanned))

    def drift_conclusion(self) -> Iterator[Styled]:
        counts = summary.drift_counts(*self._plans.values())
        unchecked = [one.environment for one in self._attempts if not (one.plan and one.plan.is_conclusive)]
        yield BLANK
        if counts.total() or not unchecked:
            yield summary.drift_sentence(counts), "bold"
        yield from _listed("The check is not complete", unchecked)

    def _each(self, items_of: Callable[[ShownPlan], Sequence[_Item]]) -> dict[str, Sequence[_Item]]:
        return {name: items_of(plan) for name, plan in self._plans.items()}

    def _drift(self, shared: Shared[Drift]) -> Iterator[Styled]:
        """The change once, and who made it in each environment."""
        authors = [
            (f"  {name}: {text.lstrip()}", style)
            for name, drift in shared.by_environment.items()
            for text, style in terminal.version_lines(drift)
        ]
        return terminal.drift_lines(shared.first, [*self._about(shared), *authors])

    def _about(self, shared: Shared[ShownChange] | Shared[Drift]) -> list[Styled]:
        """What surrounds a shared change may differ, and must not pass for everyone's."""
        lines = [self._where(shared), terminal.identity_line(shared.first)]
        surroundings = {
            (one.id, one.name, serialized(one.comparison.after)) for one in shared.by_environment.values()
        }
        if len(surroundings) > 1:
            lines.append(
                (f"  what does not change is shown as in {next(iter(shared.by_environment))}", "dim")
            )
        return lines

    def _where(self, shared: Shared[Any]) -> Styled:
        here = list(shared.by_environment)
        others = [one.environment for one in self._attempts if one.environment not in shared.by_environment]
        if not others:
            return f"  in all {len(here):,} environments", "cyan"
        if len(others) < len(here) - 1:
            return f"  in {len(here):,} environments: all but {', '.join(others)}", "cyan"
        return f"  in {', '.join(here)}", "cyan"


def _changes(plan: ShownPlan) -> list[Likeness]:
    return list(map(likeness, summary.visible_changes(plan)))


def _differences(plan: ShownPlan) -> list[Likeness]:
    waiting = ((str(found.file), found.message) for found in plan.waiting)
    return [*map(likeness, plan.drift), *_changes(plan), *waiting]


def _listed(title: str, names: Sequence[str]) -> list[Styled]:
    return [(f"{title}: {', '.join(names)}.", "bold red")] if names else []
