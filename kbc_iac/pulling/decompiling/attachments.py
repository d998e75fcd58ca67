"""Triggers and notifications. Keboola keeps them in no order, so they take that of their file."""

from collections.abc import Callable

from kbc_iac.engine.load.source_lines import origin_of
from kbc_iac.kinds.configuration.resource import ConfigResource
from kbc_iac.model.configuration import Config
from kbc_iac.model.json_values import JsonObject, JsonPath, serialized
from kbc_iac.pulling.drafts import Fields, unless


def draft_attachments(config: Config, known: ConfigResource | None) -> Fields:
    triggers = [_trigger(one) for one, *_ in _entries(config, known, "triggers", lambda one: one["id"])]
    audiences = _entries(
        config,
        known,
        "notifications",
        lambda one: serialized([one["event"], one.get("filters"), one.get("every_branch")]),
    )
    return {
        "triggers": unless([], triggers),
        "notifications": unless([], list(map(_notification, audiences))),
    }


def _entries(
    config: Config, known: ConfigResource | None, group: str, entry_of: Callable[[JsonObject], str]
) -> list[list[JsonObject]]:
    """The items of each entry: first those that the file has, and then the new ones."""
    places: dict[str, JsonPath] = {}
    if known:
        written = enumerate(getattr(known.content, group))
        places = {item["id"]: origin_of(known, (group, index)).path for index, item in written}
    entries: dict[object, list[JsonObject]] = {}
    for item in sorted(
        getattr(config, group), key=lambda one: (one["id"] not in places, places.get(one["id"], ()))
    ):
        place = places.get(item["id"], ())
        entries.setdefault(place[: place.index(group) + 2] if place else entry_of(item), []).append(item)
    return list(entries.values())


def _trigger(trigger: JsonObject) -> Fields:
    return {
        "tables": trigger["tables"],
        "cooldown_minutes": unless(5, trigger["cooldown_minutes"]),
        "token_id": unless(None, trigger.get("token_id")),
    }


def _notification(items: list[JsonObject]) -> Fields:
    filters = [{**one, "operator": unless("==", one["operator"])} for one in items[0].get("filters", ())]
    return {
        "event": items[0]["event"],
        "to": [item["to"] for item in items],
        "filters": unless([], filters),
        "every_branch": unless(False, "every_branch" in items[0]),
    }
