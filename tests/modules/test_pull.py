"""A hotfix goes into its own instance or copy, and reaches no other."""

import random
from copy import deepcopy

import pytest
import yaml

from tests.support.files import EXTRACTOR, config, flow
from tests.support.modules import MYSQL, created, instance, module

SQL = "keboola.snowflake-transformation"
SHOP = f"{EXTRACTOR}/shop-db"
DEV = "[environments.dev]\nsandbox = true\n"
REVENUE = {
    "modules/mysql/revenue.yaml": """
        kind: config
        component: keboola.snowflake-transformation
        name: Revenue of ${module.key}
        configuration:
          storage:
            input:
              tables:
                - {source: "${ref.config.db.default_bucket}.fixed", destination: fixed}
                - for_each: ${var.tables}
                  source: ${ref.config.db.default_bucket}.${each.key}
                  destination: ${each.key}
        blocks:
          - name: Build ${module.key}
            codes:
              - {name: Total, file: total.sql}
              - {name: Other, file: other.sql}
    """,
    "modules/mysql/total.sql": "SELECT '${var.host}', ${var.port};\n\nSELECT '${module.key}';\n",
    "modules/mysql/other.sql": "SELECT '${var.host}';\n",
}


def module_files(world):
    return {path: path.read_bytes() for path in (world.directory / "modules").rglob("*.*")}


def pull(world, *arguments):
    """Pulls, and checks that the files then say what Keboola has, with the modules as they were."""
    before = module_files(world)
    result = world.run("pull", "--env", "prod", *arguments).expect(0)
    world.run("plan", "--env", "prod", "--detailed-exitcode").expect(0)
    assert world.plan("--env", "prod")["drift"] == []
    assert module_files(world) == before
    return result


def data(world, file):
    return yaml.safe_load(world.read(file))


def set_db(world, key=SHOP, **fields):
    world.ui.set_parameters(key, db=world.ui.parameters(key)["db"] | fields)


@pytest.fixture
def two(world):
    world.write(MYSQL | {"shop.yaml": instance(), "crm.yaml": instance()})
    world.apply()
    return world


def test_a_value_of_the_module_becomes_an_override_which_later_hotfixes_edit(two):
    set_db(two, user="admin")
    pull(two)
    assert data(two, "shop.yaml")["resources"] == {
        "config.db": {"configuration": {"parameters": {"db": {"user": "admin"}}}}
    }

    two.apply()
    set_db(two, user="reader")
    two.ui.update(SHOP, name="MySQL (shop), slow")
    two.ui.update("keboola.flow/shop-load", description="Also in the same pull")
    pull(two)

    assert data(two, "shop.yaml")["resources"] == {
        "config.db": {"name": "MySQL (shop), slow"},
        "flow.load": {"description": "Also in the same pull"},
    }
    assert data(two, "crm.yaml") == instance()


def test_a_plain_input_or_a_default_gets_the_value(two):
    set_db(two, host="replica", port=3307)

    pull(two)

    assert data(two, "shop.yaml") == instance(inputs={"host": "replica", "port": 3307})


def test_an_input_that_another_resource_uses_stays(world):
    world.write(MYSQL | REVENUE | {"shop.yaml": instance()})
    world.apply()
    set_db(world, host="replica")

    pull(world)

    assert data(world, "shop.yaml")["inputs"] == {"host": "db"}


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_value_from_a_variable_changes_in_this_environment_alone(world, is_shared):
    world.settings(f'[variables]\nhost = "db"\n{DEV}')
    passed = instance(inputs={"host": "${var.host}"})
    world.write(MYSQL | {"shop.yaml": passed, "crm.yaml": passed if is_shared else instance()})
    world.apply("--env", "prod")
    dev = created(world, "dev")
    set_db(world, host="replica")

    pull(world)

    assert created(world, "dev") == dev
    assert ("replica" in world.read("shop.yaml"), "replica" in world.read("kbc-iac.toml")) == (
        is_shared,
        not is_shared,
    )


@pytest.mark.parametrize(
    ("arguments", "overrides", "reaches_dev"),
    [
        ((), {}, True),
        (("--as-override",), {}, False),
        ((), {"dev": {"resources": {"config.db": {"name": "Its own"}}}}, False),
    ],
)
def test_other_environments_get_a_hotfix_only_if_they_had_the_same(world, arguments, overrides, reaches_dev):
    world.settings(DEV)
    world.write(MYSQL | {"shop.yaml": instance(overrides=overrides)})
    world.apply("--env", "prod")
    dev = created(world, "dev")
    world.ui.update(SHOP, name="Fixed")

    result = pull(world, *arguments)

    assert ("also reaches dev" in result.out, created(world, "dev") != dev) == (reaches_dev, reaches_dev)


