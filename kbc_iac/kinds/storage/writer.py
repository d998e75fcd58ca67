"""The steps that buckets and tables share: reading before each write, metadata, records and the inventory."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Generic

from kbc_iac.engine.apply.journal_store import JournalStore
from kbc_iac.engine.apply.kind_writer import ApplyContext, Stage, Steps, Writer
from kbc_iac.engine.apply.run_again_messages import changed_meanwhile
from kbc_iac.engine.plan.kind_rules import record_fields
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.storage_objects import AnyObject, StorageObjects
from kbc_iac.kinds.storage.content import METADATA, AnyStorage, SettingPath, Settings, changes_of, is_same
from kbc_iac.kinds.storage.live import USER, is_link
from kbc_iac.kinds.storage.records import (
    PROVIDER,
    Inventory,
    Listed,
    StorageRecord,
    as_metadata,
    inventory_row_id,
    parse_inventory,
)
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.journal import kept_rows_in, record_row_id
from kbc_iac.model.json_values import Json, JsonObject, digest
from kbc_iac.model.plan import Change

_log = logging.getLogger(__name__)


@dataclass
class ChangeWriter(ABC, Generic[AnyStorage, AnyObject]):
    """Carries out one change. It reads Keboola before each write, so a second run skips what the first has done."""

    change: Change[Any]
    context: ApplyContext
    inventory: dict[str, Listed]  # shared by all the changes of this kind

    @staticmethod
    @abstractmethod
    def client_of(session: Session) -> StorageObjects[AnyObject]: ...

    @abstractmethod
    def settings_of(self, reply: AnyObject) -> Settings: ...

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def update(self, reply: AnyObject, changes: Settings) -> AnyObject:
        """Makes the changes that Keboola lacks, in which None clears a setting. Returns the result."""

    @abstractmethod
    def delete(self, reply: AnyObject) -> str | None:
        """Deletes the bucket or table, and may return a note for the user."""

    def __post_init__(self) -> None:
        self.id = self.change.id
        self.intent = self.change.intent
        self.session = self.context.session
        self.wanted: AnyStorage = self.intent.wanted
        self._created: str | None = self.intent.existing and self.intent.existing.created

    @property
    def _client(self) -> StorageObjects[AnyObject]:
        return self.client_of(self.session)

    def steps(self) -> Steps:
        if self.change.action == "delete":
            return {Stage.REMOVE: self._delete}
        if self.change.action == "release":
            return {Stage.WRITE: lambda: self.store_record(self._client.find(self.id), None)}
        return {Stage.WRITE: lambda: self.finish(self.write())}

    def write(self) -> AnyObject:
        """Creates or updates the bucket or table, and checks that Keboola then shows what was planned."""
        before = self.intent.before
        changes = self.planned(changes_of(self.intent))
        if before is None:
            self.create()
        reply = self.read()
        old_values = {path: before.settings.get(path) for path in self.todo(reply, changes)} if before else {}
        if self.todo(reply, old_values):  # a setting has neither its old value nor its new one
            raise self.changed_meanwhile("was changed")
        reply = self.update(reply, changes)
        if missing := self.todo(reply, changes):
            message = f"Keboola accepted the change, but /{'/'.join(next(iter(missing)))} is not as planned"
            raise fatal("not-as-planned", message, "plan again to see what it has")
        return reply

    def planned(self, changes: Settings) -> Settings:
        """Lets a kind leave some of the changes to a later stage."""
        return changes

    def todo(self, reply: AnyObject, changes: Settings) -> dict[SettingPath, Json]:
        """Returns those of the changes that the reply does not show yet."""
        live = self.settings_of(reply)
        return {path: value for path, value in changes.items() if not is_same(live.get(path), value)}

    def has(self, changes: Settings) -> Callable[[], bool]:
        """Returns a function that reads Keboola, and says whether these changes are all there."""
        return lambda: not self.todo(self.read(), changes)

    def read(self) -> AnyObject:
        """Reads the bucket or table, and raises unless it is the very one that was planned for."""
        return self._if_as_planned(self._client.find(self.id))

    def _if_as_planned(self, reply: AnyObject | None) -> AnyObject:
        if reply is None or self._created not in (None, reply.created):
            raise self.changed_meanwhile("was dropped, or dropped and created again,")
        self._created = reply.created
        return reply

    def replace(self, reply: AnyObject) -> AnyObject:
        """Deletes a link or an alias, which holds no data, and creates it anew with the same metadata."""
        self.delete(reply)
        self._created = None
        with self.despite_ctrl_c():
            self.create()
            self.update_metadata(reply, self.settings_of(reply))
        return self.read()

    @contextmanager
    def despite_ctrl_c(self) -> Iterator[None]:
        """Sends the writes in the block even after Ctrl-C, since they put back what has just been removed."""
        self.session = self.context.finishing_session
        try:
            yield
        finally:
            self.session = self.context.session

    def update_metadata(self, reply: AnyObject, changes: Settings) -> None:
        values = {path[1]: value for path, value in changes.items() if path[0] == METADATA}
        if new_values := {key: value for key, value in values.items() if value is not None}:
            self._client.set_metadata(self.id, USER, new_values)
        for entry in reply.metadata:
            if entry.provider == USER and entry.key in values.keys() - new_values.keys():
                self._client.delete_metadata(self.id, entry)

    def finish(self, reply: AnyObject) -> None:
        """Stores the record. A rollback puts back the one from before, or none if the resource was not managed."""
        if undoing := self.intent.undoing:
            earlier = undoing.record
            self.store_record(reply, earlier and earlier.model_copy(update={"created": reply.created}))
            return
        target = self.session.target
        if self.intent.leaves_drift:
            applied = self.intent.record.applied
        else:
            applied = self.wanted.without_ignored(self.intent.ignore).document()
        record = StorageRecord(
            **record_fields(self.change.address, self.intent, self.wanted, target.branch_id),
            fingerprint=digest(applied),
            owner=self.context.plan.desired.owner,
            project=target.project_id,
            created=reply.created,
            run=self.context.lease.number,
            applied=applied,
        )
        self.store_record(reply, record)

    def store_record(self, reply: AnyObject | None, record: StorageRecord | None) -> None:
        if reply is None or is_link(reply):
            self.context.put_record_row(self.change.key, record)
        elif record:
            self._client.set_metadata(self.id, PROVIDER, as_metadata(record))
        else:
            _remove_record(self._client, reply)
        if record:
            self.inventory[self.id] = Listed.model_validate(record, from_attributes=True)
        else:
            self.inventory.pop(self.id, None)

    def changed_meanwhile(self, what: str) -> KbcIacError:
        return changed_meanwhile(f"{self.id} {what} outside", is_rollback=bool(self.context.plan.undoes))

    def _delete(self) -> str | None:
        reply = self._client.find(self.id)
        note = self.delete(self._if_as_planned(reply)) if reply else None
        self.store_record(None, None)
        return note


class StorageWriter(Writer):
    change_writer: ClassVar[type[ChangeWriter[Any, Any]]]

    def journal_fields(self, change: Change[Any]) -> JsonObject:
        before, wanted = change.intent.before, change.intent.wanted
        return {"before": before and before.document(), "wanted": before and wanted and wanted.document()}

    def steps(self, changes: Sequence[Change[Any]], context: ApplyContext) -> dict[ResourceKey, Steps]:
        kind = changes[0].key.kind
        inventory = parse_inventory(kept_rows_in(context.lease.rows_at_start).get(inventory_row_id(kind)))
        context.at_end.append(partial(_store_inventory, kind, inventory, context))
        return {change.key: self.change_writer(change, context, inventory).steps() for change in changes}

    def forget(self, session: Session, key: ResourceKey) -> None:
        store = JournalStore(session)
        rows = kept_rows_in(journal) if (journal := store.read()) else {}
        inventory_id = inventory_row_id(key.kind)
        if (inventory := parse_inventory(rows.get(inventory_id))).pop(key.id, None):
            store.update(inventory_id, Inventory(ids=inventory))
        if record_row_id(key) in rows:
            store.remove(record_row_id(key))
        client = self.change_writer.client_of(session)
        if (reply := client.find(key.id)) and not is_link(reply):
            _remove_record(client, reply)


def _remove_record(client: StorageObjects[AnyObject], reply: AnyObject) -> None:
    for entry in reply.metadata:
        if entry.provider == PROVIDER:
            client.delete_metadata(reply.id, entry)


def _store_inventory(kind: str, inventory: dict[str, Listed], context: ApplyContext) -> None:
    """Writes the inventory once for the whole apply. If that fails, the next plan has it written again."""
    try:
        context.keep_row(inventory_row_id(kind), f"Managed {kind}s", Inventory(ids=inventory))
    except KbcIacError as failure:
        reason = failure.diagnostics[0].message
        _log.warning("%s; the next apply updates the list of managed %ss", reason, kind)
