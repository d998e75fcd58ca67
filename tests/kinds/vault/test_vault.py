"""Vault variables, plain and secret."""

import pytest

from tests.support.files import config
from tests.support.server import refusal
from tests.support.storage import blocked, codes, drifted, vault

REGION = "vault.settings.variables.region"
FILE = vault(region="eu", password="${secret.PASSWORD}")


def values(world):
    return {variable["key"]: variable["value"] for variable in world.ui.call("GET", "/variables")}


def set_in_keboola(world, name, value=None, **fields):
    for old in world.ui.call("GET", "/variables", key=name) if "attributes" not in fields else ():
        world.ui.call("DELETE", f"/variables/{old['hash']}")
    if value is not None:
        world.ui.call("POST", "/variables", {"key": name, "value": value, **fields})


@pytest.fixture
def project(either):
    either.write({"settings.yaml": FILE})
    either.environ["KBC_SECRET_PASSWORD"] = "hunter2"
    return either


def test_trap_19_a_secret_is_encrypted_kept_rotated_and_rolled_back(project):
    assert "hunter2" not in project.apply().text
    cipher = values(project)["password"]
    assert cipher.startswith("KBC::")
    del project.environ["KBC_SECRET_PASSWORD"]
    project.assert_settled()

    project.run("apply", "--auto-approve", "--rotate-secrets", "PASSWORD").expect(1, "missing-secret")
    project.environ["KBC_SECRET_PASSWORD"] = "hunter3"
    project.apply("--rotate-secrets", "PASSWORD")
    assert values(project)["password"] != cipher
    project.run("rollback", "--auto-approve").expect(0)
    assert values(project)["password"] == cipher
    project.assert_settled()
    assert not [call for call in project.server.writes if "hunter" in call.body]


def test_trap_19_variables_beyond_the_first_page_are_seen(project):
    for number in range(205):
        project.ui.call("POST", "/variables", {"key": f"other{number}", "value": "never-shown"})
    project.write(
        {"settings.yaml": vault(other0="never-shown", other204="never-shown", other102="never-shown")}
    )
    assert [step.split()[0] for step in project.steps()] == ["adopt"] * 3


def test_a_value_changes_keeps_its_group_and_a_removed_variable_is_deleted(project):
    set_in_keboola(project, "region", "eu", group="Places")
    project.apply()
    project.write({"settings.yaml": vault(region=1.5, empty="")})
    project.apply()
    assert values(project) == {"region": "1.5", "empty": ""}
    assert project.ui.call("GET", "/variables", key="region")[0]["group"] == "Places"
    project.assert_settled()

    project.run("rollback", "--auto-approve").expect(0)
    project.write({"settings.yaml": FILE})
    project.assert_settled()


def test_the_old_value_comes_back_if_the_new_one_is_refused(project):
    project.apply()
    project.write({"settings.yaml": FILE | {"variables": FILE["variables"] | {"region": "too-long"}}})
    project.server.on(
        lambda call: call.path == "/variables" and "too-long" in call.body, lambda _: refusal(400), 2
    )
    project.run("apply", "--auto-approve").expect(1)
    assert values(project)["region"] == "eu"


def test_trap_17_an_automation_token_is_refused_before_any_write(project):
    project.sandbox.add_token("robot", role=None)
    project.environ["KBC_STORAGE_API_TOKEN"] = "robot"
    project.run("plan").expect(0)
    project.run("apply", "--auto-approve").expect(
        1, "settings.yaml:4: error[cannot-write-vault]", "user_token_env"
    )
    assert project.server.writes == []


def test_a_change_or_a_deletion_outside_is_drift_until_it_is_overwritten(project):
    project.apply()
    set_in_keboola(project, "region")
    set_in_keboola(project, "password", "typed-in-the-clear")
    plan = project.plan()
    assert (plan["changes"], plan["drift"][0]["component"]) == ([], None)
    assert drifted(plan) == {REGION: "deleted", "vault.settings.variables.password": "changed"}
    assert "typed-in-the-clear" not in project.run("plan").text + project.apply("--overwrite-drift").text
    assert not [call for call in project.server.writes if "typed-in-the-clear" in call.body]
    project.assert_settled()


def test_a_plain_value_that_becomes_a_secret_is_replaced_and_never_shown(project):
    project.write({"settings.yaml": vault(password="was-plain")})
    project.apply()
    project.write({"settings.yaml": vault(password="${secret.PASSWORD}")})
    assert "was-plain" not in project.apply().text
    assert any("hunter2" in call.body for call in project.server.calls if call.path == "/encrypt")
    project.assert_settled()

    project.write({"settings.yaml": vault(password="plain-again")})
    project.apply()
    project.assert_settled()


def test_adopting_a_secret_that_is_stored_in_plain_text_encrypts_it(project):
    set_in_keboola(project, "password", "typed-in-the-clear")
    assert "typed-in-the-clear" not in project.apply().expect(0, "now encrypted").text
    assert values(project)["password"].startswith("KBC::")
    assert not [call for call in project.server.writes if "typed-in-the-clear" in call.body]
    project.assert_settled()


def test_a_variable_that_differs_from_its_file_is_not_overwritten_unasked(project):
    set_in_keboola(project, "region", "us")
    assert blocked(project.plan()) == {REGION: "not-managed-yet"}


def test_variables_of_branches_and_authorizations_are_left_alone(project):
    set_in_keboola(project, "region", "us", attributes={"branchId": project.ui.branch_id("Main")})
    set_in_keboola(project, "oauth", "x", flags=["oauthCredentialsId"])
    assert codes(project.plan()) == ["vault-shadowed"]
    project.apply()
    project.write({"settings.yaml": vault(), "a.yaml": config("A")})
    project.apply()
    assert values(project) == {"region": "us", "oauth": "x"}


def test_a_configuration_that_reads_a_variable_comes_after_it_and_keeps_it_from_being_deleted(project):
    project.write({"orders.yaml": config("Orders", parameters={"region": "{{ vault.region }}"})})
    steps = project.steps()
    assert (steps.index(f"create {REGION}") < steps.index("create config.orders"), codes(project.plan())) == (
        True,
        [],
    )
    assert len(project.steps("--only", "vault.settings")) == 2
    project.apply()

    project.write({"settings.yaml": vault(password="${secret.PASSWORD}")})
    assert blocked(project.plan()) == {REGION: "still-used"}


def test_forget_leaves_the_variables(project):
    project.apply()
    project.run("forget", "vault.settings", "--auto-approve").expect(0)
    project.write({"settings.yaml": None})
    project.assert_settled()
    assert sorted(values(project)) == ["password", "region"]


def test_a_password_in_plain_text_gets_a_warning(usual):
    usual.write(
        {"settings.yaml": vault(db_password="hunter2", url="https://a:hunter2@example.com", region="eu")}
    )
    assert codes(usual.plan()) == ["unencrypted-secret"] * 2


def test_a_rollback_undoes_a_change_that_took_two_applies(usual):
    usual.write({"settings.yaml": vault(region="eu")})
    usual.apply()
    usual.write({"settings.yaml": vault(region="us")})
    usual.server.on(lambda call: str(call) == "POST /variables", lambda _: refusal(400), times=3)
    usual.run("apply", "--auto-approve").expect(1)
    assert values(usual) == {}
    usual.apply()
    usual.run("rollback", "--auto-approve").expect(0)
    assert values(usual) == {"region": "eu"}
