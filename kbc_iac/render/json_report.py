"""Builds the output of `--format json`. Scripts read it, so a field may be added, but never renamed or removed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from kbc_iac.model.content import CONFIG
from kbc_iac.model.diagnostics import Diagnostic, InstanceName
from kbc_iac.model.impact import Impact
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.plan import Change, Drift, Plan, PlanAttempt
from kbc_iac.render.change_summary import summarize
from kbc_iac.render.summary import count_changes, field_differences

REPORT_FORMAT = 1
_COUNTS = (
    "create",
    "restore",
    "update",
    "delete",
    "adopt",
    "record",
    "deleted_rows",
    "blocked",
    "errors",
    "release",
    "data_loss",
    "migrate",
)


def plan_json(plan: Plan, *, unmanaged: bool = False) -> JsonObject:
    report = diagnostics_json(plan.diagnostics, plan.environment) | {
        "digest": plan.digest,
        "summary": _summary(count_changes(plan)),
        "changes": [_change(change) for change in plan.changes],
        "drift": [_drift(drift) for drift in plan.drift],
        "impact": [_impact(impact) for impact in plan.impact],
    }
    if unmanaged:
        report["unmanaged"] = [asdict(config) for config in plan.unmanaged]
    return report


def fleet_json(reports: Sequence[JsonObject]) -> JsonObject:
    """Combines the JSON reports of several environments into one object. A single report is returned as it is."""
    return reports[0] if len(reports) == 1 else {"format": REPORT_FORMAT, "environments": list(reports)}


def attempt_json(attempt: PlanAttempt, *, unmanaged: bool = False) -> JsonObject:
    if attempt.plan:
        return plan_json(attempt.plan, unmanaged=unmanaged)
    return diagnostics_json(attempt.failure, attempt.environment)


def diagnostics_json(diagnostics: Iterable[Diagnostic], environment: str | None) -> JsonObject:
    """Builds a JSON report that has findings but no changes, for `validate` and for commands that failed."""
    findings = [_finding(diagnostic) for diagnostic in diagnostics]
    errors = sum(finding["severity"] == "error" for finding in findings)
    return {
        "format": REPORT_FORMAT,
        "environment": environment,
        "digest": None,
        "summary": _summary(Counter(errors=errors)),
        "changes": [],
        "drift": [],
        "impact": [],
        "diagnostics": findings,
    }


def _finding(diagnostic: Diagnostic) -> JsonObject:
    fields = asdict(diagnostic)
    del fields["instance"]
    return fields | _instance(diagnostic.instance)


def _instance(instance: InstanceName | None) -> JsonObject:
    return {"instance": {"address": instance.address, "file": instance.file}} if instance else {}


def _summary(counts: Counter[str]) -> JsonObject:
    return {name: counts[name] for name in _COUNTS}


def _change(change: Change) -> JsonObject:
    return {
        "address": change.address,
        "action": change.action,
        **_common_fields(change),
        "blocked": change.blocked,
        "blocked_code": change.refusals[0].code if change.refusals else None,
        "data_loss": change.data_loss is not None,
        "rows": change.data_loss and change.data_loss.rows,
        "affects": list(change.affects),
        **({"replaces": change.replaces._asdict()} if change.replaces else {}),
    }


def _drift(drift: Drift) -> JsonObject:
    latest = asdict(drift.versions[-1]) if drift.versions else {}  # the last edit made outside
    return {
        "address": drift.address,
        "kind": drift.kind,
        **{field: latest.get(field) for field in ("by", "at", "note")},
        **_common_fields(drift),
        "versions": [asdict(version) for version in drift.versions],
    }


def _impact(impact: Impact) -> JsonObject:
    reader_fields = ("address", "component", "id", "row", "breaks")
    return {
        **{name: getattr(impact, name) for name in ("address", "table", "column", "change")},
        "readers": [{name: getattr(reader, name) for name in reader_fields} for reader in impact.readers],
    }


def _place_in_module(item: Change | Drift) -> JsonObject:
    place = item.in_module
    return {"file": place.file, "line": place.line, **_instance(place.instance)} if place else {}


def _common_fields(item: Change | Drift) -> JsonObject:
    return {
        "resource_kind": item.key.kind,
        "component": item.component if item.key.kind == CONFIG else None,
        "id": item.id,
        "name": item.name,
        "file": item.file,
        **_place_in_module(item),
        "summary": summarize(item),
        "diff": [
            {"kind": field.kind, "path": list(field.path), "before": field.before, "after": field.after}
            for field in field_differences(item.comparison)
        ],
    }
