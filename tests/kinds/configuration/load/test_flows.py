import json

import pytest

JOB = {"type": "job", "mode": "run", "componentId": "acme.ex", "configId": "11"}
TASKS = {
    "an address": ("run: config.a", JOB),
    "a raw target": ("run: acme.ex/11", JOB),
    "a variable": ("run: '${var.target}'", JOB),
    "inline data": (
        "run: acme.ex, configData: {}",
        {"type": "job", "mode": "run", "componentId": "acme.ex", "configData": {}},
    ),
    "no defaults": ("run: config.a, mode: null, type: null", {"componentId": "acme.ex", "configId": "11"}),
    "Keboola's keys": (
        "run: config.a, mode: debug, delay: 5, variableOverrides: [], novel: null",
        {**JOB, "mode": "debug", "delay": 5, "variableOverrides": [], "novel": None},
    ),
    "keys of rows and sets": (
        "run: config.a, configRowIds: [r, 99], variableValuesId: big",
        {**JOB, "configRowIds": ["22", "99"], "variableValuesId": "33"},
    ),
    "a static number": ("set: x, value: 1.10", {"type": "variable", "name": "x", "value": "1.10"}),
    "an expression": (
        "set: x, from: 'task(\"t\").status'",
        {"type": "variable", "name": "x", "source": {"type": "task", "task": "7", "value": "status"}},
    ),
    "a tree": ("set: x, from: {type: odd}", {"type": "variable", "name": "x", "source": {"type": "odd"}}),
    "a notification": (
        "notify: [a@example.com, 'https://example.com/h', {channel: x}], title: 1",
        {
            "type": "notification",
            "title": "1",
            "recipients": [
                {"channel": "email", "address": "a@example.com"},
                {"channel": "webhook", "address": "https://example.com/h"},
                {"channel": "x"},
            ],
        },
    ),
    "raw": ("task: {type: novel, configId: 5}", {"type": "novel", "configId": "5"}),
}


@pytest.fixture(autouse=True)
def _target(project):
    project.settings('variables = {target = "acme.ex/11"}')
    project.config("a", "id: 11\nrows: [{key: r, id: 22}]\nvariables: {sets: [{key: big, id: 33}]}")


@pytest.mark.parametrize(("written", "inner"), TASKS.values(), ids=TASKS)
def test_tasks(project, written, inner):
    project.flow("f", f"phases: [{{key: p, tasks: [{{key: t, id: 7, {written}}}]}}]")
    assert project.body("flow.f")["tasks"] == [{"id": "7", "name": "t", "phase": "p", "task": inner}]


FLOW = """
    configuration: {other: 1}
    phases:
      - key: one
        id: 1
        name: One
        retry: {strategy: linear}
        tasks:
          - {key: t, enabled: false, colour: red, task: {}}
        next:
          - goto: two
            if: phase("one").status == "success"
          - {id: kept, name: N, goto: nowhere, if: {type: raw}, colour: red}
          - goto: null
      - key: two
        tasks:
          - key: u
            run: flow.f
            retry:
              strategy: linear
"""


def test_phases_and_transitions(project):
    resource = project.flow("f", FLOW).resources()["flow.f"]
    body = resource.content.configuration
    operands = [{"type": "phase", "phase": "1", "value": "status"}, {"type": "const", "value": "success"}]
    transitions = [
        {
            "id": "1-if-two",
            "goto": "two",
            "condition": {"type": "operator", "operator": "EQUALS", "operands": operands},
        },
        {"id": "kept", "name": "N", "goto": "nowhere", "condition": {"type": "raw"}, "colour": "red"},
        {"id": "1-to-end", "goto": None},
    ]
    assert body["phases"] == [
        {"id": "1", "name": "One", "retry": {"strategy": "linear"}, "next": transitions},
        {"id": "two", "name": "two"},
    ]
    assert body["tasks"][0] == {
        "id": "t",
        "name": "t",
        "phase": "1",
        "enabled": False,
        "colour": "red",
        "task": {},
    }
    assert (resource.content.key.component, body["other"]) == ("keboola.flow", 1)
    assert (resource.phase_ids, resource.task_ids) == ({"one": "1", "two": "two"}, {"t": "t", "u": "u"})


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (("phases", 1), 16),
        (("phases", 0, "next", 0, "condition", "operands", 1), 13),
        (("phases", 0, "next", 1, "goto"), 14),
        (("tasks", 1), 18),
        (("tasks", 1, "task", "configId"), 19),
        (("tasks", 1, "task", "retry", "strategy"), 21),
    ],
)
def test_a_compiled_path_leads_to_its_line(project, path, line):
    assert project.flow("f", FLOW).resources()["flow.f"].place(("configuration", *path)) == ("f.yaml", line)


def test_inserting_a_transition_changes_no_other_id(project):
    def ids(*transitions):
        project.flow("f", f"phases: [{{key: p, next: [{', '.join(transitions)}]}}]")
        return [one["id"] for one in project.body("flow.f")["phases"][0]["next"]]

    before = ids("{goto: a, if: 1 == 1}", "{goto: b}")
    assert ids("{goto: b, if: 1 == 2}", "{goto: a, if: 1 == 3}", "{goto: b}")[1:] == before
    assert ids("{goto: a}", "{goto: a}", "{goto: c, id: p-to-a}") == ["p-to-a-2", "p-to-a-3", "p-to-a"]


