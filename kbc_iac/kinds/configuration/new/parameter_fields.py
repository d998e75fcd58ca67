"""Works out from a component's schema which parameters a new file sets, to what, and which it only mentions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import unescape

from kbc_iac.kinds.configuration.form_schema import (
    as_object,
    compile_schema,
    conditions,
    is_field,
    required_names,
    resolved,
)
from kbc_iac.model.json_values import Json, JsonObject, dig, objects_in
from kbc_iac.syntax.printable_text import as_json, short_list, shortened

_MAX_DEPTH = 8
_MAX_FIELDS = 1000  # a schema may refer to itself
_EXAMPLES: JsonObject = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
_LINK = re.compile(r"""<a\s[^<>]*?href=["']?(https?://[^\s"'<>]+)[^<>]*>([^<>]*)</a>""", re.IGNORECASE)
_BREAK = re.compile(r"</?(?:br|p|div|li|ul|ol|h\d|hr|pre)\b[^<>]*>", re.IGNORECASE)
_STYLE = re.compile(r"</?(?:a|b|i|u|em|strong|code|span|small|sup|img|font)\b[^<>]*>?", re.IGNORECASE)


@dataclass
class Field:
    key: str
    about: str
    value: Json = None  # None: to be filled in
    is_set: bool = False  # if not, it is written as a comment
    fields: Sequence["Field"] = field(default_factory=list)  # those of an object, in place of a value
    is_list: bool = False  # `fields` are those of the list's one item

    @property
    def is_secret(self) -> bool:
        return self.key.startswith("#")

    def blanks(self) -> Iterator["Field"]:
        """Yields what the user has to supply: the secrets, and the values that have no default."""
        if self.is_set and not self.fields and (self.value is None or self.is_secret):
            yield self
        for child in self.fields if self.is_set else ():
            yield from child.blanks()


def parameter_fields(
    schema: JsonObject, defaults: JsonObject, inherited: Sequence[Field] = ()
) -> list[Field]:
    """Lists the fields in the form's order. A row need not set what it inherits from its configuration."""
    fields = _Reader(schema).fields(schema, defaults, 0)
    for own in fields:
        if any(other.key == own.key and other.is_set and not other.fields for other in inherited):
            own.is_set = False
    return fields


def plain_text(html: Json) -> str:
    """Turns a description into one line of text. Something like `<your id>` is no tag, and stays."""
    text = _LINK.sub(r"\2 (\1)", html[:5000]) if isinstance(html, str) else ""
    return " ".join(unescape(_STYLE.sub("", _BREAK.sub(" ", text))).split())


class _Reader:
    def __init__(self, root: JsonObject) -> None:
        self._root, self._room = root, _MAX_FIELDS

    def fields(self, schema: JsonObject, defaults: JsonObject, depth: int) -> list[Field]:
        schemas, required = self._properties(schema, depth)
        schemas |= {key: {} for key in (*required, *defaults) if key not in schemas}
        order = sorted(schemas, key=lambda key: _position(schemas[key]))
        fields = {
            key: self._field(key, schemas[key], defaults, key in required, depth)
            for key in order
            if is_field(schemas[key])
        }
        # Hiding one field can hide those that depend on it.
        while hidden := [key for key in fields if fields[key].is_set and not _is_shown(schemas[key], fields)]:
            for key in hidden:
                fields[key].is_set = False
        return list(fields.values())

    def _properties(self, schema: Json, depth: int) -> tuple[dict[str, JsonObject], list[str]]:
        """Returns an object's properties and which are required. Of several alternatives it takes the first."""
        schema = resolved(schema, self._root)
        if depth > _MAX_DEPTH or self._room < 0:
            return {}, []
        named = as_object(schema.get("properties"))
        self._room -= 1 + len(named)
        schemas = {key: resolved(item, self._root) for key, item in named.items()}
        required = required_names(schema) + [key for key in schemas if schemas[key].get("required") is True]
        parts = [part for _, part in objects_in(schema.get("allOf"))]
        for part in filter(None, (*parts, dig(schema, "oneOf", 0), dig(schema, "anyOf", 0))):
            more, more_required = self._properties(part, depth + 1)
            schemas |= {key: {**item, **schemas.get(key, {})} for key, item in more.items()}
            required += more_required
        return schemas, required

    def _field(
        self, key: str, schema: JsonObject, defaults: JsonObject, is_required: bool, depth: int
    ) -> Field:
        value = defaults[key] if key in defaults else _default(schema)
        is_wanted = is_required or key in defaults
        made = Field(key, _about(key, schema), value, is_wanted or value not in (None, [], {}))
        if made.is_secret:
            made.is_set = is_wanted
            return made
        kind = _type(schema)
        if isinstance(value, dict) or (value is None and kind in ("object", None)):
            made.fields = self.fields(schema, as_object(value), depth + 1)
            if not made.is_set and any(child.is_set for child in made.fields):
                made.is_set = True
                made.is_set = not any(made.blanks())  # what is optional must not ask for anything
        elif kind == "array" and not value and (value is None or not made.is_set):
            made.fields, made.is_list = self.fields(as_object(schema.get("items")), {}, depth + 1), True
        if value is None and (not is_wanted or kind == "boolean" or (kind == "object" and made.fields)):
            made.value = next(iter(_choices(schema) if kind != "array" else ()), _EXAMPLES.get(str(kind), ""))
        return made


def _type(schema: JsonObject) -> str | None:
    written = schema.get("type")
    types = written if isinstance(written, list) else [written]
    return next((name for name in types if isinstance(name, str) and name != "null"), None)


def _position(schema: JsonObject) -> float:
    order = schema.get("propertyOrder")
    return order if isinstance(order, int | float) else 1000  # as in the UI


def _default(schema: JsonObject) -> Json:
    """Returns a field's default, or None. A form uses "", or a value that it would refuse, for "not chosen"."""
    choices = schema.get("enum")
    only_choice = choices[0] if isinstance(choices, list) and len(choices) == 1 else None
    value = schema.get("default", schema.get("const", only_choice))
    if value in (None, ""):
        return None
    validator = compile_schema(schema)
    try:
        return value if validator is None or validator.is_valid(value) else None
    except ValueError:  # JSON that no file could hold either
        return None


def _is_shown(schema: JsonObject, siblings: dict[str, Field]) -> bool:
    return all(
        key in siblings and siblings[key].is_set and siblings[key].value in _as_list(wanted)
        for key, wanted in conditions(schema).items()
    )


def _choices(schema: JsonObject) -> list[Json]:
    choices = schema.get("enum") or dig(schema, "items", "enum")
    return choices if isinstance(choices, list) else []


def _about(key: str, schema: JsonObject) -> str:
    title = plain_text(schema.get("title"))
    repeats_key = re.sub(r"[\W_]", "", title).lower() == re.sub(r"[\W_]", "", key).lower()
    description = plain_text(schema.get("description") or dig(schema, "options", "tooltip"))
    sentences = ["" if repeats_key else shortened(title, 100), shortened(description, 400)]
    if choices := _choices(schema):
        titles = dig(schema, "options", "enum_titles")
        names = [_choice(choice, dig(titles, index)) for index, choice in enumerate(choices)]
        sentences.append(f"{'Any' if _type(schema) == 'array' else 'One'} of: {short_list(names, 12)}")
    elif _type(schema) == "array" and "default" not in schema:
        sentences.append("A list")
    if needs := conditions(schema):
        each = (f"{name} is {' or '.join(map(as_json, _as_list(values)))}" for name, values in needs.items())
        sentences.append(f"Only if {' and '.join(each)}")
    *first, last = [text for text in sentences if text] or [""]
    return " ".join([*(text if text[-1] in ".?!…" else f"{text.rstrip(':')}." for text in first), last])


def _choice(value: Json, title: Json) -> str:
    """Names a choice. A text speaks for itself, and a number such as 1 needs its title."""
    if isinstance(value, str):
        return value if re.fullmatch(r"[A-Za-z][\w-]*", value) else as_json(value)
    return f"{as_json(value)} ({plain_text(title)})" if title else as_json(value)


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]
