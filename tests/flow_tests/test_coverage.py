"""The transitions that no test takes."""

import pytest

from tests.support.flow_projects import PLAIN, job, phase, run_case, write_flow

INNER = """
    kind: flow
    name: Inner
    phases:
      - key: load
        tasks: [{key: load, run: config.plain}]
        next:
          - {if: 'phase("load").status != "success"', goto: null}
          - goto: null
    """
UNTAKEN = 'inner.yaml:7: phase load: if phase("load").status != "success" -> end'
FAILS = {"load": {"status": "error"}}


def suite(flow, given=None, **top):
    return {"flow": flow, **top, "cases": [{"name": "a", "given": given or {}, "expect": {"jobs": ["load"]}}]}


@pytest.fixture
def project(world):
    world.settings(environment="[environments.local]\nsandbox = true")
    world.write({"inner.yaml": INNER})
    write_flow(world, phase("a", job("sub", "flow.inner")))
    return world


def report(world, *arguments):
    return world.run("test", *arguments, "--env", "prod").expect(0).out


def test_a_run_inside_another_flow_counts_with_or_without_an_address(project):
    run_case(project, {"jobs": ["sub"]}, {"sub": {"inside": {}}}, "--env", "prod")
    assert f"flow.inner: the tests take 1 of 2 transitions. No test takes:\n  {UNTAKEN}\n" in report(project)
    assert "No tests" not in report(project)
    assert "flow.inner" not in report(project, "flow.f")
    assert "It has no tests of its own" in report(project, "flow.inner")

    project.write({"inner.test.yaml": suite("flow.inner", FAILS)})

    assert "flow.inner: the tests take 2 of 2 transitions.\n2 tests" in report(project)
    assert "flow.inner: the tests take 2 of 2 transitions.\n1 test:" in report(project, "flow.inner")


def test_a_failing_case_of_the_parent_does_not_fail_the_address_of_the_nested_flow(project):
    run_case(project, {"jobs": []}, {"sub": {"inside": {}}}, "--env", "prod").expect(1)
    assert "FAILED" not in report(project, "flow.inner")


def test_skipped_files_are_told_apart_from_missing_tests(project):
    project.write({"local.test.yaml": suite("flow.inner", FAILS, environments=["local"])})
    assert "other environments: local.test.yaml.\nNo tests for flow.f.\n" in report(project)
    assert "Skipped" in report(project, "flow.inner")
    assert "Skipped" not in report(project, "flow.f")

    project.write({"inner.test.yaml": suite("flow.inner")})

    assert f"No test in this environment takes:\n  {UNTAKEN}\n" in report(project)


def test_copies_with_the_same_gaps_share_one_report(project):
    project.write({"inner.yaml": INNER + "for_each: [eu, uk, us, za]\n", "f.yaml": None})
    given = {"eu": {}, "uk": {}, "us": FAILS}
    project.write({f"{key}.test.yaml": suite(f"flow.inner-{key}", given[key]) for key in given})
    assert report(project).splitlines()[-6:-1] == [
        "flow.inner-eu, flow.inner-uk: the tests take 1 of 2 transitions in each. No test takes:",
        f"  {UNTAKEN}",
        "flow.inner-us: the tests take 1 of 2 transitions. No test takes:",
        "  inner.yaml:8: phase load: default -> end",
        "No tests for flow.inner-za.",
    ]


def test_so_do_the_instances_of_a_module(world):
    parent = {"kind": "flow", "name": "P", "phases": [phase("a", job("load", "flow.inner"))]}
    module = {
        "kbc-iac.module.toml": "format = 1",
        "plain.yaml": PLAIN,
        "inner.yaml": INNER,
        "parent.yaml": parent,
        "parent.test.yaml": suite("flow.parent", {"load": {"inside": {}}}),
        "local.test.yaml": suite("flow.gone", environments=["local"]),
    }
    world.settings(environment="[environments.local]\nsandbox = true")
    world.write({f"m/{name}": content for name, content in module.items()})
    world.write({f"{key}.yaml": {"kind": "module", "source": "m"} for key in "ab"})
    summary = "flow.a-inner, flow.b-inner: the tests take 1 of 2 transitions in each."
    assert f"{summary} No test takes:\n  m/{UNTAKEN}\n" in report(world)
    assert "m/inner.yaml:7 for module.a: phase load" in report(world, "flow.a-inner")
