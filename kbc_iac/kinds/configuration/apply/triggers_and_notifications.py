"""Writes a configuration's triggers and notifications. A repeated create would duplicate, so each is listed first."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import zip_longest

from kbc_iac.engine.apply.retry_messages import changed_meanwhile
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.triggers_and_notifications import Subscriptions, Triggers
from kbc_iac.kinds.configuration.live import ConfigChange
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.diagnostics import Diagnostic, error
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.plan import BOOKKEEPING

Items = tuple[JsonObject, ...]


def changed_attachments(change: ConfigChange) -> dict[str, tuple[Items, Items]]:
    """Each kind that the change alters: as the plan saw it, and as it is wanted."""
    if change.action in BOOKKEEPING:
        return {}
    before, wanted = (side or Config(change.key, "") for side in (change.intent.before, change.intent.wanted))
    sides = {name: (getattr(before, name), getattr(wanted, name)) for name in TRIGGERS_AND_NOTIFICATIONS}
    return {name: (old, new) for name, (old, new) in sides.items() if old != new}


def attachment_obstacles(session: Session, changes: Iterable[ConfigChange]) -> Iterator[Diagnostic]:
    """What would fail halfway, said before the first write."""
    if not session.target.is_production:
        return
    token = session.user_token
    for change in changes:
        for name, (before, wanted) in changed_attachments(change).items():
            cannot = f"cannot change the {name} of {change.address}"
            if name in change.intent.unread:
                yield error("cannot-attach", f"{cannot}, since they cannot be listed", "use another token")
            elif name == "notifications" and not token.may_subscribe:
                yield error("cannot-attach", f'{cannot} with the role "{token.role}"', session.role_hint)
            elif (
                name == "triggers"
                and _needs_our_token(before, wanted)
                and (reason := session.triggers.why_cannot_run_with(token))
            ):
                hint = "give the trigger the `token_id` of a token that never expires"
                yield error(
                    "cannot-attach", f"{cannot}: a new one would run with this token, which {reason}", hint
                )


def _needs_our_token(before: Items, wanted: Items) -> bool:
    """Whether a trigger that names no token is created. One that replaces another keeps that one's token."""
    missing = [item for item in wanted if not any(_fits(found, item) for found in before)]
    replaced = len(before) - (len(wanted) - len(missing))
    return any("token_id" not in item for item in missing[replaced:])


class Attacher:
    def __init__(self, session: Session, change: ConfigChange) -> None:
        self._session = session
        self._change = change
        self._key = change.key

    def converge(self) -> None:
        changed = changed_attachments(self._change)
        if "triggers" in changed:
            self._converge_triggers(*changed["triggers"])
        if "notifications" in changed:
            self._converge_notifications(*changed["notifications"])

    def _converge_triggers(self, before: Items, wanted: Items) -> None:
        service = self._session.triggers
        spare, missing = service.of(self._key), []
        for item in wanted:
            if kept := next((one for one in spare if _fits(one.item, item)), None):
                spare.remove(kept)
            else:
                missing.append(item)
        is_new = self._change.action == "create"  # any that it has are left from a purged namesake
        if not is_new and not all(any(_fits(one.item, seen) for seen in before) for one in spare):
            raise changed_meanwhile(
                "its triggers were changed", is_rollback=self._change.intent.undoing is not None
            )
        # Changing one in place keeps its token, and leaves no moment with two or with none.
        for found, item in zip_longest(spare, missing):
            if item is None:
                service.delete(found)
            elif found is None:
                service.create(
                    self._key,
                    {"token_id": self._session.user_token.id, **item},
                    partial(self._has, service, item),
                )
            else:
                service.update(found, item, partial(self._has, service, item))

    def _converge_notifications(self, before: Items, wanted: Items) -> None:
        """There is no update. The new one comes first, so that no alert is missed."""
        service = self._session.subscriptions
        listed = service.of(self._key)
        for item in wanted:
            if not any(_fits(one.item, item) for one in listed):
                service.create(self._key, item, partial(self._has, service, item))
        dropped = {item["id"] for item in before} - {item["id"] for item in wanted}
        for found in listed:
            if found.item["id"] in dropped:
                dropped.remove(found.item["id"])  # a second one that says the same is somebody's own
                service.delete(found)

    def _has(self, service: Triggers | Subscriptions, item: JsonObject) -> bool:
        return any(_fits(one.item, item) for one in service.of(self._key))


def _fits(found: JsonObject, item: JsonObject) -> bool:
    """A trigger that names no token fits one with any."""
    return all(
        found.get(field) == item.get(field) for field in (found.keys() - {"token_id"} | item.keys()) - {"id"}
    )
