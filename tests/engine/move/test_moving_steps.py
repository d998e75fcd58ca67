"""`mv` renames a phase or a task."""

import pytest

from kbc_iac.flows.expressions.rename_step import rename_step
from tests.support.copies import files_of
from tests.support.flow_projects import job, phase, write_flow

JOB = "kind: config\ncomponent: keboola.ex-http\nname: Job\nrows: [{key: first}]\n"
FLOW = """
    kind: flow
    name: Nightly
    phases:
      - key: start
        tasks: [{key: warm, run: config.job}]
        next: [{goto: load}]  # always
      # The slow part.
      - key: load  # not the task
        tasks:
          - {key: load, run: config.job}
        next:
          - if: >-
              phase("load").status == "success"
              and task('load').job.result.message != "load"
              and task("load", "job.duration") < ${var.limit}
            goto: report
          - if: continue_on_failure("load", ["load"])
            goto: null
          - if: {type: operator, operator: EQUALS, operands: [{type: task, task: load, value: status},
                                                              {type: const, value: terminated}]}
            goto: report
          - goto: null
      - key: report
        tasks:
          - {key: took, set: seconds, from: task("load").job.duration}
          - {key: tell, notify: [data@example.com], title: load}
    notifications:
      - {event: phase-job-failed, to: data@example.com, filters: [{field: phase.id, value: load}]}
    overrides:
      dev:
        phases:
          - key: load
            tasks:
              - {key: load, delay: 5}  # be gentle
              - {key: extra, $add: true, $before: load, run: config.job}
"""
TEST = """
    flow: flow.nightly
    environments: [prod]
    cases:
      - name: load
        given:
          # A quick one.
          load: {duration: 3}  # seconds
          warm: {message: load}
        expect:
          phases: [start, load, report]
          jobs: [warm, load]
          notifications: [tell]
          tasks:
            load: {status: success}
"""
SETTINGS = 'default_environment = "prod"\n[variables]\nlimit = 60\n[environments.dev]\nsandbox = true'


@pytest.fixture
def nightly(world):
    world.settings(SETTINGS)
    world.write({"job.yaml": JOB, "nightly.yaml": FLOW, "nightly.test.yaml": TEST})
    return world


def added(lines):
    return [line[2:] for line in lines if line.startswith("+")]


def test_a_phase_is_renamed_wherever_it_is_named_and_nowhere_else(nightly, move):
    nightly.apply()
    changed = move(nightly, "flow.nightly.phases.load", "extract")
    assert added(changed["nightly.yaml"]) == [
        "next: [{goto: extract}]  # always",
        "- key: extract  # not the task",
        "id: load",
        "name: load",
        'phase("extract").status == "success"',
        '- if: continue_on_failure("extract", ["load"])',
        "- key: extract",
    ]
    assert added(changed["nightly.test.yaml"]) == ["phases: [start, extract, report]"]
    assert 'is now flow.nightly.phases.extract, and keeps the id "load"' in nightly.last.out
    nightly.assert_settled()
    nightly.run("test").expect(0, "1 passed")


def test_a_task_is_renamed_wherever_it_is_named_and_nowhere_else(nightly, move):
    nightly.apply()
    changed = move(nightly, "flow.nightly.tasks.load", "orders")
    assert added(changed["nightly.yaml"]) == [
        "- {key: orders, id: load, name: load, run: config.job}",
        """and task('orders').job.result.message != "load\"""",
        'and task("orders", "job.duration") < ${var.limit}',
        '- if: continue_on_failure("load", ["orders"])',
        '- {key: took, set: seconds, from: task("orders").job.duration}',
        "- {key: orders, delay: 5}  # be gentle",
        "- {key: extra, $add: true, $before: orders, run: config.job}",
    ]
    assert (
        "# A quick one.\n      orders: {duration: 3}  # seconds\n      warm: {message: load}"
        in nightly.read("nightly.test.yaml")
    )
    nightly.assert_settled()
    nightly.run("test").expect(0, "1 passed")


