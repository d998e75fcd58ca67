"""What a reviewer reads first: a line for each change, code by its file, long creates and deletes in outline."""

import re
from copy import deepcopy

import pytest

from tests.support import storage
from tests.support.corpus import CORPUS, needs_corpus, read_json
from tests.support.files import config, flow, row

SNOWFLAKE = "keboola.snowflake-transformation"
SQL = (
    "-- Orders\nCREATE TABLE a AS\nSELECT 1;\n\n\nCREATE TABLE b AS\nSELECT gross\nFROM a;\n\nDROP TABLE a;\n"
)


def mapping(table, **fields):
    return {"source": f"in.c-shop.{table}", "destination": table, **fields}


def transformation(*inputs, component=SNOWFLAKE, file="revenue.sql", **fields):
    blocks = [{"name": "Build", "codes": [{"name": "Revenue", "file": file}]}]
    body = {"storage": {"input": {"tables": list(inputs)}}} if inputs else {}
    return config("Revenue", component=component, blocks=blocks, configuration=body) | fields


def writer(rows=12):
    def table(number):
        items = [{"name": f"column_{index}", "type": "text"} for index in range(10)]
        body = {"parameters": {"items": items}, "storage": {"input": {"tables": [mapping(f"t{number}")]}}}
        return {"key": f"t{number}", "name": f"Table {number}", "configuration": body}

    rows = [table(number) for number in range(rows)]
    return config("Writer", rows, "keboola.wr-db-pgsql", {"db": {"host": "db.example.com"}})


def orders(*rows, **fields):
    return config("Orders", rows, **{"parameters": {"db": {"host": "db", "port": 1}}} | fields)


def nightly(*tasks, **fields):
    return flow("Nightly", *(tasks or ["config.orders"]), **fields)


def sql(text):
    return {"revenue.yaml": transformation(), "revenue.sql": text}


def python(text):
    component = "keboola.python-transformation-v2"
    return {"revenue.yaml": transformation(component=component, file="a.py"), "a.py": text}


def inputs(*mappings):
    return {"revenue.yaml": transformation(*mappings), "revenue.sql": SQL}


def schedule(**fields):
    schedules = [{"key": "morning", "cron": "0 5 * * *", **fields}]
    return {"orders.yaml": orders(schedules=schedules)}


def columns(*names):
    return {"raw.yaml": storage.bucket(), "orders.yaml": storage.table(*names)}


A, B = mapping("a"), mapping("b")
TASK = {"key": "orders", "run": "config.orders"}
SUMMARIES = {  # summary: (the files that were applied, the files that change)
    "1 SQL statement changed": (sql(SQL), sql(SQL.replace("gross", "net"))),
    "1 SQL statement changed, 1 SQL statement added": (sql(SQL), sql(SQL.replace("1;", "2;") + "COMMIT;")),
    "1 SQL statement moved": (sql("SELECT 1; SELECT 2; SELECT 3;"), sql("SELECT 2; SELECT 3; SELECT 1;")),
    "2 SQL statements changed, 1 input added": (
        sql(SQL),
        inputs(A) | {"revenue.sql": SQL.replace("CREATE", "CREATE OR REPLACE")},
    ),
    "1 Python line changed, 1 Python line removed": (python("a\nb\nc\nd\n"), python("x\nb\nc\n")),
    "1 script changed": (python("a\nb\n"), python("a\n\nb\n")),
    "1 input removed, 1 input changed": (inputs(A, B), inputs(B | {"columns": ["id"]})),
    "inputs reordered": (inputs(A, B), inputs(B, A)),
    "1 input added, runtime added": (
        sql(SQL),
        {
            "revenue.yaml": transformation(
                configuration={"storage": {"input": {"tables": [A]}}, "runtime": {"a": 1}}
            )
        },
    ),
    "db.port changed": (
        {"orders.yaml": orders()},
        {"orders.yaml": orders(parameters={"db": {"host": "db", "port": 2}})},
    ),
    "4 settings added, 1 setting removed": (
        {"orders.yaml": orders()},
        {"orders.yaml": orders(parameters=dict.fromkeys("abcd", 1))},
    ),
    "renamed, disabled": (
        {"orders.yaml": orders()},
        {"orders.yaml": orders(disabled=True) | {"name": "New"}},
    ),
    "no longer protected": ({"orders.yaml": orders(protect=True)}, {"orders.yaml": orders()}),
    "1 row changed, 1 row added, 1 row removed": (
        {"orders.yaml": orders("a", "b")},
        {"orders.yaml": orders(row("a", limit=1), "c")},
    ),
    "1 row disabled, rows reordered": (
        {"orders.yaml": orders("a", "b")},
        {"orders.yaml": orders("b", row("a") | {"disabled": True})},
    ),
    "1 task changed": (
        {"orders.yaml": orders(), "nightly.yaml": nightly(TASK)},
        {"nightly.yaml": nightly(TASK | {"delay": 5})},
    ),
    "1 notification added": (
        {"orders.yaml": orders()},
        {"orders.yaml": orders(notifications=[{"event": "job-failed", "to": "a@example.com"}])},
    ),
    "cron changed": (schedule(), schedule(cron="0 6 * * *")),
    'a schedule for "0 5 * * *"': ({"orders.yaml": orders()}, schedule()),
    "1 value changed": (
        {"orders.yaml": orders(variables={"values": {"a": "1", "b": "1"}})},
        {"orders.yaml": orders(variables={"values": {"a": "1", "b": "2"}})},
    ),
    "a transformation with 3 SQL statements, 2 inputs, 1 block": ({}, inputs(A, B)),
    "a flow with 1 phase, 1 task": ({"orders.yaml": orders()}, {"nightly.yaml": nightly()}),
    "a writer with 12 rows": ({"w.yaml": writer(), "orders.yaml": orders()}, {"w.yaml": None}),
    "a bucket": ({}, {"raw.yaml": storage.bucket()}),
    "description changed": ({"raw.yaml": storage.bucket()}, {"raw.yaml": storage.bucket(description="Raw")}),
    "a table with 2 columns": ({"raw.yaml": storage.bucket()}, columns("id", "total")),
    "1 column added": (columns("id"), columns("id", "total")),
    "value changed": ({"vault.yaml": storage.vault(a="1")}, {"vault.yaml": storage.vault(a="2")}),
}


