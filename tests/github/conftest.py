import pytest

from kbc_iac.github import api_client as client

pytest.register_assert_rewrite("tests.github.hub", "tests.github.runner", "tests.github.team")

from tests.github.team import applied_project, open_team  # noqa: E402


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0)


@pytest.fixture(scope="session")
def applied(tmp_path_factory):
    return applied_project(tmp_path_factory.mktemp("applied"))


@pytest.fixture
def team(tmp_path, applied):
    with open_team(tmp_path, applied, "prod") as team:
        yield team


@pytest.fixture
def fleet(tmp_path, applied):
    """Its declared order is not that of the alphabet."""
    with open_team(tmp_path, applied, "test", "prod") as team:
        yield team
