import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc_iac.templates.find_placeholders import Placeholder, escape, scan

VARIABLES = 'variables = {text = "a", port = 3306, on = true, table = {x = [1]}, again = "${var.text}"}'
FRAGMENTS = ["$", "$$", "{", "}", "${", "var.", "env.", "name", "ref.", ".id", "file.", "secret.", "x", "\n"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


def with_value(project, text, key="x"):
    return project.config("a", f"configuration:\n  {json.dumps(key)}: {json.dumps(text)}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("${var.port}", 3306),
        ("${var.table}", {"x": [1]}),
        ("${var.text}:${var.port}/${var.on}", "a:3306/true"),
        ("${env.name}", "local"),
        ("${ref.config.a.id}", "a"),
        ("${ref.config.a.default_bucket}.t", "in.c-acme-ex-a.t"),
        ("${var.again}", "${var.text}"),
        ("$${var.text} ${ref.config.a.id}", "${var.text} a"),
        ("$${secret.X}", "${secret.X}"),
        ("$$${var.text}$$", "$$a$$"),
        ("$$ ${HOME} $${HOME} {{ x }} ${var:-x}", "$$ ${HOME} $${HOME} {{ x }} ${var:-x}"),
    ],
)
def test_placeholders(project, text, expected):
    with_value(project.settings(VARIABLES), text)
    assert project.body("config.a") == {"x": expected}
    assert project.load().warnings == ()


@pytest.mark.parametrize(
    "text", ["${vars.x}", "${ var.x }", "${Var.x}", "${env.HOME}", "${ref.config.a}", "${var.x"]
)
def test_a_near_miss_stays_and_warns_unless_allowed(project, text):
    with_value(project, text)
    assert project.body("config.a") == {"x": text}
    assert [(found.code, found.line) for found in project.load().warnings] == [("unknown-placeholder", 5)]
    assert project.config("a", f"allow: [unknown-placeholder]\nfolder: {text}").load().warnings == ()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("${var.prot}", "unknown-variable"),
        ("in ${var.table} text", "variable-not-text"),
        ("${ref.config.b.id}", "unknown-address"),
        ("${file.nope.txt}", "missing-file"),
        ("${file.a\0b}", "missing-file"),
        ("${file.a\0/b}", "unreadable-file"),
        ("${secret.X}", "misplaced-secret"),
    ],
)
def test_a_placeholder_that_cannot_be_filled_in(project, text, code):
    assert with_value(project.settings(VARIABLES), text).mistakes() == [(code, "a.yaml", 5)]


def test_keys_are_interpolated_and_keep_their_lines(project):
    project.settings(VARIABLES).config("a", "configuration:\n  b: 1\n  ${var.port}:\n    c: 1")
    resource = project.resources()["config.a"]
    assert resource.content.configuration == {"b": 1, "3306": {"c": 1}}
    assert resource.place(("configuration", "3306", "c")) == ("a.yaml", 7)
    project.config("a", "configuration:\n  a: 1\n  ${var.text}: 2")
    assert project.mistakes() == [("duplicate-key", "a.yaml", 6)]


def test_references_may_be_mutual(project):
    project.config("a", "id: one\nfolder: ${ref.config.b.rows.r.id}")
    project.config("b", "folder: ${ref.config.a.id}\nrows: [{key: r, id: two}]")
    assert [resource.content.folder for resource in project.resources().values()] == ["two", "one"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a", "a"),
        ("a\n", "a"),
        ("a\n\n", "a\n"),
        ("", ""),
        ("${var.port}\n", "3306"),
        ("$${var.x}", "${var.x}"),
    ],
)
def test_an_included_file_loses_one_final_line_break(project, content, expected):
    project.settings(VARIABLES).write("y/a.txt", content).config("x/a", "folder: ${file.../y/a.txt}")
    assert project.resources()["config.a"].content.folder == expected


def test_mistakes_in_a_code_file_have_its_lines(project):
    project.config("a", "blocks: [{name: B, codes: [{name: C, file: a.py}]}]")
    project.write("a.py", "1\n${var.nope}\n${secret.X}\n${vars.x}")
    codes = ("unknown-variable", "misplaced-secret", "unknown-placeholder")
    assert project.mistakes() == [(code, "a.py", line) for line, code in enumerate(codes, 2)]