def applied(world, files, then):
    world.write(files)
    world.apply()
    world.write(then)


def headings(output):
    return re.findall("@@ (.*) @@", output)


@pytest.mark.parametrize("summary", SUMMARIES)
def test_a_change_opens_with_its_summary(world, summary):
    applied(world, *SUMMARIES[summary])
    assert [change["summary"] for change in world.plan()["changes"]] == [summary]
    output = world.run("plan").out
    assert re.search(rf"^[+~-] \S+ will be .*: {re.escape(summary)}$", output, re.MULTILINE)
    assert "Overview" not in output


def test_several_changes_open_with_a_list(world):
    applied(world, sql(SQL), {"revenue.sql": SQL.replace("gross", "net"), "orders.yaml": orders("a")})
    assert world.run("plan").out.splitlines()[2:5] == [
        "Overview:",
        "  + config.orders: an extractor with 1 row",
        "  ~ config.revenue: 1 SQL statement changed",
    ]
    assert "### Overview\n\n- **update** `config.revenue`: 1 SQL statement changed\n" in (
        world.run("plan", "--format", "markdown").out
    )


def test_a_fleet_lists_each_change_once(world):
    world.settings(environment="[environments.local]\nsandbox = true")
    world.write({"orders.yaml": orders(), "w.yaml": writer() | {"environments": ["prod"]}})
    output = world.run("plan", "--env", "*").out
    assert "  + config.orders: an extractor (in all 2 environments)\n" in output
    assert "  + config.w: a writer with 12 rows (in prod)\n" in output
    assert "column_9" not in output
    assert "column_9" in world.run("plan", "--env", "*", "--full").out


def test_code_is_shown_at_its_file_and_line_by_a_plan_and_a_saved_plan(world, tmp_path):
    applied(world, sql(SQL), {"revenue.sql": SQL.replace("gross", "net")})
    expected = "    - | SELECT gross\n    + | SELECT net\n"
    planned = world.run("plan", "--out", tmp_path / "saved").out
    assert headings(world.run("plan", "--format", "markdown").out) == ["revenue.sql:7"]
    world.write({"revenue.sql": ""})
    for output in (planned, world.run("apply", "--plan", tmp_path / "saved").expect(0).out):
        assert headings(output) == ["revenue.sql:7"]
        assert expected in output


def test_a_rollback_names_code_by_its_block_as_it_reads_no_file(world):
    applied(world, sql(SQL), {"revenue.sql": SQL.replace("gross", "net")})
    world.apply()
    output = world.run("rollback", "--auto-approve").expect(0, "updated: 1 SQL statement changed").out
    assert headings(output) == ['block "Build", code "Revenue", line 5']


