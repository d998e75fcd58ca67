"""What a plan says that its changes will reach or break."""

import html
import re
import subprocess
import sys

import pytest

import kbc_iac
from kbc_iac.github.plan_artifacts import PlanResults, public_plan
from kbc_iac.render.markdown import plans_markdown
from tests.support.copies import snapshot
from tests.support.files import config
from tests.support.pipelines import (
    COPY,
    DAILY,
    DAILY_SQL,
    PYTHON,
    RAW,
    SHEETS,
    WRITER,
    alarms,
    daily,
    export,
    extractor,
    findings,
    impact,
    in_phases,
    line_of,
    sheet,
    transformation,
    writer,
)
from tests.support.storage import add_second_environment, dropped, storage_of, table

REPORT = "config.report.rows.main"
CHANGED = {f"changed {DAILY}": [f"reaches {REPORT}"]}
SCHEDULES = [{"key": "morning", "cron": "15 5 * * *", "timezone": "Europe/Prague"}]


@pytest.fixture
def shop(world):
    nightly = in_phases("config.db", "config.daily", "config.report", schedules=SCHEDULES)
    world.write(extractor() | daily() | writer("day", "orders") | {"nightly.yaml": nightly})
    world.apply()
    return world


def load(world, table_id, *columns):
    """Creates a table, as a job does."""
    storage_of(world).with_bucket(table_id.rpartition(".")[0]).table(*columns, id=table_id)


def rename(world):
    world.edit("daily.sql", 'AS "orders"', 'AS "count"')


def test_a_renamed_column_breaks_its_producer_and_those_who_name_it(shop):
    load(shop, DAILY, "day", "orders", "revenue")
    shop.ui.create(f"{SHEETS}/912", configuration=sheet())
    shop.ui.create(f"{WRITER}/7", configuration=export("orders"))
    shop.ui.create(f"{WRITER}/8", configuration=export("day"))
    rename(shop)

    dropped_entry, added_entry = shop.plan()["impact"]

    assert {name: dropped_entry[name] for name in ("address", "table", "column", "change")} == {
        "address": "config.daily",
        "table": DAILY,
        "column": "orders",
        "change": "dropped",
    }
    assert [
        [reader[name] for name in ("address", "component", "id", "row", "breaks")]
        for reader in dropped_entry["readers"]
    ] == [
        [REPORT, WRITER, "report", "main", True],
        [None, WRITER, "7", None, True],
        [None, SHEETS, "912", None, False],
    ]
    assert (added_entry["column"], [reader["id"] for reader in added_entry["readers"]]) == ("count", ["912"])
    assert [(found["code"], line_of(shop, found)) for found in findings(shop, "plan")] == [
        ("dropped-column", 'COUNT(*) AS "count",'),
        ("unknown-column", '"name": "orders",'),
    ]


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_the_plan_and_the_comment_end_with_it(shop, output_format):
    shop.ui.create(f"{SHEETS}/912", configuration=sheet())
    rename(shop)

    text = shop.run("plan", "--format", output_format).expect(0).out
    lines = re.sub(r"(?m)<[^>]*>|^(```.*|-)", "", html.unescape(text[text.rindex("Impact") :])).splitlines()

    assert [" ".join(line.split()) for line in lines if line.strip()][1:6] == [
        f'{DAILY} loses the column "orders" and gains "count" (daily.sql:4)',
        "breaks config.daily its next load fails while Storage has the column",
        f"breaks {REPORT} report.yaml:21",
        f"reaches {SHEETS}/912 (not managed), which takes every column",
        "next run: flow.nightly, 05:15 Europe/Prague",
    ]


def test_it_is_no_part_of_the_digest(shop):
    rename(shop)
    before = shop.plan()
    shop.ui.create(f"{SHEETS}/912", configuration=sheet())
    after = shop.plan()

    assert before["impact"] != after["impact"]
    assert before["digest"] == after["digest"]


