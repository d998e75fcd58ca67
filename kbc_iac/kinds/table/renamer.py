"""Keeps a table's id when its file is renamed."""

from kbc_iac.engine.move.kind_renamer import Renamer
from kbc_iac.model.json_values import JsonObject


class TableRenamer(Renamer):
    pins_id = False  # its bucket can differ between environments

    def defaults_from_key(self, data: JsonObject) -> JsonObject:
        return {} if "id" in data else {"name": self.old.key}
