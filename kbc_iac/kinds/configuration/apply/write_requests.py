"""Sends the requests that write one configuration, and stops if anyone else edits it in the meantime."""

from bisect import bisect_left
from dataclasses import replace

from kbc_iac.compare.equality import same
from kbc_iac.engine.apply.kind_writer import ApplyContext
from kbc_iac.engine.apply.run_again_messages import changed_meanwhile
from kbc_iac.keboola.http import HasLanded
from kbc_iac.keboola.replies import ConfigReply
from kbc_iac.kinds.configuration.apply.pending_deletes import PendingDeletes
from kbc_iac.kinds.configuration.fetch.cross_check_listings import disagreement
from kbc_iac.kinds.configuration.normal_form import comparable
from kbc_iac.kinds.configuration.record_fields import FOLDER_KEY
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.last_applied_record import mark
from kbc_iac.model.live import Version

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
        self._checked_version: int | None = None  # up to this version, nobody else has made an edit
        self._just_read: ConfigReply | None = None

    def create(self, wanted: Config) -> None:
        root = replace(wanted, rows=())
        required = {"name": root.name, "configuration": root.configuration}
        fields = self._changes(Config(self._key, ""), root) | required
        self._wrote(root, self._storage.create(self._key, self._described(fields), self._landed(root)))

    def restore(self) -> Config:
        """Restores the configuration from the trash and returns it. The trash may have listed only part of it."""
        self._storage.restore(self._key)
        return self._start_from_restored()

    def restore_if_trashed(self) -> Config | None:
        return self._start_from_restored() if self._storage.restore_if_trashed(self._key) else None

    def _start_from_restored(self) -> Config:
        reply = self._fetch()
        self._first_version = self.version + 1 if self.version else reply.version
        self.version = self._first_version
        self._config = reply.config(self._key, folder=self._config.folder)
        self._verify(reply)
        return self._config

    def restore_rows(self, wanted: Config, oldest: int) -> None:
        """Brings deleted rows back, by rolling back to the newest version that has all the wanted rows.

        Only Keboola's rollback brings deleted rows back with their state. It also drops newer rows, which others
        may still use, so this takes the latest such version. A binary search finds it with few requests.
        """
        later = range(oldest + 1, self.version)
        number = oldest + bisect_left(later, True, key=lambda version: not self._had_rows(version, wanted))
        latest = self._read().version
        self._storage.roll_back(self._key, number, self._described({}), lambda: self._read().version > latest)
        self._wrote(self._config, None)
        self._config = self._read().config(self._key, folder=self._config.folder)

    def update_to(self, wanted: Config) -> None:
        """Sends the updates that give the wanted configuration. Rows go first, so variables always have values."""
        needs_order = False
        for row in wanted.rows:
            needs_order |= self._write_row(row)
        for row in self._config.rows:
            if wanted.row(row.id) is None:
                self._delete_row(row)
        fields = self._changes(self._config, wanted)
        order = [row.id for row in wanted.rows]
        # Until an order is set, Keboola sorts rows by id.
        if len(order) > 1 and (needs_order or order != [row.id for row in self._config.rows]):
            fields["rowsSortOrder"] = order
        if fields:
            if self._first_version > 0:  # a new configuration has only its order left to set
                self._read()
            has_landed = self._landed(wanted, ordered=True)
            self._wrote(wanted, self._storage.update(self._key, self._described(fields), has_landed))

    def is_stored(self, wanted: Config) -> bool:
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
        """Says whether the configuration is deleted. Raises if it exists but someone has changed it since the plan."""
        reply = self._storage.config(self._key)
        if reply is not None:
            self._verify(reply)
        return reply is None

    def trash(self, pending_deletes: PendingDeletes) -> None:
        with pending_deletes.guard(self._key):
            if not self.is_gone():
                self._storage.trash(self._key, self.is_gone)

    def _had_rows(self, number: int, wanted: Config) -> bool:
        reply = self._storage.version(self._key, number)
        return reply is not None and {row.id for row in wanted.rows} <= {row.id for row in reply.rows}

    def _write_row(self, row: Row) -> bool:
        """Creates or updates a row if needed. Returns True if it was created."""
        rows = self._config.rows
        existing = self._config.row(row.id)
        if existing is None:
            result = replace(self._config, rows=(*rows, row))
            fields = self._changes(Row(row.id), row) | {"configuration": row.configuration}
            if self.version == self._first_version:  # adding rows overwrites nothing, so one check is enough
                self._read()
            self._storage.create_row(self._key, row.id, self._described(fields), self._landed(result))
            self._wrote(result, None)
        elif fields := self._changes(existing, row):
            result = replace(self._config, rows=tuple(row if old is existing else old for old in rows))
            self._check_untouched()
            self._storage.update_row(self._key, row.id, self._described(fields), self._landed(result))
            self._wrote(result, None)
        return existing is None

    def _delete_row(self, row: Row) -> None:
        result = replace(self._config, rows=tuple(kept for kept in self._config.rows if kept.id != row.id))
        self._check_untouched()
        self._storage.delete_row(self._key, row.id, self._described({}), self._landed(result))
        self._wrote(result, None)

    def _changes(self, before: Config | Row, after: Config | Row) -> JsonObject:
        """Returns only the API fields that differ, since resending an unchanged field can still make a version."""
        old, new = (
            comparable(Config(self._key, side.name, side.description, side.disabled, "", side.configuration))
            for side in (before, after)
        )
        changed = (field for field in _API_FIELDS if not same(old[field], new[field]))
        return {_API_FIELDS[field]: getattr(after, field) for field in changed}

    def _described(self, fields: JsonObject) -> JsonObject:
        return {**fields, "changeDescription": self._description}

    def _landed(self, result: Config, *, ordered: bool = False) -> HasLanded:
        """Returns a function that checks whether a write took effect, for use when Keboola does not answer it."""

        def has_landed() -> bool:
            reply = self._storage.config(self._key)
            if reply is None:
                return False
            if _is_stored(reply, result, ordered=ordered):
                return True
            self._verify(reply)
            return False

        return has_landed

    def _wrote(self, result: Config, reply: ConfigReply | None) -> None:
        self._config = result
        self._just_read = None
        self.version += 1
        if reply is not None:
            self._verify(reply)

    def _read(self) -> ConfigReply:
        return self._verify(self._fetch())

    def _fetch(self) -> ConfigReply:
        reply = self._storage.config(self._key)
        if reply is None:
            raise changed_meanwhile("it was deleted", is_rollback=self._is_rollback)
        return reply

    def _check_untouched(self) -> None:
        """Raises if someone else has edited the configuration. Listing versions is faster than reading all rows."""
        if (checked := self._checked_version) is not None:
            versions = self._storage.newest_versions(self._key, self.version - checked + 1)
            newer = [version for version in versions if version.number > checked]
            if len(newer) < len(versions) and all(map(self._is_ours, newer)):
                self.version = self._checked_version = versions[0].number
                return
        self._read()

    def _verify(self, reply: ConfigReply) -> ConfigReply:
        """Raises if Keboola's reply shows that someone else has edited the configuration, and else returns it."""
        # Check the author as well as the number, since a write by kbc-iac may add no version.
        is_last_foreign = reply.version > self._first_version and not self._is_ours(reply.version_info())
        if reply.version > self.version or is_last_foreign:
            for version in self._storage.versions_after(self._key, self._first_version):
                if not self._is_ours(version):
                    what = f"{version.by or 'someone'} changed it"
                    raise changed_meanwhile(what, is_rollback=self._is_rollback, edit=version.number)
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


def is_same_content(left: Config, right: Config, *, ordered: bool = False) -> bool:
    def document(config: Config) -> JsonObject:
        rows = config.rows if ordered else tuple(sorted(config.rows, key=lambda row: row.id))
        return comparable(replace(config, rows=rows, folder="", triggers=(), notifications=()))

    return same(document(left), document(right))
