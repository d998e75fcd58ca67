"""Plans, drift, findings and results for a terminal or a job log. Colour only repeats what the text says."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from kbc_iac.engine.display import row_label
from kbc_iac.model.apply_outcome import Outcome, Result
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.plan import Drift, Plan, ShownChange, Unmanaged
from kbc_iac.render import summary
from kbc_iac.render.diff_lines import diff_lines
from kbc_iac.syntax.printable_text import as_json, safe_log_line

Styled: TypeAlias = tuple[str, str]  # a line and its style

BLANK = ("", "none")
_SIGN_STYLES = {"+": "green", "-": "red", "~": "yellow", " ": "none"}
_SEVERITY_STYLES = {"error": "red", "warning": "yellow", "note": "cyan"}
_STATUS_STYLES = {"done": "green", "failed": "bold red", "skipped": "yellow"}
_WILL_BE = {
    "create": "will be created",
    "restore": "will be restored from the trash",
    "update": "will be updated",
}


def print_plan(plan: Plan, console: Console) -> None:
    print_styled(
        console,
        _heading(plan),
        _drift_sections(plan),
        section("Changes", _changes(plan)),
        section("Findings", _findings(plan.diagnostics)),
        section("Deletions", deletion_lines(plan.changes)),
        _conclusion(plan),
    )


def print_drift(plan: Plan, console: Console, *, unmanaged: bool = False) -> None:
    print_styled(
        console,
        _heading(plan),
        _drift_sections(plan),
        section(summary.NOT_YET_APPLIED, _changes(plan)),
        section(summary.PENDING_DELETIONS, deletion_lines(plan.changes)),
        section("Not managed here", unmanaged_lines(plan.unmanaged)) if unmanaged else (),
        section("Findings", _findings(plan.diagnostics)),
        _drift_conclusion(plan),
    )


def print_diagnostics(diagnostics: Iterable[Diagnostic], console: Console) -> None:
    print_styled(console, diagnostic_lines(diagnostics))


def print_result(result: Result, console: Console) -> None:
    print_styled(console, [_result(result)])


def print_outcome(outcome: Outcome, console: Console, *, is_rollback: bool = False) -> None:
    statuses = Counter(result.status for result in outcome.results)
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in ("done", "failed", "skipped"))
    if outcome.succeeded:
        print_styled(console, [(f"Apply complete: {counts}.", "bold green")])
        return
    command, options = ("rollback", ", with the same options") if is_rollback else ("apply", "")
    must_wait = any(result.code == "delete-pending" for result in outcome.results)
    run = "A delete may still arrive, so wait until the time given above. Then run" if must_wait else "Run"
    print_styled(
        console,
        (
            _result(result)
            for status in _STATUS_STYLES
            for result in outcome.results
            if result.status == status
        ),
        [BLANK, (f"{command.title()} incomplete: {counts}.", "bold red")],
        [(f"{run} {command} again to finish{options}; what is done is not repeated.", "none")],
    )


def print_styled(console: Console, *parts: Iterable[Styled]) -> None:
    """Segments bypass rich's markup, wrapping and highlighting, and are many times faster than `Text`."""
    lines = [(safe_log_line(text), style) for part in parts for text, style in part]
    if console.color_system is None:  # as in a job's log, where rich would only cost time
        console.file.write("".join(f"{text}\n" for text, _ in lines))
        console.file.flush()
    elif lines:
        segments = (
            one for text, style in lines for one in (Segment(text, Style.parse(style)), Segment.line())
        )
        console.print(Segments(segments), crop=False)


def _heading(plan: Plan) -> list[Styled]:
    return [(f"Environment {plan.environment}: {summary.target_name(plan.target)}", "bold")]


def section(title: str, lines: Iterable[Styled]) -> list[Styled]:
    body = list(lines)
    return [BLANK, (f"{title}:", "bold underline"), *body] if body else []


def _changes(plan: Plan) -> Iterator[Styled]:
    for change in summary.visible_changes(plan):
        yield from change_lines(change, [identity_line(change)])


