"""Files with CRLF and a byte-order mark plan like clean ones, and keep both when a command edits them."""

import codecs
import shutil

import pytest

from tests.sandbox.storage_api import DEFINITION
from tests.support import migration
from tests.support.files import EXTRACTOR
from tests.support.modules import MYSQL, instance
from tests.support.storage import storage_of
from tests.support.world import REPOSITORY, run_command

FILES = {
    **MYSQL,
    "shop.yaml": "kind: module\nsource: modules/mysql\ninputs:\n  host: db\n",
    "more.toml": '[environments.prod]\nids = { "config.shop-db" = "7" }\n',
    "raw.yaml": "kind: bucket\nstage: in\ndescription: |\n  Two\n  lines\n",
    "orders.yaml": "kind: table\nbucket: ${ref.bucket.raw.id}\ndescription: Old\ncolumns: [id]\n",
    "paid.json": {"kind": "table", "bucket": "in.c-raw", "alias": {"source": "${ref.table.orders.id}"}},
    "settings.yaml": "kind: vault\nvariables:\n  region: eu\n",
    "účty.yaml": instance(inputs={"host": "${ref.module.shop.bucket}"}),
}


def contents(directory):
    files = (
        path for path in directory.rglob("*") if path.suffix in (".yaml", ".json", ".toml", ".sql", ".py")
    )
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def as_on_windows(content):
    return codecs.BOM_UTF8 + content.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"").replace(b"\n", b"\r\n")


def save_on_windows(directory):
    for file, content in contents(directory).items():
        (directory / file).write_bytes(as_on_windows(content))


def edited_by(world, *command):
    """Runs a command on files from Windows, checks that they all stay so, and returns those that it wrote."""
    save_on_windows(world.directory)
    before = contents(world.directory)
    world.run(*command).expect(0)
    after = contents(world.directory)
    assert after == {file: as_on_windows(content) for file, content in after.items()}
    return {file for file in after if after[file] != before.get(file)}


@pytest.fixture
def mixed(world):
    world.settings('include = ["more.toml"]')
    world.write(FILES)
    return world


@pytest.mark.parametrize("example", ["shop", "agency"])
def test_the_examples_give_the_same_plan(tmp_path, example):
    directory = shutil.copytree(
        REPOSITORY / "projects" / example, tmp_path / example, ignore=shutil.ignore_patterns(".*")
    )
    command = ["plan", str(directory), "--full"]
    clean = run_command(command, {}).expect(0, "will be created")
    save_on_windows(directory)
    assert run_command(command, {}) == clean


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("bucket.raw", "bucket.input", {"input.yaml", "orders.yaml"}),
        ("table.orders", "table.sales", {"sales.yaml", "paid.json"}),
        ("vault.settings", "vault.shared", {"shared.yaml"}),
        ("module.shop", "module.store", {"store.yaml", "účty.yaml", "more.toml"}),
    ],
)
def test_mv_keeps_them(mixed, old, new, edited):
    assert edited_by(mixed, "mv", old, new) == edited


def test_pull_keeps_them(mixed):
    mixed.apply()
    mixed.ui.update(f"{EXTRACTOR}/7", description="Two\nlines")
    storage_of(mixed)("PUT", DEFINITION, {"description": "New"})
    [region] = mixed.ui.call("GET", "/variables")
    mixed.ui.call("DELETE", f"/variables/{region['hash']}")
    mixed.ui.call("POST", "/variables", {"key": "region", "value": "us"})
    assert edited_by(mixed, "pull") == {"shop.yaml", "orders.yaml", "settings.yaml"}
    mixed.apply()
    mixed.assert_settled()


def test_migrate_keeps_them(world):
    migration.set_up(world, apply=False)
    assert edited_by(world, "migrate") == {"nightly.yaml"}
