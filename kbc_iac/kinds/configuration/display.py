"""Formats a configuration for the plan's output, with names and keys in place of ids where it can."""

from functools import cached_property

from kbc_iac.engine.kind_display import Display, Label, is_name, row_label, word
from kbc_iac.flows.expressions import FlowNames, expression_or_json
from kbc_iac.kinds.configuration.diagrams import flow_diagram
from kbc_iac.model.component_ids import FLOWS
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.syntax.printable_text import as_json

_NAMED_ITEMS = {"blocks": "block", "codes": "code", "next": "transition"}
_FLOW_LISTS: dict[JsonPath, str] = {("configuration", "phases"): "phase", ("configuration", "tasks"): "task"}


class ConfigDisplay(Display):
    noun = "configuration"
    when_deleted = "will be DELETED (moved to the trash)"

    def field(self, path: JsonPath) -> Label:
        return Label("registered with the Scheduler") if path == ("registered",) else super().field(path)

    def item(self, path: JsonPath, item: Json) -> Label:
        step, noun = path[-1], _NAMED_ITEMS.get(str(path[-2]))
        if self.is_row(path):
            return Label(row_label(item), ("id", "name"))
        if isinstance(step, str) and self._names and path[:-1] in _FLOW_LISTS:
            key = self.item_key(path[:-1], step)
            return Label(f"{_FLOW_LISTS[path[:-1]]} {word(key)}", ("id",) if key == step else ())
        if noun and is_name(dig(item, "name")):
            return Label(f"{noun} {as_json(item['name'])}", ("name",))
        if noun and isinstance(step, str):
            return Label(f"{noun} {word(step)}", ("id",))
        return super().item(path, item)

    def item_key(self, path: JsonPath, item_id: str) -> str:
        if self._names is None or path not in _FLOW_LISTS:
            return item_id
        return self._names.phase_key(item_id) if path[-1] == "phases" else self._names.task_key(item_id)

    def value(self, path: JsonPath, value: Json) -> str:
        if self._names and self.is_expression(path, value):
            return expression_or_json(value, self._names)
        if self._names and _is_phase_id(path) and isinstance(value, str | int):
            key = self._names.phase_key(value)
            return as_json(value) if key == str(value) else f"{as_json(value)} (phase {word(key)})"
        return as_json(value)

    def is_expression(self, path: JsonPath, value: Json) -> bool:
        match path:
            case ("configuration", "phases", _, "next", _, "condition"):
                return self._names is not None and isinstance(value, dict)
            case ("configuration", "tasks", _, "task", "source"):
                return self._names is not None and isinstance(value, dict)
        return False

    def is_script(self, path: JsonPath) -> bool:
        return path[-1] in ("script", "code_content")

    def is_row(self, path: JsonPath) -> bool:
        return path[:-1] == ("rows",)

    def diagram(self) -> str:
        """Draws a flow if it is new, or if its phases or tasks change."""
        before, after = self.subject.comparison.before, self.subject.comparison.after
        has_new_body = before is None or any(edit.path[0] == "configuration" for edit in self.subject.diff)
        if self._names is None or after is None or not has_new_body:
            return ""
        return flow_diagram(after.get("configuration", {}), self._names, before=dig(before, "configuration"))

    @cached_property
    def _names(self) -> FlowNames | None:
        """The keys of a flow's phases and tasks, or None if this is not a flow."""
        if self.subject.component not in FLOWS:
            return None
        keys = self.subject.comparison.item_keys
        groups = (keys.get(group, {}) for group in ("phases", "tasks"))
        return FlowNames(*({key: item_id for item_id, key in group.items()} for group in groups))


def _is_phase_id(path: JsonPath) -> bool:
    match path:
        case ("configuration", "phases", _, "next", _, "goto") | ("configuration", "tasks", _, "phase"):
            return True
    return False
