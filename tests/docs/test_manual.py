"""The manual's examples run, and what it names exists."""

import json
import re
import shutil

import pytest
import yaml

from kbc_iac.kinds.table.column_types import normal_text, of_basetype
from tests.support.files import EXTRACTOR, config
from tests.support.world import REPOSITORY, run_command

DOCS = REPOSITORY / "docs"
PAGES = sorted([*REPOSITORY.glob("*.md"), *DOCS.rglob("*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_page
def test_every_command_has_the_options_that_it_is_shown_with(page):
    for command, rest in re.findall(
        r"(?:^|`|\$ )kbc-iac (module [a-z]+|[a-z]+)([^`#|\n]*)", page.read_text("utf-8"), re.MULTILINE
    ):
        if options := re.findall(r" (--[a-z-]+)", rest):
            manual = run_command([*command.split(), "--help"], {}).expect(0).out
            assert [option for option in options if option not in manual] == []


def test_the_architecture_names_every_package_and_only_what_exists():
    package = REPOSITORY / "kbc_iac"
    named = re.findall(r"`([\w/]+(?:/|\.py))`", (REPOSITORY / "docs/architecture.md").read_text("utf-8"))

    assert [path for path in named if not ((package / path).exists() or (REPOSITORY / path).exists())] == []
    assert {path.parent.name for path in package.glob("*/__init__.py")} <= {
        path.split("/")[0] for path in named
    }


def test_contributing_names_only_paths_that_exist():
    named = re.findall(r"`([\w/]+(?:/|\.py))`", (REPOSITORY / "CONTRIBUTING.md").read_text("utf-8"))

    assert named
    assert [path for path in named if not (REPOSITORY / path).exists()] == []


def test_the_index_lists_every_page():
    index = (DOCS / "README.md").read_text("utf-8")
    pages = [page.relative_to(DOCS).as_posix() for page in DOCS.rglob("*.md")]

    assert [page for page in pages if f"({page})" not in index] == ["README.md"]


def test_the_list_of_commands_is_whole():
    commands = re.findall(r"^  ([a-z]+)  ", run_command(["--help"], {}).out, re.MULTILINE)
    listed = re.findall(
        r"^\| `([a-z]+)[` ]",
        (DOCS / "reference/commands.md").read_text("utf-8").partition("\n## ")[0],
        re.MULTILINE,
    )

    assert listed == commands


def test_the_python_example_applies_the_shop(tmp_path, monkeypatch):
    shutil.copytree(
        REPOSITORY / "projects/shop", tmp_path / "projects/shop", ignore=shutil.ignore_patterns(".*")
    )
    monkeypatch.chdir(tmp_path)
    (example,) = blocks("docs/reference/commands.md", "python")

    exec(example, {})

    run_command(["plan", "projects/shop", "--detailed-exitcode"], {}).expect(0)


def test_the_flow_of_the_page_on_flows_is_valid_and_takes_its_retry(world):
    nightly, retry = map(yaml.safe_load, blocks("docs/reference/flows.md", "yaml"))
    nightly["phases"][1] |= retry
    revenue = config("Revenue") | {"variables": {"values": {"lookback_days": "30"}}}
    world.write({"nightly.yaml": nightly, "orders-db.yaml": config("Orders"), "revenue.yaml": revenue})

    assert world.run("validate", "--format", "json").expect(0).json["diagnostics"] == []


def test_the_files_of_the_page_on_storage_apply(world):
    files = {text.split()[1]: text for text in blocks("docs/reference/storage.md", "yaml")}
    world.write(files)
    world.environ["KBC_SECRET_REPORTS_PASSWORD"] = "hunter2"
    assert [found["code"] for found in world.plan()["diagnostics"]] == ["link-waiting"]
    world.write({"storage/sales.yaml": None})

    world.apply()

    world.assert_settled()


def test_the_page_on_storage_has_the_types_that_each_backend_shows():
    page = (DOCS / "reference/storage.md").read_text("utf-8")
    rows = re.findall(r"^\| (`(?:base)?type: .*`) \| `(.*)` \| `(.*)` \|$", page, re.MULTILINE)

    assert rows
    for spellings, *shown in rows:
        for key, written in re.findall(r"`(\w+): (.*?)`", spellings):
            for backend, expected in zip(("snowflake", "bigquery"), shown, strict=True):
                native = of_basetype(backend, written) if key == "basetype" else written
                assert normal_text(backend, native) == expected


def test_a_plan_has_every_field_of_the_json_example(world):
    def fields(value):
        if isinstance(value, list):
            return {field for item in value for field in fields(item)}
        items = value.items() if isinstance(value, dict) else ()
        return {(name, *rest) for name, item in items for rest in {(), *fields(item)}}

    reader = config("Reader", configuration={"storage": {"input": {"tables": [{"source": "in.c-no.such"}]}}})
    world.write({"a.yaml": config("A", parameters={"port": 3306}), "b.yaml": reader})
    world.apply()
    world.edit("a.yaml", "3306", "3307")
    world.ui.update(f"{EXTRACTOR}/b", name="Renamed")
    (example,) = blocks("docs/reference/commands.md", "json")

    assert fields(json.loads(example)) - fields(world.plan()) == set()


def test_every_code_can_be_looked_up():
    made = re.compile(
        r'\b(?:error|fatal|warning|note)\(\s*(?:[\w.()*, ]+?,\s*)??"([a-z0-9]+(?:-[a-z0-9]+)*)",'
    )
    codes = {
        code for file in REPOSITORY.glob("kbc_iac/**/*.py") for code in made.findall(file.read_text("utf-8"))
    }
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    _, _, errors_of_commands = (DOCS / "reference/errors.md").read_text("utf-8").partition("## Connecting")
    listed = re.findall(r"^\| (`.*?) \|", errors_of_commands, re.MULTILINE)

    assert listed
    assert sorted(code for code in codes if f"`{code}`" not in manual) == []
    assert set(re.findall(r"`(.*?)`", "".join(listed))) - codes == set()
