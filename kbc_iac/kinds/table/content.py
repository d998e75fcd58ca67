"""The settings of a table, what it links to, and how a plan shows it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kbc_iac.engine.kind_display import Display
from kbc_iac.kinds.storage.content import COLUMNS, DESCRIPTION, SettingPath, StorageContent, is_column
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig
from kbc_iac.model.links import Link
from kbc_iac.model.storage_ids import bucket_key, bucket_of, table_key
from kbc_iac.syntax.printable_text import as_json

PRIMARY_KEY: SettingPath = ("primary_key",)
ALIAS: SettingPath = ("alias",)
# Keboola rewrites any other name when it adds the column, and the declared one is then missing for ever.
SAFE_COLUMN_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9_]{0,62}[A-Za-z0-9])?")


@dataclass(frozen=True)
class TableContent(StorageContent):
    fields = ("description", "metadata", "primary_key", "columns", "alias")
    source_path = ALIAS

    @property
    def bucket_id(self) -> str:
        return bucket_of(self.key.id)

    @cached_property
    def part_ids(self) -> list[str]:
        """The names of its columns."""
        return [path[1] for path in self.settings if is_column(path)]

    def column(self, name: str, setting: str) -> Json:
        return self.settings.get((COLUMNS, name, setting))

    def is_required(self, name: str) -> bool:
        """Whether a column must be created as not nullable."""
        return self.column(name, "nullable") is False or name in self.primary_key

    @property
    def primary_key(self) -> list[str]:
        return list(self.settings.get(PRIMARY_KEY, ()))

    @property
    def alias(self) -> JsonObject:
        """Its `source`, and its `columns` and `filter` if it has them. Empty unless the table is an alias."""
        return dict(self.settings.get(ALIAS, {}))

    @property
    def has_descriptions(self) -> bool:
        return any(path == DESCRIPTION or path[2:] == DESCRIPTION for path in self.settings)

    def links(self) -> Iterator[Link]:
        yield Link("parent", bucket_key(self.bucket_id), None, ("bucket",))
        if source := self.alias.get("source"):
            path = (*ALIAS, "source")
            yield Link("alias", table_key(source), None, path)
            yield Link("bucket", bucket_key(bucket_of(source)), None, path)
            for name in filter(None, [*self.alias.get("columns", ()), dig(self.alias, "filter", "column")]):
                yield Link("alias", table_key(source), name, path)


@dataclass(frozen=True)
class TableResource(Resource[TableContent]):
    dropped: Sequence[str] = ()  # the columns with `drop: true`
    snapshot: str | None = None  # in a rollback: the snapshot to restore it from


def dropped_columns(before: TableContent, wanted: TableContent) -> list[str]:
    return [name for name in before.part_ids if name not in wanted.part_ids]


class TableDisplay(Display):
    noun = "table"
    when_restored = "will be restored from its snapshot"

    def part(self, path: JsonPath) -> str | None:
        return "column" if is_column(path) else None

    def is_expression(self, path: JsonPath, value: Json) -> bool:
        return is_column(path)

    def value(self, path: JsonPath, value: Json) -> str:
        """Shows a whole column on one line, such as `NUMBER(12,2), not null, "Paid orders only"`."""
        if not self.is_expression(path, value):
            return super().value(path, value)
        description = as_json(value["description"]) if "description" in value else ""
        required = "not null" if value.get("nullable") is False else ""
        return ", ".join(filter(None, [value.get("type", "untyped"), required, description]))
