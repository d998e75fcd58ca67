"""The items of a `for_each`, and the values of `${each...}`."""

from kbc_iac.model.derived_ids import KEY_RULE, is_key, normalize_accents
from kbc_iac.model.diagnostics import KbcIacError, did_you_mean, fatal
from kbc_iac.model.json_values import Json, map_leaves
from kbc_iac.syntax.printable_text import as_json
from kbc_iac.templates.find_placeholders import EACH_KEY
from kbc_iac.templates.source_paths import ForEachItem

_WITH_KEYS = "use a table, or a list of texts, or a list of tables that each have a `key`"


def for_each_items(collection: Json, sensitive_variable: str | None = None) -> list[ForEachItem]:
    """Turns the list or table of a `for_each` into keyed items. Keys never depend on order, so copies keep them."""
    if isinstance(collection, dict):
        pairs = list(collection.items())
    elif isinstance(collection, list):
        pairs = [(item.get("key") if isinstance(item, dict) else item, item) for item in collection]
    else:
        raise _invalid("`for_each` needs a list or a table", "write `for_each: ${var.NAME}`")
    items: dict[str, ForEachItem] = {}
    for position, (written, value) in enumerate(pairs, 1):
        if type(written) not in (str, int):
            raise _invalid(f"item {position} of this `for_each` has no key", _WITH_KEYS)
        key = normalize_accents(str(written))
        if not is_key(key):
            message = f"this `for_each` gives the key {as_json(key)}, which cannot be part of an address"
            raise _invalid(message, f"{KEY_RULE}; keep such a text in a table, under a key of your own")
        if key in items:
            raise _invalid(f"this `for_each` gives the key {as_json(key)} twice", "remove one of the two")
        key_from = sensitive_variable if isinstance(collection, list) else None
        items[key] = ForEachItem(key, value, key_from, sensitive_variable)
    return list(items.values())


def keys_in(collection: Json) -> set[str]:
    """Returns the keys that a value would give a `for_each`, or none if it is not fit for one."""
    try:
        return {item.key for item in for_each_items(collection)}
    except KbcIacError:
        return set()


def with_key(value: Json, key: str) -> Json:
    """Fills in `${each.key}`, and no other placeholder."""
    return map_leaves(value, lambda leaf: leaf.replace(EACH_KEY, key) if isinstance(leaf, str) else leaf)


def each_value(each: ForEachItem, argument: str) -> Json:
    """Returns the value of an `${each...}` placeholder, such as `${each.value.host}`, for one `for_each` item."""
    if argument == "key":
        return each.key
    first, *steps = argument.split(".")
    if first != "value":
        hint = "write ${each.key}, ${each.value} or ${each.value.FIELD}"
        raise _invalid(f"there is no ${{each.{argument}}}", hint)
    value = each.value
    for step in steps:
        fields = value if isinstance(value, dict) else {}
        if step not in fields:
            hint = did_you_mean(step, fields, "give every item this field")
            raise _invalid(f'the item {as_json(each.key)} has no field "{step}"', hint)
        value = fields[step]
    return value


def _invalid(message: str, hint: str) -> KbcIacError:
    return fatal("invalid-for-each", message, hint)
