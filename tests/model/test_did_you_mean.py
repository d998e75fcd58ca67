import pytest

from kbc_iac.model.diagnostics import did_you_mean
from tests.support import storage
from tests.support.files import config, flow

SLIPS = {
    "config.ordres": "config.orders",
    "confg.orders": "config.orders",
    "orders": "config.orders",
    "config.orders": "config.orders-db",
    "config.orders-bd": "config.orders-db",
    "in.c-shop.order": "in.c-shop.orders",
    "in.c-shpo.orders": "in.c-shop.orders",
    "customer_id": "CUSTOMER_ID",
    "id": "ID",
    "primaryKey": "primary_key",
    "nmae": "name",
    "config": "configuration",
    "cronTab": "cron",
    "config.order": "config.orders-db",
    "Europe/Prag": "Europe/Prague",
    "keboola.ex-db-mysq": "keboola.ex-db-mysql",
    "zákazníci": "zákaznící",
}
OTHER_NAMES = {
    "in.c-keboola-ex-db-mysql-918273.refunds": "in.c-keboola-ex-db-mysql-918273.orders",
    "config.data-source-in-ecomm-sklik-v1": "config.data-source-in-ecomm-facebook-v1",
    "table.nightly": "flow.nightly",
    "config.orders.rows.morning": "config.orders.schedules.morning",
    "config.orders.rows": "config.orders",
    "db_host": "db_port",
    "created_at": "updated_at",
    "products": "projects",
    "orders_2023": "orders_2024",
    "918273": "918274",
    "x": "y",
    "orders_archive": "orders",
    "customer_id": "customer_name",
    "data": "database_connection",
    "table_a": "table_b",
    "keboola.ex-db-oracle": "keboola.ex-db-mysql",
    "orders": "orders",
    "": "-",
}


@pytest.mark.parametrize(("typed", "meant"), SLIPS.items())
def test_a_slip_is_corrected(typed, meant):
    assert did_you_mean(typed, ["something else", meant]) == f'did you mean "{meant}"?'


@pytest.mark.parametrize(("typed", "other"), OTHER_NAMES.items())
def test_another_name_is_not_offered(typed, other):
    assert did_you_mean(typed, [other], "no idea") == "no idea"


def test_the_closest_wins():
    assert did_you_mean("order_id", ["orders_id", "ORDER_ID", "order_ids"]) == 'did you mean "ORDER_ID"?'


def test_a_start_that_several_names_share_is_no_hint():
    assert did_you_mean("config.order", ["config.orders-db", "config.order-lines"]) == ""


def test_a_task_is_offered_the_same_key_of_a_kind_that_can_run(world):
    world.write({"revenue.yaml": config("Revenue"), "nightly.yaml": flow("Nightly", "flow.revenue")})
    world.run("validate").expect(1, 'did you mean "config.revenue"?')


def test_a_task_is_offered_only_what_can_run(world):
    world.write({"raw.yaml": storage.bucket(), "orders.yaml": storage.table("id")})
    world.write({"nightly.yaml": flow("Nightly", {"key": "a", "run": "orders"}, "table.order")})
    assert "did you mean" not in world.run("validate").expect(1, "unknown-address").text
    world.write({"db/orders.yaml": config("Orders")})
    world.run("validate").expect(1, 'did you mean "config.orders"?')


def test_a_task_is_offered_the_key_of_a_row_and_not_its_id(world):
    task = {"key": "a", "run": "config.orders", "configRowIds": ["retruns"]}
    world.write({"orders.yaml": config("Orders", [{"key": "returns", "id": "7"}]), "f.yaml": flow("F", task)})
    world.run("validate").expect(1, 'did you mean "returns"?')
