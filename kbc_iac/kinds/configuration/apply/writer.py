"""Plugs configurations into apply: what would stop it, what goes in the journal, and the steps of each change."""

from collections.abc import Iterator, Sequence

from kbc_iac.engine.apply.kind_writer import ApplyContext, Steps, Writer
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.apply.migration import halves, migration_obstacles, migration_steps
from kbc_iac.kinds.configuration.apply.pending_deletes import PendingDeletes
from kbc_iac.kinds.configuration.apply.steps import ConfigSteps, without_removals
from kbc_iac.kinds.configuration.apply.triggers_and_notifications import changed_lists, missing_rights
from kbc_iac.kinds.configuration.live import ConfigChange
from kbc_iac.kinds.configuration.normal_form import fingerprint
from kbc_iac.kinds.configuration.record_fields import original_schedule, record_of, unversioned_fields
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.last_applied_record import NOBODY, ownership

# Keboola documents no limit on metadata. It runs on MySQL, and this is the size of a TEXT column there.
LARGEST_RECORD = 65_535


class ConfigWriter(Writer):
    def obstacles(
        self, session: Session, changes: Sequence[ConfigChange], desired: Desired
    ) -> Iterator[Diagnostic]:
        writes = [half for change in changes for half in self.split(change)]
        yield from _cannot_schedule(session, writes)
        yield from missing_rights(session, writes)
        for change in changes:
            yield from migration_obstacles(session, change, desired)
            yield from _record_too_large(change, session.target.branch_id)

    def content_to_encrypt(self, change: ConfigChange) -> Config | None:
        return change.intent.wanted and without_removals(change.intent.wanted, change.intent.before)

    def split(self, change: ConfigChange) -> Sequence[ConfigChange]:
        return halves(change) if change.intent.replaces else [change]

    def journal_fields(self, change: ConfigChange) -> JsonObject:
        fields: JsonObject = {"attaching": {name: new for name, (_, new) in changed_lists(change).items()}}
        fields |= {"migration": change.intent.half, "in_place_of": original_schedule(change.intent)}
        if live := change.intent.existing:
            fields |= {"version": live.version.number, **unversioned_fields(live.content)}
            if change.action != "restore":  # the trash may list only a part of a configuration
                fields["fingerprint"] = fingerprint(live.content, ())
        return fields

    def steps(self, changes: Sequence[ConfigChange], context: ApplyContext) -> dict[ResourceKey, Steps]:
        pending_deletes = PendingDeletes(context.session, context.store, context.lease)
        pending_deletes.prune()

        def steps_of(change: ConfigChange) -> Steps:
            if change.intent.replaces:
                return migration_steps(change, context, pending_deletes)
            return ConfigSteps(change, context, pending_deletes).by_stage()

        return {change.key: steps_of(change) for change in changes}

    def forget(self, session: Session, key: ResourceKey) -> None:
        session.storage.set_metadata(key, ownership(NOBODY, None))


def _cannot_schedule(session: Session, changes: Sequence[ConfigChange]) -> Iterator[Diagnostic]:
    if schedules := [change.address for change in changes if change.intent.registration == "required"]:
        session.service_url("scheduler")  # raises if the stack has no Scheduler
        token = session.user_token
        if not token.may_schedule:
            message = f'the token has the role "{token.role}", which may not activate or stop schedules'
            yield error("cannot-schedule", f"{message}: {', '.join(schedules)}", session.role_hint)


def _record_too_large(change: ConfigChange, branch: str) -> Iterator[Diagnostic]:
    intent = change.intent
    if intent.wanted is None or intent.undoing:  # a rollback puts back a record that did fit
        return
    version = intent.existing.version.number if intent.existing else 1
    record = record_of(change.address, intent, intent.wanted, version, branch)
    if (size := len(record.model_dump_json().encode())) > LARGEST_RECORD:
        message = f"the record that kbc-iac keeps of {change.address} would take {size:,} bytes of metadata"
        hint = "give it fewer `ignore` paths, secrets, triggers or notifications, or split it in two"
        yield error("too-large", f"{message}, and the limit is {LARGEST_RECORD:,}", hint, change.place)
