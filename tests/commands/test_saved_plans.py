"""Apply only what was reviewed."""

import json

import pytest

from tests.support.files import EXTRACTOR, config

KEY = f"{EXTRACTOR}/orders"


@pytest.fixture
def world(world):
    world.write(
        {"orders.yaml": config("Orders", ["a"], parameters={"host": "h"}), "users.yaml": config("Users")}
    )
    world.apply()
    world.edit("orders.yaml", '"h"', '"reviewed"')
    return world


@pytest.fixture
def saved(world, tmp_path):
    world.run("plan", "--out", tmp_path / "plan").expect(0)
    world.server.calls.clear()
    return tmp_path / "plan"


def refused(world, saved, *texts):
    world.server.calls.clear()
    world.run("apply", "--plan", saved).expect(1, *texts)
    assert world.server.writes == []


def test_it_applies_what_was_saved_whatever_the_files_say_now(world, saved):
    world.edit("orders.yaml", "reviewed", "unreviewed")
    world.write({"users.yaml": None, "broken.yaml": "{"})

    world.run("apply", "--plan", saved).expect(0, "1 done")

    assert world.ui.parameters(KEY) == {"host": "reviewed"}
    assert f"{EXTRACTOR}/users" in world.ui.configs()


def test_job_state_and_unrelated_edits_do_not_make_it_stale(world, saved):
    world.ui.on("PUT", KEY, "/state", state={"cursor": 1})
    world.ui.update(f"{EXTRACTOR}/users", name="People")

    world.run("apply", "--plan", saved).expect(0)


def test_an_edit_of_a_planned_row_is_named(world, saved):
    world.ui.set_parameters(KEY, row="a", table="fixed")

    refused(world, saved, "stale", "config.orders", "rows/a")


def test_the_second_of_two_pull_requests_is_stale(world, saved):
    world.edit("orders.yaml", "reviewed", "merged first")
    world.apply()

    refused(world, saved, "stale", "config.orders")


def test_it_is_applied_once(world, saved):
    world.run("apply", "--plan", saved).expect(0)

    refused(world, saved, "stale")


def test_a_deletion_is_refused_once_something_has_come_to_use_it(world, tmp_path):
    world.write({"users.yaml": None})
    world.run("plan", "--out", tmp_path / "plan")
    task = {"task": {"componentId": EXTRACTOR, "configId": "users"}}
    world.ui.create("keboola.flow/theirs", configuration={"tasks": [task]})

    refused(world, tmp_path / "plan", "still used")


DAMAGE = {
    "cut short": lambda text: text[:-40],
    "edited": lambda text: text.replace("reviewed", "tampered"),
    "empty": lambda text: "",
    "a report": lambda text: '{"format": 1, "changes": []}',
    "newer": lambda text: json.dumps(json.loads(text) | {"format": 2}),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_one_is_refused(world, saved, damage):
    saved.write_text(damage(saved.read_text()))

    refused(world, saved, "bad-plan-file")


def test_one_for_another_project_is_refused(world, saved):
    world.sandbox.add_project(2)
    world.sandbox.add_token("second", project_id=2)
    world.environ["KBC_STORAGE_API_TOKEN"] = "second"
    world.settings(project_id=2)

    refused(world, saved, "wrong-target", "project 1", "project 2")


def test_it_holds_no_secret_and_no_sensitive_value(world, tmp_path):
    world.settings('sensitive = ["hook"]', 'variables = { hook = "none" }')
    world.write(
        {"orders.yaml": config("Orders", ["a"], parameters={"url": "${var.hook}?x", "#key": "${secret.KEY}"})}
    )
    world.environ |= {"KBC_SECRET_KEY": "canary-1", "KBC_VAR_hook": 'https://canary-2/"ž'}
    world.run("plan", "--out", tmp_path / "plan").expect(0)
    assert "canary" not in (tmp_path / "plan").read_text()

    world.run("apply", "--plan", tmp_path / "plan", "--var", "hook=other").expect(
        1, "sensitive variable (hook)"
    )
    world.run("apply", "--plan", tmp_path / "plan").expect(0)

    assert world.ui.parameters(KEY)["url"] == 'https://canary-2/"ž?x'


def test_a_blocked_plan_leaves_no_file(world, saved):
    world.ui.set_parameters(KEY, limit=1)

    world.run("plan", "--out", saved).expect(1)

    assert not saved.exists()


def test_the_digest_is_the_same_with_and_without_secrets_or_bookkeeping(world):
    world.write({"more.yaml": config("More", parameters={"#key": "${secret.KEY}"})})
    digest = world.plan()["digest"]
    world.environ["KBC_SECRET_KEY"] = "value"
    world.write({"users.yaml": config("Users", protect=True)})

    world.apply("--expect-digest", digest)


def test_another_digest_stops_the_apply_and_shows_the_new_plan(world):
    digest = world.plan()["digest"]
    world.edit("orders.yaml", "reviewed", "unreviewed")
    world.server.calls.clear()

    world.run("apply", "--auto-approve", "--expect-digest", digest).expect(
        1, "unexpected-digest", '"unreviewed"'
    )

    assert world.server.writes == []


@pytest.mark.parametrize("name", ["kbc-iac.toml", "users.yaml", "README.md"])
def test_a_plan_is_not_saved_over_a_file_of_the_project(world, name):
    world.write({"README.md": "A kbc-iac saved plan is made with --out."})
    before = world.read(name)

    world.run("plan", "--out", world.directory / name).expect(1, "would-overwrite")

    assert world.read(name) == before


def test_a_plan_that_is_saved_in_the_project_is_no_resource(world):
    for _ in range(2):
        world.run("plan", "--out", world.directory / "plan.json").expect(0)

    world.run("apply", "--plan", world.directory / "plan.json").expect(0)

    world.assert_settled()
