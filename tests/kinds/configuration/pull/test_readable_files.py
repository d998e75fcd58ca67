"""Pulled files read as if a person wrote them, and stay so when later changes are merged."""

import json

import pytest

from kbc_iac.sandbox import Quirks
from tests.support.copies import assert_round_trip, files_of, snapshot

MYSQL = "keboola.ex-db-mysql"
WRITER, WRITER_FILE = "keboola.wr-db-pgsql/2", "writers/reports.yaml"
FLOW, FLOW_FILE = "keboola.flow/3", "flows/nightly.yaml"


def column(name, **fields):
    return {"dbName": name, "default": "", "name": name, "nullable": True, "type": "text", **fields}


def job(task_id, key, name=None):
    component, config_id = key.split("/")
    task = {"type": "job", "mode": "run", "componentId": component, "configId": config_id}
    return {"id": task_id, "name": name or f"{component}-{config_id}", "phase": "load", "task": task}


def flow(*tasks):
    return {"name": "Nightly", "configuration": {"phases": [{"id": "load", "name": "load"}], "tasks": tasks}}


def schedule(name, cron):
    timing = {"cronTab": cron, "timezone": "UTC", "state": "disabled"}
    target = {"componentId": "keboola.flow", "configurationId": "3", "mode": "run"}
    return {"name": name, "configuration": {"schedule": timing, "target": target}}


PROJECT = {
    f"{MYSQL}/1": {"name": "Orders"},
    WRITER: {
        "name": "Reports",
        "configuration": {
            "parameters": {"dbName": "t", "items": [column("id"), column("total")], "tableId": "in.c-a.t"},
            "storage": {
                "input": {
                    "tables": [{"destination": "t.csv", "source": "in.c-keboola-ex-db-mysql-1.t"}],
                }
            },
        },
    },
    FLOW: flow(job("11", f"{MYSQL}/1"), job("12", WRITER, "Publish")),
}
PULLED_WRITER = """\
kind: config
component: keboola.wr-db-pgsql
id: "2"
name: Reports

configuration:
  storage:
    input:
      tables:
        - {source: "${ref.config.orders.default_bucket}.t", destination: t.csv}
  parameters:
    tableId: in.c-a.t
    dbName: t
    items:
      - {name: id, dbName: id, type: text, nullable: true, default: ""}
      - {name: total, dbName: total, type: text, nullable: true, default: ""}
"""


def pull(world, configs):
    world.sandbox.load_snapshot(json.loads(json.dumps(snapshot(configs))))
    world.run("pull").expect(0)
    return world


def keys_of_files(world):
    return {name.rpartition("/")[2].removesuffix(".yaml") for name in files_of(world) if "/" in name}


@pytest.fixture
def project(world):
    pull(world, PROJECT).apply()
    return world


@pytest.mark.parametrize("quirks", [Quirks(), Quirks().opposite()], ids=["usual", "opposite"])
def test_a_column_takes_one_line_and_starts_with_its_name(make_world, quirks):
    source = make_world(quirks=quirks)
    assert_round_trip(source, make_world(), json.loads(json.dumps(snapshot(PROJECT))))
    assert source.read(WRITER_FILE).partition("\n\n")[2] == PULLED_WRITER.partition("\n\n")[2]


def test_keys_whose_order_a_component_may_read_keep_it(make_world):
    odd = {"total": 1, "destination": 2, "source": 3, "name": 4, "id": 5}
    config = {"mappings": {"orders": odd}, "jobs": [{"params": odd, "endpoint": "orders"}]}
    body = {"parameters": {"config": config, "records": [odd]}}
    source, target = (make_world(quirks=Quirks(key_order_kept=True)) for _ in range(2))
    assert_round_trip(source, target, snapshot({"ex-generic-v2/1": {"configuration": body}}))
    assert json.dumps(target.ui.parameters("ex-generic-v2/1")).count(json.dumps(odd)) == 3


