"""Warns about a table that a plan stops writing: once in each reader's file, and once for the producer."""

from collections.abc import Iterable, Iterator

from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.job_names import JobNames
from kbc_iac.lineage.jobs import Job
from kbc_iac.lineage.orphaned_tables import Orphan
from kbc_iac.model.check_findings import to_diagnostics, warning_at
from kbc_iac.model.diagnostics import Diagnostic, warning

_HINT = "keep writing the table, or change what uses it"


def check_orphans(orphans: Iterable[Orphan], data: DataFlow, names: JobNames) -> Iterator[Diagnostic]:
    for table, producer, readers in orphans:
        writer = names.addresses.get(producer.key, producer.key)
        for reader in readers:
            if resource := names.resources.get(reader.key):
                name = names.name(reader)
                message = f"{name} reads {table}, which {writer} stops writing, so its rows go stale"
                finding = warning_at("orphaned-table", message, _HINT, data.tables_read(reader)[table], table)
                yield from to_diagnostics([(resource, finding)])
        resource = names.resources.get(producer.key)
        if not (resource and "table-loses-writer" in resource.allow):
            users = ", ".join(sorted({_with_its_name(reader, data, names) for reader in readers}))
            message = f"{writer} stops writing {table}, so no new data reaches {users}"
            yield warning("table-loses-writer", message, _HINT, resource.place(()) if resource else None)


def _with_its_name(reader: Job, data: DataFlow, names: JobNames) -> str:
    config = data.graph.configs.get(reader.key)
    if config and reader.key not in names.addresses:
        return f'{names.name(reader)} ("{config.name}", not managed here)'
    return names.name(reader)
