"""One change, as up to three steps that run in the three stages of an apply."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kbc_iac.compare.equality import same
from kbc_iac.engine.apply.retry_messages import how_to_retry
from kbc_iac.engine.apply.writer import ApplyContext, Stage, Steps
from kbc_iac.kinds.configuration.apply.delay_removals import with_leftovers
from kbc_iac.kinds.configuration.apply.pending_deletes import PendingDeletes
from kbc_iac.kinds.configuration.apply.triggers_and_notifications import Attacher, changed_attachments
from kbc_iac.kinds.configuration.apply.write_requests import RequestSender, is_same_content
from kbc_iac.kinds.configuration.live import ConfigChange
from kbc_iac.kinds.configuration.plan.schedule_registration import is_registered
from kbc_iac.kinds.configuration.record import FOLDER_KEY, ConfigRecord, record_of
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.plan import BOOKKEEPING
from kbc_iac.model.records import NOBODY, ownership


class ConfigSteps:
    def __init__(self, change: ConfigChange, context: ApplyContext, pending_deletes: PendingDeletes) -> None:
        self.change = change
        self._intent = intent = change.intent
        self._session = context.session
        self._pending_deletes = pending_deletes
        self._owner = context.plan.desired.owner
        # Only the first apply to a branch, which may create thousands, trusts the listing of the trash.
        self._may_be_trashed = context.lease.number > 1 or change.key in context.plan.desired.pulled
        self._is_restored = change.action == "restore"
        self._writer = RequestSender(
            context, change.key, intent.before, intent.found.version.number if intent.found else 0
        )
        self._steps: dict[Stage, Callable[[], None]] = {}
        self._wanted: Config | None = None
        if change.action in BOOKKEEPING or intent.leaves_drift:
            self._steps[Stage.WRITE] = self._record_only
        elif intent.wanted is None:
            self._steps[Stage.REMOVE] = self._delete
        else:
            interim = with_leftovers(intent.wanted, intent.before)
            self._arrange_writing(
                context.encryptor.encrypted(interim), context.encryptor.encrypted(intent.wanted)
            )

    def by_stage(self) -> Steps:
        return {stage: partial(self._run, stage) for stage in self._steps}

    def _run(self, stage: Stage) -> None:
        self._steps[stage]()
        if stage == max(self._steps) and self._wanted is not None:
            self._conclude(self._wanted)

    def _arrange_writing(self, interim: Config, wanted: Config) -> None:
        self._wanted = wanted
        self._steps[Stage.WRITE] = lambda: self._write(interim)
        registration = self._intent.registration
        registers = registration == "required" or bool(
            registration and self._session.user_token.may_schedule and "scheduler" in self._session.services
        )
        if registers or changed_attachments(self.change):
            self._steps[Stage.ACTIVATE] = lambda: self._activate(wanted, registers=registers)
        if not same(interim.document(), wanted.document()):
            self._steps[Stage.REMOVE] = lambda: self._writer.converge(wanted)

    def _write(self, interim: Config) -> None:
        before, undoing = self._intent.before, self._intent.undoing
        if before is None:
            restored = self._writer.restore_if_trashed() if self._may_be_trashed else None
            if restored is None:
                self._writer.create(interim)
            else:
                self._is_restored = True
                _check_nothing_is_lost(restored, interim)
        elif self.change.action == "restore":
            restored = self._writer.restore()
            if undoing and not before.rows:  # Keboola need not list the rows of what is in the trash
                before = replace(before, rows=restored.rows)
                interim = self._wanted = replace(interim, rows=restored.rows)
            if not is_same_content(restored, before):
                _check_nothing_is_lost(restored, interim)
        if before and undoing and undoing.version and not all(before.row(row.id) for row in interim.rows):
            self._writer.bring_rows_back(self._wanted or interim, undoing.version)
        self._writer.converge(interim)

    def _activate(self, wanted: Config, *, registers: bool) -> None:
        self._attach()
        if registers:
            scheduler = self._session.scheduler
            scheduler.register(wanted.key.id, lambda: is_registered(wanted, scheduler.registrations()))

    def _attach(self) -> None:
        if self._session.target.is_production:  # from a branch, it would change production
            Attacher(self._session, self.change).converge()

    def _delete(self) -> None:
        if changed_attachments(self.change) and not self._writer.is_gone():
            self._attach()
            # The record comes back with a restore, and must not claim them then.
            if self._intent.found and (record := self._intent.found.record):
                bare = record.model_copy(update=dict.fromkeys(TRIGGERS_AND_NOTIFICATIONS, ()))
                self._session.storage.set_metadata(self.change.key, ownership(self._owner, bare))
        if self._intent.registration and not self._writer.is_gone():  # or it would go on firing
            self._session.scheduler.unregister(self.change.id)
        self._writer.trash(self._pending_deletes)

    def _conclude(self, wanted: Config) -> None:
        is_stored = self._writer.holds(wanted)
        before = self._intent.before
        # The trash hides a configuration's folder, so a restored one may have any.
        moves = self._is_restored or wanted.folder != (before.folder if before else "")
        folder = wanted.folder if moves else ""  # sent again, it could undo a move made meanwhile
        if moves and not folder:
            self._writer.clear_folder(is_production=self._session.target.is_production)
        self._store(self._record(wanted, self._writer.version), folder)
        if not is_stored:
            message = "Keboola stored something other than what was sent"
            hint = f"{how_to_retry(is_rollback=self._intent.undoing is not None)} to see what"
            raise KbcIacError(error("not-as-sent", message, hint))

    def _record_only(self) -> None:
        found, wanted = self._intent.found, self._intent.wanted
        assert found is not None
        if wanted is not None and not self._intent.leaves_drift:
            self._store(self._record(wanted, found.version.number))
        elif found.record is not None:
            update = {"address": self.change.address, "protect": self._intent.protect}
            self._store(found.record.model_copy(update=update))

    def _record(self, written: Config, version: int) -> ConfigRecord:
        return record_of(self.change.address, self._intent, written, version, self._session.target.branch_id)

    def _store(self, record: ConfigRecord, folder: str = "") -> None:
        """A rollback puts the earlier record back, so an outside change that the apply overwrote is drift again."""
        undoing = self._intent.undoing
        ours = (
            ownership(undoing.owner or NOBODY, undoing.record) if undoing else ownership(self._owner, record)
        )
        self._session.storage.set_metadata(self.change.key, ours | ({FOLDER_KEY: folder} if folder else {}))


def _check_nothing_is_lost(restored: Config, wanted: Config) -> None:
    """For one that came back from the trash with content that the plan never saw."""
    sides = (config.with_secrets(dict.fromkeys(config.secrets, "")) for config in (restored, wanted))
    if not is_same_content(*sides):
        message = (
            "it is back from the trash with content that Keboola had not listed, so it was left as it is"
        )
        raise KbcIacError(
            error("replies-disagree", message, "run the command again to see what would change")
        )
