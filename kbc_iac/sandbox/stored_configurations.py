"""Stores the configurations of one branch, with their rows and past versions.

A stored configuration has the same fields as in the API, plus `component`, `metadata` and `deletedRows`.
Unlike in the API, `rows` and `deletedRows` map each row's id to the row.
"""

from dataclasses import dataclass

from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.projects import Branch
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Document, Node
from kbc_iac.sandbox.timestamps_and_ids import timestamp, ulid

CONTENT = ("name", "description", "isDisabled", "configuration")  # in configurations and rows
FOLDER_KEY = "KBC.configuration.folderName"  # in metadata


@dataclass(frozen=True)
class Configs:
    """Reads and writes the configurations of one branch, and records `author` as the creator of each new version."""

    branch: Branch
    author: Document
    quirks: Quirks

    def all(self, component: str | None = None, *, trashed: bool = False) -> list[Document]:
        node = self.branch.data / "configs"
        stored = (node / component if component else node).all('"isDeleted":true' if trashed else "")
        return [config for config in stored if config["isDeleted"] == trashed]

    def metadata_of_all(self) -> list[Document]:
        """Returns the `component`, `id` and `metadata` of each configuration that is not in the trash."""
        configs = (self.branch.data / "configs").select("component", "id", "metadata", "isDeleted")
        return [config for config in configs if not config["isDeleted"]]

    def find(self, component: str, config_id: str) -> Document | None:
        """Returns the configuration, even if it is in the trash, or None if there is none."""
        return (self.branch.data / "configs" / component / config_id).get()

    def find_live(self, component: str, config_id: str) -> Document | None:
        config = self.find(component, config_id)
        return None if config is None or config["isDeleted"] else config

    def require_live(self, component: str, config_id: str) -> Document:
        config = self.find_live(component, config_id)
        if config is None:
            raise config_not_found(config_id)
        return config

    def new(self, component: str, config_id: str, content: Document) -> Document:
        """Builds a new configuration, but does not store it yet. Its id may be that of one in the trash."""
        config_id = config_id or ulid().lower()
        config: Document = self._blank(config_id) | {
            "component": component,
            "isDeleted": False,
            "rows": {},
            "deletedRows": {},
            "rowsSortOrder": [],
            "metadata": [],
            "folder": None,
        }
        if old := self.find(component, config_id):
            if not old["isDeleted"]:
                message = f'Configuration "{config_id}" already exists.'
                raise ApiError(400, message, "configurationAlreadyExists")
            config |= pick(old, "version") | {"deletedRows": old["deletedRows"] | old["rows"]}
            if self.quirks.takeover_keeps_metadata:
                config |= pick(old, "metadata", "folder")
            if self.quirks.takeover_keeps_state:
                config |= pick(old, "state")
        return config | content

    def add_row(self, config: Document, row_id: str, content: Document, change: str = "") -> Document:
        row_id = row_id or ulid().lower()
        if row_id in config["rows"]:
            raise ApiError(400, f'Row "{row_id}" already exists.', "configurationRowAlreadyExists")
        row = self._blank(row_id)
        if old := config["deletedRows"].pop(row_id, None):
            row |= pick(old, "version")
            if self.quirks.reused_row_inherits_state:
                row |= pick(old, "state")
        row |= content | {"version": row["version"] + 1, "changeDescription": change or f"Row {row_id} added"}
        config["rows"][row_id] = row
        if config["rowsSortOrder"]:
            config["rowsSortOrder"].append(row_id)
        return row

    def save(self, config: Document) -> None:
        """Stores the configuration without making a new version. Used when its state, metadata or folder changes."""
        (self.branch.data / "configs" / config["component"] / config["id"]).put(config)

    def commit(self, config: Document, change: str, identifier: str | None = None) -> None:
        """Stores the configuration as its next version. `change` is the version's description."""
        current = {
            "created": timestamp(),
            "creatorToken": self.author,
            "changeDescription": change,
            "versionIdentifier": identifier or ulid(),
        }
        config.update(version=config["version"] + 1, changeDescription=change, currentVersion=current)
        self.save(config)
        version = pick(config, *CONTENT, "version", "isDeleted", "rowsSortOrder") | current
        version["rows"] = {row_id: without(row, "state") for row_id, row in config["rows"].items()}
        (self._history(config) / config["version"]).put(version)

    def version(self, config: Document, number: int | str) -> Document:
        return (self._history(config) / number).require(f'Version "{number}"', "notFound")

    def purge(self, config: Document) -> None:
        self._history(config).delete()
        (self.branch.data / "configs" / config["component"] / config["id"]).delete()

    def copy_from_default(self, source: Document) -> None:
        """Copies a production configuration into this branch, without its history or its state."""
        self.purge(source)
        config = self.new(source["component"], source["id"], pick(source, *CONTENT, "folder"))
        for row in source["rows"].values():
            self.add_row(config, row["id"], pick(row, *CONTENT))
        config["rowsSortOrder"] = source["rowsSortOrder"]
        config["metadata"] = with_new_ids(source["metadata"], self.branch.data)
        self.commit(config, "Copied from default branch", source["currentVersion"]["versionIdentifier"])

    def _history(self, config: Document) -> Node:
        component: str = config["component"]
        return self.branch.data / "versions" / component / str(config["id"])

    def _blank(self, new_id: str) -> Document:
        return {
            "id": new_id,
            "name": "",
            "description": "",
            "isDisabled": False,
            "configuration": {},
            "state": {},
            "version": 0,
            "created": timestamp(),
            "creatorToken": self.author,
        }


def config_not_found(config_id: str) -> ApiError:
    return ApiError(404, f'Configuration "{config_id}" not found.', "storage.configuration.notFound")


def ordered_rows(config: Document) -> list[Document]:
    """Returns a configuration's rows in the order that was set for them, or sorted by id if none was set."""
    return [config["rows"][row_id] for row_id in config["rowsSortOrder"] or sorted(config["rows"])]


def with_new_ids(metadata: list[Document], node: Node) -> list[Document]:
    return [entry | {"id": str(node.next_id())} for entry in metadata]


def pick(document: Document, *keys: str) -> Document:
    return {key: document[key] for key in keys}


def without(document: Document, *keys: str) -> Document:
    return {key: value for key, value in document.items() if key not in keys}
