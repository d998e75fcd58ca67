"""What `validate` finds in the files alone. Each mistake stands beside a correct project that looks much like it."""

import pytest

from tests.support.files import config, flow
from tests.support.pipelines import (
    BIGQUERY,
    COPY,
    DAILY,
    DAILY_SQL,
    PYTHON,
    RAW,
    SNOWFLAKE,
    WRITER,
    alarms,
    daily,
    export,
    extractor,
    findings,
    in_phases,
    line_of,
    transformation,
    writer,
)
from tests.support.storage import alias, table

COPY_ALL = 'CREATE TABLE "copy" AS SELECT * FROM "daily";'
IN_BIGQUERY = daily(DAILY_SQL.replace('"', "`"), component=BIGQUERY)
IGNORED = {"name": "total", "dbName": "total", "type": "IGNORE"}


def copy(code=COPY_ALL, reads=(DAILY,), **fields):
    return transformation("copy", code, reads, [COPY], **fields)


def select(columns, source='"daily"'):
    return f'CREATE TABLE "copy" AS SELECT {columns} FROM {source};'


def declared(*columns, **fields):
    return {"table.yaml": table(*columns, bucket="out.c-shop", name="daily", **fields)}


def view(**fields):
    return {"view.yaml": alias(DAILY, **fields)}


def nightly(*tasks, **fields):
    return {"nightly.yaml": in_phases(*tasks, **fields)}


