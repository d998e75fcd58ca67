"""Reads and writes the Keboola configuration whose rows store the lease and the journal. No job ever runs it."""

import logging
import threading
from collections.abc import Iterable
from functools import partial

from kbc_iac.compare.equality import same
from kbc_iac.keboola.session import Session
from kbc_iac.model.component_ids import journal_store_key
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.journal import row_body
from kbc_iac.model.json_values import JsonObject
from kbc_iac.model.last_applied_record import Stored

_FIELDS = {
    "name": "kbc-iac: lease and journal",
    "description": "Kept by kbc-iac. It keeps two applies apart, and lets them be rolled back. Do not edit it.",
    "configuration": {"variables": []},
}
_log = logging.getLogger(__name__)


class JournalStore:
    def __init__(self, session: Session) -> None:
        self._storage = session.storage
        self._key = journal_store_key(session.target.branch_id)
        # The lease is renewed from a thread of its own, and Keboola can deadlock on two writes to rows at once.
        self._writing = threading.Lock()

    def read(self) -> Config | None:
        reply = self._storage.config(self._key)
        return reply.config(self._key) if reply else None

    def read_from_trash(self) -> Config | None:
        trashed = self._storage.configs_of(self._key.component, trashed=True)
        return next((reply.config(self._key) for reply in trashed if reply.id == self._key.id), None)

    def create(self) -> Config | None:
        if not self._storage.restore_if_trashed(self._key):
            self._storage.create(self._key, _FIELDS, lambda: self.read() is not None)
        return self.read()

    def add(self, row_id: str, name: str, stored: Stored) -> None:
        body = row_body(stored)
        is_stored = partial(self._row_equals, row_id, body)
        with self._writing:
            self._storage.create_row(self._key, row_id, {"name": name, "configuration": body}, is_stored)

    def update(self, row_id: str, stored: Stored) -> None:
        body = row_body(stored)
        is_stored = partial(self._row_equals, row_id, body)
        with self._writing:
            self._storage.update_row(self._key, row_id, {"configuration": body}, is_stored)

    def remove(self, row_id: str) -> None:
        is_gone = partial(self._row_equals, row_id, None)
        with self._writing:
            self._storage.delete_row(self._key, row_id, {"changeDescription": "Pruned"}, is_gone)

    def prune(self, row_ids: Iterable[str]) -> None:
        """Deletes old rows. They do no harm, so a failure here is only logged."""
        try:
            for row_id in row_ids:
                self.remove(row_id)
        except KbcIacError as failure:
            _log.info("%s", failure)

    def _row_equals(self, row_id: str, body: JsonObject | None) -> bool:
        store = self.read()
        row = store.row(row_id) if store else None
        return same(row.configuration if row else None, body)
