"""What a managed configuration should become: its file, with the changes that were made outside."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from kbc_iac.compare.differences import differences
from kbc_iac.compare.equality import same
from kbc_iac.compare.ignored_paths import keeping_ignored
from kbc_iac.compare.three_way_merge import Merged, includes_changes, merge
from kbc_iac.engine.plan.keep_or_rotate_secrets import WithCiphers, with_ciphers
from kbc_iac.kinds.configuration.live import LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS, comparable, fingerprint, ignored_in
from kbc_iac.kinds.configuration.plan.trash import our_deletion
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.component_ids import SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, error, warning
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, by_index, dig, item_ids
from kbc_iac.model.live import Version
from kbc_iac.model.secrets import secret_name, secrets_in
from kbc_iac.pulling.describing import changed_fields
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.secrets import is_secret
from kbc_iac.pulling.twins import is_untouched

# The versions that others have made since the last apply, newest first.
OutsideVersions: TypeAlias = Callable[[LiveConfig], Iterable[tuple[Version, Config]]]

_FILES_WIN = "run `kbc-iac apply --overwrite-drift` to make the files win"


@dataclass(frozen=True)
class Merge:
    """Both sides are spelled as they are compared, so that they differ only where something changed."""

    before: Config
    after: Config | None  # with live ciphers; None if it was deleted outside
    secrets: Mapping[JsonPath, str | None] = field(default_factory=dict)  # None: written as it is
    diagnostics: tuple[Diagnostic, ...] = ()  # to tell once it is in the files


class AlreadyHeld(NamedTuple):
    """The file says what is live."""

    config: Config  # with live ciphers


class Difference(NamedTuple):
    """Between a file and a twin that it was never applied to. It is shown, and not merged."""

    address: str
    fields: list[str]


class Merger:
    def __init__(
        self, directory: Directory, live: LiveConfigs, outside_versions: OutsideVersions, *, as_override: bool
    ) -> None:
        self._as_override = as_override
        self._is_untouched = is_untouched(live)
        self._directory = directory
        self._desired = directory.desired
        self._live = live
        self._outside_versions = outside_versions

    def merge(self, resource: ConfigResource) -> Merge | AlreadyHeld | Difference | None:
        """None if nothing was changed outside. A conflict raises."""
        found = self._live.resources.get(resource.content.key)
        if found is None:
            return self._deleted(resource)
        if found.overwritten:
            found = replace(found, content=found.overwritten)
        ignore, baseline = ignored_in(resource), found.base
        if baseline is found.content:  # as most are
            return None
        live = comparable(found.content, ignore)
        if baseline and same(comparable(baseline, ignore), live):
            return None
        bound = self.bind(resource.content, found)
        if same(comparable(bound.as_applied, ignore), live):
            return AlreadyHeld(bound.as_applied)
        ours = comparable(bound.as_live, ignore)
        if not (found.baseline or found.pulled) and self._is_twin(resource):
            return Difference(resource.address, changed_fields(ours, live, self._desired.sensitive))
        if baseline:
            merged, told = self._three_way(resource, found, comparable(baseline, ignore), ours, live), []
        else:
            merged, told = live, list(self._overwritten(resource, found, bound, ours, live))
        after = _restored(merged, resource)
        if self._is_switched_on(after):
            after = switched_off(after)
            told.append(switched_on(resource, self._desired.environment))
        names = _secret_names(resource.content, bound.as_live, after)
        return Merge(spelled_out(resource), after, names, tuple(told))

    def bind(self, config: Config, found: LiveConfig) -> WithCiphers[Config]:
        return with_ciphers(config, found, found.base, self._desired)

    def changed_after_removal(self, key: ResourceKey) -> Iterator[Diagnostic]:
        """A conflict too: the files have deleted what someone else has changed."""
        found = self._live.resources[key]
        baseline = found.base
        ignore = found.record.ignore if found.record else OAUTH_POINTERS
        if not baseline or not same(comparable(baseline, ignore), comparable(found.content, ignore)):
            message = f"{self._live.address_of(key)} was removed from the files, and changed in Keboola"
            yield error("conflict", message, f"`kbc-iac pull --only {key}` brings it back; or {_FILES_WIN}")

    def _three_way(
        self,
        resource: ConfigResource,
        found: LiveConfig,
        base: JsonObject,
        ours: JsonObject,
        live: JsonObject,
    ) -> JsonObject:
        merged = _confirmed(base, merge(base, ours, live), live)
        if merged.conflicts:
            # An earlier pull may have taken in part of the changes. What it took is no edit of the files.
            versions = (
                comparable(edited, ignored_in(resource)) for _, edited in self._outside_versions(found)
            )
            pulled = next((one for one in versions if includes_changes(base, ours, one)), base)
            merged = _confirmed(base, merge(pulled, ours, live), live)
        if not merged.conflicts:
            document: JsonObject = merged.value
            return document
        raise KbcIacError(*self._conflicts(resource, ours, live, merged.conflicts))

    def _conflicts(
        self, resource: ConfigResource, ours: JsonObject, live: JsonObject, paths: Sequence[JsonPath]
    ) -> Iterator[Diagnostic]:
        start = f"{resource.address} was changed on both sides"
        place = resource.place(by_index(resource.content.document(), paths[0]))
        # Comparing such items by position would pair one table or job with another.
        lists = [path for path in paths if _has_items_without_ids(dig(ours, *by_index(ours, path)))]
        for path in dict.fromkeys(lists):
            message = f"{start}: the changes to the list {'.'.join(map(str, path))} cannot be combined"
            hint = (
                "`kbc-iac drift` shows Keboola's change; write the list that you want in the file, "
                "and run `kbc-iac apply --overwrite-drift`"
            )
            yield error("conflict", message, hint, place)
        fields = [path for path in paths if path not in lists]
        for text in changed_fields(ours, live, self._desired.sensitive, fields) if fields else ():
            hint = f"write Keboola's value in the file and pull again, or {_FILES_WIN}"
            yield error("conflict", f"{start}: {text}", hint, place)

    def _overwritten(
        self,
        resource: ConfigResource,
        found: LiveConfig,
        bound: WithCiphers[Config],
        ours: JsonObject,
        live: JsonObject,
    ) -> Iterator[Diagnostic]:
        """With no baseline, only the record's fingerprint can tell that the files held no edit."""
        if self._gets_first_override(resource):
            return
        record, applied = found.record, bound.as_applied
        if record and (fingerprint(applied, record.ignore), applied.folder) == (
            record.fingerprint,
            record.folder,
        ):
            return
        hint = "nothing shows what was last applied; if that was an edit of yours, make it again"
        for text in changed_fields(ours, live, self._desired.sensitive, in_full=True):
            message = f"{resource.address} now has Keboola's value. Until this pull, {text.replace(' is ', ' was ', 1)}"
            yield warning("overwritten", message, hint, resource.place(()))

    def _deleted(self, resource: ConfigResource) -> Merge | Difference | None:
        trashed = self._live.trash.get(resource.content.key)
        if trashed is None or our_deletion(resource.content.key, self._live):
            return None
        if self._is_untouched and self._is_twin(resource):
            return Difference(resource.address, ["it is in the trash"])
        ignore = (*ignored_in(resource), ("folder",))  # the trash does not tell the folder
        bound = with_ciphers(resource.content, trashed, None, self._desired)
        if resource.protect and not self._as_override:
            raise kept(resource, "it is protected")
        if not same(comparable(bound.as_live, ignore), comparable(trashed.content, ignore)):
            raise kept(resource, "its file differs from what was deleted")
        return Merge(spelled_out(resource), None)

    def _is_twin(self, resource: ConfigResource) -> bool:
        """Whether the file may hold another project's values. A sandbox beside a real project has none to lose."""
        here = self._directory.environment
        others = self._directory.sharing(self._directory.definer(resource))
        return not self._as_override and (
            resource.address in here.ids or any(here.sandbox or not other.sandbox for other in others)
        )

    def _gets_first_override(self, resource: ConfigResource) -> bool:
        """Then the file's own values stay for the other environments, and nothing is overwritten."""
        address = self._directory.definer(resource)
        own = dig(self._directory.sources.resources[address].data, "overrides", self._desired.environment)
        return self._as_override and not own and bool(self._directory.sharing(address))

    def _is_switched_on(self, config: Config) -> bool:
        return self._directory.environment.schedules == "off" and is_enabled_schedule(config)


