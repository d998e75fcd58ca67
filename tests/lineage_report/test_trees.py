"""What `lineage` finds, read from its text."""

import re
from contextlib import chdir

import pytest

from tests.support.corpus import corpus_cases, read_json
from tests.support.files import config, flow
from tests.support.lineage_files import EVERY_KIND_OF_EDGE, extractor, python, sql, writer
from tests.support.world import run_command


def tree(world, subject, direction, *arguments):
    """The lines below the root, with a space for each level, and without the bucket and the places in YAML."""
    text = world.run("lineage", subject, *arguments).expect(0).out.replace("out.c-shop.", "")
    section = re.search(rf"^{direction}:(.*?)\n\n", text, re.M | re.S)[1]
    lines = [re.sub(r"  \S+\.yaml(:\d+)?$", "", line[2:]) for line in section.splitlines()[2:]]
    return [re.sub(r"[│ ]  (?=.*─)", " ", line).replace("├─ ", "").replace("└─ ", "") for line in lines]


def up(world, subject, *arguments):
    return tree(world, subject, "Upstream", *arguments)


def down(world, subject, *arguments):
    return tree(world, subject, "Downstream", *arguments)


@pytest.fixture
def project(world):
    world.write(EVERY_KIND_OF_EDGE)
    return world


def test_a_column_comes_from_each_column_in_its_expression(project):
    assert up(project, "out.c-shop.orders.total") == [
        "config.clean  clean.sql:2",
        " raw.count",
        "  config.db",
        " raw.price",
        "  config.db",
    ]


def test_a_column_goes_to_the_writer_that_names_it_and_possibly_through_other_code(project):
    assert down(project, "out.c-shop.raw.price") == [
        "config.clean  clean.sql:2",
        " orders.total",
        "  possibly config.dynamic (not analysed)",
        "   possibly audit",
        "  config.report (names it)",
        "  config.score (takes every column)",
        "   possibly scores",
        "    config.ranking",
    ]
    assert "config.report (names it)" not in down(project, "out.c-shop.orders.id")


def test_a_column_that_python_writes_possibly_comes_from_any_input(project):
    assert up(project, "out.c-shop.scores.rank")[:3] == ["config.score", " possibly orders", "  config.clean"]


def test_a_filter_is_a_read(project):
    assert down(project, "out.c-shop.raw.paid")[:2] == [
        "config.clean (names it)  clean.sql:2",
        " possibly orders",
    ]


def test_it_says_what_it_cannot_see(project):
    run = project.run("lineage", "out.c-shop.audit")

    run.expect(0, "Downstream: none in these files.", "Other things may read the data too")
    run.expect(0, "config.dynamic: EXECUTE IMMEDIATE  dynamic.sql:3")
    assert "EXECUTE" not in project.run("lineage", "config.ranking").expect(0).out


def test_a_column_is_followed_through_stars_whose_columns_are_not_known(world):
    world.write(
        sql("first", ["raw"], "a", 'SELECT * FROM "raw"')
        | sql("second", ["a"], "b", 'SELECT *, 1 AS "one" FROM "a"')
        | sql("side", ["raw"], "c", 'SELECT * FROM "raw"')
        | writer("report", "b", "total", "one")
    )

    assert up(world, "out.c-shop.b.total")[1::2] == [" a.total", "   raw.total"]
    assert up(world, "out.c-shop.b.one") == ["config.second (names no input column for it)  second.sql:2"]
    assert down(world, "out.c-shop.raw.total")[-3:] == [
        "    config.report (names it)",
        "config.side  side.sql:1",
        " c.total",
    ]


@pytest.mark.parametrize("selected", ['"total"', "*"])
def test_a_name_that_either_table_may_have_is_only_possible(world, selected):
    query = f'SELECT {selected} FROM "a" JOIN "b" ON "a"."id" = "b"."key"'
    world.write(sql("join", ["a", "b"], "both", query) | writer("report", "both", "total"))

    assert up(world, "out.c-shop.both.total")[1:] == [" possibly a.total", " possibly b.total"]


