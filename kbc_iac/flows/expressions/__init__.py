"""Converts between the one-line expressions in flow files and Keboola's JSON condition trees.

    "text", 42, true                        a constant
    [a, b]                                  an array node; const([1, 2]) is a constant that is a list
    variable("rows")
    phase("extract").status                 or phase("extract", "ANY JMESPATH")
    task("orders").job.duration             or task("orders", "ANY JMESPATH")
    count(a), date("Y-m-d")
    a == b, a != b, a > b, a < b, a in b, contains(a, b)
    a and b, a or b                         all_of(a) and any_of(a) also take a single operand
    all_tasks_in_phase("extract", task("*").status == "success")
    any_tasks_in_phase("extract", ...), any_tasks_in_any_phase(...)
    continue_on_failure("extract", ["orders"])

Python's parser reads the text, and nothing is ever evaluated.
"""

from kbc_iac.flows.expressions.flow_names import FlowNames
from kbc_iac.flows.expressions.syntax_errors import ExpressionError
from kbc_iac.flows.expressions.text_to_tree import parse_condition, parse_source
from kbc_iac.flows.expressions.tree_to_text import expression_or_json, format_expression

__all__ = [
    "ExpressionError",
    "FlowNames",
    "expression_or_json",
    "format_expression",
    "parse_condition",
    "parse_source",
]
