import httpx
import pytest

from kbc_iac.sandbox import TOKEN, Quirks, Sandbox
from tests.sandbox.storage_api import StorageApi


class Api:
    """Talks to a sandbox in this process. Every call states the status that it expects."""

    def __init__(self, sandbox, headers):
        self.sandbox = sandbox
        self.http = httpx.Client(
            transport=httpx.WSGITransport(sandbox), base_url="http://localhost", headers=headers
        )

    def __call__(self, method, path, body=None, *, status=None, **options):
        """A path with no leading slash is Storage's. `status` defaults to any success."""
        url = path if path.startswith("/") else f"/v2/storage/{path}"
        reply = self.http.request(method, url, json=body, **options)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json() if reply.content else None

    def using(self, token="other", **rights):
        self.sandbox.add_token(token, **rights)
        return Api(self.sandbox, {"X-StorageApi-Token": token})

    def create(self, config_id="c", *, component="acme.ex-db", rows=(), branch="default", **fields):
        """Create a configuration and return its path."""
        configs = f"branch/{branch}/components/{component}/configs"
        self("POST", configs, {"name": "Orders", "configurationId": config_id, **fields}, status=201)
        for row_id in rows:
            self("POST", f"{configs}/{config_id}/rows", {"rowId": row_id, "name": row_id}, status=201)
        return f"{configs}/{config_id}"

    def tag(self, path, key="k", value="v", status=201):
        return self("POST", f"{path}/metadata", {"metadata": [{"key": key, "value": value}]}, status=status)

    def schedule(self, config_id="s", **schedule):
        body = {
            "schedule": {"cronTab": "0 5 * * *", "timezone": "UTC", "state": "enabled", **schedule},
            "target": {"componentId": "keboola.flow", "configurationId": "f", "mode": "run"},
        }
        return self.create(config_id, component="keboola.scheduler", configuration=body)

    def listed(self, query=""):
        return [
            c for each in self("GET", f"branch/default/components?{query}") for c in each["configurations"]
        ]

    def finish(self, job):
        while job["status"] != "success":
            job = self("GET", f"jobs/{job['id']}")
        return job["results"]

    def new_branch(self, name="dev"):
        return self.finish(self("POST", "dev-branches", {"name": name}, status=202))["id"]


@pytest.fixture
def connect():
    """Opens sandboxes, and closes them after the test."""
    opened = []

    def connect(path=None, quirks=None, **options):
        opened.append(Sandbox(path, quirks=quirks or Quirks(), **options))
        return Api(opened[-1], {"X-StorageApi-Token": TOKEN})

    yield connect
    for sandbox in opened:
        sandbox.close()


@pytest.fixture
def api(connect):
    return connect()


@pytest.fixture(params=[Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def storage(request, connect):
    """Storage under both sets of quirks, with the bucket `in.c-raw`."""
    return StorageApi(connect(quirks=request.param)).with_bucket()
