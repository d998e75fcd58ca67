"""The keys that have a meaning of their own in an override."""

from typing import TypeAlias

from kbc_iac.model.json_values import Json, dig, leaves

ADD, REMOVE, REPLACE = "$add", "$remove", "$replace"
# Not `$match` or `$where`: those are MongoDB's, and a configuration may hold a list of them.
ITEM, BEFORE, AFTER = "$item", "$before", "$after"

FieldPath: TypeAlias = tuple[str, ...]  # a path without its list indexes, such as ("rows", "blocks")


def has_marker(value: Json) -> bool:
    if isinstance(value, list) and any(dig(item, ITEM) is not None for item in value):
        return True
    return any(leaf is True and path[-1:] in ((ADD,), (REMOVE,)) for path, leaf in leaves(value))


def is_placeholder(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(("${var.", "${each.")) and value.endswith("}")
