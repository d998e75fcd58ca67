"""The client for tables: their columns, keys, aliases and snapshots."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field

from kbc_iac.keboola.api_errors import ApiError
from kbc_iac.keboola.http import HasLanded, Http, Request, quote_id
from kbc_iac.keboola.replies import Flag, Many, Maybe, MetadataEntry, Reply, Text
from kbc_iac.keboola.storage_objects import StorageObject, StorageObjects, values_of
from kbc_iac.model.json_values import JsonObject, dig
from kbc_iac.model.storage_ids import DESCRIPTION_KEY, bucket_of
from kbc_iac.model.table_outline import TableOutline

_SERVER = "storage"  # the provider of true types. Components write the same keys, but only as hints.
_ByColumn = Annotated[dict[str, Many[MetadataEntry]], BeforeValidator(lambda value: value or {})]


class ColumnDefinition(Reply):
    type: Text = ""
    length: Text = ""
    nullable: bool = True
    description: Text = ""


class _Column(Reply):
    name: str
    definition: Maybe[ColumnDefinition] = None


class _Definition(Reply):
    description: Text = ""
    columns: Many[_Column] = ()


class _JustId(Reply):
    id: str


class _Source(_JustId):
    project: Maybe[_JustId] = None


class AliasFilter(Reply):
    column: str
    operator: Text = ""
    values: Many[str] = ()


class Table(StorageObject):
    columns: Many[str] = ()
    column_metadata: _ByColumn = Field(default_factory=dict)
    definition: Maybe[_Definition] = None  # never in the listing; an untyped table may have one too
    primary_key: Many[str] = ()
    is_typed: Flag = False
    rows_count: int | None = None
    last_import_date: str | None = None
    is_description_system_managed: bool | None = None  # unless false, jobs overwrite its descriptions
    source_table: Maybe[_Source] = None  # set if this table is an alias
    alias_columns_auto_sync: Flag = False
    alias_filter: Maybe[AliasFilter] = None  # a listing may leave it out

    @property
    def description(self) -> str:
        mirrored = values_of(_SERVER, self.metadata).get(DESCRIPTION_KEY, "")
        return (self.definition and self.definition.description) or mirrored

    @property
    def alias(self) -> JsonObject:
        """Its `source`, and its `columns` if it has its own. Empty if it is not an alias."""
        if self.source_table is None:
            return {}
        own_columns = {} if self.alias_columns_auto_sync else {"columns": list(self.columns)}
        return {"source": self.source_table.id, **own_columns}

    def alias_in(self, project_id: str) -> JsonObject:
        """Like `alias`, but a table in a linked bucket gives nothing."""
        project = self.source_table and self.source_table.project
        return {} if project and project.id != project_id else self.alias

    @property
    def last_load(self) -> str:
        """A text that changes whenever a job loads the table."""
        return f"{self.rows_count or 0} rows at {self.last_import_date}"

    @cached_property
    def column_definitions(self) -> dict[str, ColumnDefinition]:
        """Each column in the table's order. The type is empty on an untyped table, or if the reply lacks it."""
        defined = {column.name: column.definition for column in (self.definition or _Definition()).columns}
        return {name: self._completed(name, defined.get(name) or ColumnDefinition()) for name in self.columns}

    def _completed(self, name: str, defined: ColumnDefinition) -> ColumnDefinition:
        values = values_of(_SERVER, self.column_metadata.get(name, ()))
        description = defined.description or values.get(DESCRIPTION_KEY, "")
        if not self.is_typed:
            return ColumnDefinition(description=description)
        return ColumnDefinition(
            type=defined.type or values.get("KBC.datatype.type", ""),
            length=defined.length or values.get("KBC.datatype.length", ""),
            nullable=defined.nullable if defined.type else values.get("KBC.datatype.nullable") == "1",
            description=description,
        )


class NewColumn(NamedTuple):
    name: str
    type: str = ""  # empty on an untyped table
    length: str = ""
    nullable: bool = True

    def body(self) -> JsonObject:
        length = {"length": self.length} if self.length else {}
        definition = {"definition": {"type": self.type, **length, "nullable": self.nullable}}
        return {"name": self.name, **(definition if self.type else {})}