@pytest.mark.parametrize("key", ["007", "12", "true", "it's", 'a "b": #c', "Žluť, ok"])
@pytest.mark.parametrize("group", ["phases", "tasks"])
def test_a_key_that_needs_quotes(nightly, move, group, key):
    move(nightly, f"flow.nightly.{group}.load", key)
    nightly.run("test").expect(0, "1 passed")
    move(nightly, f"flow.nightly.{group}.{key}", "plain")
    nightly.run("test").expect(0, "1 passed")


@pytest.mark.parametrize(
    ("group", "edits"),
    [
        ("phases", [("key: load  #", "key: new  #")]),
        ("phases", [("key: load  #", "key: new  #"), ("goto: load", "goto: new")]),
        ("tasks", [("{key: load, run", "{key: new, run"), ('task("load")', 'task("new")')]),
    ],
)
def test_a_rename_by_hand_is_finished(nightly, move, refusal, group, edits):
    written, old = files_of(nightly), f"flow.nightly.{group}.load"
    move(nightly, old, "new")
    expected = files_of(nightly)
    nightly.write(written)
    for edit in edits:
        nightly.edit("nightly.yaml", *edit)
    nightly.run("mv", old, f"flow.nightly.{group}.new").expect(0)
    assert files_of(nightly) == expected
    assert "nothing-to-move" in refusal(nightly, old, "new")


def test_the_ids_of_an_environment_follow(nightly, move):
    ids = '"flow.nightly.phases.load" = "11"  # twin\n"flow.nightly.phases.load.next.load-to-end" = "12"\n'
    nightly.settings(SETTINGS, f'[environments.prod.ids]\n{ids}"config.job" = "13"')
    move(nightly, "flow.nightly.phases.load", "new")
    assert ids.replace("phases.load", "phases.new") + '"config.job"' in nightly.read("kbc-iac.toml")


def test_a_task_that_only_an_override_adds(nightly, move):
    changed = move(nightly, "flow.nightly.tasks.extra", "more")
    assert "key: more, id: extra, name: extra" in "".join(changed["nightly.yaml"])


def test_a_generated_name_is_not_written(nightly, move):
    nightly.edit("nightly.yaml", "name: Nightly", "name: Nightly\ngenerate_task_names: true")
    assert (
        "+ tasks: [{key: a, id: warm, run: config.job}]"
        in move(nightly, "flow.nightly.tasks.warm", "a")["nightly.yaml"]
    )
    assert "{key: b, id: tell, name: tell," in "".join(
        move(nightly, "flow.nightly.tasks.tell", "b")["nightly.yaml"]
    )


def test_a_legacy_flow_keeps_its_numbers(world, move):
    flow = """
        kind: flow
        name: Weekly
        legacy: true
        phases:
          - {id: 1, tasks: [{id: 11, run: config.job}]}
          - {id: 2, depends_on: [1], tasks: [{id: 12, run: config.job}]}
        overrides: {prod: {phases: [{id: 1, description: First}]}}
    """
    world.write({"job.yaml": JOB, "weekly.yaml": flow})
    move(world, "flow.weekly.phases.1", "extract")
    for text in ("key: extract", "id: 1", "depends_on: [extract]", "[{key: extract, description: First}]"):
        assert text in world.read("weekly.yaml")


def test_line_breaks_in_quotes_and_a_merged_mapping_stay(nightly, move):
    expression = """from: "task(\\"@\\",\n          'job.duration')"}"""
    nightly.edit("nightly.yaml", 'from: task("load").job.duration}', expression.replace("@", "load"))
    nightly.edit("nightly.test.yaml", "given:", "given: &usual")
    again = "  - {name: Again, given: {<<: *usual}, expect: {status: success}}\n"
    nightly.write({"nightly.test.yaml": nightly.read("nightly.test.yaml") + again})
    move(nightly, "flow.nightly.tasks.load", "orders")
    assert expression.replace("@", "orders") in nightly.read("nightly.yaml")
    assert again in nightly.read("nightly.test.yaml")
    nightly.run("test").expect(0, "2 passed")


