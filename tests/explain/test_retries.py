import pytest

from tests.support.flow_projects import PLAIN

FLOW = """
    kind: flow
    name: Nightly
    phases:
      - key: extract
        retry: {strategyParams: {maxRetries: 5}}
        tasks:
          - {key: usual, run: config.x, delay: "${var.pause}"}
          - {key: once, run: config.x, delay: "0", retry: {strategyParams: {maxRetries: 0}}}
          - key: picky
            run: config.x
            retry:
              strategyParams: {delay: 0}
              retryOn:
                - {type: errorMessageContains, value: "${var.word}"}
                - {type: errorMessageExact, value: "Refused\\e[2J"}
          - {key: tell, notify: [data@example.com], title: Hello}
"""
VARIABLES = '[variables]\npause = "86400"\nword = "timeout"'


@pytest.fixture
def nightly(world):
    world.settings(VARIABLES)
    world.write({"x.yaml": PLAIN, "nightly.yaml": FLOW})
    return world


def test_each_job_shows_the_retry_that_holds_for_it(nightly):
    assert nightly.run("explain", "flow.nightly").expect(0).out.partition("the start\n")[2].splitlines() == [
        "    for its jobs: up to 5 retries, 10 s apart (default), on any error",
        "    task usual runs config.x",
        "      waits 86400 s before it starts",
        "      from the phase: up to 5 retries, 10 s apart (default), on any error",
        "    task once runs config.x",
        "      in place of the phase's: no retries",
        "    task picky runs config.x",
        "      in place of the phase's: up to 3 retries (default), at once, "
        'if the error contains "timeout" or is "Refused\\u001b[2J"',
        '    task tell sends "Hello" to data@example.com',
    ]


def test_a_configuration_shows_how_each_task_retries_it(nightly):
    nightly.run("explain", "config.x").expect(
        0, "task once (nightly.yaml:8)\n    in place of the phase's: no"
    )


@pytest.mark.parametrize("command", ["explain", "graph"])
def test_sensitive_values_stay_masked(nightly, command):
    nightly.settings(f'sensitive = ["pause", "word"]\n{VARIABLES}')
    run = nightly.run(command, "flow.nightly").expect(0, "waits", "if the error contains")
    assert "86400" not in run.text
    assert "timeout" not in run.text


def test_a_legacy_flow_has_none(nightly):
    nightly.edit("nightly.yaml", "phases:", "legacy: true\nphases:")
    nightly.edit("nightly.yaml", "notify: [data@example.com], title: Hello", "run: config.x")
    out = nightly.run("explain", "flow.nightly").expect(0, "task picky runs").out
    assert "retries" not in out
    assert "waits" not in out
