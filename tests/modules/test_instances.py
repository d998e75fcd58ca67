"""An instance expands into plain resources."""

import pickle

import pytest

import kbc_iac
from tests.support.files import EXTRACTOR, config, flow
from tests.support.modules import MYSQL, created, instance, mistakes, module

SQL = "keboola.snowflake-transformation"


def parameters(resource):
    return resource["configuration"]["parameters"]


@pytest.fixture
def world(world):
    world.write(MYSQL)
    return world


def test_a_module_without_instances_makes_nothing(world):
    assert world.steps() == []


def test_each_instance_has_its_own_resources_inputs_and_secrets(world):
    world.settings('[variables]\nhost = "shop.example"')
    shop = {"host": "${var.host}", "tables": ["orders", "users"], "password": "${secret.SHOP}"}
    world.write({"shop.yaml": instance(inputs=shop), "crm.yaml": instance(inputs={"host": "crm", "port": 1})})
    world.run("apply", "--auto-approve").expect(1, "KBC_SECRET_SHOP")
    world.environ["KBC_SECRET_SHOP"] = "hunter2"

    assert "hunter2" not in world.apply().text

    world.assert_settled()
    shop, crm = (world.ui.parameters(f"{EXTRACTOR}/{key}-db")["db"] for key in ("shop", "crm"))
    assert (shop["host"], shop["port"], shop["#password"][:5]) == ("shop.example", 3306, "KBC::")
    assert (crm["host"], crm["port"], crm["#password"]) == ("crm", 1, "")


def test_addresses_in_a_module_lead_to_the_same_instance(world):
    world.write({"shop.yaml": instance(), "db.yaml": config("The project's own")})

    resources = created(world)

    assert resources["flow.shop-load"]["configuration"]["tasks"][0]["task"]["configId"] == "shop-db"
    assert parameters(resources["config.shop-db"]["rows"][0])["outputTable"].endswith("-shop-db.orders")
    assert resources["config.shop-db"]["name"] == "MySQL (shop)"


def test_outputs_keep_their_type_and_feed_other_instances_in_any_order(world):
    reader = config(
        "Reader", rows=[{"for_each": "${ref.module.a.tables}"}], parameters={"of": "${ref.module.z.bucket}"}
    )
    passed = {"host": "at ${ref.module.z.bucket}", "tables": "${ref.module.z.tables}"}
    world.write({"a.yaml": instance(inputs=passed), "z.yaml": instance(), "reader.yaml": reader})

    resources = created(world)

    assert parameters(resources["config.a-db"])["db"]["host"] == "at in.c-keboola-ex-db-mysql-z-db"
    assert parameters(resources["config.reader"]) == {"of": "in.c-keboola-ex-db-mysql-z-db"}
    assert [row["id"] for row in resources["config.reader"]["rows"]] == ["orders"]


def test_references_and_secrets_reach_a_copy_through_a_table(world):
    copy = config("${each.key}", parameters={"id": "${each.value.id}", "#token": "${each.value.token}"})
    world.write(module("m", {"api.yaml": copy | {"for_each": "${var.apis}"}}, 'apis = { type = "table" }'))
    apis = {"eu": {"id": "is ${ref.config.plain.id}", "token": "${secret.EU}"}}
    world.write({"one.yaml": instance("m", {"apis": apis}), "plain.yaml": config("Plain", id="77")})
    world.environ["KBC_SECRET_EU"] = "hunter2"

    world.apply()

    stored = world.ui.parameters(f"{EXTRACTOR}/one-api-eu")
    assert (stored["id"], stored["#token"][:5]) == ("is 77", "KBC::")
    plan = kbc_iac.plan(kbc_iac.load(world.directory, environ=world.environ))
    assert pickle.loads(pickle.dumps(plan)).digest == plan.digest


def test_a_module_holds_any_kind(world):
    files = {
        "raw.yaml": {"kind": "bucket", "stage": "in"},
        "orders.yaml": {
            "kind": "table",
            "bucket": "${ref.bucket.raw.id}",
            "name": "orders",
            "columns": ["id"],
        },
        "log.yaml": {"kind": "table", "bucket": "${var.logs}", "columns": ["id"]},
        "keys.yaml": {"kind": "vault", "variables": {"${module.key}_key": "${var.key}"}},
    }
    world.write(module("m", files, 'logs = { type = "string" }\nkey = { type = "secret" }'))
    inputs = {"logs": "${ref.bucket.logs.id}", "key": "${secret.KEY}"}
    world.write({"shop.yaml": instance("m", inputs), "logs.yaml": {"kind": "bucket", "stage": "out"}})
    world.environ["KBC_SECRET_KEY"] = "hunter2"

    ids = {change["id"] for change in world.plan()["changes"]}
    world.apply()

    assert ids == {"in.c-shop-raw", "in.c-shop-raw.orders", "out.c-logs", "out.c-logs.shop-log", "shop_key"}
    world.assert_settled()


