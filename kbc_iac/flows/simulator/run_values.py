"""The values of a whole run, which replace those of its tasks: the caller's, or else the flow's own."""

from typing import NamedTuple

from kbc_iac.flows.flow_graph import Flow
from kbc_iac.flows.prepare_job import Configs, id_at, stored_values
from kbc_iac.flows.simulator.assumptions import Assumption
from kbc_iac.model.json_values import Json, JsonObject, dig, without_keys

VALUE_FIELDS = ("variableValuesId", "variableValuesData")


class RunValues(NamedTuple):
    fields: JsonObject  # as in a job's request; empty if the run has no values
    assumptions: frozenset[Assumption] = frozenset()  # they count only once a job with variables runs

    def laid_over(self, task: JsonObject) -> JsonObject:
        """Returns a task's settings with these values in place of its own."""
        if not self.fields:
            return task
        return without_keys(task, *VALUE_FIELDS) | self.fields

    def passed_down(self, task: JsonObject) -> "RunValues":
        """Returns what a task gives to the flow that it runs."""
        fields = value_fields(self.laid_over(task))
        return RunValues(fields, self.assumptions | ({Assumption.NESTED_VALUES} if fields else set()))


def values_of_run(flow: Flow, configs: Configs, given: RunValues | None) -> RunValues:
    """Works out a run's values from those that it is given. With None, it has none at all."""
    stored = value_fields(flow.body)
    if given is None:
        return RunValues({}, frozenset({Assumption.ROOT_VALUES_LEFT_OUT} if stored else ()))
    fields, assumed = given.fields or stored, set(given.assumptions)
    if stored and not given.fields:
        assumed.add(Assumption.ROOT_VALUES)
    if fields and not flow.legacy:
        assumed.add(Assumption.RUN_VALUES)
    if fields.keys() == {"variableValuesId"}:
        assumed.add(Assumption.VALUE_SET)
        if own_set := stored_values(flow.body, configs, str(fields["variableValuesId"])):
            fields = {"variableValuesData": own_set}
    return RunValues(fields, frozenset(assumed))


def value_fields(holder: Json) -> JsonObject:
    """Picks the fields that give values. Real flows also have them as null, or with an empty list."""
    fields = {}
    if id_at(holder, "variableValuesId"):
        fields["variableValuesId"] = holder["variableValuesId"]
    if dig(holder, "variableValuesData", "values"):
        fields["variableValuesData"] = holder["variableValuesData"]
    return fields
