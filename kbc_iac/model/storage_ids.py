"""The ids of buckets, tables and vault variables, which any kind of resource can refer to."""

import re
from typing import TypeGuard

from kbc_iac.model.content import ResourceKey

BUCKET, TABLE, VAULT = "bucket", "table", "vault"  # the kinds

# Two keys of metadata that Keboola gives a meaning.
DESCRIPTION_KEY = "KBC.description"
BRANCH_KEY = "KBC.createdBy.branch.id"  # deleting that branch drops the bucket, with its tables

# Finds a bucket's id in any text, and a table's name if one follows, also in SQL: "in.c-shop"."orders".
STORAGE_ID = re.compile(r'(?<![\w.-])((?:in|out)\.[\w-]+)(?:"?\."?([\w-]+))?', re.ASCII)
_TABLE_ID = re.compile(r"(in|out|sys)\.[^.{]+\.[^.{]+")  # old projects still have `sys`
VAULT_PLACEHOLDER = re.compile(r"(?<!\{)\{\{\s*vault\.([A-Za-z0-9_-]+)\s*\}\}")


def bucket_key(bucket_id: str) -> ResourceKey:
    return ResourceKey.of_kind(BUCKET, bucket_id)


def table_key(table_id: str) -> ResourceKey:
    return ResourceKey.of_kind(TABLE, table_id)


def vault_key(name: str) -> ResourceKey:
    return ResourceKey.of_kind(VAULT, name)


def bucket_of(table_id: str) -> str:
    """Returns `in.c-shop` for `in.c-shop.orders`."""
    return table_id.rpartition(".")[0]


def is_table_id(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and _TABLE_ID.fullmatch(value) is not None
