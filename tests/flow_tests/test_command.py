"""What `kbc-iac test` refuses, and what it reports."""

import re
import shutil
from xml.etree import ElementTree

import pytest
import yaml

from kbc_iac.flows.simulator.assumptions import Assumption
from tests.support.flow_projects import MULTIPLY, assert_one_mistake, job, phase, run_case, to, write_flow
from tests.support.world import REPOSITORY

TELL = {"key": "tell", "notify": ["a@example.com"], "title": "Failed"}


@pytest.fixture
def project(world):
    steps = [to("alert", 'phase("load").status != "success" or task("orders").job.duration > 60'), to(None)]
    setter = {"key": "set", "set": "multiplier", "value": "1000"}
    write_flow(
        world, phase("load", setter, job("orders", "config.multiply"), next=steps), phase("alert", TELL)
    )
    return world


@pytest.mark.parametrize("environment", ["local", "prod"])
def test_the_example_passes_and_takes_every_transition(world, environment):
    shutil.copytree(REPOSITORY / "projects/shop", world.directory, dirs_exist_ok=True)
    world.environ = {}
    assert (
        "None takes"
        not in world.run("test", "--env", environment).expect(0, "the tests take", " 0 failed").out
    )


def test_the_manual_has_an_example_that_passes_and_lists_every_assumption(world):
    shutil.copytree(REPOSITORY / "projects/shop", world.directory, dirs_exist_ok=True)
    page = (REPOSITORY / "docs/reference/flow-tests.md").read_text(encoding="utf-8")
    _, expect = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL))
    new_orders = {"orders": {"tables": [{"id": "in.c-shop.orders", "importedRowsCount": 1}]}}
    case = {"name": "The manual's", "time": "2026-03-02 05:15", "given": new_orders, **expect}
    world.write({"flows/nightly.test.yaml": {"flow": "flow.nightly", "cases": [case]}})
    world.run("test").expect(0, "1 passed")
    assert [one.value for one in Assumption if f"- {one.value}\n" not in page] == []


MISTAKES = [
    ("expct: {status: success}", "unknown-key", 'did you mean "expect"?'),
    ("expect: {status: success, phase: [load]}", "unknown-key", 'did you mean "phases"?'),
    ("expect: {tasks: {orders: {atempts: 1}}}", "unknown-key", 'did you mean "attempts"?'),
    ("expect: {phases: [laod]}", "unknown-phase", 'did you mean "load"?'),
    ("expect: {jobs: [order]}", "unknown-task", 'did you mean "orders"?'),
    ("expect: {tasks: {order: {attempts: 1}}}", "unknown-task", 'did you mean "orders"?'),
    ("expect: {variables: {multiplyer: 1}}", "unknown-variable", 'did you mean "multiplier"?'),
    ("expect: {tasks: {orders: {rows: {x: {code: a}}}}}", "unknown-row", 'no row "x"'),
    ("expect: {jobs: [tell]}", "invalid-reference", "is a notification task"),
    ("expect: {tasks: {tell: {attempts: 0}}}", "misplaced-key", "has no `attempts`"),
    ("expect: {}", "asserts-nothing", "asserts nothing"),
    ("expect: {tasks: {orders: {}}}", "asserts-nothing", "asserts nothing"),
    ("expect: {tasks: {orders: {visits: [{}]}}}", "asserts-nothing", "asserts nothing"),
    ("expect: {tasks: {}}", "invalid-value", "is empty"),
    ("expect: {tasks: {orders: {code: ' '}}}", "invalid-value", "is empty"),
    ("expect: {status: success, notifications: }", "invalid-value", "has no value"),
    ("expect: {status: ok}", "invalid-value", "'success'"),
    ("expect: {status: '${var.nothing}'}", "unknown-variable", "nothing"),
    ("given: {order: {}}", "unknown-task", 'did you mean "orders"?'),
    ("given: {orders: {tables: [{id: a, importedRowCount: 1}]}}", "unknown-key", '"importedRowsCount"?'),
    ("given: {orders: {status: error, attempts: [{}]}}", "invalid-value", "`status` beside `attempts`"),
    ("given: {orders: {job: {status: error}}}", "invalid-value", "write `status` beside `job`"),
    ("time: Monday", "invalid-value", "2026-01-31 05:15"),
]


