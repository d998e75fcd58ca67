"""Groups, and what exists or differs only in some environments."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.engine.load.compile_project import compile_project
from kbc_iac.engine.load.source_lines import origin_of
from kbc_iac.kinds.configuration.load.file_kinds import LAYOUT
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import serialized
from kbc_iac.settings.read_settings import parse_settings, read_settings
from kbc_iac.settings.variable_values import resolve_variables
from kbc_iac.templates.overrides import OverrideMerger

OTHERS = """
[environments.eu-a]
[environments.eu-b]
[groups.eu]
environments = ["eu-*"]
sandbox = true
"""
HEAD = 'format = 1\nowner = "x"\n'


@pytest.fixture
def project(project):
    return project.settings(local=OTHERS)


def load_in(project, name):
    found = read_settings(project.directory)
    desired, _ = compile_project(project.sources(), found, found.environment(name))
    return {resource.address: resource for resource in desired.resources.values()}


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        (["eu-b", "local", "eu-b"], ["local", "eu-b"]),
        (["*-a"], ["eu-a"]),
        (["eu"], ["eu-a", "eu-b"]),
        (["!eu-a", "eu"], ["eu-b"]),
        (["!eu"], ["local"]),
    ],
)
def test_selecting(project, patterns, names):
    assert [one.name for one in read_settings(project.directory).select(patterns)] == names


@pytest.mark.parametrize("patterns", [["us-*"], ["locl"], ["!locl"], ["EU"], ["eu", "!eu-*"], []])
def test_a_selection_of_nothing_is_an_error(project, patterns):
    with pytest.raises(KbcIacError):
        read_settings(project.directory).select(patterns)


def test_groups_lie_between_the_defaults_and_the_environment_and_the_later_one_wins():
    found = parse_settings(
        HEAD
        + """
        variables = {a = 0, b = 0, c = 0, d = 0}
        [groups.first]
        environments = ["*"]
        url = "https://connection.keboola.com"
        schedules = "off"
        variables = {b = 1, c = 1, d = 1, n = 1}
        sensitive = ["b"]
        secret_versions = {A = 2, B = 2}
        [groups.second]
        environments = ["prod"]
        variables = {c = 2, d = 2}
        [environments.prod]
        project_id = 1
        schedules = "on"
        variables = {d = 3}
        sensitive = ["d"]
        secret_versions = {B = 3}
        [environments.local]
        sandbox = true
        """
    )
    prod, local = found.environments.values()
    variables = resolve_variables(found, prod, {"n": "4"})
    assert {name: (one.value, one.layer, one.group, one.sensitive) for name, one in variables.items()} == {
        "a": (0, "defaults", None, False),
        "b": (1, "group", "first", True),
        "c": (2, "group", "second", False),
        "d": (3, "environment", None, True),
        "n": (4, "--var", None, False),
    }
    assert (prod.url, prod.schedules) == ("https://connection.keboola.com", "on")
    assert prod.secret_versions == {"A": 2, "B": 3}
    assert (local.name, local.url, local.schedules, local.sensitive) == ("local", None, "off", ["b"])


@pytest.mark.parametrize(
    ("group", "code", "line"),
    [
        ('[groups.g]\nenvironments = ["locl"]', "unknown-environment", 6),
        ("[groups.g]\nenvironments = []", "invalid-value", 6),
        ('[groups.local]\nenvironments = ["local"]', "invalid-value", 5),
        ('[groups.g]\nenvironments = ["*"]\nproject_id = 1', "unknown-key", 7),
    ],
)
def test_mistakes_in_groups(group, code, line):
    with pytest.raises(KbcIacError) as caught:
        parse_settings(f"{HEAD}[environments.local]\nsandbox = true\n{group}\n")
    assert [(found.code, found.line) for found in caught.value.diagnostics] == [(code, line)]


def test_a_resource_or_a_part_exists_only_where_it_is_listed(project):
    project.config("only", "environments: [eu]").config(
        "x",
        """
        rows:
          - {key: a, environments: ["!local"], name: "${env.name}"}
          - {key: b}
        schedules: [{key: s, cron: "0 0 * * *", environments: [eu-a]}]
        triggers: [{tables: [in.c-a.b], environments: [eu]}]
        notifications: [{event: job-failed, to: a@b.cz, environments: [local]}]
        """,
    )
    here, there = load_in(project, "local"), load_in(project, "eu-a")
    assert list(here) == ["config.x"]
    assert set(there) == {"config.only", "config.x", "config.x.schedules.s"}
    configs = [found["config.x"].content for found in (here, there)]
    assert [[row.id for row in config.rows] for config in configs] == [["b"], ["a", "b"]]
    assert [(len(config.triggers), len(config.notifications)) for config in configs] == [(0, 1), (1, 0)]
    assert here["config.x"].place(("rows", 0)).line == 6


def test_what_is_absent_needs_no_variables_and_may_be_given_them(project):
    project.config("x", "environments: [eu]\ndescription: ${var.only_there}")
    assert project.resources() == project.resources(overrides={"only_there": "1"}) == {}


@pytest.mark.parametrize(
    "phase",
    [
        "tasks: [{key: t, run: config.gone}]",
        "tasks: [{key: t, run: config.many-a}]",
        "tasks: [{key: t, run: config.x, configRowIds: [gone]}]",
        "tasks: [{key: t, run: config.x, configRowIds: [removed]}]",
        "description: '${ref.config.x.rows.gone.id}'",
        "next: [{goto: later}]",
        """next: [{if: 'task("there", "status") == "x"', goto: null}]""",
    ],
)
def test_a_reference_to_what_is_absent_says_so(project, phase):
    project.config("gone", "environments: [eu]").config("many", "environments: [eu]\nfor_each: [a]")
    project.config(
        "x",
        """
        rows: [{key: gone, environments: [eu]}, {key: removed}]
        overrides: {local: {rows: [{key: removed, $remove: true}]}}
        """,
    )
    later = "{key: later, environments: [eu], tasks: [{key: there, run: config.x}]}"
    project.flow("f", f"phases:\n  - {{key: first, {phase}}}\n  - {later}")
    assert project.mistakes() == [("not-in-environment", "f.yaml", 4)]
    assert "flow.f" in load_in(project, "eu-a")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("environments: [locl]", "unknown-environment"),
        ("environments: [local, '!ue']", "unknown-environment"),
        ("environments: []", "invalid-value"),
        ("environments: local", "invalid-value"),
        ("enviroments: [local]", "unknown-key"),
        ("rows: [{key: a, environments: [locl]}]", "unknown-environment"),
        (
            "schedules: [{key: s, cron: x, rows: [a]}]\nrows: [{key: a, environments: [eu]}]",
            "not-in-environment",
        ),
        ("overrides: {eu-c: {name: X}}", "unknown-environment"),
        ("overrides: [local]", "invalid-value"),
        ("overrides: {eu: 1}", "invalid-value"),
        ("overrides: {eu: {kind: flow}}", "misplaced-key"),
        ("overrides: {local: {nmae: X}}", "unknown-key"),
        ("overrides: {local: {rows: [{key: gone, name: X}]}}", "stray-override"),
        ("overrides: {local: {rows: [{key: gone, name: X}]}}\nrows: [{for_each: [a, b]}]", "stray-override"),
        ("overrides: {local: {rows: [{key: a, $add: 1}]}}", "invalid-value"),
        (
            "overrides: {local: {configuration: {tables: [{$add: true, source: b}, {source: c}]}}}",
            "invalid-value",
        ),
        ("overrides: {local: {configuration: {tables: [{a: {$remove: true}}]}}}", "invalid-value"),
        ("overrides: {local: {configuration: {extra: {$add: true, v: 1}}}}", "invalid-value"),
        ("overrides: {local: {rows: [{key: a, $add: true}]}}\nrows: [{key: a}]", "duplicate-key"),
        ("overrides: {local: {name: {$remove: false}}}", "invalid-value"),
        ("overrides: {local: {configuration: {'#p': hunter2}}}", "plaintext-secret"),
        ("overrides: {local: {configuration: {a: 1}}}\nconfiguration: ${var.body}", "invalid-value"),
    ],
)
def test_mistakes_in_a_file(project, text, code):
    assert project.config("x", text).mistakes() == [(code, "x.yaml", 4)]


def test_environments_inside_a_variable_are_refused_rather_than_ignored(project):
    project.settings('variables.rows = [{key = "a", environments = ["eu"]}]', OTHERS)
    assert project.config("x", "rows: ${var.rows}").mistakes() == [("invalid-value", "x.yaml", 4)]


def test_overrides_merge_with_the_environment_s_own_last_and_keep_their_lines(project):
    project.config(
        "x",
        """
        configuration: {db: {host: a, port: 1, ssl: true, user: u}, list: [1, 2]}
        rows: [{key: a}, {id: 7}, {key: c}, {key: elsewhere, environments: [local]}]
        overrides:
          eu-a:
            configuration:
              db: {port: 3, ssl: {$remove: true}, user: null}
          eu:
            description: 1.10
            configuration: {db: {host: "${env.name}", port: 2}, list: [3]}
            rows:
              - {key: new, $add: true}
              - {id: 7, name: Seven}
              - {key: a, $remove: true}
              - {key: elsewhere, name: Still absent}
        """,
    )
    resource = load_in(project, "eu-a")["config.x"]
    assert resource.content.configuration == {"db": {"host": "eu-a", "port": 3, "user": None}, "list": [3]}
    assert resource.content.description == "1.10"
    assert [row.name for row in resource.content.rows] == ["Seven", "c", "new"]
    paths = [("configuration", "db", "port"), ("rows", 0, "name"), ("rows", 1), ("rows", 2)]
    assert [resource.place(path).line for path in paths] == [9, 15, 5, 14]
    assert origin_of(resource, paths[0]).path == ("overrides", "eu-a", *paths[0])
    assert project.body("config.x")["db"] == {"host": "a", "port": 1, "ssl": True, "user": "u"}


def test_code_can_be_overridden(project):
    project.write("a.py", "a").write("b.py", "b").write("own.py", "${file.own.json}").write("own.json", "[]")
    project.config(
        "x",
        """
        blocks: [{name: B, codes: [{name: One, file: a.py}, {name: Two, file: b.py}, {name: Three, file: b.py}]}]
        overrides:
          local:
            blocks:
              - name: B
                codes: [{name: One, file: own.py}, {name: Three, file: {$remove: true}, script: [c]}]
        """,
    )
    (block,) = project.body("config.x")["parameters"]["blocks"]
    assert [code["script"] for code in block["codes"]] == [["[]"], ["b"], ["c"]]


def test_removing_what_is_not_there_is_a_warning(project):
    project.config("x", "overrides: {local: {rows: [{key: a, $remove: true}]}}")
    assert [(found.code, found.line) for found in project.load().warnings] == [("unused-override", 4)]


def test_a_computed_override_names_only_what_differs():
    before = {"name": "A", "folder": "F", "rows": [{"key": "a", "x": 1}, {"key": "b"}, {"key": "c", "x": 1}]}
    after = {"name": "A", "rows": [{"key": "a", "x": 1}, {"key": "c", "x": None}, {"key": "d"}]}
    assert OverrideMerger(LAYOUT).between(before, after) == {
        "folder": {"$remove": True},
        "rows": [{"key": "c", "x": None}, {"key": "d", "$add": True}, {"key": "b", "$remove": True}],
    }


_NAMES = st.sampled_from(
    ["a", "key", "id", "name", "rows", "codes", "$add", "$remove", "$replace", "$item", "$after"]
)
_KEYS = st.sampled_from(["a", "b", "c", 1, "1"])
_VALUES = st.recursive(
    _KEYS | st.sampled_from([None, True, 1.0, "${var.x}"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(_NAMES, inner, max_size=3)
        | st.lists(st.fixed_dictionaries({"key": _KEYS}, optional={"a": inner, "id": _KEYS}), max_size=3)
    ),
    max_leaves=8,
)
_FILES = st.fixed_dictionaries({"rows": _VALUES}, optional={"configuration": _VALUES})


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(_FILES, _FILES)
def test_a_computed_override_turns_any_data_into_any_other(before, after):
    untouched = serialized(before)
    complaints = []
    merger = OverrideMerger(LAYOUT, lambda _, diagnostic: complaints.append(diagnostic))
    result = merger.apply(before, merger.between(before, after))
    assert (serialized(result), complaints) == (serialized(after), [])
    assert serialized(before) == untouched
    assert merger.between(after, after) == {}


def test_a_group_is_not_taken_for_a_misspelt_environment(project):
    with pytest.raises(KbcIacError, match=r'"eu" is a group.*\n.*choose one: eu-a, eu-b'):
        read_settings(project.directory).environment("eu")


@pytest.mark.parametrize(("more", "codes"), [("", ["same-project"]), ('token_env = "OTHER"', [])])
def test_a_copied_environment_gets_a_warning(more, codes):
    target = 'url = "https://connection.keboola.com"\nproject_id = 1\n'
    found = parse_settings(f"{HEAD}[environments.a]\n{target}[environments.b]\n{target}{more}").warnings
    assert [one.code for one in found] == codes


def test_no_marker_inside_an_added_item_reaches_keboola(project):
    project.config(
        "x", "overrides: {local: {rows: [{key: b, $add: true, configuration: {r: {$replace: {$add: [1]}}}}]}}"
    )
    tasks = "[{key: t, run: config.x}, {key: u, $add: true, run: config.x}]"
    project.flow(
        "f", f"phases: []\noverrides: {{local: {{phases: [{{key: p, $add: true, tasks: {tasks}}}]}}}}"
    )

    assert project.resources()["config.x"].content.rows[0].configuration == {"r": {"$add": [1]}}
    assert [one["id"] for one in project.body("flow.f")["tasks"]] == ["t", "u"]
    assert "$add" not in str(project.body("flow.f"))
