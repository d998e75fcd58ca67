"""Unknown columns and tables, each beside SQL that looks much the same and is right."""

import pytest

from kbc_iac.lineage.sql.analysis import SqlLine, UnknownColumn, UnknownTable
from kbc_iac.lineage.sql.run_scripts import analyse_sql
from tests.lineage.sql.shop import BIGQUERY, BOTH, SNOWFLAKE, alarms, analyse, complete_table, on_each_backend

# The SQL, a name that is right in its gap, and one that is wrong there.
QUERIES = [
    (BOTH, "SELECT {} FROM orders", "total", "name"),
    (BOTH, "SELECT {} FROM orders", "_timestamp", "timestamp_"),
    (BOTH, "SELECT 1 FROM {}", "orders", "order_lines"),
    (BOTH, "SELECT o.{} FROM orders o, people p", "total", "name"),
    (BOTH, "SELECT 1 FROM orders JOIN people USING ({})", "id", "name"),
    (BOTH, "SELECT 1 FROM orders o JOIN people p ON p.id = {}", "customer", "buyer"),
    (BOTH, "SELECT {} FROM (SELECT total AS amount FROM orders)", "amount", "total"),
    (BOTH, "WITH big AS (SELECT id FROM orders) SELECT 1 FROM {}", "big", "small"),
    (BOTH, "SELECT 1 FROM (WITH big AS (SELECT 1) SELECT 1 FROM big), {}", "people", "big"),
    (BOTH, "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT {} FROM r) SELECT 1 FROM r", "n", "m"),
    (BOTH, "SELECT 1 FROM orders WHERE EXISTS (SELECT 1 FROM people WHERE name = {})", "customer", "buyer"),
    (BOTH, "SELECT total AS amount FROM orders GROUP BY {}", "amount", "amounts"),
    (BOTH, "SELECT SUM(total) AS amount FROM orders HAVING {} > 1", "amount", "amounts"),
    (BOTH, "SELECT RANK() OVER (ORDER BY id) AS place FROM orders QUALIFY {} = 1", "place", "places"),
    (BOTH, "SELECT total AS amount FROM orders ORDER BY {}", "amount", "amounts"),
    (BIGQUERY, "SELECT SUM(total) OVER w FROM orders WINDOW w AS (PARTITION BY {})", "day", "week"),
    (BOTH, "SELECT EXTRACT(YEAR FROM {}), LAST_DAY(day, MONTH), CURRENT_DATE FROM orders", "day", "year"),
    (BOTH, "SELECT MAX_BY(id, {}) FROM orders", "day", "month"),
    (BOTH, "SELECT * REPLACE (1 AS {}) FROM orders", "total", "name"),
    (BOTH, "SELECT * FROM orders PIVOT (SUM({}) FOR day IN ('a'))", "total", "name"),
    (BOTH, "SELECT {} FROM people UNPIVOT (v FOR k IN (name, tags))", "k", "name"),
    (SNOWFLAKE, "SELECT total AS amount, {} * 2 FROM orders", "amount", "amounts"),
    (SNOWFLAKE, "SELECT total AS amount FROM orders WHERE {} > 1", "amount", "amounts"),
    (SNOWFLAKE, "SELECT customer AS buyer FROM orders JOIN people p ON p.id = {}", "buyer", "seller"),
    (SNOWFLAKE, "SELECT TRIM({0}) AS {0} FROM orders", "total", "name"),
    (SNOWFLAKE, 'SELECT "{}" FROM orders', "TOTAL", "total"),
    (SNOWFLAKE, 'SELECT 1 FROM "{}"', "ORDERS", "orders"),
    (SNOWFLAKE, "SELECT DATEADD(month, 1, {}), DATEDIFF(dd, day, day) FROM orders", "day", "month"),
    (SNOWFLAKE, "SELECT {}:colour.shade::STRING FROM people", "tags", "colour"),
    (SNOWFLAKE, "SELECT FILTER(tags, Tag -> {} > id) FROM people", "tag", "label"),
    (SNOWFLAKE, "SELECT f.{} FROM people, LATERAL FLATTEN(input => tags) f", "value", "worth"),
    (SNOWFLAKE, "SELECT 1 FROM people, TABLE(FLATTEN(input => {}))", "tags", "labels"),
    (SNOWFLAKE, "SELECT {} FROM orders START WITH id = 1 CONNECT BY customer = PRIOR id", "level", "depth"),
    (SNOWFLAKE, "SELECT ids.NEXTVAL, $1, $limit, o.$2, {} FROM orders o", "id", "ids"),
    (SNOWFLAKE, "SELECT 1 FROM {}", "dual", "duel"),
    (BIGQUERY, "SELECT total AS amount, {} * 2 FROM orders", "total", "amount"),
    (BIGQUERY, "SELECT total AS amount FROM orders WHERE {} > 1", "total", "amount"),
    (BIGQUERY, "SELECT O.`{}` FROM orders o", "TOTAL", "totals"),
    (BIGQUERY, "SELECT 1 FROM {}", "`orders`", "Orders"),
    (BIGQUERY, "SELECT 1 FROM {}", "`orders_*`", "orders_"),
    (BIGQUERY, "SELECT DATE_TRUNC({}, WEEK(MONDAY)), DATE_DIFF(day, day, YEAR) FROM orders", "day", "year"),
    (BIGQUERY, "SELECT {}.colour FROM people", "tags", "labels"),
    (BIGQUERY, "SELECT TO_JSON_STRING({}) FROM people p", "p", "q"),
    (BIGQUERY, "SELECT my_dataset.tidy({}), NET.HOST(name) FROM people", "name", "label"),
    (BIGQUERY, "SELECT STRUCT({} AS label) FROM people", "name", "label"),
    (BIGQUERY, "SELECT {} FROM people, UNNEST(SPLIT(name)) word", "word", "words"),
    (BIGQUERY, "SELECT colour, tag.size FROM people, UNNEST({}) tag", "tags", "labels"),
    (BIGQUERY, "SELECT (SELECT COUNT(*) FROM p.{}) FROM people p", "tags", "labels"),
    (BIGQUERY, "SELECT {} FROM orders", "_PARTITIONTIME", "_partition"),
]
STATEMENTS = [
    (BOTH, "INSERT INTO orders ({}) VALUES (DEFAULT)", "total", "name"),
    (BOTH, "INSERT INTO {} (id) SELECT id FROM people", "orders", "order_lines"),
    (BOTH, "UPDATE orders o SET o.{} = 1 WHERE TRUE", "total", "name"),
    (BOTH, "UPDATE orders SET {} = name FROM people p WHERE p.id = customer", "total", "name"),
    (BOTH, "UPDATE orders SET total = {} FROM people p WHERE p.id = customer", "name", "label"),
    (BOTH, "DELETE FROM orders WHERE {} = 1", "total", "name"),
    (BOTH, "MERGE INTO orders USING people ON TRUE WHEN MATCHED THEN UPDATE SET {} = name", "total", "name"),
    (
        BOTH,
        "MERGE INTO orders USING people ON TRUE WHEN NOT MATCHED THEN INSERT ({}) VALUES (1)",
        "id",
        "name",
    ),
    (BOTH, "MERGE INTO orders USING people ON TRUE WHEN MATCHED AND {} > 1 THEN DELETE", "name", "label"),
    (BOTH, "TRUNCATE TABLE {}", "orders", "order_lines"),
    (BOTH, "DROP TABLE {}", "IF EXISTS order_lines", "order_lines"),
    (BOTH, "DROP TABLE people; DELETE FROM {} WHERE TRUE", "orders", "people"),
    (BOTH, "ALTER TABLE {} ADD COLUMN a INT", "IF EXISTS order_lines", "order_lines"),
    (BOTH, "ALTER TABLE orders DROP COLUMN {}", "total", "name"),
    (BOTH, "ALTER TABLE orders ALTER COLUMN {} DROP NOT NULL", "total", "name"),
    (
        BOTH,
        "ALTER TABLE orders RENAME COLUMN total TO amount; DELETE FROM orders WHERE {}",
        "amount",
        "total",
    ),
    (BOTH, "SET most = (SELECT MAX({}) FROM orders)", "total", "name"),
    (BOTH, "WITH c AS (SELECT {} FROM orders) SELECT * FROM c", "total", "name"),
    (SNOWFLAKE, "DELETE FROM orders USING people p WHERE p.{} = customer", "name", "total"),
    (
        SNOWFLAKE,
        "INSERT ALL WHEN id > 1 THEN INTO orders ({}) VALUES (id) SELECT id FROM people",
        "id",
        "name",
    ),
    (BIGQUERY, "DELETE orders WHERE {} = 1", "total", "name"),
    (BIGQUERY, "UPDATE people SET {}.colour = 1 WHERE TRUE", "tags", "labels"),
    (BIGQUERY, "DECLARE low, high INT64; DELETE FROM orders WHERE total > {}", "HIGH", "highest"),
    (BIGQUERY, "DELETE FROM orders WHERE id = {}", "KBC_RUNID", "run_id"),
]
CASES = [(backends, f"CREATE TABLE result AS {query}", *names) for backends, query, *names in QUERIES]


