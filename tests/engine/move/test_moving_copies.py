"""`mv` renames a key of a `for_each`."""

import pytest

from tests.support.copies import files_of

SETTINGS = """
    default_environment = "prod"
    [variables]
    home = "eu"  # not the key
    tables = [
      "orders",  # the big one
      "items",
    ]
    [variables.regions.eu]  # first
    host = "eu"
    [variables.regions.eu.limits]
    eu = 1
    [variables.regions.us]
    host = "us.example.com"

    [environments.dev]
    sandbox = true
    variables = { tables = ['orders'], regions = { eu = { host = "dev" } } }
"""
FILES = {
    "api.yaml": """
        kind: config
        component: ex-generic-v2
        name: API (${each.key})
        for_each: ${var.regions}
        configuration:
          parameters:
            host: ${each.value.host}
            "#token": ${secret.TOKEN_${each.key}}
        schedules: [{key: night, cron: "0 3 * * *"}]
        copies:
          eu:  # the slow one
            description: Slow in ${each.key}
    """,
    "db.yaml": """
        kind: config
        component: keboola.ex-db-mysql
        name: Database
        ignore: [/rows/orders/disabled]
        rows:
          - for_each: ${var.tables}
            configuration: {parameters: {table: "${each.value}", incremental: false}}
        overrides:
          dev:
            rows: [{key: orders, configuration: {parameters: {incremental: true}}}]
    """,
    "nightly.yaml": """
        kind: flow
        name: Nightly
        phases:
          - key: extract
            tasks:
              - {for_each: "${var.regions}", key: "load-${each.key}", run: "config.api-${each.key}"}
              - {key: db, run: config.db, configRowIds: [orders]}
            next:
              - {if: 'task("load-eu").status == "success"', goto: again}
              - {goto: null}
          - key: again
            tasks: [{key: home, run: config.api-eu}]
    """,
    "nightly.test.yaml": """
        flow: flow.nightly
        cases:
          - name: Loads
            given: {load-eu: {duration: 5}}
            expect:
              phases: [extract, again]
              tasks: {db: {rows: {orders: {configuration: {parameters: {table: orders}}}}}}
    """,
    "report.yaml": """
        kind: config
        component: keboola.snowflake-transformation
        name: Report
        blocks: [{name: Build, codes: [{name: Report, file: report.sql}]}]
    """,
    "report.sql": "SELECT '${ref.config.api-eu.default_bucket}', '${ref.config.db.rows.orders.id}';\n",
}
HEAD = "kind: config\ncomponent: keboola.ex-http\n"


@pytest.fixture
def fleet(world):
    world.settings(SETTINGS)
    world.write(FILES)
    world.environ |= {"KBC_SECRET_TOKEN_eu": "a", "KBC_SECRET_TOKEN_us": "b"}
    return world


def test_a_key_of_a_table_is_renamed_in_all_that_loops_over_it(fleet, move):
    fleet.apply()
    changed = move(fleet, "config.api-eu", "api-europe")
    assert [line for line in changed["kbc-iac.toml"] if line[0] == "+"] == [
        "+ [variables.regions.europe]  # first",
        "+ [variables.regions.europe.limits]",
        """+ variables = { tables = ['orders'], regions = { europe = { host = "dev" } } }""",
    ]
    for text in (
        "europe:  # the slow one",
        "id: api-eu",
        "name: API (eu)",
        "Slow in eu",
        "${secret.TOKEN_eu}",
    ):
        assert text in fleet.read("api.yaml")
    for text in ('task("load-europe")', "run: config.api-europe}", "id: load-eu"):
        assert text in fleet.read("nightly.yaml")
    assert "${ref.config.api-europe.default_bucket}" in fleet.read("report.sql")
    assert "flow.nightly.tasks.load-eu -> flow.nightly.tasks.load-europe" in fleet.last.out
    assert {step.split()[0] for step in fleet.steps()} <= {"record"}
    fleet.run("test").expect(0, "1 passed")


