"""Endpoints that create, read, update, delete and restore configurations."""

from kbc_iac.sandbox.api.configuration_json import (
    VALIDATION,
    apply_put,
    read_content,
    read_state,
    show_config,
    show_detail,
)
from kbc_iac.sandbox.api.routes import BRANCH, CONFIG, Call, route
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import config_not_found

_MAX_FOLDER_LENGTH = 400


@route("GET", f"{BRANCH}/components/<component>/configs")
def list_all(call: Call, component: str) -> list[Document]:
    configs = call.configs_of(component).all(component, trashed=call.query(VALIDATION).flag("isDeleted"))
    return [show_detail(config, call.quirks) for config in configs]


@route("POST", f"{BRANCH}/components/<component>/configs", 201)
def create(call: Call, component: str) -> Document:
    configs = call.configs_of(component)
    fields = call.body(VALIDATION)
    fields.required("name")
    config = configs.new(component, fields.text("configurationId"), read_content(fields, call.quirks))
    configs.commit(config, fields.text("changeDescription") or "Configuration created")
    return show_config(config, call.quirks)


@route("GET", CONFIG)
def get(call: Call, component: str, config_id: str) -> Document:
    return show_detail(call.config(component, config_id), call.quirks)


@route("PUT", CONFIG)
def update(call: Call, component: str, config_id: str) -> Document:
    config = call.config(component, config_id)
    fields = call.body(VALIDATION)
    order_before = config["rowsSortOrder"]
    changed = apply_put(call, config, fields)
    if "rowsSortOrder" in fields:
        config["rowsSortOrder"] = _read_sort_order(call, config, fields)
    if call.quirks.folder_is_field and "folder" in fields.values:
        set_folder(config, fields.text("folder"))
    if changed or config["rowsSortOrder"] != order_before:
        call.configs.commit(config, fields.text("changeDescription") or "Configuration updated")
    else:
        call.configs.save(config)
    return show_detail(config, call.quirks)


@route("PUT", f"{CONFIG}/state")
def set_state(call: Call, component: str, config_id: str) -> Document:
    config = call.config(component, config_id)
    config["state"] = read_state(call.body(VALIDATION), call.quirks)
    call.configs.save(config)
    return show_detail(config, call.quirks)


@route("DELETE", CONFIG, 204)
def delete(call: Call, component: str, config_id: str) -> None:
    """Moves a configuration to the trash. If it is already in the trash, purges it for good."""
    config = call.configs_of(component).find(component, config_id)
    if config is None:
        raise config_not_found(config_id)
    if not config["isDeleted"]:
        call.configs.commit(config | {"isDeleted": True}, "Configuration deleted")
    elif not call.branch.is_default:
        message = "The trash of a development branch cannot be purged."
        raise ApiError(400, message, "storage.components.cannotDeleteConfiguration")
    elif not call.token.can_purge_trash:
        raise access_denied()
    else:
        call.configs.purge(config)


@route("POST", f"{CONFIG}/restore")
def restore(call: Call, component: str, config_id: str) -> Document:
    config = call.configs_of(component).find(component, config_id)
    if config is None or not config["isDeleted"]:
        raise ApiError(404, f'Deleted configuration "{config_id}" not found.', "notFound")
    config["isDeleted"] = False
    call.configs.commit(config, "Configuration restored")
    return show_detail(config, call.quirks)


@route("POST", f"{CONFIG}/reset-to-default", 204)
def reset_to_default(call: Call, component: str, config_id: str) -> None:
    configs = call.configs_of(component)
    if call.branch.is_default:
        raise ApiError(400, "Only a development branch can be reset.", VALIDATION)
    production = call.configs_in(call.project.branch())
    configs.copy_from_default(production.require_live(component, config_id))


def set_folder(config: Document, name: str) -> None:
    if len(name.strip()) > _MAX_FOLDER_LENGTH:
        raise ApiError(400, f"A folder name has at most {_MAX_FOLDER_LENGTH} characters.", VALIDATION)
    config["folder"] = name.strip() or None


def _read_sort_order(call: Call, config: Document, fields: Fields) -> list[str]:
    order = fields.texts("rowsSortOrder")
    if not order and call.quirks.empty_sort_order_resets:
        return order
    if unknown := [row_id for row_id in order if row_id not in config["rows"]]:
        raise fields.invalid(f'Row "{unknown[0]}" of rowsSortOrder does not exist.')
    if sorted(order) != sorted(config["rows"]):
        raise ApiError(400, "rowsSortOrder must name every row once.", "validation.invalidRowSortOrder")
    return order
