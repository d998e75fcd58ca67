"""Files of jobs that read and write tables, for the tests of `lineage`. A bare name is a table in out.c-shop."""

from tests.support.files import config
from tests.support.pipelines import mapped


def table_id(name):
    return name if "." in name else f"out.c-shop.{name}"


def _storage(inputs, outputs):
    return mapped(map(table_id, inputs), map(table_id, outputs))


def extractor(key, table, **fields):
    return {f"{key}.yaml": config(key, parameters={"outputTable": table_id(table)}, **fields)}


def sql(key, inputs, output, query, component="keboola.snowflake-transformation", **fields):
    """The query starts on the second line of its file."""
    name = f'"{output}"' if "snowflake" in component else output
    blocks = [{"name": "Build", "codes": [{"name": "Build", "file": f"{key}.sql"}]}]
    body = {"storage": _storage(inputs, [output])}
    return {
        f"{key}.yaml": config(key, component=component, configuration=body, blocks=blocks, **fields),
        f"{key}.sql": f"CREATE OR REPLACE TABLE {name} AS\n{query};\n",
    }


def python(key, inputs, outputs):
    body = {"storage": _storage(inputs, outputs)}
    return {f"{key}.yaml": config(key, component="keboola.python-transformation-v2", configuration=body)}


def writer(key, table, *columns, **fields):
    parameters = {"tableId": table_id(table), "items": [{"name": name, "dbName": name} for name in columns]}
    return {f"{key}.yaml": config(key, component="keboola.wr-db-pgsql", parameters=parameters, **fields)}


EVERY_KIND_OF_EDGE = {
    **extractor("db", "raw"),
    **sql("clean", ["raw"], "orders", 'SELECT "id", "price" * "count" AS "total" FROM "raw" WHERE "paid"'),
    **sql("dynamic", ["orders"], "audit", "SELECT 1 AS a;\nEXECUTE IMMEDIATE 'DROP TABLE x'"),
    **python("score", ["orders"], ["scores"]),
    **writer("report", "orders", "total"),
    **writer("ranking", "scores", "rank"),
}
