"""Works out the edits that rename a phase, a task or a key of a `for_each`. Nothing is written.

Such a key may be written in an override, a module or a variable, so the work starts from the expanded files.
"""

import re
from collections.abc import Mapping

from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.load.module_manifest import ORIGIN_FILE
from kbc_iac.engine.move.expanded_files import SeenFile, expand_everywhere
from kbc_iac.engine.move.find_renames import BY_HAND, KeyChange, find_key_change, is_from_for_each, parts_at
from kbc_iac.engine.move.keep_values import ValueKeeper
from kbc_iac.engine.move.kind_renamer import with_field
from kbc_iac.engine.move.outcome import (
    Moved,
    already_exists,
    check_unchanged,
    compile_everywhere,
    nothing_to_move,
)
from kbc_iac.engine.move.renames import RenamerTypes, Renames
from kbc_iac.engine.move.rewrite_key import rewrite_key
from kbc_iac.engine.move.write_overrides import write_overrides
from kbc_iac.model.address import Address
from kbc_iac.model.diagnostics import KbcIacError, Place, did_you_mean, fatal
from kbc_iac.model.json_values import Json, dig, with_value
from kbc_iac.syntax.printable_text import short_list
from kbc_iac.syntax.read.document import Document
from kbc_iac.syntax.write.rewrite import rewrite

_HASHED_ID = re.compile("[a-z0-9-]+-[0-9a-f]{8}")  # as a plan shows a row whose key is not fit for an id
_HINTS = {
    False: "this use of the key cannot be followed; write the key out here, and run mv again",
    True: (
        "this value comes from the key or its list, and no override can keep it. Give each item a field "
        "for it, write ${each.value.FIELD} here, and run mv again"
    ),
}


class KeyMove:
    def __init__(self, directory: Directory, types: RenamerTypes) -> None:
        self._start = self._directory = directory
        self._types = types
        self._texts: dict[str, str] = {}
        self.files: list[SeenFile] = expand_everywhere(directory)

    def run(self, old: Address, new: Address) -> Moved:
        if not parts_at(self.files, old):
            self._undo_rename_by_hand(old, new)
        before = compile_everywhere(self._directory)
        change, files = find_key_change(self.files, old, new), self.files
        self._check_is_free(change)
        keeper = ValueKeeper(before, change, self._types)
        ids = {keeper.defaults(part).get("id") for part in parts_at(files, old)} - {None}
        self._write_defaults(change, keeper)
        self._change(
            rewrite_key(self._directory, self.files, find_key_change(self.files, old, new), self._types)
        )
        overrides = write_overrides(self._directory, self.files, keeper.wanted(files, self.files))
        self._change(overrides)
        check_unchanged(before, self._compiled(old), _HINTS[bool(change.sources)])
        texts = {file: text for file, text in self._texts.items() if text != self._start.files.text(file)}
        if not texts:
            raise nothing_to_move(old, new)
        self._check_no_download_changes(old, texts)
        renames = Renames.in_project(change.renames, self._types)
        existing = {part.address for file in files for part in file.parts} - {old}
        others = [(str(item), renames.renamed(item)) for item in sorted(existing & renames.pairs.keys())]
        return Moved(str(new), texts, {}, ids.pop() if len(ids) == 1 else None, None, others, bool(overrides))

    def _undo_rename_by_hand(self, old: Address, new: Address) -> None:
        """Reverts in memory a rename that the user made by hand, to recover the old id."""
        if not parts_at(self.files, new):
            compile_everywhere(self._directory)  # a mistake in the files may be why
            raise self._unknown(old, new)
        if any(map(is_from_for_each, parts_at(self.files, new))) and _HASHED_ID.fullmatch(old.key):
            message = f"{old} seems to end in an id, and the values of a copy depend on its key"
            raise fatal(
                "cannot-move", message, "give the key that it had; or undo your rename, and run mv again"
            )
        self._change(
            rewrite_key(self._directory, self.files, find_key_change(self.files, new, old), self._types)
        )
        if not parts_at(self.files, old):
            raise fatal(
                "cannot-move", f"{new} cannot be traced back to {old}", "undo your rename, and run mv again"
            )

    def _unknown(self, old: Address, new: Address) -> KbcIacError:
        owners = [file for file in self.files if old.root in (file.address, file.file_address)]
        is_step = old.is_part and old.parent.key in self._types[old.kind].step_groups
        if is_step and owners and not any("phases" in file.data for file in owners):
            hint = "only `phases` in a `kind: flow` file have keys; in Keboola's JSON, an id is all there is"
        else:
            known = [part.address for file in owners or self.files for part in file.parts]
            keys = list(dict.fromkeys(address.key for address in known if address.parent == old.parent))
            otherwise = "give the address that it has now, or had before you renamed it"
            hint = did_you_mean(old, known, f"the keys there are {short_list(keys)}" if keys else otherwise)
        return fatal("unknown-address", f"no file defines {old} or {new}", hint)

    def _check_is_free(self, change: KeyChange) -> None:
        taken = {part.address for file in self.files for part in file.parts}
        for _, new, _ in (*change.renames, *change.made):
            if new in taken:
                raise already_exists(new)
        for file, path in change.copies:
            if (each := file.report.each(path)) and each.key == change.new_key:
                message = f'this `for_each` has the key "{each.key}" already'
                raise fatal("duplicate-address", message, "choose another key", file.report.place(path))

    def _write_defaults(self, change: KeyChange, keeper: ValueKeeper) -> None:
        """Writes the id and the name beside a key that is written out."""
        edited: dict[Document, Json] = {}
        for part in change.definitions:
            document, path = part.file.report.written_at(part.path)
            data = edited.get(document, document.data)
            fields = dig(data, *path)
            for name, value in reversed({"key": change.old_key, **keeper.defaults(part)}.items()):
                fields = with_field(fields, name, value) if fields.get(name) is None else fields
            edited[document] = with_value(data, path, fields)
        self._change({document.file: rewrite(document, data) for document, data in edited.items()})

    def _compiled(self, old: Address) -> list[Directory]:
        try:
            after = compile_everywhere(self._directory)
        except KbcIacError as failure:
            problem = next(found for found in failure.diagnostics if found.severity == "error")
            message = f"some use of the key cannot be followed. After the rename, {problem.message}"
            hint = "write the key out where a placeholder gives it, and run mv again; or " + BY_HAND
            raise fatal("cannot-move", message, hint, Place(problem.file) if problem.file else None) from None
        if left := parts_at(self.files, old):
            message = f"{old} cannot be renamed here: its key is not written plainly"
            raise fatal("cannot-move", message, BY_HAND, left[0].file.report.place(left[0].path))
        return after

    def _check_no_download_changes(self, old: Address, texts: Mapping[str, str]) -> None:
        sources = self._start.sources
        for file in texts:
            if (folder := sources.module_of(file)) and (download := sources.modules[folder].download):
                message = f"{old} cannot be renamed here: `module update` would refuse the edited module"
                hint = f"rename it in the module's repository, or delete {download}/{ORIGIN_FILE} to own the module"
                raise fatal("cannot-move", message, hint, Place(file))

    def _change(self, texts: Mapping[str, str]) -> None:
        if texts:
            self._texts |= texts
            self._directory = self._directory.with_texts(texts)
            self.files = expand_everywhere(self._directory)