def test_placeholders_cannot_multiply_a_file_without_end(project):
    with_value(project.write("big.txt", "x" * 2**20), "${file.big.txt}" * 10_000)
    assert project.mistakes() == [("too-large", "a.yaml", None)]


@pytest.mark.parametrize("text", ["${secret.DB}", "", "KBC::ProjectSecure::abc", "{{ vault.pw }}", None])
def test_what_a_secret_s_place_may_hold(project, text):
    assert with_value(project, text, "#pw").body("config.a") == {"#pw": text}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("hunter2", "plaintext-secret"),
        (12345, "plaintext-secret"),
        ("hunter2 {{ vault.pw }}", "plaintext-secret"),
        ("${var.pw}", "plaintext-secret"),
        ("${file.pw.txt}", "plaintext-secret"),
        ("$${secret.hunter2}", "plaintext-secret"),
        ("hunter2 ${secret.X}", "misplaced-secret"),
        ("${secret.hunter2!}", "invalid-value"),
    ],
)
def test_plaintext_is_refused_and_never_repeated(project, text, code):
    with_value(project.settings('variables = {pw = "hunter2"}').write("pw.txt", "hunter2"), text, "#pw")
    assert project.mistakes() == [(code, "a.yaml", 5)]
    assert not any(secret in str(project.failure()) for secret in ("hunter2", "12345"))


def test_secrets_in_rows_and_in_keboola_s_variables(project):
    project.config(
        "a", 'variables: {values: {"#k": "${secret.K}"}}\nrows: [{id: r, configuration: {"#a": ""}}]'
    )
    values = project.resources()["config.a.variables"].content.rows[0].configuration["values"]
    assert values == [{"name": "#k", "value": "${secret.K}"}]
    project.config("a", 'rows:\n- {id: q}\n- {id: r, configuration: {"#a": plain}}')
    assert project.mistakes() == [("plaintext-secret", "a.yaml", 6)]


def test_a_sensitive_value_appears_in_no_message(project):
    project.settings('sensitive = ["x"]\nvariables = {x = "hunter2"}')
    failure = project.flow("f", 'phases: [{key: p, tasks: [{key: t, run: "${var.x}"}]}]').failure()
    assert 'no file defines "(sensitive)"' in str(failure)
    assert "hunter2" not in str(failure)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(TEXTS)
def test_any_text_can_be_escaped(text):
    assert "".join(scan(escape(text))) == text


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(TEXTS, TEXTS)
def test_a_placeholder_knows_where_it_stands(before, after):
    text = f"{before} ${{var.x}}{after}"
    found = [piece for piece in scan(text) if isinstance(piece, Placeholder)]
    assert len(before) + 1 in [one.start for one in found]
    assert all(text[one.start : one.end] == str(one) for one in found)


def test_a_reference_in_a_key_keeps_the_secrets_and_references_below_it(project):
    below = '{"#p": "${secret.P}", id: "${ref.config.x.id}"}'
    project.config("x", 'configuration: {"${ref.config.x.id}": ' + below + "}")
    assert project.body("config.x") == {"x": {"#p": "${secret.P}", "id": "x"}}


@pytest.mark.parametrize("depth", range(4))
def test_a_reference_is_filled_in_at_any_depth_of_a_body(project, depth):
    def nested(value):
        return json.loads('{"x": ' + "[" * depth + json.dumps(value) + "]" * depth + "}")

    body = json.dumps(nested("${ref.config.b.id}"))
    project.config("a", f"configuration: {body}\nrows: [{{key: r, configuration: {body}}}]").config("b")

    config = project.resources()["config.a"].content

    assert config.configuration == config.rows[0].configuration == nested("b")


def test_a_reference_in_the_key_of_a_row_is_reported(project):
    project.config("a", 'rows: [{key: "${ref.config.b.id}"}]').config("b")

    assert project.mistakes() == [("invalid-value", "a.yaml", 4)]