class Tables(StorageObjects[Table]):
    """For the `has_landed` argument, see `Http.write`."""

    noun = "table"
    reply_type = Table
    listing_includes = "columns,metadata,columnMetadata"

    def __init__(self, http: Http, api: str, branch_id: str) -> None:
        super().__init__(http, api)
        self._branch_id = branch_id

    def outlines(self, project_id: str) -> dict[str, TableOutline]:
        """Lists each table's columns, and each alias's source, for checks that can do without them."""
        url = f"{self._api}/tables"
        tables = self._http.read_list(Table, "the tables", url, {"include": "columns"}, optional=True)
        return {table.id: TableOutline(table.columns, alias=table.alias_in(project_id)) for table in tables}

    def create(
        self, table_id: str, columns: Sequence[NewColumn], key: Sequence[str], has_landed: HasLanded
    ) -> None:
        body = {"columns": [column.body() for column in columns], "primaryKeysNames": key}
        self._add(table_id, "tables-definition", body, has_landed)

    def create_alias(self, table_id: str, alias: JsonObject, has_landed: HasLanded) -> None:
        """Creates an alias from its `source`, and its `columns` and `filter` if it has them."""
        names = {"source": "sourceTable", "columns": "aliasColumns", "filter": "aliasFilter"}
        self._add(table_id, "table-aliases", {names[field]: alias[field] for field in alias}, has_landed)

    def restore(self, table_id: str, snapshot_id: str, has_landed: HasLanded) -> None:
        self._add(table_id, "tables-async", {"snapshotId": snapshot_id}, has_landed)

    def snapshot(self, table_id: str, description: str) -> str:
        """Takes a snapshot, and returns its id. If the reply is lost it takes another, which does no harm."""
        operation = f"take a snapshot of {table_id}"
        url = f"{self._url(table_id)}/snapshots"
        results = self._run(Request(operation, "POST", url, {"description": description}), lambda: False)
        if not dig(results, "id"):
            cause = "Keboola did not say what its id is"
            raise ApiError(self._http.redact(operation), cause, transient=False)
        return str(results["id"])

    def update_definition(self, table_id: str, patch: JsonObject, has_landed: HasLanded) -> None:
        # Some stacks have this route only under a branch.
        url = f"{self._api}/branch/{quote_id(self._branch_id)}/tables/{quote_id(table_id)}/definition"
        self._run(Request(f"change the definition of {table_id}", "PUT", url, patch), has_landed)

    def add_column(self, table_id: str, column: NewColumn, has_landed: HasLanded) -> None:
        operation = f"add the column {column.name} to {table_id}"
        url = f"{self._url(table_id)}/columns"
        self._run(Request(operation, "POST", url, column.body()), has_landed)

    def drop_column(self, table_id: str, name: str, has_landed: HasLanded) -> None:
        # Never repeated: a job may have added the column again.
        url = f"{self._url(table_id)}/columns/{quote_id(name)}"
        self._run(Request(f"drop the column {name} of {table_id}", "DELETE", url), has_landed, only_once=True)

    def set_primary_key(self, table_id: str, key: Sequence[str], has_landed: HasLanded) -> None:
        """Sets the key of a table that has none. An empty `key` removes the one that it has."""
        url = f"{self._url(table_id)}/primary-key"
        if key:
            request = Request(f"set the primary key of {table_id}", "POST", url, {"columns": key})
        else:
            request = Request(f"remove the primary key of {table_id}", "DELETE", url)
        self._run(request, has_landed)

    def set_alias_filter(self, table_id: str, alias_filter: JsonObject | None, has_landed: HasLanded) -> None:
        method = "POST" if alias_filter else "DELETE"
        url = f"{self._url(table_id)}/alias-filter"
        self._run(Request(f"change the filter of {table_id}", method, url, alias_filter), has_landed)

    def set_alias_sync(self, table_id: str, has_landed: HasLanded, *, is_on: bool) -> None:
        """Makes an alias follow its source's columns, or keep a list of its own, which the column calls edit."""
        method = "POST" if is_on else "DELETE"
        url = f"{self._url(table_id)}/alias-columns-auto-sync"
        self._run(Request(f"change the columns of {table_id}", method, url), has_landed)

    def _add(self, table_id: str, route: str, body: JsonObject, has_landed: HasLanded) -> None:
        url = f"{self._api}/buckets/{quote_id(bucket_of(table_id))}/{route}"
        body = {"name": table_id.rpartition(".")[2], **body}
        self._run(Request(f"create the table {table_id}", "POST", url, body), has_landed)
