"""Takes out of a flow's JSON the differences that every migration makes, so that the others stand out."""

from kbc_iac.flows.prepare_job import ids_in
from kbc_iac.model.json_values import Json, JsonObject, objects_in

ORDINARY_BEHAVIOR = {"onError": "stop"}


def in_conditional_terms(legacy: JsonObject) -> JsonObject:
    """Gives a legacy flow ids as text and tasks with a `type`. It keeps what matters: `dependsOn` and tolerance."""
    body = {key: value for key, value in legacy.items() if value is not None}
    for group, convert in (("phases", _phase), ("tasks", _task)):
        if isinstance(body.get(group), list):
            body[group] = [convert(item) if isinstance(item, dict) else item for item in body[group]]
    return body


def with_transition_ids_of(model: JsonObject, body: JsonObject) -> JsonObject:
    """Gives each transition of `body` the id that `model` has for the one that joins the same phases."""
    ids: dict[tuple[str, str, bool], list[Json]] = {}
    for _, phase in objects_in(model.get("phases")):
        for _, transition in objects_in(phase.get("next")):
            ids.setdefault(_ends(phase, transition), []).append(transition.get("id"))

    def with_id(phase: JsonObject, transition: Json) -> Json:
        free = isinstance(transition, dict) and ids.get(_ends(phase, transition))
        return {**transition, "id": free.pop(0)} if free else transition

    def with_ids(phase: Json) -> Json:
        if not isinstance(phase, dict) or not isinstance(phase.get("next"), list):
            return phase
        return {**phase, "next": [with_id(phase, transition) for transition in phase["next"]]}

    has_phases = isinstance(body.get("phases"), list)
    return {**body, "phases": list(map(with_ids, body["phases"]))} if has_phases else body


def _ends(phase: JsonObject, transition: JsonObject) -> tuple[str, str, bool]:
    return str(phase.get("id")), str(transition.get("goto")), bool(transition.get("condition"))


def _phase(phase: JsonObject) -> JsonObject:
    fields = {**phase, "id": str(phase.get("id")), "dependsOn": ids_in(phase.get("dependsOn"))}
    return {key: value for key, value in fields.items() if value not in (None, [], ORDINARY_BEHAVIOR)}


def _task(wrapper: JsonObject) -> JsonObject:
    fields = {**wrapper, "id": str(wrapper.get("id")), "phase": str(wrapper.get("phase"))}
    if isinstance(wrapper.get("task"), dict):
        fields["task"] = {"type": "job", "mode": "run", **wrapper["task"]}
    return {key: value for key, value in fields.items() if key != "continueOnFailure" or value is True}
