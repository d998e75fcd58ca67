"""Changing a table in place, beside the jobs that change it too."""

from tests.sandbox.storage_api import DEFINITION, TABLE, typed, values
from tests.support.faults import lose_reply
from tests.support.files import paths
from tests.support.server import refusal
from tests.support.storage import ORDERS, alias, blocked, codes, column, drifted, table


def detail(world, path=TABLE):
    return world.storage("GET", path)


def applied(world, file):
    world.write({"orders.yaml": file})
    run = world.apply()
    world.assert_settled()
    return run


def test_a_table_is_created_with_everything_that_its_file_declares(either):
    revenue = column("revenue", "NUMBER(12,2)", nullable=False, description="Paid only\n")
    file = table(
        "day DATE", "note TEXT", revenue, primary_key=["day"], description="Daily", metadata={"tier": 1}
    )
    applied(either, file).expect(0, 'revenue: NUMBER(12,2), not null, "Paid only"', "new-bucket")

    found = detail(either)
    assert (found["columns"], found["primaryKey"]) == (["day", "note", "revenue"], ["day"])
    assert {name: one["nullable"] for name, one in either.storage.definitions().items()} == {
        "day": False,
        "note": True,
        "revenue": False,
    }
    assert (found["definition"]["description"], values(found["metadata"], "user")) == ("Daily", {"tier": "1"})


def test_trap_4_what_a_job_adds_is_no_drift_and_stays(either):
    applied(either, table("id"))
    either.sandbox.load_rows(ORDERS, [{"id": "1", "added": "x"}])
    either.storage.tag(TABLE, "owner", "ana")
    either.storage.tag(TABLE, "KBC.lastUpdatedBy.component.id", "ex", provider="system")
    either.storage("POST", f"{TABLE}/primary-key", {"columns": ["id"]})
    either.storage("PUT", DEFINITION, {"description": "By a job"})
    either.storage.table(id="in.c-raw.by_a_job")
    either.assert_settled()

    applied(either, table("id", "new", metadata={"team": "a"}))
    found = detail(either)
    assert (found["columns"], found["primaryKey"]) == (["id", "added", "new"], ["id"])
    assert (found["definition"]["description"], values(found["metadata"], "user")["owner"]) == (
        "By a job",
        "ana",
    )
    assert either.sandbox.rows(ORDERS)[0]["added"] == "x"


def test_trap_5_a_length_or_key_that_a_job_has_changed_is_drift_and_is_not_fought_over(either):
    applied(either, table("id INT", "note VARCHAR(10)", primary_key=["id"]))
    either.storage("PUT", DEFINITION, {"columns": [{"name": "note", "length": "20"}]})
    either.storage("DELETE", f"{TABLE}/primary-key")

    plan = either.plan()
    assert (plan["changes"], paths(plan["drift"][0])) == ([], ["primary_key/0", "columns/note/type"])
    assert (plan["drift"][0]["resource_kind"], plan["drift"][0]["by"]) == ("table", None)
    either.run("drift").expect(2)
    assert blocked(either.plan("--overwrite-drift")) == {"table.orders": "needs-new-table"}


def test_a_change_on_both_sides_is_a_conflict_until_the_files_win(either):
    applied(either, table("id", description="Ours"))
    either.storage("PUT", DEFINITION, {"description": "Theirs"})
    either.write({"orders.yaml": table("id", description="New")})
    assert blocked(either.plan()) == {"table.orders": "conflict"}
    either.apply("--overwrite-drift")
    either.assert_settled()


def test_trap_7_hints_of_components_are_not_types_and_an_empty_text_is_false(either):
    either.storage.with_bucket().table("id")
    either.storage.tag(f"columns/{ORDERS}.id", "KBC.datatype.type", "INTEGER", provider="keboola.ex-db")
    either.storage.tag(f"columns/{ORDERS}.id", "KBC.datatype.type", "INTEGER", provider="storage")
    either.storage.table(typed("id", "INT", nullable=False), id="in.c-raw.typed")
    either.write({"orders.yaml": table("id"), "typed.yaml": table(column("id", "INT", nullable=False))})
    assert either.steps() == ["adopt table.orders", "adopt table.typed"]


