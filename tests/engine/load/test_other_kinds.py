"""What a new kind gets from the loader. These three kinds exist only here."""

from dataclasses import dataclass
from typing import Literal

import jsonschema_rs
import pytest

from kbc_iac.engine.load.compile_project import compile_project
from kbc_iac.engine.load.file_kind import FileKind, ResourceForm
from kbc_iac.engine.load.fleet_cache import FleetCache
from kbc_iac.engine.load.json_schemas import json_schemas
from kbc_iac.engine.load.parse_files import read_sources
from kbc_iac.kinds import KINDS
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.settings.read_settings import read_settings
from kbc_iac.templates.address_book import RefTarget
from kbc_iac.templates.expandable_lists import FileLayout


@dataclass(frozen=True)
class Fields(Content):
    fields: dict

    def document(self):
        return self.fields

    @classmethod
    def from_document(cls, key, document):
        return cls(key, key.id, document)


class CrateForm(ResourceForm):
    kind: Literal["crate"]
    stage: str = "in"
    description: str = ""


class SheetForm(ResourceForm):
    kind: Literal["sheet"]
    crate: str


class SafeForm(ResourceForm):
    kind: Literal["safe"]
    variables: dict[str, str]


def file_kind(name, form_type, id_prefix, **options):
    def register_ids(file, form, addresses):
        addresses.add(file, RefTarget(ResourceKey.of_kind(name, id_prefix(form) + file.address.key)))

    def compile_file(file, form, addresses):
        return [file.resource(Fields.from_document(addresses[file.address].key, form.model_dump()))]

    return FileKind(name, form_type, register_ids, compile_file, **options)


FILE_KINDS = KINDS.file_kinds | {
    "crate": file_kind("crate", CrateForm, lambda form: f"{form.stage}.c-"),
    "sheet": file_kind("sheet", SheetForm, lambda form: f"{form.crate}.", id_references=("crate",)),
    "safe": file_kind("safe", SafeForm, lambda form: "", layout=FileLayout(secret_fields=("variables",))),
}


@pytest.fixture(autouse=True)
def more_kinds(project):
    project.sources = lambda: read_sources(project.directory, read_settings(project.directory), FILE_KINDS)


def test_a_new_kind_gets_the_template_keys_and_the_common_fields(project):
    project.settings('[variables]\nteams = ["hr", "it"]\n[environments.other]\nsandbox = true')
    project.write("unused.yaml", "kind: crate\nenvironments: [other]")
    project.write(
        "team.yaml",
        "kind: crate\nfor_each: ${var.teams}\ndescription: Of ${each.key}\noverrides: {local: {stage: out}}\n"
        "protect: true\nignore: [/description]\nallow: [some-code]",
    )

    resources = project.resources()

    assert list(resources) == ["crate.team-hr", "crate.team-it"]
    crate = resources["crate.team-hr"]
    assert crate.content.key == ResourceKey.of_kind("crate", "out.c-team-hr")
    assert crate.content.fields["description"] == "Of hr"
    assert (crate.protect, crate.ignore, crate.allow) == (True, (("description",),), {"some-code"})
    assert crate.place(("stage",)) == ("team.yaml", 4)


def test_an_id_can_be_made_from_a_reference_and_referred_to(project):
    project.config("a", "configuration: {table: '${ref.sheet.b.id}'}")
    project.write("b.yaml", "kind: sheet\ncrate: ${ref.crate.c.id}").write("c.yaml", "kind: crate")

    assert project.body("config.a") == {"table": "in.c-c.b"}


def test_each_environment_of_a_fleet_gets_its_own_ids(project):
    project.settings('[environments.other]\nsandbox = true\nids = {"crate.c" = "out.c-old"}')
    project.write("b.yaml", "kind: sheet\ncrate: ${ref.crate.c.id}").write("c.yaml", "kind: crate")
    settings, sources, cache = read_settings(project.directory), project.sources(), FleetCache()

    fleet = [compile_project(sources, settings, env, cache=cache)[0] for env in settings.select(["*"])]

    ids = [[key.id for key in desired.resources] for desired in fleet]
    assert ids == [["out.c-old.b", "out.c-old"], ["in.c-c.b", "in.c-c"]]


def test_a_kind_can_take_secrets_without_a_hash_key(project):
    project.write("a.yaml", "kind: safe\nvariables:\n  region: eu\n  password: ${secret.P}")
    assert project.resources()["safe.a"].content.fields["variables"]["password"] == "${secret.P}"
    project.write("a.yaml", "kind: safe\nvariables:\n  password: $${secret.P}")
    assert project.mistakes() == [("plaintext-secret", "a.yaml", 3)]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (
            "kind: crates",
            "not-a-resource",
            "`kind: crate`, `kind: sheet`, `kind: safe` or `kind: module`;",
        ),
        ("kind: sheet\ncrate: ${ref.crate.cc.id}", "unknown-address", 'did you mean "crate.c"'),
        ("kind: sheet\ncrate: ${ref.crate.c.default_bucket}", "invalid-reference", "${ref.crate.c.id}"),
        (
            "kind: flow\nname: A\nphases: [{key: p, tasks: [{key: t, run: crate.c}]}]",
            "invalid-reference",
            "is a crate",
        ),
        ("kind: config\nname: A\ncomponent: kind:crate", "invalid-value", 'cannot start with "kind:"'),
    ],
)
def test_mistakes_with_a_new_kind(project, text, code, words):
    failure = project.write("a.yaml", text).write("c.yaml", "kind: crate").failure()

    assert [diagnostic.code for diagnostic in failure.diagnostics] == [code]
    assert words in str(failure)


def test_a_typo_in_a_reference_to_a_new_kind_gets_a_hint(project):
    project.config("a", "folder: ${crate.c.id}").write("c.yaml", "kind: crate")

    assert [warning.hint for warning in project.load().warnings] == ["write ${ref.crate.c.id}"]


def test_the_editor_schema_knows_a_new_kind():
    schema = jsonschema_rs.validator_for(json_schemas(FILE_KINDS)["resource"])

    assert schema.is_valid({"kind": "crate", "protect": "${var.protect}", "for_each": ["a"]})
    assert not schema.is_valid({"kind": "crate", "rows": []})
