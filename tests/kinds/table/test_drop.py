"""Only `drop: true` destroys data, after a snapshot, and a rollback says what it can bring back."""

import re

import pytest

from tests.sandbox.storage_api import TABLE, values
from tests.support.files import config
from tests.support.server import refusal
from tests.support.storage import ORDERS, alias, blocked, bucket, codes, column, dropped, reader, table

ROWS = [{"id": "1", "total": "5"}, {"id": "2", "total": "7"}]
FILE = table("id", "total", primary_key=["id"], description="Orders")


def loaded(world):
    world.write({"orders.yaml": FILE, "raw.yaml": bucket()})
    world.apply()
    world.sandbox.load_rows(ORDERS, ROWS)
    world.server.calls.clear()
    return world


@pytest.fixture
def orders(either):
    return loaded(either)


@pytest.fixture
def plain(usual):
    return loaded(usual)


def drop_table(world):
    world.write({"orders.yaml": FILE | {"drop": True}})


def drop_column(world):
    world.write({"orders.yaml": FILE | {"columns": ["id", dropped("total")]}})


def is_delete(call):
    return call.method == "DELETE" and "/tables/" in call.path and "/metadata/" not in call.path


def test_a_removed_file_only_releases_the_table(orders):
    orders.settings("max_deletes = 0")
    digest = orders.plan()["digest"]
    orders.write({"orders.yaml": None, "raw.yaml": None})
    assert (sorted(orders.steps()), orders.plan()["digest"]) == (
        ["release bucket.raw", "release table.orders"],
        digest,
    )
    orders.run("plan", "--detailed-exitcode").expect(0, f"{ORDERS} stays, with its data")
    orders.apply()
    assert (orders.sandbox.rows(ORDERS), values(orders.storage("GET", TABLE)["metadata"], "kbc-iac")) == (
        ROWS,
        {},
    )
    orders.assert_settled()


def test_trap_1_a_drop_takes_a_snapshot_first_and_rollback_restores_it(orders):
    drop_table(orders)
    [change] = orders.plan()["changes"]
    assert (change["action"], change["data_loss"], change["rows"]) == ("delete", True, 2)
    snapshot = re.search(r"the snapshot (\d+) holds its data", orders.apply().out)[1]

    writes = orders.server.writes
    before_delete = writes[: next(index for index, call in enumerate(writes) if is_delete(call))]
    assert any("/rows/run-" in call.path and snapshot in call.body for call in before_delete)
    assert orders.storage.ids("tables") == []
    orders.assert_settled()

    orders.run("rollback", "--auto-approve").expect(0, "restored from its snapshot")
    assert orders.sandbox.rows(ORDERS) == ROWS
    orders.write({"orders.yaml": FILE})
    orders.assert_settled()


def test_a_dropped_column_comes_back_empty_and_rollback_names_its_snapshot(orders):
    drop_column(orders)
    [change] = orders.plan()["changes"]
    assert (change["action"], change["data_loss"], change["rows"]) == ("update", True, 2)
    snapshot = re.search(r"the snapshot (\d+) holds", orders.apply().out)[1]
    assert orders.sandbox.rows(ORDERS) == [{"id": "1"}, {"id": "2"}]
    orders.assert_settled()

    orders.run("rollback", "--auto-approve").expect(0, "values are not back", f"snapshot {snapshot}")
    orders.write({"orders.yaml": FILE})
    orders.assert_settled()


def test_a_forgotten_drop_spares_what_a_job_makes_later(orders):
    drop_column(orders)
    orders.apply()
    orders.sandbox.load_rows(ORDERS, ROWS)
    plan = orders.plan()
    assert (plan["changes"], codes(plan)) == ([], ["drop-ignored"])

    drop_table(orders)
    orders.apply()
    orders.storage.table("id")
    plan = orders.plan()
    assert (plan["changes"], codes(plan)) == ([], ["drop-ignored"])
    orders.run("rollback", "--auto-approve").expect(0, "beyond-rollback", "are in the snapshot")
    assert orders.storage("GET", TABLE)["columns"] == ["id"]


@pytest.mark.parametrize("drop", [drop_table, drop_column])
def test_a_failed_snapshot_stops_the_drop(plain, drop):
    drop(plain)
    plain.server.on(lambda call: call.path.endswith("/snapshots"), lambda _: refusal(400), times=9)
    plain.run("apply", "--auto-approve").expect(1, "could not take a snapshot")
    assert plain.sandbox.rows(ORDERS) == ROWS


