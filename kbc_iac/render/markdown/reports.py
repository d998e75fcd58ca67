"""The two reports: what apply would do, and how Keboola has drifted from the files."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from urllib.parse import quote

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.plan import ShownPlan
from kbc_iac.render import summary
from kbc_iac.render.markdown.escape import code, prose, table_row
from kbc_iac.render.markdown.sections import SUMMARY, Sections
from kbc_iac.render.markdown.size_limit import Section, fit
from kbc_iac.syntax.printable_text import counted

_COMMENT_LIMIT = 65_536
_NO_FAILURES: Mapping[str, Sequence[Diagnostic]] = MappingProxyType({})
_MAX_CELL = 60
_PLAN_COLUMNS = ("Environment", "Project", "Create", "Update", "Delete", "Status", "Digest")
_DRIFT_COLUMNS = ("Environment", "Project", "Changed outside", "Deleted outside", "Not yet applied", "Status")


def plans_markdown(
    plans: Sequence[ShownPlan],
    *,
    failures: Mapping[str, Sequence[Diagnostic]] = _NO_FAILURES,
    whole_plan_at: str | None = None,
    limit: int = _COMMENT_LIMIT,
) -> str:
    """At most `limit` bytes. `failures` are the environments that could not be planned.

    `whole_plan_at`, a URL or a few words, tells the reader of a shortened report where to find the rest.
    """
    counts = summary.tally(*plans)
    sentences = [
        summary.plan_sentence(counts) if plans else None,
        summary.refusal_sentence(counts),
        f"{counted(len(failures), 'environment')} could not be planned." if failures else None,
    ]
    rows = [*map(_plan_row, plans), *(_failed_row(name, _PLAN_COLUMNS) for name in failures)]
    sections = Sections(plans, failures)
    return fit(
        _opening("plan", sentences, summary.bookkeeping_sentence(*plans)),
        [
            _table(_PLAN_COLUMNS, rows),
            sections.failed("Could not be planned"),
            sections.blocked(),
            sections.deletions("Deletions"),
            sections.errors(),
            sections.changes("Changes"),
            *sections.drift(is_open=False),
            sections.warnings(),
        ],
        _cut_notice("plan", whole_plan_at),
        limit,
    )


def drift_markdown(
    plans: Sequence[ShownPlan],
    *,
    failures: Mapping[str, Sequence[Diagnostic]] = _NO_FAILURES,
    whole_plan_at: str | None = None,
    limit: int = _COMMENT_LIMIT,
    unmanaged: bool = False,
) -> str:
    """Like `plans_markdown`. It holds no clock, so the same drift always gives the same text."""
    unchecked = len(failures) + sum(not plan.is_conclusive for plan in plans)
    counts = summary.drift_counts(*plans)
    sentences = [
        summary.drift_sentence(counts) if counts.total() or not unchecked else None,
        f"{counted(unchecked, 'environment')} could not be checked." if unchecked else None,
    ]
    rows = [*map(_drift_row, plans), *(_failed_row(name, _DRIFT_COLUMNS) for name in failures)]
    sections = Sections(plans, failures)
    return fit(
        _opening("drift", sentences),
        [
            _table(_DRIFT_COLUMNS, rows),
            sections.failed("Could not be checked"),
            sections.errors(),
            *sections.drift(is_open=True),
            sections.blocked(),
            sections.deletions(summary.PENDING_DELETIONS),
            sections.changes(summary.NOT_YET_APPLIED),
            *([sections.unmanaged()] if unmanaged else []),
            sections.warnings(),
        ],
        _cut_notice("drift", whole_plan_at),
        limit,
    )


def _opening(command: str, verdicts: Iterable[str | None], remark: str | None = None) -> list[str]:
    paragraphs = [f"## kbc-iac {command}", " ".join(f"**{text}**" for text in verdicts if text), remark]
    return [line for paragraph in paragraphs if paragraph for line in (paragraph, "")]


def _cut_notice(command: str, where: str | None) -> str:
    if where is None:
        rest = f"Run `kbc-iac {command}` to see all of it."
    elif where.startswith(("https://", "http://")):
        rest = f"[See all of it]({quote(where, safe=':/?#=&%')})."
    else:
        rest = f"All of it is in {prose(where)}."
    return f"> This report is cut to fit, but its counts are complete. {rest}"


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Section:
    return Section(SUMMARY, [table_row(columns), table_row("---" for _ in columns)], [*map(table_row, rows)])


def _whose(plan: ShownPlan) -> list[str]:
    target = plan.target
    branch = "" if target.is_production else f", branch {code(target.branch_name, _MAX_CELL)}"
    return [code(plan.environment, _MAX_CELL), code(target.project_name, _MAX_CELL) + branch]


def _plan_row(plan: ShownPlan) -> list[str]:
    counts = summary.tally(plan)
    restored = f" (and {counts['restore']:,} restored)" if counts["restore"] else ""
    rows = f" (and {counted(counts['deleted_rows'], 'row')})" if counts["deleted_rows"] else ""
    deleted = f"{counts['delete']:,}{rows}"
    status = [
        f"**{counts['blocked']:,} blocked**" if counts["blocked"] else "",
        f"**{counted(counts['errors'], 'error')}**" if counts["errors"] else "",
        ("ready" if plan.has_changes else "no changes") if plan.can_apply else "",
        f"{len(plan.drift):,} drifted" if plan.drift else "",
    ]
    return [
        *_whose(plan),
        f"{counts['create']:,}{restored}",
        f"{counts['update']:,}",
        deleted if deleted == "0" else f"**{deleted}**",
        ", ".join(filter(None, status)),
        code(plan.digest),
    ]


def _drift_row(plan: ShownPlan) -> list[str]:
    counts = summary.drift_counts(plan)
    status = "differs" if counts.total() else "in step"
    return [
        *_whose(plan),
        *(f"{counts[name]:,}" for name in ("changed", "deleted", "unapplied")),
        "**failed**" if not plan.is_conclusive else status,
    ]


def _failed_row(environment: str, columns: Sequence[str]) -> list[str]:
    cells = {"Environment": code(environment, _MAX_CELL), "Status": "**failed**"}
    return [cells.get(column, "") for column in columns]
