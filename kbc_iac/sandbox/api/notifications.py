"""Notification subscriptions. They cannot be updated, may repeat, and never send anything."""

from kbc_iac.sandbox.api.routes import Call, Routes
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document

routes = Routes()

_SUBSCRIPTIONS = "/project-subscriptions"
_ADDRESS_FIELDS = {"email": "address", "webhook": "url"}
_OPERATORS = ("==", "!=", "<", ">", "<=", ">=")


@routes.add("GET", _SUBSCRIPTIONS)
def listing(call: Call) -> list[Document]:
    return (call.project.data / "subscriptions").all()


@routes.add("GET", f"{_SUBSCRIPTIONS}/<subscription_id>")
def detail(call: Call, subscription_id: str) -> Document:
    return (call.project.data / "subscriptions" / subscription_id).require(
        f'Subscription "{subscription_id}"'
    )


@routes.add("POST", _SUBSCRIPTIONS, 201)
def create(call: Call) -> Document:
    fields = call.body()
    subscription: Document = {
        "id": str(call.root.next_id()),
        "event": fields.required("event"),
        "recipient": _recipient(fields.object("recipient")),
        "filters": [_filter(each) for each in fields.objects("filters")],
        **fields.given("expiresAt"),
    }
    _require_role(call, subscription)
    (call.project.data / "subscriptions" / subscription["id"]).put(subscription)
    return subscription


@routes.add("DELETE", f"{_SUBSCRIPTIONS}/<subscription_id>", 204)
def delete(call: Call, subscription_id: str) -> None:
    _require_role(call, detail(call, subscription_id))
    (call.project.data / "subscriptions" / subscription_id).delete()


def _recipient(fields: Fields) -> Document:
    channel = fields.required("channel")
    if channel not in _ADDRESS_FIELDS:
        raise fields.invalid('"channel" must be email or webhook.')
    return {"channel": channel, _ADDRESS_FIELDS[channel]: fields.required(_ADDRESS_FIELDS[channel])}


def _filter(fields: Fields) -> Document:
    operator = fields.text("operator", "==")
    if operator not in _OPERATORS:
        raise fields.invalid(f'Invalid operator "{operator}".')
    return {"field": fields.required("field"), "value": fields.required("value"), "operator": operator}


def _require_role(call: Call, subscription: Document) -> None:
    branch_ids = (each["value"] for each in subscription["filters"] if each["field"] == "branch.id")
    call.require_user_of_branch(next(branch_ids, ""))
