"""A job can start between any two writes, so after each one every link must hold."""

import threading

import pytest

from kbc_iac.sandbox import Quirks
from tests.support.busy_project import DB, SQL, config, flow, row, script, set_files
from tests.support.link_check import dangling
from tests.support.server import refusal


def project(era, variables=("days",)):
    """Between two eras, every link moves to a new target, and the old targets go."""
    codes = [{"shared": f"config.library.rows.{era}"}, *({"script": ["{{ " + v + " }};"]} for v in variables)]
    tasks = [
        {"run": "config.db", "configRowIds": [era]},
        {"run": f"config.source-{era}"},
        {"run": "config.a"},
    ]
    return {
        "db.yaml": config(
            "Database",
            rows=[row("kept"), row(era)],
            schedules=[{"key": "hourly", "cron": "0 * * * *", "rows": [era]}],
        ),
        f"source-{era}.yaml": config(
            era,
            configuration={"parameters": {"host": era}},
            schedules=[{"key": "daily", "id": "daily", "cron": "0 5 * * *"}],
        ),
        "library.yaml": config(
            "Library",
            "keboola.shared-code",
            configuration={"componentId": SQL},
            rows=[{"key": era, "configuration": {"code_content": [f"SELECT '{era}';"]}}],
        ),
        "a.yaml": config(
            "A", SQL, variables={"values": dict.fromkeys(variables, "1")}, blocks=script(*codes)
        ),
        "inner.yaml": flow(tasks, name="Inner"),
        "an-outer.yaml": flow([{"run": "flow.inner"}], [era], name="Outer"),
    }


STEPS = {
    "creating everything": ({}, project("old")),
    "moving every link": (project("old"), project("new")),
    "adding a variable": (project("old"), project("old", ["days", "limit"])),
    "removing a variable": (project("old", ["days", "limit"]), project("old")),
    "swapping a variable": (project("old"), project("old", ["limit"])),
    "deleting everything": (project("old"), {}),
}


def watch_links(world, refuses=lambda _: False):
    broken, one_at_a_time = [], threading.Lock()

    def watch(call, forward):
        with one_at_a_time:
            response = refusal(400) if refuses(call) else forward()
            if call.is_change:
                broken.extend(f"after {call}: {link}" for link in dangling(world.ui))
            return response

    world.server.calls.clear()
    world.server.intercept = watch
    return broken


def apply_files(world, files, *arguments):
    set_files(world, files)
    return world.run("apply", "--auto-approve", "--allow-deletes", 20, *arguments)


@pytest.mark.parametrize(("quirks", "parallelism"), [(Quirks(), 1), (Quirks.opposite(), 16)])
@pytest.mark.parametrize("step", STEPS)
def test_no_link_dangles_after_any_write(make_world, step, quirks, parallelism):
    world, (before, after) = make_world(quirks=quirks), STEPS[step]
    apply_files(world, before).expect(0)
    broken = watch_links(world)
    apply_files(world, after, "--parallelism", parallelism).expect(0)
    assert world.server.changes
    assert broken == []
    world.assert_settled()


def test_no_link_dangles_during_a_rollback(world):
    for era in ("old", "new"):
        apply_files(world, project(era)).expect(0)
    broken = watch_links(world)
    world.run("rollback", "--auto-approve", "--parallelism", 1).expect(0)
    assert world.server.changes
    assert broken == []


def test_schedules_are_activated_once_everything_else_is_written(world):
    apply_files(world, project("old")).expect(0)
    activates = [call.path == "/schedules" for call in world.server.changes if "/metadata" not in call.path]
    assert activates == sorted(activates)
    assert activates.count(True) == 3


def test_an_old_target_stays_for_as_long_as_the_scheduler_refuses_the_new_one(world):
    apply_files(world, project("old")).expect(0)
    broken = watch_links(world, refuses=lambda call: call.is_write and call.path == "/schedules")
    for _ in range(2):  # the second time, only the Scheduler's copy names the old target
        apply_files(world, project("new")).expect(1, "could not activate")
    assert broken == []
    world.server.intercept = None
    apply_files(world, project("new")).expect(0)
    world.assert_settled()


def test_the_link_check_sees_what_dangles(world):
    apply_files(world, project("old")).expect(0)
    world.ui.delete(f"{DB}/source-old")
    world.ui.on("DELETE", "keboola.shared-code/library", "/rows/old")
    world.ui.on("PUT", "keboola.variables/a-variables", "/rows/default", configuration={"values": []})
    assert len(dangling(world.ui)) == 6
