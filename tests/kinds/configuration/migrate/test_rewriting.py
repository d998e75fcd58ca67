"""`kbc-iac migrate`: what it writes, what it says, and what it leaves alone."""

from textwrap import dedent

import pytest

from tests.support.migration import NIGHTLY, compiled, jobs
from tests.support.modules import instance

KEPT = "The same jobs run in the same order, and it fails in the same cases."
WARNINGS = {"event": "job-succeeded-with-warning", "to": ["a@example.com", "b@example.com"]}


@pytest.fixture
def world(world):
    world.write(jobs(*"abcde"))
    return world


def task(key, /, **fields):
    """`a?` may fail, and `a-` is disabled."""
    flags = {"?": {"continue_on_failure": True}, "-": {"enabled": False}}.get(key[-1], {})
    return {"key": key[0], "run": f"config.{key[0]}", **flags, **fields}


def phase(key, tasks, *earlier, **fields):
    tasks = list(map(task, tasks.split())) if isinstance(tasks, str) else tasks
    return {"key": key, "tasks": tasks, **({"depends_on": list(earlier)} if earlier else {}), **fields}


def legacy(*phases, **fields):
    return {"kind": "flow", "legacy": True, "name": "F", "phases": list(phases), **fields}


def migrate(world, *phases, flags=(), **fields):
    world.write({"f.yaml": legacy(*phases, **fields)})
    return world.run("migrate", *flags)


def shape(world, address="flow.f", env="prod"):
    """Each phase as `p(a b) > q, end`, after checking that the files have no finding."""
    world.run("validate", "--strict").expect(0)
    body = compiled(world, address, env).configuration
    return [
        f"{one['id']}({' '.join(own['id'] for own in body['tasks'] if own['phase'] == one['id'])})"
        + "".join(f" {'if' if 'condition' in step else 'to'} {step['goto']}" for step in one.get("next", ()))
        for one in body["phases"]
    ]


def assert_refused(world, run, *texts):
    run.expect(1, "error[cannot-migrate]", *texts)
    assert compiled(world, "flow.f").key.component == "keboola.orchestrator"


def with_dev(world, variables="", in_dev=""):
    world.settings(
        f"[variables]\n{variables}\n[environments.dev]\nsandbox = true\nvariables = {{ {in_dev} }}"
    )


@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        ([phase("p", "a b"), phase("q", "c", "p")], ["p(a b) to q", "q(c)"]),
        ([phase("q", "c", "p"), phase("p", "a")], ["q(c)", "p(a) to q"]),
        ([phase("p", "a? b"), phase("q", "c", "p")], ["p(a b) if q to None", "q(c)"]),
        ([phase("p", "a? b")], ["p(a b) if finish to None", "finish(finish)"]),
        (
            [phase("p", "a"), phase("q", "b", "p"), phase("r", "c", "p", "q")],
            ["p(a) to q", "q(b) to r", "r(c)"],
        ),
        (
            [phase("p", "a"), phase("q", "b", "p"), phase("r", "c?", "p"), phase("s", "d", "q", "r")],
            ["p(a) to q", "q(b c) if s to None", "s(d)"],
        ),
        ([phase("p", "a"), phase("q", "b"), phase("r", "c", "p", "q")], ["p(a b) to r", "r(c)"]),
        ([phase("p", "a"), phase("q", "", "p"), phase("r", "c", "q")], ["p(a) to r", "r(c)"]),
        ([phase("p", "a"), phase("q", "b-", "p"), phase("r", "c", "q")], ["p(a b) to r", "r(c)"]),
        ([phase("p", "a-"), phase("q", "b", "p")], ["q(b a)"]),
        ([phase("p", "a", behavior={"onError": "stop"}, description=None)], ["p(a)"]),
        ([phase("finish", "a?")], ["finish(a) if finish-2 to None", "finish-2(finish-2)"]),
    ],
)
def test_the_behaviour_is_kept(world, phases, expected):
    migrate(world, *phases).expect(0, KEPT)
    assert shape(world) == expected


