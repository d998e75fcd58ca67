import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.engine.load.source_lines import origin_of
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.derived_ids import derived_id

SQL = "keboola.snowflake-transformation"


def with_library(project):
    rows = (
        "[{key: a, id: '1', file: s.sql}, {key: b, file: s.sql, split: false, variables: {values: {x: y}}}]"
    )
    project.write("s.sql", "DROP a;\nDROP b;\n")
    return project.config(
        "lib", f"configuration: {{componentId: {SQL}}}\nrows: {rows}", "keboola.shared-code"
    )


def test_a_configuration_with_rows(project):
    project.config(
        "a",
        """
        description: D
        folder: F
        disabled: true
        configuration: {x: [], y: null}
        rows:
          - {key: one, name: "", disabled: true, configuration: {z: 1.5}}
          - {id: 7}
        """,
    )
    resource = project.resources()["config.a"]
    rows = (Row("one", "", "", True, {"z": 1.5}), Row("7", "7"))
    assert resource.content == Config(
        ResourceKey("acme.ex", "a"), "Name", "D", True, "F", {"x": [], "y": None}, rows
    )
    assert resource.row_ids == {"one": "one", "7": "7"}


@pytest.mark.parametrize("text", ["006", "123", "1.10", "1e3", "no", "True", "2024-01-31"])
def test_text_stays_as_written(project, text):
    rest = f"id: {text}\nfolder: {text}\nvariables: {{values: {{x: {text}}}}}\nrows: [{{id: {text}, name: {text}}}]"
    resources = project.config("a", rest).resources()
    config, values = (
        resources["config.a"].content,
        resources["config.a.variables"].content.rows[0].configuration,
    )
    written = {
        config.key.id,
        config.folder,
        config.rows[0].id,
        config.rows[0].name,
        values["values"][0]["value"],
    }
    assert written == {text}


def test_links_in_raw_bodies_are_text_unless_tagged(project):
    body = "{variables_id: 1.10, shared_code_id: !!int 5, shared_code_row_ids: [1, a], parameters: {configId: 2}}"
    project.config("a", f"configuration: {body}")
    project.config("f", "configuration: {tasks: [{id: 1, task: {configId: 12}}]}", "keboola.flow")
    assert project.body("config.a") == {
        "variables_id": "1.10",
        "shared_code_id": 5,
        "shared_code_row_ids": ["1", "a"],
        "parameters": {"configId": 2},
    }
    assert project.body("config.f") == {"tasks": [{"id": 1, "task": {"configId": "12"}}]}


@pytest.mark.parametrize(
    ("key", "expected"),
    [("orders-db", "orders-db"), ("Orders_DB", "orders-db-HASH"), ("žluť", "zlut-HASH"), ("注文", "HASH")],
)
def test_derived_ids(key, expected):
    assert re.fullmatch(expected.replace("HASH", "[0-9a-f]{8}"), derived_id(key))


def test_derived_ids_never_change():
    assert derived_id("Orders") == "orders-b7e8acdd"


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", "kbc-iac-", "KBC IAC", "a" * 46]), st.text(min_size=1))
def test_a_derived_id_fits_and_tells_keys_apart(start, rest):
    derived = derived_id(start + rest)
    assert re.fullmatch("(?!kbc-iac-)[a-z0-9-]{1,47}", derived)
    assert derived != derived_id(start + rest + "_")


def test_an_environment_can_give_any_part_another_id(project):
    parts = ["rows.r", "rows.r.variables", "variables", "variables.sets.default", "schedules.s"]
    project.settings(
        local="[environments.local.ids]\n" + "".join(f'"config.a.{p}" = {i}\n' for i, p in enumerate(parts))
    )
    references = " ".join(f"${{ref.config.a.{part}.id}}" for part in parts)
    project.config(
        "a",
        f"""
        id: in-${{env.name}}
        description: {references}
        variables: {{id: written, values: {{x: y}}}}
        rows: [{{key: r, variables: {{declare: []}}}}]
        schedules: [{{key: s, cron: x}}, {{key: t, cron: x}}]
        """,
    )
    resources = project.resources()
    assert resources["config.a"].content.description == "0 1 2 3 4"
    assert resources["config.a"].content.configuration == {"variables_id": "2", "variables_values_id": "3"}
    assert resources["config.a.schedules.t"].content.key.id == "in-local-t"


