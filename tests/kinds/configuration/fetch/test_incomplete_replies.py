"""A reply that leaves something out never makes us destroy it."""

import json

import pytest
from werkzeug import Response

from kbc_iac.engine.fetch import ProjectFetcher
from kbc_iac.keboola.session import Access, open_session
from kbc_iac.kinds import KINDS
from kbc_iac.model.content import ResourceKey
from kbc_iac.sandbox import TOKEN, Quirks
from tests.support.files import EXTRACTOR, config, row

KEY = f"{EXTRACTOR}/orders"
ORDERS = config("Orders", ["a", "b"], parameters={"host": "h"})
STATE = {"cursor": 7}
YES = "--auto-approve"

SPOILED = {
    "no rows": lambda one: one | {"rows": [], "rowsSortOrder": []},
    "one row": lambda one: one | {"rows": one["rows"][:1]},
    "no body": lambda one: one | {"configuration": {}},
    "no bodies of rows": lambda one: one | {"rows": [each | {"configuration": {}} for each in one["rows"]]},
}


def left_out(_):
    return None


def only(config_id, spoil):
    return lambda one: spoil(one) if one["id"].startswith(config_id) else one


def answer_with(world, change, times=999):
    """`change(call, reply)` gives the JSON of each read, until it has changed this many."""
    left = [times]

    def intercept(call, forward):
        response = forward()
        if call.method != "GET" or response.status_code != 200 or not left[0]:
            return response
        reply = json.loads(response.data)
        changed = change(call, reply)
        left[0] -= changed != reply
        return Response(json.dumps(changed))

    world.server.intercept = intercept
    world.server.calls.clear()


def spoil_listing(world, spoil, *, trash=False, components_too=False, times=999):
    def change(call, reply):
        def spoiled(configs):
            return list(filter(None, map(spoil, configs)))

        if ("isDeleted" in call.query) != trash:
            return reply
        if call.path.endswith("/components"):
            return [one | {"configurations": spoiled(one["configurations"])} for one in reply]
        return spoiled(reply) if components_too and call.path.endswith("/configs") else reply

    answer_with(world, change, times)


def spoil_search(world, spoil):
    answer_with(world, lambda call, reply: spoil(reply) if "/search/" in call.path else reply)


def rows_of(world):
    return [(one["id"], one["state"] or None) for one in world.ui.get(KEY)["rows"]]


INTACT = [("a", STATE), ("b", None)]


def applied(world):
    world.write({"orders.yaml": ORDERS, "keep.yaml": config("Keep")})
    world.apply()
    world.ui.on("PUT", KEY, "/rows/a/state", state=STATE)
    return world


@pytest.fixture
def world(world):
    return applied(world)


@pytest.fixture
def deleted(world):
    world.write({"orders.yaml": None})
    world.apply()
    return world


@pytest.fixture
def unmanaged(make_world):
    world = make_world()
    world.ui.create(KEY, name="Orders", configuration={"parameters": {"host": "h"}})
    for key in "ab":
        world.ui.on(
            "POST", KEY, "/rows", rowId=key, name=key.title(), configuration=row(key)["configuration"]
        )
    return world


def test_a_listing_that_leaves_out_what_the_search_names_stops_every_command(world):
    for spoil in (left_out, only("orders", left_out), only("kbc-iac-", left_out)):
        spoil_listing(world, spoil, components_too=True)
        for command in (["plan"], ["pull"], ["apply", YES], ["rollback", YES]):
            world.run(*command).expect(1, "replies-disagree", "the list of configurations leaves it out")
        assert world.server.writes == []


def test_a_listing_that_is_incomplete_only_once_is_read_again(world):
    spoil_listing(world, left_out, times=1)
    world.assert_settled()


def test_when_every_listing_is_empty_apply_misses_its_own_lease_and_stops(world):
    listings = ("/components", "/configs", "/component-configurations")
    answer_with(world, lambda call, reply: [] if call.path.endswith(listings) else reply)
    world.run("apply", YES).expect(1, "replies-disagree")
    assert world.server.changes == []


