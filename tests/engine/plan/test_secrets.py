"""A live cipher is kept until something that was reviewed says otherwise."""

import pytest

from tests.support.files import EXTRACTOR, config, flow, paths, row
from tests.support.server import refusal

KEY = f"{EXTRACTOR}/orders"
ORDERS = config("Orders", parameters={"host": "h", "#password": "${secret.PASSWORD}"})


@pytest.fixture
def world(world):
    world.write({"orders.yaml": ORDERS})
    world.environ["KBC_SECRET_PASSWORD"] = "first"
    world.apply()
    world.environ["KBC_SECRET_PASSWORD"] = "second"
    return world


def password(world, key=KEY):
    return world.sandbox.decrypt(world.ui.parameters(key)["#password"])[0]


def test_it_is_encrypted_for_the_project_and_the_component(world):
    assert world.sandbox.decrypt(world.ui.parameters(KEY)["#password"]) == (
        "first",
        {"projectId": "1", "componentId": EXTRACTOR},
    )


def test_a_stray_value_in_the_shell_replaces_nothing(world):
    world.assert_settled()
    world.edit("orders.yaml", '"h"', '"new"')

    world.apply()

    assert password(world) == "first"


@pytest.mark.parametrize("how", ["version", "flag", "name"])
def test_a_rotation_is_planned_like_any_change(world, how):
    flags = ["--rotate-secrets", "PASS*"] if how == "flag" else []
    if how == "version":
        world.settings(environment="secret_versions = { PASSWORD = 2 }")
    elif how == "name":
        world.edit("orders.yaml", "PASSWORD", "OTHER")
        world.environ["KBC_SECRET_OTHER"] = "second"

    assert [paths(change) for change in world.plan(*flags)["changes"]] == [
        ["configuration/parameters/#password"]
    ]
    world.apply(*flags)

    assert password(world) == "second"
    world.assert_settled()


def test_a_rotation_that_matches_nothing_is_a_mistake(world):
    world.run("plan", "--rotate-secrets", "PASWORD").expect(1, "unknown-secret", "PASSWORD")


def test_the_environments_own_value_wins_unless_it_is_empty(world):
    for own, expected in (("", "second"), ("third", "third")):
        world.environ["KBC_SECRET_PROD__PASSWORD"] = own
        world.apply("--rotate-secrets", "*")
        assert password(world) == expected


def test_all_missing_secrets_are_named_before_any_write(world):
    world.write(
        {"more.yaml": config("More", [row("a", **{"#a": "${secret.A}"})], parameters={"#b": "${secret.B}"})}
    )
    del world.environ["KBC_SECRET_PASSWORD"]
    world.server.calls.clear()

    run = world.run("apply", "--auto-approve").expect(1, "KBC_SECRET_A", "KBC_SECRET_PROD__B")

    assert "PASSWORD" not in run.text
    assert world.server.writes == []


def test_ciphers_follow_their_secrets_when_a_list_is_reordered(world):
    logins = [{"user": name, "#password": f"${{secret.{name}}}"} for name in "AB"]
    world.write({"orders.yaml": config("Orders", parameters={"logins": logins})})
    world.environ |= {"KBC_SECRET_A": "a", "KBC_SECRET_B": "b"}
    world.apply()
    world.environ |= {"KBC_SECRET_A": "", "KBC_SECRET_B": ""}
    world.write({"orders.yaml": config("Orders", parameters={"logins": logins[::-1]})})

    world.apply()

    stored = world.ui.parameters(KEY)["logins"]
    assert [(one["user"], world.sandbox.decrypt(one["#password"])[0]) for one in stored] == [
        ("B", "b"),
        ("A", "a"),
    ]


def replace_in_the_ui(world):
    world.ui.set_parameters(KEY, **{"#password": world.ui.encrypt("theirs", EXTRACTOR)})


def test_a_replaced_cipher_is_drift_and_survives_other_changes(world):
    replace_in_the_ui(world)

    report = world.run("drift", "--format", "json").expect(2).json
    assert (report["changes"], paths(report["drift"][0])) == ([], ["configuration/parameters/#password"])

    world.edit("orders.yaml", '"h"', '"new"')
    world.apply()
    assert password(world) == "theirs"


def test_overwriting_a_replaced_cipher_brings_ours_back(world):
    replace_in_the_ui(world)
    world.settings(environment="secret_versions = { PASSWORD = 2 }")
    assert world.steps() == ["update config.orders BLOCKED"]
    world.settings()

    world.apply("--overwrite-drift")

    assert password(world) == "first"


def test_live_plaintext_is_flagged_and_encrypted_with_the_next_write(world):
    key = f"{EXTRACTOR}/old"
    world.ui.create(key, name="Orders", configuration={"parameters": {"host": "h", "#password": "in-clear"}})
    world.write({"old.yaml": ORDERS})
    world.apply()
    assert "in-clear" not in world.run("plan").expect(0, "live-plaintext").text

    world.edit("old.yaml", '"h"', '"new"')
    assert "in-clear" not in world.apply().text

    assert password(world, key) == "in-clear"
    world.assert_settled()


