"""Points the tasks that run a legacy flow at the conditional flow of the same id."""

from collections.abc import Iterable

from kbc_iac.sandbox.flow_conversion.components import CONDITIONAL_FLOW, LEGACY_FLOW, names_legacy_flow
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import Configs


def repoint_parents(configs: Configs, flow_ids: Iterable[str]) -> None:
    replaced = {flow_id for flow_id in flow_ids if _is_replaced(configs, flow_id)}
    legacy_parents = [
        flow
        for flow in configs.all(LEGACY_FLOW)
        if not flow["isDisabled"] or configs.quirks.conversion_repoints_disabled_legacy_flows
    ]
    for parent in configs.all(CONDITIONAL_FLOW) + legacy_parents:
        if jobs := [job for job in _jobs(parent) if names_legacy_flow(job, "configId", replaced)]:
            for job in jobs:
                job["componentId"] = CONDITIONAL_FLOW
            configs.commit(parent, "Tasks pointed at converted flows")


def _is_replaced(configs: Configs, flow_id: str) -> bool:
    """A disabled new flow beside an enabled old one means that someone has gone back to the old one."""
    new = configs.find_live(CONDITIONAL_FLOW, flow_id)
    old = configs.require_live(LEGACY_FLOW, flow_id)
    return new is not None and (old["isDisabled"] or not new["isDisabled"])


def _jobs(flow: Document) -> list[Document]:
    tasks = flow["configuration"].get("tasks")
    if not isinstance(tasks, list):
        return []
    return [task["task"] for task in tasks if isinstance(task, dict) and "task" in task]
