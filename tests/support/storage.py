"""Files for buckets, tables and the vault, and a view of what Storage holds. It uses none of our client."""

import pytest

from kbc_iac.sandbox import TOKEN, Quirks
from tests.sandbox.conftest import Api
from tests.sandbox.storage_api import RAW, StorageApi

ORDERS = f"{RAW}.orders"


def bucket(stage="in", **fields):
    return {"kind": "bucket", "stage": stage, **fields}


def table(*columns, bucket=RAW, **fields):
    """A column is a bare name, a `column(...)`, or a text such as "total NUMBER(12,2)"."""
    listed = [column(*one.split(" ", 1)) if isinstance(one, str) and " " in one else one for one in columns]
    return {"kind": "table", "bucket": bucket, **({"columns": listed} if listed else {}), **fields}


def column(name, type=None, **fields):
    return {"name": name, **({"type": type} if type else {}), **fields}


def dropped(name):
    return {"name": name, "drop": True}


def alias(source=ORDERS, **fields):
    return table(alias={"source": source, **fields})


def vault(**variables):
    return {"kind": "vault", "variables": variables}


def reader(source=ORDERS, **mapping):
    """A configuration whose input mapping reads a table."""
    storage = {"input": {"tables": [{"source": source, "destination": "orders.csv", **mapping}]}}
    return {
        "kind": "config",
        "component": "keboola.wr-db-mysql",
        "name": "Reader",
        "configuration": {"storage": storage},
    }


def storage_of(world):
    """What a colleague or a job can do in the project's Storage."""
    return StorageApi(Api(world.sandbox, {"X-StorageApi-Token": TOKEN}))


def add_second_environment(world):
    """Adds the environment `second`, after `prod`. It is project 2 of the same sandbox."""
    world.storage.project(2)
    world.environ["TOKEN_2"] = "token-2"
    second = f'[environments.second]\nurl = "{world.url}"\nproject_id = 2\ntoken_env = "TOKEN_2"\n'
    world.settings(environment=second)


def codes(plan):
    return [found["code"] for found in plan["diagnostics"]]


def blocked(plan):
    return {change["address"]: change["blocked_code"] for change in plan["changes"] if change["blocked"]}


def drifted(plan):
    return {drift["address"]: drift["kind"] for drift in plan["drift"]}


def _with_storage(world):
    world.storage = storage_of(world)
    yield world
    assert not [call for call in world.server.calls if "force" in call.query + call.body]


@pytest.fixture(params=[Quirks(), Quirks.opposite()], ids=["usual", "opposite"])
def either(request, make_world):
    """A world under both outcomes of everything that Keboola leaves unsaid."""
    yield from _with_storage(make_world(quirks=request.param))


@pytest.fixture
def usual(world):
    yield from _with_storage(world)
