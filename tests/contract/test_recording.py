from contextlib import closing

import httpx
import pytest
from vcr.errors import CannotOverwriteExistingCassetteException

from kbc_iac.sandbox import TOKEN, Sandbox, serve
from tests.contract.recording import CASSETTES, OWN_PREFIX, cassette

PRIVATE = ("private-token", "ann@example.com", "hunter2", "payroll", "salaries")


@pytest.fixture
def recorded(tmp_path):
    """A cassette from a project that has a person, a secret, a configuration and a bucket of its own."""
    file = tmp_path / "cassette.yaml"
    with closing(Sandbox()) as sandbox, serve(sandbox) as url:
        sandbox.add_token("private-token", description="ann@example.com")
        sandbox.load_snapshot([{"id": "x", "configurations": [{"id": "payroll", "name": "payroll"}]}])
        headers = {"X-StorageApi-Token": "private-token"}
        httpx.post(f"{url}/v2/storage/buckets", json={"name": "salaries"}, headers=headers, trust_env=False)
        with (
            cassette(file, record=True),
            httpx.Client(base_url=url, headers=headers, trust_env=False) as http,
        ):
            own = {"configurationId": f"{OWN_PREFIX}1", "name": "n", "configuration": {"#key": "hunter2"}}
            replies = [
                http.post("/v2/storage/components/x/configs", json=own),
                http.post("/encrypt?projectId=1", json={"#key": "hunter2"}),
                http.get("/v2/storage/tokens/verify"),
                http.get("/v2/storage/components?include=configuration"),
                http.get("/v2/storage/branch/default/search/component-configurations"),
                http.get("/v2/storage/buckets"),
            ]
    assert all(any(word in reply.text for reply in replies) for word in PRIVATE)
    return file


def test_nothing_private_is_recorded(recorded):
    text = recorded.read_text(encoding="utf-8")
    assert OWN_PREFIX in text
    assert [word for word in PRIVATE if word in text] == []


@pytest.mark.parametrize(
    ("query", "body"), [("projectId=2", {"#key": "x"}), ("projectId=1", {"#other": "x"})]
)
def test_another_query_or_body_is_not_replayed(recorded, query, body):
    with cassette(recorded, record=False), httpx.Client(base_url="http://127.0.0.1", trust_env=False) as http:
        with pytest.raises(CannotOverwriteExistingCassetteException):
            http.post(f"/encrypt?{query}", json=body)
        assert http.post("/encrypt?projectId=1", json={"#key": "x"}).is_success


def test_the_committed_cassettes_hold_no_token_and_no_secret():
    text = "".join(file.read_text(encoding="utf-8") for file in CASSETTES.iterdir()).lower()
    assert "#password" in text
    assert [word for word in (TOKEN, "x-storageapi-token", "hunter2") if word in text] == []