def test_a_file_keeps_its_comments_placeholders_and_layout(world):
    world.settings('[variables]\ntoken = "7"')
    world.write({"nightly.yaml": NIGHTLY, **jobs("orders", "ads", "report")})
    world.run("migrate").expect(
        0, "all 8 outcomes", 'If "ads" fails, it ends as success, where it ended as warning.'
    )
    condition = 'continue_on_failure("extract", ["ads"])'
    transitions = f"    next:\n      - if: {condition}\n        goto: build\n      - goto: null\n"
    expected = (
        dedent(NIGHTLY).lstrip().replace("legacy: true\n", "").replace(", continue_on_failure: true", "")
    )
    expected = expected.replace(
        "  - key: build\n    depends_on: [extract]\n", f"{transitions}  - key: build\n"
    )
    assert world.read("nightly.yaml") == expected
    world.run("migrate").expect(0, "There is no legacy flow to migrate.")


def test_no_comment_is_lost_with_a_line_that_moves_or_goes(world):
    flow = """
        kind: flow
        legacy: true  # one
        name: "F # no comment"
        phases:
          - key: p
            tasks: [{key: a, run: config.a}]
          # two
          - key: q
            tasks:
              # three
              - {key: b, run: config.b}  # four
          - key: r
            depends_on: [p, q]  # five
            tasks: [{key: c, run: config.c}]
    """
    world.write({"f.yaml": flow})
    world.run("migrate").expect(0)
    text = world.read("f.yaml")
    assert [text.count(f"# {word}") for word in ("one", "two", "three", "four", "five", "no comment")] == [
        1
    ] * 6
    assert shape(world) == ["p(a b) to r", "r(c)"]


def test_a_comment_stays_with_its_task_or_where_its_line_was(world):
    flow = """
        kind: flow
        legacy: true
        name: F
        phases:
          - key: p
            tasks:
              - {key: a, run: config.a}
          # finance
          - key: q
            tasks:
              - key: b
                run: config.b  # slow
        notifications:
          # on call
          - {event: job-succeeded-with-warning, to: a@example.com}
    """
    world.write({"f.yaml": flow})
    world.run("migrate").expect(0)
    assert world.read("f.yaml").endswith(
        "      # finance\n      - {key: b, run: config.b}  # slow\n# on call\n"
    )


def test_switches_that_come_from_variables(world):
    world.settings("[variables]\ntolerate = true\nrun_b = false")
    first = [task("a", continue_on_failure="${var.tolerate}", delay=60)]
    phases = phase("p", first), phase("q", [task("b", enabled="${var.run_b}")], "p"), phase("r", "c", "q")
    migrate(world, *phases).expect(0, KEPT, 'no longer decides whether "a" may fail', 'The `delay` of "a"')
    assert shape(world) == ["p(a) if q to None", "q(b q-no-op) to r", "r(c)"]


def test_the_report_names_what_keboola_has_not_confirmed(world):
    handled = "A flow ends as success when a condition has handled its failure."
    assert (
        handled
        not in migrate(world, phase("p", "a")).expect(0, "This rests on what Keboola has not confirmed").out
    )
    migrate(world, phase("p", "a?")).expect(0, handled)


def test_a_large_flow_gets_every_single_failure_and_a_sample(world):
    phases = [phase(f"p{n}", [task("a?", key=f"t{n}")], *[f"p{n - 1}"] * bool(n)) for n in range(20)]
    migrate(world, *phases).expect(0, KEPT, "every single failure and a sample")


def test_a_subscription_to_warnings_becomes_a_notifying_phase(world):
    others = {"event": "job-failed", "to": "a@example.com"}
    run = migrate(world, phase("p", "a? b"), phase("q", "c?", "p"), notifications=[WARNINGS, others])
    run.expect(0, KEPT, "`notify` tasks now send its warnings")
    assert shape(world) == [
        *("p(a b) if q if p-warning to None", "p-warning(p-warning) to q"),
        *("q(c) if None if q-warning to None", "q-warning(q-warning)"),
    ]
    assert [one["event"] for one in compiled(world, "flow.f").notifications] == ["job-failed"]
    cases = [
        {"name": "fine", "expect": {"status": "success", "notifications": []}},
        {
            "name": "a",
            "given": {"a": {"status": "error"}},
            "expect": {"tasks": {"p-warning": {"to": WARNINGS["to"]}}},
        },
        {
            "name": "b",
            "given": {"b": {"status": "error"}},
            "expect": {"status": "error", "notifications": []},
        },
    ]
    world.write({"f.test.yaml": {"flow": "flow.f", "cases": cases}})
    world.run("test").expect(0, "3 passed")


