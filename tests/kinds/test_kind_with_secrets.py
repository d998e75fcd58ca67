"""The seam also fits a kind with secrets, no branches, and a file that defines only parts."""

import pytest

from kbc_iac.kinds import KINDS
from tests.kinds.vault_kind import VaultKind
from tests.support.files import config

VAULT = """
    kind: vault
    variables:
      region: eu  # where the data is
      password: ${secret.PASSWORD}
"""
REGION = "vault.settings.variables.region"


@pytest.fixture(autouse=True)
def files(world, monkeypatch):
    monkeypatch.setitem(KINDS, "vault", VaultKind())
    world.write({"settings.yaml": VAULT})
    world.environ["KBC_SECRET_PASSWORD"] = "hunter2"


def vault(world):
    return {variable["key"]: variable["value"] for variable in world.ui.call("GET", "/variables")}


def change_in_keboola(world, name, value=None):
    [old] = world.ui.call("GET", "/variables", key=name)
    world.ui.call("DELETE", f"/variables/{old['hash']}")
    if value:
        world.ui.call("POST", "/variables", {"key": name, "value": value})


def test_a_secret_is_encrypted_kept_rotated_and_rolled_back(world):
    assert "hunter2" not in world.apply().text
    cipher = vault(world)["password"]
    assert cipher.startswith("KBC::")
    del world.environ["KBC_SECRET_PASSWORD"]
    world.assert_settled()

    world.run("apply", "--auto-approve", "--rotate-secrets", "PASSWORD").expect(1, "missing-secret")
    world.environ["KBC_SECRET_PASSWORD"] = "hunter3"
    world.apply("--rotate-secrets", "PASSWORD")
    assert vault(world)["password"] != cipher
    world.run("rollback", "--auto-approve").expect(0)
    assert vault(world)["password"] == cipher


def test_nothing_is_written_under_a_branch(world):
    world.apply("--branch", "try", "--create-branch").expect(0, "production-only", REGION)
    assert vault(world) == {}


def test_a_deletion_outside_is_drift_until_it_is_overwritten(world):
    world.apply()
    change_in_keboola(world, "region")
    plan = world.plan()
    assert (plan["changes"], [(drift["address"], drift["kind"]) for drift in plan["drift"]]) == (
        [],
        [(REGION, "deleted")],
    )
    assert plan["drift"][0]["component"] is None
    world.apply("--overwrite-drift")
    assert vault(world)["region"] == "eu"


def test_a_change_outside_is_pulled_into_the_file(world):
    world.write(
        {"settings.yaml": "kind: vault\nvariables:\n  region: eu  # where the data is\n  tier: gold\n"}
    )
    world.apply()
    change_in_keboola(world, "region", "us")
    change_in_keboola(world, "tier")
    world.run("pull").expect(0)
    assert world.read("settings.yaml") == "kind: vault\nvariables:\n  region: us  # where the data is\n"


def test_a_configuration_that_reads_a_variable_comes_after_it_and_keeps_it_from_being_deleted(world):
    world.write({"orders.yaml": config("Orders", parameters={"region": "{{ vault.region }}"})})
    steps = world.steps()
    assert steps.index(f"create {REGION}") < steps.index("create config.orders")
    assert len(world.steps("--only", "vault.settings")) == 2
    world.apply()

    world.edit("settings.yaml", "region: eu", "")
    [change] = world.plan()["changes"]
    assert (change["address"], "still used by config.orders" in change["blocked"]) == (REGION, True)
