"""Table triggers and notification subscriptions, in the one form that files and Keboola are both read into.

Keboola gives them ids that we cannot choose, and no names. So each gets an id made from its content,
which lets us notice a repeated create.
"""

from collections import Counter
from collections.abc import Iterable

from kbc_iac.model.json_values import JsonObject, serialized

# A conditional flow never ends as a warning.
WARNING_EVENTS = ("job-succeeded-with-warning", "phase-job-succeeded-with-warning")


def trigger(tables: Iterable[str], cooldown_minutes: int, token_id: str | None = None) -> JsonObject:
    """Builds the JSON for a table trigger. One without a token id matches a live trigger that runs with any token."""
    watched = sorted(set(tables))
    token = {} if token_id is None else {"token_id": token_id}
    return {"id": ", ".join(watched), "tables": watched, "cooldown_minutes": cooldown_minutes, **token}


def notification(
    event: str, to: str, filters: Iterable[JsonObject] = (), *, every_branch: bool = False
) -> JsonObject:
    """Builds the JSON for a notification to an e-mail address or a webhook URL."""
    rules = [
        {"field": str(rule["field"]), "operator": rule.get("operator") or "==", "value": str(rule["value"])}
        for rule in filters  # without the filters that select the configuration and the branch
    ]
    rules.sort(key=serialized)
    conditions = "".join(f" if {rule['field']} {rule['operator']} {rule['value']}" for rule in rules)
    scope = " in every branch" if every_branch else ""
    optional = {"filters": rules, "every_branch": every_branch}
    required: JsonObject = {"id": f"{event} to {to}{conditions}{scope}", "event": event, "to": to}
    return required | {name: value for name, value in optional.items() if value}


def sorted_by_id(items: Iterable[JsonObject]) -> tuple[JsonObject, ...]:
    """Sorts triggers or notifications by id. Keboola allows duplicates, whose ids get a number: `ID (2)`."""
    seen: Counter[str] = Counter()
    ordered = []
    for item in sorted(items, key=lambda item: (item["id"], serialized(item))):
        seen[item["id"]] += 1
        count = seen[item["id"]]
        ordered.append(item if count == 1 else {**item, "id": f"{item['id']} ({count})"})
    return tuple(ordered)


def channel_of(address: str) -> str:
    return "webhook" if address.lower().startswith(("http://", "https://")) else "email"
