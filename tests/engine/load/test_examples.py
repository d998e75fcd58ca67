"""The shop project and the manual's examples load, and satisfy the schemas that editors get."""

import json
import re
from copy import deepcopy
from pathlib import Path

import jsonschema_rs
import pytest
import tomli
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kbc_iac.engine.load.compile_project import compile_project
from kbc_iac.engine.load.json_schemas import json_schemas
from kbc_iac.engine.load.parse_files import read_sources
from kbc_iac.kinds import KINDS
from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.load.file_schemas import EVENTS
from kbc_iac.model.content import CONFIG
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import dig, leaves
from kbc_iac.settings.read_settings import read_settings

ROOT = Path(__file__).resolve().parents[3]
PAGES = {page.name: page.read_text(encoding="utf-8") for page in ROOT.glob("docs/reference/*.md")}
EXAMPLES = {name: PAGES[name] for name in ("environments.md", "modules.md")}
EXAMPLES["files.md"] = PAGES["settings.md"] + PAGES["files.md"]
SCHEMAS = {
    name: jsonschema_rs.validator_for(schema) for name, schema in json_schemas(KINDS.file_kinds).items()
}


def written_out(page, project):
    """Each example names its file in its first line."""
    for text in re.findall(r"^```(?:toml|yaml|sql)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        project.write(text.split()[1], text)
    return project


@pytest.mark.parametrize(
    ("name", "least_links"),
    [
        ("projects/shop", 8),
        ("projects/agency", 3),
        ("files.md", 8),
        ("environments.md", 2),
        ("modules.md", 1),
    ],
)
def test_an_example_loads_in_every_environment(project, name, least_links):
    directory = written_out(EXAMPLES[name], project).directory if name in EXAMPLES else ROOT / name
    settings = read_settings(directory)
    sources = read_sources(directory, settings, KINDS.file_kinds)
    SCHEMAS["settings"].validate(tomli.loads((directory / "kbc-iac.toml").read_text(encoding="utf-8")))
    for document in sources.resources.values():
        SCHEMAS["resource"].validate(document.data)
    for environment in settings.environments.values():
        desired, _ = compile_project(sources, settings, environment)
        configs = desired.of_kind(CONFIG).contents()
        every_link = [link for config in configs.values() for link in links(config, configs)]
        assert desired.warnings == ()
        assert len(every_link) >= least_links
        assert all(link.resolves_in(configs) for link in every_link)


def test_the_manual_lists_the_loader_s_codes():
    folders = ("engine/load", "kinds/*/load", "files", "settings", "templates", "syntax/**")
    paths = [path for folder in folders for path in ROOT.glob(f"kbc_iac/{folder}/*.py")]
    paths += [*ROOT.glob("kbc_iac/kinds/*/load.py"), *ROOT.glob("kbc_iac/kinds/*/file_form.py")]
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    codes = set(re.findall(r'"([a-z]+(?:-[a-z0-9]+)+)",\s', source))
    codes -= {"utf-8", "utf-16-le", *(event.removeprefix("job-") for event in EVENTS)}
    assert len(codes) > 25
    assert {code for code in codes if f"| `{code}` |" not in PAGES["errors.md"]} == set()


@pytest.mark.parametrize(
    ("extra", "is_valid"),
    [({"disabled": "${var.x}", "id": 123}, True), ({"disabled": "yes"}, False), ({"row": []}, False)],
)
def test_the_resource_schema(extra, is_valid):
    assert (
        SCHEMAS["resource"].is_valid({"kind": "config", "component": "c", "name": "N", **extra}) == is_valid
    )


@pytest.fixture(params=EXAMPLES)
def examples(project, request):
    written_out(EXAMPLES[request.param], project)
    return project, project.sources()


ODD = [
    None,
    1,
    1.5,
    True,
    "",
    "x",
    "a.b",
    [],
    [1],
    [[]],
    {},
    {"key": 1},
    "${var.no}",
    "${ref.flow.nightly.id}",
]


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=400,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.data())
def test_any_value_anywhere_loads_or_gets_a_message_with_a_place(examples, data):
    manual, sources = examples
    in_modules = [document for module in sources.modules.values() for document in module.resources.values()]
    document = data.draw(st.sampled_from([*sources.resources.values(), *in_modules]))
    changed = deepcopy(document.data)
    paths = dict.fromkeys(path[: end + 1] for path, _ in leaves(changed) for end in range(len(path)))
    path = data.draw(st.sampled_from(list(paths)))
    dig(changed, *path[:-1])[path[-1]] = data.draw(st.sampled_from(ODD))
    try:
        desired = manual.load(sources.with_texts({document.file: json.dumps(changed)}))
    except KbcIacError as failure:
        diagnostics = failure.diagnostics
    else:
        diagnostics = desired.warnings
        addresses = {resource.address for resource in desired.resources.values()}
        for address, written in sources.resources.items():
            address = f"config.{address.partition('.')[2]}-db" if address.startswith("module.") else address
            assert address in addresses or written.data.keys() & {"environments", "for_each"}
    assert all(found.file and found.line and found.hint for found in diagnostics)
