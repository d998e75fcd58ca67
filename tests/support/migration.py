"""A legacy flow with all that can hang on one, and a view of what starts which flow."""

import kbc_iac
from tests.support.ui import Ui

OLD, NEW = "keboola.orchestrator/nightly", "keboola.flow/nightly"
TABLE = "in.c-raw.orders"
NIGHTLY = """
    # Loads the shop.
    kind: flow
    legacy: true
    name: Nightly
    folder: Shop
    schedules:
      - {key: morning, cron: "15 5 * * *"}
      - {key: evening, cron: "15 17 * * *"}
    triggers:
      - {tables: [in.c-raw.orders], token_id: "${var.token}"}
    notifications:
      - {event: job-failed, to: ops@example.com}
    phases:
      - key: extract
        tasks:
          - {key: orders, run: config.orders}
          - {key: ads, run: config.ads, continue_on_failure: true}  # often down
      - key: build
        depends_on: [extract]
        tasks:
          - {key: report, run: config.report}
"""
PARENT = """
    kind: flow
    name: Parent
    phases:
      - {key: all, tasks: [{key: nightly, run: flow.nightly}]}
"""


def jobs(*keys):
    return {f"{key}.yaml": {"kind": "config", "component": "keboola.ex-http", "name": key} for key in keys}


def set_up(world, *, apply=True, **files):
    """Keboola's converter refuses a trigger on a person's token, so this one has a token of its own."""
    world.ui.create_tables(TABLE)
    token = world.sandbox.add_token("machine", role=None)
    world.settings(f'[variables]\ntoken = "{token}"')
    world.write({"nightly.yaml": NIGHTLY, "parent.yaml": PARENT, **jobs("orders", "ads", "report")})
    world.write({f"{name}.yaml": content for name, content in files.items()})
    if apply:
        world.apply()
    return world


def add_dev(world):
    """Adds a second project, which the same files are applied to. Returns its UI."""
    world.sandbox.add_project(2, "Dev")
    world.sandbox.add_token("dev-token", project_id=2)
    token = world.sandbox.add_token("dev-machine", role=None, project_id=2)
    world.environ |= {"DEV_TOKEN": "dev-token", "KBC_IAC_ENV": "prod"}
    dev = f'url = "{world.url}"\nproject_id = 2\ntoken_env = "DEV_TOKEN"\nvariables = {{ token = "{token}" }}'
    world.write({"kbc-iac.toml": f"{world.read('kbc-iac.toml')}\n[environments.dev]\n{dev}\n"})
    ui = Ui(world.sandbox, 2)
    ui.create_tables(TABLE)
    world.apply("--env", "dev")
    return ui


def starters(ui):
    """What each active schedule, each trigger and each task of an enabled flow starts, if that is a flow."""
    found = [
        (one["schedule"]["cronTab"], f"{one['target']['componentId']}/{one['target']['configurationId']}")
        for one in ui.schedules().values()
        if one["schedule"]["state"] == "enabled"
    ]
    found += [("trigger", f"{one['component']}/{one['configurationId']}") for one in ui.triggers()]
    for key, config in ui.configs().items():
        tasks = () if config["isDisabled"] else (config["configuration"] or {}).get("tasks", ())
        targets = (f"{one['task'].get('componentId')}/{one['task'].get('configId')}" for one in tasks)
        found += [(key, target) for target in targets if target in (OLD, NEW)]
    return sorted(found)


def all_start(flow):
    return [(starter, flow) for starter in ("15 17 * * *", "15 5 * * *", "keboola.flow/parent", "trigger")]


def subscribers(ui, flow):
    def owner(subscription):
        values = {rule["field"]: rule["value"] for rule in subscription["filters"]}
        return f"{values['job.component.id']}/{values['job.configuration.id']}"

    return sorted(one["recipient"]["address"] for one in ui.subscriptions() if owner(one) == flow)


def compiled(world, address, env="prod"):
    """A flow's JSON as apply would write it."""
    resources = kbc_iac.load(world.directory, env=env, environ=world.environ).desired.resources
    return next(one.content for one in resources.values() if one.address == address)


def codes(plan):
    return [found["code"] for found in plan["diagnostics"]]


def blocked(plan):
    return {one["address"]: one["blocked_code"] for one in plan["changes"] if one["blocked"]}