def test_an_id_for_nothing_is_a_mistake(project):
    project.settings(local='ids = {"config.ordres" = "1"}').config("orders")
    assert project.mistakes() == [("unknown-address", "kbc-iac.toml", 6)]


def test_two_files_with_one_id_are_both_named(project):
    project.config("a", "rows: [{key: r}]").config("b", "id: a\nrows: [{key: r}]").config(
        "c", "id: a", "acme.other"
    )
    assert project.mistakes() == [("duplicate-id", "b.yaml", 4)]
    assert "config.a (a.yaml) and config.b" in str(project.failure())


def test_variables_in_the_long_form(project):
    project.config(
        "a",
        """
        protect: true
        allow: [x]
        variables:
          id: v
          name: V
          default: big
          declare: [n, {name: m, type: number}]
          sets:
            - {key: small, values: {n: 1}}
            - {key: big, id: "2", name: Big, description: D, values: {n: 9}}
        """,
    )
    variables = project.resources()["config.a.variables"]
    assert project.body("config.a") == {"variables_id": "v", "variables_values_id": "2"}
    assert (variables.protect, variables.allow, variables.row_ids) == (
        True,
        {"x"},
        {"small": "small", "big": "2"},
    )
    assert variables.content == Config(
        ResourceKey("keboola.variables", "v"),
        "V",
        configuration={"variables": [{"name": "n", "type": "string"}, {"name": "m", "type": "number"}]},
        rows=(
            Row("small", "small", configuration={"values": [{"name": "n", "value": "1"}]}),
            Row("2", "Big", "D", configuration={"values": [{"name": "n", "value": "9"}]}),
        ),
    )
    project.config("a", "variables: {default: null, values: {n: 1}}")
    assert project.body("config.a") == {"variables_id": "a-variables"}


def test_blocks_and_shared_code(project):
    with_library(project).write("a.sql", "SELECT '${env.name};';\n\nSELECT 2;\n").config(
        "a",
        """
        configuration: {parameters: {query_timeout: 1}}
        blocks:
          - name: B
            colour: red
            codes:
              - {name: 1, file: a.sql, note: x}
              - {name: whole, file: a.sql, split: false}
              - {name: inline, script: [" a; b "]}
              - {name: b, shared: config.lib.rows.b}
              - {name: a, shared: config.lib.rows.a, spaces: false}
              - {name: b, shared: config.lib.rows.b}
        """,
        SQL,
    )
    codes = [
        {"name": "1", "note": "x", "script": ["SELECT 'local;';", "SELECT 2;"]},
        {"name": "whole", "script": ["SELECT 'local;';\n\nSELECT 2;"]},
        {"name": "inline", "script": [" a; b "]},
        {"name": "b", "script": ["{{ b }}"]},
        {"name": "a", "script": ["{{1}}"]},
        {"name": "b", "script": ["{{ b }}"]},
    ]
    assert project.body("config.a") == {
        "parameters": {"query_timeout": 1, "blocks": [{"name": "B", "colour": "red", "codes": codes}]},
        "shared_code_id": "lib",
        "shared_code_row_ids": ["b", "1"],
    }
    assert [row.configuration for row in project.resources()["config.lib"].content.rows] == [
        {"code_content": ["DROP a;", "DROP b;"]},
        {"code_content": ["DROP a;\nDROP b;"], "variables_id": "lib-b-variables"},
    ]


