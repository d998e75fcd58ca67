"""`kbc-iac sandbox --convert-flows` and `--convert-flow`."""

from contextlib import closing
from functools import partial

import pytest

from kbc_iac.commands import open_sandbox
from kbc_iac.sandbox import Quirks, Sandbox
from tests.sandbox.legacy_flows import FLOW, LEGACY, graph
from tests.support.files import config


@pytest.fixture(params=[Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def project(request, world, monkeypatch):
    """A directory whose one environment is a sandbox, with two legacy flows and a snapshot of two more."""
    monkeypatch.setattr(open_sandbox, "Sandbox", partial(Sandbox, quirks=request.param))
    phases = [{"key": "load", "tasks": [{"key": "orders", "run": "config.orders"}]}]
    flow = {"kind": "flow", "name": "Flow", "legacy": True, "phases": phases}
    bodies = {"1": graph([], [1]), "2": graph([], [], [1, 2])}
    listed = [{"id": id, "name": "Flow", "configuration": body} for id, body in bodies.items()]
    world.write(
        {
            "kbc-iac.toml": 'format = 1\nowner = "test"\n[environments.dev]\nsandbox = true\n',
            "orders.yaml": config("Orders"),
            "nightly.yaml": flow | {"id": "77", "schedules": [{"key": "morning", "cron": "0 5 * * *"}]},
            "weekly.yaml": flow | {"id": "78"},
            ".snapshot.json": [{"id": LEGACY, "configurations": listed}],
        }
    )
    return world


def converted_ids(project):
    with closing(Sandbox(project.directory / ".kbc-iac/dev.sqlite")) as sandbox:
        return [
            flow["id"] for one in sandbox.snapshot() if one["id"] == FLOW for flow in one["configurations"]
        ]


def test_it_converts_a_snapshot_and_prints_a_line_for_each_flow(project):
    run = project.run("sandbox", "--snapshot", project.directory / ".snapshot.json", "--convert-flows")

    refusal = '2: refused: the phase "3" waits for several phases'
    assert run.expect(0).out.splitlines()[1:] == ["1: converted", refusal]
    assert converted_ids(project) == ["1"]


def test_it_takes_addresses_and_ids(project):
    project.apply()

    assert (
        project.run("sandbox", "--convert-flow", "flow.nightly").expect(0).out == "flow.nightly: converted\n"
    )
    assert converted_ids(project) == ["77"]
    run = project.run("sandbox", "--convert-flow", "77", "--convert-flow", "flow.weekly").expect(0)
    assert run.out == "77: skipped: a conditional flow of this id exists\nflow.weekly: converted\n"


def test_it_says_when_there_is_no_legacy_flow(project):
    assert project.run("sandbox", "--convert-flows").expect(0).out == "The sandbox has no legacy flow.\n"
    project.run("sandbox", "--convert-flow", "flow.nightly").expect(1, 'id "77". It has none at all.')


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("79", ['no legacy flow with the id "79"', "Its legacy flows are: 7"]),
        ("flow.nighty", ['no file defines a legacy flow "flow.nighty"', "flow.nightly"]),
        ("config.orders", ['no file defines a legacy flow "config.orders"', "`legacy: true`"]),
    ],
)
def test_an_unknown_name_is_an_error_and_nothing_is_converted(project, name, texts):
    project.apply()

    project.run("sandbox", "--convert-flow", "78", "--convert-flow", name).expect(1, *texts)
    assert converted_ids(project) == []


def test_the_two_flags_exclude_each_other(project):
    project.run("sandbox", "--convert-flows", "--convert-flow", "77").expect(1, "not both")
