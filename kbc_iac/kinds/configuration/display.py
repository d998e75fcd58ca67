"""Formats a configuration for the plan's output, with keys and names in place of ids."""

import re
from collections import Counter
from functools import cached_property

from kbc_iac.engine.kind_display import Display, Label, is_name, key_and_name, word
from kbc_iac.flows.expressions import FlowNames, expression_or_json
from kbc_iac.kinds.configuration.summary_words import (
    MIGRATED,
    SETTING_NAMES,
    configuration_noun,
    effect_of,
    part_noun,
)
from kbc_iac.model.component_ids import FLOWS, LEGACY_FLOW, SHARED_CODE
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in
from kbc_iac.model.plan import Difference, ShownChange
from kbc_iac.syntax.code.languages import Dialect, dialect_of
from kbc_iac.syntax.printable_text import as_json, short_list

_LISTS = {"rows": ("rows",), "phases": ("configuration", "phases"), "tasks": ("configuration", "tasks")}
_TABLE_FIELDS = {"input": "source", "output": "destination"}  # where a mapping names its table in Storage
_FILTERS_OR_DELETES = re.compile(
    r"(delete_)?where(_\w+)?|limit|days|changed_(since|until)|incremental(Fetching\w+)?|truncate"
)


class ConfigDisplay(Display):
    noun = "configuration"
    when_deleted = "will be DELETED (moved to the trash)"
    main_effects = tuple(MIGRATED.values())

    def when_replaced(self, old: ResourceKey) -> str:
        if old.component == LEGACY_FLOW:
            return "stays, disabled and no longer managed"
        return "goes to the trash"

    def what_it_is(self) -> str:
        return configuration_noun(self.subject.component, self._body)

    def part(self, path: JsonPath) -> str | None:
        return part_noun(self.subject.component, path) or super().part(path)

    def setting(self, path: JsonPath) -> str:
        return SETTING_NAMES.get(path) or super().setting(path[1:] or path)

    def effect(self, difference: Difference) -> str | None:
        return effect_of(difference) or super().effect(difference)

    def field(self, path: JsonPath) -> Label:
        return Label("registered with the Scheduler") if path == ("registered",) else super().field(path)

    def item(self, path: JsonPath, item: Json) -> Label:
        step = path[-1]
        noun = self.part(path)
        if noun and isinstance(step, str) and path[:-1] in _LISTS.values():
            has_own_key = self._key(str(path[-2]), step) not in ("", step)
            return Label(f"{noun} {self.item_name(path, item)}", ("name",) if has_own_key else ("id", "name"))
        if noun in _TABLE_FIELDS and is_name(table := dig(item, _TABLE_FIELDS[noun])):
            return Label(f"{noun} {word(table)}", (_TABLE_FIELDS[noun],))
        if noun and is_name(dig(item, "name")):
            return Label(f"{noun} {as_json(item['name'])}", ("name",))
        if noun == "transition" and isinstance(item, dict):
            return Label(f"{noun} {self.item_name(path, item)}", ("id", "goto"))
        if noun in ("trigger", "notification"):  # their ids are made of their tables, or event and recipient
            return Label(f"{noun} {as_json(step)}", ("id",))
        return super().item(path, item)

    def item_name(self, path: JsonPath, item: Json) -> str:
        if path[:-1] in _LISTS.values():
            return self._named(str(path[-2]), path[-1], item)
        noun = self.part(path)
        if noun == "transition":
            goto = dig(item, "goto")
            return "to the end" if goto is None else f"to {self.value((*path, 'goto'), goto)}"
        if noun in _TABLE_FIELDS and is_name(table := dig(item, _TABLE_FIELDS[noun])):
            return word(table)
        return super().item_name(path, item)

    def vital_fields(self, value: Json) -> list[str]:
        if not isinstance(value, dict):
            return []
        unused = _unused_operators(value)
        is_set = (name for name in value if value[name] or (name, value[name]) == ("incremental", False))
        return [name for name in is_set if _FILTERS_OR_DELETES.fullmatch(name) and name not in unused]

    def essentials(self, path: JsonPath, item: Json) -> Label:
        if self.is_row(path):
            return _tables_of_row(item)
        if (noun := self.part(path)) in _TABLE_FIELDS:
            return Label("", _unused_operators(item))
        if noun != "task":
            return Label("", ("id",) if noun == "phase" else ())
        phrases = [f"in phase {self.value((*path, 'phase'), dig(item, 'phase'))}"]
        fields = ["id", "phase", "enabled"]
        if target := self._link_target((*path, "task", "configId"), dig(item, "task", "configId")):
            phrases.insert(0, f"runs {target}")
            fields += ["type", "componentId", "configId"]
            if dig(item, "task", "mode") == "run":
                fields.append("mode")
        if dig(item, "enabled") is False:
            phrases.insert(0, "disabled")
        return Label(", ".join(phrases), tuple(fields))

    def value(self, path: JsonPath, value: Json) -> str:
        if self.is_expression(path, value):
            return expression_or_json(value, self._names)
        if isinstance(value, list):
            return f"[{', '.join(self.value((*path, index), item) for index, item in enumerate(value))}]"
        if self._is_flow and _is_phase_id(path) and type(value) in (str, int):
            return self._named("phases", value, self._phases.get(str(value)))
        return self._link_target(path, value) or as_json(value)

    def is_expression(self, path: JsonPath, value: Json) -> bool:
        match path:
            case ("configuration", "phases", _, "next", _, "condition"):
                return self._is_flow and isinstance(value, dict)
            case ("configuration", "tasks", _, "task", "source"):
                return self._is_flow and isinstance(value, dict)
        return False

    def is_row(self, path: JsonPath) -> bool:
        return path[:-1] == ("rows",)

    def diagrams(self) -> dict[str, str]:
        """Draws a flow if it is new, or if its phases or tasks change. A migration gets one diagram for each form."""
        from kbc_iac.kinds.configuration.diagrams import flow_diagram  # only Markdown has diagrams

        before, after = self.subject.comparison.before, self.subject.comparison.after
        if not self._is_flow or after is None:
            return {}
        old, new = dig(before, "configuration"), after.get("configuration", {})
        if isinstance(self.subject, ShownChange) and self.subject.replaces:
            return {"Before": flow_diagram(old, self._names), "After": flow_diagram(new, self._names)}
        has_new_body = before is None or any(edit.path[0] == "configuration" for edit in self.subject.diff)
        return {"": flow_diagram(new, self._names, before=old)} if has_new_body else {}

    def language(self, path: JsonPath) -> Dialect | None:
        if path[-1] not in ("script", "code_content") and path[-2:] != ("parameters", "code"):
            return super().language(path)
        component = self.subject.component
        return dialect_of(str(dig(self._body, "componentId")) if component == SHARED_CODE else component)

    @property
    def _is_flow(self) -> bool:
        return self.subject.component in FLOWS

    @property
    def _body(self) -> Json:
        return dig(self.subject.comparison.after or self.subject.comparison.before, "configuration")

    def _key(self, group: str, item_id: str) -> str:
        """Returns the key of a row, phase or task. It is empty if no file has the item, or has only its number."""
        key = self.subject.comparison.item_keys.get(group, {}).get(item_id, "")
        return "" if key == item_id and key.isdigit() else key

    def _named(self, group: str, item_id: str | int, item: Json) -> str:
        return key_and_name(self._key(group, str(item_id)), dig(item, "name"), str(item_id))

    def _link_target(self, path: JsonPath, value: Json) -> str | None:
        return self._link_targets.get((tuple(step for step in path if isinstance(step, str)), str(value)))

    @cached_property
    def _link_targets(self) -> dict[tuple[JsonPath, str], str]:
        return {
            (target.path, target.id): key_and_name(target.key, target.name, target.id)
            for target in self.subject.comparison.link_targets
        }

    @cached_property
    def _phases(self) -> dict[str, JsonObject]:
        return self._steps("phases")

    def _steps(self, group: str) -> dict[str, JsonObject]:
        """Returns a flow's phases or tasks by id, including those that the change removes."""
        sides = (self.subject.comparison.before, self.subject.comparison.after)
        steps = (step for side in sides for _, step in objects_in(dig(side, *_LISTS[group])))
        return {str(step.get("id")): step for step in steps}

    @cached_property
    def _names(self) -> FlowNames:
        """What conditions and diagrams call each phase and task: its key, or else its name."""
        groups = []
        for group in ("phases", "tasks"):
            keys = self.subject.comparison.item_keys.get(group, {})
            words = {
                step_id: self._key(group, step_id) or (step["name"] if is_name(step.get("name")) else step_id)
                for step_id, step in self._steps(group).items()
            }
            uses = Counter([*words.values(), *(step_id for step_id in words if step_id != words[step_id])])
            unique = {text: step_id for step_id, text in words.items() if uses[text] == 1}
            groups.append({key: step_id for step_id, key in keys.items()} | unique)
        return FlowNames(*groups)


