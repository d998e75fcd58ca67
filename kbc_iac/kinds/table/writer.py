"""Creates, changes and drops tables, one Storage job after another."""

import logging
from functools import cached_property, partial
from typing import cast

from kbc_iac.engine.apply.kind_writer import Stage, Steps
from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.tables import NewColumn, Table, Tables
from kbc_iac.kinds.storage.content import COLUMNS, DESCRIPTION, Settings, is_column, is_same
from kbc_iac.kinds.storage.records import PROVIDER
from kbc_iac.kinds.storage.writer import ChangeWriter, StorageWriter
from kbc_iac.kinds.table.column_types import ColumnType
from kbc_iac.kinds.table.content import ALIAS, PRIMARY_KEY, TableContent, TableResource, dropped_columns
from kbc_iac.kinds.table.fetch import settings_of
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.storage_ids import bucket_of

_JOBS_DESCRIBE = "isDescriptionSystemManaged"

_log = logging.getLogger(__name__)


class _TableChange(ChangeWriter[TableContent, Table]):
    @staticmethod
    def client_of(session: Session) -> Tables:
        return session.tables

    @property
    def _tables(self) -> Tables:
        return self.session.tables

    @property  # before Python 3.12, a cached_property would make all the tables take turns at this read
    def _backend(self) -> str | None:
        return self.session.buckets.backend_of(bucket_of(self.id))

    def settings_of(self, reply: Table) -> Settings:
        return settings_of(reply, self._backend or "")

    def steps(self) -> Steps:
        if not self._dropped:
            return super().steps()
        return {Stage.WRITE: self._write_before_drop, Stage.REMOVE: self._drop_columns}

    def planned(self, changes: Settings) -> Settings:
        """Leaves out the columns to drop. A column whose `nullable: false` has left the file becomes nullable."""
        kept = {path: changes[path] for path in changes if path[0] != COLUMNS or path[1] not in self._dropped}
        return kept | {path: True for path in kept if path[2:] == ("nullable",) and kept[path] is None}

    # Creating

    def create(self) -> None:
        if self._backend is None:
            self.session.buckets.create(self.wanted.bucket_id)
        if self.change.action == "restore":
            resource = cast(TableResource, self.context.plan.desired.resources[self.change.key])
            self._tables.restore(self.id, str(resource.snapshot), self._is_restored)
        elif self.wanted.alias:
            self._tables.create_alias(self.id, self.wanted.alias, self._is_as_created)
        else:
            columns = [self._new_column(name) for name in self.wanted.part_ids]
            self._tables.create(self.id, columns, self.wanted.primary_key, self._is_as_created)

    def _is_as_created(self) -> bool:
        """Whether the table is the one that our request makes. A job may have been first with a different one."""
        if (reply := self._tables.find(self.id)) is None:
            return False
        live = self.wanted.with_settings(self.settings_of(reply))
        return is_same(_structure(live), _structure(self.wanted))

    def _is_restored(self) -> bool:
        """Whether the table came from the snapshot. If so, it has the record of the table that was dropped."""
        reply = self._tables.find(self.id)
        return reply is not None and any(entry.provider == PROVIDER for entry in reply.metadata)

    def _new_column(self, name: str) -> NewColumn:
        column_type = ColumnType.parse(self.wanted.column(name, "type") or "")
        return NewColumn(name, *column_type, nullable=not self.wanted.is_required(name))

    # Changing

    def update(self, reply: Table, changes: Settings) -> Table:
        if ALIAS in self.todo(reply, changes):
            reply = self._update_alias(reply)
        for path in filter(is_column, self.todo(reply, changes)):
            self._tables.add_column(self.id, self._new_column(path[1]), self.has({path: True}))
            reply = self.read()
        todo = self.todo(reply, changes)
        if PRIMARY_KEY in todo:  # before a former key column becomes nullable, which BigQuery needs
            self._replace_key(list(reply.primary_key), todo[PRIMARY_KEY])
        if patch := self._definition_patch(reply, changes):
            self._tables.update_definition(self.id, patch, lambda: self._is_patched(changes))
        self.update_metadata(reply, todo)
        return self.read() if todo else reply

    def _definition_patch(self, reply: Table, changes: Settings) -> JsonObject:
        """Names only what differs, since Keboola refuses a patch that changes nothing."""
        patch: JsonObject = {}
        columns: dict[str, JsonObject] = {}
        for path, value in self.todo(reply, changes).items():
            if path == DESCRIPTION:
                patch["description"] = value
            elif path[0] == COLUMNS and not is_column(path):
                _, name, field = path
                column = columns.setdefault(name, {"name": name})
                column |= {"length": ColumnType.parse(value).length} if field == "type" else {field: value}
        jobs_describe_now = reply.is_description_system_managed is not False
        if self._jobs_describe is not None and self._jobs_describe != jobs_describe_now:
            patch[_JOBS_DESCRIBE] = self._jobs_describe
        return patch | ({"columns": list(columns.values())} if columns else {})

    def _is_patched(self, changes: Settings) -> bool:
        reply = self.read()
        left = self._definition_patch(reply, changes).keys()
        return not left or (left == {_JOBS_DESCRIBE} and reply.is_description_system_managed is None)

    @cached_property
    def _jobs_describe(self) -> bool | None:
        """Whether jobs may overwrite the descriptions after this change, or None if we have no say in that."""
        record, undoing = self.intent.record, self.intent.undoing
        applied = record and self.wanted.from_document(self.wanted.key, record.applied)
        # An apply that stopped halfway may have set descriptions that no record shows.
        before = self.intent.before and self.intent.before.without_ignored(self.intent.ignore)
        was_ours = any(side and side.has_descriptions for side in (applied, before))
        declared = self.wanted.without_ignored(self.intent.ignore)
        if undoing:  # it puts back the descriptions of jobs too, which no file has declared
            declared = declared.from_document(declared.key, undoing.record.applied if undoing.record else {})
        if self.intent.leaves_drift or not (was_ours or declared.has_descriptions):
            return None
        return not declared.has_descriptions

    def _replace_key(self, old: list[str], new: list[str]) -> None:
        if not (old and new):
            self._set_key(new)
            return
        self._set_key([])
        with self.despite_ctrl_c():  # with no key, each incremental load would add duplicates
            try:
                self._set_key(new)
            except ApiError as failure:
                self._set_key(old)
                hint = "the old key is back; if rows have the same values in the new key, remove them first"
                raise fatal("api-error", failure.diagnostics[0].message, hint) from None

    def _set_key(self, key: list[str]) -> None:
        self._tables.set_primary_key(self.id, key, self.has({PRIMARY_KEY: key}))

    def _update_alias(self, reply: Table) -> Table:
        """Changes an alias in place where Keboola can, so that its readers and triggers never miss it."""
        old, new = self.settings_of(reply)[ALIAS], self.wanted.alias
        if old["source"] != new["source"]:
            if not self._tables.find(new["source"]):
                raise fatal("invalid-alias", f"the source {new['source']} does not exist", "plan again")
            return self.replace(reply)
        if not is_same(old.get("filter"), new.get("filter")):
            try:
                self._tables.set_alias_filter(self.id, new.get("filter"), lambda: self._alias_has("filter"))
            except ApiError as failure:
                if "filter" in old or failure.status != 400:
                    raise
                # Some stacks cannot add a filter to an alias that was made without one.
                return self.replace(reply)
        if ("columns" in old) != ("columns" in new):
            self._set_alias_sync(is_on="columns" not in new)
        for name in (name for name in new.get("columns", ()) if name not in reply.columns):
            self._tables.add_column(self.id, NewColumn(name), partial(self._shows, name))
        for name in (name for name in reply.columns if name not in new.get("columns", reply.columns)):
            self._remove_column(name)
        return self.read()

    def _set_alias_sync(self, *, is_on: bool) -> None:
        """Makes the alias follow its source's columns, or keep a list of its own."""

        def is_set() -> bool:
            return self.read().alias_columns_auto_sync == is_on

        self._tables.set_alias_sync(self.id, is_set, is_on=is_on)

    def _alias_has(self, field: str) -> bool:
        return is_same(self.settings_of(self.read())[ALIAS].get(field), self.wanted.alias.get(field))

    def _shows(self, name: str) -> bool:
        return name in self.read().columns

    def _remove_column(self, name: str) -> None:
        self._tables.drop_column(self.id, name, lambda: not self._shows(name))

    # Dropping

    @cached_property
    def _dropped(self) -> list[str]:
        return dropped_columns(self.intent.before, self.wanted) if self.intent.before and self.wanted else []

    def _write_before_drop(self) -> None:
        self.write()  # a step may return only a note

    def _drop_columns(self) -> str | None:
        reply = self.read()
        note = None
        if names := [name for name in self._dropped if name in reply.columns]:
            note = f"the snapshot {self._snapshot(reply)} holds the table as it was, with {', '.join(names)}"
        for name in names:
            self._remove_column(name)
        self.finish(reply)
        return note

    def delete(self, reply: Table) -> str | None:
        snapshot = None if reply.source_table else self._snapshot(reply)
        self._tables.delete(reply)
        rollback = hinted_command(self.context.plan.environment, self.session.target, "rollback")
        return snapshot and f"the snapshot {snapshot} holds its data, and {rollback} restores it"

    def _snapshot(self, reply: Table) -> str:
        """Takes a snapshot, and makes sure that its id is kept: once the table is gone, nothing lists it."""
        snapshot = self._tables.snapshot(self.id, f"{self.context.description}, before a drop")
        _log.warning("took the snapshot %s of %s", snapshot, self.session.http.redact(self.id))
        self.context.journal.amend(self.change.key, snapshot=snapshot, last_load=reply.last_load)
        if self.read().last_load != reply.last_load:
            raise self.changed_meanwhile("was loaded")  # the snapshot may lack those rows
        return snapshot


def _structure(table: TableContent) -> JsonObject:
    """Returns the settings that the request to create a table or an alias holds."""
    types = {name: table.column(name, "type") for name in table.part_ids}
    return {"types": types, "primary_key": table.primary_key, "alias": table.alias}


class TableWriter(StorageWriter):
    change_writer = _TableChange
