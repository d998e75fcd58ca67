"""Finds when a schedule will next start a job."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from kbc_iac.flows.prepare_job import id_at
from kbc_iac.lineage.data_flow import DataFlow
from kbc_iac.lineage.graph import TableGraph
from kbc_iac.model.component_ids import FLOWS, SCHEDULER
from kbc_iac.model.content import ResourceKey
from kbc_iac.model.json_values import Json


class NextRuns:
    def __init__(self, data: DataFlow, name_of: Callable[[ResourceKey], str], now: datetime) -> None:
        self._name_of = name_of
        self._now = now
        self._schedules: dict[ResourceKey, list[tuple[ResourceKey, Json]]] = {}  # by each job that they start
        for target, schedule in _schedules(data.graph):
            is_flow = target.component in FLOWS
            started = {job.key for job in data.flows.jobs_of_flow(target)} if is_flow else {target}
            for key in started:
                self._schedules.setdefault(key, []).append((target, schedule))

    def of(self, keys: set[ResourceKey]) -> tuple[str, ...]:
        """Describes the next run of each flow that runs one of these: `flow.nightly, 05:15 Europe/Prague`."""
        schedules = (pair for key in keys for pair in self._schedules.get(key, ()))
        runs = [(time, target) for target, schedule in schedules if (time := self._next_time(schedule))]
        first: dict[ResourceKey, datetime] = {}
        for time, target in sorted(runs):
            first.setdefault(target, time)
        return tuple(f"{self._name_of(target)}, {self._shown(time)}" for target, time in first.items())

    def _next_time(self, schedule: Json) -> datetime | None:
        try:
            now = self._now.astimezone(ZoneInfo(str(schedule.get("timezone") or "UTC")))
            return next(CronSim(str(schedule.get("cronTab")), now), None)
        except (CronSimError, ZoneInfoNotFoundError, ValueError, OSError):
            return None  # the checks of schedules report it

    def _shown(self, time: datetime) -> str:
        is_within_a_day = time - self._now.astimezone(time.tzinfo) <= timedelta(days=1)
        return f"{time:{'%H:%M' if is_within_a_day else '%Y-%m-%d %H:%M'}} {time.tzinfo}"


def _schedules(graph: TableGraph) -> Iterator[tuple[ResourceKey, Json]]:
    """Yields what each active schedule starts, and its settings."""
    for key, config in graph.configs.items():
        if key.component != SCHEDULER or config.disabled:
            continue
        schedule, target = config.configuration.get("schedule"), config.configuration.get("target")
        started = ResourceKey(id_at(target, "componentId") or "", id_at(target, "configurationId") or "")
        can_start = started in graph.configs and not graph.configs[started].disabled
        if can_start and isinstance(schedule, dict) and schedule.get("state") != "disabled":
            yield started, schedule
