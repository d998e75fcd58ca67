import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot.tokens import TokenType

from kbc_iac.model.json_values import dig
from kbc_iac.syntax.code.languages import (
    BIGQUERY,
    DUCKDB,
    ORACLE,
    POSTGRESQL,
    PYTHON,
    REDSHIFT,
    SNOWFLAKE,
    SYNAPSE,
    dialect_of,
)
from kbc_iac.syntax.code.split_script import find_unclosed, join_script, split_script
from kbc_iac.syntax.code.split_sql import count_statements
from tests.support.corpus import corpus_cases, read_json

# Each of these is exactly one element.
STATEMENTS = {
    SNOWFLAKE: [
        "SELECT ';', 'it''s;', 'a\\';', \"b;\\\", $$c;'$$;",
        "-- a;\n// it's\n# it's\n/* b; */ SELECT {{ a--b }}, ${var.x};",
        "PUT file:///tmp/*.csv @stage;",
        "COPY INTO t FROM @stage/a#1//b--c;",
        "/* comments /* do not nest */ SELECT 1;",
        "BEGIN;",
        "begin transaction;",
        "CREATE TABLE IF NOT EXISTS t AS SELECT CASE WHEN a THEN 1 END, begin FROM u FOR UPDATE;",
        "BEGIN SELECT CASE WHEN a THEN IF(b, 1, 2) END; DROP TABLE IF EXISTS t; END;",
        "BEGIN BEGIN TRANSACTION; COMMIT; BEGIN a; END; EXCEPTION WHEN OTHER THEN BEGIN b; END; END;",
        "DECLARE a INT; c CURSOR FOR SELECT 1; BEGIN FOR r IN c DO IF (a) THEN b; END IF; END FOR; END;",
        "BEGIN WHILE (a) LOOP b; END LOOP; REPEAT c; UNTIL (d) END REPEAT; END;",
        "BEGIN CASE (a) WHEN 1 THEN b; ELSE c; END CASE; CASE WHEN a THEN b; END; END;",
        "CREATE OR REPLACE PROCEDURE p() RETURNS TABLE() LANGUAGE SQL AS DECLARE a INT; BEGIN b; END;",
        "CREATE PROCEDURE p() RETURNS INT AS $$ BEGIN a; END; $$;",
        "CREATE TASK t AS BEGIN a; END;",
        "CREATE TASK t AS SELECT begin FROM u;",
    ],
    BIGQUERY: [
        'SELECT `a;b`, \'\'\'it\'s;\'\'\', """a";""", "\\";", \'$$\';',
        "DECLARE a INT64;",
        "SELECT IF(a, 1, 2);",
        "IF NOT EXISTS (SELECT 1) THEN a; ELSEIF b THEN c; ELSE IF d THEN e; END IF; END IF;",
        "outer_loop: LOOP WHILE a DO BREAK outer_loop; END WHILE; END LOOP outer_loop;",
        "FOR r IN (SELECT CASE WHEN a THEN 1 END) DO BEGIN b; END; END FOR;",
        "CREATE PROCEDURE IF NOT EXISTS `p`(a INT64) OPTIONS(b=1) BEGIN DECLARE c INT64; d; END;",
        "BEGIN MERGE t USING u ON a WHEN MATCHED THEN DELETE; END;",
    ],
    REDSHIFT: [
        "CREATE PROCEDURE p() AS $body$ BEGIN a; $$ END; $body$;",
        "SELECT a # b, $1;",
        "END;",
        "/* a /* b; */ it's; **/ SELECT 1 /*/ ; */;",
    ],
    DUCKDB: ["SELECT 'a\\', e'\\';', 7 // 2;"],
    SYNAPSE: [
        "SELECT [a;'b], #temp.c, @end;",
        "/* a /* b /* c */ */ d; */ SELECT 1;",
        "IF OBJECT_ID('t') IS NOT NULL DROP TABLE t;",
        "IF a = 1 SELECT 1; ELSE BEGIN SELECT CASE WHEN b THEN 1 END; SELECT 2 END;",
        "BEGIN TRY BEGIN TRAN; a; END TRY BEGIN CATCH b; END CATCH;",
        "CREATE PROC p AS BEGIN a; b; END;",
    ],
    ORACLE: [
        "BEGIN EXECUTE IMMEDIATE q'[it's;]'; END;",
        "<<top>> DECLARE PROCEDURE p IS BEGIN a; END; BEGIN FOR i IN 1..2 LOOP p; END LOOP; END;",
        "CREATE OR REPLACE FUNCTION f RETURN NUMBER IS a NUMBER; BEGIN RETURN 1; END f;",
        "CREATE PACKAGE k AS PROCEDURE p; END;",
        "CREATE PACKAGE BODY k AS PROCEDURE p IS BEGIN a; END; END;",
    ],
}
BOUNDARY = "\n\n-- kbc-iac: split\n\n"
FILES = {
    "statements": (SNOWFLAKE, ["a;", "b"], "a;\n\nb\n", True),
    "nothing": (SNOWFLAKE, [], "", True),
    "one empty element": (SNOWFLAKE, [""], "", False),
    "boundary only where needed": (SNOWFLAKE, ["a;", "b", "c;", "d;"], f"a;\n\nb{BOUNDARY}c;\n\nd;\n", True),
    "comment on its own": (SNOWFLAKE, ["-- a", "b;"], f"-- a{BOUNDARY}b;\n", True),
    "several in one": (BIGQUERY, ["a; b;"], "a; b;\n", False),
    "several in each": (BIGQUERY, ["a; b;", "c;"], f"a; b;{BOUNDARY}c;\n", False),
    "Oracle": (ORACLE, ["a", "BEGIN b; END;", "c"], "a;\n\nBEGIN b; END;\n\nc;\n", True),
    "Python": (PYTHON, ["a = 1; b = 2"], "a = 1; b = 2\n", True),
    "indented Python": (PYTHON, ["if a:", "  b"], "if a:\n\n# kbc-iac: split\n\n  b\n", True),
}


