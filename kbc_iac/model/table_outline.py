"""What the checks need to know about a table, whether Storage has it or a file declares it."""

from dataclasses import dataclass, field

from kbc_iac.model.json_values import JsonObject


@dataclass(frozen=True)
class TableOutline:
    columns: tuple[str, ...] = ()
    primary_key: tuple[str, ...] | None = None  # None if a file leaves it to the jobs
    alias: JsonObject = field(default_factory=dict)  # its `source`, and any `columns` and `filter`

    @classmethod
    def from_document(cls, document: JsonObject) -> "TableOutline":
        key = document["primary_key"]
        return cls(tuple(document["columns"]), None if key is None else tuple(key), document["alias"] or {})
