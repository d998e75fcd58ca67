"""The Scheduler service's endpoints. They work only on production, and a schedule never starts a job."""

from kbc_iac.sandbox.active_schedules import SCHEDULER_COMPONENT, activate_schedule, schedules_of
from kbc_iac.sandbox.api.routes import Call, route
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.sqlite_store import Document


@route("POST", "/schedules", 201)
def activate(call: Call) -> Document:
    _require_role(call)
    fields = call.body()
    config_id = fields.required("configurationId")
    try:
        config = call.configs.require_live(SCHEDULER_COMPONENT, config_id)
        version = call.configs.version(config, fields.text("configurationVersionId") or config["version"])
    except ApiError as error:
        raise fields.invalid(str(error)) from None
    return activate_schedule(call.project, config_id, version, call.quirks)


@route("GET", "/schedules")
def list_all(call: Call) -> list[Document]:
    target = call.query().given("componentId", "configurationId")
    schedules = schedules_of(call.project).all()
    return [schedule for schedule in schedules if target.items() <= schedule["target"].items()]


@route("GET", "/schedules/<schedule_id>")
def get(call: Call, schedule_id: str) -> Document:
    for schedule in schedules_of(call.project).all():
        if schedule["id"] == schedule_id:
            return schedule
    raise ApiError(404, f'Schedule "{schedule_id}" not found.')


@route("DELETE", "/schedules/<schedule_id>", 204)
def delete(call: Call, schedule_id: str) -> None:
    delete_by_configuration(call, get(call, schedule_id)["configurationId"])


@route("DELETE", "/configurations/<config_id>", 204)
def delete_by_configuration(call: Call, config_id: str) -> None:
    _require_role(call)
    node = schedules_of(call.project) / config_id
    node.require(f'The schedule of configuration "{config_id}"')
    node.delete()


def _require_role(call: Call) -> None:
    roles = ("productionManager",) if call.project.is_protected else ("admin", "share")
    call.token.require_role(*roles)
