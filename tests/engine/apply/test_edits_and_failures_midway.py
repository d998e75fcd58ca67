"""Edits made while an apply runs, and writes that fail for good."""

import pytest
from werkzeug import Response

from tests.support.busy_project import DB, config, flow, row
from tests.support.faults import Tracker, fail_afterwards, load, lose_reply, save
from tests.support.server import refusal
from tests.support.ui import COLLEAGUE

KEY = f"{DB}/db"
FOLDER = "KBC.configuration.folderName"


def database(host, rows, **parameters):
    body = {"parameters": {"host": host, **parameters}}
    return {"db.yaml": config("Database", folder="Sources", configuration=body, rows=rows)}


@pytest.mark.parametrize(("edited", "end"), [(None, "/db"), ("a", "/rows/a"), ("b", "/rows/b")])
def test_an_edit_before_any_request_is_kept_unless_that_request_overwrites_it(world, edited, end):
    world.write(database("old", [row("a"), row("b")]))
    world.apply()
    world.write(database("new", [row("a", limit=1), row("c")]))
    beginning, world.server.intercept = save(world), (rehearsal := Tracker())
    world.apply()

    def edit(forward):
        if edited is None or edited in [one["id"] for one in world.ui.get(KEY)["rows"]]:
            world.ui.set_parameters(KEY, edited, hotfix="kept")
            made.append(name)
        return forward()

    made, lost = [], []
    for name, call in rehearsal.seen.items():
        load(world, beginning)
        world.server.intercept = Tracker({name: edit})
        run = world.run("apply", "--auto-approve")
        if name not in made:
            continue
        if "hotfix" in str(world.ui.get(KEY)):
            assert world.plan()["drift"], name
        else:
            run.expect(1, COLLEAGUE, "their edit is version")
            lost.append(call)
    assert [(call.is_change, call.path.endswith(end)) for call in lost] == [(True, True)]


def test_a_move_to_another_folder_during_an_apply_is_kept(world):
    world.write(database("old", []))
    world.apply()
    world.write(database("new", []))
    world.server.on(
        lambda call: call.is_change, lambda go: (world.ui.set_metadata(KEY, {FOLDER: "Mine"}), go())[1]
    )
    world.apply()
    assert world.ui.metadata(KEY)[FOLDER] == "Mine"
    assert [drift["address"] for drift in world.plan()["drift"]] == ["config.db"]


def test_what_is_edited_during_an_apply_is_not_deleted(world):
    world.write(database("old", []))
    world.apply()
    world.write({"db.yaml": None, "other.yaml": config("Other")})
    world.server.on(lambda call: call.is_change, lambda go: (world.ui.set_parameters(KEY, hotfix=1), go())[1])
    world.run("apply", "--auto-approve").expect(1, COLLEAGUE)
    assert world.ui.parameters(KEY)["hotfix"] == 1


@pytest.mark.parametrize("fault", [lose_reply, fail_afterwards])
def test_a_delete_whose_reply_is_lost_is_not_sent_again(world, fault):
    world.write(database("old", []))
    world.apply()
    world.write({"db.yaml": None})
    world.server.calls.clear()
    world.server.on(lambda call: call.is_change, fault)
    world.apply("--allow-deletes", 1)
    assert [call.method for call in world.server.changes] == ["DELETE"]
    assert list(world.ui.configs(trashed=True)) == [KEY]


def test_a_fresh_clone_creates_nothing(world, make_world):
    world.write(database("old", [row("a")]))
    world.apply()
    clone = make_world()
    clone.write({name: world.read(name) for name in ("kbc-iac.toml", "db.yaml")})
    world.server.calls.clear()
    clone.apply()
    assert world.server.calls
    assert world.server.writes == []


def test_a_schedule_that_was_never_registered_is_planned_and_a_refusal_fails_the_run(world):
    world.write({**database("old", []), "nightly.yaml": flow([{"run": "config.db"}], ["morning"])})
    world.server.on(lambda call: str(call) == "POST /schedules", lambda _: refusal(403), times=2)
    for _ in range(2):
        world.run("apply", "--auto-approve").expect(1, "could not activate", "403")
        (change,) = world.plan()["changes"]
        assert [one["path"] for one in change["diff"]] == [["registered"]]
    world.apply()
    assert list(world.ui.schedules()) == ["nightly-morning"]


def test_a_refused_write_skips_its_dependants_and_the_rest_finish(world):
    world.write(
        {f"{key}.yaml": config(key) for key in "abcd"} | {"e.yaml": flow([{"run": "config.b"}], ["s"])}
    )
    world.server.on(lambda call: '"configurationId": "b"' in call.body, lambda _: refusal(400, "no good"))
    run = world.run("apply", "--auto-approve")
    run.expect(1, f"could not create {DB}/b", "no good", "exception-7", "3 done", "1 failed", "2 skipped")
    assert sorted(world.ui.configs()) == [f"{DB}/{key}" for key in "acd"]


@pytest.mark.parametrize("status", [400, 500])
def test_a_large_write_that_lands_but_is_answered_with_an_error_is_reported_as_done(world, status):
    world.write(database("old", [], large="x" * 250_000))
    world.apply()
    world.edit("db.yaml", '"old"', '"new"')
    world.server.on(lambda call: call.is_change, lambda forward: (forward(), refusal(status))[1])
    world.apply()
    assert world.ui.parameters(KEY) == {"host": "new", "large": "x" * 250_000}
    assert world.ui.get(KEY)["version"] == 2


def test_changing_ten_times_the_rows_reads_about_ten_times_the_bytes(make_world):
    def bytes_read(count):
        world, sizes = make_world(), []

        def measure(_call, forward):
            response = forward()
            sizes.append(len(response.data))
            return response

        world.write(database("h", [row(f"r{number:02}") for number in range(count)]))
        world.apply()
        world.write(database("h", [row(f"r{number:02}", limit=1) for number in range(count // 2)]))
        world.server.intercept = measure
        world.apply("--allow-deletes", count)
        return sum(sizes)

    assert bytes_read(60) < 10 * bytes_read(6)


def test_an_edit_between_two_rows_is_kept_even_if_our_own_write_made_no_version(world):
    world.write(database("h", [row("a"), row("b")]))
    world.apply()
    world.write(database("h", [row("a", limit=1), row("b", limit=1)]))
    world.server.on(
        lambda call: call.is_change,
        lambda _: (world.ui.set_parameters(KEY, "b", hotfix=1), Response("{}"))[1],
    )
    world.run("apply", "--auto-approve").expect(1, COLLEAGUE)
    assert world.ui.parameters(KEY, "b")["hotfix"] == 1
