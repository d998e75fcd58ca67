"""Buckets, their sharing, and links."""

import pytest

from kbc_iac.sandbox import TOKEN
from tests.sandbox.storage_api import RAW, values
from tests.support.storage import (
    ORDERS,
    add_second_environment,
    alias,
    blocked,
    bucket,
    codes,
    drifted,
    reader,
    table,
)

BUCKET = f"buckets/{RAW}"


def applied(world, file):
    world.write({"raw.yaml": file})
    world.apply()
    world.assert_settled()
    return world.storage("GET", BUCKET)


def sharer(world, *bucket_ids):
    """Project 2, which shares these buckets, each with a table."""
    other = world.storage.project(2)
    for bucket_id in bucket_ids:
        other.with_bucket(bucket_id).table(id=f"{bucket_id}.orders")
        other("POST", f"buckets/{bucket_id}/share-organization-project")
    return other


def link(source="out.c-shared", **fields):
    return bucket(link={"project": 2, "bucket": source}, **fields)


def test_trap_12_a_bucket_is_described_in_its_metadata_and_cleared_again(either):
    found = applied(either, bucket(name="Raw_data", description="As loaded", metadata={"team": "a"}))
    assert (found["displayName"], found["description"]) == ("Raw_data", "")
    assert values(found["metadata"], "user") == {"KBC.description": "As loaded", "team": "a"}

    either.storage.tag(BUCKET, "theirs", "kept")
    found = applied(either, bucket())
    assert (found["displayName"], values(found["metadata"], "user")) == ("raw", {"theirs": "kept"})


@pytest.mark.parametrize("features", [[], ["disable-legacy-bucket-prefix"]])
def test_the_id_is_the_declared_one_whether_or_not_the_stack_adds_a_prefix(usual, features):
    usual.sandbox.add_project(1, features=features)
    assert applied(usual, bucket())["id"] == RAW
    usual.write({"plain.yaml": {"kind": "bucket", "id": "in.plain"}})
    assert codes(usual.plan()) == ([] if features else ["invalid-name"])


def test_trap_17_sharing_replaces_the_audience_and_reads_back_as_written(either):
    for project in (2, 3):
        either.sandbox.add_project(project)
    for share, sharing, projects in (
        ({"projects": [3, "2"]}, "specific-projects", [2, 3]),
        ({"projects": [3]}, "specific-projects", [3]),
        ("organization", "organization", []),
        ("organization-project", "organization-project", []),
        (None, None, []),
    ):
        found = applied(either, bucket(share=share))
        audience = (found["sharingParameters"] or {}).get("projects", [])
        assert (found["sharing"], sorted(one["id"] for one in audience)) == (sharing, projects)


def test_trap_17_a_token_that_may_not_share_is_refused_before_any_write(usual):
    usual.sandbox.add_token("robot", role=None)
    usual.environ["KBC_STORAGE_API_TOKEN"] = "robot"
    usual.write({"raw.yaml": "kind: bucket\nstage: in\nshare: organization\n"})
    usual.run("apply", "--auto-approve").expect(1, "raw.yaml:3: error[cannot-share]", "user_token_env")
    assert usual.server.writes == []

    usual.settings(environment='user_token_env = "USER_TOKEN"')
    usual.environ["USER_TOKEN"] = TOKEN
    usual.apply()
    usual.assert_settled()


def test_sharing_that_no_file_declares_is_left_alone(either):
    applied(either, bucket())
    either.storage("POST", f"{BUCKET}/share-to-users", {"targetUsers": ["sandbox"]})
    assert applied(either, bucket(description="New"))["sharing"] == "specific-users"


def test_sharing_a_bucket_that_a_job_made_needs_it_adopted_first(usual):
    usual.storage.with_bucket()
    usual.write({"raw.yaml": bucket(share="organization")})
    assert blocked(usual.plan()) == {"bucket.raw": "not-managed-yet"}
    applied(usual, bucket(name="Raw_data", description="As loaded"))
    assert applied(usual, bucket(share="organization"))["sharing"] == "organization"


def test_trap_18_a_linked_bucket_is_not_unshared_narrowed_or_dropped(either):
    either.sandbox.add_project(3)
    applied(either, bucket(share="organization-project"))
    other = either.storage.linked_from(2)
    for file in (bucket(), bucket(share={"projects": [3]}), bucket(drop=True)):
        either.write({"raw.yaml": file})
        assert blocked(either.plan()) == {"bucket.raw": "still-linked"}
    applied(either, bucket(share={"projects": [2]}))
    assert other.ids("buckets") == ["in.c-linked"]


def test_trap_18_a_link_waits_for_its_share(either):
    other = either.storage.project(2).with_bucket("out.c-shared")
    either.write({"raw.yaml": link(), "reader.yaml": reader()})
    either.run("plan").expect(0, "raw.yaml:", "warning[link-waiting]")
    either.run("apply", "--auto-approve").expect(1, "does not share out.c-shared")
    other("POST", "buckets/out.c-shared/share-organization")
    assert applied(either, link())["sourceBucket"]["id"] == "out.c-shared"


