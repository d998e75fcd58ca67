"""Keboola's inner `task` object as `run`, `set` or `notify`."""

from kbc_iac.flows.expressions import FlowNames, format_expression
from kbc_iac.kinds.configuration.load.flow_tasks import WRAPPER_KEYS
from kbc_iac.model.triggers_and_notifications import channel_of
from kbc_iac.pulling.catalog import Catalog
from kbc_iac.pulling.drafts import Draft, Fields, Ref, unless

VERBS = ("run", "set", "notify")

_COMPANIONS = {"run": (), "set": ("value",), "notify": ("title", "message")}
_OURS = frozenset({*WRAPPER_KEYS, *VERBS, "task", "phase", "from", "value", "title", "message"})


def short_task(task: Fields, names: FlowNames, catalog: Catalog, *, legacy: bool) -> Fields | None:
    """None where only the raw form says it all."""
    kind = "job" if legacy else task.get("type")
    if kind == "job":
        made, used = _job(task, catalog), ["componentId", "configId"]
        defaults = {"mode": "run"} if legacy else {"type": "job", "mode": "run"}
    elif kind == "variable":
        made, used, defaults = _variable(task, names), ["name", "source"], {"type": kind}
    elif kind == "notification":
        made, used, defaults = _notification(task), ["recipients"], {"type": kind}
    else:
        return None
    if made is None:
        return None
    companions = _COMPANIONS[next(iter(made))]
    others = without_keys(task, *used)
    if not (_OURS - {*companions}).isdisjoint(others):
        return None
    if not all(isinstance(others.get(key, ""), str) for key in (*companions, *defaults)):
        return None
    implied = {key: unless(value, task.get(key)) for key, value in defaults.items()}
    return {**made, **without_keys(others, *made), **implied}


def without_keys(fields: Fields, *keys: str) -> Fields:
    return {key: value for key, value in fields.items() if key not in keys}


def _job(task: Fields, catalog: Catalog) -> Fields | None:
    component, target = task.get("componentId"), task.get("configId")
    if isinstance(target, Ref):
        return {"run": target.address, **_selected_parts(task, target.address, catalog)}
    if not isinstance(component, str) or not component or "/" in component:
        return None
    if "configId" not in task and "configData" in task and not component.startswith(("config.", "flow.")):
        return {"run": component}
    return {"run": f"{component}/{target}"} if isinstance(target, str) and target else None


def _selected_parts(task: Fields, address: str, catalog: Catalog) -> Fields:
    """The target's own rows and sets of values go by their keys."""

    def key(link: Draft, owner: str, group: str) -> Draft:
        is_own = isinstance(link, Ref) and link.address.startswith(f"{owner}.{group}.")
        return catalog.row_keys[catalog.keys[owner]][link.id] if is_own else link

    parts = {}
    if isinstance(task.get("configRowIds"), list):
        parts["configRowIds"] = [key(row, address, "rows") for row in task["configRowIds"]]
    if "variableValuesId" in task:
        parts["variableValuesId"] = key(task["variableValuesId"], f"{address}.variables", "sets")
    return parts


def _variable(task: Fields, names: FlowNames) -> Fields | None:
    name, source = task.get("name"), task.get("source")
    if not isinstance(name, str) or not name or ("value" in task) == ("source" in task):
        return None
    if "value" in task:
        return {"set": name}
    if not isinstance(source, dict):
        return None
    is_value = source.get("type") != "operator"
    return {"set": name, "from": (is_value and format_expression(source, names)) or source}


def _notification(task: Fields) -> Fields | None:
    recipients = task.get("recipients")
    if not isinstance(recipients, list) or not all(isinstance(one, dict) for one in recipients):
        return None
    return {"notify": list(map(_recipient, recipients))}


def _recipient(recipient: Fields) -> Draft:
    address = recipient.get("address")
    is_usual = isinstance(address, str) and recipient == {"channel": channel_of(address), "address": address}
    return address if is_usual else recipient
