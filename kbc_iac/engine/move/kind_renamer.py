"""Renames a resource or part where it is defined, and in everything that refers to it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Self

from kbc_iac.engine.edit.project_in_memory import Directory, part_key
from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import fatal
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, objects_in, with_value
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.rewrite import rewrite
from kbc_iac.templates.find_placeholders import placeholders_in
from kbc_iac.templates.override_markers import AFTER, BEFORE, ITEM, REPLACE

_LEADING_FIELDS = ("kind", "component", "legacy", "key", "id")


class Renamer:
    """Rewrites the files for a rename. Subclass it for a kind that has parts, or uses addresses outside `${ref.…}`."""

    part_groups: Collection[str] = ()  # the lists whose items can be renamed, such as "rows"
    step_groups: Collection[str] = ()  # those of them that have no place in the address book, such as "tasks"
    pins_id = True  # whether to write `id`; if not, `defaults_from_key` keeps the id

    def __init__(self, old: Address, new: Address, not_made: Collection[str] = ()) -> None:
        self.old = old
        self.new = new
        self.not_made = not_made  # if `old` is an instance: the addresses of what other files make

    def between(self, old: Address, new: Address) -> Self:
        """Returns a renamer like this one, for another pair of addresses."""
        other = copy(self)
        other.old, other.new = old, new
        return other

    def defaults_from_key(self, data: JsonObject) -> JsonObject:
        """Returns the default values, other than `id`, that depend on the old key and so must be written out."""
        return {}

    def rename_addresses(self, data: JsonObject) -> JsonObject:
        """Returns the data with the new address wherever it is written without `${}`, as in `run: config.orders`."""
        return data

    def rename_in_owner(self, owner: JsonObject) -> JsonObject:
        """Updates the places where a resource mentions its own renamed part, such as `rows` in one of its schedules."""
        return owner

    def rename_part(self, fields: JsonObject) -> JsonObject:
        """Renames the part in a resource's own fields, or in one override of them."""
        edited: JsonObject = self._follow(fields, self.old.part_steps)
        return edited

    @staticmethod
    def rename_in_test(
        data: JsonObject, module: str | None, files: Sequence[UnfilledFile], pairs: Mapping[Address, Address]
    ) -> JsonObject:
        """Returns a test file's data with the new keys of parts. `module` is the folder of the module that has it."""
        return data

    def names_code_file(self, path: JsonPath) -> bool:
        """Whether the value at this path in a resource file is the path of a code file."""
        return False

    def renamed(self, address: str) -> str:
        """Returns an address as it will be after the rename. An address that is not affected comes back unchanged."""
        normal = normalize_accents(address)
        if self.old.kind == MODULE:  # its key starts that of all it makes: config.shop-db, module.shop-eu
            kind, _, rest = normal.partition(".")
            if rest.startswith(f"{self.old.key}-") and Address(normal).root not in self.not_made:
                return f"{kind}.{self.new.key}{rest.removeprefix(self.old.key)}"
        is_renamed = f"{normal}.".startswith(f"{self.old}.")
        return self.new + normal.removeprefix(self.old) if is_renamed else address

    def new_texts(self, directory: Directory) -> dict[str, str | None]:
        """Returns the new text of each file that the rename changes. The old path of a renamed file maps to None."""
        own = directory.documents[self.old.root].file
        yaml_files = {*(document.file for document in directory.documents.values()), *directory.sources.tests}
        texts: dict[str, str | None] = {}
        for file in sorted(yaml_files | directory.users.keys()):
            if directory.sources.module_of(file):  # its addresses are its own
                continue
            text = replace_arguments(directory.files.text(file), "ref", self.renamed)
            if file == own or (file in yaml_files and self.old.root.key in normalize_accents(text)):
                document = parse_document(text, file)
                data = self.rename_addresses(document.data)
                text = rewrite(document, self._rename_in_own_file(data) if file == own else data)
            if file == own and not self.old.is_part:
                texts |= {own: None, renamed_file(own, self.new): text}
            elif text != directory.files.text(file):
                texts[file] = text
        return texts | self._settings_texts(directory)

    def _settings_texts(self, directory: Directory) -> dict[str, str]:
        addresses = [self.old]
        if self.old.kind == MODULE:  # `ids` has what it makes under other addresses
            for environment in directory.settings.environments.values():
                addresses += (Address(address).root for address in environment.ids)
        settings = directory.settings_editor()
        for address in dict.fromkeys(addresses):
            if self.renamed(address) != address:
                settings.rename_ids(normalize_accents(address), self.renamed(address))
        return settings.changed_texts

    def _rename_in_own_file(self, data: JsonObject) -> JsonObject:
        if not self.old.is_part:
            return data
        edited = self.rename_part(data)
        if isinstance(overrides := data.get("overrides"), dict):
            edited["overrides"] = {name: self.rename_part(overrides[name]) for name in overrides}
        return edited

    def _follow(self, value: Json, steps: list[str]) -> Json:
        """Walks down a file's data to the part that is being renamed, and returns a copy with the part's new key."""
        if isinstance(value, dict) and REPLACE in value:
            return {**value, REPLACE: self._follow(value[REPLACE], steps)}
        if not steps:
            return with_field(value, "key", self.new.key)
        if isinstance(value, list):
            value = [self._rename_anchors(item) for item in value] if len(steps) == 1 else value
            matches = {index for index, item in objects_in(value) if part_key(item) == steps[0]}
            return [self._follow(item, steps[1:]) if at in matches else item for at, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        owner = self.rename_in_owner(value) if len(steps) == 2 else value
        return {**owner, steps[0]: self._follow(owner[steps[0]], steps[1:])} if steps[0] in owner else owner

    def _rename_anchors(self, item: Json) -> Json:
        """Follows the key into an override that selects this part, or puts another before or after it."""
        for path in (path for marker in (ITEM, BEFORE, AFTER) for path in ((marker,), (marker, "key"))):
            if normalize_accents(str(dig(item, *path))) == self.old.key:
                item = with_value(item, path, self.new.key)
        return item


def with_field(fields: JsonObject, name: str, value: Json) -> JsonObject:
    """Returns a copy with one field set. A new field goes near the top, next to `kind`, `key` and `id`."""
    earlier = takewhile(lambda leading: leading != name, _LEADING_FIELDS)
    head = {} if name in fields else {key: fields[key] for key in earlier if key in fields} | {name: value}
    return {**head, **fields, name: value}


def with_new_names(fields: Json, rename: Callable[[str], str]) -> Json:
    """Renames the keys of a mapping, and keeps their order. Raises if one would take the place of another."""
    if not isinstance(fields, dict):
        return fields
    for name in fields:
        if rename(name) != name and rename(name) in fields:
            message = f'both "{name}" and "{rename(name)}" are listed here'
            raise fatal("cannot-move", message, "remove the one that is not meant, or choose another key")
    return {rename(name): value for name, value in fields.items()}


def replace_arguments(text: str, kind: str, convert: Callable[[str], str]) -> str:
    """Rewrites the argument of every placeholder of one kind in a text, such as the PATH in each `${file.PATH}`."""
    for placeholder in reversed(placeholders_in(text, in_for_each=True)):
        if placeholder.kind == kind:
            edited = placeholder._replace(argument=convert(placeholder.argument))
            text = text[: placeholder.start] + str(edited) + text[placeholder.end :]
    return text


def renamed_file(file: str, new: Address) -> str:
    return str(PurePosixPath(file).with_stem(new.key))
