import pytest

from kbc_iac.flows.mustache import render
from kbc_iac.flows.prepare_job import VariableValue, bodies_to_run, merge_over, prepare_job
from kbc_iac.model.configuration import Config, Row
from kbc_iac.model.content import ResourceKey


def pairs(**values):
    return {"values": [{"name": name, "value": value} for name, value in values.items()]}


DECLARATION = Config(
    ResourceKey("keboola.variables", "v"),
    "Variables",
    configuration={
        "variables": [{"name": "multiplier", "type": "string"}, {"name": "unit", "type": "string"}]
    },
    rows=(
        Row("default", configuration=pairs(multiplier="42", unit="kg")),
        Row("small", configuration=pairs(multiplier=2, unit=True)),
    ),
)
SHARED = Config(
    ResourceKey("keboola.shared-code", "lib"),
    "Library",
    rows=(
        Row("scale", configuration={"code_content": ["A {{ multiplier }};", "B {{ old }};"]}),
        Row("old", configuration={"code_content": "C;"}),
    ),
)
CONFIGS = {config.key: config for config in (DECLARATION, SHARED)}
LINKS = {"variables_id": "v", "variables_values_id": "default"}
LIBRARY = {"shared_code_id": "lib", "shared_code_row_ids": ["old", "scale"]}


@pytest.mark.parametrize(
    ("task", "flow_variables", "expected"),
    [
        ({}, {}, "42 kg"),
        ({}, {"multiplier": "1000"}, "1000 kg"),
        ({}, {"multiplier": 1000.0}, "1000 kg"),
        ({}, {"Multiplier": "1000"}, "42 kg"),
        ({"variableOverrides": ["multiplier"]}, {"multiplier": "1000", "unit": "g"}, "1000 kg"),
        ({"variableOverrides": []}, {"multiplier": "1000"}, "42 kg"),
        ({"variableValuesId": "small"}, {}, "2 1"),
        ({"variableValuesData": pairs(multiplier="7", unit="t")}, {}, "7 t"),
        ({"variableValuesData": pairs(multiplier="7")}, {}, "7 {{ unit }}"),
        ({"variableValuesData": pairs()}, {}, "42 kg"),
    ],
)
def test_which_values_win(task, flow_variables, expected):
    job = prepare_job({**LINKS, "code": "{{ multiplier }} {{ unit }}"}, CONFIGS, task, flow_variables)
    assert job.rendered()["code"] == expected


def test_a_value_knows_where_it_came_from():
    job = prepare_job(LINKS, CONFIGS, {}, {"multiplier": "1000", "undeclared": "x"})
    assert job.values == {
        "multiplier": VariableValue("1000", "flow", replaces=VariableValue("42", "default")),
        "unit": VariableValue("kg", "default"),
    }


def test_without_a_declaration_braces_are_text():
    body = {"code": "{{ multiplier }} {{! note }}"}
    assert prepare_job(body, CONFIGS, {}, {"multiplier": "1"}).rendered() == body


def test_shared_code_replaces_whole_elements_of_plain_lists_and_does_not_nest():
    body = {**LINKS, **LIBRARY, "script": ["x;", "lost {{ scale }} {{old}}"], "mixed": ["{{ old }}", {}]}
    job = prepare_job(body, CONFIGS)
    assert job.rendered()["script"] == ["x;", "C;", "A 42;", "B {{ old }};"]
    assert [(found.tag.name, found.path, found.snippet) for found in job.placeholders()] == [
        ("multiplier", ("script", 1), "scale"),
        ("old", ("script", 1), "scale"),
        ("old", ("mixed", 0), None),
    ]


def test_a_row_is_laid_over_the_root():
    root = {"a": {"x": 1, "list": [1, 2, 3]}, "b": {"kept": 1}, "c": 1}
    row = {"a": {"list": [9]}, "b": [], "c": None}
    assert merge_over(root, row) == {"a": {"x": 1, "list": [9, 2, 3]}, "b": {"kept": 1}, "c": None}


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        (None, {"on": {"root": 1, "row": 1}}),
        ({"configRowIds": ["off"]}, {"off": {"root": 1, "row": 2}}),
        ({"configData": {"inline": 1}}, {None: {"inline": 1}}),
    ],
)
def test_which_bodies_run(task, expected):
    rows = (Row("on", configuration={"row": 1}), Row("off", configuration={"row": 2}, disabled=True))
    config = Config(ResourceKey("c", "1"), "C", configuration={"root": 1}, rows=rows)
    assert bodies_to_run(config, task) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"{{x}}": "{{  x }} {{{x}}} {{&x}} {{X}}"}, {'"1"': '"1" "1" "1" {{X}}'}),
        ("{{my var}} {{ #x }}", "2 {{x}}"),
        ("a{{x.y}}{{! note }}{{> p}}{{.}}b }}", "ab }}"),
        ("\\{{x}} {{ vault.x }}", '\\"1" {{ vault.x }}'),
        (["{{=<< >>=}}{{x}}", "{{x}}<<x>><<={{ }}=>>{{x}}"], ["{{x}}", '{{x}}"1""1"']),
    ],
)
def test_mustache(body, expected):
    assert render(body, {"x": '"1"', "my var": "2", "#x": "{{x}}"}) == expected
