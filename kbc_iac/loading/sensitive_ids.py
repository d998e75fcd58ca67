"""Addresses and ids are never masked, so a sensitive value that becomes part of one gets a warning."""

from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.values import JsonPath

_PARTS = frozenset(("rows", "schedules", "variables", "sets", "phases", "tasks", "next"))


def is_key_or_id(path: JsonPath) -> bool:
    holders = (step for step in path[:-1] if isinstance(step, str))
    return path[-1] in ("key", "id") and _PARTS.issuperset(holders)


def sensitive_id(variable: str) -> Diagnostic:
    return warning(
        "sensitive-id",
        f'the sensitive variable "{variable}" becomes part of an address or an id, and those are never masked',
        "use a key that may be shown; for `for_each`, write a table such as {eu = SECRET, us = SECRET}",
    )
