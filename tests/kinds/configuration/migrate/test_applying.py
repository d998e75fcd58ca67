"""The `migrate` action: what it plans, what it writes, what stops it, and the way back."""

import json

import pytest

from kbc_iac.sandbox import Quirks
from tests.support.migration import (
    NEW,
    NIGHTLY,
    OLD,
    TABLE,
    all_start,
    blocked,
    codes,
    set_up,
    starters,
    subscribers,
)

STEPS = [
    "migrate flow.nightly",
    "update flow.parent",
    "update flow.nightly.schedules.evening",
    "update flow.nightly.schedules.morning",
]


@pytest.fixture
def shop(world):
    return set_up(world)


def migrate(world):
    world.run("migrate").expect(0)
    return world


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def test_everything_moves_in_place_and_the_old_flow_stays_disabled(make_world, quirks):
    world = set_up(make_world(quirks=quirks))
    triggers, schedules, old_body = (
        world.ui.triggers(),
        world.ui.schedules(),
        world.ui.get(OLD)["configuration"],
    )
    assert migrate(world).steps("--allow-deletes", 0) == STEPS
    world.apply()
    assert starters(world.ui) == all_start(NEW)
    assert world.ui.triggers() == [triggers[0] | {"component": "keboola.flow"}]
    assert world.ui.schedules().keys() == schedules.keys()
    assert subscribers(world.ui, NEW) == subscribers(world.ui, OLD) == ["ops@example.com"]
    old = world.ui.get(OLD)
    assert (old["isDisabled"], old["configuration"]) == (True, old_body)
    assert world.ui.metadata(OLD)["kbc-iac.owner"] == "(forgotten)"
    assert world.ui.configs(trashed=True) == {}
    world.assert_settled()


def test_the_writes_come_in_the_safe_order(shop):
    migrate(shop).server.calls.clear()
    shop.apply()
    marks = {
        "create": "POST /v2/storage/branch/{}/components/keboola.flow/configs",
        "subscribe": "POST /project-subscriptions",
        "parent": "PUT /v2/storage/branch/{}/components/keboola.flow/configs/parent",
        "activate": "POST /schedules",
        "trigger": f"PUT /v2/storage/triggers/{shop.ui.triggers()[0]['id']}",
        "disable": "PUT /v2/storage/branch/{}/components/keboola.orchestrator/configs/nightly",
    }
    names = {
        text.format(branch): name
        for name, text in marks.items()
        for branch in ("default", shop.ui.branch_id("Main"))
    }
    seen = [names[str(call)] for call in shop.server.changes if str(call) in names]
    assert seen == ["create", "subscribe", "parent", "activate", "activate", "trigger", "disable"]


def test_the_plan_shows_one_change_without_what_every_migration_changes(shop):
    plan = migrate(shop).plan()
    change = plan["changes"][0]
    assert (plan["summary"]["migrate"], plan["summary"]["delete"], plan["summary"]["create"]) == (1, 0, 0)
    assert (change["component"], change["replaces"]) == (
        "keboola.flow",
        {"component": "keboola.orchestrator", "id": "nightly"},
    )
    assert [one["path"][-2:] for one in change["diff"]] == [
        ["extract", "next"],
        ["build", "dependsOn"],
        ["ads", "continueOnFailure"],
        ["component"],
    ]
    shop.run("plan").expect(
        0,
        "~ flow.nightly will be migrated: now a conditional flow, ",
        f"It replaces {OLD}, which stays, disabled and no longer managed.",
        "Plan: 0 to create, 3 to update, 1 to migrate, 0 to delete.",
    )


def test_the_pull_request_comment_draws_both_forms(shop):
    comment = migrate(shop).run("plan", "--format", "markdown").expect(0, "(and 1 migrated)").out
    before, after = comment.split("**Before**")[1].split("</details>")[0].split("**After**")
    assert before.count("```mermaid") == after.count("```mermaid") == 1
    assert "may fail" in before
    assert "continue_on_failure" not in before
    assert "continue_on_failure" in after


