"""Builds the graph of tables from the files and the live project, and runs its checks for each command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from kbc_iac.compare.mask_secrets import sensitive_scalars
from kbc_iac.flows.prepare_job import Configs
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.lineage.checks import check_data_flow
from kbc_iac.lineage.checks.orphans import check_orphans
from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.graph import TableGraph, Tables
from kbc_iac.lineage.job_names import JobNames
from kbc_iac.lineage.trace_changes import Trace
from kbc_iac.model.check_findings import Finding, to_diagnostics
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import CONFIG, ResourceKey, of_kind
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.impact import Consequences
from kbc_iac.model.plan import BOOKKEEPING, Change
from kbc_iac.model.storage_ids import TABLE
from kbc_iac.model.table_outline import TableOutline


def data_flow_of(
    desired: Desired, live: LiveConfigs | None = None, like: TableGraph | None = None
) -> tuple[DataFlow, JobNames]:
    """Returns the data flow of the files, laid over the live project if that is given. It reuses the jobs of `like`."""
    configs = {**(live.contents() if live else {}), **desired.of_kind(CONFIG).contents()}
    return DataFlow(_graph(desired, configs, _declared(desired), _stored(live), like)), _names(desired, live)


def all_data_findings(
    desired: Desired, live: LiveConfigs | None = None
) -> Iterator[tuple[Resource, Finding]]:
    """Checks the files alone, as `validate` does, and then again with the live project if that is given.

    Either may find what the other does not, since the files know nothing of Storage or of unmanaged configurations.
    """
    partly_known = {key for key, resource in desired.resources.items() if _ignores_data_flow(resource)}
    graph = None
    for project in (None, live) if live else (None,):
        data, names = data_flow_of(desired, project, like=graph)
        graph = data.graph
        jobs = (job for job in graph.jobs.values() if job.key not in partly_known)
        yield from check_data_flow(data, names, jobs, data.flows.keys)


def trace_plan(desired: Desired, live: LiveConfigs, changes: Sequence[Change]) -> Consequences:
    """Checks what a plan changes, and its neighbours. With no change it does nothing, and so parses no SQL."""
    changes = [
        item for item in changes if item.action not in BOOKKEEPING and item.key.kind in (CONFIG, TABLE)
    ]
    if not changes:
        return Consequences()
    before, after = _before_and_after(desired, live, changes)
    names = _names(desired, live)
    trace = Trace(before, after, names)
    changed_keys, changed_jobs = {change.key for change in changes}, set(trace.changed)
    flows = after.flows
    affected = [key for key in flows.keys if key in changed_keys or changed_jobs & flows.jobs_of_flow(key)]
    findings = list(to_diagnostics(check_data_flow(after, names, trace.reached, affected)))
    findings += check_orphans(trace.orphans, after, names)
    return Consequences(findings, trace.impacts(datetime.now(UTC)))


def trace_drift(desired: Desired, live: LiveConfigs) -> Consequences:
    """Reports each live producer that cannot load its table, because Storage has a column that it does not write."""
    stored = _stored(live)
    data = DataFlow(_graph(desired, live.contents(), _declared(desired), stored))
    producers = dict.fromkeys(job for table in stored or () for job in data.graph.producers(table))
    findings = check_data_flow(data, _names(desired, live), producers, ())
    return Consequences(list(to_diagnostics(pair for pair in findings if pair[1].code == "dropped-column")))


def _before_and_after(
    desired: Desired, live: LiveConfigs, changes: Sequence[Change]
) -> tuple[DataFlow, DataFlow]:
    """Returns the data flow of the project as it is, and as it will be once the changes are applied."""
    declared, stored, configs = _declared(desired), _stored(live), _with_triggers(live)
    changed_tables = {change.key.id for change in of_kind(TABLE, changes)}
    as_applied = {table: outline for table, outline in declared.items() if table not in changed_tables}
    before = DataFlow(_graph(desired, configs, as_applied, stored))
    new_configs, new_stored = _configs_after(configs, changes, live), _stored_after(stored, changes)
    return before, DataFlow(_graph(desired, new_configs, declared, new_stored, before.graph), before)


def _graph(
    desired: Desired,
    configs: Configs,
    declared: Tables,
    stored: Tables | None,
    before: TableGraph | None = None,
) -> TableGraph:
    return TableGraph(configs, declared, stored, before, sensitive_scalars(desired.sensitive))


def _ignores_data_flow(resource: Resource) -> bool:
    """Says whether a file leaves some of its mappings or code to Keboola's UI. Only a plan sees those."""
    return any({"storage", "blocks"}.intersection(pointer) for pointer in resource.ignore)


def _names(desired: Desired, live: LiveConfigs | None) -> JobNames:
    addresses = {key: resource.address for key, resource in desired.resources.items()}
    if live:
        addresses |= {key: live.address_of(key) for key in live.managed() if key not in addresses}
    return JobNames(desired.resources, addresses)


def _declared(desired: Desired) -> Tables:
    tables = desired.of_kind(TABLE).contents()
    return {key.id: TableOutline.from_document(table.document()) for key, table in tables.items()}


def _stored(live: LiveConfigs | None) -> Tables | None:
    """Returns the tables in Storage. They are production's, and a job in a branch writes to copies."""
    return live.services.tables if live and live.target.is_production else None


def _stored_after(stored: Tables | None, changes: Sequence[Change]) -> Tables | None:
    if stored is None:
        return None
    after = dict(stored)
    for change in of_kind(TABLE, changes):
        table, old, new = change.key.id, change.intent.before, change.intent.wanted
        if change.action == "delete":
            after.pop(table, None)
        elif old and new and table in after:
            kept = (name for name in after[table].columns if name in new.part_ids or name not in old.part_ids)
            after[table] = replace(after[table], columns=tuple(kept))
    return after


def _with_triggers(live: LiveConfigs) -> dict[ResourceKey, Config]:
    configs = live.contents()
    triggers = (live.services.triggers or {}).items()
    return configs | {
        key: replace(configs[key], triggers=listed) for key, listed in triggers if key in configs
    }


def _configs_after(
    before: Configs, changes: Sequence[Change], live: LiveConfigs
) -> dict[ResourceKey, Config]:
    after = dict(before)
    for change in of_kind(CONFIG, changes):
        old, new = change.intent.before, change.intent.wanted
        if change.replaces:
            after.pop(change.replaces, None)
        if change.action == "delete":
            after.pop(change.key, None)
        elif isinstance(new, Config):
            old_triggers = old.triggers if isinstance(old, Config) else ()
            managed = {trigger["id"] for trigger in (*new.triggers, *old_triggers)}
            listed = (live.services.triggers or {}).get(change.key, ())
            made_in_ui = (trigger for trigger in listed if trigger["id"] not in managed)
            after[change.key] = replace(new, triggers=(*new.triggers, *made_in_ui))
    return after