def test_a_json_file(world, move):
    phases = [
        {
            "key": "a",
            "tasks": [{"key": "t", "run": "config.job"}],
            "next": [{"if": 'task("t").status == "t"', "goto": None}],
        }
    ]
    world.write({"job.yaml": JOB, "f.json": {"kind": "flow", "name": "F", "phases": phases}})
    move(world, "flow.f.tasks.t", "u")
    assert r'"task(\"u\").status == \"t\""' in world.read("f.json")


def test_tests_of_a_parent_flow_follow(nightly, move):
    test = """
        flow: flow.parent
        environments: [prod]
        cases:
          - name: Nested
            given:
              load: {attempts: [{inside: {load: {duration: 1}}}]}
            expect:
              phases: [load]
              tasks:
                load:
                  visits:
                    - inside: {phases: [start, load, report], tasks: {load: {rows: {first: {configuration: {a: 1}}}}}}
    """
    parent = "kind: flow\nname: Parent\nphases: [{key: load, tasks: [{key: load, run: flow.nightly}]}]\n"
    nightly.write({"parent.yaml": parent, "parent.test.yaml": test})
    nightly.edit("job.yaml", "key: first", "key: first, configuration: {a: 1}")
    move(nightly, "flow.nightly.tasks.load", "t")
    move(nightly, "flow.nightly.phases.load", "p")
    move(nightly, "config.job.rows.first", "r")
    for text in (
        "load: {attempts: [{inside: {t: {",
        "phases: [load]",
        "[start, p, report], tasks: {t: {rows: {r: {",
    ):
        assert text in nightly.read("parent.test.yaml")
    nightly.run("test").expect(0, "2 passed")


@pytest.fixture
def modular(world):
    """The flow is in a module, which one instance has itself, and another inside its own module."""
    flow = FLOW.partition("    overrides:")[0]
    override = "{phases: [{key: load, tasks: [{key: load, delay: 1}]}]}"
    instance = f"kind: module\nsource: m\nresources:\n  flow.nightly: {override}\n"
    world.settings(environment='ids = { "flow.b-in-nightly.tasks.warm" = "77" }')
    world.write(
        {
            "m/kbc-iac.module.toml": 'format = 1\n[inputs]\nlimit = { type = "number", default = 60 }\n',
            "m/job.yaml": JOB,
            "m/nightly.yaml": flow,
            "m/nightly.test.yaml": TEST,
            "outer/kbc-iac.module.toml": "format = 1\n",
            "outer/in.yaml": "kind: module\nsource: ../m\n",
            "a.yaml": instance,
            "b.yaml": instance.replace("source: m", "source: outer").replace("flow.", "flow.in-"),
            "a.test.yaml": TEST.replace("flow.nightly", "flow.a-nightly"),
        }
    )
    return world


def test_a_flow_in_a_module_is_renamed_for_every_instance(modular, move):
    changed = move(modular, "flow.a-nightly.tasks.load", "orders")
    assert sorted(changed) == ["a.test.yaml", "a.yaml", "b.yaml", "m/nightly.test.yaml", "m/nightly.yaml"]
    assert "flow.b-in-nightly.tasks.load -> flow.b-in-nightly.tasks.orders" in modular.last.out
    move(modular, "flow.a-nightly.tasks.warm", "ping")
    assert '{ "flow.b-in-nightly.tasks.ping" = "77" }' in modular.read("kbc-iac.toml")
    modular.run("test").expect(0, "3 passed")


def test_a_downloaded_module_is_not_edited(modular, refusal):
    modular.write({"m/kbc-iac.origin.toml": ""})
    assert "delete m/kbc-iac.origin.toml" in refusal(modular, "flow.a-nightly.phases.load", "extract")


