"""The components that the stack describes. A configuration may belong to one that it does not."""

from kbc_iac.sandbox.sqlite_store import Document, Node

_TYPE_MARKS = {
    ".ex-": "extractor",
    ".wr-": "writer",
    "transformation": "transformation",
    "app-": "application",
}


def add(root: Node, component: Document) -> None:
    """Set the given fields and keep the others."""
    (root / "components" / component["id"]).put(describe(root, component["id"]) | component)


def known(root: Node) -> list[Document]:
    return (root / "components").all()


def find(root: Node, component_id: str) -> Document | None:
    return (root / "components" / component_id).get()


def is_misspelt(root: Node, component_id: str) -> bool:
    """Whether it is a described id with one letter too few or too many, as no real component's is."""
    return any(
        component_id in _less_one_letter(other["id"]) or other["id"] in _less_one_letter(component_id)
        for other in known(root)
    )


def _less_one_letter(text: str) -> set[str]:
    return {text[:index] + text[index + 1 :] for index, letter in enumerate(text) if letter.isalpha()}


def describe(root: Node, component_id: str) -> Document:
    return find(root, component_id) or {
        "id": component_id,
        "type": next((kind for mark, kind in _TYPE_MARKS.items() if mark in component_id), "other"),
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
