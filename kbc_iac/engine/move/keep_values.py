"""Works out what the files must say after a rename, so that no id, name or other value follows the new key."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.move.expanded_files import Part, UnfilledFile
from kbc_iac.engine.move.find_renames import KeyChange
from kbc_iac.engine.move.out_of_module import out_of_module
from kbc_iac.engine.move.renames import RenamerTypes, Renames
from kbc_iac.flows.expressions.syntax_errors import QUOTED_TEXT
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import derived_id
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, map_leaves, with_value
from kbc_iac.syntax.printable_text import as_json
from kbc_iac.templates.find_placeholders import EACH_KEY, placeholders_in, with_key_in_secret
from kbc_iac.templates.for_each import each_value
from kbc_iac.templates.instance import key_for_ids
from kbc_iac.templates.overrides import OverrideMerger
from kbc_iac.templates.source_paths import ForEachItem

WantedData = Mapping[tuple[str, str], JsonObject]  # by the environment and the file's new address


class ValueKeeper:
    """If the copy `eu` becomes `emea`, its `host: ${each.key}.example.com` must still give `eu.example.com`."""

    def __init__(self, before: Sequence[Directory], change: KeyChange, types: RenamerTypes) -> None:
        self._before = {directory.environment_name: directory for directory in before}
        self._types = types
        self._all = change.all_renames
        self._renames = Renames.in_project(self._all, types)
        self._getting_new_key = {old for old, _, _ in change.renames}

    def defaults(self, part: Part) -> JsonObject:
        """Returns the fields, such as `id` and `name`, that a part does not have and that derive from its key."""
        file, old = part.file, part.address
        instance = file.report.instance
        if old.kind == MODULE:
            fields = {"key": Address(instance.own_address(old) if instance else old).key}
        else:
            named = old if part.path else Address.of_file(old.kind, key_for_ids(instance, old))
            renamer = self._types[old.kind](named, self._renames.pairs[old])
            fields = renamer.defaults_from_key(_filled(file, file))
            form = self._before[file.scope.environment].sources.kinds[old.kind].form
            if renamer.pins_id and "id" in form.model_fields and (part_id := self._id(part)):
                fields = {"id": part_id, **fields}
        return {name: value for name, value in fields.items() if part.data.get(name) is None}

    def wanted(self, before: Sequence[UnfilledFile], after: Sequence[UnfilledFile]) -> WantedData:
        """Returns the data that each file with a `for_each` must expand to."""
        renamed = {(file.scope.environment, str(file.address)): file for file in after}
        places = {(file.scope.environment, self._renames.renamed(file.address)): file for file in before}
        return {
            at: self._wanted(old, renamed[at])
            for at, old in places.items()
            if at in renamed and (old.copies or old.report.source_map.has_instance_values)
        }

    def _id(self, part: Part) -> str | None:
        address, here = part.address, self._before[part.file.scope.environment]
        if address not in here.address_book:  # a phase or a task
            return derived_id(address.key)
        # Where `ids` sets it, any id will do, so the environments can share one override.
        for directory in (here, *self._before.values()):
            if address in directory.address_book and address not in directory.environment.ids:
                return directory.address_book[address].id
        return None

    def _wanted(self, old: UnfilledFile, new: UnfilledFile) -> JsonObject:
        meant = self._old_values(old, new)
        of_instances: set[str] = set()  # the kept texts that an instance has written, and not its module

        def keep(text: str, path: JsonPath) -> Json:
            value = dig(meant, *path)
            if value is None or value == _fill(new, old, text, path):
                return text
            if new.report.instance_file(path):
                of_instances.add(str(value))
            return value

        def keep_name(name: str, path: JsonPath) -> str:
            was = str(_fill(old, new, name, path))
            return name if was == str(_fill(new, old, name, path)) else was

        data: JsonObject = _map_texts(new.data, keep, keep_name)
        for part in (part for part in old.parts if part.address in self._getting_new_key):
            for name, value in self.defaults(part).items():
                if isinstance(fields := dig(data, *part.path), dict):
                    data = with_value(data, part.path, {**fields, name: value})
        if new.made_by and data != new.data:  # the override will be in the instance's file
            merger = OverrideMerger(new.report.layout)
            data = merger.apply(new.data, out_of_module(merger.between(new.data, data), new, of_instances))
        return data

    def _old_values(self, old: UnfilledFile, new: UnfilledFile) -> JsonObject:
        """Fills in the old key. Only what names something renamed, as `run: config.api-eu` does, gets the new one."""
        renames = self._renames
        if old.made_by:
            renames = Renames.in_module(self._all, self._types, [old.made_by.address])

        def follow(leaf: Json) -> Json:
            return renames.in_references(leaf) if isinstance(leaf, str) else leaf

        data = renames.in_addresses(map_leaves(_filled(old, new), follow))
        return self._renames.in_own_parts(data, old)


def _filled(file: UnfilledFile, other: UnfilledFile) -> JsonObject:
    data: JsonObject = _map_texts(file.data, partial(_fill, file, other), lambda name, _: name)
    return data


def _map_texts(
    value: Json,
    convert: Callable[[str, JsonPath], Json],
    convert_name: Callable[[str, JsonPath], str],
    path: JsonPath = (),
) -> Json:
    """Converts the values and the names of fields that have an `${each...}` in them."""
    inner = partial(_map_texts, convert=convert, convert_name=convert_name)
    if isinstance(value, list):
        return [inner(item, path=(*path, index)) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {
            convert_name(name, (*path, name)) if "${each." in name else name: inner(item, path=(*path, name))
            for name, item in value.items()
        }
    return convert(value, path) if isinstance(value, str) and "${each." in value else value


def _fill(file: UnfilledFile, other: UnfilledFile, text: str, path: JsonPath) -> Json:
    """Fills in `${each.key}`, and each `${each.value}` that differs on the other side of the rename."""
    each, other_each = file.report.each(path), other.report.each(path)
    if each is None or other_each is None:
        return text
    if text.startswith("${secret."):
        return with_key_in_secret(text, each.key)
    for found in reversed(placeholders_in(text, in_for_each=True)):
        value = _key_in(found.argument, each, other_each) if found.kind == "each" else None
        if value is None:
            value = str(found).replace(EACH_KEY, each.key)
        elif str(found) == text:
            return value
        elif file.report.layout.is_expression(path) and not _is_in_quotes(text[: found.start]):
            value = as_json(value)
        text = f"{text[: found.start]}{value}{text[found.end :]}"
    return text


def _key_in(argument: str, each: ForEachItem, other: ForEachItem) -> Json:
    """Returns the value of an `${each...}` if that is the item's key, as `${each.value}` is in a list of texts."""
    may_be_key = argument in ("key", "value") or (argument == "value.key" and dig(each.value, "key"))
    if not may_be_key:
        return None
    value = each_value(each, argument)
    follows_key = str(value) == each.key and (argument == "key" or each.value != other.value)
    return value if follows_key else None


def _is_in_quotes(start: str) -> bool:
    return any(quote in QUOTED_TEXT.sub("", start) for quote in "\"'")