def test_a_legacy_flow(project):
    project.flow(
        "f",
        """
        legacy: true
        phases:
          - {key: a, id: 1, tasks: [{id: 5, run: config.a}, {id: "6", run: config.a, continue_on_failure: true}]}
          - {key: b, depends_on: [a, 9, c], behavior: {onError: stop}}
          - {key: c, id: "3", depends_on: null, tasks: [{key: t, task: {}, enabled: null, continue_on_failure: null}]}
        """,
    )
    job = {"componentId": "acme.ex", "configId": "11", "mode": "run"}
    config = project.resources()["flow.f"].content
    assert config.key.component == "keboola.orchestrator"
    assert config.configuration == {
        "phases": [
            {"id": 1, "name": "a", "dependsOn": []},
            {"id": "b", "name": "b", "dependsOn": [1, 9, "3"], "behavior": {"onError": "stop"}},
            {"id": "3", "name": "c"},
        ],
        "tasks": [
            {"id": 5, "name": "5", "phase": 1, "continueOnFailure": False, "enabled": True, "task": job},
            {"id": "6", "name": "6", "phase": 1, "continueOnFailure": True, "enabled": True, "task": job},
            {"id": "t", "name": "t", "phase": "3", "task": {}},
        ],
    }


@pytest.mark.parametrize("written", ['"${var.x}"', "'${var.x}'", "${var.x}"])
@pytest.mark.parametrize("value", ['a" or "b', "a' or 'b", "back\\", "two\nlines # é 😀", "1 or 2", ""])
def test_a_value_cannot_change_an_expression(project, written, value):
    condition = json.dumps(f'variable("it\'s") == {written}')
    project.flow("f", f"phases: [{{key: p, next: [{{goto: null, if: {condition}}}]}}]")
    tree = project.body("flow.f", overrides={"x": value})["phases"][0]["next"][0]["condition"]
    assert tree["operands"] == [{"type": "variable", "value": "it's"}, {"type": "const", "value": value}]


def test_a_number_in_an_expression_stays_a_number(project):
    project.settings("variables = {n = 5}").flow(
        "f", "phases: [{key: p, next: [{goto: p, if: '1 > ${var.n}'}]}]"
    )
    assert project.body("flow.f")["phases"][0]["next"][0]["condition"]["operands"][1]["value"] == 5


MISTAKES = {
    "nothing to do": ("tasks: [{key: t}]", "invalid-value"),
    "two things to do": ("tasks: [{key: t, run: config.a, set: x}]", "invalid-value"),
    "no value": ("tasks: [{key: t, set: x}]", "invalid-value"),
    "a value for a job": ("tasks: [{key: t, run: config.a, value: x}]", "misplaced-key"),
    "an unknown target": ("tasks: [{key: t, run: config.b}]", "unknown-address"),
    "an unknown target with data": ("tasks: [{key: t, run: config.b, configData: {}}]", "unknown-address"),
    "a component alone": ("tasks: [{key: t, run: acme.ex}]", "unknown-address"),
    "a target from nowhere": ("tasks: [{key: t, run: '${var.nope}'}]", "unknown-variable"),
    "a row as the target": ("tasks: [{key: t, run: config.a.rows.r}]", "invalid-reference"),
    "two targets": ("tasks: [{key: t, run: config.a, configId: x}]", "conflicting-keys"),
    "a number as a recipient": ("tasks: [{key: t, notify: [1]}]", "invalid-value"),
    "a repeated key": ("tasks: [{key: t, task: {}}, {key: t, task: {}}]", "duplicate-key"),
    "a phase of its own": ("tasks: [{key: t, task: {}, phase: q}]", "misplaced-key"),
    "a legacy task": ("tasks: [{key: t, run: config.a, continue_on_failure: true}]", "misplaced-key"),
    "a legacy phase": ("depends_on: []", "misplaced-key"),
    "no goto": ("next: [{if: 1 == 1}]", "missing-key"),
    "an empty condition": ("next: [{goto: p, if: null}]", "invalid-value"),
    "a bad condition": ("next: [{goto: p, if: 1 >= 2}]", "invalid-expression"),
    "a bad source": ("tasks: [{key: t, set: x, from: 1 == 2}]", "invalid-expression"),
    "two conditions": ("next: [{goto: p, if: 1 == 1, condition: {}}]", "conflicting-keys"),
}


@pytest.mark.parametrize(("rest", "code"), MISTAKES.values(), ids=MISTAKES)
def test_mistakes(project, rest, code):
    assert project.flow("f", f"phases:\n- key: p\n  {rest}").mistakes() == [(code, "f.yaml", 5)]


@pytest.mark.parametrize("rest", ["next: []", "tasks: [{key: t, set: x, value: y}]"])
def test_what_a_legacy_flow_cannot_do(project, rest):
    project.flow("f", f"legacy: true\nphases:\n- key: p\n  {rest}")
    assert project.mistakes() == [("misplaced-key", "f.yaml", 6)]
