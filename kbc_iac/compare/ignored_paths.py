"""Parts of a configuration that belong to the environment: neither compared nor overwritten."""

from collections.abc import Sequence

from kbc_iac.compare.match_list_items import Originals, same_items
from kbc_iac.model.content import Content, SameContent
from kbc_iac.model.json_values import Json, JsonObject, Pointer, dig, item_ids


def without(document: JsonObject, pointers: Sequence[Pointer]) -> JsonObject:
    for pointer in pointers:
        document = _without(document, pointer)
    return document


def keeping_ignored(wanted: SameContent, live: Content, pointers: Sequence[Pointer]) -> SameContent:
    """Returns `wanted` with the live value at each ignored path."""
    if not pointers:
        return wanted
    document, live_document = wanted.document(), live.document()
    for pointer in pointers:
        document = _overlay(document, live_document, pointer)
    return wanted.from_document(wanted.key, document)


def with_new_items_whole(shown: Json, wanted: Json, live: Json) -> Json:
    """`shown` is `wanted` without what is ignored. But a new row or list item is written with that too."""
    if shown == wanted or type(shown) is not type(wanted):
        return shown
    if isinstance(shown, dict):
        return {key: with_new_items_whole(item, wanted[key], dig(live, key)) for key, item in shown.items()}
    if not isinstance(shown, list) or len(shown) != len(wanted):
        return shown
    existing = same_items(wanted, live) if isinstance(live, list) else {}
    return [
        with_new_items_whole(item, whole, live[existing[index]]) if index in existing else whole
        for index, (item, whole) in enumerate(zip(shown, wanted, strict=True))
    ]


def misplacing(wanted: Content, live: Content, pointers: Sequence[Pointer]) -> list[Pointer]:
    """The pointers whose live value might land on another item of a list than the one that has it now."""
    return [pointer for pointer in pointers if _misplaced(wanted.document(), live.document(), pointer)]


def _without(value: Json, pointer: Pointer) -> Json:
    matched = _matches(pointer[0], value)
    if not matched:
        return value
    children = _children(value)
    for step in matched:
        if len(pointer) == 1:
            del children[step]
            continue
        children[step] = _without(children[step], pointer[1:])
        # An object that exists only to hold the ignored value must not count either.
        if isinstance(value, dict) and children[step] in ({}, []) and step not in ("configuration", "rows"):
            del children[step]
    return children if isinstance(value, dict) else list(children.values())


def _overlay(wanted: Json, live: Json, pointer: Pointer) -> Json:
    if wanted in ({}, []):
        wanted = type(live)() if isinstance(live, dict | list) else wanted
    if not isinstance(wanted, dict | list):
        return wanted
    ours, theirs = _children(wanted), _children(live)
    if len(pointer) == 1:
        if pointer == ("*",) and type(live) is type(wanted):
            return live
        for step in set(_matches(pointer[0], wanted)) - theirs.keys():
            del ours[step]
        ours.update({step: theirs[step] for step in _matches(pointer[0], live)})
    else:
        for mine, step in _counterparts(wanted, live, pointer):
            if mine in ours:
                ours[mine] = _overlay(ours[mine], theirs[step], pointer[1:])
            elif isinstance(wanted, dict) and (kept := _kept_alone(theirs[step], pointer)):
                ours[mine] = kept
    return ours if isinstance(wanted, dict) else list(ours.values())


def _kept_alone(live: Json, pointer: Pointer) -> Json:
    """What stays of a child that the files do not have. An entry that they removed leaves no stub behind."""
    is_removed = pointer[0] == "*" and _without(live, pointer[1:])
    return None if is_removed else _overlay({}, live, pointer[1:])


def _counterparts(wanted: Json, live: Json, pointer: Pointer) -> list[tuple[str, str]]:
    """The live children that the pointer's first step names, each after its name in `wanted`."""
    if pointer[0] != "*" or not _have_no_ids(wanted, live):
        return [(step, step) for step in _matches(pointer[0], live)]
    # With no ids, an ignored value must follow its item to wherever the files have moved that.
    certain, guessed = _pairs(wanted, live, pointer[1:])
    return [(str(mine), str(other)) for mine, other in (certain | guessed).items()]


def _have_no_ids(*lists: Json) -> bool:
    return all(isinstance(items, list) and item_ids(items) is None for items in lists)


def _pairs(wanted: list[Json], live: list[Json], ignored: Pointer) -> tuple[dict[int, int], dict[int, int]]:
    """Positions in `wanted` to positions in `live`: those that are certain, and those that are a guess."""
    ours, theirs = ([_without(item, ignored) for item in side] for side in (wanted, live))
    certain = same_items(ours, theirs)
    originals, free = Originals(theirs), set(range(len(theirs))).difference(certain.values())
    guessed: dict[int, int] = {}
    for index in (index for index in range(len(ours)) if index not in certain):
        if other := [at for at in (originals.closest(ours[index]), index) if at in free]:
            guessed[index] = other[0]
            free.remove(other[0])
    return certain, guessed


def _misplaced(wanted: Json, live: Json, pointer: Pointer) -> bool:
    if len(pointer) == 1:  # a whole item of a list: another must not have moved into its place
        at = _matches(pointer[0], wanted) if _have_no_ids(wanted, live) and pointer != ("*",) else ()
        return any(wanted[int(step)] in live and wanted[int(step)] != dig(live, int(step)) for step in at)
    ours, theirs = _children(wanted), _children(live)
    holders = {
        step for step in _matches(pointer[0], live) if _without(theirs[step], pointer[1:]) != theirs[step]
    }
    landing = {
        step: mine for mine, step in _counterparts(wanted, live, pointer) if step in holders and mine in ours
    }
    if holders and _have_no_ids(wanted, live):
        certain, _ = _pairs(wanted, live, pointer[1:])
        if landing != {str(other): str(mine) for mine, other in certain.items() if str(other) in holders}:
            return True
    return any(_misplaced(ours[mine], theirs[step], pointer[1:]) for step, mine in landing.items())


def _children(value: Json) -> dict[str, Json]:
    if isinstance(value, list):
        return dict(zip(item_ids(value) or map(str, range(len(value))), value, strict=True))
    return dict(value) if isinstance(value, dict) else {}


def _matches(step: str, value: Json) -> list[str]:
    """Which of the value's children a pointer's step names. In a list, an id wins over an index."""
    if isinstance(value, dict) and step != "*":
        return [step] if step in value else []
    names = list(_children(value))
    if step == "*":
        return names
    if step in names:
        return [step]
    return [name for index, name in enumerate(names) if isinstance(value, list) and str(index) == step]
