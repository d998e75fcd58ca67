import pytest

from kbc_iac.flows.checks import check_flow
from kbc_iac.flows.expressions import FlowNames
from kbc_iac.flows.flow_graph import Flow
from tests.flows.builders import (
    EVERY_CONSTRUCT,
    REMOVED,
    changed,
    computed,
    flow,
    job,
    legacy,
    notify,
    phase,
    static,
    when,
)

OK = 'phase("a").status == "success"'
TRUE = when("1 == 1")["condition"]
ONE = {"type": "const", "value": 1}
SIMPLE = flow(phase("a", "b"), phase("b"))
TASK = ("tasks", 0, "task")
CONDITION = ("phases", 0, "next", 0, "condition")
ALL_OK = 'all_tasks_in_phase("a", task("*").status == "success")'


def verdict(body, **kind):
    return [(found.severity, found.code, found.path) for found in check_flow(Flow(body, FlowNames(), **kind))]


def one(task):
    return flow(phase("a", t=task))


def asks(condition, **tasks):
    return flow(phase("a", when(condition, "b"), "b", **tasks), phase("b"))


def diamond(condition, **tasks):
    """Some runs go from a to c through b."""
    return flow(phase("a", when(OK, "b"), "c"), phase("b", "c", **tasks), phase("c", when(condition), None))


def with_operands(condition, *operands):
    return asks({**when(condition)["condition"], "operands": list(operands)})


def function(*operands):
    return {"type": "function", "function": "DATE", "operands": list(operands)}


def inline(value):
    return {"values": [{"name": "x", "value": value}]}


TEXT = {"type": "const", "value": "Y"}
SOURCE = (*TASK, "source")
FIRST = (*CONDITION, "operands", 0)
READ_IN_C = ("phases", 2, "next", 0, "condition", "operands", 0)

