"""Decides which legacy flows `migrate` rewrites, and what it has to say about each. Nothing is written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from kbc_iac.compare.mask_secrets import Masker
from kbc_iac.engine.edit.project_in_memory import Directory
from kbc_iac.flows.flow_graph import Flow
from kbc_iac.flows.migration.compare_runs import Compared, compare_runs
from kbc_iac.flows.migration.lost_features import lost_features
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.kinds.configuration.links import may_call_legacy_flow
from kbc_iac.kinds.configuration.migrate.convert_files import Conversion, convert
from kbc_iac.kinds.configuration.migrate.describe_changes import notes_on
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, LegacyFlow, find_legacy_files
from kbc_iac.kinds.configuration.migrate.needs_of_callers import Callers
from kbc_iac.kinds.configuration.migrate.new_steps import is_phase_filter, phase_filters
from kbc_iac.kinds.configuration.pull.decompile.flow_phases import fits_flow
from kbc_iac.model.component_ids import FLOW, FLOWS, other_form
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import Diagnostic, did_you_mean, error, fatal, note
from kbc_iac.model.json_values import Json, serialized
from kbc_iac.syntax.printable_text import short_list

_RAW_JSON = "it is raw JSON with no short form, so it may hold something that only a legacy flow knows"


@dataclass(frozen=True)
class MigratedFlow:
    addresses: Sequence[str]  # more than one if its file has `for_each`, or is in a module
    environments: Sequence[str]
    runs: int  # how many outcomes were simulated in each form
    is_exhaustive: bool
    changes: Sequence[str]  # what the user has accepted; empty if the flow behaves as it did
    notes: Sequence[str]


@dataclass
class Migrated:
    masker: Masker  # for all the text below, which may name a sensitive value
    texts: Mapping[str, str] = field(default_factory=dict)
    flows: list[MigratedFlow] = field(default_factory=list)
    assumptions: set[Assumption] = field(default_factory=set)
    suspects: Sequence[str] = ()  # other resources that hold the text keboola.orchestrator
    diagnostics: list[Diagnostic] = field(default_factory=list)


def plan_migration(
    environments: Sequence[Directory], address: str | None, *, accept_changes: bool
) -> Migrated:
    sensitive = {there.environment_name: dict(there.desired.sensitive) for there in environments}
    result = Migrated(Masker(sensitive))
    named = _flows_named(environments, address)
    files = []
    for file in find_legacy_files(environments):
        if not any(legacy.key in named for legacy in file.flows):
            continue
        if any(legacy.flow.jobs for legacy in file.flows):
            files.append(file)
        else:
            reason = "it has no enabled task, and a conditional flow needs one"
            message = f"{_name(file)} stays a legacy flow: {reason}"
            result.diagnostics.append(note("nothing-to-migrate", message, "", file.document.place(())))
    by_hand = {other_form(key) for key in named if key.component == FLOW} - _all_flows(environments).keys()
    judge = _Judge(environments, accept_changes=accept_changes)
    while True:
        conversion = convert(environments, files, by_hand)
        refused = dict(judge.refusals(conversion))
        if not refused:
            break
        result.diagnostics += refused.values()
        files = [file for file in files if file not in refused]
    result.texts = conversion.with_tests()
    for file in files:
        comparisons = judge.comparisons(file, conversion)
        result.assumptions.update(*(compared.assumptions for compared in comparisons))
        migrated = MigratedFlow(
            addresses=file.addresses,
            environments=list(dict.fromkeys(legacy.environment for legacy in file.flows)),
            runs=max(compared.runs for compared in comparisons),
            is_exhaustive=all(compared.is_exhaustive for compared in comparisons),
            changes=judge.changes(file, conversion),
            notes=notes_on(file, conversion),
        )
        result.flows.append(migrated)
    result.suspects = _other_mentions(conversion.after) if files else ()
    return result


class _Judge:
    """Compares the two forms of each flow. Flows that are alike, as in most environments, are simulated once."""

    def __init__(self, environments: Sequence[Directory], *, accept_changes: bool) -> None:
        self._callers = Callers(environments)
        self._accept_changes = accept_changes
        self._compared: dict[str, Compared] = {}

    def comparisons(self, file: LegacyFile, conversion: Conversion) -> list[Compared]:
        return [self._compare(legacy, conversion) for legacy in file.flows]

    def _compare(self, legacy: LegacyFlow, conversion: Conversion) -> Compared:
        old, new = legacy.flow, conversion.conditional(legacy)
        key = serialized([_without_jobs(old), _without_jobs(new), legacy.resource.task_ids])
        if key not in self._compared:
            self._compared[key] = compare_runs(old, new)
        return self._compared[key]

    def changes(self, file: LegacyFile, conversion: Conversion) -> list[str]:
        """Lists what would behave differently. A line names its environments, unless it holds in all."""
        places: dict[str, dict[str, None]] = {}
        other_filters = not all(map(is_phase_filter, phase_filters(file)))
        for legacy in file.flows:
            lines = [*self._compare(legacy, conversion).differences, *lost_features(legacy.flow)]
            lines += self._callers.unmet_needs(legacy)
            if other_filters and conversion.steps[file].line_up.joins_phases:
                lines.append("phases would join, so a `phase.id` filter other than == may match other tasks")
            if legacy.is_raw and not fits_flow(legacy.resource.content):
                lines.append(_RAW_JSON)
            for line in lines:
                places.setdefault(line, {})[legacy.environment] = None
        everywhere = len({legacy.environment for legacy in file.flows})
        return [
            line if len(names) == everywhere else f"in {short_list(list(names), 3)}, {line}"
            for line, names in places.items()
        ]

    def refusals(self, conversion: Conversion) -> Iterator[tuple[LegacyFile, Diagnostic]]:
        if conversion.failures:  # then there is nothing to simulate
            yield from ((file, _cannot_rewrite(file, reason)) for file, reason in conversion.failures.items())
            return
        for file in conversion.steps:
            comparisons = self.comparisons(file, conversion)
            if lost_orders := [compared.lost_order for compared in comparisons if compared.lost_order]:
                yield file, _cannot_rewrite(file, lost_orders[0])
            elif not self._accept_changes and (changes := self.changes(file, conversion)):
                yield file, _would_differ(file, changes, comparisons)


def _without_jobs(flow: Flow) -> Json:
    """Returns a flow's phases and tasks without what each task runs, which does not affect the comparison."""
    return [flow.body["phases"], [{**task, "task": None} for task in flow.body["tasks"]]]


