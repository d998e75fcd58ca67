"""What the parts of a configuration are called, and how its values are spelled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.flows.expressions import FlowNames, format_expression
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.syntax.printable_text import as_json

_PLAIN_WORD = re.compile(r"[\w#$@][\w#$@./-]*")
_NAMED_ITEMS = {"blocks": "block", "codes": "code", "next": "transition"}
_FLOW_PARTS: Mapping[JsonPath, str] = {
    ("configuration", "phases"): "phase",
    ("configuration", "tasks"): "task",
}
_NAMING_FIELDS = ("name", "source", "destination")


def flow_names(phase_keys: Mapping[str, str], task_keys: Mapping[str, str]) -> FlowNames:
    """From Keboola's ids to our keys, which `Names` takes the other way round."""
    return FlowNames(
        {key: phase_id for phase_id, key in phase_keys.items()},
        {key: task_id for task_id, key in task_keys.items()},
    )


def expression(tree: Json, names: FlowNames) -> str:
    return format_expression(tree, names) or as_json(tree)


def word(text: str) -> str:
    """Quoted, unless it cannot be misread."""
    return text if _PLAIN_WORD.fullmatch(text) else as_json(text)


def row_label(row: Json) -> str:
    name = f" {as_json(row['name'])}" if dig(row, "name") else ""
    return f"row{name} (id {word(str(dig(row, 'id')))})"


class Label(NamedTuple):
    text: str
    tells: tuple[str, ...] = ()  # the fields that need not be repeated below it


@dataclass(frozen=True)
class Labels:
    names: FlowNames | None  # only a flow has them

    def field(self, path: JsonPath) -> Label:
        return Label("registered with the Scheduler" if path == ("registered",) else word(str(path[-1])))

    def item(self, path: JsonPath, item: Json) -> Label:
        """The label of a list's item. The last step of `path` is its id or its index."""
        step = path[-1]
        if path[:-1] == ("rows",):
            return Label(row_label(item), ("id", "name"))
        if isinstance(step, str) and self.names and path[:-1] in _FLOW_PARTS:
            key = self._key(path[:-1], step)
            return Label(f"{_FLOW_PARTS[path[:-1]]} {word(key)}", ("id",) if key == step else ())
        noun = _NAMED_ITEMS.get(str(path[-2]))
        if noun and _is_name(dig(item, "name")):
            return Label(f"{noun} {as_json(item['name'])}", ("name",))
        if isinstance(step, str):
            return Label(f"{noun or 'id'} {word(step)}", ("id",))
        field = next((field for field in _NAMING_FIELDS if _is_name(dig(item, field))), None)
        if field is None:
            return Label(f"[{step}]")
        return Label(f"[{step}] {field} {as_json(item[field])}", (field,))

    def order(self, path: JsonPath, ids: list[str]) -> str:
        return ", ".join(word(self._key(path, item_id)) for item_id in ids)

    def _key(self, path: JsonPath, item_id: str) -> str:
        if self.names is None or path not in _FLOW_PARTS:
            return item_id
        return self.names.phase_key(item_id) if path[-1] == "phases" else self.names.task_key(item_id)

    def is_expression(self, path: JsonPath, value: Json) -> bool:
        match path:
            case ("configuration", "phases", _, "next", _, "condition"):
                return self.names is not None and isinstance(value, dict)
            case ("configuration", "tasks", _, "task", "source"):
                return self.names is not None and isinstance(value, dict)
        return False

    def value(self, path: JsonPath, value: Json) -> str:
        """A value on one line."""
        if self.names is None:
            return as_json(value)
        if self.is_expression(path, value):
            return expression(value, self.names)
        if _names_a_phase(path) and isinstance(value, str | int):
            key = self.names.phase_key(value)
            return as_json(value) if key == str(value) else f"{as_json(value)} (phase {word(key)})"
        return as_json(value)


def _is_name(value: Json) -> bool:
    return isinstance(value, str) and value != ""


def _names_a_phase(path: JsonPath) -> bool:
    match path:
        case ("configuration", "phases", _, "next", _, "goto") | ("configuration", "tasks", _, "phase"):
            return True
    return False
