"""Converts Keboola's JSON condition tree into an expression's text."""

import keyword
import re
from contextlib import suppress
from dataclasses import dataclass

from kbc_iac.compare.equality import identical
from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.flows.expressions.syntax_errors import ExpressionError
from kbc_iac.flows.expressions.text_to_tree import parse_condition, parse_source
from kbc_iac.model.json_values import Json, JsonObject, dig
from kbc_iac.syntax.printable_text import as_json

_SIGNS = {"EQUALS": "==", "NOT_EQUALS": "!=", "GREATER_THAN": ">", "LESS_THAN": "<", "INCLUDES": "in"}
_WORDS = {"AND": "and", "OR": "or"}
_CALLS = {"AND": "all_of", "OR": "any_of"}
_PATH_STEP = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(\[(0|[1-9][0-9]*)\])*")


def format_expression(tree: Json, names: FlowNames) -> str | None:
    """Converts Keboola's JSON for a condition into a one-line expression. Returns None if that would lose anything."""
    parse = parse_condition if dig(tree, "type") == "operator" else parse_source
    with suppress(_UnprintableError, ExpressionError, RecursionError):
        text = _Writer(names).node(tree)
        if identical(parse(text, names), _with_const_for_constant(tree)):
            return text
    return None


class _UnprintableError(Exception):
    pass


@dataclass(frozen=True)
class _Writer:
    names: FlowNames

    def node(self, tree: Json) -> str:
        match tree:
            case {"type": "const" | "constant", "value": value}:
                return f"const({as_json(value)})" if isinstance(value, list) else as_json(value)
            case {"type": "variable", "value": name}:
                return f"variable({as_json(name)})"
            case {"type": "phase", "phase": phase, "value": str(path)}:
                return _phase_or_task("phase", self.names.phase_key(phase), path)
            case {"type": "task", "task": task, "value": str(path)}:
                return _phase_or_task("task", self.names.task_key(task), path)
            case {"type": "array", "operands": list(operands)}:
                return f"[{self._comma_separated(operands)}]"
            case {"type": "function", "function": str(function), "operands": list(operands)}:
                return f"{function.lower()}({self._comma_separated(operands)})"
            case {"type": "operator", "operator": str(operator)}:
                return self._operator(operator, tree)
        raise _UnprintableError

    def _operator(self, operator: str, tree: JsonObject) -> str:
        call = _CALLS.get(operator, operator.lower())
        match tree:
            case {"phase": phase, "tasks": list(tasks)}:
                keys = [self.names.task_key(task) for task in tasks]
                return f"{call}({as_json(self.names.phase_key(phase))}, {as_json(keys)})"
            case {"phase": phase, "operands": list(operands)}:
                return f"{call}({as_json(self.names.phase_key(phase))}, {self._comma_separated(operands)})"
            case {"operands": list(operands)} if infix := _infix(tree):
                return f" {infix} ".join(self._operand(operand, infix) for operand in operands)
            case {"operands": list(operands)}:
                return f"{call}({self._comma_separated(operands)})"
        raise _UnprintableError

    def _operand(self, tree: Json, outer: str) -> str:
        """Formats one side of an operator, adding parentheses where they help a reader: `(a and b) or c`."""
        inner = _infix(tree)
        plain = inner is None or (inner in _SIGNS.values() and outer in _WORDS.values())
        return self.node(tree) if plain else f"({self.node(tree)})"

    def _comma_separated(self, operands: list[Json]) -> str:
        return ", ".join(map(self.node, operands))


def _infix(tree: Json) -> str | None:
    match tree:
        case {"operator": str(operator), "operands": [_, _, *_]}:
            return _SIGNS.get(operator) or _WORDS.get(operator)
    return None


def _phase_or_task(kind: str, key: str, path: str) -> str:
    steps = [_PATH_STEP.fullmatch(step) for step in path.split(".")]
    if all(step and not keyword.iskeyword(step[1]) for step in steps):
        return f"{kind}({as_json(key)}).{path}"
    return f"{kind}({as_json(key)}, {as_json(path)})"


def _with_const_for_constant(tree: Json) -> Json:
    match tree:
        case {"type": "constant"}:
            return {**tree, "type": "const"}
        case {"operands": list(operands)}:
            return {**tree, "operands": [_with_const_for_constant(operand) for operand in operands]}
    return tree


def expression_or_json(tree: Json, names: FlowNames) -> str:
    """Formats a condition for display: as a one-line expression where possible, and otherwise as JSON."""
    return format_expression(tree, names) or as_json(tree)