def test_a_column_is_followed_through_select_star(shop):
    shop.write(transformation("copy", 'CREATE TABLE "copy" AS SELECT * FROM "daily";', [DAILY], [COPY]))
    shop.write(writer("revenue", key="far", table=COPY))
    shop.apply()
    shop.edit("daily.sql", ',\n  SUM("total") AS "revenue"', "")

    assert impact(shop) == {
        f"dropped {COPY}.revenue": ["breaks config.far.rows.main"],
        f"dropped {DAILY}.revenue": ["reaches config.copy"],
    }
    assert alarms(shop, "plan") == [
        "dropped-column copy.sql",
        "dropped-column daily.sql",
        "unknown-column far.yaml",
    ]


def test_sql_breaks_only_if_it_certainly_names_the_column(shop):
    def reading(key, query, **fields):
        return transformation(key, f"CREATE TABLE t AS {query};", [DAILY, RAW], **fields)

    shop.write(reading("joins", 'SELECT "orders" FROM "daily" JOIN "orders" USING ("day")'))
    shop.write(reading("other", 'SELECT o."orders", d."day" FROM "daily" d, "orders" o'))
    shop.write(transformation("calls", "CALL build();", [DAILY]))
    shop.write(transformation("model", "pass", [DAILY], component=PYTHON))
    shop.write(transformation("comment", '-- "out.c-shop"."daily"\nCREATE TABLE t (a INT);'))
    shop.apply()
    rename(shop)

    assert impact(shop)[f"dropped {DAILY}.orders"] == [
        "breaks config.joins",
        f"breaks {REPORT}",
        "reaches config.calls",
        "reaches config.model",
    ]


def test_a_reader_that_is_changed_with_its_producer_does_not_break(shop):
    rename(shop)
    shop.write(writer("day", "count"))

    assert impact(shop)[f"dropped {DAILY}.orders"] == []
    assert alarms(shop, "plan") == ["dropped-column daily.sql"]


def test_only_does_not_hide_a_break_in_another_file(shop):
    rename(shop)
    shop.write(writer("day", "count"))

    assert "unknown-column report.yaml" in alarms(shop, "plan", "--only", "config.daily")


def test_each_of_two_producers_is_compared_with_itself(shop):
    shop.write(transformation("again", DAILY_SQL, [RAW], [DAILY]))
    shop.apply()
    rename(shop)

    assert alarms(shop, "plan") == ["dropped-column daily.sql"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("SELECT", "-- By day.\nselect /* all */", {}),
        ('\n  "day",\n ', ' "day",', {}),
        ('"day",', '"day", MIN("total") AS "least",', {f"added {DAILY}.least": []}),
        ("GROUP BY", 'WHERE "total" > 0 GROUP BY', CHANGED),
        ("CREATE", "ALTER SESSION SET TIMEZONE = 'UTC';\nCREATE", CHANGED),
        ("GROUP BY 1;", 'GROUP BY 1;\nDELETE FROM "daily";', CHANGED),
        ("GROUP BY 1;", 'GROUP BY 1;\nCREATE TABLE "t" ("a" INT);\nDELETE FROM "t";', {}),
        ("GROUP BY 1;", 'GROUP BY 1;\nTRUNCATE TABLE "daily";', CHANGED),
        ("GROUP BY 1;", 'GROUP BY 1;\nUPDATE "daily" SET "day" = 1;', CHANGED),
        ("GROUP BY 1;", 'GROUP BY 1;\nCREATE TABLE "unused" ("a" INT);', {}),
    ],
)
def test_a_harmless_edit_raises_no_alarm(shop, old, new, expected):
    shop.edit("daily.sql", old, new)

    assert (impact(shop), alarms(shop, "plan")) == (expected, [])


def test_a_change_reaches_a_table_through_those_that_it_is_made_from(shop):
    two_steps = (
        'CREATE TABLE "paid" AS SELECT * FROM "orders" WHERE "total" > {{ least }};'
        + DAILY_SQL.replace('FROM "orders"', 'FROM "paid"')
    )
    code = two_steps + 'CREATE TABLE "copy" AS SELECT "day" FROM "orders";'
    shop.write(daily(code, writes=[DAILY, COPY], variables={"values": {"least": "1"}}))
    shop.apply()

    shop.write(daily(code, writes=[DAILY, COPY], variables={"values": {"least": "2"}}))
    assert list(impact(shop)) == [f"changed {DAILY}"]

    filtered = (RAW, {"where_column": "day", "where_values": ["1"]})
    shop.write(daily(code, [filtered], [DAILY, COPY], variables={"values": {"least": "1"}}))
    assert list(impact(shop)) == [f"changed {COPY}", f"changed {DAILY}"]


