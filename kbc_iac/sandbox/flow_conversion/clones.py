"""Gives a converted flow clones of the old flow's schedules, triggers and subscriptions. The old ones stay."""

from kbc_iac.sandbox.active_schedules import SCHEDULER_COMPONENT, activate_schedule, schedules_of
from kbc_iac.sandbox.branch_storage import Storage
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.flow_conversion.components import CONDITIONAL_FLOW, LEGACY_FLOW, names_legacy_flow
from kbc_iac.sandbox.projects import Project
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.stored_configurations import CONTENT, Configs, pick
from kbc_iac.sandbox.stored_tokens import project_tokens
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_WARNING_EVENT = "job-succeeded-with-warning"  # a conditional flow never ends with a warning
_COMPONENT_FIELD = "job.component.id"


def clone_schedules(project: Project, configs: Configs, flow_id: str) -> None:
    for old in configs.all(SCHEDULER_COMPONENT):
        body = old["configuration"]
        if not names_legacy_flow(body.get("target"), "configurationId", {flow_id}):
            continue
        clone = configs.new(SCHEDULER_COMPONENT, "", pick(old, *CONTENT))
        clone["configuration"] = body | {"target": body["target"] | {"componentId": CONDITIONAL_FLOW}}
        if not configs.quirks.cloned_schedule_keeps_name:
            clone["name"] = f"Schedule {clone['id']}"
        configs.commit(clone, "Configuration created")
        record = (schedules_of(project) / old["id"]).get()
        try:
            if record and Fields(body).object("schedule").text("state", "enabled") == "enabled":
                activate_schedule(project, clone["id"], clone, configs.quirks, token_id=record["tokenId"])
        except ApiError as error:
            raise ApiError(400, f'the schedule "{old["id"]}" cannot be activated: {error}') from None


def clone_triggers(root: Node, project: Project, flow_id: str, creator: Document) -> None:
    storage, triggers = Storage.production(root, project.id), project.data / "triggers"
    for old in triggers.all():
        if (old["component"], old["configurationId"]) != (LEGACY_FLOW, flow_id):
            continue
        tables = [watched for watched in old["tables"] if storage.table(watched["tableId"])]
        if not tables:
            continue
        # The converter's token belongs to no user, so it may not make such a trigger.
        personal = (token.id for token in project_tokens(root, project.id) if token.is_master)
        if old["runWithTokenId"] in personal:
            raise ApiError(400, f"the trigger {old['id']} runs with a person's token")
        clone: Document = old | {"id": str(root.next_id()), "lastRun": timestamp(), "creatorToken": creator}
        (triggers / clone["id"]).put(clone | {"component": CONDITIONAL_FLOW, "tables": tables})


def clone_subscriptions(root: Node, project: Project, flow_id: str) -> None:
    subscriptions = project.data / "subscriptions"
    branch_ids = {str(branch["id"]) for branch in project.branches.all()}
    for old in subscriptions.all():
        wanted = {rule["field"]: rule["value"] for rule in old["filters"] if rule["operator"] == "=="}
        if (wanted.get(_COMPONENT_FIELD), wanted.get("job.configuration.id")) != (LEGACY_FLOW, flow_id):
            continue
        is_for_deleted_branch = "branch.id" in wanted and wanted["branch.id"] not in branch_ids
        if old["event"] == _WARNING_EVENT or is_for_deleted_branch:
            continue
        filters = [
            rule | {"value": CONDITIONAL_FLOW} if rule["field"] == _COMPONENT_FIELD else rule
            for rule in old["filters"]
        ]
        clone: Document = old | {"id": str(root.next_id()), "filters": filters}
        (subscriptions / clone["id"]).put(clone)
