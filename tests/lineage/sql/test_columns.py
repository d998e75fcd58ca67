"""The columns that queries and statements leave in a table."""

import pytest

from kbc_iac.lineage.sql.run_scripts import analyse_sql
from tests.lineage.sql.shop import (
    BIGQUERY,
    BOTH,
    SNOWFLAKE,
    analyse,
    columns,
    complete_table,
    on_each_backend,
    open_table,
    table,
)

QUERIES = [
    (BOTH, "SELECT id, o.total, total * 2 AS twice FROM orders o", "id total twice"),
    (BOTH, "SELECT DISTINCT(customer) FROM orders", "customer"),
    (BOTH, "SELECT id, total * 2 FROM orders", "id ..."),
    (BOTH, "SELECT p.*, o.total FROM orders o JOIN people p ON p.id = o.customer", "id name tags total"),
    (BOTH, "SELECT * FROM people JOIN orders USING (id)", "id name tags customer total day"),
    (BOTH, "SELECT * FROM (people JOIN orders USING (id))", "id name tags customer total day"),
    (BOTH, "SELECT * REPLACE (0 AS name) FROM people", "id name tags"),
    (BOTH, "SELECT id AS a FROM orders UNION ALL SELECT id AS b FROM people", "a"),
    (BOTH, "(SELECT id FROM orders) EXCEPT DISTINCT (SELECT id FROM people) ORDER BY id", "id"),
    (BOTH, "WITH a AS (SELECT name FROM people), b AS (SELECT * FROM a) SELECT * FROM b", "name"),
    (BOTH, "WITH people AS (SELECT name FROM people) SELECT * FROM people", "name"),
    (BOTH, "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r) SELECT * FROM r", "n"),
    (BOTH, "SELECT * FROM orders PIVOT (SUM(total) FOR day IN ('a', 'b'))", "id customer ..."),
    (BOTH, "SELECT *, 1 AS one FROM other.place.things", "one ..."),
    (BOTH, "SELECT * FROM INFORMATION_SCHEMA.TABLES", "..."),
    (SNOWFLAKE, "WITH r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r", "n"),
    (SNOWFLAKE, "SELECT * FROM people NATURAL JOIN orders", "id name tags customer total day"),
    (SNOWFLAKE, "SELECT * EXCLUDE tags RENAME name AS label FROM people", "id label"),
    (SNOWFLAKE, "SELECT * ILIKE '%a%' FROM people", "..."),
    (SNOWFLAKE, "SELECT id FROM orders UNION ALL BY NAME SELECT name, id FROM people", "id name"),
    (SNOWFLAKE, "SELECT f.* FROM people, LATERAL FLATTEN(input => tags) f", "seq key path index value this"),
    (SNOWFLAKE, "SELECT s.* FROM people, TABLE(SPLIT_TO_TABLE(tags, ',')) s", "seq index value"),
    (SNOWFLAKE, "SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 3))", "n"),
    (SNOWFLAKE, "SELECT * FROM TABLE(my_function(1))", "..."),
    (SNOWFLAKE, "SELECT * FROM VALUES (1, 2), (3, 4)", "column1 column2"),
    (SNOWFLAKE, "SELECT * FROM (VALUES (1, 2)) AS v (a, b)", "a b"),
    (SNOWFLAKE, "SELECT * FROM people UNPIVOT (v FOR k IN (name, tags))", "id k v"),
    (SNOWFLAKE, "SELECT $1, tags:colour FROM people", "..."),
    (SNOWFLAKE, "SELECT * FROM orders MATCH_RECOGNIZE (PATTERN (x) DEFINE x AS total > 1)", "..."),
    (BIGQUERY, "SELECT * EXCEPT (TAGS) FROM people", "id name"),
    (BIGQUERY, "SELECT tags.colour, p.tags.size.width FROM people p", "colour width"),
    (BIGQUERY, "SELECT id, tags.* FROM people", "id ..."),
    (BIGQUERY, "SELECT * FROM people, UNNEST(SPLIT(name)) word WITH OFFSET n", "id name tags word n"),
    (BIGQUERY, "SELECT * FROM people, UNNEST(tags) tag", "id name tags ..."),
    (BIGQUERY, "SELECT * FROM people UNPIVOT (v FOR k IN (name, tags))", "id v k"),
    (BIGQUERY, "SELECT id FROM orders FULL UNION ALL BY NAME SELECT name FROM people", "id name"),
    (BIGQUERY, "SELECT id FROM orders LEFT UNION ALL BY NAME SELECT id, name FROM people", "id"),
    (BIGQUERY, "SELECT * FROM orders INNER UNION ALL BY NAME SELECT * FROM people", "..."),
    (BIGQUERY, "SELECT AS VALUE tags FROM people", "..."),
    (BIGQUERY, "FROM orders |> EXTEND total * 2 AS twice |> WHERE twice > 1 |> SELECT twice", "twice ..."),
]


