"""Compiles `triggers:` and `notifications:`."""

from collections.abc import Iterator, Sequence

from kbc_iac.kinds.configuration.load.body_builder import BodyBuilder
from kbc_iac.kinds.configuration.load.file_schemas import EVENTS, Notification, Trigger
from kbc_iac.model.diagnostics import did_you_mean, warning
from kbc_iac.model.json_values import JsonObject, JsonPath, dig
from kbc_iac.model.triggers_and_notifications import notification, sorted_by_id, trigger

_REPEATED = {
    "triggers": "an earlier trigger watches the same tables",
    "notifications": "an earlier notification has the same event, recipient and filters",
}


def compile_triggers(body: BodyBuilder, forms: Sequence[Trigger]) -> tuple[JsonObject, ...]:
    triggers = (trigger(form.tables, form.cooldown_minutes, form.token_id) for form in forms)
    written = ((item, ("triggers", index)) for index, item in enumerate(triggers))
    return _sorted_unique(body, "triggers", written)


def compile_notifications(body: BodyBuilder, forms: Sequence[Notification]) -> tuple[JsonObject, ...]:
    written = (pair for index, form in enumerate(forms) for pair in _subscriptions(body, form, index))
    return _sorted_unique(body, "notifications", written)


def _subscriptions(
    body: BodyBuilder, form: Notification, index: int
) -> Iterator[tuple[JsonObject, JsonPath]]:
    source = ("notifications", index)
    if form.event not in EVENTS:
        message = f'"{form.event}" is not one of Keboola\'s events, so it may never be sent'
        hint = did_you_mean(form.event, EVENTS, f"the events are {', '.join(EVENTS)}")
        body.report.add((*source, "event"), warning("unknown-event", message, hint))
    filters = [rule.model_dump() for rule in form.filters]
    is_list = isinstance(dig(body.file.data, *source, "to"), list)
    for position, recipient in enumerate(form.to):
        item = notification(form.event, recipient, filters, every_branch=form.every_branch)
        yield item, (*source, "to", position) if is_list else source


def _sorted_unique(
    body: BodyBuilder, group: str, written: Iterator[tuple[JsonObject, JsonPath]]
) -> tuple[JsonObject, ...]:
    items: list[JsonObject] = []
    sources: dict[str, JsonPath] = {}
    for item, source in written:
        if item["id"] in sources:
            body.report.error(source, "duplicate-attachment", _REPEATED[group], "remove one of the two")
        else:
            items.append(item)
            sources[item["id"]] = source
    ordered = sorted_by_id(items)
    for index, item in enumerate(ordered):
        source = sources[item["id"]]
        body.lines[(group, index)] = source
        for field in item.keys() & {"event", "filters"}:
            body.lines[(group, index, field)] = (*source[:2], field)
    return ordered
