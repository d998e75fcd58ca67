"""Merges the changes that were made in Keboola into the resources that the files define."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from kbc_iac.compare.differences import differences
from kbc_iac.compare.equality import same
from kbc_iac.compare.ignored_paths import keeping_ignored
from kbc_iac.compare.three_way_merge import Merged, includes_changes, merge
from kbc_iac.engine.plan.keep_or_rotate_secrets import with_ciphers
from kbc_iac.engine.pull.describe_differences import describe_differences
from kbc_iac.engine.pull.kind_puller import Puller
from kbc_iac.engine.pull.name_secrets import kept_secret_names
from kbc_iac.engine.pull.pull_progress import Merge, PullState
from kbc_iac.model.content import Content
from kbc_iac.model.desired import Resource
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error, warning
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, by_index, dig, item_ids
from kbc_iac.model.live import Live, LiveResource


def merge_with_live(state: PullState) -> None:
    """Merges Keboola's changes into each selected resource. If there is a conflict, its whole file stays as it is."""
    conflicts: list[tuple[str, Diagnostic]] = []
    for key in sorted(state.editable):
        try:
            if result := _Merger(state, state.resources[key]).merge():
                state.merges[key] = result
        except KbcIacError as conflict:
            conflicts += ((state.resources[key].address.root, problem) for problem in conflict.diagnostics)
    state.refuse(conflicts)
    for key in sorted(state.removed):
        existing = state.live[key]
        puller = state.pullers[key.kind]
        if puller.rules.holds_data(existing.content):  # it is only released, so nothing is lost
            continue
        comparable = partial(puller.rules.comparable, ignore=puller.rules.ignored_paths(key))
        if not existing.base or not same(comparable(existing.base), comparable(existing.content)):
            message = f"{puller.live.address_of(key)} was removed from the files, and changed in Keboola"
            hint = f"{puller.command('pull', '--only', str(key))} brings it back; or {puller.files_win}"
            state.problems.append(error("conflict", message, hint))


