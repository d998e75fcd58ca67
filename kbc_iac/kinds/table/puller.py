"""Writes tables and aliases to files."""

from collections.abc import Mapping
from typing import Any

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.pull.decompiled import Decompiled, Fields, mark_document, omit_if
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import NewFile, slug
from kbc_iac.kinds.bucket.content import default_name
from kbc_iac.kinds.storage.content import COLUMNS
from kbc_iac.kinds.storage.file_form import ANY_NAME
from kbc_iac.kinds.storage.puller import FOLDERS, StoragePuller, present, reference_to
from kbc_iac.kinds.table.column_types import shortest_text
from kbc_iac.kinds.table.content import PRIMARY_KEY, SAFE_COLUMN_NAME, TableContent
from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.storage_ids import TABLE, bucket_key, bucket_of, table_key


class TablePuller(StoragePuller[TableContent]):
    sections = (COLUMNS,)

    def skipped(self) -> dict[ResourceKey, str]:
        buckets = self.skipped_buckets()
        in_skipped = (key for key in self.without_file() if bucket_of(key.id) in buckets)
        return super().skipped() | {key: f"in {buckets[bucket_of(key.id)]}" for key in in_skipped}

    def apply_settings(self, resource: Any, content: TableContent) -> tuple[TableContent, list[Diagnostic]]:
        """Declares the columns that a job has added and put in the primary key, since a file must list those."""
        settings = dict(content.settings)
        existing = self.live.resources.get(content.key)
        for name in content.primary_key:
            if existing and name not in content.part_ids:
                settings[COLUMNS, name] = True
                settings[COLUMNS, name, "type"] = existing.actual.column(name, "type")
            if content.column(name, "nullable"):
                del settings[COLUMNS, name, "nullable"]
        return content.with_settings(settings), []

    def to_import(self, key: ResourceKey) -> TableContent:
        """Leaves out what is the default, and the columns whose names a file cannot have."""
        table = super().to_import(key)
        unsafe = set(_unsafe_columns(table))
        settings = dict(table.settings)
        if not table.primary_key or unsafe.intersection(table.primary_key):
            settings.pop(PRIMARY_KEY, None)
        for name in table.part_ids:
            if table.column(name, "nullable") or name in settings.get(PRIMARY_KEY, ()):
                settings.pop((COLUMNS, name, "nullable"), None)
        return table.with_settings(settings).only(lambda path: path[0] != COLUMNS or path[1] not in unsafe)

    def suggest_file(self, content: TableContent) -> NewFile:
        name = content.name if ANY_NAME.fullmatch(content.name) else slug(content.name) or TABLE
        return NewFile(TABLE, name, FOLDERS, suffix=slug(default_name(content.bucket_id)))

    def decompile(self, address: Address, index: ResourceIndex) -> Decompiled:
        table: TableContent = index.contents[index.keys[address]]
        fields = present(mark_document(table, (), index))
        if columns := fields.get(COLUMNS):
            backend = self.live.listing.backend_of(table.bucket_id)
            fields[COLUMNS] = [_column(name, columns[name], backend) for name in columns]
        if alias := table.alias:
            fields["alias"] = alias | {"source": reference_to(table_key(alias["source"]), index)}
            if rule := alias.get("filter"):
                fields["alias"]["filter"] = rule | {"operator": omit_if("eq", rule["operator"])}
        bucket = reference_to(bucket_key(table.bucket_id), index)
        return {"kind": TABLE, "bucket": bucket, "name": omit_if(str(address.key), table.name), **fields}

    def report(self, after: Directory) -> Mapping[str, list[str]]:
        imported = sorted(after.desired.resources.keys() & self.without_file())
        tables = (self.live.resources[key].actual for key in imported)
        lines = [f"{table.key.id}: {name}" for table in tables for name in _unsafe_columns(table)]
        return {"Columns left to their jobs, since Keboola could not create them under these names": lines}


def _column(name: str, settings: Fields, backend: str) -> Decompiled:
    short_type = {"type": shortest_text(backend, settings["type"])} if "type" in settings else {}
    return {"name": name, **settings, **short_type} if settings else name


def _unsafe_columns(table: TableContent) -> list[str]:
    return [name for name in table.part_ids if not SAFE_COLUMN_NAME.fullmatch(name)]
