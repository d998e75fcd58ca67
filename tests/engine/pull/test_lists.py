"""One list, edited in the files and in Keboola, from the command line."""

import json
import random
from collections import Counter

import pytest
import yaml

from tests.support.copies import files_of
from tests.support.corpus import CORPUS, needs_corpus
from tests.support.list_edits import SHAPES, edited, expected_counts, starting_items

COMPONENT = "keboola.snowflake-transformation"
KEY = f"{COMPONENT}/t"


class Tables:
    shape = SHAPES["tables"]

    def files(self, tables):
        body = {"storage": {"input": {"tables": tables}}}
        return {"t.yaml": {"kind": "config", "component": COMPONENT, "name": "T", "configuration": body}}

    def holder(self, body):
        return body["storage"]["input"], "tables"


class Statements:
    shape = SHAPES["statements"]

    def files(self, statements):
        blocks = [{"name": "B", "codes": [{"name": "C", "file": "t.sql"}]}]
        file = {"kind": "config", "component": COMPONENT, "name": "T", "blocks": blocks}
        return {"t.yaml": file, "t.sql": "\n\n".join(statements) + "\n"}

    def holder(self, body):
        return body["parameters"]["blocks"][0]["codes"][0], "script"


def live_list(world, form):
    holder, field = form.holder(world.ui.get(KEY)["configuration"])
    return holder[field]


def edit_both(world, form, base, ours, theirs):
    world.write(form.files(base))
    world.apply("--overwrite-drift")
    world.write(form.files(ours))
    body = world.ui.get(KEY)["configuration"]
    holder, field = form.holder(body)
    holder[field] = theirs
    world.ui.update(KEY, configuration=body)


def pull_and_apply(world):
    """Whether the pull merged. If it did, it is done; if not, it changed nothing, and neither can apply."""
    before = files_of(world)
    if world.run("pull").code:
        assert files_of(world) == before
        world.run("apply", "--auto-approve").expect(1, "BLOCKED", "changed outside")
        return False
    world.run("pull").expect(0, "no file changed")
    assert "changed outside" not in world.apply().out
    return True


@pytest.mark.parametrize("form", [Tables(), Statements()], ids=["tables", "statements"])
def test_random_edits_on_both_sides_are_merged_or_reported(world, form):
    outcomes = Counter()
    for seed in range(12):
        dice = random.Random(seed)
        base = starting_items(dice, form.shape)
        sides = base, edited(dice, base, "ours"), edited(dice, base, "theirs")
        edit_both(world, form, *map(form.shape.spell, sides))

        outcomes[is_merged := pull_and_apply(world)] += 1

        assert not is_merged or Counter(form.shape.read(live_list(world, form))) in expected_counts(*sides)
    assert min(outcomes[True], outcomes[False]) > 0


A, B, D, N, X, COMMIT = (*(f"SELECT {name};" for name in "abdnx"), "COMMIT;")
STATEMENTS = {  # base, ours, theirs, and what is live in the end if it is no conflict
    "moved here, deleted there": ([A, B, D], [B, D, A], [B, D], None),
    "a COMMIT replaced": (
        [A, COMMIT, B, COMMIT],
        [A, COMMIT, B, N, COMMIT],
        [A, X, B, COMMIT],
        [A, X, B, N, COMMIT],
    ),
    "a COMMIT moved": (
        [A, COMMIT, B, COMMIT],
        [A, N, COMMIT, B, COMMIT],
        [A, COMMIT, COMMIT, B],
        [A, N, COMMIT, COMMIT, B],
    ),
}


@pytest.mark.parametrize(("base", "ours", "theirs", "merged"), STATEMENTS.values(), ids=STATEMENTS)
def test_statements_that_move_or_repeat(world, base, ours, theirs, merged):
    edit_both(world, Statements(), base, ours, theirs)
    assert (world.steps(), len(world.plan()["drift"])) == (["update config.t BLOCKED"], 1)

    is_merged = pull_and_apply(world)

    assert live_list(world, Statements()) == (merged if is_merged else theirs)


def table(name, **fields):
    return {"source": f"in.c-shop.{name}", "destination": name, **fields}


def test_a_placeholder_stays_with_its_table(world):
    world.settings('[variables]\nsince = "-1 day"')
    files = [table("orders", changed_since="${var.since}"), table("customers")]
    theirs = [table("customers", changed_since="-1 day"), table("refunds", changed_since="-1 day")]
    edit_both(world, Tables(), files, files, theirs)

    assert pull_and_apply(world)

    assert "${var.since}" not in world.read("t.yaml")


@needs_corpus
def test_a_real_project_goes_through_an_edit_a_hotfix_of_the_same_list_and_a_rollback(world):
    world.sandbox.load_snapshot(json.loads((CORPUS / "projects/shopify.json").read_text("utf-8")))
    world.run("pull").expect(0)
    resources = {
        name: yaml.safe_load(text) for name, text in files_of(world).items() if name.endswith(".yaml")
    }
    file, resource = next(
        (name, data)
        for name, data in resources.items()
        if data.get("component") == COMPONENT and len(data["configuration"]["storage"]["input"]["tables"]) > 1
    )
    key = f"{COMPONENT}/{resource['id']}"
    body = world.ui.get(key)["configuration"]
    first, *rest = body["storage"]["input"]["tables"]

    def live_tables():
        return world.ui.get(key)["configuration"]["storage"]["input"]["tables"]

    resource["configuration"]["storage"]["input"]["tables"][0]["limit"] = 100
    world.write({file: resource})
    assert [step.split()[0] for step in world.steps() if not step.startswith("adopt")] == ["update"]

    body["storage"]["input"]["tables"] = hotfix = [table("refunds"), *rest, first]
    world.ui.update(key, configuration=body)
    world.run("apply", "--auto-approve").expect(1, "BLOCKED")
    assert pull_and_apply(world)
    assert live_tables() == [table("refunds"), *rest, first | {"limit": 100}]

    world.run("rollback", "--auto-approve").expect(0)
    assert live_tables() == hotfix
    assert [step.split()[0] for step in world.steps()] == ["update"]