def test_trap_8_order_is_no_difference(either):
    applied(either, table("a INT", "b INT", "c INT", primary_key=["b", "a"]))
    either.write({"orders.yaml": table("c INT", "new INT", "b INT", "a INT", primary_key=["a", "b"])})
    assert paths(either.plan()["changes"][0]) == ["columns/new"]
    either.apply()
    applied(either, table("c INT", "new INT", "b INT", "a INT", primary_key=["a"]))  # b stays required


def test_trap_10_a_lost_reply_to_a_patch_is_settled_by_reading(either):
    applied(either, table("note VARCHAR(5)"))
    either.server.on(lambda call: call.method == "PUT" and call.path.endswith("/definition"), lose_reply)
    applied(either, table("note VARCHAR(9)"))


def test_trap_10_a_patch_that_fails_halfway_is_no_drift_and_is_finished_later(either):
    applied(either, table("a VARCHAR(5)", "b INT", primary_key=[]))
    either.sandbox.load_rows(ORDERS, [{"a": "x", "b": None}])
    either.write({"orders.yaml": table("a VARCHAR(9)", column("b", "INT", nullable=False))})
    either.run("apply", "--auto-approve").expect(1, "NULL")
    assert either.storage.definitions()["a"]["length"] == "9"

    either.write({"orders.yaml": table("a VARCHAR(12)", "b INT")})
    assert either.plan()["drift"] == []
    applied(either, table("a VARCHAR(12)", "b INT"))


def test_trap_11_the_old_key_comes_back_if_the_new_one_has_duplicates(either):
    applied(either, table("id", "status", primary_key=["id"]))
    either.sandbox.load_rows(ORDERS, [{"id": "1", "status": "paid"}, {"id": "2", "status": "paid"}])
    either.write({"orders.yaml": table("id", "status", primary_key=["status"])})
    either.run("apply", "--auto-approve").expect(1, "duplicate", "the old key is back")
    assert (detail(either)["primaryKey"], either.plan()["drift"]) == (["id"], [])


def test_a_key_stays_when_it_leaves_the_file_and_an_empty_list_removes_it(either):
    applied(either, table("id", primary_key=["id"]))
    applied(either, table("id")).expect(0, "keeps its key")
    assert detail(either)["primaryKey"] == ["id"]
    applied(either, table("id", primary_key=[]))
    assert detail(either)["primaryKey"] == []


def test_a_column_that_leaves_the_file_stays_and_the_plan_says_so(either):
    applied(either, table("id", column("old", description="Kept")))
    either.write({"orders.yaml": table("id")})
    either.run("plan", "--detailed-exitcode").expect(0, "the column old is no longer in the file; it stays")
    applied(either, table("id"))
    assert either.storage.definitions()["old"] == {"description": "Kept"}


def test_trap_12_descriptions_go_to_the_native_field_and_are_kept_from_jobs_while_declared(either):
    either.storage.with_bucket().table("id")
    either.storage.tag(TABLE, "KBC.description", "An older tool's")
    file = table(column("id", description="The key"), description="Orders")
    applied(either, file).expect(0, "descriptions-locked")
    found = detail(either)
    assert (found["definition"]["description"], found["isDescriptionSystemManaged"]) == ("Orders", False)
    assert either.storage.definitions() == {"id": {"description": "The key"}}

    applied(either, table("id"))
    found = detail(either)
    assert (values(found["metadata"], "storage"), found["isDescriptionSystemManaged"]) == ({}, True)


def test_settings_that_we_applied_are_cleared_when_they_leave_the_file(either):
    applied(either, table(column("id", "INT", nullable=False), metadata={"a": "1", "b": "2"}))
    applied(either, table("id INT", metadata={"b": "2"}))
    assert values(detail(either)["metadata"], "user") == {"b": "2"}
    assert either.storage.definitions()["id"]["nullable"] is True


