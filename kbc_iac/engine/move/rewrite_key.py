"""Rewrites a key where it is defined, and in all that names it: references, overrides, tests and `ids`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from kbc_iac.engine.load.module_manifest import MANIFEST_FILE
from kbc_iac.engine.load.parse_files import Sources
from kbc_iac.engine.move.edit_settings import rename_ids, rename_item
from kbc_iac.engine.move.edit_words import rewrite_names
from kbc_iac.engine.move.edited_project import EditedProject
from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.engine.move.find_renames import KeyChange, find_key_change
from kbc_iac.engine.move.for_each_sources import ItemKey, path_in
from kbc_iac.engine.move.kind_renamer import with_new_names
from kbc_iac.engine.move.renames import RenamerTypes, Renames
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError, located
from kbc_iac.model.json_values import Json, JsonPath, dig, with_value
from kbc_iac.syntax.read.document import Document, parse_document


def rewrite_key(project: EditedProject, old: Address, new: Address, types: RenamerTypes) -> None:
    project.edit(_Rewriter(project, find_key_change(project, old, new), types).texts())


def rewrite_test(
    sources: Sources, file: str, files: Sequence[UnfilledFile], in_project: Renames, as_written: Renames
) -> str:
    """Returns a test file's new text. In a module, `as_written` has the module's own addresses."""
    text = sources.files.text(file)
    keys = {old.key for renames in (in_project, as_written) for old in renames.pairs}
    if not any(key in normalize_accents(text) for key in keys):  # then a mistake in it is no obstacle
        return text
    document = parse_document(as_written.in_references(text), file)
    if not isinstance(document.data, dict):
        return document.text
    try:
        data = as_written.in_addresses(in_project.in_test(document.data, sources.module_of(file), files))
    except KbcIacError as failure:
        raise _at(failure, document, ("cases",)) from None
    return document.text if data == document.data else rewrite_names(document, data)


class _Rewriter:
    def __init__(self, project: EditedProject, change: KeyChange, types: RenamerTypes) -> None:
        self._sources, self._settings = project.directory.sources, project.directory.settings
        self._files, self._change, self._types = project.files, change, types
        self._in_project = Renames.in_project(change.all_renames, types)
        # For each file: its edits, by their path and their purpose, so that each is made once.
        self._edits: dict[str, dict[tuple[JsonPath, object], Callable[[Json], Json]]] = {}

    def texts(self) -> dict[str, str]:
        self._plan_edits()
        texts: dict[str, str] = {}
        for folder, renames in self._renames_by_module():
            module = self._sources.modules[folder] if folder else None
            documents = (module.resources if module else self._sources.resources).values()
            included = {file for document in documents for file in self._sources.included_files(document)}
            for file in included | ({f"{folder}/{MANIFEST_FILE}"} if module else set()):
                with suppress(KbcIacError):  # such as a path that has a placeholder in it
                    texts[file] = renames.in_references(self._sources.files.text(file))
            texts |= {document.file: self._resource_text(document, renames) for document in documents}
            for file in self._sources.tests:
                if self._sources.module_of(file) == folder:
                    texts[file] = rewrite_test(self._sources, file, self._files, self._in_project, renames)
        changed = {file: text for file, text in texts.items() if text != self._sources.files.text(file)}
        return changed | self._settings_texts()

    def _renames_by_module(self) -> Iterator[tuple[str | None, Renames]]:
        """Yields the renames as the project (None) and as each module's folder writes them."""
        yield None, self._in_project
        if not any(map(self._sources.module_of, self._change.files)):
            return  # a module is shared, so it stays as it is if the key comes from outside it
        instances: dict[str, set[str]] = {}
        for instance in filter(None, (file.report.instance for file in self._files)):
            instances.setdefault(instance.folder, set()).add(instance.address)
        for folder, addresses in instances.items():
            yield folder, Renames.in_module(self._change.all_renames, self._types, addresses)

    def _plan_edits(self) -> None:
        change = self._change
        for old, _, file in change.renames:
            if old.is_part:
                for document, path in _layers_of(file):
                    self._edit(document, path, old, self._in_project.renamer(old).rename_part)
        for instance in (file for file in self._files if file.address.kind == MODULE):
            inside = Renames.in_module(change.all_renames, self._types, [instance.address])
            for document, path in _layers_of(instance) if inside.pairs else ():
                rename = partial(with_new_names, rename=inside.renamed)
                self._edit(document, (*path, "resources"), instance.address, rename)
        self._plan_copies()
        for source in change.sources:
            if source.file:
                document = parse_document(self._sources.files.text(source.file), source.file)
                path = path_in(document.data, (*source.path, ItemKey(change.old_key)))
                self._edit(document, path[:-1], "item", partial(self._rename_item, step=path[-1]))

    def _plan_copies(self) -> None:
        """Renames the entry under `copies`. It stays too if the same `for_each` gets the old key elsewhere."""
        renamed = {(copy.file, copy.path) for copy in self._change.copies}
        old_key = self._change.old_key
        still_used = {
            file.report.written_at(path)
            for file in self._files
            for path in file.copies
            if (file, path) not in renamed and (each := file.report.each(path)) and each.key == old_key
        }
        for document, path in {file.report.written_at(path) for file, path in renamed}:
            rename = partial(self._rename_copy, keeps_old=(document, path) in still_used)
            for owner in [path] if path else _layers(document, None):
                self._edit(document, (*owner, "copies"), "copy", rename)

    def _edit(
        self, document: Document, path: JsonPath, purpose: object, convert: Callable[[Json], Json]
    ) -> None:
        self._edits.setdefault(document.file, {})[path, purpose] = convert

    def _rename_copy(self, copies: Json, *, keeps_old: bool) -> Json:
        old, new = self._change.old_key, self._change.new_key
        renamed = with_new_names(copies, lambda key: new if normalize_accents(key) == old else key)
        return copies | renamed if keeps_old and isinstance(copies, dict) else renamed

    def _rename_item(self, collection: Json, step: str | int) -> Json:
        if not isinstance(step, int):
            return self._rename_copy(collection, keeps_old=False)
        path = (step, "key") if isinstance(collection[step], dict) else (step,)
        return with_value(collection, path, self._change.new_key)

    def _resource_text(self, written: Document, renames: Renames) -> str:
        text = renames.in_references(written.text)
        document = written if text == written.text else parse_document(text, written.file)
        data, edits = renames.in_addresses(document.data), self._edits.get(document.file, {})
        # The deepest come first, since an edit may rename a step of their paths.
        for path, purpose in sorted(edits, key=lambda edit: -len(edit[0])):
            if (value := dig(data, *path)) is not None:
                try:
                    data = with_value(data, path, edits[path, purpose](value))
                except KbcIacError as failure:
                    raise _at(failure, document, path) from None
        return text if data == document.data else rewrite_names(document, data)

    def _settings_texts(self) -> dict[str, str]:
        change, written = self._change, self._settings.files.texts
        texts = dict(written)
        for source in (source for source in change.sources if source.file is None):
            for file, text in texts.items():
                texts[file] = rename_item(text, file, source.path, change.old_key, change.new_key)
        texts = {file: rename_ids(text, self._in_project.renamed) for file, text in texts.items()}
        return {file: text for file, text in texts.items() if text != written[file]}


def _at(failure: KbcIacError, document: Document, path: JsonPath) -> KbcIacError:
    return KbcIacError(*(located(found, document.place(path)) for found in failure.diagnostics))


def _layers_of(file: UnfilledFile) -> Iterator[tuple[Document, JsonPath]]:
    """Yields the path of a file's own fields, and of every override that may be merged into them."""
    for owner in file.and_instances():
        document = owner.report.document
        for path in _layers(document, owner.copy_key):
            if owner is file:
                yield document, path
            else:
                for address in dict.fromkeys((file.address, file.file_address)):
                    yield document, (*path, "resources", owner.in_own_module(address))


def _layers(document: Document, copy_key: str | None) -> Iterator[JsonPath]:
    """Yields the top of a file and each of its `overrides`, and in those the entry of `copies` for one key."""
    overrides = document.data.get("overrides")
    for path in ((), *(("overrides", name) for name in (overrides if isinstance(overrides, dict) else ()))):
        yield path
        if copy_key:
            yield *path, "copies", copy_key
