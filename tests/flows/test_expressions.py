import random
import re
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.flows.expressions import (
    ExpressionError,
    FlowNames,
    format_expression,
    parse_condition,
    parse_source,
)
from kbc_iac.model.json_values import serialized

NAMES = FlowNames(phases={"extract": "p-1"}, tasks={"orders": "t-1"})
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def const(value):
    return {"type": "const", "value": value}


def task(task_id, path):
    return {"type": "task", "task": task_id, "value": path}


def function(name, *operands):
    return {"type": "function", "function": name, "operands": list(operands)}


def array(*operands):
    return {"type": "array", "operands": list(operands)}


def op(name, *operands, **fields):
    return {"type": "operator", "operator": name, "operands": list(operands), **fields}


def tolerate(phase, tasks):
    return {"type": "operator", "operator": "CONTINUE_ON_FAILURE", "phase": phase, "tasks": tasks}


ROWS = {"type": "variable", "value": "rows"}
MANY, IS_MANY = op("GREATER_THAN", ROWS, const(1000)), 'variable("rows") > 1000'
EACH, IS_EACH = op("EQUALS", task("*", "status"), const("success")), 'task("*").status == "success"'
SUM = "sum(job.result.output.tables[].importedRowsCount)"

SOURCES = {
    '"žluťoučký \\"kůň\\""': const('žluťoučký "kůň"'),
    "-1.5": const(-1.5),
    "true": const(True),
    'const([1, ["a"]])': const([1, ["a"]]),
    '["a", variable("rows")]': array(const("a"), ROWS),
    'task("orders").job.result.output.tables[0].id': task("t-1", "job.result.output.tables[0].id"),
    'task("orders", "job.result.from")': task("t-1", "job.result.from"),
    'task("not-a-key").status': task("not-a-key", "status"),
    'count(task("orders").job.result.output.tables)': function(
        "COUNT", task("t-1", "job.result.output.tables")
    ),
    'date("N")': function("DATE", const("N")),
}
CONDITIONS = {
    'phase("extract").status != "success"': op(
        "NOT_EQUALS", {"type": "phase", "phase": "p-1", "value": "status"}, const("success")
    ),
    f'task("orders", "{SUM}") < 1': op("LESS_THAN", task("t-1", SUM), const(1)),
    'variable("rows") in [1, 2]': op("INCLUDES", ROWS, array(const(1), const(2))),
    'contains(variable("rows"), "a && b # c")': op("CONTAINS", ROWS, const("a && b # c")),
    f"{IS_MANY} and {IS_MANY} and {IS_MANY}": op("AND", MANY, MANY, MANY),
    f"({IS_MANY} and {IS_MANY}) and {IS_MANY}": op("AND", op("AND", MANY, MANY), MANY),
    f"{IS_MANY} or ({IS_MANY} and {IS_MANY})": op("OR", MANY, op("AND", MANY, MANY)),
    f"({IS_MANY}) == false": op("EQUALS", MANY, const(False)),
    f"all_of({IS_MANY})": op("AND", MANY),
    f"any_of({IS_MANY})": op("OR", MANY),
    f'all_tasks_in_phase("extract", {IS_EACH})': op("ALL_TASKS_IN_PHASE", EACH, phase="p-1"),
    f'any_tasks_in_phase("extract", {IS_EACH})': op("ANY_TASKS_IN_PHASE", EACH, phase="p-1"),
    f"any_tasks_in_any_phase({IS_EACH})": op("ANY_TASKS_IN_ANY_PHASE", EACH),
    'continue_on_failure("extract", ["orders"])': tolerate("p-1", ["t-1"]),
}


@pytest.mark.parametrize(("parse", "spellings"), [(parse_source, SOURCES), (parse_condition, CONDITIONS)])
def test_every_node_has_a_spelling(parse, spellings):
    for text, tree in spellings.items():
        assert serialized(parse(text, NAMES)) == serialized(tree)
        assert format_expression(tree, NAMES) == text


def test_a_condition_may_span_lines_and_use_single_quotes():
    assert parse_condition("  variable('rows')\r\n  > 1000\n", NAMES) == MANY


@pytest.mark.filterwarnings("error")
def test_a_date_format_keeps_its_backslash():
    assert parse_source(r'date("Y-m-d\TH")', NAMES) == function("DATE", const(r"Y-m-d\TH"))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (f"not {IS_MANY}", "no `not`"),
        (f"!({IS_MANY})", "no `not`"),
        ('variable("a") >= 1', "a > b or a == b"),
        ('variable("a") <= 1', "a < b or a == b"),
        ('variable("a") not in [1]', 'a != "x" and'),
        ('variable("a") is 1', "a == b"),
        ('1 < variable("a") < 3', "a < b and b < c"),
        ('variable("a") > 60 * 60', "no arithmetic"),
        ('variable("a") == null', "inside the path"),
        ('variable("a")', "compare it"),
        ('all_tasks_in_phase("extract", true)', "compare it"),
        (f"{IS_MANY} && {IS_MANY}", "a and b"),
        (f"{IS_MANY} || {IS_MANY}", "a or b"),
        ('variable("a") = 1', "a == b"),
        ('variable("a") == success', 'write "success"'),
        ('variable("a") in ("x", "y")', "square brackets"),
        ('variable("a") in ["x" "y"]', "comma"),
        (f"{IS_MANY} # big\nand {IS_MANY}", "comment"),
        ("variable(“a”) == 1", "straight"),
        ('varible("a") == 1', 'did you mean "variable"'),
        ('sum(task("a").job) > 1', "inside the path"),
        ('phase("extract") == "success"', 'phase("extract").status'),
        ("task(12).status == 1", "in quotes"),
        ('variable("a").b == 1', "only phase() or task() can be followed by"),
        ('task("a").job.tables[].id == 1', "goes in quotes"),
        (f"count({IS_MANY}) == 1", "as a value"),
        ('__import__("os").system("true") == 1', "cannot express"),
        ("1e999 > 1", "too large"),
        ("", "cannot be read"),
        ("\0", "cannot be read"),
        pytest.param("[" * 60 + "]" * 60, "nested", id="deep lists"),
        pytest.param("-" * 9000 + "1", "nested", id="deep signs"),
        pytest.param(" or ".join([IS_MANY] * 1000), "longer", id="long"),
    ],
)
def test_a_refusal_says_what_to_write(text, advice):
    with pytest.raises(ExpressionError) as refused:
        parse_condition(text, NAMES)
    assert advice in f"{refused.value.message} {refused.value.hint}"


