"""Lays out the Markdown reports of `plan` and `drift`: the headline, the table, and the order of the sections."""

from collections.abc import Callable, Iterable, Sequence
from urllib.parse import quote

from kbc_iac.model.plan import ShownPlan
from kbc_iac.render import summary
from kbc_iac.render.impact import breaks_sentence
from kbc_iac.render.markdown.escape import code, prose, table_row
from kbc_iac.render.markdown.sections import NO_FAILURES, SUMMARY, Failures, Sections
from kbc_iac.render.markdown.size_limit import Section, fit_report
from kbc_iac.syntax.printable_text import counted

_COMMENT_LIMIT = 65_536
_MAX_CELL = 60
_PLAN_COLUMNS = ("Environment", "Project", "Create", "Update", "Delete", "Status", "Digest")
_DRIFT_COLUMNS = ("Environment", "Project", "Changed outside", "Deleted outside", "Not yet applied", "Status")


def plans_markdown(
    plans: Sequence[ShownPlan],
    *,
    failures: Failures = NO_FAILURES,
    whole_plan_at: str | None = None,
    limit: int = _COMMENT_LIMIT,
    full: bool = False,
) -> str:
    """Returns one Markdown report of all the plans and failed environments, in at most `limit` bytes.

    If the report has to be cut, it points to `whole_plan_at`: a URL, or a few words such as "the log".
    """
    counts = summary.count_changes(*plans)
    sentences = [
        summary.plan_sentence(counts) if plans else None,
        summary.refusal_sentence(counts),
        breaks_sentence(*plans),
        f"{counted(len(failures), 'environment')} could not be planned." if failures else None,
    ]
    sections = Sections(plans, failures, full)
    body = [
        sections.data_loss(),
        _table(_PLAN_COLUMNS, _plan_row, sections),
        sections.overview(),
        sections.failed("Could not be planned"),
        sections.blocked(),
        sections.deletions("Deletions"),
        sections.errors(),
        sections.changes("Changes"),
        *sections.drift(summary.plan_drift_advice(*plans), is_open=False),
        sections.warnings(),
        sections.impact(),
    ]
    opening = _opening("plan", sentences, summary.metadata_sentence(*plans))
    return fit_report(opening, body, _cut_notice("plan", whole_plan_at), limit)


def drift_markdown(
    plans: Sequence[ShownPlan],
    *,
    failures: Failures = NO_FAILURES,
    whole_plan_at: str | None = None,
    limit: int = _COMMENT_LIMIT,
    unmanaged: bool = False,
    full: bool = False,
) -> str:
    """Returns a Markdown report of the drift, in at most `limit` bytes. The same drift always gives the same text."""
    unchecked = len(failures) + sum(not plan.is_conclusive for plan in plans)
    sentences = [
        summary.drift_sentence(summary.count_drift(*plans), is_complete=not unchecked),
        f"{counted(unchecked, 'environment')} could not be checked." if unchecked else None,
    ]
    sections = Sections(plans, failures, full)
    body = [
        sections.data_loss(),
        _table(_DRIFT_COLUMNS, _drift_row, sections),
        sections.overview(with_drift=True),
        sections.failed("Could not be checked"),
        sections.errors(),
        *sections.drift(summary.drift_advice(*plans), is_open=True),
        sections.blocked(),
        sections.deletions(summary.PENDING_DELETIONS),
        sections.changes(summary.NOT_YET_APPLIED),
        *([sections.unmanaged()] if unmanaged else []),
        sections.warnings(),
    ]
    return fit_report(_opening("drift", sentences), body, _cut_notice("drift", whole_plan_at), limit)


def _opening(command: str, sentences: Iterable[str | None], remark: str | None = None) -> list[str]:
    paragraphs = [f"## kbc-iac {command}", " ".join(f"**{text}**" for text in sentences if text), remark]
    return [line for paragraph in paragraphs if paragraph for line in (paragraph, "")]


def _cut_notice(command: str, where: str | None) -> str:
    if where is None:
        rest = f"Run `kbc-iac {command}` to see all of it."
    elif where.startswith(("https://", "http://")):
        rest = f"[See all of it]({quote(where, safe=':/?#=&%')})."
    else:
        rest = f"All of it is in {prose(where)}."
    return f"> This report is cut to fit, but its counts are complete. {rest}"


def _table(columns: Sequence[str], row_of: Callable[[ShownPlan], list[str]], sections: Sections) -> Section:
    rows = [row_of(plan) for plan in sections.plans]
    for name in sections.failures:
        cells = {"Environment": code(name, _MAX_CELL), "Status": "**failed**"}
        rows.append([cells.get(column, "") for column in columns])
    return Section(SUMMARY, [table_row(columns), table_row("---" for _ in columns)], [*map(table_row, rows)])


def _environment_and_project(plan: ShownPlan) -> list[str]:
    target = plan.target
    branch = "" if target.is_production else f", branch {code(target.branch_name, _MAX_CELL)}"
    return [code(plan.environment, _MAX_CELL), code(target.project_name, _MAX_CELL) + branch]


def _plan_row(plan: ShownPlan) -> list[str]:
    counts = summary.count_changes(plan)
    restored = f" (and {counts['restore']:,} restored)" if counts["restore"] else ""
    migrated = f" (and {counts['migrate']:,} migrated)" if counts["migrate"] else ""
    rows = f" (and {counted(counts['deleted_rows'], 'row')})" if counts["deleted_rows"] else ""
    deleted = f"{counts['delete']:,}{rows}"
    status = [
        "**destroys data**" if counts["data_loss"] else "",
        f"**{counts['blocked']:,} blocked**" if counts["blocked"] else "",
        f"**{counted(counts['errors'], 'error')}**" if counts["errors"] else "",
        ("ready" if plan.has_changes else "no changes") if plan.can_apply else "",
        f"{len(plan.drift):,} drifted" if plan.drift else "",
    ]
    return [
        *_environment_and_project(plan),
        f"{counts['create']:,}{restored}",
        f"{counts['update']:,}{migrated}",
        deleted if deleted == "0" else f"**{deleted}**",
        ", ".join(filter(None, status)),
        code(plan.digest),
    ]


def _drift_row(plan: ShownPlan) -> list[str]:
    counts = summary.count_drift(plan)
    status = "differs" if counts.total() else "in step"
    return [
        *_environment_and_project(plan),
        *(f"{counts[name]:,}" for name in ("changed", "deleted", "unapplied")),
        "**failed**" if not plan.is_conclusive else status,
    ]
