"""The pipeline up to the plan: fetch, check and compare."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from kbc_iac.checking import check
from kbc_iac.checking.readiness import check_readiness
from kbc_iac.fetching import fetch_live
from kbc_iac.keboola.session import Session
from kbc_iac.model.desired import Desired
from kbc_iac.model.live import Live
from kbc_iac.model.plans import Plan, PlanOptions
from kbc_iac.operations.connecting import connect
from kbc_iac.operations.forking import forked, usable_cores
from kbc_iac.operations.project import Project
from kbc_iac.planning import make_plan


@contextmanager
def planning(project: Project, options: PlanOptions) -> Iterator[tuple[Session, Plan]]:
    """The plan, and the session to apply it in."""
    with ExitStack() as stack:

        def fetch() -> tuple[Session, Live]:
            session = stack.enter_context(connect(project))
            return session, fetch_live(session, project.owner)

        # Where loading is quick, or connecting writes, a mistake in the files is reported before any request.
        if project.workspace.create_branch or not project.workspace.is_large:
            desired, (session, live) = project.desired, fetch()
        else:
            with ThreadPoolExecutor(1) as pool:
                fetching = pool.submit(fetch)
                desired, (session, live) = project.desired, fetching.result()
        yield session, _checked_plan(desired, live, options)


def planned(project: Project, options: PlanOptions) -> Plan:
    """With no session to keep, a large project is fetched on another core."""

    def fetch() -> Live:
        with connect(project) as session:
            return fetch_live(session, project.owner)

    if project.workspace.is_large and usable_cores() > 1:
        with forked(fetch) as fetched:
            return _checked_plan(project.desired, fetched(), options)
    with planning(project, options) as (_, plan):
        return plan


def plan_changes(session: Session, desired: Desired, options: PlanOptions) -> Plan:
    return _checked_plan(desired, fetch_live(session, desired.owner), options)


def _checked_plan(desired: Desired, live: Live, options: PlanOptions) -> Plan:
    return make_plan(desired, live, options, [*check(desired, live), *check_readiness(desired, live)])
