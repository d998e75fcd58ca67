"""Prepares a pull for the flows that Keboola has migrated.

The legacy file is rewritten as by `migrate`, which keeps its comments, placeholders and overrides. The ordinary
merge then brings in wherever Keboola's flow differs from that.
"""

from collections.abc import Iterator
from dataclasses import replace

from kbc_iac.compare.three_way_merge import merge
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.engine.plan.only_filter import matches, with_instances
from kbc_iac.engine.pull.kind_puller import PullOptions
from kbc_iac.flows.migration.same_terms import with_transition_ids_of
from kbc_iac.kinds.configuration.live import LiveConfig, LiveConfigs
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, find_legacy_files
from kbc_iac.kinds.configuration.normal_form import comparable, in_same_terms
from kbc_iac.kinds.configuration.plan.find_migrations import converted_outside
from kbc_iac.kinds.configuration.plan.migrated_outside import MigratedOutside
from kbc_iac.kinds.configuration.plan.schedule_copies import (
    find_copies,
    originals_to_remove,
    with_copies_noted,
)
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import other_form
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey
from kbc_iac.model.diagnostics import Diagnostic, error, warning
from kbc_iac.model.live import AsPulled
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS

_CODE = "migrated-outside"


class ConvertedFlows:
    def __init__(self, directory: Directory, live: LiveConfigs, options: PullOptions) -> None:
        self.directory = directory
        self.live = live
        self.texts: dict[str, str] = {}
        self.problems: list[Diagnostic] = []
        self.paired: list[str] = []
        self._legacy: DesiredConfigs = directory.desired.of_kind(CONFIG)
        converted = set(converted_outside(self._legacy, live)) & self._legacy.resources.keys()
        if selected := {key for key in converted if self._is_selected(key, options)}:
            self._rewrite_files(selected, options)
        self.rewritten = sorted(converted - self.directory.desired.resources.keys())
        self.left = converted.difference(self.rewritten)  # their files are still legacy ones
        self._pin_copies_of_schedules()
        flows = {other_form(key): self._to_merge(key) for key in self.rewritten}
        self.live = replace(self.live, resources={**self.live.resources, **flows})

    def report(self) -> Iterator[str]:
        return (f"{self._legacy.resources[key].address} is {other_form(key)}" for key in self.rewritten)

    def waiting_files(self) -> set[str]:
        """Returns the legacy files that stay, and those that start their flows, which must not get Keboola's."""
        desired = self.directory.desired.of_kind(CONFIG)
        return {desired.resources[key].address.root for key in MigratedOutside(desired, self.live).held}

    def _is_selected(self, key: ResourceKey, options: PullOptions) -> bool:
        resource = self._legacy.resources[key]
        sides = (resource.content, self.live.resources[other_form(key)].content)
        globs = with_instances(options.only or ["*"], self._legacy.resources.values())
        return any(matches(glob, resource.address, side) for glob in globs for side in sides)

    def _rewrite_files(self, keys: set[ResourceKey], options: PullOptions) -> None:
        from kbc_iac.kinds.configuration.migrate.convert_files import convert  # it loads the simulator

        here = self.directory
        environments = [here, *(there for there in here.in_other_environments if not there.errors)]
        files = [
            file
            for file in find_legacy_files(environments)
            if any(flow.key in keys and flow.environment == here.environment_name for flow in file.flows)
        ]
        if options.as_override or options.as_variables:
            reason = "a file is a legacy flow in every environment or in none"
            hint = "pull with neither --as-override nor --as-variables"
            self.problems += (_not_pulled(file, reason, hint) for file in files)
            return
        while (conversion := convert(environments, files, adds_phases=False)).failures:
            hint = "remove its file, and pull with --new to import Keboola's flow"
            self.problems += (_not_pulled(file, reason, hint) for file, reason in conversion.failures.items())
            files = [file for file in files if file not in conversion.failures]
        self.texts = conversion.with_tests()
        self.directory = here.with_texts(self.texts)
        self.problems += (problem for file in files for problem in _lost_subscription(file))

    def _pin_copies_of_schedules(self) -> None:
        desired = self.directory.desired.of_kind(CONFIG)
        if copies := find_copies(desired, self.live):
            ids = {str(desired.resources[key].address): copy.id for key, copy in copies.items()}
            self.directory = self.directory.with_ids(ids)
            self.paired = [f"{address} is {ids[address]}" for address in sorted(ids)]
            desired = self.directory.desired.of_kind(CONFIG)
        self.live = with_copies_noted(self.live, originals_to_remove(desired, self.live))

    def _to_merge(self, key: ResourceKey) -> LiveConfig:
        """Returns Keboola's flow as if it had been applied from the rewritten file, and then changed outside."""
        old = self.live.resources.get(key) or self.live.trash[key]
        new = self.live.resources[other_form(key)]
        rewritten: Config = self.directory.desired.resources[new.content.key].content
        if not new.pulled:
            return new
        # What was last applied, as a conditional flow: the rewritten file without the edits that are not applied yet.
        in_file = self._legacy.resources[key].content
        sides = map(in_same_terms, (in_file, rewritten, old.base or in_file))
        applied = merge(*(comparable(replace(side, triggers=(), notifications=())) for side in sides))
        if applied.conflicts:
            return new
        baseline = replace(new.pulled.baseline, content=Config.from_document(rewritten.key, applied.value))
        note = new.pulled.note.model_copy(update={"secrets": old.secret_entries})
        body = with_transition_ids_of(rewritten.configuration, new.content.configuration)
        content = replace(new.content, configuration=body, folder=new.content.folder or rewritten.folder)
        return replace(new, content=content, pulled=AsPulled(note, baseline))


def _not_pulled(file: LegacyFile, reason: str, hint: str) -> Diagnostic:
    message = f"Keboola has migrated {file.addresses[0]}, but its file was left as it is: {reason}"
    return error(_CODE, message, hint, file.document.place(("legacy",)))


def _lost_subscription(file: LegacyFile) -> Iterator[Diagnostic]:
    events = {item["event"] for flow in file.flows for item in flow.resource.content.notifications}
    if events.intersection(WARNING_EVENTS):
        flow = file.addresses[0]
        message = f"{flow} has lost its subscription to warnings, since a conditional flow sends none"
        hint = "to tell those people of a tolerated failure, "
        hint += "lead its transition to a phase with a `notify` task"
        yield warning("subscription-lost", message, hint, file.document.place(()))