def test_a_row_has_blocks_too_and_may_list_its_shared_code(project):
    blocks = "[{name: B, codes: [{name: C, shared: config.lib.rows.b}]}]"
    with_library(project).config(
        "a", f"rows: [{{key: r, configuration: {{shared_code_row_ids: [1, b]}}, blocks: {blocks}}}]"
    )
    body = project.resources()["config.a"].content.rows[0].configuration
    assert (body["shared_code_id"], body["shared_code_row_ids"]) == ("lib", ["1", "b"])


def test_sql_that_is_never_closed_is_a_warning(project):
    project.write("a.sql", "SELECT 1;\nSELECT 'a;\n").config(
        "a", "blocks: [{name: B, codes: [{name: C, file: a.sql}]}]", SQL
    )
    assert [(one.code, one.file, one.line) for one in project.load().warnings] == [
        ("unterminated-sql", "a.sql", 2)
    ]


def test_schedules(project):
    options = "timezone: Z, enabled: false, rows: [r, 9], tag: 1.10, mode: null"
    schedules = "[{key: s, cron: c}, {key: t, cron: c, " + options + "}]"
    project.config("a", f"rows: [{{key: r, id: '5'}}]\nschedules: {schedules}")
    target = {"componentId": "acme.ex", "configurationId": "a"}
    assert project.body("config.a.schedules.s") == {
        "schedule": {"cronTab": "c", "timezone": "UTC", "state": "enabled"},
        "target": {**target, "mode": "run"},
    }
    assert project.body("config.a.schedules.t") == {
        "schedule": {"cronTab": "c", "timezone": "Z", "state": "disabled"},
        "target": {**target, "configurationRowIds": ["5", "9"], "tag": "1.10"},
    }


def test_an_environment_can_turn_every_schedule_off(project):
    raw = "configuration: {schedule: {state: enabled}}"
    project.settings(local='schedules = "off"').config("a", f"{raw}\nschedules: [{{key: s, cron: c}}]")
    sources = project.config("raw", raw, "keboola.scheduler").sources()
    states = {
        a: r.content.configuration["schedule"]["state"] for a, r in project.resources(sources=sources).items()
    }
    assert states == {"config.a": "enabled", "config.a.schedules.s": "disabled", "config.raw": "disabled"}
    assert project.settings().body("config.raw", sources=sources)["schedule"]["state"] == "enabled"


def test_ignore_pointers(project):
    project.config(
        "a", "rows: [{key: r, id: '5'}]\nignore: [/name, /parameters/a~1b~0, /rows/r/disabled, /rows/*]"
    )
    assert project.resources()["config.a"].ignore == (
        ("name",),
        ("configuration", "parameters", "a/b~"),
        ("rows", "5", "disabled"),
        ("rows", "*"),
    )


CODE = "blocks: [{name: B, codes: [{name: C, %s}]}]"
MISTAKES = {
    "a list as the body": ("configuration: [1]", "invalid-value", 4),
    "yes as a boolean": ("disabled: yes", "invalid-value", 4),
    "misspelt in a row": ("rows:\n- key: a\n  disable: true", "unknown-key", 6),
    "a row with no key": ("rows:\n- name: A", "invalid-value", 5),
    "a dot in a key": ("rows:\n- key: a.b", "invalid-value", 5),
    "repeated key": ("rows:\n- key: a\n- key: a", "duplicate-key", 6),
    "repeated row id": ("rows:\n- key: a\n- {key: b, id: a}", "duplicate-id", 6),
    "a reference as an id": ("rows:\n- id: ${ref.config.lib.id}", "invalid-reference", 5),
    "a row's bucket": ("folder: ${ref.config.lib.rows.a.default_bucket}", "invalid-reference", 4),
    "the ledger's id": ("variables: {id: kbc-iac-1}", "reserved-id", 4),
    "no cron": ("schedules:\n- key: a", "missing-key", 5),
    "variables twice": ("configuration: {variables_id: x}\nvariables: {values: {}}", "conflicting-keys", 5),
    "values and sets": ("variables: {values: {}, sets: [{key: a}]}", "invalid-value", 4),
    "a null value": ("variables:\n  values:\n    x:", "invalid-value", 6),
    "unknown default": ("variables:\n  sets: [{key: a}]\n  default: b", "unknown-set", 6),
    "blocks twice": ("configuration: {parameters: {blocks: []}}\nblocks: []", "conflicting-keys", 5),
    "a code with two sources": (CODE % "file: s.sql, script: []", "invalid-value", 4),
    "a library as a snippet": (CODE % "shared: config.lib", "invalid-reference", 4),
    "a second library": (
        "configuration: {shared_code_id: other}\n" + CODE % "shared: config.lib.rows.a",
        "invalid-reference",
        5,
    ),
    "a file on a plain row": ("rows: [{key: a, file: s.sql}]", "misplaced-key", 4),
    "not a pointer": ("ignore: [parameters.x]", "invalid-pointer", 4),
    "a pointer into variables": ("ignore: [/variables/values]", "invalid-pointer", 4),
}


