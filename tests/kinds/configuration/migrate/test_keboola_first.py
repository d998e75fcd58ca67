"""Keboola converts a flow before we do: in one environment, in all, or while the pull request is open."""

import pytest

from kbc_iac.sandbox import Quirks
from tests.support.migration import (
    NEW,
    NIGHTLY,
    OLD,
    add_dev,
    all_start,
    blocked,
    codes,
    set_up,
    starters,
    subscribers,
)

TAKES_OVER = [
    "migrate flow.nightly",
    "record flow.parent",
    "migrate flow.nightly.schedules.evening",
    "migrate flow.nightly.schedules.morning",
]


@pytest.fixture(params=[Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def shop(make_world, request):
    return set_up(make_world(quirks=request.param))


def convert(world, project_id=1):
    assert world.sandbox.convert_flows("nightly", project_id=project_id) == {"nightly": "converted"}


def copy_of(ui, cron):
    schedules = ui.schedules().items()
    (found,) = (
        key
        for key, one in schedules
        if (one["schedule"]["cronTab"], one["target"]["componentId"]) == (cron, "keboola.flow")
    )
    return f"keboola.scheduler/{found}"


def assert_taken_over(world, ui, env="prod"):
    assert starters(ui) == all_start(NEW)
    assert subscribers(ui, NEW) == ["ops@example.com"]
    assert sum(key.startswith("keboola.scheduler/") for key in ui.configs()) == 2
    assert (ui.get(OLD)["isDisabled"], ui.metadata(OLD)["kbc-iac.owner"]) == (True, "(forgotten)")
    plan = world.plan("--env", env)
    assert (plan["changes"], plan["drift"], plan["diagnostics"]) == ([], [], [])


# With the legacy file


def test_it_is_drift_with_a_finding(shop):
    convert(shop)
    report = shop.run("drift", "--format", "json").expect(2).json
    assert {one["address"]: one["summary"] for one in report["drift"]} == {
        "flow.nightly": "now a conditional flow, disabled",
        "flow.parent": "1 task changed",
    }
    assert (report["changes"], codes(report)) == ([], ["migrated-outside"])


@pytest.mark.parametrize("way", ["plain", "flag", "setting"])
def test_nothing_revives_the_old_flow(shop, way):
    convert(shop)
    shop.ui.call("DELETE", "/configurations/nightly-morning")  # a lost registration
    shop.ui.call("DELETE", "/configurations/nightly-evening")
    shop.ui.delete("keboola.scheduler/nightly-evening")
    if way == "setting":
        shop.edit("kbc-iac.toml", "project_id = 1", 'project_id = 1\non_drift = "overwrite"')
    shop.edit("ads.yaml", '"name": "ads"', '"name": "Ads"')
    before = starters(shop.ui)
    run = shop.apply(*["--overwrite-drift"] * (way == "flag")).expect(
        0, "never Keboola's migration", "1 done"
    )
    assert "This plan undoes" not in run.text
    assert (starters(shop.ui), shop.ui.get(OLD)["isDisabled"]) == (before, True)


@pytest.mark.parametrize(
    ("file", "old", "new", "address"),
    [
        ("nightly.yaml", "folder: Shop", "folder: Other", "flow.nightly"),
        ("nightly.yaml", "15 5 ", "15 6 ", "flow.nightly.schedules.morning"),
        (
            "nightly.yaml",
            "schedules:",
            "schedules:\n  - {key: noon, cron: 0 12 * * *}",
            "flow.nightly.schedules.noon",
        ),
        ("parent.yaml", "name: Parent", "name: Other", "flow.parent"),
    ],
)
def test_an_edit_for_the_old_flow_is_blocked(world, file, old, new, address):
    convert(set_up(world))
    world.edit(file, old, new)
    assert blocked(world.plan("--overwrite-drift")) == {address: "migrated-outside"}


def test_a_rollback_does_not_revive_it_either(world):
    set_up(world).edit("nightly.yaml", "folder: Shop", "folder: Other")
    world.apply()
    convert(world)
    world.run("rollback", "--auto-approve", "--overwrite-drift").expect(
        1, "Keboola has migrated flow.nightly"
    )


def test_a_flow_that_is_only_disabled_is_ordinary_drift(world):
    set_up(world).ui.update(OLD, isDisabled=True)
    assert world.steps("--overwrite-drift") == ["update flow.nightly"]


# pull


def test_pull_turns_the_file_into_keboolas_flow_and_the_next_apply_tidies_up(shop):
    convert(shop)
    copy = copy_of(shop.ui, "15 5 * * *").split("/")[1]
    shop.run("pull", "--new").expect(
        0, f"flow.nightly is {NEW}", f"flow.nightly.schedules.morning is {copy}", "0 added"
    )
    file = shop.read("nightly.yaml")
    assert "legacy" not in file
    assert copy not in file
    assert all(kept in file for kept in ("# Loads the shop.", "# often down", "${var.token}", "folder: Shop"))
    assert copy in shop.read("kbc-iac.toml")
    assert sorted(shop.steps()) == sorted(TAKES_OVER)
    shop.apply()
    assert_taken_over(shop, shop.ui)
    shop.run("pull", "--new").expect(0, "no file changed")


def test_pull_keeps_edits_on_both_sides(shop):
    shop.ui.edit(OLD, lambda body: body["tasks"][0].update(name="Before the conversion"))
    convert(shop)
    shop.ui.update(NEW, description="After the conversion")
    shop.ui.edit(copy_of(shop.ui, "15 5 * * *"), lambda body: body["schedule"].update(cronTab="15 6 * * *"))
    shop.edit("nightly.yaml", "{key: report, run", "{key: report, name: Not applied yet, run")
    shop.run("pull").expect(0)
    shop.apply()
    flow = shop.ui.get(NEW)
    assert flow["description"] == "After the conversion"
    assert [task["name"] for task in flow["configuration"]["tasks"]] == [
        "Before the conversion",
        "ads",
        "Not applied yet",
    ]
    assert [starter for starter, _ in starters(shop.ui)][:2] == ["15 17 * * *", "15 6 * * *"]
    shop.assert_settled()


def test_pull_adds_no_phase_that_keboolas_flow_lacks_and_rewrites_the_tests(world):
    legacy = NIGHTLY.replace("config.report}", "config.report, continue_on_failure: true}")
    set_up(world, nightly=legacy.replace("job-failed, to: ops", "job-succeeded-with-warning, to: ops"))
    case = {
        "name": "c",
        "given": {"report": {"status": "error"}},
        "expect": {"status": "warning", "phases": ["extract", "build"]},
    }
    world.write({"nightly.test.yaml": {"flow": "flow.nightly", "cases": [case]}})
    convert(world)
    world.run("pull").expect(0, "~ nightly.test.yaml", "subscription-lost")
    world.run("test").expect(0, "1 passed")
    assert [one["path"] for one in world.plan()["changes"][0]["diff"]] == [["folder"], ["component"]]


def test_pull_keeps_a_secret_in_a_task_out_of_the_file(world):
    task = '{key: report, run: keboola.ex-http, configData: {parameters: {"#key": "${secret.KEY}"}}}'
    world.environ["KBC_SECRET_KEY"] = "value"
    convert(set_up(world, nightly=NIGHTLY.replace("{key: report, run: config.report}", task)))
    world.ui.update(NEW, description="Edited")
    world.run("pull").expect(0)
    assert task in world.read("nightly.yaml")
    world.apply()
    world.assert_settled()


@pytest.mark.parametrize(
    ("flags", "code"),
    [(("--only", "config.ads"), 0), (("--only", "flow.parent"), 0), (("--as-override", "--new"), 1)],
)
def test_a_narrow_pull_leaves_the_legacy_file_and_its_parent_whole(world, flags, code):
    convert(set_up(world))
    world.run("pull", *flags).expect(code, "no file changed")


def test_a_first_pull_takes_only_the_new_flow(shop, make_world):
    convert(shop)
    world = make_world()
    world.sandbox.load_snapshot([one for one in shop.sandbox.snapshot() if one["id"] != "keboola.variables"])
    world.run("pull").expect(0, "left behind by a migration")
    assert sorted(file.name for file in (world.directory / "flows").iterdir()) == [
        "nightly.yaml",
        "parent.yaml",
    ]
    assert "legacy" not in world.read("flows/nightly.yaml")
    assert not (world.directory / "schedules").exists()


# Several environments


@pytest.mark.parametrize("also_dev", [False, True])
def test_after_a_pull_each_other_environment_migrates_with_no_pull_of_its_own(shop, also_dev):
    dev = add_dev(shop)
    convert(shop)
    if also_dev:
        convert(shop, project_id=2)
    shop.run("pull").expect(0, "this also reaches dev")
    shop.apply("--env", "*")
    assert_taken_over(shop, shop.ui)
    assert_taken_over(shop, dev, "dev")


# While the pull request is open


def test_migrate_takes_over_keboolas_flow_and_its_copies(shop):
    shop.run("migrate").expect(0)
    convert(shop)
    copies, settings = copy_of(shop.ui, "15 5 * * *"), shop.read("kbc-iac.toml")
    assert sorted(shop.steps()) == sorted(TAKES_OVER)
    assert {one["path"][0] for one in shop.plan()["changes"][0]["diff"]} <= {"folder", "component"}
    shop.apply("--allow-deletes", 0)
    assert_taken_over(shop, shop.ui)
    assert (copy_of(shop.ui, "15 5 * * *"), shop.read("kbc-iac.toml")) == (copies, settings)


def test_the_plan_shows_where_the_file_differs_from_keboolas_flow(world):
    set_up(world).run("migrate").expect(0)
    world.edit("nightly.yaml", "{key: report, run", "{key: report, name: Ours, run")
    world.edit("nightly.yaml", "15 5 ", "15 6 ")
    convert(world)
    world.run("plan").expect(
        0, '"report" -> "Ours"', '"15 5 * * *" -> "15 6 * * *"', "Keboola's copy takes its place"
    )
    world.apply()
    assert [starter for starter, _ in starters(world.ui)][:2] == ["15 17 * * *", "15 6 * * *"]
    world.assert_settled()


def test_a_reviewed_plan_is_stale_once_keboola_has_converted(world):
    set_up(world).run("migrate").expect(0)
    digest = world.plan()["digest"]
    convert(world)
    world.run("apply", "--auto-approve", "--expect-digest", digest).expect(1, "unexpected-digest")


def test_a_later_edit_of_keboolas_flow_or_its_copy_is_not_lost(world):
    set_up(world).run("migrate").expect(0)
    convert(world)
    world.ui.update(NEW, description="Edited")
    world.ui.edit(copy_of(world.ui, "15 5 * * *"), lambda body: body["schedule"].update(cronTab="15 6 * * *"))
    assert blocked(world.plan()) == {"flow.nightly": "conflict", "flow.nightly.schedules.morning": "conflict"}
    world.run("pull").expect(0)
    world.apply()
    assert world.ui.get(NEW)["description"] == "Edited"
    assert [starter for starter, _ in starters(world.ui)][:2] == ["15 17 * * *", "15 6 * * *"]
    world.assert_settled()


@pytest.mark.parametrize("is_migrated", [False, True])
def test_deleting_a_schedule_is_blocked_while_its_copy_would_go_on(world, is_migrated):
    set_up(world).edit("nightly.yaml", '  - {key: evening, cron: "15 17 * * *"}\n', "")
    if is_migrated:
        world.run("migrate").expect(0)
    convert(world)
    plan = world.plan()
    assert blocked(plan) == {"flow.nightly.schedules.evening": "migrated-outside"}
    assert ("unmanaged-schedule" in codes(plan)) == is_migrated
    copy = copy_of(world.ui, "15 17 * * *")
    world.ui.call("DELETE", f"/configurations/{copy.split('/')[1]}")
    world.ui.delete(copy)
    world.apply()
    assert "15 17 * * *" not in dict(starters(world.ui))


def test_removing_the_legacy_file_says_that_keboolas_flow_goes_on(world):
    convert(set_up(world))
    world.write({"nightly.yaml": None, "parent.yaml": None})
    world.run("plan", "--overwrite-drift").expect(1, "removing the legacy flow does not stop that one")


@pytest.mark.parametrize("pulls", [False, True])
def test_a_schedule_whose_id_has_changed_is_paired_by_its_timing(world, pulls):
    set_up(world).run("migrate").expect(0)
    world.edit("nightly.yaml", "key: evening", "key: dusk")
    convert(world)
    if pulls:
        world.run("pull").expect(0)
    world.apply()
    assert_taken_over(world, world.ui)


@pytest.mark.parametrize("when", ["before", "after"])
def test_any_hotfix_to_a_schedule_is_a_conflict_until_it_is_pulled(world, when):
    set_up(world).run("migrate").expect(0)
    if when == "after":
        convert(world)
    schedule = copy_of(world.ui, "15 5 * * *") if when == "after" else "keboola.scheduler/nightly-morning"
    world.ui.edit(schedule, lambda body: body["target"].update(tag="1.2.3"))
    if when == "before":
        convert(world)
    assert blocked(world.plan()) == {"flow.nightly.schedules.morning": "conflict"}
    world.run("pull").expect(0)
    world.apply()
    assert world.ui.get(copy_of(world.ui, "15 5 * * *"))["configuration"]["target"]["tag"] == "1.2.3"


def test_a_hotfix_from_before_the_conversion_is_pulled_into_the_conditional_file(shop):
    shop.run("migrate").expect(0)
    shop.ui.edit(OLD, lambda body: body["tasks"][0].update(name="Hotfix"))
    convert(shop)
    assert blocked(shop.plan()) == {"flow.nightly": "conflict"}
    shop.run("pull").expect(0, "~ nightly.yaml")
    shop.apply()
    assert shop.ui.get(NEW)["configuration"]["tasks"][0]["name"] == "Hotfix"


def test_an_old_flow_that_was_trashed_after_the_conversion_stays_there(shop):
    convert(shop)
    shop.ui.delete(OLD)
    assert (shop.steps("--overwrite-drift"), codes(shop.plan())) == ([], ["migrated-outside"])
    shop.run("pull").expect(0)
    shop.apply()
    assert [starter for starter, flow in starters(shop.ui) if flow == NEW] == [
        starter for starter, _ in all_start(NEW)
    ]
    assert len(shop.ui.schedules()) == 2
    shop.assert_settled()


def test_a_rollback_past_a_takeover_is_blocked(world):
    set_up(world).edit("nightly.yaml", "{key: report, run", "{key: report, name: Second, run")
    world.apply()
    convert(world)
    world.run("pull").expect(0)
    world.apply()
    world.run("rollback", "--auto-approve", "--to", "run-1", "--overwrite-drift").expect(
        1, "Keboola has migrated"
    )
    assert_taken_over(world, world.ui)


def test_reverting_the_file_after_a_takeover_does_not_point_to_a_rollback_that_cannot_help(world):
    convert(set_up(world))
    world.run("pull").expect(0)
    world.apply()
    world.write({"nightly.yaml": NIGHTLY})
    world.run("plan").expect(1, "`rollback` cannot undo that migration.")


def test_a_copy_stays_the_files_schedule_through_later_changes(world):
    set_up(world).run("migrate").expect(0)
    convert(world)
    copy = copy_of(world.ui, "15 5 * * *")
    world.apply()
    world.run("mv", "flow.nightly.schedules.morning", "flow.nightly.schedules.dawn").expect(0)
    world.edit("nightly.yaml", "15 5 ", "15 4 ")
    world.apply()
    assert copy_of(world.ui, "15 4 * * *") == copy
    world.run("rollback", "--auto-approve").expect(0)
    assert copy_of(world.ui, "15 5 * * *") == copy
    world.ui.delete(copy)
    plan = world.plan()
    assert (plan["changes"], [one["kind"] for one in plan["drift"]]) == ([], ["deleted"])


def test_a_hotfix_to_a_copy_is_pulled_into_the_file(world):
    set_up(world).run("migrate").expect(0)
    convert(world)
    world.apply()
    world.ui.edit(copy_of(world.ui, "15 5 * * *"), lambda body: body["schedule"].update(cronTab="15 6 * * *"))
    world.run("pull", "--new").expect(0, "0 added")
    assert '{key: morning, cron: "15 6 * * *"}' in world.read("nightly.yaml")
    world.apply()
    world.assert_settled()


def test_rolling_back_a_takeover_leaves_keboolas_flow_running(world):
    set_up(world).run("migrate").expect(0)
    convert(world)
    world.apply()
    world.run("rollback", "--auto-approve").expect(0)
    assert (starters(world.ui), world.ui.get(OLD)["isDisabled"]) == (all_start(NEW), True)
    conditional = world.read("nightly.yaml")
    world.write({"nightly.yaml": NIGHTLY})
    assert (world.steps(), codes(world.plan())) == (["update flow.parent BLOCKED"], ["migrated-outside"])
    world.write({"nightly.yaml": conditional})
    world.apply()
    assert_taken_over(world, world.ui)


def test_keboola_converts_a_flow_that_we_had_rolled_back(shop):
    shop.run("migrate").expect(0)
    shop.apply()
    shop.run("rollback", "--auto-approve").expect(0)
    shop.write({"nightly.yaml": NIGHTLY})
    convert(shop)
    assert (shop.steps("--overwrite-drift"), codes(shop.plan())) == ([], ["migrated-outside"])
    shop.run("pull").expect(0)
    shop.apply()
    assert_taken_over(shop, shop.ui)
