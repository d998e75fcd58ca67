"""Whether Keboola can store the records and the journal of a plan."""

import json
from collections.abc import Iterator

from kbc_iac.engine.apply.journal import run_of
from kbc_iac.kinds.configuration.record import record_of
from kbc_iac.model.diagnostics import Diagnostic, Place, error
from kbc_iac.model.plan import Plan
from kbc_iac.model.records import ledger_body

# Keboola states no limit on metadata. It runs on MySQL, and this is what a TEXT column holds there.
LARGEST_RECORD = 65_535
LARGEST_ROW = 4 * 1024 * 1024


def size_refusals(plan: Plan) -> Iterator[Diagnostic]:
    for change in plan.changes:
        intent = change.intent
        if intent.wanted is None or intent.undoing:  # a rollback puts back a record that did fit
            continue
        version = intent.found.version.number if intent.found else 1
        record = record_of(change.address, intent, intent.wanted, version, plan.target.branch_id)
        if (size := len(record.model_dump_json().encode())) > LARGEST_RECORD:
            yield error(
                "too-large",
                f"the record that kbc-iac keeps of {change.address} would take {size:,} bytes of metadata, "
                f"and the limit is {LARGEST_RECORD:,}",
                "give it fewer `ignore` paths, secrets, triggers or notifications, or split it in two",
                Place(change.file) if change.file else None,
            )
    if (size := len(json.dumps(ledger_body(run_of(plan, 0, None))))) > LARGEST_ROW:
        yield error(
            "too-large",
            f"the journal of these changes would take {size:,} bytes, and Keboola stores {LARGEST_ROW:,} in a row",
            "roll back fewer applies at a time" if plan.undoes else "apply them in parts, with --only",
        )