def test_an_unmanaged_one_that_is_not_listed_is_not_journalled_as_our_creation(unmanaged):
    unmanaged.write({"orders.yaml": ORDERS})
    spoil_listing(unmanaged, only("orders", left_out))
    unmanaged.run("apply", YES).expect(1, "replies-disagree")
    unmanaged.run("rollback", YES).expect(1, "nothing-to-roll-back")


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def test_content_that_a_listing_lacks_stays_in_the_file(make_world, quirks):
    world = applied(make_world(quirks=quirks))
    text = world.read("orders.yaml")
    for spoil in SPOILED.values():
        spoil_listing(world, spoil, components_too=True)
        world.run("pull").expect(0)
        assert world.read("orders.yaml") == text
    world.assert_settled()


def test_a_hotfix_is_pulled_without_losing_the_rows_that_the_listing_lacks(world):
    world.ui.set_parameters(KEY, host="fixed")
    spoil_listing(world, SPOILED["no rows"])
    world.run("pull").expect(0)
    world.server.intercept = None
    world.apply()
    assert (rows_of(world), world.ui.parameters(KEY)) == (INTACT, {"host": "fixed"})
    world.assert_settled()


def test_what_no_record_vouches_for_is_confirmed_by_its_components_listing(unmanaged):
    def fetched():
        with open_session(Access(unmanaged.url, "1", TOKEN)) as session:
            live = ProjectFetcher(KINDS, session, "test", confirming=()).finish()
            return live.by_kind["config"].contents()[ResourceKey(EXTRACTOR, "orders")]

    whole = fetched()
    for spoil in SPOILED.values():
        spoil_listing(unmanaged, spoil)
        assert fetched() == whole


def test_a_delete_waits_for_the_links_that_the_listing_lacks(world):
    task = {"type": "job", "componentId": EXTRACTOR, "configId": "orders"}
    world.ui.create("keboola.flow/theirs", configuration={"tasks": [{"task": task}]})
    world.write({"orders.yaml": None})
    spoil_listing(world, only("theirs", SPOILED["no body"]))
    world.run("apply", YES).expect(1, "still used by keboola.flow/theirs")
    assert world.server.changes == []


def test_what_every_listing_lacks_is_not_overwritten(unmanaged):
    unmanaged.write({"orders.yaml": config("Renamed", parameters={"host": "h"})})
    spoil_listing(unmanaged, only("orders", SPOILED["no rows"]), components_too=True)
    unmanaged.run("apply", YES, "--overwrite-drift").expect(1, "other than what was listed")
    assert unmanaged.server.changes == []


def test_a_configuration_that_holds_less_when_read_alone_is_not_pulled(world):
    world.ui.set_parameters(KEY, host="fixed")
    answer_with(world, lambda call, reply: reply | {"rows": []} if call.path.endswith("/orders") else reply)
    world.run("pull").expect(1, "replies-disagree")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda _: [],
        lambda hits: [hit for hit in hits if hit["configurationId"] != "orders"],
        lambda hits: [hit | {"metadata": hit["metadata"][:1]} for hit in hits],
    ],
    ids=["empty", "partial", "no records"],
)
def test_a_search_that_leaves_out_our_records_does_not_make_pull_undo_an_edit(world, spoil):
    world.edit("orders.yaml", '"h"', '"edited"')
    spoil_search(world, spoil)
    for command in (["pull"], ["apply", YES], ["rollback", YES]):
        world.run(*command).expect(1, "the metadata search does not say so")
    assert "edited" in world.read("orders.yaml")
    assert world.server.writes == []


def test_an_empty_search_is_noticed_where_everything_was_adopted(unmanaged):
    unmanaged.write({"orders.yaml": ORDERS})
    unmanaged.apply()
    spoil_search(unmanaged, lambda _: [])
    unmanaged.run("plan").expect(1, "replies-disagree")