def test_a_filter_on_a_phase_that_goes_follows_its_tasks(world):
    subscription = {
        "event": "phase-job-failed",
        "to": "a@example.com",
        "filters": [{"field": "phase.id", "value": "2"}],
    }
    migrate(world, phase("p", "a", id=1), phase("q", "b", id=2), notifications=[subscription]).expect(
        0, "`phase.id`"
    )
    assert compiled(world, "flow.f").notifications[0]["filters"][0]["value"] == "1"


def test_root_keys_that_are_null_count_as_absent(world):
    root = {"variableValuesId": None, "variableValuesData": None, "legacyConfigId": "12"}
    migrate(world, phase("p", "a"), configuration=root).expect(0, KEPT)
    assert shape(world) == ["p(a)"]
    assert list(compiled(world, "flow.f").configuration) == ["legacyConfigId", "phases", "tasks"]


@pytest.mark.parametrize("phases", [[], [phase("p", "a-")]])
def test_a_flow_with_no_enabled_task_is_skipped_with_a_note(world, phases):
    migrate(world, *phases, flags=["--accept-changes"]).expect(0, "note[nothing-to-migrate]")
    assert '"legacy": true' in world.read("f.yaml")


# What cannot be kept

LONGER_BRANCH = [phase("p", "a"), phase("q", "b", "p"), phase("r", "c")]
NOT_P = {
    "event": "phase-job-failed",
    "to": "a@example.com",
    "filters": [{"field": "phase.id", "operator": "!=", "value": "p"}],
}
VALUES = {"values": [{"name": "day", "value": "1"}]}


@pytest.mark.parametrize(
    ("phases", "fields", "reason"),
    [
        (LONGER_BRANCH, {}, '"b" would also wait for "c"; if "c" fails, "b" would no longer run'),
        ([phase("p", "a"), phase("q", "b", "p"), phase("r", "c?")], {}, '"b" would also wait for "c"'),
        ([phase("p", [task("a", mode="debug")])], {}, "the mode run, and not debug"),
        ([phase("p", [task("a", previousJobId="1")])], {}, "`previousJobId`"),
        ([phase("p", "a", behavior={"onError": "warning"})], {}, "would lose its `behavior`"),
        ([phase("p", "a", retry={"strategyParams": {"maxRetries": 5}})], {}, 'phase "p" has a `retry`'),
        (
            [phase("p", [task("a", retry={"strategyParams": {"maxRetries": 5}})])],
            {},
            'task "a" has a `retry`',
        ),
        (
            [phase("p", "a"), phase("q", "b")],
            {"notifications": [NOT_P]},
            "a `phase.id` filter other than ==",
        ),
        ([phase("p", "a")], {"configuration": {"variableValuesData": VALUES}}, "values for the whole run"),
        ([phase("p", "a")], {"configuration": {"runtime": {"backend": {"type": "large"}}}}, "`runtime`"),
        (
            [phase("p", "a?")],
            {"notifications": [WARNINGS | {"filters": [{"field": "project.id", "value": "1"}]}]},
            "has a filter",
        ),
    ],
)
def test_a_change_in_behaviour_needs_accepting(world, phases, fields, reason):
    assert_refused(world, migrate(world, *phases, **fields), reason, "--accept-changes")
    run = world.run("migrate", "--accept-changes").expect(0, "CHANGED: ", reason.partition(";")[0])
    assert KEPT not in run.out
    assert compiled(world, "flow.f").key.component == "keboola.flow"
    world.run("validate").expect(0)


def test_the_nearest_form_gives_each_task_the_values_of_the_run(world):
    own = task("b", variableValuesId="9")
    migrate(
        world,
        phase("p", [task("a"), own]),
        configuration={"variableValuesData": VALUES},
        flags=["--accept-changes"],
    )
    body = compiled(world, "flow.f").configuration
    assert [
        (one["task"]["variableValuesData"], one["task"].get("variableValuesId")) for one in body["tasks"]
    ] == [(VALUES, None)] * 2
    assert "variableValuesData" not in body


def test_the_other_flows_are_written_and_an_address_limits_it_to_one(world):
    world.write({"g.yaml": legacy(phase("p", "a")), "h.yaml": legacy(phase("p", "a"))})
    migrate(world, *LONGER_BRANCH, flags=["flow.h"]).expect(0, "Migrated 1 flow.")
    assert '"legacy"' in world.read("g.yaml")
    assert_refused(world, world.run("migrate"), "flow.g: now a conditional flow.", "f.yaml:3")
    world.run("migrate", "flow.g").expect(0, "flow.g is a conditional flow already.")
    world.run("migrate", "flow.gg").expect(1, "unknown-address", "flow.g")


