"""Mappings that Keboola would refuse at run time, each beside a correct one that looks much like it."""

import pytest

from tests.support.files import config

SNOWFLAKE = "keboola.snowflake-transformation"
BIGQUERY = "keboola.google-bigquery-transformation"
PYTHON = "keboola.python-transformation-v2"
ORDERS = {"source": "in.c-shop.orders", "destination": "orders"}
REVENUE = {"source": "revenue", "destination": "out.c-shop.revenue"}
SCHEMA = [{"name": "id", "primary_key": True, "data_type": {"base": {"type": "STRING"}}}]
OLD_ROWS = [{"changed_until": "-7 days"}]


def stores(storage, component=SNOWFLAKE):
    return config("A", component=component) | {"configuration": {"storage": storage}}


def reads(*others, component=SNOWFLAKE, **keys):
    return stores({"input": {"tables": [ORDERS | keys, *others]}}, component)


def writes(**keys):
    return stores({"output": {"tables": [REVENUE | keys]}})


def deletes(**where):
    return writes(delete_where=[{"where_filters": [where]}])


def typed(*columns):
    return [{"source": column, "type": "VARCHAR", "length": 255, "nullable": True} for column in columns]


def findings(world, file):
    world.write({"a.yaml": file})
    return world.run("validate", "--format", "json").expect(0).json["diagnostics"]


CASES = {  # what the finding says: a file that gets it, and a file that gets nothing
    'unknown key `colums`; did you mean "columns"?': (reads(colums=["id"]), reads(columns=["id"])),
    'did you mean "primary_key"?': (writes(primaryKey=["id"]), writes(**{"primary-key": ["id"]})),
    "unknown key `incremental`; remove it": (reads(incremental=True), writes(incremental=True)),
    'did you mean "where_values"?': (
        reads(where_column="state", where_value=["paid"]),
        reads(where_column="state", **{"where-values": ["paid"]}),
    ),
    "`limit` that is not a whole number": (reads(limit="5"), reads(limit=5)),
    "`days` that is not a whole number": (reads(days=True), reads(days=None)),
    "`incremental` that is not true or false": (writes(incremental="true"), writes(incremental=None)),
    "`primary_key` that is not a list": (writes(primary_key="id"), writes(primary_key={"0": "id"})),
    "`column_types` that is not a list": (reads(column_types={"id": "INT"}), reads(column_types={})),
    "`columns[0]` that is not text": (reads(columns=[{"name": "id"}]), reads(columns=[2024])),
    "`schema[0]` that is not an object": (writes(schema=["id"]), writes(schema=SCHEMA)),
    'not one of "eq", "ne"': (reads(where_operator="="), reads(where_operator="")),
    'not one of "COPY", "CLONE"': (reads(load_type="link"), reads(load_type="clone")),
    'not one of "insert", "upsert"': (
        writes(deduplication_strategy="UPSERT"),
        writes(deduplication_strategy="upsert"),
    ),
    "no `column_types[0].source`": (reads(column_types=[{"type": "INT"}]), reads(column_types=typed("id"))),
    "no `delete_where[0].where_filters[0].column`": (
        deletes(values_from_set=["a"]),
        deletes(column="id", values_from_set=["a"]),
    ),
    "`where_column` but no `where_values`": (
        reads(where_column="state", where_values=[]),
        reads(where_column=" ", where_values=[]),
    ),
    "`where_values` but no `where_column`": (
        reads(where_column="", where_values=["paid"]),
        reads(where_column="state", where_values=[""]),
    ),
    "`delete_where_column` but no `delete_where_values`": (
        writes(delete_where_column="state"),
        writes(delete_where_values=["paid"]),
    ),
    '"state", "total" in only one of `columns` and `column_types`': (
        reads(columns=["id", "total"], column_types=typed("id", "state")),
        reads(columns=["id", "total"], column_types=typed("total", "id")),
    ),
    "both `days` and `changed_since`": (
        reads(component=PYTHON, days=2, changed_since="adaptive"),
        reads(component=PYTHON, days=0, changed_since="adaptive"),
    ),
    'write `changed_since: "-2 days"`': (
        reads(component=BIGQUERY, days=2),
        reads(component="keboola.duckdb-transformation", days=2),
    ),
    'the same `destination` as "in.c-shop.orders"': (
        reads(ORDERS | {"source": "in.c-old.orders"}),
        reads({"source": "in.c-old.orders", "destination": "ORDERS"}, ORDERS | {"destination": "copy"}),
    ),
    **{
        f"both `{key}` and `schema`": (
            writes(schema=SCHEMA, **{key: value}),
            writes(schema=SCHEMA, **{key: []}),
        )
        for key, value in {
            "columns": ["id"],
            "primary_key": ["id"],
            "distribution_key": ["id"],
            "metadata": [{"key": "owner", "value": "sales"}],
            "column_metadata": {"id": [{"key": "owner", "value": "sales"}]},
        }.items()
    },
    "both `delete_where_column` and `delete_where`": (
        writes(delete_where=OLD_ROWS, delete_where_column="state", delete_where_values=["paid"]),
        writes(delete_where=OLD_ROWS, delete_where_column="", delete_where_values=[]),
    ),
    "`storage` is not an object": (stores([ORDERS]), stores([])),
    'unknown key `inputs`; did you mean "input"?': (stores({"inputs": {}}), stores({"input": []})),
    "`input.files[0].tags` that is not a list": (
        stores({"input": {"files": [{"tags": "model"}]}}),
        stores({"input": {"files": [{"tags": ["model"]}]}}),
    ),
    "no `output.files[0].source`": (
        stores({"output": {"files": [{"tags": ["model"]}]}}),
        stores({"output": {"files": [{"source": "model.bin", "tags": ["model"]}]}}),
    ),
}


