import json

import jsonschema_rs
import pytest
import tomli

from kbc_iac.commands.editor_schemas import modules_of, schema_files
from kbc_iac.commands.project import Workspace
from kbc_iac.syntax.read.document import parse_document
from tests.support.world import REPOSITORY

SHOP = REPOSITORY / "projects/shop"
SCHEMAS = {name: jsonschema_rs.validator_for(json.loads(text)) for name, text in schema_files().items()}


def is_valid(file, text):
    if file.endswith(".toml"):
        return SCHEMAS["settings.json"].is_valid(tomli.loads(text))
    schema = "flow-test.json" if file.endswith(".test.yaml") else "resource.json"
    return SCHEMAS[schema].is_valid(parse_document(text, file).data)


@pytest.mark.parametrize(
    "path", [*sorted(SHOP.rglob("*.yaml")), SHOP / "kbc-iac.toml"], ids=lambda path: path.name
)
def test_the_example_fits_the_schemas(path):
    assert is_valid(path.name, path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("file", "right", "wrong"),
    [
        ("kbc-iac.toml", "project_id", "projectid"),
        ("kbc-iac.toml", 'schedules = "off"', "schedules = false"),
        ("extractors/orders-db.yaml", "component:", "componentId:"),
        ("extractors/orders-db.yaml", "protect: true", "protect: always"),
        ("storage/shop.yaml", "stage: out", "stage: output"),
        ("storage/daily_revenue.yaml", "primary_key:", "primaryKey:"),
        ("storage/daily_revenue.yaml", "type: DATE", "datatype: DATE"),
        ("vault/settings.yaml", "variables:", "values:"),
        ("flows/nightly.yaml", "goto: build", "go: build"),
        ("flows/nightly.yaml", "cron:", "crontab:"),
        ("flows/nightly.test.yaml", "expect:", "expected:"),
        ("flows/nightly.test.yaml", "status: error", "status: failed"),
        ("flows/nightly.test.yaml", "importedRowsCount", "rows"),
    ],
)
def test_a_typical_mistake_does_not(file, right, wrong):
    assert not is_valid(file, (SHOP / file).read_text(encoding="utf-8").replace(right, wrong))


def test_init_wires_up_schemas_that_exist_and_are_no_resources(world):
    world.write({"kbc-iac.toml": None})
    assert "For your editor" not in world.run("init").expect(0).out
    directive = world.read("kbc-iac.toml").splitlines()[0]
    paths = [
        *json.loads(world.read(".vscode/settings.json"))["yaml.schemas"],
        directive.removeprefix("#:schema "),
    ]
    paths += [".schemas/module.json", ".schemas/included-settings.json"]  # for files that come later
    assert sorted(map(world.read, paths)) == sorted(schema_files().values())
    world.run("validate").expect(0)


@pytest.mark.parametrize("command", ["init", "schema"])
def test_editor_settings_that_exist_are_left_alone(world, command):
    world.write(
        {".vscode/settings.json": "// mine\n{}"} | ({"kbc-iac.toml": None} if command == "init" else {})
    )
    run = world.run(command).expect(0, '"yaml.schemas": {')
    assert ("#:schema ./.schemas/settings.json" in run.out) == (command == "schema")
    assert world.read(".vscode/settings.json") == "// mine\n{}"


def test_out_takes_only_the_schemas_and_not_where_they_would_be_resources(world, tmp_path):
    world.run("schema", "--out", tmp_path).expect(0)
    assert {path.name for path in tmp_path.iterdir()} == set(SCHEMAS)
    world.run("schema", "--out", world.directory / "schemas").expect(1, "would be read as a resource")
    world.run("validate").expect(0)


MANIFEST = """
    format = 1
    [inputs]
    host = { type = "string", description = "The replica" }
    password = { type = "secret" }
    port = { type = "number", default = 3306 }
    tables = { type = "list", default = [] }
    options = { type = "table", default = {} }
    full = { type = "boolean", default = false }
"""
INPUTS = {"host": "h", "password": "${secret.P}"}


def editor(world, name="resource"):
    return jsonschema_rs.validator_for(json.loads(world.read(f".schemas/{name}.json")))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"inputs": INPUTS}, True),
        ({"inputs": INPUTS | {"host": 1, "port": 2, "tables": ["a"], "options": {}, "full": True}}, True),
        ({"inputs": INPUTS | {"port": "${var.port}", "password": "{{ vault.P }}"}}, True),
        ({"inputs": {"host": "h"}, "overrides": {"prod": {"inputs": INPUTS}}}, True),
        ({"inputs": INPUTS, "source": "./../modules/my-db+/"}, True),
        ({"inputs": {"host": "h"}}, False),
        ({}, False),
        ({"inputs": INPUTS | {"prot": 1}}, False),
        ({"inputs": INPUTS | {"port": "1"}}, False),
        ({"inputs": INPUTS | {"tables": "a"}}, False),
        ({"inputs": INPUTS | {"password": "plain"}}, False),
        ({"inputs": INPUTS, "input": {}}, False),
        ({"source": "../other/my-db+"}, True),
        ({"source": "../other/my-db+", "inputs": INPUTS}, False),
    ],
)
def test_the_editor_judges_an_instance_as_validate_does(world, fields, expected):
    instance = {"kind": "module", "source": "../modules/my-db+", **fields}
    world.settings("[variables]\nport = 1")
    manifests = {
        "modules/my-db+/kbc-iac.module.toml": MANIFEST,
        "other/my-db+/kbc-iac.module.toml": "format = 1",
    }
    world.write({**manifests, "sources/shop.yaml": instance})

    world.run("schema").expect(0)

    assert editor(world).is_valid(instance) == expected
    world.run("validate").expect(0 if expected else 1)
    assert '"description": "The replica"' in world.read(".schemas/resource.json")


def test_the_agency_fits_its_schemas():
    agency = REPOSITORY / "projects/agency"
    texts = schema_files(agency, modules_of(Workspace(agency, {})))
    schemas = {name: jsonschema_rs.validator_for(json.loads(text)) for name, text in texts.items()}
    by_name = {"kbc-iac.toml": "settings.json", "kbc-iac.module.toml": "module.json"}

    for path in agency.rglob("*.toml"):
        schemas[by_name.get(path.name, "included-settings.json")].validate(
            tomli.loads(path.read_text("utf-8"))
        )
    for path in agency.rglob("*.yaml"):
        schema = "flow-test.json" if path.name.endswith(".test.yaml") else "resource.json"
        schemas[schema].validate(parse_document(path.read_text("utf-8"), path.name).data)


def test_manifests_and_included_settings_have_schemas(world):
    world.settings('include = ["clients/*.toml"]')
    world.write(
        {"clients/a.toml": "[environments.a]\nsandbox = true", "modules/db/kbc-iac.module.toml": MANIFEST}
    )

    world.run("schema").expect(
        0, "#:schema ../.schemas/included-settings.json", "#:schema ../../.schemas/module.json"
    )

    module, included = editor(world, "module").is_valid, editor(world, "included-settings").is_valid
    assert module(tomli.loads(MANIFEST))
    assert not module(tomli.loads(MANIFEST.replace('"list"', '"array"')))
    assert included({"environments": {"a": {"sandbox": True}}, "groups": {"all": {"schedules": "off"}}})
    assert not included({"format": 1})
    assert not included({"environments": {"a": {"projectid": 1}}})
