"""Warns when an update would bring back a hotfix that was pulled, and then undone in Keboola before any apply.

It is only a warning, because the same happens when someone tries an edit in the UI, undoes it, and then
writes it in the files on purpose.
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
    """Returns the live configuration that a change updates, if it was edited at least twice since the last apply."""
    existing = change.intent.existing
    if change.action != "update" or change.blocked or not (existing and existing.record and existing.base):
        return None
    return existing if existing.version.number >= existing.record.version + 2 else None


def check_undone_edits(
    change: ConfigChange, edits: Iterable[tuple[Version, Config]], desired: DesiredConfigs
) -> Iterator[Diagnostic]:
    """Warns if applying the files would bring back an edit that someone made in Keboola and then undid there."""
    intent = change.intent
    sides = (intent.existing.base if intent.existing else None, intent.before, intent.wanted)
    base, live, files = (comparable(config, intent.ignore) for config in filter(None, sides))
    for version, config in edits:  # the versions made outside kbc-iac, newest first
        edited = comparable(config, intent.ignore)
        if same(edited, base) or same(edited, live) or not includes_changes(base, files, edited):
            continue
        if not includes_changes(edited, files, live):
            edit = f"an edit that was made in Keboola as version {version.number}"
            message = f"{change.address} brings back {edit}, and then undone there"
            hint = "if the edit came into the files with `pull`, take it out again"
            yield warning("edit-undone", message, hint, desired.resources[change.key].place(()))
        return