def test_a_secret_in_a_tasks_own_body_is_encrypted_for_the_tasks_component(world):
    body = {"parameters": {"#token": "${secret.PASSWORD}"}}
    components = ["keboola.ex-http", EXTRACTOR]
    tasks = [{"key": f"t{n}", "run": one, "configData": body} for n, one in enumerate(components)]
    for count in (1, 2):  # the second cannot borrow the cipher of the first
        world.write({"a.yaml": flow("A", *tasks[:count])})
        world.apply()

    stored = world.ui.get("keboola.flow/a")["configuration"]["tasks"]
    ciphers = [one["task"]["configData"]["parameters"]["#token"] for one in stored]
    assert [world.sandbox.decrypt(cipher)[1]["componentId"] for cipher in ciphers] == components
    world.assert_settled()


def test_a_sensitive_variable_is_masked_and_so_is_its_former_value(world):
    world.settings('sensitive = ["hook"]', 'variables = { hook = "https://old.example/s3cret" }')
    world.edit("orders.yaml", '"h"', '"${var.hook}"')
    world.apply()

    for output_format in ("text", "json", "markdown"):
        run = world.run("plan", "--format", output_format, "--var", "hook=https://new.example/t0ken")
        assert "(sensitive)" in run.out
        assert "s3cret" not in run.text
        assert "t0ken" not in run.text


def test_a_former_value_shows_in_no_change_and_no_drift(world):
    alert = {"event": "job-failed", "to": ["${var.hook}"]}
    world.settings('sensitive = ["hook"]', 'variables = { hook = "https://old.example/s3cret" }')
    world.edit("orders.yaml", '"h"', '"${var.hook}"')
    world.write({"alerts.yaml": config("Alerts", notifications=[alert])})
    world.write({"gone.yaml": config("Gone to ${var.hook}", parameters={"call": "curl ${var.hook} -s"})})
    world.apply()
    world.ui.set_parameters(KEY, host="https://fixed.example/s3cret")
    world.write({"gone.yaml": None})

    for output_format in ("text", "json", "markdown"):
        run = world.run("plan", "--format", output_format, "--var", "hook=https://new.example/s3cret")
        assert "config.gone" in run.out
        assert "s3cret" not in run.text


def test_a_secret_that_a_dead_run_overwrote_is_written_again(world):
    world.edit("orders.yaml", "PASSWORD", "OTHER")
    world.environ["KBC_SECRET_OTHER"] = "other"
    world.server.on(lambda call: call.is_write and call.path.endswith("/metadata"), lambda _: refusal(400))
    world.run("apply", "--auto-approve").expect(1)
    world.edit("orders.yaml", "OTHER", "PASSWORD")

    world.apply()

    assert password(world) == "second"


def test_adopted_plaintext_follows_its_name(world):
    def logins(**names):
        return {"logins": [{"user": user, "#password": value} for user, value in names.items()]}

    key = f"{EXTRACTOR}/old"
    world.ui.create(key, name="Old", configuration={"parameters": logins(a="of-a", b="of-b", c="of-c")})
    world.write(
        {"old.yaml": config("Old", parameters=logins(a="${secret.A}", b="${secret.B}", c="${secret.C}"))}
    )
    world.apply()
    world.write(
        {
            "old.yaml": config(
                "Old", parameters=logins(b="${secret.B}", a="${secret.A}", c="${secret.PASSWORD}")
            )
        }
    )

    world.apply()

    stored = [world.sandbox.decrypt(one["#password"])[0] for one in world.ui.parameters(key)["logins"]]
    assert stored == ["of-b", "of-a", "second"]


@pytest.mark.parametrize(
    "value", ["[REDACTED]", "***", "KBC::ProjectSecure::abc", "{{ vault.x }}", "caf\udce9"]
)
def test_a_value_that_only_stands_for_a_secret_replaces_nothing(world, value):
    world.environ["KBC_SECRET_PASSWORD"] = value

    world.run("apply", "--auto-approve", "--rotate-secrets", "*").expect(
        1, "the value of the secret PASSWORD"
    )

    assert password(world) == "first"


@pytest.mark.parametrize("output", ["text", "markdown", "json"])
@pytest.mark.parametrize("command", [["plan"], ["plan", "--overwrite-drift"], ["drift"]], ids=" ".join)
def test_a_secret_that_has_no_place_of_its_own_is_never_shown(world, command, output):
    cipher = world.ui.encrypt("x", EXTRACTOR)
    world.ui.set_parameters(
        KEY, login={"#keys": {"private": "canary", "spare": ["canary", 987654321]}, "old": cipher}
    )

    shown = world.run(*command, "--format", output).text

    assert "private" in shown
    assert "canary" not in shown
    assert "987654321" not in shown
    assert cipher[-20:] not in shown


def test_a_change_to_such_a_secret_still_shows(world):
    world.write({"other.yaml": config("Other", parameters={"#keys": {"private": "one"}})})
    world.apply()
    world.edit("other.yaml", '"one"', '"two"')

    [change] = world.plan()["changes"]

    assert [(one["path"][-1], one["before"], one["after"]) for one in change["diff"]] == [
        ("private", "(secret 1)", "(secret 2)")
    ]
