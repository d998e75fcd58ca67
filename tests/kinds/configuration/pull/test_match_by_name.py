import json
import re
import tomllib

import pytest

from kbc_iac.sandbox import PROJECT_ID
from tests.support.copies import NEVER_COPIED, files_of, snapshot
from tests.support.corpus import CORPUS, needs_corpus, read_json

DB = "keboola.ex-db-mysql"
SQL = "keboola.snowflake-transformation"


@pytest.fixture
def twins(make_world):
    """Imports one project as `dev`. Gives the directory, whose own project is `prod`."""

    def make(in_dev, in_prod):
        dev, world = make_world(), make_world()
        dev.sandbox.load_snapshot(in_dev)
        world.sandbox.load_snapshot(in_prod)
        world.settings(
            f'default_environment = "prod"\n[environments.dev]\nurl = "{dev.url}"\nproject_id = {PROJECT_ID}',
            "# The end.",
        )
        world.run("pull", "--env", "dev").expect(0)
        return world

    return make


def ids_of(world):
    return tomllib.loads(world.read("kbc-iac.toml"))["environments"]["prod"].get("ids", {})


def resource_files(world):
    return {name: text for name, text in files_of(world).items() if not name.startswith("kbc-iac.")}


def assert_only_adopts(world):
    for environment in ("dev", "prod"):
        assert {step.split()[0] for step in world.steps("--env", environment)} == {"adopt"}
    world.run("plan", "--detailed-exitcode").expect(0, "No changes")


def other_ids(components):
    configs = [
        config for one in components if one["id"] not in NEVER_COPIED for config in one["configurations"]
    ]
    ids = {str(one["id"]) for config in configs for one in (config, *config.get("rows", ()))}
    return {one: str(900_000 - number) for number, one in enumerate(sorted(ids))}


