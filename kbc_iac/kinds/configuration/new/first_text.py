"""Writes the text of a new configuration or flow. `#` starts a line to switch on, and `##` a description."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from kbc_iac.engine.pull.safe_unique_names import slug, take_name
from kbc_iac.kinds.configuration.form_schema import as_object
from kbc_iac.kinds.configuration.live import Component
from kbc_iac.kinds.configuration.new.parameter_fields import Field, parameter_fields, plain_text
from kbc_iac.model.json_values import Json, JsonObject, without_keys
from kbc_iac.model.secrets import secret_reference
from kbc_iac.syntax.code.languages import TEXT, dialect_of
from kbc_iac.syntax.printable_text import printable
from kbc_iac.syntax.write.dump_yaml import after_colon, inline
from kbc_iac.templates.find_placeholders import escape

_WIDTH = 110
_IF_IT_SUCCEEDS = (
    "    next:",
    '      - if: phase("first").status == "success"',
    "        goto: second",
    "      - goto: null",
)
_MAPPINGS = {
    "input": "{source: in.c-shop.orders, destination: orders%s}",
    "output": "{source: result%s, destination: out.c-shop.result}",
}


def has_code(component_id: str, component: Component) -> bool:
    is_known = "transformation" in component_id and dialect_of(component_id) is not TEXT
    return is_known or "genericCodeBlocksUI" in component.flags


def code_text(component_id: str) -> str:
    dialect = dialect_of(component_id)
    if dialect.is_sql:
        return "-- Read the tables of the input mapping, and create those of the output mapping.\n"
    return "# Read the input mapping's files from in/tables/, and write those of the output mapping to out/tables/.\n"


def flow_text(key: str, runnable: Sequence[str], *, legacy: bool) -> str:
    """Starts a flow. Its tasks are comments, since only the user knows what it should run."""
    first, second, *_ = (*runnable, "config.first", "config.second")
    lines = ["kind: flow", f"name: {inline(_name(key))}"]
    if legacy:
        lines.append("legacy: true")
        between = ["  - key: second", "    depends_on: [first]"]
    else:
        between = [*_IF_IT_SUCCEEDS, "  - key: second"]
    lines += ["phases:", "  - key: first"]
    lines += _switched_off([*_tasks(first), *between, *_tasks(second)], 2)
    lines += _switched_off(["schedules:", '  - {key: daily, cron: "0 5 * * *", timezone: UTC}'], 0)
    return "\n".join(lines) + "\n"


class ConfigText:
    """Writes a configuration, and notes on the way what the user has to supply."""

    def __init__(self, key: str, taken_secrets: Iterable[str]) -> None:
        self._key = key
        self._taken_secrets = set(taken_secrets)  # the names in other files, and in this one so far
        self.secrets: list[str] = []
        self.blanks: list[str] = []

    def text(self, component_id: str, component: Component, code_file: str | None) -> str:
        flags = {flag.removeprefix("genericDockerUI-") for flag in component.flags}
        own = parameter_fields(component.schema, _parameters(component.defaults))
        own = [field for field in own if not (code_file and field.key == "blocks")]
        row = parameter_fields(component.row_schema, _parameters(component.row_defaults), own)
        sides = [side for side in _MAPPINGS if code_file or f"table{side}" in " ".join(flags).lower()]
        storage = _storage(sides, "" if code_file and dialect_of(component_id).is_sql else ".csv")
        lines = [
            "kind: config",
            f"component: {inline(escape(component_id))}",
            f"name: {inline(_name(self._key))}",
        ]
        if "authorization" in flags:
            lines.append("oauth: true  ## Authorise it in Keboola's UI after the first apply.")
        lines += self._body(own, component.defaults, [] if row else storage, 0)
        if code_file:
            code = inline({"name": "Main", "file": code_file})
            lines += ["blocks:", "  - name: Main", "    codes:", f"      - {code}"]
        if row:
            lines += ["rows:", "  - key: main", *self._body(row, component.row_defaults, storage, 4)]
        return "\n".join(lines) + "\n"

    def _body(
        self, fields: Sequence[Field], defaults: JsonObject, storage: list[str], column: int
    ) -> list[str]:
        # Defaults that have `parameters` are a whole body, and may have processors too.
        others = without_keys(defaults, "parameters") if "parameters" in defaults else {}
        parts = [Field("parameters", "", {}, any(field.is_set for field in fields), fields)] if fields else []
        parts += [Field(key, "", value, is_set=True) for key, value in others.items() if value]
        is_set = any(part.is_set for part in parts)
        lines = [line for part in parts for line in self._lines(part, column + 2, is_on=is_set)]
        if not any(part.key == "storage" for part in parts):
            mapping = [" " * (column + 2) + line for line in storage]
            lines += _switched_off(mapping, column + 2) if is_set else mapping
        lines = [f"{' ' * column}configuration:", *(lines or [f"{' ' * column}  parameters: {{}}"])]
        return lines if is_set else _switched_off(lines, column)

    def _lines(self, field: Field, column: int, *, is_on: bool) -> list[str]:
        """Formats a field. Below one that is switched off, `is_on` is false and nothing is switched off again."""
        is_live = is_on and field.is_set
        margin = " " * column
        head = f"{margin}{inline(escape(field.key))}:"
        below: list[str] = []
        if field.fields and (not is_live or any(child.is_set for child in field.fields)):
            below = self._children(field, column + 2, is_on=is_live)
        else:
            value = self._secret(field.key, is_live) if field.is_secret else self._value(field.value, is_live)
            if value is not None:
                first, *below = after_colon(value, column).removesuffix("\n").split("\n")
                head += first
            elif is_live:
                self.blanks.append(field.key)
            if field.fields:
                below = _switched_off(self._children(field, column + 2, is_on=False), column + 2)
        *about, head = _described(head, field.about, margin)
        lines = [head, *below]
        return about + (_switched_off(lines, column) if is_on and not field.is_set else lines)

    def _children(self, field: Field, column: int, *, is_on: bool) -> list[str]:
        if not field.is_list:
            return [line for child in field.fields for line in self._lines(child, column, is_on=is_on)]
        # The dash needs a line that is switched on.
        children = sorted(field.fields, key=lambda child: not child.is_set)
        lines = [line for child in children for line in self._lines(child, column + 2, is_on=is_on)]
        first = next(index for index, line in enumerate(lines) if not line.lstrip().startswith("#"))
        lines[first] = f"{' ' * column}- {lines[first].lstrip()}"
        return lines

    def _value(self, value: Json, is_live: bool) -> Json:
        """Makes a default safe for a file: its `${var.x}` is only text, and a `#` key in it is a secret."""
        if isinstance(value, dict):
            return {
                escape(key): self._secret(key, is_live) if key.startswith("#") else self._value(item, is_live)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._value(item, is_live) for item in value]
        return escape(value) if isinstance(value, str) else value

    def _secret(self, key: str, is_live: bool) -> str:
        stem = slug(f"{self._key} {key}", 80)
        name = take_name((stem if stem[:1].isalpha() else f"config-{stem}").upper(), self._taken_secrets)
        if is_live:
            self.secrets.append(name)
        return secret_reference(name)


def component_title(component_id: str, name: str) -> str:
    title = plain_text(name)
    return title if title != component_id else ""


def _name(key: str) -> str:
    words = re.sub(r"[-_]+", " ", key).strip() or key
    return words[:1].upper() + words[1:]


def _parameters(defaults: JsonObject) -> JsonObject:
    return as_object(defaults.get("parameters", defaults))


def _storage(sides: Sequence[str], extension: str) -> list[str]:
    lines = ["storage:"] if sides else []
    for side in sides:
        lines += [f"  {side}:", "    tables:", f"      - {_MAPPINGS[side] % extension}"]
    return lines


def _tasks(address: str) -> list[str]:
    return ["    tasks:", f"      - {inline({'key': address.partition('.')[2], 'run': address})}"]


def _described(line: str, about: str, margin: str) -> Iterator[str]:
    # An editor would take this comment for an order to download a schema.
    about = printable(about).replace("yaml-language-server", "yaml language server")
    if about and len(line) + len(about) + 5 <= _WIDTH:
        yield f"{line}  ## {about}"
        return
    width = max(_WIDTH - len(margin) - 3, 40)
    for text in textwrap.wrap(about, width, break_long_words=False, break_on_hyphens=False):
        yield f"{margin}## {text}"
    yield line


def _switched_off(lines: Sequence[str], column: int) -> list[str]:
    """Puts `# ` before each line, so that an editor's command for comments switches it on again."""
    return [f"{' ' * column}# {line[column:]}" if line else "" for line in lines]
