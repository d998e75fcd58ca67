"""`new`, and the component schemas that it and `schema --components` keep."""

import json
import re

import jsonschema_rs
import pytest

from kbc_iac.sandbox.common_components import COMMON_COMPONENTS
from kbc_iac.syntax.read.document import parse_document
from tests.support.corpus import CORPUS, needs_corpus, read_json
from tests.support.files import config
from tests.support.world import run_command

CRM = "acme.ex-crm"
FILE = "extractors/crm.yaml"
KEPT = f".schemas/components/{CRM}.json"
SCHEMA = {
    "type": "object",
    "required": ["host", "#token", "login", "user", "mode"],
    "properties": {
        "#token": {"type": "string", "default": "", "propertyOrder": 2},
        "host": {"type": "string", "description": "The <b>server</b>", "propertyOrder": 1},
        "port": {"type": "integer", "default": 443},
        "login": {"enum": ["token", "user"], "default": "token"},
        "user": {"type": "string", "options": {"dependencies": {"login": "user"}}},
        "mode": {"type": "string", "enum": ["a", "b"], "default": "gone"},
        "proxy": {"type": "object", "required": ["#key"], "properties": {"port": {"default": 80}}},
        "test": {"type": "button"},
    },
}
ROW_SCHEMA = {
    "required": ["port", "columns"],
    "properties": {
        "port": {"type": "integer"},
        "table": {"type": "string", "required": True, "enum": []},
        "columns": {"type": "array", "items": {"$ref": "#/definitions/column"}},
    },
    "definitions": {
        "column": {"required": ["name"], "properties": {"as": {"type": "string"}, "name": {"type": "string"}}}
    },
}


def add(world, schema=SCHEMA, row_schema=ROW_SCHEMA, **fields):
    schemas = {"configurationSchema": schema, "configurationRowSchema": row_schema}
    world.sandbox.add_component({"id": CRM, "name": "Customer Hub", **schemas, **fields})


def data(world, file=FILE):
    return parse_document(world.read(file), file).data


def findings(world, command="validate"):
    return world.run(command, "--format", "json").json["diagnostics"]


def switch_on(world, file):
    world.write({file: re.sub(r"(?m)^( *)# ", r"\1", world.read(file))})


def editor(world):
    return jsonschema_rs.validator_for(json.loads(world.read(".schemas/resource.json")))


def crm(parameters, *rows):
    rows = [{"key": f"r{index}", "configuration": {"parameters": row}} for index, row in enumerate(rows)]
    return config("CRM", parameters=parameters) | {"component": CRM, "rows": rows}


def test_the_file_has_what_is_required_and_validate_tells_what_is_left(world):
    add(world, flags=["genericDockerUI-authorization"])

    world.run("new", CRM, "crm").expect(0, "fill in host, mode, table, name", "KBC_SECRET_CRM_TOKEN")

    own = {"host": None, "#token": "${secret.CRM_TOKEN}", "port": 443, "login": "token", "mode": None}
    assert data(world)["configuration"]["parameters"] == own
    assert data(world)["rows"][0]["configuration"]["parameters"] == {
        "table": None,
        "columns": [{"name": None}],
    }
    assert data(world)["oauth"] is True
    assert "    host:  ## The server\n" in world.read(FILE)
    assert '    # user:  ## Only if login is "user"\n' in world.read(FILE)
    assert "test" not in world.read(FILE)
    lines = world.read(FILE).splitlines()
    left = [lines[found["line"] - 1].strip(" -").partition(":")[0] for found in findings(world)]
    assert left == ["host", "mode", "table", "name"]

    world.write({FILE: re.sub(r"(?m)\b(host|mode|table|name):(  ##.*)?$", r"\1: a", world.read(FILE))})
    assert findings(world) == []
    world.environ["KBC_SECRET_CRM_TOKEN"] = "value"
    world.apply()
    world.assert_settled()