def test_code_is_copied_beside_the_instance_and_keeps_its_variables(world):
    world.settings('[variables]\nhost = "db"')
    world.write(
        MYSQL | REVENUE | {"sources/shop.yaml": instance("../modules/mysql", {"host": "${var.host}"})}
    )
    world.apply()

    for statement in ("SELECT 1;", "SELECT 2;"):
        body = world.ui.get(f"{SQL}/shop-revenue")["configuration"]
        body["parameters"]["blocks"][0]["codes"][0]["script"].append(statement)
        world.ui.update(f"{SQL}/shop-revenue", configuration=body)
        pull(world)

    assert (
        world.read("sources/shop/total.sql")
        == "SELECT '${var.host}', 3306;\n\nSELECT 'shop';\n\nSELECT 1;\n\nSELECT 2;\n"
    )
    assert [path.name for path in (world.directory / "sources/shop").iterdir()] == ["total.sql"]
    blocks = [{"name": "Build ${module.key}", "codes": [{"name": "Total", "file": "shop/total.sql"}]}]
    assert data(world, "sources/shop.yaml")["resources"] == {"config.revenue": {"blocks": blocks}}


def test_only_the_mapping_that_changed_is_written(world):
    world.write(MYSQL | REVENUE | {"shop.yaml": instance(inputs={"host": "h", "tables": ["a", "b"]})})
    world.apply()
    world.ui.edit(f"{SQL}/shop-revenue", lambda body: body["storage"]["input"]["tables"][2].update(days=1))

    pull(world)

    override = data(world, "shop.yaml")["resources"]["config.revenue"]
    assert override["configuration"]["storage"]["input"]["tables"] == [
        {"$item": {"destination": "b"}, "days": 1}
    ]


def test_a_table_input_a_new_secret_and_a_key_with_a_placeholder(world):
    api = config("API", parameters={"headers": "${var.headers}", "${module.key}_limit": 1})
    world.write(module("modules/api", {"api.yaml": api}, 'headers = { type = "table" }'))
    world.write({"shop.yaml": instance("modules/api", {"headers": {"a": 1, "b": 2}})})
    world.apply()
    cipher = world.ui.encrypt("hunter2", EXTRACTOR)
    world.ui.set_parameters(
        f"{EXTRACTOR}/shop-api", headers={"a": 1, "b": 3}, shop_limit=2, **{"#key": cipher}
    )

    pull(world)

    assert "KBC::" not in world.read("shop.yaml")


def test_a_deleted_resource_or_row_is_removed_from_its_instance_alone(world):
    world.write(module("modules/m", {"a.yaml": config("A", ["x", "y"]), "b.yaml": config("B")}))
    world.write({"one.yaml": instance("modules/m", {}), "two.yaml": instance("modules/m", {})})
    world.apply()
    world.ui.delete(f"{EXTRACTOR}/one-b")
    world.ui.on("DELETE", f"{EXTRACTOR}/one-a", "/rows/x")

    pull(world)

    assert data(world, "one.yaml")["resources"] == {
        "config.a": {"rows": [{"key": "x", "$remove": True}]},
        "config.b": {"$remove": True},
    }


def test_a_deleted_flow_does_not_take_a_module_s_test_along(world):
    test = {"flow": "flow.load", "cases": [{"name": "Runs", "expect": {"jobs": ["db"]}}]}
    world.write(MYSQL | {"modules/mysql/load.test.yaml": test, "shop.yaml": instance()})
    world.write({"load.yaml": flow("Own", "config.shop-db")})
    world.apply()
    world.ui.delete("keboola.flow/load")

    pull(world)

    assert not (world.directory / "load.yaml").exists()


def test_a_nested_instance_in_a_copy(world):
    world.write(MYSQL | module("modules/client", {"src.yaml": instance("../mysql")}))
    world.write({"client.yaml": instance("modules/client", {}, for_each=["a", "b"])})
    world.apply()
    world.ui.update(f"{EXTRACTOR}/client-a-src-db", name="Fixed")

    pull(world)

    assert data(world, "client.yaml")["copies"] == {"a": {"resources": {"config.src-db": {"name": "Fixed"}}}}


