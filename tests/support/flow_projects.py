"""Small projects for the commands that need no Keboola."""

MULTIPLY = {
    "kind": "config",
    "component": "keboola.snowflake-transformation",
    "name": "Multiply",
    "variables": {
        "sets": [
            {"key": "usual", "values": {"multiplier": "42"}},
            {"key": "low", "values": {"multiplier": "2"}},
        ]
    },
    "blocks": [
        {"name": "B", "codes": [{"name": "C", "script": ['SELECT "second" * {{ multiplier }} FROM t;']}]}
    ],
}
PLAIN = {"kind": "config", "component": "keboola.ex-http", "name": "Plain"}


def job(key, run="config.plain", **others):
    return {"key": key, "run": run, **others}


def phase(key, *tasks, next=None, **others):
    """Without tasks it gets one job, under its own key."""
    return {"key": key, "tasks": list(tasks) or [job(key)], **({"next": next} if next else {}), **others}


def to(goto, condition=None):
    return {"goto": goto} if condition is None else {"if": condition, "goto": goto}


def inline(**values):
    return {
        "variableValuesData": {"values": [{"name": name, "value": value} for name, value in values.items()]}
    }


def write_flow(world, *phases, **others):
    flow = {"kind": "flow", "name": "F", "phases": list(phases), **others}
    world.write({"f.yaml": flow, "plain.yaml": PLAIN, "multiply.yaml": MULTIPLY})


def run_case(world, expect, given=None, *arguments, **top):
    case = {"name": "the case", "given": given or {}, "expect": expect}
    world.write({"f.test.yaml": {"flow": "flow.f", **top, "cases": [case]}})
    return world.run("test", *arguments)


def assert_one_mistake(world, line, code, text):
    """A case with this line in it gives one error, at that line."""
    rest = "" if line.startswith("exp") else "    expect: {status: success}\n"
    world.write({"f.test.yaml": f"flow: flow.f\ncases:\n  - name: a\n    {line}\n{rest}"})
    assert world.run("test").expect(1, f"f.test.yaml:4: error[{code}]", text).text.count("error[") == 1
