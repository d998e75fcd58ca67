"""Endpoints for table triggers, which exist only in production. Duplicates and unknown configurations are accepted."""

from kbc_iac.sandbox.api.routes import STORAGE, Call, route
from kbc_iac.sandbox.api.storage_access import require_table
from kbc_iac.sandbox.api.tokens import find_token
from kbc_iac.sandbox.errors import access_denied
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.timestamps_and_ids import timestamp

_TRIGGERS = f"{STORAGE}/triggers"
_VALIDATION = "storage.triggers.validation"


@route("GET", _TRIGGERS)
def list_all(call: Call) -> list[Document]:
    wanted = call.query(_VALIDATION).given("component", "configurationId")
    triggers = (call.project.data / "triggers").all()
    return [trigger for trigger in triggers if wanted.items() <= trigger.items()]


@route("GET", f"{_TRIGGERS}/<trigger_id>")
def get(call: Call, trigger_id: str) -> Document:
    return (call.project.data / "triggers" / trigger_id).require(f'Trigger "{trigger_id}"', "notFound")


@route("POST", _TRIGGERS, 201)
def create(call: Call) -> Document:
    trigger = {"id": str(call.root.next_id()), "lastRun": timestamp(), "creatorToken": call.token.as_creator}
    return _save(call, trigger, call.body(_VALIDATION))


@route("PUT", f"{_TRIGGERS}/<trigger_id>")
def update(call: Call, trigger_id: str) -> Document:
    trigger = get(call, trigger_id)
    _require_writer(call, trigger["component"])
    current = trigger | {"tableIds": [watched["tableId"] for watched in trigger["tables"]]}
    return _save(call, trigger, Fields(current | call.body().values, _VALIDATION))


@route("DELETE", f"{_TRIGGERS}/<trigger_id>", 204)
def delete(call: Call, trigger_id: str) -> None:
    _require_writer(call, get(call, trigger_id)["component"])
    (call.project.data / "triggers" / trigger_id).delete()


def _save(call: Call, trigger: Document, fields: Fields) -> Document:
    _require_writer(call, fields.required("component"))
    if fields.number("coolDownPeriodMinutes") < 1 or not fields.texts("tableIds"):
        raise fields.invalid('A trigger needs "tableIds" and a "coolDownPeriodMinutes" of at least 1.')
    trigger |= {
        "component": fields.required("component"),
        "configurationId": fields.required("configurationId"),
        "runWithTokenId": _run_token_id(call, fields),
        "coolDownPeriodMinutes": fields.number("coolDownPeriodMinutes"),
        "tables": [
            {"tableId": require_table(call, table_id).table.id} for table_id in fields.texts("tableIds")
        ],
    }
    (call.project.data / "triggers" / trigger["id"]).put(trigger)
    return trigger


def _run_token_id(call: Call, fields: Fields) -> int:
    token = find_token(call, fields.required("runWithTokenId"))
    if token is None or token.expires:
        raise fields.invalid('"runWithTokenId" must name a token that exists and never expires.')
    if token.is_master and not call.token.is_master:
        raise fields.invalid("Only a master token can make a trigger run with a master token.")
    return token.id


def _require_writer(call: Call, component: str) -> None:
    call.token.require_component(component)
    if call.token.role in ("readOnly", "developer", "reviewer"):
        raise access_denied()
