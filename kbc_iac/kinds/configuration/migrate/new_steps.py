"""Works out what a conditional flow needs in place of `depends_on` and `continue_on_failure`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import count, zip_longest
from statistics import mode

from kbc_iac.compare.three_way_merge import interleaved
from kbc_iac.flows.flow_graph import NO_OP
from kbc_iac.flows.migration.line_up_phases import LineUp
from kbc_iac.kinds.configuration.migrate.legacy_files import LegacyFile, LegacyFlow
from kbc_iac.model.json_values import JsonObject, objects_in, serialized
from kbc_iac.model.triggers_and_notifications import WARNING_EVENTS
from kbc_iac.syntax.printable_text import as_json

_Items = list[JsonObject]
_Needs = dict[str, list[_Items]]  # for each environment, what each of the file's flows there needs


class NewSteps:
    """Keboola's own converter adds no phases. With `adds_phases` off, the result is nearest to what that makes."""

    def __init__(self, file: LegacyFile, *, adds_phases: bool) -> None:
        self._flows, self._adds_phases = file.flows, adds_phases
        busy = {
            legacy.written_keys[str(task.phase)]
            for legacy in file.flows
            for task in (*legacy.flow.jobs, *legacy.tasks_with_variable("enabled"))
        }
        self.line_up = LineUp([legacy.graph for legacy in file.flows], busy)
        self._taken = set(self.line_up.hosts)
        for legacy in file.flows:
            self._taken.update(legacy.resource.task_ids, legacy.flow.tasks_by_id)
        self._needs_task: set[str] = set()
        self._transitions: dict[str, _Needs] = defaultdict(dict)  # by phase
        self._added: dict[str, _Needs] = defaultdict(dict)  # by the phase that they follow
        for index, legacy in enumerate(file.flows):
            row, environment = self.line_up.row(index), legacy.environment
            for phase, following in zip_longest(row, row[1:]):
                transitions, added = self._after(legacy, phase, following)
                self._transitions[phase].setdefault(environment, []).append(transitions)
                self._added[phase].setdefault(environment, []).append(added)
                for extra in added:
                    self._transitions[extra["key"]].setdefault(environment, []).append(_onward(following))

    def transitions(self, phase: str) -> JsonObject:
        """Returns a phase's `next`, if it needs one."""
        return {"next": listed} if (listed := _by_environment(self._transitions[phase])) else {}

    def phases_after(self, phase: str) -> _Items:
        nowhere: _Needs = {legacy.environment: [[]] for legacy in self._flows}
        added = _by_environment(nowhere | self._added[phase])
        return [extra | self.transitions(extra["key"]) for extra in added]

    def tasks_for(self, phase: str) -> _Items:
        """A phase must have an enabled task, also in an environment that disables all of its jobs."""
        return [self._no_op(f"{phase}-no-op")] if phase in self._needs_task else []

    def _after(self, legacy: LegacyFlow, phase: str, following: str | None) -> tuple[_Items, _Items]:
        """Returns a phase's transitions, and the phases that they need."""
        hosts = self.line_up.hosts
        members = [own for own in legacy.flow.phases if hosts[legacy.written_keys[own.id]] == phase]
        tasks = [task for own in members for task in legacy.tasks_of(own)]
        if all(task.get("enabled") is False for _, task in tasks):
            self._needs_task.add(phase)
        if not (tolerated := [key for key, task in tasks if task.get("continueOnFailure") is True]):
            return _onward(following), []
        goes_on = f"continue_on_failure({as_json(phase)}, {as_json(tolerated)})"
        added: _Items = []
        if self._adds_phases and (alerts := list(self._alerts(legacy, phase, {own.id for own in members}))):
            added = [{"key": self._unused(f"{phase}-warning"), "tasks": alerts}]
            succeeded = {"if": f'phase({as_json(phase)}).status == "success"', "goto": following}
            return [succeeded, {"if": goes_on, "goto": added[0]["key"]}, {"goto": None}], added
        # How a flow ends after a match that leads nowhere is not known.
        if self._adds_phases and not following:
            added = [{"key": self._unused("finish"), "tasks": [self._no_op("finish")]}]
        return [{"if": goes_on, "goto": added[0]["key"] if added else following}, {"goto": None}], added

    def _alerts(self, legacy: LegacyFlow, phase: str, phase_ids: set[str]) -> Iterator[JsonObject]:
        """Yields a `notify` task for each subscription to the flow's warnings."""
        data, numbers = legacy.report.unfilled_data, count(1)
        for _, subscription in objects_in(data.get("notifications")):
            filters = (rule for _, rule in objects_in(subscription.get("filters")))
            wanted = {str(rule.get("value")) for rule in filters if is_phase_filter(rule)}
            if subscription.get("event") in WARNING_EVENTS and wanted <= phase_ids:
                number = next(numbers)
                yield {
                    "key": self._unused(f"{phase}-warning{f'-{number}' if number > 1 else ''}"),
                    "notify": subscription.get("to"),
                    "title": f"Warning from {data.get('name')}",
                    "message": f"A task of the phase {phase} has failed, and the flow goes on.",
                }

    def _no_op(self, key: str) -> JsonObject:
        return {"key": self._unused(key), "set": NO_OP, "value": "done"}

    def _unused(self, key: str) -> str:
        candidates = (f"{key}-{number}" if number > 1 else key for number in count(1))
        return next(candidate for candidate in candidates if candidate not in self._taken)


def is_phase_filter(rule: JsonObject) -> bool:
    return rule.get("field") == "phase.id" and rule.get("operator", "==") == "=="


def phase_filters(file: LegacyFile) -> list[JsonObject]:
    """Returns every filter on `phase.id` that the file's subscriptions have, with any operator."""
    subscriptions = (item for legacy in file.flows for item in legacy.resource.content.notifications)
    return [rule for item in subscriptions for rule in item.get("filters", ()) if rule["field"] == "phase.id"]


def _onward(following: str | None) -> _Items:
    return [{"goto": following}] if following else []


def _by_environment(needs: _Needs) -> _Items:
    """Joins what the environments need into one list, with `environments` on each item that only some need."""
    items = {serialized(item): item for of_flows in needs.values() for listed in of_flows for item in listed}
    lists = {name: mode(tuple(map(serialized, listed)) for listed in needs[name]) for name in needs}
    order: list[str] = reduce(interleaved, map(list, lists.values()), [])
    result = []
    for text in sorted(order, key=lambda text: "if" not in items[text]):
        lacking = [name for name in lists if text not in lists[name]]
        if not lacking:
            result.append(items[text])
        elif text in mode(lists.values()):  # most have it, and so will an environment that is added later
            result.append(items[text] | {"environments": [f"!{name}" for name in lacking]})
        else:
            result.append(items[text] | {"environments": [name for name in lists if name not in lacking]})
    return result
