"""One set of files, and many projects."""

import json
import shutil
import subprocess
import sys
import threading

import httpx
import pytest

from kbc_iac.keboola.connection_pool import Connections
from tests.support.fleet import CONFIG, answering, limits, set_up, written_to
from tests.support.server import refusal
from tests.support.world import REPOSITORY


@pytest.fixture
def fleet(world):
    return set_up(world, ["canary", "acme", "globex", "initech"])


def test_one_change_rolls_out_to_thirty_projects_with_two_exceptions_and_one_bad_token(world):
    usual = [f"client{number:02}" for number in range(27)]
    set_up(world, [*usual[:25], "acme", "initech", "globex", *usual[25:]]).apply("--env", "clients")
    world.edit(
        "orders.yaml",
        "limit: 1}}",
        "limit: 2}}\noverrides: {initech: {configuration: {parameters: {limit: 9}}}}",
    )
    world.write({"extra.yaml": "{kind: config, component: acme.ex, name: Extra, environments: [acme]}"})
    world.sandbox.add_token("token-of-globex", project_id=127, expired=True)
    world.server.calls.clear()

    plan = world.run("plan", "--env", "clients").expect(1, "in 28 environments: all but initech, globex")
    assert "the name, id and unchanged fields are those of client00" in plan.out
    assert plan.out.count("config.orders will be updated") == 2
    summary = plan.out.partition("Summary:\n")[2].splitlines()
    assert summary[:3] == ["  27 environments: the same change", "  acme: 1 more", "  initech: 1 different"]
    assert summary[3].startswith("  globex: ")
    assert "expired" in summary[3]
    assert world.server.writes == []

    world.run("apply", "--env", "clients", "--auto-approve").expect(
        1, "Applied (27)", "Failed (1): globex", "Not attempted (2): client25, client26"
    )
    assert written_to(world) == [*usual[:25], "acme", "initech"]

    world.sandbox.add_token("token-of-globex", project_id=127)
    world.apply("--env", "clients").expect(0, "Applied (3): globex, client25, client26", "Nothing to do (27)")
    world.run("drift", "--env", "clients").expect(0, "30 environments: no differences", "No drift.")
    assert limits(world, 30) == [2] * 26 + [9] + [2] * 3


@pytest.mark.parametrize(
    ("arguments", "variable"),
    [
        (["--env", "globex", "-e", "acme"], "canary"),
        (["--env", "globex, acme"], ""),
        (["--env", "clients,!canary,!i*"], ""),
        ([], "g*,acme"),
    ],
)
def test_selecting(fleet, arguments, variable):
    fleet.environ["KBC_IAC_ENV"] = variable
    assert [one["environment"] for one in fleet.plan(*arguments)["environments"]] == ["acme", "globex"]


def test_an_empty_selection_never_means_all(fleet):
    fleet.run("apply", "--auto-approve", "--env", "").expect(1, "choose an environment")


def test_environments_are_planned_side_by_side(fleet):
    everyone, seen = threading.Barrier(4, timeout=20), set()

    def meet(call, forward):
        if call.path.endswith("/tokens/verify") and call.token not in seen:
            seen.add(call.token)
            everyone.wait()
        return forward()

    fleet.server.intercept = meet
    fleet.run("plan", "--env", "*", "--detailed-exitcode").expect(2)
    assert (len(seen), everyone.broken) == (4, False)


@pytest.mark.parametrize("command", ["plan", "drift"])
def test_failures_are_in_every_format(fleet, command):
    del fleet.environ["TOKEN_acme"]
    fleet.write(
        {"broken.yaml": "{kind: config, component: acme.ex, name: '${var.no}', environments: [globex]}"}
    )
    report = fleet.run(command, "--env", "*", "--format", "json").expect(1).json
    assert list(report) == ["format", "environments"]
    assert report["environments"][0] == fleet.plan("--env", "canary")
    assert len({tuple(one) for one in report["environments"]}) == 1
    errors = [
        [found["code"] for found in one["diagnostics"] if found["severity"] == "error"]
        for one in report["environments"]
    ]
    assert errors == [[], ["missing-token"], ["unknown-variable"], []]
    for output_format in ("text", "markdown"):
        fleet.run(command, "--env", "*", "--format", output_format).expect(
            1, "config.orders", "missing-token", "unknown-variable"
        )


