"""`destroy --branch` deletes one development branch, and says first which data goes with it."""

import pytest

from kbc_iac.cli import output
from tests.support.faults import FAULTS, fail_afterwards
from tests.support.files import config
from tests.support.server import refusal
from tests.support.storage import bucket, storage_of

STAMP = "KBC.createdBy.branch.id"


@pytest.fixture
def world(world):
    world.write({"orders.yaml": config("Orders")})
    world.apply()
    world.storage = storage_of(world)
    world.branch = world.storage("POST", "dev-branches", {"name": "try"})["id"]
    world.server.calls.clear()
    return world


def destroy(world, name="try", *arguments):
    return world.run("destroy", "--branch", name, "--auto-approve", *arguments)


def branches(world):
    return [branch["name"] for branch in world.storage("GET", "dev-branches")]


def is_delete(call):
    return call.method == "DELETE"


def add_bucket(world, name):
    world.storage("POST", f"branch/{world.branch}/buckets", {"stage": "out", "name": name})


def test_the_branch_goes_and_production_stays(world):
    world.write({"orders.yaml": "a broken: file: does not matter"})
    world.storage("POST", "dev-branches", {"name": "other"})

    run = destroy(world).expect(0, "It has no buckets", 'Deleted the branch "try"')

    assert "DATA WILL BE DESTROYED" not in run.text
    assert [str(call) for call in world.server.writes] == [f"DELETE /v2/storage/dev-branches/{world.branch}"]
    assert (branches(world), len(world.ui.configs())) == (["Main", "other"], 1)


def test_the_buckets_that_go_with_it_are_listed_before_the_question(world):
    storage, other = world.storage, world.storage("POST", "dev-branches", {"name": "other"})["id"]
    add_bucket(world, "own")
    columns = {"name": "t", "columns": [{"name": "id"}], "primaryKeysNames": []}
    storage("POST", f"branch/{world.branch}/buckets/out.c-own/tables-definition", columns)
    stamps = {"made": (world.branch, "system"), "theirs": (other, "system"), "tagged": (world.branch, "user")}
    for name, (branch, provider) in stamps.items():
        storage.with_bucket(f"in.c-{name}").tag(f"buckets/in.c-{name}", STAMP, str(branch), provider)
    storage.table("id", id="in.c-made.orders")
    world.sandbox.load_rows("in.c-made.orders", [{"id": "1"}, {"id": "2"}])

    run = world.run("destroy", "--branch", "try").expect(1, "DATA WILL BE DESTROYED", "not-approved")

    assert [line for line in run.out.splitlines() if line.startswith("  - ")] == [
        "  - the bucket out.c-own (1 table, 0 rows)",
        "  - the bucket in.c-made in production's Storage (1 table, 2 rows)",
    ]
    assert world.server.writes == []
    destroy(world).expect(0)
    assert sorted(storage.ids("buckets")) == ["in.c-tagged", "in.c-theirs"]


def test_a_bucket_that_appears_during_the_question_stops_it(world, monkeypatch):
    monkeypatch.setattr(output, "confirm", lambda *_, **__: add_bucket(world, "late"))
    destroy(world).expect(1, "stale-plan", "out.c-late")
    assert world.server.writes == []


def test_a_bucket_that_production_manages_does_not_go_with_it(world):
    world.write({"raw.yaml": bucket()})
    world.apply()
    world.storage.tag("buckets/in.c-raw", STAMP, str(world.branch), "system")

    destroy(world).expect(1, "would drop in.c-raw", "kbc-iac forget --env prod bucket.raw")

    world.run("forget", "bucket.raw", "--auto-approve").expect(0)
    destroy(world).expect(0, "the bucket in.c-raw")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["Main"], "the default branch, which is never deleted"),
        (["default"], "there are: try"),
        (["tryy"], 'did you mean "try"?'),
        ([""], "--branch is empty"),
        ([" "], "--branch is empty"),
        (["try", "--allow-deletes", "0"], "deleted whole"),
        (["try", "--overwrite-drift"], "deleted whole"),
    ],
)
def test_anything_but_a_development_branch_is_refused(world, arguments, reason):
    destroy(world, *arguments).expect(1, reason)
    assert world.server.writes == []


@pytest.mark.parametrize(
    ("role", "reason"), [(None, "role admin or share"), ("readOnly", "may not delete"), ("guest", "403")]
)
def test_a_token_without_the_right_is_told_so(world, role, reason):
    world.sandbox.add_token("weak", role=role)
    world.environ["KBC_STORAGE_API_TOKEN"] = "weak"
    destroy(world).expect(1, reason)
    assert branches(world) == ["Main", "try"]


def test_with_a_protected_default_branch_it_takes_a_developer(world):
    world.sandbox.add_project(1, features=["protected-default-branch"])
    for role, code, text in [
        ("productionManager", 1, "role developer or reviewer"),
        ("developer", 0, "Deleted"),
    ]:
        world.sandbox.add_token(role, role=role)
        world.environ["KBC_STORAGE_API_TOKEN"] = role
        destroy(world).expect(code, text)


@pytest.mark.parametrize("fault", [*FAULTS.values(), fail_afterwards], ids=[*FAULTS, "500 afterwards"])
def test_a_lost_or_failed_request_still_ends_with_the_branch_deleted(world, fault):
    world.server.on(is_delete, fault)
    destroy(world).expect(0, "Deleted")
    assert branches(world) == ["Main"]


def test_a_retry_does_not_hit_a_new_branch_of_the_same_name(world):
    def replaced(forward):
        forward()
        assert any("try" not in branches(world) for _ in range(9))  # requests move the job on
        world.storage("POST", "dev-branches", {"name": "try"})
        return refusal(500)

    world.server.on(is_delete, replaced)
    destroy(world).expect(0)
    assert branches(world) == ["Main", "try"]


def test_it_is_no_failure_if_a_colleagues_delete_is_ahead_in_the_queue(world):
    def second(forward):
        world.ui.call("DELETE", f"/v2/storage/dev-branches/{world.branch}")
        return forward()

    world.server.on(is_delete, second)
    destroy(world).expect(0)
    assert [job["status"] for job in world.storage("GET", "jobs")][:2] == ["error", "success"]


def test_a_refused_delete_is_not_reported_as_done(world):
    world.server.on(is_delete, lambda _: refusal(400, "A merge is running"))
    assert "Deleted" not in destroy(world).expect(1, "A merge is running").text
