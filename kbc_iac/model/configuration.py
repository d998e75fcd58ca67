"""A Keboola configuration.

It is here, and not with its kind, because the API client and the flow language read configurations too.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from kbc_iac.model.component_ids import FLOWS, VARIABLES
from kbc_iac.model.content import Content, ResourceKey
from kbc_iac.model.json_values import JsonObject, JsonPath, dig, objects_in
from kbc_iac.model.triggers_and_notifications import channel_of

TRIGGERS_AND_NOTIFICATIONS = ("triggers", "notifications")


@dataclass(frozen=True)
class Row:
    id: str
    name: str = ""
    description: str = ""
    disabled: bool = False
    configuration: JsonObject = field(default_factory=dict, repr=False)

    def document(self) -> JsonObject:
        return dict(vars(self))


@dataclass(frozen=True)
class Config(Content):
    """The fields of a Keboola configuration that kbc-iac manages. Its `state` belongs to jobs, and is never read."""

    description: str = ""
    disabled: bool = False
    folder: str = ""
    configuration: JsonObject = field(default_factory=dict, repr=False)
    rows: tuple[Row, ...] = ()
    # Keboola stores these two apart from the configuration, and keeps no versions of them.
    triggers: tuple[JsonObject, ...] = ()
    notifications: tuple[JsonObject, ...] = field(default=(), repr=False)

    def row(self, row_id: str) -> Row | None:
        return next((row for row in self.rows if row.id == row_id), None)

    def document(self) -> JsonObject:
        return dict(self._document)

    @cached_property
    def _document(self) -> JsonObject:
        return {
            "name": self.name,
            "description": self.description,
            "disabled": self.disabled,
            "folder": self.folder,
            "configuration": self.configuration,
            "rows": [row.document() for row in self.rows],
            **{name: list(items) for name in TRIGGERS_AND_NOTIFICATIONS if (items := getattr(self, name))},
        }

    @classmethod
    def from_document(cls, key: ResourceKey, document: JsonObject) -> Self:
        lists = {name: tuple(document.get(name, ())) for name in TRIGGERS_AND_NOTIFICATIONS}
        return cls(key, **{**document, **lists, "rows": tuple(Row(**row) for row in document["rows"])})

    def decrypted_by(self, path: JsonPath) -> str | None:
        if self.key.component == VARIABLES:
            return None
        if self.key.component in FLOWS and path[:2] == ("configuration", "tasks"):
            for index, task in objects_in(self.configuration.get("tasks")):
                component = dig(task, "task", "componentId")
                if path[2] in (index, str(task.get("id"))) and component:
                    return str(component)
        return self.key.component

    @cached_property
    def part_ids(self) -> Collection[str]:
        return {row.id for row in self.rows}

    def part_name(self, part_id: str) -> str:
        return row.name if (row := self.row(part_id)) else ""

    @property
    def webhooks(self) -> Collection[str]:
        tasks = objects_in(self.configuration.get("tasks")) if self.key.component in FLOWS else ()
        addresses = [
            str(recipient.get("address"))
            for _, task in tasks
            for _, recipient in objects_in(dig(task, "task", "recipients"))
        ]
        addresses += (notification["to"] for notification in self.notifications)
        return {address for address in addresses if channel_of(address) == "webhook"}

    @property
    def search_names(self) -> list[str]:
        return [*super().search_names, *([f"folder:{self.folder}"] if self.folder else ())]
