"""Endpoints that list the stack's services, describe a component, and list all configurations of a branch."""

from kbc_iac.sandbox.api.configuration_json import BODIES, VALIDATION, show_config, show_rows
from kbc_iac.sandbox.api.routes import BRANCH, STORAGE, Call, route
from kbc_iac.sandbox.component_catalog import all_components, describe_component, find_component, is_misspelt
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.projects import stack_features
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import pick

_SERVICES = ("encryption", "scheduler", "queue", "notification", "vault")
_BRIEF = ("id", "name", "type", "features", "flags", "description", "categories")


@route("GET", STORAGE, public=True)
def index(call: Call) -> Document:
    exclude = call.query().words("exclude")
    reply: Document = {
        "api": "storage",
        "version": "v2",
        "revision": "sandbox",
        "stack": "sandbox",
        "services": [{"id": service, "url": call.origin} for service in _SERVICES],
        "features": stack_features(call.root),
        "urlTemplates": {},
    }
    if "components" not in exclude:
        brief = "componentDetails" in exclude
        reply["components"] = [pick(item, *_BRIEF) if brief else item for item in all_components(call.root)]
    return reply


@route("GET", f"{BRANCH}/components/<component>", public=True)
def get(call: Call, component: str) -> Document:
    """Returns a component's details. Within a branch, an id outside the catalog works too, unless it is a typo."""
    is_usable = call.branch_id is not None and not is_misspelt(call.root, component)
    if not (is_usable or find_component(call.root, component)):
        raise ApiError(404, f'Component "{component}" not found.', "notFound")
    return describe_component(call.root, component)


@route("GET", f"{BRANCH}/components")
def list_all(call: Call) -> list[Document]:
    query = call.query(VALIDATION)
    include = query.words("include")
    if not include <= {*BODIES, "rows"}:
        raise query.invalid('"include" accepts only configuration, rows and state.')
    configs = visible_configs(call, call.configs.all(trashed=query.flag("isDeleted")))
    by_component: dict[str, list[Document]] = {}
    for config in configs if call.quirks.listing_oldest_first else reversed(configs):
        entry = _show_in_listing(config, call.quirks, include)
        by_component.setdefault(config["component"], []).append(entry)
    components = [
        describe_component(call.root, component) | {"configurations": listed}
        for component, listed in by_component.items()
    ]
    return [entry for entry in components if query.text("componentType") in ("", entry["type"])]


def visible_configs(call: Call, configs: list[Document]) -> list[Document]:
    """Returns the configurations that the token may see. As in Keboola, the others are left out without warning."""
    if not (call.token.sees_everything or call.token.component_access):
        raise access_denied()
    return [config for config in configs if call.token.sees_component(config["component"])]


def _show_in_listing(config: Document, quirks: Quirks, include: set[str]) -> Document:
    listed = show_config(config, quirks, include)
    if "rows" in include:
        listed |= show_rows(config, quirks, include)
        if not quirks.listing_rows_follow_order:
            listed["rows"].sort(key=lambda row: row["id"])
        if not quirks.listing_has_rows_sort_order:
            del listed["rowsSortOrder"]
    return listed
