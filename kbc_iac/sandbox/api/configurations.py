"""Configurations and the trash."""

from kbc_iac.sandbox.api import configuration_json as content
from kbc_iac.sandbox.api.configuration_json import VALIDATION, show_detail
from kbc_iac.sandbox.api.routes import BRANCH, CONFIG, Call, Routes
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import Configs, not_found

routes = Routes()

_MAX_FOLDER_LENGTH = 400


@routes.add("GET", f"{BRANCH}/components/<component>/configs")
def listing(call: Call, component: str) -> list[Document]:
    configs = call.configs_of(component).all(component, trashed=call.query(VALIDATION).flag("isDeleted"))
    return [show_detail(config, call.quirks) for config in configs]


@routes.add("POST", f"{BRANCH}/components/<component>/configs", 201)
def create(call: Call, component: str) -> Document:
    configs = call.configs_of(component)
    fields = call.body(VALIDATION)
    fields.required("name")
    config = configs.new(component, fields.text("configurationId"), content.sent_content(fields, call.quirks))
    configs.commit(config, fields.text("changeDescription") or "Configuration created")
    return content.show_config(config, call.quirks)


@routes.add("GET", CONFIG)
def detail(call: Call, component: str, config_id: str) -> Document:
    return show_detail(call.config(component, config_id), call.quirks)


@routes.add("PUT", CONFIG)
def update(call: Call, component: str, config_id: str) -> Document:
    config = call.config(component, config_id)
    fields = call.body(VALIDATION)
    order_before = config["rowsSortOrder"]
    changed = content.update(call, config, fields)
    if "rowsSortOrder" in fields:
        config["rowsSortOrder"] = _sort_order(call, config, fields)
    if call.quirks.folder_is_field and "folder" in fields.values:
        set_folder(config, fields.text("folder"))
    if changed or config["rowsSortOrder"] != order_before:
        call.configs.commit(config, fields.text("changeDescription") or "Configuration updated")
    else:
        call.configs.save(config)
    return show_detail(config, call.quirks)


@routes.add("PUT", f"{CONFIG}/state")
def set_state(call: Call, component: str, config_id: str) -> Document:
    config = call.config(component, config_id)
    config["state"] = content.sent_state(call.body(VALIDATION), call.quirks)
    call.configs.save(config)
    return show_detail(config, call.quirks)


@routes.add("DELETE", CONFIG, 204)
def delete(call: Call, component: str, config_id: str) -> None:
    """The first DELETE moves a configuration to the trash. The second destroys it."""
    config = call.configs_of(component).find(component, config_id)
    if config is None:
        raise not_found(config_id)
    if not config["isDeleted"]:
        call.configs.commit(config | {"isDeleted": True}, "Configuration deleted")
    elif not call.branch.is_default:
        message = "The trash of a development branch cannot be purged."
        raise ApiError(400, message, "storage.components.cannotDeleteConfiguration")
    elif not call.token.can_purge_trash:
        raise access_denied()
    else:
        call.configs.purge(config)


@routes.add("POST", f"{CONFIG}/restore")
def restore(call: Call, component: str, config_id: str) -> Document:
    config = call.configs_of(component).find(component, config_id)
    if config is None or not config["isDeleted"]:
        raise ApiError(404, f'Deleted configuration "{config_id}" not found.', "notFound")
    config["isDeleted"] = False
    call.configs.commit(config, "Configuration restored")
    return show_detail(config, call.quirks)


@routes.add("POST", f"{CONFIG}/reset-to-default", 204)
def reset_to_default(call: Call, component: str, config_id: str) -> None:
    configs = call.configs_of(component)
    if call.branch.is_default:
        raise ApiError(400, "Only a development branch can be reset.", VALIDATION)
    production = Configs(call.project.branch(), call.token.signature, call.quirks)
    configs.copy_from_default(production.live(component, config_id))


def set_folder(config: Document, name: str) -> None:
    if len(name.strip()) > _MAX_FOLDER_LENGTH:
        raise ApiError(400, f"A folder name has at most {_MAX_FOLDER_LENGTH} characters.", VALIDATION)
    config["folder"] = name.strip() or None


def _sort_order(call: Call, config: Document, fields: Fields) -> list[str]:
    order = fields.texts("rowsSortOrder")
    if not order and call.quirks.empty_sort_order_resets:
        return order
    if unknown := [row_id for row_id in order if row_id not in config["rows"]]:
        raise fields.invalid(f'Row "{unknown[0]}" of rowsSortOrder does not exist.')
    if sorted(order) != sorted(config["rows"]):
        raise ApiError(400, "rowsSortOrder must name every row once.", "validation.invalidRowSortOrder")
    return order
