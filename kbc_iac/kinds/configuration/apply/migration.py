"""Carries out a `migrate`. After any one write, each schedule and trigger starts one flow, and that one is enabled.

1. The new flow is written, with its subscriptions.
2. Parents and schedules are pointed at it. These are changes of their own.
3. Once all of those have succeeded, the triggers move, and last the old flow is disabled.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from kbc_iac.engine.apply.kind_writer import ApplyContext, Stage, Steps
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.apply.pending_deletes import PendingDeletes
from kbc_iac.kinds.configuration.apply.steps import ConfigSteps
from kbc_iac.kinds.configuration.apply.triggers_and_notifications import write_notifications
from kbc_iac.kinds.configuration.apply.write_requests import RequestSender
from kbc_iac.kinds.configuration.check.running_flows import changed_flows, flow_is_running
from kbc_iac.kinds.configuration.live import ConfigChange, ConfigIntent
from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error
from kbc_iac.model.journal import Action
from kbc_iac.model.last_applied_record import NOBODY, ownership


def halves(change: ConfigChange) -> tuple[ConfigChange, ConfigChange]:
    """Splits a `migrate` into a change to the new resource, and one to the old."""
    intent, old = change.intent, change.intent.replaces
    assert old is not None
    stays = old.content.key.component == LEGACY_FLOW
    leaving = ConfigIntent(
        old,
        replace(old.content, disabled=True, triggers=()) if stays else None,
        registration="required" if intent.is_replaced_registered else None,
        unread=intent.unread,
        half="from",
    )
    component, config_id = old.content.key
    action: Action = "update" if stays else "delete"
    return (
        replace(change, action=intent.arrives_by, intent=replace(intent, half="to")),
        replace(change, action=action, component=component, id=config_id, intent=leaving),
    )


def migration_steps(change: ConfigChange, context: ApplyContext, pending_deletes: PendingDeletes) -> Steps:
    arriving, leaving = halves(change)
    write, *later = ConfigSteps(arriving, context, pending_deletes).by_stage().values()

    def start() -> None:
        write()
        write_notifications(context.session, arriving)

    def finish() -> None:
        for step in later:
            step()
        if leaving.action == "delete":
            ConfigSteps(leaving, context, pending_deletes).by_stage()[Stage.REMOVE]()
        else:
            _disable_and_release(leaving, context)

    return {Stage.WRITE: start, Stage.REMOVE: finish}


def migration_obstacles(session: Session, change: ConfigChange, desired: Desired) -> Iterator[Diagnostic]:
    old, wanted = change.intent.replaces, change.intent.wanted
    if not (old and wanted and change.component in FLOWS):
        return
    # Keboola keeps two runs of one flow apart, but these are two flows. A plan says if it cannot see the jobs.
    with suppress(KbcIacError):
        if changed_flows([change], desired) and (jobs := session.queue.running_jobs(old.content.key)):
            yield replace(flow_is_running(change, [job.id for job in jobs]), severity="error")
    if old.content.triggers and not old.content.disabled and session.target.is_production:
        tokens = {trigger.get("token_id", "") for trigger in wanted.triggers}
        if "" in tokens:  # such a trigger keeps the token that it has
            tokens |= {live.item.get("token_id", "") for live in session.triggers.of(old.content.key)}
        for token in sorted(filter(None, tokens)):
            if reason := session.triggers.why_cannot_start(change.component, token):
                message = f"cannot move a trigger of {change.address}: its token, {token}, {reason}"
                hint = f"give the trigger the `token_id` of a token that may run {change.component}"
                yield error("cannot-attach", message, hint, change.place)


def _disable_and_release(change: ConfigChange, context: ApplyContext) -> None:
    old = change.intent.existing
    assert old is not None
    sender = RequestSender(context, change.key, old.content, old.version.number)
    sender.update_to(replace(old.content, disabled=True))
    context.session.storage.set_metadata(change.key, ownership(NOBODY, None))
