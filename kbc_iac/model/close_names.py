"""Finds the name that a misspelt one was most likely meant to be."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_STEP_SEPARATOR = re.compile(r"[./]")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+")
_CLOSE = 0.8
_CLOSE_IF_SHORT = 0.75  # one wrong letter in four
_SHORT = 4
_FAINT = 0.1
_LONGEST = 200  # a longer text is no name, and is slow to compare


def closest_name(name: str, choices: Iterable[str]) -> str | None:
    """Returns the choice that differs from a name only by a slip, or None if there is none.

    Names are compared step by step, so the `in.c-shop.` of two tables does not make them alike, and an address
    is not like one of another kind. A name of one step may be the last step of a choice.
    """
    if len(name) > _LONGEST:
        return None
    steps = _STEP_SEPARATOR.split(name)
    choices = sorted(set(choices))
    scores = {choice: _score(steps, _STEP_SEPARATOR.split(choice)) for choice in choices if choice != name}
    best = max((choice for choice in scores if scores[choice]), key=scores.__getitem__, default=None)
    return best or _only_one_that_starts_alike(steps, choices)


def _score(typed: list[str], known: list[str]) -> float:
    """Says how alike two names are, by their steps, from 1 down to 0."""
    score = 1.0
    if len(typed) == 1 < len(known):
        known, score = known[-1:], _CLOSE
    if len(known) != len(typed):
        return 0
    for typed_step, known_step in zip(typed, known, strict=True):
        if score and typed_step != known_step:
            is_short_key = len(typed) > 1 and _is_one_letter_off(typed_step, known_step)
            score *= _likeness(typed_step, known_step) or (_FAINT if is_short_key else 0)
    return score


def _only_one_that_starts_alike(steps: list[str], choices: Iterable[str]) -> str | None:
    """Finds the name that was cut short, as in `config`, or given one short word too many, as in `cronTab`."""
    alike = []
    for choice in choices:
        *own_start, own_end = _STEP_SEPARATOR.split(choice)
        if own_start == steps[:-1] and _starts_alike(_words(steps[-1]), _words(own_end)):
            alike.append(choice)
    return alike[0] if len(alike) == 1 else None


def _starts_alike(typed: list[str], known: list[str]) -> bool:
    short, long = sorted(("".join(typed), "".join(known)), key=len)
    if len(short) < _SHORT or not long.startswith(short) or not long[len(short) :].isalpha():
        return False
    if short == "".join(typed):
        return 3 * len(short) >= len(long)
    return typed[:-1] == known and len(typed[-1]) < _SHORT


def _words(step: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(step)]


def _is_one_letter_off(first: str, second: str) -> bool:
    """Catches a slip in a step that is too short to be measured, such as `flow.g` for `flow.f`."""
    short, long = sorted((first, second), key=len)
    return long.isalpha() and (len(long) == 1 or (len(long) == 2 and len(short) == 1 and short in long))


def _likeness(first: str, second: str) -> float:
    """Says how alike two steps are, from 1 down to 0 for those that are different names."""
    words = [_words(first), _words(second)]
    texts = list(map("".join, words))
    if texts[0] == texts[1]:  # but for case and separators
        return float(bool(texts[0]))
    # Words that both have say nothing: `db_host` is not a slip for `db_port`.
    for end in (0, -1):
        while all(words) and words[0][end] == words[1][end]:
            del words[0][end], words[1][end]
    if all(words):
        old, new = "".join(words[0]), "".join(words[1])
    else:
        old, new = texts
    if (old + new).isdigit():
        return 0
    cutoff = _CLOSE_IF_SHORT if max(len(old), len(new)) <= _SHORT else _CLOSE
    matcher = SequenceMatcher(None, old, new)
    shared_letters = matcher.real_quick_ratio() >= cutoff and matcher.quick_ratio()
    is_close = shared_letters == 1 or (shared_letters >= cutoff and matcher.ratio() >= cutoff)
    return SequenceMatcher(None, texts[0], texts[1]).ratio() if is_close else 0