def _cannot_rewrite(file: LegacyFile, reason: str) -> Diagnostic:
    hint = "simplify that, along with any override of it, or write the conditional flow by hand under the same id"
    message = f"{_name(file)} is left as it is: {reason}"
    return error("cannot-migrate", message, hint, file.document.place(("legacy",)))


def _would_differ(file: LegacyFile, changes: Sequence[str], comparisons: Sequence[Compared]) -> Diagnostic:
    hint = "if that is fine, pass --accept-changes"
    if any(compared.waits_longer for compared in comparisons):
        hint += "; or move each longer parallel branch to a flow of its own, and run that as one task"
    message = f"{_name(file)} is left as it is, since it would behave differently: {'; '.join(changes)}"
    return error("cannot-migrate", message, hint, file.document.place(("legacy",)))


def _name(file: LegacyFile) -> str:
    return short_list(file.addresses, 3)


def _all_flows(environments: Sequence[Directory]) -> dict[ResourceKey, set[str]]:
    """Returns each flow with its address, and that of the file or the instance that makes it."""
    flows: dict[ResourceKey, set[str]] = {}
    for there in environments:
        for key, resource in there.desired.resources.items():
            if key.component in FLOWS:
                flows.setdefault(key, set()).update((resource.address, there.defined_in(resource)))
    return flows


def _flows_named(environments: Sequence[Directory], address: str | None) -> set[ResourceKey]:
    flows = _all_flows(environments)
    if address is None:
        return set(flows)
    named = {key for key, addresses in flows.items() if normalize_accents(address) in addresses}
    if address and not named:
        known = set().union(*flows.values())
        hint = did_you_mean(address, known, "give a flow's address, such as flow.nightly")
        raise fatal("unknown-address", f'no file defines a flow "{address}"', hint)
    return named


def _other_mentions(environments: Sequence[Directory]) -> list[str]:
    resources = (resource for there in environments for resource in there.desired.resources.values())
    return sorted({resource.address for resource in resources if may_call_legacy_flow(resource.content)})
