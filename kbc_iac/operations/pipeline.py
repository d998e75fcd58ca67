"""The pipeline up to the plan: fetch, check and compare."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from kbc_iac.checking import check
from kbc_iac.checking.components import check_components
from kbc_iac.checking.lost_tables import check_lost_tables
from kbc_iac.checking.readiness import check_readiness
from kbc_iac.fetching import fetch_live
from kbc_iac.fetching.components import look_up_components, new_components
from kbc_iac.keboola.session import Session
from kbc_iac.model.desired import Desired
from kbc_iac.model.live import Live
from kbc_iac.model.new_components import NewComponents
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
        yield session, _plan_in(session, desired, live, options)


def planned(project: Project, options: PlanOptions) -> Plan:
    """With no session to keep, a large project is fetched on another core."""

    def fetch() -> Live:
        with connect(project) as session:
            return fetch_live(session, project.owner)

    if project.workspace.is_large and usable_cores() > 1:
        with forked(fetch) as fetched:
            desired, live = project.desired, fetched()
        if not new_components(desired, live):
            return _checked_plan(desired, live, NewComponents(), options)
        with connect(project) as session:
            return _plan_in(session, desired, live, options)
    with planning(project, options) as (_, plan):
        return plan


def plan_changes(session: Session, desired: Desired, options: PlanOptions) -> Plan:
    return _plan_in(session, desired, fetch_live(session, desired.owner), options)


def _plan_in(session: Session, desired: Desired, live: Live, options: PlanOptions) -> Plan:
    return _checked_plan(desired, live, look_up_components(session, new_components(desired, live)), options)


def _checked_plan(desired: Desired, live: Live, new: NewComponents, options: PlanOptions) -> Plan:
    live = replace(live, components={**live.components, **new.found})
    findings = [*check(desired, live), *check_readiness(desired, live), *check_components(desired, new)]
    plan = make_plan(desired, live, options, findings)
    # These depend on the changes, and are rare. Planning again masks them as it does all the others.
    lost = list(check_lost_tables(plan.changes, desired, live))
    return make_plan(desired, live, options, [*findings, *lost]) if lost else plan
