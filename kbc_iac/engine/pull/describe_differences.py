"""Describes changed fields for a message: the path and both values, with nothing secret in them."""

import json
from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq

from kbc_iac.compare.mask_secrets import SENSITIVE, Masker
from kbc_iac.model.json_values import Json, JsonObject, JsonPath
from kbc_iac.model.plan import Difference

_LONGEST = 300  # characters of one value


def describe_differences(
    files: JsonObject,
    live: JsonObject,
    sensitive: Mapping[str, Json],
    within: Sequence[JsonPath] = (),  # only the differences at these paths, if there are any
    *,
    is_lost: bool = False,  # the files' value is being overwritten, so quote all of it, and say "was"
) -> list[str]:
    """Returns a sentence for each difference, such as `name is "A" in the files and "B" in Keboola`."""
    diff = Masker(sensitive).compare(files, live).diff
    if "" in sensitive.values():
        diff = tuple(map(_hide_insertion, diff))
    chosen = [difference for difference in diff if any(_overlap(difference.path, path) for path in within)]
    return [_sentence(difference, is_lost=is_lost) for difference in chosen or diff]


def _hide_insertion(difference: Difference) -> Difference:
    """Masks a value to which Keboola only adds text. That text may belong to a sensitive variable left empty here."""
    old, new = difference.before, difference.after
    if isinstance(old, str) and isinstance(new, str) and new.endswith(old[_shared_start(old, new) :]):
        return Difference(difference.kind, difference.path, old, SENSITIVE)
    return difference


def _overlap(first: JsonPath, second: JsonPath) -> bool:
    return all(str(left) == str(right) for left, right in zip(first, second, strict=False))


def _sentence(difference: Difference, *, is_lost: bool) -> str:
    before, after = _differing_lines(difference.before, difference.after)
    files = "absent" if difference.kind == "added" else _quote(before, in_full=is_lost)
    live = "absent" if difference.kind == "removed" else _quote(after)
    path = ".".join(map(str, difference.path))
    return f"{path} {'was' if is_lost else 'is'} {files} in the files and {live} in Keboola"


def _differing_lines(before: Json, after: Json) -> tuple[Json, Json]:
    old, new = _code_lines(before), _code_lines(after)
    if old is None or new is None or len(old) + len(new) <= 2:
        return before, after
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    return "\n".join(old[start : len(old) - end]), "\n".join(new[start : len(new) - end])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _code_lines(value: Json) -> list[str] | None:
    """Splits a text, or a list of script statements, into lines. Returns None if the value does not look like code."""
    texts = value if isinstance(value, list) else [value]
    if all(isinstance(text, str) for text in texts) and any(" " in text or "\n" in text for text in texts):
        return "\n".join(texts).split("\n")
    return None


def _quote(value: Json, *, in_full: bool = False) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if in_full or len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