def test_a_source_holds_no_operator():
    with pytest.raises(ExpressionError, match="as a value"):
        parse_source(IS_MANY, NAMES)


def test_constant_is_const():
    assert format_expression(op("EQUALS", ROWS, {"type": "constant", "value": 1}), NAMES).endswith("== 1")


@pytest.mark.parametrize(
    "tree",
    [
        None,
        {},
        const(None),
        const({"a": 1}),
        {**MANY, "label": "kept"},
        op("AND"),
        op("EQUALS", ROWS),
        op("XOR", MANY, MANY),
        function("COUNT", MANY),
        task(12, "status"),
        task("orders", "status"),  # an id that is another task's key
    ],
)
def test_no_text_is_offered_that_would_change_the_tree(tree):
    assert format_expression(tree, NAMES) is None


texts = st.text(max_size=6)
phase_ids = st.just("p-1") | texts
task_ids = st.sampled_from(["t-1", "*"]) | texts
paths = st.sampled_from(["status", "job.duration", "a[0].b", "a[01]", "if", SUM]) | texts
scalars = texts | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.builds(const, scalars | st.lists(scalars, max_size=2))
    | st.builds(task, task_ids, paths)
    | st.fixed_dictionaries({"type": st.just("phase"), "phase": phase_ids, "value": paths})
    | st.fixed_dictionaries({"type": st.just("variable"), "value": texts}),
    lambda inner: (
        st.builds(function, st.sampled_from(["COUNT", "DATE"]), inner)
        | st.lists(inner, max_size=2).map(lambda items: array(*items))
    ),
    max_leaves=3,
)
binary = st.sampled_from(["EQUALS", "NOT_EQUALS", "GREATER_THAN", "LESS_THAN", "INCLUDES", "CONTAINS"])
logic = st.sampled_from(["AND", "OR"])
conditions = st.recursive(
    st.builds(op, binary, values, values) | st.builds(tolerate, phase_ids, st.lists(task_ids, max_size=2)),
    lambda inner: (
        st.builds(op, logic, inner)
        | st.builds(op, logic | binary, inner, inner | values)
        | st.builds(op, logic, inner, inner, inner)
        | st.builds(op, st.sampled_from(["ALL_TASKS_IN_PHASE", "ANY_TASKS_IN_PHASE"]), inner, phase=phase_ids)
        | st.builds(op, st.just("ANY_TASKS_IN_ANY_PHASE"), inner)
    ),
    max_leaves=5,
)


@SEEDED
@given(st.tuples(st.just(parse_condition), conditions) | st.tuples(st.just(parse_source), values))
def test_tree_to_text_to_tree(case):
    parse, tree = case
    assert serialized(parse(format_expression(tree, NAMES), NAMES)) == serialized(tree)


@pytest.mark.parametrize("text", ["const(1 > 0) == true", 'phase("a").status in const(["x" == "y"])'])
def test_a_constant_holds_no_comparison(text):
    with pytest.raises(ExpressionError, match=r"const\(\) is not written this way"):
        parse_condition(text, NAMES)


def test_any_text_is_read_or_refused():
    rng = random.Random(1)
    atoms = [
        "1",
        "-2.5",
        "1e999",
        "0x" + "f" * 5000,
        "1j",
        '"a"',
        "b''",
        "f'{1}'",
        "true",
        "None",
        "x",
        "...",
    ]
    functions = [
        "phase",
        "task",
        "const",
        "count",
        "contains",
        "all_of",
        "any_tasks_in_phase",
        "continue_on_failure",
    ]
    forms = [
        f"_ {sign} _" for sign in ("==", ">", ">=", "in", "not in", "is", "and", "or", "+", "if 1 else", "")
    ]
    forms += [f"{name}({arguments})" for name in functions for arguments in ("_", "_, _", "*_", "k=_")]
    forms += ["(_)", "[_, _]", "{_: _}", "_.status", "_[_]", "_[_:]", "-_", "(lambda: _)", "(_", "'_"]

    def made(depth):
        text = rng.choice(forms) if depth and rng.random() < 0.8 else "_"
        return re.sub(r"\b_\b", lambda _: made(depth - 1) if text != "_" else rng.choice(atoms), text)

    outcomes = Counter()
    for parse, _ in product((parse_condition, parse_source), range(3000)):
        try:
            outcomes[bool(serialized(parse(made(3), NAMES)))] += 1
        except ExpressionError as refusal:
            outcomes[refusal.hint] += 1

    assert outcomes[True] > 100
    assert len(outcomes) > 15