def trigger_app(**parameters):
    parameters = {"orchestrationId": "f", "waitUntilFinish": True, **parameters}
    component = "kds-team.app-orchestration-trigger-queue-v2"
    return {
        "kind": "config",
        "component": component,
        "name": "T",
        "configuration": {"parameters": parameters},
    }


def parent(condition=None, **fields):
    first = {"key": "p", "tasks": [{"key": "child", "run": "flow.f", **fields}]}
    first |= {"next": [{"if": condition, "goto": None}, {"goto": None}]} if condition else {}
    return {"kind": "flow", "name": "P", "phases": [first]}


@pytest.mark.parametrize(
    ("reader", "tasks", "code"),
    [
        (trigger_app(), "a?", 1),
        (trigger_app(), "a", 0),
        (trigger_app(failOnWarning=False), "a?", 0),
        (parent('task("child").job.status == "warning"'), "a?", 1),
        (parent('task("child").status == "success"'), "a?", 0),
    ],
)
def test_losing_the_status_warning_is_refused_only_where_something_reads_it(world, reader, tasks, code):
    world.write({"reader.yaml": reader})
    migrate(world, phase("p", tasks)).expect(code, ".reader reads the status warning" if code else KEPT)


def runs(flow, *, fields=(), **of_flow):
    return legacy(phase("p", [{"key": "t", "run": f"flow.{flow}", **dict(fields)}]), **of_flow)


def test_a_warning_that_may_reach_a_subscription_far_above_holds_back_every_flow_on_its_way(world):
    world.write({"top.yaml": runs("mid", notifications=[WARNINGS]), "mid.yaml": runs("f")})
    world.write({"f.yaml": legacy(phase("p", "a?"))})
    run = world.run("migrate").expect(1, "when flow.f ends as warning inside it", "flow.top reads the status")
    assert (run.out, run.err.count("cannot-migrate")) == ("", 3)


def test_values_reach_down_through_a_legacy_flow(world):
    world.write({"top.yaml": runs("mid", fields={"variableValuesData": VALUES}), "mid.yaml": runs("f")})
    assert_refused(world, migrate(world, phase("p", "a"), flags=["flow.f"]), "flow.top gives it values")


def test_a_parent_that_gives_it_values_is_a_reason_to_refuse(world):
    world.write({"parent.yaml": parent(variableValuesData=VALUES)})
    assert_refused(world, migrate(world, phase("p", "a")), "flow.parent gives it values")


@pytest.mark.parametrize(
    ("phases", "reason"),
    [
        ([phase("p", "a", "q"), phase("q", "b", "p")], "phases wait for each other"),
        ("${var.phases}", "not all written out"),
    ],
)
def test_some_flows_have_no_nearest_form(world, phases, reason):
    world.settings(
        '[variables]\nphases = [{ key = "p", tasks = [{ key = "a", run = "keboola.ex-http/1" }] }]'
    )
    world.write({"f.yaml": legacy() | {"phases": phases}})
    assert_refused(world, world.run("migrate", "--accept-changes"), reason)


# Environments, copies and modules


def test_a_phase_of_one_environment_gets_transitions_for_it(world):
    with_dev(world)
    phases = [phase("p", "a"), phase("q", "b", "p", environments=["prod"]), phase("r", "c", "p")]
    migrate(world, *phases, overrides={"prod": {"phases": [{"key": "r", "depends_on": ["q"]}]}}).expect(
        0, KEPT
    )
    assert shape(world) == ["p(a) to q", "q(b) to r", "r(c)"]
    assert shape(world, env="dev") == ["p(a) to r", "r(c)"]
    assert "overrides" not in world.read("f.yaml")


def test_overrides_follow_their_tasks(world):
    with_dev(world)
    dev = [
        {"key": "q", "tasks": [{"key": "b", "delay": 5, "continue_on_failure": True}]},
        phase("extra", "d", **{"$add": True}),
        {"key": "r", "depends_on": ["p", "q", "extra"]},
        phase("last", "e", "r", **{"$add": True}),
    ]
    migrate(
        world, phase("p", "a"), phase("q", "b"), phase("r", "c", "p", "q"), overrides={"dev": {"phases": dev}}
    ).expect(0, KEPT)
    assert shape(world) == ["p(a b) to r", "r(c)"]
    assert shape(world, env="dev") == ["p(a b d) if r to None", "r(c) to last", "last(e)"]
    assert compiled(world, "flow.f", "dev").configuration["tasks"][1]["task"]["delay"] == 5


