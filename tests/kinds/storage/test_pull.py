"""`pull` imports Storage and the vault on request, and merges what has changed in what the files declare."""

from textwrap import dedent

import pytest

from tests.sandbox.storage_api import DEFINITION, RAW, TABLE, typed
from tests.support.storage import ORDERS, bucket, dropped, table, vault


def files(world):
    return sorted(path.relative_to(world.directory).as_posix() for path in world.directory.rglob("*.yaml"))


@pytest.fixture
def existing(either):
    storage = either.storage.with_bucket(displayName="Raw_data").with_bucket("out.c-raw")
    storage.tag(f"buckets/{RAW}", "KBC.description", "As loaded")
    storage.table(
        typed("id", "INT"),
        typed("total", "NUMBER", "12,2", nullable=False),
        typed("note", "TEXT"),
        key=["id"],
    )
    storage(
        "PUT",
        DEFINITION,
        {"description": "Orders", "columns": [{"name": "note", "description": "${free} text"}]},
    )
    storage.table("id", "2024", id="out.c-raw.orders")
    storage.alias(aliasColumns=["id"], aliasFilter={"column": "note", "values": ["1"]})
    either.sandbox.add_project(2)
    storage("POST", "buckets/out.c-raw/share-to-projects", {"targetProjectIds": [2]})
    either.ui.call("POST", "/variables", {"key": "region", "value": "007"})
    cipher = either.ui.call("POST", "/encrypt", {"#value": "hunter2"}, projectId=1)["#value"]
    either.ui.call("POST", "/variables", {"key": "db-password", "value": cipher, "flags": ["encrypted"]})
    return either


def test_pull_alone_imports_none_of_it(existing):
    existing.run("pull", "--new").expect(0)
    assert files(existing) == []


def test_an_import_plans_clean(existing):
    existing.run("pull", "--storage", "--vault").expect(0)
    assert existing.read("storage/orders.yaml") == dedent("""\
        kind: table
        bucket: ${ref.bucket.raw.id}
        description: Orders
        primary_key: [id]

        columns:
          - {name: id, type: NUMBER}
          - {name: total, type: "NUMBER(12,2)", nullable: false}
          - {name: note, type: VARCHAR, description: "${free} text"}
    """)
    assert existing.read("vault/settings.yaml") == dedent("""\
        kind: vault
        variables:
          region: "007"
          db-password: ${secret.SETTINGS_DB_PASSWORD}
    """)
    assert len(files(existing)) == 6
    assert {step.split()[0] for step in existing.steps()} == {"adopt"}
    existing.apply()
    existing.assert_settled()
    existing.run("pull", "--storage", "--vault").expect(0)
    existing.assert_settled()


def test_only_imports_one_table_with_what_it_needs(existing):
    existing.run("pull", "--storage", "--only", "in.c-raw.view").expect(0)
    assert files(existing) == ["storage/orders.yaml", "storage/raw.yaml", "storage/view.yaml"]
    existing.run("pull", "--vault", "--only", "region").expect(0)
    assert "password" not in existing.read("vault/settings.yaml")
    existing.run("pull", "--vault").expect(0)
    assert "password" in existing.read("vault/settings.yaml")
    assert {step.split()[0] for step in existing.steps()} == {"adopt"}


def test_traps_15_and_16_branch_buckets_are_skipped_and_a_link_comes_without_its_tables(either):
    branch = either.storage.api.new_branch()
    for bucket_id in (f"in.c-{branch}-raw", "in.c-marked", "in.c-2024-sales"):
        either.storage.with_bucket(bucket_id).table(id=f"{bucket_id}.orders")
    either.storage.tag("buckets/in.c-marked", "KBC.createdBy.branch.id", str(branch), provider="system")
    other = either.storage.project(2).with_bucket()
    other.table()
    other("POST", f"buckets/{RAW}/share-organization-project")
    either.storage("POST", "buckets", {"name": "linked", "sourceProjectId": 2, "sourceBucketId": RAW})
    either.ui.call(
        "POST", "/variables", {"key": "region", "value": "eu", "attributes": {"branchId": str(branch)}}
    )

    skipped = (
        "bucket/in.c-marked",
        f"table/in.c-{branch}-raw.orders",
        "development branch",
        "region: a variable of",
    )
    either.run("pull", "--storage", "--vault").expect(0, *skipped)
    assert files(either) == ["storage/2024-sales.yaml", "storage/linked.yaml", "storage/orders.yaml"]
    assert {step.split()[0] for step in either.steps()} == {"adopt"}


def test_a_column_whose_name_a_file_cannot_have_is_left_to_its_job(usual):
    usual.storage.with_bucket().table("order-id", "total", key=["order-id"])
    usual.run("pull", "--storage").expect(0, f"{ORDERS}: order-id")
    assert usual.steps() == ["adopt bucket.raw", "adopt table.orders"]


def test_a_change_outside_is_merged_into_the_file_as_it_was_written(either):
    text = dedent("""\
        kind: table
        bucket: in.c-raw  # made by the extractor
        description: Orders
        primary_key: [id]
        columns:
          - {name: id, type: int}  # the key
          - {name: note, type: "varchar(10)"}
          - {name: gone, basetype: STRING}
          - {name: old, drop: true}
    """)
    either.write({"orders.yaml": text})
    either.apply()
    either.storage("PUT", DEFINITION, {"description": None, "columns": [{"name": "note", "length": "20"}]})
    either.storage("DELETE", f"{TABLE}/columns/gone")
    either.storage("POST", f"{TABLE}/columns", typed("by_a_job", "INT"))
    either.edit("orders.yaml", "columns:\n", "columns:\n  - {name: new, type: DATE}\n")

    either.run("pull").expect(0)
    assert either.read("orders.yaml") == dedent("""\
        kind: table
        bucket: in.c-raw  # made by the extractor
        primary_key: [id]
        columns:
          - {name: new, type: DATE}
          - {name: id, type: int}  # the key
          - {name: note, type: "VARCHAR(20)"}
          - {name: old, drop: true}
    """)
    either.apply()
    either.assert_settled()