@pytest.mark.parametrize(("rest", "code", "line"), MISTAKES.values(), ids=MISTAKES)
def test_mistakes(project, rest, code, line):
    assert with_library(project).config("a", rest).mistakes() == [(code, "a.yaml", line)]


def test_a_component_that_is_never_copied_cannot_be_defined(project):
    assert project.config("a", "", "keboola.data-apps").mistakes() == [("unmanaged-component", "a.yaml", 2)]


def test_a_body_over_keboola_s_limit(project):
    project.write("big.txt", "é" * 2**21).config(
        "a", "rows:\n- key: a\n  configuration:\n    x: ${file.big.txt}"
    )
    assert project.mistakes() == [("too-large", "a.yaml", 5)]


def test_every_compiled_path_leads_to_its_line(project):
    with_library(project.settings('variables = {columns = "a,\\nb,\\nc"}'))
    project.write("a.sql", "\nSELECT ${var.columns};\nSELECT 1;\n\nSELECT 1;").config(
        "a",
        """
        variables:
          values:
            x: 1
            y: 2
        blocks:
          - name: B
            codes:
              - {name: C, file: a.sql}
              - {name: D, shared: config.lib.rows.a}
        schedules:
          - key: s
            cron: c
        """,
        SQL,
    )
    codes = ("configuration", "parameters", "blocks", 0, "codes")
    expected = {
        ("config.a", "name"): ("a.yaml", 3),
        ("config.a", "configuration", "variables_id"): ("a.yaml", 4),
        ("config.a", *codes, 0, "name"): ("a.yaml", 11),
        ("config.a", *codes, 0, "script", 0): ("a.sql", 2),
        ("config.a", *codes, 0, "script", 1): ("a.sql", 3),
        ("config.a", *codes, 0, "script", 2): ("a.sql", 5),
        ("config.a", *codes, 1, "script", 0): ("a.yaml", 12),
        ("config.a", "configuration", "shared_code_row_ids", 0): ("a.yaml", 12),
        ("config.a.variables", "configuration", "variables", 1): ("a.yaml", 7),
        ("config.a.variables", "rows", 0, "configuration", "values", 1, "value"): ("a.yaml", 7),
        ("config.a.schedules.s", "configuration", "schedule", "cronTab"): ("a.yaml", 15),
        ("config.a.schedules.s", "configuration", "target", "componentId"): ("a.yaml", 14),
        ("config.lib", "rows", 0, "configuration", "code_content", 1): ("s.sql", 2),
    }
    resources = project.resources()
    assert {where: resources[where[0]].place(where[1:]) for where in expected} == expected
    assert origin_of(resources["config.a"], (*codes, 0, "name")) == (
        "a.yaml",
        ("blocks", 0, "codes", 0, "name"),
    )
    assert origin_of(resources["config.a"], (*codes, 0, "script", 1)) == ("a.sql", ())