# fmt: off
ERRORS = [  # code, where, a flow that trips the rule, a twin that does not
    ("missing-field", TASK, changed(SIMPLE, (*TASK, "mode"), REMOVED),
     changed(SIMPLE, (*TASK, "type"), REMOVED)),
    ("missing-field", TASK, changed(SIMPLE, (*TASK, "configId"), REMOVED), one(job(configData={}))),
    ("wrong-type", (*TASK, "variableOverrides"), one(job(variableOverrides="x")),
     one(job(variableOverrides=[]))),
    ("invalid-value", ("phases",), flow(), SIMPLE),
    ("invalid-value", (*TASK, "mode"), one(job(mode="go")), one(job())),
    ("value-or-source", TASK, one({**static("x"), "source": ONE}), one(computed("x", ONE))),
    ("value-as-condition", CONDITION, asks(ONE), asks(TRUE)),
    ("duplicate-phase", ("phases", 2, "id"), flow(phase("a", "b"), phase("b"), phase("b", t=notify())),
     SIMPLE),
    ("duplicate-task", ("tasks", 1, "id"), flow(phase("a", "b", t=job()), phase("b", t=job())), SIMPLE),
    ("unknown-phase", ("phases", 0, "next", 0, "goto"), flow(phase("a", when(OK, "z"), None)), asks(OK)),
    ("unknown-phase", ("tasks", 0, "phase"),
     changed(asks(OK, t=job(), u=notify()), ("tasks", 0, "phase"), "z"), asks(OK, t=job(), u=notify())),
    ("no-entry-phase", ("phases",), flow(phase("a", "a")), flow(phase("b"), phase("a", "b"))),
    ("several-entry-phases", ("phases", 1), flow(phase("a"), phase("b")), SIMPLE),
    ("no-enabled-task", ("phases", 0), flow(phase("a", off=job())), flow(phase("a", off=job(), t=job()))),
    ("no-default-transition", CONDITION[:-1], flow(phase("a", when(OK))), flow(phase("a", when(OK), None))),
    ("transition-after-default", ("phases", 0, "next", 1), flow(phase("a", None, when(OK))), asks(OK)),
    ("operand-count", (*CONDITION, "operands"), with_operands(OK, ONE), with_operands(OK, ONE, ONE)),
    ("operand-count", (*CONDITION, "operands"), with_operands(f"all_of({OK})"), asks(f"all_of({OK})")),
    ("operand-count", (*CONDITION, "operands"), with_operands(ALL_OK, TRUE, TRUE), asks(ALL_OK)),
    ("operand-count", (*SOURCE, "operands"),
     one(computed("x", function(TEXT, TEXT))), one(computed("x", function(TEXT)))),
    ("operator-as-value", (*SOURCE, "operands", 0), one(computed("x", function(TRUE))),
     one(computed("x", "[1]"))),
    ("operator-as-value", SOURCE, one(computed("x", TRUE)), one(computed("x", ONE))),
    ("unknown-phase", (*CONDITION, "phase"), asks(ALL_OK.replace('"a"', '"z"')), asks(ALL_OK)),
    ("unknown-task", (*FIRST, "task"), asks('task("z").job.id == 1'), asks('task("a1").job.id == 1')),
    ("misplaced-wildcard", (*FIRST, "task"),
     asks('task("*").job.id == 1'), asks('any_tasks_in_any_phase(task("*").job.id == 1)')),
    ("reads-too-early", FIRST, asks(OK.replace('"a"', '"b"')), asks(OK)),
    ("reads-too-early", SOURCE,
     flow(phase("a", x=computed("x", 'task("t").job.id'), t=job())),
     flow(phase("a", x=computed("x", 'task("t").status'), t=notify()))),
    ("variable-not-set", FIRST,
     asks('variable("x") == 1', off=static("x"), t=job()), asks('variable("x") == 1', x=static("x"))),
    ("variable-not-set", SOURCE,
     flow(phase("a", y=computed("y", 'variable("x")'), x=static("x"))),
     flow(phase("a", x=static("x"), y=computed("y", 'variable("x")')))),
    ("invalid-jmespath", (*FIRST, "value"), asks('task("a1", "job[") > 1'), asks('task("a1", "job[]") > 1')),
    ("conflicting-variable-values", (*TASK, "variableValuesData"),
     one(job(variableValuesId="1", variableValuesData=inline("1"))),
     one(job(variableValuesData=inline("1")))),
    ("empty-variable-value", (*TASK, "variableValuesData", "values", 0, "value"),
     one(job(variableValuesData=inline(""))), one(job(variableValuesData=inline(0)))),
    ("invalid-recipient", (*TASK, "recipients", 0, "address"),
     one(notify("https://example.com")), one(notify("https://example.com", "webhook"))),
    ("invalid-recipient", (*TASK, "recipients", 0, "address"), one(notify(channel="webhook")), one(notify())),
    ("invalid-delay", (*TASK, "delay"), one(job(delay="5m")), one(job(delay="5"))),
    ("plaintext-secret", (*TASK, "configData", "#p"),
     one(job(configData={"#p": "hunter2"})), one(job(configData={"#p": "${secret.P}"}))),
]
WARNINGS = [
    ("number-for-text", (*TASK, "value"), one(static("x", 3600)), one(static("x", "3600"))),
    ("number-for-text", ("tasks", 0, "id"), changed(SIMPLE, ("tasks", 0, "id"), 1), SIMPLE),
    ("empty-field", CONDITION, changed(SIMPLE, CONDITION, None), SIMPLE),
    ("plain-recipient", (*TASK, "recipients", 0), one(notify(recipients=["a@example.com"])), one(notify())),
    ("unusual-mode", (*TASK, "mode"), one(job(mode="debug")), one(job())),
    ("empty-phase", ("phases", 0), changed(SIMPLE, ("tasks", 0), REMOVED), SIMPLE),
    ("variable-maybe-unset", READ_IN_C,
     diamond('variable("x") == 1', x=static("x")),
     flow(phase("a", "b", x=static("x")), phase("b", when('variable("x") == 1'), None))),
    ("unknown-path", (*FIRST, "value"),
     asks('task("a1", "sum(result.tables[].rows)") > 1'),
     asks('task("a1", "max_by(job.result.output.tables[?id==\'x\'][:2], &name) | name") > 1')),
    ("unknown-path", (*FIRST, "value"), asks('task("t").job.id == 1', t=notify()),
     asks('task("a1").job.id == 1')),
    ("unknown-path", (*FIRST, "value"), asks('task("a1").job.output.tables[0].id == 1'),
     asks('task("a1").job.result.output.tables[0].id == 1')),
    ("unknown-function", (*FIRST, "value"), asks('task("a1", "count(job.result.images[:2])") > 1'),
     asks('task("a1", "length(job.result.images[:2])") > 1')),
    ("unreachable-phase", ("phases", 1), flow(phase("a"), phase("b", "b")), SIMPLE),
    ("endless-flow", ("phases",), flow(phase("a", "b"), phase("b", "b")), SIMPLE),
    ("phase-loop", ("phases", 1, "next", 0, "goto"),
     flow(phase("a", "b"), phase("b", when(OK, "b"), None)), flow(phase("b"), phase("a", "b"))),
    ("duplicate-transition", ("phases", 0, "next", 1, "id"),
     changed(asks(OK), ("phases", 0, "next", 1, "id"), "a-0"), asks(OK)),
    ("negative-number", (*TASK, "retry", "strategyParams", "maxRetries"),
     one(job(retry={"strategyParams": {"maxRetries": -1}})),
     one(job(retry={"strategyParams": {"maxRetries": 0}}))),
    ("reads-disabled-task", (*FIRST, "task"),
     asks('task("off").job.id == 1', off=job(), t=job()), asks('task("t").job.id == 1', off=job(), t=job())),
    ("reads-skipped-phase", READ_IN_C, diamond('task("b1").job.id == 1'), diamond('task("a1").job.id == 1')),
    ("impossible-status", CONDITION, asks('task("a1").status == "error"'),
     asks('task("a1").job.status == "error"')),
    ("impossible-status", CONDITION,
     asks('task("a1").job.status in ["user_error"]'), asks('task("a1").status in ["user_error"]')),
    ("operand-type", CONDITION, asks('"a" in "abc"'), asks('"a" in const(["abc"])')),
    ("operand-type", FIRST, asks('count(task("a1").job.duration) > 1'),
     asks('count(task("a1").job.result) > 1')),
    ("operand-type", FIRST, asks("date(1) == 1"), asks('date("N") == 1')),
    ("operand-type", CONDITION, asks('date("N") > "Friday"'), asks('date("N") > "5"')),
    ("override-never-set", (*TASK, "variableOverrides", 0),
     flow(phase("a", "b", t=job(variableOverrides=["x"])), phase("b", x=static("x"))),
     flow(phase("a", t=job(variableOverrides=["x"]), x=static("x")))),
    ("tolerated-task-elsewhere", (*CONDITION, "tasks", 0),
     asks('continue_on_failure("a", ["b1"])'), asks('continue_on_failure("a", ["a1"])')),
    ("old-continue-on-failure", CONDITION,
     asks(f'{ALL_OK} or task("t").job.status == "error"', t=job(), u=job("2")),
     asks(f'{ALL_OK} or task("t").job.status == "error"', t=job())),
    ("crowded-phase", ("phases", 0),
     flow(phase("a", **{f"t{n}": job(str(n)) for n in range(11)})),
     flow(phase("a", **{f"t{n}": job(str(n)) for n in range(10)}))),
    ("repeated-job", ("tasks", 1, "task", "configId"), flow(phase("a", t=job(), u=job())), SIMPLE),
    ("unknown-key", (*TASK, "configRowId"), one(job(configRowId=["1"])), one(job(configRowIds=["1"]))),
    ("legacy-field", ("phases", 1, "dependsOn"), changed(SIMPLE, ("phases", 1, "dependsOn"), ["a"]), SIMPLE),
    ("retry-without-job", (*TASK, "retry"), one(notify(retry={})), one(job(retry={}))),
]
# fmt: on
CASES = [("error", *case) for case in ERRORS] + [("warning", *case) for case in WARNINGS]
LOOPS_BY_NATURE = ("no-entry-phase", "unreachable-phase", "endless-flow")