def test_an_item_of_a_list_is_renamed_with_the_rows_that_it_makes(fleet, move):
    fleet.apply()
    changed = move(fleet, "config.db.rows.orders", "sales")
    assert '+ "sales",  # the big one' in changed["kbc-iac.toml"]
    assert "tables = ['sales']" in fleet.read("kbc-iac.toml")
    for text in ("/rows/sales/disabled", "[{key: sales, conf", "id: orders", "table: orders"):
        assert text in fleet.read("db.yaml")
    assert "configRowIds: [sales]" in fleet.read("nightly.yaml")
    assert {step.split()[0] for step in fleet.steps()} <= {"record"}
    fleet.run("test").expect(0, "1 passed")


def test_any_copy_can_start_the_rename_and_a_second_one_adds_nothing(fleet, move):
    move(fleet, "flow.nightly.tasks.load-eu", "load-west")
    once = files_of(fleet)
    move(fleet, "config.api-west", "api-It's far")
    move(fleet, "config.api-It's far", "api-west")
    assert fleet.read("api.yaml").splitlines()[-6:] == once["api.yaml"].splitlines()[-6:]
    fleet.run("test").expect(0, "1 passed")


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("config.api-eu", "config.api-west", [("regions.eu", "regions.west"), ("{ eu =", "{ west =")]),
        ("config.db.rows.orders", "config.db.rows.sales", [("orders", "sales")]),
    ],
)
def test_a_rename_by_hand_is_finished(fleet, old, new, edits):
    written = files_of(fleet)
    fleet.run("mv", old, new).expect(0)
    expected = files_of(fleet)
    fleet.write(written)
    for edit in edits:
        fleet.edit("kbc-iac.toml", *edit)
    fleet.run("mv", old, new).expect(0)
    assert files_of(fleet) == expected
    fleet.run("mv", old, new).expect(1, "nothing-to-move")


@pytest.mark.parametrize(
    ("items", "renamed"),
    [
        ("[a, b]  # both", "[z, b]  # both"),
        ("\n  a: 1  # first\n  b: 2", "\n  z: 1  # first\n  b: 2"),
        ("[{key: a, size: 1}, {key: b}]", "[{key: z, size: 1}, {key: b}]"),
    ],
)
def test_a_key_that_is_written_in_the_file(world, move, items, renamed):
    world.write({"x.yaml": f"{HEAD}name: X\nfor_each: {items}\n"})
    move(world, "config.x-a", "x-z")
    assert world.read("x.yaml") == f"{HEAD}name: X\nfor_each: {renamed}\ncopies:\n  z:\n    id: x-a\n"


@pytest.mark.parametrize(
    "variable",
    [
        "n = [1, 11]",
        "n.1.a = 1\nn.11.a = 1.5",
        'n = { "1" = 1 }',
        "[[variables.n]]\nkey = 1\n[[variables.n]]\nkey = 2",
    ],
)
def test_each_way_to_write_a_variable(world, move, variable):
    world.settings('include = ["more.toml"]')
    world.write(
        {"more.toml": f"[variables]\n{variable}\n", "x.yaml": f"{HEAD}name: X\nfor_each: ${{var.n}}\n"}
    )
    (_, line) = move(world, "config.x-1", "x-one")["more.toml"]
    assert line.count("one") == 1


def test_what_differs_between_environments_goes_into_their_overrides(fleet, move):
    override = "overrides:\n  dev:\n    name: Test of ${each.key}\ncopies:"
    fleet.edit("api.yaml", "copies:", override)
    fleet.edit(
        "kbc-iac.toml", "sandbox = true", 'sandbox = true\nids = { "config.api-eu.schedules.night" = "9" }'
    )
    move(fleet, "config.api-eu", "api-west")
    assert "name: Test of eu" in fleet.read("api.yaml")
    assert '"config.api-west.schedules.night" = "9"' in fleet.read("kbc-iac.toml")


def test_another_list_with_the_same_key_keeps_it_and_its_references_follow(fleet, move):
    fleet.edit("nightly.yaml", '"${var.regions}"', "[eu]")
    move(fleet, "config.api-eu", "api-west")
    for text in ("for_each: [eu]", 'task("load-eu")', "run: config.api-west"):
        assert text in fleet.read("nightly.yaml")