@pytest.mark.parametrize(
    ("fields", "lines"),
    [
        ({"type": "a, {b}"}, ['- {name: id, dbName: id, type: "a, {b}", nullable: true, default: ""}']),
        (
            {"type": "${var.x} #"},
            ['- {name: id, dbName: id, type: "$${var.x} #", nullable: true, default: ""}'],
        ),
        (
            {"#salt": "pepper"},
            [
                '- {name: id, dbName: id, type: text, nullable: true, default: "", '
                '"#salt": "${secret.REPORTS_SALT}"}'
            ],
        ),
        (
            {"default": "x" * 70},
            ["- {name: id, dbName: id, type: text, nullable: true,", f"default: {'x' * 70}}}"],
        ),
        (
            {"default": "a\nb"},
            ["- name: id", "dbName: id", "type: text", "nullable: true", "default: |-", "a", "b"],
        ),
    ],
    ids=["commas and braces", "a placeholder", "a secret", "a long value", "two lines"],
)
def test_an_edit_in_the_ui_keeps_a_column_tidy(project, changed_lines, fields, lines):
    if "#salt" in fields:
        fields = {"#salt": project.ui.encrypt(fields["#salt"], "keboola.wr-db-pgsql")}
    project.ui.edit(WRITER, lambda body: body["parameters"]["items"][0].update(fields))
    changed = changed_lines(project, "pull")[WRITER_FILE]
    assert [line[2:] for line in changed if line[0] == "+"] == lines
    assert not any("total" in line for line in changed)
    assert project.steps() == ["record config.reports"]


def test_a_new_column_is_written_like_the_others(project, changed_lines):
    project.ui.edit(WRITER, lambda body: body["parameters"]["items"].append(column("day")))
    assert changed_lines(project, "pull") == {
        WRITER_FILE: ['+ - {name: day, dbName: day, type: text, nullable: true, default: ""}']
    }


def test_a_finding_names_the_line_of_its_item(project):
    project.edit(WRITER_FILE, "name: total,", 'name: total, "#key": plain,')
    [found] = project.run("validate", "--format", "json").expect(1).json["diagnostics"]
    assert "name: total" in project.read(WRITER_FILE).splitlines()[found["line"] - 1]


def test_mv_renames_inside_braces_and_no_task_changes_its_name(project):
    project.run("mv", "config.orders", "config.shop").expect(0)
    assert '- {source: "${ref.config.shop.default_bucket}.t", destination: t.csv}' in project.read(
        WRITER_FILE
    )
    assert "run: config.shop}" in project.read(FLOW_FILE)
    assert project.steps() == ["record config.shop"]


def test_generated_task_names_are_left_out(project):
    assert "generate_task_names: true\n" in project.read(FLOW_FILE)
    assert project.read(FLOW_FILE).endswith(
        '      - {key: orders, id: "11", run: config.orders}\n'
        '      - {key: publish, id: "12", name: Publish, run: config.reports}\n'
    )


def test_a_generated_name_follows_the_id_of_each_environment(project, make_world):
    other = make_world()
    other.write(files_of(project))
    other.settings(environment='ids = { "config.orders" = "77" }')
    other.apply()
    assert [task["name"] for task in other.ui.get(FLOW)["configuration"]["tasks"]] == [
        f"{MYSQL}-77",
        "Publish",
    ]


@pytest.mark.parametrize(
    ("edit", "line"),
    [
        (
            lambda tasks: tasks[0].update(name="Load"),
            '{key: orders, id: "11", name: Load, run: config.orders}',
        ),
        (lambda tasks: tasks[0].update(job("11", WRITER)), '{key: orders, id: "11", run: config.reports}'),
        (
            lambda tasks: tasks[0].update(task=tasks[1]["task"]),
            f'{{key: orders, id: "11", name: {MYSQL}-1, run: config.reports}}',
        ),
        (
            lambda tasks: tasks.append(job("13", f"{MYSQL}/1")),
            '{key: orders-2, id: "13", run: config.orders}',
        ),
    ],
    ids=["renamed", "runs another", "runs another under its old name", "added"],
)
def test_a_task_that_changes_in_the_ui_has_a_name_only_if_it_needs_one(project, changed_lines, edit, line):
    project.ui.edit(FLOW, lambda body: edit(body["tasks"]))
    assert f"+ - {line}" in changed_lines(project, "pull")[FLOW_FILE]
    assert project.steps() == ["record flow.nightly"]


