"""Reads a configuration or a row from a request, and builds its JSON for a reply."""

from collections.abc import Collection

from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import CONTENT, ordered_rows, pick, without
from kbc_iac.sandbox.stored_json import is_same_json, parse_body, show_body

VALIDATION = "storage.components.validation"
BODIES = ("configuration", "state")

_SUMMARY = (
    *("id", "name", "description", "created", "creatorToken"),
    *("version", "changeDescription", "isDisabled", "isDeleted", "currentVersion"),
)


def read_content(fields: Fields, quirks: Quirks) -> Document:
    """Reads the name, description and other content from a request. Fields that were not sent are left out."""
    content: Document = {name: fields.text(name) for name in ("name", "description") if name in fields}
    if "isDisabled" in fields:
        content["isDisabled"] = fields.flag("isDisabled")
    bodies = {name: parse_body(name, fields.values[name], quirks) for name in BODIES if name in fields}
    return content | bodies  # no defaults, so that an update leaves the other fields unchanged


def apply_put(call: Call, item: Document, fields: Fields) -> bool:
    """Updates a configuration or a row from a PUT request. Returns whether the change needs a new version."""
    if "state" in fields and not call.branch.is_default:
        raise fields.invalid("In a development branch, state is set through its own endpoint.")
    before = pick(item, *CONTENT)
    item.update(read_content(fields, call.quirks))
    has_new_description = fields.text("changeDescription") not in ("", item["changeDescription"])
    if has_new_description and call.quirks.change_description_makes_version:
        return True
    return not is_same_json(before, pick(item, *CONTENT), call.quirks)


def read_state(fields: Fields, quirks: Quirks) -> Document:
    fields.allow_only("state")
    if fields.values.get("state") in (None, ""):
        raise fields.invalid('"state" is required.')
    return parse_body("state", fields.values["state"], quirks)


def show_bodies(item: Document, quirks: Quirks, include: Collection[str]) -> Document:
    return {name: show_body(item[name], quirks) for name in BODIES if name in include}


def show_row(row: Document, quirks: Quirks, include: Collection[str] = BODIES) -> Document:
    return without(row, *BODIES) | show_bodies(row, quirks, include)


def show_config(config: Document, quirks: Quirks, include: Collection[str] = BODIES) -> Document:
    """Returns the reply's JSON for a configuration, without its rows."""
    folder = pick(config, "folder") if quirks.folder_is_field else {}
    return pick(config, *_SUMMARY) | folder | show_bodies(config, quirks, include)


def show_rows(config: Document, quirks: Quirks, include: Collection[str] = BODIES) -> Document:
    rows = [show_row(row, quirks, include) for row in ordered_rows(config)]
    return {"rowsSortOrder": config["rowsSortOrder"], "rows": rows}


def show_detail(config: Document, quirks: Quirks) -> Document:
    return show_config(config, quirks) | show_rows(config, quirks)
