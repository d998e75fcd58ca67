"""Plans several environments at once. One that fails does not hide the others."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from kbc_iac.commands.connect import connect
from kbc_iac.commands.fork import in_shares
from kbc_iac.commands.make_plan import plan_changes
from kbc_iac.commands.project import Project
from kbc_iac.engine.apply.applier import check_ready
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.kinds import KINDS
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import KbcIacError, diagnostics_of
from kbc_iac.model.plan import PlanAttempt, PlanOptions

# In one process: enough to keep its core busy, and each one more opens connections of its own.
MAX_AT_ONCE = 6


def plan_fleet(
    projects: Sequence[Project], options: PlanOptions, *, to_apply: bool = False
) -> list[PlanAttempt]:
    """In the order given. `to_apply` also finds out what apply would refuse, such as a missing secret."""
    with suppress(KbcIacError):  # before any fork, so that the files are read once and shared
        _ = projects[0].desired
    return in_shares(partial(_plan_share, options=options, to_apply=to_apply), projects)


def _plan_share(projects: Sequence[Project], options: PlanOptions, *, to_apply: bool) -> list[PlanAttempt]:
    pool, connections = ThreadPoolExecutor(MAX_AT_ONCE), Connections()
    try:
        futures = []
        for project in projects:
            # Threads cannot compile side by side, so each one's requests go out while the next is compiled.
            try:
                desired = project.desired
            except KbcIacError as failure:
                futures.append(pool.submit(PlanAttempt, project.environment.name, None, failure.diagnostics))
            else:
                futures.append(
                    pool.submit(_attempt, project, desired, options, connections, to_apply=to_apply)
                )
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)
        connections.close()


def _attempt(
    project: Project, desired: Desired, options: PlanOptions, connections: Connections, *, to_apply: bool
) -> PlanAttempt:
    plan = None
    try:
        with connect(project, connections) as session:
            plan = plan_changes(session, desired, options)
            if to_apply:
                check_ready(KINDS, session, plan, project.workspace.environ)
    except (KbcIacError, OSError) as failure:
        return PlanAttempt(project.environment.name, plan, diagnostics_of(failure))
    return PlanAttempt(project.environment.name, plan)
