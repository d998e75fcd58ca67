"""What scripts rely on: exit codes, streams and the shape of JSON."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest import mock

import pytest

from kbc_iac import cli
from tests.support.files import EXTRACTOR, config

REPORT_FIELDS = {"format", "environment", "digest", "changes", "drift", "diagnostics"}


def test_exit_code_2_means_differences_and_nothing_else(world):
    world.write({"a.yaml": config("A")})

    world.run("plan").expect(0)
    world.run("plan", "--detailed-exitcode").expect(2)
    world.run("plan", "--detailed-exitcode", "--no-such-flag").expect(1, "No such option")
    world.run("no-such-command").expect(1)
    world.apply()
    world.run("plan", "--detailed-exitcode").expect(0)


@pytest.mark.parametrize("command", ["plan", "drift", "validate"])
@pytest.mark.parametrize("broken", ["kbc-iac.toml", "a.yaml"])
def test_json_keeps_its_shape_on_failure(world, command, broken):
    world.write({broken: "kind: [\n"})

    report = world.run(command, "--format", "json").expect(1).json

    assert report.keys() >= REPORT_FIELDS
    assert [(found["severity"], found["file"]) for found in report["diagnostics"]] == [("error", broken)]


def test_a_mistake_in_the_files_is_reported_before_any_request(world):
    world.settings("[variables]\ndb = { host = 'h' }")
    world.write({"a.yaml": "kind: config\ncomponent: x\nname: at ${var.db}\n"})

    world.run("apply", "--auto-approve").expect(1, "a.yaml:3")

    assert world.server.calls == []


def test_apply_does_not_guess_at_an_answer(world):
    world.write({"a.yaml": config("A")})

    run = world.run("apply").expect(1, "--auto-approve")

    assert "config.a will be created" in run.out
    assert world.server.writes == []


def test_progress_goes_to_standard_error(world):
    world.write({"a.yaml": config("A")})

    run = world.apply()

    assert "create config.a" in run.err
    assert "1 done" in run.out


def test_a_missing_token_is_named(world):
    world.environ["KBC_STORAGE_API_TOKEN"] = " "

    world.run("plan").expect(1, "missing-token", "KBC_STORAGE_API_TOKEN")


def test_validate_needs_no_token_and_says_which_environment_is_at_fault(world):
    world.settings("[environments.local]\nsandbox = true\nvariables = { host = 'h' }")
    world.write({"a.yaml": config("A", parameters={"host": "${var.host}"})})
    world.environ.clear()

    world.run("validate").expect(1, "unknown-variable", "prod")
    world.run("validate", "--env", "local").expect(0)
    world.run("validate", "--format", "github").expect(1, "::error file=")


def test_a_file_that_cannot_be_written_is_no_traceback(world):
    world.run("plan", "--out", world.directory / "kbc-iac.toml" / "plan").expect(1, "file-error")


def test_a_saved_plan_gets_its_folder(world):
    world.run("plan", "--out", world.directory / "new" / "plan").expect(0)
    assert (world.directory / "new" / "plan").is_file()


def test_help_imports_none_of_the_engine():
    script = (
        "import sys; from kbc_iac.cli import execute; execute(['--help']); sys.exit(' '.join(sys.modules))"
    )

    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.split()

    assert "kbc_iac.cli.plan" in loaded
    assert {"httpx", "pydantic", "rich", "yaml"}.isdisjoint(loaded)


def modules_loaded(world, start, *arguments):
    world.environ["PYTHONPROFILEIMPORTTIME"] = "1"
    output, _ = start(*arguments).communicate()
    return set(re.findall(r"\| +([\w.]+)$", output, re.MULTILINE))


def test_a_plan_of_no_change_imports_no_parser_of_sql_and_no_other_command(world, start):
    world.write({"a.yaml": config("A")})
    world.apply()

    loaded = modules_loaded(world, start, "plan")

    assert "kbc_iac.engine.plan.planner" in loaded
    ours = ("flows.simulator", "lineage.graph", "engine.pull", "engine.apply", "sandbox", "render.markdown")
    assert loaded & {"sqlglot", "pygments", *(f"kbc_iac.{name}" for name in ours)} == set()


@pytest.mark.parametrize("output_format", ["json", "markdown"])
def test_a_plan_that_is_not_for_a_terminal_does_not_import_rich(world, start, output_format):
    world.write({"a.yaml": config("A")})
    loaded = modules_loaded(world, start, "plan", "--format", output_format)
    assert "kbc_iac.engine.plan.planner" in loaded
    assert "rich" not in loaded


def test_a_large_project_is_fetched_while_it_loads_and_its_mistakes_still_come_first(world):
    world.write({f"many/c{number}.yaml": config(f"C{number}") for number in range(210)})
    assert len(world.steps()) == 210

    world.write({"a.yaml": config("${var.nowhere}")})
    world.environ["KBC_STORAGE_API_TOKEN"] = "wrong"

    assert [found["code"] for found in world.plan()["diagnostics"]] == ["unknown-variable"]


def test_a_drift_check_that_failed_is_not_called_a_plan(world):
    assert "plan" not in world.run("drift", "--env", "nope", "--format", "markdown").expect(1).out


def test_init_points_a_directory_of_keboolas_cli_to_pull(world):
    world.write({"kbc-iac.toml": None, ".keboola/manifest.json": {}})

    world.run("init").expect(1, "foreign-format", "pull")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"ignore": ["/rows/*/id"]}, "an id cannot be ignored"),
        ({"description": "${vars.x} and more"}, "`${vars.x}` is not a kbc-iac placeholder"),
        ({"description": "${var.db_host}"}, "other environments set it"),
    ],
)
def test_a_message_names_the_cause(world, fields, message):
    world.settings(
        "[variables]\ndb_port = 1\n[environments.local]\nsandbox = true", "variables = { db_host = 'h' }"
    )
    world.write({"a.yaml": config("A", ["a"], **fields)})

    assert message in world.run("validate").out


def test_a_large_project_which_is_fetched_while_it_loads_gets_its_plan_and_its_errors(world):
    world.write({"a.yaml": config("A", parameters={"#key": "${secret.KEY}", "limit": 1})})
    world.environ["KBC_SECRET_KEY"] = "value"
    world.apply()
    world.ui.set_parameters(f"{EXTRACTOR}/a", limit=2)
    world.write({f"more/{number}.yaml": config("More") for number in range(201)})
    plan = world.plan()

    assert (len(plan["changes"]), len(plan["drift"])) == (201, 1)

    world.settings(project_id=2)
    world.server.calls.clear()
    assert [found["code"] for found in world.plan()["diagnostics"]] == ["wrong-project"]
    assert [call.path for call in world.server.calls].count("/v2/storage/tokens/verify") == 1

    world.write({"a.yaml": "kind: config"})
    assert {found["code"] for found in world.plan()["diagnostics"]} == {"missing-key"}


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_a_plan_that_overwrites_drift_does_not_advise_the_flag(world, output_format):
    world.write({"a.yaml": config("A")})
    world.apply()
    world.ui.update(f"{EXTRACTOR}/a", description="Hotfix")

    world.run("plan", "--format", output_format).expect(0, "To undo it, apply with `--overwrite-drift`")
    run = world.run("plan", "--format", output_format, "--overwrite-drift")

    assert "--overwrite-drift" not in run.expect(0, "This plan undoes what was done outside").out


def test_the_plan_is_printed_before_the_line_that_says_it_is_saved(world):
    world.write({"a.yaml": config("A")})
    saved, both_streams = world.directory / "saved.plan", io.StringIO()

    with (
        mock.patch.dict(os.environ, world.environ),
        redirect_stdout(both_streams),
        redirect_stderr(both_streams),
    ):
        assert cli.execute(["plan", str(world.directory), "--out", str(saved)]) == 0

    *_, digest, last = both_streams.getvalue().splitlines()
    assert digest.startswith("Digest: ")
    assert last == f"Saved the plan to {saved}."