def test_trap_13_a_table_that_a_job_made_is_adopted_added_to_or_blocked(either):
    either.storage.with_bucket().table("id", "status", key=["id"])
    for file, step in (
        (table("id", primary_key=["id"]), "adopt table.orders"),
        (table(description="Orders"), "update table.orders"),
        (table("id", "new", metadata={"a": "b"}), "update table.orders"),
        (table("id", "status", primary_key=["status"]), "update table.orders BLOCKED"),
    ):
        either.write({"orders.yaml": file})
        assert either.steps() == [step]
    [change] = either.plan()["changes"]
    assert (change["blocked_code"], paths(change)) == ("not-managed-yet", ["primary_key/0"])
    either.apply("--overwrite-drift")
    either.assert_settled()


def test_trap_13_a_record_that_has_travelled_is_not_ours(either):
    applied(either, table("id"))
    snapshot = either.storage("POST", f"{TABLE}/snapshots")["id"]
    either.storage("DELETE", TABLE)
    for name in ("orders", "copy"):
        either.storage("POST", "buckets/in.c-raw/tables-async", {"snapshotId": snapshot, "name": name})
    either.write({"orders.yaml": table(drop=True), "copy.yaml": table(drop=True)})
    plan = either.plan()
    assert (plan["changes"], codes(plan)) == ([], ["drop-ignored"] * 2)


def test_trap_13_a_job_that_creates_the_table_first_is_not_overwritten(either):
    either.storage.with_bucket()
    either.write({"orders.yaml": table("id", "status", primary_key=["id"])})

    def job_is_first(forward):
        either.storage.table("id", "status", key=["status"])
        return forward()

    either.server.on(lambda call: call.path.endswith("/tables-definition"), job_is_first)
    either.run("apply", "--auto-approve").expect(1, "could not create the table")
    assert (detail(either)["primaryKey"], blocked(either.plan())) == (
        ["status"],
        {"table.orders": "not-managed-yet"},
    )


def test_trap_20_defaults_are_left_alone(either):
    either.storage.with_bucket().table(typed("note", "VARCHAR", "5", default="none"))
    default = either.storage.definitions()["note"]["default"]
    applied(either, table("note VARCHAR(5)"))
    applied(either, table("note VARCHAR(9)"))
    assert either.storage.definitions()["note"]["default"] == default


def test_an_ignored_setting_is_neither_drift_nor_overwritten(either):
    file = table(column("id", description="First"), "status", primary_key=["id"])
    file["ignore"] = ["/primary_key", "/columns/*/description"]
    applied(either, file)
    either.storage("DELETE", f"{TABLE}/primary-key")
    either.storage("PUT", DEFINITION, {"columns": [{"name": "id", "description": "Theirs"}]})
    either.assert_settled()
    applied(either, file | {"columns": [*file["columns"], "new"]})
    assert (detail(either)["primaryKey"], detail(either)["columns"]) == ([], ["id", "status", "new"])
    assert either.storage.definitions()["id"] == {"description": "Theirs"}


def test_a_table_dropped_outside_is_drift_until_the_files_win(either):
    applied(either, table("id"))
    either.storage("DELETE", TABLE)
    plan = either.plan()
    assert (plan["changes"], drifted(plan)) == ([], {"table.orders": "deleted"})
    either.apply("--overwrite-drift")
    either.assert_settled()


def test_a_column_dropped_outside_is_drift(either):
    applied(either, table("id", "status"))
    either.storage("DELETE", f"{TABLE}/columns/status")
    assert paths(either.plan()["drift"][0]) == ["columns/status"]
    either.apply("--overwrite-drift")
    either.assert_settled()


def test_the_record_of_a_very_wide_table_grows_and_shrinks(usual):
    names = [f"column_{number}" for number in range(150)]
    applied(usual, table(*(column(name, description="é" * 200) for name in names)))
    assert len(values(detail(usual)["metadata"], "kbc-iac")) > 1
    applied(usual, table(names[0]))


