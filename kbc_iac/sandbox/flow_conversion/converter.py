"""Converts the legacy flows of a project's production, each of them whole or not at all."""

from collections.abc import Sequence
from dataclasses import dataclass

from kbc_iac.sandbox.errors import ApiError, SandboxError
from kbc_iac.sandbox.flow_conversion.clones import clone_schedules, clone_subscriptions, clone_triggers
from kbc_iac.sandbox.flow_conversion.components import CONDITIONAL_FLOW, LEGACY_FLOW
from kbc_iac.sandbox.flow_conversion.flow_body import conditional_body
from kbc_iac.sandbox.flow_conversion.parents import repoint_parents
from kbc_iac.sandbox.projects import Project
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_configurations import CONTENT, FOLDER_KEY, Configs, pick, with_new_ids


def convert_flows(root: Node, project: Project, flow_ids: Sequence[str], quirks: Quirks) -> dict[str, str]:
    """Converts these legacy flows, or all if none is given. Returns what happened to each."""
    author = {"id": root.next_id(), "description": "flow migration"}
    configs = Configs(project.branch(), author, quirks)
    flows = {flow["id"]: flow for flow in configs.all(LEGACY_FLOW)}
    if unknown := [flow_id for flow_id in flow_ids if flow_id not in flows]:
        choices = f"Its legacy flows are: {', '.join(flows)}." if flows else "It has none at all."
        raise SandboxError(f'The sandbox has no legacy flow with the id "{unknown[0]}". {choices}')
    chosen = dict.fromkeys(flow_ids or flows)
    if project.is_protected:
        return dict.fromkeys(chosen, "refused: the default branch is protected")
    converter = _Converter(root, project, configs)
    outcomes = {flow_id: converter.attempt(flows[flow_id]) for flow_id in chosen}
    repoint_parents(configs, chosen)
    return outcomes


@dataclass(frozen=True)
class _Converter:
    root: Node
    project: Project
    configs: Configs

    def attempt(self, old: Document) -> str:
        if self.configs.find_live(CONDITIONAL_FLOW, old["id"]):
            return "skipped: a conditional flow of this id exists"
        try:
            with self.root.savepoint():
                self._convert(old)
        except ApiError as refusal:
            return f"refused: {refusal}"
        return "converted"

    def _convert(self, old: Document) -> None:
        new = self.configs.new(CONDITIONAL_FLOW, old["id"], pick(old, *CONTENT))
        new["configuration"] = conditional_body(old["configuration"])
        if self.configs.quirks.conversion_copies_folder:
            self._copy_folder(old, new)
        self.configs.commit(new, "Converted from a legacy flow")
        clone_schedules(self.project, self.configs, old["id"])
        clone_triggers(self.root, self.project, old["id"], self.configs.author)
        clone_subscriptions(self.root, self.project, old["id"])
        if not old["isDisabled"]:
            self.configs.commit(old | {"isDisabled": True}, "Disabled after its conversion")

    def _copy_folder(self, old: Document, new: Document) -> None:
        folder = [entry for entry in old["metadata"] if entry["key"] == FOLDER_KEY]
        taken_over = [entry for entry in new["metadata"] if entry["key"] != FOLDER_KEY]  # from the trash
        new.update(folder=old["folder"], metadata=taken_over + with_new_ids(folder, self.root))
