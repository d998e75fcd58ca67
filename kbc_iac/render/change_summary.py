"""Says in one line what a change does, such as "2 SQL statements changed, 1 input added".

Every difference is counted somewhere: in code, in a part such as a row, or else as a setting.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbc_iac.compare.align_sequences import Alignment
from kbc_iac.compare.equality import canonical
from kbc_iac.engine.kind_display import Display
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import Json, JsonPath, children
from kbc_iac.model.plan import Difference, ResourceDiff
from kbc_iac.render.code_edits import (
    CodeEdit,
    code_edits,
    code_in,
    is_code,
    is_edited_text,
    lone_comments_in,
    unit_of,
    units_in,
)
from kbc_iac.render.summary import display_of, shown_differences
from kbc_iac.syntax.printable_text import as_json, counted, shortened

_MAX_NAMED_SETTINGS = 3
_MAX_SETTING_NAME = 40


class _Edit(NamedTuple):
    noun: str  # such as "row"; empty for a setting
    verb: str
    path: JsonPath
    value: str = ""  # of a part that is added or removed, to notice that it only moves


def summarize(item: ResourceDiff) -> str:
    """Returns the summary of a change or of drift. It is empty if no field differs."""
    display = display_of(item)
    differences = shown_differences(item.comparison)
    if (item.comparison.before is None) != (item.comparison.after is None):
        return _contents(display, differences)
    in_place = _with_moves(edit for difference in differences for edit in _edits(display, difference))
    edits = list(_with_moved_codes(display, differences, in_place))
    counts = _count_code(display, code_edits(display, differences))
    counts.update((edit.noun, edit.verb) for edit in edits if edit.noun and edit.verb != "reordered")
    phrases = [
        *(f"{counted(number, noun)} {verb}" for (noun, verb), number in counts.items()),
        *(f"{edit.noun}s reordered" for edit in edits if edit.noun and edit.verb == "reordered"),
        *_settings(display, [edit for edit in edits if not edit.noun]),
    ]
    if item.comparison.masked_edits:
        phrases.append("a masked value changed")
    if _differs_in_accents(differences):
        phrases.append("an accent is stored differently (é as one character or as two)")
    return ", ".join(sorted(dict.fromkeys(phrases), key=lambda phrase: phrase not in display.main_effects))


def _differs_in_accents(differences: Sequence[Difference]) -> bool:
    """Whether a value or a key looks the same on both sides, so that the diff alone would be a riddle."""
    old = {as_json([edit.path, edit.before]) for edit in differences if edit.kind != "added"}
    new = {as_json([edit.path, edit.after]) for edit in differences if edit.kind != "removed"}
    return bool({*map(normalize_accents, old - new)} & {*map(normalize_accents, new - old)})


def _contents(display: Display, fields: Sequence[Difference]) -> str:
    """Says what a created or deleted resource is, and what it holds: "a flow with 2 phases, 5 tasks"."""
    counts = Counter[str]()
    for (noun, _), number in _count_code(display, code_edits(display, fields)).items():
        counts[noun] += number
    counts.update(edit.noun for field in fields for edit in _edits(display, field) if edit.noun)
    parts = ", ".join(counted(number, noun) for noun, number in counts.items())
    return f"{display.what_it_is()} with {parts}" if parts else display.what_it_is()


def _edits(display: Display, difference: Difference) -> Iterator[_Edit]:
    """Yields what a difference does to parts and settings. What it does to code is counted apart."""
    path, kind = difference.path, difference.kind
    if kind == "reordered" and (noun := display.part((*path, difference.after[0]))):
        yield _Edit(noun, kind, path)
    elif effect := display.effect(difference):
        owner = path[:-1]
        noun = display.part(owner) if owner else None
        yield _Edit(noun, effect, owner) if noun else _Edit("", effect, ())
    elif kind in ("added", "removed"):
        yield from _whole(display, kind, path, difference.after if kind == "added" else difference.before)
    elif not (is_edited_text(display, difference) and display.language(path)):
        yield _inside(display, "changed", path)


def _whole(display: Display, verb: str, path: JsonPath, value: Json) -> Iterator[_Edit]:
    """Yields the outermost parts of a value that is added or removed, and the settings beside them."""
    if noun := display.part(path):
        yield _Edit(noun, verb, path, canonical(value))
    elif is_code(display, path, value) and display.language(path):
        return
    else:
        inside = [
            edit for step, child in children(value) for edit in _whole(display, verb, (*path, step), child)
        ]
        has_parts = any(edit.value for edit in inside) or any(code_in(display, path, value))
        yield from inside if has_parts and inside else [_inside(display, verb, path)]


def _inside(display: Display, verb: str, path: JsonPath) -> _Edit:
    """Counts an edit as a change of the innermost part around it, or else as a setting."""
    for length in range(len(path), 0, -1):
        if noun := display.part(path[:length]):
            return _Edit(noun, "changed", path[:length])
    return _Edit("", "changed" if str(path[-1]).isdigit() else verb, path)


def _with_moves(edits: Iterable[_Edit]) -> Iterator[_Edit]:
    """Turns a part that is removed in one place of a list, and added in another, into a reordering."""
    edits = list(dict.fromkeys(edits))
    in_lists = [edit for edit in edits if edit.value and isinstance(edit.path[-1], int)]
    counts = Counter((edit.verb, edit.path[:-1], edit.value) for edit in in_lists)
    for edit in edits:
        added, removed = (counts[verb, edit.path[:-1], edit.value] for verb in ("added", "removed"))
        yield edit._replace(verb="reordered") if added == removed > 0 else edit


def _with_moved_codes(
    display: Display, differences: Sequence[Difference], edits: Iterable[_Edit]
) -> Iterator[_Edit]:
    """Counts a code that leaves one block for another as moved, even if either block comes or goes with it."""
    removed, added = (
        {
            path: rest
            for difference in differences
            if difference.kind == kind
            for path, rest in _codes(display, difference.path, difference.before or difference.after)
        }
        for kind in ("removed", "added")
    )
    gone, new = Counter(removed.values()), Counter(added.values())
    moved = {rest for rest in gone if gone[rest] == new[rest]}
    sides = {"removed": removed, "added": added}
    edits = list(edits)
    yield from (edit for edit in edits if sides.get(edit.verb, {}).get(edit.path) not in moved)
    reordered = {edit.path for edit in edits if edit.verb == "reordered"}
    for path, rest in added.items():
        if rest in moved and path not in reordered:
            yield _Edit(display.part(path) or "code", "moved", path)


def _codes(display: Display, path: JsonPath, value: Json) -> Iterator[tuple[JsonPath, str]]:
    """Yields each part that has a script as one of its fields, with all its other fields as text."""
    fields = dict(children(value))
    rest = {str(step): child for step, child in fields.items() if not is_code(display, (*path, step), child)}
    if len(rest) < len(fields) and display.part(path):
        yield path, canonical(rest)
    else:
        for step, child in fields.items():
            yield from _codes(display, (*path, step), child)


def _settings(display: Display, edits: Sequence[_Edit]) -> Iterator[str]:
    yield from (edit.verb for edit in edits if not edit.path)  # an effect, such as "disabled"
    settings = [edit for edit in edits if edit.path]
    names = [f"{shortened(display.setting(edit.path), _MAX_SETTING_NAME)} {edit.verb}" for edit in settings]
    fields = {tuple(step for step in edit.path if isinstance(step, str)): edit.verb for edit in settings}
    if len(set(names)) == len(fields) <= _MAX_NAMED_SETTINGS:  # few, and no two with the same name
        yield from names
    else:
        yield from (f"{counted(count, 'setting')} {verb}" for verb, count in Counter(fields.values()).items())


def _count_code(display: Display, edits: Iterable[CodeEdit]) -> Counter[tuple[str, str]]:
    """Counts the statements or lines that are changed, added, removed or moved, by their noun and that verb."""
    counts = Counter[tuple[str, str]]()
    for edit in edits:
        if (language := display.language(edit.path)) is None:
            continue
        verbs = _count_units(units_in(edit.before, language), units_in(edit.after, language))
        counts.update({(unit_of(language), verb): number for verb, number in verbs.items()})
        if edit.before and edit.after:
            comments = _count_units(*(lone_comments_in(side, language) for side in (edit.before, edit.after)))
            counts.update({("comment", verb): number for verb, number in comments.items()})
            if not verbs and not comments:  # in white space, or in a masked value
                counts["script", "changed"] += 1
    return counts


def _count_units(before: Sequence[str], after: Sequence[str]) -> Counter[str]:
    """Counts a unit as changed if it takes the place of another, and as moved if it is on both sides."""
    gone, new = Counter(before) - Counter(after), Counter(after) - Counter(before)
    replaced = displaced = 0
    for tag, old_start, old_end, new_start, new_end in Alignment(before, after).get_opcodes():
        if tag != "equal":
            went = Counter(before[old_start:old_end]) & gone
            came = Counter(after[new_start:new_end]) & new
            replaced += min(went.total(), came.total())
            displaced += new_end - new_start
    changed = min(replaced, gone.total(), new.total())
    added, removed = new.total() - changed, gone.total() - changed
    counts = Counter(changed=changed, added=added, removed=removed, moved=displaced - new.total())
    return +counts  # without the zeros
