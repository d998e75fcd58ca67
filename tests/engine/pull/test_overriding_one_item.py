"""`pull --as-override` writes only the item that differs, so later edits of the others still reach the environment."""

import pytest
import yaml

from tests.engine.pull.test_overriding import assert_in_step, in_dev

JOB, FLOW = "keboola.snowflake-transformation/job", "keboola.flow/nightly"
FILES = {
    "job.yaml": """
        kind: config
        component: keboola.snowflake-transformation
        name: Job
        configuration:
          storage:
            input:
              tables:
                - {source: in.c-a.orders, destination: orders, columns: [id, day, total, tax]}
                - {source: in.c-a.items, destination: items, days: 1}
                - {source: in.c-a.items, destination: all_items}
            output:
              tables:
                - {source: one, destination: out.c-a.one, primary_key: [id]}
                - {source: two, destination: out.c-a.two}
          parameters:
            tables:
              - {table: {schema: shop, tableName: a}, limit: 1}
              - {table: {schema: shop, tableName: b}, limit: 1}
            pipeline: [{$match: {a: 1}}, {$limit: 1}]
        blocks:
          - name: Build
            codes:
              - {name: One, script: ["CREATE TABLE one AS SELECT 1 AS id;"]}
              - {name: Two, script: ["CREATE TABLE two AS SELECT 2 AS id;"]}
              - {name: Check, script: ["SELECT 3;"]}
        rows: [{key: a}, {key: b}, {key: c}]
    """,
    "nightly.yaml": """
        kind: flow
        name: Nightly
        phases:
          - key: first
            tasks: [{key: a, run: config.job}, {key: b, run: config.job}, {key: c, run: config.job}]
            next:
              - {if: "phase('first').status == 'success'", goto: second}
              - {goto: null}
          - key: second
            tasks: [{key: d, run: config.job}]
        notifications:
          - {event: job-failed, to: a@example.com}
          - {event: job-succeeded, to: b@example.com}
          - {event: job-succeeded, to: dev@example.com, environments: [dev]}
    """,
}


@pytest.fixture
def jobs(world):
    world.settings('default_environment = "prod"\nenvironments.dev.sandbox = true')
    world.write(FILES)
    world.apply()
    return world


def inputs(body):
    return body["storage"]["input"]["tables"]


def codes(body):
    return body["parameters"]["blocks"][0]["codes"]


def override(world, file="job.yaml"):
    written = yaml.safe_load(world.read(file))["overrides"]["prod"]
    return {field: value for field, value in written.items() if field != "allow"}


def in_inputs(patches):
    return f"configuration: {{storage: {{input: {{tables: [{patches}]}}}}}}"


CHANGES = {
    "an input": (
        lambda body: inputs(body)[0].update(days=7),
        in_inputs("{$item: {destination: orders}, days: 7}"),
    ),
    "one of two inputs of a table": (
        lambda body: inputs(body)[1].pop("days"),
        in_inputs("{$item: {destination: items}, days: {$remove: true}}"),
    ),
    "what names an input": (
        lambda body: inputs(body)[0].update(destination="sales"),
        in_inputs("{$item: {source: in.c-a.orders}, destination: sales}"),
    ),
    "a removed input": (
        lambda body: inputs(body).pop(),
        in_inputs("{$item: {destination: all_items}, $remove: true}"),
    ),
    "a new input": (
        lambda body: inputs(body).insert(1, {"source": "in.c-b.x", "destination": "x"}),
        in_inputs("{$add: true, $after: {destination: orders}, source: in.c-b.x, destination: x}"),
    ),
    "a column of an input": (
        lambda body: inputs(body)[0]["columns"].append("fee"),
        in_inputs("{$item: {destination: orders}, columns: [{$item: fee, $add: true}]}"),
    ),
    "a short list of texts": (
        lambda body: body["storage"]["output"]["tables"][0]["primary_key"].append("day"),
        "configuration: {storage: {output: {tables: [{$item: {destination: out.c-a.one}, primary_key: [id, day]}]}}}",
    ),
    "a table in the parameters": (
        lambda body: body["parameters"]["tables"][1].update(limit=2),
        "configuration: {parameters: {tables: [{$item: {table: {tableName: b}}, limit: 2}]}}",
    ),
    "a stage of MongoDB's": (
        lambda body: body["parameters"]["pipeline"][0]["$match"].update(b=2),
        "configuration: {parameters: {pipeline: [{$item: {$match: {a: 1}}, $match: {b: 2}}]}}",
    ),
    "the order of codes": (
        lambda body: codes(body).insert(0, codes(body).pop()),
        "blocks: [{name: Build, codes: [{name: Check, $before: One}]}]",
    ),
}


