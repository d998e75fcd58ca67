"""A job's tables are joined only to the inputs that they are made from."""

import pytest

from tests.lineage_report.test_trees import down, up
from tests.support.lineage_files import python, sql, writer

BIGQUERY = "keboola.google-bigquery-transformation"
MAKES_Y = 'CREATE TABLE "y" AS SELECT "n" FROM "b";'


def two_by_two(code):
    """A job that reads a and b, and writes x and y."""
    files = sql("job", ["a", "b"], "x", "")
    files["job.yaml"]["configuration"]["storage"]["output"]["tables"] += [
        {"source": "y", "destination": "out.c-shop.y"}
    ]
    return files | {"job.sql": code}


@pytest.mark.parametrize(
    ("code", "sources"),
    [
        ('CREATE TABLE "x" AS SELECT "n" FROM "a";', ["a"]),
        ('CREATE TABLE "x" AS SELECT 1 AS "n";', []),
        ('CREATE TABLE "x" AS SELECT "n" FROM "a" WHERE "n" IN (SELECT "n" FROM "b");', ["a", "b"]),
        (
            'CREATE TABLE "x" AS SELECT "n" FROM "b"; CREATE OR REPLACE TABLE "x" AS SELECT 1 "n" FROM "a";',
            ["a"],
        ),
        ('CREATE TABLE "t" AS SELECT COUNT(*) "n" FROM "a"; ALTER TABLE "t" RENAME TO "x";', ["a"]),
        ('CREATE TABLE "x" AS SELECT "n" FROM "a"; DELETE FROM "a" USING "b";', ["a"]),
        ('CREATE VIEW "x" AS SELECT "n" FROM "a"; DELETE FROM "a" USING "b";', ["a", "b"]),
        (
            'SET top = (SELECT MAX("n") FROM "b"); CREATE TABLE "x" AS SELECT "n" FROM "a" WHERE "n" < $top;',
            ["a", "possibly b"],
        ),
        ('CREATE TABLE "x" AS SELECT "n" FROM "a"; CALL tidy();', ["possibly a", "possibly b"]),
    ],
)
def test_a_table_comes_from_what_its_statements_read(world, code, sources):
    world.write(two_by_two(f"{MAKES_Y}\n{code}"))

    assert sorted(line.strip() for line in up(world, "out.c-shop.x")[1:]) == sources


@pytest.fixture
def apart(world):
    world.write(two_by_two(f'CREATE TABLE "x" AS SELECT "n" FROM "a" WHERE "paid";\n{MAKES_Y}'))
    return world


def test_a_table_and_its_filter_lead_only_to_what_is_made_from_them(apart):
    assert down(apart, "out.c-shop.b") == ["config.job", " y"]
    assert down(apart, "out.c-shop.a.paid") == ["config.job (names it)  job.sql:1", " possibly x"]
    assert down(apart, "config.job") == ["x", "y"]
    apart.run("lineage").expect(0, "out.c-shop.x", "out.c-shop.y", "4 tables and 1 job.")


def test_json_joins_the_same_tables_and_still_lists_every_reader(apart):
    apart.write(python("score", ["x"], ["z"]))
    report = apart.run("lineage", "--format", "json").json
    ends = ((edge["from"], edge["to"], edge["certain"]) for edge in report["edges"])

    assert {
        (source["table"][-1], target["table"][-1], is_certain)
        for source, target, is_certain in ends
        if source and target and not (source["column"] or target["column"])
    } == {("a", "x", True), ("b", "y", True), ("x", "z", False)}
    assert [table["readers"] for table in report["tables"][:2]] == [["config.job"]] * 2


def test_a_column_can_fill_one_table_and_filter_another(world):
    code = (
        'CREATE TABLE "x" AS SELECT "n" FROM "a" WHERE "paid";\nCREATE TABLE "y" AS SELECT "paid" FROM "a";'
    )
    world.write(two_by_two(code))

    assert down(world, "out.c-shop.a.paid") == [
        "config.job  job.sql:2",
        " y.paid",
        "config.job (names it)  job.sql:1",
        " possibly x",
    ]


@pytest.mark.parametrize("column", ["email", "Email", "EMAIL"])
def test_bigquery_has_one_column_however_it_is_spelt(world, column):
    world.write(sql("job", ["u"], "g", "SELECT Email AS a, LOWER(email) AS b FROM u", BIGQUERY))
    world.write(writer("report", "u", "eMail"))

    lines = down(world, f"out.c-shop.u.{column}")

    assert {" g.a", " g.b", "config.report (names it)"} <= set(lines)


@pytest.mark.parametrize(
    ("files", "why"),
    [
        (
            sql("job", ["u"], "g", 'SELECT "a" AS "x" FROM "u";\nCALL tidy()'),
            "the SQL of config.job is not analysed: CALL (job.sql:3)",
        ),
        (
            sql("job", ["u"], "g", 'SELECT * FROM "u"'),
            "the SQL of config.job does not settle them (job.sql:1)",
        ),
        (python("job", ["u"], ["g"]), "config.job does not list the columns that it writes (job.yaml:"),
        (writer("report", "g"), "nothing in these files writes or declares it"),
    ],
)
def test_it_says_why_a_column_is_not_known(world, files, why):
    world.write(files)

    world.run("lineage", "out.c-shop.g.x").expect(
        1, why, "`kbc-iac lineage out.c-shop.g` traces the whole table"
    )
