"""Shorthand for legacy flows and their schedules."""

import json

LEGACY = "keboola.orchestrator"
FLOW = "keboola.flow"
SCHEDULER = "keboola.scheduler"


def configs(component):
    return f"branch/default/components/{component}/configs"


def task(id, phase, job=None, **fields):
    job = {"componentId": "acme.ex-db", "configId": 7} | (job or {})
    return {"id": id, "name": "Task", "phase": phase, "task": job, **fields}


def graph(*depends_on):
    """A body whose phases are numbered from 1, and have one task each."""
    phases = [{"id": id, "name": "Phase", "dependsOn": earlier} for id, earlier in enumerate(depends_on, 1)]
    return {"phases": phases, "tasks": [task(10 + phase["id"], phase["id"]) for phase in phases]}


def runs(flow_id):
    return graph([]) | {"tasks": [task(11, 1, {"componentId": LEGACY, "configId": flow_id})]}


def add_legacy(api, id="f", body=None, **fields):
    body = graph([], [1]) if body is None else body
    return api.create(id, component=LEGACY, configuration=json.dumps(body), **fields)


def schedule_body(flow_id="f", component=LEGACY, **timing):
    return {
        "schedule": {"cronTab": "0 5 * * *", "timezone": "UTC", "state": "enabled", **timing},
        "target": {"componentId": component, "configurationId": flow_id, "mode": "run"},
    }


def add_schedule(api, id="s", flow_id="f", *, activate=True):
    path = api.create(id, component=SCHEDULER, configuration=schedule_body(flow_id))
    if activate:
        api("POST", "/schedules", {"configurationId": id})
    return path
