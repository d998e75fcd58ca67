"""Loads the files and fetches the project, then checks and compares them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from kbc_iac.commands.connect import connect
from kbc_iac.commands.fork import forked, usable_cores
from kbc_iac.commands.project import Project
from kbc_iac.engine.fetch import fetch_project
from kbc_iac.engine.plan.planner import make_plan
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.content import of_kind
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic
from kbc_iac.model.live import LiveProject
from kbc_iac.model.plan import Change, Plan, PlanOptions


@contextmanager
def planning(project: Project, options: PlanOptions) -> Iterator[tuple[Session, Plan]]:
    """Yields the plan, and the session to apply it in."""
    with ExitStack() as stack:

        def fetch() -> tuple[Session, LiveProject]:
            session = stack.enter_context(connect(project))
            return session, fetch_project(KINDS, session, project.owner, project.pulled)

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

    def fetch() -> LiveProject:
        with connect(project) as session:
            return fetch_project(KINDS, session, project.owner, project.pulled)

    if project.workspace.is_large and usable_cores() > 1:
        with forked(fetch) as fetched:
            desired, live = project.desired, fetched()
        with ExitStack() as stack:
            return _checked_plan(cache(lambda: stack.enter_context(connect(project))), desired, live, options)
    with planning(project, options) as (_, plan):
        return plan


def plan_changes(session: Session, desired: Desired, options: PlanOptions) -> Plan:
    live = fetch_project(KINDS, session, desired.owner, desired.pulled)
    return _checked_plan(lambda: session, desired, live, options)


def _checked_plan(
    session: Callable[[], Session], desired: Desired, live: LiveProject, options: PlanOptions
) -> Plan:
    def check(changes: Sequence[Change]) -> Iterator[Diagnostic]:
        for name, kind in KINDS.items():
            yield from kind.check(desired, live.by_kind[name], of_kind(name, changes), session)

    return make_plan(KINDS, desired, live, options, check)