def test_drift_is_grouped_and_names_who_did_it_where(world):
    set_up(world, ["a", "b", "c"]).apply("--env", "*")
    for name in "ab":
        httpx.put(
            f"{world.url}/v2/storage/branch/default/components/acme.ex/configs/orders",
            json={"description": "Hotfix"},
            headers={"X-StorageApi-Token": f"token-of-{name}"},
            trust_env=False,
        ).raise_for_status()
    run = world.run("drift", "--env", "*").expect(
        2, "a: version 2", "b: version 2", "2 environments: the same difference", "c: no differences"
    )
    assert run.out.count("was changed outside") == 1
    run.expect(2, "run `kbc-iac pull --env NAME` for each environment")
    world.run("drift", "--env", "b", "--env", "c").expect(2, "run `kbc-iac pull --env b`.")


@pytest.mark.parametrize(("answer", "written"), [("yes", ["canary", "acme"]), ("no", [])])
def test_apply_asks_once_and_says_where_it_will_stop(fleet, answer, written):
    del fleet.environ["TOKEN_globex"]
    with answering(answer):
        run = fleet.run("apply", "--env", "*")
    run.expect(1, "will stop at globex, which could not be planned", "in this order: canary, acme?")
    assert written_to(fleet) == written


def test_a_failed_canary_stops_the_rest(fleet):
    fleet.server.on(lambda call: call.is_change, lambda _: refusal(400))
    fleet.run("apply", "--env", "*", "--auto-approve").expect(
        1, "Failed (1): canary", "Not attempted (3): acme, globex, initech"
    )
    assert written_to(fleet) == ["canary"]


def test_a_missing_secret_is_a_failure_in_its_turn(fleet):
    fleet.edit("orders.yaml", "limit: 1", "'#key': '${secret.KEY}'")
    fleet.environ["KBC_SECRET_CANARY__KEY"] = "value-for-the-canary"
    fleet.run("apply", "--env", "*", "--auto-approve").expect(1, "Failed (1): acme", "KBC_SECRET_")
    assert written_to(fleet) == ["canary"]


def test_deletions_are_listed_with_their_environments(fleet):
    fleet.write({"other.yaml": CONFIG.replace(" of ${env.name}", "")})
    fleet.apply("--env", "*")
    fleet.edit("other.yaml", "kind:", "environments: ['!acme']\nkind:")
    fleet.run("plan", "--env", "*").expect(0, '- config.other "Orders", in acme', "acme: 1 change")


def test_flags_that_need_one_environment(fleet, tmp_path):
    saved = tmp_path / "saved.plan"
    fleet.run("plan", "--env", "*", "--out", saved).expect(1, "--out needs one environment")
    fleet.run("plan", "--env", "ac*", "--out", saved).expect(0, "Environment acme:")
    fleet.run("apply", "--env", "*", "--plan", saved).expect(1, "--plan needs one environment")
    fleet.run("apply", "--env", "*", "--expect-digest", "x").expect(1, "--expect-digest needs one")
    assert fleet.server.writes == []


def test_validate(fleet):
    fleet.write({"broken.yaml": "{kind: config, component: acme.ex, environments: [globex]}"})
    fleet.run("validate", "--env", "!globex").expect(0)
    fleet.run("validate", "--env", "acme,globex").expect(1, "(in globex)")
    report = fleet.run("validate", "--env", "acme,globex", "--format", "json").expect(1).json
    assert [len(one["diagnostics"]) for one in report["environments"]] == [0, 1]


def test_the_agency_example_applies_and_explains(world):
    ignore = shutil.ignore_patterns(".kbc-iac")
    shutil.copytree(REPOSITORY / "projects/agency", world.directory, dirs_exist_ok=True, ignore=ignore)
    world.environ |= {"KBC_SECRET_DB_PASSWORD": "example-password", "KBC_SECRET_S3_KEY": "example-key"}
    world.run("validate").expect(0, "0 warnings")
    world.apply("--env", "all")
    world.run("plan", "--env", "all", "--detailed-exitcode").expect(0, "4 environments: no changes")
    world.run("explain", "flow.nightly", "--env", "acme").expect(0, "[groups.clients]")
    world.run("explain", "config.shop-db.rows.refunds", "--env", "acme").expect(0, "db.acme.example")


