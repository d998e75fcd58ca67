"""A hotfix that was pulled, and then undone in Keboola before an apply had recorded it.

The files and Keboola then look just as they would if someone had tried an edit in the UI, undone it,
and written it in the files on purpose. So the update goes ahead, with a warning.
"""

from collections.abc import Iterable, Iterator

from kbc_iac.compare.equality import same
from kbc_iac.compare.three_way_merge import includes_changes
from kbc_iac.kinds.configuration.live import ConfigChange, LiveConfig
from kbc_iac.kinds.configuration.normal_form import comparable
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.configuration import Config
from kbc_iac.model.diagnostics import Diagnostic, warning
from kbc_iac.model.live import Version


def edited_twice_outside(change: ConfigChange) -> LiveConfig | None:
    """What an update writes over, if that has had at least two versions since its record."""
    found = change.intent.found
    if change.action != "update" or change.blocked or not (found and found.record and found.base):
        return None
    return found if found.version.number >= found.record.version + 2 else None


def check_undone_edits(
    change: ConfigChange, edits: Iterable[tuple[Version, Config]], desired: DesiredConfigs
) -> Iterator[Diagnostic]:
    """`edits` are the versions made outside, newest first."""
    intent = change.intent
    sides = (intent.found.base if intent.found else None, intent.before, intent.wanted)
    base, live, files = (comparable(config, intent.ignore) for config in filter(None, sides))
    for version, config in edits:
        edited = comparable(config, intent.ignore)
        if same(edited, base) or same(edited, live) or not includes_changes(base, files, edited):
            continue
        if not includes_changes(edited, files, live):
            yield warning(
                "edit-undone",
                f"{change.address} brings back an edit that was made in Keboola as version {version.number}, "
                "and then undone there",
                "if the edit came into the files with `pull`, take it out again",
                desired.resources[change.key].place(()),
            )
        return