@pytest.mark.parametrize(("backend", "sql", "right", "wrong"), on_each_backend(CASES + STATEMENTS))
def test_only_the_wrong_name_raises_an_alarm(backend, sql, right, wrong):
    assert alarms(analyse(sql.format(right), backend)) == ""
    assert alarms(analyse(sql.format(right), backend, complete=False)) == ""
    assert alarms(analyse(sql.format(wrong), backend)) == wrong.lower()


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE a AS SELECT oops FROM orders WHERE oops > 1; DELETE FROM a WHERE oops = 1",
        "CREATE TABLE a AS SELECT * FROM oops; UPDATE a SET x = y FROM oops, orders WHERE z",
        "ALTER TABLE orders RENAME COLUMN oops TO a; DELETE FROM orders WHERE a = 1",
        "ALTER TABLE oops RENAME TO a; DELETE FROM a WHERE b = 1",
    ],
)
@pytest.mark.parametrize("backend", BOTH)
def test_one_cause_raises_one_alarm(backend, sql):
    assert alarms(analyse(sql, backend)) == "oops"


@pytest.mark.parametrize("source", ["orders, a.b.c", "(SELECT id + 1 FROM orders)"])
@pytest.mark.parametrize("backend", BOTH)
def test_a_table_with_unknown_columns_may_have_any(backend, source):
    assert alarms(analyse(f"CREATE TABLE a AS SELECT anything FROM {source}", backend)) == ""


def test_an_alarm_says_where_the_name_was_looked_for():
    scripts = [
        'CREATE TABLE "copy" AS SELECT * FROM "orders"',
        'CREATE TABLE a AS\nSELECT total FROM "copy" c;\nDROP TABLE orders',
    ]
    analysis = analyse_sql(scripts, "snowflake", {"orders": complete_table("in.c-shop.orders", ["total"])})
    assert analysis.unknown_columns == (
        UnknownColumn("TOTAL", SqlLine(1, 1), ("copy",), ("in.c-shop.orders",), choices=("total",)),
    )
    assert analysis.unknown_tables == (UnknownTable("ORDERS", SqlLine(1, 2), ("orders", "copy", "A")),)