def test_a_file_is_not_removed_for_one_that_is_listed_in_the_trash_but_is_live(world):
    listed = world.ui.call("GET", "/v2/storage/branch/default/components", include="configuration,rows")

    def swapped(call, reply):
        if not call.path.endswith("/components"):
            return reply
        return [one for one in listed if (one["id"] == EXTRACTOR) == ("isDeleted" in call.query)]

    answer_with(world, swapped)
    world.run("pull").expect(1, "replies-disagree")
    assert (world.directory / "orders.yaml").exists()


def test_a_file_that_was_put_back_is_not_removed_when_the_journal_is_listed_empty(deleted):
    deleted.write({"orders.yaml": ORDERS})
    spoil_listing(deleted, only("kbc-iac-", SPOILED["no rows"]))
    deleted.run("pull").expect(0)
    assert deleted.steps() == ["restore config.orders"]


def test_a_rollback_undoes_the_last_apply_though_the_listing_lacks_its_run(deleted):
    spoil_listing(deleted, only("kbc-iac-", lambda one: one | {"rows": one["rows"][:-1]}))
    deleted.run("rollback", YES).expect(0, "restore config.orders")
    assert rows_of(deleted) == INTACT


@pytest.mark.parametrize("command", ["apply", "rollback"])
def test_an_empty_list_of_the_trash_is_refused(deleted, command):
    deleted.write({"orders.yaml": ORDERS})
    spoil_listing(deleted, left_out, trash=True)
    deleted.run(command, YES).expect(1, "the list of the trash leaves it out")
    assert deleted.server.changes == []


@pytest.mark.parametrize(("rows", "code"), [(["a", "b"], 0), (["b"], 1)])
def test_what_the_journal_knows_is_restored_though_no_list_of_the_trash_has_it(deleted, rows, code):
    deleted.write({"orders.yaml": ORDERS | {"rows": list(map(row, rows))}})
    spoil_listing(deleted, left_out, trash=True, components_too=True)
    deleted.run("apply", YES).expect(code)
    assert rows_of(deleted) == INTACT
    assert deleted.steps() == ["update config.orders"] * code


def test_what_was_purged_is_created_again(deleted):
    deleted.ui.delete(KEY)
    deleted.server.calls.clear()
    deleted.assert_settled()
    assert [call for call in deleted.server.calls if "/configs" in call.path] == []
    deleted.write({"orders.yaml": ORDERS})
    deleted.apply()
    deleted.assert_settled()


@pytest.mark.parametrize("how", ["no rows", "one row", "no body"])
def test_a_rollback_brings_back_what_the_list_of_the_trash_lacks(deleted, how):
    spoil_listing(deleted, SPOILED[how], trash=True, components_too=True)
    if how != "no rows":
        deleted.run("rollback", YES).expect(1, "back from the trash")
    deleted.run("rollback", YES).expect(0)
    assert rows_of(deleted) == INTACT
    deleted.write({"orders.yaml": ORDERS})
    deleted.assert_settled()


@pytest.mark.parametrize(("rows", "code"), [(["a", "b"], 0), (["b"], 1)])
def test_a_restore_deletes_no_row_that_the_plan_did_not_show(deleted, rows, code):
    deleted.write({"orders.yaml": ORDERS | {"rows": list(map(row, rows))}})
    spoil_listing(deleted, SPOILED["no rows"], trash=True, components_too=True)
    deleted.run("apply", YES).expect(code)
    assert rows_of(deleted) == INTACT
    assert deleted.steps() == ["update config.orders"] * code


def test_a_version_that_is_not_what_the_journal_saw_is_not_rolled_back_to(world):
    world.write({"orders.yaml": ORDERS | {"name": "Renamed"}})
    world.apply()
    for spoil in SPOILED.values():
        answer_with(
            world, lambda call, reply, spoil=spoil: spoil(reply) if "/versions/" in call.path else reply
        )
        world.run("rollback", YES).expect(1, "not what the journal says")
        assert world.server.writes == []


