"""The fields and types that a conditional flow's JSON and a legacy flow's JSON may have.

Keboola's published schema rejects some flows that do run, so those cases are only warnings here.
"""

import re

from kbc_iac.flows.checks.json_shapes import (
    ANYTHING,
    BOOLEAN,
    TEXT,
    Shape,
    by_field,
    fields,
    label,
    list_of,
    non_empty,
    of_type,
    one_of,
    or_null,
    wrong_type,
)
from kbc_iac.flows.flow_graph import task_kind
from kbc_iac.model.check_findings import Findings, error_at, warning_at
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonPath

NUMERIC = re.compile(r"\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*", re.ASCII)


def _text_or_warn_for(*number_types: type) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        if type(value) in number_types:
            message = f"{label(path)} is a number, where Keboola's schema wants text"
            yield warning_at("number-for-text", message, f'write "{value}"', path)
        else:
            yield from TEXT(value, path)

    return check


def _warn_if_empty(shape: Shape, *empty: Json) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        if value is None or value in empty:
            message = f"{label(path)} is empty, which Keboola's schema does not allow"
            yield warning_at("empty-field", message, "leave it out", path)
        else:
            yield from shape(value, path)

    return check


def _whole_number(value: Json, path: JsonPath) -> Findings:
    if type(value) not in (int, float) or value % 1:
        yield wrong_type(value, path, "a whole number")
    else:
        yield from _not_negative(value, path)


def _delay(value: Json, path: JsonPath) -> Findings:
    if type(value) in (int, float):
        yield from _not_negative(value, path)
    elif isinstance(value, str) and NUMERIC.fullmatch(value):
        yield from _not_negative(float(value), path)
    else:
        yield error_at("invalid-delay", "`delay` is not a number", "write seconds, such as 30", path)


def _not_negative(number: float, path: JsonPath) -> Findings:
    if number < 0:
        yield warning_at("negative-number", f"{label(path)} is negative", "write 0 or more", path)


def _mode(*usual: str) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        if value in ("forceRun", "debug") and value not in usual:
            message = f'the mode "{value}" works for jobs, but may not work in this kind of flow'
            yield warning_at("unusual-mode", message, 'write "run"', path)
        else:
            yield from one_of(*usual)(value, path)

    return check


def _legacy_only(hint: str) -> Shape:
    def check(_: Json, path: JsonPath) -> Findings:
        yield warning_at("legacy-field", f"{label(path)} works only in legacy flows", hint, path)

    return check


def _needless_retry(_: Json, path: JsonPath) -> Findings:
    yield warning_at("retry-without-job", "only job tasks are retried", "remove `retry`", path)


def _object(value: Json, path: JsonPath) -> Findings:
    if not isinstance(value, dict) and value != []:
        yield wrong_type(value, path, "an object")


def _variable_value(value: Json, path: JsonPath) -> Findings:
    if value is None or value == "":
        hint = "give it a value; a single space will do"
        yield error_at("empty-variable-value", "an empty variable value fails the job", hint, path)
    elif isinstance(value, dict | list):
        yield wrong_type(value, path, "text")


VARIABLE_NAME = non_empty(of_type("text", str, int))
VARIABLE_VALUES = list_of(fields({"name": VARIABLE_NAME, "value": _variable_value}, strict=True))
_ID = _text_or_warn_for(int)


# Conditions. Nodes contain nodes, so these shapes are functions, which can use `_NODE` before it is defined.


def _node(value: Json, path: JsonPath) -> Findings:
    return _NODE(value, path)


def _value_node(value: Json, path: JsonPath) -> Findings:
    match value:
        case {"type": "operator"}:
            message = "an operator cannot stand inside a function, an array or a variable's source"
            yield error_at("operator-as-value", message, "move it to a transition's condition", path)
        case _:
            yield from _node(value, path)


def _operator_node(value: Json, path: JsonPath) -> Findings:
    match value:
        case {"type": str(kind)} if kind in _VALUE_NODES:
            yield error_at("value-as-condition", "a value alone is not a condition", "compare it", path)
        case _:
            yield from _node(value, path)


