"""The Scheduler service. It knows only production, and no schedule ever fires."""

from kbc_iac.sandbox import active_schedules as schedules
from kbc_iac.sandbox.api.routes import Call, Routes
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.sqlite_store import Document

routes = Routes()


@routes.add("POST", "/schedules", 201)
def activate(call: Call) -> Document:
    _require_role(call)
    fields = call.body()
    config_id = fields.required("configurationId")
    try:
        config = call.configs.live(schedules.COMPONENT, config_id)
        version = call.configs.version(config, fields.text("configurationVersionId") or config["version"])
    except ApiError as error:
        raise fields.invalid(str(error)) from None
    return schedules.activate(call.project, config_id, version, call.quirks)


@routes.add("GET", "/schedules")
def listing(call: Call) -> list[Document]:
    target = call.query().given("componentId", "configurationId")
    return [
        each for each in schedules.records(call.project).all() if target.items() <= each["target"].items()
    ]


@routes.add("GET", "/schedules/<schedule_id>")
def detail(call: Call, schedule_id: str) -> Document:
    for record in schedules.records(call.project).all():
        if record["id"] == schedule_id:
            return record
    raise ApiError(404, f'Schedule "{schedule_id}" not found.')


@routes.add("DELETE", "/schedules/<schedule_id>", 204)
def delete(call: Call, schedule_id: str) -> None:
    delete_by_configuration(call, detail(call, schedule_id)["configurationId"])


@routes.add("DELETE", "/configurations/<config_id>", 204)
def delete_by_configuration(call: Call, config_id: str) -> None:
    _require_role(call)
    node = schedules.records(call.project) / config_id
    node.require(f'The schedule of configuration "{config_id}"')
    node.delete()


def _require_role(call: Call) -> None:
    roles = ("productionManager",) if call.project.is_protected else ("admin", "share")
    call.token.require_role(*roles)