@pytest.mark.parametrize(("change", "expected"), CHANGES.values(), ids=CHANGES)
def test_only_the_item_that_differs_is_written(jobs, change, expected):
    dev = in_dev(jobs)
    jobs.ui.edit(JOB, change)
    jobs.run("pull", "--as-override").expect(0)
    assert override(jobs) == yaml.safe_load(expected)
    assert_in_step(jobs)
    assert in_dev(jobs) == dev


def test_a_row_or_a_task_that_has_moved_names_its_neighbour(jobs):
    jobs.ui.update(JOB, rowsSortOrder=["b", "c", "a"])
    jobs.ui.edit(FLOW, lambda body: body["tasks"].insert(0, body["tasks"].pop(2)))
    jobs.run("pull", "--as-override").expect(0)
    assert override(jobs) == {"rows": [{"key": "a", "$after": "c"}]}
    assert override(jobs, "nightly.yaml") == {
        "phases": [{"key": "first", "tasks": [{"key": "c", "$before": "a"}]}]
    }
    jobs.run("mv", "config.job.rows.c", "config.job.rows.last").expect(0)
    assert_in_step(jobs)


def test_a_transition_is_found_by_where_it_leads(jobs):
    jobs.ui.edit(FLOW, lambda body: body["phases"][0]["next"][0]["condition"].update(operator="NOT_EQUALS"))
    jobs.run("pull", "--as-override").expect(0)
    [phase] = override(jobs, "nightly.yaml")["phases"]
    assert phase["next"] == [{"$item": {"goto": "second"}, "if": 'phase("first").status != "success"'}]
    assert_in_step(jobs)


def test_a_later_edit_of_another_item_reaches_the_environment(jobs):
    jobs.ui.edit(JOB, lambda body: inputs(body)[0].update(days=7))
    jobs.run("pull", "--as-override").expect(0)
    jobs.edit("job.yaml", "days: 1", "days: 2")
    jobs.apply()
    assert [table.get("days") for table in inputs(jobs.ui.get(JOB)["configuration"])] == [7, 2, None]


def test_a_plain_pull_puts_each_item_s_change_where_it_came_from(jobs):
    jobs.ui.edit(JOB, lambda body: inputs(body)[0].update(days=7))
    jobs.run("pull", "--as-override").expect(0)
    jobs.apply()
    jobs.ui.edit(
        JOB,
        lambda body: (inputs(body)[0].update(days=8, destination="sales"), inputs(body)[1].update(days=3)),
    )
    jobs.run("pull").expect(0, "also reaches dev")
    assert override(jobs) == yaml.safe_load(in_inputs("{$item: {destination: sales}, days: 8}"))
    assert "destination: items, days: 3" in jobs.read("job.yaml")
    assert_in_step(jobs)


@pytest.mark.parametrize("flags", [[], ["--as-override"]])
def test_a_list_that_the_override_replaces_stays_whole(jobs, changed_lines, flags):
    whole = in_inputs("{source: in.c-a.items, destination: items, days: 1}")
    jobs.write({"job.yaml": f"{jobs.read('job.yaml')}overrides:\n  prod:\n    {whole}\n"})
    jobs.apply()
    jobs.ui.edit(JOB, lambda body: inputs(body)[0].update(days=7))
    changed = changed_lines(jobs, "pull", *flags)
    assert changed == {"job.yaml": [f"- {whole}", f"+ {whole.replace('1', '7')}"]}


def test_a_notification_is_told_from_one_that_only_another_environment_has(jobs):
    dev = in_dev(jobs)
    [gone] = [one for one in jobs.ui.subscriptions() if one["recipient"]["address"] == "b@example.com"]
    jobs.ui.call("DELETE", f"/project-subscriptions/{gone['id']}")
    jobs.run("pull", "--as-override").expect(0)
    assert override(jobs, "nightly.yaml") == {
        "notifications": [{"$item": {"to": "b@example.com"}, "$remove": True}]
    }
    assert_in_step(jobs)
    assert in_dev(jobs) == dev
