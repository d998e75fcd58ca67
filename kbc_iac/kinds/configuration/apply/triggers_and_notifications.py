"""Writes a configuration's triggers and notifications. It lists them first, since creating twice makes a duplicate."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest

from kbc_iac.engine.apply.run_again_messages import changed_meanwhile
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.triggers_and_notifications import Subscriptions, Triggers
from kbc_iac.kinds.configuration.live import ConfigChange, Items
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.plan import BOOKKEEPING


def changed_lists(change: ConfigChange) -> dict[str, tuple[Items, Items]]:
    """Returns the triggers and the notifications before and after a change. A list that is unchanged is left out."""
    if change.action in BOOKKEEPING:
        return {}
    before, wanted = (side or Config(change.key, "") for side in (change.intent.before, change.intent.wanted))
    sides = {name: (getattr(before, name), getattr(wanted, name)) for name in TRIGGERS_AND_NOTIFICATIONS}
    changed = {name: (old, new) for name, (old, new) in sides.items() if old != new}
    if (replaced := change.intent.replaces) and replaced.content.triggers:  # these move
        changed["triggers"] = (*before.triggers, *replaced.content.triggers), wanted.triggers
    if change.intent.own_subscriptions:
        changed["notifications"] = sides["notifications"]
    return changed


def missing_rights(session: Session, changes: Iterable[ConfigChange]) -> Iterator[Diagnostic]:
    """Yields an error for each change to triggers or notifications that this token could not make."""
    if not session.target.is_production:
        return
    token = session.user_token
    for change in changes:
        for name, (before, wanted) in changed_lists(change).items():
            cannot = f"cannot change the {name} of {change.address}"
            if name in change.intent.unread:
                yield error("cannot-attach", f"{cannot}, since they cannot be listed", "use another token")
            elif name == "notifications" and not token.is_writing_user:
                yield error("cannot-attach", f'{cannot} with the role "{token.role}"', session.role_hint)
            elif (
                name == "triggers"
                and _needs_our_token(before, wanted)
                and (reason := session.triggers.why_cannot_run_with(token))
            ):
                hint = "give the trigger the `token_id` of a token that never expires"
                message = f"{cannot}: a new one would run with this token, which {reason}"
                yield error("cannot-attach", message, hint)


def _needs_our_token(before: Items, wanted: Items) -> bool:
    """Says whether a new trigger would run with the user's token. A trigger that replaces one keeps the old token."""
    missing = [item for item in wanted if not any(_matches(live, item) for live in before)]
    replaced = len(before) - (len(wanted) - len(missing))
    return any("token_id" not in item for item in missing[replaced:])


def write_triggers_and_notifications(session: Session, change: ConfigChange) -> None:
    # They belong to the project, so a branch would change production.
    if session.target.is_production and (sides := changed_lists(change).get("triggers")):
        _write_triggers(session, change, *sides)
    write_notifications(session, change)


def write_notifications(session: Session, change: ConfigChange) -> None:
    if session.target.is_production and (sides := changed_lists(change).get("notifications")):
        before, wanted = sides
        wanted += change.intent.own_subscriptions
        _write_notifications(session.subscriptions, change.key, before, wanted)


def _write_triggers(session: Session, change: ConfigChange, before: Items, wanted: Items) -> None:
    service, key = session.triggers, change.key
    spare = service.of(key)
    # A new configuration's live triggers are left from a purged one with this id.
    left_over = list(spare) if change.action == "create" else []
    if replaced := change.intent.replaces:
        spare += service.of(replaced.content.key)
    moving, missing = [], []
    for item in wanted:
        if kept := next((live for live in spare if _matches(live.item, item)), None):
            spare.remove(kept)
            if kept.owner != key:
                moving.append((kept, item))
        else:
            missing.append(item)
    if not all(live in left_over or any(_matches(live.item, seen) for seen in before) for live in spare):
        raise changed_meanwhile("its triggers were changed", is_rollback=change.intent.undoing is not None)
    # Updating a spare trigger keeps its token, and leaves no moment with two triggers or with none.
    for live, item in (*moving, *zip_longest(spare, missing)):
        has_landed = partial(_exists, service, key, item)
        if item is None:
            service.delete(live)
        elif live is None:
            service.create(key, {"token_id": session.user_token.id, **item}, has_landed)
        else:
            service.update(live, key, item, has_landed)


def _write_notifications(service: Subscriptions, key: ResourceKey, before: Items, wanted: Items) -> None:
    """Creates the new notifications and then deletes the old, so no alert is missed. The API has no update."""
    listed = service.of(key)
    for item in wanted:
        if not any(_matches(live.item, item) for live in listed):
            service.create(key, item, partial(_exists, service, key, item))
    dropped = {item["id"] for item in before} - {item["id"] for item in wanted}
    for live in listed:
        if live.item["id"] in dropped:
            dropped.remove(live.item["id"])  # delete only one: an identical second one is somebody's own
            service.delete(live)


def _exists(service: Triggers | Subscriptions, key: ResourceKey, item: JsonObject) -> bool:
    return any(_matches(live.item, item) for live in service.of(key))


def _matches(live: JsonObject, wanted: JsonObject) -> bool:
    """Says whether a live trigger or notification equals the wanted one. `token_id` counts only if it is wanted."""
    fields = (live.keys() - {"token_id"} | wanted.keys()) - {"id"}
    return all(live.get(field) == wanted.get(field) for field in fields)