@pytest.mark.parametrize(
    ("severity", "code", "path", "faulty", "twin"), CASES, ids=[case[1] for case in CASES]
)
def test_a_rule_trips_on_a_flow_and_not_on_its_twin(severity, code, path, faulty, twin):
    found = verdict(faulty)
    if code in LOOPS_BY_NATURE:
        found = [finding for finding in found if finding[1] == code]
    assert found == [(severity, code, path)]
    assert verdict(twin) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (legacy([], [1], ["1", 2], mode="debug", variableValuesId="1"), []),
        (legacy([], [3]), [("error", "unknown-phase", ("phases", 1, "dependsOn", 0))]),
        (legacy([2], [1]), [("error", "dependency-cycle", ("phases", 0, "dependsOn"))]),
        (legacy([], variableOverrides=[]), [("warning", "unknown-key", (*TASK, "variableOverrides"))]),
    ],
)
def test_legacy_flows(body, expected):
    assert verdict(body, legacy=True) == expected


def test_a_flow_with_every_construct_is_clean():
    assert verdict(EVERY_CONSTRUCT) == []


def test_in_a_loop_a_later_phase_may_have_finished():
    body = flow(phase("a", "b"), phase("b", when('task("c1").job.id == 1'), "c"), phase("c", "b"))
    assert [code for _, code, _ in verdict(body)] == ["phase-loop", "reads-skipped-phase"]


def test_messages_use_keys():
    names = FlowNames(phases={"extract": "a"}, tasks={"report": "b1"})
    [found] = check_flow(Flow(asks('task("b1").job.id == 1'), names))
    assert found.message == 'phase "extract": task "report" cannot have finished by now'


def test_messages_hold_no_secret():
    body = flow(phase("a", t=job(configData={"#p": "hunter2"}), u=notify("ftp://hunter2", "webhook")))
    found = check_flow(Flow(body, FlowNames()))
    assert len(found) == 2
    assert "hunter2" not in repr(found)


def test_a_bottomless_condition_is_reported():
    condition = TRUE
    for _ in range(900):
        condition = {"type": "operator", "operator": "AND", "operands": [condition]}
    assert verdict(asks(condition)) == [("warning", "too-deep", ())]
