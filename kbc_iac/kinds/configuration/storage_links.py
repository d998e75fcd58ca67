"""Finds the buckets, tables, columns and vault variables that a configuration uses. Their ids are plain text in it."""

from collections.abc import Iterator

from kbc_iac.kinds.configuration.resource import stored_bodies
from kbc_iac.model.component_ids import default_bucket
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import Json, JsonPath, dig, leaves
from kbc_iac.model.links import Link
from kbc_iac.model.storage_ids import (
    STORAGE_ID,
    VAULT_PLACEHOLDER,
    bucket_key,
    bucket_of,
    table_key,
    vault_key,
)

_OUTPUT_FIELDS = {"output", "outputTable", "outputBucket"}
_MAPPING_FIELDS = ("source", "destination", "outputTable", "tableId")  # each names the table of a mapping
_COLUMN_WORDS = ("column", "primary", "schema", "items")  # in the names of fields that list columns


def storage_links(config: Config) -> Iterator[Link]:
    yield Link("output", bucket_key(default_bucket(config.key)), None, ("id",))
    for index, trigger in enumerate(config.triggers):
        for table in trigger["tables"]:
            yield from _table_links("trigger", bucket_of(table), table, ("triggers", index))
    if any(start in config.text for start in ("in.", "out.", "vault.")):
        for root, body in stored_bodies(config):
            for path, value in leaves(body):
                if isinstance(value, str) and "." in value:
                    yield from _links_in(value, body, path, root)


def _links_in(text: str, body: Json, path: JsonPath, root: JsonPath) -> Iterator[Link]:
    purpose = "output" if _OUTPUT_FIELDS.intersection(path) else "input"
    place = (*root, *path)
    for bucket, name in STORAGE_ID.findall(text):
        table = name and f"{bucket}.{name}"
        yield from _table_links(purpose, bucket, table, place)
        if table == text and path[-1] in _MAPPING_FIELDS:
            for column in _possible_columns(dig(body, *path[:-1])):
                yield Link(purpose, table_key(table), column, place)
    for name in VAULT_PLACEHOLDER.findall(text):
        yield Link("vault", vault_key(name), None, place)


def _table_links(purpose: str, bucket: str, table: str, path: JsonPath) -> Iterator[Link]:
    if table:
        yield Link(purpose, table_key(table), None, path)
    yield Link("bucket" if table else purpose, bucket_key(bucket), None, path)


def _possible_columns(mapping: Json) -> Iterator[str]:
    """Yields the texts in a mapping that may name a column, as in `columns`, `primary_key` or `where_column`."""
    for path, value in leaves(mapping):
        field = str(path[0]).lower()
        is_name = isinstance(path[-1], int) or len(path) == 1 or path[-1] in ("name", "source")
        if field == "column_metadata":
            yield from map(str, path[1:2])
        elif is_name and isinstance(value, str) and any(word in field for word in _COLUMN_WORDS):
            yield value
