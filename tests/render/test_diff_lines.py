import pytest
from hypothesis import given, settings

from kbc_iac.model.configuration import Row
from kbc_iac.render.change_summary import summarize
from kbc_iac.render.diff_lines import diff_lines
from tests.render.plans import ANY_FLOW, config, flow, plan, status_is

NUMBERED = [f"line {number}" for number in range(20)]
WHITE_SPACE = "  (only white space changes, or where a statement starts: `>`)"

BODIES = {  # name: (before, after, the lines below `configuration:`)
    "a type": ({"a": 1}, {"a": "1"}, ['~   a: 1 -> "1"']),
    "null is not absent": (
        {"a": None, "b": {}},
        {"b": {}, "c": None},
        ["+   c: null", "-   a: null", "    (1 unchanged field)"],
    ),
    "a scalar becomes an object": ({"a": 1}, {"a": {"b": 2}}, ["-   a: 1", "+   a:", "+     b: 2"]),
    "an object becomes an empty list": ({"a": {"b": 2}}, {"a": []}, ["    a:", "-     b: 2"]),
    "a key that could be misread": ({"a: b": 1}, {"a: b": 2}, ['~   "a: b": 1 -> 2']),
    "one index on both sides": (
        {"tables": [{"source": "a"}, {"source": "b"}, {"source": "c", "days": 1}]},
        {"tables": [{"source": "b"}, {"source": "c", "days": 2}]},
        ["    tables:", '-     [0] source "a"', '      [1] source "c":', "~       days: 1 -> 2"],
    ),
}

TEXTS = {  # name: (before, after, all the lines)
    "a boundary moves": (
        {"script": ["a;\nb;", "c;"]},
        {"script": ["a;", "b;", "c;"]},
        ["@@ configuration.script, line 2 @@", WHITE_SPACE, "  > a;", "- | b;", "+ > b;", "  > c;"],
    ),
    "white space changes": (
        {"script": ["a\n\tb \r\nc"]},
        {"script": ["a\n    b\nc"]},
        ["@@ configuration.script, line 2 @@", WHITE_SPACE, "  > a", "- | →b·\\r", "+ | ····b", "  | c"],
    ),
    "a last line break": (
        {"sql": "a"},
        {"sql": "a\n"},
        ["@@ configuration.sql, line 2 @@", WHITE_SPACE, "  | a", "+ |"],
    ),
    "a long text": (
        {"sql": "\n".join(NUMBERED)},
        {"sql": "\n".join(NUMBERED).replace("line 10", "-- ten")},
        [
            "@@ configuration.sql, line 11 @@",
            *(f"  | {line}" for line in NUMBERED[7:10]),
            "- | line 10",
            "+ | -- ten",
            *(f"  | {line}" for line in NUMBERED[11:14]),
        ],
    ),
}


def lines(before, after, **settings):
    (change,) = plan([after], [before] if before else [], **settings).changes
    return [str(line) for line in diff_lines(change, arrows=True)]


@pytest.mark.parametrize(("before", "after", "expected"), BODIES.values(), ids=BODIES)
def test_a_changed_body(before, after, expected):
    assert lines(config("x", before), config("x", after)) == ["  configuration:", *expected]


@pytest.mark.parametrize(("before", "after", "expected"), TEXTS.values(), ids=TEXTS)
def test_a_changed_text_starts_at_the_margin(before, after, expected):
    assert lines(config("x", before), config("x", after)) == expected


def test_rows_go_by_name_and_id():
    one, two = Row("1", "One"), Row("2", "Two")
    assert lines(config("x", rows=(one, two)), config("x", rows=(Row("2", "Two", disabled=True), one))) == [
        "  rows:",
        '~   (order): "One" (id 1), "Two" (id 2) -> "Two" (id 2), "One" (id 1)',
        '    row "Two" (id 2):',
        "~     disabled: false -> true",
        "      (2 unchanged fields)",
    ]


def test_a_created_flow_shows_its_conditions_as_expressions():
    transition = '+         transition to build "Build": condition: phase("extract").status == "ok"'
    assert transition in lines(None, flow(status_is("ok")))


def test_a_condition_without_an_expression_is_json():
    changed = lines(flow(status_is("ok")), flow({"type": "new"}))
    assert '~           condition: phase("extract").status == "ok" -> {"type": "new"}' in changed


def test_a_schedule_that_must_be_registered():
    schedule = config("morning", {"schedule": {"cronTab": "0 5 * * *"}}, component="keboola.scheduler")
    assert lines(schedule, schedule, registrations={}) == ["~ registered with the Scheduler: false -> true"]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(ANY_FLOW, ANY_FLOW)
def test_every_difference_shows(before, after):
    old, new = (config("x", body, component="keboola.flow") for body in (before, after))
    for change in plan([new], [old]).changes:
        assert bool(summarize(change)) == bool(change.diff)
        signed = [line for line in diff_lines(change, arrows=False) if line.sign not in " @"]
        assert len(signed) >= len(change.diff)
        assert {line.sign for line in signed} <= {"+", "-"}
