import re

import pytest

from tests.support.files import EXTRACTOR, config, flow
from tests.support.server import refusal

SETS = [
    {"key": "usual", "values": {"days": "7", "region": "EU"}},
    {"key": "long", "id": "9", "values": {"days": "90", "region": "US"}},
]


@pytest.fixture
def world(world):
    world.write(
        {
            "orders.yaml": config("Orders", ["a"], variables={"sets": SETS}),
            "nightly.yaml": flow("N", "config.orders"),
        }
    )
    world.apply()
    return world


def jobs(world):
    return world.ui.call("GET", "/search/jobs")


def inline(**values):
    return {
        "variableValuesData": {"values": [{"name": name, "value": value} for name, value in values.items()]}
    }


REQUESTS = {
    "a flow": (["flow.nightly"], {"component": "keboola.flow", "config": "nightly"}),
    "a row": (["config.orders.rows.a"], {"config": "orders", "configRowIds": ["a"]}),
    "a stored set": (["config.orders", "--value-set", "long"], {"variableValuesId": "9"}),
    "one value, and the default for the rest": (
        ["config.orders", "--value", "days=1"],
        inline(days="1", region="EU"),
    ),
    "one value over a set": (
        ["config.orders", "--value", "days=1", "--value-set", "long"],
        inline(days="1", region="US"),
    ),
}


@pytest.mark.parametrize(("arguments", "expected"), REQUESTS.values(), ids=REQUESTS)
def test_it_starts_the_job_and_follows_it(world, arguments, expected):
    world.run("run", *arguments).expect(0, "ended in success")

    (job,) = jobs(world)
    assert {field: job[field] for field in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["flow.nightl"], "flow.nightly"),
        (["config.orders", "--value", "day=1"], "days"),
        (["config.orders", "--value-set", "lon"], "long"),
    ],
)
def test_a_misspelling_starts_nothing(world, arguments, hint):
    world.run("run", *arguments).expect(1, f'did you mean "{hint}"')

    assert jobs(world) == []


def test_a_failed_job_fails_the_command_without_quoting_a_secret(world):
    message = 'Invalid cipher text for key #k Value "canary" is not an encrypted value.'
    world.sandbox.set_job_result(EXTRACTOR, "orders", "error", message)

    assert (
        "canary"
        not in world.run("run", "config.orders").expect(1, "ended in error", "Invalid cipher text").text
    )


def test_a_lost_reply_starts_no_second_job(world):
    world.run("run", "flow.nightly").expect(0)
    world.server.on(lambda call: str(call) == "POST /jobs", lambda forward: forward() and refusal(502))

    world.run("run", "flow.nightly").expect(0)

    assert [job["status"] for job in jobs(world)] == ["success", "success"]


def test_a_timeout_leaves_the_job_running(world):
    world.run("run", "flow.nightly", "--timeout", 0).expect(1, "goes on in Keboola")


def test_what_is_only_in_the_files_starts_nothing(world):
    sets = [*SETS, {"key": "new", "values": {"days": "1", "region": "EU"}}]
    world.write({"orders.yaml": config("Orders", ["a"], variables={"sets": sets}), "new.yaml": config("New")})

    for arguments in (["config.new"], ["config.orders", "--value-set", "new", "--value", "days=2"]):
        world.run("run", *arguments).expect(1, "not-applied", "`kbc-iac apply --env prod`")

    assert jobs(world) == []


def test_a_jobs_message_does_not_repeat_the_token(world):
    world.sandbox.set_job_result(
        EXTRACTOR, "orders", "error", f"Sent {world.environ['KBC_STORAGE_API_TOKEN']}."
    )

    world.run("run", "config.orders").expect(1, "Sent (hidden).")


def test_a_sandbox_says_on_standard_error_that_nothing_runs(world):
    assert "sandbox" not in world.run("run", "flow.nightly").expect(0).text
    world.settings("[environments.local]\nsandbox = true")
    world.apply("--env", "local")

    run = world.run("run", "flow.nightly", "--env", "local").expect(0)

    assert "nothing really runs" in run.err
    assert re.fullmatch(r"Job \d+ of flow.nightly ended in success.", run.out.splitlines()[0])
    assert "sandbox" not in run.out
