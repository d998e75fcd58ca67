"""What counts as equal. Anything that is not excused here is a difference."""

import re
from collections.abc import Callable, Sequence

from kbc_iac.compare.equality import canonical, parse_number
from kbc_iac.compare.ignored_paths import without_ignored
from kbc_iac.model.component_ids import FLOW, FLOWS, SHARED_CODE, is_python
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.desired import Resource
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer, dig, digest, leaves
from kbc_iac.model.secrets import is_plaintext

_UNVERSIONED = [(name,) for name in ("folder", *TRIGGERS_AND_NOTIFICATIONS)]
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_SCRIPTS = ("parameters", "blocks", "*", "codes", "*", "script", "*")
_SHARED_SCRIPTS = ("code_content", "*")

_Trim = Callable[[str], str]
_OAUTH = ("configuration", "authorization", "oauth_api")
OAUTH_POINTERS: tuple[Pointer, ...] = (_OAUTH, ("rows", "*", *_OAUTH))


def ignored_in(resource: Resource[Config]) -> tuple[Pointer, ...]:
    """The resource's own pointers, and the OAuth authorisation unless its file sets one."""
    if '"oauth_api"' not in resource.content.text:
        return (*resource.ignore, *OAUTH_POINTERS)
    document = resource.content.document()
    holders = ([document], document["rows"])
    unset = (
        pointer
        for pointer, candidates in zip(OAUTH_POINTERS, holders, strict=True)
        if all(dig(holder, *_OAUTH) is None for holder in candidates)
    )
    return (*resource.ignore, *unset)


def comparable(config: Config, ignore: Sequence[Pointer] = ()) -> JsonObject:
    """The configuration's document, without what is ignored, and with one spelling for each meaning."""
    return _comparable(config, ignore, _trim_python if holds_python(config) else str.strip)


def fingerprint(config: Config, ignore: Sequence[Pointer]) -> str:
    """A digest of what a version holds. Records keep it, so it must not change between releases.

    It cannot see how the first line of a Python element is indented: see `indentation`.
    """
    concealed = {path: "plaintext" for path, value in config.secrets.items() if is_plaintext(value)}
    return digest(canonical(_comparable(config.with_secrets(concealed), [*ignore, *_UNVERSIONED], str.strip)))


def indentation(config: Config, ignore: Sequence[Pointer]) -> list[tuple[JsonPath, str]]:
    """Each Python element whose first line is indented, which makes it go on with a block of the one before."""
    texts = leaves(comparable(config, ignore)) if holds_python(config) else ()
    return [
        (path, indent)
        for path, text in texts
        if path[-2:-1] in (("script",), ("code_content",))
        and isinstance(text, str)
        and (indent := text.removesuffix(text.lstrip()))
    ]


def holds_python(config: Config) -> bool:
    component = config.key.component
    return is_python(str(config.configuration.get("componentId")) if component == SHARED_CODE else component)


def _comparable(config: Config, ignore: Sequence[Pointer], trim: _Trim) -> JsonObject:
    component = config.key.component
    document = {
        **config.document(),
        **{name: list(getattr(config, name)) for name in TRIGGERS_AND_NOTIFICATIONS},
    }
    document["rows"] = [dict(row) for row in document["rows"]]
    holders = (document, *document["rows"])
    scripts = _SHARED_SCRIPTS if component == SHARED_CODE else _SCRIPTS
    for holder in holders:
        holder["configuration"] = _trimmed(holder["configuration"], scripts, trim)
    if not any("authorization" in holder["configuration"] for holder in holders):  # as with most
        ignore = [pointer for pointer in ignore if pointer not in OAUTH_POINTERS]
    if component in FLOWS:
        document["configuration"] = _spell_out_flow(document["configuration"], component)
    document = without_ignored(document, ignore)
    if component in FLOWS and isinstance(tasks := dig(document, "configuration", "tasks"), list):
        # Only the order within a phase means anything.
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
    first_line = element.rfind("\n", 0, len(element) - len(element.lstrip())) + 1
    return element[first_line:].rstrip()


def _spell_out_flow(body: JsonObject, component: str) -> JsonObject:
    spelled = dict(body)
    if isinstance(body.get("tasks"), list):
        spelled["tasks"] = [_spell_out_task(task) for task in body["tasks"]]
    if component == FLOW and isinstance(body.get("phases"), list):
        spelled["phases"] = [_spell_out_phase(phase) for phase in body["phases"]]
    return spelled


def _spell_out_phase(phase: Json) -> Json:
    if not isinstance(phase, dict):
        return phase
    phase = _with_retry_defaults(phase)
    if isinstance(phase.get("next"), list):
        phase["next"] = [_with_one_const(transition, "condition") for transition in phase["next"]]
    if phase.get("next") in ([], {}):
        del phase["next"]
    return phase


def _spell_out_task(wrapper: Json) -> Json:
    if not isinstance(wrapper, dict):
        return wrapper
    wrapper = {**wrapper, "enabled": wrapper.get("enabled", True)}
    if isinstance(wrapper.get("task"), dict):
        task = wrapper["task"] = _with_one_const(_with_retry_defaults(wrapper["task"]), "source")
        if isinstance(task.get("delay"), str) and _NUMBER.fullmatch(task["delay"]):
            task["delay"] = parse_number(task["delay"])
    return wrapper


def _with_retry_defaults(holder: JsonObject) -> JsonObject:
    """No `retry` at all means no retries, so only one that is there gets the defaults."""
    retry = {} if holder.get("retry") == [] else holder.get("retry")
    if not isinstance(retry, dict) or not isinstance(parameters := retry.get("strategyParams") or {}, dict):
        return dict(holder)
    retry = {"strategy": "linear", **retry, "strategyParams": {"maxRetries": 3, "delay": 10, **parameters}}
    if retry.get("retryOn") in ([], {}):
        del retry["retryOn"]
    return {**holder, "retry": retry}


def _with_one_const(holder: Json, field: str) -> Json:
    def respell(node: Json) -> Json:
        if not isinstance(node, dict):
            return node
        if node.get("type") == "constant":
            return {**node, "type": "const"}
        if isinstance(node.get("operands"), list):
            return {**node, "operands": [respell(operand) for operand in node["operands"]]}
        return node

    return (
        {**holder, field: respell(holder[field])} if isinstance(holder, dict) and field in holder else holder
    )