def test_a_new_name_or_a_new_pipeline_has_no_impact(world):
    world.write(extractor() | daily() | writer("day"))
    assert impact(world) == {}

    world.apply()
    world.write(extractor(description="Orders"))
    assert impact(world) == {}


def test_storage_gives_the_columns_of_an_extractors_table(shop):
    load(shop, RAW, "day", "total")
    shop.edit("daily.sql", '"total"', '"amount"')
    (found,) = findings(shop, "plan")
    assert found["message"] == f"config.daily reads {RAW}.amount, which is not in Storage"

    shop.edit("db.yaml", '"tableName": "orders"', '"tableName": "orders_v2"')  # which may have the column
    assert findings(shop, "plan") == []


def test_an_old_column_in_storage_serves_its_reader_but_not_in_a_fresh_project(shop):
    load(shop, DAILY, "day", "orders", "revenue", "old")
    shop.write(writer("old"))

    assert (alarms(shop, "plan"), alarms(shop)) == ([], ["unknown-column report.yaml"])


def test_drift_repeats_a_dropped_column_while_storage_has_it(shop):
    load(shop, DAILY, "day", "orders", "revenue")
    shop.edit("daily.sql", ',\n  SUM("total") AS "revenue"', "")
    assert alarms(shop, "drift") == []  # it is not applied yet

    shop.apply()
    assert (alarms(shop, "drift"), alarms(shop, "plan")) == (["dropped-column daily.sql"], [])
    shop.run("drift").expect(0, f"config.daily does not write {DAILY}.revenue")

    storage_of(shop)("DELETE", f"tables/{DAILY}/columns/revenue")
    assert alarms(shop, "drift") == []


def test_a_declared_column_is_removed_in_one_apply_with_no_alarm(shop):
    def declared(*columns):
        return {"table.yaml": table("day", "orders", *columns, bucket="out.c-shop", name="daily")}

    shop.write(declared("revenue"))
    shop.apply()
    shop.edit("daily.sql", ',\n  SUM("total") AS "revenue"', "")
    assert alarms(shop, "plan") == ["dropped-column daily.sql", "table-mismatch daily.sql"]

    shop.write(declared(dropped("revenue")))
    assert (alarms(shop, "plan"), impact(shop)) == ([], {f"dropped {DAILY}.revenue": []})


def test_dropping_a_declared_column_names_the_sql_that_reads_it(world):
    world.write(daily() | {"orders.yaml": table("day", "total")})
    world.apply()
    world.write({"orders.yaml": table("day", dropped("total"))})

    assert impact(world) == {f"dropped {RAW}.total": ["breaks config.daily"]}
    assert alarms(world, "plan") == ["unknown-column daily.sql"]


def test_a_column_is_followed_through_an_alias_that_no_file_declares(shop):
    load(shop, DAILY, "day", "orders", "revenue")
    storage_of(shop).alias("view", DAILY, "out.c-shop")
    shop.write(writer("orders", key="far", table="out.c-shop.view"))
    shop.apply()
    rename(shop)

    assert impact(shop)["dropped out.c-shop.view.orders"] == ["breaks config.far.rows.main"]


@pytest.mark.parametrize(
    "edit",
    [daily(writes=[(COPY, {"source": "daily"})]), daily(disabled=True), {"daily.yaml": None}],
    ids=["redirected", "disabled", "deleted"],
)
def test_a_table_that_loses_its_last_producer_is_reported_on_its_reader(shop, edit):
    shop.write({"nightly.yaml": None})
    shop.apply()
    shop.ui.create(f"{SHEETS}/912", configuration=sheet())
    shop.write(edit)

    assert impact(shop) == {f"orphaned {DAILY}": [f"reaches {REPORT}", f"reaches {SHEETS}/912"]}
    assert [(found["code"], line_of(shop, found)) for found in findings(shop, "plan")] == [
        ("orphaned-table", f'"source": "{DAILY}",')
    ]

    shop.write(transformation("again", DAILY_SQL, [RAW], [DAILY]))
    assert (list(impact(shop)), alarms(shop, "plan")) == ([f"changed {DAILY}"], [])


