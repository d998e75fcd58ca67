"""Real projects, unchanged and then broken on purpose.

The words of their SQL are filler. So for the breaks, each transformation gets SQL that reads its real inputs, and
writes the columns that the project's real writers name.
"""

import random
from collections import Counter, defaultdict

import pytest
import yaml

from tests.support.corpus import CORPUS, corpus_cases, needs_corpus, read_json
from tests.support.pipelines import BIGQUERY, DATA_CODES, SNOWFLAKE, findings

QUOTES = {SNOWFLAKE: '"', BIGQUERY: "`"}
DEFECTS = {
    "shopify": {"unknown-column": 4},  # a writer's items that its own mapping leaves out
    "salesforce": {"unmapped-table": 1},  # the filler has renamed a table in the SQL, but not in the mapping
}
WITH_SQL_AND_WRITERS = [
    "hubspot-thoughtspot",
    "jira-bigquery",
    "marketing-channels-bigquery",
    "salesforce",
    "shopify",
]


@pytest.mark.parametrize("file", corpus_cases("projects"))
def test_an_unchanged_project_gets_an_alarm_only_for_a_defect(world, file):
    world.sandbox.load_snapshot(read_json(file))
    world.run("pull").expect(0)

    allowed = [entry for _, data in _yaml_files(world) for entry in data.get("allow", ())]
    codes = Counter(entry.partition(":")[0] for entry in allowed)
    assert {code: count for code, count in codes.items() if code in DATA_CODES} == DEFECTS.get(file.stem, {})
    assert findings(world) == []


@pytest.fixture(params=[pytest.param(name, marks=needs_corpus) for name in WITH_SQL_AND_WRITERS])
def real(request, world):
    project = read_json(CORPUS / "projects" / f"{request.param}.json")
    world.named = _columns_that_writers_name(project)
    world.bodies = []
    for component in (component for component in project if component["id"] in QUOTES):
        for body in (config["configuration"] for config in component["configurations"]):
            script = list(_statements(body, world.named, QUOTES[component["id"]]))
            body["parameters"]["blocks"] = [{"name": "Build", "codes": [{"name": "Main", "script": script}]}]
            world.bodies.append(body)
    world.sandbox.load_snapshot(project)
    world.run("pull").expect(0)
    return world


def test_a_renamed_column_is_caught_with_each_writer_that_names_it(real):
    outputs = {table["destination"] for body in real.bodies for table in _tables(body, "output")}
    names = sorted({name for table, name in real.named if table in outputs})
    chosen = random.Random(1).sample(names, len(names) // 3)
    for name in chosen:
        _edit_sql(real, lambda text, q, name=name: text.replace(f"1 AS {q}{name}{q}", f"1 AS {q}{name}_2{q}"))

    caught = defaultdict(set)
    for entry in real.plan()["impact"]:
        for reader in (reader for reader in entry["readers"] if reader["breaks"]):
            caught[entry["table"], entry["column"]].add((reader["id"], reader["row"]))

    assert caught
    assert caught == {key: rows for key, rows in real.named.items() if key[0] in outputs and key[1] in chosen}


def test_every_removed_input_is_caught(real):
    for file, data in _yaml_files(real):
        if data.get("component") in QUOTES:
            data["configuration"]["storage"].pop("input", None)
            real.write({file: data})

    expected = sum(len({table["destination"] for table in _tables(body, "input")}) for body in real.bodies)
    assert _count(real, "unmapped-table") == expected > 0


def test_every_misspelt_output_is_caught(real):
    _edit_sql(real, lambda text, q: text.replace(f"{q} AS SELECT 1", f"x{q} AS SELECT 1"))

    def made(body):  # an input that is mapped straight out again needs no SQL
        inputs = {table["destination"] for table in _tables(body, "input")}
        return {table["destination"] for table in _tables(body, "output") if table["source"] not in inputs}

    assert _count(real, "missing-output") == sum(len(made(body)) for body in real.bodies) > 0


def test_comments_new_lines_and_added_columns_raise_no_alarm(real):
    _edit_sql(real, lambda text, _: text.replace("SELECT ", "-- A note.\nselect\n  /* and */ "))
    assert (findings(real, "plan"), real.plan()["impact"]) == ([], [])

    _edit_sql(real, lambda text, q: text.replace("/* and */ 1", f"1 AS {q}one_more{q}, 1"))
    assert findings(real, "plan") == []
    assert {entry["change"] for entry in real.plan()["impact"]} == {"added"}


def _tables(body, side):
    return body["storage"].get(side, {}).get("tables", [])


def _columns_that_writers_name(project):
    """`{(table, column): {(configuration's id, row's id)}}`"""
    named = defaultdict(set)
    writers = (
        config for component in project if ".wr-" in component["id"] for config in component["configurations"]
    )
    for config, row in ((one, row) for one in writers for row in one["rows"] if not row["isDisabled"]):
        parameters = row["configuration"]["parameters"]
        names = [
            (table["source"], name)
            for table in _tables(row["configuration"], "input")
            for name in table["columns"]
        ]
        for export in parameters.get("tables", [parameters]):
            names += [
                (export["tableId"], item["name"])
                for item in export["items"]
                if item["type"].lower() != "ignore"
            ]
        for name in names:
            named[name].add((config["id"], row["id"]))
    return dict(named)


def _statements(body, named, q):
    for number, table in enumerate(_tables(body, "input")):
        yield f"CREATE TABLE {q}copy {number}{q} AS SELECT * FROM {q}{table['destination']}{q};"
    columns = defaultdict(dict)
    for table in _tables(body, "output"):
        names = [
            "any_column",
            *table.get("primary_key", ()),
            *(name for id_, name in named if id_ == table["destination"]),
        ]
        columns[table["source"]] |= dict.fromkeys(names)
    for source, names in columns.items():
        yield f"CREATE OR REPLACE TABLE {q}{source}{q} AS SELECT {', '.join(f'1 AS {q}{name}{q}' for name in names)};"


def _yaml_files(world):
    return [
        (file, yaml.safe_load(file.read_text("utf-8"))) for file in sorted(world.directory.rglob("*.yaml"))
    ]


def _edit_sql(world, edit):
    for file in world.directory.rglob("*.sql"):
        text = file.read_text("utf-8")
        file.write_text(edit(text, "`" if "`" in text else '"'), "utf-8")


def _count(world, code):
    return sum(found["code"] == code for found in findings(world))
