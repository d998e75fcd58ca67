"""Stores the sandbox's catalog of components. A configuration may also use a component that is not listed."""

from kbc_iac.sandbox.common_components import COMMON_COMPONENTS
from kbc_iac.sandbox.sqlite_store import Document, Node

_TYPE_BY_ID_PART = {
    ".ex-": "extractor",
    ".wr-": "writer",
    "transformation": "transformation",
    "app-": "application",
}


def add_component(root: Node, component: Document) -> None:
    """Adds a component to the catalog. If it is already listed, only the given fields change."""
    (root / "components" / component["id"]).put(describe_component(root, component["id"]) | component)


def all_components(root: Node) -> list[Document]:
    added = {component["id"]: component for component in (root / "components").all()}
    return [*added.values(), *(_built_in(name) for name in COMMON_COMPONENTS if name not in added)]


def find_component(root: Node, component_id: str) -> Document | None:
    added = (root / "components" / component_id).get()
    return added or (_built_in(component_id) if component_id in COMMON_COMPONENTS else None)


def is_misspelt(root: Node, component_id: str) -> bool:
    """Whether a component id looks like a typo: it is an id that was added, with one letter added or dropped."""
    ids = [component["id"] for component in (root / "components").all()]
    shorter_ids = _with_a_letter_dropped(component_id)  # no two real ids differ in just this way
    return any(listed in shorter_ids or component_id in _with_a_letter_dropped(listed) for listed in ids)


def _with_a_letter_dropped(text: str) -> set[str]:
    return {text[:index] + text[index + 1 :] for index, letter in enumerate(text) if letter.isalpha()}


def describe_component(root: Node, component_id: str) -> Document:
    """Returns the component's catalog entry, or a made-up entry if the component is not listed."""
    return find_component(root, component_id) or _made_up(component_id)


def _built_in(component_id: str) -> Document:
    return _made_up(component_id) | COMMON_COMPONENTS[component_id]


def _made_up(component_id: str) -> Document:
    return {
        "id": component_id,
        "type": next((kind for part, kind in _TYPE_BY_ID_PART.items() if part in component_id), "other"),
        "name": component_id,
        "description": "",
        "version": 1,
        "flags": [],
        "features": [],
        "categories": [],
        "data": {},
        "configurationSchema": {},
        "configurationRowSchema": {},
        "emptyConfiguration": {},
        "emptyConfigurationRow": {},
    }
