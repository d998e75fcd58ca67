"""Short ways to write a flow's JSON, and to damage JSON."""

from kbc_iac.flows.expressions import FlowNames, parse_condition, parse_source


def job(config_id="1", **fields):
    return {"type": "job", "componentId": "c", "configId": config_id, "mode": "run", **fields}


def notify(address="a@example.com", channel="email", **fields):
    recipients = [{"channel": channel, "address": address}]
    return {"type": "notification", "title": "T", "recipients": recipients, **fields}


def static(name, value="1"):
    return {"type": "variable", "name": name, "value": value}


def computed(name, source):
    source = parse_source(source, FlowNames()) if isinstance(source, str) else source
    return {"type": "variable", "name": name, "source": source}


def when(condition, goto=None):
    condition = parse_condition(condition, FlowNames()) if isinstance(condition, str) else condition
    return {"goto": goto, "condition": condition}


def phase(phase_id, *steps, **tasks):
    """A step is a `when`, or where to go by default. A task whose id starts with `off` is disabled."""
    steps = [step if isinstance(step, dict) else {"goto": step} for step in steps]
    transitions = [{"id": f"{phase_id}-{index}", **step} for index, step in enumerate(steps)]
    wrappers = [
        {"id": key, "name": key, "phase": phase_id, "task": task, "enabled": not key.startswith("off")}
        for key, task in (tasks or {f"{phase_id}1": job()}).items()
    ]
    return {"id": phase_id, "name": phase_id, "next": transitions}, wrappers


def flow(*phases):
    return {"phases": [body for body, _ in phases], "tasks": [task for _, tasks in phases for task in tasks]}


def legacy(*dependencies, **task):
    """One phase, numbered from 1, for each list of dependencies."""
    phases = [{"id": n, "name": "P", "dependsOn": earlier} for n, earlier in enumerate(dependencies, 1)]
    spec = {"componentId": "c", "configId": "1", **task}
    return {"phases": phases, "tasks": [{"id": 11, "name": "T", "phase": 1, "task": spec}]}


REMOVED = object()
DAMAGE = (REMOVED, None, True, 7, 1.5, "", "x", [], [None], {}, {"x": []})


def changed(value, path, new):
    if not path:
        return new
    copy, step = value.copy(), path[0]
    if len(path) > 1:
        copy[step] = changed(value[step], path[1:], new)
    elif new is REMOVED:
        del copy[step]
    else:
        copy[step] = new
    return copy


def paths(value, path=()):
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step)
            yield from paths(item, (*path, step))


def damaged(value):
    """Every way to remove one part, or to put another kind of value in its place."""
    return ((path, new, changed(value, path, new)) for path in paths(value) for new in DAMAGE)


RETRY = {
    "strategy": "linear",
    "strategyParams": {"maxRetries": 2, "delay": 5},
    "retryOn": [{"type": "errorMessageExact", "value": "x"}],
}
EVERY_CONSTRUCT = flow(
    phase(
        "a",
        when('all_tasks_in_phase("a", task("*").status == "success") or variable("x") in [1]', "b"),
        "b",
        x=static("x"),
        load=job(retry=RETRY, delay=3, variableOverrides=["x"]),
    ),
    phase(
        "b",
        when('phase("a").status != "success" and variable("y") > 1'),
        None,
        y=computed("y", 'count(task("load").job.result.output.tables)'),
        tell=notify(message="M"),
    ),
)
