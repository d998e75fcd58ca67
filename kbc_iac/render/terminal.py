"""Prints plans, drift, findings and results to a terminal or a CI log. The text is complete without its colours."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeAlias

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from kbc_iac.engine.kind_display import key_and_name
from kbc_iac.model.apply_outcome import Outcome, Result
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, group_instances
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.plan import Drift, Plan, ShownChange, ShownPlan
from kbc_iac.render import summary
from kbc_iac.render.change_summary import summarize
from kbc_iac.render.diff_lines import diff_lines
from kbc_iac.render.impact import ImpactEntry, impact_entries
from kbc_iac.syntax.printable_text import as_json, safe_log_line

Styled: TypeAlias = tuple[str, str]  # a line of text, and its style in rich's terms, such as "bold red"

BLANK = ("", "none")
_SIGN_STYLES = {"+": "green", "-": "red", "~": "yellow", " ": "none", "@": "cyan"}
_SEVERITY_STYLES = {"error": "red", "warning": "yellow", "note": "cyan"}
_STATUS_STYLES = {"done": "green", "failed": "bold red", "skipped": "yellow"}
_WILL_BE = {"create": "will be created", "update": "will be updated", "migrate": "will be migrated"}


def print_plan(plan: Plan, console: Console, *, full: bool = False) -> None:
    counts = summary.count_changes(plan)
    drifted = f"{summary.count_resources(plan.drift)} changed or deleted outside: see above."
    print_styled(
        console,
        _heading(plan),
        overview([overview_line(change) for change in summary.visible_changes(plan)]),
        _drift(plan, summary.plan_drift_advice(plan), full),
        section("Changes", _changes(plan, full)),
        section("Findings", _findings(plan.diagnostics)),
        section("Deletions", deletion_lines(plan.changes)),
        section("Impact", chain.from_iterable(map(impact_lines, impact_entries(plan.impact, full)))),
        paragraph(
            (summary.plan_sentence(counts), "bold"),
            (summary.metadata_sentence(plan), "dim"),
            (drifted if plan.drift else None, "magenta"),
            (summary.refusal_sentence(counts), "bold red"),
            (f"Digest: {plan.digest}", "dim"),
        ),
    )


def print_drift(plan: Plan, console: Console, *, unmanaged: bool = False, full: bool = False) -> None:
    print_styled(
        console,
        _heading(plan),
        overview([overview_line(item) for item in summary.drift_and_changes(plan)]),
        _drift(plan, summary.drift_advice(plan), full),
        section(summary.NOT_YET_APPLIED, _changes(plan, full)),
        section(summary.PENDING_DELETIONS, deletion_lines(plan.changes)),
        section("Not managed here", unmanaged_lines(plan)) if unmanaged else (),
        section("Findings", _findings(plan.diagnostics)),
        paragraph(
            (summary.drift_sentence(summary.count_drift(plan), is_complete=plan.is_conclusive), "bold"),
            (None if plan.is_conclusive else "The check is not complete: see the findings.", "bold red"),
        ),
    )


def print_diagnostics(diagnostics: Iterable[Diagnostic], console: Console) -> None:
    print_styled(console, diagnostic_lines(diagnostics))


def print_result(result: Result, console: Console) -> None:
    print_styled(console, [_result_line(result)])


def print_outcome(outcome: Outcome, console: Console, command: str = "apply") -> None:
    """Prints how an apply, rollback or destroy ended. After a failure, it lists every change and says how to finish."""
    options = ", with the same options" if command == "rollback" else ""
    statuses = Counter[str](result.status for result in outcome.results)
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in _STATUS_STYLES)
    notes = (f"{result.address}: {result.note}" for result in outcome.results if result.note)
    print_styled(console, [(note, "bold") for note in notes])
    if outcome.succeeded:
        print_styled(console, [(f"{command.title()} complete: {counts}.", "bold green")])
        return
    must_wait = any(result.code == "delete-pending" for result in outcome.results)
    run = "A delete may still arrive, so wait until the time given above. Then run" if must_wait else "Run"
    results = sorted(outcome.results, key=lambda result: list(_STATUS_STYLES).index(result.status))
    print_styled(
        console,
        map(_result_line, results),
        [BLANK, (f"{command.title()} incomplete: {counts}.", "bold red")],
        [(f"{run} {command} again to finish{options}; what is done is not repeated.", "none")],
    )


def print_styled(console: Console, *parts: Iterable[Styled]) -> None:
    """Prints styled lines exactly as they are: with no markup, wrapping or highlighting by rich."""
    lines = [(safe_log_line(text), style) for part in parts for text, style in part]
    if console.color_system is None:  # no colours, as in a CI log, so rich would only cost time
        console.file.write("".join(f"{text}\n" for text, _ in lines))
        console.file.flush()
    elif lines:  # segments are many times faster than rich's `Text`
        pairs = ((Segment(text, Style.parse(style)), Segment.line()) for text, style in lines)
        console.print(Segments(chain.from_iterable(pairs)), crop=False)


def paragraph(*lines: tuple[str | None, str]) -> list[Styled]:
    """Returns the given lines with a blank line before them. Lines that have no text are dropped."""
    return [BLANK, *((text, style) for text, style in lines if text)]


def section(title: str, lines: Iterable[Styled]) -> list[Styled]:
    """Returns the lines under a title, or nothing at all if there are no lines."""
    body = list(lines)
    return [BLANK, (f"{title}:", "bold underline"), *body] if body else []


def overview(lines: Sequence[Styled]) -> list[Styled]:
    """Returns the list that opens a report of several changes."""
    return section(summary.OVERVIEW, lines) if len(lines) > 1 else []


def overview_line(item: ShownChange | Drift) -> Styled:
    if isinstance(item, Drift):
        return _with_summary(f"  ! {item.address} ({item.kind} outside)", item), "magenta"
    sign = summary.SIGNS.get(item.action, "~")
    alarms = summary.alarms(item).upper()
    return _with_summary(f"  {sign} {item.address}{alarms}", item), "red" if alarms else _SIGN_STYLES[sign]


def _with_summary(headline: str, item: ShownChange | Drift) -> str:
    return ": ".join(filter(None, [headline, summarize(item)]))


def _changes(plan: Plan, full: bool) -> Iterator[Styled]:
    for change in summary.visible_changes(plan):
        yield from change_lines(change, [identity_line(change)], full)


def change_lines(change: ShownChange, details: Iterable[Styled], full: bool) -> Iterator[Styled]:
    """Yields the lines that show one change: a headline, the lines in `details` (such as its id), and the diff."""
    sign = summary.SIGNS.get(change.action, "~")
    if change.blocked:
        what_happens = f"is BLOCKED ({change.action})"
    else:
        display = summary.display_of(change)
        wording = {**_WILL_BE, "restore": display.when_restored, "delete": display.when_deleted}
        what_happens = wording[change.action] + (", and DATA IS DESTROYED" if change.data_loss else "")
    yield BLANK
    yield _with_summary(f"{sign} {change.address} {what_happens}", change), f"bold {_SIGN_STYLES[sign]}"
    yield from details
    if note := summary.replacement_note(change):
        yield f"  {note}", "none"
    if change.blocked:
        yield f"  blocked: {change.blocked}", "bold red"
    if change.affects:
        yield f"  affects: {', '.join(change.affects)}", "cyan"
    yield from _diff(change, full)


def identity_line(item: ShownChange | Drift) -> Styled:
    file = f", in {summary.where_written(item)}" if item.file else ""
    return f"  {as_json(item.name)}, {item.key}{file}", "dim"


def _diff(item: ShownChange | Drift, full: bool) -> Iterator[Styled]:
    for line in diff_lines(item, arrows=True, full=full):
        yield f"    {line}", _SIGN_STYLES[line.sign]


def _heading(plan: Plan) -> Iterator[Styled]:
    yield f"Environment {plan.environment}: {summary.target_name(plan.target)}", "bold"
    yield from data_loss_section(list(data_loss_lines(plan)))


def _drift(plan: Plan, advice: str, full: bool) -> Iterator[Styled]:
    drifts = [(drift, [identity_line(drift), *version_lines(drift)]) for drift in plan.drift]
    return drift_sections(drifts, advice, full)


def data_loss_lines(plan: ShownPlan) -> Iterator[str]:
    return (f"  - {change.address}: {loss}" for change, loss in summary.data_losses(plan))


def data_loss_section(lines: Sequence[str]) -> Iterator[Styled]:
    """Yields the section that opens a report, if any change destroys data."""
    if lines:
        yield from (BLANK, (f"{summary.DATA_LOSS}:", "bold reverse red"))
        yield from ((line, "bold red") for line in lines)
        yield f"  {summary.STORAGE_HAS_NO_TRASH}", "none"


def drift_sections(drifts: Sequence[tuple[Drift, list[Styled]]], advice: str, full: bool) -> Iterator[Styled]:
    """Yields the lines of the sections "Changed outside" and "Deleted outside", followed by the advice."""
    for kind, title in summary.DRIFT_TITLES.items():
        lines: list[Styled] = []
        for drift, about in drifts:
            if drift.kind == kind:
                headline = _with_summary(f"! {drift.address} was {kind} outside", drift)
                lines += [BLANK, (headline, "bold magenta"), *about]
                lines += _diff(drift, full) if kind == "changed" else ()
        yield from section(title, lines)
    if drifts:
        yield from paragraph((advice, "none"))


def version_lines(drift: Drift) -> Iterator[Styled]:
    for version in drift.versions:
        note = f": {as_json(version.note)}" if version.note else ""
        yield f"  version {version.number} by {as_json(version.by)} at {version.at}{note}", "none"
    if drift.kind == "changed" and not drift.versions:
        yield f"  {summary.NO_VERSION}", "dim"


def deletion_lines(changes: Sequence[ShownChange]) -> Iterator[Styled]:
    """Lists what a plan deletes. The list goes next to the summary, since the start of a long plan scrolls away."""
    for change in changes:
        if change.action == "delete":
            yield f"  - {change.address} {as_json(change.name)}", "bold red"
        elif change.data_loss:
            yield f"  - {change.data_loss.what}", "bold red"
    rows = [(change, row) for change in changes for row in summary.deleted_rows(change)]
    for change, row in rows:
        yield f"  - row {key_and_name('', row.get('name'), str(row['id']))} of {change.address}", "bold red"
    if rows:
        yield f"  {summary.ROWS_HAVE_NO_TRASH}", "none"


def impact_lines(entry: ImpactEntry, where: str = "") -> Iterator[Styled]:
    yield f"  {entry.title}{where}", "bold yellow" if entry.is_alarm else "bold"
    yield from ((f"    {line}", "red") for line in entry.breaks)
    yield from ((f"    {line}", "none") for line in entry.other_lines)


def unmanaged_lines(plan: ShownPlan) -> Iterator[Styled]:
    for config in plan.unmanaged:
        owner = f", owned by {config.owner}" if config.owner else ""
        yield f"  {ResourceKey(config.component, config.id)} {as_json(config.name)}{owner}", "none"
    pull = hinted_command(plan.environment, plan.target, "pull", "--new")
    yield (f"  To manage them, run {pull}." if plan.unmanaged else "  nothing"), "dim"


def _findings(diagnostics: Sequence[Diagnostic]) -> list[Styled]:
    return [BLANK, *diagnostic_lines(diagnostics)] if diagnostics else []


def diagnostic_lines(diagnostics: Iterable[Diagnostic]) -> Iterator[Styled]:
    for diagnostic, instances in group_instances(diagnostics):
        yield str(replace(diagnostic, hint="")), _SEVERITY_STYLES[diagnostic.severity]
        if instances:
            yield f"  for: {instances}", "none"
        if diagnostic.hint:
            yield f"  hint: {diagnostic.hint}", "none"


def _result_line(result: Result) -> Styled:
    reason = f": {result.reason}" if result.reason else ""
    return f"{result.status:<7} {result.action} {result.address}{reason}", _STATUS_STYLES[result.status]
