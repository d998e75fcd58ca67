"""Lines a list in a file up with the list that it compiles to."""

from collections.abc import Mapping

from kbc_iac.model.json_values import Json, dig

_CONDITIONAL = ("for_each", "environments")


def positions(written: list[Json], compiled: list[Json]) -> dict[int, int]:
    """Where each compiled item is written. One that the file does not spell out has no position."""
    is_conditional = any(dig(item, key) is not None for item in written for key in _CONDITIONAL)
    if len(written) == len(compiled) and not is_conditional:
        return {index: index for index in range(len(written))}
    places = {_label(item): index for index, item in enumerate(written) if dig(item, "for_each") is None}
    places.pop(None, None)
    return {index: places[label] for index, item in enumerate(compiled) if (label := _label(item)) in places}


def _label(item: Json) -> str | None:
    fields: Mapping[str, Json] = item if isinstance(item, dict) else {}
    return next((str(fields[key]) for key in ("key", "id", "name") if key in fields), None)
