"""Splits the change to one configuration into up to three steps, one for each stage of an apply."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kbc_iac.compare.equality import same
from kbc_iac.compare.three_way_merge import interleaved
from kbc_iac.engine.apply.kind_writer import ApplyContext, Stage, Steps
from kbc_iac.engine.apply.run_again_messages import how_to_retry
from kbc_iac.kinds.configuration.apply.pending_deletes import PendingDeletes
from kbc_iac.kinds.configuration.apply.triggers_and_notifications import (
    changed_lists,
    write_triggers_and_notifications,
)
from kbc_iac.kinds.configuration.apply.write_requests import RequestSender, is_same_content
from kbc_iac.kinds.configuration.live import ConfigChange
from kbc_iac.kinds.configuration.plan.schedule_registration import is_registered
from kbc_iac.kinds.configuration.record_fields import FOLDER_KEY, ConfigRecord, record_of
from kbc_iac.model.component_ids import VARIABLES
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config, Row
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import objects_in
from kbc_iac.model.last_applied_record import NOBODY, ownership
from kbc_iac.model.plan import BOOKKEEPING


class ConfigSteps:
    def __init__(self, change: ConfigChange, context: ApplyContext, pending_deletes: PendingDeletes) -> None:
        self._change = change
        self._intent = intent = change.intent
        self._session = context.session
        self._pending_deletes = pending_deletes
        self._owner = context.plan.desired.owner
        # Try a restore before each create. A branch's first apply may create thousands, so it trusts the listing.
        self._may_be_trashed = context.lease.number > 1 or change.key in context.plan.desired.pulled
        self._is_restored = change.action == "restore"
        version = intent.existing.version.number if intent.existing else 0
        self._sender = RequestSender(context, change.key, intent.before, version)
        self._steps: dict[Stage, Callable[[], None]] = {}
        self._wanted: Config | None = None
        if change.action in BOOKKEEPING or intent.leaves_drift:
            self._steps[Stage.WRITE] = self._record_only
        elif intent.wanted is None:
            self._steps[Stage.REMOVE] = self._delete
        else:
            interim = without_removals(intent.wanted, intent.before)
            self._add_write_steps(context.encryptor.encrypted(interim), intent.wanted)

    def by_stage(self) -> Steps:
        return {stage: partial(self._run, stage) for stage in self._steps}

    def _run(self, stage: Stage) -> None:
        self._steps[stage]()
        if stage == max(self._steps) and self._wanted is not None:
            self._finish(self._wanted)

    def _add_write_steps(self, interim: Config, wanted: Config) -> None:
        self._wanted = wanted
        self._steps[Stage.WRITE] = lambda: self._write(interim)
        registration = self._intent.registration
        registers = registration == "required" or (registration == "optional" and self._may_register())
        if registers or changed_lists(self._change):
            self._steps[Stage.ACTIVATE] = lambda: self._activate(wanted, registers=registers)
        if not same(interim.document(), wanted.document()):
            self._steps[Stage.REMOVE] = lambda: self._sender.update_to(wanted)

    def _may_register(self) -> bool:
        return self._session.user_token.may_schedule and "scheduler" in self._session.services

    def _write(self, interim: Config) -> None:
        before, undoing = self._intent.before, self._intent.undoing
        if before is None:
            restored = self._sender.restore_if_trashed() if self._may_be_trashed else None
            if restored is None:
                self._sender.create(interim)
            else:
                self._is_restored = True
                _check_nothing_is_lost(restored, interim)
        elif self._change.action == "restore":
            restored = self._sender.restore()
            if undoing and not before.rows:  # the listing of the trash may leave rows out
                before = replace(before, rows=restored.rows)
                interim = self._wanted = replace(interim, rows=restored.rows)
            if not is_same_content(restored, before):
                _check_nothing_is_lost(restored, interim)
        if before and undoing and undoing.version and not all(before.row(row.id) for row in interim.rows):
            self._sender.restore_rows(self._wanted or interim, undoing.version)
        self._sender.update_to(interim)

    def _activate(self, wanted: Config, *, registers: bool) -> None:
        write_triggers_and_notifications(self._session, self._change)
        if registers:
            scheduler = self._session.scheduler
            scheduler.register(wanted.key.id, lambda: is_registered(wanted, scheduler.registrations()))

    def _delete(self) -> None:
        if changed_lists(self._change) and not self._sender.is_gone():
            write_triggers_and_notifications(self._session, self._change)
            # A restore brings the record back, so it must not list the deleted triggers and notifications.
            if self._intent.existing and (record := self._intent.existing.record):
                cleared = record.model_copy(update=dict.fromkeys(TRIGGERS_AND_NOTIFICATIONS, ()))
                self._session.storage.set_metadata(self._change.key, ownership(self._owner, cleared))
        if self._intent.registration and not self._sender.is_gone():  # or it would keep starting jobs
            self._session.scheduler.unregister(self._change.id)
        self._sender.trash(self._pending_deletes)

    def _finish(self, wanted: Config) -> None:
        """Sets the folder and saves the last-applied record. Then raises if Keboola did not store what was sent."""
        is_stored = self._sender.is_stored(wanted)
        before = self._intent.before
        # The trash hides a configuration's folder, so a restored one may have any.
        moves = self._is_restored or wanted.folder != (before.folder if before else "")
        folder = wanted.folder if moves else ""  # resending the same folder could undo someone's move
        if moves and not folder:
            self._sender.clear_folder(is_production=self._session.target.is_production)
        self._store_record(self._record(wanted, self._sender.version), folder)
        if not is_stored:
            message = "Keboola stored something other than what was sent"
            hint = f"{how_to_retry(is_rollback=self._intent.undoing is not None)} to see what"
            raise fatal("not-as-sent", message, hint)

    def _record_only(self) -> None:
        existing, wanted = self._intent.existing, self._intent.wanted
        assert existing is not None
        if wanted is not None and not self._intent.leaves_drift:
            self._store_record(self._record(wanted, existing.version.number))
        elif existing.record is not None:
            update = {"address": self._change.address, "protect": self._intent.protect}
            self._store_record(existing.record.model_copy(update=update))

    def _record(self, written: Config, version: int) -> ConfigRecord:
        return record_of(self._change.address, self._intent, written, version, self._session.target.branch_id)

    def _store_record(self, record: ConfigRecord, folder: str = "") -> None:
        """Saves the last-applied record. A rollback saves the earlier record, so old drift shows up again."""
        undoing = self._intent.undoing
        owner, stored = (undoing.owner or NOBODY, undoing.record) if undoing else (self._owner, record)
        metadata = ownership(owner, stored) | ({FOLDER_KEY: folder} if folder else {})
        self._session.storage.set_metadata(self._change.key, metadata)


def _check_nothing_is_lost(restored: Config, wanted: Config) -> None:
    """Raises if a configuration came back from the trash with unexpected content, so that it is not overwritten."""
    sides = (config.with_secrets(dict.fromkeys(config.secrets, "")) for config in (restored, wanted))
    if not is_same_content(*sides):
        what = "it is back from the trash with content that Keboola had not listed"
        message = f"{what}, so it was left as it is"
        hint = "run the command again to see what would change"
        raise fatal("replies-disagree", message, hint)


def without_removals(wanted: Config, before: Config | None) -> Config:
    """Returns the new configuration with its removed rows and variable values still in it.

    Apply writes this first, since other configurations may use those rows until they are written too.
    """
    if before is None:
        return wanted
    rows = wanted.rows
    if wanted.key.component == VARIABLES:
        rows = tuple(_with_old_values(row, before.row(row.id)) for row in rows)
    by_id = {row.id: row for row in (*before.rows, *rows)}
    order = interleaved([row.id for row in rows], [row.id for row in before.rows])
    return replace(wanted, rows=tuple(by_id[row_id] for row_id in order))


def _with_old_values(row: Row, before: Row | None) -> Row:
    values = row.configuration.get("values")
    if before is None or not isinstance(values, list):
        return row
    names = [value.get("name") for _, value in objects_in(values)]
    old_values = (value for _, value in objects_in(before.configuration.get("values")))
    removed = [value for value in old_values if value.get("name") not in names]
    return replace(row, configuration={**row.configuration, "values": [*values, *removed]})
