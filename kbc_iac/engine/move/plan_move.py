"""Works out the file edits that rename a resource or part and keep its id in Keboola. Nothing is written."""

import posixpath
from contextlib import suppress

from kbc_iac.engine.edit.project_in_memory import Directory, part_key
from kbc_iac.engine.kind import Kinds
from kbc_iac.engine.move.edited_project import EditedProject
from kbc_iac.engine.move.find_renames import is_from_for_each
from kbc_iac.engine.move.instance_renamer import InstanceRenamer
from kbc_iac.engine.move.kind_renamer import Renamer, renamed_file, with_field
from kbc_iac.engine.move.move_code_folder import folder_moves, involves_symlinks, move_files
from kbc_iac.engine.move.outcome import (
    Moved,
    already_exists,
    check_unchanged,
    nothing_to_move,
    unknown_address,
)
from kbc_iac.engine.move.plan_key_move import plan_key_move
from kbc_iac.engine.move.renames import RenamerTypes, Renames, is_step
from kbc_iac.engine.move.rewrite_key import rewrite_test
from kbc_iac.files.read_files import included_path, is_reserved_on_windows
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import KEY_RULE, derived_id, is_key, normalize_accents
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import Json, dig, objects_in, with_value
from kbc_iac.syntax.write.rewrite import rewrite

_UNFOLLOWED_HINT = "some use of the key cannot be followed; write out its `id`, and rename it by hand"


def plan_move(kinds: Kinds, directory: Directory, old_address: str, new_address: str) -> Moved:
    """Works out the file edits for `kbc-iac mv`, even if the user has renamed the file or the key already."""
    types = {file.name: kind.renamer_type or Renamer for kind in kinds.values() for file in kind.file_kinds}
    old, new = _parse(old_address, types), _parse(new_address, types)
    if old.parent != new.parent or old == new:
        message = f"{old} cannot become {new}: only the last step of an address can change"
        raise fatal("invalid-address", message, f"write it as {old.parent}.NEW-KEY")
    project = EditedProject(directory)
    if is_step(old, types) or (directory.definition_path(old) is None and _is_copy(project, old, new)):
        return plan_key_move(project, old, new, types)
    _check_written_out(directory, old)
    if old.kind == MODULE:
        return _Move(project, InstanceRenamer(old, new, directory, set(types.values())), types).run()
    return _Move(project, types[old.kind](old, new), types).run()


def _is_copy(project: EditedProject, old: Address, new: Address) -> bool:
    """Whether a `for_each` gives the key. After a rename by hand, only the new address can tell."""
    if found := project.parts_at(old) or project.parts_at(new):
        return any(map(is_from_for_each, found))
    siblings = [part for part in project.parts if part.address.parent == old.parent]
    return bool(siblings) and all(map(is_from_for_each, siblings))


