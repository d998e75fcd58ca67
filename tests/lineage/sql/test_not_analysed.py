"""What the analysis passes over, and where it stops."""

import subprocess
import sys

import pytest

from kbc_iac.lineage.sql import limits
from kbc_iac.lineage.sql.analysis import NotAnalysed, SqlLine
from kbc_iac.lineage.sql.limits import COMPUTED_NAME, NOT_UNDERSTOOD, TOO_DEEP, TOO_LARGE
from tests.lineage.sql.shop import BIGQUERY, BOTH, SNOWFLAKE, analyse, columns, dotted, on_each_backend

BLOCK, PLACEHOLDER = "a scripting block", "a {{ variable }} whose value is not known"

PASSED_OVER = [
    (BOTH, ""),
    (BOTH, "/* only {{ a }} comment */ ;"),
    (BOTH, "/* DROP TABLE people; " * 40 + "*/ DELETE FROM orders WHERE id = 1"),
    (BOTH, "-- Keboola skips this\nselect oops FROM {{ nowhere }}; DROP TABLE people"),
    (BOTH, "BEGIN TRANSACTION; DELETE FROM orders WHERE day = '{{ day }}'; COMMIT;"),
    (BOTH, "BEGIN; ROLLBACK"),
    (BOTH, "CREATE TEMPORARY FUNCTION twice(x INT) AS (x * 2)"),
    (BIGQUERY, "CREATE PROCEDURE tidy() BEGIN DROP TABLE people; CALL other(); END;"),
    (BIGQUERY, 'DELETE FROM orders WHERE day = "{{ day }}"'),
    (SNOWFLAKE, "CREATE OR REPLACE PROCEDURE tidy() RETURNS INT AS $$ BEGIN DROP TABLE people; END $$"),
    (SNOWFLAKE, "ALTER SESSION SET TIMEZONE = 'UTC', QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE"),
    (SNOWFLAKE, "USE WAREHOUSE big; CREATE SEQUENCE ids; COMMENT ON TABLE people IS 'all of them'"),
    (SNOWFLAKE, "SET (low, high) = (1, 2); UNSET low"),
]


@pytest.mark.parametrize(("backend", "script"), on_each_backend(PASSED_OVER))
def test_statements_that_change_no_table(backend, script):
    assert columns(analyse(script, backend), "people") == "id name tags"


OBSTACLES = [
    (BOTH, "CALL tidy()", "CALL"),
    (BOTH, "execute\nimmediate 'DROP TABLE people'", "EXECUTE IMMEDIATE"),
    (BOTH, "BEGIN DROP TABLE oops; END;", BLOCK),
    (BOTH, "CREATE PROCEDURE tidy() BEGIN DROP TABLE oops;", BLOCK),
    (BOTH, "DELETE FROM orders WHERE day = {{ day }}", PLACEHOLDER),
    (BOTH, "{{ shared-code }}", PLACEHOLDER),
    (BOTH, "DELETE FROM orders WHERE day = 'open", "a quote that is never closed"),
    (BOTH, "CRAETE TABLE t AS SELECT 1", NOT_UNDERSTOOD),
    (BOTH, "/* comments /* do not */ nest */ DROP TABLE people", NOT_UNDERSTOOD),
    (BOTH, "CREATE TABLE t AS SELECT FROM WHERE (", NOT_UNDERSTOOD),
    (BOTH, "CREATE TABEL t (a INT)", NOT_UNDERSTOOD),
    (BOTH, "ALTER TABLE people ADD", NOT_UNDERSTOOD),
    (BOTH, "ALTER TABLE people AS SELECT 1", NOT_UNDERSTOOD),
    (BOTH, "hello world", NOT_UNDERSTOOD),
    (BIGQUERY, "IF TRUE THEN DROP TABLE oops; END IF;", BLOCK),
    (BIGQUERY, "DROP TABLE `orders_{{ year }}`", PLACEHOLDER),
    (BIGQUERY, "SET @@dataset_id = 'other'", "a change of the current schema"),
    (SNOWFLAKE, 'DROP TABLE "orders_{{ year }}"', PLACEHOLDER),
    (SNOWFLAKE, "CREATE TABLE IDENTIFIER($name) (a INT)", COMPUTED_NAME),
    (SNOWFLAKE, "CREATE TABLE t AS SELECT * FROM IDENTIFIER($name)", COMPUTED_NAME),
    (SNOWFLAKE, "CREATE TABLE t AS SELECT * FROM TABLE($name)", COMPUTED_NAME),
    (SNOWFLAKE, "USE SCHEMA other", "a change of the current schema"),
    (SNOWFLAKE, "ALTER SESSION SET QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE", "QUOTED_IDENTIFIERS_IGNORE_CASE"),
]


