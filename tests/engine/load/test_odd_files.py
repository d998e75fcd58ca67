"""Files as people really save them, and files that are far too much."""

import json
import unicodedata

import pytest

from kbc_iac.syntax.read import build_values as builder
from kbc_iac.syntax.toml_line_numbers import line_of
from kbc_iac.syntax.write.dump_yaml import dump_yaml

SQL = "keboola.snowflake-transformation"
CODE = "blocks: [{name: B, codes: [{name: C, file: %s}]}]"
DECOMPOSED = unicodedata.normalize("NFD", "účty")


def warnings_of(project):
    return [(found.code, found.file, found.line) for found in project.load().warnings]


@pytest.mark.parametrize(
    ("rest", "warns"),
    [
        ("configuration: {python: 3.10}", True),
        ("configuration: {commit: 12e3}", True),
        ("configuration: {a: 0.12345678901234567891}", True),
        ("rows: [{for_each: [{key: a, v: 1.10}], name: 'v${each.value.v}'}]", True),
        ("configuration: {a: [1.0, 1.5, 0.00001, 1.0e+20, !!float 1.10, '1.10'], variables_id: 1.10}", False),
        ("description: 1.10", False),
        ("allow: [ambiguous-number]\nconfiguration: {a: 1.10}", False),
    ],
)
def test_a_number_never_loses_its_spelling_in_silence(project, rest, warns):
    assert warnings_of(project.config("a", rest)) == [("ambiguous-number", "a.yaml", 4)] * warns


def test_nor_does_a_variable(project):
    project.settings("[variables]\na = '1.10' # 2.10\nb = [1_000.5, 1.10]")
    assert warnings_of(project) == [("ambiguous-number", "kbc-iac.toml", 5)]


def test_code_in_utf_16_is_refused(project):
    project.config("a", CODE % "a.sql", SQL).write("a.sql", "SELECT 1;".encode("utf-16-le"))
    assert project.mistakes() == [("not-utf-8", "a.sql", None)]


def test_a_value_that_the_locale_garbled_is_refused(project):
    project.config("a", "description: ${var.x}")
    assert project.mistakes(environ={"KBC_VAR_x": "\udcc3\udca9"}) == [("not-utf-8", None, None)]


def test_exclude_matches_accents_however_they_are_stored(project):
    assert project.settings('exclude = ["účty"]').write(f"{DECOMPOSED}/a.json", "{}").resources() == {}


@pytest.mark.parametrize("on_disk", [f"{DECOMPOSED}.sql", "ÚČTY.SQL"])
def test_a_name_that_only_some_disks_would_find_is_pointed_out(project, on_disk):
    project.config("a", CODE % "účty.sql", SQL).write(on_disk, "SELECT 1;")
    if (project.directory / "účty.sql").exists():
        pytest.skip("this disk finds it")
    assert f'"{on_disk}" differs' in str(project.failure())


@pytest.mark.parametrize("folder", ["", "old/"])
def test_the_files_of_keboolas_clis_are_one_mistake(project, folder):
    for file in (".keboola/manifest.json", "main/a/config.json", "main/b/_config.yml"):
        project.write(folder + file, "{}")
    assert project.mistakes() == [("foreign-format", None, None)]


@pytest.mark.parametrize(
    "rest",
    [
        "for_each: ${var.many}\nrows: [{for_each: '${var.many}'}]",
        "for_each: ${var.many}\nconfiguration: {a: '${file.big.txt}'}",
    ],
)
def test_limits_count_all_copies_together(project, rest):
    project.settings(f"variables = {{many = {json.dumps(list(range(100)))}}}").write("big.txt", "x" * 2**20)
    assert [code for code, *_ in project.config("a", rest).mistakes()] == ["too-large"]


def test_a_file_with_too_many_values_is_refused(project, monkeypatch):
    monkeypatch.setattr(builder, "MAX_EVENTS", 50)
    assert project.config("a", f"configuration: {{a: {[1] * 50}}}").mistakes() == [("too-large", "a.yaml", 1)]


def test_merges_of_merges_are_searched_once(project):
    chain = "".join(f"  a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))
    project.config("a", f"schedules: []\nconfiguration:\n  a0: &a0 {{}}\n{chain}triggers: [*a60]")
    assert project.mistakes() == [("missing-key", "a.yaml", 67)]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (("a",), 1),
        (("b", 0), 4),
        (("t",), 7),
        (("t", "u", "x", "y"), 8),
        (("t", "u", "no"), 7),
        (("no",), None),
    ],
)
def test_the_line_of_a_setting(path, line):
    text = 'a = """\n[b] \\""" "\n""""\nb = [ # it\'s ]\n["]"],\n]\n[t.u]\nx = {y = \'\\\'}'
    assert line_of(text, path) == line


@pytest.mark.parametrize("glob", ["*a" * 30 + "b", "**/a*/" * 15 + "b"])
def test_a_glob_with_many_stars_that_nearly_matches_comes_to_an_end(project, glob):
    project.settings(f'exclude = ["{glob}"]').config("a/" * 40 + "a" * 60)
    assert list(project.resources()) == ["config." + "a" * 60]


def test_two_stars_inside_a_name_cross_folders(project):
    project.settings('exclude = ["old/**.yaml"]').config("old/a").config("old/more/b").config("c")
    assert list(project.resources()) == ["config.c"]


def test_a_bracket_in_a_glob_is_only_a_bracket(project):
    project.settings('exclude = ["[old]"]').config("[old]/a").config("o/b")
    assert list(project.resources()) == ["config.b"]


def test_a_secrets_key_in_typographic_quotes_is_refused_without_its_value(project):
    project.config("a", "configuration:\n  “#password”: hunter2")
    assert project.mistakes() == [("curly-quotes", "a.yaml", 5)]
    assert "hunter2" not in str(project.failure())
    assert project.config("a", dump_yaml({"configuration": {"“#a”": 1}})).body("config.a") == {"“#a”": 1}


@pytest.mark.parametrize(
    ("line", "is_cut"),
    [
        ("a: Report #2", True),
        ("a: #ff0000", True),
        ("a: post to #general", True),
        ("a: 3306 #default", False),
        ("a: Report  # a remark", False),
        ('a: "Report #2"', False),
        ("a: #remark\n    b: 1", False),
        ("a: |\n    Report #2", False),
    ],
)
def test_a_value_that_a_hash_cuts_short_gets_a_warning(project, line, is_cut):
    warnings = project.config("a", f"configuration:\n  {line}").load().warnings
    assert [(found.code, found.line) for found in warnings] == [("unquoted-hash", 5)] * is_cut


def test_an_empty_name_is_refused_before_keboola_does(project):
    project.write("a.yaml", 'kind: config\ncomponent: x\nname: ""')
    assert project.mistakes() == [("invalid-value", "a.yaml", 3)]


def test_a_broken_link_is_named(project):
    (project.directory / "a.yaml").symlink_to("gone.txt")
    assert "link" in str(project.failure())
