import json

import jsonschema_rs
import pytest
import tomli

from kbc_iac.commands.editor_schemas import schema_files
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
