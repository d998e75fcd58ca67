"""Reads the tables."""

from kbc_iac.engine.fetch import FetchRequest
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.tables import Table
from kbc_iac.kinds.storage.content import COLUMNS, DESCRIPTION, SettingPath, Settings
from kbc_iac.kinds.storage.file_form import text_or_none
from kbc_iac.kinds.storage.live import LiveStorage, read_listing, read_live, user_metadata
from kbc_iac.kinds.storage.records import StorageRecord
from kbc_iac.kinds.table.column_types import ColumnType, normal_text
from kbc_iac.kinds.table.content import ALIAS, PRIMARY_KEY, TableContent
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.model.storage_ids import bucket_of


def fetch(session: Session, request: FetchRequest) -> LiveStorage[TableContent]:
    listing = request.shared(read_listing, session)
    linked = {bucket.id for bucket in listing.buckets.values() if bucket.link}  # their tables are not ours
    tables = (table for table in listing.tables.values() if bucket_of(table.id) not in linked)

    def settings(table: Table) -> Settings:
        return settings_of(table, listing.backend_of(bucket_of(table.id)))

    return read_live(session, request, session.tables, tables, TableContent, settings, _lacks_details)


def settings_of(table: Table, backend: str) -> Settings:
    settings: dict[SettingPath, Json] = dict(user_metadata(table.metadata))
    if table.source_table:  # the rest is its source's
        return settings | {ALIAS: _alias(table)}
    settings |= {DESCRIPTION: text_or_none(table.description), PRIMARY_KEY: list(table.primary_key)}
    for name, column in table.column_definitions.items():
        settings[COLUMNS, name] = True
        if column.type:
            listed_type = str(ColumnType(column.type, column.length))
            settings[COLUMNS, name, "type"] = normal_text(backend, listed_type)
            settings[COLUMNS, name, "nullable"] = column.nullable
        settings[COLUMNS, name, "description"] = text_or_none(column.description)
    return settings


def _alias(table: Table) -> JsonObject:
    alias = table.alias
    if rule := table.alias_filter:
        operator = rule.operator or "eq"
        alias["filter"] = {"column": rule.column, "operator": operator, "values": list(rule.values)}
    return alias


def _lacks_details(table: Table, record: StorageRecord | None) -> bool:
    if not table.source_table:
        return table.is_typed and not all(column.type for column in table.column_definitions.values())
    # The listing may leave filters out. It gives no count of rows for an alias that has one.
    may_have_filter = not record or table.rows_count is None or dig(record.applied, "alias", "filter")
    return table.alias_filter is None and bool(may_have_filter)