def test_removing_legacy_by_hand_is_a_migration_too(world):
    flow = {
        "kind": "flow",
        "name": "N",
        "phases": [{"key": "p", "tasks": [{"key": "a", "run": "config.ads"}]}],
    }
    flow["triggers"] = [{"tables": [TABLE]}]
    set_up(world, nightly=flow | {"legacy": True}).write({"nightly.yaml": flow})
    assert world.steps() == ["migrate flow.nightly", "update flow.parent"]
    world.apply()
    assert starters(world.ui) == [("keboola.flow/parent", NEW), ("trigger", NEW)]


def test_a_rename_in_the_same_change_does_not_hide_the_migration(shop):
    migrate(shop).run("mv", "flow.nightly", "flow.daily").expect(0)
    assert shop.steps()[0] == "migrate flow.daily"
    shop.apply()
    assert starters(shop.ui) == all_start(NEW)


def test_a_flow_that_was_pulled_and_never_applied_migrates(shop, make_world):
    world = make_world()
    world.sandbox.load_snapshot([one for one in shop.sandbox.snapshot() if one["id"] != "keboola.variables"])
    world.run("pull").expect(0)
    assert "migrate flow.nightly" in migrate(world).steps()
    world.apply()
    assert starters(world.ui) == all_start(NEW)[:3]
    assert world.ui.get(OLD)["isDisabled"]
    world.assert_settled()
    assert codes(world.plan()) == []


def test_nested_legacy_flows_migrate_together(world):
    parent = {"kind": "flow", "legacy": True, "name": "P", "schedules": [{"key": "s", "cron": "0 1 * * *"}]}
    parent["phases"] = [{"key": "p", "tasks": [{"key": "n", "run": "flow.nightly"}]}]
    migrate(set_up(world, parent=parent)).server.calls.clear()
    world.apply()
    disabled = [
        call.path.split("/")[-1]
        for call in world.server.changes
        if call.method == "PUT" and "orchestrator" in call.path
    ]
    assert disabled == ["parent", "nightly"]
    assert starters(world.ui) == [("0 1 * * *", "keboola.flow/parent"), *all_start(NEW)]
    world.assert_settled()


def test_a_secret_in_a_task_is_encrypted_anew(world):
    task = '{key: report, run: keboola.ex-http, configData: {parameters: {"#key": "${secret.KEY}"}}}'
    world.environ["KBC_SECRET_KEY"] = "first"
    set_up(world, nightly=NIGHTLY.replace("{key: report, run: config.report}", task))
    del world.environ["KBC_SECRET_KEY"]
    world.run("migrate").expect(0, "so it needs KBC_SECRET_KEY")
    world.run("apply", "--auto-approve").expect(1, "missing-secret")
    assert NEW not in world.ui.configs()
    world.environ["KBC_SECRET_KEY"] = "second"
    world.apply()
    cipher = world.ui.get(NEW)["configuration"]["tasks"][2]["task"]["configData"]["parameters"]["#key"]
    assert world.sandbox.decrypt(cipher)[0] == "second"
    world.assert_settled()


def test_an_ignored_value_moves_with_the_flow(world):
    set_up(world, nightly=NIGHTLY.replace("    folder:", "    ignore: [/description]\n    folder:"))
    world.ui.update(OLD, description="Written in the UI")
    migrate(world).apply()
    assert world.ui.get(NEW)["description"] == "Written in the UI"


def test_peoples_own_subscriptions_are_copied_and_stay_theirs(shop):
    shop.ui.subscribe(OLD, "me@example.com")
    assert "subscriptions-copied" in codes(migrate(shop).plan())
    shop.apply()
    assert subscribers(shop.ui, NEW) == ["me@example.com", "ops@example.com"]
    shop.assert_settled()


def test_the_old_flow_is_out_of_the_way_afterwards(shop):
    migrate(shop).apply()
    shop.run("pull", "--new").expect(0, "no file changed", f'{OLD} "Nightly": left behind by a migration')
    assert shop.run("drift", "--unmanaged", "--format", "json").json["unmanaged"] == []
    shop.edit("nightly.yaml", "config.report", "config.orders")
    shop.write({"report.yaml": None})
    assert shop.steps() == ["update flow.nightly", "delete config.report"]


