"""projects/shop, which the README and the guides use."""

import shutil

import pytest

from tests.support.pipelines import impact
from tests.support.world import REPOSITORY

TABLE = "/v2/storage/tables/out.c-shop.daily_revenue"


@pytest.fixture
def example(world):
    """The example, with the world's empty sandbox as its prod."""
    hidden = shutil.ignore_patterns(".*")
    shutil.copytree(REPOSITORY / "projects/shop", world.directory, ignore=hidden, dirs_exist_ok=True)
    prod = 'url = "https://connection.keboola.com"\nproject_id = 1234\ntoken_env = "KBC_TOKEN_PROD"'
    world.edit("kbc-iac.toml", prod, f'url = "{world.url}"\nproject_id = 1')
    world.environ |= {
        "KBC_IAC_ENV": "prod",
        "KBC_SECRET_DB_PASSWORD": "hunter2",
        "KBC_SECRET_REPORTS_PASSWORD": "hunter3",
    }
    return world


@pytest.mark.parametrize("environment", ["local", "prod"])
def test_one_apply_takes_an_empty_sandbox_to_a_project_that_needs_nothing_more(example, environment):
    example.environ["KBC_IAC_ENV"] = environment
    assert [file.name for file in example.directory.rglob("*.yaml") if "allow:" in example.read(file)] == []
    assert example.plan()["diagnostics"] == []

    assert "warning" not in example.apply().text

    example.assert_settled()
    assert example.plan()["diagnostics"] == []


def test_the_bucket_the_typed_table_and_the_encrypted_password_are_in_keboola(example):
    example.apply()

    assert [bucket["id"] for bucket in example.ui.call("GET", "/v2/storage/buckets")] == ["out.c-shop"]
    assert example.ui.call("GET", TABLE)["isTyped"]
    (variable,) = example.ui.call("GET", "/variables")
    assert (variable["key"], variable["flags"]) == ("reports_password", ["encrypted"])
    assert variable["value"].startswith("KBC::")


def test_the_demo_s_one_word_change_names_the_writer_that_it_breaks(example):
    example.apply()
    example.edit("transformations/revenue.sql", 'AS "orders"', 'AS "order_count"')

    assert impact(example)["dropped out.c-shop.daily_revenue.orders"] == [
        "breaks config.reports.rows.daily-revenue"
    ]