def test_a_flow_with_copies_is_renamed_in_all_of_them(nightly, move):
    copies = (
        "for_each: [eu, us]\ncopies: {us: {phases: [{key: load, description: Far}]}}\nphases:\n  - key: start"
    )
    nightly.edit("nightly.yaml", "phases:\n  - key: start", copies)
    nightly.edit("nightly.test.yaml", "flow.nightly", "flow.nightly-us")
    move(nightly, "flow.nightly-eu.phases.load", "a")
    move(nightly, "flow.nightly.phases.a", "b")
    assert "[{key: b, description: Far}]" in nightly.read("nightly.yaml")
    nightly.run("test").expect(0, "1 passed")


@pytest.mark.parametrize(
    ("old", "new", "edit", "message"),
    [
        ("phases.load", "report", None, "flow.nightly.phases.report exists already"),
        ("tasks.load", "extra", None, "flow.nightly.tasks.extra exists already"),
        ("tasks.lod", "other", None, 'did you mean "flow.nightly.tasks.load"'),
        ("tasks.load", "*", None, "cannot be a key"),
        ("phases.load.tasks.load", "other", None, "write flow.nightly.tasks.load"),
        ("tasks.prod", "other", ("nightly.yaml", "key: took", 'key: "${env.name}"'), "a placeholder decides"),
        ("tasks.tell", "other", ("nightly.test.yaml", "[tell]", '["${var.tell}"]'), "nightly.test.yaml:12: "),
        ("tasks.load", "other", ("nightly.test.yaml", "warm: {", "other: {"), 'both "load" and "other"'),
    ],
)
def test_a_rename_that_cannot_be_made_changes_nothing(nightly, refusal, old, new, edit, message):
    nightly.edit("kbc-iac.toml", "limit = 60", 'limit = 60\ntell = "tell"')
    if edit:
        nightly.edit(*edit)
    assert message in refusal(nightly, f"flow.nightly.{old}", new)


def test_a_key_that_a_variable_gives_stops_it_at_that_line(nightly, refusal):
    nightly.edit("kbc-iac.toml", "limit = 60", 'limit = 60\nfirst = "load"')
    nightly.edit("nightly.yaml", "goto: load", 'goto: "${var.first}"')
    nightly.edit("nightly.yaml", "key: load  #", "id: '5'\n    key: load  #")
    assert "nightly.yaml:6: error[cannot-move]" in refusal(nightly, "flow.nightly.phases.load", "other")


@pytest.mark.parametrize(
    ("group", "text"),
    [
        (
            "phases",
            'all_tasks_in_phase("@", task("a").status == "a") or (any_tasks_in_phase ( "@", phase("@", "a") == 1))',
        ),
        ("phases", """contains('phase("a")', variable("a")) and phase(("@")).status in ["a", "a"]"""),
        ("tasks", 'continue_on_failure("a", ["b", "@", ${var.more}]) and task("@", "[?a==\'a\', (]") == "a"'),
        ("tasks", 'task("a-${env.name}").status == "a" and any_tasks_in_any_phase(task("@").status == "a")'),
    ],
)
def test_only_names_change_in_an_expression(group, text):
    assert rename_step(text.replace("@", "a"), group, "a", "z") == text.replace("@", "z")


def test_a_test_follows_the_set_of_values_that_it_gives_to_the_run(world, move):
    sets = {"sets": [{"key": "low", "values": {"multiplier": "3"}}]}
    write_flow(world, phase("a", job("t", "config.multiply")), legacy=True, variables=sets)
    case = "{name: a, value_set: low, expect: {tasks: {t: {variables: {multiplier: 3}}}}}"
    world.write({"f.test.yaml": f"flow: flow.f\ncases: [{case}]\n"})
    move(world, "flow.f.variables.sets.low", "small")
    assert "value_set: small" in world.read("f.test.yaml")
    world.run("test").expect(0, "1 passed")