@pytest.mark.parametrize(("line", "code", "text"), MISTAKES)
def test_a_mistake_is_one_error_at_its_line(project, line, code, text):
    assert_one_mistake(project, line, code, text)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("", "has no tests"),
        ("flow: [", "f.test.yaml:"),
        ("flow: flow.f\ncases: []", "`cases` is empty"),
        ("flow: flow.ff\ncases: [{name: a, expect: {jobs: []}}]", 'did you mean "flow.f"?'),
        ("flow: flow.f\ntimezone: Europe/Praha\ncases: [{name: a, expect: {jobs: []}}]", '"Europe/Prague"?'),
        ("flow: flow.f\ncases: [&a {name: a, expect: {jobs: []}}, *a]", "two cases have the name"),
    ],
)
def test_a_file_that_cannot_run_is_an_error_in_junit_too(project, tmp_path, content, text):
    project.write({"f.test.yaml": content})
    project.run("test", "--junit", tmp_path / "out.xml").expect(1, text)
    assert text in ElementTree.parse(tmp_path / "out.xml").findtext(".//error")


@pytest.mark.parametrize(
    ("expect", "text"),
    [
        ({"status": "error"}, 'status: expected "error", but got "success"'),
        ({"phases": ["alert", "load"]}, 'but got ["load", "alert"]'),
        ({"jobs": []}, 'jobs: expected [], but got ["orders"]'),
        ({"notifications": []}, 'but got ["tell"]'),
        ({"variables": {"multiplier": 100}}, 'but got "1000"'),
        ({"tasks": {"orders": {"status": "user_error"}}}, 'but got "success"'),
        ({"tasks": {"orders": {"message": "late"}}}, "is not in the message"),
        ({"tasks": {"orders": {"variables": {"other": "1"}}}}, 'receives no variable "other"'),
        ({"tasks": {"orders": {"code": "* 100"}}}, 'SELECT "second" * 1000 FROM t;'),
        ({"tasks": {"orders": {"configuration": {"parameters": {"x": None}}}}}, "no such key"),
        ({"tasks": {"orders": {"configuration": {"parameters": {"blocks": []}}}}}, "expected []"),
        ({"tasks": {"tell": {"to": "b@example.com"}}}, 'but got ["a@example.com"]'),
        ({"tasks": {"tell": {"title": "Fail"}}}, 'but got "Failed"'),
    ],
)
def test_every_expectation_can_fail(project, expect, text):
    run_case(project, expect, {"orders": {"duration": 61}}).expect(1, text, "0 passed, 1 failed")


def test_a_failure_shows_why_each_condition_went_as_it_did(project):
    project.write(
        {
            "f.test.yaml": """
            flow: flow.f
            cases:
              - name: Slow
                given: {orders: {duration: 60}}
                expect:
                  tasks: {tell: {title: Failed}}
            """
        }
    )
    assert project.run("test").expect(1).out.splitlines()[:14] == [
        "f.test.yaml (flow.f)",
        "  FAILED  Slow  (assumes 1)",
        '    f.test.yaml:6: task "tell": it never ran',
        "    What happened:",
        "      phase load: success",
        '        task set: sets multiplier to "1000"',
        "        task orders: success",
        '          receives multiplier = "1000" (a flow variable)',
        '        if phase("load").status != "success" or task("orders").job.duration > 60 -> alert: false',
        '          phase("load").status is "success"',
        '          task("orders").job.duration is 60',
        "        default -> end: taken",
        "      the flow ends: success",
        "",
    ]


def test_validate_reports_a_mistake_in_a_test_and_a_plan_does_not_mind_it(project):
    project.write({"f.test.yaml": "flow: flow.f\ncases:\n  - {name: a, expect: {phases: [laod]}}"})
    project.run("validate").expect(1, "f.test.yaml:3: error[unknown-phase]")
    project.run("plan").expect(0)


