"""Compares two values in a condition, and notes each assumption made where Keboola's rules are undocumented."""

from kbc_iac.flows.flow_graph import as_number
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.model.json_values import Json


def equal(left: Json, right: Json, assumed: set[Assumption]) -> bool:
    numbers = as_number(left), as_number(right)
    if None not in numbers:
        if numbers[0] == numbers[1] and left != right:
            assumed.add(Assumption.NUMERIC_TEXT)
        return numbers[0] == numbers[1]
    if left is None or right is None:
        assumed.add(Assumption.NULL)
    elif type(left) is not type(right):
        assumed.add(Assumption.MIXED_TYPES)
    elif isinstance(left, str) and left != right and left.lower() == right.lower():
        assumed.add(Assumption.CASE)
    return type(left) is type(right) and left == right


def greater(left: Json, right: Json, assumed: set[Assumption]) -> bool:
    first, second = as_number(left), as_number(right)
    if first is not None and second is not None:
        if isinstance(left, str) or isinstance(right, str):
            assumed.add(Assumption.NUMERIC_TEXT)
        return first > second
    if isinstance(left, str) and isinstance(right, str):
        assumed.add(Assumption.TEXT_ORDER)
        return left > right
    assumed.add(Assumption.NULL if left is None or right is None else Assumption.MIXED_TYPES)
    return False
