"""A development branch is tried out without touching production."""

import pytest

from tests.support.files import EXTRACTOR, config, flow, paths

BRANCH = ("--branch", "try")
NIGHTLY = flow(
    "Nightly",
    "config.orders",
    schedules=[{"key": "daily", "cron": "0 5 * * *"}],
    triggers=[{"tables": ["in.c-raw.a"]}],
    notifications=[{"event": "job-failed", "to": "team@example.com"}],
)
ORDERS = config("Orders", parameters={"host": "h", "#key": "${secret.KEY}"}, folder="Shop")


@pytest.fixture
def world(world):
    world.ui.create_tables("in.c-raw.a")
    world.write({"orders.yaml": ORDERS, "nightly.yaml": NIGHTLY})
    world.environ["KBC_SECRET_KEY"] = "value"
    world.apply()
    del world.environ["KBC_SECRET_KEY"]
    return world


def production(world):
    return world.ui.configs(), world.ui.schedules(), world.ui.triggers(), world.ui.subscriptions()


@pytest.mark.parametrize("name", ["try", "Main"])
def test_a_branch_is_made_only_on_request_and_a_name_never_means_production(world, name):
    world.server.calls.clear()

    world.run("apply", "--auto-approve", "--branch", name).expect(1, "unknown-branch", "--create-branch")

    assert world.server.writes == []


def test_nothing_done_in_a_branch_reaches_production(world):
    before = production(world)
    changed = {"schedules": [{"key": "daily", "cron": "0 6 * * *"}], "triggers": [], "notifications": []}
    world.write(
        {"orders.yaml": ORDERS | {"name": "Tried", "folder": None}, "nightly.yaml": NIGHTLY | changed}
    )

    world.apply(*BRANCH, "--create-branch").expect(0, "left alone in a branch")
    assert world.steps(*BRANCH) == []
    world.run("run", "flow.nightly", *BRANCH).expect(0)
    world.write({"nightly.yaml": None})
    world.apply(*BRANCH, "--create-branch")
    world.run("rollback", "--auto-approve", *BRANCH).expect(0)

    assert production(world) == before
    assert world.ui.call("GET", "/search/jobs")[0]["branchId"] == world.ui.branch_id("try")


def test_drift_in_a_branch_is_seen(world):
    world.apply(*BRANCH, "--create-branch")
    url = f"/v2/storage/branch/{world.ui.branch_id('try')}/components/{EXTRACTOR}/configs/orders"
    world.ui.call("PUT", url, {"name": "Theirs"})

    assert [
        paths(one) for one in world.run("drift", "--format", "json", *BRANCH).expect(2).json["drift"]
    ] == [["name"]]
    world.run("drift").expect(0)


def test_a_plan_saved_for_a_branch_is_not_applied_to_production(world, tmp_path):
    world.apply(*BRANCH, "--create-branch")
    world.edit("orders.yaml", '"h"', '"new"')
    world.run("plan", "--out", tmp_path / "plan", *BRANCH).expect(0)

    world.run("apply", "--plan", tmp_path / "plan").expect(1, "wrong-target")
    world.run("apply", "--plan", tmp_path / "plan", *BRANCH).expect(0)


def test_a_branch_of_a_production_that_was_changed_outside_points_to_the_way_that_loses_no_edit(world):
    world.ui.set_parameters(f"{EXTRACTOR}/orders", hot=1)
    world.run("pull").expect(0)
    world.edit("orders.yaml", '"h"', '"new"')

    blocked = world.run("apply", "--auto-approve", *BRANCH, "--create-branch").expect(
        1, "a branch has no history"
    )

    assert "kbc-iac pull" not in blocked.err
    world.apply(*BRANCH, "--create-branch", "--overwrite-drift")
    world.run("pull", *BRANCH).expect(0, 'Pulled from the branch "try" of prod: no file changed')


def test_a_delete_in_a_branch_does_not_claim_the_triggers_and_notifications(world):
    world.apply(*BRANCH, "--create-branch")
    world.write({"nightly.yaml": None})

    shown = world.run("plan", *BRANCH).expect(0, "2 to delete").out

    assert "in.c-raw.a" not in shown
    assert "team@example.com" not in shown


def test_a_record_that_was_copied_into_a_branch_does_not_vouch_for_its_versions(world):
    """Version 2 has the record's content in both, but in the branch the record is not about it."""
    world.edit("orders.yaml", '"Orders"', '"Second"')
    world.apply()
    world.ui.update(f"{EXTRACTOR}/orders", name="Third")
    world.ui.call("POST", "/v2/storage/dev-branches", {"name": "try"})
    url = f"/v2/storage/branch/{world.ui.branch_id('try')}/components/{EXTRACTOR}/configs/orders"
    for name in ("Second", "Theirs"):
        world.ui.call("PUT", url, {"name": name})
    world.edit("orders.yaml", '"Second"', '"Theirs"')
    world.edit("orders.yaml", '"h"', '"new"')

    assert "update config.orders BLOCKED" in world.steps(*BRANCH)