def test_a_pull_while_the_change_is_open_leaves_the_files_alone(shop):
    migrate(shop).run("pull", "--new").expect(0, "no file changed")
    assert shop.steps() == STEPS


def test_a_saved_plan_migrates_unless_the_old_flow_has_changed_since(shop, tmp_path):
    migrate(shop).run("plan", "--out", tmp_path / "plan").expect(0)
    shop.ui.update(OLD, name="Renamed")
    shop.run("apply", "--plan", tmp_path / "plan", "--auto-approve").expect(1, "stale-plan")
    shop.ui.update(OLD, name="Nightly")
    shop.run("apply", "--plan", tmp_path / "plan", "--auto-approve").expect(0)
    assert starters(shop.ui) == all_start(NEW)


def test_a_branch_gets_the_new_flow_and_production_keeps_the_old(shop):
    migrate(shop).apply("--branch", "try", "--create-branch")
    assert shop.steps("--branch", "try") == []
    assert starters(shop.ui) == all_start(OLD)
    assert not shop.ui.get(OLD)["isDisabled"]


# What stops it


def test_an_unmanaged_parent_blocks_it_until_it_is_in_the_files(shop):
    task = {"type": "job", "mode": "run", "componentId": "keboola.orchestrator", "configId": "nightly"}
    body = {
        "phases": [{"id": "p", "name": "P"}],
        "tasks": [{"id": "t", "name": "T", "phase": "p", "task": task}],
    }
    shop.ui.create("keboola.flow/7", name="Theirs", configuration=body)
    assert blocked(migrate(shop).plan()) == {"flow.nightly": "still-used"}
    shop.run("apply", "--auto-approve", "--overwrite-drift").expect(
        1, 'keboola.flow/7 ("Theirs", not managed here)'
    )
    shop.run("pull", "--new").expect(0)
    migrate(shop).apply()
    assert ("keboola.flow/7", NEW) in starters(shop.ui)


@pytest.mark.parametrize(
    ("state", "refusals"), [("enabled", {"flow.nightly": "still-used"}), ("disabled", {})]
)
def test_an_unmanaged_schedule_blocks_it_unless_it_is_off(shop, state, refusals):
    target = {"componentId": "keboola.orchestrator", "configurationId": "nightly"}
    body = {"schedule": {"cronTab": "0 0 * * *", "timezone": "UTC", "state": state}, "target": target}
    shop.ui.create("keboola.scheduler/8", configuration=body)
    assert blocked(migrate(shop).plan()) == refusals


def test_only_cannot_leave_a_parent_behind(shop):
    assert blocked(migrate(shop).plan("--only", "flow.nightly")) == {"flow.nightly": "still-used"}
    shop.run("plan", "--only", "flow.nightly").expect(1, "started by flow.parent. Add each to --only.")
    assert shop.steps("--only", "config.ads") == []


def test_a_hotfix_to_the_old_flow_blocks_it_unless_the_file_has_it(shop):
    shop.ui.edit(OLD, lambda body: body["tasks"][0].update(enabled=False))
    plan = migrate(shop).plan()
    assert (blocked(plan), [one["address"] for one in plan["drift"]]) == (
        {"flow.nightly": "migrates-drift"},
        ["flow.nightly"],
    )
    assert blocked(shop.plan("--overwrite-drift")) == {}
    shop.edit("nightly.yaml", "run: config.orders}", "run: config.orders, enabled: false}")
    assert shop.steps() == STEPS


def test_a_trigger_added_outside_blocks_it(shop):
    shop.ui.create_tables("in.c-raw.other")
    shop.ui.add_trigger(OLD, "in.c-raw.other")
    assert blocked(migrate(shop).plan()) == {"flow.nightly": "migrates-drift"}


def test_someone_elses_flow_of_that_id_blocks_it(shop):
    shop.ui.create(NEW, name="Another thing")
    assert blocked(migrate(shop).plan()) == {"flow.nightly": "id-taken"}


def test_nothing_is_written_while_the_old_flow_runs(shop):
    job = shop.ui.call("POST", "/jobs", {"component": "keboola.orchestrator", "config": "nightly"})
    assert "flow-running" in codes(migrate(shop).plan())
    shop.server.calls.clear()
    shop.run("apply", "--auto-approve").expect(1, "error[flow-running]")
    assert shop.server.writes == []
    for _ in range(2):
        shop.ui.call("GET", f"/jobs/{job['id']}")
    shop.apply()


