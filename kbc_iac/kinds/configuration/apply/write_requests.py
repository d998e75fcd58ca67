"""Writes one configuration, a request at a time, and stops if anyone else touches it meanwhile."""

from bisect import bisect_left
from dataclasses import replace

from kbc_iac.compare.equality import same
from kbc_iac.engine.apply.retry_messages import changed_meanwhile
from kbc_iac.engine.apply.writer import ApplyContext
from kbc_iac.keboola.http import HasLanded
from kbc_iac.keboola.replies import ConfigReply
from kbc_iac.kinds.configuration.apply.pending_deletes import PendingDeletes
from kbc_iac.kinds.configuration.fetch.cross_check_listings import disagreement
from kbc_iac.kinds.configuration.normal_form import comparable
from kbc_iac.kinds.configuration.record import FOLDER_KEY
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.live import Version
from kbc_iac.model.records import mark

_API_FIELDS = {
    "name": "name",
    "description": "description",
    "disabled": "isDisabled",
    "configuration": "configuration",
}


class RequestSender:
    def __init__(self, context: ApplyContext, key: ResourceKey, config: Config | None, version: int) -> None:
        self._storage = context.session.storage
        self._description = context.description
        self._mark = mark(context.plan.desired.owner)
        self._is_rollback = bool(context.plan.undoes)
        self._key = key
        self._config = config or Config(key, "")  # as it stands after our writes so far
        self._first_version = self.version = version
        self._checked_version: int | None = None  # the newest that we have seen, with no one else's before it
        self._just_read: ConfigReply | None = None

    def create(self, wanted: Config) -> None:
        root = replace(wanted, rows=())
        fields = self._fields(Config(self._key, ""), root) | {
            "name": root.name,
            "configuration": root.configuration,
        }
        self._wrote(root, self._storage.create(self._key, self._noted(fields), self._check(root)))

    def restore(self) -> Config:
        """What came back, which can be more than the trash listed."""
        self._storage.restore(self._key)
        return self._start_from_restored()

    def restore_if_trashed(self) -> Config | None:
        return self._start_from_restored() if self._storage.restore_if_trashed(self._key) else None

    def _start_from_restored(self) -> Config:
        reply = self._storage.config(self._key)
        if reply is None:
            raise changed_meanwhile("it was deleted", is_rollback=self._is_rollback)
        self._first_version = self.version + 1 if self.version else reply.version
        self.version = self._first_version
        self._config = reply.config(self._key, folder=self._config.folder)
        self._accept(reply)
        return self._config

    def bring_rows_back(self, wanted: Config, oldest: int) -> None:
        """Only a rollback brings deleted rows back with their state. But it drops the rows added since,
        which others may still use, so it goes to the version just before a row of `wanted` was deleted.

        Each deleted row made a version, and each version holds all rows, so only a few are read.
        """
        later = range(oldest + 1, self.version)
        number = oldest + bisect_left(later, True, key=lambda each: not self._had_rows(each, wanted))
        version = self._read().version
        self._storage.roll_back(self._key, number, self._noted({}), lambda: self._read().version > version)
        self._wrote(self._config, None)
        self._config = self._read().config(self._key, folder=self._config.folder)

    def converge(self, wanted: Config) -> None:
        """Rows go first, so that a variable has its value before it is declared."""
        needs_order = False
        for row in wanted.rows:
            needs_order |= self._write_row(row)
        for row in self._config.rows:
            if wanted.row(row.id) is None:
                self._delete_row(row)
        fields = self._fields(self._config, wanted)
        order = [row.id for row in wanted.rows]
        # Until an order is set, Keboola sorts rows by id.
        if len(order) > 1 and (needs_order or order != [row.id for row in self._config.rows]):
            fields["rowsSortOrder"] = order
        if fields:
            if self._first_version > 0:  # of a new one, only the order is left to set
                self._read()
            self._wrote(
                wanted,
                self._storage.update(self._key, self._noted(fields), self._check(wanted, ordered=True)),
            )

    def holds(self, wanted: Config) -> bool:
        """Whether Keboola has stored what was sent."""
        return _is_stored(self._just_read or self._read(), wanted, ordered=True)

    def clear_folder(self, *, is_production: bool) -> None:
        if entry := self._storage.metadata(self._key).get(FOLDER_KEY):
            if is_production:
                self._storage.delete_metadata(self._key, entry)
            else:  # a branch cannot delete metadata
                self._storage.set_metadata(self._key, {FOLDER_KEY: " "})
        if self._read().folder:  # newer stacks also keep it in a field
            self._storage.update(self._key, {"folder": ""}, lambda: not self._read().folder)

    def is_gone(self) -> bool:
        """Fails if it is there, but is no longer what the plan saw."""
        reply = self._storage.config(self._key)
        if reply is not None:
            self._accept(reply)
        return reply is None

    def trash(self, pending_deletes: PendingDeletes) -> None:
        with pending_deletes.sending(self._key):
            if not self.is_gone():
                self._storage.trash(self._key, self.is_gone)

    def _had_rows(self, number: int, wanted: Config) -> bool:
        reply = self._storage.version(self._key, number)
        return reply is not None and {row.id for row in wanted.rows} <= {row.id for row in reply.rows}

    def _write_row(self, row: Row) -> bool:
        """Whether it had to be created."""
        rows, existing = self._config.rows, self._config.row(row.id)
        if existing is None:
            result = replace(self._config, rows=(*rows, row))
            fields = self._fields(Row(row.id), row) | {"configuration": row.configuration}
            if self.version == self._first_version:  # adding a row overwrites nothing, so one look will do
                self._read()
            self._storage.create_row(self._key, row.id, self._noted(fields), self._check(result))
            self._wrote(result, None)
        elif fields := self._fields(existing, row):
            result = replace(self._config, rows=tuple(row if one is existing else one for one in rows))
            self._check_untouched()
            self._storage.update_row(self._key, row.id, self._noted(fields), self._check(result))
            self._wrote(result, None)
        return existing is None

    def _delete_row(self, row: Row) -> None:
        result = replace(self._config, rows=tuple(one for one in self._config.rows if one.id != row.id))
        self._check_untouched()
        self._storage.delete_row(self._key, row.id, self._noted({}), self._check(result))
        self._wrote(result, None)

    def _fields(self, before: Config | Row, after: Config | Row) -> JsonObject:
        """Only what differs: an omitted field is left alone, and a repeated one can still make a version."""
        old, new = (
            comparable(Config(self._key, one.name, one.description, one.disabled, "", one.configuration))
            for one in (before, after)
        )
        return {
            api: getattr(after, ours) for ours, api in _API_FIELDS.items() if not same(old[ours], new[ours])
        }

    def _noted(self, fields: JsonObject) -> JsonObject:
        return {**fields, "changeDescription": self._description}

    def _check(self, result: Config, *, ordered: bool = False) -> HasLanded:
        def has_landed() -> bool:
            reply = self._storage.config(self._key)
            if reply is not None and _is_stored(reply, result, ordered=ordered):
                return True
            if reply is not None:
                self._accept(reply)
            return False

        return has_landed

    def _wrote(self, result: Config, reply: ConfigReply | None) -> None:
        self._config, self._just_read = result, None
        self.version += 1
        if reply is not None:
            self._accept(reply)

    def _read(self) -> ConfigReply:
        reply = self._storage.config(self._key)
        if reply is None:
            raise changed_meanwhile("it was deleted", is_rollback=self._is_rollback)
        return self._accept(reply)

    def _check_untouched(self) -> None:
        """Reading the whole configuration before each row would cost the square of its size."""
        if (checked := self._checked_version) is not None:
            versions = self._storage.newest_versions(self._key, self.version - checked + 1)
            newer = [version for version in versions if version.number > checked]
            if len(newer) < len(versions) and all(map(self._is_ours, newer)):
                self.version = self._checked_version = versions[0].number
                return
        self._read()

    def _accept(self, reply: ConfigReply) -> ConfigReply:
        """Fails if someone else has made a version. Counting is not enough: a write of ours may make none."""
        is_last_foreign = reply.version > self._first_version and not self._is_ours(reply.version_info())
        if reply.version > self.version or is_last_foreign:
            for version in self._storage.versions_after(self._key, self._first_version):
                if not self._is_ours(version):
                    raise changed_meanwhile(
                        f"{version.by or 'someone'} changed it",
                        is_rollback=self._is_rollback,
                        edit=version.number,
                    )
        is_as_planned = self._checked_version is None and reply.version == self.version == self._first_version
        if is_as_planned and not _is_stored(reply, self._config, ordered=False):
            raise disagreement(f"{self._key} holds something other than what was listed for the plan")
        self.version = self._checked_version = reply.version
        self._just_read = reply
        return reply

    def _is_ours(self, version: Version) -> bool:
        return version.note.startswith(self._mark)


def _is_stored(reply: ConfigReply, wanted: Config, *, ordered: bool) -> bool:
    return is_same_content(reply.config(wanted.key), wanted, ordered=ordered)


def is_same_content(one: Config, other: Config, *, ordered: bool = False) -> bool:
    def document(config: Config) -> JsonObject:
        rows = config.rows if ordered else tuple(sorted(config.rows, key=lambda row: row.id))
        return comparable(replace(config, rows=rows, folder="", triggers=(), notifications=()))

    return same(document(one), document(other))