@pytest.mark.parametrize(
    "text",
    [
        "a\nkind: flow\r\n\u2028b: [",
        "${var.x} ${file.x} ${secret.X} $${var.y}",
        "#password: x",
        "\x1b[31m\x00\ufeff\x85",
        "yaml-language-server: $schema=other.json",
        "Účet\n\n  indented\n",
    ],
)
def test_a_components_text_stays_text(world, text):
    field = {"type": "string", "title": text, "description": text * 9, "default": text}
    add(world, {"properties": {"a": field, f"k{text}": {"default": 1}, "off": {"enum": [text, 1]}}}, {})

    world.run("new", CRM, "crm").expect(0)

    assert not re.search(r"(?m)^ *#+ *yaml-language-server", world.read(FILE))
    world.apply()
    (stored,) = (item for item in world.sandbox.snapshot() if item["id"] == CRM)
    assert stored["configurations"][0]["configuration"] == {"parameters": {"a": text, f"k{text}": 1}}


def test_html_becomes_plain_text(world):
    html = "See<br>the <a href='https://example.com/a' target=_blank>docs</a> &amp; <your id>"
    add(world, {"properties": {"a": {"description": html}}}, {})

    world.run("new", CRM, "crm").expect(0)

    assert "## See the docs (https://example.com/a) & <your id>\n" in world.read(FILE)


@pytest.mark.parametrize(
    "schema",
    [
        [],
        {"properties": [], "required": True},
        {"properties": {"a": [], "b": 1, "c": {"type": [{}], "enum": 3, "options": [], "items": [1]}}},
        {"required": list("abcdef"), "properties": {key: {"$ref": "#"} for key in "abcdef"}},
        {"required": ["a", 1], "properties": {"a": {"$ref": "other.json"}}, "oneOf": "x", "allOf": [[]]},
        {"required": ["a"], "properties": {"a": {"type": "object", "properties": {"b": {"type": "string"}}}}},
        {"properties": {"a": {"default": [{"#key": "plain"}]}, "#b": {"default": "plain"}}},
    ],
)
def test_an_odd_schema_still_gives_a_file_that_loads(world, schema):
    add(world, schema, schema)
    world.run("schema").expect(0)

    world.run("new", CRM, "crm").expect(0)

    assert {found["code"] for found in findings(world)} <= {"schema-mismatch", "unusable-schema"}
    assert "plain" not in world.read(FILE)
    assert not editor(world).is_valid(data(world) | {"rows": 1})


def test_a_components_own_defaults_come_first(world):
    processors = {"after": [{"definition": {"component": "acme.processor"}}]}
    add(
        world,
        emptyConfiguration={"port": 1},
        emptyConfigurationRow={"parameters": {}, "processors": processors},
    )

    world.run("new", CRM, "crm").expect(0)

    assert data(world)["configuration"]["parameters"]["port"] == 1
    assert data(world)["rows"][0]["configuration"]["processors"] == processors


def assert_only_blanks_are_left(world, components):
    world.run("schema").expect(0)
    for index, component in enumerate(components):
        world.run("new", component, f"c{index}").expect(0)
    assert [found for found in findings(world) if not found["message"].endswith("it has no value")] == []
    for path in world.directory.glob("*/*.yaml"):
        switch_on(world, path.relative_to(world.directory))
    world.run("validate").expect(0)


@needs_corpus
def test_real_schemas(world):
    components = [one for one in read_json(CORPUS / "components.json") if one["type"] != "other"]
    for component in components:
        world.sandbox.add_component(component)

    assert_only_blanks_are_left(world, [component["id"] for component in components])


def test_a_newcomer_with_only_a_sandbox(world):
    world.write({"kbc-iac.toml": None})
    world.environ.clear()
    world.run("init").expect(0)

    assert_only_blanks_are_left(world, COMMON_COMPONENTS)

    world.run("new", "acme.wr-crm", "crm").expect(0, "does not know acme.wr-crm", "writers/crm.yaml")
    world.run("new", "keboola.ex-db", "db").expect(1, "keboola.ex-db-pgsql")
    world.run("new", "jira", "jira").expect(1, "knows only a few")