def test_a_finding_that_the_hotfix_brings_is_allowed_in_the_instance(two):
    two.ui.edit("keboola.flow/shop-load", lambda body: body["phases"].append({"id": "lost", "name": "Lost"}))

    pull(two)

    assert data(two, "shop.yaml")["resources"]["flow.load"]["allow"]


def test_a_new_configuration_is_not_imported_into_a_module(world):
    world.write(module("extractors", {"a.yaml": config("A")}) | {"one.yaml": instance("extractors", {})})
    world.apply()
    world.ui.create(f"{EXTRACTOR}/5", name="New")

    pull(world, "--new")

    assert "config.new" in created(world)


def test_as_variables_follows_an_input(world):
    world.settings(DEV)
    world.write(MYSQL | {"shop.yaml": instance()})
    world.apply("--env", "prod")
    set_db(world, host="replica")

    pull(world, "--as-variables")

    assert data(world, "shop.yaml")["inputs"]["host"].startswith("${var.")


@pytest.mark.parametrize(
    ("arguments", "path"), [((), ["copies"]), (("--as-override",), ["overrides", "prod", "copies"])]
)
def test_one_copy_of_a_file(world, arguments, path):
    world.settings(DEV)
    world.write(
        {
            "api.yaml": config(
                "API ${each.key}", parameters={"url": "${each.key}.example"}, for_each=["eu", "us"]
            )
        }
    )
    world.apply("--env", "prod")
    world.ui.set_parameters(f"{EXTRACTOR}/api-eu", url="eu2.example")

    pull(world, *arguments)

    written = data(world, "api.yaml")
    for step in path:
        written = written[step]
    assert written == {"eu": {"configuration": {"parameters": {"url": "eu2.example"}}}}


def test_a_copy_s_own_code_file_is_edited_in_place(world):
    blocks = [{"name": "B", "codes": [{"name": "C", "file": "${each.key}.sql"}]}]
    world.write(
        {
            "t.yaml": config("T", component=SQL, blocks=blocks, for_each=["a", "b"]),
            "a.sql": "SELECT 1;\n",
            "b.sql": "SELECT 2;\n",
        }
    )
    world.apply()
    world.ui.edit(
        f"{SQL}/t-a",
        lambda body: body["parameters"]["blocks"][0]["codes"][0].update(script=["SELECT 3;"]),
    )

    pull(world)

    assert (world.read("a.sql"), "copies" in data(world, "t.yaml")) == ("SELECT 3;\n", False)


@pytest.mark.parametrize("overrides", [{}, {"prod": {"description": "Here"}}])
def test_one_copy_of_a_row_a_task_and_a_mapping(world, overrides):
    rows = [
        {"key": "plain"},
        {"for_each": ["a", "b", "c"], "configuration": {"parameters": {"table": "${each.key}"}}},
    ]
    tables = [{"for_each": ["a", "b"], "source": "in.c-x.${each.key}"}, {"source": "in.c-x.plain"}]
    world.write(
        {
            "db.yaml": config(
                "D", rows, configuration={"storage": {"input": {"tables": tables}}}, overrides=overrides
            )
        }
    )
    world.write({"all.yaml": flow("All", {"for_each": ["a", "b"], "run": "config.db"})})
    world.apply()
    world.ui.set_parameters(f"{EXTRACTOR}/db", row="b", table="b2")
    world.ui.on("DELETE", f"{EXTRACTOR}/db", "/rows/a")
    world.ui.edit(
        f"{EXTRACTOR}/db",
        lambda body: [table.update(days=1) for table in body["storage"]["input"]["tables"][1:]],
    )
    world.ui.edit("keboola.flow/all", lambda body: body["tasks"][0].update(enabled=False))

    pull(world)

    written = data(world, "db.yaml")
    assert written["rows"][1]["copies"] == {
        "a": {"$remove": True},
        "b": {"configuration": {"parameters": {"table": "b2"}}},
    }
    assert written["configuration"]["storage"]["input"]["tables"] == [
        tables[0] | {"copies": {"b": {"days": 1}}},
        tables[1] | {"days": 1},
    ]
    assert data(world, "all.yaml")["phases"][0]["tasks"][0]["copies"] == {"a": {"enabled": False}}


