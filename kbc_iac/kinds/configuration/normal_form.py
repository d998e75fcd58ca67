"""Normalises a configuration, so that two with the same meaning are equal. Every other difference is a change."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

from kbc_iac.compare.equality import canonical, parse_number
from kbc_iac.compare.ignored_paths import without_ignored
from kbc_iac.flows.flow_graph import DEFAULT_RETRY_PARAMS
from kbc_iac.flows.migration.same_terms import in_conditional_terms
from kbc_iac.model.component_ids import FLOW, FLOWS, LEGACY_FLOW, SHARED_CODE, is_python
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer, dig, digest, leaves

_UNVERSIONED = [(name,) for name in ("folder", *TRIGGERS_AND_NOTIFICATIONS)]
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_SCRIPTS = ("parameters", "blocks", "*", "codes", "*", "script", "*")
_SHARED_SCRIPTS = ("code_content", "*")

_Trim = Callable[[str], str]
_OAUTH = ("configuration", "authorization", "oauth_api")
OAUTH_POINTERS: tuple[Pointer, ...] = (_OAUTH, ("rows", "*", *_OAUTH))


def ignored_in(resource: Resource[Config]) -> tuple[Pointer, ...]:
    """Returns the paths that a plan ignores: the file's `ignore` list, and OAuth unless the file sets it."""
    if '"oauth_api"' not in resource.content.text:
        return (*resource.ignore, *OAUTH_POINTERS)
    document = resource.content.document()
    places = ([document], document["rows"])
    is_unset = (all(dig(place, *_OAUTH) is None for place in candidates) for candidates in places)
    return (*resource.ignore, *compress(OAUTH_POINTERS, is_unset))


def comparable(config: Config, ignore: Sequence[Pointer] = ()) -> JsonObject:
    """Returns a configuration as JSON for comparing: ignored paths dropped, code trimmed, flow defaults filled in."""
    return _comparable(config, ignore, _trim_python if has_python(config) else str.strip)


def fingerprint(config: Config, ignore: Sequence[Pointer]) -> str:
    """Hashes a configuration's content, without its folder, triggers and notifications.

    Records store the hash, so it must never change. It misses a Python script's first indent: see `indentation`.
    """
    return digest(canonical(_comparable(config.without_plaintext(), [*ignore, *_UNVERSIONED], str.strip)))


def indentation(config: Config, ignore: Sequence[Pointer]) -> list[tuple[JsonPath, str]]:
    """Finds the items of Python `script` lists that start with an indent, and returns each path and indent."""
    if not has_python(config):
        return []
    return [
        (path, indent)
        for path, text in leaves(comparable(config, ignore))
        if path[-2:-1] in (("script",), ("code_content",))
        and isinstance(text, str)
        and (indent := text.removesuffix(text.lstrip()))
    ]


def in_same_terms(flow: Config) -> Config:
    """Makes a legacy flow comparable with its conditional form. Any other configuration stays as it is."""
    is_legacy = flow.key.component == LEGACY_FLOW
    return replace(flow, configuration=in_conditional_terms(flow.configuration)) if is_legacy else flow


def has_python(config: Config) -> bool:
    component = config.key.component
    return is_python(str(config.configuration.get("componentId")) if component == SHARED_CODE else component)


def _comparable(config: Config, ignore: Sequence[Pointer], trim: _Trim) -> JsonObject:
    component = config.key.component
    document = config.document()
    document |= {name: list(getattr(config, name)) for name in TRIGGERS_AND_NOTIFICATIONS}
    document["rows"] = [dict(row) for row in document["rows"]]
    parts = (document, *document["rows"])
    scripts = _SHARED_SCRIPTS if component == SHARED_CODE else _SCRIPTS
    for part in parts:
        part["configuration"] = _trimmed(part["configuration"], scripts, trim)
    if not any("authorization" in part["configuration"] for part in parts):  # the usual case
        ignore = [pointer for pointer in ignore if pointer not in OAUTH_POINTERS]
    if component in FLOWS:
        document["configuration"] = _normal_flow(document["configuration"], component)
    document = without_ignored(document, ignore)
    if component in FLOWS and isinstance(tasks := dig(document, "configuration", "tasks"), list):
        # The order of tasks matters only within a phase.
        by_phase = sorted(tasks, key=lambda task: str(dig(task, "phase")))
        document["configuration"] = {**document["configuration"], "tasks": by_phase}
    return document


def _trimmed(value: Json, path: tuple[str, ...], trim: _Trim) -> Json:
    if not path:
        return trim(value) if isinstance(value, str) else value
    if path[0] == "*" and isinstance(value, list):
        return [_trimmed(item, path[1:], trim) for item in value]
    if isinstance(value, dict) and path[0] in value:
        return {**value, path[0]: _trimmed(value[path[0]], path[1:], trim)}
    return value


def _trim_python(element: str) -> str:
    """Keeps the first line's indent, as `split_script` does. It is not shared, since digests must never change."""
    first_line = element.rfind("\n", 0, len(element) - len(element.lstrip())) + 1
    return element[first_line:].rstrip()


def _normal_flow(body: JsonObject, component: str) -> JsonObject:
    flow = dict(body)
    if isinstance(body.get("tasks"), list):
        flow["tasks"] = [_normal_task(task) for task in body["tasks"]]
    if component == FLOW and isinstance(body.get("phases"), list):
        flow["phases"] = [_normal_phase(phase) for phase in body["phases"]]
    return flow


def _normal_phase(phase: Json) -> Json:
    if not isinstance(phase, dict):
        return phase
    phase = _with_retry_defaults(phase)
    if isinstance(phase.get("next"), list):
        phase["next"] = [_with_const(transition, "condition") for transition in phase["next"]]
    if phase.get("next") in ([], {}):
        del phase["next"]
    return phase


def _normal_task(wrapper: Json) -> Json:
    if not isinstance(wrapper, dict):
        return wrapper
    wrapper = {**wrapper, "enabled": wrapper.get("enabled", True)}
    if isinstance(wrapper.get("task"), dict):
        task = wrapper["task"] = _with_const(_with_retry_defaults(wrapper["task"]), "source")
        if isinstance(task.get("delay"), str) and _NUMBER.fullmatch(task["delay"]):
            task["delay"] = parse_number(task["delay"])
    return wrapper


def _with_retry_defaults(parent: JsonObject) -> JsonObject:
    """Fills in the defaults of a task's or phase's `retry`. A missing `retry` means no retries, and stays missing."""
    retry = {} if parent.get("retry") == [] else parent.get("retry")
    if not isinstance(retry, dict) or not isinstance(parameters := retry.get("strategyParams") or {}, dict):
        return dict(parent)
    retry = {"strategy": "linear", **retry, "strategyParams": {**DEFAULT_RETRY_PARAMS, **parameters}}
    if retry.get("retryOn") in ([], {}):
        del retry["retryOn"]
    return {**parent, "retry": retry}


def _with_const(parent: Json, field: str) -> Json:
    """Rewrites the type "constant" as "const" in the expression under `field`. The two mean the same."""

    def normalise(node: Json) -> Json:
        if not isinstance(node, dict):
            return node
        if node.get("type") == "constant":
            return {**node, "type": "const"}
        if isinstance(node.get("operands"), list):
            return {**node, "operands": [normalise(operand) for operand in node["operands"]]}
        return node

    has_field = isinstance(parent, dict) and field in parent
    return {**parent, field: normalise(parent[field])} if has_field else parent
