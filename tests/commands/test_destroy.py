"""`destroy` removes what this owner manages, loses no data, and can be undone."""

import os

import pytest

from tests.support import busy_project as busy
from tests.support import mixed_project as mixed
from tests.support.files import EXTRACTOR, config, flow
from tests.support.server import refusal
from tests.support.storage import bucket, reader, storage_of, vault

ORDERS = f"{EXTRACTOR}/orders"


@pytest.fixture
def shop(world):
    nightly = flow("Nightly", "config.orders", schedules=[{"key": "daily", "cron": "0 5 * * *"}])
    world.write({"orders.yaml": config("Orders", parameters={"host": "a"}), "nightly.yaml": nightly})
    world.apply()
    world.server.calls.clear()
    return world


def destroy(world, *arguments):
    return world.run("destroy", "--auto-approve", *arguments)


def test_only_what_this_owner_manages_goes_and_a_rollback_brings_it_back(shop):
    shop.ui.create(f"{EXTRACTOR}/by-hand")
    before = busy.contents(shop)
    shop.settings(owner="other")
    destroy(shop).expect(0, 'Nothing to destroy: the owner "other" manages nothing in prod')
    assert shop.server.writes == []
    shop.settings()

    destroy(shop).expect(0, "3 to delete", '- config.orders "Orders"', "kbc-iac rollback --env prod")

    assert (list(shop.ui.configs()), shop.ui.schedules()) == ([f"{EXTRACTOR}/by-hand"], {})
    assert len(shop.ui.configs(trashed=True)) == 3
    destroy(shop).expect(0, "Nothing to destroy")
    shop.run("rollback", "--auto-approve").expect(0)
    shop.assert_settled()
    assert busy.contents(shop) == before


def test_an_apply_brings_it_back_too(shop):
    destroy(shop).expect(0)
    assert {step.split()[0] for step in shop.steps()} == {"restore"}
    shop.apply()
    shop.assert_settled()


@pytest.mark.parametrize(("answer", "code", "left"), [("no", 1, 3), ("yes", 0, 0)])
def test_it_asks_first(shop, answer, code, left):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    process = shop.start("destroy", stdin=terminal)
    text = process.communicate()[0]
    os.close(keyboard)
    os.close(terminal)

    assert 'This removes everything that the owner "test" manages in prod.' in text
    assert "Destroy this in prod?" in text
    assert (process.returncode, len(shop.ui.configs())) == (code, left)


def test_without_a_terminal_it_needs_auto_approve(shop):
    shop.run("destroy").expect(1, "3 to delete", "--auto-approve")
    assert shop.server.writes == []


def test_max_deletes_guards_it(shop):
    shop.settings("max_deletes = 2")
    destroy(shop).expect(1, "max_deletes is 2", "pass --allow-deletes 3")
    destroy(shop, "--allow-deletes", 2).expect(1, "--allow-deletes is 2")
    assert shop.server.writes == []
    destroy(shop, "--allow-deletes", 3).expect(0)


def test_it_works_without_the_files_where_an_apply_would_suspect_a_mistake(shop):
    shop.write({"orders.yaml": None, "nightly.yaml": None})
    shop.run("apply", "--auto-approve").expect(1, "nothing would remain")
    destroy(shop).expect(0, "3 to delete")


def test_a_broken_file_stops_it_since_that_file_may_say_protect(shop):
    shop.write({"orders.yaml": "kind: config\nprotect: true\n  name: [\n"})
    destroy(shop).expect(1, "orders.yaml:")
    assert shop.server.writes == []


@pytest.mark.parametrize("is_applied", [True, False], ids=["in Keboola", "only in the file"])
def test_protect_guards_it_until_it_is_applied_without(shop, is_applied):
    shop.write({"orders.yaml": config("Orders", parameters={"host": "a"}, protect=True)})
    if is_applied:
        shop.apply()
        shop.edit("orders.yaml", "true", "false")

    destroy(shop, "--allow-deletes", 9).expect(1, "It is protected. Apply it without `protect`")

    assert len(shop.ui.configs()) == 3
    shop.write({"orders.yaml": config("Orders", parameters={"host": "a"})})
    shop.apply()
    destroy(shop).expect(0)


