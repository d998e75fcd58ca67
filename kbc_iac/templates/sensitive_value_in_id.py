"""Warns when a sensitive value becomes part of an address or an id, since those are never masked."""

from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.json_values import JsonPath
from kbc_iac.templates.expandable_lists import FileLayout


def is_key_or_id(path: JsonPath, layout: FileLayout) -> bool:
    parents = (step for step in path[:-1] if isinstance(step, str))
    return path[-1] in ("key", "id") and layout.id_parents.issuperset(parents)


def sensitive_id_warning(variable: str, is_each_key: bool = False) -> Diagnostic:
    message = f'the sensitive variable "{variable}" becomes part of an address or an id'
    table = "give `for_each` a table such as {eu = SECRET, us = SECRET}, whose keys may be shown"
    hint = table if is_each_key else "write a key or an id that may be shown"
    return warning("sensitive-id", f"{message}, and those are never masked", hint)