def _operands(operand: Shape, exactly: int | None = None) -> Shape:
    def check(value: Json, path: JsonPath) -> Findings:
        count = len(value) if isinstance(value, list) or value == {} else None
        if count == 0 or (count and exactly and count != exactly):
            wanted = f"exactly {exactly}" if exactly else "at least 1"
            message = f"this takes {wanted} in `operands`, and has {count}"
            yield error_at("operand-count", message, f"give it {wanted}", path)
        yield from list_of(operand)(value, path)

    return check


def _operator(**required: Shape) -> Shape:
    return _node_with(operator=TEXT, **required)


def _node_with(**required: Shape) -> Shape:
    return fields({"type": TEXT, **required})


def _function(value: Json, path: JsonPath) -> Findings:
    """Checks a function call in a condition. Real flows use undocumented functions, so an unknown name only warns."""
    name = value.get("function")
    if not isinstance(name, str) or name in _FUNCTIONS:
        yield from _node_with(function=TEXT, operands=_operands(_value_node, 1))(value, path)
        return
    message = f'Keboola has not published a function "{name}"; the flow is sent as it is'
    hint = did_you_mean(name, _FUNCTIONS, "if the flow runs, write `allow: [unknown-function]`")
    yield warning_at("unknown-function", message, hint, (*path, "function"))
    yield from fields({"type": TEXT, "function": TEXT}, {"operands": list_of(_value_node)})(value, path)


_FUNCTIONS = ("COUNT", "DATE")
_CONSTANT = _node_with(value=of_type("text, a number, true, false or a list", str, int, float, bool, list))
_VALUE_NODES = {
    "const": _CONSTANT,
    "constant": _CONSTANT,
    "variable": _node_with(value=TEXT),
    "phase": _node_with(phase=_ID, value=TEXT),
    "task": _node_with(task=_ID, value=TEXT),
    "array": _node_with(operands=list_of(_value_node)),
    "function": _function,
}
_COMPARISONS = ("EQUALS", "NOT_EQUALS", "GREATER_THAN", "LESS_THAN", "INCLUDES", "CONTAINS")
_OPERATORS = {
    **dict.fromkeys(("AND", "OR"), _operator(operands=_operands(_node))),
    **dict.fromkeys(_COMPARISONS, _operator(operands=_operands(_node, 2))),
    **dict.fromkeys(
        ("ALL_TASKS_IN_PHASE", "ANY_TASKS_IN_PHASE"),
        _operator(phase=_ID, operands=_operands(_operator_node, 1)),
    ),
    "ANY_TASKS_IN_ANY_PHASE": _operator(operands=_operands(_operator_node, 1)),
    "CONTINUE_ON_FAILURE": _operator(phase=_ID, tasks=list_of(_ID)),
}
_NODE = by_field("type", {**_VALUE_NODES, "operator": by_field("operator", _OPERATORS)})


# Tasks.

_RETRY_ON = fields({"type": one_of("errorMessageContains", "errorMessageExact"), "value": TEXT})
_RETRY_PARAMS = fields({}, {"maxRetries": _whole_number, "delay": _whole_number})
_RETRY = fields(
    {}, {"strategy": one_of("linear"), "strategyParams": _RETRY_PARAMS, "retryOn": list_of(_RETRY_ON)}
)
_JOB_REQUEST: dict[str, Shape] = {
    "configId": _ID,
    "configData": _object,
    "configRowIds": or_null(list_of(_ID)),
    "variableValuesId": or_null(_ID),
    "variableValuesData": or_null(fields({}, {"values": VARIABLE_VALUES})),
    "delay": _delay,
    "tag": or_null(TEXT),
    "backend": ANYTHING,
    "previousJobId": ANYTHING,
}
_CONTINUE_ON_FAILURE = _legacy_only("use continue_on_failure(...) in a transition's condition")
_JOB = fields(
    {"componentId": non_empty(TEXT), "mode": _mode("run")},
    {
        **_JOB_REQUEST,
        "type": TEXT,
        "retry": _RETRY,
        "variableOverrides": list_of(TEXT),
        "continueOnFailure": _CONTINUE_ON_FAILURE,
    },
)
_RECIPIENT = fields({"channel": one_of("email", "webhook"), "address": TEXT})


