"""Renames the phases, tasks, rows and sets of values that a flow test names, also inside nested flows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.engine.move.kind_renamer import with_new_names
from kbc_iac.model.address import Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.diagnostics import KbcIacError
from kbc_iac.model.json_values import Json, JsonObject, map_leaves
from kbc_iac.templates.instance import full_address

# What a name in a test belongs to. It can be several things, such as the same flow in each instance of a module.
_Owners: TypeAlias = set[Address]


class FlowTestRenamer:
    def __init__(self, files: Sequence[UnfilledFile], pairs: Mapping[Address, Address]) -> None:
        self._files, self._pairs = files, pairs

    def suite(self, data: JsonObject, module: str | None) -> JsonObject:
        instances = {file.report.instance for file in self._files}
        own = (instance for instance in instances if (instance and instance.folder) == module)
        flows = {full_address(instance, str(data.get("flow"))) for instance in (own if module else [None])}
        renamed: JsonObject = _edited(data, cases=partial(_each, partial(self._case, flows)))
        return renamed

    def _case(self, flows: _Owners, case: Json) -> Json:
        return _edited(
            case,
            given=partial(self._by_task, flows, self._given),
            expect=partial(self._expected, flows),
            value_set=partial(self._key, flows, "variables.sets"),
        )

    def _given(self, targets: _Owners, job: Json) -> Json:
        again = partial(_each, partial(self._given, targets))
        return _edited(job, attempts=again, visits=again, inside=partial(self._by_task, targets, self._given))

    def _expected(self, flows: _Owners, expected: Json) -> Json:
        tasks = partial(map_leaves, convert=partial(self._key, flows, "tasks"))
        return _edited(
            expected,
            phases=partial(map_leaves, convert=partial(self._key, flows, "phases")),
            jobs=tasks,
            notifications=tasks,
            tasks=partial(self._by_task, flows, self._expected_task),
        )

    def _expected_task(self, targets: _Owners, task: Json) -> Json:
        return _edited(
            task,
            rows=partial(with_new_names, rename=partial(self._key, targets, "rows")),
            visits=partial(_each, partial(self._expected_task, targets)),
            inside=partial(self._expected, targets),
        )

    def _by_task(self, flows: _Owners, convert: Callable[[_Owners, Json], Json], tasks: Json) -> Json:
        if isinstance(tasks, dict):
            tasks = {key: convert(self._run_by(flows, key), value) for key, value in tasks.items()}
        return with_new_names(tasks, partial(self._key, flows, "tasks"))

    def _key(self, owners: _Owners, group: str, key: Json) -> Json:
        renamed = (self._pairs.get(owner.part(group, str(key))) for owner in sorted(owners))
        return next((address.key for address in renamed if address), key)

    def _run_by(self, flows: _Owners, key: str) -> _Owners:
        targets = set()
        for file in (file for file in self._files if file.address in flows):
            for task in (part for part in file.parts if part.address == file.address.part("tasks", key)):
                path = (*task.path, "run")
                with suppress(KbcIacError):
                    interpolator = file.interpolator(path)
                    run = interpolator.text(str(task.data.get("run")), file.report.each(path))
                    targets.add(full_address(interpolator.scope.instance, normalize_accents(run)))
        return targets


def _edited(fields: Json, **converters: Callable[[Json], Json]) -> Json:
    if not isinstance(fields, dict):
        return fields
    return {name: converters[name](value) if name in converters else value for name, value in fields.items()}


def _each(convert: Callable[[Json], Json], items: Json) -> Json:
    return list(map(convert, items)) if isinstance(items, list) else items
