"""Makes the plan for `rollback`."""

from collections.abc import Sequence

from kbc_iac.commands.make_plan import with_running_flows
from kbc_iac.commands.project import Project
from kbc_iac.engine.fetch import ProjectFetcher
from kbc_iac.engine.rollback import plan_rollback, runs_to_undo
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.kinds.configuration.data_flow import trace_plan
from kbc_iac.model.content import CONFIG
from kbc_iac.model.desired import Desired
from kbc_iac.model.hinted_command import hinted_command
from kbc_iac.model.impact import Impact
from kbc_iac.model.plan import Change, Plan, PlanOptions


def plan_undo(
    project: Project, session: Session, to: str | None, options: PlanOptions, *, whole_rollout: bool = False
) -> Plan:
    """Plans to undo the last apply, or all after a given commit or run. Works even if a resource file is broken."""
    environment = project.environment.name
    max_deletes = project.workspace.settings.max_deletes
    no_files: Desired = Desired(project.owner, environment, {}, max_deletes, sensitive=project.sensitive)
    live = ProjectFetcher(KINDS, session, project.owner, confirming=()).finish()
    history_command = hinted_command(environment, session.target, "history")
    runs = runs_to_undo(live.journal, to, history_command, whole_rollout=whole_rollout)

    def impact_of(desired: Desired, changes: Sequence[Change]) -> Sequence[Impact]:
        return trace_plan(desired, live.by_kind[CONFIG], changes).impact

    plan = plan_rollback(KINDS, session, no_files, live, options, [run.number for run in runs], impact_of)
    return with_running_flows(plan, session)
