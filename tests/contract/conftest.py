"""Each contract test runs against a server, a sandbox with every quirk flipped, and its cassette.

The server is a sandbox on loopback, or the project named by KBC_CONTRACT_URL and KBC_CONTRACT_TOKEN.
"""

import hashlib
import os
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property

import httpx
import pytest
from kbcstorage.client import Client

from kbc_iac.sandbox import TOKEN, Quirks, Sandbox, serve
from tests.contract.recording import CASSETTES, OWN_PREFIX, cassette

TLS = httpx.create_ssl_context()  # slow to build, so built once


class Keboola:
    """A project in which a test owns `id`, in `component` and in the scheduler, and the bucket of that name."""

    component = "ex-generic-v2"

    def __init__(self, url, token, test_name):
        self.id = OWN_PREFIX + hashlib.sha256(test_name.encode()).hexdigest()[:8]
        self.official = Client(url, token, file_storage_support=False)
        self.storage = f"{url.rstrip('/')}/v2/storage"
        self.branch = f"{self.storage}/branch/default"
        self.configs = f"{self.branch}/components/{self.component}/configs"
        self.config = f"{self.configs}/{self.id}"
        self.schedule = f"{self.branch}/components/keboola.scheduler/configs/{self.id}"
        self.bucket = f"in.c-{self.id}"
        self.owned = [self.schedule, self.config]
        self.http = httpx.Client(headers={"X-StorageApi-Token": token}, timeout=60, verify=TLS)

    def __call__(self, method, url, body=None, *, status=None):
        """`status` defaults to any success."""
        reply = self.http.request(method, url, json=body)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json() if reply.content else None

    @cached_property
    def services(self):
        index = self("GET", f"{self.storage}?exclude=components")
        return {service["id"]: service["url"] for service in index["services"]}

    def create(self, rows=(), **fields):
        created = self(
            "POST", self.configs, {"configurationId": self.id, "name": "Contract", **fields}, status=201
        )
        for row_id in rows:
            self("POST", f"{self.config}/rows", {"rowId": row_id}, status=201)
        return created

    def own(self, entries, key="id"):
        return [entry for entry in entries if entry[key] == self.id]

    def clean(self):
        urls = [f"{self.services['scheduler']}/configurations/{self.id}"]
        urls += [f"{self.storage}/buckets/{self.bucket}?force=true"]
        urls += [url for url in self.owned for _ in ("trash", "purge")]
        for url in urls:
            reply = self.http.delete(url)
            assert reply.is_success or reply.status_code == 404, f"cannot clean up {url}: {reply.text}"


@contextmanager
def sandbox_server(quirks):
    with closing(Sandbox(quirks=quirks)) as sandbox, serve(sandbox) as url:
        yield url


def real_project():
    url, token = os.environ.get("KBC_CONTRACT_URL"), os.environ.get("KBC_CONTRACT_TOKEN")
    if bool(url) != bool(token):
        pytest.fail("Set both KBC_CONTRACT_URL and KBC_CONTRACT_TOKEN, or neither.", pytrace=False)
    return url and (url, token)


@pytest.fixture(params=["server", "opposite-quirks", "cassette"])
def keboola(request, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1", prepend=",")
    name = request.node.originalname.removeprefix("test_")
    file = CASSETTES / f"{name}.yaml"
    with ExitStack() as stack:

        def connect(url, token=TOKEN):
            project = Keboola(url, token, name)
            stack.enter_context(project.http)
            return project

        if request.param == "cassette":
            played = stack.enter_context(cassette(file, record=False))
            yield connect("http://127.0.0.1")
            assert played.all_played
            return

        on_server = request.param == "server"
        quirks = Quirks() if on_server else Quirks.opposite()
        address = (on_server and real_project()) or (stack.enter_context(sandbox_server(quirks)), TOKEN)
        cleaner = connect(*address)
        cleaner.clean()  # after a run that was killed
        stack.callback(cleaner.clean)
        if on_server and os.environ.get("KBC_CONTRACT_RECORD") == "1":
            stack.enter_context(cassette(file, record=True))
        project = connect(*address)
        project.owned = cleaner.owned
        yield project
