"""The listing of a project describes only the components that it uses. Each new one takes a request."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from kbc_iac.keboola.components import component_detail, component_ids
from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.fetch.read_branch import READERS
from kbc_iac.kinds.configuration.live import Component, LiveConfigs, NewComponents
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.component_ids import FLOWS, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.diagnostics import KbcIacError

_PART_OF_THE_PLATFORM = {*FLOWS, SCHEDULER, SHARED_CODE, VARIABLES}


def new_components(desired: DesiredConfigs, live: LiveConfigs) -> list[str]:
    return sorted(
        {key.component for key in desired.resources} - live.components.keys() - _PART_OF_THE_PLATFORM
    )


def look_up_components(session: Session, components: Sequence[str]) -> NewComponents:
    with ThreadPoolExecutor(READERS) as pool:
        replies = {component: pool.submit(component_detail, session, component) for component in components}
    found, missing, unread = {}, set(), {}
    for component, reply in replies.items():
        try:
            if detail := reply.result():
                schemas = (detail.configuration_schema, detail.configuration_row_schema)
                found[component] = Component(*(one if isinstance(one, dict) else {} for one in schemas))
            else:
                missing.add(component)
        except KbcIacError as failure:
            unread[component] = failure.diagnostics[0].message
    catalog: frozenset[str] = frozenset()
    # Keboola has not published its answer for an unknown component, so the catalog is a second source.
    if missing or unread:
        with suppress(KbcIacError):
            catalog = component_ids(session)
    return NewComponents(found, frozenset(missing - catalog), catalog, unread)
