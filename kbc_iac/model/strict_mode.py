"""`--strict`, which makes warnings errors."""

from collections.abc import Iterable
from dataclasses import replace

from kbc_iac.model.diagnostics import Diagnostic

# Only an apply or a job can clear these, so as errors they would stop the very thing that clears them.
STAY_WARNINGS = frozenset(
    {
        "blank-secret",
        "created-again",
        "edit-overwritten",
        "flow-running",
        "left-unmanaged",
        "link-waiting",
        "live-plaintext",
        "migrated-outside",  # drift, which must not hold up every other change
        "missing-table",
        "not-authorised",
        "starts-unauthorised",
        "table-loses-writer",  # its file may be gone, and `orphaned-table` says the same where it can be allowed
        "trigger-waiting",
    }
)


def as_strict(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(replace(item, severity="error") if _becomes_error(item) else item for item in diagnostics)


def _becomes_error(diagnostic: Diagnostic) -> bool:
    return diagnostic.severity == "warning" and diagnostic.code not in STAY_WARNINGS
