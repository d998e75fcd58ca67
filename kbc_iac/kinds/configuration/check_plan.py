"""Runs every check for a plan, and reads the little more from Keboola that some of them need."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from kbc_iac.keboola.session import Session
from kbc_iac.kinds.configuration.check import check
from kbc_iac.kinds.configuration.check.environment_needs import check_readiness
from kbc_iac.kinds.configuration.check.lost_tables import check_lost_tables
from kbc_iac.kinds.configuration.check.undone_hotfixes import check_undone_edits, edited_twice_outside
from kbc_iac.kinds.configuration.check.unknown_components import check_components
from kbc_iac.kinds.configuration.fetch.new_components import look_up_components, new_components
from kbc_iac.kinds.configuration.fetch.version_history import VersionHistory
from kbc_iac.kinds.configuration.live import ConfigChange, LiveConfigs, NewComponents
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.diagnostics import Diagnostic


def check_plan(
    desired: DesiredConfigs,
    live: LiveConfigs,
    changes: Sequence[ConfigChange],
    session: Callable[[], Session],
) -> Iterator[Diagnostic]:
    unknown = new_components(desired, live)
    new = look_up_components(session(), unknown) if unknown else NewComponents()
    live = replace(live, components={**live.components, **new.found})
    yield from check(desired, live)
    yield from check_readiness(desired, live)
    yield from check_components(desired, new)
    yield from check_lost_tables(changes, desired, live)
    for change in changes:
        if found := edited_twice_outside(change):
            yield from check_undone_edits(
                change, VersionHistory(session(), desired.owner).outside_edits(found), desired
            )