@pytest.mark.parametrize(("backend", "statement", "reason"), on_each_backend(OBSTACLES))
def test_the_analysis_keeps_what_it_has_found_and_stops(backend, statement, reason):
    analysis = analyse(
        ["DELETE FROM orders WHERE total = oops", f"\n{statement}", "DROP TABLE oops"], backend
    )
    assert analysis.not_analysed == NotAnalysed(reason, SqlLine(1, 1))
    assert dotted(read.column for read in analysis.reads) == "orders.total"
    assert (len(analysis.unknown_columns), analysis.unknown_tables, analysis.tables) == (1, (), {})


def nested(before, after, levels):
    return f"SELECT {before * levels}id{after * levels} AS x FROM orders"


DOUBLINGS = "".join(f", c{n + 1} AS (SELECT *, * FROM c{n})" for n in range(60))
OUT_OF_HAND = {
    "brackets": (nested("(", ")", limits.MAX_DEPTH + 1), TOO_DEEP),
    "cases": (nested("CASE WHEN TRUE THEN ", " END", 500), TOO_DEEP),
    "backtracking": (nested("ARRAY[", "]", 25), TOO_DEEP),
    "joins with no condition": ("SELECT 1 FROM orders" + " JOIN people" * 40, TOO_DEEP),
    "nots": (nested("NOT ", "", 2000), NOT_UNDERSTOOD),
    "tokens": (nested("1 + ", "", limits.MAX_TOKENS), TOO_LARGE),
    "characters": (nested(" ", "", limits.MAX_CHARACTERS), TOO_LARGE),
    "semicolons": ("SELECT 1" + ";" * (limits.MAX_SEMICOLONS + 1), TOO_LARGE),
    "pipes": ("FROM orders" + " |> SELECT id" * 1000, TOO_LARGE),
    "columns": (f"WITH c0 AS (SELECT 1 AS a){DOUBLINGS} SELECT 1", TOO_LARGE),
}
LONG_BUT_FINE = {
    "replaces": nested("REPLACE(", ", 'a', 'b')", limits.MAX_DEPTH),
    "subqueries": nested("(SELECT ", " FROM people)", limits.MAX_DEPTH),
    "calls that sqlglot would expand": nested("DIV0(1, ", ")", limits.MAX_DEPTH),
    "ors": nested("id OR ", "", 1500),
    "unions": " UNION ALL ".join(["SELECT 1 AS x"] * 1500),
}


@pytest.mark.parametrize(("query", "reason"), OUT_OF_HAND.values(), ids=OUT_OF_HAND)
def test_sql_that_is_out_of_hand(query, reason):
    assert analyse(f"CREATE TABLE t AS {query}", "bigquery").not_analysed.reason == reason


@pytest.mark.parametrize("query", LONG_BUT_FINE.values(), ids=LONG_BUT_FINE)
@pytest.mark.parametrize("backend", BOTH)
def test_sql_that_is_long_but_fine(backend, query):
    assert columns(analyse(f"CREATE TABLE t AS {query}", backend), "t") == "x"


def test_rows_of_constants_do_not_count_towards_the_limit():
    rows = "(-1.5, 'it''s (a)', NULL),\n" * (limits.MAX_TOKENS // 5)
    insert = f"INSERT INTO people (id, name, tags) VALUES {rows}"
    assert columns(analyse(f"{insert} (1, 2, 3);", "snowflake"), "people") == "id name tags"
    assert analyse(f"{insert} (1, 2, (SELECT 3));", "snowflake").not_analysed.reason == TOO_LARGE


def test_sqlglot_is_imported_only_to_analyse_and_prints_nothing():
    program = """
import sys
import kbc_iac.lineage.sql.analysis
assert "sqlglot" not in sys.modules
from kbc_iac.lineage.sql.run_scripts import analyse_sql
assert analyse_sql(["CREATE TABEL t (a INT)"], "snowflake", {}).not_analysed
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
