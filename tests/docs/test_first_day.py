"""What a new user meets outside the manual: help, completion, and the messages for first mistakes."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.world import run_command

STACK = "https://connection.keboola.com"
SETTINGS = """\
format = 1
owner = "test"
groups.everyone.environments = ["*"]
environments.eu.sandbox = true
environments.us.sandbox = true
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return run_command(shlex.split(line), {})


def sections_of_commands(group):
    """The lines under each heading that follows the options."""
    after_options = run(f"{group} --help").expect(0).out.partition("Options:\n")[2]
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", after_options, re.MULTILINE)
    return {title: lines.splitlines() for title, lines in sections}


def test_help_groups_the_commands_by_purpose():
    sections = sections_of_commands("")

    assert {title: " ".join(line.split()[0] for line in lines) for title, lines in sections.items()} == {
        "Set up a project": "init pull new module schema sandbox",
        "Check the files, offline": "validate test explain graph lineage",
        "Plan and apply": "plan apply drift run history",
        "Undo, rename and repair": "rollback mv migrate forget unlock destroy",
    }
    assert len({re.match(r"  \w+ +", line).end() for lines in sections.values() for line in lines}) == 1


@pytest.mark.parametrize("group", ["", "github"])
def test_the_list_of_commands_is_whole_and_every_option_is_explained(group):
    listed = [line for lines in sections_of_commands(group).values() for line in lines]
    options = [
        option
        for line in listed
        for option in run(f"{group} {line.split()[0]} --help").out.partition("Options:")[2].split("\n  -")[1:]
    ]

    assert len(options) > len(listed) > 0
    assert [line for line in listed if line.endswith("...")] == []
    assert [option for option in options if not option.partition("  ")[2].strip()[:1].isupper()] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("paln", 'did you mean "plan"?'),
        ("taint", "`kbc-iac --help` lists them"),
        ("plan config.rates", "write --only config.rates"),
        ("drift flow.daily", "flow.daily is an address"),
        ("explain", "give one address"),
        ("mv config.a", "give two addresses"),
        (f"init --url {STACK}", "needs --project-id"),
        ("init --project-id 1", "needs --url"),
        (f"init --url {STACK}/admin/projects/12 --project-id 1", "names project 12"),
        ("init --url connection.keboola.com --project-id 1", "is not a URL"),
        (f"init --url {STACK} --project-id 1 --env local", "choose another --env"),
        (f"init --url {STACK} --project-id 1 --env 'my env'", "is not a valid name"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(line, message, tmp_path):
    done = run(line).expect(1, message)

    assert "kbc-iac.toml:" not in done.err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("rest", ["", "/", "/branch/7/flows?q=1", "#top", "/dashboard --project-id 123"])
def test_init_takes_an_address_from_the_browser(rest):
    run(f"init shop --url {STACK}/admin/projects/123{rest}").expect(0, "Next, in shop")

    prod = tomllib.loads(Path("shop/kbc-iac.toml").read_text("utf-8"))["environments"]["prod"]
    assert (prod["url"], prod["project_id"]) == (STACK, 123)


def test_a_plan_says_when_there_is_nothing_to_plan_yet():
    run("init").expect(0)
    assert "no resource files" in run("plan").expect(0).err

    Path("a.yaml").write_text("{kind: config, component: keboola.ex-http, name: A}", "utf-8")
    run("apply --auto-approve").expect(0)
    assert run("plan").expect(0, "No changes").err == ""


@pytest.mark.parametrize(
    ("folder", "line", "offered"),
    [
        (".", "p", ["pull", "plan"]),
        (".", "plan --det", ["--detailed-exitcode"]),
        (".", "plan --env ", []),
        (".", "plan shop --env ", ["eu", "us", "everyone"]),
        ("shop", "plan -e e", ["eu", "everyone"]),
        ("shop", "explain flow.daily --env ", ["eu", "us"]),
    ],
)
def test_bash_completes(folder, line, offered):
    Path("shop").mkdir()
    Path("shop/kbc-iac.toml").write_text(SETTINGS, "utf-8")
    words = ["kbc-iac", *line.split(" ")]
    script = f"""
        eval "$(_KBC_IAC_COMPLETE=bash_source kbc-iac)"
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _kbc_iac_completion kbc-iac
        echo "${{COMPREPLY[@]}}"
    """
    environ = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    done = subprocess.run(["bash", "-c", script], cwd=folder, env=environ, capture_output=True, text=True)

    assert (done.stdout.split(), done.stderr) == (offered, "")


def test_a_pull_says_when_there_is_nothing_to_import():
    run("init").expect(0)

    run("pull").expect(0, "There is nothing in Keboola to import")
