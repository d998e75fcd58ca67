"""A configuration as the files want it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.model.configuration import Config
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.json_values import JsonObject, JsonPath


@dataclass(frozen=True)
class ConfigResource(Resource[Config]):
    """A file gives one of these for itself, one for its variables and one for each schedule."""

    oauth: bool = False  # whether someone must authorise it in each environment
    # From the key in the file to the id in Keboola.
    row_ids: Mapping[str, str] = field(default_factory=dict)
    phase_ids: Mapping[str, str] = field(default_factory=dict)
    task_ids: Mapping[str, str] = field(default_factory=dict)

    def files(self) -> Iterator[str]:
        yield from super().files()
        bodies: dict[JsonPath, JsonObject] = {("configuration",): self.content.configuration}
        bodies |= {
            ("rows", index, "configuration"): row.configuration for index, row in enumerate(self.content.rows)
        }
        for root, body in bodies.items():
            for path in (("code_content",), *(code.path for code in codes_in(body))):
                yield self.place((*root, *path)).file

    @property
    def item_keys(self) -> Mapping[str, Mapping[str, str]]:
        ids = {"phases": self.phase_ids, "tasks": self.task_ids}
        return {group: {str(item_id): key for key, item_id in ids[group].items()} for group in ids}


DesiredConfigs: TypeAlias = Desired[ConfigResource]
