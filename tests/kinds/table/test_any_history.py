"""Any mix of edits to a table's file, changes by jobs, applies, pulls and rollbacks."""

import os
import random

import pytest
import yaml

from tests.sandbox.storage_api import DEFINITION, TABLE, typed
from tests.support.storage import ORDERS, column, dropped, table

SEEDS = range(int(os.environ.get("KBC_IAC_SEEDS", "3")))
NAMES = "abcd"


def edit_the_file(world, choose):
    file = yaml.safe_load(world.read("orders.yaml"))
    name = choose(NAMES)
    columns = [one for one in file["columns"] if one["name"] != name]
    options = {"description": choose([None, "One", "Two"]), "nullable": choose([None, None, True, False])}
    declared = column(
        name, f"STRING({choose([5, 5, 9])})", **{k: v for k, v in options.items() if v is not None}
    )
    columns += choose([[declared], [declared], [], [dropped(name)]])
    may_be_key = [one["name"] for one in columns if not (one.get("drop") or one.get("nullable"))]
    key = choose([None, [], may_be_key[:1], may_be_key[::-1]])
    fields = {"description": choose([None, "One"]), "metadata": choose([{}, {"k": "1"}, {"k": "2"}])}
    world.write({"orders.yaml": yaml.safe_dump(table(*columns, primary_key=key, **fields))})


def change_outside(world, choose):
    name = choose(NAMES)
    calls = [
        ("POST", f"{TABLE}/columns", typed(name, "STRING", "5")),
        ("DELETE", f"{TABLE}/columns/{name}"),
        ("DELETE", f"{TABLE}/primary-key"),
        ("POST", f"{TABLE}/primary-key", {"columns": [name, "id"]}),
        ("PUT", DEFINITION, {"description": "Theirs", "columns": [{"name": name, "length": "9"}]}),
        ("PUT", DEFINITION, {"columns": [{"name": name, "nullable": True, "description": "Theirs"}]}),
        ("POST", f"{TABLE}/metadata", {"provider": "user", "metadata": [{"key": "k", "value": "3"}]}),
    ]
    world.storage.attempt(*choose(calls))


def columns_of(world):
    return set(world.storage("GET", TABLE)["columns"])


def apply(world, choose):
    flags = choose([(), ("--overwrite-drift",)])
    plan, before = world.plan(*flags), columns_of(world)
    is_possible = not (plan["summary"]["blocked"] or plan["summary"]["errors"])
    world.run("apply", "--auto-approve", *flags).expect(0 if is_possible else 1)
    lost = before - columns_of(world)
    assert bool(lost) == (is_possible and any(change["data_loss"] for change in plan["changes"]))
    assert all(dropped(name) in yaml.safe_load(world.read("orders.yaml"))["columns"] for name in lost)
    if is_possible and (flags or not plan["drift"]):
        world.assert_settled()


def pull(world, _):
    run = world.run("pull")
    if run.code == 0:
        assert world.plan()["drift"] == []
    else:
        assert "error[conflict]" in run.text or "error[cannot-edit]" in run.text


def roll_back(world, _):
    before, run = columns_of(world), world.run("rollback", "--auto-approve")
    assert run.code == 0 or "BLOCKED" in run.text or "nothing-to-roll-back" in run.text, run.text
    assert before <= columns_of(world)


@pytest.mark.parametrize("seed", SEEDS)
def test_only_a_shown_drop_loses_a_column_and_every_apply_converges(either, seed):
    choose = random.Random(seed).choice
    either.sandbox.add_project(1, backend=choose(["snowflake", "bigquery"]))
    either.write({"orders.yaml": yaml.safe_dump(table(column("id", "INT", nullable=False)))})
    either.apply()
    for _ in range(25):
        choose([edit_the_file, edit_the_file, change_outside, apply, apply, pull, roll_back])(either, choose)
    assert ORDERS in either.storage.ids("tables")