def _recipient(value: Json, path: JsonPath) -> Findings:
    if isinstance(value, str):
        hint = "write {channel: email or webhook, address: ...}"
        message = "a recipient is plain text, which may not be delivered"
        yield warning_at("plain-recipient", message, hint, path)
    else:
        yield from _RECIPIENT(value, path)


_TASK_BY_TYPE = by_field(
    "type",
    {
        "job": _JOB,
        "notification": fields(
            {"type": TEXT, "title": TEXT, "recipients": non_empty(list_of(_recipient))},
            {"message": _warn_if_empty(TEXT), "retry": _needless_retry},
        ),
        "variable": fields(
            {"type": TEXT, "name": TEXT},
            {"value": _text_or_warn_for(int, float), "source": _value_node, "retry": _needless_retry},
        ),
    },
)


def _task_spec(value: Json, path: JsonPath) -> Findings:
    kind = task_kind(value)
    yield from (_JOB if kind == "job" else _TASK_BY_TYPE)(value, path)
    if kind == "job" and not value.keys() & {"configId", "configData"}:
        yield error_at("missing-field", "`task` has no `configId` or `configData`", "say what to run", path)
    if kind == "variable" and ("value" in value) == ("source" in value):
        yield error_at("value-or-source", "a variable needs either a value or a source", "give it one", path)


# Whole flows.

_TRANSITION = fields(
    {"id": _ID, "goto": or_null(_ID)},
    {"name": _warn_if_empty(TEXT), "condition": _warn_if_empty(_operator_node, {}, [])},
)
_PHASE = fields(
    {"id": _ID, "name": TEXT},
    {
        "description": _warn_if_empty(TEXT),
        "retry": _RETRY,
        "next": _warn_if_empty(list_of(_TRANSITION)),
        "dependsOn": _legacy_only("name this phase in the earlier phase's `next`"),
    },
)
_TASK = fields(
    {"id": _ID, "name": TEXT, "phase": _ID, "task": _task_spec},
    {"enabled": _warn_if_empty(BOOLEAN), "continueOnFailure": _CONTINUE_ON_FAILURE},
)
# `legacyConfigId` is in flows that began in Keboola's retired orchestrator.
_ROOT_FIELDS = dict.fromkeys(("variables_id", "variables_values_id", "legacyConfigId"), ANYTHING)
CONDITIONAL_FLOW = fields({"phases": non_empty(list_of(_PHASE)), "tasks": list_of(_TASK)}, _ROOT_FIELDS)

_LEGACY_ID = non_empty(of_type("text or a whole number", str, int))
_LEGACY_PHASE = fields(
    {"id": _LEGACY_ID, "name": TEXT},
    {"description": or_null(TEXT), "dependsOn": or_null(list_of(_LEGACY_ID)), "behavior": ANYTHING},
)
_LEGACY_JOB = fields({"componentId": non_empty(TEXT)}, {**_JOB_REQUEST, "mode": _mode("run", "debug")})
_LEGACY_TASK = fields(
    {"id": _LEGACY_ID, "name": TEXT, "phase": _LEGACY_ID, "task": _LEGACY_JOB},
    {"enabled": _warn_if_empty(BOOLEAN), "continueOnFailure": _warn_if_empty(BOOLEAN)},
)
LEGACY_FLOW = fields(
    {"phases": list_of(_LEGACY_PHASE), "tasks": list_of(_LEGACY_TASK)},
    _ROOT_FIELDS | {"variableValuesData": ANYTHING, "variableValuesId": ANYTHING},
)
