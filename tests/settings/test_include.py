"""`include`: settings that are spread over several files."""

import pytest

from kbc_iac.settings.read_settings import read_settings
from tests.support.files import EXTRACTOR, config

INCLUDE = 'include = ["environments/*.toml"]'
ACME, PROD = "environments/acme.toml", "environments/prod.toml"
DB = f"{EXTRACTOR}/db"


def sandbox(name, rest=""):
    return f"[environments.{name}]\nsandbox = true\n{rest}"


def test_environments_come_in_the_order_of_the_patterns_and_then_of_the_files(project):
    project.settings(r"include = ['./first/z.toml', '**\*.toml', '*.toml']")
    for file in ("first/z", "first/a", "b", "deep/er/c", "first/.hidden", ".cache/d"):
        project.write(f"{file}.toml", sandbox(file.rpartition("/")[2]))
    assert list(read_settings(project.directory).environments) == ["local", "z", "b", "c", "a"]


def test_tables_merge_whatever_the_line_endings(project):
    project.settings(f"{INCLUDE}\nvariables.db.host = 'h'", "variables.a = 1")
    text = "\ufeff[variables.db]\r\nname = 'café'\r\n[environments.local.variables]\r\nb = 2\r\n"
    project.write("environments/é [1].toml", text)
    project.config("x", "configuration: {db: '${var.db}', sum: '${var.a}+${var.b}'}")
    assert project.body("config.x") == {"db": {"host": "h", "name": "café"}, "sum": "1+2"}


@pytest.mark.parametrize(
    ("text", "code", "line", "advice"),
    [
        ("\nowner = 'test'", "duplicate-key", 2, "`owner` is set here, and also in kbc-iac.toml:2"),
        ("\n" + sandbox("local"), "duplicate-key", 3, "kbc-iac.toml:5"),
        ("environments.local = 1", "duplicate-key", 1, "kbc-iac.toml:4"),
        ("\nformat = 1", "misplaced-key", 2, "only kbc-iac.toml"),
        ("include = ['a.toml']", "misplaced-key", 1, "only kbc-iac.toml"),
        ("\nname = acme", "invalid-toml", 2, "quotes"),
        ("[variables]\nměna = 'CZK'", "invalid-toml", 2, "with accents needs quotes"),
        ("[variables]\na = “CZK”", "invalid-toml", 2, "only straight ones"),
        ("[variables]\n'me\u030cna' = 'CZK'", "invalid-value", 2, "stored apart from its letter"),
        (sandbox("'škoda'"), "invalid-value", 1, "A to Z"),
        (b"\n# caf\xe9", "not-utf-8", 2, "UTF-8"),
        (sandbox("acme", "shedules = 'off'"), "unknown-key", 3, '"schedules"'),
        ("[environments.local]\nschedules = 1", "invalid-value", 2, "'off'"),
        ("\n[environments.acme]\nurl = 'https://x'", "invalid-value", 2, "project_id"),
        ("\n[groups.all]", "missing-key", 2, "environments"),
        ("[groups.all]\nenvironments = ['locl']", "unknown-environment", 2, '"local"'),
        ("[rollout]\nwaves = [['locl']]", "unknown-environment", 2, '"local"'),
    ],
)
def test_a_mistake_names_the_included_file_and_its_line(project, text, code, line, advice):
    project.settings(INCLUDE).write(ACME, text)
    assert project.mistakes() == [(code, ACME, line)]
    assert advice in str(project.failure())


def test_a_warning_names_the_included_file_and_its_line(project):
    project.settings(INCLUDE).write(ACME, "sensitive = ['gone']\n[variables]\nversion = 1.10\n")
    assert [(found.code, found.file, found.line) for found in project.load().warnings] == [
        ("unused-variable", ACME, 1),
        ("ambiguous-number", ACME, 3),
    ]


