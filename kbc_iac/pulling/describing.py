"""Changed fields in a message: where they are, and both values, with nothing secret in them."""

import json
from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq

from kbc_iac.compare.mask_secrets import SENSITIVE, Masker
from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.model.plan import Difference

_LONGEST = 300  # characters of one value


def changed_fields(
    files: JsonObject,
    live: JsonObject,
    sensitive: Mapping[str, Json],
    within: Sequence[JsonPath] = (),
    *,
    in_full: bool = False,
) -> list[str]:
    """One sentence for each difference; only those at the paths `within`, if any is there.

    `in_full` never cuts the files' value short.
    """
    found = Masker(sensitive).compare(files, live).diff
    if "" in sensitive.values():
        found = tuple(map(_without_insertion, found))
    chosen = [one for one in found if any(_overlap(one.path, path) for path in within)]
    return [_sentence(one, in_full=in_full) for one in chosen or found]


def _without_insertion(difference: Difference) -> Difference:
    """What Keboola adds to a text may be the real value of a sensitive variable whose stand-in is empty."""
    old, new = difference.before, difference.after
    if not isinstance(old, str) or not isinstance(new, str):
        return difference
    is_insertion = new.endswith(old[_shared_start(old, new) :])
    return Difference(difference.kind, difference.path, old, SENSITIVE) if is_insertion else difference


def _overlap(one: JsonPath, other: JsonPath) -> bool:
    return all(str(left) == str(right) for left, right in zip(one, other, strict=False))


def _sentence(difference: Difference, *, in_full: bool) -> str:
    before, after = _differing_lines(difference.before, difference.after)
    ours = "absent" if difference.kind == "added" else _shown(before, in_full=in_full)
    theirs = "absent" if difference.kind == "removed" else _shown(after)
    return f"{'.'.join(map(str, difference.path))} is {ours} in the files and {theirs} in Keboola"


def _differing_lines(before: Json, after: Json) -> tuple[Json, Json]:
    old, new = _lines(before), _lines(after)
    if old is None or new is None or len(old) + len(new) <= 2:
        return before, after
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    return "\n".join(old[start : len(old) - end]), "\n".join(new[start : len(new) - end])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _lines(value: Json) -> list[str] | None:
    """Of a text, or of a script's elements."""
    texts = value if isinstance(value, list) else [value]
    is_code = all(isinstance(text, str) for text in texts) and any(
        " " in text or "\n" in text for text in texts
    )
    return "\n".join(texts).split("\n") if is_code else None


def _shown(value: Json, *, in_full: bool = False) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if in_full or len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