def test_bare_names_keys_and_sharing_are_merged(usual):
    usual.write(
        {
            "orders.yaml": table("a", "b", "c", dropped("d"), primary_key=["a"]),
            "raw.yaml": bucket(share="organization"),
        }
    )
    usual.apply()
    usual.storage("DELETE", f"{TABLE}/primary-key")
    usual.storage("DELETE", f"{TABLE}/columns/b")
    usual.storage("POST", f"buckets/{RAW}/share-to-projects", {"targetProjectIds": [1]})
    usual.run("pull").expect(0)
    assert (usual.plan()["drift"], {step.split()[0] for step in usual.steps()}) == ([], {"record"})


def test_what_was_deleted_outside_leaves_the_files_unless_they_were_edited(usual):
    usual.write({"orders.yaml": table("id"), "edited.yaml": table("id")})
    usual.apply()
    for name in ("orders", "edited"):
        usual.storage("DELETE", f"tables/{RAW}.{name}")
    usual.write({"edited.yaml": table("id", "new")})
    usual.run("pull").expect(1, "table.edited was deleted in Keboola")
    assert files(usual) == ["edited.yaml"]


def test_a_file_that_is_ahead_of_keboola_is_left_as_it_is(usual):
    usual.write({"old.yaml": table("id"), "removed.yaml": table("id")})
    usual.apply()
    usual.storage.table("id")
    usual.write({"orders.yaml": table("id", "new"), "old.yaml": table(drop=True), "removed.yaml": None})
    before = {name: usual.read(name) for name in files(usual)}
    usual.run("pull").expect(0)
    assert {name: usual.read(name) for name in files(usual)} == before


def test_changes_in_the_vault_are_merged_and_no_secret_reaches_a_file(usual):
    usual.environ["KBC_SECRET_A"] = "hunter2"
    usual.write(
        {"settings.yaml": "kind: vault\nvariables:\n  region: eu  # near\n  tier: gold\n  a: ${secret.A}\n"}
    )
    usual.apply()
    for variable in usual.ui.call("GET", "/variables"):
        usual.ui.call("DELETE", f"/variables/{variable['hash']}")
    for name, value in (("region", "us"), ("a", "typed-in-the-clear")):
        usual.ui.call("POST", "/variables", {"key": name, "value": value})

    assert "typed-in-the-clear" not in usual.run("pull").expect(0).text + usual.read("kbc-iac.toml")
    assert usual.read("settings.yaml") == "kind: vault\nvariables:\n  region: us  # near\n  a: ${secret.A}\n"
    usual.apply()
    usual.assert_settled()


def test_an_edit_right_after_an_import_is_an_update_unless_keboola_has_changed_too(existing):
    existing.run("pull", "--storage", "--vault").expect(0)
    existing.edit("storage/orders.yaml", "12,2", "14,2")
    existing.edit("vault/settings.yaml", "007", "008")
    updates = ["update table.orders", "update vault.settings.variables.region"]
    existing.run("pull").expect(0)
    assert [step for step in existing.steps() if not step.startswith("adopt")] == updates

    existing.storage("PUT", DEFINITION, {"description": "Theirs"})
    assert "update table.orders BLOCKED" in existing.steps()


def test_a_key_that_a_job_has_widened_is_pulled_with_its_new_column(usual):
    usual.write(
        {"orders.yaml": table("id INT", primary_key=["id"]), "raw.yaml": bucket(share="organization")}
    )
    usual.apply()
    usual.storage("POST", f"{TABLE}/columns", typed("shop", "TEXT"))
    usual.storage("DELETE", f"{TABLE}/primary-key")
    usual.storage("POST", f"{TABLE}/primary-key", {"columns": ["id", "shop"]})
    usual.storage("POST", f"buckets/{RAW}/share-to-users", {"targetUsers": ["sandbox"]})
    usual.run("pull").expect(0)
    assert (usual.plan()["drift"], usual.steps()) == ([], ["record bucket.raw", "record table.orders"])


def test_a_value_that_no_file_can_have_is_skipped_alone(usual):
    for name, value in (("a", "1"), ("odd", "${secret.Z}"), ("z", "${var.x}")):
        usual.ui.call("POST", "/variables", {"key": name, "value": value})
    usual.run("pull", "--vault").expect(0, "vault/odd")
    assert usual.steps() == [f"adopt vault.settings.variables.{name}" for name in "az"]


def test_a_variable_that_only_another_environment_declares_is_skipped_alone(usual):
    usual.settings(environment="[environments.dev]\nsandbox = true")
    usual.write({"shared.yaml": vault(), "dev.yaml": vault(b="dev") | {"environments": ["dev"]}})
    for name in "abc":
        usual.ui.call("POST", "/variables", {"key": name, "value": "prod"})
    usual.run("pull", "--env", "prod", "--vault").expect(0, "vault/b", "--as-override")
    assert [step[-1] for step in usual.steps("--env", "prod")] == ["a", "c"]
