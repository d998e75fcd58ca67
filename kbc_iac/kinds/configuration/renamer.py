"""Updates the keys and addresses outside `${ref...}` in configurations, flows and flow tests when `mv` renames one."""

from collections.abc import Mapping, Sequence

from kbc_iac.engine.edit.project_in_memory import part_key
from kbc_iac.engine.move.expanded_files import UnfilledFile
from kbc_iac.engine.move.kind_renamer import Renamer
from kbc_iac.kinds.configuration.flow_test_renamer import FlowTestRenamer
from kbc_iac.kinds.configuration.load.flow_step_ids import STEPS
from kbc_iac.kinds.configuration.load.flow_tasks import generated_name
from kbc_iac.kinds.configuration.step_renamer import rename_step_in
from kbc_iac.model.address import MODULE, Address
from kbc_iac.model.derived_ids import normalize_accents
from kbc_iac.model.json_values import Json, JsonObject, JsonPath, dig, map_leaves, objects_in, with_value

_ADDRESS_FIELDS = ("run", "shared", "flow")
# Inside these, `run` or `file` is not ours.
_KEBOOLA_JSON = ("configuration", "configData", "task", "values", "inputs")


class ConfigRenamer(Renamer):
    part_groups = ("rows", "schedules", "sets", *STEPS)
    step_groups = STEPS

    def defaults_from_key(self, data: JsonObject) -> JsonObject:
        is_named_after_job = self.old.parent.key == "tasks" and data.get("generate_task_names")
        if is_named_after_job and _runs_stored_job(_tasks(data).get(self.old.key, {})):
            return {}
        prefix = f"{data.get('name')}: " if self.old.parent.key == "schedules" else ""
        return {"name": prefix + self.old.key} if self.old.is_part else {}

    def rename_addresses(self, data: JsonObject) -> JsonObject:
        if dig(data, "kind") not in ("config", "flow", MODULE, None):  # a flow test has no `kind`
            return data
        # An override of a task may leave `run` out, so it is looked up by the task's key.
        runs = {key: str(task.get("run")) for key, task in _tasks(data).items()}
        edited: JsonObject = self._rename_in(data, runs)
        return edited

    def rename_part(self, fields: JsonObject) -> JsonObject:
        match self.old.parent.key:
            case "phases" | "tasks" as group:
                return rename_step_in(fields, group, self.old.key, self.new.key)
        return super().rename_part(fields)

    @staticmethod
    def rename_in_test(
        data: JsonObject, module: str | None, files: Sequence[UnfilledFile], pairs: Mapping[Address, Address]
    ) -> JsonObject:
        return FlowTestRenamer(files, pairs).suite(data, module)

    def rename_in_owner(self, owner: JsonObject) -> JsonObject:
        if self.old.parent.key != "rows":
            return self._rename_key(owner, "default" if self.old.parent.key == "sets" else None)
        for index, schedule in objects_in(owner.get("schedules")):
            owner = with_value(owner, ("schedules", index), self._rename_key(schedule, "rows"))
        if isinstance(owner.get("ignore"), list):
            owner = {**owner, "ignore": map_leaves(owner["ignore"], self._rename_in_pointer)}
        return owner

    def names_code_file(self, path: JsonPath) -> bool:
        return path[-1:] == ("file",) and not any(step in _KEBOOLA_JSON for step in path)

    def _rename_in(self, value: Json, runs: Mapping[str, str]) -> Json:
        if isinstance(value, list):
            return [self._rename_in(item, runs) for item in value]
        if not isinstance(value, dict):
            return value
        fields = dict(value)
        for key, item in value.items():
            if key in _ADDRESS_FIELDS and isinstance(item, str):
                fields[key] = self.renamed(item)
            elif key not in _KEBOOLA_JSON:
                fields[key] = self._rename_in(item, runs)
        # A task names the rows and the set of values of what it runs by their keys.
        run = normalize_accents(str(fields.get("run", runs.get(part_key(fields)))))
        selectors = {f"{run}.rows": "configRowIds", f"{run}.variables.sets": "variableValuesId"}
        return self._rename_key(fields, selectors.get(self.old.parent))

    def _rename_in_pointer(self, pointer: str) -> str:
        steps = str(pointer).split("/")
        is_in_row = steps[1:3] == ["rows", self.old.key]
        return "/".join(["", "rows", self.new.key, *steps[3:]]) if is_in_row else pointer

    def _rename_key(self, fields: JsonObject, name: str | None) -> JsonObject:
        """Replaces the old key with the new key in the named field, whose value is a key or a list of keys."""

        def rename(key: Json) -> Json:
            return self.new.key if normalize_accents(str(key)) == self.old.key else key

        return {**fields, name: map_leaves(fields[name], rename)} if name and name in fields else fields


def _tasks(flow: JsonObject) -> dict[str, JsonObject]:
    phases = (phase for _, phase in objects_in(dig(flow, "phases")))
    return {part_key(task): task for phase in phases for _, task in objects_in(phase.get("tasks"))}


def _runs_stored_job(task: JsonObject) -> bool:
    """Whether `generate_task_names` names a task after what it runs, and not after its key."""
    run = str(task.get("run", ""))
    is_stored = "/" in run or run.startswith(("config.", "flow.")) or (bool(run) and "configId" in task)
    return is_stored or generated_name(task.get("task") or {}) is not None