@pytest.mark.parametrize("drop", [drop_table, drop_column])
def test_rows_that_arrive_after_the_snapshot_stop_the_drop(plain, drop):
    def load(forward):
        plain.sandbox.load_rows(ORDERS, [{"id": "3", "total": "9"}])
        return forward()

    drop(plain)
    plain.server.on(lambda call: call.method == "PUT" and "/rows/run-" in call.path, load)
    plain.run("apply", "--auto-approve").expect(1, "was loaded outside")
    assert len(plain.sandbox.rows(ORDERS)) == 3


def test_trap_3_a_delete_is_not_repeated_on_a_table_that_a_job_has_made_since(orders):
    def recreate_and_lose_reply(forward):
        forward()
        while ORDERS in orders.storage.ids("tables"):
            pass
        orders.storage.table("id")
        return refusal(502)

    drop_table(orders)
    orders.server.on(is_delete, recreate_and_lose_reply)
    orders.apply()
    assert (orders.storage.ids("tables"), sum(map(is_delete, orders.server.calls))) == ([ORDERS], 1)


def test_trap_3_the_count_of_rows_is_no_part_of_the_digest_and_may_be_unknown(orders):
    orders.write({"empty.yaml": table("id")})
    orders.apply()
    orders.write({"empty.yaml": table(drop=True)})
    orders.run("plan").expect(0, "DATA WILL BE DESTROYED", "in.c-raw.empty")
    drop_table(orders)
    digest = orders.plan()["digest"]
    orders.sandbox.load_rows(ORDERS, [{"id": "3", "total": "9"}])
    assert orders.plan()["digest"] == digest


def test_a_saved_drop_is_stale_once_the_table_is_another_one(plain, tmp_path):
    drop_table(plain)
    plain.run("plan", "--out", tmp_path / "drop.plan").expect(0)
    plain.storage("DELETE", TABLE)
    plain.storage.table("id", "total")
    plain.run("apply", "--plan", tmp_path / "drop.plan").expect(1, "stale-plan")
    assert plain.storage.ids("tables") == [ORDERS]


WRITER = reader() | {
    "configuration": {"storage": {"output": {"tables": [{"source": "a", "destination": ORDERS}]}}}
}


@pytest.mark.parametrize(
    ("drop", "user"),
    [
        (drop_table, reader()),
        (drop_table, WRITER),
        (drop_table, config("Query", parameters={"query": 'SELECT * FROM "in.c-raw"."orders"'})),
        (drop_table, alias()),
        (drop_table, config("Triggered", triggers=[{"tables": [ORDERS]}])),
        (drop_column, reader(columns=["total"])),
        (drop_column, alias()),
        (drop_column, alias(columns=["total"])),
        (drop_column, alias(columns=["id"], filter={"column": "total", "values": ["5"]})),
    ],
)
def test_a_remaining_user_blocks_a_drop_and_may_leave_in_the_same_apply(plain, drop, user):
    plain.write({"user.yaml": user})
    plain.apply()
    drop(plain)
    assert blocked(plain.plan()) == {"table.orders": "still-used"}
    plain.write({"user.yaml": None})
    plain.apply()
    plain.assert_settled()


def test_a_column_that_no_user_names_can_be_dropped(plain):
    plain.write({"reader.yaml": reader(columns=["id"]), "view.yaml": alias(columns=["id"])})
    drop_column(plain)
    plain.apply()
    plain.assert_settled()


@pytest.mark.parametrize("drop", [drop_table, drop_column])
def test_trap_2_what_only_force_could_drop_is_blocked(orders, drop):
    view = orders.storage.alias()
    drop(orders)
    assert blocked(orders.plan()) == {"table.orders": "still-used"}
    orders.storage("DELETE", view)
    orders.storage.linked_from(2)
    assert blocked(orders.plan()) == {"table.orders": "still-linked"}


@pytest.mark.parametrize("drop", [drop_table, drop_column])
def test_protect_and_max_deletes_block_a_drop(plain, drop):
    plain.settings("max_deletes = 0")
    drop(plain)
    assert blocked(plain.plan()) == {"table.orders": "too-many-deletes"}
    plain.settings()
    plain.write({"orders.yaml": FILE | {"protect": True}})
    plain.apply()
    drop(plain)
    assert blocked(plain.plan()) == {"table.orders": "protected"}


def test_a_key_column_goes_only_with_a_new_key_and_the_last_column_never(plain):
    plain.write({"orders.yaml": table(dropped("id"), "total")})
    plain.run("plan").expect(1, "is in the primary key")
    plain.write({"orders.yaml": table(dropped("id"), dropped("total"), primary_key=[])})
    plain.run("plan").expect(1, "last column")
    plain.write({"orders.yaml": table(dropped("id"), "total", primary_key=["total"])})
    plain.apply()
    assert plain.sandbox.rows(ORDERS) == [{"total": "5"}, {"total": "7"}]