def test_a_reader_that_accepts_stale_rows_lets_a_strict_plan_delete_the_producer(shop):
    shop.write({"daily.yaml": None, "nightly.yaml": None})
    shop.run("plan", "--strict").expect(1, "error[orphaned-table]")

    shop.write(writer("day", "orders", allow=[f"orphaned-table:{DAILY}"]))
    shop.run("plan", "--strict").expect(0)


def test_a_flow_is_checked_when_it_or_one_of_its_jobs_changes(shop):
    shop.write({"nightly.yaml": in_phases("config.db", "config.report", "config.daily")})
    assert alarms(shop, "plan") == ["read-before-write nightly.yaml"]

    shop.write(writer(table=RAW))
    shop.apply()
    shop.write(writer())
    assert alarms(shop, "plan") == ["read-before-write nightly.yaml"]


def test_a_rollback_says_what_it_breaks(shop):
    shop.edit("daily.sql", '"day",', '"day", MIN("total") AS "least",')
    shop.apply()
    shop.ui.create(f"{WRITER}/7", configuration=export("least"))

    shop.run("rollback", "--auto-approve").expect(0, f'{DAILY} loses the column "least"', f"{WRITER}/7")


def test_a_sensitive_name_is_masked(shop):
    shop.settings('sensitive = ["client"]\n[variables]\nclient = "canary_holdings"')
    shop.edit("daily.sql", 'AS "orders"', 'AS "${var.client}"')

    for output_format in ("text", "markdown", "json"):
        assert "canary" not in shop.run("plan", "--format", output_format).expect(0, "(sensitive)").text


def test_pull_accepts_what_is_broken_already_and_nothing_more(world):
    blocks = [
        {
            "name": "B",
            "codes": [{"name": "C", "script": ['CREATE TABLE "daily" ("day" DATE, "orders" INT);']}],
        }
    ]
    producer = {
        "parameters": {"blocks": blocks},
        "storage": daily()["daily.yaml"]["configuration"]["storage"],
    }
    live = {"keboola.snowflake-transformation/daily": producer, f"{WRITER}/report": export("orders", "total")}
    world.sandbox.load_snapshot(snapshot({key: {"configuration": body} for key, body in live.items()}))

    world.run("pull").expect(0, f"unknown-column:{DAILY}.total")
    world.run("validate", "--strict").expect(0)

    (sql,) = world.directory.rglob("*.sql")
    sql.write_text('CREATE TABLE "daily" ("day" DATE);')
    world.run("validate", "--strict").expect(1, f"{DAILY}.orders")


def test_a_plan_imports_the_sql_parser_only_for_a_change_to_the_data(shop):
    def imports_it():
        line = [sys.executable, "-X", "importtime", "-m", "kbc_iac", "plan", str(shop.directory)]
        run = subprocess.run(line, env=shop.environ, capture_output=True, text=True, check=True)
        return " sqlglot\n" in run.stderr

    assert not imports_it()
    shop.write({"other.yaml": config("Other")})
    assert not imports_it()
    rename(shop)
    assert imports_it()


def test_a_long_list_is_cut_but_never_what_breaks(shop):
    for number in range(12):
        shop.write(
            transformation(
                f"t{number}", 'CREATE TABLE "t" AS SELECT 1 AS "a";', writes=[f"out.c-a{number}.t"]
            )
        )
    shop.apply()
    for number in range(12):
        shop.edit(f"t{number}.sql", "1", "2")
    rename(shop)

    short = shop.run("plan").expect(0, f"breaks  {REPORT}", "3 more tables may change").out
    assert short.count("may get other rows") == 9
    assert shop.run("plan", "--full").out.count("may get other rows") == 12