def test_a_phase_that_one_environment_disables_stays_valid_there(world):
    with_dev(world, "on = true", "on = false")
    migrate(world, phase("p", [task("a", enabled="${var.on}")]), phase("q", "b", "p")).expect(0, KEPT)
    assert shape(world) == shape(world, env="dev") == ["p(a p-no-op) to q", "q(b)"]


def test_a_difference_in_one_environment_names_it(world):
    with_dev(world)
    run = migrate(world, phase("p", "a"), phase("q", "b", "p"), phase("r", "c", environments=["dev"]))
    assert_refused(world, run, 'in dev, "b" would also wait for "c"')


def test_ids_that_an_environment_pins_are_kept(world):
    world.settings("", 'ids = { "flow.f" = "70", "flow.f.phases.p" = "71", "flow.f.tasks.a" = "72" }')
    migrate(world, phase("p", "a? b"), phase("q", "c", "p")).expect(0, KEPT)
    flow = compiled(world, "flow.f")
    condition = flow.configuration["phases"][0]["next"][0]["condition"]
    assert (flow.key.id, condition["phase"], condition["tasks"]) == ("70", "71", ["72"])


def test_copies_of_a_phase_become_copies_of_its_tasks(world):
    with_dev(world, 'shops = ["a", "b"]', 'shops = ["a"]')
    load = {"key": "get-${each.key}", "run": "config.${each.key}", "continue_on_failure": True}
    each = phase("load-${each.key}", [load], "first", for_each="${var.shops}", name="Load ${each.key}")
    migrate(world, phase("first", "c"), each).expect(
        0, KEPT, "If you add a copy to a `for_each`", 'now one phase, "load"'
    )
    assert shape(world)[1] == "load(get-a get-b) if finish to None"
    assert shape(world, env="dev")[1] == "load(get-a) if finish to None"


def test_what_a_phase_says_of_its_copies_moves_to_its_tasks(world):
    copies = {"a": {"id": "7", "tasks": [{"key": "get-${each.key}", "id": "8"}]}, "c": {"$remove": True}}
    load = {"key": "get-${each.key}", "run": "config.${each.key}"}
    migrate(world, phase("load-${each.key}", [load], for_each=["a", "b", "c"], copies=copies)).expect(0, KEPT)
    assert shape(world) == ["load(8 get-b)"]


def test_an_override_that_removes_a_phase_removes_its_tasks_from_their_new_one(world):
    with_dev(world)
    overrides = {"dev": {"phases": [{"key": "q", "$remove": True}]}}
    migrate(world, phase("p", "a"), phase("q", "b c"), overrides=overrides).expect(0, KEPT)
    assert (shape(world), shape(world, env="dev")) == (["p(a b c)"], ["p(a)"])


def test_every_copy_of_a_flow_is_migrated(world):
    copies = {"us": {"phases": [{"key": "q", "tasks": [{"key": "b", "enabled": False}]}]}}
    run = migrate(
        world, phase("p", "a"), phase("q", "b"), for_each=["eu", "us"], copies=copies, flags=["flow.f-eu"]
    )
    run.expect(0, "flow.f-eu, flow.f-us: now a conditional flow.")
    assert shape(world, "flow.f-us") == ["p(a b)"]
    assert compiled(world, "flow.f-us").configuration["tasks"][1]["enabled"] is False


def write_module(world):
    override = {"flow.f": {"phases": [{"key": "q", "depends_on": [], "tasks": [{"key": "b", "delay": 5}]}]}}
    case = {"name": "c", "expect": {"phases": ["p", "q"]}}
    files = {
        "kbc-iac.module.toml": "format = 1",
        "f.yaml": legacy(phase("p", "a"), phase("q", "b")),
        **jobs("a", "b"),
    }
    files["f.test.yaml"] = {"flow": "flow.f", "cases": [case]}
    world.write({f"m/{name}": content for name, content in files.items()})
    world.write({"eu.yaml": instance("m", {}), "us.yaml": instance("m", {}, resources=override)})


