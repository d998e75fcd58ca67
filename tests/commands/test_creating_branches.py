"""`--create-branch` creates the branch only when the apply goes ahead."""

import os
import re

import pytest

from tests.support.files import EXTRACTOR, config, flow
from tests.support.server import refusal

BRANCH = ("--branch", "try")
CREATE = (*BRANCH, "--create-branch")


@pytest.fixture
def world(world):
    world.write({"orders.yaml": config("Orders", parameters={"host": "old"})})
    world.apply()
    world.edit("orders.yaml", "old", "new")
    world.server.calls.clear()
    return world


def branches(world):
    return [branch["name"] for branch in world.ui.call("GET", "/v2/storage/dev-branches")]


def answering(world, answer):
    """An apply at a terminal."""
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    process = world.start("apply", *CREATE, stdin=terminal)
    text = process.communicate()[0]
    os.close(keyboard)
    os.close(terminal)
    return process.returncode, text


@pytest.mark.parametrize(
    ("files", "arguments", "reason"),
    [
        ({"a.yaml": config("A", parameters={"#key": "${secret.KEY}"})}, ["--auto-approve"], "missing-secret"),
        ({"a.yaml": config("A", parameters={"a": "${var.unset}"})}, ["--auto-approve"], "unset"),
        ({"orders.yaml": None, "a.yaml": config("A")}, ["--auto-approve", "--allow-deletes", "0"], "delet"),
        ({}, ["--auto-approve", "--expect-digest", "0123456789abcdef"], "unexpected-digest"),
        ({}, [], "not-approved"),
    ],
    ids=["missing secret", "broken file", "too many deletions", "wrong digest", "no terminal"],
)
def test_an_apply_that_is_refused_creates_no_branch(world, files, arguments, reason):
    world.write(files)

    world.run("apply", *CREATE, *arguments).expect(1, reason)

    assert world.server.writes == []


def test_a_change_that_only_a_branch_blocks_creates_no_branch(world):
    world.ui.set_parameters(f"{EXTRACTOR}/orders", host="old", hotfix=1)
    world.run("pull").expect(0)
    assert world.steps() == ["update config.orders"]

    world.run("apply", "--auto-approve", *CREATE).expect(1, "a branch has no history")

    assert world.server.writes == []


def test_a_plan_saved_for_production_creates_no_branch(world, tmp_path):
    world.run("plan", "--out", tmp_path / "plan").expect(0)

    world.run("apply", "--plan", tmp_path / "plan", *CREATE).expect(1, "wrong-target")

    assert world.server.writes == []


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_the_one_question_comes_before_the_branch(world):
    code, text = answering(world, "no")
    assert (code, world.server.writes) == (1, []), text

    code, text = answering(world, "yes")
    assert (code, text.count("goes ahead"), branches(world)) == (0, 1, ["Main", "try"]), text
    assert world.steps(*BRANCH) == []


def test_the_digest_that_a_refusal_shows_is_accepted(world):
    refusal = world.run("apply", "--auto-approve", *CREATE, "--expect-digest", "0").expect(1)

    world.apply(*CREATE, "--expect-digest", re.search(r"digest is (\w+)", refusal.err)[1])

    assert (world.steps(*BRANCH), world.steps()) == ([], ["update config.orders"])


def test_the_plan_is_that_of_a_branch_which_has_no_trash_and_activates_nothing(world):
    world.write({"gone.yaml": config("Gone")})
    world.apply()
    world.write({"gone.yaml": None})
    world.apply()
    nightly = flow("Nightly", "config.gone", schedules=[{"key": "daily", "cron": "0 5 * * *"}])
    world.write({"gone.yaml": config("Gone"), "nightly.yaml": nightly})
    assert "restore config.gone" in world.steps()

    assert "restore" not in world.apply(*CREATE).text

    assert (world.steps(*BRANCH), world.ui.schedules()) == ([], {})


def test_with_nothing_to_change_the_branch_is_still_created(make_world):
    world = make_world()

    world.run("apply", *CREATE).expect(0, 'Created the branch "try"')

    assert branches(world) == ["Main", "try"]


def test_a_branch_that_existed_stays_when_the_apply_is_refused(world):
    world.apply(*CREATE)

    world.run("apply", "--auto-approve", *CREATE, "--expect-digest", "0").expect(1)

    assert branches(world) == ["Main", "try"]


def test_an_edit_of_production_just_before_the_copy_is_not_overwritten(world):
    def edit_first(forward):
        world.ui.set_parameters(f"{EXTRACTOR}/orders", host="theirs")
        return forward()

    world.server.on(lambda call: call.is_write, edit_first)

    world.run("apply", "--auto-approve", *CREATE).expect(1, "config.orders", 'the branch "try" now exists')

    assert [str(call) for call in world.server.writes] == ["POST /v2/storage/dev-branches"]


def test_a_component_that_is_new_to_the_project_is_looked_up_in_production(world):
    schema = {"properties": {"port": {"type": "integer"}}}
    world.sandbox.add_component({"id": "acme.public", "configurationSchema": schema})
    world.write({"a.yaml": config("A", component="private.ex-ours")})
    world.write({"b.yaml": config("B", component="acme.public", parameters={"port": "x"})})

    world.apply(*CREATE).expect(0, "schema-mismatch")

    assert [str(call) for call in world.server.calls if "new" in call.path] == []


def test_the_plan_does_not_go_by_a_history_that_the_branch_will_lack(make_world):
    world = make_world()
    world.ui.create(f"{EXTRACTOR}/orders", configuration={"parameters": {"host": "old"}})
    world.run("pull").expect(0)
    world.ui.set_parameters(f"{EXTRACTOR}/orders", host="theirs")
    world.edit("extractors/orders.yaml", "host: old", "host: theirs\n    port: 1")
    assert world.steps() == ["update config.orders"]

    world.run("apply", "--auto-approve", *CREATE).expect(1, "blocked")

    assert branches(world) == ["Main"]


@pytest.mark.parametrize("expected", [["Main"], ["Main", "try"]], ids=["at once", "after the copy"])
def test_a_failure_to_encrypt_leaves_no_branch_or_says_that_it_did(world, expected):
    world.write({"a.yaml": config("A", parameters={"#key": "${secret.KEY}"})})
    world.environ["KBC_SECRET_KEY"] = "secret"
    world.server.on(
        lambda call: call.path == "/encrypt" and branches(world) == expected, lambda _: refusal(400)
    )

    failed = world.run("apply", "--auto-approve", *CREATE).expect(1, "could not encrypt")

    assert (branches(world), "branch-created" in failed.text) == (expected, "try" in expected)
