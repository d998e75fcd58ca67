"""Works out the new text of every file that a pull changes or creates."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from kbc_iac.engine.pull.decompiled import in_raw_form
from kbc_iac.engine.pull.decompiled_to_text import DataWriter, add_to_list, new_file_text
from kbc_iac.engine.pull.kind_puller import Puller
from kbc_iac.engine.pull.merge_with_live import from_comparable
from kbc_iac.engine.pull.name_secrets import SecretNamer
from kbc_iac.engine.pull.place_overrides import OverridePlace, differs_elsewhere
from kbc_iac.engine.pull.pull_progress import FileEdit, PullState
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import NewFiles
from kbc_iac.engine.pull.update_copies_of_parts import CopiesOfParts
from kbc_iac.engine.pull.update_copy import CopyUpdater
from kbc_iac.engine.pull.update_existing_file import DataUpdater
from kbc_iac.engine.pull.update_overrides import FileInEnvironment
from kbc_iac.engine.pull.update_values_with_placeholders import TextUpdater
from kbc_iac.model.address import Address
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import JsonObject, leaves, pointer_text, with_entry
from kbc_iac.syntax.read.document import parse_document
from kbc_iac.syntax.write.rewrite import rewrite
from kbc_iac.templates.override_markers import REMOVE


class Attempt:
    """One try at editing the files for a pull, in memory. If an edit turns out wrong, the pull makes a new attempt."""

    def __init__(self, state: PullState) -> None:
        self.state = state
        self._directory = state.directory
        in_files = {key: resource.content for key, resource in state.resources.items()}
        self.before = ResourceIndex(state.resources, in_files, state.part_keys)  # what the files give now
        imported = {key: state.pullers[key.kind].to_import(key) for key in state.importing}
        # What the files should give once they are edited.
        self.after = ResourceIndex(state.resources, self._merged_contents() | imported, state.part_keys)
        self._files = NewFiles(state.directory, self.after, state.live)
        # When two resources want the same key, it goes to the one that had it before, or else to the oldest id.
        ordered = sorted(imported, key=lambda key: (not state.live[key].record, len(key.id), key.id, key))
        editable = state.editable & self.after.addresses.keys()
        self._inserters = {}
        for kind, puller in state.pullers.items():
            puller.place([key for key in ordered if key.kind == kind], self._files, editable, state.raw)
            self._inserters[kind] = puller.reference_inserter(self.after)
        changed = {self.before.addresses[key].root for key in state.merges}
        changed |= {self.after.addresses[key].root for key in imported}
        # The data of each file as edited so far, since the resources of an instance all edit its one file.
        self._edited: dict[str, JsonObject] = {}
        secrets = SecretNamer(state, self.after)
        self.edits = {str(address): self._start_edit(address, secrets) for address in sorted(changed)}

    def write(self, edit: FileEdit) -> None:
        """Works out the new text of one resource's files, and stores it in the edit. Raises if that needs a person."""
        directory = self._directory
        puller = self.state.pullers[edit.key.kind]
        writer = DataWriter(self.state, edit, self._files, self._inserters[edit.key.kind])
        if edit.is_new:
            self._write_new_file(edit, puller, writer)
        elif edit.address not in directory.documents:
            self._update_copy(edit, puller, writer)
        elif self.after.by_file.get(edit.address):
            self._update_file(edit, puller, writer)
        elif self.state.as_override and directory.shared_with(edit.address):
            document = directory.documents[edit.address]
            not_here = f"!{directory.environment_name}"
            data = add_to_list(document.data, "environments", [not_here], puller.sections)
            edit.texts[edit.file] = rewrite(document, data)
        else:
            edit.texts |= dict.fromkeys([edit.file, *puller.files_removed_with(edit.key, edit.address)])

    def all_texts(self) -> dict[str, str | None]:
        """Returns the new text of every changed file, including the settings. A file to delete maps to None."""
        texts = {file: text for edit in self.edits.values() for file, text in edit.texts.items()}
        texts |= dict.fromkeys(self._unused_files(texts))
        return texts | self._settings_texts(texts)

    def _merged_contents(self) -> dict[ResourceKey, Any]:
        merged = {key: merge.content for key, merge in self.state.merges.items()}
        gone = {key for key in merged if not merged[key]}
        gone.update(*(self.before.by_file.get(self.before.addresses[key], ()) for key in list(gone)))
        kept = {key: content for key, content in merged.items() if key not in gone}
        gone.update(*(puller.unused_parts(self.before, kept) for puller in self.state.pullers.values()))
        return {key: content for key, content in (self.before.contents | kept).items() if key not in gone}

    def _start_edit(self, address: Address, secrets: SecretNamer) -> FileEdit:
        """Creates the edit for one file. Normalizes the old and new content, so that only real changes differ."""
        state = self.state
        new_path = self._files.paths.get(address)
        index = self.after if new_path else self.before
        own = index.keys.get(address) or index.by_file[address][0]  # a file may define nothing but parts
        file = new_path or self._directory.documents[self._directory.file_of(address)].file
        edit = FileEdit(address, own, file, is_new=bool(new_path))
        for key in self.before.by_file.get(address, ()):
            resource = state.resources[key]
            self.before.contents[key] = from_comparable(state.comparable(resource.content), resource)
        for key in self.after.by_file.get(address, ()):
            if key in state.merges or key in state.importing:
                self.after.contents[key] = secrets.without_secrets(self.after.contents[key], edit)
            else:
                self.after.contents[key] = self.before.contents[key]
        return edit

    def _write_new_file(self, edit: FileEdit, puller: Puller[Any], writer: DataWriter) -> None:
        decompiled = puller.decompile(edit.address, self.after)
        options, ignore = puller.new_file_options(edit.key)
        data = writer.data(in_raw_form(decompiled) if edit.key in self.state.raw else decompiled) | options
        if self.state.as_override:
            data["environments"] = [self._directory.environment_name]
        data = add_to_list(data, "ignore", map(pointer_text, [*edit.blanked, *ignore]), puller.sections)
        edit.texts[edit.file] = writer.add_int_tags(new_file_text(data, puller), data)

    def _update_file(self, edit: FileEdit, puller: Puller[Any], writer: DataWriter) -> None:
        before, after = (puller.decompile(edit.address, index) for index in (self.before, self.after))
        file = FileInEnvironment(self._directory, edit.address, as_override=self.state.as_override)
        copies = None
        if not self.state.as_override:
            copies = CopiesOfParts(self.state, edit, writer, file, partial(self._differs_elsewhere, edit))
        texts = TextUpdater(self.state, edit, writer)
        wanted = DataUpdater(file, texts, writer, copies).update(before, after)
        wanted = add_to_list(wanted, "ignore", map(pointer_text, edit.blanked), puller.sections)
        data = file.data_that_gives(wanted)
        self._write_data(edit, writer, copies.added_to(data) if copies else data)

    def _update_copy(self, edit: FileEdit, puller: Puller[Any], writer: DataWriter) -> None:
        place = OverridePlace.of(self._directory, edit.address)
        data = self._edited.get(edit.file, self._directory.documents[place.owner].data)
        is_shared = bool(self._directory.shared_with(place.owner))
        if not self.after.by_file.get(edit.address):
            path = place.path(is_only_here=self.state.as_override and is_shared)
            self._write_data(edit, writer, with_entry(data, path, {REMOVE: True}))
            return
        is_only_here = self.state.as_override or self._differs_elsewhere(edit)
        copy = CopyUpdater(self.state, edit, writer, place.path(is_only_here=is_only_here))
        before, after = (puller.decompile(edit.address, index) for index in (self.before, self.after))
        wanted = copy.update(before, after)
        wanted = add_to_list(wanted, "ignore", map(pointer_text, edit.blanked), puller.sections)
        for name, value in copy.inputs.items():
            data = with_entry(data, place.path_of_input(name, is_only_here=is_only_here), value)
        path = place.path(is_only_here=is_only_here or (copy.drops_variable and is_shared))
        self._write_data(edit, writer, with_entry(data, path, copy.override_for(wanted, path) or None))

    def _differs_elsewhere(self, edit: FileEdit) -> bool:
        old, new = self.before.contents, self.after.contents
        return any(
            differs_elsewhere(self._directory, self.before.addresses[key], old[key], new[key])
            for key in self.before.by_file[edit.address]
            if key in new
        )

    def _write_data(self, edit: FileEdit, writer: DataWriter, data: JsonObject) -> None:
        self._edited[edit.file] = data
        document = self._directory.documents[self._directory.file_of(edit.address)]
        edit.texts[edit.file] = writer.add_int_tags(rewrite(document, data), data)
        old_texts = self._directory.files.known
        edit.texts = {path: text for path, text in edit.texts.items() if text != old_texts.get(path)}

    def _unused_files(self, texts: Mapping[str, str | None]) -> set[str]:
        """Returns the code files and other included files that no resource file includes after the edits."""
        if not (edits := [edit for edit in self.edits.values() if not edit.is_new]):
            return set()
        directory = self._directory
        sources = replace(directory.sources, files=directory.files.with_texts(texts))
        used = dict(directory.includes)
        for edit in edits:
            owner = directory.file_of(edit.address)
            text = texts.get(edit.file, directory.documents[owner].text)
            used[owner] = sources.included_files(parse_document(text, edit.file)) if text else set()
        unused = set().union(*directory.includes.values()).difference(*used.values())
        return {file for file in unused if not directory.sources.module_of(file)}

    def _settings_texts(self, texts: Mapping[str, str | None]) -> dict[str, str]:
        settings = self._directory.settings_editor()
        environment = self._directory.environment
        accepted = dict(environment.accepted_ciphers)
        for edit in self.edits.values():
            for name, value in edit.variables.items():
                # TOML has no null. The variable keeps its value, and so the edit fails its check.
                if all(leaf is not None for _, leaf in leaves(value)):
                    settings.set(environment.name, "variables", name, value)
            for name, digest in edit.accepted_ciphers:
                accepted[name] = list(dict.fromkeys([*accepted.get(name, ()), digest]))
                settings.set(environment.name, "accepted_ciphers", name, accepted[name])
        if gone := self.before.all_addresses() - self.after.all_addresses():
            after = self._directory.with_texts(texts)
            # What is only left out of this environment keeps its ids in the others, and so do its parts.
            kept = tuple(
                f"{address}."
                for address in gone
                if after.definition_path(address) is not None or address.root not in self._directory.documents
            )
            for address in gone:
                only_in = environment.name if f"{address}.".startswith(kept) else None
                settings.rename_ids(address, None, only_in)
        return settings.changed_texts
