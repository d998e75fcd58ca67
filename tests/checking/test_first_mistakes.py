"""Mistakes that Keboola would store, each beside a correct file that looks much like it."""

import pytest

from tests.support.files import EXTRACTOR, config, flow

SNOWFLAKE = "keboola.snowflake-transformation"
PYTHON = "keboola.python-transformation-v2"


def body(configuration, component=SNOWFLAKE, **fields):
    return config("A", component=component, **fields) | {"configuration": configuration}


def code(script, component=SNOWFLAKE):
    blocks = [{"name": "B", "codes": [{"name": "C", "script": script}]}]
    return body({"parameters": {"blocks": blocks}}, component)


def snippet(*elements):
    rows = [{"key": "r", "configuration": {"code_content": list(elements)}}]
    return body({"componentId": SNOWFLAKE}, "keboola.shared-code", rows=rows)


def reads(component=SNOWFLAKE, **table):
    return body({"storage": {"input": {"tables": [table]}}}, component)


def writes(component=SNOWFLAKE, default_bucket=None, **table):
    output = {"tables": [table]} | ({"default_bucket": default_bucket} if default_bucket else {})
    return body({"storage": {"output": output}}, component)


def row_reads(root, **table):
    return root | {"rows": [{"key": "r", "configuration": reads(**table)["configuration"]}]}


def inline(file):
    return flow("F", {"key": "t", "run": file["component"], "configData": file["configuration"]})


def with_parameters(**parameters):
    return config("A", parameters=parameters)


def sets(source):
    return flow("F", {"key": "t", "set": "x", "from": source}, allow=["unused-flow-variable"])


def legacy(**root):
    return flow("F", "config.db", legacy=True, configuration=root)


def scheduled(cron):
    return config("A", schedules=[{"key": "s", "cron": cron}])