def test_a_fleet_shows_a_shared_impact_once(usual):
    add_second_environment(usual)
    usual.write(extractor() | daily() | writer("orders"))
    usual.apply("--env", "*")
    rename(usual)

    for output_format in ("text", "markdown"):
        text = usual.run("plan", "--env", "*", "--format", output_format).expect(0).out
        (title,) = [line for line in text.splitlines() if "loses the column" in line]
        assert "in all 2 environments" in title


def test_it_reaches_the_comment_through_the_plans_artifact(shop, tmp_path):
    rename(shop)
    plan = kbc_iac.plan(kbc_iac.load(shop.directory, environ=shop.environ))

    PlanResults([public_plan(plan, "prod")]).save(tmp_path, "prod")

    comment = plans_markdown(PlanResults.gather(tmp_path, ["prod"]).plans)
    assert comment == shop.run("plan", "--format", "markdown").out
    assert "It breaks 2 jobs" in comment


def test_an_extractor_that_starts_to_list_its_columns_drops_the_others_that_storage_has(shop):
    load(shop, RAW, "day", "total")
    shop.write(extractor("day"))

    assert impact(shop) == {f"dropped {RAW}.total": ["breaks config.daily"]}
    assert alarms(shop, "plan") == ["unknown-column daily.sql", "dropped-column db.yaml"]


def test_a_new_producer_is_compared_with_the_one_that_it_replaces(shop):
    shop.write({"daily.yaml": None, "nightly.yaml": None})
    shop.write(transformation("moved", DAILY_SQL.replace('AS "orders"', 'AS "count"'), [RAW], [DAILY]))

    assert impact(shop)[f"dropped {DAILY}.orders"] == [f"breaks {REPORT}"]


def test_a_reader_that_follows_a_change_of_case_does_not_break(shop):
    shop.edit("daily.sql", 'AS "orders"', "AS orders")
    assert impact(shop)[f"dropped {DAILY}.orders"] == [f"breaks {REPORT}"]

    shop.write(writer("day", "ORDERS"))
    assert impact(shop)[f"dropped {DAILY}.orders"] == []


@pytest.mark.parametrize(
    "bystander",
    [
        transformation("update", 'UPDATE "daily" SET "day" = 1;', [DAILY], [DAILY]),
        {"rates.yaml": config("Rates", component="ex-generic-v2", parameters={"outputBucket": "out.c-shop"})},
    ],
    ids=["updates the table", "shares the bucket"],
)
def test_a_job_that_does_not_fill_the_table_hides_no_break(shop, bystander):
    shop.write(bystander | {"nightly.yaml": None})
    shop.apply()
    rename(shop)
    assert [(entry["address"], entry["change"]) for entry in shop.plan()["impact"]] == [
        ("config.daily", "dropped"),
        ("config.daily", "added"),
    ]

    shop.write({"daily.yaml": None})
    assert "orphaned-table report.yaml" in alarms(shop, "plan")


def test_a_column_that_a_job_drops_from_its_own_input_is_caught(world):
    load(world, DAILY, "day", "orders")
    world.write(daily('UPDATE "daily" SET "day" = 1;', [DAILY]) | writer("orders"))
    world.apply()
    world.write({"daily.sql": 'ALTER TABLE "daily" DROP COLUMN "orders";'})

    assert f"breaks {REPORT}" in impact(world)[f"dropped {DAILY}.orders"]
    assert "dropped-column daily.sql" in alarms(world, "plan")


def test_an_unmanaged_reader_does_not_stop_a_strict_plan(shop):
    shop.ui.create(f"{SHEETS}/912", configuration=sheet())
    shop.write({"daily.yaml": None, "nightly.yaml": None, "report.yaml": None})

    shop.run("plan", "--strict").expect(0, f"reaches {SHEETS}/912 (not managed), which gets stale rows")


def test_a_view_passes_on_what_its_table_gets_later(shop):
    code = """
        CREATE TABLE "t" ("day" INT, "orders" INT);
        CREATE VIEW "v" AS SELECT * FROM "t";
        INSERT INTO "t" VALUES (1, 1), (2, 2);
        CREATE TABLE "daily" AS SELECT * FROM "v";
    """
    shop.write({"daily.sql": code})
    shop.apply()
    shop.edit("daily.sql", "(2, 2)", "(2, 3)")

    assert impact(shop) == CHANGED
