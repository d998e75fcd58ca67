"""A few common components, so that `kbc-iac new` has something to write for a user with no account.

These schemas are not Keboola's. They name the main parameters, and refuse only one that was left without a value.
"""

from typing import Any

from kbc_iac.sandbox.sqlite_store import Document

_Fields = dict[str, Any]  # each is a description, a description and a first value, or more fields


def _schema(fields: _Fields) -> Document:
    properties: Document = {}
    for order, (key, field) in enumerate(fields.items()):
        if isinstance(field, dict):
            properties[key] = _schema(field)
        elif isinstance(field, str):
            properties[key] = {"description": field}
        else:
            description, first_value = field
            properties[key] = {"description": description}
            if first_value is None:
                properties[key]["not"] = {"type": "null"}
        properties[key]["propertyOrder"] = order
    return {"properties": properties} if fields else {}


def _first_values(fields: _Fields) -> Document:
    return {
        key: _first_values(field) if isinstance(field, dict) else field[1]
        for key, field in fields.items()
        if not isinstance(field, str)
    }


def _component(name: str, own: _Fields, row: _Fields, *flags: str) -> Document:
    return {
        "name": name,
        "flags": list(flags),
        "configurationSchema": _schema(own),
        "configurationRowSchema": _schema(row),
        "emptyConfiguration": _first_values(own),
        "emptyConfigurationRow": _first_values(row),
    }


def _database(port: int, **more: Any) -> _Fields:
    server = {"host": ("The server's name or address", None), "port": ("", port), "database": ("", None)}
    return {"db": {**server, **more, "user": ("", None), "#password": ("", "")}}


_TABLE_TO_READ: _Fields = {
    "table": {"schema": ("", None), "tableName": ("", None)},
    "query": "A SELECT statement, in place of `table`",
    "outputTable": ("The table in Storage, such as in.c-shop.orders", None),
    "incremental": ("Add to that table, and do not replace it", False),
    "primaryKey": ("Its primary key, as a list of columns", []),
}
_TABLE_TO_WRITE: _Fields = {
    "tableId": ("The table in Storage, which the input mapping must name too", None),
    "dbName": ("The table in the database", None),
    "items": ("The columns, each like {name: id, dbName: id, type: varchar, size: '255'}", None),
    "incremental": ("Add to that table, and do not replace it", False),
    "primaryKey": ("Its primary key, as a list of columns", []),
}
_SNOWFLAKE = _database(443, schema=("", None), warehouse=("", None))
_READS_TABLES = "genericDockerUI-tableInput"

COMMON_COMPONENTS = {
    "keboola.ex-db-mysql": _component("MySQL", _database(3306), _TABLE_TO_READ),
    "keboola.ex-db-pgsql": _component("PostgreSQL", _database(5432), _TABLE_TO_READ),
    "keboola.ex-db-snowflake": _component("Snowflake", _SNOWFLAKE, _TABLE_TO_READ),
    "keboola.ex-http": _component(
        "HTTP",
        {"baseUrl": ("What the addresses of all rows start with", None)},
        {"path": ("The rest of the file's address", None)},
    ),
    "keboola.wr-db-pgsql": _component(
        "PostgreSQL", _database(5432, schema=("", "public")), _TABLE_TO_WRITE, _READS_TABLES
    ),
    "keboola.wr-db-snowflake": _component("Snowflake", _SNOWFLAKE, _TABLE_TO_WRITE, _READS_TABLES),
    "keboola.snowflake-transformation": _component("Snowflake SQL", {}, {}),
    "keboola.google-bigquery-transformation": _component("BigQuery SQL", {}, {}),
    "keboola.python-transformation-v2": _component("Python", {}, {}),
    "keboola.r-transformation-v2": _component("R", {}, {}),
}
