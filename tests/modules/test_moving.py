"""`mv` renames an instance, and no plan shows it."""

import pytest

from tests.support.files import config, flow
from tests.support.modules import MYSQL, created, instance


@pytest.fixture
def world(world):
    tests = {"flow": "flow.load", "cases": [{"name": "Runs", "expect": {"jobs": ["db"]}}]}
    world.write(MYSQL | {"modules/mysql/load.test.yaml": tests, "shop.yaml": instance()})
    return world


def test_an_instance_keeps_its_ids_and_names_and_every_address_follows(world):
    world.settings(
        environment='ids = { "config.shop-db" = "1", "config.shop-db.rows.orders" = "2", "config.shop-x" = "3" }'
    )
    described = "${ref.module.shop.bucket} ${ref.flow.shop-load.id} ${ref.module.shop-eu.bucket}"
    task = {"phases": [{"key": "main", "tasks": [{"key": "db", "run": "config.shop-db"}]}]}
    world.write(
        {
            "all.yaml": flow(
                "All", "config.shop-db", "config.shop-x", "config.shop-eu-db", description=described
            )
        }
    )
    world.write({"shop-x.yaml": config("X"), "shop-eu.yaml": instance(resources={"flow.load": task})})
    world.apply()
    module = {file: world.read(file) for file in MYSQL}

    world.run("mv", "module.shop", "module.store").expect(0, "shop.yaml -> store.yaml")

    world.run("plan", "--detailed-exitcode").expect(0)
    world.run("test").expect(0, "2 passed")
    assert {"config.store-db", "config.shop-x", "config.shop-eu-db"} <= created(world).keys()
    assert {file: world.read(file) for file in MYSQL} == module
    world.run("mv", "module.store", "module.market").expect(0)
    world.run("plan", "--detailed-exitcode").expect(0)


def test_an_instance_with_for_each(world):
    task = {
        "for_each": ["eu", "us"],
        "run": "config.shop-${each.key}-db",
        "name": "${ref.module.shop-${each.key}.bucket}",
    }
    world.write({"shop.yaml": instance(for_each=["eu", "us"]), "all.yaml": flow("All", task)})
    world.apply()

    world.run("mv", "module.shop", "module.store").expect(0)

    world.run("plan", "--detailed-exitcode").expect(0)


def test_an_instance_that_was_renamed_by_hand(world):
    world.write({"all.yaml": flow("All", "config.shop-db")})
    world.apply()
    (world.directory / "shop.yaml").rename(world.directory / "store.yaml")

    world.run("mv", "module.shop", "module.store").expect(0)

    world.run("plan", "--detailed-exitcode").expect(0)


def test_renaming_a_file_leaves_its_namesake_in_a_module_alone(world):
    world.write({"db.yaml": config("Own"), "load.yaml": flow("Own", "config.db")})
    module = {path: path.read_text() for path in (world.directory / "modules/mysql").iterdir()}

    world.run("mv", "config.db", "config.other").expect(0)
    world.run("mv", "flow.load", "flow.other").expect(1, "other.yaml, which is taken")
    world.run("mv", "flow.load", "flow.another").expect(0)

    assert {path: path.read_text() for path in module} == module


def test_a_resource_of_an_instance_cannot_be_renamed_alone(world):
    world.run("mv", "config.shop-db", "config.other").expect(1, "module.shop (shop.yaml) makes it")