def test_drift_names_the_line_only_while_the_file_has_what_was_applied(world):
    applied(world, sql(SQL), {})
    blocks = deepcopy(world.ui.parameters(f"{SNOWFLAKE}/revenue")["blocks"])
    blocks[0]["codes"][0]["script"][2] = "DROP TABLE b;"
    world.ui.set_parameters(f"{SNOWFLAKE}/revenue", blocks=blocks)
    output = world.run("drift").expect(2, "was changed outside: 1 SQL statement changed").out
    assert headings(output) == ["revenue.sql:10"]
    world.write({"revenue.sql": f"SELECT 0;\n{SQL}"})
    assert headings(world.run("drift").out)[0] == 'block "Build", code "Revenue", line 7'


def test_a_text_from_a_file_counts_the_lines_of_the_file_and_not_of_a_variable(world):
    world.settings('[variables]\nnames = "a,\\nb,\\nc"')
    text = "SELECT ${var.names}\n" + "".join(f"-- {number}\n" for number in range(2, 30))
    files = {"orders.yaml": orders(row("a", query="${file.a.sql}")), "a.sql": text}
    applied(world, files, {"a.sql": text.replace("-- 9\n", "-- nine\n").replace("-- 25\n", "")})
    assert headings(world.run("plan").out) == ["a.sql:9", "a.sql:25"]


def test_statements_are_counted_inside_one_element_too(world):
    file = transformation()
    file["blocks"][0]["codes"][0]["split"] = False
    applied(
        world, {"revenue.yaml": file, "revenue.sql": SQL}, {"revenue.sql": SQL.replace("CREATE", "create")}
    )
    world.run("plan").expect(0, "updated: 2 SQL statements changed")


def test_a_long_delete_lists_what_is_lost_and_full_shows_the_rest(world):
    applied(world, {"w.yaml": writer(), "orders.yaml": orders()}, {"w.yaml": None})
    for command in (["plan"], ["drift"], ["plan", "--format", "markdown"], ["apply"]):
        output = world.run(*command).out
        assert 'row "Table 11" (id t11): reads in.c-shop.t11, 10 columns\n' in output
        assert 'host: "db.example.com"' in output
        assert "--full shows everything" in output
        assert len(output.splitlines()) < 50
        assert world.run(*command, "--full").out.count('column "column_9"') == 12
    world.apply()
    assert "column_9" not in world.run("rollback").out


def test_a_long_row_is_summarised_and_the_rest_of_its_update_is_not(world):
    applied(world, {"w.yaml": writer(1)}, {"w.yaml": writer(2)})
    world.edit("w.yaml", "db.example.com", "x" * 200)
    output = world.run("plan").expect(0, "x" * 200, "input in.c-shop.t1:", "--full shows everything").out
    assert 'column "column_9": type: "text"' in output


def test_a_long_create_names_its_code_files_and_a_short_one_shows_them(world):
    world.write(sql("SELECT 1;"))
    world.run("plan").expect(0, "@@ revenue.sql:1 @@\n    + > SELECT 1;")
    world.write(sql("SELECT 1;\n" * 50))
    assert "SELECT" not in world.run("plan").expect(0, "(50 SQL statements in revenue.sql)").out
    assert world.run("plan", "--full").out.count("+ > SELECT 1;") == 50


def test_a_mapping_goes_by_its_table(world):
    applied(world, inputs(A, B), inputs(B | {"days": 3}))
    heading = "\n      configuration.storage.input.tables:\n"
    world.run("plan").expect(0, f"{heading}    -   input in.c-shop.a:\n", "\n        input in.c-shop.b:\n")


def test_no_id_stands_alone_in_a_flow(world):
    def phase(number, key, *tasks, **fields):
        return {"key": key, "id": f"70{number}", "name": key.title(), "tasks": list(tasks), **fields}

    def task(number, key, **fields):
        return {"key": key, "id": f"80{number}", "name": f"Run {key}", "run": "config.orders", **fields}

    rows = [row(key) | {"id": f"90{number}"} for number, key in enumerate("ab")]
    one, two = task(1, "one", configRowIds=["a"]), task(2, "two")
    branch = [
        {"id": "601", "if": 'task("gone").status == "success"', "goto": "old"},
        {"id": "602", "goto": None},
    ]
    before = [phase(1, "start", one, two, task(3, "gone"), next=branch), phase(2, "old", task(4, "last"))]
    after = [
        phase(1, "start", two, one | {"configRowIds": ["b"]}, next=[{"id": "602", "goto": "new"}]),
        phase(3, "new", task(4, "last")),
    ]
    files = {"orders.yaml": orders(*rows, id="501"), "nightly.yaml": nightly(phases=before)}
    applied(world, files, {"nightly.yaml": nightly(phases=after)})
    output = world.run("plan").expect(
        0,
        'phase "Old" (id 702)',
        'transition to "Old" (id 702)',
        'task("Run gone").status',
        'goto: null -> new "New"',
        'phase: "Old" (id 702) -> new "New"',
        '(order): two "Run two", one "Run one"',
        '[0]: a "A" -> b "B"',
        "configId: config.orders",
    )
    world.apply()
    for text in (output.out, world.run("rollback").out):
        diff = "\n".join(
            line for line in text.splitlines() if line.startswith("    ") and " id: " not in line
        )
        assert not re.search(r"(?<!\(id )[5-9]0\d", diff)