class _Move:
    """Renames a file, or a part whose key is written out in one of the project's own files."""

    def __init__(self, project: EditedProject, renamer: Renamer, types: RenamerTypes) -> None:
        self._project, self._original = project, project.original
        self._renamer, self._types = renamer, types
        self._pinned: str | None = None
        self._code_moves: dict[str, str] = {}  # old path -> new path

    def run(self) -> Moved:
        project, old, new = self._project, self._renamer.old, self._renamer.new
        if self._original.definition_path(old) is None:
            new = self._renamer.new = self._undo_rename_by_hand(old, new)
        else:
            self._check_is_free(old, new)
        before = project.directory.compile_everywhere()
        self._pin(old, before)
        project.edit(self._renamer.new_texts(project.directory))
        check_unchanged(before, project.directory.compile_everywhere(), _UNFOLLOWED_HINT)
        if old.is_part:
            self._rename_in_tests(old, new)
        folder_left = None if old.is_part else self._move_code_folder(old, new, before)
        return self._result(old, new, folder_left)

    def _check_is_free(self, old: Address, new: Address) -> None:
        if self._original.definition_path(new) is not None:
            raise already_exists(new)
        if not old.is_part:
            file = renamed_file(self._original.documents[old].file, new)
            if file in self._original.users:
                message = f"{new} needs the file {file}, which is taken"
                raise fatal("invalid-address", message, "choose another key")

    def _undo_rename_by_hand(self, old: Address, new: Address) -> Address:
        """Reverts in memory a rename that the user made by hand, to recover the old id. Returns the new address."""
        by_key = new if self._original.definition_path(new) is not None else self._find_by_id(old, new)
        self._project.edit(self._renamer.between(by_key, old).new_texts(self._original))
        if by_key != new and "id" not in self._definition(old):  # both addresses end in an id
            self._pinned = old.key
            self._write(old, "id", old.key)
        return by_key

    def _rename_in_tests(self, old: Address, new: Address) -> None:
        project, renames = self._project, Renames([(old, new)], self._types)
        sources = project.directory.sources
        tests = (file for file in sources.tests if not sources.module_of(file))
        project.edit({file: rewrite_test(sources, file, project.files, renames, renames) for file in tests})

    def _find_by_id(self, old: Address, new: Address) -> Address:
        """Finds a part's address from one that ends in its id. A plan shows a renamed row by id, so users type that."""
        siblings = self._definition(new.parent) if self._original.definition_path(new.parent) else []
        addresses = [Address(f"{new.parent}.{part_key(part)}") for _, part in objects_in(siblings)]
        for address in addresses:
            if derived_id(address.key) == new.key:
                return address
        copies = [part.address for part in self._project.parts if is_from_for_each(part)]
        raise unknown_address(old, new, [*(addresses or self._original.documents), *copies])

    def _pin(self, address: Address, environments: list[Directory]) -> None:
        """Writes the id, and any other default that depends on the key, into the file so that the rename keeps them."""
        definition = self._definition(address)
        for name, value in self._renamer.defaults_from_key(self._definition(address.root)).items():
            if name not in definition:
                self._write(address, name, value)
        if "id" in definition or not self._renamer.pins_id:
            return
        if "id" not in self._original.sources.kinds[address.kind].form.model_fields:
            return
        derived = {
            directory.environment_name: directory.address_book[address].id
            for directory in environments
            if address in directory.address_book and address not in directory.environment.ids
        }
        self._pinned = next(iter(derived.values()), derived_id(address.key))
        self._write(address, "id", self._pinned)
        settings = self._project.directory.settings_editor()
        for environment, id_there in derived.items():
            if id_there != self._pinned:  # a schedule's id follows its owner's, which `ids` may set
                settings.set(environment, "ids", str(address), id_there)
        self._project.edit(settings.changed_texts)

    def _move_code_folder(self, old: Address, new: Address, before: list[Directory]) -> str | None:
        """Renames the resource's code folder to match. If that is not safe, leaves the folder and returns its path."""
        directory = self._project.directory
        file = directory.documents[new].file
        if not (moves := folder_moves(directory, new, old.key)):
            return None
        if not _is_taken(directory, posixpath.splitext(file)[0]) and not involves_symlinks(directory, moves):
            with suppress(KbcIacError):
                texts = move_files(directory, moves, self._renamer)
                check_unchanged(before, directory.with_texts(texts).compile_everywhere(), _UNFOLLOWED_HINT)
                self._project.edit(texts)
                self._code_moves = moves
                return None
        return included_path(file, old.key)

    def _result(self, old: Address, new: Address, folder_left: str | None) -> Moved:
        old_file = (self._original.documents.get(old.root) or self._original.documents[new.root]).file
        document = self._project.directory.documents.get(new.root)
        if document is None or (document.file != old_file and _is_taken(self._original, document.file)):
            message = f"{new} needs a file name that is taken, excluded, or not allowed on Windows"
            raise fatal("invalid-address", message, "choose another key")
        moves = self._code_moves | ({old_file: document.file} if document.file != old_file else {})
        if not (texts := self._project.changed_texts([*moves, *moves.values()])):
            raise nothing_to_move(old, new)
        moved_from = {to: source for source, to in moves.items()}
        return Moved(str(new), texts, self._pinned, moved_from, folder_left)

    def _definition(self, address: Address) -> Json:
        if not (document := self._project.directory.documents.get(address.root)):
            message = f"no file can have the address {address}"
            raise fatal("invalid-address", message, "check its key")
        return dig(document.data, *self._project.directory.definition_path(address) or ())

    def _write(self, address: Address, name: str, value: Json) -> None:
        document = self._project.directory.documents[address.root]
        path = self._project.directory.definition_path(address) or ()
        data = with_value(document.data, path, with_field(self._definition(address), name, value))
        self._project.edit({document.file: rewrite(document, data)})


def _parse(text: str, types: RenamerTypes) -> Address:
    address = Address(normalize_accents(text))
    parent, groups = address.parent, types.get(address.kind, Renamer).part_groups
    is_known_part = parent.is_part and parent.key in groups
    message = f'"{text}" is not an address that can be renamed'
    if parent.kind not in (*types, MODULE) or (address.is_part and not is_known_part):
        hint = "name a file or a part of one: table.orders, config.orders.rows.KEY, flow.nightly.tasks.KEY"
        raise fatal("invalid-address", message, hint)
    if is_step(address, types) and parent.parent.is_part:
        hint = f"a key is unique in its flow: write {address.root.part(parent.key, address.key)}"
        raise fatal("invalid-address", message, hint)
    if not is_key(address.key):
        raise fatal("invalid-address", f'"{address.key}" cannot be a key', KEY_RULE)
    return address


def _check_written_out(directory: Directory, address: Address) -> None:
    """Raises if the key is generated, by `for_each` for example. One `id` in the file cannot keep each copy's id."""
    refusal = f"{address} cannot be renamed here"
    if directory.definition_path(address) is not None:
        is_repeated = "for_each" in directory.documents[address.root].data
        if is_repeated and not address.is_part and address.kind != MODULE:
            message = f"{refusal}: its file has a `for_each`, and each copy has its own id"
            hint = (
                f"rename one copy, as {address}-KEY; or rename the file, and keep the old ids under `copies`"
            )
            raise fatal("cannot-move", message, hint)
        return
    # After a rename by hand, the files may not compile.
    books = [there.address_book for there in directory.in_all_environments if not there.errors]
    if instance := next(filter(None, (book.files.get(address.root) for book in books)), None):
        message = f"{refusal}: {instance.name} makes it"
        hint = "rename the instance; or change the key in the module, and keep the old id under `resources`"
        raise fatal("cannot-move", message, hint)
    if any(address in book for book in books):
        message = f"{refusal}: `for_each`, an override or a short form decides its key"
        hint = "change the key where it is written, and keep the old id with an `id` or in `ids`"
        raise fatal("cannot-move", message, hint)


def _is_taken(directory: Directory, file: str) -> bool:
    """Whether a file name is in use, or reserved on Windows. Ignores case, as Windows and macOS do."""
    path = directory.files.root / file
    names = {sibling.name.casefold() for sibling in path.parent.iterdir()}
    return path.name.casefold() in names or is_reserved_on_windows(path.name)
