"""With `[rollout] waves`, the apply workflow has one matrix job for each wave."""

import pytest
import yaml

from kbc_iac.github.check_workflows import check_workflows
from kbc_iac.github.targets import find_targets
from kbc_iac.github.workflow_templates import APPLY, DRIFT, PLAN
from kbc_iac.sandbox import TOKEN
from tests.github.hub import git
from tests.github.team import ORDERS, digest_to_approve, open_team
from tests.support.files import config

NAMES = ("acme", "canary", "globex", "initech")


@pytest.fixture
def agency(tmp_path, applied):
    """The canary is not the first in the file, and no wave names prod."""
    with open_team(tmp_path, applied, "acme", "canary", "globex", "prod") as team:
        waves = 'rollout.waves = [["canary", "local"], ["acme", "globex"]]'
        team.files.edit("kbc-iac.toml", "format = 1", f"format = 1\n{waves}")
        team.files.run("init", "--github", "--force").expect(0)
        team.push("main")
        yield team


def merge_new_limit(team):
    number = team.propose("limit", "orders.yaml", "limit: 10", "limit: 20")
    team.plan(number).expect("success")
    team.merge(number)


def updated(team):
    return [name for name in team.worlds if team.ui(name).parameters(ORDERS)["limit"] == 20]


def test_a_failure_stops_the_next_wave_and_the_approved_rest_is_of_the_same_rollout(agency):
    """Globex has changed since the review, so its digest is another."""
    agency.files.edit("kbc-iac.toml", '"T_globex"', '"T_globex"\non_drift = "overwrite"')
    merge_new_limit(agency)
    agency.ui("globex").update(ORDERS, name="Theirs")

    run = agency.apply().expect("failure", "nothing was applied to shop-globex", "did not show this plan")

    assert list(run.results.values()) == ["success", "success", "failure", "skipped"]
    assert updated(agency) == ["acme", "canary"]
    agency.by_hand("apply", approve=digest_to_approve(run)).expect("success")
    assert updated(agency) == ["acme", "canary", "globex", "prod"]

    agency.files.environ |= {f"T_{name}": TOKEN for name in agency.worlds}
    agency.files.run("rollback", "--env", ",".join(agency.worlds), "--auto-approve").expect(0)
    assert updated(agency) == []


def test_no_job_gets_the_token_or_secrets_of_another_environment(agency):
    files, hub = agency.files, agency.hub
    files.edit("kbc-iac.toml", "format = 1", 'format = 1\nsensitive = ["hook"]\nvariables.hook = "stand-in"')
    files.edit("kbc-iac.toml", '"acme", "globex"', '"*"')
    files.write(
        {"crm.yaml": config("CRM", parameters={"#key": "${secret.CRM}"}, environments=["acme", "prod"])}
    )
    files.run("init", "--github", "--force").expect(0)
    agency.push("main")
    hub.secrets["KBC_SECRET_CRM"] = "of acme and prod"  # on the repository, so any job could have it
    for name, world in agency.worlds.items():
        for token, role in ((f"writes-{name}", "admin"), (f"reads-{name}", "readOnly")):
            world.sandbox.add_token(token, role=role)
        hub.environments[f"shop-{name}"]["KBC_WRITE_TOKEN"] = f"writes-{name}"
        hub.secrets[f"KBC_READ_TOKEN_SHOP_{name.upper()}"] = f"reads-{name}"
        hub.secrets[f"KBC_SENSITIVE_SHOP_{name.upper()}__HOOK"] = f"hook-{name}"

    def secrets(run, job, target):
        seen = run.environs[job, target]
        return {value for name, value in seen.items() if name.startswith("KBC_") and value} - {
            "correct horse"
        }

    applied, checked = agency.apply(), agency.by_hand("drift", hotfix="shop-acme").expect("success")

    assert secrets(applied, "wave-shop-1", "shop-canary") == {"writes-canary", "hook-canary"}
    assert secrets(applied, "wave-shop-2", "shop-globex") == {"writes-globex", "hook-globex"}
    assert secrets(applied, "wave-shop-2", "shop-acme") == {"writes-acme", "hook-acme", "of acme and prod"}
    assert secrets(checked, "drift", "shop-globex") == {"reads-globex", "hook-globex"}
    assert secrets(checked, "hotfix", None) == {"reads-acme", "hook-acme"}


