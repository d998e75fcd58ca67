"""The pipeline in the manual's page for GitLab: each job in a fresh checkout, with the artifacts of the last."""

import re
import shlex
import shutil

import pytest
import yaml

from kbc_iac.sandbox import TOKEN
from tests.github.team import FILES, ORDERS, PASSWORD, READ_TOKEN
from tests.support.world import REPOSITORY, run_command

PAGE = (REPOSITORY / "docs/guides/set-up-gitlab-ci.md").read_text(encoding="utf-8")
PIPELINE = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])


@pytest.fixture
def job(world, tmp_path_factory, monkeypatch):
    def job(name, artifacts=None, **variables):
        """The exit code, and the files that it keeps."""
        folder = shutil.copytree(world.directory, tmp_path_factory.mktemp(name), dirs_exist_ok=True)
        monkeypatch.chdir(folder)
        for path, content in (artifacts or {}).items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content)
        environ = {"KBC_READ_TOKEN": READ_TOKEN, **PIPELINE["variables"], **variables}
        for line in PIPELINE[name]["script"]:
            assignments, _, arguments = line.partition("kbc-iac ")
            given = {key: environ[source] for key, source in re.findall(r"(\w+)=\$(\w+)", assignments)}
            if code := run_command(shlex.split(arguments), environ | given).code:
                return code, {}
        kept = PIPELINE[name].get("artifacts", {"paths": [], "reports": {}})
        return 0, {path: (folder / path).read_bytes() for path in (*kept["paths"], *kept["reports"].values())}

    world.sandbox.add_token(READ_TOKEN, role="readOnly")
    world.write(FILES)
    return job


def test_the_pipeline_plans_applies_and_finds_drift(world, job):
    code, artifacts = job("plan")
    assert code == 0
    assert job("apply", artifacts, KBC_WRITE_TOKEN=TOKEN, KBC_SECRET_DB_PASSWORD=PASSWORD)[0] == 0
    assert job("drift")[0] == 0
    world.ui.set_parameters(ORDERS, limit=77)
    assert job("drift")[0] == 2


def test_a_sensitive_variable_that_is_declared_as_the_page_says_must_be_supplied(world, job):
    world.settings(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    world.edit("report.yaml", "daily", "${var.hook}")
    hook = {"KBC_VAR_hook": "https://hooks.example/s3cret"}
    writing = {"KBC_WRITE_TOKEN": TOKEN, "KBC_SECRET_DB_PASSWORD": PASSWORD}
    _, artifacts = job("plan", **hook)

    assert [job("plan")[0], job("drift")[0], job("apply", artifacts, **writing)[0]] == [1, 1, 1]
    assert world.server.writes == []
    assert job("apply", artifacts, **writing, **hook)[0] == 0