@pytest.mark.parametrize(
    ("patterns", "code"),
    [
        ("['enviroments/*.toml']", "missing-file"),
        ("['environments/Acme.toml']", "missing-file"),
        ("['environments']", "invalid-value"),
        ("['']", "invalid-value"),
        ("'environments/*.toml'", "invalid-value"),
        ("[1]", "invalid-value"),
        ("['../*.toml']", "outside-project"),
        ("['/settings/*.toml']", "outside-project"),
        (r"['C:\settings\a.toml']", "outside-project"),
        ("['.git/*.toml']", "outside-project"),
    ],
)
def test_a_bad_pattern_is_refused(project, patterns, code):
    project.settings(f"include = {patterns}").write(ACME, sandbox("acme"))
    assert project.mistakes() == [(code, "kbc-iac.toml", 3)]


@pytest.mark.parametrize(
    ("link", "target"), [("environments", "../outside"), (ACME, "../../outside/a.toml"), (ACME, "acme.toml")]
)
def test_a_link_is_refused(project, link, target):
    project.settings(INCLUDE).write("../outside/a.toml", sandbox("acme"))
    (project.directory / link).parent.mkdir(exist_ok=True)
    (project.directory / link).symlink_to(target)
    assert project.mistakes() == [("outside-project", "kbc-iac.toml", 3)]


@pytest.fixture
def split(world):
    """All of prod is in a file of its own."""
    prod = world.read("kbc-iac.toml").partition("\n\n")[2]
    main = f'format = 1\nowner = "test"\ndefault_environment = "prod"\n{INCLUDE}\n[variables]\nport = 1\n'
    world.write({"kbc-iac.toml": main, PROD: prod, ACME: sandbox("acme")})
    world.write({"db.yaml": config("Db", parameters={"port": "${var.port}"})})
    return world


def test_pull_edits_the_file_of_the_environment_and_keeps_its_line_endings(split, changed_lines):
    split.write({PROD: "\ufeff" + split.read(PROD).replace("\n", "\r\n")})
    split.apply()
    split.ui.set_parameters(DB, port=2)
    assert changed_lines(split, "pull") == {PROD: ["+ variables = { port = 2 }"]}
    assert f"~ {PROD}" in split.last.out
    assert "also reaches" not in split.last.out
    written = (split.directory / PROD).read_bytes()
    assert written.startswith(b"\xef\xbb\xbf")
    assert written.count(b"\n") == written.count(b"\r\n")
    split.run("explain", "config.db").expect(0, f"[environments.prod] in {PROD}")


def test_pull_edits_each_piece_of_a_table_where_it_is(split, changed_lines):
    split.write({ACME: "[environments.prod.variables.db]\nhost = 'a'\nold = 1\n"})
    split.write({"environments/more.toml": "[environments.prod.variables.db]\nuser = 'u'  # kept\n"})
    split.write({"db.yaml": config("Db", parameters={"db": "${var.db}"})})
    split.apply()
    split.ui.set_parameters(DB, db={"host": "a", "user": "v", "new": 2})
    assert changed_lines(split, "pull") == {
        ACME: ["- old = 1", "+ new = 2"],
        "environments/more.toml": ["- user = 'u'  # kept", '+ user = "v"  # kept'],
    }


def test_a_twin_s_id_goes_to_the_environment_s_own_file_and_mv_follows_it(split, changed_lines):
    split.write(
        {ACME: sandbox("acme", 'ids = { "config.db" = "5" }\n[environments.prod.variables]\nx = 1\n')}
    )
    split.ui.create(f"{EXTRACTOR}/77", name="Db", configuration={"parameters": {"port": 1}})
    assert changed_lines(split, "pull").keys() == {PROD, "kbc-iac.pulled"}
    assert '[environments.prod.ids]\n"config.db" = "77"' in split.read(PROD)

    assert changed_lines(split, "mv", "config.db", "config.shop").keys() == {
        PROD,
        ACME,
        "db.yaml",
        "shop.yaml",
    }
    assert '"config.shop" = "5"' in split.read(ACME)
    assert split.steps() == ["adopt config.shop"]


def test_a_missing_variable_s_hint_names_the_environment_s_file(split):
    split.edit("db.yaml", "var.port", "var.warehouse")
    split.run("validate").expect(1, f"set it in {PROD}", f"set it in {ACME}")
