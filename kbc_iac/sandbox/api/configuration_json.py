"""Configurations and rows as requests send them and replies show them."""

from collections.abc import Collection

from kbc_iac.sandbox import stored_json as bodies
from kbc_iac.sandbox.api.routes import Call
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.request_fields import Fields
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import CONTENT, ordered_rows, pick, without

VALIDATION = "storage.components.validation"
BODIES = ("configuration", "state")

_SUMMARY = (
    *("id", "name", "description", "created", "creatorToken"),
    *("version", "changeDescription", "isDisabled", "isDeleted", "currentVersion"),
)


def sent_content(fields: Fields, quirks: Quirks) -> Document:
    """Only the fields that were sent: an omitted one is left alone."""
    content: Document = {name: fields.text(name) for name in ("name", "description") if name in fields}
    if "isDisabled" in fields:
        content["isDisabled"] = fields.flag("isDisabled")
    return content | {
        name: bodies.received(name, fields.values[name], quirks) for name in BODIES if name in fields
    }


def update(call: Call, item: Document, fields: Fields) -> bool:
    """Apply a PUT to a configuration or a row, and say whether that calls for a new version."""
    if "state" in fields and not call.branch.is_default:
        raise fields.invalid("In a development branch, state is set through its own endpoint.")
    before = pick(item, *CONTENT)
    item.update(sent_content(fields, call.quirks))
    described_anew = fields.text("changeDescription") not in ("", item["changeDescription"])
    if described_anew and call.quirks.change_description_makes_version:
        return True
    return not bodies.same(before, pick(item, *CONTENT), call.quirks)


def sent_state(fields: Fields, quirks: Quirks) -> Document:
    fields.allow_only("state")
    if fields.values.get("state") in (None, ""):
        raise fields.invalid('"state" is required.')
    return bodies.received("state", fields.values["state"], quirks)


def show_bodies(item: Document, quirks: Quirks, include: Collection[str]) -> Document:
    return {name: bodies.shown(item[name], quirks) for name in BODIES if name in include}


def show_row(row: Document, quirks: Quirks, include: Collection[str] = BODIES) -> Document:
    return without(row, *BODIES) | show_bodies(row, quirks, include)


def show_config(config: Document, quirks: Quirks, include: Collection[str] = BODIES) -> Document:
    """Without its rows."""
    folder = pick(config, "folder") if quirks.folder_is_field else {}
    return pick(config, *_SUMMARY) | folder | show_bodies(config, quirks, include)


def show_rows(config: Document, quirks: Quirks, include: Collection[str] = BODIES) -> Document:
    rows = [show_row(row, quirks, include) for row in ordered_rows(config)]
    return {"rowsSortOrder": config["rowsSortOrder"], "rows": rows}


def show_detail(config: Document, quirks: Quirks) -> Document:
    return show_config(config, quirks) | show_rows(config, quirks)
