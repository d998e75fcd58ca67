"""Endpoints for notification subscriptions. Duplicates are accepted, there is no update, and nothing is ever sent."""

from kbc_iac.sandbox.api.routes import Call, route
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document

_SUBSCRIPTIONS = "/project-subscriptions"
_ADDRESS_FIELDS = {"email": "address", "webhook": "url"}
_OPERATORS = ("==", "!=", "<", ">", "<=", ">=")


@route("GET", _SUBSCRIPTIONS)
def list_all(call: Call) -> list[Document]:
    return (call.project.data / "subscriptions").all()


@route("GET", f"{_SUBSCRIPTIONS}/<subscription_id>")
def get(call: Call, subscription_id: str) -> Document:
    node = call.project.data / "subscriptions" / subscription_id
    return node.require(f'Subscription "{subscription_id}"')


@route("POST", _SUBSCRIPTIONS, 201)
def create(call: Call) -> Document:
    fields = call.body()
    subscription: Document = {
        "id": str(call.root.next_id()),
        "event": fields.required("event"),
        "recipient": _read_recipient(fields.object("recipient")),
        "filters": [_read_filter(condition) for condition in fields.objects("filters")],
        **fields.given("expiresAt"),
    }
    _require_role(call, subscription)
    (call.project.data / "subscriptions" / subscription["id"]).put(subscription)
    return subscription


@route("DELETE", f"{_SUBSCRIPTIONS}/<subscription_id>", 204)
def delete(call: Call, subscription_id: str) -> None:
    _require_role(call, get(call, subscription_id))
    (call.project.data / "subscriptions" / subscription_id).delete()


def _read_recipient(fields: Fields) -> Document:
    channel = fields.required("channel")
    if channel not in _ADDRESS_FIELDS:
        raise fields.invalid('"channel" must be email or webhook.')
    return {"channel": channel, _ADDRESS_FIELDS[channel]: fields.required(_ADDRESS_FIELDS[channel])}


def _read_filter(fields: Fields) -> Document:
    operator = fields.text("operator", "==")
    if operator not in _OPERATORS:
        raise fields.invalid(f'Invalid operator "{operator}".')
    return {"field": fields.required("field"), "value": fields.required("value"), "operator": operator}


def _require_role(call: Call, subscription: Document) -> None:
    branch_ids = (rule["value"] for rule in subscription["filters"] if rule["field"] == "branch.id")
    call.require_role_for_branch(next(branch_ids, ""))
