"""Renames a phase or a task in a flow's `phases`, as its file or an override writes them.

Keboola's own JSON, such as a condition's tree or a notification's filter, holds ids. A rename keeps the ids, so
that JSON is left alone.
"""

from typing import Literal

from kbc_iac.flows.expressions.rename_step import rename_step
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import Json, JsonObject
from kbc_iac.templates.override_markers import AFTER, BEFORE, ITEM, REPLACE, FieldPath

StepGroup = Literal["phases", "tasks"]

_LISTS = {"phases": ("phases",), "tasks": ("phases", "tasks")}
_PHASE_REFERENCES = (("phases", "next", "goto"), ("phases", "depends_on"))
_EXPRESSIONS = (("phases", "next", "if"), ("phases", "tasks", "from"))


def rename_step_in(flow: JsonObject, group: StepGroup, old: str, new: str) -> JsonObject:
    own_list = _LISTS[group]
    # The list itself stands for a key alone, as in `$after: extract`.
    keys = (own_list, (*own_list, "key"), *(_PHASE_REFERENCES if group == "phases" else ()))

    def is_old(value: Json) -> bool:
        return type(value) in (str, int) and normalize_accents(str(value)) == old

    def follow(value: Json, path: FieldPath) -> Json:
        if isinstance(value, list):
            return [follow(by_key(item) if path == own_list else item, path) for item in value]
        if isinstance(value, dict):
            return {name: follow_field(name, item, path) for name, item in value.items()}
        if path in _EXPRESSIONS and isinstance(value, str):
            return rename_step(value, group, old, new)
        return new if path in keys and is_old(value) else value

    def follow_field(name: str, value: Json, path: FieldPath) -> Json:
        if name == "copies" and path in _LISTS.values() and isinstance(value, dict):
            return {key: follow(override, path) for key, override in value.items()}
        return follow(value, path if name in (REPLACE, ITEM, BEFORE, AFTER) else (*path, name))

    def by_key(item: Json) -> Json:
        """An override may find a step by `id`, but not once the step has a key."""
        if isinstance(item, dict) and {"key", ITEM}.isdisjoint(item) and is_old(item.get("id")):
            return {"key" if name == "id" else name: value for name, value in item.items()}
        return item

    return {**flow, "phases": follow(flow["phases"], ("phases",))} if "phases" in flow else flow
