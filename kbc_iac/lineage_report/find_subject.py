"""Finds the nodes that a subject stands for: an address, a table's id or TABLE.COLUMN."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from kbc_iac.lineage_report.project_nodes import ProjectNodes
from kbc_iac.lineage_report.view import Node, TableNode
from kbc_iac.model.address import Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, fatal, location
from kbc_iac.model.storage_ids import BUCKET, TABLE, bucket_of

_Subjects = Mapping[str, Sequence[Node]]
_FORMS = "give an address such as config.orders, a table's id such as out.c-shop.orders, or TABLE.COLUMN"


def find_subject(name: str, projects: Sequence[ProjectNodes]) -> Sequence[Node]:
    """Returns its nodes in every environment. There are none for a resource that uses no table."""
    subjects: dict[str, list[Node]] = defaultdict(list)
    name = normalize_accents(name)
    for project in projects:
        for known, nodes in (*_tables(project, name), *_jobs(project)):
            subjects[known] += nodes
    if name not in subjects:
        raise _unknown(name, subjects, projects)
    return list(dict.fromkeys(subjects[name]))


def _tables(project: ProjectNodes, wanted: str) -> Iterator[tuple[str, Sequence[Node]]]:
    resources = project.desired.resources
    addresses = {key.id: item.address for key, item in resources.items() if key.kind in (BUCKET, TABLE)}
    for table, node in sorted(project.tables.items()):
        for name in filter(None, (table, addresses.get(table))):
            yield name, [node]
            yield from ((f"{name}.{column}", [part]) for column, part in project.columns[table].items())
            if wanted.startswith(f"{name}.") and project.ignores_case(table):
                typed = wanted.removeprefix(f"{name}.").lower()
                for column, part in project.columns[table].items():
                    if column.lower() == typed:
                        yield wanted, [part]
        for name in filter(None, (bucket_of(table), addresses.get(bucket_of(table)))):
            yield name, [node]


def _jobs(project: ProjectNodes) -> Iterator[tuple[str, Sequence[Node]]]:
    resources = project.desired.resources
    flows = project.data.flows
    for resource in resources.values():
        yield from ((address, []) for address in (resource.address, resource.address.root))
    for job in project.data.graph.jobs.values():
        if job.id.kind != "alias" and (address := project.names.address(job)):
            nodes = [project.jobs[job]] if job in project.jobs else []
            yield from ((name, nodes) for name in (address, Address(address).root))
    for key in flows.keys:
        jobs = (job for task in flows.flow(key).jobs for job in flows.jobs_of_task(key, task))
        yield resources[key].address, [project.jobs[job] for job in jobs if job in project.jobs]


def _unknown(name: str, subjects: _Subjects, projects: Sequence[ProjectNodes]) -> KbcIacError:
    table, _, column = name.rpartition(".")
    nodes = subjects.get(table, ())
    is_bucket = table.count(".") == 1 and not table.startswith(f"{TABLE}.")
    if is_bucket or not nodes or not isinstance(nodes[0], TableNode):
        return fatal("unknown-address", f'no file names "{name}"', _close_match(name, subjects))
    columns = [known.removeprefix(f"{table}.") for known in subjects if known.startswith(f"{table}.")]
    same_letters = [known for known in columns if known.lower() == column.lower()]
    hint = f'did you mean "{same_letters[0]}"?' if same_letters else did_you_mean(column, columns)
    way_out = f"`kbc-iac lineage {table}` traces the whole table"
    if all(isinstance(node, TableNode) and node.is_complete for node in nodes):
        return fatal("unknown-address", f'{table} has no column "{column}"', hint or way_out)
    reasons = (
        reason
        for project in projects
        for table_id, node in project.tables.items()
        if node in nodes and not node.is_complete
        for reason in _why_not_known(*project.shared_from.get(table_id, (project, table_id)))
    )
    message = f'cannot trace "{column}" in {table}, whose columns are not all known: '
    return fatal("unknown-address", message + "; ".join(dict.fromkeys(reasons)), f"{hint} {way_out}".lstrip())


def _why_not_known(project: ProjectNodes, table: str) -> Iterator[str]:
    producers = project.data.graph.producers(table)
    if not producers:
        yield "nothing in these files writes or declares it"
    for job in producers:
        node, output, analysis = project.job(job), job.output_to(table), project.data.analysis(job)
        if project.data.written(job, table).is_complete:
            continue
        reason, path = f"{node.name} does not list the columns that it writes", output.path if output else ()
        if analysis and output and (result := analysis.tables.get(output.source or "")):
            reason = f"the SQL of {node.name} does not settle them"
            path = job.path_of(result.line) if result.line else path
        place = project.place(job, path)
        if node.not_analysed:
            reason = f"the SQL of {node.name} is not analysed: {node.not_analysed.reason}"
            place = node.not_analysed.place
        yield f"{reason} ({location(place)})" if place else reason


def _close_match(name: str, subjects: _Subjects) -> str:
    if longer := [known for known in subjects if known.endswith(f".{name}")]:
        shortest = min(longer, key=lambda known: known.count("."))
        return f'did you mean "{shortest}"?'
    # Comparing is slow, and a project can have many thousands of columns.
    alike = (known for known in subjects if known.count(".") <= max(name.count("."), 2))
    return did_you_mean(name, alike, _FORMS)