def test_the_tasks_of_a_repeated_phase_follow_it(world, move):
    flow = """
        kind: flow
        name: F
        phases:
          - {key: start, tasks: [{key: a, run: keboola.ex-http/1}], next: [{goto: eu}]}
          - for_each: [eu]
            tasks:
              - {key: "load-${each.key}", run: keboola.ex-http/2}
            next:
              - {if: 'task("load-${each.key}").job.result.message == ${each.key}', goto: null}
              - {if: 'phase(${each.key}).status == "success"', goto: null}
              - {goto: null}
    """
    world.write({"f.yaml": flow})
    move(world, "flow.f.phases.eu", "west")
    assert "flow.f.tasks.load-eu -> flow.f.tasks.load-west" in world.last.out
    assert 'task("load-west").job.result.message == "eu"' in world.read("f.yaml")
    assert 'phase("west")' not in world.read("f.yaml")


def test_an_inner_list_is_renamed_for_its_own_copy_only(world, move):
    world.settings('[variables]\nshops = { a = { tables = ["orders"] }, b = { tables = ["orders"] } }')
    rows = "rows:\n  - for_each: ${each.value.tables}\n    copies: {orders: {description: Big}}\n"
    world.write({"x.yaml": f"{HEAD}name: X\nfor_each: ${{var.shops}}\n{rows}"})
    move(world, "config.x-a.rows.orders", "sales")
    assert 'a = { tables = ["sales"] }, b = { tables = ["orders"] }' in world.read("kbc-iac.toml")


def test_schedules_mappings_and_other_kinds(world, move):
    world.settings('[variables]\nnames = ["a", "b"]')
    loop = 'for_each: "${var.names}"'
    world.write(
        {
            "x.yaml": f"""
                kind: config
                component: keboola.ex-http
                name: X
                configuration:
                  storage:
                    input:
                      tables:
                        - {loop}
                          source: ${{ref.table.t-${{each.key}}.id}}
                          destination: ${{each.key}}
                schedules: [{{{loop}, cron: "0 3 * * *"}}]
            """,
            "b.yaml": f"kind: bucket\nstage: in\n{loop}\nmetadata: {{'of-${{each.key}}': yes}}\n",
            "t.yaml": f"kind: table\n{loop}\nbucket: ${{ref.bucket.b-${{each.key}}.id}}\ncolumns: [id]\n",
        }
    )
    move(world, "config.x.schedules.a", "z")
    assert "bucket.b-a -> bucket.b-z\n  table.t-a -> table.t-z" in world.last.out


@pytest.fixture
def modular(world):
    world.settings('[variables]\nregions = ["eu", "us"]')
    rows = 'rows: [{for_each: "${var.tables}", configuration: {table: "${each.key} of ${module.key}"}}]\n'
    world.write(
        {
            "m/kbc-iac.module.toml": """
                format = 1
                inputs = { tables = { type = "list" } }
                outputs = { id = "${ref.config.db.id}" }
            """,
            "m/db.yaml": f"{HEAD}name: Of ${{module.key}}\n{rows}",
            "shop.yaml": "kind: module\nsource: m\ninputs: {tables: [orders]}\n",
            "site.yaml": "kind: module\nsource: m\nfor_each: ${var.regions}\ninputs: {tables: [orders]}\n",
            "x.yaml": f"{HEAD}name: ${{ref.module.site-eu.id}} ${{ref.config.site-eu-db.id}}\n",
        }
    )
    return world


def test_a_key_in_an_input_leaves_the_module_as_it_is(modular, move):
    assert list(move(modular, "config.shop-db.rows.orders", "sales")) == ["shop.yaml"]
    assert "tables: [sales]" in modular.read("shop.yaml")
    assert list(move(modular, "config.site-eu-db.rows.orders", "sales")) == ["site.yaml"]


