"""Plans and findings for scripts. Fields may be added here, but never renamed or removed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict

from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.plan import Change, Drift, Plan, PlanAttempt
from kbc_iac.render.summary import field_differences, tally

_FORMAT = 1
_COUNTS = ("create", "restore", "update", "delete", "adopt", "record", "deleted_rows", "blocked", "errors")


def plan_json(plan: Plan, *, unmanaged: bool = False) -> JsonObject:
    report = diagnostics_json(plan.diagnostics, plan.environment) | {
        "digest": plan.digest,
        "summary": _summary(tally(plan)),
        "changes": [_change(change) for change in plan.changes],
        "drift": [_drift(drift) for drift in plan.drift],
    }
    if unmanaged:
        report["unmanaged"] = [asdict(config) for config in plan.unmanaged]
    return report


def fleet_json(reports: Iterable[JsonObject]) -> JsonObject:
    return {"format": _FORMAT, "environments": list(reports)}


def attempt_json(attempt: PlanAttempt, *, unmanaged: bool = False) -> JsonObject:
    if attempt.plan:
        return plan_json(attempt.plan, unmanaged=unmanaged)
    return diagnostics_json(attempt.failure, attempt.environment)


def diagnostics_json(diagnostics: Iterable[Diagnostic], environment: str | None) -> JsonObject:
    """The shape of a plan where there is none: from `validate`, or from a command that failed."""
    findings = [asdict(found) for found in diagnostics]
    return {
        "format": _FORMAT,
        "environment": environment,
        "digest": None,
        "summary": _summary(Counter(errors=sum(found["severity"] == "error" for found in findings))),
        "changes": [],
        "drift": [],
        "diagnostics": findings,
    }


def _summary(counts: Counter[str]) -> JsonObject:
    return {name: counts[name] for name in _COUNTS}


def _change(change: Change) -> JsonObject:
    return {
        "address": change.address,
        "action": change.action,
        **_subject(change),
        "blocked": change.blocked,
        "affects": list(change.affects),
    }


def _drift(drift: Drift) -> JsonObject:
    """`by`, `at` and `note` are those of the latest version made outside."""
    latest = asdict(drift.versions[-1]) if drift.versions else {}
    return {
        "address": drift.address,
        "kind": drift.kind,
        **{field: latest.get(field) for field in ("by", "at", "note")},
        **_subject(drift),
        "versions": [asdict(version) for version in drift.versions],
    }


def _subject(subject: Change | Drift) -> JsonObject:
    return {
        "component": subject.component,
        "id": subject.id,
        "name": subject.name,
        "file": subject.file,
        "diff": [
            {"kind": found.kind, "path": list(found.path), "before": found.before, "after": found.after}
            for found in field_differences(subject.comparison)
        ],
    }
