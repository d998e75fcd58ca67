"""The record that a change leaves behind."""

from kbc_iac.engine.plan.keep_or_rotate_secrets import secret_entries
from kbc_iac.kinds.configuration.normal_form import fingerprint
from kbc_iac.model.configuration import Config
from kbc_iac.model.live import Target
from kbc_iac.model.plan import Intent
from kbc_iac.model.records import Record


def record_of(address: str, intent: Intent, written: Config, version: int, branch: str) -> Record:
    """`written` is what we meant to write, so that an edit which slipped in shows as drift."""
    return _record(address, intent, written, version, branch, fingerprint(written, intent.ignore))


def is_up_to_date(record: Record, address: str, intent: Intent, target: Target) -> bool:
    """Whether the record describes the live configuration."""
    found = intent.found
    assert found is not None
    if not (found.baseline and found.baseline.matches_record):
        return False
    return record == _record(
        address, intent, found.content, record.version, target.branch_id, record.fingerprint
    )


def _record(address: str, intent: Intent, written: Config, version: int, branch: str, content: str) -> Record:
    return Record(
        address=address,
        id=written.key.id,
        branch=branch,
        version=version,
        fingerprint=content,
        folder=written.folder,
        disabled=written.disabled,
        protect=intent.protect,
        ignore=intent.ignore,
        secrets=secret_entries(intent.secrets, written),
        triggers=written.triggers,
        notifications=written.notifications,
    )
