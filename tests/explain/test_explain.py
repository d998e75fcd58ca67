import pytest

from tests.support.flow_projects import MULTIPLY, PLAIN, inline, job, phase, to, write_flow


def test_each_placeholder_names_its_layer_and_a_secret_only_its_name(world):
    world.settings("[variables]\na = 1\nb = 1\nc = 1\nd = 1", "variables = {b = 2}")
    world.environ |= {"KBC_VAR_c": "3", "KBC_SECRET_PASSWORD": "hush"}
    text = """
        kind: config
        component: keboola.ex-http
        name: X
        configuration:
          parameters:
            "${var.a}": ${var.b}
            query: ${file.query.txt}
            "#password": ${secret.PASSWORD}
        rows:
          - {key: one, configuration: {parameters: {d: "${var.d}"}}}
          - {key: two}
    """
    world.write({"x.yaml": text, "query.txt": "first\n${var.c}"})
    run = world.run("explain", "config.x", "--var", "d=4").expect(
        0,
        "${var.a} = 1, set by [variables] in kbc-iac.toml\n    used at x.yaml:6\n",
        "${var.b} = 2, set by [environments.prod] in kbc-iac.toml",
        "${var.c} = 3, set by KBC_VAR_c\n    used at query.txt:2\n",
        "${var.d} = 4, set by --var",
        "${secret.PASSWORD}, a secret",
    )
    assert "hush" not in run.text
    assert "var.d" not in world.run("explain", "config.x.rows.two").expect(0, "${var.a}").out


def test_a_copy_shows_its_item_and_where_the_items_come_from(world):
    world.settings('[variables]\nregions = {eu = {host = "a"}, us = {host = "b"}}\nport_eu = 1\nport_us = 2')
    parameters = {"port": "${var.port_${each.key}}", "query": "${file.${each.key}.txt}"}
    config = {**PLAIN, "for_each": "${var.regions}", "configuration": {"parameters": parameters}}
    world.write({"x.yaml": config, "eu.txt": "first\n${each.value.host}", "us.txt": ""})
    world.run("explain", "config.x-eu").expect(
        0,
        "${var.regions} = {",
        "${var.port_${each.key}} = 1, set by [variables]",
        '${each.value.host} = "a", for the item "eu" of a for_each\n    used at eu.txt:2',
    )


def test_every_line_that_uses_a_variable_is_listed(world):
    blocks = [{"name": "B", "codes": [{"name": "C", "file": "t.sql"}]}]
    code = "SELECT {{ multiplier }} * {{ multiplier }},\n  1,\n  {{ multiplier }};"
    world.write({"t.yaml": {**MULTIPLY, "blocks": blocks}, "t.sql": code})
    world.run("explain", "config.t").expect(0, "used at t.sql:1, t.sql:3\n")


@pytest.fixture
def routes(world):
    def multiply(key, **parameters):
        return job(key, "config.multiply", **parameters)

    write_flow(
        world,
        phase("a", multiply("early"), next=[to("b", 'phase("a").status == "success"'), to("c")]),
        phase("b", {"key": "set", "set": "multiplier", "value": "1000"}, multiply("named"), next=[to("c")]),
        phase(
            "c",
            multiply("listed", variableOverrides=["multiplier"]),
            multiply("own", variableOverrides=[], **inline(multiplier="7")),
            multiply("chosen", variableOverrides=[], variableValuesId="low"),
            job("plain"),
        ),
    )
    return world


def test_a_configuration_shows_its_default_its_code_and_every_route(routes):
    out = (
        routes.run("explain", "config.multiply")
        .expect(
            0,
            '{{ multiplier }} = "42" by default, from config.multiply.variables.sets.usual',
            '    SELECT "second" * 42 FROM t;',
        )
        .out
    )
    tasks = {text.split()[0]: text for text in out.split("flow.f, task ")[1:]}
    assert "multiplier" not in tasks["early"]
    for key, text, value in [
        ("named", 'the flow variable "1000" (task set), by name\n', 1000),
        ("listed", "through variableOverrides, on the runs that set it", 1000),
        ("own", """"7", by the task's variableValuesData""", 7),
        ("own", "kept out by variableOverrides", 7),
        ("chosen", """"2", by the task's variableValuesId""", 2),
    ]:
        assert text in tasks[key]
        assert f'"second" * {value} FROM' in tasks[key]


def test_a_flow_shows_its_conditions_and_where_each_variable_goes(routes):
    routes.run("explain", "flow.f").expect(
        0,
        'if phase("a").status == "success" -> b',
        'set to "1000" by task set (f.yaml:',
        "reaches task named (config.multiply), by name",
        "does not reach task own (config.multiply)",
        "ignored by the jobs that do not declare it: plain",
    )


def test_shared_code_shows_its_users_and_they_show_its_placeholders(world):
    world.settings("[variables]\nzone = 'UTC'")
    codes = [{"name": "C", "shared": "config.library.rows.s"}, {"name": "D", "file": "user.sql"}]
    world.write(
        {
            "library.yaml": {
                **PLAIN,
                "component": "keboola.shared-code",
                "rows": [{"key": "s", "file": "s.sql"}],
            },
            "s.sql": "SET zone = '${var.zone}';",
            "user.yaml": {**MULTIPLY, "blocks": [{"name": "B", "codes": codes}]},
            "user.sql": "SELECT\n  1,\n  {{ typo }};",
        }
    )
    world.run("explain", "config.library.rows.s").expect(0, "config.user inserts its code")
    world.run("explain", "config.user").expect(
        0,
        "used at s.sql:1",
        "SET zone = 'UTC';",
        "used at user.sql:3",
        "Missing values for placeholders: typo",
    )


def test_parts_have_explanations_and_an_unknown_address_a_hint(routes):
    routes.write({"plain.yaml": {**PLAIN, "schedules": [{"key": "daily", "cron": "0 5 * * *"}]}})
    routes.run("explain", "config.plain.schedules.daily").expect(0, 'schedule.cronTab = "0 5 * * *"')
    routes.run("explain", "config.multiply.variables.sets.low").expect(0, 'multiplier = "2"', "flow.f takes")
    routes.run("explain", "config.multiplie").expect(1, 'did you mean "config.multiply"?')


def test_graph_draws_a_flow_or_the_project(routes):
    routes.run("graph", "flow.f").expect(0, "flowchart TD", '-->|"if phase(', "<b>b</b>")
    routes.run("graph").expect(0, "flowchart LR", "<b>config.multiply</b>", '-->|"runs"|')
    assert "config.multiply" not in routes.run("graph", "config.plain").expect(0, "<b>flow.f</b>").out
    routes.run("graph", "flow.g").expect(1, 'did you mean "flow.f"?')
