"""Addresses and ids are never masked, so a sensitive value that becomes part of one gets a warning."""

from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.json_values import JsonPath

_PARTS = frozenset(("rows", "schedules", "variables", "sets", "phases", "tasks", "next"))


def is_key_or_id(path: JsonPath) -> bool:
    holders = (step for step in path[:-1] if isinstance(step, str))
    return path[-1] in ("key", "id") and _PARTS.issuperset(holders)


def sensitive_id_warning(variable: str, *, gives_for_each_keys: bool = False) -> Diagnostic:
    table = "give `for_each` a table such as {eu = SECRET, us = SECRET}, whose keys may be shown"
    return warning(
        "sensitive-id",
        f'the sensitive variable "{variable}" becomes part of an address or an id, and those are never masked',
        table if gives_for_each_keys else "write a key or an id that may be shown",
    )
