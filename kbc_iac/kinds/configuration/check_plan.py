"""Runs every check for a plan, and makes the few extra requests to Keboola that some checks need."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from kbc_iac.engine.fetch import READERS
from kbc_iac.keboola.components import component_detail, component_ids
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.check import check, check_environment
from kbc_iac.kinds.configuration.check.migrations import check_migrations
from kbc_iac.kinds.configuration.check.missing_in_project import TargetEnvironment
from kbc_iac.kinds.configuration.check.running_flows import changed_flows, flow_is_running, jobs_not_checked
from kbc_iac.kinds.configuration.check.undone_hotfixes import check_undone_edits, edited_twice_outside
from kbc_iac.kinds.configuration.fetch.read_branch import component_from
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.kinds.configuration.live import ConfigChange, LiveConfigs, NewComponents
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.desired import Desired
from kbc_iac.model.diagnostics import Diagnostic, KbcIacError
from kbc_iac.model.plan import Change

_BUILT_IN = {*FLOWS, SCHEDULER, SHARED_CODE, VARIABLES}


def check_plan(
    desired: DesiredConfigs, live: LiveConfigs, changes: Sequence[ConfigChange], session: Session
) -> Iterator[Diagnostic]:
    unknown = {key.component for key in desired.resources} - live.components.keys() - _BUILT_IN
    new = _look_up_components(session, sorted(unknown)) if unknown else NewComponents()
    live = replace(live, components={**live.components, **new.described})
    yield from check(desired, live)
    yield from check_environment(TargetEnvironment(desired, live, new))
    yield from check_running_flows(desired, changes, session)
    yield from check_migrations(desired, live, changes, session.token.owner.features)
    for change in changes:
        if existing := edited_twice_outside(change):
            edits = VersionHistory(session, desired.owner).outside_edits(existing)
            yield from check_undone_edits(change, edits, desired)


def check_running_flows(
    desired: Desired, changes: Sequence[Change], session: Session
) -> Iterator[Diagnostic]:
    """Asks the Job Queue about each flow that changes. A branch that does not exist yet has no jobs."""
    if session.is_preview or not (flows := changed_flows(changes, desired)):
        return
    with ThreadPoolExecutor(READERS) as pool:
        try:
            replies = pool.map(lambda flow: session.queue.running_jobs(flow.replaces or flow.key), flows)
            for flow, jobs in zip(flows, replies, strict=True):
                if jobs:
                    yield flow_is_running(flow, [job.id for job in jobs])
        except KbcIacError as failure:
            yield jobs_not_checked(failure.diagnostics[0].message)


def _look_up_components(session: Session, components: Sequence[str]) -> NewComponents:
    """Fetches the details of components that the project does not use yet, and notes which do not exist."""
    with ThreadPoolExecutor(READERS) as pool:
        replies = {component: pool.submit(component_detail, session, component) for component in components}
    described = {}
    missing = set()
    unread = {}
    for component, reply in replies.items():
        try:
            if detail := reply.result():
                described[component] = component_from(detail)
            else:
                missing.add(component)
        except KbcIacError as failure:
            unread[component] = failure.diagnostics[0].message
    catalog: frozenset[str] = frozenset()
    # Keboola does not document its answer for an unknown component, so confirm with the stack's catalog.
    if missing or unread:
        with suppress(KbcIacError):
            catalog = component_ids(session)
    return NewComponents(described, frozenset(missing - catalog), catalog, unread)
