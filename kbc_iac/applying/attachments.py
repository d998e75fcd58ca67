"""Writes a configuration's triggers and notifications. A repeated create would duplicate, so each is listed first."""

from collections.abc import Iterator
from functools import partial
from itertools import zip_longest

from kbc_iac.keboola.attachments import Attached, Subscriptions, Triggers
from kbc_iac.keboola.session import Session
from kbc_iac.model.config import ATTACHMENTS, Config
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error
from kbc_iac.model.plans import BOOKKEEPING, Change, Plan
from kbc_iac.model.values import JsonObject

Items = tuple[JsonObject, ...]


def changed_attachments(change: Change) -> dict[str, tuple[Items, Items]]:
    """Each kind that the change alters: as the plan saw it, and as it is wanted."""
    if change.action in BOOKKEEPING:
        return {}
    before, wanted = (side or Config(change.key, "") for side in (change.intent.before, change.intent.wanted))
    sides = {name: (getattr(before, name), getattr(wanted, name)) for name in ATTACHMENTS}
    return {name: (old, new) for name, (old, new) in sides.items() if old != new}


def attachment_refusals(session: Session, plan: Plan) -> Iterator[Diagnostic]:
    """What would fail halfway, said before the first write."""
    if not session.target.is_production:
        return
    token, unread = session.token, {found.code for found in plan.diagnostics}
    for change in plan.changes:
        for name, (before, wanted) in changed_attachments(change).items():
            cannot = f"cannot change the {name} of {change.address}"
            if f"{name}-not-checked" in unread:
                yield error("cannot-attach", f"{cannot}, since they cannot be listed", "use another token")
            elif name == "notifications" and not token.may_subscribe:
                yield error(
                    "cannot-attach", f'{cannot} with the role "{token.role}"', "use a user's own token"
                )
            elif (
                name == "triggers"
                and token.expires
                and sum("token_id" not in one for one in wanted) > len(before)
            ):
                hint = "give the trigger the `token_id` of a token that never expires"
                yield error(
                    "cannot-attach", f"{cannot}: a new one would run with this token, which expires", hint
                )


class Attacher:
    def __init__(self, session: Session, change: Change) -> None:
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
        spare, missing = self._listed(service), []
        for item in wanted:
            if kept := next((one for one in spare if _fits(one, item)), None):
                spare.remove(kept)
            else:
                missing.append(item)
        is_new = self._change.action == "create"  # any that it has are left from a purged namesake
        if not is_new and not all(any(_fits(one, seen) for seen in before) for one in spare):
            raise KbcIacError(
                error("changed-meanwhile", "its triggers were changed while apply ran", "plan again")
            )
        # Changing one in place keeps its token, and leaves no moment with two or with none.
        for found, item in zip_longest(spare, missing):
            if item is None:
                service.delete(found)
            elif found is None:
                service.create(
                    self._key, {"token_id": self._session.token.id, **item}, partial(self._has, service, item)
                )
            else:
                service.update(found, item, partial(self._has, service, item))

    def _converge_notifications(self, before: Items, wanted: Items) -> None:
        """There is no update. The new one comes first, so that no alert is missed."""
        service = self._session.subscriptions
        listed = self._listed(service)
        for item in wanted:
            if not any(_fits(one, item) for one in listed):
                service.create(self._key, item, partial(self._has, service, item))
        dropped = {item["id"] for item in before} - {item["id"] for item in wanted}
        for found in listed:
            if found.item["id"] in dropped:
                dropped.remove(found.item["id"])  # a second one that says the same is somebody's own
                service.delete(found)

    def _listed(self, service: Triggers | Subscriptions) -> list[Attached]:
        return [one for one in service.all() if one.owner == self._key]

    def _has(self, service: Triggers | Subscriptions, item: JsonObject) -> bool:
        return any(_fits(one, item) for one in self._listed(service))


def _fits(found: Attached, item: JsonObject) -> bool:
    """A trigger that names no token fits one with any."""
    return all(
        found.item.get(field) == item.get(field)
        for field in (found.item.keys() - {"token_id"} | item.keys()) - {"id"}
    )
