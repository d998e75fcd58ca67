"""Loads the files and fetches the project, then checks and compares them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from kbc_iac.commands.connect import connect
from kbc_iac.commands.project import Project
from kbc_iac.engine.fetch import READING, ProjectFetcher
from kbc_iac.engine.plan.planner import make_plan
from kbc_iac.keboola.session import Session
from kbc_iac.kinds import KINDS
from kbc_iac.model.content import CONFIG, of_kind
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, in_order
from kbc_iac.model.impact import Consequences
from kbc_iac.model.plan import Change, Plan, PlanOptions
from kbc_iac.model.progress import step


@contextmanager
def connect_and_plan(project: Project, options: PlanOptions) -> Iterator[tuple[Session, Plan]]:
    """Connects to Keboola and makes a plan. Yields the session too, so that the caller can apply the plan."""
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:

        def fetch() -> tuple[Session, ProjectFetcher]:
            session = stack.enter_context(connect(project))
            return session, ProjectFetcher(KINDS, session, project.owner, project.pulled)

        # A large project is fetched while it loads. In a small one, a mistake is reported before any request.
        fetching = pool.submit(fetch).result if project.workspace.is_large else fetch
        desired = project.desired
        with step(READING):
            session, fetcher = fetching()
        yield session, _check_and_plan(session, desired, fetcher, options)


def plan_project(project: Project, options: PlanOptions) -> Plan:
    with connect_and_plan(project, options) as (_, plan):
        return plan


def plan_in_session(session: Session, desired: Desired, options: PlanOptions) -> Plan:
    fetcher = ProjectFetcher(KINDS, session, desired.owner, desired.pulled)
    return _check_and_plan(session, desired, fetcher, options)


def with_running_flows(plan: Plan, session: Session) -> Plan:
    """Adds the warnings about running flows to a rollback or a saved plan, which pass no other check."""
    from kbc_iac.kinds.configuration.check_plan import check_running_flows

    running = check_running_flows(plan.desired, plan.changes, session)
    return replace(plan, diagnostics=in_order([*plan.diagnostics, *running]))


def _check_and_plan(
    session: Session, desired: Desired, fetcher: ProjectFetcher, options: PlanOptions
) -> Plan:
    live = fetcher.finish(desired.resources)

    def check(changes: Sequence[Change]) -> Iterator[Diagnostic]:
        for name, kind in KINDS.items():
            if name in live.by_kind:
                yield from kind.check(desired, live.by_kind[name], of_kind(name, changes), session)
            else:
                yield from kind.validate(desired)

    def trace(changes: Sequence[Change]) -> Consequences:
        if not (changes or options.is_drift_check):
            return Consequences()
        from kbc_iac.kinds.configuration.data_flow import trace_drift, trace_plan

        configs = live.by_kind[CONFIG]
        with step("Checking tables and columns"):
            return (
                trace_drift(desired, configs)
                if options.is_drift_check
                else trace_plan(desired, configs, changes)
            )

    return make_plan(KINDS, desired, live, options, check, trace=trace)
