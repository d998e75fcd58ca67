"""Decides which resources a pull merges into their files, and which it imports."""

from kbc_iac.engine.plan.only_filter import select
from kbc_iac.engine.pull.kind_puller import Keys, PullOptions
from kbc_iac.engine.pull.pull_progress import PullState
from kbc_iac.model.address import Address
from kbc_iac.model.content import Content, ResourceKey


def select_resources(state: PullState, options: PullOptions) -> None:
    is_empty = not state.directory.documents
    skipped = {key: reason for puller in state.pullers.values() for key, reason in puller.skipped().items()}
    without_file = state.live.keys() - state.resources.keys()
    # Removing a file is an edit like any other, so only naming the resource in --only brings it back.
    removed = {key for key in without_file if not is_empty and state.live[key].baseline}
    areas = {key: state.pullers[key.kind].kind.area for key in without_file}
    in_asked_area = {key for key in without_file if areas[key] in options.areas}
    # What jobs have made in an area, such as Storage, is imported only on request.
    hidden = {key for key in without_file - in_asked_area if areas[key] and not state.live[key].baseline}
    chosen = set(state.resources)
    if options.only:
        candidates = {key: candidate for key, candidate in _candidates(state).items() if key not in hidden}
        chosen = _with_dependencies(state, select(options.only, candidates), {*skipped, *removed, *hidden})
    else:
        chosen |= (without_file if options.new or is_empty else in_asked_area) - removed - hidden
    waiting = {address for puller in state.pullers.values() for address in puller.waiting}
    in_files = chosen - without_file - skipped.keys()
    state.editable = {key for key in in_files if state.resources[key].address.root not in waiting}
    state.importing = (chosen & without_file) - skipped.keys()
    state.removed = set() if options.only else removed - skipped.keys()
    state.skipped = {key: skipped[key] for key in sorted(chosen & skipped.keys())}
    state.unmanaged = len(without_file - chosen - removed - hidden - in_asked_area - skipped.keys())


def _candidates(state: PullState) -> dict[ResourceKey, tuple[Address, Content]]:
    """Lists the resources that `--only` can match. One without a file is listed under the address it would get."""
    candidates = {}
    for key, existing in state.live.items():
        puller = state.pullers[key.kind]
        content = existing.content
        address = puller.live.address_of(key) if existing.baseline else puller.likely_address(content)
        candidates[key] = (address, content)
    return candidates | {key: (item.address, item.content) for key, item in state.resources.items()}


def _with_dependencies(state: PullState, keys: set[ResourceKey], left_out: Keys) -> set[ResourceKey]:
    contents = {key: existing.content for key, existing in state.live.items()}
    available = contents.keys() - left_out
    unvisited = keys & contents.keys()
    while unvisited:
        key = unvisited.pop()
        added = (state.pullers[key.kind].pulled_with(contents[key], contents) & available) - keys
        keys |= added
        unvisited |= added
    return keys
