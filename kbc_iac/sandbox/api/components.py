"""The index of the stack, components, and the listing of a whole branch."""

from kbc_iac.sandbox import known_components as catalog
from kbc_iac.sandbox.api.configuration_json import BODIES, VALIDATION, show_config, show_rows
from kbc_iac.sandbox.api.routes import BRANCH, STORAGE, Call, Routes
from kbc_iac.sandbox.errors import ApiError, access_denied
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document
from kbc_iac.sandbox.stored_configurations import pick

routes = Routes()

_SERVICES = ("encryption", "scheduler", "queue", "notification", "vault")
_BRIEF = ("id", "name", "type", "features", "flags", "description", "categories")


@routes.add("GET", STORAGE, public=True)
def index(call: Call) -> Document:
    exclude = call.query().words("exclude")
    reply: Document = {
        "api": "storage",
        "version": "v2",
        "revision": "sandbox",
        "stack": "sandbox",
        "services": [{"id": service, "url": call.origin} for service in _SERVICES],
        "features": [],
        "urlTemplates": {},
    }
    if "components" not in exclude:
        brief = "componentDetails" in exclude
        reply["components"] = [pick(each, *_BRIEF) if brief else each for each in catalog.known(call.root)]
    return reply


@routes.add("GET", f"{BRANCH}/components/<component>", public=True)
def detail(call: Call, component: str) -> Document:
    """The stack's catalog has only what was described. A project can use other components too."""
    is_usable = call.branch_id is not None and not catalog.is_misspelt(call.root, component)
    if not (is_usable or catalog.find(call.root, component)):
        raise ApiError(404, f'Component "{component}" not found.', "notFound")
    return catalog.describe(call.root, component)


@routes.add("GET", f"{BRANCH}/components")
def listing(call: Call) -> list[Document]:
    query = call.query(VALIDATION)
    include = query.words("include")
    if not include <= {*BODIES, "rows"}:
        raise query.invalid('"include" accepts only configuration, rows and state.')
    configs = visible(call, call.configs.all(trashed=query.flag("isDeleted")))
    by_component: dict[str, list[Document]] = {}
    for config in configs if call.quirks.listing_oldest_first else reversed(configs):
        by_component.setdefault(config["component"], []).append(_listed(config, call.quirks, include))
    components = [
        catalog.describe(call.root, component) | {"configurations": listed}
        for component, listed in by_component.items()
    ]
    return [each for each in components if query.text("componentType") in ("", each["type"])]


def visible(call: Call, configs: list[Document]) -> list[Document]:
    """A token limited to some components gets a shorter list, with no sign that it is shorter."""
    if not (call.token.sees_everything or call.token.component_access):
        raise access_denied()
    return [each for each in configs if call.token.sees_component(each["component"])]


def _listed(config: Document, quirks: Quirks, include: set[str]) -> Document:
    listed = show_config(config, quirks, include)
    if "rows" in include:
        listed |= show_rows(config, quirks, include)
        if not quirks.listing_rows_follow_order:
            listed["rows"].sort(key=lambda row: row["id"])
        if not quirks.listing_has_rows_sort_order:
            del listed["rowsSortOrder"]
    return listed