def test_a_result_for_a_task_that_never_ran_fails_the_case(world):
    write_flow(world, phase("a", next=[to("b", "1 == 2"), to(None)]), phase("b"))
    run_case(world, {"status": "success"}, {"b": {"status": "error"}}).expect(
        1, '"b", but that task never ran'
    )


def test_the_body_of_an_unknown_target_cannot_be_asserted(world):
    write_flow(world, phase("a", job("a", "keboola.ex-http/123")))
    run_case(world, {"jobs": ["a"]}).expect(0)
    run_case(world, {"tasks": {"a": {"code": "x"}}}).expect(1, "no file defines")


def test_an_address_chooses_one_flow_and_no_tests_is_no_failure(project):
    project.run("test").expect(0, "There are no flow tests")
    project.write({"other.yaml": {"kind": "flow", "name": "Other", "phases": [phase("a")]}})
    run_case(project, {"status": "error"}).expect(1, "No tests for flow.other.")
    project.run("test", "flow.other").expect(0, "There are no flow tests")
    project.run("test", "flow.othr").expect(1, 'did you mean "flow.other"?')


def test_a_file_may_be_meant_for_other_environments(world):
    world.settings(environment="[environments.local]\nsandbox = true")
    write_flow(world, phase("a"), environments=["prod"])
    run_case(world, {"jobs": ["a"]}, None, "--env", "local").expect(1, "error[not-in-environment]")
    run_case(world, {"jobs": ["a"]}, None, "--env", "local", environments=["prod"]).expect(0, "Skipped")
    world.run("test", "--env", "prod").expect(0, "1 passed")
    run_case(world, {"jobs": ["a"]}, None, "--env", "prod", environments=["prd"]).expect(1, '"prod"?')


def test_junit_is_valid_whatever_the_names_hold(project, tmp_path):
    cases = [
        {"name": '<a> & "b" ]]> \x1b[31m \x00 \uffff ž', "expect": {"status": "error"}},
        {"name": "::error::fine", "expect": {"status": "success"}},
    ]
    project.write({"f.test.yaml": {"flow": "flow.f", "cases": cases}})
    assert "\x1b" not in project.run("test", "--junit", tmp_path / "new/out.xml").expect(1).out
    suite = ElementTree.parse(tmp_path / "new/out.xml").find("testsuite")
    failed, passed = suite
    assert (suite.get("tests"), suite.get("failures"), passed.find("failure")) == ("2", "1", None)
    assert failed.get("name") == r'<a> & "b" ]]> \u001b[31m \u0000 \uffff ž'
    assert "the flow ends: success" in failed.findtext("failure")
    assert Assumption.OWN_PHASE.value in passed.findtext("system-out")


@pytest.mark.parametrize("value", ["hush-1", 'hush"\\<&>hush', "hush\nhush"])
def test_sensitive_variables_are_masked_everywhere(world, tmp_path, value):
    world.settings('sensitive = ["key"]')
    world.environ["KBC_VAR_key"] = value
    tell = {**TELL, "notify": ["https://example.com/${var.key}"], "title": "${var.key}"}
    setter = {"key": "set", "set": "multiplier", "value": "${var.key}"}
    steps = [to(None, 'variable("multiplier") != "${var.key}"'), to(None)]
    tasks = tell, setter, job("t", "config.multiply"), job("outside", "keboola.ex-http/${var.key}")
    write_flow(world, phase("a", *tasks, next=steps), name="Of ${var.key}")
    world.write({"multiply.yaml": {**MULTIPLY, "name": "${var.key}"}})
    expect = {"variables": {"multiplier": "x"}, "tasks": {"t": {"code": "not ${var.key}"}}}
    outputs = [
        run_case(world, expect, None, "--junit", tmp_path / "out.xml").expect(1).text,
        (tmp_path / "out.xml").read_text(encoding="utf-8"),
        run_case(world, {"phases": ["${var.key}"]}).expect(1).text,
        *(world.run("explain", address).expect(0).text for address in ("flow.f", "config.multiply")),
        *(world.run("graph", *address).expect(0).text for address in (["flow.f"], [])),
    ]
    assert [text for text in outputs if "hush" in text or "(sensitive)" not in text] == []