def test_a_file_in_another_style_keeps_it_and_its_tasks_keep_their_names(world, changed_lines):
    phases = "phases:\n  - key: load\n    tasks:\n      - key: first\n        run: config.orders\n"
    orders = {"kind": "config", "component": MYSQL, "id": "1", "name": "Orders"}
    world.write({FLOW_FILE: f'kind: flow\nid: "3"\nname: Nightly\n{phases}', "orders.yaml": orders})
    world.apply()
    assert world.ui.get(FLOW)["configuration"]["tasks"][0]["name"] == "first"
    assert changed_lines(world, "pull") == {}
    world.ui.edit(FLOW, lambda body: body["tasks"].append(job("13", f"{MYSQL}/1")))
    assert changed_lines(world, "pull")[FLOW_FILE][-4:] == [
        "+ - key: orders",
        '+ id: "13"',
        f"+ name: {MYSQL}-${{ref.config.orders.id}}",
        "+ run: config.orders",
    ]


def test_no_task_has_an_id_in_its_key(world):
    copied, unmanaged = job("11", f"{MYSQL}/1", f"{MYSQL}-987"), job("12", "keboola.wr-sftp/9")
    text = pull(world, {**PROJECT, FLOW: flow(copied, unmanaged)}).read(FLOW_FILE)
    assert f'{{key: orders, id: "11", name: {MYSQL}-987, run: config.orders}}' in text
    assert '{key: wr-sftp, id: "12", run: keboola.wr-sftp/9}' in text


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["[SHOP] Orders", "Lines [v2]", "[Only a tag]"], {"orders", "lines", "only-a-tag"}),
        (["[OLD] Orders", "Orders"], {"old-orders", "orders"}),
        (["Data Source [IN-CRM] /a1B2c3D4", "Transformation [IN-CRM]"], {"crm", "crm-transformation"}),
        (["Data Source [IN-CRM]", "Data Destination [OUT-CRM]"], {"in-crm", "out-crm"}),
        (["Transformation2: Main [IN-CRM] /a1B2c3D4"], {"main"}),
        (["Transformation: Main [IN-CRM]", "Transformation: Main [IN-ADS]"], {"main-crm", "main-ads"}),
        (["Scheduler", "Flow rates", "Export /customer"], {"scheduler", "flow-rates", "export-customer"}),
        (["[A] Con", "[B] ../x"], {"con-ex-db-mysql", "x"}),
    ],
)
def test_a_file_is_named_without_boilerplate(world, names, keys):
    pull(world, {f"{MYSQL}/{number}": {"name": name} for number, name in enumerate(names, 1)})
    assert keys_of_files(world) == keys


def test_a_key_does_not_depend_on_what_is_pulled_first(world):
    world.sandbox.load_snapshot(snapshot({f"{MYSQL}/1": {"name": "[OLD] A"}, f"{MYSQL}/2": {"name": "A"}}))
    world.run("pull", "--only", "config.old-a").expect(0)
    world.run("pull", "--new").expect(0)
    assert keys_of_files(world) == {"old-a", "a"}


@pytest.mark.parametrize(
    ("name", "cron", "key"),
    [
        ("Scheduler for 3", "5 * * * *", "hourly"),
        ("Scheduler for Nightly", "0 7 * * 1-5", "weekdays"),
        ("Scheduler", "0 7 * * 1", "weekly"),
        ("Schedule for 3", "0 7 1 * *", "monthly"),
        ("Scheduler for 3", "*/10 * * * *", "schedule"),
        ("Month end", "0 7 1 * *", "month-end"),
        ("Nightly: morning", "0 7 * * *", "morning"),
    ],
)
def test_a_schedule_is_named_by_a_person_or_by_how_often_it_runs(world, name, cron, key):
    pull(world, {**PROJECT, "keboola.scheduler/4": schedule(name, cron)})
    assert f'- {{key: {key}, id: "4", ' in world.read(FLOW_FILE)


def test_a_new_schedule_takes_no_key_that_the_file_has(project):
    project.settings("[environments.dev]\nsandbox = true", "")
    of_dev = 'schedules:\n  - {key: daily, cron: "0 5 * * *", environments: [dev]}\nphases:'
    project.edit(FLOW_FILE, "phases:", of_dev)
    for number in (4, 5):
        project.ui.create(f"keboola.scheduler/{number}", **schedule("Scheduler for 3", f"0 {number} * * *"))
    project.run("pull", "--new", "--env", "prod").expect(0)
    assert '{key: daily-2, id: "4"' in project.read(FLOW_FILE)
    assert '{key: daily-3, id: "5"' in project.read(FLOW_FILE)