@pytest.mark.parametrize("expected", CASES)
def test_each_mistake_gets_one_warning_and_its_correct_twin_gets_none(world, expected):
    wrong, correct = CASES[expected]

    (found,) = findings(world, wrong)

    assert (found["severity"], found["code"]) == ("warning", "invalid-mapping")
    assert expected in f"{found['message']}; {found['hint']}"
    assert findings(world, correct) == []


@pytest.mark.parametrize(
    "file",
    [
        reads(
            columns=[], column_types=typed("id"), where_column="", where_values=[], changed_since="", days=0
        ),
        reads(ORDERS | {"source": "in.c-old.orders"}, component=PYTHON),
        reads(ORDERS | {"source": "in.c-old.orders", "overwrite": True}),
    ],
)
def test_what_keboola_may_accept_gets_no_warning(world, file):
    assert findings(world, file) == []


@pytest.mark.parametrize(
    ("file", "codes"),
    [
        (reads(where_column="{{ x }}"), []),
        (reads(columns=["{{ x }}"], column_types=typed("id")), []),
        (reads(component=PYTHON, days=2, changed_since="{{ x }}"), []),
        (reads(days="{{ x }}"), ["placeholder-in-typed-field"]),
    ],
)
def test_a_placeholder_may_become_anything(world, file, codes):
    found = findings(world, file | {"variables": {"values": {"x": " "}}})

    assert [one["code"] for one in found] == codes


def test_a_mistake_is_reported_once_on_its_own_line_though_rows_inherit_it(world):
    file = f"""\
        kind: config
        component: {PYTHON}
        name: A
        configuration:
          storage:
            input:
              tables:
                - source: in.c-shop.orders
                  limit: many
        rows:
          - key: a
            configuration: {{storage: {{input: {{tables: [{{destination: a.csv}}]}}}}}}
          - key: b
            configuration: {{storage: {{input: {{tables: [{{colums: [id]}}]}}}}}}
        """

    assert [found["line"] for found in findings(world, file)] == [9, 14]


def test_a_finding_names_its_table_and_can_be_allowed_for_that_table_alone(world):
    file = stores(
        {"input": {"tables": [ORDERS | {"limit": "5"}]}, "output": {"tables": [REVENUE | {"x": 1}]}}
    )

    (found,) = findings(world, file | {"allow": ["invalid-mapping:in.c-shop.orders"]})

    assert found["message"] == 'the output table "out.c-shop.revenue" has the unknown key `x`'


def test_pull_allows_a_broken_mapping_by_its_table(world):
    world.ui.create(f"{SNOWFLAKE}/1", name="A", configuration=writes(primary_key="id")["configuration"])

    world.run("pull").expect(0)

    (file,) = world.directory.rglob("a.yaml")
    assert "invalid-mapping:out.c-shop.revenue" in file.read_text()
    assert world.plan()["diagnostics"] == []
