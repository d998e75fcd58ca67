"""Plans several environments at once. If one of them fails, the others are still planned."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from kbc_iac.commands.connect import connect
from kbc_iac.commands.make_plan import plan_in_session
from kbc_iac.commands.project import Project
from kbc_iac.commands.use_all_cores import on_all_cores
from kbc_iac.engine.apply.applier import check_ready
from kbc_iac.keboola.connection_pool import Connections
from kbc_iac.kinds import KINDS
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError, diagnostics_of
from kbc_iac.model.plan import PlanAttempt, PlanOptions
from kbc_iac.model.progress import with_progress

# How many projects one process plans at a time. That keeps its core busy, and more would only open connections.
MAX_AT_ONCE = 6


def plan_fleet(
    projects: Sequence[Project], options: PlanOptions, *, to_apply: bool = False
) -> list[PlanAttempt]:
    """Plans several environments in parallel, and returns the plan or the errors of each, in the order given.

    Pass `to_apply` if the plans will be applied. That also checks whether apply would refuse them, and keeps
    their desired resources, which are otherwise dropped because they are slow to send between processes.
    """
    with suppress(KbcIacError):  # before any fork, so that the files are read once and shared
        _ = projects[0].desired
    attempts = on_all_cores(partial(_plan_share, options=options, to_apply=to_apply), projects)
    return [
        replace(attempt, plan=replace(attempt.plan, desired=project.desired))
        if to_apply and attempt.plan
        else attempt
        for project, attempt in zip(projects, attempts, strict=True)
    ]


def _plan_share(projects: Sequence[Project], options: PlanOptions, *, to_apply: bool) -> list[PlanAttempt]:
    pool, connections = ThreadPoolExecutor(MAX_AT_ONCE), Connections()
    try:
        futures = []
        for project in with_progress("Planning the environments", projects):
            # Threads cannot compile side by side, so a project's requests go out while the next is compiled.
            try:
                desired = project.desired
            except KbcIacError as failure:
                futures.append(pool.submit(PlanAttempt, project.environment.name, None, failure.diagnostics))
            else:
                future = pool.submit(_attempt, project, desired, options, connections, to_apply=to_apply)
                futures.append(future)
        return [future.result() for future in with_progress("Waiting for Keboola", futures)]
    finally:
        pool.shutdown(cancel_futures=True)
        connections.close()


def _attempt(
    project: Project, desired: Desired, options: PlanOptions, connections: Connections, *, to_apply: bool
) -> PlanAttempt:
    plan, failure = None, tuple[Diagnostic, ...]()
    try:
        with connect(project, connections) as session:
            plan = plan_in_session(session, desired, options)
            if to_apply:
                check_ready(KINDS, session, plan, project.workspace.environ)
    except (KbcIacError, OSError) as error:
        failure = diagnostics_of(error)
    plan = plan and replace(plan, desired=replace(desired, resources={}))
    return PlanAttempt(project.environment.name, plan, failure)
