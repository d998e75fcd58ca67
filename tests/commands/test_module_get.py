"""`module get` and `module update`, against repositories on this disk."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import tomli

from kbc_iac.commands import download_module
from tests.support.world import run_command

MANIFEST = "kbc-iac.module.toml"
ORIGIN = "modules/source/kbc-iac.origin.toml"
DB = "kind: config\ncomponent: acme.ex-db\nname: Účty\n"
FILES = {MANIFEST: "format = 1\n", "db.yaml": DB, "sql/a.sql": "SELECT 1;\n"}


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments, stdin=None):
        line = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        done = subprocess.run(line, cwd=self.path, check=True, capture_output=True, text=True, input=stdin)
        return done.stdout.strip()

    def release(self, tag, files, special=()):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).unlink() if text is None else (self.path / name).write_text(text, "utf-8")
        self.git("add", "--all", "--force")
        for mode, name in special:
            target = self.git("hash-object", "-w", "--stdin", stdin="../..")
            self.git("update-index", "--add", "--cacheinfo", f"{mode},{target},{name}")
        self.git("commit", "--quiet", "--allow-empty", "-m", tag)
        self.git("tag", "--force", "-a", tag, "-m", tag)
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def repository(tmp_path):
    made = Repository(tmp_path / "source.git")
    made.first = made.release("v1", FILES)
    return made


@pytest.fixture
def module(world):
    def run(action, subject, *flags):
        return run_command(["module", action, str(world.directory), str(subject), *flags], world.environ)

    return run


@pytest.fixture
def outdated(repository, module):
    module("get", repository.path, "--ref", "v1").expect(0)
    repository.release("v2", {"db.yaml": f"{DB}disabled: true\n", "sql/a.sql": None, "b.sql": "SELECT 2;"})


def tree(world):
    paths = world.directory.glob("modules/**/*")
    return {
        path.relative_to(world.directory).as_posix(): path.is_file() and path.read_bytes() for path in paths
    }


def fake_git(world, tmp_path, script):
    """Puts a git on the PATH that runs the script in place of `fetch`."""
    (program := tmp_path / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *" fetch "*) {script};; esac\nexec {shutil.which("git")} "$@"\n'
    )
    program.chmod(0o755)
    world.environ["PATH"] = f"{tmp_path}{os.pathsep}{world.environ['PATH']}"


def test_get_copies_the_module_and_notes_where_from(world, repository, module):
    repository.release("v2", {"db.yaml": "later"})

    module("get", repository.path, "--ref", "v1").expect(0, "3 files", "source: modules/source")

    assert {name: world.read(f"modules/source/{name}") for name in FILES} == FILES
    origin = tomli.loads(world.read(ORIGIN))
    assert origin.pop("files").keys() == FILES.keys()
    assert origin == {
        "format": 1,
        "url": str(repository.path),
        "path": "",
        "ref": "v1",
        "commit": repository.first,
    }


def test_the_instance_that_get_prints_works_and_the_editor_follows_an_update(world, repository, module):
    world.run("schema").expect(0)
    repository.release("v2", {MANIFEST: 'format = 1\n[inputs]\nkey = { type = "secret" }'})
    repository.release("v3", {MANIFEST: 'format = 1\n[inputs]\nregion = { type = "string" }'})

    printed = module("get", repository.path, "--ref", "v2").expect(0).out

    world.write({"shop.yaml": printed.partition("kbc-iac.toml:\n")[2]})
    assert world.steps() == ["create config.shop-db"]
    module("update", "source", "--ref", "v3").expect(0)
    assert '"region"' in world.read(".schemas/resource.json")


def test_a_folder_is_copied_without_its_neighbours_or_gits_files(world, repository, module):
    files = {f"all/shop/{name}": "format = 1\n" for name in (MANIFEST, ".gitattributes", ".github/ci.yml")}
    commit = repository.release("v2", files, [("120000", "link"), ("160000", "all/other")])

    module("get", repository.path.as_uri(), "--ref", commit, "--path", "./all/shop/").expect(0)

    assert set(tree(world)) == {
        "modules/shop",
        f"modules/shop/{MANIFEST}",
        "modules/shop/kbc-iac.origin.toml",
    }


def test_a_relative_repository_is_found_again_from_any_directory(world, repository, module, monkeypatch):
    monkeypatch.chdir(repository.path.parent)
    module("get", "source.git", "--ref", "v1").expect(0)
    monkeypatch.chdir(world.directory)

    run_command(["module", "update", "modules/source/", "--ref", "main"], world.environ).expect(0, "the same")


@pytest.mark.parametrize(
    "url",
    [
        "https://me:s3cret@git.invalid/source.git",
        "https://s3cret@git.invalid/source.git",
        "https://me:p@s3cret@git.invalid/source.git",
        "https://git.invalid/source.git?token=s3cret",
        "ssh://git:s3cret@git.invalid/source.git",
    ],
)
def test_credentials_reach_git_and_nothing_else(world, repository, module, tmp_path, url):
    # git turns exactly this URL into the folder, and may use no network.
    world.environ |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_VALUE_0": url, "GIT_ALLOW_PROTOCOL": "file"}
    world.environ["GIT_CONFIG_KEY_0"] = f"url.{repository.path}.insteadOf"
    runs = [module("get", url, "--ref", "v9").expect(1), module("get", url, "--ref", "v1").expect(0)]
    stored = world.read(ORIGIN)
    shutil.rmtree(world.directory / "modules")
    fake_git(world, tmp_path, 'echo "no access to $*, nor as ${GIT_CONFIG_VALUE_0#*//}" >&2; exit 1')
    runs += [module("get", url, "--ref", "v1").expect(1, "git-failed", "credential helper")]
    runs += [run_command(["module", "get", url, "v1", "--ref", "v1"], world.environ).expect(1)]

    assert "git.invalid/source.git" in stored
    assert "s3cret" not in stored + "".join(run.text for run in runs)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--ref", "v1", "--", "--quiet"],
        ["--ref", "v1", "ssh://-v/source"],
        ["--ref", "v1", "helper::source"],
        ["--ref", "v1", "https://me:s3/cret@git.invalid/source"],
        ["--ref", "v1", "me:s3cret@git.invalid:source"],
        ["--ref", "v1", ""],
        ["--ref", "v1", "./-source"],
        ["--ref=--all", "source"],
        ["--ref", "v1:main", "source"],
        ["--ref", "", "source"],
        ["--ref", "v1", "--path", "../up", "source"],
        ["--ref", "v1", "--path", "a/-b", "source"],
    ],
)
def test_what_git_could_misread_is_refused_before_it_runs(world, arguments):
    world.environ["PATH"] = ""

    run = run_command(["module", "get", str(world.directory), *arguments], world.environ)

    assert "cret" not in run.expect(1, "invalid-source", "hint:").text


@pytest.mark.parametrize(
    ("files", "special", "flags", "texts"),
    [
        ({}, [], ["--ref", "latest"], ["unknown-ref", "v2, v1"]),
        ({}, [], ["--ref", "1" * 40], ["unknown-ref"]),
        ({}, [], ["--path", "nope"], ['has no folder "nope"', "--path: ."]),
        ({}, [], ["--path", "sql"], [f'has no {MANIFEST} in "sql"']),
        ({MANIFEST: None, f"a/{MANIFEST}": ""}, [], [], ["at its top", "--path: a"]),
        ({MANIFEST: None}, [], [], ["no module at all"]),
        ({MANIFEST: "format = 2"}, [], [], ["format 2", "upgrade kbc-iac"]),
        ({MANIFEST: "format = 1\ninput = 1"}, [], [], [f"at v2, {MANIFEST}:2", "another --ref"]),
        ({}, [("120000", "sql/up")], [], ['"sql/up" is a symbolic link']),
        ({}, [("120000", "up")], ["--path", "up/a"], ['"up" is a symbolic link']),
        ({}, [("160000", "lib")], [], ['"lib" is a submodule']),
        ({}, [("100644", "SQL/b.sql")], [], ["one name on Windows"]),
        ({}, [("100644", "nul.sql")], [], ["some systems do not allow"]),
        ({"big.sql": "version https://git-lfs.github.com/spec/v1\n"}, [], [], ["Git LFS"]),
    ],
)
def test_a_repository_without_a_usable_module(world, repository, module, files, special, flags, texts):
    repository.release("v2", files, special)

    module("get", repository.path, "--ref", "v2", *flags).expect(1, "hint:", *texts)

    assert not (world.directory / "modules").exists()


@pytest.mark.parametrize("limit", ["MAX_DOWNLOAD_BYTES", "MAX_MODULE_BYTES", "MAX_MODULE_FILES"])
def test_an_oversized_repository(repository, module, monkeypatch, limit):
    monkeypatch.setattr(download_module, limit, 2)

    module("get", repository.path, "--ref", "v1").expect(1, "too-large", "by hand")


def test_a_missing_repository_and_a_missing_git(world, module, tmp_path):
    module("get", tmp_path / "nowhere", "--ref", "v1").expect(1, "git-failed", "check the URL")
    world.environ["PATH"] = str(tmp_path)
    module("get", tmp_path / "nowhere", "--ref", "v1").expect(1, "git-failed", "install git")


def test_git_has_no_way_to_ask(world, repository, module, tmp_path):
    (askpass := tmp_path / "ask").write_text("#!/bin/sh\necho answered\n")
    askpass.chmod(0o755)
    world.environ["GIT_ASKPASS"] = str(askpass)
    fake_git(
        world, tmp_path, "echo url=https://git.invalid | git -c credential.helper= credential fill; exit"
    )

    module("get", repository.path, "--ref", "v1").expect(1, "terminal prompts disabled")


def test_a_git_that_hangs_is_stopped(world, repository, module, tmp_path, monkeypatch):
    monkeypatch.setattr(download_module, "TIMEOUT", 0)
    fake_git(world, tmp_path, "sleep 600")

    module("get", repository.path, "--ref", "v1").expect(1, "did not finish")


def test_inside_a_git_hook_the_users_repository_is_left_alone(world, repository, module, tmp_path):
    world.environ |= {name: str(tmp_path / "mine") for name in ("GIT_DIR", "GIT_OBJECT_DIRECTORY")}

    module("get", repository.path, "--ref", "v1").expect(0)

    assert not (tmp_path / "mine").exists()


def test_get_overwrites_nothing_and_follows_no_link(world, repository, module, tmp_path):
    world.write({"modules/Source/mine.txt": "mine"})
    module("get", repository.path, "--ref", "v1").expect(1, "modules/Source exists", "rename")
    (world.directory / "modules").rename(tmp_path / "elsewhere")
    (world.directory / "modules").symlink_to(tmp_path / "elsewhere")
    module("get", repository.path, "--ref", "v1").expect(1, "outside-project")


def test_update_moves_it_on(world, repository, module, outdated):
    module("get", repository.path, "--ref", "v2").expect(1, "module update source")

    run = module("update", "source", "--ref", "v2").expect(0, "moved from v1")

    marks = ["+ modules/source/b.sql", "~ modules/source/db.yaml", "- modules/source/sql/a.sql"]
    assert [line.strip() for line in run.out.splitlines()[:3]] == marks
    updated = tree(world)
    module("update", "source", "--ref", "v2").expect(0, "already")
    shutil.rmtree(world.directory / "modules")
    module("get", repository.path, "--ref", "v2").expect(0)
    assert tree(world) == updated


@pytest.mark.parametrize(
    ("file", "text", "how"),
    [("db.yaml", "mine", "changed"), ("sql/.notes", "mine", "added"), ("sql/a.sql", None, "removed")],
)
def test_update_refuses_to_lose_an_edit(world, module, outdated, file, text, how):
    world.write({f"modules/source/{file}": text})
    before = tree(world)

    module("update", "source", "--ref", "v2").expect(1, "module-edited", f"{file} ({how})", "module get")

    assert tree(world) == before


def test_a_windows_checkout_is_no_edit_and_the_old_commit_is_not_needed(world, repository, module, outdated):
    for path in filter(Path.is_file, world.directory.glob("modules/**/*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    world.write({"modules/source/.DS_Store": "x"})
    shutil.rmtree(repository.path)
    Repository(repository.path).release("v3", {MANIFEST: "format = 1\n"})

    module("update", "source", "--ref", "v3").expect(0, "- modules/source/db.yaml")


@pytest.mark.parametrize(("step", "count"), [("write_bytes", 2), ("rename", 1), ("rename", 2)])
@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_an_update_that_fails_midway_changes_nothing(
    world, module, outdated, monkeypatch, step, count, failure
):
    before, real, calls = tree(world), getattr(Path, step), []

    def failing(path, argument):
        calls.extend([path] if path.is_relative_to(world.directory) else [])
        if len(calls) == count:
            raise failure
        return real(path, argument)

    monkeypatch.setattr(Path, step, failing)
    module("update", "source", "--ref", "v2").expect(1)

    assert len(calls) >= count
    assert tree(world) == before


def test_an_update_that_was_killed_between_its_two_renames_is_undone_by_the_next(world, module, outdated):
    before = tree(world)
    (world.directory / "modules/source").rename(world.directory / "modules/.source.kbc-iac-old")
    world.write({"modules/.source.kbc-iac-new/db.yaml": "new"})

    module("update", "source", "--ref", "v9").expect(1, "unknown-ref")

    assert tree(world).items() >= before.items()


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("format = 1", "format = 2", "newer-format"),
        ("format = 1", "", "bad-origin-file"),
        ("ref =", "<<<<<<< HEAD\nref =", "bad-origin-file"),
        ('url = "', 'url = "-', "invalid-source"),
    ],
)
def test_a_damaged_origin(world, module, outdated, old, new, code):
    world.edit(ORIGIN, old, new)

    module("update", "source", "--ref", "v2").expect(1, code, ORIGIN)


def test_update_says_which_modules_there_are(world, repository, module, outdated):
    world.write({f"modules/mine/{MANIFEST}": "format = 1"})
    repository.release("v3", {MANIFEST: None})

    module("update", "sorce", "--ref", "v2").expect(1, 'did you mean "source"')
    module("update", "../source", "--ref", "v2").expect(1, "choose one: source")
    module("update", "mine", "--ref", "v2").expect(1, "did not come from `module get`")
    module("update", "source", "--ref", "v3").expect(1, f"correct `url` and `path` in {ORIGIN}")


def test_an_origin_of_format_1_still_opens(world, repository, module):
    digest = "a1af1bccf46862c1ce45d1064094b00a0808329540e06a44bcedd8c921849f1e"
    origin = f'format = 1\nurl = "{repository.path}"\npath = ""\nref = "v0"\ncommit = "0"\n'
    world.write(
        {f"modules/source/{MANIFEST}": "format = 1\n", ORIGIN: f'{origin}[files]\n"{MANIFEST}" = "{digest}"'}
    )

    module("update", "source", "--ref", "v1").expect(0, "moved from v0")
