"""A small project with comments and variables, for the tests that edit files."""

import difflib

import pytest

from tests.support.copies import files_of

SHOP = {
    "extractors/db.yaml": """
        # The orders database.
        kind: config
        component: keboola.ex-db-mysql
        name: Orders database   # as finance calls it
        configuration:
          parameters:
            host: ${var.host}
            url: https://${var.region}.example.com/api
            port: ${var.port}
            limit: 10  # keep it small
            "#password": ${secret.DB_PASSWORD}
        rows:
          # Loaded first.
          - key: orders
            configuration: {parameters: {table: orders}}
          - key: items
            name: Items
            configuration: {parameters: {table: items}}
    """,
    "transformations/revenue.yaml": """
        kind: config
        component: keboola.snowflake-transformation
        name: Revenue
        variables:
          values: {multiplier: "42"}
        configuration:
          storage:
            input: {tables: [{source: "${ref.config.db.default_bucket}.orders", destination: orders}]}
        blocks:
          - name: Build
            codes:
              - {name: Revenue, file: revenue.sql}
    """,
    "transformations/revenue.sql": """
        -- From ${ref.config.db.default_bucket}
        CREATE TABLE revenue AS
        SELECT amount * {{ multiplier }}
        FROM ${var.schema}.orders
        WHERE amount > 0;



        DELETE FROM revenue WHERE day < 5;  DROP TABLE scratch;
    """,
    "flows/nightly.yaml": """
        kind: flow
        name: Nightly
        phases:
          - key: extract
            tasks:
              # Retried, since the database restarts at night.
              - {key: orders, run: config.db, configRowIds: [orders], retry: {strategyParams: {maxRetries: 2}}}
            next:
              - if: phase('extract').status == 'success'
                goto: build
              - goto: null
          - key: build
            tasks:
              - {key: revenue, run: config.revenue, variableValuesId: default}
              - {key: tell, notify: ["${var.email}"], title: Done}
        schedules:
          - {key: morning, cron: "15 5 * * *"}
    """,
}
SETTINGS = """
    [variables]  # shared
    port = 3306
    schema = "shop"
    region = "eu"
    email = "data@example.com"

    [environments.dev]
    sandbox = true
    variables = { host = "dev.example.com" }
"""


@pytest.fixture
def files(world):
    """A small project that has not been applied."""
    world.settings(
        'default_environment = "prod"\n' + SETTINGS, 'variables = { host = "db.example.com" }  # ours'
    )
    world.write(SHOP)
    world.environ["KBC_SECRET_DB_PASSWORD"] = "hunter2"
    return world


@pytest.fixture
def shop(files):
    files.apply()
    return files


@pytest.fixture
def changed_lines():
    """Runs a command, and gives each changed file's removed and added lines."""

    def run(world, *command, code=0):
        before = files_of(world)
        world.last = world.run(*command).expect(code)
        after = files_of(world)
        return {
            name: _difference(before.get(name, ""), after.get(name, ""))
            for name in before | after
            if before.get(name) != after.get(name)
        }

    return run


def _difference(old, new):
    lines = difflib.ndiff(old.splitlines(), new.splitlines())
    return [f"{line[0]} {line[2:].strip()}".strip() for line in lines if line[0] in "+-"]
