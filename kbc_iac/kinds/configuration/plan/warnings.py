"""Warnings about things that happened in Keboola and that the diff does not show."""

from collections.abc import Iterable, Iterator

from kbc_iac.kinds.configuration.links import links
from kbc_iac.kinds.configuration.live import ConfigDecision, LiveConfigs
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.diagnostics import Diagnostic, warning


def overwritten_edits(decisions: Iterable[ConfigDecision]) -> Iterator[Diagnostic]:
    for decision in decisions:
        found = decision.intent.found
        if found and found.baseline and found.overwritten and decision.drift:
            yield warning(
                "edit-overwritten",
                f"an edit of {decision.address} is only in version {found.baseline.overwritten_version}: "
                "a write from an apply landed after it",
                "to get the edit back, run `kbc-iac pull` and apply; to drop it, apply with --overwrite-drift",
            )


def left_unmanaged(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[Diagnostic]:
    """Warns about files that were pulled and then removed. Before the first apply, that deletes nothing."""
    is_first_apply = not any(found.baseline for found in live.resources.values())
    for key in sorted(desired.pulled.keys() - desired.resources.keys()):
        found = live.resources.get(key)
        if found and found.pulled and not found.baseline:
            starts = {link.target for link in links(found.content, {}) if link.purpose == "schedule"}
            if is_first_apply or not starts.isdisjoint(desired.resources):
                yield warning(
                    "left-unmanaged",
                    f'{key} ("{found.content.name}") was taken out of the files before its first apply, '
                    f"so it stays in Keboola{' and keeps starting jobs' if starts else ''}",
                    "if it should go, delete it in Keboola; or put it back, apply, and then take it out",
                )
