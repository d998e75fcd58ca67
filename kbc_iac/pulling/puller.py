"""Puts a pull together. What cannot be pulled faithfully is set aside, and the rest is tried again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.plan.triggers_and_notifications import with_triggers_and_notifications
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import file_address
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, in_order
from kbc_iac.model.pull_notes import PullNotes
from kbc_iac.pulling.advice import advice, new_subscriptions, not_checked, to_allow
from kbc_iac.pulling.describing import changed_fields
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.editing.layers import Layers
from kbc_iac.pulling.edits import Editor, Manner
from kbc_iac.pulling.merging import AlreadyHeld, Difference, Merge, Merger, OutsideVersions
from kbc_iac.pulling.notes import new_notes
from kbc_iac.pulling.scope import scope_of
from kbc_iac.pulling.spelling import with_listed
from kbc_iac.pulling.twins import Twins, pair_twins
from kbc_iac.pulling.verifying import Fault, all_texts, faults, reached, still_used
from kbc_iac.settings.settings_form import SETTINGS_FILE
from kbc_iac.syntax.write.rewrite import rewrite


class Skipped(NamedTuple):
    key: ResourceKey
    name: str
    reason: str


@dataclass(frozen=True)
class Pulled:
    texts: Mapping[str, str | None]  # by file; None removes it
    new_files: frozenset[str]
    variables: tuple[str, ...]  # those whose value changes in this environment
    secrets: tuple[str, ...]  # new names
    accepted: tuple[str, ...]  # secrets whose cipher was set in Keboola
    allowed: Mapping[str, Sequence[str]]  # the codes of findings, by address
    paired: Mapping[str, str]  # new `ids`
    differences: tuple[str, ...]  # between the files and their twins
    subscriptions: tuple[str, ...]  # those that the files now hold
    reaches: tuple[str, ...]  # the other environments that change too
    skipped: tuple[Skipped, ...]
    unmanaged: int
    notes: PullNotes  # for kbc-iac.pulled
    diagnostics: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class PullOptions:
    only: Sequence[str] = ()
    new: bool = False
    as_override: bool = False


def plan_pull(
    directory: Directory, live: LiveConfigs, outside_versions: OutsideVersions, options: PullOptions
) -> Pulled:
    """The texts that bring the files up to date. Nothing is written."""
    twins = pair_twins(directory, live)
    live = with_triggers_and_notifications(twins.directory.desired, live)
    if options.new:
        live = _with_all_subscriptions(live, twins.directory.desired.resources)
    return _Puller(twins, live, outside_versions, options).pull()


def _with_all_subscriptions(live: LiveConfigs, keys: Iterable[ResourceKey]) -> LiveConfigs:
    configs, subscriptions = dict(live.resources), live.services.notifications or {}
    for key in configs.keys() & subscriptions.keys() & set(keys):
        configs[key] = replace(
            configs[key], content=replace(configs[key].content, notifications=subscriptions[key])
        )
    return replace(live, resources=configs)


class _Puller:
    def __init__(
        self, twins: Twins, live: LiveConfigs, outside_versions: OutsideVersions, options: PullOptions
    ) -> None:
        self._directory = directory = twins.directory
        self._twins = twins
        self._live = live
        self._resources = directory.desired.resources
        self._merger = Merger(directory, live, outside_versions, as_override=options.as_override)
        self._scope = scope_of(directory, live, options.only, twins.undecided(live), new=options.new)
        self._importing = set(self._scope.importing)
        self._merges: dict[ResourceKey, Merge] = {}
        self._held: dict[ResourceKey, Config] = {}
        self._differences: list[str] = []
        self._manner = Manner(options.as_override)
        self._refused: set[str] = set()  # the addresses of files that stay as they are
        self._problems = list(not_checked(live))

    def pull(self) -> Pulled:
        self._merge()
        while True:
            editor = self._editor()
            if self._write(editor):
                texts = all_texts(self._directory, editor)
                after = self._directory.with_texts(texts)
                if not (found := faults(self._directory, after, editor)):
                    return self._result(editor, after, texts)
                self._set_aside(found, editor)

    def _merge(self) -> None:
        waiting = self._twins.waiting()
        self._refused |= waiting
        self._problems += self._twins.questions()
        for key in sorted(key for key in self._scope.merging if self._file_of(key) not in waiting):
            resource = self._resources[key]
            try:
                match self._merger.merge(resource):
                    case Merge() as merge:
                        self._merges[key] = merge
                    case AlreadyHeld(config):
                        self._held[key] = config
                    case Difference(address, fields):
                        self._differences += (f"{address}: {text}" for text in fields)
            except KbcIacError as conflict:
                self._refuse(file_address(resource.address), conflict.diagnostics)
        for key in sorted(self._scope.removed):
            self._problems += self._merger.changed_after_removal(key)

    def _editor(self) -> Editor:
        editable = {key for key in self._scope.merging if self._file_of(key) not in self._refused}
        merges = {key: merge for key, merge in self._merges.items() if key in editable}
        return Editor(
            self._directory, self._live, self._merger, merges, self._importing, editable, self._manner
        )

    def _write(self, editor: Editor) -> bool:
        """Whether every edit could be made."""
        if used := list(still_used(editor, self._live)):
            for address, conflict in used:
                self._refuse(address, conflict.diagnostics)
            return False
        is_whole = True
        for edit in editor.edits.values():
            try:
                editor.write(edit)
            except KbcIacError as failure:
                if edit.is_new:
                    raise
                self._leave_to_user(edit.address, failure.diagnostics[0], editor)
                is_whole = False
        return is_whole

    def _set_aside(self, found: list[Fault], editor: Editor) -> None:
        """New parts get files of their own, then a new file takes the raw form, and only then is it given up."""
        for fault in {fault.address: fault for fault in found}.values():
            edit = editor.edits[fault.address]
            new = [key for key in editor.catalog.members[fault.address] if key in self._importing]
            if plainer := [key for key in new if key not in self._manner.raw]:
                self._manner.raw.update([fault.key] if fault.key in plainer else plainer)
            elif edit.is_new:
                self._importing.remove(new[0])
                name = self._live.resources[new[0]].content.name
                message = (
                    f'{new[0]} ("{name}") was not pulled, since no file gives it back exactly: {fault.reason}'
                )
                self._problems.append(
                    error("cannot-import", message, "it stays in Keboola, and is not managed")
                )
            else:
                hint = (
                    "make the change by hand, or run `kbc-iac apply --overwrite-drift` to make the files win"
                )
                self._leave_to_user(
                    fault.address, error("cannot-edit", fault.reason, hint, Place(edit.file)), editor
                )

    def _leave_to_user(self, address: str, cause: Diagnostic, editor: Editor) -> None:
        if self._manner.as_override and address not in self._manner.literal:
            self._manner.literal.add(address)  # one way is left to try
            return
        sensitive, before, after = self._directory.desired.sensitive, editor.before, editor.catalog
        changes = [
            text if before.addresses[key] == address else f"in {before.addresses[key]}, {text}"
            for key in before.members[address]
            if key in after.configs
            for text in changed_fields(
                before.configs[key].document(), after.configs[key].document(), sensitive
            )
        ]
        message = f"{address} was left as it is: {'; '.join([cause.message, *changes])}"
        self._refuse(
            address, [Diagnostic("error", "cannot-edit", message, cause.hint, cause.file, cause.line)]
        )

    def _refuse(self, address: str, problems: Iterable[Diagnostic]) -> None:
        self._refused.add(address)
        self._problems += problems

    def _taken(self) -> dict[ResourceKey, Config]:
        """Each configuration whose live version the files hold now, and did not before."""
        merged = {
            key: merge.after
            for key, merge in self._merges.items()
            if merge.after and self._file_of(key) not in self._refused
        }
        return self._held | merged | {key: self._live.resources[key].content for key in self._importing}

    def _file_of(self, key: ResourceKey) -> str:
        return file_address(self._resources[key].address)

    def _allows_alone(self, directory: Directory, address: str) -> bool:
        """Whether `allow` goes in this environment's override. One that sets it already hides the file's own."""
        data = directory.sources.resources[address].data
        return "for_each" not in data and (
            self._manner.as_override
            or Layers(directory, address, as_override=False).seen.get("allow") != data.get("allow")
        )

    def _result(self, editor: Editor, after: Directory, texts: dict[str, str | None]) -> Pulled:
        before, edits = self._directory, editor.edits
        allowed = to_allow(before, after, self._live) if texts else {}
        for address, codes in allowed.items():
            document = after.sources.resources[address]
            layers = Layers(after, address, as_override=True) if self._allows_alone(after, address) else None
            data = with_listed(layers.seen if layers else document.data, "allow", codes)
            texts[document.file] = rewrite(document, layers.giving(data) if layers else data)
        told = [
            one
            for key, merge in self._merges.items()
            if self._file_of(key) in edits
            for one in merge.diagnostics
        ]
        diagnostics = [*self._problems, *told, *advice(before, after, self._live, edits)]
        masker = Masker({"before": dict(before.desired.sensitive), "after": dict(after.desired.sensitive)})
        is_shared = bool(texts.keys() - {SETTINGS_FILE}) and bool(before.sources.resources)
        if self._twins.ids:
            texts[SETTINGS_FILE] = after.settings_text
        return Pulled(
            texts=dict(sorted(texts.items())),
            new_files=frozenset(texts.keys() - before.users.keys() - {SETTINGS_FILE}),
            variables=tuple(sorted({name for edit in edits.values() for name in edit.variables})),
            secrets=tuple(sorted({name for edit in edits.values() for name in edit.secrets})),
            accepted=tuple(sorted({name for edit in edits.values() for name, _ in edit.accepted})),
            allowed=allowed,
            paired=self._twins.ids,
            differences=tuple(self._differences),
            subscriptions=tuple(map(masker.text, new_subscriptions(before, after))),
            reaches=tuple(reached(before, after)) if is_shared and not self._manner.as_override else (),
            skipped=tuple(
                Skipped(key, masker.text(self._live.resources[key].content.name), reason)
                for key, reason in self._scope.skipped.items()
            ),
            unmanaged=self._scope.unmanaged,
            notes=new_notes(self._taken(), after.desired, self._live),
            diagnostics=in_order(masker.diagnostics(diagnostics)),
        )
