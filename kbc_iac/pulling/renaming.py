"""Changes a key where it is defined, and in everything that refers to it."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple, Self

from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.model.derived_ids import KEY_RULE, is_key, normalize_accents
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import KbcIacError, error
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.drafts import with_value
from kbc_iac.pulling.editing.settings import SettingsEditor
from kbc_iac.settings.settings_form import SETTINGS_FILE
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.rewrite import rewrite
from kbc_iac.templates.find_placeholders import placeholders_in
from kbc_iac.templates.overrides import REPLACE

_GROUPS = ("rows", "schedules", "sets")
_ADDRESS_FIELDS = ("run", "shared", "flow")
KEBOOLA_FIELDS = ("configuration", "configData", "task", "values")  # fields whose content is not ours


class Address(NamedTuple):
    parent: str  # config, or config.orders.rows
    key: str

    @classmethod
    def parse(cls, text: str) -> Self:
        parent, _, key = normalize_accents(text).rpartition(".")
        kind, *steps = parent.split(".")
        if kind not in ("config", "flow") or (steps and (len(steps) < 2 or steps[-1] not in _GROUPS)):
            hint = (
                "name a resource, or a row, schedule or set of values: config.orders, config.orders.rows.KEY"
            )
            raise KbcIacError(
                error("invalid-address", f'"{text}" is not an address that can be renamed', hint)
            )
        if not is_key(key):
            raise KbcIacError(error("invalid-address", f'"{key}" cannot be a key', KEY_RULE))
        return cls(parent, key)

    def __str__(self) -> str:
        return f"{self.parent}.{self.key}"

    @property
    def resource(self) -> str:
        return file_address(str(self))

    @property
    def group(self) -> str | None:
        """None for a resource."""
        return self.parent.rpartition(".")[2] if "." in self.parent else None


def definition_path(sources: Sources, address: Address) -> JsonPath | None:
    """Where in its resource's file it is defined."""
    if address.resource not in sources.resources:
        return None
    value, path = sources.resources[address.resource].data, []
    for step in str(address).split(".")[2:]:
        keys = {key_of(item): index for index, item in objects_in(value)}
        path.append(keys.get(step, step))
        value = dig(value, path[-1])
    return None if value is None else tuple(path)


def key_of(part: JsonObject) -> str:
    return normalize_accents(str(part.get("key", part.get("id"))))


def with_field(data: JsonObject, path: JsonPath, name: str, value: Json) -> JsonObject:
    """A new field goes next to the others that say which thing it is."""
    holder = dig(data, *path)
    leading = ("kind", "component", "legacy", "key", "id")
    head = {
        key: holder[key]
        for key in leading[: leading.index(name) if name in leading else None]
        if key in holder
    }
    ordered = holder if name in holder else {**head, name: value, **holder}
    edited: JsonObject = with_value(data, path, {**ordered, name: value})
    return edited


def renamed(directory: Directory, old: Address, new: Address) -> dict[str, str | None]:
    """The texts of the files that change. The old name of a renamed file has None."""
    sources = directory.sources
    renamer = _Renamer(old, new)
    own = sources.resources[old.resource].file
    documents = {one.file for one in sources.resources.values()} | set(directory.test_files)
    texts: dict[str, str | None] = {}
    for file in sorted(documents | {file for files in directory.includes.values() for file in files}):
        text = renamer.placeholders(sources.files.text(file))
        if file in documents and (file == own or old.resource.partition(".")[2] in normalize_accents(text)):
            document = parse_document(text, file)
            data = renamer.fields(document.data, _runs_in(renamer.fields(document.data, {})))
            text = rewrite(document, renamer.definition(data) if file == own else data)
        if file == own and old.group is None:
            texts |= {own: None, _moved(own, new.key): text}
        elif text != sources.files.text(file):
            texts[file] = text
    settings = SettingsEditor(directory.settings_text)
    settings.rename_ids({str(old): str(new)})
    return texts | {SETTINGS_FILE: settings.text}


