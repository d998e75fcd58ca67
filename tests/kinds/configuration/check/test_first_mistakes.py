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
SECRET_NAMES = (
    *("sync_password", "nextcloud_password", "pagerduty_api_key", "page_access_token", "X-API-Key"),
    *("pass", "dbPass", "password_prod", "password2", "DBPASSWORD"),
)
CASES = {  # a code: files that get it, and files that get nothing
    "script-not-a-list": (
        [
            code("SELECT 1;"),
            code("print(1)", PYTHON),
            inline(code("SELECT 1;")),
            code([1]),
            code(["SELECT 1;", ["a"]]),
            code([None], PYTHON),
        ],
        [code(["SELECT 1;"]), code([]), code("text", "acme.app-notes")],
    ),
    "several-statements": (
        [
            code(["SELECT 1; SELECT 2;"]),
            code(["DROP TABLE IF EXISTS a;\n-- b\nDROP TABLE IF EXISTS b"]),
            snippet("A; B;"),
        ],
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
            writes(source="revenue", destination="output.c-a.b"),
            reads(source="c-shop.orders.x", destination="orders"),
            body({"storage": {"input": {"tables": ["in.c-shop.orders"]}}}),
            body({"storage": {"input": {"tables": ORDERS}}}),
            row_reads(config("A"), source="orders"),
            inline(reads(source="orders", destination="orders")),
        ],
        [
            reads(**ORDERS),
            reads(source="sys.c-shop.orders", destination="orders"),
            reads(source="${ref.config.db.default_bucket}.orders", destination="orders"),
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
            *(with_parameters(**{name: "canary-2"}) for name in SECRET_NAMES),
            with_parameters(keys={"private": "-----BEGIN RSA PRIVATE KEY-----\ncan4ry"}),
            with_parameters(headers={"Authorization": "Bearer can4ry"}),
            with_parameters(headers=["Authorization: Basic can4ry"]),
            with_parameters(url="postgres://u:can4ry@example.com/db"),
            code(['connect("redis://:can4ry@example.com")'], PYTHON),
        ],
        [
            with_parameters(password="", token="{{ vault.token }}", secret=None, use_token="yes"),
            with_parameters(password="${var.hidden}", primaryKey="id", token_uri="https://example.com"),
            with_parameters(pageToken="next", access_token="data.access_token"),
            with_parameters(mappings={"users": {"password": "password_hash"}}),
            with_parameters(**{"#password": "${secret.A}"}),
            with_parameters(useToken="yes", requireToken="false", max_token=100, nextPageToken="a"),
            with_parameters(
                columnTypes={"token": "VARCHAR"}, password_file="a.txt", bypass="all", compass="N"
            ),
            with_parameters(
                url="postgres://u:${var.hidden}@example.com", Authorization="Bearer ${var.hidden}"
            ),
            with_parameters(url="https://example.com:8080/a@b", Authorization="Bearer {{ vault.token }}"),
            code(['f"postgres://{u}:{pw}@h"', '{"Authorization": "Bearer " + token}'], PYTHON),
            code(['key.replace("-----BEGIN PRIVATE KEY-----", "")', "# ftp://user:password@host"], PYTHON),
        ],
    ),
    "unknown-placeholder": (
        [
            with_parameters(x="${config.db.id}"),
            with_parameters(x="${rfe.config.db.id}"),
            with_parameters(x="${config.db.default_bucket}.orders"),
            with_parameters(x="${reference.config.db.rows.orders.id}"),
            with_parameters(x="${config.db}"),
            with_parameters(x="${config.db.rows.orders}"),
            with_parameters(x="${ref:config.db.id}"),
            with_parameters(x="${Config.db.id}"),
            with_parameters(x="${CONFIG.DB.ID}"),
            with_parameters(x="${var:tables}"),
            with_parameters(x="${vr.tables}"),
            with_parameters(x="in.c-a.${each.key}"),
            with_parameters(**{"${each.value.name}": 1}),
        ],
        [
            with_parameters(x="${HOME} ${row.id} ${config.other.id} ${config.db.host} ${bar.tables}"),
            with_parameters(x="${config.other} ${this.config.db} ${config.db || 1} ${env:HOME} ${var:-x}"),
            with_parameters(x="${each.key}") | {"for_each": ["eu"]},
        ],
    ),
    "ineffective-key": (
        [
            reads(**ORDERS, overrides={"prod": {}}),
            with_parameters(tables=[{"name": "t", "environments": ["prod"]}]),
            with_parameters(tables=[{"name": "t", "for_each": ["a"]}]),
            body({}, blocks=[{"name": "B", "codes": [{"name": "C", "script": [], "for_each": ["a"]}]}]),
        ],
        [
            with_parameters(
                environments=["prod"], jobs=[{"environments": ["staging"], "overrides": {"a": 1}}]
            ),
            reads(**ORDERS, environments=["prod"]),
            config("A", rows=[{"for_each": "${var.tables}", "environments": ["prod"]}]),
            config("A", variables={"values": {"environments": "all"}}),
            writes(
                source="r", destination="out.c-a.b", column_metadata={"environments": [], "overrides": []}
            ),
            writes(source="r", destination="out.c-a.b", table_metadata={"for_each": "day"}),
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
            config("A", rows=[{"key": "orders-canary"}]),
            config("A", id="canary_1"),
        ],
        [
            with_parameters(id="${var.hidden}", key="${each.value}") | {"for_each": "${var.hidden_table}"},
            config("${var.hidden}", rows=[{"for_each": "${var.hidden_table}", "name": "${each.value}"}]),
            config("A", for_each="${var.hidden_list}", allow=["sensitive-id"]),
            config("A", rows=[{"key": "canaryseed"}]),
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
            assert {found["code"] for found in run.json["diagnostics"]} - {"not-analysed"} == codes, file
            assert all(found["file"] == "a.yaml" and found["line"] for found in run.json["diagnostics"])
            assert "canary" not in run.text.lower()
            assert "can4ry" not in run.text


@pytest.mark.parametrize(
    ("client", "in_key"), [("Canary Holdings", "canary"), ("acme", "acme"), ("Žabka", "zabka")]
)
def test_a_key_that_pull_makes_from_a_sensitive_value_is_pointed_out(world, client, in_key):
    world.settings(f'sensitive = ["client"]\n[variables]\nclient = "{client}"')
    world.ui.create(f"{EXTRACTOR}/1", name=f"Orders of {client}")

    told = world.run("pull").expect(0).err

    assert "sensitive-id" in told
    assert in_key not in told.lower()
    assert world.plan()["diagnostics"] == []


@pytest.mark.parametrize(
    ("file", "hint"),
    [
        (scheduled("0 * * * 1"), "write `allow: [unusual-cron]` if you mean every hour"),
        (config("A", id="a-${var.hidden}"), "write a key or an id that may be shown"),
        (config("A", for_each="${var.hidden_list}"), "give `for_each` a table"),
        (config("A", rows=[{"for_each": "${var.hidden_list}"}]), "give `for_each` a table"),
        (with_parameters(x="${Config.a}"), "write ${ref.config.a.id}"),
    ],
)
def test_the_hint_says_what_to_write(world, file, hint):
    world.settings(SETTINGS)
    world.write({"a.yaml": file})

    world.run("validate").expect(0, hint)