def with_other_ids(components):
    """Changes every id wherever it is used, with none of the product's code."""
    new = other_ids(components)
    inside = r"(?:\{\{ ?|\b(?:in|out)\.c-[\w-]+?-|^[\w-]+\.[\w-]+?[-/]|^Scheduler for |^Variables definition for .*/)"
    pattern = re.compile(
        rf"({inside})({'|'.join(map(re.escape, sorted(new, key=len, reverse=True)))})(?![\w-])"
    )

    def changed(value, key=""):
        if isinstance(value, dict):
            return {name: changed(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [changed(item, key) for item in value]
        if isinstance(value, str) and value in new and re.search("^id$|(?:_id|Id)s?$", key):
            return new[value]
        return pattern.sub(lambda found: found[1] + new[found[2]], value) if isinstance(value, str) else value

    return [
        {**one, "configurations": [with_other_steps(changed(config)) for config in one["configurations"]]}
        for one in components
    ]


def with_other_steps(config):
    def changed(value, key=""):
        if isinstance(value, dict):
            return {
                name: item if name == "configData" else changed(item, name) for name, item in value.items()
            }
        if isinstance(value, list):
            return [changed(item, key) for item in value]
        if key in ("id", "phase", "task", "goto", "dependsOn") and value is not None:
            return 10**6 - value if isinstance(value, int) else f"7{value}"
        return value

    body = config.get("configuration")
    return {**config, "configuration": changed(body)} if body and "phases" in body else config


@needs_corpus
@pytest.mark.parametrize("name", ["cli-complex", "cli-shared-code", "shopify", "metadata-to-datahub"])
def test_a_real_project_pairs_with_a_copy_whose_ids_all_differ(twins, name):
    file = CORPUS / "projects" / f"{name}.json"
    world = twins(read_json(file), with_other_ids(read_json(file)))
    before = resource_files(world)
    if name == "metadata-to-datahub":  # it has namesakes
        asked = world.run("pull", "--new", "--as-override").expect(1, "ambiguous-twin").err
        new = other_ids(read_json(file))
        lines = [f'"{one["address"]}" = "{new[one["id"]]}"' for one in world.plan("--env", "dev")["changes"]]
        world.edit("kbc-iac.toml", "# The end.", "\n".join(line for line in lines if line in asked))
    assert world.run("pull", "--new").expect(0).out.partition("Different")[2] == ""
    assert resource_files(world) == before
    assert_only_adopts(world)
    world.run("pull", "--new").expect(0, "no file changed")


@needs_corpus
def test_real_flows_pair_whatever_the_ids_of_their_steps(twins):
    flows = {
        f"keboola.{'orchestrator' if 'legacy' in file.name else 'flow'}/55{number}": {
            "name": file.stem,
            "configuration": read_json(file),
        }
        for number, file in enumerate(sorted((CORPUS / "flows").glob("[!i]*.json")))
    }
    world = twins(snapshot(flows), with_other_ids(snapshot(flows)))
    assert world.run("pull").expect(0).out.partition("Different")[2] == ""
    assert_only_adopts(world)
    world.run("pull").expect(0, "no file changed")


def database(host, *rows, name="Orders"):
    rows = [{"id": row, "name": title, "configuration": {}} for row, title in rows]
    return {
        "name": name,
        "configuration": {"parameters": {"host": host, "#password": host[0] * 9}},
        "rows": rows,
    }


@pytest.mark.parametrize("twin", ["1", "2"], ids=["by id", "by name"])
def test_differences_are_shown_and_only_an_override_takes_them(twins, twin):
    world = twins(
        snapshot({f"{DB}/1": database("dev", ("3", "Items"))}),
        snapshot({f"{DB}/{twin}": database("live", ("4", "Items"), ("5", "Extra"))}),
    )
    before = resource_files(world)
    for _ in range(2):
        shown = world.run("pull", "--new").expect(0, 'host is "dev" in the files and "live" in Keboola').text
        assert "lllllllll" not in shown
        assert resource_files(world) == before
    assert ids_of(world)["config.orders.rows.items"] == "4"
    assert world.read("kbc-iac.toml").endswith('= "4"\n# The end.\n')
    world.run("pull", "--as-override").expect(0)
    assert "host: live" in world.read("extractors/orders.yaml")
    assert_only_adopts(world)


def test_an_ambiguous_twin_is_left_to_the_user_and_not_imported(twins):
    world = twins(
        snapshot({f"{DB}/1": database("h")}), snapshot({f"{DB}/7": database("h"), f"{DB}/8": database("h")})
    )
    before = files_of(world)
    world.run("pull", "--new").expect(1, "ambiguous-twin", '"config.orders" = "7"', '"config.orders" = "8"')
    assert files_of(world) == before
    world.edit("kbc-iac.toml", "# The end.", 'ids = { "config.orders" = "8" }')
    world.run("pull").expect(0, "1 more in Keboola")
    assert_only_adopts(world)


def test_ambiguous_rows_are_not_added_by_an_override(twins):
    world = twins(
        snapshot({f"{DB}/1": database("h", ("3", "Items"))}),
        snapshot({f"{DB}/1": database("h", ("4", "Items"), ("5", "Items"))}),
    )
    before = files_of(world)
    world.run("pull", "--as-override").expect(1, '"config.orders.rows.items" = "5"')
    assert files_of(world) == before


def test_what_is_anothers_or_has_a_file_is_no_twin(twins):
    world = twins(
        snapshot({f"{DB}/1": database("h"), f"{DB}/2": database("h")}),
        snapshot({f"{DB}/1": database("h"), f"{DB}/8": database("h")}),
    )
    world.ui.set_metadata(f"{DB}/8", {"kbc-iac.owner": "others"})
    world.run("pull").expect(0, "no file changed")


def test_a_twin_in_the_trash_does_not_take_the_file_from_the_others(twins):
    world = twins(*[snapshot({f"{DB}/1": database("h")})] * 2)
    world.ui.delete(f"{DB}/1")
    world.run("pull").expect(0, "no file changed", "it was deleted in Keboola")


def test_parts_pair_through_their_owner_whatever_their_names(twins):
    def project(n):
        timing = {"cronTab": "0 3 * * *", "timezone": "UTC", "state": "disabled"}
        target = {"componentId": SQL, "configurationId": f"{n}1", "mode": "run"}
        values = {"id": f"{n}3", "name": f"set {n}!", "configuration": {"values": []}}
        body = {"variables_id": f"{n}2", "variables_values_id": f"{n}3"}
        return snapshot(
            {
                f"{SQL}/{n}1": {"name": "Sums", "configuration": body},
                f"keboola.variables/{n}2": {"configuration": {"variables": []}, "rows": [values]},
                f"keboola.scheduler/{n}4": {"configuration": {"schedule": timing, "target": target}},
            }
        )

    world = twins(project(1), project(2))
    world.run("pull").expect(0, 'config.sums.variables: name is "12" in the files and "22"')
    assert sorted(ids_of(world).values()) == ["21", "22", "23", "24"]
    world.run("pull", "--as-override").expect(0)
    assert_only_adopts(world)


def test_a_paired_flow_takes_a_hotfix_and_shares_none_of_its_ids(twins, changed_lines):
    def project(n):
        task = {"type": "job", "mode": "run", "componentId": DB, "configId": f"{n}1"}
        body = {
            "phases": [{"id": f"{n}p", "name": "Load", "next": [{"id": f"{n}n", "goto": None}]}],
            "tasks": [{"id": f"{n}t", "name": f"{DB}-{n}1", "phase": f"{n}p", "task": task}],
        }
        flow = {"name": "Night", "configuration": body}
        return snapshot({f"{DB}/{n}1": {"name": "Orders"}, f"keboola.flow/{n}2": flow})

    world = twins(project(1), project(2))
    world.run("pull").expect(0, "phases, tasks and transitions: 3")
    assert_only_adopts(world)
    world.apply()
    body = json.dumps(world.ui.get("keboola.flow/22")["configuration"]).replace('"run"', '"run", "delay": 5')
    world.ui.update("keboola.flow/22", configuration=json.loads(body))
    assert changed_lines(world, "pull") == {
        "flows/night.yaml": [
            "- - {key: orders, id: 1t, run: config.orders}",
            "+ - {key: orders, id: 1t, run: config.orders, delay: 5}",
        ]
    }
    world.run("mv", "flow.night", "flow.late").expect(0)
    assert ids_of(world)["flow.late.phases.load"] == "2p"