TYPED = (DAILY, {"column_types": [{"source": "day", "destination": "date"}]})
INLINE = {"key": "inline", "run": WRITER, "configData": export("total")}
UPDATER = transformation("update", 'ALTER TABLE "daily" ADD COLUMN "tax" INT;', [DAILY], [DAILY])
FROM_VARIABLE = copy(select('"{{ name }}"'), variables={"values": {"name": "set_by_flow"}})
IN_RAW = {
    "rates.yaml": config("Rates", component="ex-generic-v2", parameters={"config": {"outputBucket": "raw"}})
}
TWO_ROWS = {"db.yaml": config("DB", ["orders", "rates"])} | writer(
    table="${ref.config.db.default_bucket}.orders"
)
MISTAKES = {  # the alarm, the project that gets it, and one that gets none
    "an input that is not mapped": ("unmapped-table daily.sql", daily(reads=()), daily()),
    "an input whose table is not known": (
        "unmapped-table daily.sql",
        daily(reads=[(RAW, {"destination": "other"})]),
        daily(reads=[(RAW, {"source": None, "source_search": {"key": "k", "value": "v"}})]),
    ),
    "an output in the wrong case": (
        "missing-output daily.yaml",
        daily(DAILY_SQL.replace('"daily"', "daily")),
        daily(),
    ),
    "an output that is written in place": (
        "missing-output daily.yaml",
        daily(writes=[DAILY, COPY]),
        daily(writes=[DAILY, (COPY, {"source": None, "unload_strategy": "direct-grant"})]),
    ),
    "an output after SQL that is not analysed": (
        "missing-output daily.yaml",
        daily(writes=[COPY]),
        daily("CALL build();", writes=[COPY]),
    ),
    "a writer's item": (
        "unknown-column report.yaml",
        daily() | writer("total"),
        daily() | writer("day", IGNORED),
    ),
    "a writer's item that its mapping leaves out": (
        "unknown-column report.yaml",
        writer("day", "orders", mapping={"columns": ["day"]}),
        writer("day", mapping={"columns": ["day", "orders"]}),
    ),
    "a mapping's filter": (
        "unknown-column report.yaml",
        daily() | writer(mapping={"where_column": "country", "where_values": ["CZ"]}),
        daily() | writer("_timestamp", mapping={"where_column": "", "where_values": []}),
    ),
    "case, which only Snowflake minds": (
        "unknown-column report.yaml",
        daily() | writer("Day"),
        IN_BIGQUERY | writer("Day"),
    ),
    "a column of SQL's input": (
        "unknown-column copy.sql",
        daily() | copy(select('"total"')),
        copy(select('"total"')),
    ),
    "a column that a mapping renames": (
        "unknown-column copy.sql",
        copy(select('"day"'), [TYPED]),
        copy(select('"date"'), [TYPED]),
    ),
    "a column behind SELECT *": (
        "unknown-column report.yaml",
        daily() | copy() | writer("total", table=COPY),
        daily() | copy() | writer("revenue", table=COPY),
    ),
    "a column behind an alias": (
        "unknown-column report.yaml",
        daily() | view(columns=["day"]) | writer("orders", table="in.c-raw.view"),
        daily() | view() | writer("orders", table="in.c-raw.view"),
    ),
    "an alias's column": (
        "unknown-column view.yaml",
        daily() | view(columns=["total"]),
        daily() | view(columns=["day"]),
    ),
    "a table that Snowflake reads from Storage": (
        "unknown-column copy.sql",
        daily() | copy(select('"total"', '"out.c-shop"."daily"'), ()),
        daily() | copy(select('"day"', '"out.c-shop"."daily"'), ()),
    ),
    "a table that BigQuery reads from Storage": (
        "unknown-column copy.sql",
        IN_BIGQUERY | copy("CREATE TABLE copy AS SELECT total FROM out_c_shop.daily", (), component=BIGQUERY),
        IN_BIGQUERY
        | copy("CREATE TABLE copy AS SELECT DAY FROM `out_c_shop`.`daily`", (), component=BIGQUERY),
    ),
    "an extractor's columns": ("unknown-column daily.sql", extractor("day") | daily(), extractor() | daily()),
    "a primary key": (
        "unknown-column daily.yaml",
        daily(writes=[(DAILY, {"primary_key": ["id"]})]),
        daily(writes=[(DAILY, {"primary_key": ["day"]})]),
    ),
    "a delete filter": (
        "unknown-column daily.yaml",
        daily(writes=[(DAILY, {"delete_where_column": "id", "delete_where_values": ["1"]})]),
        daily(writes=[(DAILY, {"delete_where_column": "day", "delete_where_values": ["1"]})]),
    ),
    "a column of one of two producers": (
        "unknown-column report.yaml",
        daily() | writer("total"),
        daily() | writer("total") | transformation("more", "pass", writes=[DAILY], component=PYTHON),
    ),
    "a column whose name Keboola rewrites": (
        "unknown-column report.yaml",
        daily() | writer("net_revenue"),
        daily(DAILY_SQL.replace('"revenue"', '"net revenue"')) | writer("net_revenue"),
    ),
    "a column beside one that Keboola rewrites": (
        "unknown-column report.yaml",
        daily(DAILY_SQL.replace('"revenue"', '"_loaded_at"')) | writer("total"),
        daily(DAILY_SQL.replace('"revenue"', '"_loaded_at"')) | writer("day", "loaded_at"),
    ),
    "a column of a table that another job updates in place": (
        "unknown-column report.yaml",
        daily() | UPDATER | writer("total"),
        daily() | UPDATER | writer("day", "tax"),
    ),
    "a name that a flow supplies": (
        "unknown-column copy.sql",
        daily() | FROM_VARIABLE | nightly("config.copy"),
        daily() | FROM_VARIABLE | nightly({"key": "set", "set": "name", "value": "day"}, "config.copy"),
    ),
    "a later job that only shares the bucket": (
        "read-before-write nightly.yaml",
        IN_RAW | daily() | nightly("config.daily", "config.rates"),
        IN_RAW | extractor() | daily() | nightly("config.daily", "config.rates"),
    ),
    "a later task that runs one row": (
        "read-before-write nightly.yaml",
        TWO_ROWS | nightly("config.report", "config.db"),
        TWO_ROWS | nightly("config.report", {"key": "t", "run": "config.db", "configRowIds": ["rates"]}),
    ),
    "a declared table that nothing is known to load": (
        "unknown-column report.yaml",
        declared("day") | writer("total"),
        declared("day") | writer("total") | daily("pass", component=PYTHON),
    ),
    "a task with its own body": (
        "unknown-column nightly.yaml",
        daily() | nightly(INLINE),
        daily() | {"nightly.yaml": flow("F", INLINE | {"enabled": False}, "config.daily")},
    ),
    "a disabled writer": (
        "unknown-column report.yaml",
        daily() | writer("total"),
        daily() | writer("total", disabled=True),
    ),
    "inputs that are left to the UI": (
        "unmapped-table daily.sql",
        daily(reads=(), ignore=["/description"]),
        daily(reads=(), ignore=["/configuration/storage/input"]),
    ),
    "a declared column": (
        "table-mismatch daily.sql",
        daily() | declared("day", "orders", "revenue", "tax"),
        daily() | declared("day", "orders"),
    ),
    "a declared key": (
        "table-mismatch daily.yaml",
        daily() | declared("day", primary_key=["day"]),
        daily(writes=[(DAILY, {"primary_key": ["day"]})]) | declared("day", primary_key=["day"]),
    ),
    "a key that Python may set": (
        "table-mismatch daily.yaml",
        daily("pass", writes=[(DAILY, {"primary_key": ["id"]})], component=PYTHON)
        | declared("day", primary_key=["day"]),
        daily("pass", component=PYTHON) | declared("day", primary_key=["day"]),
    ),
    "a load into an alias": (
        "table-mismatch daily.yaml",
        daily() | declared(alias={"source": RAW}),
        daily() | view(),
    ),
    "a reader before its producer": (
        "read-before-write nightly.yaml",
        daily() | writer() | nightly("config.report", "config.daily"),
        daily() | writer() | nightly("config.daily", "config.report"),
    ),
    "the same in a legacy flow": (
        "read-before-write nightly.yaml",
        daily() | writer() | nightly("config.report", "config.daily", legacy=True),
        daily() | writer() | nightly("config.daily", "config.report", legacy=True),
    ),
    "the same through a nested flow": (
        "read-before-write nightly.yaml",
        daily()
        | writer()
        | {"inner.yaml": flow("I", "config.daily")}
        | nightly("config.report", "flow.inner"),
        daily()
        | writer()
        | {"inner.yaml": flow("I", "config.daily")}
        | nightly("flow.inner", "config.report"),
    ),
    "the same through an alias": (
        "read-before-write nightly.yaml",
        daily() | view() | writer(table="in.c-raw.view") | nightly("config.report", "config.daily"),
        daily() | view() | writer(table="in.c-raw.view") | nightly("config.daily", "config.report"),
    ),
    "the same with a default bucket": (
        "read-before-write nightly.yaml",
        {"db.yaml": config("DB")}
        | writer(table="${ref.config.db.default_bucket}.x")
        | nightly("config.report", "config.db"),
        {"db.yaml": config("DB")} | writer() | nightly("config.report", "config.db"),
    ),
    "a producer that runs twice": (
        "read-before-write nightly.yaml",
        daily() | writer() | nightly("config.report", {"key": "again", "run": "config.daily"}),
        daily()
        | writer()
        | nightly("config.daily", "config.report", {"key": "again", "run": "config.daily"}),
    ),
    "a reader that feeds its producer": (
        "read-before-write nightly.yaml",
        daily() | copy() | nightly("config.copy", "config.daily"),
        daily(reads=[RAW, COPY]) | copy() | nightly("config.copy", "config.daily"),
    ),
}


