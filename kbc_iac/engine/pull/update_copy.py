"""Brings a change from Keboola into a module's resource, or into one copy of a `for_each`.

Neither has a file of its own. The change becomes an input or an override, so that no other instance or copy gets it.
"""

import json
import posixpath

from kbc_iac.compare.three_way_merge import merge
from kbc_iac.engine.pull.decompiled import Decompiled
from kbc_iac.engine.pull.decompiled_to_text import DataWriter
from kbc_iac.engine.pull.inline_placeholders import Inliner
from kbc_iac.engine.pull.override_from_inlined import as_written, override_between
from kbc_iac.engine.pull.pull_progress import FileEdit, PullState
from kbc_iac.engine.pull.update_existing_file import DataUpdater
from kbc_iac.engine.pull.update_values_with_placeholders import TextUpdater
from kbc_iac.files.read_files import included_path
from kbc_iac.model.diagnostics import Place
from kbc_iac.model.json_values import (
    Json,
    JsonObject,
    JsonPath,
    dig,
    map_leaves,
    serialized,
    with_entry,
)
from kbc_iac.syntax.write.rewrite import rewrite
from kbc_iac.templates.collect_file_errors import FileReport
from kbc_iac.templates.find_placeholders import EACH_KEY
from kbc_iac.templates.overrides import OverrideMerger


class CopyUpdater:
    """Edits one copy inline, and then works out what the project's file must say for it."""

    def __init__(
        self, state: PullState, edit: FileEdit, writer: DataWriter, override: JsonPath, path: JsonPath = ()
    ) -> None:
        """`override` is the place of its override in the file. For a copy of a part, `path` leads to that copy."""
        self._state = state
        self._edit = edit
        self._writer = writer
        self._override = override
        self._path = path
        self._directory = directory = state.directory
        self._report = directory.report(edit.address)
        self.document = directory.documents[directory.file_of(edit.address)]
        keeps_inputs = edit.address not in state.without_variables
        self._inliner = Inliner(directory, edit.file, writer.text, self._is_private, keeps_inputs)
        self.seen: JsonObject = self._inliner.value(self._report, path)
        self._real_paths: dict[str, str] = {}  # of the stand-ins for code files
        self._new_inputs: JsonObject = {}
        self.drops_variable = False
        edit.has_copy = True

    @property
    def inputs(self) -> JsonObject:
        """The instance's inputs that get a new value, as its file must write them."""
        return {name.removeprefix("input "): self._finished(f"${{var.{name}}}") for name in self._new_inputs}

    def place(self, path: JsonPath) -> Place:
        document, source = self._report.written_at((*self._path, *path))
        return Place(self._edit.file, document.place(source).line if document is self.document else None)

    def update(self, before: Decompiled, after: Decompiled) -> JsonObject:
        """Returns the inlined data with the change. Variables, inputs and code files get their part of it."""
        edit = self._edit
        stand_ins = self._inliner.stand_in_files
        texts = TextUpdater(self._state, edit, self._writer, self._inliner)
        wanted = DataUpdater(self, texts, self._writer).update(before, after)
        self.drops_variable = texts.drops_variable
        for name in self._inliner.inputs:
            if name in edit.variables:
                self._new_inputs[name] = edit.variables.pop(name)
                edit.sets_inputs = True
        for name in self._inliner.stand_ins:
            file = included_path(edit.file, name)
            if (text := edit.texts.pop(file, None)) not in (None, stand_ins[file]):
                self._make_real(name, str(text))
        return dict(map_leaves(wanted, self._with_real_paths))

    def override_for(self, wanted: JsonObject, path: JsonPath) -> JsonObject:
        """Returns what the override at this path in the project's file must be, for the copy to be as wanted."""
        merger = OverrideMerger(self._report.layout)
        own = dig(self.document.data, *path) or {}
        seen, wanted = (as_written(self._report, self._path, self.seen, side) for side in (self.seen, wanted))
        base = self._without_override(path) if own else seen
        old, new = (self._finished(override_between(merger, base, side)) for side in (seen, wanted))
        # An override that a person wrote may say more than it has to, and that stays.
        kept = merge(old, own, new)
        override: JsonObject = new if kept.conflicts else kept.value
        for name, text in self._inliner.stand_ins.items():
            if name not in self._real_paths and name in serialized(override):
                self._make_real(name, text)
        return dict(map_leaves(override, self._with_real_paths))

    def _without_override(self, path: JsonPath) -> Json:
        text = rewrite(self.document, with_entry(self.document.data, path, None))
        report = self._directory.with_texts({self.document.file: text}).expanded(self._edit.address)
        inlined = self._inliner.value(report, self._path)
        return as_written(report, self._path, inlined, inlined)

    def _is_private(self, report: FileReport, path: JsonPath) -> bool:
        """Whether a code file may be edited in place: the override names it, or each key has its own."""
        is_per_key = EACH_KEY in str(dig(report.unfilled_data, *path)) and self._override[0] != "overrides"
        return is_per_key or report.written_at(path)[1][: len(self._override)] == self._override

    def _make_real(self, name: str, text: str) -> None:
        stem, extension = posixpath.splitext(posixpath.basename(name))
        self._real_paths[name] = self._writer.new_code_file(stem, extension, self._finished(text))

    def _with_real_paths(self, value: Json) -> Json:
        if isinstance(value, str):
            for name, path in self._real_paths.items():
                value = value.replace(name, path)
        return value

    def _finished(self, value: Json) -> Json:
        """Writes out the inputs that were kept as variables."""
        inputs = self._inliner.inputs | self._new_inputs

        def write(leaf: Json) -> Json:
            if not isinstance(leaf, str):
                return leaf
            for name, item in inputs.items():
                placeholder = f"${{var.{name}}}"
                text = self._writer.text(item) if isinstance(item, str) else json.dumps(item)
                if leaf == placeholder:
                    return text if isinstance(item, str) else item
                leaf = leaf.replace(placeholder, text)
            return leaf

        return map_leaves(value, write)