def test_a_kept_value_still_follows_the_inputs_addresses_and_files_of_its_module(modular, move):
    inputs = 'inputs = { host = { type = "string" }, port = { type = "number", default = 1 },'
    modular.edit("m/kbc-iac.module.toml", "inputs = {", inputs)
    modular.edit("kbc-iac.toml", "[variables]", '[variables]\ndb_host = "example.com"')
    for file in ("shop.yaml", "site.yaml"):
        modular.edit(file, "inputs: {", 'inputs: {host: "${var.db_host}", ')
    modular.edit(
        "m/db.yaml", "of ${module.key}", "${var.host}:${var.port} ${ref.config.db.id} ${file.${each.key}.txt}"
    )
    modular.write({"m/orders.txt": "all"})
    move(modular, "config.shop-db.rows.orders", "sales")
    assert "orders ${var.db_host}:1 ${ref.config.shop-db.id} ${file.m/orders.txt}" in modular.read(
        "shop.yaml"
    )


def test_a_copy_of_an_instance_is_renamed_with_all_that_it_makes(modular, move):
    modular.edit("kbc-iac.toml", "project_id", 'ids = { "config.site-eu-db" = "5" }\nproject_id')
    modular.edit("site.yaml", "inputs:", 'resources: {config.db: {description: "In ${each.key}"}}\ninputs:')
    move(modular, "module.site-eu", "site-west")
    assert "description: In eu" in modular.read("site.yaml")
    assert "key: site-eu" in modular.read("site.yaml")
    assert "${ref.module.site-west.id} ${ref.config.site-west-db.id}" in modular.read("x.yaml")


def test_a_key_that_a_module_writes_is_renamed_for_every_instance(modular, move):
    modular.write({"m/api.yaml": f"{HEAD}name: API\nfor_each: [a]\n"})
    modular.edit("shop.yaml", "inputs:", "resources: {config.api-a: {protect: true}}\ninputs:")
    move(modular, "config.shop-api-a", "shop-api-b")
    assert modular.read("m/api.yaml").endswith("for_each: [b]\n")
    assert "config.api-b: {protect: true, id: shop-api-a}" in modular.read("shop.yaml")


def test_a_key_in_code_stops_it_at_that_line(fleet, refusal, move):
    fleet.edit("report.yaml", "name: Report\n", "name: Report\nfor_each: ${var.regions}\n")
    fleet.write({"report.sql": "SELECT 1;\nSELECT '${each.key}';\n"})
    said = refusal(fleet, "config.api-eu", "api-west")
    assert "report.sql:2: error[cannot-move]: the rename would change config.report-eu" in said
    fleet.edit("report.sql", "each.key", "each.value.host")
    move(fleet, "config.api-eu", "api-west")


@pytest.mark.parametrize(
    ("old", "new", "edit", "message"),
    [
        ("config.api-eu", "api-us", None, "config.api-us exists already"),
        ("config.api-eu", "report", None, "an address like config.api-KEY"),
        ("config.db.rows.nothing-like-it", "a", None, "no file defines config.db.rows.nothing-like-it"),
        ("config.api", "web", None, "rename one copy, as config.api-KEY"),
        (
            "config.db.rows.orders",
            "a",
            ("kbc-iac.toml", "format", 'sensitive = ["tables"]\nformat'),
            "sensitive",
        ),
        (
            "config.db.rows.orders",
            "a",
            ("report.yaml", "blocks", "configuration:\n  all: ${var.tables}\nblocks"),
            "report.yaml:5",
        ),
        (
            "config.api-eu",
            "api-a",
            ("nightly.yaml", "config.api-eu", '"config.api-${var.home}"'),
            "After the rename, no file",
        ),
        ("config.api-eu", "api-a", ("api.yaml", "copies:", "copies:\n  a: {name: Stale}"), "api.yaml:10"),
    ],
)
def test_a_rename_that_cannot_be_made_changes_nothing(fleet, refusal, old, new, edit, message):
    if edit:
        fleet.edit(*edit)
    assert message in refusal(fleet, old, new)


def test_an_id_is_not_taken_for_the_old_key(fleet, refusal):
    assert "give the key that it had" in refusal(fleet, "config.db.rows.orders-0a1b2c3d", "orders")


def test_a_list_from_the_command_line_cannot_be_edited(fleet, refusal):
    assert "come from --var" in refusal(fleet, "config.db.rows.orders", "a", "--var", 'tables=["orders"]')