@pytest.mark.parametrize(
    ("component", "file"), [("snowflake-transformation", "sql"), ("r-transformation-v2", "r")]
)
def test_a_transformation_gets_a_code_file_and_overwrites_none(world, component, file):
    world.write({f"transformations/sum/main.{file}": "mine"})

    world.run("new", f"keboola.{component}", "sum").expect(0, f"transformations/sum/main-2.{file}")

    assert data(world, "transformations/sum.yaml")["blocks"][0]["codes"][0]["file"] == f"sum/main-2.{file}"
    assert world.read(f"transformations/sum/main.{file}") == "mine"


@pytest.mark.parametrize(("component", "codes"), [("flow", ["empty-phase"]), ("keboola.orchestrator", [])])
def test_a_flow_needs_no_token_and_suggests_the_projects_configurations(world, component, codes):
    world.write({"a.yaml": config("A"), "b.yaml": config("B")})
    world.environ.clear()

    world.run("new", component, "nightly").expect(0, "flows/nightly.yaml")

    assert [found["code"] for found in findings(world)] == codes
    switch_on(world, "flows/nightly.yaml")
    assert findings(world) == []


def test_part_of_a_name_lists_the_matches(world, monkeypatch):
    add(world)
    world.sandbox.add_component({"id": "acme.ex-hub-old", "flags": ["deprecated"]})
    monkeypatch.chdir(world.directory)

    assert world.run("new", "HUB").expect(0).out == f"{CRM}  Customer Hub\n"
    assert run_command(["new", "crm"], world.environ).expect(0).out == f"{CRM}  Customer Hub\n"
    world.run("new", "acme.ex-cm", "crm").expect(1, "unknown-component", f'did you mean "{CRM}"')
    world.run("new", "acme.ex-cr", "crm").expect(1, "Customer Hub")
    assert not (world.directory / "extractors").exists()


@pytest.mark.parametrize(
    ("files", "key", "text"),
    [
        ({"other/crm.json": config("A")}, "crm", "exists already, in other/crm.json"),
        ({"CRM.yaml": config("A")}, "crm", "config.CRM exists already"),
        ({FILE: "kind: ["}, "crm", "has a mistake"),
        ({"a.yaml": config("A", for_each=["eu"])}, "a-eu", "exists already, in a.yaml"),
        ({"a.yaml": crm({}) | {"id": "crm"}}, "crm", "duplicate-id"),
        ({FILE: {"kind": "flow", "name": "F", "phases": []}}, "crm", f"{FILE} exists"),
        ({}, "../crm", "invalid-address"),
        ({}, "nul", "invalid-address"),
        ({}, "x" * 300, "invalid-address"),
    ],
)
def test_a_key_that_cannot_be_used_writes_nothing(world, files, key, text):
    add(world)
    world.write(files)
    before = set(world.directory.rglob("*"))

    world.run("new", CRM, key).expect(1, text, "hint:")

    assert set(world.directory.rglob("*")) == before


def test_a_mistake_elsewhere_stops_nothing_and_a_secrets_name_is_not_shared(world):
    add(world)
    world.write({"a.yaml": config("A", parameters={"#key": "${secret.CRM_TOKEN}"})})
    world.run("new", CRM, "crm").expect(0, "KBC_SECRET_CRM_TOKEN_2")
    world.write({"b.yaml": "kind: ["})
    world.run("new", CRM, "1 Účty").expect(0, "KBC_SECRET_CONFIG_1_UCTY_TOKEN")


def test_a_kept_schema_needs_no_token_and_a_sandboxs_never_replaces_it(world):
    mysql = "keboola.ex-db-mysql"
    world.settings('default_environment = "prod"\n[environments.local]\nsandbox = true')
    add(world, id=mysql)
    world.run("new", mysql, "a", "--env", "local").expect(0, "fill in host, database")
    world.run("new", mysql, "b").expect(0, "fill in host, mode")
    world.environ.clear()

    world.run("schema", "--components", "--env", "local").expect(0)

    world.run("new", mysql, "c").expect(0, "fill in host, mode")
    world.run("new", CRM, "d").expect(1, "missing-token", "--env local")


GOOD = {"host": "h", "#token": "${secret.T}", "login": "token", "mode": "a", "port": 1}


