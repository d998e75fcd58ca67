"""Converts an expression's text into Keboola's JSON condition tree."""

import ast
from dataclasses import dataclass

from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.flows.expressions.syntax_errors import EXAMPLE, ExpressionError, syntax_tree, unsupported_syntax
from kbc_iac.model.diagnostics import did_you_mean
from kbc_iac.model.json_values import Json, JsonObject

_COMPARISONS = {
    ast.Eq: "EQUALS",
    ast.NotEq: "NOT_EQUALS",
    ast.Gt: "GREATER_THAN",
    ast.Lt: "LESS_THAN",
    ast.In: "INCLUDES",
}
_USAGE = {
    "phase": 'phase("extract").status or phase("extract", "JMESPATH")',
    "task": 'task("orders").job.duration or task("orders", "JMESPATH")',
    "variable": 'variable("rows")',
    "const": 'const(["a", "b"])',
    "count": 'count(task("orders").job.result.output.tables)',
    "date": 'date("Y-m-d")',
    "contains": 'contains(task("orders").job.result.message, "timeout")',
    "all_of": "all_of(CONDITION, ...)",
    "any_of": "any_of(CONDITION, ...)",
    "all_tasks_in_phase": 'all_tasks_in_phase("extract", task("*").status == "success")',
    "any_tasks_in_phase": 'any_tasks_in_phase("extract", task("*").status != "success")',
    "any_tasks_in_any_phase": 'any_tasks_in_any_phase(task("*").status != "success")',
    "continue_on_failure": 'continue_on_failure("extract", ["orders"])',
}


def parse_condition(text: str, names: FlowNames) -> JsonObject:
    """Parses a condition, such as `variable("rows") > 0`, into Keboola's JSON. A bare value is an error."""
    return _TreeBuilder(names).condition(syntax_tree(text))


def parse_source(text: str, names: FlowNames) -> JsonObject:
    """Parses the expression that computes a flow variable into Keboola's JSON. A comparison is an error."""
    return _TreeBuilder(names).value(syntax_tree(text))


@dataclass(frozen=True)
class _TreeBuilder:
    names: FlowNames

    def condition(self, node: ast.expr) -> JsonObject:
        tree = self._operator(node)
        if tree is None:
            self.value(node)  # raises a more specific error if the value itself is wrong
            raise ExpressionError("a value alone is not a condition", f"compare it, as in {EXAMPLE}")
        return tree

    def value(self, node: ast.expr) -> JsonObject:
        if self._operator(node):
            hint = 'put it under `if`, or inside the path: task("orders", "job.duration > `60`")'
            raise ExpressionError("Keboola cannot use a condition as a value", hint)
        match node:
            case ast.List(elts=items):
                return {"type": "array", "operands": [self.value(item) for item in items]}
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._value_call(name, arguments)
            case ast.Attribute() | ast.Subscript():
                return self._dotted_path(node)
        return {"type": "const", "value": _scalar(node)}

    def _operand(self, node: ast.expr) -> JsonObject:
        return self._operator(node) or self.value(node)

    def _operator(self, node: ast.expr) -> JsonObject | None:
        match node:
            case ast.BoolOp(op=word, values=operands):
                return self._with_operands("AND" if isinstance(word, ast.And) else "OR", operands)
            case ast.Compare(left=left, ops=[sign], comparators=[right]) if type(sign) in _COMPARISONS:
                return self._with_operands(_COMPARISONS[type(sign)], [left, right])
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._operator_call(name, arguments)
        return None

    def _with_operands(self, operator: str, operands: list[ast.expr]) -> JsonObject:
        return _operator(operator, operands=[self._operand(operand) for operand in operands])

    def _operator_call(self, name: str, arguments: list[ast.expr]) -> JsonObject | None:
        match name, arguments:
            case "contains", [_, _]:
                return self._with_operands("CONTAINS", arguments)
            case "all_of" | "any_of", [_, *_]:
                return self._with_operands("AND" if name == "all_of" else "OR", arguments)
            case "all_tasks_in_phase" | "any_tasks_in_phase", [phase, test]:
                phase_id = self.names.phase_id(_string(phase, name))
                return _operator(name.upper(), phase=phase_id, operands=[self.condition(test)])
            case "any_tasks_in_any_phase", [test]:
                return _operator(name.upper(), operands=[self.condition(test)])
            case "continue_on_failure", [phase, ast.List(elts=tasks)]:
                task_ids = [self.names.task_id(_string(task, name)) for task in tasks]
                phase_id = self.names.phase_id(_string(phase, name))
                return _operator(name.upper(), phase=phase_id, tasks=task_ids)
        return None

    def _value_call(self, name: str, arguments: list[ast.expr]) -> JsonObject:
        match name, arguments:
            case "phase" | "task", [key, path]:
                return self._phase_or_task(name, _string(key, name), _string(path, name))
            case "variable", [variable]:
                return {"type": "variable", "value": _string(variable, name)}
            case "const", [literal]:
                return {"type": "const", "value": _literal(literal)}
            case "count" | "date" | "year" | "YEAR", [operand]:
                return {"type": "function", "function": name.upper(), "operands": [self.value(operand)]}
        raise _bad_call(name)

    def _dotted_path(self, node: ast.expr, path: str = "") -> JsonObject:
        match node:
            case ast.Attribute(value=inner, attr=step):
                return self._dotted_path(inner, f".{step}{path}")
            case ast.Subscript(value=inner, slice=ast.Constant(value=int(index))):
                return self._dotted_path(inner, f"[{index}]{path}")
            case ast.Call(func=ast.Name(id="phase" | "task" as kind), args=[key], keywords=[]):
                return self._phase_or_task(kind, _string(key, kind), path.removeprefix("."))
        message = "only phase() or task() can be followed by `.field` or `[0]`"
        raise ExpressionError(message, f"write {_USAGE['task']}")

    def _phase_or_task(self, kind: str, key: str, path: str) -> JsonObject:
        step_id = self.names.phase_id(key) if kind == "phase" else self.names.task_id(key)
        return {"type": kind, kind: step_id, "value": path}


def _operator(operator: str, **fields: Json) -> JsonObject:
    return {"type": "operator", "operator": operator, **fields}


def _string(node: ast.expr, function: str) -> str:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    raise ExpressionError(f"{function}() takes names in quotes", f"write {_USAGE[function]}")


def _literal(node: ast.expr) -> Json:
    if isinstance(node, ast.Compare | ast.BoolOp | ast.Call):
        raise _bad_call("const")
    return [_literal(item) for item in node.elts] if isinstance(node, ast.List) else _scalar(node)


def _scalar(node: ast.expr) -> str | float | bool:
    match node:
        case ast.Name(id="true" | "false" as word):
            return word == "true"
        case ast.Constant(value=str(value) | int(value) | float(value)):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
            return -number
    raise unsupported_syntax(node)


def _bad_call(name: str) -> ExpressionError:
    if name in _USAGE:
        return ExpressionError(f"{name}() is not written this way", f"write {_USAGE[name]}")
    if name in ("sum", "min", "max", "avg", "length"):
        hint = f'it belongs inside the path: task("orders", "{name}(...)")'
    else:
        hint = did_you_mean(name, _USAGE, f"the functions are {', '.join(_USAGE)}")
    return ExpressionError(f"there is no function {name}()", hint)
