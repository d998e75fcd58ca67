"""Every field of a job that a flow can read has a value in a test."""

import pytest

from tests.support.corpus import SHARED, needs_corpus, read_json
from tests.support.flow_projects import phase, run_case, to, write_flow


def write_reader(world, paths):
    setters = [
        {"key": f"s{n}", "set": path, "from": f'task("load", "{path}")'} for n, path in enumerate(paths)
    ]
    write_flow(
        world, phase("load", next=[to("read")]), phase("read", *setters), allow=["unused-flow-variable"]
    )
    assert world.run("validate", "--format", "json").json["diagnostics"] == []


@needs_corpus
def test_every_path_that_keboolas_schema_lists_has_a_value(world):
    schema = read_json(SHARED / "keboola/schemas/flow-baseline.json")
    paths = schema["definitions"]["taskCondition"]["properties"]["value"]["enum"]
    assert "job.result.message" in paths
    probes = [f"type({path}) != 'null'" for path in paths]
    write_reader(world, probes)
    run_case(world, {"variables": dict.fromkeys(probes, True)}).expect(0)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("configVersion", "12"),
        ("errorMessage", "Down"),
        ("images", [[{"id": "keboola.ex-http:1.2"}]]),
        ("artifacts", {"uploaded": []}),
    ],
)
def test_a_field_of_the_result_is_null_until_it_is_given(world, field, value):
    path = f"job.result.{field}"
    write_reader(world, [path])
    run_case(world, {"variables": {path: None}}).expect(0)
    run = run_case(world, {"variables": {path: value}}, {"load": {field: value}}).expect(0)
    assert ("assumes" in run.out) == (field == "errorMessage")


def test_a_version_is_text_however_it_is_written(world):
    write_reader(world, ["type(job.result.configVersion)"])
    expect = {"variables": {"type(job.result.configVersion)": "string"}}
    run_case(world, expect, {"load": {"configVersion": 12}}).expect(0)