class _Merger:
    def __init__(self, state: PullState, resource: Resource) -> None:
        self._state = state
        self._resource = resource
        self._key = resource.content.key
        self._directory = state.directory
        self._desired = state.directory.desired
        self._puller = state.pullers[self._key.kind]
        self._ignore = self._puller.rules.ignored_paths(self._key)

    def merge(self) -> Merge | None:
        """Merges Keboola's changes into one resource. Returns None if its file needs no edit. Raises on a conflict."""
        resource = self._resource
        existing = self._state.live.get(self._key)
        if existing is None:
            return self._merge_deletion()
        if existing.overwritten:
            existing = replace(existing, content=existing.overwritten)
        if existing.base is existing.content:  # the usual case, and the quickest to check
            return None
        live = self._comparable(existing.content)
        base = self._comparable(existing.base) if existing.base else None
        if base is not None and same(base, live):
            return None
        as_applied, as_live = with_ciphers(resource.content, existing, existing.base, self._desired)
        if same(self._comparable(as_applied), live):
            self._state.up_to_date[self._key] = as_applied
            return None
        files = self._comparable(as_live)
        has_history = existing.baseline or existing.pulled
        if not has_history and self._may_be_for_another_project():
            self._show(describe_differences(files, live, self._desired.sensitive))
            return None
        merged = live if base is None else self._three_way(existing, base, files, live)
        if self._takes_only_variables and not same(files, merged):
            left = describe_differences(files, merged, self._desired.sensitive)
            if has_history:
                raise KbcIacError(self._no_variable(left))
            self._show(left)
            return None
        record = existing.record
        is_unedited = existing.base or (record and self._puller.rules.matches_record(as_applied, record))
        warnings = [] if is_unedited else list(self._overwrite_warnings(files, live))
        content, conflicts = self._puller.apply_settings(resource, from_comparable(merged, resource))
        return Merge(content, kept_secret_names(resource.content, as_live, content), warnings + conflicts)

    def _three_way(
        self, existing: LiveResource, base: JsonObject, files: JsonObject, live: JsonObject
    ) -> Json:
        merged = _confirm(base, merge(base, files, live), live)
        if merged.conflicts:
            # An earlier pull may have taken in part of the changes. What it took is no edit of the files.
            versions = map(self._comparable, self._puller.outside_versions(existing))
            pulled = next((version for version in versions if includes_changes(base, files, version)), base)
            merged = _confirm(base, merge(pulled, files, live), live)
        if merged.conflicts:
            raise KbcIacError(*self._conflicts(files, live, merged.conflicts))
        return merged.value

    def _conflicts(self, files: Json, live: Json, paths: Sequence[JsonPath]) -> Iterator[Diagnostic]:
        start = f"{self._resource.address} was changed on both sides"
        place = self._resource.place(by_index(self._resource.content.document(), paths[0]))
        # Comparing such items by position would pair one table or job with another.
        lists = [path for path in paths if _has_items_without_ids(dig(files, *by_index(files, path)))]
        for path in dict.fromkeys(lists):
            message = f"{start}: the changes to the list {'.'.join(map(str, path))} cannot be combined"
            hint = (
                f"{self._puller.command('drift')} shows Keboola's change; write the list that you want in the file, "
                f"and run {self._puller.command('apply', '--overwrite-drift')}"
            )
            yield error("conflict", message, hint, place)
        if fields := [path for path in paths if path not in lists]:
            hint = f"write Keboola's value in the file and pull again, or {self._puller.files_win}"
            for text in describe_differences(files, live, self._desired.sensitive, fields):
                yield error("conflict", f"{start}: {text}", hint, place)

    def _overwrite_warnings(self, files: Json, live: Json) -> Iterator[Diagnostic]:
        """Warns of each value that the pull overwrites in a file. Without history, it may have been a user's edit."""
        address = self._directory.defined_in(self._resource)
        override = dig(self._directory.documents[address].data, "overrides", self._desired.environment)
        if self._state.as_override and not override and self._directory.shared_with(address):
            return  # a first override: the file's own values stay, for the other environments
        hint = "if the old value was an edit of yours, make that edit again"
        for text in describe_differences(files, live, self._desired.sensitive, is_lost=True):
            message = f"{self._resource.address} now has Keboola's value. Until this pull, {text}"
            yield warning("overwritten", message, hint, self._resource.place(()))

    def _merge_deletion(self) -> Merge | None:
        resource = self._resource
        if not (deleted := self._puller.deleted_outside(resource)):
            return None
        if self._may_be_for_another_project() and is_never_applied(self._puller.live):
            self._show(["it was deleted in Keboola"])
            return None
        if self._takes_only_variables:
            raise KbcIacError(self._no_variable(["it was deleted in Keboola"]))
        if resource.protect and not self._state.as_override:
            raise KbcIacError(stays_in_files(self._puller, resource, "it is protected"))
        files = with_ciphers(resource.content, deleted, None, self._desired).as_live
        if not same(self._comparable(files), self._comparable(deleted.content)):
            reason = "its file differs from what was deleted"
            raise KbcIacError(stays_in_files(self._puller, resource, reason))
        return Merge(None, {})

    @property
    def _takes_only_variables(self) -> bool:
        return self._state.as_variables and not self._state.as_override

    def _no_variable(self, left: Sequence[str]) -> Diagnostic:
        message = f"{self._resource.address} has a change that cannot be a variable: {'; '.join(left)}"
        hint = "add --as-override to keep it to this environment, or leave --as-variables out to share it"
        return error("cannot-edit", message, hint, self._resource.place(()))

    def _may_be_for_another_project(self) -> bool:
        """Whether the file may describe another project, whose values a pull must not overwrite."""
        here = self._directory.environment
        others = self._directory.shared_with(self._directory.defined_in(self._resource))
        is_shared = any(map(here.must_not_overwrite, others))
        return not self._state.as_override and (self._resource.address in here.ids or is_shared)

    def _show(self, differences: Iterable[str]) -> None:
        self._state.differences += (f"{self._resource.address}: {text}" for text in differences)

    def _comparable(self, content: Content) -> JsonObject:
        return self._puller.rules.comparable(content, self._ignore)


def is_never_applied(live: Live) -> bool:
    """Whether these files have never been applied to this project."""
    return not live.journal and not any(existing.baseline for existing in live.resources.values())


def from_comparable(document: JsonObject, resource: Resource) -> Content:
    """Turns normalized JSON back into a resource's content. Paths under `ignore` keep the values from the file."""
    written = resource.content
    content = written.from_document(written.key, {**written.document(), **document})
    return keeping_ignored(content, written, resource.ignore)


def stays_in_files(
    puller: Puller[Any], resource: Resource, reason: str, *, is_live: bool = False
) -> Diagnostic:
    """Builds the conflict for a resource that was deleted or detached in Keboola, but that pull cannot remove."""
    fate = "is still in Keboola, but no longer belongs to its owner" if is_live else "was deleted in Keboola"
    message = f"{resource.address} {fate}, and stays in the files because {reason}"
    by_hand = "remove it by hand"
    if resource.instance:
        by_hand = f"leave it out by hand, with `$remove: true` under `resources` in {resource.instance.file}"
    hint = f"{by_hand}, or run {puller.command('apply', '--overwrite-drift')} to bring it back"
    return error("conflict", message, hint, resource.place(()))


def _has_items_without_ids(value: Json) -> bool:
    return isinstance(value, list) and item_ids(value) is None and isinstance(value[0], dict)


def _confirm(base: JsonObject, merged: Merged, live: JsonObject) -> Merged:
    """Checks a merge by repeating it, as the next plan will. Adds a conflict wherever the second result differs."""
    if merged.conflicts:
        return merged
    again = merge(base, merged.value, live)
    unsettled = tuple(difference.path for difference in differences(merged.value, again.value))
    return Merged(merged.value, again.conflicts or unsettled)