def test_an_instance_takes_for_each_environments_and_overrides(world):
    world.settings("[environments.dev]\nsandbox = true")
    regions = instance(
        inputs={"host": "${each.key}"}, for_each=["eu", "us"], copies={"us": {"inputs": {"port": 2}}}
    )
    regions["overrides"] = {"prod": {"inputs": {"port": 1}}}
    world.write({"region.yaml": regions, "test.yaml": instance(environments=["dev"])})

    databases = {
        name: parameters(item)["db"] for name, item in created(world, "prod").items() if "config." in name
    }

    assert {name: (db["host"], db["port"]) for name, db in databases.items()} == {
        "config.region-eu-db": ("eu", 1),
        "config.region-us-db": ("us", 2),
    }
    assert "config.test-db" in created(world, "dev")


def test_modules_nest_and_the_outermost_override_wins(world):
    inner = instance("../mysql", {"host": "${var.host}", "password": "${var.password}"})
    inner["resources"] = {"config.db": {"name": "Inner ${module.key}", "description": "On ${var.host}"}}
    files = {"src.yaml": inner, "all.yaml": flow("All", "flow.src-load")}
    inputs = 'host = { type = "string" }\npassword = { type = "secret" }'
    world.write(module("modules/client", files, inputs, 'bucket = "${ref.module.src.bucket}"'))
    acme = instance("modules/client", {"host": "h", "password": "${secret.P}"})
    acme["resources"] = {"config.src-db": {"name": "Outer"}, "module.src": {"inputs": {"port": 9}}}
    world.write({"acme.yaml": acme, "reader.yaml": config("${ref.module.acme.bucket}")})

    resources = created(world)

    database = resources["config.acme-src-db"]
    assert (database["name"], database["description"], parameters(database)["db"]["port"]) == (
        "Outer",
        "On h",
        9,
    )
    assert resources["flow.acme-src-load"]["name"] == "Load acme-src"
    assert resources["flow.acme-all"]["configuration"]["tasks"][0]["task"]["configId"] == "acme-src-load"
    assert resources["config.reader"]["name"] == "in.c-keboola-ex-db-mysql-acme-src-db"


def test_an_override_uses_the_variables_addresses_and_folder_of_its_own_file(world):
    world.settings('[variables]\nhost = "of the project"')
    blocks = [{"name": "B", "codes": [{"name": "C", "file": "code.sql"}]}]
    world.write({"modules/mysql/sql.yaml": config("SQL", component=SQL, blocks=blocks)})
    world.write({"modules/mysql/code.sql": "SELECT '${var.host}';", "code.sql": "SELECT '${var.host}', 2;"})
    overrides = {
        "config.sql": {"blocks": blocks},
        "config.db": {"rows": [{"for_each": ["orders"], "description": "${each.key} ${var.host}"}]},
        "flow.load": {"phases": [{"key": "main", "tasks": [{"key": "db", "run": "config.db"}]}]},
    }
    world.write(
        {"shop.yaml": instance(resources=overrides), "crm.yaml": instance(), "db.yaml": config("Own")}
    )

    resources = created(world)

    scripts = [
        parameters(resources[f"config.{key}-sql"])["blocks"][0]["codes"][0]["script"]
        for key in ("shop", "crm")
    ]
    assert scripts == [["SELECT 'of the project', 2;"], ["SELECT 'db';"]]
    (row,) = resources["config.shop-db"]["rows"]
    assert (row["description"], parameters(row)["table"]) == ("orders of the project", "orders")
    assert resources["flow.shop-load"]["configuration"]["tasks"][0]["task"]["configId"] == "db"


def test_an_instance_can_leave_a_resource_out(world):
    world.write({"shop.yaml": instance(resources={"flow.load": {"$remove": True}})})
    world.write(
        {
            "modules/mysql/load.test.yaml": {
                "flow": "flow.load",
                "cases": [{"name": "n", "expect": {"status": "error"}}],
            }
        }
    )

    assert world.steps() == ["create config.shop-db"]
    world.run("test").expect(0)