def test_a_bucket_is_dropped_only_with_all_its_tables_and_comes_back_with_them(orders):
    orders.write({"raw.yaml": bucket(drop=True)})
    assert blocked(orders.plan()) == {"bucket.raw": "still-used"}
    drop_table(orders)
    orders.storage.table(id="in.c-raw.by_a_job")
    orders.run("plan").expect(1, "in.c-raw.by_a_job")
    orders.storage("DELETE", "tables/in.c-raw.by_a_job")
    assert [(change["address"], change["rows"]) for change in orders.plan()["changes"]] == [
        ("table.orders", 2),
        ("bucket.raw", 2),
    ]
    orders.apply()
    assert orders.storage.ids("buckets") == []
    orders.assert_settled()

    orders.run("rollback", "--auto-approve").expect(0)
    assert orders.sandbox.rows(ORDERS) == ROWS
    orders.write({"orders.yaml": FILE, "raw.yaml": bucket()})
    orders.assert_settled()


def test_a_rollback_releases_what_the_apply_created_and_undoes_the_rest(orders):
    changed = table(
        "id", "total", column("new", description="New"), primary_key=["total"], metadata={"a": "b"}
    )
    orders.write({"orders.yaml": changed, "second.yaml": table("id"), "view.yaml": alias()})
    orders.apply()
    orders.run("rollback", "--auto-approve").expect(0)

    found = orders.storage("GET", TABLE)
    assert (found["columns"], found["primaryKey"]) == (["id", "total", "new"], ["id"])
    assert (found["definition"]["description"], values(found["metadata"], "user")) == ("Orders", {})
    assert orders.storage.ids("tables") == [ORDERS, "in.c-raw.second"]
    orders.write({"orders.yaml": FILE, "second.yaml": None, "view.yaml": None})
    orders.assert_settled()


def test_a_rollback_keeps_a_longer_column_and_says_so(usual):
    for length, description in ((5, "Old"), (9, "New")):
        usual.write({"orders.yaml": table(f"note VARCHAR({length})", description=description)})
        usual.apply()
    usual.run("rollback", "--auto-approve").expect(0, "beyond-rollback", "from VARCHAR(9) to VARCHAR(5)")
    assert usual.storage("GET", TABLE)["definition"]["description"] == "Old"


def test_a_rollback_of_an_adoption_that_added_something_leaves_the_table_unmanaged(usual):
    usual.storage.with_bucket().table("id")
    usual.write({"orders.yaml": table("id", description="Ours")})
    usual.apply()
    usual.run("rollback", "--auto-approve").expect(0)
    found = usual.storage("GET", TABLE)
    assert (found["metadata"], found["isDescriptionSystemManaged"]) == ([], True)


@pytest.mark.parametrize("arguments", [("plan",), ("drift",), ("plan", "--format", "markdown")])
def test_a_loss_of_data_stands_first_in_a_report(plain, arguments):
    plain.write({"a.yaml": reader("in.c-other.table")})
    drop_column(plain)
    text = plain.run(*arguments).out
    assert text.index("DATA WILL BE DESTROYED") < text.index("the column total of")
    assert text.index("2 rows") < text.index("config.a")


@pytest.mark.parametrize("drop", [drop_table, drop_column])
def test_a_rollback_names_the_snapshot_of_what_was_dropped_and_declared_again(plain, drop):
    drop(plain)
    snapshot = re.search(r"the snapshot (\d+) holds", plain.apply().out)[1]
    plain.write({"orders.yaml": FILE})
    plain.apply()
    plain.run("rollback", "--auto-approve").expect(0)
    plain.run("rollback", "--auto-approve").expect(0, "are not back", f"snapshot {snapshot}")


def test_a_drop_that_stopped_before_its_record_spares_the_column_that_a_job_adds_again(orders):
    drop_column(orders)
    orders.server.on(lambda call: '"provider": "kbc-iac"' in call.body, lambda _: refusal(400))
    orders.run("apply", "--auto-approve").expect(1)
    rows = [*ROWS, {"id": "3", "total": "9"}]
    orders.sandbox.load_rows(ORDERS, rows)
    orders.apply().expect(0, "drop-ignored")
    assert orders.sandbox.rows(ORDERS) == rows


def test_a_column_whose_type_is_ignored_is_dropped_and_comes_back_typed(usual):
    for columns in (["id INT", "old DATE"], ["id INT", dropped("old")]):
        usual.write({"orders.yaml": table(*columns, ignore=["/columns/old/type"])})
        usual.apply()
    usual.run("rollback", "--auto-approve").expect(0)
    assert usual.storage.definitions()["old"]["type"] == "DATE"