@pytest.mark.parametrize("case", MISTAKES)
def test_a_mistake_is_found_and_its_correct_twin_is_left_alone(make_world, case):
    expected, wrong, right = MISTAKES[case]
    for files, alarmed in ((wrong, [expected]), (right, [])):
        world = make_world()
        world.write(files)
        assert alarms(world) == alarmed
        world.run("validate").expect(0)


def test_a_finding_points_at_the_name_and_says_why(world):
    world.write(
        daily()
        | writer("day", "revenu")
        | copy('-- Copies it.\nCREATE TABLE "copy" AS\nSELECT\n  day\nFROM "daily";')
    )

    in_sql, in_writer = findings(world)

    assert (line_of(world, in_sql), line_of(world, in_writer)) == ("day", '"name": "revenu",')
    assert in_sql["hint"] == 'did you mean "day"? Snowflake turns a name with no quotes into upper case'
    assert in_writer["hint"] == 'did you mean "revenue"?'
    assert in_writer["message"] == (
        f"config.report.rows.main reads {DAILY}.revenu, which is not written by config.daily, "
        "so it fails in a fresh project"
    )


def test_shared_code_and_variables_are_filled_in(world):
    rows = [{"key": "make", "file": "make.sql"}]
    library = config("L", rows, "keboola.shared-code") | {"configuration": {"componentId": SNOWFLAKE}}
    codes = [{"name": "Shared", "shared": "config.library.rows.make"}, {"name": "Own", "file": "daily.sql"}]
    own = 'CREATE TABLE "daily" AS\nSELECT "{{ name }}" FROM "second";'
    world.write(
        {
            "library.yaml": library,
            "make.sql": 'CREATE TABLE "first" ("a" INT);\nCREATE TABLE "second" LIKE "first";',
        }
    )

    for name, expected in (("a", []), ("b", [("daily.sql", 2)])):
        world.write(daily(own, blocks=[{"name": "B", "codes": codes}], variables={"values": {"name": name}}))
        assert [(found["file"], found["line"]) for found in findings(world)] == expected