def test_validate_finds_offline_what_a_plan_finds(world):
    add(world)
    world.write({"a.yaml": crm(GOOD | {"port": "x"}, {"columns": [{}]}), "b.yaml": crm(GOOD)})
    planned = findings(world, "plan")
    assert findings(world) == []

    world.run("schema", "--components").expect(0, KEPT)

    assert json.loads(world.read(KEPT))["format"] == 1
    assert findings(world, "plan") == planned
    world.environ.clear()
    assert findings(world) == planned
    assert [found["code"] for found in planned] == ["schema-mismatch"] * 2


def test_what_any_environment_uses_is_kept_and_the_rest_removed(world):
    add(world)
    world.settings(f'[variables]\nc = "{CRM}"\n[environments.local]\nsandbox = true')
    world.write({"a.yaml": crm(GOOD) | {"component": "${var.c}", "environments": ["local"]}})
    world.run("schema", "--components", "--env", "prod").expect(0, KEPT)

    world.write({"a.yaml": "kind: ["})
    world.run("schema", "--components", "--env", "prod").expect(1, "a.yaml")
    assert (world.directory / KEPT).exists()

    world.write({"a.yaml": crm({}) | {"component": "acme.plain"}})
    world.run("schema", "--components", "--env", "prod").expect(0, "Removed", "no schema for acme.plain")
    assert not (world.directory / KEPT).exists()
    assert CRM not in world.read(".schemas/resource.json")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("<<<<<<< HEAD", "bad-kept-schema"),
        ("[]", "bad-kept-schema"),
        ('{"format": 1, "from_sandbox": false, "component": {"schema": 3}}', "bad-kept-schema"),
        ('{"format": 2}', "newer-format"),
    ],
)
def test_a_damaged_kept_file_is_named_and_can_be_written_again(world, text, code):
    add(world)
    world.write({"a.yaml": crm(GOOD), KEPT: text})

    assert [(found["code"], found["file"]) for found in findings(world)] == [(code, KEPT)]
    world.run("schema").expect(0, code)

    world.run("schema", "--components").expect(0)
    assert findings(world) == []


def test_the_editor_knows_the_parameters_and_accepts_placeholders(world):
    add(world)
    world.write({"a.yaml": crm(GOOD)})
    world.run("schema", "--components").expect(0)
    world.run("schema").expect(0)
    is_valid = editor(world).is_valid

    assert '"description": "The server"' in world.read(".schemas/resource.json")
    assert is_valid(crm(GOOD, {"columns": [{"name": "a"}], "table": "t"}))
    assert is_valid(crm(GOOD | {"port": "${var.port}", "mode": "{{ mode }}"}, {"columns": "${var.columns}"}))
    assert is_valid(crm("${var.parameters}") | {"rows": "${var.rows}"})
    assert is_valid(config("Another component", parameters={"port": "x"}))
    assert is_valid(crm(GOOD | {"port": "x"}) | {"allow": ["schema-mismatch"]})
    assert not is_valid(crm(GOOD | {"port": "x"}))
    assert not is_valid(crm(GOOD | {"mode": "c"}))
    assert not is_valid(crm({"host": "h"}))
    assert not is_valid(crm(GOOD, {"columns": [{"name": 1}]}))


@needs_corpus
def test_a_real_project_gets_the_same_findings_offline(world):
    world.sandbox.load_snapshot(read_json(CORPUS / "projects/custom-python.json"))
    world.run("pull").expect(0)  # before the schemas are known, or it would allow what they find
    for component in read_json(CORPUS / "components.json"):
        world.sandbox.add_component(component)

    world.run("schema", "--components").expect(0, "components/kds-team")

    offline, planned = (
        [one for one in findings(world, c) if "schema" in one["code"]] for c in ("validate", "plan")
    )
    assert offline == planned
    assert {found["code"] for found in offline} == {"schema-mismatch"}


def test_a_schema_kept_in_format_1_still_opens_also_after_a_windows_checkout(world):
    component = '{"schema": {"required": ["host"]}, "row_schema": {}, "defaults": {}, "row_defaults": {}, "flags": []}'
    text = f'\ufeff{{"format": 1,\r\n"from_sandbox": false,\r\n"component": {component}}}'
    world.write({"a.yaml": crm({}), KEPT: text})

    assert [found["message"] for found in findings(world)] == ['parameters: "host" is a required property']