def test_a_legacy_flow_names_the_phases_that_one_depends_on(world):
    def legacy(earlier):
        phases = [{"key": key, "id": number, "tasks": []} for number, key in enumerate("abc", 1)]
        phases[2]["depends_on"] = [earlier]
        return {"nightly.yaml": nightly(legacy=True, phases=phases)}

    applied(world, legacy("a"), legacy("b"))
    world.run("plan").expect(0, "updated: 1 phase changed", "[0]: a -> b")


def test_a_sensitive_value_is_in_no_summary_name_or_outline(world):
    secret = 'p@ss "word" ' + "x" * 120
    world.settings('sensitive = ["hidden"]')
    world.environ["KBC_VAR_hidden"] = secret
    named = row("a") | {"name": "${var.hidden}"}
    files = {"orders.yaml": orders(named), "nightly.yaml": nightly(TASK), "w.yaml": writer()}
    applied(world, files | sql(SQL), sql("SELECT '${var.hidden}';"))
    world.write({"nightly.yaml": nightly(TASK | {"configRowIds": ["a"]})})
    world.write({"orders.yaml": orders(named, parameters={"${var.hidden}": 1})})
    world.write({"new.yaml": writer() | {"description": "${var.hidden}"}})
    for output_format in ("text", "markdown", "json"):
        assert "p@ss" not in world.run("plan", "--format", output_format).expect(0, "(sensitive)").text


def test_a_change_that_masking_hides_is_still_told(world):
    world.settings('sensitive = ["hidden"]')
    world.environ["KBC_VAR_hidden"] = "the-first-value"
    applied(world, sql("SELECT '${var.hidden}';\nSELECT 1;"), sql("SELECT '${var.hidden}';\nSELECT 2;"))
    assert "masked" not in world.run("plan").out
    world.environ["KBC_VAR_hidden"] = "the-second-value"
    summary = "updated: 1 SQL statement changed, a masked value changed"
    assert "-value" not in world.run("plan").expect(0, summary, "(another change is in a masked value)").text


@needs_corpus
def test_a_real_project_is_created_in_a_tenth_of_the_lines(world, make_world):
    world.sandbox.load_snapshot(read_json(CORPUS / "projects" / "shopify.json"))
    world.run("pull").expect(0)
    world.write({"kbc-iac.pulled": None, "kbc-iac.toml": make_world().read("kbc-iac.toml")})
    summarised, full = (
        len(world.run("plan", *flags).expect(0).out.splitlines()) for flags in ([], ["--full"])
    )
    assert summarised * 10 < full


def test_an_outline_never_cuts_what_filters_or_deletes(world):
    countries = [f"country {number}" for number in range(20)]
    listed = str(countries).replace("'", '"')
    output = {"source": "a", "destination": "out.c-shop.a", "primary_key": countries, "incremental": True}
    output |= {"delete_where_column": "country", "delete_where_values": countries}
    long_writer = writer(60)
    long_writer["configuration"]["parameters"] |= {f"key{number}": 1 for number in range(30)} | {"limit": 7}
    filtered = mapping("b", where_column="country", where_values=countries, limit=10)
    long_writer["rows"][-1]["configuration"]["storage"]["input"]["tables"] += [filtered]
    body = {"storage": {"input": {"tables": [A | {"where_operator": "eq"}]}, "output": {"tables": [output]}}}
    world.write(sql(SQL * 9) | {"w.yaml": long_writer, "revenue.yaml": transformation(configuration=body)})

    run = world.run("plan")

    run.expect(
        0, f'input in.c-shop.b (where_column: "country", where_values: {listed}, limit: 10)', "limit: 7"
    )
    deletes = f'delete_where_column: "country", delete_where_values: {listed}'
    run.expect(0, f"output out.c-shop.a: incremental: true, {deletes}, ")
    assert "where_operator" not in run.out