def test_a_modules_flow_is_migrated_with_its_tests_and_its_instances_overrides(world):
    write_module(world)
    world.run("migrate", "module.us").expect(0, "~ m/f.yaml", "~ m/f.test.yaml", "~ us.yaml", KEPT)
    assert shape(world, "flow.us-f") == ["p(a b)"]
    assert compiled(world, "flow.us-f").configuration["tasks"][1]["task"]["delay"] == 5
    world.run("test").expect(0, "2 passed")


def test_a_module_from_git_is_left_to_its_source(world):
    write_module(world)
    world.write({"m/kbc-iac.origin.toml": "format = 1"})
    world.run("migrate", "--accept-changes").expect(1, "cannot-migrate", "at its source")


# Raw JSON, callers and tests


def raw_flow(**task_fields):
    def raw_task(number, phase_id, **fields):
        job = {"componentId": "keboola.ex-http", "configId": "${ref.config.a.id}"}
        return {"id": number, "name": "T", "phase": phase_id, "task": job, **fields}

    phases = [{"id": 1, "name": "P", "dependsOn": []}, {"id": 2, "name": "Q", "dependsOn": [1]}]
    tasks = [raw_task(12, 2, continueOnFailure=True), raw_task(11, 1, continueOnFailure=False, **task_fields)]
    body = {"phases": phases, "tasks": tasks}
    return {"kind": "config", "component": "keboola.orchestrator", "name": "Raw", "configuration": body}


def test_raw_json_stays_raw_and_keeps_its_address(world):
    world.write({"raw.yaml": raw_flow() | {"notifications": [WARNINGS]}})
    world.run("migrate").expect(0, KEPT)
    assert shape(world, "config.raw") == [
        "1(11) to 2",
        "2(12) if None if 2-warning to None",
        "2-warning(2-warning)",
    ]
    assert "${ref.config.a.id}" in world.read("raw.yaml")


def test_raw_json_with_no_short_form_needs_accepting(world):
    world.write({"raw.yaml": raw_flow(enabled="yes")})
    world.run("migrate").expect(1, "cannot-migrate")
    world.write({"raw.yaml": raw_flow(title="mine")})
    world.run("migrate").expect(1, "raw JSON with no short form")
    world.run("migrate", "--accept-changes").expect(0)
    assert compiled(world, "config.raw").configuration["tasks"][1]["title"] == "mine"


def write_callers(world):
    job = {"type": "job", "mode": "run", "componentId": "keboola.orchestrator", "configId": "f"}
    tasks = [{"key": "x", "run": "keboola.orchestrator/f"}, {"key": "z", "run": "keboola.orchestrator/other"}]
    phases = [
        {"key": "p", "tasks": tasks, "next": [{"goto": "q"}]},
        {"key": "q", "tasks": [{"key": "y", "task": job}]},
    ]
    target = {"componentId": "keboola.orchestrator", "configurationId": "${ref.flow.f.id}", "mode": "run"}
    body = {"schedule": {"cronTab": "0 0 * * *", "timezone": "UTC", "state": "enabled"}, "target": target}
    world.write({"parent.yaml": {"kind": "flow", "name": "P", "phases": phases}})
    world.write(
        {
            "schedule.yaml": {
                "kind": "config",
                "component": "keboola.scheduler",
                "name": "S",
                "configuration": body,
            }
        }
    )


@pytest.mark.parametrize("by_hand", [False, True])
def test_tasks_and_schedules_that_name_the_old_component_are_rewritten(world, by_hand):
    write_callers(world)
    migrate(world, phase("p", "a"), legacy=not by_hand).expect(0, "~ parent.yaml", "~ schedule.yaml")
    started = [one["task"]["componentId"] for one in compiled(world, "flow.parent").configuration["tasks"]]
    assert started == ["keboola.flow", "keboola.orchestrator", "keboola.flow"]
    assert compiled(world, "config.schedule").configuration["target"]["componentId"] == "keboola.flow"


def test_the_callers_of_a_refused_flow_are_left_alone(world):
    write_callers(world)
    before = world.read("parent.yaml")
    assert_refused(world, migrate(world, *LONGER_BRANCH))
    assert world.read("parent.yaml") == before


def test_a_caller_that_cannot_be_rewritten_is_a_reason_to_refuse(world):
    world.settings('[variables]\njob = "keboola.orchestrator/f"')
    world.write({"parent.yaml": parent(run="${var.job}")})
    assert_refused(
        world, migrate(world, phase("p", "a")), "flow.parent names keboola.orchestrator through a variable"
    )


