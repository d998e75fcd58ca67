"""Decides which resources a pull merges into their files, and which it imports."""

from collections.abc import Mapping
from typing import NamedTuple

from kbc_iac.engine.plan.only_filter import select
from kbc_iac.engine.pull.puller import PullOptions
from kbc_iac.engine.pull.state import PullState
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content, ResourceKey


class Selected(NamedTuple):
    merging: set[ResourceKey]
    importing: set[ResourceKey]
    removed: set[ResourceKey]  # managed resources that have been taken out of the files
    skipped: Mapping[ResourceKey, str]  # with the reason
    unmanaged: int  # how many more `--new` would import


def select_resources(state: PullState, options: PullOptions) -> Selected:
    is_empty = not state.directory.documents
    skipped = {key: reason for puller in state.pullers.values() for key, reason in puller.skipped().items()}
    without_file = state.live.keys() - state.resources.keys()
    # Removing a file is an edit like any other, so only naming the resource in --only brings it back.
    removed = {key for key in without_file if not is_empty and state.live[key].baseline}
    chosen = set(state.resources)
    if options.only:
        chosen = _with_dependencies(state, select(options.only, _candidates(state)), skipped.keys() | removed)
    elif options.new or is_empty:
        chosen |= without_file - removed
    return Selected(
        merging=chosen - without_file - skipped.keys(),
        importing=(chosen & without_file) - skipped.keys(),
        removed=set() if options.only else removed,
        skipped={key: skipped[key] for key in sorted(chosen & skipped.keys())},
        unmanaged=len(without_file - chosen - removed - skipped.keys()),
    )


def _candidates(state: PullState) -> dict[ResourceKey, tuple[Address, Content]]:
    """Returns what `--only` can match. A resource without a file has the address that it is likely to get."""
    candidates = {}
    for key, found in state.live.items():
        puller = state.pullers[key.kind]
        likely = Address.of_file(*puller.suggest_file(found.content)[:2])
        candidates[key] = (puller.live.address_of(key) if found.baseline else likely, found.content)
    return candidates | {
        key: (resource.address, resource.content) for key, resource in state.resources.items()
    }


def _with_dependencies(
    state: PullState, chosen: set[ResourceKey], left_out: set[ResourceKey]
) -> set[ResourceKey]:
    contents = {key: found.content for key, found in state.live.items()}
    unvisited = list(chosen & contents.keys())
    while unvisited:
        key = unvisited.pop()
        added = (
            (state.pullers[key.kind].pulled_with(contents[key], contents) & contents.keys())
            - chosen
            - left_out
        )
        chosen |= added
        unvisited += added
    return chosen
