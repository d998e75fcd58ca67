"""Table triggers and notification subscriptions, in the one form that files and Keboola are both read into.

Keboola gives them ids that we cannot choose, and no names. So each is known by what it says,
which makes a repeated create detectable.
"""

from collections import Counter
from collections.abc import Iterable

from kbc_iac.model.json_values import JsonObject, serialized


def trigger(tables: Iterable[str], cooldown_minutes: int, token_id: str | None = None) -> JsonObject:
    """Without `token_id`, the token that its jobs run with belongs to the environment."""
    watched = sorted(set(tables))
    token = {} if token_id is None else {"token_id": token_id}
    return {"id": ", ".join(watched), "tables": watched, "cooldown_minutes": cooldown_minutes, **token}


def notification(
    event: str, to: str, filters: Iterable[JsonObject] = (), *, every_branch: bool = False
) -> JsonObject:
    """`to` is an e-mail address or a URL. `filters` are those beyond the configuration and the branch."""
    narrowed = sorted(
        (
            {"field": str(one["field"]), "operator": one.get("operator") or "==", "value": str(one["value"])}
            for one in filters
        ),
        key=serialized,
    )
    conditions = "".join(f" if {one['field']} {one['operator']} {one['value']}" for one in narrowed)
    scope = " in every branch" if every_branch else ""
    optional = {"filters": narrowed, "every_branch": every_branch}
    return {"id": f"{event} to {to}{conditions}{scope}", "event": event, "to": to} | {
        name: value for name, value in optional.items() if value
    }


def in_set_order(items: Iterable[JsonObject]) -> tuple[JsonObject, ...]:
    """Their order means nothing. Twins can exist, and the later ones get a number."""
    seen: Counter[str] = Counter()
    ordered = []
    for item in sorted(items, key=lambda item: (item["id"], serialized(item))):
        seen[item["id"]] += 1
        ordered.append(
            item if seen[item["id"]] == 1 else {**item, "id": f"{item['id']} ({seen[item['id']]})"}
        )
    return tuple(ordered)


def channel_of(address: str) -> str:
    return "webhook" if address.lower().startswith(("http://", "https://")) else "email"