@pytest.mark.parametrize(("backend", "query", "expected"), on_each_backend(QUERIES))
def test_columns_of_a_query(backend, query, expected):
    assert columns(analyse(f"CREATE TABLE result AS {query}", backend), "result") == expected


STATEMENTS = [
    (
        BOTH,
        "CREATE TABLE t (a INT, b INT, PRIMARY KEY (a)); INSERT INTO t SELECT id, name FROM people",
        "a b",
    ),
    (BOTH, "CREATE OR REPLACE VIEW t (a, b) AS SELECT id, UPPER(name) FROM people", "a b"),
    (
        SNOWFLAKE,
        "CREATE TABLE t (a INT, UNIQUE (a), CONSTRAINT c FOREIGN KEY (a) REFERENCES people (id))",
        "a",
    ),
    (BIGQUERY, "CREATE TABLE t (a INT, current_time TIME)", "a ..."),
    (BOTH, "CREATE TABLE t LIKE people", "id name tags"),
    (BOTH, "CREATE TABLE t CLONE people", "id name tags"),
    (BIGQUERY, "CREATE TABLE t COPY people", "id name tags"),
    (BIGQUERY, "CREATE TEMP TABLE _SESSION.t (a INT)", "a"),
    (SNOWFLAKE, "CREATE TRANSIENT TABLE t (a INT)", "a"),
    (BOTH, "CREATE TABLE t (a INT); CREATE TABLE IF NOT EXISTS t (b INT)", "a"),
    (BOTH, "CREATE TABLE t (a INT); CREATE OR REPLACE TABLE t (b INT)", "b"),
    (BOTH, "CREATE TABLE t (a INT); CREATE TEMP TABLE t (b INT); DROP TABLE t", "a"),
    (BOTH, "CREATE TABLE t (a INT); CREATE TEMP TABLE t (b INT); INSERT INTO t (b) VALUES (1)", "a"),
    (BOTH, "ALTER TABLE people RENAME TO t", "id name tags"),
    (SNOWFLAKE, "CREATE TABLE t (a INT); ALTER TABLE people SWAP WITH t", "id name tags"),
    # The other schema may be the workspace's own.
    (BOTH, "CREATE TABLE somewhere.t (a INT); INSERT INTO t (b) VALUES (1)", "b ..."),
    (BOTH, "CREATE TABLE t (a INT); ALTER TABLE somewhere.t ADD COLUMN b INT", "..."),
    (BOTH, "CREATE TABLE t (a INT); DROP TABLE somewhere.t", "..."),
    (BOTH, "CREATE TABLE t (a INT); INSERT INTO somewhere.t (b) VALUES (1)", "a"),
    (BOTH, "ALTER TABLE somewhere.old RENAME TO somewhere.t", "..."),
]


@pytest.mark.parametrize(("backend", "sql", "expected"), on_each_backend(STATEMENTS))
def test_columns_after_statements(backend, sql, expected):
    assert columns(analyse(sql, backend), "t") == expected