@pytest.mark.parametrize("command", [("apply", "--auto-approve"), ("pull",)])
def test_an_empty_env_does_not_fall_back_on_the_only_environment(world, command):
    set_up(world, ["prod"]).run(*command, "--env", "").expect(1, "it is empty")
    assert written_to(world) == []


@pytest.mark.usefixtures("several_cores")
def test_a_process_of_its_own_which_forks_reports_and_applies_the_same(fleet):
    fleet.sandbox.add_token("token-of-initech", project_id=103, expired=True)
    arguments = ("--env", "clients", "--format", "json")

    def plans(text):
        return [
            (one["environment"], one["digest"], one["changes"]) for one in json.loads(text)["environments"]
        ]

    assert plans(fleet.start("plan", *arguments).communicate()[0]) == plans(fleet.run("plan", *arguments).out)
    applied, _ = fleet.start("apply", "--env", "clients", "--auto-approve").communicate()
    assert "Applied (3): canary, acme, globex" in applied


def share_out(in_the_child):
    script = f"""if True:
        import os
        from kbc_iac.commands.use_all_cores import on_all_cores
        parent = os.getpid()
        def work(share):
            os.getpid() == parent or {in_the_child}
            return [(item, os.getpid() != parent) for item in share]
        items, forked = zip(*on_all_cores(work, range(5)))
        print(items, any(forked))
    """
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.usefixtures("several_cores")
@pytest.mark.parametrize(("mishap", "is_forked"), [("None", True), ("os.kill(os.getpid(), 9)", False)])
def test_shares_come_back_in_order_and_that_of_a_killed_process_is_done_again(mishap, is_forked):
    done = share_out(mishap)
    assert (done.stdout, done.stderr) == (f"(0, 1, 2, 3, 4) {is_forked}\n", "")


@pytest.mark.usefixtures("several_cores")
def test_an_exception_in_a_forked_process_is_not_hidden():
    done = share_out("1 / 0")
    assert (done.returncode, done.stdout) == (1, "")
    assert "ZeroDivisionError" in done.stderr


def test_a_connection_serves_the_next_environment_without_its_cookies():
    cookies = []

    def answer(request):
        cookies.append(request.headers.get("Cookie"))
        return httpx.Response(200, headers={"Set-Cookie": "session=first"})

    url, clients = httpx.URL("https://connection.keboola.com"), []
    with Connections(httpx.MockTransport(answer)) as connections:
        for _ in range(2):
            with connections.client(url) as client, connections.client(url) as other:
                clients += [client, other]
                client.get(url)

    assert cookies == [None, None]
    assert len(set(clients)) == 2
    assert all(client.is_closed for client in clients)


def test_the_summary_of_drift_counts_a_trigger_that_waits(fleet):
    fleet.write({"orders.yaml": CONFIG + "triggers: [{tables: [in.c-later.t], environments: [acme]}]"})
    fleet.apply("--env", "clients")

    fleet.run("drift", "--env", "clients").expect(2, "3 environments: no differences", "acme: 1 difference")


def test_a_branch_is_created_only_where_the_rollout_goes_ahead(fleet):
    in_branch = ("--env", "clients", "--branch", "try", "--create-branch")
    fleet.edit("orders.yaml", "name: Orders", "environments: [acme, globex, initech]\nname: Orders")
    secret = {"parameters": {"#key": "${secret.KEY}"}}
    extra = {"kind": "config", "component": "acme.ex", "name": "Extra", "configuration": secret}
    fleet.write({"extra.yaml": extra | {"environments": ["globex"]}})

    fleet.run("apply", *in_branch).expect(1, "not-approved")
    assert fleet.server.writes == []

    fleet.run("apply", "--auto-approve", *in_branch).expect(1, "missing-secret", "Failed (1): globex")
    assert written_to(fleet) == ["canary", "acme"]

    fleet.environ["KBC_SECRET_KEY"] = "value"
    fleet.apply(*in_branch)
    fleet.run("plan", "--env", "clients", "--branch", "try", "--detailed-exitcode").expect(0)
    assert [str(call) for call in fleet.server.writes].count("POST /v2/storage/dev-branches") == 4
