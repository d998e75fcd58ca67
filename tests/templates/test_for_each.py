import pytest

ROWS = """
rows:
  - {key: first}
  - for_each: ${var.tables}
    name: Table ${each.key}
    configuration: {table: "${each.value}"}
"""


def rows_of(project, **options):
    return project.resources(**options)["config.x"].content.rows


def test_adding_an_item_in_the_middle_changes_nothing_else(project):
    project.settings('variables.tables = ["a", 7]').config("x", ROWS)
    before = rows_of(project)
    assert [(row.id, row.name, row.configuration) for row in before[1:]] == [
        ("a", "Table a", {"table": "a"}),
        ("7", "Table 7", {"table": 7}),
    ]
    after = rows_of(project, overrides={"tables": '["a", "b", 7]'})
    assert (*after[:2], *after[3:]) == before
    assert project.resources()["config.x"].place(("rows", 2, "name")).line == 7


def test_resources_rows_tasks_and_their_references(project):
    project.settings(
        """
        variables.shops.eu = {db = {port = 1}, tables = [{key = "t", n = 2}]}
        variables.shops.us-1 = {db = {port = 2}, tables = []}
        """
    )
    project.write("eu.sql", "SELECT ${each.value.db.port}").write("us-1.sql", "SELECT '${each.key}'")
    project.config(
        "db",
        """
        for_each: ${var.shops}
        configuration: {"#p": "${secret.P_${each.key}}", "${each.key}": "${each.value.db}"}
        blocks: [{name: B, codes: [{name: C, file: "${each.key}.sql"}]}]
        rows: [{for_each: "${each.value.tables}", configuration: {n: "${each.value.n}"}}]
        """,
    )
    project.flow(
        "f",
        """
        description: ${ref.config.db-eu.rows.t.id}
        phases:
          - key: p
            tasks:
              - for_each: ${var.shops}
                key: load-${each.key}
                name: ${ref.config.db-${each.key}.id}
                run: config.db-${each.key}
        """,
    )
    found = {address: one.content for address, one in project.resources().items()}
    eu, us = found["config.db-eu"], found["config.db-us-1"]
    assert (eu.configuration["eu"], us.configuration["#p"]) == ({"port": 1}, "${secret.P_us_1}")
    scripts = [one.configuration["parameters"]["blocks"][0]["codes"][0]["script"] for one in (eu, us)]
    assert scripts == [["SELECT 1"], ["SELECT 'us-1'"]]
    assert ([row.configuration for row in eu.rows], us.rows) == ([{"n": 2}], ())
    tasks = found["flow.f"].configuration["tasks"]
    assert [(task["id"], task["name"], task["task"]["configId"]) for task in tasks] == [
        ("load-eu", "db-eu", "db-eu"),
        ("load-us-1", "db-us-1", "db-us-1"),
    ]
    assert found["flow.f"].description == "t"
    assert project.load().warnings == ()


def test_each_is_ours_only_inside_and_its_values_are_never_searched(project):
    project.settings('variables.items = {a = "${env.name}"}').config(
        "x",
        """
        description: ${each.key} $${each.key}
        rows: [{for_each: "${var.items}", description: "${each.value} $${each.key}"}]
        """,
    )
    config = project.resources()["config.x"].content
    assert config.description == "${each.key} $${each.key}"
    assert config.rows[0].description == "${env.name} ${each.key}"


def test_an_override_names_a_copy_by_its_key_and_may_repeat_too(project):
    project.settings('variables = {tables = ["a", "b"], none = []}').config(
        "x",
        ROWS
        + """overrides:
          "*": {rows: [{for_each: "${var.none}", disabled: true}]}
          local: {rows: [{key: b, name: "Own ${each.key}"}, {for_each: [c], $add: true, name: "New ${each.key}"}]}
        """,
    )
    assert [row.name for row in rows_of(project)] == ["first", "Table a", "Own b", "New c"]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("rows: [{for_each: [a, a]}]", "invalid-for-each", 'the key "a" twice'),
        ("rows: [{for_each: [in.c-a.b]}]", "invalid-for-each", '"in.c-a.b", which cannot'),
        ("rows: [{for_each: [{name: a}]}]", "invalid-for-each", "item 1 of this `for_each` has no key"),
        ("rows: [{for_each: 3}]", "invalid-for-each", "a list or a table"),
        ("rows: [{for_each: [a, b], key: same}]", "invalid-for-each", "every copy"),
        ("rows: [{for_each: [a], name: '${each.value.x}'}]", "invalid-for-each", 'no field "x"'),
        ("rows: [{for_each: [a], name: '${each.index}'}]", "invalid-for-each", "no ${each.index}"),
        ("rows: [{for_each: {a: '${env.name}'}}]", "invalid-for-each", "cannot hold placeholders"),
        ("rows: [{for_each: [a]}, {key: a}]", "duplicate-key", '"a"'),
        ("rows: [{for_each: '${var.no}'}]", "unknown-variable", '"no"'),
        ("id: same\nfor_each: [a, b]", "duplicate-id", "config.x-b"),
        ("triggers: [{for_each: [a], tables: [in.c-a.b]}]", "unknown-key", "for_each"),
    ],
)
def test_mistakes(project, text, code, words):
    (found,) = project.config("x", text).failure().diagnostics
    assert (found.code, found.line) == (code, 4)
    assert words in found.message


def test_a_failed_for_each_excuses_references_to_its_copies(project):
    project.config("x", "for_each: ${var.no}").config("y", "description: ${ref.config.x-a.id}")
    assert project.mistakes() == [("unknown-variable", "x.yaml", 4)]


def test_a_copy_cannot_take_the_address_of_a_file(project):
    project.config("x", "for_each: [a]").config("x-a")
    assert project.mistakes() == [("duplicate-address", "x.yaml", 1)]


def test_the_limit_counts_copies_within_copies(project):
    project.settings(f"variables.n = {list(range(100))}")
    project.config("x", "for_each: ${var.n}\nrows: [{for_each: '${var.n}'}]")
    assert project.mistakes() == [("too-large", "x.yaml", 5)]
