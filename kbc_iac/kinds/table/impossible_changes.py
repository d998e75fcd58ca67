"""The changes that Keboola cannot make to an existing table."""

from collections.abc import Iterator
from typing import NamedTuple

from kbc_iac.kinds.storage.content import COLUMNS, SettingPath
from kbc_iac.kinds.table.column_types import BACKEND_NAMES, BIGQUERY, can_grow
from kbc_iac.kinds.table.content import ALIAS, PRIMARY_KEY, TableContent


class Impossible(NamedTuple):
    path: SettingPath
    reason: str  # a whole sentence


def impossible_changes(
    actual: TableContent, wanted: TableContent, backend: str, *, has_rows: bool
) -> Iterator[Impossible]:
    if actual.holds_data != wanted.holds_data:
        yield Impossible(ALIAS, "A table cannot become an alias, nor an alias a table.")
        return
    is_typed = any(actual.column(name, "type") for name in actual.part_ids)
    if any(bool(wanted.column(name, "type")) != is_typed for name in wanted.part_ids):
        now, other = ("typed", "untyped") if is_typed else ("untyped", "typed")
        yield Impossible((COLUMNS,), f"The table is {now}, and cannot have {other} columns.")
        return
    for name in wanted.part_ids:
        if name in actual.part_ids:
            yield from _for_existing_column(name, actual, wanted, backend)
        else:
            yield from _for_new_column(name, actual, wanted, backend, has_rows=has_rows)
    if is_typed and set(wanted.primary_key) != set(actual.primary_key):
        yield from _for_new_key(actual, wanted, backend, has_rows=has_rows)


def _for_new_key(
    actual: TableContent, wanted: TableContent, backend: str, *, has_rows: bool
) -> Iterator[Impossible]:
    for name in wanted.primary_key:
        if backend == BIGQUERY and actual.column(name, "nullable") is not False:
            reason = f"On BigQuery, {name} cannot be in the primary key, since it cannot be made required."
            yield Impossible(PRIMARY_KEY, reason)
        elif has_rows and name not in actual.part_ids:
            reason = f"The table has rows, so {name} can join the primary key only once it has been added and filled."
            yield Impossible(PRIMARY_KEY, reason)


def _for_existing_column(
    name: str, actual: TableContent, wanted: TableContent, backend: str
) -> Iterator[Impossible]:
    old, new = actual.column(name, "type"), wanted.column(name, "type")
    if old != new and not can_grow(backend, old, new):
        reason = f"{BACKEND_NAMES.get(backend, backend)} cannot change the column {name} from {old} to {new}."
        yield Impossible((COLUMNS, name, "type"), reason)
    if backend == BIGQUERY and actual.column(name, "nullable") and wanted.column(name, "nullable") is False:
        yield Impossible((COLUMNS, name, "nullable"), f"BigQuery cannot make the column {name} required.")


def _for_new_column(
    name: str, actual: TableContent, wanted: TableContent, backend: str, *, has_rows: bool
) -> Iterator[Impossible]:
    if other := next((other for other in actual.part_ids if other.lower() == name.lower()), None):
        yield Impossible((COLUMNS, name), f"The column {other} cannot be renamed to {name}.")
    elif wanted.column(name, "nullable") is False and backend == BIGQUERY:
        yield Impossible((COLUMNS, name, "nullable"), f"BigQuery cannot add {name} as a required column.")
    elif wanted.column(name, "nullable") is False and has_rows:
        reason = f"The table has rows, so {name} can become required only once it has been added and filled."
        yield Impossible((COLUMNS, name, "nullable"), reason)
