"""A task that runs another flow: when it is simulated, and what its run gives to the task."""

import pytest

from tests.support.flow_projects import assert_one_mistake, job, phase, run_case, to, write_flow

ERROR = {"status": "error"}
TELL = {"key": "tell", "notify": ["a@example.com"], "title": "Failed"}
LOAD_FAILS = {"inside": {"load": ERROR}}


def write_nested(world, key, *phases, **others):
    world.write({f"{key}.yaml": {"kind": "flow", "name": key, "phases": list(phases), **others}})


def write_parent(world, **settings):
    steps = [to("alert", 'phase("main").status != "success"'), to(None)]
    write_flow(world, phase("main", job("sub", "flow.inner", **settings), next=steps), phase("alert", TELL))


def inside(**expected):
    return {"tasks": {"sub": {"inside": expected}}}


@pytest.fixture
def project(world):
    write_nested(world, "inner", phase("load", next=[to("build")]), phase("build"))
    write_parent(world)
    return world


def test_a_failure_inside_fails_the_task_and_the_parent_handles_it(project):
    sub = {"status": "user_error", "inside": {"status": "error", "phases": ["load"], "jobs": ["load"]}}
    expect = {"notifications": ["tell"], "jobs": ["sub"], "tasks": {"sub": sub}}
    run_case(project, expect, {"sub": LOAD_FAILS}).expect(0, "gives its task a user_error", "is not retried")


def test_an_expectation_alone_has_the_flow_simulated(project):
    run_case(project, inside(phases=["load", "build"])).expect(0)
    run_case(project, inside(phases=["load"])).expect(1, 'task "sub": inside: phases: expected ["load"]')


def test_a_failure_points_inside_and_the_trace_shows_each_attempt(project):
    write_parent(project, retry={})
    project.write(
        {
            "f.test.yaml": """
            flow: flow.f
            cases:
              - name: Twice
                given:
                  sub:
                    attempts: [{inside: {load: {status: error, message: Down}}}, {}]
                expect:
                  tasks:
                    sub:
                      inside:
                        status: error
            """
        }
    )
    assert project.run("test").expect(1, "again from its start").out.splitlines()[2:18] == [
        '    f.test.yaml:11: task "sub": inside: status: expected "error", but got "success"',
        "    What happened:",
        "      phase main: success",
        "        task sub: success",
        "          attempt 1: user_error",
        "            phase load: user_error",
        "              task load: user_error: Down",
        "              default -> build: not taken, as the phase failed",
        '            the flow ends: error, as the phase "load" failed, and nothing handles that',
        "          attempt 2: success",
        "            phase load: success",
        "              task load: success",
        "              default -> build: taken",
        "            phase build: success",
        "              task build: success",
        "            the flow ends: success",
    ]


BROKEN = {
    "refused": [phase("a"), phase("b")],
    "endless": [phase("a", next=[to("b")]), phase("b", next=[to("b")])],
    "failing": [phase("a", next=[to(None, 'variable("unset") == 1'), to(None)])],
    "reads the date": [phase("a", {"key": "day", "set": "day", "from": 'date("N")'})],
    "leads back": [phase("a", job("back", "flow.f"))],
}


@pytest.mark.parametrize("phases", BROKEN.values(), ids=BROKEN)
def test_a_flow_that_the_case_does_not_look_inside_is_one_job(project, phases):
    write_nested(project, "inner", *phases)
    assert "assum" not in run_case(project, {"phases": ["main"]}).expect(0, "No tests for flow.inner.").out
    run_case(project, {"phases": ["main"]}, {"sub": {"message": "Done"}}).expect(0)
    run_case(project, {"phases": ["main", "alert"]}, {"sub": ERROR}).expect(0)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("refused", 'inside "sub": Keboola would refuse the run'),
        ("endless", 'inside "sub": the flow does not end'),
        ("reads the date", "needs a `time`"),
    ],
)
@pytest.mark.parametrize("legacy", [False, True])
def test_what_fails_any_case_does_so_from_inside_too(project, name, reason, legacy):
    write_flow(project, phase("main", job("sub", "flow.inner")), legacy=legacy)
    write_nested(project, "inner", *BROKEN[name])
    run_case(project, {"jobs": ["sub"]}, {"sub": {"inside": {}}}).expect(1, reason)


def test_a_flow_that_reaches_itself_fails_the_case_that_follows_it(project):
    write_nested(project, "inner", phase("a", job("back", "flow.f", retry={})))
    run_case(project, {"status": "success"}, {"sub": {"inside": {"back": {"inside": {}}}}}).expect(
        1, 'inside "sub": inside "back": it is already running, and would wait for itself'
    )


def test_retries_that_multiply_are_bounded(project, monkeypatch):
    monkeypatch.setattr("kbc_iac.flows.simulator.nested_flow.MAX_JOBS", 100)
    retry = {"strategyParams": {"maxRetries": 50}}
    write_parent(project, retry=retry)
    write_nested(project, "inner", phase("load", retry=retry))
    run_case(project, {"status": "success"}, {"sub": LOAD_FAILS}).expect(1, "has not ended after 100 jobs")


