"""Values that are given to a whole run, or stored at the root of its flow."""

import pytest

from kbc_iac.flows.simulator.assumptions import Assumption
from tests.support.flow_projects import inline, job, phase, to, write_flow

MULTIPLY = job("t", "config.multiply")
OWN_SETS = {"sets": [{"key": "low", "id": "77", "values": {"multiplier": "3"}}]}


def run(world, expect, **case):
    world.write({"f.test.yaml": {"flow": "flow.f", "cases": [{"name": "a", "expect": expect, **case}]}})
    return world.run("test")


def gets(value):
    return {"tasks": {"t": {"variables": {"multiplier": value}, "code": f"* {value} FROM"}}}


def assumed(run):
    return {assumption.name for assumption in Assumption if assumption.value in run.expect(0).out}


@pytest.mark.parametrize("own", [{}, inline(multiplier="7"), {"variableValuesId": "low"}])
@pytest.mark.parametrize(("legacy", "assumptions"), [(True, set()), (False, {"RUN_VALUES"})])
def test_they_replace_the_values_of_every_task(world, own, legacy, assumptions):
    write_flow(world, phase("a", MULTIPLY | own, job("plain")), legacy=legacy)
    assert assumed(run(world, gets(5), values={"multiplier": 5})) == assumptions
    run(world, gets(7), values={"multiplier": 5}).expect(1, 'receives multiplier = "5" (a value of the run)')


def test_the_defaults_do_not_fill_their_gaps(world):
    write_flow(world, phase("a", MULTIPLY), legacy=True)
    expect = {"status": "error", "tasks": {"t": {"message": 'No value provided for variable "multiplier".'}}}
    run(world, expect, values={"multiplyer": 5}).expect(0)


def test_nothing_is_assumed_of_values_that_no_job_takes(world):
    write_flow(world, phase("a"))
    assert assumed(run(world, {"status": "success"}, values={"multiplier": 5})) == set()


def test_a_flow_variable_wins_and_conditions_do_not_see_them(world):
    setter = {"key": "set", "set": "multiplier", "value": "1000"}
    write_flow(world, phase("a", setter, MULTIPLY))
    assert "FLOW_VARIABLE_OVER_RUN" in assumed(run(world, gets(1000), values={"multiplier": 5}))
    write_flow(world, phase("a", next=[to(None, 'variable("multiplier") == 5'), to(None)]))
    assert "RUN_VALUES_UNREAD" in assumed(run(world, {"status": "error"}, values={"multiplier": 5}))


@pytest.mark.parametrize(("variables", "value"), [({}, 2), ({"variables": OWN_SETS}, 3)])
def test_a_set_is_the_flow_s_own_or_else_each_job_s(world, variables, value):
    write_flow(world, phase("a", MULTIPLY | inline(multiplier="7")), legacy=True, **variables)
    assert assumed(run(world, gets(value), value_set="low")) == {"VALUE_SET"}


@pytest.mark.parametrize(("root", "value"), [(inline(multiplier="9"), 9), ({"variableValuesId": "low"}, 2)])
def test_values_at_the_root_apply_to_a_run_that_is_given_none(world, root, value):
    write_flow(world, phase("a", MULTIPLY), legacy=True, configuration=root)
    assert "ROOT_VALUES" in assumed(run(world, gets(value), values={}))
    assert assumed(run(world, gets(5), values={"multiplier": 5})) == set()
    assert assumed(run(world, gets(42))) == {"ROOT_VALUES_LEFT_OUT"}


def test_empty_values_at_the_root_are_none(world):
    root = {"variableValuesId": None, "variableValuesData": {"values": []}}
    write_flow(world, phase("a", MULTIPLY | inline(multiplier="7")), legacy=True, configuration=root)
    assert assumed(run(world, gets(7), values={})) == set()


@pytest.mark.parametrize(
    ("case", "of_task", "value", "assumption"),
    [
        ({"values": {"multiplier": 5}}, inline(multiplier="7"), 5, "NESTED_VALUES"),
        ({}, inline(multiplier="7"), 7, "NESTED_VALUES"),
        ({}, {}, 9, "ROOT_VALUES"),
    ],
)
def test_a_nested_run_gets_the_values_of_its_task(world, case, of_task, value, assumption):
    inner = {"kind": "flow", "name": "I", "legacy": True, "configuration": inline(multiplier="9")}
    world.write({"inner.yaml": {**inner, "phases": [phase("a", MULTIPLY)]}})
    write_flow(world, phase("a", job("sub", "flow.inner", **of_task)), legacy=True)
    assert assumed(run(world, {"tasks": {"sub": {"inside": gets(value)}}}, **case)) == {assumption}


def test_a_sensitive_value_is_masked_inside_a_nested_run(world):
    world.settings('sensitive = ["key"]\n[variables]\nkey = "hush-1"')
    world.write({"inner.yaml": {"kind": "flow", "name": "I", "phases": [phase("a", MULTIPLY)]}})
    write_flow(world, phase("a", job("sub", "flow.inner")))
    failed = run(world, {"tasks": {"sub": {"inside": gets(1)}}}, values={"multiplier": "${var.key}"})
    assert "hush" not in failed.expect(1, 'receives multiplier = "(sensitive)"').text


@pytest.mark.parametrize(
    ("case", "code", "text"),
    [
        ({"value_set": "lwo"}, "unknown-set", 'did you mean "low"?'),
        ({"values": {"multiplier": ""}}, "invalid-value", "a single space will do"),
        ({"values": {"multiplier": [1]}}, "invalid-value", "must be text"),
        ({"values": {"multiplier": 1}, "value_set": "low"}, "invalid-value", "keep one"),
    ],
)
def test_values_that_keboola_would_refuse_are_a_mistake(world, case, code, text):
    write_flow(world, phase("a", MULTIPLY))
    run(world, {"status": "success"}, **case).expect(1, "f.test.yaml:", f"error[{code}]", text)
