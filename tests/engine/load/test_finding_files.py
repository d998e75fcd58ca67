import pytest

from kbc_iac.files.read_files import MAX_FILE_BYTES

PLAIN = "kind: config\ncomponent: acme.ex\nname: Name\n"
SQL = "keboola.snowflake-transformation"


def test_which_files_are_resources(project):
    project.settings('exclude = ["data", "docs/*.yaml", "*.out.json", "./ci/**"]')
    for file in (
        "a.yaml",
        "x/b.yml",
        "x y/C.YAML",
        "docs/more/d.yaml",
        "z\u030cluty\u0301.yaml",
        "注文.yaml",
    ):
        project.write(file, PLAIN)
    project.write("e.json", '{"kind": "flow", "name": "E", "phases": []}')
    for file in (
        "a.test.yaml",
        ".hidden.yaml",
        ".git/x.json",
        "x/data/a.json",
        "docs/a.yaml",
        "x/y.out.json",
    ):
        project.write(file, "{{{")
    project.write("ci/a/b.yml", "{{{").write("notes.md", "{{{")
    keys = ("a", "b", "C", "d", "žlutý", "注文")
    assert set(project.resources()) == {"flow.e", *(f"config.{key}" for key in keys)}


@pytest.mark.parametrize(
    ("file", "content", "code", "line", "advice"),
    [
        ("package.json", '{"name": "x"}', "not-a-resource", 1, "`exclude`"),
        ("a.yaml", "", "not-a-resource", 1, "`exclude`"),
        ("a.yaml", "- 1", "not-a-resource", 1, "`exclude`"),
        ("a.yaml", "a: 1\nkind: [Pod]", "not-a-resource", 2, "`exclude`"),
        ("a.v2.yaml", PLAIN, "invalid-file-name", 1, "rename"),
        ("a.yaml", "kind: config\nname: é".encode("cp1250"), "not-utf-8", 2, "UTF-8"),
        ("a.yaml", PLAIN.encode("utf-16"), "not-utf-8", 1, "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_understood_is_never_skipped(project, file, content, code, line, advice):
    assert project.write(file, content).mistakes() == [(code, file, line)]
    assert advice in str(project.failure())


def test_an_absurdly_large_file_is_refused_unread(project):
    with (project.directory / "dump.json").open("wb") as dump:
        dump.truncate(MAX_FILE_BYTES + 1)
    assert project.mistakes() == [("too-large", "dump.json", None)]


def test_a_windows_checkout_gives_the_same_result(project):
    project.config(
        "a", "blocks: [{name: B, codes: [{name: C, file: a.sql}]}]\ndescription: |\n  a\n  b\n", SQL
    )
    clean = project.write("a.sql", "SELECT\n1;\nSELECT 2;\n").load()
    for path in project.directory.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert project.load() == clean


def test_two_files_with_one_address_are_both_named(project):
    failure = project.config("x/a").config("y/a").failure()
    assert [found.message for found in failure.diagnostics] == [
        "x/a.yaml and y/a.yaml both have the address config.a"
    ]


def test_included_files_are_not_resources(project):
    rest = """
        description: ${file.broken.yaml}
        folder: ${file.b.yaml}
        blocks: [{name: B, codes: [{name: C, file: c.json}]}]
    """
    project.config("a", rest).config("b").write("broken.yaml", "{{{")
    project.write("c.json", "${file.x/d.json}").write("x/d.json", "[]")
    assert set(project.resources()) == {"config.a"}


def test_a_comment_includes_nothing(project):
    assert set(project.config("a", "# ${file.b.yaml}").config("b").resources()) == {"config.a", "config.b"}


def test_files_that_include_each_other_do_not_vanish(project):
    project.config("a", "description: ${file.b.yaml}").config("b", "description: ${file.a.yaml}")
    assert project.mistakes() == [("nested-include", "a.yaml", 4), ("nested-include", "b.yaml", 4)]


def test_links_to_folders_neither_loop_nor_hide_resources(project, tmp_path):
    project.config("x/a")
    (project.directory / "x/up").symlink_to(project.directory)
    (project.directory / "again").symlink_to(project.directory / "x")
    assert set(project.resources()) == {"config.a"}
    (tmp_path / "elsewhere").mkdir()
    (project.directory / "out").symlink_to(tmp_path / "elsewhere")
    (project.directory / "gone.yaml").symlink_to("nothing")
    assert project.mistakes() == [("missing-file", "gone.yaml", None), ("linked-folder", "out", None)]


@pytest.mark.parametrize("path", ["../outside.txt", "link.txt", ".git/config", "{tmp}/outside.txt"])
def test_nothing_is_included_from_outside(project, tmp_path, path):
    (tmp_path / "outside.txt").write_text("private")
    (project.write(".git/config", "private").directory / "link.txt").symlink_to(tmp_path / "outside.txt")
    project.config("a", "description: ${file." + path.format(tmp=tmp_path) + "}")
    assert project.mistakes() == [("outside-project", "a.yaml", 4)]


def test_texts_can_be_replaced_in_memory(project):
    sources = project.config("a", "description: ${file.a.txt}").config("b").write("a.txt", "old").sources()
    changed = sources.with_texts({"a.txt": "new\r\n", "b.yaml": None, "c.yaml": PLAIN, "c.test.yaml": "x: 1"})
    resources = project.resources(sources=changed)
    assert set(resources) == {"config.a", "config.c"}
    assert resources["config.a"].content.description == "new"
    assert project.load(sources=sources) == project.load()
    assert project.mistakes(sources=sources.with_texts({"a.txt": None})) == [("missing-file", "a.yaml", 4)]


def test_one_run_reports_every_mistake_and_nothing_that_follows_from_one(project):
    project.settings(local='ids = {"config.unparsed" = "1"}')
    project.write("unparsed.yaml", "kind: config\n\tname: x").config("misshapen", "rows: 1")
    project.config(
        "several",
        """
        disabled: ${var.nope}
        folde: x
        description: ${ref.config.unparsed.id} ${ref.config.misshapen.rows.a.id}
        configuration: {"#key": plain, link: "${ref.config.nope.id}"}
        blocks: [{name: B, codes: [{name: C, file: nope.sql}]}]
        """,
    )
    project.flow(
        "f", "nmae: x\nphases: [{key: p, tasks: [{key: a, run: config.unparsed}, {key: b, run: flow.no}]}]"
    )
    assert project.mistakes() == [
        ("unknown-key", "f.yaml", 3),
        ("unknown-address", "f.yaml", 4),
        ("invalid-value", "misshapen.yaml", 4),
        ("unknown-variable", "several.yaml", 4),
        ("unknown-key", "several.yaml", 5),
        ("plaintext-secret", "several.yaml", 7),
        ("unknown-address", "several.yaml", 7),
        ("missing-file", "several.yaml", 8),
        ("tab-indentation", "unparsed.yaml", 2),
    ]