def test_a_name_that_cannot_be_followed_leads_to_the_tables_that_may_have_it(world):
    world.write(sql("join", ["a", "b"], "both", 'SELECT SUM(\n"price"\n) AS "total" FROM "a", "b"'))

    assert up(world, "out.c-shop.both.total")[1:] == [" possibly a", " possibly b"]
    assert down(world, "out.c-shop.a.price") == [
        "possibly config.join (names it)  join.sql:3",
        " possibly both",
    ]


def test_a_row_that_is_read_as_one_value_leads_to_its_table(world):
    query = 'SELECT "row":"Id" AS "id" FROM (SELECT OBJECT_CONSTRUCT(*) AS "row" FROM "a")'
    world.write(sql("unpack", ["a"], "b", query) | writer("report", "a", "Id"))

    assert up(world, "out.c-shop.b.id")[1:] == [" possibly a"]
    assert "possibly config.unpack" in down(world, "out.c-shop.a.Id")


def test_a_star_that_leaves_out_a_column_still_passes_on_the_others(world):
    world.write(sql("most", ["a"], "b", 'SELECT * EXCLUDE ("x") FROM "a"') | writer("report", "a", "total"))

    assert any("config.most" in line for line in down(world, "out.c-shop.a.total"))


def test_bigquery_ignores_the_case_of_a_column(world):
    bigquery = "keboola.google-bigquery-transformation"
    world.write(sql("sum", ["a"], "b", "SELECT x AS Total FROM a", bigquery) | writer("report", "b", "total"))

    assert down(world, "out.c-shop.a.x")[1:] == [" b.Total", "  config.report (names it)"]


def test_an_alias_passes_columns_on(world):
    alias = {"kind": "table", "bucket": "out.c-shop", "alias": {"source": "out.c-shop.a"}}
    world.write({"view.yaml": alias} | writer("report", "view", "total"))

    assert up(world, "table.view.total") == ["table.view", " a.total"]
    assert up(world, "table.view") == ["table.view (an alias)", " a"]


def test_an_extractor_that_names_no_table_possibly_writes_those_in_its_bucket(world):
    world.write({"db.yaml": config("Db")} | writer("report", "in.c-keboola-ex-db-mysql-db.orders"))

    assert up(world, "config.report")[1] == " possibly config.db (fills the bucket)"


def test_a_flow_stands_for_its_jobs(project):
    project.write({"nightly.yaml": flow("Nightly", "config.score")})

    assert down(project, "flow.nightly") == ["scores", " config.ranking"]


def test_a_row_goes_by_its_key(world):
    row = {"key": "orders", "id": "123", "name": "Orders"}
    row["configuration"] = {"parameters": {"outputTable": "out.c-shop.raw"}}
    world.write({"db.yaml": config("Db", [row])})

    assert down(world, "config.db.rows.orders") == down(world, "config.db") == ["raw"]


def test_a_resource_without_tables_says_so(world):
    world.write({"db.yaml": config("Db")})

    world.run("lineage", "config.db").expect(0, "config.db reads and writes no table that these files name.")
    world.run("lineage").expect(0, "0 tables and 0 jobs.")


def test_diamonds_are_not_repeated(world):
    for level in range(30):
        world.write(python(f"job{level}", [f"a{level}", f"b{level}"], [f"a{level + 1}", f"b{level + 1}"]))

    assert len(down(world, "out.c-shop.a0")) < 30 * 5


def test_a_cycle_ends(world):
    world.write(sql("there", ["a"], "b", 'SELECT * FROM "a"') | sql("back", ["b"], "a", 'SELECT * FROM "b"'))
    world.write(writer("report", "b", "total"))

    assert up(world, "out.c-shop.a.total")[-1] == "   a.total (see above)"
    world.run("lineage").expect(0, "config.there", "config.back", "2 tables and 3 jobs.")