ALTERATIONS = [
    (BOTH, "ADD COLUMN a INT, ADD COLUMN b NUMERIC(9, 2)", "id name tags a b"),
    (BOTH, "ADD COLUMN IF NOT EXISTS name STRING", "id name tags"),
    (BOTH, "DROP COLUMN tags", "id name"),
    (BOTH, "DROP COLUMN IF EXISTS absent", "id name tags"),
    (BOTH, "RENAME COLUMN name TO label", "id label tags"),
    (BOTH, "ALTER COLUMN name SET DATA TYPE STRING", "id name tags"),
    (BOTH, "ADD PRIMARY KEY (id)", "id name tags"),
    (BOTH, "DROP PRIMARY KEY", "id name tags"),
    (SNOWFLAKE, "ADD a INT DEFAULT 1, data VARIANT", "id name tags a data"),
    (SNOWFLAKE, "ADD COLUMN (a INT, b INT)", "id name tags a b"),
    (SNOWFLAKE, "DROP id, tags", "name"),
    (SNOWFLAKE, "RENAME name TO label", "id label tags"),
    (SNOWFLAKE, "MODIFY name SET TAG a = 'x', b = 'y'", "id name tags"),
    (SNOWFLAKE, "ADD SEARCH OPTIMIZATION ON EQUALITY(id), SUBSTRING(name)", "id name tags"),
    (SNOWFLAKE, "CLUSTER BY (id, name)", "id name tags"),
    (BIGQUERY, "ADD COLUMN a STRUCT<x INT64, y ARRAY<INT64>>, ADD COLUMN b INT64", "id name tags a b"),
    (BIGQUERY, "RENAME COLUMN id TO a, RENAME COLUMN IF EXISTS name TO b", "a b tags"),
    (BIGQUERY, "SET OPTIONS (description = 'x', friendly_name = 'y')", "id name tags"),
]


@pytest.mark.parametrize(("backend", "action", "expected"), on_each_backend(ALTERATIONS))
def test_columns_after_alter_table(backend, action, expected):
    assert columns(analyse(f"ALTER TABLE people {action};", backend), "people") == expected


@pytest.mark.parametrize("sql", ["DROP TABLE people", "ALTER TABLE people RENAME TO others"])
def test_a_table_that_is_gone_is_not_in_the_workspace(sql):
    assert {"orders", "people"} - set(analyse(sql, "bigquery").tables) == {"people"}


@pytest.mark.parametrize(
    ("query", "takes_all_of"),
    [
        ("SELECT *, 1 AS one FROM (SELECT * FROM orders)", {"orders"}),
        ("SELECT p.* FROM orders, people p", {"people"}),
        ("SELECT * FROM orders JOIN people USING (id)", {"orders", "people"}),
        ("SELECT * EXCEPT (total) FROM orders", set()),
        ("SELECT id FROM orders", set()),
    ],
)
@pytest.mark.parametrize("complete", [True, False])
def test_a_star_passes_on_a_whole_table(query, takes_all_of, complete):
    result = table(analyse(f"CREATE TABLE result AS {query}", "bigquery", complete=complete), "result")
    assert result.takes_all_of == takes_all_of
    assert result.is_complete == (complete or "*" not in query)


def test_inputs_that_the_sql_leaves_alone_come_out_as_they_went_in():
    inputs = {"in.c-a.b": complete_table("in.c-a.b", ["Id"]), "my-table": open_table("in.c-a.c")}
    assert analyse_sql([], "snowflake", inputs).tables == inputs


@pytest.mark.parametrize(
    ("backend", "sql", "expected"),
    [
        ("snowflake", 'CREATE TABLE Result AS SELECT 1 AS One, 2 AS "Two"', {"RESULT": ["ONE", "Two"]}),
        ("snowflake", 'CREATE TABLE "out.c-a.b" ("a b" INT)', {"out.c-a.b": ["a b"]}),
        ("bigquery", "CREATE TABLE Result AS SELECT 1 AS One, 2 AS `Two`", {"Result": ["One", "Two"]}),
        ("bigquery", "CREATE TABLE `my-table` AS SELECT ONE FROM (SELECT 1 AS one)", {"my-table": ["ONE"]}),
    ],
)
def test_names_are_spelt_as_the_warehouse_does(backend, sql, expected):
    tables = analyse_sql([sql], backend, {}).tables
    assert {name: list(found.columns) for name, found in tables.items()} == expected
