"""Works out the edits that rename a phase, a task or a key of a `for_each`. Nothing is written.

Such a key may be written in an override, a module or a variable, so the work starts from the expanded files.
"""

import re
from collections.abc import Iterable

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.load.module_manifest import ORIGIN_FILE
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.engine.move.edited_project import EditedProject
from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.engine.move.find_renames import BY_HAND, KeyChange, find_key_change, is_from_for_each
from kbc_iac.engine.move.keep_values import ValueKeeper
from kbc_iac.engine.move.kind_renamer import with_field
from kbc_iac.engine.move.outcome import (
    Moved,
    already_exists,
    check_unchanged,
    nothing_to_move,
    unknown_address,
)
from kbc_iac.engine.move.renames import RenamerTypes, Renames, is_step
from kbc_iac.engine.move.rewrite_key import rewrite_key
from kbc_iac.engine.move.write_overrides import write_overrides
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import KbcIacError, Place, fatal
from kbc_iac.model.json_values import Json, dig, with_value
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.write.rewrite import rewrite

_HASHED_ID = re.compile("[a-z0-9-]+-[0-9a-f]{8}")  # as a plan shows a row whose key is not fit for an id
_WRITTEN_KEY_HINT = "this use of the key cannot be followed; write the key out here, and run mv again"
_FOR_EACH_HINT = (
    "this value comes from the key or its list, and no override can keep it. Give each item a field "
    "for it, write ${each.value.FIELD} here, and run mv again"
)


def plan_key_move(project: EditedProject, old: Address, new: Address, types: RenamerTypes) -> Moved:
    if not project.parts_at(old):
        _undo_rename_by_hand(project, old, new, types)
    before = project.directory.compile_everywhere()
    old_files, old_addresses = project.files, {part.address for part in project.parts}
    change = find_key_change(project, old, new)
    _check_is_free(change, old_addresses)
    keeper = ValueKeeper(before, change, types)
    ids = {keeper.defaults(part).get("id") for part in project.parts_at(old)} - {None}

    _write_defaults(project, change, keeper)
    rewrite_key(project, old, new, types)
    has_overrides = write_overrides(project, keeper.wanted(old_files, project.files))

    check_unchanged(before, _compiled(project, old), _FOR_EACH_HINT if change.sources else _WRITTEN_KEY_HINT)
    if not (texts := project.changed_texts()):
        raise nothing_to_move(old, new)
    _check_no_download_changes(project.original.sources, old, texts)
    renames = Renames.in_project(change.renames, types)
    others = sorted((old_addresses & renames.pairs.keys()) - {old})
    return Moved(
        str(new),
        texts,
        pinned=ids.pop() if len(ids) == 1 else None,
        others=[(str(address), renames.renamed(address)) for address in others],
        has_overrides=has_overrides,
    )


def _undo_rename_by_hand(project: EditedProject, old: Address, new: Address, types: RenamerTypes) -> None:
    """Reverts in memory a rename that the user made by hand, to recover the old id."""
    if not (renamed := project.parts_at(new)):
        project.directory.compile_everywhere()  # a mistake in the files may be why
        raise _unknown(project.files, old, new, types)
    if any(map(is_from_for_each, renamed)) and _HASHED_ID.fullmatch(old.key):
        message = f"{old} seems to end in an id, and the values of a copy depend on its key"
        raise fatal("cannot-move", message, "give the key that it had; or undo your rename, and run mv again")
    rewrite_key(project, new, old, types)
    if not project.parts_at(old):
        message = f"{new} cannot be traced back to {old}"
        raise fatal("cannot-move", message, "undo your rename, and run mv again")


def _unknown(files: list[UnfilledFile], old: Address, new: Address, types: RenamerTypes) -> KbcIacError:
    owners = [file for file in files if old.root in (file.address, file.file_address)]
    if owners and is_step(old, types) and not any("phases" in file.data for file in owners):
        hint = "only `phases` in a `kind: flow` file have keys; in Keboola's JSON, an id is all there is"
        return fatal("unknown-address", f"no file defines {old} or {new}", hint)
    known = [part.address for file in owners or files for part in file.parts]
    keys = list(dict.fromkeys(address.key for address in known if address.parent == old.parent))
    return unknown_address(old, new, known, keys)


def _check_is_free(change: KeyChange, taken: set[Address]) -> None:
    for rename in change.all_renames:
        if rename.new in taken:
            raise already_exists(rename.new)
    for copy in change.copies:
        if copy.each and copy.each.key == change.new_key:
            message = f'this `for_each` has the key "{change.new_key}" already'
            raise fatal("duplicate-address", message, "choose another key", copy.place)


def _write_defaults(project: EditedProject, change: KeyChange, keeper: ValueKeeper) -> None:
    """Writes the id and the name beside a key that is written out."""
    edited: dict[Document, Json] = {}
    for part in change.definitions:
        document, path = part.file.report.written_at(part.path)
        data = edited.get(document, document.data)
        fields = dig(data, *path)
        for name, value in reversed({"key": change.old_key, **keeper.defaults(part)}.items()):
            if fields.get(name) is None:
                fields = with_field(fields, name, value)
        edited[document] = with_value(data, path, fields)
    project.edit({document.file: rewrite(document, data) for document, data in edited.items()})


def _compiled(project: EditedProject, old: Address) -> list[Directory]:
    """Compiles the result. Raises if that fails, or if the old address is still there."""
    try:
        after = project.directory.compile_everywhere()
    except KbcIacError as failure:
        problem = next(found for found in failure.diagnostics if found.severity == "error")
        message = f"some use of the key cannot be followed. After the rename, {problem.message}"
        hint = "write the key out where a placeholder gives it, and run mv again; or " + BY_HAND
        raise fatal("cannot-move", message, hint, Place(problem.file) if problem.file else None) from None
    if left := project.parts_at(old):
        message = f"{old} cannot be renamed here: its key is not written plainly"
        raise fatal("cannot-move", message, BY_HAND, left[0].place)
    return after


def _check_no_download_changes(sources: Sources, old: Address, changed_files: Iterable[str]) -> None:
    for file in changed_files:
        if (folder := sources.module_of(file)) and (download := sources.modules[folder].download):
            message = f"{old} cannot be renamed here: `module update` would refuse the edited module"
            origin = f"{download}/{ORIGIN_FILE}"
            hint = f"rename it in the module's repository, or delete {origin} to own the module"
            raise fatal("cannot-move", message, hint, Place(file))
