"""What the sandbox stores about a table. Its rows are stored apart, so that a listing does not read them."""

from dataclasses import dataclass, field

from kbc_iac.sandbox.sqlite_store import Document


@dataclass
class Column:
    name: str
    type: str = ""  # the backend's own name; empty in an untyped table
    length: str = ""
    nullable: bool = False
    default: str = ""
    description: str = ""


@dataclass
class Alias:
    source: str
    columns: list[str] | None = None  # None while it follows the source's columns
    filter: Document | None = None
    was_made_with_filter: bool = False

    @property
    def is_plain(self) -> bool:
        return self.columns is None and self.filter is None

    def filters_on(self, column: str) -> bool:
        return self.filter is not None and self.filter["column"] == column


@dataclass(kw_only=True)
class Table:
    id: str
    display_name: str
    created: str
    columns: list[Column] = field(default_factory=list)
    primary_key: list[str] = field(default_factory=list)
    description: str = ""
    is_description_system_managed: bool = True
    partitioning: Document = field(default_factory=dict)
    metadata: list[Document] = field(default_factory=list)
    column_metadata: dict[str, list[Document]] = field(default_factory=dict)
    rows_count: int = 0
    last_import: str | None = None
    alias: Alias | None = None

    @classmethod
    def from_stored(cls, stored: Document) -> "Table":
        if "displayName" in stored:  # earlier releases stored the API's reply
            return cls(
                id=stored["id"],
                display_name=stored["displayName"],
                created=stored["created"],
                columns=[Column(name) for name in stored["columns"]],
                primary_key=stored["primaryKey"],
            )
        table = cls(**stored)
        table.columns = [Column(**column) for column in stored["columns"]]
        table.alias = Alias(**stored["alias"]) if stored["alias"] else None
        return table

    def to_stored(self) -> Document:
        columns = [vars(column) for column in self.columns]
        return vars(self) | {"columns": columns, "alias": vars(self.alias) if self.alias else None}

    @property
    def name(self) -> str:
        return self.id.rpartition(".")[2]

    @property
    def is_typed(self) -> bool:
        return any(column.type for column in self.columns)
