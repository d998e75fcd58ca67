"""The components of the two kinds of flow, and how a task or a schedule names a legacy one."""

from collections.abc import Container

LEGACY_FLOW = "keboola.orchestrator"
CONDITIONAL_FLOW = "keboola.flow"


def names_legacy_flow(job: object, id_key: str, flow_ids: Container[str]) -> bool:
    """Whether `job` runs one of these legacy flows. It may be anything, as Storage checks no body."""
    if not isinstance(job, dict):
        return False
    return job.get("componentId") == LEGACY_FLOW and str(job.get(id_key)) in flow_ids