def test_moving_a_resource_into_a_module_changes_nothing(world):
    world.write(
        {"old.yaml": config("Orders", rows=["a"], id="918273"), "night.yaml": flow("N", "config.old")}
    )
    world.apply()
    world.write(module("m", {"db.yaml": config("Orders", rows=["a"])}))
    world.write({"old.yaml": None, "shop.yaml": instance("m", {}, resources={"config.db": {"id": 918273}})})
    world.edit("night.yaml", "config.old", "config.shop-db")

    world.run("plan", "--detailed-exitcode").expect(0)


def test_module_key_is_a_placeholder_only_in_a_module(world):
    world.write(module("m", {"js.yaml": config("$${module.key} ${module.exports} ${module.key}")}))
    world.write({"a.yaml": instance("m", {}), "plain.yaml": config("${module.key} $${module.key}")})

    names = {address: resource["name"] for address, resource in created(world).items()}

    assert names == {
        "config.a-js": "${module.key} ${module.exports} a",
        "config.plain": "${module.key} $${module.key}",
    }
    assert mistakes(world) == ["unknown-placeholder plain.yaml:4"]


def test_a_number_for_a_text_input_keeps_its_spelling(world):
    world.write({"shop.yaml": "kind: module\nsource: modules/mysql\ninputs: {host: 1.10}"})

    assert parameters(created(world)["config.shop-db"])["db"]["host"] == "1.10"
    assert mistakes(world) == []


def test_a_fleet_does_not_reuse_what_depends_on_an_input(world):
    world.settings(
        '[environments.dev]\nsandbox = true\nvariables = { t = ["dev"] }', 'variables = { t = ["prod"] }'
    )
    world.write({"shop.yaml": instance(inputs={"host": "h", "tables": "${var.t}"})})
    world.write({"reader.yaml": config("Reader", parameters={"tables": "${ref.module.shop.tables}"})})

    for plan in world.plan("--env", "*")["environments"]:
        reader = next(change for change in plan["changes"] if change["id"] == "reader")
        assert {"parameters": {"tables": [plan["environment"]]}} in [
            field["after"] for field in reader["diff"]
        ]


@pytest.mark.parametrize("save", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_a_module_as_windows_saves_it_gives_the_same_plan(world, save):
    world.write({"účty.yaml": instance()})
    digest = world.plan()["digest"]
    for file in MYSQL:
        (world.directory / file).write_bytes(save(world.read(file)).encode())

    assert world.plan()["digest"] == digest


def test_a_copy_reads_the_output_of_the_instance_with_its_key(world):
    reader = config("${ref.module.shop-${each.key}.bucket}", for_each=["eu"])
    world.write({"shop.yaml": instance(for_each=["eu"]), "reader.yaml": reader})

    assert created(world)["config.reader-eu"]["name"] == "in.c-keboola-ex-db-mysql-shop-eu-db"
    assert mistakes(world) == []


def test_moving_a_bucket_and_a_table_into_a_module_changes_nothing(world):
    files = {
        "raw.yaml": {"kind": "bucket", "stage": "in"},
        "orders.yaml": {"kind": "table", "bucket": "${ref.bucket.raw.id}", "columns": ["id"]},
    }
    world.write(files)
    world.apply()
    ids = {"bucket.raw": {"id": "in.c-raw"}, "table.orders": {"id": "in.c-raw.orders"}}
    world.write(dict.fromkeys(files) | module("m", files) | {"shop.yaml": instance("m", {}, resources=ids)})

    world.run("plan", "--detailed-exitcode").expect(0)


def test_an_output_is_found_when_its_accent_is_stored_apart_from_its_letter(world):
    reader = "kind: config\ncomponent: a.b\nname: In ${ref.module.x.me\u030cna}\n"
    world.write(module("m", {}, outputs='"měna" = "CZK"'))
    world.write({"x.yaml": instance("m", {}), "reader.yaml": reader})

    assert created(world)["config.reader"]["name"] == "In CZK"
    world.run("explain", "config.reader").expect(0, "m/kbc-iac.module.toml:5")
    world.run("mv", "module.x", "module.y").expect(0)
    assert created(world)["config.reader"]["name"] == "In CZK"
