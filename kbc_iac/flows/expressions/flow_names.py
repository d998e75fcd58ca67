"""Translates between the keys that a flow file gives its phases and tasks, and Keboola's ids for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class FlowNames:
    """Translates between a flow file's phase and task keys and their Keboola ids. Unknown ones stay unchanged."""

    phases: Mapping[str, str | int] = field(default_factory=dict)
    tasks: Mapping[str, str | int] = field(default_factory=dict)

    def phase_id(self, key: str) -> str | int:
        return self.phases.get(key, key)

    def task_id(self, key: str) -> str | int:
        return self.tasks.get(key, key)

    def phase_key(self, phase_id: str | int) -> str:
        return self._phase_keys.get(str(phase_id), str(phase_id))

    def task_key(self, task_id: str | int) -> str:
        return self._task_keys.get(str(task_id), str(task_id))

    @cached_property
    def _phase_keys(self) -> dict[str, str]:
        return {str(phase_id): key for key, phase_id in self.phases.items()}

    @cached_property
    def _task_keys(self) -> dict[str, str]:
        return {str(task_id): key for key, task_id in self.tasks.items()}
