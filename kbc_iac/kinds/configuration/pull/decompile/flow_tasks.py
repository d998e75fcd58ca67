"""Turns Keboola's inner `task` object into `run`, `set` or `notify`."""

from kbc_iac.engine.pull.decompiled import Decompiled, Fields, Reference, omit_if
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.flows.expressions import FlowNames, format_expression
from kbc_iac.kinds.configuration.load.flow_tasks import WRAPPER_KEYS
from kbc_iac.model.json_values import without_keys
from kbc_iac.model.triggers_and_notifications import channel_of

_KEYS_OF_VERB = {"run": (), "set": ("value",), "notify": ("title", "message")}
VERBS = tuple(_KEYS_OF_VERB)
_RESERVED = frozenset({*WRAPPER_KEYS, *VERBS, "task", "phase", "from", "value", "title", "message"})


def short_task(task: Fields, names: FlowNames, index: ResourceIndex, *, legacy: bool) -> Fields | None:
    """Converts a task's JSON to `run`, `set` or `notify`. Returns None if that would lose something."""
    kind = "job" if legacy else task.get("type")
    if kind == "job":
        short = _job(task, index)
        used = ["componentId", "configId"]
        defaults = {"mode": "run"} if legacy else {"type": "job", "mode": "run"}
    elif kind == "variable":
        short = _variable(task, names)
        used = ["name", "source"]
        defaults = {"type": "variable"}
    else:
        short = _notification(task)
        used = ["recipients"]
        defaults = {"type": "notification"}
    if short is None:
        return None
    own_keys = _KEYS_OF_VERB[next(iter(short))]
    others = without_keys(task, *used)
    has_texts = all(isinstance(others.get(key, ""), str) for key in (*own_keys, *defaults))
    if not has_texts or not _RESERVED.difference(own_keys).isdisjoint(others):
        return None
    implied = {key: omit_if(value, task.get(key)) for key, value in defaults.items()}
    return {**short, **without_keys(others, *short), **implied}


def _job(task: Fields, index: ResourceIndex) -> Fields | None:
    component, target = task.get("componentId"), task.get("configId")
    if isinstance(target, Reference):
        return {"run": target.address, **_rows_and_values(task, target.address, index)}
    if not isinstance(component, str) or not component or "/" in component:
        return None
    if "configId" not in task and "configData" in task and not component.startswith(("config.", "flow.")):
        return {"run": component}
    return {"run": f"{component}/{target}"} if isinstance(target, str) and target else None


def _rows_and_values(task: Fields, address: str, index: ResourceIndex) -> Fields:
    """Returns a task's `configRowIds` and `variableValuesId`, with keys in place of ids where possible."""

    def key(link: Decompiled, owner: str, group: str) -> Decompiled:
        is_own = isinstance(link, Reference) and link.address.startswith(f"{owner}.{group}.")
        return index.part_keys[index.keys[owner]][link.id] if is_own else link

    fields = {}
    if isinstance(task.get("configRowIds"), list):
        fields["configRowIds"] = [key(row, address, "rows") for row in task["configRowIds"]]
    if "variableValuesId" in task:
        fields["variableValuesId"] = key(task["variableValuesId"], f"{address}.variables", "sets")
    return fields


def _variable(task: Fields, names: FlowNames) -> Fields | None:
    name, source = task.get("name"), task.get("source")
    if not isinstance(name, str) or not name or ("value" in task) == ("source" in task):
        return None
    if not isinstance(source, dict):
        return {"set": name} if "value" in task else None
    expression = source.get("type") != "operator" and format_expression(source, names)
    return {"set": name, "from": expression or source}


def _notification(task: Fields) -> Fields | None:
    recipients = task.get("recipients") if task.get("type") == "notification" else None
    if not isinstance(recipients, list) or not all(isinstance(item, dict) for item in recipients):
        return None
    return {"notify": list(map(_recipient, recipients))}


def _recipient(recipient: Fields) -> Decompiled:
    address = recipient.get("address")
    is_usual = isinstance(address, str) and recipient == {"channel": channel_of(address), "address": address}
    return address if is_usual else recipient