ORDERS = {"source": "in.c-shop.orders", "destination": "orders"}
YEAR = {"type": "function", "function": "YEAR", "operands": [{"type": "const", "value": "U"}]}
CASES = {  # a code: files that get it, and files that get nothing
    "script-not-a-list": (
        [code("SELECT 1;"), code("print(1)", PYTHON), inline(code("SELECT 1;"))],
        [code(["SELECT 1;"]), code([]), code("text", "acme.app-notes")],
    ),
    "several-statements": (
        [code(["SELECT 1; SELECT 2;"]), code(["DROP TABLE a;\n-- b\nDROP TABLE b"]), snippet("A; B;")],
        [
            code(["SELECT ';', \"a;b\", $$a;b$$; -- c; d", "/* a; b */ SELECT 1;;", "-- a;\n// b;\n"]),
            code(["BEGIN\n  DROP TABLE a;\n  DROP TABLE b;\nEND;"]),
            code(["SELECT 1; SELECT 2;"], "keboola.google-bigquery-transformation"),
            code(["a = 1; b = 2"], PYTHON),
            snippet("A;", "B;"),
        ],
    ),
    "invalid-mapping": (
        [
            reads(destination="orders"),
            reads(source="orders", destination="orders"),
            reads(source="in.c-shop.orders"),
            writes(destination="out.c-shop.revenue"),
            writes(source="revenue"),
            writes(PYTHON, source="revenue.csv"),
            writes(source="revenue", destination="out.revenue"),
            body({"storage": {"input": {"tables": ["in.c-shop.orders"]}}}),
            body({"storage": {"input": {"tables": ORDERS}}}),
            row_reads(config("A"), source="orders"),
            inline(reads(source="orders", destination="orders")),
        ],
        [
            reads(**ORDERS),
            reads(PYTHON, source="in.c-shop.orders"),
            reads(source="{{ table }}", destination="t") | {"variables": {"values": {"table": "in.c-a.b"}}},
            writes(source="revenue", default_bucket="out.c-shop"),
            writes(EXTRACTOR, source="revenue"),
            writes(destination="out.c-shop.revenue", unload_strategy="direct-grant"),
            row_reads(reads(**ORDERS), limit=5),
        ],
    ),
    "unencrypted-secret": (
        [
            with_parameters(db={"user": "etl", "password": "canary-2"}),
            with_parameters(dbPassword=1234),
            with_parameters(accounts=[{"client_secret": "canary-2"}]),
            with_parameters(apiKey="canary-2"),
            with_parameters(token="canary-2"),
            inline(with_parameters(password="canary-2")),
            config("A", variables={"values": {"db_password": "canary-2"}}),
        ],
        [
            with_parameters(password="", token="{{ vault.token }}", secret=None, use_token="yes"),
            with_parameters(password="${var.hidden}", primaryKey="id", token_uri="https://example.com"),
            with_parameters(pageToken="next", access_token="data.access_token"),
            with_parameters(mappings={"users": {"password": "password_hash"}}),
            with_parameters(**{"#password": "${secret.A}"}),
        ],
    ),
    "unknown-placeholder": (
        [
            with_parameters(x="${config.db.id}"),
            with_parameters(x="${rfe.config.db.id}"),
            with_parameters(x="${config.db.default_bucket}.orders"),
            with_parameters(x="${reference.config.db.rows.orders.id}"),
            with_parameters(x="${vr.tables}"),
            with_parameters(x="in.c-a.${each.key}"),
            with_parameters(**{"${each.value.name}": 1}),
        ],
        [
            with_parameters(x="${HOME} ${row.id} ${config.other.id} ${config.db.host} ${bar.tables}"),
            with_parameters(x="${each.key}") | {"for_each": ["eu"]},
        ],
    ),
    "ineffective-key": (
        [
            reads(**ORDERS, for_each="${var.tables}"),
            reads(**ORDERS, environments=["prod"]),
            with_parameters(tables=[{"name": "t", "environments": ["prod"]}]),
            with_parameters(tables=[{"name": "t", "for_each": ["a"]}]),
            body({}, blocks=[{"name": "B", "codes": [{"name": "C", "script": [], "for_each": ["a"]}]}]),
        ],
        [
            with_parameters(
                environments=["prod"], jobs=[{"environments": ["staging"], "overrides": {"a": 1}}]
            ),
            config("A", rows=[{"for_each": "${var.tables}", "environments": ["prod"]}]),
            config("A", variables={"values": {"environments": "all"}}),
        ],
    ),
    "sensitive-id": (
        [
            config("A", for_each="${var.hidden_list}"),
            config("A", id="a-${var.hidden}"),
            config("A", rows=[{"for_each": "${var.hidden_list}"}]),
            config("A", rows=[{"for_each": "${var.hidden_table}", "key": "${each.value}"}]),
            config("A", rows=[{"for_each": "${var.hidden_table}", "id": "${each.value}"}]),
            config("A", schedules=[{"key": "${var.hidden}", "cron": "0 5 * * *"}]),
            flow("F", {"key": "${var.hidden}", "run": "config.db"}),
            config("A", rows=[{"key": "canary-in-table"}]),
        ],
        [
            with_parameters(id="${var.hidden}", key="${each.value}") | {"for_each": "${var.hidden_table}"},
            config("${var.hidden}", rows=[{"for_each": "${var.hidden_table}", "name": "${each.value}"}]),
            config("A", for_each="${var.hidden_list}", allow=["sensitive-id"]),
        ],
    ),
    "unknown-function": ([sets(YEAR), sets('year("U")')], [sets('date("Y")')]),
    "unknown-key": (
        [legacy(legacyConfigID="7")],
        [legacy(variableValuesData=None, variableValuesId=None, legacyConfigId="7")],
    ),
    "unusual-cron": (
        [*map(scheduled, ("0 * * * 1-5", "0 * 1 * *", "0 5 * 1 *", "0 5 1,L * *"))],
        [*map(scheduled, ("0 0-23 * * 1-5", "*/15 * * * *", "0 5 L 1,7 *"))],
    ),
}
SETTINGS = """
    sensitive = ["hidden", "hidden_list", "hidden_table"]
    [variables]
    tables = ["a", "b"]
    hidden = "canary"
    hidden_list = ["canary"]
    hidden_table = { eu = "Canary in table" }
"""


@pytest.mark.parametrize("expected", CASES)
def test_each_mistake_gets_a_warning_and_its_correct_twin_gets_none(world, expected):
    world.settings(SETTINGS)
    world.write({"db.yaml": config("DB", rows=["orders"])})
    for files, codes in zip(CASES[expected], ({expected}, set()), strict=True):
        for file in files:
            world.write({"a.yaml": file})
            run = world.run("validate", "--format", "json").expect(0)
            assert {found["code"] for found in run.json["diagnostics"]} == codes, file
            assert all(found["file"] == "a.yaml" and found["line"] for found in run.json["diagnostics"])
            assert "canary" not in run.text.lower()


def test_a_key_that_pull_makes_from_a_sensitive_value_is_pointed_out(world):
    world.settings('sensitive = ["client"]\n[variables]\nclient = "Canary Holdings"')
    world.ui.create(f"{EXTRACTOR}/1", name="Orders of Canary Holdings")

    told = world.run("pull").expect(0).err

    assert "sensitive-id" in told
    assert "canary" not in told.lower()
    assert world.plan()["diagnostics"] == []