def test_sql_that_is_not_analysed_gets_a_note_and_no_alarm(world):
    world.write(
        daily("CREATE TABLE a (b INT);\nEXECUTE IMMEDIATE 'x';\n" + select("c", "d")) | writer("total")
    )

    world.run("validate", "--strict").expect(
        0, "daily.sql:2: note[not-analysed]", "EXECUTE IMMEDIATE", "0 warnings"
    )


def test_a_chain_of_any_length_is_followed_and_a_loop_ends(world):
    def link(number, source):
        code = f'CREATE TABLE "t{number}" AS SELECT * FROM "{source.rpartition(".")[2]}";'
        return transformation(f"step{number:03}", code, [source], [f"out.c-chain.t{number}"])

    world.write(daily() | writer("total", key="a-report", table="out.c-chain.t399") | link(0, DAILY))
    for number in range(1, 400):
        world.write(link(number, f"out.c-chain.t{number - 1}"))
    assert alarms(world) == ["unknown-column a-report.yaml"]

    world.write(link(0, "out.c-chain.t399"))
    assert alarms(world) == []


def test_an_entry_of_allow_accepts_only_its_own_subject(world):
    world.write(daily() | writer("total", "tax", allow=[f"unknown-column:{DAILY}.total"]))
    assert [line_of(world, found) for found in findings(world)] == ['"name": "tax",']

    world.write(writer("total", "tax", allow=["unknown-column"]))
    assert findings(world) == []


@pytest.mark.parametrize("command", ["validate", "plan"])
def test_a_sensitive_value_is_masked_in_either_case(world, command):
    world.settings('sensitive = ["client"]\n[variables]\nclient = "canary_holdings"')
    world.write(daily() | copy(select('"${var.client}", ${var.client}')))

    run = world.run(command).expect(0, "unknown-column", "(sensitive)")

    assert "canary" not in run.text.lower()


@pytest.mark.parametrize("command", ["validate", "plan", "lineage"])
def test_sql_does_not_split_a_sensitive_value_into_names(world, command):
    world.settings('sensitive = ["salt"]\n[variables]\nsalt = "canary-Zq81x"')
    world.write(daily() | copy(select('SHA2("day" || ${var.salt}) AS "hash"')))

    text = world.run(command).expect(0, "not analysed").text.lower()

    assert "canary" not in text
    assert "zq81x" not in text
