"""Turns components' schemas into rules for the editor's schema of resource files."""

from collections.abc import Collection, Iterator, Mapping
from itertools import count

from kbc_iac.kinds.configuration.form_schema import as_object, conditions, is_field, required_names, resolved
from kbc_iac.kinds.configuration.live import Component
from kbc_iac.kinds.configuration.new.parameter_fields import plain_text
from kbc_iac.model.json_values import Json, JsonObject, dig, objects_in

_FILLED_IN_LATER = {"type": "string", "pattern": r"\$\{|\{\{|^KBC::"}
_ALLOWED = {"properties": {"allow": {"contains": {"const": "schema-mismatch"}}}, "required": ["allow"]}
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_MAX_DEPTH = 12
_MAX_PARTS = 2000  # a schema may refer to itself


def parameter_rules(components: Mapping[str, Component]) -> Iterator[JsonObject]:
    for name, component in components.items():
        # A job merges a row into its configuration, which may have what the row requires.
        in_both = as_object(component.schema.get("properties"))
        row = {"properties": _body(component.row_schema, in_both)}
        yield {
            "if": {"properties": {"component": {"const": name}}, "required": ["component"], "not": _ALLOWED},
            "then": {"properties": {**_body(component.schema, ()), "rows": {"items": row}}},
        }


def _body(schema: JsonObject, inherited: Collection[str]) -> JsonObject:
    parameters = _Translator(schema).translate(schema, 0, inherited)
    return {"configuration": {"properties": {"parameters": parameters}}}


class _Translator:
    """Copies only the keywords that help to write a file, so that no component can break the whole schema."""

    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._counter = count()

    def translate(self, source: Json, depth: int, inherited: Collection[str] = ()) -> JsonObject:
        if depth > _MAX_DEPTH or next(self._counter) > _MAX_PARTS:
            return {}
        schema = resolved(source, self._root)
        rules = _value_rules(schema) | self._inner_rules(schema, depth + 1, inherited)
        description = schema.get("description") or dig(schema, "options", "tooltip")
        words = {"title": plain_text(schema.get("title")), "description": plain_text(description)}
        notes = {keyword: text for keyword, text in words.items() if text}
        if schema.get("default") not in (None, ""):
            notes["default"] = schema["default"]
        return {**notes, "anyOf": [rules, _FILLED_IN_LATER]} if rules else notes

    def _inner_rules(self, schema: JsonObject, depth: int, inherited: Collection[str]) -> JsonObject:
        named = as_object(schema.get("properties"))
        fields = {key: self.translate(item, depth) for key, item in named.items() if is_field(item)}
        for key in fields:
            if key.startswith("#"):
                fields[key]["default"] = "${secret.NAME}"
        always = (key for key in required_names(schema) if key in fields and not conditions(named[key]))
        alternatives = schema.get("anyOf") or schema.get("oneOf")  # with placeholders, several may fit
        rules = {
            "properties": fields,
            "required": [key for key in dict.fromkeys(always) if key not in inherited],
            "items": self.translate(schema["items"], depth) if as_object(schema.get("items")) else {},
            "allOf": [self.translate(part, depth) for _, part in objects_in(schema.get("allOf"))],
            "anyOf": [self.translate(part, depth) for _, part in objects_in(alternatives)],
        }
        return {keyword: rule for keyword, rule in rules.items() if rule}


def _value_rules(schema: JsonObject) -> JsonObject:
    rules: JsonObject = {}
    written = schema.get("type")
    types = written if isinstance(written, list) else [written]
    if types and all(name in _TYPES for name in types):
        rules["type"] = list(dict.fromkeys(types))
    if isinstance(choices := schema.get("enum"), list) and choices:
        rules["enum"] = choices
    return rules