def test_the_first_pull_writes_the_rows_that_the_listing_lacks(unmanaged):
    spoil_listing(unmanaged, SPOILED["no rows"])
    unmanaged.run("pull").expect(0)
    unmanaged.server.intercept = None
    assert unmanaged.steps() == ["adopt config.orders"]


@pytest.mark.parametrize("first", ["pull", "apply"])
def test_what_no_list_of_the_trash_and_no_journal_has_is_restored_and_not_created(unmanaged, first):
    unmanaged.ui.on("PUT", KEY, "/rows/a/state", state=STATE)
    if first == "pull":
        unmanaged.run("pull").expect(0)
    else:  # which only adopts
        unmanaged.write({"orders.yaml": ORDERS})
        unmanaged.apply()
    unmanaged.ui.set_metadata(KEY, {"KBC.configuration.folderName": "Old"})
    unmanaged.ui.delete(KEY)
    spoil_listing(unmanaged, left_out, trash=True, components_too=True)
    unmanaged.apply()
    assert rows_of(unmanaged) == INTACT
    unmanaged.assert_settled()


def test_trying_to_restore_costs_one_request_and_none_in_the_first_apply(make_world):
    world, counts = make_world(), []
    for name in ("first", "second"):
        world.write({f"{name}.yaml": config(name)})
        world.apply()
        counts.append(sum(f"/configs/{name}" in call.path for call in world.server.calls))
    assert counts[1] == counts[0] + 1


def spoil_all_but_history(world, spoil):
    def change(call, reply):
        if call.path.endswith("/components"):
            return [
                one | {"configurations": list(map(only("orders", spoil), one["configurations"]))}
                for one in reply
            ]
        if call.path.endswith("/configs"):
            return list(map(only("orders", spoil), reply))
        return spoil(reply) if call.path.endswith("/configs/orders") else reply

    answer_with(world, change)


@pytest.mark.parametrize("known_from", ["apply", "pull"])
def test_a_known_version_that_every_reply_shows_with_less_is_not_believed(unmanaged, known_from):
    unmanaged.run("pull").expect(0)
    if known_from == "apply":
        unmanaged.apply()
        unmanaged.write({"kbc-iac.pulled": None})
    for spoil in SPOILED.values():
        spoil_all_but_history(unmanaged, spoil)
        for command in (["pull"], ["apply", YES, "--overwrite-drift"]):
            unmanaged.run(*command).expect(1, "replies-disagree", "holds less than that version")
        assert unmanaged.server.writes == []


def test_a_pulled_version_that_every_listing_shows_with_less_is_read_alone(unmanaged):
    unmanaged.run("pull").expect(0)
    spoil_listing(unmanaged, only("orders", SPOILED["no rows"]), components_too=True)
    unmanaged.run("pull").expect(0)
    unmanaged.server.intercept = None
    assert unmanaged.steps() == ["adopt config.orders"]


@pytest.mark.parametrize(
    "change",
    [
        lambda one: one | {"isDisabled": True},
        lambda one: one | {"rows": one["rows"][::-1], "rowsSortOrder": ["b", "a"]},
    ],
    ids=["disabled", "reordered"],
)
def test_a_change_that_made_no_version_and_lost_nothing_is_only_drift(world, change):
    spoil_all_but_history(world, change)
    world.run("drift").expect(2, "config.orders")


def test_a_record_of_more_than_keboola_stored_is_no_disagreement(world):
    def drop_the_body(_):
        world.ui.update(KEY, configuration={}, changeDescription="kbc-iac[test] apply")
        return Response("{}")

    world.edit("orders.yaml", '"h"', '"edited"')
    world.server.on(lambda call: call.is_change, drop_the_body)
    world.run("apply", YES).expect(1, "other than what was sent")
    assert json.loads(world.ui.metadata(KEY)["kbc-iac.applied"])["version"] == world.ui.get(KEY)["version"]
    world.run("drift").expect(2, "config.orders")
