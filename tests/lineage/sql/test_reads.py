"""Which Storage columns the SQL reads, where, and what each column is computed from."""

import pytest

from kbc_iac.lineage.sql.analysis import ColumnRead, SqlLine, StorageColumn, WorkspaceColumn, WorkspaceTable
from kbc_iac.lineage.sql.run_scripts import analyse_sql
from tests.lineage.sql.shop import (
    BIGQUERY,
    BOTH,
    SNOWFLAKE,
    analyse,
    dotted,
    on_each_backend,
    open_table,
    table,
)

EMPTY = "CREATE TABLE t (a INT, x INT);"
SOURCES = [
    (BOTH, "CREATE TABLE t AS SELECT total + id AS x FROM orders WHERE day > 1", "orders.id orders.total"),
    (BOTH, "CREATE TABLE t AS SELECT p.name AS x FROM orders o JOIN people p ON p.id = o.id", "people.name"),
    (BOTH, "CREATE TABLE t AS SELECT y AS x FROM (SELECT id, total AS y FROM orders)", "orders.total"),
    (BOTH, "CREATE TABLE t AS SELECT (SELECT MAX(name) FROM people p WHERE p.id > 1) AS x", "people.name"),
    (BOTH, "CREATE TABLE t AS SELECT EXISTS (SELECT name FROM people) AS x", ""),
    (BOTH, "CREATE TABLE t AS SELECT COUNT(*) AS x FROM orders", ""),
    (
        BOTH,
        "CREATE TABLE t AS SELECT id x FROM orders UNION ALL SELECT id FROM people",
        "orders.id people.id",
    ),
    (BOTH, "CREATE TABLE t AS SELECT id x FROM orders EXCEPT DISTINCT SELECT id FROM people", "orders.id"),
    (BOTH, "CREATE TABLE t AS SELECT id AS x FROM orders JOIN people USING (id)", "orders.id people.id"),
    (BOTH, "CREATE TABLE t AS SELECT x FROM people UNPIVOT (x FOR k IN (id, name))", "people.id people.name"),
    (BOTH, "ALTER TABLE orders RENAME COLUMN total TO x; ALTER TABLE orders RENAME TO t", "orders.total"),
    (BOTH, f"{EMPTY} INSERT INTO t SELECT id, total FROM orders", "orders.total"),
    (BOTH, f"{EMPTY} INSERT INTO t (x, a) SELECT id, total FROM orders", "orders.id"),
    (BOTH, f"{EMPTY} INSERT INTO t SELECT id, total FROM orders; TRUNCATE TABLE t", ""),
    (BOTH, f"{EMPTY} UPDATE t SET x = total FROM orders WHERE id = a", "orders.total"),
    (BOTH, f"{EMPTY} MERGE INTO t USING orders ON id = a WHEN MATCHED THEN UPDATE SET x = day", "orders.day"),
    (
        BOTH,
        f"{EMPTY} MERGE INTO t USING orders ON a WHEN NOT MATCHED THEN INSERT (x) VALUES (id)",
        "orders.id",
    ),
    (SNOWFLAKE, f"{EMPTY} INSERT ALL INTO t SELECT id, total FROM orders", "orders.total"),
    (SNOWFLAKE, "CREATE TABLE t AS SELECT total AS y, y + 1 AS x FROM orders", "orders.total"),
    (SNOWFLAKE, "CREATE TABLE t AS SELECT value AS x FROM people, LATERAL FLATTEN(tags)", "people.tags"),
    (BIGQUERY, "CREATE TABLE t AS SELECT tag.size AS x FROM people, UNNEST(tags) tag", "people.tags"),
    (BIGQUERY, "DECLARE v DEFAULT (SELECT MAX(day) FROM orders); CREATE TABLE t AS SELECT v x", "orders.day"),
]


@pytest.mark.parametrize(("backend", "sql", "expected"), on_each_backend(SOURCES))
@pytest.mark.parametrize("complete", [True, False])
def test_sources_of_a_column(backend, sql, expected, complete):
    columns = table(analyse(sql, backend, complete=complete), "t").columns
    assert dotted(columns["X" if backend == "snowflake" else "x"].sources) == expected