def _edit_at_random(body, choose):
    """Changes, adds, removes or moves one thing among the input tables and the codes."""
    tables, codes = body["storage"]["input"]["tables"], body["parameters"]["blocks"][0]["codes"]
    items, number = choose.choice([tables, codes]), choose.randrange(1000)
    item, action = choose.choice(items), choose.choice(["change", "rename", "add", "remove", "move"])
    name = "destination" if items is tables else "name"
    if action == "change":
        item |= {"days": number} if items is tables else {"script": [*item["script"], f"SELECT {number};"]}
    elif action == "rename":
        item[name] = f"n{number}"
    elif action == "add":
        items.insert(choose.randrange(len(items)), deepcopy(item) | {name: f"n{number}"})
    elif len(items) > 1:
        items.remove(item)
        items += [item] if action == "move" else []


@pytest.mark.parametrize("seed", range(4))
def test_any_series_of_hotfixes_is_kept_and_leaves_the_other_instance_alone(world, seed):
    world.settings(f'[variables]\nhost = "db"\n{DEV}')
    passed = instance(inputs={"host": "${var.host}", "tables": ["a", "b"]})
    world.write(MYSQL | REVENUE | {"shop.yaml": passed, "crm.yaml": passed})
    world.apply("--env", "prod")
    choose = random.Random(seed)

    for _ in range(4):
        world.ui.edit(f"{SQL}/shop-revenue", lambda body: _edit_at_random(body, choose))
        pull(world, *choose.choice([(), ("--as-override",)]))
        world.apply("--env", "prod")

    assert data(world, "crm.yaml") == passed


def test_an_input_that_only_another_environment_passes_on_stays(world):
    world.settings(DEV)
    world.write(
        module("modules/m", {"c.yaml": config("${var.n}")}, 'n = { type = "string" }', 'n = "${var.n}"')
    )
    reader = instance("modules/m", {"n": "${ref.module.a.n}"}, environments=["dev"])
    world.write({"a.yaml": instance("modules/m", {"n": "Old"}), "b.yaml": reader})
    world.apply("--env", "prod")
    world.ui.update(f"{EXTRACTOR}/a-c", name="New")

    pull(world)

    assert created(world, "dev")["config.b-c"]["name"] == "Old"


def test_a_hotfix_to_what_another_version_of_the_module_lacks_stays_here(world):
    world.settings(DEV)
    world.write(MYSQL | module("modules/next", {}, 'host = { type = "string" }'))
    world.write({"shop.yaml": instance(overrides={"dev": {"source": "modules/next"}})})
    world.apply("--env", "prod")
    world.ui.update(SHOP, name="Fixed")

    pull(world)

    world.run("validate").expect(0)


@pytest.mark.parametrize("is_read", [False, True])
def test_a_deleted_resource_that_an_output_names_does_not_stop_the_pull(world, is_read):
    world.settings(DEV)
    world.write(module("modules/m", {"db.yaml": config("DB")}, outputs='id = "${ref.config.db.id}"'))
    world.write({"shop.yaml": instance("modules/m", {}), "plain.yaml": config("Plain")})
    world.write({"dev.yaml": config("${ref.module.shop.id}", environments=["dev"])} if is_read else {})
    world.apply("--env", "prod")
    world.ui.delete(SHOP)
    world.ui.update(f"{EXTRACTOR}/plain", name="Fixed")

    world.run("pull", "--env", "prod").expect(int(is_read), "still refers to it" * is_read)

    assert (data(world, "plain.yaml")["name"], "resources" in data(world, "shop.yaml")) == (
        "Fixed",
        not is_read,
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda tables: tables[0].update(limit=1),
        lambda tables: tables.pop(0),
        lambda tables: tables.reverse(),
        lambda tables: tables.insert(1, {"source": "in.c-x.new", "destination": "new"}),
    ],
)
def test_one_copy_of_a_mapping_changes_in_one_environment(world, change):
    world.settings(DEV)
    tables = [{"for_each": ["a", "b", "c"], "source": "in.c-x.${each.key}", "destination": "${each.key}"}]
    world.write({"w.yaml": config("W", configuration={"storage": {"input": {"tables": tables}}})})
    world.apply("--env", "prod")
    dev = created(world, "dev")
    world.ui.edit(f"{EXTRACTOR}/w", lambda body: change(body["storage"]["input"]["tables"]))

    pull(world, "--as-override")

    assert created(world, "dev") == dev
    assert len(data(world, "w.yaml")["overrides"]["prod"]["configuration"]["storage"]["input"]["tables"]) < 3