def test_trap_18_one_rollout_shares_in_one_environment_and_links_in_the_next(usual):
    add_second_environment(usual)
    usual.write(
        {
            "shared.yaml": bucket("out", share={"projects": [2]}, environments=["prod"]),
            "raw.yaml": bucket(link={"project": 1, "bucket": "out.c-shared"}, environments=["second"]),
        }
    )
    usual.apply("--env", "prod", "--env", "second").expect(0, "link-waiting")
    usual.run("drift", "--env", "prod", "--env", "second").expect(0)


def test_a_project_can_share_and_link_its_own_bucket_in_one_apply(usual):
    usual.write({"shared.yaml": bucket("out", share="organization")})
    applied(usual, bucket(link={"project": 1, "bucket": "out.c-shared"}))


def test_a_link_is_replaced_removed_and_rolled_back_without_loss(either):
    other = sharer(either, "out.c-shared", "out.c-second")
    either.write({"kept.yaml": bucket()})
    applied(either, link(name="Theirs"))
    found = applied(either, link("out.c-second", name="Theirs"))
    assert (found["sourceBucket"]["id"], found["displayName"]) == ("out.c-second", "Theirs")

    either.write({"raw.yaml": link("out.c-missing")})
    either.run("apply", "--auto-approve").expect(1, "does not share")
    assert RAW in either.storage.ids("buckets")

    either.write({"raw.yaml": None})
    [change] = either.plan()["changes"]
    assert (change["action"], change["data_loss"]) == ("delete", False)
    either.apply()
    assert (either.storage.ids("buckets"), len(other.ids("tables"))) == (["in.c-kept"], 2)
    either.run("rollback", "--auto-approve").expect(0)
    either.write({"raw.yaml": link("out.c-second", name="Theirs")})
    either.assert_settled()


def test_a_link_that_is_read_is_not_removed(usual):
    sharer(usual, "out.c-shared")
    usual.write({"reader.yaml": reader()})
    assert applied(usual, link())
    usual.write({"raw.yaml": None})
    assert blocked(usual.plan()) == {"bucket.raw": "still-used"}


def test_trap_13_a_link_does_not_take_its_sources_record_for_its_own(either):
    either.write({"shared.yaml": bucket("out", share="organization", metadata={"team": "a"})})
    either.apply()
    either.storage("POST", "buckets", {"name": "raw", "sourceProjectId": 1, "sourceBucketId": "out.c-shared"})
    either.assert_settled()
    either.write({"raw.yaml": bucket(link={"project": 1, "bucket": "out.c-shared"})})
    assert either.steps() == ["adopt bucket.raw"]


def test_trap_16_the_tables_of_a_link_belong_to_the_other_project(either):
    sharer(either, "out.c-shared")
    either.write({"view.yaml": alias() | {"bucket": "out.c-views"}})
    applied(either, link())
    either.write({"orders.yaml": table("id")})
    either.run("validate").expect(1, "orders.yaml:3: error[read-only-bucket]")
    either.write({"orders.yaml": None, "raw.yaml": None, "view.yaml": None, "kept.yaml": bucket()})
    either.run("forget", "bucket.raw", "--auto-approve").expect(0)
    either.write({"orders.yaml": table("id")})
    assert (codes(either.plan()), ORDERS in either.storage.ids("tables")) == (["read-only-bucket"], True)


def test_a_bucket_cannot_become_a_link(usual):
    sharer(usual, "out.c-shared")
    applied(usual, bucket())
    usual.write({"raw.yaml": link()})
    assert blocked(usual.plan()) == {"bucket.raw": "needs-new-table"}


def test_a_bucket_deleted_outside_is_drift_and_its_file_can_simply_go(either):
    applied(either, bucket())
    either.storage("DELETE", BUCKET)
    assert drifted(either.plan()) == {"bucket.raw": "deleted"}
    either.write({"orders.yaml": table("id")})
    assert blocked(either.plan()) == {"table.orders": "missing-target"}
    either.write({"raw.yaml": None, "orders.yaml": None})
    assert either.steps() == ["release bucket.raw"]
    either.apply()
    either.assert_settled()


def test_a_display_name_and_a_link_can_be_had_only_once(usual):
    sharer(usual, "out.c-shared")
    applied(usual, link())
    usual.write(
        {
            "raw.yaml": None,
            "renamed.yaml": link(),
            "a.yaml": bucket(name="raw"),
            "b.yaml": bucket("out", name="raw"),
        }
    )
    assert [(found["file"], found["code"]) for found in usual.plan()["diagnostics"]] == [
        ("a.yaml", "name-taken"),
        ("renamed.yaml", "already-linked"),
    ]