def test_a_project_that_hides_conditional_flows_is_refused(shop):
    shop.sandbox.add_project(1, features=["hide-conditional-flows"])
    migrate(shop).run("apply", "--auto-approve").expect(1, "conditional-flows-hidden")
    assert NEW not in shop.ui.configs()


def test_a_trigger_whose_token_may_not_run_the_new_flow_is_refused(world):
    set_up(world, apply=False)
    token = world.sandbox.add_token("limited", role=None, component_access=["keboola.orchestrator"])
    world.apply("--var", f"token={token}")
    migrate(world).server.calls.clear()
    world.run("apply", "--auto-approve", "--var", f"token={token}").expect(1, "has no access to keboola.flow")
    assert world.server.writes == []
    world.apply()  # with another token
    assert starters(world.ui) == all_start(NEW)


def test_a_role_that_cannot_move_schedules_is_refused_before_the_first_write(shop):
    shop.sandbox.add_token("robot", role=None)
    migrate(shop).environ["KBC_STORAGE_API_TOKEN"] = "robot"
    shop.server.calls.clear()
    shop.run("apply", "--auto-approve").expect(1, "cannot-schedule", "cannot change the notifications")
    assert shop.server.writes == []


def test_a_new_file_beside_an_unmanaged_legacy_flow_of_its_id_gets_a_warning(world):
    world.ui.create(OLD)
    assert "unmanaged-namesake" in codes(migrate(set_up(world, apply=False)).plan())


# The way back


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def test_rollback_goes_back_and_migrating_again_works(make_world, quirks):
    world = set_up(make_world(quirks=quirks))
    triggers = world.ui.triggers()
    for _ in range(2):
        migrate(world).apply()
        assert starters(world.ui) == all_start(NEW)
        world.assert_settled()
        world.run("rollback", "--auto-approve").expect(0, f"It replaces {NEW}, which goes to the trash.")
        assert (starters(world.ui), world.ui.triggers()) == (all_start(OLD), triggers)
        assert list(world.ui.configs(trashed=True)) == [NEW]
        assert (subscribers(world.ui, OLD), subscribers(world.ui, NEW)) == (["ops@example.com"], [])
        world.write({"nightly.yaml": NIGHTLY})
        world.assert_settled()


def test_history_lists_a_migration_once(shop):
    migrate(shop).apply()
    changes = shop.run("history", "--format", "json").json["runs"][0]["changes"]
    assert [f"{one['action']} {one['address']}" for one in changes] == STEPS


def test_a_rollback_past_the_migration_restores_the_earlier_legacy_flow(shop):
    shop.edit("nightly.yaml", "name: Nightly", "name: Second")
    shop.apply()
    migrate(shop).apply()
    shop.edit("nightly.yaml", "name: Second", "name: Third")
    shop.apply()
    shop.run("rollback", "--auto-approve", "--to", "run-1").expect(0)
    assert (shop.ui.get(OLD)["name"], starters(shop.ui)) == ("Nightly", all_start(OLD))
    shop.write({"nightly.yaml": NIGHTLY})
    shop.assert_settled()


def test_a_rollback_can_be_undone(shop):
    migrate(shop).apply()
    shop.run("rollback", "--auto-approve").expect(0)
    shop.run("rollback", "--auto-approve", "--to", "run-2").expect(0, "migrate flow.nightly")
    assert starters(shop.ui) == all_start(NEW)
    shop.assert_settled()


def test_a_rollback_does_not_lose_an_edit_of_the_new_flow(shop):
    migrate(shop).apply()
    shop.ui.update(NEW, description="Edited")
    shop.run("rollback", "--auto-approve").expect(1, "going back would lose that")
    assert starters(shop.ui) == all_start(NEW)


def test_a_rollback_needs_the_old_flow(shop):
    migrate(shop).apply()
    shop.ui.delete(OLD)
    shop.run("rollback", "--auto-approve").expect(1, "The legacy flow was deleted outside.")
    shop.ui.delete(OLD)
    shop.run("rollback", "--auto-approve", "--overwrite-drift").expect(1, "cannot go back")
    assert starters(shop.ui) == all_start(NEW)


