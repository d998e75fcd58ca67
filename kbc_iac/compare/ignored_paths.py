"""Handles a resource's `ignore` paths: values that plan does not compare and apply does not overwrite."""

from collections.abc import Sequence

from kbc_iac.compare.match_list_items import Originals, same_items
from kbc_iac.model.content import Content, SameContent
from kbc_iac.model.json_values import Json, JsonObject, Pointer, dig, item_ids


def without_ignored(document: JsonObject, pointers: Sequence[Pointer]) -> JsonObject:
    for pointer in pointers:
        document = _without(document, pointer)
    return document


def keeping_ignored(wanted: SameContent, live: Content, pointers: Sequence[Pointer]) -> SameContent:
    """Copies the live value of each `ignore` path into the desired content, so that apply does not overwrite it."""
    if not pointers:
        return wanted
    document, live_document = wanted.document(), live.document()
    for pointer in pointers:
        document = _copy_live_value(document, live_document, pointer)
    return wanted.from_document(wanted.key, document)


def with_new_items_whole(shown: Json, wanted: Json, live: Json) -> Json:
    """Restores the ignored values of new rows and list items for the plan to show, since apply does write those.

    `shown` is `wanted` without its ignored values.
    """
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


def misplaced_paths(wanted: Content, live: Content, pointers: Sequence[Pointer]) -> list[Pointer]:
    """Lists the `ignore` paths whose live value could be copied to the wrong list item, because items have moved."""
    return [pointer for pointer in pointers if _is_misplaced(wanted.document(), live.document(), pointer)]


def _without(value: Json, pointer: Pointer) -> Json:
    matched = _selected(pointer[0], value)
    if not matched:
        return value
    children = _children(value)
    for step in matched:
        if len(pointer) == 1:
            del children[step]
            continue
        children[step] = _without(children[step], pointer[1:])
        # Drop a parent that contained only the ignored value, or the empty parent would show as a difference.
        if isinstance(value, dict) and children[step] in ({}, []) and step not in ("configuration", "rows"):
            del children[step]
    return children if isinstance(value, dict) else list(children.values())


def _copy_live_value(wanted: Json, live: Json, pointer: Pointer) -> Json:
    if wanted in ({}, []):
        wanted = type(live)() if isinstance(live, dict | list) else wanted
    if not isinstance(wanted, dict | list):
        return wanted
    result, in_live = _children(wanted), _children(live)
    if len(pointer) == 1:
        if pointer == ("*",) and type(live) is type(wanted):
            return live
        for step in set(_selected(pointer[0], wanted)) - in_live.keys():
            del result[step]
        result.update({step: in_live[step] for step in _selected(pointer[0], live)})
    else:
        for key, live_key in _counterparts(wanted, live, pointer):
            if key in result:
                result[key] = _copy_live_value(result[key], in_live[live_key], pointer[1:])
            elif isinstance(wanted, dict) and (kept := _only_ignored_values(in_live[live_key], pointer)):
                result[key] = kept
    return result if isinstance(wanted, dict) else list(result.values())


def _only_ignored_values(live: Json, pointer: Pointer) -> Json:
    """Strips a live value that the files no longer have down to its ignored parts. Returns None to drop it entirely."""
    # Under a `*`, a key with other values too was removed from the files on purpose, and must leave no stub.
    is_removed = pointer[0] == "*" and _without(live, pointer[1:])
    return None if is_removed else _copy_live_value({}, live, pointer[1:])


def _counterparts(wanted: Json, live: Json, pointer: Pointer) -> list[tuple[str, str]]:
    """Pairs the keys of desired and live items, for the live items that the first step of an `ignore` path selects."""
    if pointer[0] != "*" or not _have_no_ids(wanted, live):
        return [(step, step) for step in _selected(pointer[0], live)]
    # List items with no ids are matched by content, so that an ignored value follows its item when it moves.
    certain, guessed = _pairs(wanted, live, pointer[1:])
    return [(str(index), str(live_index)) for index, live_index in (certain | guessed).items()]


def _have_no_ids(*lists: Json) -> bool:
    return all(isinstance(items, list) and item_ids(items) is None for items in lists)


def _pairs(wanted: list[Json], live: list[Json], ignored: Pointer) -> tuple[dict[int, int], dict[int, int]]:
    """Matches desired list items to live ones by index, and returns the certain matches and the guesses separately."""
    wanted, live = ([_without(item, ignored) for item in side] for side in (wanted, live))
    certain = same_items(wanted, live)
    originals = Originals(live)
    free = set(range(len(live))).difference(certain.values())
    guessed: dict[int, int] = {}
    for index, item in enumerate(wanted):
        if index in certain:
            continue
        if candidates := [at for at in (originals.closest(item), index) if at in free]:
            guessed[index] = candidates[0]
            free.remove(candidates[0])
    return certain, guessed


def _is_misplaced(wanted: Json, live: Json, pointer: Pointer) -> bool:
    if len(pointer) == 1:  # a whole list item is ignored: check that no other item has moved to its index
        if pointer == ("*",) or not _have_no_ids(wanted, live):
            return False
        indexes = map(int, _selected(pointer[0], wanted))
        return any(wanted[index] in live and wanted[index] != dig(live, index) for index in indexes)
    in_files, in_live = _children(wanted), _children(live)
    rest = pointer[1:]
    with_value = {key for key in _selected(pointer[0], live) if _without(in_live[key], rest) != in_live[key]}
    pairs = _counterparts(wanted, live, pointer)
    moves = {live_key: key for key, live_key in pairs if live_key in with_value and key in in_files}
    if with_value and _have_no_ids(wanted, live):
        certain, _ = _pairs(wanted, live, rest)
        if moves != {str(old): str(new) for new, old in certain.items() if str(old) in with_value}:
            return True
    return any(_is_misplaced(in_files[key], in_live[live_key], rest) for live_key, key in moves.items())


def _children(value: Json) -> dict[str, Json]:
    if isinstance(value, list):
        return dict(zip(item_ids(value) or map(str, range(len(value))), value, strict=True))
    return dict(value) if isinstance(value, dict) else {}


def _selected(step: str, value: Json) -> list[str]:
    """Returns the keys that one step of an `ignore` path selects: all for `*`, or one by its name, id or index."""
    if isinstance(value, dict) and step != "*":
        return [step] if step in value else []
    names = list(_children(value))
    if step == "*":
        return names
    if step in names:
        return [step]
    return [name for index, name in enumerate(names) if isinstance(value, list) and str(index) == step]
