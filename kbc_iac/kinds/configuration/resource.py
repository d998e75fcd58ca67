"""A configuration as the files define it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from kbc_iac.flows.code_in_configuration import codes_in
from kbc_iac.flows.expressions import FlowNames
from kbc_iac.model.configuration import Config
from kbc_iac.model.desired import Desired, Resource
from kbc_iac.model.json_values import JsonObject, JsonPath


@dataclass(frozen=True)
class ConfigResource(Resource[Config]):
    """A configuration as the files define it. A file's variables and schedules each become a separate one."""

    oauth: bool = False  # whether someone must authorise it in each environment
    generate_task_names: bool = False  # as its file says, for a flow
    in_place_of: str = ""  # for a schedule that has the id of Keboola's copy: the id that its file gives it
    # Each maps a key in the file to the id in Keboola.
    row_ids: Mapping[str, str] = field(default_factory=dict)
    phase_ids: Mapping[str, str] = field(default_factory=dict)
    task_ids: Mapping[str, str] = field(default_factory=dict)

    def files(self) -> Iterator[str]:
        yield from super().files()
        yield from (self.place(path).file for path in code_paths(self.content))

    @property
    def flow_names(self) -> FlowNames:
        return FlowNames(self.phase_ids, self.task_ids)

    @property
    def item_keys(self) -> Mapping[str, Mapping[str, str]]:
        ids = {"rows": self.row_ids, "phases": self.phase_ids, "tasks": self.task_ids}
        return {group: {str(item_id): key for key, item_id in ids[group].items()} for group in ids}

    def part_key(self, part_id: str) -> str:
        return next((key for key, row_id in self.row_ids.items() if row_id == part_id), "")


DesiredConfigs: TypeAlias = Desired[ConfigResource]


def stored_bodies(config: Config) -> Iterator[tuple[JsonPath, JsonObject]]:
    """Yields the path and the JSON body (the `configuration` field) of a configuration and of each of its rows."""
    yield ("configuration",), config.configuration
    for index, row in enumerate(config.rows):
        yield ("rows", index, "configuration"), row.configuration


def code_paths(config: Config) -> Iterator[JsonPath]:
    """Yields each path in a configuration's JSON that may contain code from a separate file."""
    for root, body in stored_bodies(config):
        yield (*root, "code_content")
        yield from ((*root, *code.path) for code in codes_in(body))