@pytest.mark.parametrize(
    ("query", "certain", "possible"),
    [
        ("SELECT * FROM orders", "", ""),
        ("SELECT id FROM orders WHERE total > 1 ORDER BY day", "orders.day orders.id orders.total", ""),
        ("SELECT total AS amount FROM orders ORDER BY amount", "orders.total", ""),
        ("SELECT total, p.name FROM orders, people p", "people.name", "orders.total people.total"),
        ("SELECT total FROM (SELECT * FROM orders, people)", "", "orders.total people.total"),
        ("SELECT total FROM orders, a.b.c", "", "orders.total"),
        ("SELECT name FROM orders, (SELECT name FROM people)", "people.name", ""),
        ("SELECT 1 FROM orders WHERE 1 IN (SELECT name FROM people)", "", "orders.name people.name"),
        ("SELECT _timestamp FROM orders", "", ""),
    ],
)
@pytest.mark.parametrize("backend", BOTH)
def test_reads_of_tables_whose_columns_are_unknown(backend, query, certain, possible):
    reads = analyse(f"CREATE TABLE t AS {query}", backend, complete=False).reads
    assert dotted(read.column for read in reads if read.is_certain) == certain
    assert dotted(read.column for read in reads if not read.is_certain) == possible


@pytest.mark.parametrize("complete", [True, False])
def test_a_column_is_read_where_it_is_named_and_not_again(complete):
    scripts = [
        "CREATE TABLE a AS SELECT * FROM orders",
        "CREATE TABLE b AS SELECT total FROM a",
        "CREATE TABLE c AS SELECT total FROM b",
    ]
    analysis = analyse(scripts, "bigquery", complete=complete)
    assert analysis.reads == (ColumnRead(StorageColumn("orders", "total"), SqlLine(1, 0), is_certain=True),)
    assert analysis.tables_read == {"orders": SqlLine(0, 0)}


def test_a_column_that_the_mapping_renames_is_read_under_its_name_in_storage():
    total = StorageColumn("in.c-shop.orders", "total")
    inputs = {"orders": WorkspaceTable({"amount": WorkspaceColumn(frozenset({total}))}, is_complete=True)}
    analysis = analyse_sql(["DELETE FROM orders WHERE AMOUNT = 0"], "bigquery", inputs)
    assert [read.column for read in analysis.reads] == [total]


def test_an_input_that_is_replaced_first_is_not_read():
    sql = "CREATE OR REPLACE TABLE orders AS SELECT id FROM people; DELETE FROM orders WHERE id = 1"
    assert list(analyse(sql, "bigquery").tables_read) == ["people"]


@pytest.mark.parametrize(
    ("backend", "name", "key"),
    [
        ("snowflake", '"in.c-main"."users"', "in.c-main.users"),
        ("snowflake", '"in.c-main.users"', "in.c-main.users"),
        ("bigquery", "in_c_main.users", "in_c_main.users"),
        ("bigquery", "`in_c_main.users`", "in_c_main.users"),
        ("bigquery", "`in_c_main`.`users`", "in_c_main.users"),
    ],
)
def test_a_storage_table_can_be_read_directly(backend, name, key):
    analysis = analyse_sql(
        [f"CREATE TABLE t AS\nSELECT ID FROM\n{name}"], backend, {key: open_table("users")}
    )
    assert analysis.tables_read == {key: SqlLine(0, 2)}
    assert [read.column for read in analysis.reads] == [StorageColumn("users", "ID")]


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
@pytest.mark.parametrize("backend", BOTH)
def test_lines_are_exact(backend, line_break):
    text = "'''a;\nb'''" if backend == "bigquery" else "'a;\nb'"
    script = f"""# it's a comment;
        COMMIT; /* another,
        on two lines */ CREATE TABLE t AS
        SELECT {text} AS note, -- total
            o.
            total AS
            amount,
            p.*
        FROM orders o, people p;
        ALTER TABLE t DROP COLUMN
            name;"""
    analysis = analyse(["-- nothing", script.replace("\n", line_break)], backend)
    assert [read.line for read in analysis.reads] == [SqlLine(1, 6), SqlLine(1, 11)]
    assert [column.line.lines_down for column in table(analysis, "t").columns.values()] == [4, 7, 8, 8]
    assert table(analysis, "t").line == SqlLine(1, 10)


def test_the_same_sql_is_judged_afresh_for_other_inputs():
    sql = "CREATE TABLE t AS SELECT * EXCEPT (id), name FROM orders"
    first, other, again = (analyse(sql, "bigquery", complete=complete) for complete in (True, False, True))
    assert first == again != other