def test_nothing_is_applied_in_an_order_that_the_settings_no_longer_have(agency):
    agency.files.edit("kbc-iac.toml", '["canary", "local"]', '["prod"]')
    agency.push("main")
    run = agency.apply().expect("failure", "the job wave-shop-1 lacks shop-prod")
    assert list(run.results.values()) == ["failure", "skipped", "skipped", "skipped"]


@pytest.fixture
def project(world, tmp_path):
    git(tmp_path, "init", "-q")
    world.directory = tmp_path
    return world


def write_settings(world, waves, names=NAMES, more="", folder="."):
    lines = ["format = 1", 'owner = "test"', f"rollout.waves = {waves}"]
    lines.append('groups.all = {environments = ["*"], url = "https://connection.keboola.com"}')
    lines += [f"environments.{name}.project_id = {number}" for number, name in enumerate(names, 1)]
    world.write({f"{folder}/kbc-iac.toml": "\n".join([*lines, more])})


def complaints(world):
    return [found.message for found in check_workflows(world.directory, find_targets(world.directory))]


def test_an_environment_adds_only_the_lines_that_name_its_secrets(project):
    def lengths(clients):
        write_settings(project, [["c0"]], [f"c{number}" for number in range(clients)])
        project.run("init", "--github", "--force").expect(0)
        return [len(project.read(name).splitlines()) for name in (APPLY, PLAN, DRIFT)]

    assert [many - few for many, few in zip(lengths(30), lengths(29), strict=True)] == [0, 1, 2]


def test_each_project_keeps_its_own_kind_of_rollout(project):
    (project.directory / "kbc-iac.toml").unlink(missing_ok=True)
    write_settings(project, [["a"]], ["a", "b"], folder="eu/shop")
    write_settings(project, [["*"]], ["c", "d"], folder="us/shop")
    write_settings(project, [], ["a", "b"], folder="web")

    project.run("init", "--github").expect(0)

    assert {name: job.get("needs") for name, job in yaml.safe_load(project.read(APPLY))["jobs"].items()} == {
        "check": None,
        "wave-shop-1": "check",
        "wave-shop-2": "wave-shop-1",
        "wave-shop-3": "check",
        "apply-web-a": "check",
        "apply-web-b": "apply-web-a",
    }
    assert complaints(project) == []


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"waves": [["canary"], ["initech", "*"]], "names": NAMES[::-1]}, []),
        ({"waves": [["canary", "acme"]]}, ["wave-1 lacks acme", "wave-2 has acme"]),
        ({"waves": [["*"]]}, ["wave-1 lacks acme, globex, initech", "wave-2 has no wave"]),
        (
            {"waves": [["canary"], ["acme", "globex"]]},
            ["wave-2 has initech", "no job wave-3 that needs wave-2"],
        ),
        ({"names": NAMES[:3]}, ["wave-2 has initech"]),
        ({"names": [*NAMES, "new"]}, ["KBC_READ_TOKEN_NEW", "KBC_READ_TOKEN_NEW", "wave-2 lacks new"]),
        ({"waves": []}, [*(f"no job apply-{name}" for name in NAMES), "wave-1 has no", "wave-2 has no"]),
        ({"more": 'environments.canary.user_token_env = "U"'}, ["wave-1 does not pass KBC_USER_TOKEN"]),
    ],
    ids=["the same", "moved", "joined", "split", "removed", "added", "no waves", "a new secret"],
)
def test_changed_waves_are_found(project, change, expected):
    write_settings(project, [["canary"]])
    project.run("init", "--github").expect(0)

    write_settings(project, **{"waves": [["canary"]], **change})

    for text, message in zip(expected, complaints(project), strict=True):
        assert text in message


def test_new_waves_are_found(project):
    write_settings(project, [])
    project.run("init", "--github").expect(0)
    write_settings(project, [["*"]])
    assert complaints(project) == [
        "there is no job wave-1 that needs check",
        "the settings have waves, which take the place of apply-acme, apply-canary, apply-globex, apply-initech",
    ]


@pytest.mark.parametrize(("before", "after"), [(1, 2), (2, 1), (3, 4), (4, 3)])
def test_a_secret_that_goes_to_too_few_or_too_many_is_found(project, before, after):
    def with_second_tokens(count):
        more = "\n".join(f'environments.{name}.user_token_env = "U"' for name in NAMES[:count])
        write_settings(project, [["*"]], more=more)

    with_second_tokens(before)
    project.run("init", "--github").expect(0)
    assert complaints(project) == []
    with_second_tokens(after)
    assert complaints(project) == [
        "the job wave-1 does not pass KBC_USER_TOKEN to just the environments that use it"
    ]