def test_forget_keeps_a_protected_flow_and_then_what_it_runs(shop):
    shop.edit("nightly.yaml", '"kind"', '"protect": true, "kind"')
    shop.apply()

    for address in ("flow.nightly", "config.orders"):
        destroy(shop).expect(1, f"run `kbc-iac forget --env prod {address}` to leave it in Keboola")
        shop.run("forget", address, "--auto-approve").expect(0)

    destroy(shop).expect(0, "Nothing to destroy")
    assert len(shop.ui.configs()) == 3


def test_a_reader_that_stays_guards_it(shop):
    body = reader("in.c-keboola-ex-db-mysql-orders.orders")["configuration"]
    shop.ui.create("keboola.wr-db-mysql/theirs", configuration=body)

    refused = destroy(shop).expect(1, "still used by keboola.wr-db-mysql/theirs", "Remove that use first")

    assert "out of the files" not in refused.text
    shop.ui.delete("keboola.wr-db-mysql/theirs")
    destroy(shop).expect(0)


@pytest.mark.parametrize("by_flag", [True, False], ids=["--overwrite-drift", "on_drift"])
def test_a_change_made_outside_is_deleted_only_on_request(shop, by_flag):
    shop.ui.set_parameters(ORDERS, host="hotfix")
    refused = destroy(shop).expect(1, "--overwrite-drift to delete it anyway")
    assert "Destroy deletes what was changed outside only with `--overwrite-drift`." in refused.out
    shop.settings(environment="" if by_flag else 'on_drift = "overwrite"')

    destroy(shop, *["--overwrite-drift"] * by_flag).expect(0, "Destroy deletes what was changed outside too.")

    shop.run("rollback", "--auto-approve").expect(0)
    assert shop.ui.parameters(ORDERS) == {"host": "hotfix"}


def test_a_destroy_that_fails_halfway_is_finished_by_the_next_and_undone_with_it(shop):
    shop.server.on(lambda call: call.method == "DELETE" and "orders" in call.path, lambda _: refusal(400))
    destroy(shop).expect(1, "Run destroy again to finish")
    assert list(shop.ui.configs()) == [ORDERS]

    destroy(shop).expect(0, "1 to delete")

    shop.run("rollback", "--auto-approve").expect(0)
    shop.assert_settled()


def test_storage_and_the_vault_stay_whatever_the_files_say(world):
    """The files have `drop: true`, and Keboola has links, aliases and a secret."""
    mixed.prepare(world)
    before = mixed.contents(world)
    world.server.calls.clear()

    run = destroy(world).expect(0, "no longer managed:", "table.temporary", "vault.settings", "1 to delete")

    assert "DESTROY" not in run.text
    assert "drop: true" not in run.text
    after = mixed.contents(world)
    assert (after["rows"], after["vault"]) == (before["rows"], before["vault"])
    for area in ("buckets", "tables"):
        assert after[area] == {id: one | {"has_record": False} for id, one in before[area].items()}
    destroy(world).expect(0, "Nothing to destroy")

    world.run("rollback", "--auto-approve").expect(0)
    world.settings()
    busy.set_files(world, mixed.BEFORE)
    del world.environ["KBC_SECRET_PASSWORD"]
    assert {step.split()[0] for step in world.steps()} == {"adopt"}
    world.apply()
    assert mixed.contents(world) == before


def test_a_destroy_that_only_releases_does_not_offer_a_rollback(world):
    world.write({"raw.yaml": bucket(protect=True), "settings.yaml": vault(region="eu")})
    world.apply()

    assert "rollback" not in destroy(world).expect(0, "bucket.raw (in.c-raw)").text

    assert storage_of(world).ids("buckets") == ["in.c-raw"]
    assert [step.split()[0] for step in world.steps()] == ["adopt", "adopt"]
