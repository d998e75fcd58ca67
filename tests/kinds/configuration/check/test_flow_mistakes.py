"""Mistakes in a flow that fail silently, each beside a correct flow that looks much like it."""

import pytest

from tests.support.flow_projects import PLAIN, job, phase, run_case, to, write_flow

TELL = {"key": "tell", "notify": ["a@example.com"], "title": "Hi"}


def findings(world):
    found = world.run("validate", "--format", "json").expect(0).json["diagnostics"]
    return [(one["code"], one["message"], one["hint"]) for one in found]


def asks(world, condition, *tasks):
    write_flow(world, phase("a", job("load"), *tasks, next=[to("b", condition), to(None)]), phase("b"))
    return findings(world)


TABLES = "job.result.output.tables"
PATHS = [  # a mistake, a piece of its hint, and the path that was meant
    ("job.result.mesage", 'did you mean "message"?', "job.result.message"),
    ("job.result.error_message", 'did you mean "errorMessage"?', "job.result.errorMessage"),
    ("job.result.ouput.tables[0].id", 'did you mean "output"?', f"{TABLES}[0].id"),
    ("job.result.tables[0].id", f'did you mean "{TABLES}"?', "job.result.input.tables[0].id"),
    (f"sum({TABLES}[].importedRowCount)", '"importedRowsCount"?', f"sum({TABLES}[].importedRowsCount)"),
    (f"{TABLES}[?Id=='x'][].name | [0]", 'did you mean "id"?', f"{TABLES}[?id=='x'][].name | [0]"),
    (f"{TABLES}[?id=='x'] | [0].nmae", 'did you mean "name"?', f"{TABLES}[?id=='x'] | [0].name"),
    (f"max_by({TABLES}[:2], &rows).id", 'it has "id", "name"', f"max_by({TABLES}[:2], &name).id"),
    (f"sort_by({TABLES}, &id)[0].ids", 'did you mean "id"?', f"sort_by({TABLES}, &id)[0].id"),
    (f"{TABLES}.id", f"write `{TABLES}[0].id`", f"{TABLES}[*].id"),
    ("job.result.message.text", "a single value", "job.result.artifacts.text"),
    ("job.result.eror.type || 'x'", 'did you mean "error"?', "job.result.error.type || 'x'"),
]


@pytest.mark.parametrize(("wrong", "hint", "right"), PATHS)
def test_a_mistyped_path_under_the_result(world, wrong, hint, right):
    [(code, _, given_hint)] = asks(world, f'task("load", "{wrong}") == 1')
    assert (code, hint in given_hint) == ("unknown-result-field", True), given_hint
    assert asks(world, f'task("load", "{right}") == 1') == []


@pytest.mark.parametrize(
    "path",
    [
        f"sum({TABLES}[].metrics[?name=='importedRowsCount'][].value)",
        "job.result.output.variables[?name=='environment'] | [0].value",
        f"{TABLES}[].{{rows: importedRowsCount}} | [0].rows",
        f"map(&importedRowsCount, {TABLES})",
        f"{TABLES}[].columns[].name",
        "job.result.*.tables[].id",
        "job.result.images[0][0].digests",
        "job.result.phases[0].status",
    ],
)
def test_a_path_whose_shape_is_open_or_made_on_the_way_is_left_alone(world, path):
    assert asks(world, f'task("load", "{path}") == 1') == []


def every(test):
    return f'all_tasks_in_phase("a", {test})'


JOB_IS_OK = 'task("*").job.status == "success"'
WILDCARDS = [  # a mistake, and a twin that works beside a notification
    (every(JOB_IS_OK), every('task("*").status == "success"')),
    (every('task("*").job.status in ["success"]'), every('task("*").job.status != "error"')),
    (every('task("*").job.duration < 60'), every('task("*", "job.duration || `0`") < 60')),
    (every(f'count(task("*").{TABLES}) > 0'), every(f'count(task("load").{TABLES}) > 0')),
    (every(f'task("*", "length({TABLES})") > 0'), every(f'task("*", "length({TABLES} || `[1]`)") > 0')),
    (every(f'{JOB_IS_OK} and task("*").taskId != "x"'), every(f'{JOB_IS_OK} or task("*").taskId == "tell"')),
    (
        'any_tasks_in_phase("a", task("*").job.status != "success")',
        'any_tasks_in_phase("a", task("*").job.status == "error")',
    ),
    (
        'any_tasks_in_any_phase(task("*").job.status != "success")',
        'any_tasks_in_any_phase(task("*").job.status == "error")',
    ),
]


@pytest.mark.parametrize(("wrong", "right"), WILDCARDS)
def test_a_condition_on_the_job_of_every_task_where_some_have_none(world, wrong, right):
    [(code, message, _)] = asks(world, wrong, TELL)
    assert (code, '`job` is null for "tell"' in message) == ("wildcard-without-job", True)
    assert asks(world, right, TELL) == []
    assert asks(world, wrong, TELL | {"enabled": False}) == []


def test_the_simulator_agrees_that_such_a_condition_is_never_true(world):
    [(_, message, _)] = asks(world, every(JOB_IS_OK), TELL)
    assert message.endswith("all_tasks_in_phase() is never true")
    run_case(world, {"phases": ["a"]}).expect(0)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ({"set": "x", "value": ""}, {"set": "x", "value": " "}),
        ({"set": "x", "value": "${var.nothing}"}, {"set": "x", "value": "0"}),
        ({"set": "x", "from": '""'}, {"set": "x", "from": '"a"'}),
        ({"set": "x", "value": ""}, {"set": "x", "value": "", "enabled": False}),
        ({"task": {"type": "variable", "name": "", "value": "1"}}, {"set": "x", "value": "1"}),
    ],
)
def test_an_empty_set(world, wrong, right):
    world.settings('[variables]\nnothing = ""')
    for task, codes in ((wrong, ["empty-flow-variable"]), (right, [])):
        write_flow(world, phase("a", {"key": "set", **task}, job("load")), allow=["unused-flow-variable"])
        assert [code for code, _, _ in findings(world)] == codes


def test_a_conditional_flow_never_sends_the_notification_of_a_warning(world):
    flow = """
        kind: flow
        name: F
        phases: [{key: a, tasks: [{key: a, run: config.plain}]}]
        notifications:
          - {event: job-failed, to: a@example.com}
          - to: [a@example.com, b@example.com]
            event: job-succeeded-with-warning
        """
    warned = [{"event": "job-succeeded-with-warning", "to": "a@example.com"}]
    world.write({"f.yaml": flow, "plain.yaml": PLAIN | {"notifications": warned}})

    run = world.run("validate").expect(0, "f.yaml:7: warning[notification-never-sent]")

    assert run.text.count("warning[") == 1
    world.edit("f.yaml", "name: F", "name: F\nlegacy: true")
    assert findings(world) == []