class _Renamer:
    def __init__(self, old: Address, new: Address) -> None:
        self._old = old
        self._new = new

    def placeholders(self, text: str) -> str:
        for found in reversed(placeholders_in(text)):
            if found.kind == "ref":
                edited = found._replace(argument=self._address(found.argument))
                text = text[: found.start] + str(edited) + text[found.end :]
        return text

    def fields(self, value: Json, runs: Mapping[str, str]) -> Json:
        """With the addresses that short forms hold, and the keys that go with a task's `run`.

        An override of a task may leave `run` out, and `runs` then has it.
        """
        if isinstance(value, list):
            return [self.fields(item, runs) for item in value]
        if not isinstance(value, dict):
            return value
        fields = {
            key: item if key in KEBOOLA_FIELDS else self.fields(item, runs) for key, item in value.items()
        }
        for name in _ADDRESS_FIELDS:
            if isinstance(fields.get(name), str):
                fields[name] = self._address(fields[name])
        run = normalize_accents(str(fields.get("run", runs.get(key_of(fields)))))
        names = {f"{run}.rows": "configRowIds", f"{run}.variables.sets": "variableValuesId"}
        return self._with_key(fields, names.get(self._old.parent))

    def definition(self, data: JsonObject) -> JsonObject:
        """With a part's new key, and the uses of that key in its own file: in each override too."""
        steps = str(self._old).split(".")[2:]
        if not steps:
            return data
        renamed: JsonObject = self._along(data, steps)
        if isinstance(data.get("overrides"), dict):
            renamed["overrides"] = {name: self._along(one, steps) for name, one in data["overrides"].items()}
        return renamed

    def _along(self, value: Json, steps: list[str]) -> Json:
        if isinstance(value, dict) and REPLACE in value:
            return {**value, REPLACE: self._along(value[REPLACE], steps)}
        if not steps:
            return with_field(value, (), "key", self._new.key)
        if isinstance(value, list):
            found = {index for index, item in objects_in(value) if key_of(item) == steps[0]}
            return [self._along(one, steps[1:]) if at in found else one for at, one in enumerate(value)]
        if not isinstance(value, dict):
            return value
        holder = self._with_uses(value) if len(steps) == 2 else value
        return {
            name: self._along(one, steps[1:]) if name == steps[0] else one for name, one in holder.items()
        }

    def _with_uses(self, holder: JsonObject) -> JsonObject:
        if self._old.group != "rows":
            return self._with_key(holder, "default" if self._old.group == "sets" else None)
        for index, schedule in objects_in(holder.get("schedules")):
            holder = with_value(holder, ("schedules", index), self._with_key(schedule, "rows"))
        if isinstance(holder.get("ignore"), list):
            holder = {**holder, "ignore": list(map(self._pointer, holder["ignore"]))}
        return holder

    def _address(self, text: str) -> str:
        rest = normalize_accents(f"{text}.").removeprefix(f"{self._old}.")
        return text if rest == normalize_accents(f"{text}.") else f"{self._new}.{rest}".removesuffix(".")

    def _pointer(self, text: str) -> str:
        steps = str(text).split("/")
        return (
            "/".join(["", "rows", self._new.key, *steps[3:]])
            if steps[1:3] == ["rows", self._old.key]
            else text
        )

    def _with_key(self, holder: JsonObject, name: str | None) -> JsonObject:
        def key(item: Json) -> Json:
            return self._new.key if normalize_accents(str(item)) == self._old.key else item

        if name is None or name not in holder:
            return holder
        return {
            **holder,
            name: list(map(key, holder[name])) if isinstance(holder[name], list) else key(holder[name]),
        }


def _runs_in(value: Json) -> dict[str, str]:
    """What each task runs, by its key."""
    tasks = (
        task for _, phase in objects_in(dig(value, "phases")) for _, task in objects_in(phase.get("tasks"))
    )
    return {key_of(task): str(task.get("run")) for task in tasks}


def _moved(file: str, key: str) -> str:
    return posixpath.join(posixpath.dirname(file), key + posixpath.splitext(file)[1])
