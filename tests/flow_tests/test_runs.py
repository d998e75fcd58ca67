"""How a run goes from phase to phase, and how it retries."""

import pytest

from tests.support.flow_projects import job, phase, run_case, to, write_flow

ERROR = {"status": "error"}
FAILED = 'phase("a").status != "success"'


def test_the_start_is_the_phase_that_nothing_leads_to_and_the_first_match_wins(world):
    write_flow(
        world, phase("b"), phase("c"), phase("a", next=[to("c", "1 == 1"), to("b", "2 == 2"), to(None)])
    )
    run = run_case(world, {"phases": ["a", "c"], "status": "success"}).expect(0, "take 1 of 3 transitions")
    assert "phase a: if 2 == 2 -> b" in run.out
    assert "phase a: default -> end" in run.out
    assert "-> c" not in run.out


def test_a_phase_notifies_then_sets_then_runs(world):
    tasks = [
        job("t", "config.multiply"),
        {"key": "one", "set": "x", "from": 'task("tell").status'},
        {"key": "two", "set": "multiplier", "from": 'variable("x")'},
        {
            "key": "tell",
            "notify": ["a@example.com", "https://example.com/h"],
            "title": "Hi",
            "message": "It starts",
        },
        job("off", enabled=False),
    ]
    write_flow(world, phase("a", *tasks))
    tell = {"to": ["https://example.com/h", "a@example.com"], "title": "Hi", "message": "starts"}
    expect = {
        "jobs": ["t"],
        "notifications": ["tell"],
        "tasks": {"t": {"variables": {"multiplier": "success"}}, "tell": tell},
    }
    run_case(world, expect).expect(0)


ENDINGS = {
    "no next": (None, ERROR, ["a"], "error", "is not retried"),
    "default": ([to("b")], ERROR, ["a"], "error", "never takes its default"),
    "handled": ([to("b", FAILED), to(None)], ERROR, ["a", "b"], "success", "has handled its failure"),
    "terminated": (None, {"status": "terminated"}, ["a"], "terminated", ""),
    "warning": ([to("b")], {"status": "warning"}, ["a", "b"], "success", "counts as its task's success"),
    "no match": ([to("b", FAILED)], {}, ["a"], "error", "no transition matches"),
    "unset variable": ([to("b", 'variable("x") == 1'), to(None)], {}, ["a"], "error", "cannot be evaluated"),
    "task that has not run": (
        [to("b", 'task("b").status == "x"'), to(None)],
        {},
        ["a"],
        "error",
        "cannot be evaluated",
    ),
    "status sees an uncreated job": (
        [to("b", 'task("a").status == "user_error"'), to(None)],
        {"status": "not_created"},
        ["a", "b"],
        "success",
        "",
    ),
    "job.status misses it": (
        [to("b", 'task("a").job.status == "error"'), to(None)],
        {"status": "not_created"},
        ["a"],
        "error",
        "`job` is null",
    ),
}


@pytest.mark.parametrize(("steps", "given", "phases", "status", "assumed"), ENDINGS.values(), ids=ENDINGS)
def test_how_a_run_ends(world, steps, given, phases, status, assumed):
    write_flow(world, phase("a", next=steps), *([phase("b")] if steps else []))
    run_case(world, {"phases": phases, "status": status}, {"a": given}).expect(0, assumed)


# In phase a, `good` succeeds after a minute and `bad` fails.
CONDITIONS = [
    ('task("good").job.duration == 60', True, None),
    ('task("good").job.duration != 60', False, None),
    ('task("good").job.duration > 60', False, None),
    ('task("good").job.duration < 61', True, None),
    ('task("good").job.duration == "60"', True, "compared as a number"),
    ('task("good").job.duration < "100"', True, "compared as a number"),
    ('"9" < "10"', True, "compared as a number"),
    ('"2026-01-02" > "2026-01-01"', True, "character by character"),
    ('"a" == "A"', False, "are case-sensitive"),
    ("true == 1", False, "different types"),
    ('task("good").job.nothing == ""', False, "Null equals only null"),
    ('task("good").job.nothing < 1', False, "Null equals only null"),
    ('task("bad").status in ["terminated", "application_error"]', True, None),
    ('task("good").status in const(["terminated"])', False, None),
    ('task("bad").job.status == "error" and task("bad").job.result.error.type == "application"', True, None),
    ('contains(task("bad").job.result.message, "TIMED")', True, None),
    ('contains("timed", task("bad").job.result.message)', False, None),
    ("1 == 1 and 1 == 2", False, None),
    ("1 == 2 or 1 == 1", True, None),
    ('1 == 1 or variable("unset") == 1', True, "stop at the first operand"),
    ('all_tasks_in_phase("a", task("*").status == "success")', False, None),
    ('all_tasks_in_phase("a", task("*").phaseId == "a")', True, None),
    ('any_tasks_in_phase("a", task("*").status == "success")', True, None),
    ('any_tasks_in_phase("a", task("*").taskId == "before")', False, None),
    ('any_tasks_in_any_phase(task("*").taskId == "before")', True, None),
    ('any_tasks_in_any_phase(task("*").taskId == "yes")', False, None),
    ('continue_on_failure("a", ["bad", "before"])', True, None),
    ('continue_on_failure("a", ["good"])', False, None),
    ('count(task("good").job.duration) == 1', False, "wrong type"),
    ('task("good", "sum(job.nothing)") == 0', False, "cannot be evaluated"),
]