def _is_phase_id(path: JsonPath) -> bool:
    match path:
        case ("configuration", "phases", _, "next", _, "goto"):
            return True
        case ("configuration", "phases", _, "dependsOn", _) | ("configuration", "tasks", _, "phase"):
            return True
    return False


def _unused_operators(mapping: Json) -> tuple[str, ...]:
    """The UI writes an operator even where there is no filter."""
    return tuple(
        f"{name}_operator" for name in ("where", "delete_where") if not dig(mapping, f"{name}_column")
    )


def _tables_of_row(row: Json) -> Label:
    """Says which tables a row reads and writes, such as "reads in.c-shop.orders"."""
    body = dig(row, "configuration")
    reads, writes = (
        [mapping.get(field) for _, mapping in objects_in(dig(body, "storage", direction, "tables"))]
        for direction, field in _TABLE_FIELDS.items()
    )
    writes.append(dig(body, "parameters", "outputTable"))
    phrases = ["disabled"] if dig(row, "disabled") is True else []
    for verb, tables in (("reads", reads), ("writes", writes)):
        if names := [word(str(table)) for table in tables if is_name(table)]:
            phrases.append(f"{verb} {short_list(names, 3)}")
    return Label(", ".join(phrases), ("id", "description", "disabled", "storage", "outputTable", "tableId"))
