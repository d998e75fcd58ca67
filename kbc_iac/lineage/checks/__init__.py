"""The findings about tables and columns. All are warnings, and each is raised only where it is certain."""

from collections.abc import Collection, Iterable, Iterator

from kbc_iac.lineage.checks.flow_order import check_flow_order
from kbc_iac.lineage.checks.inputs import check_inputs
from kbc_iac.lineage.checks.outputs import check_outputs
from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.job_names import JobNames
from kbc_iac.lineage.jobs import Job
from kbc_iac.model.check_findings import Finding
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.desired import Resource
from kbc_iac.model.progress import with_progress


def check_data_flow(
    data: DataFlow, names: JobNames, jobs: Iterable[Job], flows: Collection[ResourceKey]
) -> Iterator[tuple[Resource, Finding]]:
    """Checks those of the jobs and flows that have a file. A job reports each subject once, where it first occurs."""
    # In this order a job's inputs are known, and its SQL is parsed only once.
    for job in with_progress("Checking tables and columns", data.graph.upstream_first(jobs)):
        if resource := names.resources.get(job.key):
            first: dict[str, Finding] = {}
            for finding in (*check_inputs(job, data, names), *check_outputs(job, data, names)):
                first.setdefault(finding.allow_entry, finding)
            yield from ((resource, finding) for finding in first.values())
    for key in flows:
        if resource := names.resources.get(key):
            yield from ((resource, finding) for finding in check_flow_order(resource, data))