def test_an_alias_changes_with_its_file(either):
    either.write({"other.yaml": table("id", "status", "total")})
    applied(either, table("id", "status", "total"))
    either.sandbox.load_rows(ORDERS, [{"id": "1", "status": "paid", "total": "5"}])
    paid = {"column": "status", "values": ["paid"]}
    for file, rows in (
        (alias(), [{"id": "1", "status": "paid", "total": "5"}]),
        (alias(columns=["total", "id"], filter=paid), [{"id": "1", "total": "5"}]),
        (alias(columns=["status"], filter=paid | {"operator": "ne"}), []),
        (alias(columns=["status"]), [{"status": "paid"}]),
        (alias(), [{"id": "1", "status": "paid", "total": "5"}]),
        (alias("${ref.table.other.id}"), []),
    ):
        either.write({"view.yaml": file | {"metadata": {"team": "a"}}})
        either.apply()
        either.assert_settled()
        assert either.sandbox.rows("in.c-raw.view") == rows

    either.write({"view.yaml": None})
    [change] = either.plan()["changes"]
    assert (change["action"], change["data_loss"]) == ("delete", False)
    either.apply()
    assert "in.c-raw.view" not in either.storage.ids("tables")
    either.assert_settled()


def test_a_filter_that_changes_outside_is_drift(either):
    either.write({"view.yaml": alias(filter={"column": "id", "values": [1, 2]})})
    applied(either, table("id"))
    either.storage("POST", "tables/in.c-raw.view/alias-filter", {"values": ["2", "1"]})
    either.assert_settled()
    either.storage("POST", "tables/in.c-raw.view/alias-filter", {"values": ["3"]})
    assert drifted(either.plan()) == {"table.view": "changed"}


def test_an_alias_that_has_an_alias_cannot_change(usual):
    usual.write({"view.yaml": alias(), "second.yaml": alias("${ref.table.view.id}")})
    applied(usual, table("id"))
    usual.write({"other.yaml": table("id"), "view.yaml": alias("${ref.table.other.id}")})
    assert blocked(usual.plan()) == {"table.view": "still-used"}


def test_trap_13_a_table_that_a_job_has_dropped_and_made_again_is_reported(usual):
    applied(usual, table("id"))
    usual.storage("DELETE", TABLE)
    usual.storage.table("id")
    assert (usual.steps(), codes(usual.plan())) == (["adopt table.orders"], ["created-again"])
    usual.apply()
    assert codes(usual.plan()) == []


def test_a_new_key_column_of_an_empty_table_is_required(usual):
    applied(usual, table("id INT"))
    applied(usual, table("id INT", "shop INT", primary_key=["shop"]))
    assert usual.storage.definitions()["shop"]["nullable"] is False


def test_a_rollback_undoes_a_replacement_that_took_two_applies(usual):
    usual.write({"other.yaml": table("id"), "view.yaml": alias()})
    applied(usual, table("id"))
    usual.write({"view.yaml": alias("in.c-raw.other")})
    usual.server.on(lambda call: call.path.endswith("/table-aliases"), lambda _: refusal(400))
    usual.run("apply", "--auto-approve").expect(1)
    usual.apply()
    usual.run("rollback", "--auto-approve").expect(0)
    assert detail(usual, "tables/in.c-raw.view")["sourceTable"]["id"] == ORDERS


def test_what_keboola_would_refuse_about_other_tables_is_known_before(usual):
    usual.write({"view.yaml": alias(), "other.yaml": table("id")})
    applied(usual, table("id"))
    usual.storage.alias("narrow", aliasColumns=["id"])
    usual.storage.linked_from(2)
    usual.write({"a.yaml": alias("in.c-raw.narrow"), "b.yaml": table("id", name="ORDERS")})
    usual.write({"view.yaml": alias("in.c-raw.other")})
    plan = usual.plan()
    assert (codes(plan), blocked(plan)) == (
        ["invalid-alias", "differs-in-case"],
        {"table.view": "still-linked"},
    )
