"""Works out which item of an old list became which item of a new list, so that an edit keeps its comments."""

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.match_list_items import name_of, pair_by_label, unique_names
from kbc_iac.model.json_values import Json, serialized

_IDENTITY_KEYS = ("key", "id")
_NEARBY = 20  # a changed item is compared with this many old items on each side


def pair_list_items(old: list[Json], new: list[Json]) -> list[int | None]:
    """Finds each new item's index in the old list, or None. Matches by `key` or `id`, name, value, then similarity."""
    matches: dict[int, int] = {}
    for key in _IDENTITY_KEYS:
        pair_by_label(_identities(new, key), _identities(old, key), matches)
    pair_by_label(unique_names(new), unique_names(old), matches)
    old_texts, new_texts = [serialized(item) for item in old], [serialized(item) for item in new]
    for new_index, old_index in matches.items():
        old_texts[old_index] = new_texts[new_index] = f"matched {old_index}"
    changed_runs = []
    for verb, old_start, old_end, new_start, new_end in Alignment(old_texts, new_texts).get_opcodes():
        old_run, new_run = range(old_start, old_end), range(new_start, new_end)
        if verb == "equal":
            matches.update(zip(new_run, old_run, strict=True))
        else:
            changed_runs.append((old_run, new_run))
    pair_by_label(new_texts, old_texts, matches)
    taken = set(matches.values())
    for old_run, new_run in changed_runs:
        free = {index: old[index] for index in old_run if index not in taken}
        matches |= _match_similar(free, {index: new[index] for index in new_run if index not in matches})
    return [matches.get(index) for index in range(len(new))]


def _identities(items: list[Json], key: str) -> list[str | None]:
    return [str(item[key]) if isinstance(item, dict) and key in item else None for item in items]


def _match_similar(old: dict[int, Json], new: dict[int, Json]) -> dict[int, int]:
    """Pairs each new list item with the most similar old one (on a tie, the nearest), as {new index: old index}."""
    old_indexes = list(old)
    pairs = []
    for rank, new_index in enumerate(new):
        for old_rank in range(max(0, rank - _NEARBY), min(len(old), rank + _NEARBY)):
            old_index = old_indexes[old_rank]
            similarity = _similarity(old[old_index], new[new_index])
            if similarity is not None:
                pairs.append((-similarity, abs(old_rank - rank), new_index, old_index))
    matches: dict[int, int] = {}
    taken = set()
    for _, _, new_index, old_index in sorted(pairs):
        if new_index not in matches and old_index not in taken:
            matches[new_index] = old_index
            taken.add(old_index)
    return matches


def _similarity(old: Json, new: Json) -> int | None:
    """Scores two list items by their number of equal fields. Returns None if they are clearly not the same item."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return 0
    fields = [key for key in old if key not in _IDENTITY_KEYS]
    agreeing = sum(key in new and old[key] == new[key] for key in fields)
    has_identity = len(fields) < len(old) or name_of(old) != name_of(new)
    return None if has_identity and 2 * agreeing < len(fields) else agreeing
