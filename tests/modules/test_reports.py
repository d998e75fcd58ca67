"""What `plan`, `validate`, `test` and `explain` say about a module's resources."""

import pytest

from tests.support.files import EXTRACTOR, config
from tests.support.modules import MYSQL, instance, mistakes

SHOP = {"address": "module.shop", "file": "shop.yaml"}


@pytest.fixture
def world(world):
    world.write(MYSQL | {"shop.yaml": instance(), "crm.yaml": instance()})
    return world


def test_a_change_names_the_line_and_the_instance(world, tmp_path_factory):
    world.apply()
    world.write({"shop.yaml": instance(inputs={"host": "other"})})
    saved = tmp_path_factory.mktemp("saved") / "plan.json"

    (change,) = world.plan()["changes"]

    assert (change["file"], change["line"], change["instance"]) == ("modules/mysql/db.yaml", 6, SHOP)
    world.run("plan", "--out", saved).expect(0, "in modules/mysql/db.yaml:6, for module.shop (shop.yaml)")
    world.run("plan", "--format", "markdown").expect(
        0, "`modules/mysql/db.yaml:6`, for `module.shop (shop.yaml)`"
    )
    world.run("apply", "--plan", saved).expect(0, "for module.shop (shop.yaml)")


def test_drift_names_the_instance(world):
    world.apply()
    world.ui.update(f"{EXTRACTOR}/shop-db", name="Other")

    (drift,) = world.run("drift", "--format", "json").json["drift"]

    assert (drift["line"], drift["instance"]) == (3, SHOP)


def test_a_finding_names_each_instance_and_is_shown_once(world):
    world.edit("modules/mysql/load.yaml", "0 3 * * *", "every night")
    world.write({f"more{number}.yaml": instance() for number in range(3)})

    assert len(mistakes(world)) == 5
    assert "invalid-cron modules/mysql/load.yaml:8 module.shop" in mistakes(world)
    for output in (("validate",), ("validate", "--format", "github"), ("plan", "--format", "markdown")):
        shown = world.run(*output).expect(1, "module.crm (crm.yaml), module.more0", "and 2 more").text
        assert shown.count("invalid-cron") == 1


def test_a_finding_in_an_override_is_at_the_instance_s_line(world):
    override = "resources:\n  flow.load:\n    schedules:\n      - {key: night, cron: never}"
    world.write({"shop.yaml": f"kind: module\nsource: modules/mysql\ninputs: {{host: h}}\n{override}"})

    assert mistakes(world) == ["invalid-cron shop.yaml:7 module.shop"]


def test_only_selects_an_instance_with_its_own_findings(world):
    broken = {"flow.load": {"schedules": [{"key": "night", "cron": "never"}]}}
    world.write({"crm.yaml": instance(resources=broken), "shop-like.yaml": config("Not of the instance")})

    assert world.steps("--only", "module.shop") == [
        "create config.shop-db",
        "create flow.shop-load",
        "create flow.shop-load.schedules.night",
    ]


def test_a_module_s_tests_run_for_each_instance(world):
    expected = {
        "tasks": {
            "db": {"rows": {"orders": {"configuration": {"parameters": {"db": {"host": "${var.host}"}}}}}}
        }
    }
    cases = [{"name": "It loads", "expect": {"jobs": ["db"], **expected}}]
    world.write({"modules/mysql/load.test.yaml": {"flow": "flow.load", "cases": cases}})
    world.run("test").expect(0, "load.test.yaml for module.crm (flow.crm-load)", "2 passed")
    elsewhere = {"config.db": {"configuration": {"parameters": {"db": {"host": "elsewhere"}}}}}
    world.write({"shop.yaml": instance(resources=elsewhere)})

    world.run("test").expect(1, "1 passed, 1 failed", "for module.shop: ")
    world.run("test", "flow.crm-load").expect(0, "1 passed, 0 failed")


def test_explain_traces_a_value_through_inputs_and_masks_it(world):
    world.settings('sensitive = ["server"]\n[variables]\nserver = "hidden.example"')
    world.write({"shop.yaml": "kind: module\nsource: modules/mysql\ninputs:\n  host: ${var.server}"})

    shown = world.run("explain", "config.shop-db").expect(0).out

    assert "hidden.example" not in shown
    assert (
        ", an input, set at shop.yaml:4\n    used at modules/mysql/db.yaml:6\n    ${var.server} = " in shown
    )
    assert "${var.port} = 3306, an input that has its default" in shown


def test_explain_names_what_an_instance_makes(world):
    world.write({"shop.yaml": instance(), "crm.yaml": instance()})

    refused = world.run("explain", "module.shop").expect(1, "is an instance", "it makes: config.shop-db")

    assert "crm" not in refused.text
    world.run("explain", "module.nope").expect(1, "no file defines")
