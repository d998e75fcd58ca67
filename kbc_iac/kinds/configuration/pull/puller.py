"""Plugs configurations into `pull`: what to import, which file it goes in, and how it is written there."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse
from typing import Any

from kbc_iac.compare.ignored_paths import without_ignored
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.plan.keep_or_rotate_secrets import secret_entries, secret_uses
from kbc_iac.engine.pull.decompiled import Decompiled
from kbc_iac.engine.pull.kind_puller import Keys, Puller
from kbc_iac.engine.pull.resource_index import ResourceIndex
from kbc_iac.engine.pull.safe_unique_names import NewFile, NewFiles
from kbc_iac.kinds.configuration.check import all_findings
from kbc_iac.kinds.configuration.data_flow import all_data_findings
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.kinds.configuration.live import LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.load.schedules import with_schedule_off
from kbc_iac.kinds.configuration.normal_form import OAUTH_POINTERS, fingerprint
from kbc_iac.kinds.configuration.plan.triggers_and_notifications import with_triggers_and_notifications
from kbc_iac.kinds.configuration.pull.choose_file_and_folder import (
    address_in_owner,
    fits_address,
    row_keys,
    suggest_file,
    users_of_variables,
)
from kbc_iac.kinds.configuration.pull.converted_flows import ConvertedFlows
from kbc_iac.kinds.configuration.pull.decompile.flow_phases import fits_flow
from kbc_iac.kinds.configuration.pull.decompile.resource_file import decompile_file
from kbc_iac.kinds.configuration.pull.match_by_name import Twins
from kbc_iac.kinds.configuration.pull.readable_keys import file_keys
from kbc_iac.kinds.configuration.resource import ConfigResource, DesiredConfigs
from kbc_iac.model.address import Address
from kbc_iac.model.check_findings import Finding
from kbc_iac.model.component_ids import FLOWS, NEVER_COPIED, SCHEDULER, VARIABLES, bucket_name, other_form
from kbc_iac.model.configuration import TRIGGERS_AND_NOTIFICATIONS, Config
from kbc_iac.model.content import CONFIG, Content, ResourceKey
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, Place, error, fatal, warning
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, Pointer, by_index, dig, serialized
from kbc_iac.model.live import LiveResource
from kbc_iac.model.pull_notes import PullNote, attachment_digest
from kbc_iac.model.triggers_and_notifications import channel_of
from kbc_iac.syntax.read.document import parse_document

_PARTS = (VARIABLES, SCHEDULER)
_SECTIONS = ("schedules", *TRIGGERS_AND_NOTIFICATIONS, "variables", "configuration", "blocks")
_OAUTH = OAUTH_POINTERS[0]
# After a `$`, a placeholder would read as an escape.
_BUCKET = re.compile(r"(?<![\w$])(in|out)\.(c-[\w-]+)", re.ASCII)


class ConfigPuller(Puller[Config]):
    live: LiveConfigs
    spaced_lists = ("rows", "phases")
    sections = (*_SECTIONS, *spaced_lists)

    def __post_init__(self) -> None:
        self._as_fetched = self.live.resources
        self._converted = converted = ConvertedFlows(self.directory, self.live, self.options)
        self._twins = twins = Twins(converted.directory, converted.live)
        self.directory = twins.directory
        self.live = converted.live
        self.texts = converted.texts
        self._desired: DesiredConfigs = self.directory.desired.of_kind(CONFIG)
        self.paired = [*converted.paired, *twins.describe()]
        self.waiting = twins.waiting_files() | converted.waiting_files()
        self._history = VersionHistory(self.session, self._desired.owner)
        self.live = with_triggers_and_notifications(self._desired, self.live)
        if self.options.new:
            managed = (key for key in self._desired.resources if key in self.live.resources)
            subscribed = {key: self._with_all_subscriptions(key) for key in managed}
            self.live = replace(self.live, resources={**self.live.resources, **subscribed})
        for name in TRIGGERS_AND_NOTIFICATIONS:
            if cause := self.live.services.unread.get(name):
                message = f"{name} were not checked, and so not pulled: {cause}"
                self.problems.append(warning(f"{name}-not-checked", message))
        self.problems += (*converted.problems, *twins.errors())

    def skipped(self) -> dict[ResourceKey, str]:
        undecided = self._twins.undecided() - self._desired.resources.keys()
        reasons = dict.fromkeys(undecided, "it may belong to a file's twin") | super().skipped()
        retired = self._with_schedules(set(filter(self.rules.is_retired, self.live.resources)))
        reasons |= dict.fromkeys(retired, "left behind by a migration to a conditional flow")
        reasons |= dict.fromkeys(self.rules.replaces.values(), "the next apply migrates it")
        waiting = self._with_schedules(set(map(other_form, self._converted.left)))
        reasons |= dict.fromkeys(waiting, "Keboola has made it from a flow whose file is still a legacy one")
        return reasons | {key: why for key in self.live.resources if (why := NEVER_COPIED.get(key.component))}

    def _with_schedules(self, flows: set[ResourceKey]) -> set[ResourceKey]:
        return flows.union(*(self._twins.schedules[key] for key in flows)) - self._desired.resources.keys()

    def pulled_with(self, content: Config, live: Mapping[ResourceKey, Content]) -> set[ResourceKey]:
        if content.key.component in NEVER_COPIED:
            return set()
        return self.uses(content, live) | self._twins.schedules[content.key]

    def outside_versions(self, existing: LiveConfig) -> Iterable[Config]:
        return (config for _, config in self._history.outside_edits(existing))

    def deleted_outside(self, resource: Resource[Config]) -> LiveResource[Config] | None:
        trashed = super().deleted_outside(resource)
        folder = resource.content.folder  # the trash hides the folder
        return trashed and replace(trashed, content=replace(trashed.content, folder=folder))

    def apply_settings(self, resource: ConfigResource, content: Config) -> tuple[Config, list[Diagnostic]]:
        environment = self.directory.environment
        if environment.schedules != "off":
            return content, []
        off = with_schedule_off(replace(resource, content=content)).content
        if off == content:
            return content, []
        message = f'{resource.address} is enabled in Keboola, and {environment.name} has `schedules = "off"`'
        hint = f"remove that setting, or {self.files_win}"
        return off, [error("conflict", message, hint, resource.place(()))]

    def unused_parts(self, before: ResourceIndex, merged: Mapping[ResourceKey, Any]) -> Iterator[ResourceKey]:
        """Yields the variables configurations whose owner was deleted or no longer links to them."""
        for key, config in merged.items():
            if key.kind != CONFIG:
                continue
            for row_id in (None, *before.part_keys[key]):
                owner = config if row_id is None else config.row(row_id)
                variables = before.keys.get(f"{before.address(key, row_id)}.variables")
                if variables and not (owner and str(owner.configuration.get("variables_id")) == variables.id):
                    yield variables

    def files_removed_with(self, key: ResourceKey, address: Address) -> Iterator[str]:
        """Yields the test files of a flow, so that they are removed along with the flow."""
        if key.component not in FLOWS:
            return
        sources = self.directory.sources
        for file in filterfalse(sources.module_of, sources.tests):
            with suppress(KbcIacError):  # `kbc-iac test` reports it
                if dig(parse_document(self.directory.files.text(file), file).data, "flow") == address:
                    yield file

    def to_import(self, key: ResourceKey) -> Config:
        """Returns the content for a new file: without OAuth and, if never applied, with all its notifications."""
        existing = self.live.resources[key]
        config = (existing if existing.record else self._with_all_subscriptions(key)).content
        oauth = _oauth_pointers(config)
        return Config.from_document(key, without_ignored(config.document(), oauth)) if oauth else config

    def suggest_file(self, content: Config) -> NewFile:
        return suggest_file(content, self._file_keys[content.key])

    @cached_property
    def _file_keys(self) -> dict[ResourceKey, str]:
        """Weighs all names in the project, so that a file's key does not depend on what else is pulled with it."""
        return file_keys(self.live.contents().values())

    def place(self, keys: Sequence[ResourceKey], files: NewFiles, editable: Keys, raw: Keys) -> None:
        """Chooses a file for each imported configuration. Variables and schedules go in their owner's if they fit."""
        if not keys:
            return
        index = files.index
        owners = {key for key in (*editable, *keys) if key.component not in _PARTS}
        users = users_of_variables({**self.live.contents(), **index.contents})
        for key in sorted(keys, key=lambda key: key.component in _PARTS):  # an owner needs its address first
            config = index.contents[key]
            address = None if key in raw else address_in_owner(config, owners, users, files, self.directory)
            if address and address not in index.keys:
                index.add(key, address)
            else:
                kind = "flow" if key not in raw and fits_flow(config) else "config"
                files.add(key, self.suggest_file(config)._replace(kind=kind))

    def new_file_options(self, key: ResourceKey) -> tuple[JsonObject, list[Pointer]]:
        options, _ = super().new_file_options(key)
        if not (oauth := _oauth_pointers(self.live.resources[key].content)):
            return options, []
        # Once one row sets its authorisation, those of the other rows are no longer ignored by default.
        is_set = any(dig(row.document(), *_OAUTH) is not None for row in self.to_import(key).rows)
        return {**options, "oauth": True}, [pointer for pointer in oauth if is_set and pointer[0] == "rows"]

    def decompile(self, address: Address, index: ResourceIndex) -> Decompiled:
        if document := self.directory.documents.get(address):
            for key in index.by_file[address]:
                if not fits_address(index.contents[key], index.addresses[key]):
                    message = f"the short form of {index.addresses[key]} cannot express all that Keboola has"
                    hint = "write it as a `kind: config` of its own"
                    raise fatal("cannot-edit", message, hint, Place(document.file))
        return decompile_file(address, index)

    def part_keys(self, content: Config, address: Address) -> tuple[str, dict[str, str]]:
        resource = self._desired.resources.get(content.key)
        return row_keys(content, address, resource.row_ids if resource else {})

    def secret_words(self, content: Config, path: JsonPath, index: ResourceIndex) -> list[str]:
        key = content.key
        field = str(path[-1])
        if field == "value":  # a variable, as in {"name": "#token", "value": …}
            field = str(dig(content.document(), *by_index(content.document(), path[:-1]), "name"))
        is_only_set = index.addresses[key].is_part and len(index.part_keys[key]) <= 1
        names_row = path[0] == "rows" and not is_only_set
        return [index.part_keys[key][str(path[1])], field] if names_row else [field]

    def reference_inserter(self, index: ResourceIndex) -> Callable[[str], str]:
        """Returns a function that rewrites default bucket names in a text to use `${ref...}` placeholders."""
        buckets = {bucket_name(key): key for key in index.addresses if key.kind == CONFIG}

        def reference(match: re.Match[str]) -> str:
            if not (key := buckets.get(match[2])):
                return match[0]
            if match[1] == "in":
                return f"${{ref.{index.addresses[key]}.default_bucket}}"
            return f"{match[0].removesuffix(key.id)}${{ref.{index.addresses[key]}.id}}"

        return lambda text: _BUCKET.sub(reference, text) if ".c-" in text else text

    def findings(self, desired: Desired) -> Iterable[tuple[Resource, Finding]]:
        return (*all_findings(desired.of_kind(CONFIG), self.live), *all_data_findings(desired, self.live))

    def report(self, after: Directory) -> Mapping[str, Iterable[str]]:
        before = self._desired.contents()
        lines = []
        for key, resource in after.desired.of_kind(CONFIG).resources.items():
            for subscription in resource.content.notifications:
                if key not in before or subscription not in before[key].notifications:
                    to = "a webhook" if channel_of(subscription["to"]) == "webhook" else subscription["to"]
                    lines.append(f"{resource.address}: {subscription['event']} to {to}")
        return {
            "Migrated by Keboola. The next apply lets go of the legacy flow:": self._converted.report(),
            "Subscriptions now in the files. Taking one out unsubscribes it, even a personal one:": lines,
        }

    def note(self, key: ResourceKey, pulled: Config, after: Directory) -> PullNote:
        existing = self.live.resources[key]
        written = after.desired.resources[key].content
        # A new file has subscriptions that `existing` leaves out, since no file had them before.
        subscriptions = self._with_all_subscriptions(key).content.notifications
        taken = (subscription for subscription in subscriptions if subscription in written.notifications)
        attachments = (*existing.content.triggers, *existing.content.notifications, *taken)
        return PullNote(
            version=existing.version.number,
            fingerprint=fingerprint(self._as_fetched[key].content, OAUTH_POINTERS),
            folder=self._as_fetched[key].content.folder,
            disabled=existing.content.disabled,
            secrets=secret_entries(secret_uses(written, after.desired), pulled),
            attachments=tuple(sorted(set(map(attachment_digest, attachments)))),
        )

    def _with_all_subscriptions(self, key: ResourceKey) -> LiveConfig:
        existing = self.live.resources[key]
        if listed := (self.live.services.notifications or {}).get(key):
            return replace(existing, content=replace(existing.content, notifications=listed))
        return existing


def _oauth_pointers(config: Config) -> list[Pointer]:
    """Returns the paths of a configuration's OAuth authorisations, except those that come from the vault."""
    owners: dict[Pointer, Json] = {("rows", row.id): row.document() for row in config.rows}
    return [
        (*start, *_OAUTH)
        for start, owner in {**owners, (): config.document()}.items()
        if (oauth := dig(owner, *_OAUTH)) and "{{vault." not in serialized(oauth).replace(" ", "")
    ]