@pytest.mark.parametrize(
    ("component", "name", "extension"),
    [
        ("keboola.snowflake-transformation", "Snowflake", ".sql"),
        ("keboola.google-bigquery-transformation", "BigQuery", ".sql"),
        ("keboola.exasol-transformation", "SQL", ".sql"),
        ("keboola.python-transformation-v2", "Python", ".py"),
        ("keboola.r-transformation-v2", "R", ".r"),
        ("someone.else", "text", ".txt"),
    ],
)
def test_a_component_has_a_dialect(component, name, extension):
    assert (dialect_of(component).name, dialect_of(component).extension) == (name, extension)


@pytest.mark.parametrize(
    ("dialect", "statement"),
    [(dialect, statement) for dialect, statements in STATEMENTS.items() for statement in statements],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_statement_stays_whole(dialect, statement):
    assert split_script(f"{statement}\n{statement}\n", dialect) == [statement, statement]
    assert find_unclosed(statement, dialect) is None


@pytest.mark.parametrize(
    ("dialect", "text", "elements"),
    [
        (SNOWFLAKE, "SELECT ';'; -- it's\nSELECT $$a;b$$;", ["SELECT ';';", "-- it's\nSELECT $$a;b$$;"]),
        (SNOWFLAKE, "a;;\n-- end\n", ["a;", "-- end"]),
        (SNOWFLAKE, "a 'b\n  --kbc-iac: split \nc; d;", ["a 'b", "c;", "d;"]),
        (ORACLE, "a ;\nb", ["a", "b"]),
        (SYNAPSE, "CREATE PROC p AS a; b;", ["CREATE PROC p AS a; b;"]),
    ],
)
def test_where_a_file_is_cut(dialect, text, elements):
    assert split_script(text, dialect) == elements


@pytest.mark.parametrize(("dialect", "elements", "text", "split"), FILES.values(), ids=FILES)
def test_elements_become_the_most_natural_file(dialect, elements, text, split):
    assert join_script(elements, dialect) == (text, split)
    assert split_script(text, dialect, split=split) == elements


@pytest.mark.parametrize("element", ["a\r\nb;", "a\n-- kbc-iac: split\nb", "\ufeffa", "\ud83d", 1], ids=ascii)
def test_some_elements_fit_no_file(element):
    assert join_script([element], SNOWFLAKE) is None


@pytest.mark.parametrize(
    ("dialect", "text", "found"),
    [
        (SNOWFLAKE, "a;\nb 'c;\nd;", (2, "quote")),
        (SNOWFLAKE, "BEGIN a; END;\n\n$$ b", (3, "quote")),
        (SNOWFLAKE, f"a{BOUNDARY}/* b", (5, "comment")),
        (BIGQUERY, "a;\nIF b THEN c;", (2, "IF block")),
        (PYTHON, "# it's", None),
    ],
)
def test_what_is_left_open_has_a_line(dialect, text, found):
    assert find_unclosed(text, dialect) == found


def nested(levels):
    return "/* it's; " * levels + "; */" * levels


@pytest.mark.parametrize("levels", [1, 2, 12, 5_000])
@pytest.mark.parametrize("dialect", [REDSHIFT, SYNAPSE, DUCKDB, POSTGRESQL], ids=lambda dialect: dialect.name)
def test_comments_nest_to_any_depth_where_the_dialect_has_that(dialect, levels):
    elements = [f"{nested(levels)} SELECT 1 {nested(levels)};", "SELECT 2;"]
    text = "\n\n".join(elements) + "\n"
    assert split_script(text, dialect) == elements
    assert join_script(elements, dialect) == (text, True)
    assert count_statements(text + nested(levels), dialect) == 2
    assert find_unclosed(text, dialect) is None
    assert find_unclosed(f"a;\n/* {text}", dialect) == (2, "comment")


@pytest.mark.parametrize("dialect", [SNOWFLAKE, BIGQUERY, ORACLE], ids=lambda dialect: dialect.name)
def test_elsewhere_a_comment_ends_at_the_first_closing_mark(dialect):
    text = "/* a; " * 12 + "*/ b; c;"
    assert (count_statements(text, dialect), find_unclosed(text, dialect)) == (2, None)


FRAGMENTS = st.sampled_from(
    [
        *"';;\"`\\\n #([",
        "a",
        "$$",
        "--",
        "/*",
        "*/",
        "{{ a }}",
        "BEGIN ",
        " END",
        "IF ",
        " THEN ",
        "ELSE ",
        "CASE ",
    ]
)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(
    st.lists(st.lists(FRAGMENTS, max_size=6).map("".join), max_size=4),
    st.sampled_from([*STATEMENTS, PYTHON]),
)
def test_any_elements_survive_a_file(elements, dialect):
    file = join_script(elements, dialect)
    back = split_script(file.text, dialect, split=file.split)
    assert [element.strip() for element in back] == [element.strip() for element in elements]


def scripts_in(project):
    for component in project:
        for config in component["configurations"]:
            body = config["configuration"]
            for block in dig(body, "parameters", "blocks") or []:
                yield from ((component["id"], code["script"]) for code in block["codes"])
            if component["id"] == "keboola.shared-code":
                yield from (
                    (body["componentId"], row["configuration"]["code_content"]) for row in config["rows"]
                )


@pytest.mark.parametrize("project", corpus_cases("projects"))
def test_every_real_script_goes_to_a_file(project):
    for component, script in scripts_in(read_json(project)):
        dialect = dialect_of(component)
        file = join_script(script, dialect)
        back = split_script(file.text, dialect, split=file.split)
        assert [element.strip() for element in back] == [element.strip() for element in script]
        assert find_unclosed(file.text, dialect) is None


@pytest.mark.parametrize("project", corpus_cases("projects"))
def test_real_sql_without_blocks_is_cut_where_sqlglot_sees_a_semicolon(project):
    for component, script in scripts_in(read_json(project)):
        dialect, text = dialect_of(component), "\n".join(script)
        tokens = sqlglot.tokenize(text, dialect.name.lower()) if dialect.is_sql else []
        if not tokens or any(token.text.upper() in ("BEGIN", "DECLARE") for token in tokens):
            continue
        ends = [token.end + 1 for token in tokens if token.token_type == TokenType.SEMICOLON]
        pieces = [text[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True)]
        assert split_script(text, dialect) == [piece for piece in pieces if piece not in ("", ";")]