def change_lines(change: ShownChange, about: Iterable[Styled]) -> Iterator[Styled]:
    sign = summary.SIGNS.get(change.action, "~")
    fate = (
        f"is BLOCKED ({change.action})"
        if change.blocked
        else _WILL_BE.get(change.action) or summary.display_of(change).when_deleted
    )
    yield BLANK
    yield f"{sign} {change.address} {fate}", f"bold {_SIGN_STYLES[sign]}"
    yield from about
    if change.blocked:
        yield f"  blocked: {change.blocked}", "bold red"
    if change.affects:
        yield f"  affects: {', '.join(change.affects)}", "cyan"
    yield from _diff(change)


def identity_line(subject: ShownChange | Drift) -> Styled:
    file = f", in {subject.file}" if subject.file else ""
    return f"  {as_json(subject.name)}, {subject.key}{file}", "dim"


def _diff(subject: ShownChange | Drift) -> Iterator[Styled]:
    for line in diff_lines(subject, arrows=True):
        yield f"    {line}", _SIGN_STYLES[line.sign]


def _drift_sections(plan: Plan) -> Iterator[Styled]:
    for kind, title in summary.DRIFT_TITLES.items():
        of_kind = (each for each in plan.drift if each.kind == kind)
        described = (drift_lines(each, [identity_line(each), *version_lines(each)]) for each in of_kind)
        yield from section(title, (line for lines in described for line in lines))
    if plan.drift:
        yield BLANK
        yield summary.DRIFT_WAYS_OUT, "none"


def drift_lines(drift: Drift, about: Iterable[Styled]) -> Iterator[Styled]:
    yield BLANK
    yield f"! {drift.address} was {drift.kind} outside", "bold magenta"
    yield from about
    if drift.kind == "changed":
        yield from _diff(drift)


def version_lines(drift: Drift) -> Iterator[Styled]:
    for version in drift.versions:
        note = f": {as_json(version.note)}" if version.note else ""
        yield f"  version {version.number} by {as_json(version.by)} at {version.at}{note}", "none"
    if drift.kind == "changed" and not drift.versions:
        yield f"  {summary.NO_VERSION}", "dim"


def deletion_lines(changes: Sequence[ShownChange]) -> Iterator[Styled]:
    """Listed again beside the summary, since the start of a long plan has scrolled away."""
    for change in changes:
        if change.action == "delete":
            yield f"  - {change.address} {as_json(change.name)}", "bold red"
    rows = [(change, row) for change in changes for row in summary.deleted_rows(change)]
    for change, row in rows:
        yield f"  - {row_label(row)} of {change.address}", "bold red"
    if rows:
        yield f"  {summary.ROWS_HAVE_NO_TRASH}", "none"


def _conclusion(plan: Plan) -> Iterator[Styled]:
    counts = summary.tally(plan)
    yield BLANK
    if bookkeeping := summary.bookkeeping_sentence(plan):
        yield bookkeeping, "dim"
    yield summary.plan_sentence(counts), "bold"
    if plan.drift:
        yield f"{summary.count_resources(plan.drift)} changed or deleted outside: see above.", "magenta"
    if refusal := summary.refusal_sentence(counts):
        yield refusal, "bold red"
    yield f"Digest: {plan.digest}", "dim"


def _drift_conclusion(plan: Plan) -> Iterator[Styled]:
    counts, is_incomplete = summary.drift_counts(plan), not plan.is_conclusive
    yield BLANK
    if counts.total() or not is_incomplete:
        yield summary.drift_sentence(counts), "bold"
    if is_incomplete:
        yield "The check is not complete: see the findings.", "bold red"


def unmanaged_lines(configs: Sequence[Unmanaged]) -> Iterator[Styled]:
    for config in configs:
        owner = f", owned by {config.owner}" if config.owner else ""
        yield f"  {ResourceKey(config.component, config.id)} {as_json(config.name)}{owner}", "none"
    yield ("  To manage them, run `kbc-iac pull --new`." if configs else "  nothing"), "dim"


def _findings(diagnostics: Sequence[Diagnostic]) -> list[Styled]:
    return [BLANK, *diagnostic_lines(diagnostics)] if diagnostics else []


def diagnostic_lines(diagnostics: Iterable[Diagnostic]) -> Iterator[Styled]:
    for found in diagnostics:
        yield str(replace(found, hint="")), _SEVERITY_STYLES[found.severity]
        if found.hint:
            yield f"  hint: {found.hint}", "none"


def _result(result: Result) -> Styled:
    reason = f": {result.reason}" if result.reason else ""
    return f"{result.status:<7} {result.action} {result.address}{reason}", _STATUS_STYLES[result.status]