@pytest.mark.parametrize(("condition", "holds", "assumed"), CONDITIONS)
def test_conditions(world, condition, holds, assumed):
    write_flow(
        world,
        phase("before", next=[to("a")]),
        phase(
            "a",
            job("good"),
            job("bad"),
            retry={"strategyParams": {"maxRetries": 0}},
            next=[to("yes", condition), to(None)],
        ),
        phase("yes"),
    )
    given = {"good": {"duration": 60}, "bad": {"status": "application_error", "message": "It timed out"}}
    run = run_case(world, {"phases": ["before", "a", *["yes"] * holds]}, given).expect(0, assumed or "")
    if assumed is None:
        assert run.out.count("\n  [") == holds  # only that the failure is handled


def retry(count=None, **tests):
    limit = {} if count is None else {"strategyParams": {"maxRetries": count}}
    return {"retry": {**limit, "retryOn": [{"type": kind, "value": value} for kind, value in tests.items()]}}


RETRIES = {
    "none": ({}, {}, 1),
    "defaults": ({"retry": {}}, {}, 4),
    "of the phase": ({}, retry(2), 3),
    "the task's wins": (retry(1), retry(5), 2),
    "and is not merged": (retry(), retry(5, errorMessageExact="other"), 4),
    "zero": (retry(0), retry(5), 1),
    "contains ignores case": (retry(errorMessageContains="TIMED"), {}, 4),
    "exact minds it": (retry(errorMessageExact="it timed out"), {}, 1),
    "alternatives": (retry(errorMessageContains="other", errorMessageExact="It timed out"), {}, 4),
}


@pytest.mark.parametrize(("of_task", "of_phase", "attempts"), RETRIES.values(), ids=RETRIES)
def test_retries(world, of_task, of_phase, attempts):
    write_flow(world, phase("a", job("a", **of_task), **of_phase))
    given = {"a": {"status": "error", "message": "It timed out"}}
    run_case(world, {"status": "error", "tasks": {"a": {"attempts": attempts}}}, given).expect(0)


def test_the_clock_follows_the_slowest_job_with_its_delays(world):
    write_flow(
        world,
        phase("a", job("slow", delay="60", retry={}), job("quick"), next=[to("b")]),
        phase("b", {"key": "now", "set": "now", "from": 'date("H:i:s T")'}),
    )
    given = {"slow": {"attempts": [{**ERROR, "duration": 5}, {"duration": 100}]}, "quick": {"duration": 30}}
    top = {"time": "2026-03-29T00:59:00Z", "timezone": "Europe/Prague"}
    run_case(world, {"variables": {"now": "03:01:55 CEST"}}, given, **top).expect(0, "time zone")
    run_case(world, {"status": "success"}).expect(1, "needs a `time`")


def test_a_loop_takes_a_result_for_each_visit_and_is_bounded(world):
    again = to("poll", 'task("poll").job.result.message != "ready"')
    write_flow(
        world, phase("a", next=[to("poll")]), phase("poll", job("poll", retry={}), next=[again, to(None)])
    )
    given = {"poll": {"visits": [{"attempts": [ERROR, {}]}, {}, {"message": "ready"}]}}
    visits = [{"attempts": 2}, {"attempts": 1}, {"message": "ready"}]
    expect = {
        "phases": ["a", "poll", "poll", "poll"],
        "tasks": {"poll": {"status": "success", "visits": visits}},
    }
    run_case(world, expect, given).expect(0)
    run_case(world, {"tasks": {"poll": {"attempts": 1}}}, given).expect(
        1, "visit 1: attempts: expected 1, but got 2"
    )
    run_case(world, {"tasks": {"poll": {"visits": visits[:2]}}}, given).expect(
        1, "visits: expected 2, but got 3"
    )
    run_case(world, {"status": "error"}).expect(1, 'came to the phase "poll" 100 times', "81 more visits")


def test_endless_retries_are_bounded(world):
    write_flow(world, phase("a", **retry(10**12)))
    run_case(world, {"status": "error"}, {"a": ERROR}).expect(1, "after 1000 attempts")


@pytest.mark.parametrize(
    ("phases", "reason"),
    [
        ([phase("a"), phase("b")], "exactly one first step"),
        ([phase("a", next=[to("a")])], "exactly one first step"),
        ([phase("a", next=[to("gone")])], '"gone", which is not a phase'),
        ([phase("a", job("x", id="1"), job("y", id="1"))], "another task has the same id"),
    ],
)
def test_a_run_that_keboola_refuses_passes_no_test(world, phases, reason):
    write_flow(world, *phases)
    run_case(world, {"status": "error"}).expect(1, "Keboola would refuse the run", reason)


@pytest.mark.parametrize(
    ("given", "phases", "status"),
    [
        ({}, ["1", "2", "side", "3"], "success"),
        ({"may-fail": ERROR}, ["1", "2", "side", "3"], "warning"),
        ({"1": ERROR, "may-fail": ERROR}, ["1"], "error"),
        ({"2": ERROR}, ["1", "2", "side"], "error"),
    ],
)
def test_a_legacy_flow(world, given, phases, status):
    write_flow(
        world,
        phase("3", depends_on=["2"]),
        phase("1", job("1"), job("may-fail", continue_on_failure=True)),
        phase("2", depends_on=["1"]),
        phase("side", depends_on=["1"]),
        legacy=True,
    )
    expect = {"phases": [int(key) if key.isdigit() else key for key in phases], "status": status}
    run = run_case(world, expect, given).expect(0)
    assert ("still run" in run.out) == ("2" in given)
