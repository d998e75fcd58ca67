"""Works out every address that changes with one key, since one key may serve many copies and instances."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kbc_iac.engine.move.edited_project import EditedProject
from kbc_iac.engine.move.expanded_files import Part, UnfilledFile
from kbc_iac.engine.move.for_each_sources import Source, source_of
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import JsonPath

BY_HAND = "change the key by hand, and keep the old id with an `id` or in `ids`"

_ANY_KEY = "\0"


class Rename(NamedTuple):
    old: Address
    new: Address  # it differs only in its last step
    file: UnfilledFile  # the one that has it


@dataclass(frozen=True)
class KeyChange:
    old_key: str  # as it is written: of the part, or of the item of the `for_each`
    new_key: str
    renames: Sequence[Rename]
    # Either the key is written out in these parts,
    definitions: Sequence[Part] = ()
    # or it is in these lists and tables, from which those copies are made.
    sources: frozenset[Source] = frozenset()
    copies: Sequence[Part] = ()
    # What a renamed instance makes. Its `key` keeps their ids.
    made: Sequence[Rename] = ()

    @property
    def all_renames(self) -> list[Rename]:
        return [*self.renames, *self.made]

    @property
    def files(self) -> set[str]:
        """The files in which the key is defined, other than the settings."""
        written = {part.file.report.written_at(part.path)[0].file for part in self.definitions}
        return written | {source.file for source in self.sources if source.file}


def is_from_for_each(part: Part) -> bool:
    return part.each is not None and "${each." in part.written_key


def find_key_change(project: EditedProject, old: Address, new: Address) -> KeyChange:
    parts = project.parts_at(old)
    if any(map(is_from_for_each, parts)):
        return _of_for_each_key(project.files, parts, old, new)
    return _of_written_key(project.files, parts, old, new)


def _of_written_key(
    files: Sequence[UnfilledFile], parts: list[Part], old: Address, new: Address
) -> KeyChange:
    for part in parts:
        if "${" in part.written_key:
            raise _cannot_move(part, "a placeholder decides its key", BY_HAND)
    places = {part.file.report.written_at(part.path) for part in parts}
    documents = {document for document, _ in places}
    renames, definitions = [], []
    for file in files:
        own = [part for part in file.parts if part.address.part_steps == old.part_steps]
        defined = [part for part in own if file.report.written_at(part.path) in places]
        definitions += defined
        if defined or (file.report.document in documents and not own):  # an override may have removed it
            group = old.parent.key
            renames.append(Rename(file.address.part(group, old.key), file.address.part(group, new.key), file))
    return KeyChange(old.key, new.key, renames, definitions)


def _of_for_each_key(
    files: Sequence[UnfilledFile], parts: list[Part], old: Address, new: Address
) -> KeyChange:
    sources = frozenset(map(_source, parts))
    old_key, new_key = _each_key_in(parts[0], old), _each_key_in(parts[0], new)
    copies = [Part(file, path) for file in files for path in file.copies if source_of(file, path) in sources]
    renames = list(dict.fromkeys(_renames(copies, old_key, new_key)))
    instances = {(item.file.scope.environment, item.old): item for item in renames}
    made = [
        Rename(file.address, Address(file.address.replace(renamed.old.key, renamed.new.key, 1)), renamed.file)
        for file in files
        for instance in file.and_instances()
        if instance is not file and (renamed := instances.get((file.scope.environment, instance.address)))
    ]
    return KeyChange(old_key, new_key, renames, sources=sources, copies=copies, made=made)


def _source(part: Part) -> Source:
    copy = part.file.copy_around(part.path)
    if copy is None or not is_from_for_each(part) or not part.each:
        raise _cannot_move(part, "`for_each` makes its key in some environments, but not here", BY_HAND)
    if part.path and not copy:
        raise _cannot_move(part, f"its key comes from that of {part.file.address}", "rename that one")
    if part.each.key_from:
        reason = "its key comes from a sensitive variable, and keeping its id would write it into the files"
        raise _cannot_move(part, reason, "make the variable a table, whose keys are not sensitive")
    if source := source_of(part.file, copy):
        return source
    reason = "the items of its `for_each` come from --var, KBC_VAR_NAME, an output or an input's default"
    raise _cannot_move(part, reason, "write them in kbc-iac.toml, or under the instance's `inputs`")


def _each_key_in(part: Part, address: Address) -> str:
    """Returns the `${each.key}` that would give a part this address."""
    first, *rest = map(re.escape, part.address_with(_ANY_KEY).key.split(_ANY_KEY))
    if not rest:
        raise _cannot_move(part, f"its key is {part.written_key}, and not the item's key", BY_HAND)
    if found := re.fullmatch(first + "(.+)" + r"(?:\1)".join(rest), address.key):
        return found[1]
    pattern = part.address_with("KEY")
    raise _cannot_move(part, f"`for_each` gives every copy an address like {pattern}", "keep that form")


def _renames(copies: Sequence[Part], old_key: str, new_key: str) -> Iterator[Rename]:
    """Yields the addresses that change. It looks at every copy, since an override may have removed the renamed one."""
    paths: dict[UnfilledFile, set[JsonPath]] = {}
    for copy in copies:
        paths.setdefault(copy.file, set()).add(copy.path)
    for file, own in paths.items():
        repeated = [part for part in file.parts if file.copy_around(part.path) in own]
        others = {part.address for part in set(file.parts).difference(repeated)}
        for part in filter(is_from_for_each, repeated):
            is_in_other_file = part.path and not file.copy_around(part.path) and file.copy_key != old_key
            old, new = part.address_with(old_key), part.address_with(new_key)
            if old != new and old not in others and not is_in_other_file:
                yield Rename(old, new, file)


def _cannot_move(part: Part, reason: str, hint: str) -> KbcIacError:
    message = f"{part.address} cannot be renamed this way: {reason}"
    return fatal("cannot-move", message, hint, part.place)