def spelled_out(resource: ConfigResource) -> Config:
    return _restored(comparable(resource.content, ignored_in(resource)), resource)


def is_enabled_schedule(config: Config) -> bool:
    timing = dig(config.configuration, "schedule")
    return (
        config.key.component == SCHEDULER and isinstance(timing, dict) and timing.get("state") != "disabled"
    )


def switched_off(schedule: Config) -> Config:
    timing = {**schedule.configuration["schedule"], "state": "disabled"}
    return replace(schedule, configuration={**schedule.configuration, "schedule": timing})


def switched_on(resource: ConfigResource, environment: str) -> Diagnostic:
    message = f'{resource.address} is enabled in Keboola, and {environment} has `schedules = "off"`'
    return error("conflict", message, f"remove that setting, or {_FILES_WIN}", resource.place(()))


def kept(resource: ConfigResource, reason: str, *, is_deleted: bool = True) -> KbcIacError:
    """Variables and schedules also leave the files when their owner is deleted, or stops using them."""
    fate = (
        "was deleted in Keboola" if is_deleted else "is still in Keboola, but no longer belongs to its owner"
    )
    message = f"{resource.address} {fate}, and stays in the files because {reason}"
    hint = "remove it by hand, or run `kbc-iac apply --overwrite-drift` to bring it back"
    return KbcIacError(error("conflict", message, hint, resource.place(())))


def _has_items_without_ids(value: Json) -> bool:
    return isinstance(value, list) and item_ids(value) is None and isinstance(value[0], dict)


def _confirmed(base: JsonObject, merged: Merged, live: JsonObject) -> Merged:
    """A merge counts only if the next plan, which merges again, finds every outside change in it."""
    if merged.conflicts:
        return merged
    again = merge(base, merged.value, live)
    unsettled = tuple(difference.path for difference in differences(merged.value, again.value))
    return Merged(merged.value, again.conflicts or unsettled)


def _restored(document: JsonObject, resource: ConfigResource) -> Config:
    """With the file's own value wherever it ignores Keboola's."""
    config = Config.from_document(resource.content.key, {**resource.content.document(), **document})
    return keeping_ignored(config, resource.content, resource.ignore)


def _secret_names(written: Config, bound: Config, merged: Config) -> dict[JsonPath, str | None]:
    """A secret keeps its name where its cipher stayed or moved, and where only it was replaced."""
    names = {path: secret_name(value) for path, value in secrets_in(written.document()).items()}
    old = {path: value for path, value in secrets_in(bound.document()).items() if is_secret(value)}
    new = secrets_in(merged.document())
    known: dict[JsonPath, str | None] = {}
    for path, value in new.items():
        sources = [at for at in (path, *old) if at in old and old[at] == value]
        if not sources and names.get(path) and old.get(path) not in new.values():
            sources = [path]
        if sources:
            known[path] = names[sources[0]]
    # One name cannot stand for two ciphers.
    values: dict[str | None, object] = {}
    return {
        path: name
        for path, name in known.items()
        if not name or values.setdefault(name, new[path]) == new[path]
    }
