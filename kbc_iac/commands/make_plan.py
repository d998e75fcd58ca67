"""The pipeline up to the plan: fetch, check and compare."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache

from kbc_iac.commands.connect import connect
from kbc_iac.commands.fork import forked, usable_cores
from kbc_iac.commands.project import Project
from kbc_iac.engine.plan import make_plan
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.check import check
from kbc_iac.kinds.configuration.check.environment_needs import check_readiness
from kbc_iac.kinds.configuration.check.lost_tables import check_lost_tables
from kbc_iac.kinds.configuration.check.undone_hotfixes import check_undone_edits, edited_twice_outside
from kbc_iac.kinds.configuration.check.unknown_components import check_components
from kbc_iac.kinds.configuration.fetch import fetch_live
from kbc_iac.kinds.configuration.fetch.new_components import look_up_components, new_components
from kbc_iac.kinds.configuration.fetch.version_history import History
from kbc_iac.model.desired import Desired
from kbc_iac.model.live import Live
from kbc_iac.model.new_components import NewComponents
from kbc_iac.model.plan import Plan, PlanOptions


@contextmanager
def planning(project: Project, options: PlanOptions) -> Iterator[tuple[Session, Plan]]:
    """The plan, and the session to apply it in."""
    with ExitStack() as stack:

        def fetch() -> tuple[Session, Live]:
            session = stack.enter_context(connect(project))
            return session, fetch_live(session, project.owner, project.pulled)

        # Where loading is quick, a mistake in the files is reported before any request.
        if not project.workspace.is_large:
            desired, (session, live) = project.desired, fetch()
        else:
            with ThreadPoolExecutor(1) as pool:
                fetching = pool.submit(fetch)
                desired, (session, live) = project.desired, fetching.result()
        yield session, _checked_plan(lambda: session, desired, live, options)


def planned(project: Project, options: PlanOptions) -> Plan:
    """With no session to keep, a large project is fetched on another core."""

    def fetch() -> Live:
        with connect(project) as session:
            return fetch_live(session, project.owner, project.pulled)

    if project.workspace.is_large and usable_cores() > 1:
        with forked(fetch) as fetched:
            desired, live = project.desired, fetched()
        with ExitStack() as stack:
            return _checked_plan(cache(lambda: stack.enter_context(connect(project))), desired, live, options)
    with planning(project, options) as (_, plan):
        return plan


def plan_changes(session: Session, desired: Desired, options: PlanOptions) -> Plan:
    return _checked_plan(
        lambda: session, desired, fetch_live(session, desired.owner, desired.pulled), options
    )


def _checked_plan(session: Callable[[], Session], desired: Desired, live: Live, options: PlanOptions) -> Plan:
    """Few plans need to read more than `live`, so the session is opened only on demand."""
    unknown = new_components(desired, live)
    new = look_up_components(session(), unknown) if unknown else NewComponents()
    live = replace(live, components={**live.components, **new.found})
    findings = [*check(desired, live), *check_readiness(desired, live), *check_components(desired, new)]
    plan = make_plan(desired, live, options, findings)
    # These depend on the changes, and are rare. Planning again masks them as it does all the others.
    later = list(check_lost_tables(plan.changes, desired, live))
    for change in plan.changes:
        if found := edited_twice_outside(change):
            later += check_undone_edits(
                change, History(session(), desired.owner).outside_edits(found), desired
            )
    return make_plan(desired, live, options, [*findings, *later]) if later else plan