def test_code_that_names_the_old_component_is_listed(world):
    world.write(
        {"e.yaml": jobs("e")["e.yaml"] | {"configuration": {"parameters": {"start": "keboola.orchestrator"}}}}
    )
    migrate(world, phase("p", "a")).expect(0, "perhaps config.e")


def test_tests_are_rewritten_but_a_failing_one_still_fails(world):
    fails = {"c": {"status": "error"}}
    cases = [
        {"name": "fine", "expect": {"status": "success", "phases": ["p", "q", "r"], "jobs": ["a", "b", "c"]}},
        {"name": "tolerated", "given": fails, "expect": {"status": "warning", "phases": ["p", "q", "r"]}},
        {"name": "wrong", "expect": {"status": "error"}},
    ]
    inside = {
        "given": {"child": {"inside": fails}},
        "expect": {"tasks": {"child": {"inside": cases[1]["expect"]}}},
    }
    world.write({"f.test.yaml": {"flow": "flow.f", "cases": cases}, "parent.yaml": parent()})
    world.write({"parent.test.yaml": {"flow": "flow.parent", "cases": [{"name": "nested", **inside}]}})
    world.write({"f.yaml": legacy(phase("p", "a"), phase("q", "b"), phase("r", "c?", "p", "q"))})
    world.run("test").expect(1, "3 passed, 1 failed")
    world.run("migrate").expect(0, "~ f.test.yaml", "~ parent.test.yaml")
    world.run("test").expect(1, "3 passed, 1 failed", "FAILED  wrong")


def test_a_test_is_rewritten_when_the_tolerated_failure_is_inside_a_nested_flow(world):
    case = {
        "name": "c",
        "given": {"t": {"inside": {"a": {"status": "error"}}}},
        "expect": {"status": "warning"},
    }
    world.write({"top.yaml": runs("f", fields={"continue_on_failure": True})})
    world.write({"top.test.yaml": {"flow": "flow.top", "cases": [case]}})
    assert migrate(world, phase("p", "a")).expect(0, "~ top.test.yaml").err == ""
    world.run("test").expect(0, "1 passed")


def test_a_test_that_cannot_hold_in_every_environment_any_more_is_named(world):
    with_dev(world)
    world.write({"f.test.yaml": {"flow": "flow.f", "cases": [{"name": "c", "expect": {"phases": ["p"]}}]}})
    overrides = {"dev": {"phases": [{"key": "p", "tasks": [{"key": "a", "continue_on_failure": True}]}]}}
    run = migrate(world, phase("p", "a"), overrides=overrides)
    run.expect(0, "f.test.yaml: warning[outdated-test]", "and no longer does")
    failing = [env for env in ("dev", "prod") if world.run("test", "--env", env).code]
    assert [f"passed in {env}," in run.err for env in failing] == [True]


def test_a_sensitive_value_stays_out_of_the_report(world):
    world.settings('sensitive = ["client"]\n[variables]\nclient = "acme-corporation"')
    run = migrate(world, phase("p", [task("a?", key="${var.client}")])).expect(0, "it ends as success")
    assert "acme-corporation" not in run.text + world.read("f.yaml")


def test_two_phases_may_have_one_key_in_different_environments(world):
    with_dev(world)
    first = [phase("p", "a?", environments=["prod"]), phase("p", "b", environments=["dev"])]
    migrate(world, *first, phase("q", "c"), phase("r", "d", "p", "q")).expect(0, KEPT)
    assert shape(world) == ["p(a c) if r to None", "r(d)"]
    assert shape(world, env="dev") == ["p(b c) to r", "r(d)"]


def test_values_that_an_override_gives_to_the_run_are_never_dropped(world):
    overrides = {"prod": {"configuration": {"variableValuesData": VALUES}}}
    run = migrate(world, phase("p", "a"), overrides=overrides, flags=["--accept-changes"])
    assert_refused(world, run, 'the task "a" would change in prod')


def test_a_subscription_to_warnings_that_comes_from_a_variable_is_not_left_to_fall_silent(world):
    world.settings('[variables]\nalerts = [{ event = "job-succeeded-with-warning", to = "a@example.com" }]')
    assert_refused(world, migrate(world, phase("p", "a?"), notifications="${var.alerts}"), "`notifications`")