@pytest.mark.parametrize("flags", [(), ("--overwrite-drift", "--allow-deletes", 9)])
def test_reverting_the_file_is_blocked_and_points_to_rollback(shop, flags):
    migrate(shop).apply()
    shop.write({"nightly.yaml": NIGHTLY})
    assert blocked(shop.plan(*flags)) == {"flow.nightly": "needs-rollback"}
    shop.run("apply", "--auto-approve", *flags).expect(1, "`kbc-iac rollback --env prod`")
    shop.run("rollback", "--auto-approve").expect(0)
    shop.assert_settled()


def test_two_files_for_flows_of_one_id_are_still_two_resources(shop):
    twin = {
        "kind": "flow",
        "id": "nightly",
        "name": "Twin",
        "phases": [{"key": "p", "tasks": [{"key": "a", "run": "config.ads"}]}],
    }
    shop.write({"twin.yaml": twin})
    shop.apply()
    shop.write({"twin.yaml": None})
    assert shop.steps() == ["delete flow.twin"]


def test_the_hint_names_the_run_to_go_back_to_if_other_applies_have_followed(shop):
    migrate(shop).apply()
    shop.edit("ads.yaml", '"name": "ads"', '"name": "Ads"')
    shop.apply()
    shop.write({"nightly.yaml": NIGHTLY})
    shop.run("plan").expect(1, "`kbc-iac rollback --env prod --to run-1`")
    shop.run("rollback", "--auto-approve", "--to", "run-1").expect(0)
    assert shop.steps() == ["update config.ads"]


def test_reverting_the_file_is_blocked_even_if_the_old_flow_is_gone_for_good(shop):
    migrate(shop).apply()
    for _ in range(2):
        shop.ui.delete(OLD)
    shop.write({"nightly.yaml": NIGHTLY})
    assert blocked(shop.plan()) == {"flow.nightly": "needs-rollback"}


def test_a_rollback_enables_the_old_flow_if_someone_has_trashed_the_new(shop):
    migrate(shop).apply()
    shop.ui.delete(NEW)
    shop.run("rollback", "--auto-approve").expect(0)
    assert not shop.ui.get(OLD)["isDisabled"]
    assert [pair for pair in starters(shop.ui) if pair[1] == OLD] == all_start(OLD)


def test_a_rollback_takes_peoples_subscriptions_back(shop):
    migrate(shop).apply()
    shop.ui.subscribe(NEW, "me@example.com")
    shop.run("rollback", "--auto-approve").expect(0)
    assert subscribers(shop.ui, OLD) == ["me@example.com", "ops@example.com"]


def test_a_schedule_that_fires_although_its_body_says_disabled_blocks_it(shop):
    target = {"componentId": "keboola.orchestrator", "configurationId": "nightly"}
    shop.ui.create(
        "keboola.scheduler/8", configuration={"schedule": {"cronTab": "0 0 * * *"}, "target": target}
    )
    shop.ui.call("POST", "/schedules", {"configurationId": "8"})
    shop.ui.edit("keboola.scheduler/8", lambda body: body["schedule"].update(state="disabled"))
    assert blocked(migrate(shop).plan()) == {"flow.nightly": "still-used"}


def test_the_old_flow_stays_out_of_the_way_once_the_new_one_is_deleted(shop):
    migrate(shop).apply()
    shop.write({"nightly.yaml": None, "parent.yaml": None})
    shop.apply()
    shop.write({"report.yaml": None})
    assert shop.steps() == ["delete config.report"]
    shop.apply()
    shop.run("pull", "--new").expect(0, "no file changed")


def test_only_a_run_with_a_migration_has_the_format_that_earlier_releases_refuse(shop):
    migrate(shop).apply()
    store = shop.ui.get(f"keboola.variables/kbc-iac-{shop.ui.branch_id('Main')}")
    runs = (
        row["configuration"]["values"][0]["value"] for row in store["rows"] if row["id"].startswith("run-")
    )
    assert [json.loads(run)["format"] for run in runs] == [1, 2]