def test_a_long_chain_stays_near_the_margin(world):
    for step in range(1000):
        world.write(sql(f"job{step}", [f"t{step}"], f"t{step + 1}", f'SELECT * FROM "t{step}"'))
    world.write(writer("report", "t1000", "total"))

    lines = down(world, "out.c-shop.t0.total")

    assert lines[-1].endswith("config.report (names it)")
    assert max(map(len, lines)) < 80


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        ("config.claen", 'did you mean "config.clean"?'),
        ("out.c-shop.order", 'did you mean "out.c-shop.orders"?'),
        ("out.c-shop.order.total", 'did you mean "out.c-shop.orders.total"?'),
        ("orders.total", 'did you mean "out.c-shop.orders.total"?'),
        ("out.c-shop.orders.TOTAL", 'did you mean "total"?'),
        ("out.c-shop.orders.xyz", 'out.c-shop.orders has no column "xyz"'),
        ("out.c-shop.raw.xyz", "whose columns are not all known"),
        ("", "TABLE.COLUMN"),
    ],
)
def test_an_unknown_subject(project, subject, message):
    project.run("lineage", subject).expect(1, "unknown-address", message)


def test_one_argument_is_a_subject_unless_it_holds_a_project(project):
    (project.directory / "out.c-shop.orders").mkdir()
    with chdir(project.directory):
        for subject in ("out.c-shop.orders", "out.c-shop.orders.total", "config.clean"):
            run_command(["lineage", subject], {}).expect(0, "Upstream:")
        run_command(["lineage", "./missing"], {}).expect(1, "no-settings")
        run_command(["lineage", ".", "a", "b"], {}).expect(1, "give one subject")
    with chdir(project.directory.parent):
        run_command(["lineage", project.directory.name], {}).expect(0, "4 tables and 6 jobs.")


@pytest.fixture
def two_projects(world):
    world.settings(f'[environments.finance]\nurl = "{world.url}"\nproject_id = 77', project_id=76)
    here, there = {"environments": ["prod"]}, {"environments": ["finance"]}
    link = {"kind": "bucket", "stage": "in", "link": {"project": 76, "bucket": "out.c-shop"}}
    world.write(
        extractor("db", "raw", **here)
        | sql("clean", ["raw"], "orders", 'SELECT "price" AS "total" FROM "raw"', **here)
        | {"linked.yaml": link | there}
        | sql("copy", ["in.c-linked.orders"], "books", 'SELECT * FROM "orders"', **there)
        | writer("report", "books", "total", **there)
    )
    return world


def test_a_column_is_followed_through_a_linked_bucket(two_projects):
    assert [line.strip() for line in down(two_projects, "out.c-shop.raw.price", "--env", "*")[:7]] == [
        "prod: config.clean  clean.sql:2",
        "prod: orders.total",
        "finance: bucket.linked",
        "finance: in.c-linked.orders.total",
        "finance: config.copy  copy.sql:1",
        "finance: books.total",
        "finance: config.report (names it)",
    ]
    assert up(two_projects, "config.report", "--env", "*")[-1].strip() == "prod: config.db"


def test_a_link_to_a_project_that_is_not_selected_ends_the_path(two_projects):
    lines = up(two_projects, "in.c-linked.orders", "--env", "finance")

    assert lines == ["bucket.linked (a link to a project that --env does not select)"]


def test_a_link_does_not_lead_to_another_stack(two_projects):
    two_projects.edit(
        "kbc-iac.toml", f'{two_projects.url}"\nproject_id = 77', 'https://x.test"\nproject_id = 77'
    )

    assert len(up(two_projects, "in.c-linked.orders", "--env", "*")) == 1


@pytest.mark.parametrize("file", corpus_cases("projects"))
def test_a_real_project_in_every_format(world, file):
    world.sandbox.load_snapshot(read_json(file))
    world.run("pull").expect(0)

    for output_format in ("text", "mermaid", "html", "json"):
        world.run("lineage", "--format", output_format).expect(0)
