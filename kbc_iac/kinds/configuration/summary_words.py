"""The words that the one-line summary of a change uses for a configuration and its parts."""

from kbc_iac.model.component_ids import FLOW, FLOWS, LEGACY_FLOW, SCHEDULER, SHARED_CODE, VARIABLES
from kbc_iac.model.json_values import Json, JsonPath, dig
from kbc_iac.model.plan import Difference
from kbc_iac.syntax.printable_text import as_json

MIGRATED = {FLOW: "now a conditional flow", LEGACY_FLOW: "a legacy flow again"}
_BY_COMPONENT = {
    **dict.fromkeys(FLOWS, "a flow"),
    SHARED_CODE: "a library of shared code",
    VARIABLES: "a list of variables",
}
_BY_WORD_IN_COMPONENT = {"transformation": "a transformation", "ex": "an extractor", "wr": "a writer"}
SETTING_NAMES: dict[JsonPath, str] = {
    ("configuration", "schedule", "cronTab"): "cron",
    ("configuration", "schedule", "timezone"): "time zone",
}


def configuration_noun(component: str, body: Json) -> str:
    if component == SCHEDULER:
        state = "a disabled" if dig(body, "schedule", "state") == "disabled" else "a"
        return f"{state} schedule for {as_json(dig(body, 'schedule', 'cronTab'))}"
    words = component.rpartition(".")[2].split("-")
    nouns = (noun for word, noun in _BY_WORD_IN_COMPONENT.items() if word in words)
    return _BY_COMPONENT.get(component) or next(nouns, "a configuration")


def part_noun(component: str, path: JsonPath) -> str | None:
    match path:
        case ("rows", _):
            return "value set" if component == VARIABLES else "row"
        case ("triggers" | "notifications" as group, _):
            return group.removesuffix("s")
        case (*_, "storage", "input" | "output" as direction, "tables", _):
            return direction
        case (*_, "storage", "input" | "output" as direction, "files", _):
            return f"file {direction}"
        case (*_, "parameters", "blocks", _):
            return "block"
        case (*_, "parameters", "blocks", _, "codes", _):
            return "code"
        case (*_, "parameters", "items", _) | (*_, "parameters", "tables", _, "items", _):
            return "column" if ".wr-" in component else None
        case ("configuration", "phases" | "tasks" as group, _) if component in FLOWS:
            return group.removesuffix("s")
        case ("configuration", "phases", _, "next", _) if component in FLOWS:
            return "transition"
        case ("configuration", "variables", _) if component == VARIABLES:
            return "variable"
        case ("rows", _, "configuration", "values", _) if component == VARIABLES:
            return "value"
    return None


def effect_of(difference: Difference) -> str | None:
    match difference.path, difference.after:
        case ("registered",), is_registered:
            return f"{'registered' if is_registered else 'no longer registered'} with the Scheduler"
        case ("component",), component:
            return MIGRATED[component]
        case ("id",), _:
            return "Keboola's copy takes its place"
        case ("configuration", "target", "componentId"), component if (
            component in FLOWS and difference.before in FLOWS
        ):
            return f"starts the {'conditional' if component == FLOW else 'legacy'} flow"
        case ("disabled",) | ("rows", _, "disabled"), bool(is_disabled):
            return "disabled" if is_disabled else "enabled"
        case ("configuration", "tasks", _, "enabled"), bool(is_enabled):
            return "enabled" if is_enabled else "disabled"
        case ("configuration", "schedule", "state"), "enabled" | "disabled" as state:
            return str(state)
        case ("name",) | ("rows", _, "name") | ("configuration", "phases" | "tasks", _, "name"), _:
            return "renamed"
        case (*_, "parameters", "blocks", _, "name") | (*_, "blocks", _, "codes", _, "name"), _:
            return "renamed"
    return None
