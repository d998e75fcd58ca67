"""Brings a change to one row, task or mapping that `for_each` makes into the `copies` beside that `for_each`."""

from collections.abc import Callable, Mapping

from kbc_iac.engine.pull.decompiled import Decompiled
from kbc_iac.engine.pull.decompiled_to_text import DataWriter
from kbc_iac.engine.pull.pull_progress import FileEdit, PullState
from kbc_iac.engine.pull.update_copy import CopyUpdater
from kbc_iac.engine.pull.update_existing_file import label_of
from kbc_iac.engine.pull.update_overrides import FileInEnvironment
from kbc_iac.model.diagnostics import KbcIacError, fatal
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, with_entry
from kbc_iac.templates.override_markers import REMOVE


class CopiesOfParts:
    def __init__(
        self,
        state: PullState,
        edit: FileEdit,
        writer: DataWriter,
        file: FileInEnvironment,
        differs: Callable[[], bool],
    ) -> None:
        """`differs` says whether another environment has its own value for what has changed."""
        self._state = state
        self._edit = edit
        self._writer = writer
        self._file = file
        self._differs = differs
        self._report = state.directory.report(edit.address)
        # By the path of the `for_each`'s item, and then by the copy's key.
        self._overrides: dict[JsonPath, JsonObject] = {}

    def in_list(self, path: JsonPath, compiled: list[Json]) -> tuple[dict[int, int], dict[int, JsonPath]]:
        source_map = self._report.source_map
        # Each item's path in the compiled data, and its path in the data that is being edited.
        seen_at = {}
        for at, source in source_map.sources.items():
            seen = at if self._file.is_expanded else source
            if at and isinstance(at[-1], int) and seen[:-1] == path:
                seen_at[at] = seen
        by_label = {label_of(dig(self._report.unfilled_data, *at)): at for at in seen_at}
        if None in by_label:  # input and output mappings have no key, and keep their order
            found = dict(enumerate(seen_at)) if len(seen_at) == len(compiled) else {}
        else:
            labels = enumerate(map(label_of, compiled))
            found = {index: by_label[label] for index, label in labels if label in by_label}
        positions, copies = {}, {}
        for index, at in found.items():
            is_copy = at in source_map.items
            if self._file.is_expanded or not is_copy:
                positions[index] = int(seen_at[at][-1])
            if is_copy and not self._is_overridden(at):
                copies[index] = at
        return positions, copies

    def update(self, copy: JsonPath, before: Decompiled, after: Decompiled | None) -> None:
        source = self._report.source_path(copy)
        key = self._report.source_map.items[copy].key
        path = (*source, "copies", key)
        override: JsonObject = {REMOVE: True}
        if after is not None:
            updater = CopyUpdater(self._state, self._edit, self._writer, path, copy)
            override = updater.override_for(updater.update(before, after), path)
            if updater.drops_variable and self._state.directory.shared_with(self._edit.address):
                raise self._not_shared(source)
        if override != (dig(self._file.document.data, *path) or {}):
            if self._differs():
                raise self._not_shared(source)
            self._overrides.setdefault(source, {})[key] = override

    def added_to(self, data: JsonObject) -> JsonObject:
        """Returns the file's edited data with the new `copies`."""
        written = self._file.document.data
        # Other edits may have moved an item with `for_each`, but it is still the same object.
        by_item = {id(dig(written, *source)): overrides for source, overrides in self._overrides.items()}
        return dict(_with_copies(data, by_item)) if by_item else data

    def _is_overridden(self, copy: JsonPath) -> bool:
        """An environment's override is merged after `copies`, so a change to such a copy goes there."""
        sources = self._report.source_map.sources.items()
        return any(source[0] == "overrides" for at, source in sources if at[: len(copy)] == copy)

    def _not_shared(self, source: JsonPath) -> KbcIacError:
        message = "what changed in this copy may differ between environments, which all share its `copies`"
        hint = "pull again with --as-override to make the change in this environment alone"
        return fatal("cannot-edit", message, hint, self._file.document.place(source))


def _with_copies(value: Json, by_item: Mapping[int, JsonObject]) -> Json:
    if isinstance(value, list):
        return [_with_copies(item, by_item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: _with_copies(item, by_item) for name, item in value.items()}
    for key, override in by_item.get(id(value), {}).items():
        fields = with_entry(fields, ("copies", key), override or None)
    return fields
