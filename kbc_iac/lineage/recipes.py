"""Sums up how a job makes a table, so that a plan can tell which of a job's tables an edit may change."""

from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.jobs import Job
from kbc_iac.model.json_values import Json, leaves

_NO_EFFECT_ON_DATA = {"authorization", "runtime"}


def recipe(job: Job, table: str, data: DataFlow) -> Json:
    """Returns a value that differs between two versions of a job if they may write different rows to the table."""
    output = job.output_to(table)
    mapping = output.mapping if output else None
    return mapping, [(path, value) for path, value in leaves(job.body) if _may_affect_data(path)]


def _may_affect_data(path: tuple[str | int, ...]) -> bool:
    is_secret = any(str(step).startswith("#") for step in path)
    return (
        bool(path)
        and not is_secret
        and path[0] not in _NO_EFFECT_ON_DATA
        and path[:2] != ("storage", "output")
    )
