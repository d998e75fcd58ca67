"""Which configurations a pull takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kbc_iac.engine.plan.only_filter import select
from kbc_iac.kinds.configuration.links import Producers, links
from kbc_iac.kinds.configuration.live import LiveConfigs
from kbc_iac.kinds.configuration.resource import DesiredConfigs
from kbc_iac.model.address import Address
from kbc_iac.model.component_ids import FLOWS, NEVER_COPIED, SCHEDULER
from kbc_iac.model.configuration import Config
from kbc_iac.model.content import ResourceKey
from kbc_iac.pulling.directory import Directory
from kbc_iac.pulling.paths import key_for


@dataclass(frozen=True)
class Scope:
    merging: frozenset[ResourceKey]  # in the files
    importing: frozenset[ResourceKey]
    removed: frozenset[ResourceKey]  # ours, but taken out of the files
    skipped: Mapping[ResourceKey, str]  # with the reason
    unmanaged: int  # how many more `--new` would import


def scope_of(
    directory: Directory, live: LiveConfigs, only: Sequence[str], undecided: set[ResourceKey], *, new: bool
) -> Scope:
    desired, is_empty = directory.desired, not directory.sources.resources
    barred = dict.fromkeys(undecided - desired.resources.keys(), "it may belong to a file's twin")
    barred |= _barred(desired, live)
    outside = live.resources.keys() - desired.resources.keys()
    # Removing a file is an edit like any other, so only naming the configuration brings it back.
    removed = {key for key in outside if not is_empty and live.resources[key].baseline}
    chosen = set(desired.resources)
    if only:
        chosen = _with_needs(select(only, _candidates(desired, live)), live, barred.keys() | removed)
    elif new or is_empty:
        chosen |= outside - removed
    importing = (chosen & outside) - barred.keys()
    return Scope(
        merging=frozenset((chosen & desired.resources.keys()) - barred.keys()),
        importing=frozenset(importing),
        removed=frozenset(() if only else removed),
        skipped={key: barred[key] for key in sorted(chosen & barred.keys())},
        unmanaged=len(outside - importing - removed - barred.keys()),
    )


def _barred(desired: DesiredConfigs, live: LiveConfigs) -> Iterator[tuple[ResourceKey, str]]:
    for key, found in live.resources.items():
        if key.component in NEVER_COPIED:
            yield key, NEVER_COPIED[key.component]
        elif found.owner not in (None, desired.owner):
            yield key, f'managed by another directory, whose owner is "{found.owner}"'


def _candidates(desired: DesiredConfigs, live: LiveConfigs) -> dict[ResourceKey, tuple[Address, Config]]:
    """What has no file goes by the address that it is likely to get."""
    candidates = {}
    for key, found in live.resources.items():
        likely = f"{'flow' if key.component in FLOWS else 'config'}.{key_for(found.content)}"
        candidates[key] = (live.address_of(key) if found.baseline else Address(likely), found.content)
    return candidates | {key: (one.address, one.content) for key, one in desired.resources.items()}


def _with_needs(chosen: set[ResourceKey], live: LiveConfigs, leaving: set[ResourceKey]) -> set[ResourceKey]:
    """With all that they link to or read from, at any depth, and the schedules that start them."""
    configs = live.contents()
    producers = Producers(configs)
    schedules: dict[ResourceKey, set[ResourceKey]] = {}
    for key in configs.keys() - leaving:
        for link in links(configs[key], configs) if key.component == SCHEDULER else ():
            schedules.setdefault(link.target, set()).add(key)
    waiting = [key for key in chosen if key in configs and key.component not in NEVER_COPIED]
    while waiting:
        config = configs[waiting.pop()]
        needs = {link.target for link in links(config, configs)} | producers.read_by(config)
        for key in (needs | schedules.get(config.key, set())) - chosen - leaving:
            if key in configs:
                chosen.add(key)
                waiting.append(key)
    return chosen