def test_the_clock_runs_through_every_level(world):
    now = {"key": "now", "set": "now", "from": 'date("H:i:s")'}
    took = {"key": "took", "set": "took", "from": 'task("sub").job.duration'}
    write_flow(world, phase("a", job("sub", "flow.inner", delay=5), next=[to("b")]), phase("b", now, took))
    write_nested(world, "inner", phase("a", job("old", "flow.old"), next=[to("b")]), phase("b", now))
    branches = phase("left"), phase("right"), phase("last", depends_on=["left", "right"]), phase("aside")
    write_nested(world, "old", *branches, legacy=True)
    seconds = {"left": 20, "right": 30, "last": 10, "aside": 35}
    given = {"old": {"inside": {key: {"duration": number} for key, number in seconds.items()}}}
    expect = {"variables": {"took": 40, "now": "05:00:45"}, **inside(variables={"now": "05:00:45"})}
    run_case(world, expect, {"sub": {"inside": given}}, time="2026-03-02 05:00").expect(0)


@pytest.mark.parametrize(
    ("tolerated", "status", "of_job", "of_task"),
    [(True, "error", "warning", "success"), (False, "terminated", "terminated", "terminated")],
)
def test_the_status_of_a_legacy_flow_is_that_of_its_job(world, tolerated, status, of_job, of_task):
    write_nested(world, "inner", phase("a", job("load", continue_on_failure=tolerated)), legacy=True)
    steps = [to("b", f'task("sub").job.status == "{of_job}"'), to(None)]
    write_flow(world, phase("a", job("sub", "flow.inner"), next=steps), phase("b"))
    expect = {"phases": ["a", "b"], "tasks": {"sub": {"status": of_task}}}
    run_case(world, expect, {"sub": {"inside": {"load": {"status": status}}}}).expect(0)


def test_retry_on_reads_only_the_message_of_the_flow_s_own_job(project):
    write_parent(project, retry={"retryOn": [{"type": "errorMessageContains", "value": "down"}]})
    given = {"inside": {"load": {**ERROR, "message": "down"}}}
    run_case(project, {"tasks": {"sub": {"attempts": 1}}}, {"sub": given}).expect(0, "none of the messages")
    run_case(project, {"tasks": {"sub": {"attempts": 4}}}, {"sub": {**given, "message": "down"}}).expect(0)


def test_each_visit_of_a_loop_has_its_own_nested_run(project):
    again = [to("main", 'phase("main").status != "success"'), to(None)]
    write_flow(project, phase("a", next=[to("main")]), phase("main", job("sub", "flow.inner"), next=again))
    visits = [{"inside": {"jobs": ["load"]}}, {"inside": {"jobs": ["load", "build"]}}]
    run_case(project, {"tasks": {"sub": {"visits": visits}}}, {"sub": {"visits": [LOAD_FAILS, {}]}}).expect(0)


def test_flow_variables_stay_in_their_own_flow(world):
    write_nested(world, "inner", phase("a", job("t", "config.multiply")))
    write_flow(world, phase("a", {"key": "set", "set": "multiplier", "value": "7"}, job("sub", "flow.inner")))
    run_case(world, inside(tasks={"t": {"code": "* 42"}})).expect(0, "do not pass into a nested flow")


def test_a_case_fails_if_it_looks_inside_in_vain(project):
    run_case(project, {"status": "success"}, {"sub": {"inside": {"load": ERROR, "build": {}}}}).expect(
        1, 'inside "sub": a result is given for "build", but that task never ran'
    )
    run_case(project, inside(status="error"), {"sub": ERROR}).expect(1, "so it is one job")
    write_nested(project, "inner", phase("load"), disabled=True)
    run_case(project, inside(status="error")).expect(1, "was not simulated: it started no job")


MISTAKES = [
    ("given: {sub: {inside: {laod: {}}}}", "unknown-task", 'flow.inner has no task "laod"'),
    ("given: {sub: {visits: [{attempts: [{inside: {laod: {}}}]}]}}", "unknown-task", '"load"?'),
    ("given: {sub: {inside: {load: {staus: error}}}}", "unknown-key", 'did you mean "status"?'),
    ("given: {sub: {inside: {load: {atempts: [{}]}}}}", "unknown-key", 'did you mean "attempts"?'),
    ("given: {sub: {inside: {load: {inside: {}}}}}", "misplaced-key", '"load" does not run a flow'),
    ("given: {sub: {status: error, inside: {}}}", "invalid-value", "`status` beside `inside`"),
    ("given: {sub: {attempts: [{}], inside: {}}}", "invalid-value", "`inside` beside `attempts`"),
    ("given: {sub: {attempts: [{inside: {load: {visit: []}}}]}}", "unknown-key", 'did you mean "visits"?'),
    ("expect: {tasks: {sub: {visits: [{inside: {job: []}}]}}}", "unknown-key", 'did you mean "jobs"?'),
    ("given: {sub: {inside: }}", "invalid-value", "has no value"),
    ("expect: {tasks: {sub: {inside: {phases: [main]}}}}", "unknown-phase", "flow.inner has no phase"),
    ("expect: {tasks: {sub: {inside: {phase: [load]}}}}", "unknown-key", 'did you mean "phases"?'),
    ("expect: {tasks: {sub: {inside: {}}}}", "asserts-nothing", "asserts nothing"),
    ("expect: {tasks: {tell: {inside: {jobs: []}}}}", "misplaced-key", "has no `inside`"),
]


@pytest.mark.parametrize(("line", "code", "text"), MISTAKES)
def test_a_mistake_inside_is_one_error_at_its_line(project, line, code, text):
    assert_one_mistake(project, line, code, text)


def test_a_flow_that_no_file_defines_has_no_inside(world):
    write_flow(world, phase("a", job("sub", "keboola.flow/123")))
    run_case(world, inside(jobs=[])).expect(1, '"sub" does not run a flow that the files define')
